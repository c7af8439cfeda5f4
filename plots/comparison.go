package plots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/present"
)

var comparisonKinds = []Kind{
	{
		Name: "elpd", Title: "Predictive accuracy against the best fit", Group: Comparison, compare: drawElpd, applies: hasLogLik,
		Help: "How much worse each fit predicts left-out observations than the best, with one and two standard errors. A difference under 4, or within two errors, decides nothing.",
	},
	{
		Name: "elpd-pointwise", Title: "Where the fits differ", Group: Comparison, compare: drawPointwiseElpd, Options: []Option{xOption}, applies: hasLogLik,
		Help: "Each observation's elpd under a fit, less that under the best. See whether a few observations make the whole difference, or all of them a little.",
	},
	{
		Name: "across-fits", Title: "The same variables across fits", Group: Comparison, compare: drawAcrossFits, Options: []Option{variablesOption, levelOption, transformOption},
		Help: "Each fit's median and intervals for the variables that they share. Conclusions that hold in all of them do not hang on the choice of model.",
	},
}

func hasLogLik(_ context.Context, fit *fitcore.Fit) bool {
	return fit.Has(workflow.LogLik) && contents.Of(fit).HasSpread()
}

// labelExtremes names, by their rows in the data, the given observations.
func (s *sheet) labelExtremes(p *chart.Panel, x, y []float64, rows []int, tone chart.Tone) {
	const most = 12
	labels := chart.Labels{Tone: tone}
	for _, row := range rows[:min(len(rows), most)] {
		labels.Add(x[row], y[row], s.rowName(row))
	}
	p.Add(labels)
}

func drawParetoK(v *view) error {
	loo, err := workflow.LooOf(v.ctx, v.fit)
	if err != nil {
		return err
	}
	k, limit := draws.Floats(loo.Pointwise.ParetoK), float64(loo.KThreshold)
	p := v.panel(chart.Panel{})
	x, err := v.alongRows(p, &check{rows: lists.Indices(len(k)), among: len(k)})
	if err != nil {
		return err
	}
	v.header("row", "x", "pareto_k")
	v.rows(nil, v.rowNumbers, x, k)
	shown := k
	if slices.Contains(k, math.Inf(1)) {
		top := slices.Max(append(sampleOf(k), 1)) + 0.25
		shown = lists.Map(k, func(value float64) float64 { return min(value, top) })
		v.note("An infinite k, from a tail that could not be fitted, is drawn at %s.", number(top))
	}
	bad := lists.Map(loo.Unreliable, func(row int) int { return row - 1 })
	slices.SortStableFunc(bad, func(a, b int) int { return cmp.Compare(shown[b], shown[a]) })
	p.Add(chart.HRule{Y: limit, Style: referenceLine}, chart.Points{X: x, Y: shown, Style: cloudStyle(chart.Primary, len(k))},
		chart.Points{X: table.Pick(x, bad), Y: table.Pick(shown, bad), Style: chart.Style{Tone: chart.Trouble, Width: 5.5}})
	v.labelExtremes(p, x, shown, bad, chart.Trouble)
	v.fig.YLabel = "Pareto k"
	v.key(chart.LineKey, referenceLine, fmt.Sprintf("Limit of %.2f", limit))
	v.fig.Subtitle = fmt.Sprintf("Above the limit: %s of %s.", present.Thousands(len(bad)), present.Count(len(k), "observation"))
	if len(bad) > 0 {
		v.fact("The worst are observations %s", listed(lists.Map(bad, v.rowName), ", "))
	}
	return nil
}

func (s *sheet) noteFailed(comparison *workflow.Comparison) {
	for _, model := range comparison.Models {
		if model.Verdict == fitcore.VerdictFailed {
			s.note("%s failed its diagnostics, so its elpd cannot be trusted.", model.Name)
		}
	}
}

func drawElpd(s *sheet, fits []*fitcore.Fit) error {
	const tie = workflow.TieElpd
	comparison, err := workflow.Compare(s.ctx, fits...)
	if err != nil {
		return err
	}
	s.noteFailed(comparison)
	s.axes("Difference in elpd", "")
	s.header("fit", "elpd_diff", "se_diff", "stacking_weight")
	one, two := chart.Style{Tone: chart.Primary, Width: 3.4}, chart.Style{Tone: chart.Primary, Width: 1.1}
	s.key(chart.LineKey, one, "± 1 standard error")
	s.key(chart.LineKey, two, "± 2")
	s.key(chart.AreaKey, expectedArea, "A tie")
	p := s.panel(chart.Panel{Y: chart.Axis{Pitch: 32}})
	p.Add(chart.Shade{From: -tie, To: 0, Style: expectedArea}, chart.Blank{X: []float64{-tie}}, chart.VRule{Style: referenceLine})
	for i, model := range comparison.Models {
		y, difference, se := float64(i), float64(model.ElpdDiff), float64(model.SEDiff)
		text := fmt.Sprintf("%s: %s with a standard error of %s", model.Name, number(difference), number(se))
		p.Y.Categories = append(p.Y.Categories, model.Name)
		p.Add(stroke(difference-2*se, y, difference+2*se, y, two), stroke(difference-se, y, difference+se, y, one),
			dot(difference, y, chart.Style{Tone: chart.Primary, Width: 8}), chart.Tip{Row: i, Text: text})
		s.row(model.Name, difference, se, float64(model.StackingWeight))
		s.fact("%s", text)
	}
	return nil
}

