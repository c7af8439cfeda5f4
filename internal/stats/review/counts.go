package review

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/stats/draws"
)

// checkCounts tells overdispersion from excess zeros. Each brings the other about.
func (r *reviewer) checkCounts() {
	r.checked(Dispersion, Zeros)
	dispersion := r.dispersionProbe(+1)
	over := dispersion.measure(r.residuals)
	overdispersed := r.counts(over, level, dispersion.measure)
	z, observed, expected := r.excessZeros()
	zeros := signal{above(z), z * z / 2}
	// A pattern that was found has been taken out of the residuals, but not out of the zeros.
	inflated := zeros.p < level && zeros.gain >= leastGain*float64(len(r.kept)) && len(r.report.Findings) == 0
	if !overdispersed && !inflated {
		return
	}
	if overdispersed {
		zeros.gain = over.gain
	}
	if z > 2 && (!overdispersed && over.p > 0.05 || r.zerosExplainMore()) {
		r.add(Finding{
			Kind: Zeros, Title: "There are too many zeros", Weight: draws.Number(zeros.gain), Evidence: r.countEvidence(),
			Message: fmt.Sprintf("%.0f of the values of %s are 0, where the model expects %.0f.", observed, r.Response, expected),
			Remedy:  "Use a zero-inflated or a hurdle family.",
		})
		return
	}
	f := dispersion.describe(r.residuals)
	f.Kind, f.Weight = Dispersion, draws.Number(max(over.gain, zeros.gain))
	r.add(f)
}

// excessZeros is van den Broek's (1995) score test, with its spread taken from the replicates. Extra
// zeros lower the fitted mean and so hide some of their number, which the term in y − mean makes up for.
func (r *reviewer) excessZeros() (z, observed, expected float64) {
	var covariance, variance float64
	for _, i := range r.kept {
		p := r.predictions[i]
		share := float64(floats.Count(func(y float64) bool { return y == 0 }, r.Replicates[i])) / float64(len(r.Replicates[i]))
		expected, covariance, variance = expected+share, covariance+share*p.fitted, variance+p.fittedVariance
	}
	score := func(value func(i int) float64) (score, zeros float64) {
		for _, i := range r.kept {
			y := value(i)
			if y == 0 {
				zeros++
			}
			score += covariance / variance * y
		}
		return score + zeros, zeros
	}
	scores := make([]float64, replicated)
	for s := range scores {
		scores[s], _ = score(func(i int) float64 { return r.replicate(s, i) })
	}
	mean, spread := stat.MeanVariance(scores, nil)
	own, observed := score(func(i int) float64 { return r.Observed[i] })
	if observed <= expected {
		return 0, observed, expected
	}
	// The 1 allows for the skew of a small count.
	return (own - mean) / math.Sqrt(spread+1), observed, expected
}

// zerosExplainMore sets a zero-inflated Poisson against a negative binomial, both with the predicted means.
// If the model is already wider than a Poisson, an excess of zeros needs no such proof.
func (r *reviewer) zerosExplainMore() bool {
	var mean, variance float64
	for _, i := range r.kept {
		mean, variance = mean+r.predictions[i].fitted, variance+r.predictions[i].fittedVariance
		if r.Observed[i] < 0 {
			return false
		}
	}
	if variance > 1.3*mean {
		return true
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

// countEvidence is how often each of the lowest counts occurs.
func (r *reviewer) countEvidence() *Evidence {
	axes := Evidence{XLabel: r.Response, YLabel: "Rows"}
	for y := range int(min(max(floats.Max(r.Observed), 1), 15)) + 1 {
		axes.X = append(axes.X, float64(y))
	}
	tally := func(value func(i int) float64) []float64 {
		counts := make([]float64, len(axes.X))
		for i := range r.Observed {
			if y := value(i); y >= 0 && y < float64(len(counts)) {
				counts[int(y)]++
			}
		}
		return counts
	}
	return axes.withRange(tally(func(i int) float64 { return r.Observed[i] }), func(s int) []float64 {
		return tally(func(i int) float64 { return r.replicate(s, i) })
	})
}
