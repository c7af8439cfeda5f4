package plots

import (
	"cmp"
	"context"
	"errors"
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

// addEntries gives each entry the next row of a panel, with its numbers as a paper writes them: 1.25 (0.98 to 1.60).
func (s *sheet) addEntries(p *chart.Panel, entries []entry) {
	widest := slices.Max(append(sampleOf(mapped(entries, func(e entry) float64 { return e.upper - e.lower })), 0))
	for _, e := range entries {
		median, interval := present.EstimateCells(fitcore.Number(e.median), fitcore.Number(e.lower), fitcore.Number(e.upper), fitcore.Number(widest))
		numbers := median.Shown()
		if interval.Text != "" {
			numbers += " (" + interval.Shown() + ")"
		}
		p.Add(chart.Tip{Row: len(p.Beside), Text: e.label + ": " + numbers})
		p.Y.Categories, p.Beside = append(p.Y.Categories, e.label), append(p.Beside, numbers)
		s.fact("%s: %s", e.label, numbers)
	}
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
	saved := slices.DeleteFunc(slices.Clone(workflow.Questions(v.fit)), func(q workflow.Question) bool {
		return q.Estimate == nil || chosen != nil && !slices.ContainsFunc(chosen, func(c fitcore.Variable) bool { return c.Base == q.Name })
	})
	for _, q := range saved {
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
				if len(saved) > 1 {
					label = q.Name + ", " + label
				}
				axis.entries = append(axis.entries, entry{cmp.Or(v.Labels[row.Name], label), float64(row.Median), b.lower[0], b.upper[0]})
			}
		}
		last := len(all) - 1
		if last >= 0 && all[last].quantity == axis.quantity {
			all[last].entries = append(all[last].entries, axis.entries...)
		} else {
			all = append(all, axis)
		}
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
	var all []entry
	var ratios []float64
	for _, axis := range axes {
		all = append(all, axis.entries...)
		for i := 0; axis.ratios && i < len(axis.entries); i++ {
			ratios = append(ratios, axis.entries[i].lower, axis.entries[i].median, axis.entries[i].upper)
		}
	}
	if len(all) == 0 {
		return errors.New("there is no coefficient or saved estimate to show")
	}
	v.fig.Columns, v.fig.Subtitle = 1, "Medians, with "+percent(v.level())+" intervals."
	v.header("quantity", "estimate", "median", "lower", "upper")
	page := pageOf(v.sheet, upTo(len(all)), rowPages.most, "estimate")
	from, to := page[0], page[0]+len(page)
	for _, axis := range axes {
		n := len(axis.entries)
		entries := axis.entries[min(max(from, 0), n):min(max(to, 0), n)]
		from, to = from-n, to-n
		if len(entries) == 0 {
			continue
		}
		p := v.panel(chart.Panel{X: chart.Axis{Label: axis.quantity}, Y: chart.Axis{Pitch: 26}})
		if axis.ratios { // all on one scale, so that panels can be compared
			p.X.Log = !slices.ContainsFunc(ratios, func(x float64) bool { return x <= 0 })
			p.Add(chart.VRule{X: 1, Style: referenceLine}, chart.Blank{X: ratios})
		} else if axis.compared {
			p.Add(chart.VRule{Style: referenceLine})
		}
		if p.X.Log {
			v.note("Ratios are on a logarithmic axis, where a doubling and a halving lie equally far from 1.")
		}
		v.addEntries(p, entries)
		for row, e := range entries {
			p.Add(e.marks(float64(row), chart.Primary, 7)...)
			v.rows([]string{axis.quantity, e.label}, []float64{e.median}, []float64{e.lower}, []float64{e.upper})
		}
	}
	if len(v.fig.Panels) == 1 {
		v.fig.Title = v.fig.Panels[0].X.Label
	}
	return nil
}
