package plots

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/stats/estimate"
	"github.com/mixwell/mixwell/present"
)

const mostSurvivalCurves = 8

// survivalGroup returns the column that the options name, or else the first predictor that has a few levels.
func (v *view) survivalGroup(model *estimate.Model) []string {
	for _, name := range model.Predictors {
		in, err := model.Input(name)
		if v.Group == "" && err == nil && len(in.Distinct) <= mostSurvivalCurves && model.Discrete(in) {
			return []string{name}
		}
	}
	return slices.DeleteFunc([]string{v.Group}, func(name string) bool { return name == "" || name == noGroup })
}

func drawSurvival(v *view) error {
	model, err := v.estimator()
	if err != nil {
		return err
	}
	if model.Followed == nil {
		return errors.New("it needs a model of a time to an event, such as Surv(time, died) ~ arm")
	}
	by := v.survivalGroup(model)
	samples := model.KaplanMeier(by)
	if len(samples) > mostSurvivalCurves {
		return fmt.Errorf("%s has %s, and the figure has room for %d curves: choose a column with fewer", by[0], present.Count(len(samples), "value"), mostSurvivalCurves)
	}
	// The times lie closer together at first, where a curve may fall steeply.
	times := lists.Map(evenly(0, 1, 33), func(u float64) float64 { return model.Times.Quantile(1).Code() * math.Pow(u, 1.5) })
	curves, err := contents.Memo(v.fit, fmt.Sprintf("survival %q %q %g", v.Observed, by, v.level()), func() (lines, error) {
		result, err := model.Sketch(v.ctx, estimate.Spec{By: by, Survival: times})
		if err != nil {
			return lines{}, err
		}
		return v.linesOf(result, func(row estimate.Row) string { return cmp.Or(lists.Map(row.By, estimate.Value.String)...) }), nil
	})
	if err != nil {
		return err
	}
	v.fig.Columns, v.fig.PanelHeight = 1, 300
	v.header("group", "curve", "time", "survival", "lower", "upper", "at_risk")
	span := chart.Blank{X: times}
	main := chart.Panel{X: chart.Axis{Label: v.Label(model.Times.Name)}, Y: chart.Axis{Label: "Survival", Min: 0, Max: 1.02}, Marks: []chart.Mark{span}}
	risk := chart.Panel{Title: "Number at risk", X: chart.Axis{Quiet: true}, Y: chart.Axis{Pitch: 18, NoGrid: true}, Marks: []chart.Mark{span}}
	for i, level := range curves.labels {
		label, b, km := "", curves.bands[i], samples[level]
		if level != "" {
			label = v.names().Value(by[0], level)
		}
		tone := v.toneOf(label)
		main.Add(chart.Band{X: times, Lower: b.lower, Upper: b.upper, Style: chart.Style{Tone: tone, Opacity: 0.18}},
			chart.Line{X: times, Y: b.mean, Style: chart.Style{Tone: tone, Width: 2.2}})
		v.key(chart.LineKey, chart.Style{Tone: tone, Width: 2.2}, cmp.Or(label, "The model"))
		v.fact("%s survives to %s with probability %s", cmp.Or(label, "one"), number(times[len(times)/2]), number(b.mean[len(times)/2]))
		undefined := func(float64) float64 { return math.NaN() }
		if model.Untimed {
			v.rows([]string{level, "model"}, times, b.mean, b.lower, b.upper, lists.Map(times, undefined))
			continue
		}
		main.Add(curve{km.Times, km.Survival}.steps(chart.Style{Tone: tone, Width: 0.9}))
		risk.Y.Categories = append(risk.Y.Categories, cmp.Or(label, "All"))
		risk.Add(chart.AtTicks{Y: float64(i), Text: func(time float64) string { return present.Thousands(int(math.Round(km.AtRisk(time)))) }})
		none := lists.Map(km.Times, undefined)
		v.rows([]string{level, "model"}, times, b.mean, b.lower, b.upper, lists.Map(times, km.AtRisk))
		v.rows([]string{level, "Kaplan-Meier"}, km.Times, km.Survival, none, none, lists.Map(km.Times, km.AtRisk))
	}
	v.key(chart.AreaKey, chart.Style{Tone: chart.Muted, Opacity: 0.25}, percent(v.level())+" interval")
	v.fig.Panels = []chart.Panel{main}
	if model.Untimed {
		v.note("There is no Kaplan–Meier curve, since some events are known only to lie before a time, or between two.")
	} else {
		v.key(chart.LineKey, chart.Style{Tone: chart.Muted, Width: 0.9}, "Kaplan–Meier (steps)")
		v.fig.Panels = append(v.fig.Panels, risk)
	}
	v.note("Each of the model's curves is averaged over the rows of its group.")
	for _, remark := range curves.remarks {
		v.note("%s", remark)
	}
	return nil
}
