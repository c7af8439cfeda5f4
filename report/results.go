package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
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
// summary also all, digits, sort, order and columns, a list of the keys of Statistics.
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

const roundingNote = "Each estimate ends at the first digit that Monte Carlo error affects."

type row = fitcore.VariableSummary

// Statistic is a column of the summary table. Its Key is its name in JSON.
type Statistic struct {
	Key, Label string
	Of         func(fitcore.VariableSummary) fitcore.Number
	// mcse is the Monte Carlo error of an estimate; a diagnostic has none.
	mcse func(row) fitcore.Number
}

// quantileError is that of a normal posterior with the same 95% interval: factor
// standard deviations over the root of the effective sample size.
func quantileError(factor float64, tail bool) func(row) fitcore.Number {
	return func(r row) fitcore.Number {
		ess := float64(r.ESSBulk)
		if tail && !math.IsNaN(float64(r.ESSTail)) {
			ess = float64(r.ESSTail)
		}
		return fitcore.Number(factor/math.Sqrt(ess)) * (r.Q97_5 - r.Q2_5) / 3.92
	}
}

func mcseMean(r row) fitcore.Number { return r.MCSEMean }
func mcseSD(r row) fitcore.Number   { return r.MCSESD }

// Statistics lists the columns that the summary table can have.
func Statistics() []Statistic {
	// A quantile's factor is sqrt(p(1-p)) over the normal density there.
	return []Statistic{
		{"mean", "Mean", func(r row) fitcore.Number { return r.Mean }, mcseMean},
		{"mcse_mean", "MCSE", mcseMean, nil},
		{"sd", "SD", func(r row) fitcore.Number { return r.SD }, mcseSD},
		{"mcse_sd", "MCSE of SD", mcseSD, nil},
		{"mad", "MAD-SD", func(r row) fitcore.Number { return r.MAD }, quantileError(1.17, false)},
		{"q2.5", "2.5%", func(r row) fitcore.Number { return r.Q2_5 }, quantileError(2.67, true)},
		{"q25", "25%", func(r row) fitcore.Number { return r.Q25 }, quantileError(1.36, false)},
		{"median", "Median", func(r row) fitcore.Number { return r.Median }, quantileError(1.25, false)},
		{"q75", "75%", func(r row) fitcore.Number { return r.Q75 }, quantileError(1.36, false)},
		{"q97.5", "97.5%", func(r row) fitcore.Number { return r.Q97_5 }, quantileError(2.67, true)},
		{"rhat", "R-hat", func(r row) fitcore.Number { return r.Rhat }, nil},
		{"ess_bulk", "Bulk ESS", func(r row) fitcore.Number { return r.ESSBulk }, nil},
		{"ess_tail", "Tail ESS", func(r row) fitcore.Number { return r.ESSTail }, nil},
	}
}

const usualColumns = "mean,sd,q2.5,median,q97.5,rhat,ess_bulk,ess_tail"

// cell rounds the statistic of a variable that has n draws.
func (s Statistic) cell(r row, n int) Cell {
	value := float64(s.Of(r))
	switch {
	case s.Key == "rhat":
		return fixed(value, 3).troubled(value > 1.01)
	case strings.HasPrefix(s.Key, "ess_"):
		return fixed(value, 0)
	case s.mcse == nil:
		return rounded(value, value)
	}
	if math.IsNaN(float64(r.ESSBulk)) && n > 1 {
		// Approximate draws have no diagnostics, but the errors of n independent ones.
		r.MCSEMean = r.SD / fitcore.Number(math.Sqrt(float64(n)))
		r.MCSESD, r.ESSBulk = r.MCSEMean/math.Sqrt2, fitcore.Number(n)
	}
	return rounded(value, float64(s.mcse(r)))
}

func (c Cell) troubled(trouble bool) Cell {
	c.Trouble = trouble
	return c
}

// statisticsNamed returns the statistics in lists of keys, each once.
func statisticsNamed(lists ...string) ([]Statistic, error) {
	var chosen []Statistic
	all := Statistics()
	for key := range strings.FieldsFuncSeq(strings.Join(lists, ","), func(r rune) bool { return r == ',' || r == ' ' }) {
		named := func(s Statistic) bool { return s.Key == key }
		i := slices.IndexFunc(all, named)
		if i < 0 {
			return nil, fmt.Errorf("the summary has no column %.40q: use %s, mad, q25, q75, mcse_mean or mcse_sd", key, strings.ReplaceAll(usualColumns, ",", ", "))
		}
		if !slices.ContainsFunc(chosen, named) {
			chosen = append(chosen, all[i])
		}
	}
	return chosen, nil
}

// Variables returns the rows that a query chooses for the summary table: those
// that its patterns match, or else the main parameters first, and with all=1 the rest.
func Variables(fit *fitcore.Fit, query url.Values) ([]fitcore.Variable, error) {
	if query.Get("variables") != "" {
		return fit.Select(query["variables"]...)
	}
	variables, _ := plots.DefaultOrder(fit)
	if query.Get("all") == "1" {
		variables, _ = plots.MainFirst(slices.DeleteFunc(slices.Clone(fit.Variables()), func(v fitcore.Variable) bool { return v.Block == fitcore.Sampler }))
	}
	return variables, nil
}

