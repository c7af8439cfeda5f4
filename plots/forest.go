package plots

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/stats/estimate"
)

var exponentiateOption = Option{Key: "exponentiate", Label: "The response is a log ratio", Type: "switch"}

func hasStudies(m *estimate.Model) bool {
	return len(m.Grouping) > 0 && m.Observed != nil && m.Categories == nil && m.Followed == nil
}

func drawForest(v *view) error {
	const studiesPerPage = 60
	model, err := v.estimator()
	if err != nil {
		return err
	}
	if !hasStudies(model) {
		return errors.New("it needs a numeric or yes/no response and a group term, as in y | se(se) ~ 1 + (1 | study)")
	}
	column := cmp.Or(v.Group, model.Grouping[0])
	if !slices.Contains(model.Grouping, column) {
		return fmt.Errorf("%.60q names no groups of the model: choose from %s", column, listed(model.Grouping, ", "))
	}
	var results [3]*estimate.Result
	for i, spec := range []estimate.Spec{{By: []string{column}}, {Groups: estimate.None}, {Groups: estimate.New}} {
		results[i], err = model.Compute(v.ctx, spec)
		if err != nil {
			return err
		}
	}
	p := v.panel(chart.Panel{X: chart.Axis{Label: results[0].Quantity, Log: v.Exponentiate}, Y: chart.Axis{Pitch: 28}})
	shown, null := func(x float64) float64 { return x }, 0.0
	if v.Exponentiate {
		shown, null, p.X.Label = math.Exp, 1, "Ratio, exp("+model.Response+")"
	}
	entryOf := func(label string, draws []float64) entry {
		b := v.bandOf([][]float64{draws})
		return entry{label, shown(sampleOf(draws).quantile(0.5)), shown(b.lower[0]), shown(b.upper[0])}
	}
	record := func(what string, e entry) {
		v.rows([]string{e.label, what}, []float64{e.median}, []float64{e.lower}, []float64{e.upper})
	}
	v.header("group", "estimate", "value", "lower", "upper")
	pooled, next := entryOf("Pooled", results[1].Rows[0].Draws), entryOf("A new "+v.Label(column), results[2].Rows[0].Draws)
	p.Add(chart.Shade{From: pooled.lower, To: pooled.upper, Style: chart.Style{Tone: chart.Primary, Opacity: 0.08}})
	if model.Errors != nil || v.Exponentiate { // otherwise the response is no effect, and has no null value
		p.Add(chart.VRule{X: null, Style: referenceLine})
	}
	own := model.OwnMeans(column, v.level())
	var entries []entry
	for i, row := range pageOf(v.sheet, results[0].Rows, studiesPerPage, "group") {
		shrunken, raw := entryOf(v.names().Level(column, row.By[0].String()), row.Draws), own[row.By[0].String()]
		alone := entry{shrunken.label, shown(raw.Mean), shown(raw.Lower), shown(raw.Upper)}
		p.Add(slices.Concat(alone.marks(float64(i)-0.17, chart.Muted, 5), shrunken.marks(float64(i)+0.17, chart.Primary, 7))...)
		record("own", alone)
		record("shrunken", shrunken)
		entries = append(entries, shrunken)
	}
	all := slices.Concat(entries, []entry{pooled, next})
	v.addEntries(p, all, all)
	y := float64(len(entries))
	diamond := []float64{pooled.lower, pooled.median, pooled.upper}
	p.Add(chart.HRule{Y: y - 0.5, Style: chart.Style{Tone: chart.Muted, Width: 0.6}},
		chart.Band{X: diamond, Lower: []float64{y, y + 0.3, y}, Upper: []float64{y, y - 0.3, y}, Style: chart.Style{Tone: chart.Ink}}, dot(pooled.median, y, chart.Style{Tone: chart.Ink}))
	p.Add(stroke(next.lower, y+1, next.upper, y+1, chart.Style{Tone: chart.Accent, Width: 4}))
	record("pooled", pooled)
	record("prediction", next)
	v.key(chart.DotKey, chart.Style{Tone: chart.Muted, Width: 5}, "From its own rows alone")
	v.key(chart.DotKey, chart.Style{Tone: chart.Primary, Width: 7}, "Shrunken by the model")
	v.key(chart.LineKey, chart.Style{Tone: chart.Accent, Width: 4}, "Prediction interval")
	v.fig.Subtitle = "The numbers are the shrunken medians, with " + percent(v.level()) + " intervals."
	if len(model.Predictors) > 0 {
		v.note("Each group has its own values of the predictors. The last two rows are averaged over those of all groups.")
	}
	return nil
}
