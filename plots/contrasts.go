package plots

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/advice"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/present"
)

// entry is one row of a figure that writes its numbers beside its intervals.
type entry struct {
	label                string
	median, lower, upper float64
}

// addEntries gives each entry the next row of a panel, with its numbers as a paper writes them: 1.25 (0.98 to 1.60).
// They get the digits that suit all those on their axis.
func (s *sheet) addEntries(p *chart.Panel, entries, onAxis []entry) {
	widest := slices.Max(append(sampleOf(lists.Map(onAxis, func(e entry) float64 { return e.upper - e.lower })), 0))
	for _, e := range entries {
		median, interval := present.EstimateCells(fitcore.Number(e.median), fitcore.Number(e.lower), fitcore.Number(e.upper), fitcore.Number(widest))
		numbers := median.Shown()
		if interval.Text != "" {
			numbers += " (" + interval.Shown() + ")"
		}
		p.Add(chart.Tip{Row: len(p.Beside), Text: e.label + ": " + numbers})
		p.Y.Categories, p.Beside = append(p.Y.Categories, e.label), append(p.Beside, numbers)
		s.fact("%s: %s", e.under(p.Title), numbers)
	}
}

// under is the label in full, with its heading.
func (e entry) under(heading string) string { return strings.TrimPrefix(heading+", "+e.label, ", ") }

func (e entry) marks(y float64, tone chart.Tone, size float64) []chart.Mark {
	return []chart.Mark{stroke(e.lower, y, e.upper, y, chart.Style{Tone: tone, Width: 1.6}), dot(e.median, y, chart.Style{Tone: tone, Width: size})}
}

// axisOfEntries is some entries that can share an axis, under a heading that says what they have in common.
type axisOfEntries struct {
	quantity, heading string
	ratios, compared  bool
	entries           []entry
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
		headings, labels := present.EstimateNames(v.names().Estimates(e))
		for i := range e.Rows {
			row, heading := &e.Rows[i], headings[i]
			if chosen != nil && !slices.ContainsFunc(chosen, func(c fitcore.Variable) bool { return c.Name == row.Name }) {
				continue
			}
			if len(saved) > 1 {
				heading = strings.TrimSuffix(v.Label(q.Name)+", "+heading, ", ")
			}
			if len(all) == 0 || all[len(all)-1].heading != heading {
				all = append(all, axisOfEntries{quantity: e.Quantity, heading: heading, ratios: e.Scale.IsRatio(), compared: e.Scale != ""})
			}
			axis, b := &all[len(all)-1], v.bandOf([][]float64{row.Draws})
			axis.entries = append(axis.entries, entry{cmp.Or(v.Labels[row.Name], labels[i]), float64(row.Median), b.lower[0], b.upper[0]})
		}
	}
	return all, nil
}

// coefficientEntries returns the chosen coefficients, as ratios where their exponents are such.
func (v *view) coefficientEntries(names []string) ([]axisOfEntries, error) {
	options := workflow.CoefficientOptions{Level: v.level(), Exponentiate: true, Variables: names}
	terms, ratio, err := workflow.TermsOf(v.ctx, v.fit, options)
	axes := []axisOfEntries{{quantity: advice.Capitalized(ratio), ratios: true, compared: true}, {quantity: "Coefficient", compared: true}}
	isEffect := func(t workflow.Term) bool { return t.Coefficient && !strings.HasSuffix(t.Name, "(Intercept)") }
	all := names != nil || !slices.ContainsFunc(terms, isEffect)
	for _, term := range terms {
		axis := &axes[1]
		if term.Exponentiated {
			axis = &axes[0]
		}
		if all || isEffect(term) {
			axis.entries = append(axis.entries, entry{cmp.Or(v.Labels[term.Name], v.Labels[term.Label], term.Label), float64(term.Median), float64(term.Lower), float64(term.Upper)})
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
	count, byQuantity := 0, map[string][]entry{}
	var ratios []entry // all on one scale, so that panels can be compared
	for _, axis := range axes {
		count, byQuantity[axis.quantity] = count+len(axis.entries), append(byQuantity[axis.quantity], axis.entries...)
		if axis.ratios {
			ratios = append(ratios, axis.entries...)
		}
	}
	if count == 0 {
		return errors.New("there is no coefficient or saved estimate to show")
	}
	v.fig.Columns, v.fig.Subtitle = 1, "Medians, with "+percent(v.level())+" intervals."
	v.header("quantity", "estimate", "median", "lower", "upper")
	page := pageOf(v.sheet, lists.Indices(count), rowPages.most, "estimate")
	from, to := page[0], page[0]+len(page)
	for _, axis := range axes {
		n := len(axis.entries)
		axis.entries = axis.entries[min(max(from, 0), n):min(max(to, 0), n)]
		from, to = from-n, to-n
		if axis.ratios {
			v.addAxis(axis, ratios)
		} else {
			v.addAxis(axis, byQuantity[axis.quantity])
		}
	}
	last := &v.fig.Panels[len(v.fig.Panels)-1]
	if !slices.ContainsFunc(v.fig.Panels, func(p chart.Panel) bool { return p.X.Label != "" && p.X.Label != last.X.Label }) {
		v.fig.Title = last.X.Label
	}
	return nil
}

// addAxis draws a panel that spans onAxis. It takes over the ticks and the label of one above it that shows the same quantity.
func (v *view) addAxis(axis axisOfEntries, onAxis []entry) {
	if len(axis.entries) == 0 {
		return
	}
	if n := len(v.fig.Panels); n > 0 && v.fig.Panels[n-1].X.Label == axis.quantity {
		v.fig.Panels[n-1].X.Label, v.fig.Panels[n-1].X.Quiet = "", true
	}
	span := slices.Concat(lists.Map(onAxis, func(e entry) []float64 { return []float64{e.lower, e.median, e.upper} })...)
	p := v.panel(chart.Panel{Title: axis.heading, X: chart.Axis{Label: axis.quantity}, Y: chart.Axis{Pitch: 24}})
	p.Add(chart.Blank{X: span})
	if axis.ratios {
		p.X.Log = !slices.ContainsFunc(span, func(x float64) bool { return x <= 0 })
		p.Add(chart.VRule{X: 1, Style: referenceLine})
	} else if axis.compared {
		p.Add(chart.VRule{Style: referenceLine})
	}
	if p.X.Log {
		v.note("Ratios are on a logarithmic axis, where a doubling and a halving lie equally far from 1.")
	}
	v.addEntries(p, axis.entries, onAxis)
	for row, e := range axis.entries {
		p.Add(e.marks(float64(row), chart.Primary, 7)...)
		v.rows([]string{axis.quantity, e.under(axis.heading)}, []float64{e.median}, []float64{e.lower}, []float64{e.upper})
	}
}
