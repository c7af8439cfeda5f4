package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/plots"
)

const roundingNote = "Each estimate ends at the first digit that Monte Carlo error affects."

type row = fitcore.VariableSummary

// Statistic is a column of the summary table. Its Key is its name in JSON.
type Statistic struct {
	Key, Label string
	Of         func(fitcore.VariableSummary) fitcore.Number
	// mcse is the Monte Carlo error of an estimate; a diagnostic has none.
	mcse func(row) fitcore.Number
}

// quantileError is factor standard deviations over the root of the effective
// sample size, as for a normal posterior. Each quantile takes the deviation from
// its own neighbourhood, so that a long tail costs no digits at the other end.
func quantileError(factor float64, tail bool, deviation func(row) fitcore.Number) func(row) fitcore.Number {
	return func(r row) fitcore.Number {
		ess := float64(r.ESSBulk)
		if tail && !math.IsNaN(float64(r.ESSTail)) {
			ess = float64(r.ESSTail)
		}
		return fitcore.Number(factor/math.Sqrt(ess)) * deviation(r)
	}
}

// The standard deviations of normals that have the same distance between two quantiles.
func lowerSD(r row) fitcore.Number  { return (r.Q25 - r.Q2_5) / 1.285 }
func middleSD(r row) fitcore.Number { return (r.Q75 - r.Q25) / 1.349 }
func upperSD(r row) fitcore.Number  { return (r.Q97_5 - r.Q75) / 1.285 }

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
		{"mad", "MAD-SD", func(r row) fitcore.Number { return r.MAD }, quantileError(1.17, false, middleSD)},
		{"q2.5", "2.5%", func(r row) fitcore.Number { return r.Q2_5 }, quantileError(2.67, true, lowerSD)},
		{"q25", "25%", func(r row) fitcore.Number { return r.Q25 }, quantileError(1.36, false, middleSD)},
		{"median", "Median", func(r row) fitcore.Number { return r.Median }, quantileError(1.25, false, middleSD)},
		{"q75", "75%", func(r row) fitcore.Number { return r.Q75 }, quantileError(1.36, false, middleSD)},
		{"q97.5", "97.5%", func(r row) fitcore.Number { return r.Q97_5 }, quantileError(2.67, true, upperSD)},
		{"rhat", "R-hat", func(r row) fitcore.Number { return r.Rhat }, nil},
		{"ess_bulk", "Bulk ESS", func(r row) fitcore.Number { return r.ESSBulk }, nil},
		{"ess_tail", "Tail ESS", func(r row) fitcore.Number { return r.ESSTail }, nil},
	}
}

const usualColumns = "mean,sd,q2.5,median,q97.5,rhat,ess_bulk,ess_tail"

// Diagnostic reports whether the statistic is about mixing, as the verdict is.
func (s Statistic) Diagnostic() bool { return s.Key == "rhat" || strings.HasPrefix(s.Key, "ess_") }

// Cell rounds the statistic of one of the fit's variables, to so many decimals or to [AutoDigits].
func (s Statistic) Cell(fit *fitcore.Fit, r fitcore.VariableSummary, digits int) Cell {
	value, n := float64(s.Of(r)), fit.Chains()*fit.Length()
	switch {
	case s.Key == "rhat":
		return fixed(value, 3).troubled(value > 1.01)
	case s.Diagnostic(): // rounded down, so that an ESS just under the limit does not seem to meet it
		return fixed(math.Floor(value), 0).troubled(value < float64(100*fit.Chains()))
	case digits != AutoDigits:
		return fixed(value, digits)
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

// StatisticsNamed returns the statistics in lists of keys, each once.
func StatisticsNamed(lists ...string) ([]Statistic, error) {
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
// that its patterns match, or else the main parameters first. With all=1 the rest
// follow, and with lp=1 the log density. An order by R-hat or ESS is a search for
// trouble, so it takes in every variable that the verdict checks.
func Variables(fit *fitcore.Fit, query url.Values) ([]fitcore.Variable, error) {
	if query.Get("variables") != "" {
		return fit.Select(query["variables"]...)
	}
	variables, _ := plots.DefaultOrder(fit)
	if query.Get("all") == "1" {
		variables, _ = plots.MainFirst(slices.DeleteFunc(slices.Clone(fit.Variables()), func(v fitcore.Variable) bool { return v.Block == fitcore.Sampler }))
	} else if by, ok := SortedBy(query); ok && by.Diagnostic() {
		return fit.Checked(), nil
	}
	if lp, ok := fit.Variable(draws.LogDensity); ok && lp.Block == fitcore.Sampler && query.Get("lp") == "1" {
		variables = append(variables, lp)
	}
	return variables, nil
}

// SortedBy returns the statistic by which a query sorts the summary table, if it does.
func SortedBy(query url.Values) (Statistic, bool) {
	by, _ := StatisticsNamed(query.Get("sort"))
	if len(by) == 0 {
		return Statistic{}, false
	}
	return by[0], true
}

// Summarise returns the rows of these variables in the order that the query
// asks for, with undefined values last in either direction.
func Summarise(ctx context.Context, fit *fitcore.Fit, variables []fitcore.Variable, query url.Values) ([]fitcore.VariableSummary, error) {
	summary, err := fit.SummaryOf(ctx, variables)
	if err != nil {
		return nil, err
	}
	sign := fitcore.Number(-1)
	if query.Get("order") == "descending" {
		sign = 1
	}
	if by, ok := SortedBy(query); ok {
		slices.SortStableFunc(summary.Variables, func(a, b row) int { return cmp.Compare(sign*by.Of(b), sign*by.Of(a)) })
	}
	return summary.Variables, nil
}

// SummaryTable rounds rows of a fit's summary, for a page and for a file alike.
func SummaryTable(fit *fitcore.Fit, rows []fitcore.VariableSummary, columns []Statistic, digits int, names *plots.Options) *Table {
	table := &Table{Title: "Summary of the posterior", Columns: []string{"Variable"}, Caveat: fit.Caveat()}
	if all := fit.Whole().Chains(); fit.Chains() < all {
		table.Caveat = strings.TrimSpace(fmt.Sprintf("From %d of %d chains. %s", fit.Chains(), all, table.Caveat))
	}
	for _, column := range columns {
		table.Columns = append(table.Columns, column.Label)
	}
	for _, r := range rows {
		table.Rows = append(table.Rows, append([]Cell{{Text: names.Label(r.Name), Name: r.Name}}, cells(fit, r, columns, digits)...))
	}
	return table
}

func summaryTable(ctx context.Context, fit *fitcore.Fit, options *plots.Options, query url.Values) (*Table, error) {
	columns, err := StatisticsNamed(cmp.Or(strings.Join(query["columns"], ","), usualColumns))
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
	rows, err := Summarise(ctx, fit, variables, query)
	if err != nil {
		return nil, err
	}
	notes := definitions(fit, variables)
	if digits == AutoDigits {
		notes = append(notes, roundingNote)
	}
	table := SummaryTable(fit, rows, columns, digits, options)
	table.Note = strings.Join(notes, " ")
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

func cells(fit *fitcore.Fit, r row, columns []Statistic, digits int) (all []Cell) {
	for _, column := range columns {
		all = append(all, column.Cell(fit, r, digits))
	}
	return all
}
