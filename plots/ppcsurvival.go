package plots

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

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

// nameCategories says, once, which category each bar of an ordinal or categorical response stands for.
func (v *view) nameCategories(c *check) {
	m, err := contents.Of(v.fit).Regression(v.ctx)
	if err != nil || !m.HasShares() || len(m.Responses) > 1 || c.rows[0] != 0 {
		return
	}
	names := make([]string, len(m.Categories))
	for k, category := range m.Categories {
		names[k] = fmt.Sprintf("%d is %s", k+1, category)
	}
	v.note("Of the bars, %s.", strings.Join(names, "; "))
}
