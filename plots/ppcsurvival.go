package plots

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/estimate"
	"github.com/mixwell/mixwell/present"
)

// These checks know more of a formula's response than its values.

func isFollowedUp(ctx context.Context, fit *fitcore.Fit) bool {
	m, err := contents.Of(fit).Regression(ctx)
	return err == nil && m.FollowedUp() && hasPredictions(ctx, fit)
}

func drawReplicatedSurvival(v *view) error {
	m, err := contents.Of(v.fit).Regression(v.ctx)
	if err != nil || !m.FollowedUp() || !slices.Contains([]string{"", "y", m.Name}, v.Observed) {
		return errors.New("it needs a formula for a time to an event, such as Surv(time, died) ~ arm")
	}
	observed := m.Fitted.Observed[0]
	v.header("group", "data_set", "time", "survival")
	return v.checks(workflow.FewReplicates, func(p *chart.Panel, c *check) error {
		last := sampleOf(c.observed).quantile(1)
		draw := func(times []float64, name string, style chart.Style) {
			followed := &estimate.Model{Table: &table.Table{}, Rows: c.rows}
			for i, row := range c.rows { // a replicate is shown no further than the data
				one := estimate.FollowUp{Time: min(times[i], last), Event: times[i] <= last && observed.IsEvent(times[i], row)}
				if entry := observed.Entry(); entry != nil {
					one.Entry = entry[row]
				}
				followed.Followed = append(followed.Followed, one)
			}
			km := followed.KaplanMeier(nil)[""]
			p.Add(curve{km.Times, km.Survival}.steps(style))
			v.rows([]string{c.group, name}, km.Times, km.Survival)
		}
		for i, replicate := range c.replicates {
			draw(replicate, fmt.Sprint(i+1), chart.Style{Tone: chart.Primary, Width: 0.8, Opacity: 0.25})
		}
		draw(c.observed, "observed", observedLine)
		p.Y.Min, p.Y.Max = 0, 1.02
		v.axes(v.observedLabel, "Survival")
		v.key(chart.LineKey, observedLine, "Observed")
		v.key(chart.LineKey, chart.Style{Tone: chart.Primary, Opacity: 0.5}, present.Count(len(c.replicates), "simulated data set"))
		v.fact("%s are followed up to %s", c.named("the data"), number(last))
		return nil
	})
}

// nameCategories labels the bars of a yes/no, ordinal or categorical response.
func (v *view) nameCategories(p *chart.Panel) {
	m, err := contents.Of(v.fit).Regression(v.ctx)
	if err != nil || m.Categories == nil || len(m.Responses) > 1 {
		return
	}
	p.X.Categories, p.X.Max = m.Categories, float64(len(m.Categories))-0.5
	if m.HasShares() { // which count from 1
		p.X.Categories, p.X.Min, p.X.Max = slices.Concat([]string{""}, m.Categories), 1, p.X.Max+1
	}
	p.X.Min -= 0.5
}
