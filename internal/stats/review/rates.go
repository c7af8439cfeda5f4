package review

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/table"
)

// A Poisson fit that misses a curve can be off by a factor of 50 at its ends. A few residuals then hold
// nearly all the variance, and no straight correction removes them. So the rates of such a fit are
// estimated again, by a log-linear regression with the negative binomial's variance μ + αμ².

// rates is such a regression of the counts y.
type rates struct {
	y, mean  []float64
	alpha    float64
	features [][]float64
}

// refitRates returns the regression on the predictors and the log of the prediction, which stands for the
// offsets and all other terms. It is nil unless the model is about as wide as a Poisson, and visibly off.
func (r *reviewer) refitRates(lines [][]float64) *rates {
	const leastMean, visibly = 0.01, 1.25
	if !r.discrete || r.binary || r.Categories || slices.Min(r.Observed) < 0 {
		return nil
	}
	width := r.width()
	if width < narrow || width > wide || r.residuals.variance() < visibly && len(r.kept) == len(r.predictions) {
		return nil
	}
	mean := lists.Map(r.kept, func(i int) float64 { return max(r.predictions[i].fitted, leastMean) })
	start := rates{y: table.Pick(r.Observed, r.kept), mean: mean, features: lines}
	return start.with([][]float64{slices.Repeat([]float64{1}, len(mean)), lists.Map(mean, math.Log)})
}

// with adds features, and fits by Fisher scoring in turn with α (McCullagh and Nelder, 1989, 2.5 and 11.2).
func (m rates) with(features [][]float64) *rates {
	const mostSteps, longestStep, settled = 20, 2, 0.01
	m.features, m.mean = slices.Concat(m.features, features), slices.Clone(m.mean)
	for range mostSteps {
		m.estimateAlpha()
		roots, residuals := m.weighted()
		step := spanBeyond(nil, m.weightedFeatures(roots)).rest(residuals)
		floats.SubTo(step, residuals, step)
		floats.Div(step, roots)
		longest := floats.Norm(step, math.Inf(1))
		floats.Scale(min(longestStep/longest, 1), step)
		vec.Exp(step, step)
		vec.Mul(m.mean, m.mean, step)
		if longest < settled {
			break
		}
	}
	return &m
}

// byGroup scales each group's rates to its total, as a gamma prior worth half a count would.
func (m rates) byGroup(g *grouping) *rates {
	ones := effects{grouping: *g, x: slices.Repeat([]float64{1}, len(m.y))}
	observed, expected := ones.scores(m.y), ones.scores(m.mean)
	m.mean = slices.Clone(m.mean)
	for i, group := range g.of {
		m.mean[i] *= (observed[group] + 0.5) / (expected[group] + 0.5)
	}
	return m.with(nil)
}

// estimateAlpha moves α to where Pearson's residuals have a mean square of 1, or to 0. That
// square is convex in α, so Newton's steps on its reciprocal do not overshoot.
func (m *rates) estimateAlpha() {
	for range 3 {
		var squares, slope float64
		for i, mean := range m.mean {
			wider := 1 + m.alpha*mean
			square := (m.y[i] - mean) * (m.y[i] - mean) / (mean * wider)
			squares, slope = squares+square, slope+square*mean/wider
		}
		m.alpha = max(m.alpha+(squares/float64(len(m.y))-1)*squares/slope, 0)
	}
}

// weighted returns the square roots of the rows' weights, and Pearson's residuals.
func (m *rates) weighted() (roots, residuals []float64) {
	roots, residuals = make([]float64, len(m.y)), make([]float64, len(m.y))
	for i, mean := range m.mean {
		roots[i] = math.Sqrt(mean / (1 + m.alpha*mean))
		residuals[i] = roots[i] * (m.y[i] - mean) / mean
	}
	return roots, residuals
}

// test is Wald's, of what the regression has beyond a smaller one.
func (m *rates) test(smaller *rates) signal {
	roots, working := m.weighted()
	for i, root := range roots {
		working[i] += root * math.Log(m.mean[i]/smaller.mean[i])
	}
	weighted := m.weightedFeatures(roots)
	given, added := weighted[:len(smaller.features)], weighted[len(smaller.features):]
	return spanBeyond(given, added).test(spanBeyond(nil, given).rest(working))
}

func (m *rates) weightedFeatures(roots []float64) [][]float64 {
	return lists.Map(m.features, func(feature []float64) []float64 { return product(roots, feature) })
}

// residualsOf returns the residuals that the model would leave if it had these rates.
func (r *reviewer) residualsOf(m *rates) *residuals {
	values := make([]float64, len(m.y))
	for i, mean := range m.mean {
		values[i] = r.pearson(m.y[i], mean, mean)
	}
	return newResiduals(values)
}
