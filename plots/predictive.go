package plots

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/estimate"
	"github.com/mixwell/mixwell/present"
)

var (
	observedOption  = Option{Key: "observed", Label: "Observed", Type: "data"}
	predictedOption = Option{Key: "predicted", Label: "Predicted", Type: "variable"}
	groupOption     = Option{Key: "group", Label: "One panel per", Type: "data"}
	xOption         = Option{Key: "x", Label: "Against", Type: "data"}
)

// checkOptions returns the options of a kind that holds data against its predictions.
func checkOptions(more ...Option) []Option {
	return append([]Option{observedOption, predictedOption, groupOption}, more...)
}

var predictiveKinds = []Kind{
	{
		Name: "coverage", Title: "Predictive intervals and the data", Group: Checks, draw: drawCoverage, Options: checkOptions(priorCheckOption, levelOption), applies: hasPredictions, ShowsData: true,
		Help: "The observations in the order of their predicted medians. About as many as the level says should lie in the ribbon, and the misses should be spread along it and on both sides.",
	},
	{
		Name: "ppc-density", Title: "The data among replicated data", Group: Checks, draw: drawReplicatedDensities, Options: checkOptions(priorCheckOption), applies: hasPredictions,
		Help: "The distribution of the data, and of data sets that the model simulates. The data should pass for one of those.",
	},
	{
		Name: "ppc-ecdf", Title: "Cumulative distribution of the data and its replicates", Group: Checks, draw: drawReplicatedECDFs, Options: checkOptions(priorCheckOption), applies: hasPredictions, ShowsData: true,
		Help: "The share of values at or below each point, with no smoothing. The dark line should run within the bundle.",
	},
	{
		Name: "ppc-stat", Title: "Test statistics", Group: Checks, draw: drawStatistics, applies: hasPredictions,
		Options: checkOptions(priorCheckOption, Option{Key: "stat", Label: "Statistic", Type: "choice", Choices: statisticNames()}),
		Help:    "A statistic of the data against its spread over simulated data sets; p is the share of those that exceed it. Near 0 or 1, the model misses that feature.",
	},
	{
		Name: "ppc-intervals", Title: "Predictions along the data", Group: Checks, draw: drawPredictionsAlong, Options: checkOptions(priorCheckOption, xOption, levelOption), applies: hasPredictions, ShowsData: true,
		Help: "The data and their predictive intervals, in row order or against a predictor. Runs of misses on one side show structure that the model lacks.",
	},
	{
		Name: "ppc-residuals", Title: "Residuals", Group: Checks, draw: drawResiduals, Options: checkOptions(priorCheckOption, xOption), applies: hasPredictions, ShowsData: true,
		Help: "Each observation less its predicted mean. The binned means should stay near zero: a curve asks for another term, a fan for a varying scale.",
	},
	{
		Name: "ppc-rootogram", Title: "Rootogram", Group: Checks, draw: drawRootogram, Options: checkOptions(priorCheckOption, levelOption), applies: predictsCounts,
		Help: "How often each count occurs, on a square-root scale that shows the rare ones. A bar outside its interval, often the one at zero, is a count that the model gets wrong.",
	},
	{
		Name: "ppc-survival", Title: "Kaplan–Meier curves of the data and its replicates", Group: Checks, draw: drawReplicatedSurvival, Options: []Option{groupOption}, applies: isFollowedUp, ShowsData: true,
		Help: "The share that has not yet had the event, in the data and in data sets that the model simulates and censors alike. The dark line should run within the bundle.",
	},
	{
		Name: "pareto-k", Title: "Pareto k of each observation", Group: Checks, draw: drawParetoK, Options: []Option{xOption}, applies: hasLogLik,
		Help: "How much each observation sways the posterior. Above the line, its leave-one-out estimate is unreliable: look at those rows, and refit without them for an exact value.",
	},
	{
		Name: "ppc-calibration", Title: "Calibration", Group: Checks, draw: drawCalibration, Options: checkOptions(priorCheckOption, levelOption), applies: predictsYesNo,
		Help: "How often the outcome happened among cases with a similar predicted probability. The dots should follow the diagonal, inside the band.",
	},
}

// check is observations, or one group of them, with data sets simulated in their place.
type check struct {
	group      string // "" if the observations are not split
	rows       []int  // from 0
	among      int    // how many observations there are in all groups
	observed   []float64
	replicates [][]float64 // one per draw, each like observed
}

