package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/present"
)

// intervalFacets draws the observations with their predictive intervals, a
// panel for each group. Place gives their horizontal positions.
func (v *view) intervalFacets(place func(*chart.Panel, *check, []workflow.Interval) ([]float64, error)) error {
	coverage, err := workflow.CoverageOf(v.ctx, v.fit, v.pair(), v.level())
	if err != nil {
		return err
	}
	predictions, err := workflow.PredictionsOf(v.ctx, v.fit, coverage.Pair)
	if err != nil {
		return err
	}
	checks, err := v.groups(predictions)
	if err == nil {
		err = v.numberRows(len(predictions.Values))
	}
	if err != nil {
		return err
	}
	v.fig.YLabel = v.Label(workflow.ObservedName(v.fit, coverage.Observed))
	v.fig.Subtitle = fmt.Sprintf("%.1f%% of %s lie inside their %s predictive interval",
		100*coverage.Coverage, present.Count(coverage.N, "observation"), percent(v.level()))
	if !v.fit.PriorOnly {
		v.fig.Subtitle += " (in sample, which flatters the model)"
	}
	v.fig.Subtitle += "."
	v.header("group", "row", "x", "observed", "lower", "median", "upper")
	y := v.outcomeAxis(coverage.Intervals)
	for _, c := range checks {
		p := v.panel(chart.Panel{Title: c.group, Y: y})
		intervals := coverage.Intervals
		if len(c.rows) < len(intervals) {
			intervals = lists.Map(c.rows, func(row int) workflow.Interval { return coverage.Intervals[sort.SearchInts(coverage.Rows, row)] })
		}
		x, err := place(p, c, intervals)
		if err != nil {
			return err
		}
		misses := v.predictiveIntervals(p, c, x, intervals)
		if c.group != "" {
			p.Aside = fmt.Sprintf("%d of %d", len(x)-misses, len(x))
			v.fact("%s has %s inside", c.group, p.Aside)
		}
	}
	return nil
}

// outcomeAxis spans every observation, so that groups can be compared, and as
// much of their intervals as does not flatten them.
func (v *view) outcomeAxis(intervals []workflow.Interval) chart.Axis {
	lo, hi, least, most := math.Inf(1), math.Inf(-1), math.Inf(1), math.Inf(-1)
	for _, i := range intervals {
		for _, y := range [...]float64{i.Observed, i.Lower, i.Upper} {
			if special.IsFinite(y) {
				lo, hi = min(lo, y), max(hi, y)
			}
		}
		if special.IsFinite(i.Observed) {
			least, most = min(least, i.Observed), max(most, i.Observed)
		}
	}
	if least > most {
		return chart.Axis{}
	}
	margin := 2 * (most - least)
	if margin > 0 && !v.fit.PriorOnly && (lo < least-margin || hi > most+margin) {
		lo, hi = max(lo, least-margin/2), min(hi, most+margin/2)
		v.note("Some intervals reach beyond the axis.")
	}
	return chart.Axis{Min: lo - (hi-lo)/25, Max: hi + (hi-lo)/25}
}

