package plots

import (
	"cmp"
	"errors"
	"slices"

	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/stats/estimate"
	"github.com/mixwell/mixwell/present"
)

// mostAhead bounds the steps of a forecast.
const mostAhead = 1000

var aheadOption = Option{Key: "ahead", Label: "Steps beyond the data", Type: "number"}

func hasFuture(m *estimate.Model) bool { return m.Clock() != "" || m.Serial }

// drawAhead continues each series of a formula fit beyond its last row.
func drawAhead(v *view) error {
	model, err := v.estimator()
	if err != nil {
		return err
	}
	clock := cmp.Or(v.X, model.Clock())
	if clock == "" && !model.Serial {
		return errors.New("no column of the model is a time: name the one to continue (--x)")
	}
	all, err := model.Series(clock)
	if err != nil {
		return err
	}
	v.axes(cmp.Or(v.Label(clock), "Row of the series"), v.Label(model.Response))
	v.header("series", "x", "lower", "q25", "median", "q75", "upper")
	for _, series := range pageOf(v.sheet, all, 12, "group") {
		steps := cmp.Or(v.Ahead, min(max(len(series.Times)/5, 3), 60))
		rows, x, err := series.Ahead(steps, estimate.List(v.Set...))
		if err != nil {
			return err
		}
		var bands [2]chart.Band
		var median []float64
		for i, level := range []float64{v.level(), 0.5} {
			forecast, err := workflow.PredictWith(v.ctx, v.fit, rows, workflow.PredictOptions{Level: level, Response: v.Observed})
			if err != nil {
				return err
			}
			bands[i], median = chart.Band{X: x, Style: []chart.Style{outerArea, innerArea}[i]}, nil
			for _, row := range forecast.Rows {
				bands[i].Lower, bands[i].Upper, median = append(bands[i].Lower, float64(row.Lower)), append(bands[i].Upper, float64(row.Upper)), append(median, float64(row.Median))
			}
		}
		first := max(len(series.Times)-max(5*steps, 50), 0) // a long past would squeeze the fan into a corner
		past := curve{series.Times[first:], series.Observed[first:]}
		seen := cloudStyle(chart.Ink, 4*len(past.x))
		v.panel(chart.Panel{Title: series.Name, X: chart.Axis{Date: series.Date, Integer: sample(x).whole()}}).Add(bands[0], bands[1], chart.Line{X: x, Y: median, Style: estimateLine},
			past.line(chart.Style{Tone: chart.Muted, Width: 0.7}), chart.Points{X: past.x, Y: past.y, Style: seen})
		v.key(chart.DotKey, chart.Style{Tone: chart.Ink}, "Observed")
		v.rows([]string{series.Name}, x, bands[0].Lower, bands[1].Lower, median, bands[1].Upper, bands[0].Upper)
		v.fact("%s ahead, the median is %s", present.Count(steps, "step"), number(median[steps-1]))
	}
	v.key(chart.LineKey, estimateLine, "Median")
	v.key(chart.AreaKey, chart.Style{Tone: chart.Primary, Opacity: 0.45}, "50%")
	v.key(chart.AreaKey, outerArea, percent(v.level())+" of new observations")
	v.note("The forecast extrapolates the model, and has not been tested against held-out rows.")
	others := slices.DeleteFunc(slices.Clone(model.Predictors), func(name string) bool { return name == clock })
	if len(others) > 0 && len(v.Set) > 0 {
		v.note("Held at %s. Any other predictor stays as in the last row.", listed(estimate.List(v.Set...), ", "))
	} else if len(others) > 0 {
		v.note("Held as in the last row: %s.", listed(others, ", "))
	}
	return nil
}
