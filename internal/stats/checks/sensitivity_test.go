package checks

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mixwell/mixwell/internal/stats/diag"
)

// exactSensitivity is the definition in Kallioinen and others (2024), for known normal posteriors over a range.
func exactSensitivity(scaled func(power float64) distuv.Normal, from, to float64) float64 {
	distance := func(p, q func(float64) float64) float64 {
		divergence := quad.Fixed(func(x float64) float64 {
			mixture := (p(x) + q(x)) / 2
			return p(x)*math.Log2(p(x)/mixture) + q(x)*math.Log2(q(x)/mixture)
		}, from, to, 200, nil, 0)
		return math.Sqrt(divergence / quad.Fixed(func(x float64) float64 { return p(x) + q(x) }, from, to, 200, nil, 0))
	}
	total, base := 0.0, scaled(1)
	for _, power := range []float64{1 / 1.01, 1.01} {
		other := scaled(power)
		total += max(distance(base.CDF, other.CDF), distance(base.Survival, other.Survival))
	}
	return total / (2 * math.Log2(1.01))
}

func TestSensitivityOfAConjugateNormal(t *testing.T) {
	const n, observed = 4000, 2.0 // with unit noise
	for _, prior := range []distuv.Normal{{Mu: 0, Sigma: 3}, {Mu: -3, Sigma: 1}, {Mu: 2, Sigma: 0.2}} {
		posterior := func(priorPower, dataPower float64) distuv.Normal {
			precision := priorPower / (prior.Sigma * prior.Sigma)
			return distuv.Normal{Mu: (precision*prior.Mu + dataPower*observed) / (precision + dataPower), Sigma: 1 / math.Sqrt(precision+dataPower)}
		}
		var theta, logPrior, logLik []float64
		for i := range n {
			x := posterior(1, 1).Quantile((float64(i) + 0.5) / n)
			theta, logPrior, logLik = append(theta, x), append(logPrior, prior.LogProb(x)), append(logLik, -(x-observed)*(x-observed)/2)
		}
		for name, tc := range map[string]struct {
			logFactor []float64
			scaled    func(float64) distuv.Normal
		}{
			"prior":      {logPrior, func(power float64) distuv.Normal { return posterior(power, 1) }},
			"likelihood": {logLik, func(power float64) distuv.Normal { return posterior(1, power) }},
		} {
			got, want := Perturb(tc.logFactor).Sensitivity(new(diag.Workspace), [][]float64{theta}), exactSensitivity(tc.scaled, theta[0], theta[n-1])
			if !(math.Abs(got/want-1) < 0.02) { // the draws stop at ±3.7 sd
				t.Errorf("under %+v, the sensitivity to the %s is %v, want %v", prior, name, got, want)
			}
		}
	}
}

func TestSensitivityCountsFromOneTwentieth(t *testing.T) {
	for sensitivities, want := range map[[2]float64]string{{0.049, 1}: "", {0.051, 0.051}: "conflict", {0.051, 0.049}: "dominates", {math.NaN(), 1}: ""} {
		got := ReadSensitivity(sensitivities[0], sensitivities[1])
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%v reads %q, want %q", sensitivities, got, want)
		}
	}
}