// predictiveIntervals draws observations over their intervals, and counts the
// misses.
func (s *sheet) predictiveIntervals(p *chart.Panel, c *check, x []float64, intervals []workflow.Interval) (misses int) {
	sorted := order(x)
	column := func(of func(workflow.Interval) float64) []float64 {
		return lists.Map(sorted, func(i int) float64 { return of(intervals[i]) })
	}
	x = table.Pick(x, sorted)
	observed := column(func(i workflow.Interval) float64 { return i.Observed })
	lower := column(func(i workflow.Interval) float64 { return i.Lower })
	median := column(func(i workflow.Interval) float64 { return i.Median })
	upper := column(func(i workflow.Interval) float64 { return i.Upper })
	s.rows([]string{c.group}, lists.Map(sorted, func(i int) float64 { return s.rowNumbers[c.rows[i]] }), x, observed, lower, median, upper)

	ribbon, label := chart.Style{Tone: chart.Primary, Opacity: 0.2}, percent(s.level())+" predictive interval"
	if continuous(x, median, s.X != "") {
		p.Add(chart.Band{X: x, Lower: lower, Upper: upper, Style: ribbon}, chart.Line{X: x, Y: median, Style: estimateLine})
		s.key(chart.AreaKey, ribbon, label)
		s.key(chart.LineKey, estimateLine, "Predictive median")
	} else {
		ribbon.Width, ribbon.Opacity = 2.5, 0.3
		medianDot := chart.Style{Tone: chart.Primary, Width: 3}
		p.Add(chart.Segments{X0: x, Y0: lower, X1: x, Y1: upper, Style: ribbon}, chart.Points{X: x, Y: median, Style: medianDot})
		s.key(chart.LineKey, ribbon, label)
		s.key(chart.DotKey, medianDot, "Predictive median")
	}
	inside, outside := chart.Points{Style: cloudStyle(chart.Ink, min(c.among, 4*len(x)))}, chart.Points{Style: troubleDot}
	outside.Style.Width = inside.Style.Width + 1.2
	for i, at := range sorted {
		interval, points := intervals[at], &outside
		if interval.Inside() {
			points = &inside
		}
		points.X, points.Y = append(points.X, x[i]), append(points.Y, interval.Observed)
	}
	p.Add(inside, outside)
	s.key(chart.DotKey, inside.Style, "Observed, inside")
	s.key(chart.DotKey, outside.Style, "Observed, outside")
	return len(outside.X)
}

// continuous reports whether predictions make a ribbon: they lie at distinct
// whole numbers, which the user chose, as times are, or at which each is near
// the one before or too close to tell apart.
func continuous(x, medians []float64, chosen bool) bool {
	const crowd = 200
	if len(x) < 2 || !sample(x).whole() || len(slices.Compact(slices.Clone(x))) < len(x) {
		return false
	}
	return chosen || len(x) > crowd || slices.IsSorted(medians) || diag.Autocorrelation(medians, 1)[1] > 0.6
}

func drawCoverage(v *view) error {
	v.fig.XLabel = "Observations, in the order of their predictive median"
	return v.intervalFacets(func(p *chart.Panel, _ *check, intervals []workflow.Interval) ([]float64, error) {
		p.X.Integer = true
		// Counts and censored values tie; by the file's order, the ribbon would be ragged.
		ranks, sorted := make([]float64, len(intervals)), lists.Indices(len(intervals))
		slices.SortStableFunc(sorted, func(i, j int) int {
			a, b := intervals[i], intervals[j]
			return cmp.Or(cmp.Compare(a.Median, b.Median), cmp.Compare(a.Lower+a.Upper, b.Lower+b.Upper))
		})
		for rank, i := range sorted {
			ranks[i] = float64(rank + 1)
		}
		return ranks, nil
	})
}

// alongRows places a check's observations by the option x, or else by their row.
func (v *view) alongRows(p *chart.Panel, c *check) ([]float64, error) {
	p.X.Integer = true
	if err := v.numberRows(c.among); err != nil {
		return nil, err
	}
	label := "Observation"
	if v.fit.Formula != nil {
		label = "Row of the data"
	}
	return v.along(p, c, table.Pick(v.rowNumbers, c.rows), label)
}

func (v *view) numberRows(n int) error {
	if len(v.rowNumbers) == n {
		return nil
	}
	numbers, err := workflow.RowNumbers(v.ctx, v.fit, n)
	v.rowNumbers = lists.Map(numbers, func(number int) float64 { return float64(number) })
	return err
}

// rowName is the number by which the user knows an observation.
func (s *sheet) rowName(row int) string { return fmt.Sprint(int(s.rowNumbers[row])) }

func drawPredictionsAlong(v *view) error {
	return v.intervalFacets(func(p *chart.Panel, c *check, _ []workflow.Interval) ([]float64, error) { return v.alongRows(p, c) })
}