// Sort orders rows by the statistic, with undefined values last in either direction.
func (s Statistic) Sort(rows []fitcore.VariableSummary, descending bool) {
	sign := fitcore.Number(-1)
	if descending {
		sign = 1
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(sign*s.Of(b), sign*s.Of(a)) })
}

func summaryTable(ctx context.Context, fit *fitcore.Fit, options *plots.Options, query url.Values) (*Table, error) {
	columns, err := statisticsNamed(cmp.Or(strings.Join(query["columns"], ","), usualColumns))
	if err == nil {
		fit, err = options.Shown(fit)
	}
	if err != nil {
		return nil, err
	}
	digits, err := Digits(query)
	if err != nil {
		return nil, err
	}
	variables, err := Variables(fit, query)
	if err != nil {
		return nil, err
	}
	summary, err := fit.SummaryOf(ctx, variables)
	if err != nil {
		return nil, err
	}
	if by, _ := statisticsNamed(query.Get("sort")); len(by) > 0 {
		by[0].Sort(summary.Variables, query.Get("order") == "descending")
	}
	notes := definitions(fit, variables)
	if digits == AutoDigits {
		notes = append(notes, roundingNote)
	}
	table := &Table{Title: "Summary of the posterior", Note: strings.TrimSpace(strings.Join(append(notes, fit.Caveat()), " ")), Columns: []string{"Variable"}}
	if all := fit.Whole().Chains(); fit.Chains() < all {
		table.Note += fmt.Sprintf(" From %d of %d chains.", fit.Chains(), all)
	}
	for _, column := range columns {
		table.Columns = append(table.Columns, column.Label)
	}
	for _, r := range summary.Variables {
		values := cells(fit, r, columns)
		for i, column := range columns {
			if digits != AutoDigits && column.Key != "rhat" && !strings.HasPrefix(column.Key, "ess_") {
				values[i] = fixed(float64(column.Of(r)), digits)
			}
		}
		table.Rows = append(table.Rows, append([]Cell{{Text: options.Label(r.Name)}}, values...))
	}
	return table, nil
}

// AutoDigits stands for no choice of decimals, which leaves them to each variable's precision.
const AutoDigits = -1

// Digits returns the decimals that a query chooses for the summary's estimates.
func Digits(query url.Values) (int, error) {
	const most = 12
	digits, err := strconv.Atoi(cmp.Or(strings.TrimSpace(query.Get("digits")), strconv.Itoa(AutoDigits)))
	if err != nil || digits < AutoDigits || digits > most {
		return 0, fmt.Errorf("the table shows from 0 to %d decimals; the download has every digit", most)
	}
	return digits, nil
}

// definitions says what those of the variables mean that are saved questions.
func definitions(fit *fitcore.Fit, variables []fitcore.Variable) (sentences []string) {
	for _, q := range fit.Questions() {
		switch {
		case !slices.ContainsFunc(variables, func(v fitcore.Variable) bool { return v.Base == q.Name }):
		case q.Condition:
			sentences = append(sentences, fmt.Sprintf("The mean of %s is the probability that %s.", q.Name, q.Expression))
		default:
			sentences = append(sentences, fmt.Sprintf("%s is %s.", q.Name, q.Expression))
		}
	}
	return sentences
}

func cells(fit *fitcore.Fit, r row, columns []Statistic) (all []Cell) {
	for _, column := range columns {
		all = append(all, column.cell(r, fit.Chains()*fit.Length()))
	}
	return all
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
	columns, _ := statisticsNamed("mean,sd,q2.5,q97.5")
	table := &Table{
		Title: "Estimates against the known values", Columns: []string{"Variable", "Known", "Mean", "SD", "2.5%", "97.5%", "z", "Inside"},
		Note: "z is the mean less the known value, in posterior standard deviations. " + roundingNote,
	}
	for i, r := range recovery.Variables {
		known := []Cell{{Text: options.Label(r.Name)}, number(float64(r.Truth), 'g', 6)}
		inside := Cell{Text: "yes"}
		if !r.Inside95 {
			inside = Cell{Text: "no", Trouble: true}
		}
		table.Rows = append(table.Rows, slices.Concat(known, cells(fit, summary.Variables[i], columns), []Cell{tenths(r.Z), inside}))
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
		table.Reading = append(table.Reading, m.Reading)
		table.Rows = append(table.Rows, []Cell{
			{Text: m.Name}, tenths(m.ElpdLoo), tenths(m.ElpdDiff), tenths(m.SEDiff), tenths(m.PLoo),
			fixed(float64(m.StackingWeight), 2), fixed(float64(m.Unreliable), 0).troubled(m.Unreliable > 0),
		})
	}
	table.Reading = append(table.Reading, comparison.Notes...)
	return table, nil
}
