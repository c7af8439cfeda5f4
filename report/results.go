package report

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/plots"
)

// ErrUnknownTable is wrapped by the error for a name that is not in TableKinds.
var ErrUnknownTable = errors.New("there is no such table")

// TableKinds lists the names that Tabulate knows.
func TableKinds() []string { return []string{"summary", "recovery", "loo", "compare"} }

// Tabulate makes a table of one fit or, for "compare", of several. From the
// query it reads a plot's variables, hide, title, label and greek, and for the
// summary also columns, a list of the keys of its JSON.
func Tabulate(ctx context.Context, fits []*fitcore.Fit, kind string, query url.Values) (*Table, error) {
	options, err := plots.ParseOptions(query)
	if err != nil {
		return nil, err
	}
	var table *Table
	switch {
	case !slices.Contains(TableKinds(), kind):
		err = fmt.Errorf("%w: %.40q; the tables are %s", ErrUnknownTable, kind, strings.Join(TableKinds(), ", "))
	case kind == "compare":
		table, err = comparisonTable(ctx, fits)
	case len(fits) != 1:
		err = fmt.Errorf("the %s table shows one fit, not %d", kind, len(fits))
	case kind == "summary":
		table, err = summaryTable(ctx, fits[0], &options, query["columns"])
	case kind == "recovery":
		table, err = recoveryTable(ctx, fits[0], &options)
	default:
		table, err = looTable(ctx, fits[0])
	}
	if err == nil && options.Title != "" {
		table.Title = options.Title
	}
	return table, err
}

const roundingNote = "Each estimate ends at the first digit that Monte Carlo error affects."

type row = fitcore.VariableSummary

// quantile rounds a quantile by its error under a normal posterior of the same
// width: factor standard deviations over the root of the effective sample size.
func quantile(value fitcore.Number, r row, factor float64, ess fitcore.Number) Cell {
	if math.IsNaN(float64(ess)) {
		ess = r.ESSBulk
	}
	return rounded(float64(value), factor*float64(r.Q97_5-r.Q2_5)/3.92/math.Sqrt(float64(ess)))
}

type summaryColumn struct {
	key, title string
	cell       func(row) Cell
}

// The factors are sqrt(p(1-p)) over the normal density at the quantile p.
var summaryColumns = []summaryColumn{
	{"mean", "Mean", func(r row) Cell { return rounded(float64(r.Mean), float64(r.MCSEMean)) }},
	{"mcse_mean", "MCSE", func(r row) Cell { return rounded(float64(r.MCSEMean), float64(r.MCSEMean)) }},
	{"sd", "SD", func(r row) Cell { return rounded(float64(r.SD), float64(r.MCSESD)) }},
	{"mcse_sd", "MCSE of SD", func(r row) Cell { return rounded(float64(r.MCSESD), float64(r.MCSESD)) }},
	{"mad", "MAD SD", func(r row) Cell { return quantile(r.MAD, r, 1.17, r.ESSBulk) }},
	{"q2.5", "2.5%", func(r row) Cell { return quantile(r.Q2_5, r, 2.67, r.ESSTail) }},
	{"q25", "25%", func(r row) Cell { return quantile(r.Q25, r, 1.36, r.ESSBulk) }},
	{"median", "Median", func(r row) Cell { return quantile(r.Median, r, 1.25, r.ESSBulk) }},
	{"q75", "75%", func(r row) Cell { return quantile(r.Q75, r, 1.36, r.ESSBulk) }},
	{"q97.5", "97.5%", func(r row) Cell { return quantile(r.Q97_5, r, 2.67, r.ESSTail) }},
	{"rhat", "R-hat", func(r row) Cell { return fixed(float64(r.Rhat), 3).troubled(r.Rhat > 1.01) }},
	{"ess_bulk", "Bulk ESS", func(r row) Cell { return fixed(float64(r.ESSBulk), 0) }},
	{"ess_tail", "Tail ESS", func(r row) Cell { return fixed(float64(r.ESSTail), 0) }},
}

const usualColumns = "mean,sd,q2.5,median,q97.5,rhat,ess_bulk,ess_tail"

func (c Cell) troubled(trouble bool) Cell {
	c.Trouble = trouble
	return c
}

func chooseColumns(lists []string) ([]summaryColumn, error) {
	list := strings.Trim(strings.Join(lists, ","), ",")
	if list == "" {
		list = usualColumns
	}
	var chosen []summaryColumn
	for key := range strings.SplitSeq(list, ",") {
		named := func(c summaryColumn) bool { return c.key == strings.TrimSpace(key) }
		i := slices.IndexFunc(summaryColumns, named)
		if i < 0 {
			return nil, fmt.Errorf("the summary has no column %.40q: use %s, mad, q25, q75, mcse_mean or mcse_sd", key, strings.ReplaceAll(usualColumns, ",", ", "))
		}
		if !slices.ContainsFunc(chosen, named) {
			chosen = append(chosen, summaryColumns[i])
		}
	}
	return chosen, nil
}

