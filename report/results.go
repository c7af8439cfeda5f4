package report

import (
	"context"
	"errors"
	"fmt"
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
// summary also all, lp, digits, sort, order and columns, a list of the keys of Statistics.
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
		table, err = summaryTable(ctx, fits[0], &options, query)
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

func recoveryTable(ctx context.Context, fit *fitcore.Fit, options *plots.Options) (*Table, error) {
	recovery, err := fit.RecoveryFromPrior(ctx, nil)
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
	columns, _ := StatisticsNamed("mean,sd,q2.5,q97.5")
	table := &Table{
		Title: "Estimates against the known values", Columns: []string{"Variable", "Known", "Mean", "SD", "2.5%", "97.5%", "z", "Inside", "Contraction"},
		Note:   "z is the mean less the known value, in posterior standard deviations. " + roundingNote,
		Caveat: strings.Join(recovery.Notes, " "),
	}
	for i, r := range recovery.Variables {
		known := []Cell{{Text: options.Label(r.Name), Name: r.Name}, number(float64(r.Truth), 'g', 6)}
		inside := Cell{Text: "yes"}
		if !r.Inside95 {
			inside = Cell{Text: "no", Trouble: true}
		}
		table.Rows = append(table.Rows, slices.Concat(known, cells(fit, summary.Variables[i], columns, AutoDigits),
			[]Cell{tenths(r.Z).troubled(!r.Inside95), inside, fixed(float64(r.Contraction), 3)}))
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
		Note: highK(loo),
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
		table.Reading = append(table.Reading, m.Reading)
		table.Rows = append(table.Rows, []Cell{
			{Text: m.Name, Name: m.Name}, tenths(m.ElpdLoo), tenths(m.ElpdDiff), tenths(m.SEDiff), tenths(m.PLoo),
			fixed(float64(m.StackingWeight), 2), fixed(float64(m.Unreliable), 0).troubled(m.Unreliable > 0),
		})
	}
	table.Reading = append(table.Reading, comparison.Notes...)
	return table, nil
}
