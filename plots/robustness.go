package plots

import (
	"context"
	"errors"
	"slices"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/chart"
)

var robustnessKind = Kind{
	Name: "robustness", Title: "One number under other choices", Group: Checks, draw: drawRobustness,
	Options: []Option{{Key: "stat", Label: "The number, as it was named", Type: "text"}},
	applies: func(ctx context.Context, fit *fitcore.Fit) bool {
		all, _ := workflow.KeptRobustness(ctx, fit)
		return len(all) > 0
	},
	Help: "The median and 95% interval in each refit, against the fit's own interval. Where they stay together, the conclusion does not hang on that choice.",
}

func drawRobustness(v *view) error {
	all, err := workflow.KeptRobustness(v.ctx, v.fit)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(all, func(r *workflow.Robustness) bool { return v.Stat == "" || v.Stat == r.Number })
	if at < 0 {
		return errors.New("no such number has been followed across refits: check its robustness first (`mixwell robustness`)")
	}
	r := all[at]
	p, own := v.panel(chart.Panel{}), r.Rows[0]
	v.fig.Title, v.fig.XLabel = "Robustness of "+r.Number, r.Number
	v.header("choice", "lower", "estimate", "upper")
	if r.Probability {
		v.fig.XLabel, p.X.Min, p.X.Max = "Probability that "+r.Number, -0.02, 1.02
	} else {
		p.Add(chart.Shade{From: float64(own.Q2_5), To: float64(own.Q97_5), Style: outerArea})
		v.key(chart.AreaKey, outerArea, "The fit's 95% interval")
		// The reference is drawn unless it would squeeze the intervals to dots.
		if width := own.Q97_5 - own.Q2_5; r.Against > own.Q2_5-3*width && r.Against < own.Q97_5+3*width {
			p.Add(stroke(float64(r.Against), -0.5, float64(r.Against), float64(len(r.Rows))-0.5, referenceLine))
		}
	}
	for i, row := range r.Rows {
		tone, y := chart.Primary, float64(i)
		switch {
		case !row.Counts():
			tone = chart.Muted
			v.key(chart.DotKey, chart.Style{Tone: tone, Width: 6}, "Does not count")
		case row.Change != "":
			tone = chart.Trouble
			v.key(chart.DotKey, chart.Style{Tone: tone, Width: 6}, "Changes the conclusion")
			v.fact("%s: %s", row.Choice, row.Change)
		}
		lower, middle, upper := float64(row.Q2_5), float64(row.Median), float64(row.Q97_5)
		if r.Probability {
			lower, middle, upper = float64(row.Mean), float64(row.Mean), float64(row.Mean)
		}
		p.Y.Categories = append(p.Y.Categories, row.Choice)
		p.Add(stroke(lower, y, upper, y, chart.Style{Tone: tone, Width: 2}), dot(middle, y, chart.Style{Tone: tone, Width: 6}))
		v.rows([]string{row.Choice}, []float64{lower}, []float64{middle}, []float64{upper})
	}
	return nil
}
