package present

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/stats/findings"
)

// The summary's columns for each use, as [StatisticsNamed] takes them.
const (
	BriefColumns    = "median,mad,q2.5,q97.5,rhat"
	FileColumns     = "mean,sd,q2.5,median,q97.5,rhat,ess_bulk,ess_tail"
	PageColumns     = "mean,mcse_mean,sd,q2.5,median,q97.5,rhat,ess_bulk,ess_tail"
	TerminalColumns = "mean,mcse_mean,sd,median,mad,q2.5,q97.5,rhat,ess_bulk,ess_tail"
	ExactColumns    = "mean,sd,median,mad,q2.5,q25,q75,q97.5,rhat,ess_bulk,ess_tail,mcse_mean,mcse_sd"
)

// AutoDigits stands for no choice of decimals, which leaves them to each variable's precision.
const AutoDigits = -1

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

// Diagnostic reports whether the statistic is about mixing, as the verdict is.
func (s Statistic) Diagnostic() bool { return s.Key == "rhat" || strings.HasPrefix(s.Key, "ess_") }

func (s Statistic) cell(fit *fitcore.Fit, r row, digits int) Cell {
	value, n := s.Of(r), fit.Chains()*fit.Length()
	switch {
	case s.Key == "rhat":
		return Fixed(value, 3).Marked(value > findings.RhatLimit)
	case s.Diagnostic():
		return ess(value).Marked(value < fitcore.Number(findings.ESSPerChain*fit.Chains()))
	case digits != AutoDigits:
		return Fixed(value, digits)
	case s.mcse == nil:
		return Rounded(value, value)
	}
	if math.IsNaN(float64(r.ESSBulk)) && n > 1 {
		// Approximate draws have no diagnostics, but the errors of n independent ones.
		r.MCSEMean = r.SD / fitcore.Number(math.Sqrt(float64(n)))
		r.MCSESD, r.ESSBulk = r.MCSEMean/math.Sqrt2, fitcore.Number(n)
	}
	return Rounded(value, s.mcse(r))
}

// StatisticsNamed returns the statistics in lists of keys, each once.
func StatisticsNamed(lists ...string) ([]Statistic, error) {
	var chosen []Statistic
	all := Statistics()
	for key := range strings.FieldsFuncSeq(strings.Join(lists, ","), func(r rune) bool { return r == ',' || r == ' ' }) {
		named := func(s Statistic) bool { return s.Key == key }
		i := slices.IndexFunc(all, named)
		if i < 0 {
			return nil, fmt.Errorf("the summary has no column %.40q: use %s", key, strings.ReplaceAll(ExactColumns, ",", ", "))
		}
		if !slices.ContainsFunc(chosen, named) {
			chosen = append(chosen, all[i])
		}
	}
	return chosen, nil
}

// Summary has the listed columns of some of a fit's variables, with the digits that Monte Carlo error supports.
func Summary(fit *fitcore.Fit, rows []fitcore.VariableSummary, columns string) Result {
	statistics, _ := StatisticsNamed(columns) // the lists are constants
	return SummaryOf(fit, rows, statistics, AutoDigits)
}

// SummaryOf is [Summary] with the user's choice of columns and decimals.
func SummaryOf(fit *fitcore.Fit, rows []fitcore.VariableSummary, columns []Statistic, digits int) Result {
	r := Result{Table: NewTable("Summary of the posterior", "name", "Variable")}
	columns = atLevel(columns, rows)
	for _, column := range columns {
		r.Columns = append(r.Columns, Column{Key: column.Key, Label: column.Label})
	}
	r.Generate(len(rows), func(i int) []Cell {
		cells := append(make([]Cell, 0, 1+len(columns)), Name(rows[i].Name))
		for _, column := range columns {
			cells = append(cells, column.cell(fit, rows[i], digits))
		}
		return cells
	})
	if all := fit.Whole().Chains(); fit.Chains() < all {
		r.Warn("From %d of %d chains.", fit.Chains(), all)
	}
	if caveat := fit.Caveat(); caveat != "" {
		r.Warn("%s", caveat)
	}
	help := definitions(fit, rows)
	if digits == AutoDigits {
		help = append(help, "Each estimate ends at the first digit that Monte Carlo error affects.")
	}
	r.Help = strings.Join(help, " ")
	return r
}

// Limits says what a summary marks as trouble.
var Limits = fmt.Sprintf("Red marks an R-hat above %v or an ESS under %v per chain; among many variables a few are red by chance, which the verdict allows for.",
	findings.RhatLimit, findings.ESSPerChain)

// Probability has one row, for the answer to a condition.
func Probability(answer *workflow.Answer) Result {
	v := answer.Variables[0]
	mixing := Summary(answer.Fit, answer.Variables[:1], "rhat,ess_bulk")
	r := Result{Table: NewTable("", "condition", "", "probability", "Probability", "mcse", "Monte Carlo error")}
	r.Columns = append(r.Columns, mixing.Columns[1:]...)
	r.Add(append([]Cell{Text(answer.Expression), Rounded(v.Mean, v.MCSEMean), Rounded(v.MCSEMean, v.MCSEMean)}, mixing.at(0)[1:]...)...)
	return r
}

// definitions says what those of the variables mean that are saved questions.
func definitions(fit *fitcore.Fit, rows []row) (sentences []string) {
	for _, q := range workflow.Questions(fit) {
		if slices.ContainsFunc(rows, func(r row) bool { return r.Name == q.Name || strings.HasPrefix(r.Name, q.Name+"[") }) {
			sentences = append(sentences, Definition(q))
		}
	}
	return sentences
}

// Definition says in a sentence what a saved question or estimate is.
func Definition(q workflow.Question) string {
	if q.Condition {
		return fmt.Sprintf("The mean of %s is the probability that %s.", q.Name, q.Expression)
	}
	if q.Estimate != nil {
		return fmt.Sprintf("The estimate %s is %s.", q.Name, q.Expression)
	}
	return fmt.Sprintf("%s is %s.", q.Name, strings.TrimSuffix(q.Expression, "."))
}

// atLevel puts the ends of the rows' own interval, if they have one, in place of those of the usual one.
func atLevel(columns []Statistic, rows []row) []Statistic {
	if len(rows) == 0 || rows[0].Interval == nil {
		return columns
	}
	tail := float64(1-rows[0].Interval.Level) / 2
	factor := math.Sqrt(tail*(1-tail)) / distuv.UnitNormal.Prob(distuv.UnitNormal.Quantile(tail))
	end := func(p float64, of, deviation func(row) fitcore.Number) Statistic {
		percent := fmt.Sprintf("%.6g", 100*p)
		return Statistic{"q" + percent, percent + "%", of, quantileError(factor, true, deviation)}
	}
	var changed []Statistic
	for _, column := range columns {
		switch column.Key {
		case "q2.5":
			column = end(tail, func(r row) fitcore.Number { return r.Interval.Lower }, lowerSD)
		case "q97.5":
			column = end(1-tail, func(r row) fitcore.Number { return r.Interval.Upper }, upperSD)
		}
		if !slices.ContainsFunc(changed, func(s Statistic) bool { return s.Key == column.Key }) {
			changed = append(changed, column)
		}
	}
	return changed
}
