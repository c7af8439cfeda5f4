package review

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// checkCounts tells overdispersion from excess zeros. Each brings the other about.
func (r *reviewer) checkCounts() {
	r.checked(Dispersion, Zeros)
	dispersion := r.dispersionProbe(+1)
	over := dispersion.measure(r.residuals)
	overdispersed := r.counts(over, r.level, dispersion.measure)
	excess := r.countZeros()
	zeros := signal{above(excess.z), excess.z * excess.z / 2}
	// A pattern that was found has been taken out of the residuals, but not out of the zeros.
	inflated := zeros.p < r.level && zeros.gain >= leastGain*float64(len(r.kept)) && len(r.report.Findings) == 0
	if !overdispersed && !inflated {
		return
	}
	if overdispersed {
		zeros.gain = over.gain
		r.blameSeries(over.gain)
	}
	if excess.z > 2 && (over.p > 0.05 || r.zerosExplainMore(excess)) {
		r.add(Finding{
			Kind: Zeros, Title: "There are too many zeros", Weight: draws.Number(zeros.gain), Evidence: excess.evidence(r.Response),
			Message: fmt.Sprintf("%.0f of the values of %s are 0, where the model would give such data about %.0f.", excess.observed, r.Response, max(excess.expected, 0)),
			Remedy:  "Use a zero-inflated or a hurdle family.",
		})
		return
	}
	f := dispersion.describe(r.residuals)
	f.Kind, f.Weight = Dispersion, draws.Number(zeros.gain)
	if r.width() > wide {
		f.Remedy = "Look for a predictor or a grouping that the model lacks, or give the dispersion predictors of its own."
	}
	r.add(f)
}

// blameSeries puts dependence before the excess variance if that is a series itself. The counts'
// own noise dilutes a correlation ρ of their rates to ρ·(1 − 1/variance).
func (r *reviewer) blameSeries(gain float64) {
	const notable = 0.2
	i := slices.IndexFunc(r.report.Findings, func(f Finding) bool { return f.Kind == Dependence })
	if i >= 0 && r.report.Findings[i].Evidence.Observed[0] >= notable*(1-1/r.residuals.variance()) {
		r.report.Findings[i].Weight += draws.Number(gain)
	}
}

// zeroCount sets the observed zeros against the expected, which they exceed by z standard errors.
type zeroCount struct {
	observed, expected, z float64
	// frequencies has, for each of the lowest counts, how often each replicate has it, and last the data.
	frequencies [][]float64
}

// countZeros is a score test like van den Broek's (1995), made for any family by the replicates. Extra
// zeros lower the fitted mean and raise a fitted dispersion, which hides some of their number. So the
// replicates are adjusted, by regression, to be like the data in Σy and, for a wide family, Σlog(1 + y).
func (r *reviewer) countZeros() (c zeroCount) {
	const mostShown, sets = 12, replicated + 1
	shown := int(min(max(floats.Max(r.Observed), 1), mostShown)) + 1
	c.frequencies = slices.Collect(slices.Chunk(make([]float64, shown*sets), sets))
	sums, logs, values := make([]float64, sets), make([]float64, sets), make([]float64, sets)
	for _, i := range r.kept {
		p := r.predictions[i]
		for s := range replicated {
			values[s] = r.replicate(s, i)
		}
		values[replicated] = r.Observed[i]
		for s, y := range values {
			if y >= 0 && y < float64(shown) {
				c.frequencies[int(y)][s]++
			}
		}
		vec.AddScaled(sums, sums, p.fitted/max(p.fittedVariance, p.fitted, 0.01), values)
		vec.Abs(values, values)
		vec.Log1p(values, values)
		vec.Add(logs, logs, values)
	}
	zeros := c.frequencies[0]
	c.observed = zeros[replicated]
	exceeds := c.observed > stat.Mean(zeros[:replicated], nil)
	adjust(logs, sums)
	for _, frequency := range c.frequencies {
		adjust(frequency, sums)
		if r.width() > wide {
			adjust(frequency, logs)
		}
	}
	expected, variance := stat.MeanVariance(zeros[:replicated], nil)
	c.expected = expected
	if exceeds {
		c.z = max(c.observed-c.expected, 0) / math.Sqrt(variance+1) // the 1 allows for the skew of a small count
	}
	return c
}

// adjust moves the replicates' y along its regression on x, to where x is as in the data, which come last.
func adjust(y, x []float64) {
	if stat.Variance(x[:replicated], nil) > 0 {
		_, slope := stat.LinearRegression(x[:replicated], y[:replicated], nil, false)
		vec.AddScaled(y, y, -slope, x)
		floats.AddConst(slope*x[replicated], y)
	}
}

func (c zeroCount) evidence(response string) *Evidence {
	axes := Evidence{XLabel: response, YLabel: "Rows"}
	for y := range c.frequencies {
		axes.X = append(axes.X, float64(y))
	}
	of := func(s int) (counts []float64) {
		for _, frequency := range c.frequencies {
			counts = append(counts, max(frequency[s], 0))
		}
		return counts
	}
	return axes.withRange(of(replicated), of)
}

// A family counts as wider or narrower than the Poisson from these ratios of its variance to its mean.
const wide, narrow = 1.3, 0.85

// width is the model's variance over its mean, in a typical row.
func (r *reviewer) width() float64 {
	var sum, weights float64
	for _, i := range r.kept {
		p := r.predictions[i]
		sum, weights = sum+p.fittedVariance/max(p.fitted, 1), weights+min(p.fitted, 1)
	}
	return sum / weights
}

// zerosExplainMore sets a zero-inflated Poisson against a negative binomial, both with the predicted means.
// Under a wider family a significant excess of zeros will do. Under a narrower one, such as the binomial,
// they must account for half of the excess variance: a share π of zeros adds mean²·π/(1 − π) to it.
func (r *reviewer) zerosExplainMore(c zeroCount) bool {
	n := float64(len(r.kept))
	switch {
	case slices.Min(r.Observed) < 0:
		return false
	case r.width() > wide:
		return above(c.z) < r.level
	case r.width() < narrow:
		added := 0.0
		for _, i := range r.kept {
			p := r.predictions[i]
			added += math.Pow(r.pearson(0, p.fitted, p.fittedVariance), 2) / n
		}
		return added*(c.observed-c.expected)/(n-c.observed) > (r.residuals.variance()-1)/2
	}
	// Both log-likelihoods leave out log y!.
	best := func(from, to float64, logLik func(y, mean, parameter float64) float64) float64 {
		highest := math.Inf(-1)
		for _, parameter := range floats.LogSpan(make([]float64, 24), from, to) {
			total := 0.0
			for _, i := range r.kept {
				total += logLik(r.Observed[i], max(r.predictions[i].fitted, 0.01), parameter)
			}
			highest = max(highest, total)
		}
		return highest
	}
	inflated := best(0.005, 20, func(y, mean, odds float64) float64 {
		rate := mean * (1 + odds)
		if y == 0 {
			return math.Log((odds + math.Exp(-rate)) / (1 + odds))
		}
		return y*math.Log(rate) - rate - math.Log1p(odds)
	})
	return inflated > best(0.02, 200, func(y, mean, phi float64) float64 {
		above, _ := math.Lgamma(y + phi)
		below, _ := math.Lgamma(phi)
		return above - below + y*math.Log(mean/(mean+phi)) - phi*math.Log1p(mean/phi)
	})
}
