package plots

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/present"
)

// entry is one row of a figure that writes its numbers beside its intervals.
type entry struct {
	label                string
	median, lower, upper float64
}

// numbered writes an estimate as a paper does: 1.25 (0.98 to 1.60).
func (e entry) numbered() string {
	median, interval := present.EstimateCells(fitcore.Number(e.median), fitcore.Number(e.lower), fitcore.Number(e.upper))
	if interval.Text == "" {
		return median.Shown()
	}
	return median.Shown() + " (" + interval.Shown() + ")"
}

// addEntry gives an entry the next row of a panel, and returns where that is.
func (s *sheet) addEntry(p *chart.Panel, e entry) float64 {
	row := len(p.Y.Categories)
	p.Y.Categories, p.Beside = append(p.Y.Categories, e.label), append(p.Beside, e.numbered())
	p.Add(chart.Tip{Row: row, Text: e.label + ": " + e.numbered()})
	s.fact("%s: %s", e.label, e.numbered())
	return float64(row)
}

func (e entry) marks(y float64, tone chart.Tone, size float64) []chart.Mark {
	return []chart.Mark{stroke(e.lower, y, e.upper, y, chart.Style{Tone: tone, Width: 1.6}), dot(e.median, y, chart.Style{Tone: tone, Width: size})}
}

// axisOfEntries is some entries that can share an axis.
type axisOfEntries struct {
	quantity string
	ratios   bool
	compared bool
	entries  []entry
}

func hasContrasts(_ context.Context, fit *fitcore.Fit) bool {
	return len(fit.Predictors) > 0 || slices.ContainsFunc(workflow.Questions(fit), func(q workflow.Question) bool { return q.Estimate != nil })
}

// estimateEntries returns those of the saved estimates that are chosen; by default all.
func (v *view) estimateEntries(chosen []fitcore.Variable) (all []axisOfEntries, err error) {
	for _, q := range workflow.Questions(v.fit) {
		if q.Estimate == nil || chosen != nil && !slices.ContainsFunc(chosen, func(c fitcore.Variable) bool { return c.Base == q.Name }) {
			continue
		}
		e, err := workflow.SavedEstimate(v.ctx, v.fit, q.Name)
		if err != nil {
			return nil, err
		}
		v.Level = cmp.Or(v.Level, e.Estimand.Level)
		axis := axisOfEntries{quantity: e.Quantity, ratios: e.Scale.IsRatio(), compared: e.Scale != ""}
		for i, label := range present.EstimateNames(e) {
			row := &e.Rows[i]
			if chosen == nil || slices.ContainsFunc(chosen, func(c fitcore.Variable) bool { return c.Name == row.Name }) {
				b := v.bandOf([][]float64{row.Draws})
				axis.entries = append(axis.entries, entry{cmp.Or(v.Labels[row.Name], label), float64(row.Median), b.lower[0], b.upper[0]})
			}
		}
		all = append(all, axis)
	}
	return all, nil
}

// coefficientEntries returns the chosen coefficients, as ratios where their exponents are such.
func (v *view) coefficientEntries(names []string) ([]axisOfEntries, error) {
	options := workflow.CoefficientOptions{Level: v.level(), Exponentiate: true, Variables: names}
	terms, ratio, err := workflow.TermsOf(v.ctx, v.fit, options)
	axes := []axisOfEntries{{quantity: strings.ToUpper(ratio[:min(len(ratio), 1)]) + ratio[min(len(ratio), 1):], ratios: true, compared: true}, {quantity: "Coefficient", compared: true}}
	for _, term := range terms {
		axis := &axes[1]
		if term.Exponentiated {
			axis = &axes[0]
		}
		if names != nil || term.Coefficient && term.Name != "(Intercept)" {
			axis.entries = append(axis.entries, entry{cmp.Or(v.Labels[term.Name], term.Label), float64(term.Median), float64(term.Lower), float64(term.Upper)})
		}
	}
	return axes, err
}

// chosenEntries returns what the options name, or else the saved estimates, or else the coefficients.
func (v *view) chosenEntries() ([]axisOfEntries, error) {
	var chosen []fitcore.Variable
	var err error
	if len(v.Variables) > 0 {
		chosen, err = v.fit.Select(v.Variables...)
	}
	if err != nil {
		return nil, err
	}
	axes, err := v.estimateEntries(chosen)
	var others []string
	for _, variable := range chosen {
		if !slices.ContainsFunc(workflow.Questions(v.fit), func(q workflow.Question) bool { return q.Name == variable.Base && q.Estimate != nil }) {
			others = append(others, variable.Name)
		}
	}
	if err != nil || len(axes) > 0 && len(others) == 0 {
		return axes, err
	}
	coefficients, err := v.coefficientEntries(others)
	return append(axes, coefficients...), err
}

func drawContrasts(v *view) error {
	axes, err := v.chosenEntries()
	if err != nil {
		return err
	}
	type placed struct {
		entry
		axis *axisOfEntries
	}
	var all []placed
	var ratios []float64
	for i, axis := range axes {
		for _, e := range axis.entries {
			all = append(all, placed{e, &axes[i]})
			if axis.ratios {
				ratios = append(ratios, e.lower, e.median, e.upper)
			}
		}
	}
	if len(all) == 0 {
		return errors.New("there is no coefficient or saved estimate to show")
	}
	v.fig.Columns, v.fig.Subtitle = 1, "Medians, with "+percent(v.level())+" intervals."
	v.header("quantity", "estimate", "median", "lower", "upper")
	logarithmic := !slices.ContainsFunc(ratios, func(x float64) bool { return x <= 0 })
	var p *chart.Panel
	var last *axisOfEntries
	for _, e := range pageOf(v.sheet, all, rowPages.most, "estimate") {
		if last == nil || e.axis.quantity != last.quantity {
			p, last = v.panel(chart.Panel{X: chart.Axis{Label: e.axis.quantity}, Y: chart.Axis{Pitch: 26}}), e.axis
			if e.axis.ratios { // all on one scale, so that panels can be compared
				p.X.Log = logarithmic
				p.Add(chart.VRule{X: 1, Style: referenceLine}, chart.Blank{X: ratios})
			} else if e.axis.compared {
				p.Add(chart.VRule{Style: referenceLine})
			}
		}
		p.Add(e.marks(v.addEntry(p, e.entry), chart.Primary, 7)...)
		v.rows([]string{e.axis.quantity, e.label}, []float64{e.median}, []float64{e.lower}, []float64{e.upper})
		if math.IsInf(e.upper, 0) {
			v.note("An interval without an end is not drawn.")
		}
	}
	return nil
}