// predictedMeans returns each observation's mean over the replicates.
func (c *check) predictedMeans() []float64 {
	means := make([]float64, len(c.observed))
	for _, replicate := range c.replicates {
		floats.AddScaled(means, 1/float64(len(c.replicates)), replicate)
	}
	return means
}

// across returns the median and the central interval of each position's values over the sets.
func across(sets [][]float64, level float64) (lower, median, upper []float64) {
	for i := range sets[0] {
		values := sampleOf(lists.Map(sets, func(set []float64) float64 { return set[i] }))
		lo, hi := values.interval(level)
		lower, median, upper = append(lower, lo), append(median, values.quantile(0.5)), append(upper, hi)
	}
	return lower, median, upper
}

// span returns a range that holds the bulk of the data and of most replicates.
func (v *view) span(observed sample, replicates []sample) (lo, hi float64) {
	lo, hi = v.window(observed)
	var lows, highs []float64
	for _, replicate := range replicates {
		if len(replicate) > 0 {
			low, high, _ := replicate.window()
			lows, highs = append(lows, low), append(highs, high)
		}
	}
	if len(lows) == 0 {
		return lo, hi
	}
	return min(lo, sampleOf(lows).quantile(0.1)), max(hi, sampleOf(highs).quantile(0.9))
}

// samples sorts the replicates in place, so they no longer go with their rows.
func (c *check) samples() (observed sample, replicates []sample) {
	for i, replicate := range c.replicates {
		c.replicates[i] = intoSample(replicate)
		replicates = append(replicates, c.replicates[i])
	}
	return sampleOf(c.observed), replicates
}

func drawReplicatedDensities(v *view) error {
	v.header("group", "data_set", "value", "density")
	return v.checks(workflow.FewReplicates, func(p *chart.Panel, c *check) error {
		observed, replicates := c.samples()
		v.fig.XLabel = estimate.Unordered(v.observedLabel)
		if observed.discrete() && !slices.ContainsFunc(replicates, func(r sample) bool { return !r.whole() }) {
			v.countBars(p, c, func(n float64) float64 { return n })
			v.nameCategories(p)
			return nil
		}
		p.Y = heightAxis
		lo, hi := v.span(observed, replicates)
		atoms := v.atoms(c, observed, replicates)
		v.replicatedCurves(p, c, observed, replicates, curve.line, func(values sample) curve {
			spread := slices.DeleteFunc(slices.Clone(values), func(x float64) bool { return slices.Contains(atoms, x) })
			density := spread.density(lo, hi)
			floats.Scale(float64(len(spread))/float64(max(len(values), 1)), density.y)
			return density
		})
		return nil
	})
}

// replicatedCurves draws a curve for each simulated data set, and that of the data over them.
func (v *view) replicatedCurves(p *chart.Panel, c *check, observed sample, replicates []sample, line func(curve, chart.Style) chart.Line, of func(sample) curve) {
	v.key(chart.LineKey, observedLine, "Observed")
	v.key(chart.LineKey, chart.Style{Tone: chart.Primary, Opacity: 0.5}, present.Count(len(replicates), "simulated data set"))
	draw := func(shape curve, name string, style chart.Style) {
		p.Add(line(shape, style))
		v.rows([]string{c.group, name}, shape.x, shape.y)
	}
	var thinned []float64 // even quantiles of each, as many in all as one has values
	for i, replicate := range replicates {
		draw(of(replicate), fmt.Sprint(i+1), chart.Style{Tone: chart.Primary, Width: 0.8, Opacity: 0.25})
		for j := i % max(len(replicate), 1); j < len(replicate); j += len(replicates) {
			thinned = append(thinned, replicate[j])
		}
	}
	draw(of(observed), "observed", observedLine)
	v.fact("%s; %s", v.describe(c.named("the data"), observed), v.describe(c.named("the simulated data"), sampleOf(thinned)))
}

func (c *check) named(what string) string {
	if c.group == "" {
		return what
	}
	return what + " of " + c.group
}

