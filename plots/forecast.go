package plots

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/present"
)

var forecastKind = Kind{
	Name: "forecast", Title: "Forecast fan", Group: Checks, draw: drawForecast, Options: []Option{xOption, aheadOption, setOption, levelOption}, ShowsData: true,
	applies: func(ctx context.Context, fit *fitcore.Fit) bool {
		cv, _ := workflow.LastCrossValidation(ctx, fit)
		return cv != nil && cv.Forecast != nil || modelHas(hasFuture)(ctx, fit)
	},
	Help: "Where the next observations should fall. After leave-future-out, it is what a fit to the earlier rows expected, against what came. Neighbouring rows tend to miss together.",
}

func drawForecast(v *view) error {
	cv, err := workflow.LastCrossValidation(v.ctx, v.fit)
	if err != nil {
		return err
	}
	tested := cv != nil && cv.Forecast != nil && cv.Coverage != nil
	if v.fit.Formula != nil && (!tested || v.Ahead > 0) {
		return drawAhead(v)
	}
	if !tested {
		return errors.New("nothing has been forecast: cross-validate a model with y_rep first, leaving out the future (`mixwell crossvalidate --future`)")
	}
	predictions, err := workflow.PredictionsOf(v.ctx, v.fit, cv.Coverage.Pair)
	if err != nil {
		return err
	}
	n, p := len(predictions.Values), v.panel(chart.Panel{})
	everywhere, err := v.alongRows(p, &check{rows: lists.Indices(n), among: n})
	if err != nil {
		return err
	}
	x := lists.Map(cv.Forecast, func(h workflow.HeldRow) float64 { return everywhere[h.Row-1] })
	rows := lists.Map(order(x), func(i int) workflow.HeldRow { return cv.Forecast[i] })
	slices.Sort(x)
	column := func(of func(workflow.HeldRow) fitcore.Number) []float64 {
		return lists.Map(rows, func(h workflow.HeldRow) float64 { return float64(of(h)) })
	}
	observed, median := column(func(h workflow.HeldRow) fitcore.Number { return h.Observed }), column(func(h workflow.HeldRow) fitcore.Number { return h.Median })
	outer := chart.Band{X: x, Style: outerArea, Lower: column(func(h workflow.HeldRow) fitcore.Number { return h.Lower }), Upper: column(func(h workflow.HeldRow) fitcore.Number { return h.Upper })}
	inner := chart.Band{X: x, Style: innerArea, Lower: column(func(h workflow.HeldRow) fitcore.Number { return h.Q25 }), Upper: column(func(h workflow.HeldRow) fitcore.Number { return h.Q75 })}

	// A long past would squeeze the fan into a corner.
	seen := slices.DeleteFunc(order(everywhere), func(row int) bool { _, held := slices.BinarySearch(cv.Coverage.Rows, row); return held })
	recent := seen[max(len(seen)-3*len(rows), 0):]
	past := chart.Points{X: table.Pick(everywhere, recent), Y: table.Pick(predictions.Values, recent), Style: cloudStyle(chart.Muted, len(recent))}
	came := chart.Points{X: x, Y: observed, Style: cloudStyle(chart.Ink, len(x))}
	p.Add(outer, inner, chart.Line{X: x, Y: median, Style: estimateLine}, past, came)
	v.key(chart.DotKey, past.Style, "Seen")
	v.key(chart.DotKey, came.Style, "What came")
	v.key(chart.AreaKey, chart.Style{Tone: chart.Primary, Opacity: 0.45}, "50%")
	v.key(chart.AreaKey, outerArea, fmt.Sprintf("%.4g%%", 100*cv.Coverage.Level))
	v.header("x", "observed", "lower", "q25", "median", "q75", "upper")
	v.rows(nil, x, observed, outer.Lower, inner.Lower, median, inner.Upper, outer.Upper)
	v.fig.YLabel = v.Label(workflow.ObservedName(v.fit, cv.Coverage.Observed))
	v.fig.Subtitle = fmt.Sprintf("Up to %s ahead, from a fit to the first %d.", present.Count(len(rows), "row"), len(seen))
	return nil
}
