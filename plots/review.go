package plots

import (
	"context"
	"errors"
	"slices"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/stats/review"
)

var reviewKind = Kind{
	Name: "review", Title: "Evidence of misfit", Group: Checks, draw: drawReview, applies: hasMisfit,
	Options: []Option{{Key: "stat", Label: "Finding, such as tails", Type: "text"}},
	Help:    "Where the data leave the band of the model's own replicates, or a row stands out, the model misses something.",
}

func hasMisfit(ctx context.Context, fit *fitcore.Fit) bool {
	made, known := workflow.KnownReview(ctx, fit) // a menu must not wait for one
	return known && slices.ContainsFunc(made.Findings, func(m workflow.Misfit) bool { return m.Evidence != nil })
}

func drawReview(v *view) error {
	found, err := workflow.ReviewOf(v.ctx, v.fit)
	if err != nil {
		return err
	}
	shown := slices.DeleteFunc(slices.Clone(found.Findings), func(m workflow.Misfit) bool {
		return m.Evidence == nil || v.Stat != "" && v.Stat != string(m.Kind) && v.Stat != m.Key()
	})
	if len(shown) == 0 {
		return errors.New("the review has no such finding to show")
	}
	v.header("finding", "x", "observed", "lower", "upper")
	for _, m := range shown {
		p := v.panel(chart.Panel{X: chart.Axis{Label: m.Evidence.XLabel, Date: m.Evidence.Date}, Y: chart.Axis{Label: m.Evidence.YLabel}})
		if len(shown) > 1 {
			p.Title = m.Title
		} else {
			v.fig.Title = m.Title
		}
		v.drawEvidence(p, m)
		v.fact("%s", m.Message)
	}
	return nil
}

func (v *view) drawEvidence(p *chart.Panel, m workflow.Misfit) {
	e := m.Evidence
	p.X.Categories = e.Labels
	p.X.Integer = sampleOf(e.X).whole()
	if m.Kind == review.Influence {
		p.Y.Zero = true
		p.Add(chart.Points{X: e.X, Y: e.Observed, Style: cloudStyle(chart.Muted, len(e.X))})
		for i, row := range e.X {
			if slices.Contains(m.Rows, int(row)) {
				p.Add(dot(row, e.Observed[i], troubleDot))
			}
		}
		v.key(chart.DotKey, troubleDot, "Decides the result")
		v.rows([]string{m.Key()}, e.X, e.Observed, e.Observed, e.Observed)
		return
	}
	if e.Labels == nil && len(e.X) > 1 {
		p.Add(chart.Band{X: e.X, Lower: e.Lower, Upper: e.Upper, Style: expectedArea}, chart.Line{X: e.X, Y: e.Observed, Style: estimateLine})
	} else {
		ranges := chart.Boxes{Style: expectedArea}
		for i, x := range e.X {
			ranges.Add(x-0.2, e.Lower[i], x+0.2, e.Upper[i])
		}
		p.Add(ranges)
	}
	p.Add(chart.Points{X: e.X, Y: e.Observed, Style: estimateDot})
	v.key(chart.DotKey, estimateDot, "The data")
	v.key(chart.AreaKey, expectedArea, "95% of the model's replicates")
	v.rows([]string{m.Key()}, e.X, e.Observed, e.Lower, e.Upper)
}
