package survey_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mixwell/mixwell/internal/infer/survey"
)

// The density rises without end down a funnel's neck, until rounding stops the climb.
func TestTheNeckOfAFunnelIsNoPeak(t *testing.T) {
	const effects = 12
	// x is μ ~ normal(5, 1/3), log τ with τ ~ normal(0, 0.3), and the logarithms of effects that are normal(μ, τ).
	density := func(x, grad []float64) (float64, error) {
		tau := math.Exp(x[1])
		lp := -4.5*(x[0]-5)*(x[0]-5) - tau*tau/0.18 - (effects-1)*x[1]
		grad[0], grad[1] = 9*(5-x[0]), -tau*tau/0.09-(effects-1)
		for i := 2; i < len(x); i++ {
			effect := math.Exp(x[i])
			w := (effect - x[0]) / tau
			lp, grad[0], grad[1], grad[i] = lp+x[i]-w*w/2, grad[0]+w/tau, grad[1]+w*w, 1-w*effect/tau
		}
		if math.IsNaN(lp) {
			return math.Inf(-1), nil
		}
		return lp, nil
	}
	rng := rand.New(rand.NewPCG(1, 1))
	s := survey.Search{Density: density, Gradients: 1e6, Rand: rng}
	for range 1000 {
		mu, tau := 5+rng.NormFloat64()/3, math.Abs(0.3*rng.NormFloat64())
		x := []float64{mu, math.Log(tau)}
		for range effects {
			x = append(x, math.Log(mu+tau*rng.NormFloat64()))
		}
		lp, _ := density(x, make([]float64, len(x)))
		s.Points, s.LogDensities = append(s.Points, x), append(s.LogDensities, lp)
	}
	for range 20 {
		missed, err := s.Run()
		if missed != nil || err != nil {
			t.Fatalf("found %+v, with the error %v", missed, err)
		}
	}
}