func drawPointwiseElpd(s *sheet, fits []*fitcore.Fit) error {
	const named = 5
	comparison, err := workflow.Compare(s.ctx, fits...)
	if err != nil {
		return err
	}
	s.noteFailed(comparison)
	first := comparison.Models[0]
	best := &view{sheet: s, fit: fits[slices.IndexFunc(fits, func(f *fitcore.Fit) bool { return f.Name == first.Name })]}
	n := len(first.Pointwise)
	s.fig.YLabel = "Difference in elpd"
	s.header("fit", "row", "x", "elpd_diff")
	for _, model := range comparison.Models[1:] {
		p := s.panel(chart.Panel{Title: model.Name + " less " + best.fit.Name, Aside: "sum " + number(float64(model.ElpdDiff))})
		x, err := best.alongRows(p, &check{rows: lists.Indices(n), among: n})
		if err != nil {
			return err
		}
		differences := floats.SubTo(make([]float64, n), model.Pointwise, first.Pointwise)
		largest := order(lists.Map(differences, func(d float64) float64 { return -math.Abs(d) }))[:min(named, n)]
		p.Add(chart.HRule{Style: referenceLine}, chart.Points{X: x, Y: differences, Style: cloudStyle(chart.Primary, n)})
		s.labelExtremes(p, x, differences, largest, chart.Ink)
		s.rows([]string{model.Name}, s.rowNumbers, x, differences)
		s.fact("%s has the %s, most at observation %s", p.Title, p.Aside, s.rowName(largest[0]))
	}
	return nil
}

func drawAcrossFits(s *sheet, fits []*fitcore.Fit) error {
	views := make([]*view, len(fits))
	for i, fit := range fits {
		err := contents.Of(fit).NeedDraws()
		if err == nil {
			views[i], err = s.view(fit)
		}
		if err != nil {
			return err
		}
	}
	s.Warmup, s.From, s.To = false, nil, nil
	variables, err := sharedVariables(views)
	if err != nil {
		return err
	}
	for _, base := range slices.Compact(lists.Map(variables, func(v fitcore.Variable) string { return v.Base })) {
		if err := checkNumberedAlike(fits, base); err != nil {
			return err
		}
	}
	truth, err := workflow.TruthOf(s.ctx, fits[0])
	if err != nil {
		return err
	}
	s.keyIntervals(chart.Ink)
	s.header("variable", "fit", "lower", "q25", "median", "q75", "upper")
	// The legend names the fits, so that narrow panels need not.
	for i, fit := range fits {
		s.key(chart.AreaKey, chart.Style{Tone: chart.Series(i)}, fit.Name)
	}
	for _, variable := range variables {
		p := s.panel(chart.Panel{Variable: variable.Name, Y: chart.Axis{Categories: make([]string, len(fits)), Pitch: 20, Quiet: true}})
		for i, v := range views {
			if _, ok := v.fit.Variable(variable.Name); !ok {
				continue
			}
			one, err := v.load(variable.Name)
			if err != nil {
				return err
			}
			if known, ok := one.known(truth); ok && p.Title == "" {
				p.Add(chart.VRule{X: known, Style: referenceLine})
				s.key(chart.TickKey, referenceLine, "Known value")
			}
			p.Title = one.label
			text := s.describe(one.label+" in "+v.fit.Name, one.sample())
			s.intervalBars(p, one.sample(), float64(i), chart.Series(i))
			p.Add(chart.Tip{Row: i, Text: text})
			s.quantileRow([]string{one.title, v.fit.Name}, one.sample())
			s.fact("%s", text)
		}
	}
	return nil
}

// checkNumberedAlike refuses an array whose names mean one element in one fit, and its neighbour in another.
func checkNumberedAlike(fits []*fitcore.Fit, base string) error {
	fromZero := slices.IndexFunc(fits, func(f *fitcore.Fit) bool { return contents.Of(f).CountsFromZero(base) })
	fromOne := slices.IndexFunc(fits, func(f *fitcore.Fit) bool { return f.Has(base) && !contents.Of(f).CountsFromZero(base) })
	if fromZero < 0 || fromOne < 0 {
		return nil
	}
	return fmt.Errorf("%q numbers %s from 0 and %q from 1, so equal names are different elements: choose other variables", fits[fromZero].Name, base, fits[fromOne].Name)
}

// sharedVariables returns a page of the chosen variables that at least two of the fits have.
func sharedVariables(views []*view) ([]fitcore.Variable, error) {
	shared := func(name string) bool {
		having := slices.DeleteFunc(slices.Clone(views), func(v *view) bool { _, ok := v.fit.Variable(name); return !ok })
		return len(having) > 1 || len(views[0].Variables) > 0
	}
	var failures []error
	for _, v := range views {
		v.only = shared
		variables, err := v.pageOfVariables(facetPages)
		if err == nil {
			return variables, nil
		}
		failures = append(failures, err)
	}
	if len(views[0].Variables) == 0 {
		return nil, errors.New("no two of the fits have a parameter of the same name")
	}
	return nil, failures[0]
}