func summaryTable(ctx context.Context, fit *fitcore.Fit, options *plots.Options, lists []string) (*Table, error) {
	columns, err := chooseColumns(lists)
	if err != nil {
		return nil, err
	}
	if fit, err = options.Shown(fit); err != nil {
		return nil, err
	}
	variables, err := fit.Select(options.Variables...)
	if err != nil {
		return nil, err
	}
	if len(options.Variables) == 0 {
		variables, _ = plots.MainFirst(variables)
	}
	summary, err := fit.SummaryOf(ctx, variables)
	if err != nil {
		return nil, err
	}
	table := &Table{Title: "Estimates", Note: roundingNote, Columns: []string{"Variable"}}
	table.Note = strings.TrimSpace(table.Note + " " + fit.Caveat())
	if all := fit.Whole().Chains(); fit.Chains() < all {
		table.Note += fmt.Sprintf(" From %d of %d chains.", fit.Chains(), all)
	}
	for _, column := range columns {
		table.Columns = append(table.Columns, column.title)
	}
	for _, r := range summary.Variables {
		cells := []Cell{{Text: options.Label(r.Name)}}
		for _, column := range columns {
			cells = append(cells, column.cell(withErrors(r, fit.Chains()*fit.Length(), column.key)))
		}
		table.Rows = append(table.Rows, cells)
	}
	return table, nil
}

// withErrors gives approximate draws, which have no diagnostics, the errors of
// n independent ones, so that their estimates are rounded too.
func withErrors(r row, n int, column string) row {
	diagnostic := column == "rhat" || strings.HasPrefix(column, "ess_") || strings.HasPrefix(column, "mcse_")
	if math.IsNaN(float64(r.ESSBulk)) && n > 1 && !diagnostic {
		r.MCSEMean = r.SD / fitcore.Number(math.Sqrt(float64(n)))
		r.MCSESD, r.ESSBulk = r.MCSEMean/math.Sqrt2, fitcore.Number(n)
	}
	return r
}

func recoveryTable(ctx context.Context, fit *fitcore.Fit, options *plots.Options) (*Table, error) {
	recovery, err := fit.Recovery(ctx, nil)
	if err != nil {
		return nil, err
	}
	var variables []fitcore.Variable
	for _, r := range recovery.Variables {
		variable, _ := fit.Variable(r.Name) // Recovery has matched it
		variables = append(variables, variable)
	}
	summary, err := fit.SummaryOf(ctx, variables)
	if err != nil {
		return nil, err
	}
	columns, _ := chooseColumns([]string{"mean,sd,q2.5,q97.5"})
	table := &Table{
		Title: "Estimates against the known values", Columns: []string{"Variable", "Known", "Mean", "SD", "2.5%", "97.5%", "z", "Inside"},
		Note: "z is the mean less the known value, in posterior standard deviations. " + roundingNote,
	}
	for i, r := range recovery.Variables {
		cells := []Cell{{Text: options.Label(r.Name)}, number(float64(r.Truth), 'g', 6)}
		for _, column := range columns {
			cells = append(cells, column.cell(withErrors(summary.Variables[i], fit.Chains()*fit.Length(), column.key)))
		}
		inside := Cell{Text: "yes"}
		if !r.Inside95 {
			inside = Cell{Text: "no", Trouble: true}
		}
		table.Rows = append(table.Rows, append(cells, fixed(float64(r.Z), 1), inside))
	}
	return table, nil
}

func tenths(n fitcore.Number) Cell { return fixed(float64(n), 1) }

func looTable(ctx context.Context, fit *fitcore.Fit) (*Table, error) {
	loo, err := fit.Loo(ctx)
	if err != nil {
		return nil, err
	}
	return &Table{
		Title: "Leave-one-out cross-validation", Columns: []string{"Quantity", "Estimate", "SE"},
		Note: fmt.Sprintf("%d of %d observations have a Pareto k above %.2f.", len(loo.Unreliable), len(loo.Pointwise.ParetoK), loo.KThreshold),
		Rows: [][]Cell{
			{{Text: "elpd_loo"}, tenths(loo.ElpdLoo), tenths(loo.SEElpdLoo)},
			{{Text: "p_loo"}, tenths(loo.PLoo), tenths(loo.SEPLoo)},
			{{Text: "elpd_waic"}, tenths(loo.ElpdWaic), tenths(loo.SEElpdWaic)},
			{{Text: "p_waic"}, tenths(loo.PWaic), tenths(loo.SEPWaic)},
		},
	}, nil
}

func comparisonTable(ctx context.Context, fits []*fitcore.Fit) (*Table, error) {
	comparison, err := fitcore.Compare(ctx, fits...)
	if err != nil {
		return nil, err
	}
	table := &Table{
		Title: "Predictive accuracy, best first", Columns: []string{"Fit", "elpd_loo", "Difference", "SE of difference", "p_loo", "Stacking weight", "High Pareto k"},
		Note: "elpd_loo is the expected log predictive density of an observation left out, summed; higher is better.",
	}
	for _, m := range comparison.Models {
		table.Rows = append(table.Rows, []Cell{
			{Text: m.Name}, tenths(m.ElpdLoo), tenths(m.ElpdDiff), tenths(m.SEDiff), tenths(m.PLoo),
			fixed(float64(m.StackingWeight), 2), fixed(float64(m.Unreliable), 0).troubled(m.Unreliable > 0),
		})
	}
	return table, nil
}