// atoms returns the ends of the data at which censoring has piled up values,
// in the data and in its replicates alike. A density cannot show such a pile,
// so a note gives its size.
func (v *view) atoms(c *check, observed sample, replicates []sample) []float64 {
	var atoms []float64
	for _, end := range slices.Compact([]float64{observed[0], observed[len(observed)-1]}) {
		shareAt := func(s sample) float64 { return float64(s.atMost(end)-s.below(end)) / float64(max(len(s), 1)) }
		shares := sampleOf(lists.Map(replicates, shareAt))
		if shares.quantile(0.5) > 0 && !replicates[0].whole() {
			atoms = append(atoms, end)
			lo, hi := shares.interval(0.9)
			v.note("Exactly %s, and left out of the curves: %s of %s, and %s to %s of the simulated data.",
				number(end), percent(shareAt(observed)), c.named("the data"), percent(lo), percent(hi))
		}
	}
	return atoms
}

// ecdf returns the steps of a sample's distribution function, from lo to hi.
func (s sample) ecdf(lo, hi float64) curve {
	const most = 400
	x := evenly(lo, hi, most)
	distinct := slices.Compact(slices.Clone(s[s.below(lo):s.atMost(hi)]))
	if len(distinct) < most {
		x = slices.Concat([]float64{lo}, distinct, []float64{hi})
	}
	return curve{x, lists.Map(x, func(at float64) float64 { return float64(s.atMost(at)) / float64(len(s)) })}
}

func drawReplicatedECDFs(v *view) error {
	v.header("group", "data_set", "value", "share_at_or_below")
	return v.checks(workflow.FewReplicates, func(p *chart.Panel, c *check) error {
		observed, replicates := c.samples()
		v.axes(v.observedLabel, "Share at or below")
		lo, hi := v.span(observed, replicates)
		lo, hi = lo-(hi-lo)/50, hi+(hi-lo)/50
		p.X, p.Y = chart.Axis{Min: lo, Max: hi, Integer: observed.discrete()}, chart.Axis{Min: 0, Max: 1}
		v.replicatedCurves(p, c, observed, replicates, curve.steps, func(values sample) curve { return values.ecdf(lo, hi) })
		return nil
	})
}

// countBars draws how often each integer occurs, on the given scale, against its predictive interval.
func (v *view) countBars(p *chart.Panel, c *check, scale func(float64) float64) {
	const mostCounts = 60
	observed, replicates := c.samples()
	lo, hi := v.span(observed, replicates)
	lo, hi = math.Floor(lo), math.Ceil(hi)
	if hi-lo > mostCounts {
		hi = lo + mostCounts
		v.note("Values above %s are not drawn.", number(hi))
	}
	edges := evenly(lo-0.5, hi+0.5, int(hi-lo)+2)
	values, counts := midpoints(edges), observed.counts(edges)
	lower, median, upper := across(lists.Map(replicates, func(r sample) []float64 { return r.counts(edges) }), v.level())
	intervals, outside := chart.Segments{Style: estimateLine}, 0
	for i, value := range values {
		intervals.Add(value, scale(lower[i]), value, scale(upper[i]))
		if counts[i] < math.Floor(lower[i]) || counts[i] > math.Ceil(upper[i]) {
			outside++
		}
	}
	observedArea := chart.Style{Tone: chart.Muted, Opacity: 0.35}
	p.X.Integer, p.Y = true, chart.Axis{Zero: true}
	p.Add(bars(edges, lists.Map(counts, scale), 0.8, observedArea), intervals, chart.Points{X: values, Y: lists.Map(median, scale), Style: estimateDot})
	v.fig.YLabel = "Observations"
	v.key(chart.AreaKey, observedArea, "Observed")
	v.key(chart.DotKey, estimateDot, "Predicted, with its "+percent(v.level())+" interval")
	v.header("group", "value", "observed", "predicted_lower", "predicted_median", "predicted_upper")
	v.rows([]string{c.group}, values, counts, lower, median, upper)
	v.fact("%d of the %d values of %s occur more or less often than predicted", outside, len(values), c.named("the data"))
}

func drawRootogram(v *view) error {
	return v.checks(400, func(p *chart.Panel, c *check) error {
		if !sampleOf(c.observed).whole() {
			return fmt.Errorf("%s is not made of counts: use ppc-density", v.observedLabel)
		}
		v.countBars(p, c, math.Sqrt)
		v.axes(v.observedLabel, "Square root of the number of observations")
		return nil
	})
}

// order returns the positions of the values from the smallest to the largest.
func order(values []float64) []int {
	positions := make([]int, len(values))
	floats.ArgsortStable(slices.Clone(values), positions)
	return positions
}

