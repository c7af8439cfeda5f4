package review

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// checkDistribution looks at the residuals as a sample, once their patterns are removed.
// If outliers have been set aside, less evidence from the rest will do to call the tails heavy.
func (r *reviewer) checkDistribution(outliers bool) {
	switch {
	case r.discrete && r.binary, r.Categories:
		return
	case r.discrete:
		r.checkCounts()
	default:
		r.checkPointMass()
		shapeLevel := r.level
		if outliers {
			shapeLevel = 1.0 / replicated
		}
		r.strongest([]probe{{kind: Skew, measure: measureSkew, describe: r.describeSkew}, {kind: Tails, measure: measureTails, describe: r.describeTails}}, shapeLevel)
		r.strongest([]probe{r.dispersionProbe(+1)}, r.level)
	}
	// Outliers and many parameters both leave the residuals small.
	if len(r.report.Findings) == 0 && len(r.kept) == len(r.predictions) && r.hasFewParameters() {
		r.strongest([]probe{r.dispersionProbe(-1)}, r.level/3)
	}
}

// lMoments returns the L-skewness and L-kurtosis of Hosking (1990). They are linear in
// the sorted values, and so far steadier under heavy tails than the third and fourth moments.
func lMoments(sorted []float64) (skewness, kurtosis float64) {
	var b [4]float64
	n := float64(len(sorted))
	for i, x := range sorted {
		for k := range b {
			b[k] += x
			x *= float64(i-k) / (n - 1 - float64(k))
		}
	}
	scale := 2*b[1] - b[0]
	return (6*b[2] - 6*b[1] + b[0]) / scale, (20*b[3] - 30*b[2] + 12*b[1] - b[0]) / scale
}

// In normal samples of n, the L-skewness has mean 0 and variance 0.1866/n + 0.8/n², and the
// L-kurtosis mean 0.1226 and variance 0.0883/n + 0.68/n² (Hosking, 1990).
func measureSkew(e *residuals) signal {
	skewness, _ := lMoments(e.ascending())
	n := float64(len(e.centred))
	z := math.Abs(skewness) / math.Sqrt(0.1866/n+0.8/(n*n))
	return signal{2 * above(z), z * z / 2}
}

func measureTails(e *residuals) signal {
	_, kurtosis := lMoments(e.ascending())
	n := float64(len(e.centred))
	z := max(kurtosis-0.1226, 0) / math.Sqrt(0.0883/n+0.68/(n*n))
	return signal{above(z), z * z / 2}
}

// outside returns the percentages of the observations that lie under and over their central predictive interval.
func (r *reviewer) outside(level float64) (under, over float64) {
	each := 100 / float64(len(r.predictions))
	for _, p := range r.predictions {
		if p.upTo < (1-level)/2 {
			under += each
		} else if p.below > (1+level)/2 {
			over += each
		}
	}
	return under, over
}

func (r *reviewer) coverage(level float64) float64 {
	under, over := r.outside(level)
	return 100 - under - over
}

// quantileEvidence is a normal Q–Q plot of the residuals, in units of their sd if scaled is set.
func (r *reviewer) quantileEvidence(scaled bool) *Evidence {
	axes, n := Evidence{XLabel: "Normal quantile", YLabel: "Quantile of the residuals"}, float64(len(r.kept))
	for z := -3.0; z <= 3; z += 0.25 {
		if above(math.Abs(z))*n >= 0.5 {
			axes.X = append(axes.X, z)
		}
	}
	return r.evidence(axes, func(e *residuals) []float64 {
		quantiles, unit := make([]float64, len(axes.X)), 1.0
		if scaled {
			unit = math.Sqrt(max(e.variance(), 1e-12))
		}
		for k, z := range axes.X {
			quantiles[k] = special.Quantile(e.ascending(), above(-z)) / unit
		}
		return quantiles
	})
}

func (r *reviewer) describeTails(*residuals) Finding {
	return Finding{
		Title: "The tails are too heavy for the model", Evidence: r.quantileEvidence(true),
		Message: fmt.Sprintf("A few far values of %s have widened the predictions for all the rest: the 50%% intervals hold %.0f%% of the observations, while %.1f%% lie outside the 99%% ones.",
			r.Response, r.coverage(0.5), 100-r.coverage(0.99)),
		Remedy: "Use a distribution with heavier tails, such as Student's t.",
	}
}

func (r *reviewer) describeSkew(e *residuals) Finding {
	side := "right"
	skewness, _ := lMoments(e.ascending())
	if skewness < 0 {
		side = "left"
	}
	under, over := r.outside(0.95)
	belowMedian, _ := r.outside(0)
	return Finding{
		Title: "The residuals are skewed to the " + side, Evidence: r.quantileEvidence(true),
		Message: fmt.Sprintf("Of the values of %s, %.1f%% lie above their 95%% interval and %.1f%% below it, and %.0f%% are under their predicted median.",
			r.Response, over, under, belowMedian),
		Remedy: "Use a skewed family: the lognormal or the gamma for positive values, or the skew-normal.",
	}
}

// dispersionProbe looks for a variance above that of the replicates or, with a sign of -1, below it.
func (r *reviewer) dispersionProbe(sign float64) probe {
	logs := make([]float64, replicated)
	for s, e := range r.replicates {
		logs[s] = math.Log(e.variance() + 1/float64(len(r.kept)))
	}
	mean, sd := stat.MeanStdDev(logs, nil)
	logRatio := func(e *residuals) float64 { return math.Log(e.variance()+1/float64(len(r.kept))) - mean }
	measure := func(e *residuals) signal {
		excess := logRatio(e)
		// The gain is the Kullback–Leibler divergence of two normals. It is capped at the log of the
		// ratio, which is what a pattern that explained all the excess would be credited with.
		gain := min(math.Expm1(excess)-excess, math.Abs(excess)) * float64(len(r.kept)) / 2
		return signal{above(sign * excess / sd), gain}
	}
	return probe{kind: Dispersion, measure: measure, describe: func(e *residuals) Finding {
		f := Finding{
			Title: "The data vary more than the model allows", Evidence: r.quantileEvidence(false),
			Message: fmt.Sprintf("The 95%% intervals hold %.0f%% of the values of %s.", r.coverage(0.95), r.Response),
			Remedy:  "Let the data set the scale: estimate it, or add a term for what else varies.",
		}
		if r.discrete || sign < 0 {
			f.Message = fmt.Sprintf("The residuals have %.2g times the variance that the model expects. %s", math.Exp(logRatio(e)), f.Message)
		}
		switch {
		case sign < 0:
			f.Title, f.Remedy = "The data vary less than the model expects", "Use a family that can be narrower, such as the binomial for counts with a ceiling, or let the data set the scale."
		case r.discrete:
			f.Title, f.Remedy = "The counts are overdispersed", "Use the negative binomial for counts, or the beta-binomial for successes in trials."
		}
		return f
	}}
}

// checkPointMass looks for exact zeros where the model predicts a continuum.
func (r *reviewer) checkPointMass() {
	zeros, predicted, whole := 0.0, 0.0, true
	for _, i := range r.kept {
		y := r.Observed[i]
		whole = whole && y == math.Trunc(y)
		if y == 0 {
			zeros++
			predicted += r.predictions[i].upTo - r.predictions[i].below
		}
	}
	if zeros > 0 {
		r.checked(Zeros)
	}
	// Whole numbers, and values on both sides, may be zero by rounding.
	if whole || predicted > 0 || zeros < max(5, 0.05*float64(len(r.kept))) || slices.Min(r.Observed) < 0 || !isModeOf(0, r.Observed) {
		return
	}
	r.add(Finding{
		Kind: Zeros, Title: "Many values are exactly zero", Weight: draws.Number(3 * zeros), Evidence: r.quantileEvidence(true),
		Message: fmt.Sprintf("%.0f of the values of %s are 0 and none is lower, while the model gives exact zeros no probability.", zeros, r.Response),
		Remedy:  "Censor the response at 0 if lower values go unrecorded, or else model the zeros apart with a hurdle family.",
	})
}

// isModeOf reports whether x is over three times as frequent as any other of the values.
func isModeOf(x float64, values []float64) bool {
	counts := map[float64]int{}
	for _, value := range values {
		counts[value]++
	}
	for value, count := range counts {
		if value != x && 3*count >= counts[x] {
			return false
		}
	}
	return true
}