// bins cuts positions, in the order of their values, into about n groups of
// equal size. Equal values stay together.
func bins(values []float64, n int) [][]int {
	var groups [][]int
	size := (len(values) + n - 1) / n
	for rest := order(values); len(rest) > 0; {
		end := min(size, len(rest))
		if len(rest)-end < size/2 {
			end = len(rest)
		}
		for end < len(rest) && values[rest[end]] == values[rest[end-1]] {
			end++
		}
		groups, rest = append(groups, rest[:end]), rest[end:]
	}
	return groups
}

// binMeans returns the mean of the values in each group.
func binMeans(values []float64, groups [][]int) []float64 {
	return lists.Map(groups, func(rows []int) float64 { return floats.Sum(table.Pick(values, rows)) / float64(len(rows)) })
}

func yesNo(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v != 0 && v != 1 })
}

// binned draws the observed means of groups over the band that the replicates give those means.
func (v *view) binned(p *chart.Panel, c *check, x, offsets []float64, groups [][]int, level float64) {
	means := func(values []float64) []float64 {
		return binMeans(floats.SubTo(make([]float64, len(values)), values, offsets), groups)
	}
	at, observed := binMeans(x, groups), means(c.observed)
	lower, _, upper := across(lists.Map(c.replicates, means), level)
	misses := chart.Points{Style: chart.Style{Tone: chart.Trouble, Width: 6}}
	for i, mean := range observed {
		if mean < lower[i] || mean > upper[i] {
			misses.X, misses.Y = append(misses.X, at[i]), append(misses.Y, mean)
		}
	}
	meanDot := chart.Style{Tone: chart.Ink, Width: 6}
	p.Add(chart.Band{X: at, Lower: lower, Upper: upper, Style: innerArea}, chart.Points{X: at, Y: observed, Style: meanDot}, misses)
	v.key(chart.DotKey, meanDot, "Mean of a bin")
	v.key(chart.AreaKey, innerArea, "Where "+percent(level)+" of simulated means lie")
	if len(misses.X) > 0 {
		v.key(chart.DotKey, misses.Style, "Outside the band")
	}
	v.rows([]string{c.group, "bin"}, at, observed, lower, upper)
	v.fact("%d of the %d bins of %s lie outside the band", len(misses.X), len(groups), c.named("the data"))
}

func binCount(observations int) int { return min(max(int(math.Sqrt(float64(observations))/2), 3), 20) }

func drawCalibration(v *view) error {
	v.axes("Predicted probability", "Observed share")
	v.header("group", "what", "predicted", "observed", "band_lower", "band_upper")
	return v.checks(1000, func(p *chart.Panel, c *check) error {
		if !yesNo(c.observed) {
			return fmt.Errorf("%s is not made of zeros and ones: use coverage", v.observedLabel)
		}
		// Binning by the very replicates that make the band would favour the
		// model, so one half of them gives the probabilities and the other the band.
		half := len(c.replicates) / 2
		probabilities := (&check{observed: c.observed, replicates: c.replicates[:max(half, 1)]}).predictedMeans()
		c.replicates = c.replicates[half:]
		p.X, p.Y = chart.Axis{Min: 0, Max: 1}, chart.Axis{Min: 0, Max: 1}
		p.Add(stroke(0, 0, 1, 1, referenceLine))
		v.binned(p, c, probabilities, make([]float64, len(c.observed)), bins(probabilities, binCount(len(c.observed))), v.level())
		return nil
	})
}

func drawResiduals(v *view) error {
	v.header("group", "what", "x", "residual", "band_lower", "band_upper")
	return v.checks(1000, func(p *chart.Panel, c *check) error {
		means := c.predictedMeans()
		x, err := v.along(p, c, means, "Predicted mean of "+v.observedLabel)
		if err != nil {
			return err
		}
		v.fig.YLabel = "Observed less predicted mean"
		p.Add(chart.HRule{Style: referenceLine})
		if !yesNo(c.observed) { // whose residuals say nothing one by one
			residuals := floats.SubTo(make([]float64, len(means)), c.observed, means)
			p.Add(chart.Points{X: x, Y: residuals, Style: cloudStyle(chart.Muted, max(len(x), 200))})
			v.key(chart.DotKey, chart.Style{Tone: chart.Muted}, "Observation")
			blank := slices.Repeat([]float64{math.NaN()}, len(x))
			v.rows([]string{c.group, "observation"}, x, residuals, blank, blank)
		}
		v.binned(p, c, x, means, bins(x, binCount(len(x))), 0.95)
		return nil
	})
}
