package sampler

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// target is a Density made from a function.
type target struct {
	dim      int
	gradient func(x, grad []float64) (float64, error)
}

func (t target) Dim() int                                    { return t.dim }
func (t target) Gradient(x, grad []float64) (float64, error) { return t.gradient(x, grad) }

type rejection struct{}

func (rejection) Error() string     { return "outside the support" }
func (rejection) Recoverable() bool { return true }

// normal has the given means and scales, and correlation rho between all pairs.
func normal(dim int, rho float64, mean, scale func(i int) float64) target {
	means, scales, z := make([]float64, dim), make([]float64, dim), make([]float64, dim)
	for i := range dim {
		means[i], scales[i] = mean(i), scale(i)
	}
	return target{dim, func(x, grad []float64) (float64, error) {
		vec.Sub(z, x, means)
		vec.Div(z, z, scales)
		common := rho * vec.Sum(z) / (1 + float64(dim-1)*rho)
		vec.Affine(grad, z, -1/(1-rho), common/(1-rho))
		lp := vec.Dot(z, grad) / 2
		vec.Div(grad, grad, scales)
		return lp, nil
	}}
}

func constant(v float64) func(int) float64 { return func(int) float64 { return v } }

func standardNormal(dim int) target { return normal(dim, 0, constant(0), constant(1)) }

// independent has dim coordinates with the same log density and derivative.
func independent(dim int, f func(x float64) (lp, slope float64)) target {
	return target{dim, func(x, grad []float64) (total float64, err error) {
		for i, v := range x {
			lp, slope := f(v)
			if math.IsInf(lp, -1) {
				return 0, rejection{}
			}
			total, grad[i] = total+lp, slope
		}
		return total, nil
	}}
}

// autoregression is a stationary AR(1) series with unit variance.
func autoregression(dim int, phi float64) target {
	return target{dim, func(x, grad []float64) (float64, error) {
		lp := -x[0] * x[0] / 2
		grad[0] = -x[0]
		for i := 1; i < dim; i++ {
			e := x[i] - phi*x[i-1]
			grad[i] = -e / (1 - phi*phi)
			grad[i-1] -= phi * grad[i]
			lp += e * grad[i] / 2
		}
		return lp, nil
	}}
}

// banana has x[0] ~ normal(0, 1) and x[1] ~ normal(x[0]², width).
func banana(width float64) target {
	return target{2, func(x, grad []float64) (float64, error) {
		z := (x[1] - x[0]*x[0]) / width
		grad[0], grad[1] = 2*x[0]*z/width-x[0], -z/width
		return -(x[0]*x[0] + z*z) / 2, nil
	}}
}

// funnel has x[0] ~ normal(0, width) and the others normal(0, exp(x[0]/2)).
func funnel(dim int, width float64) target {
	return target{dim, func(x, grad []float64) (float64, error) {
		precision, squares, n := math.Exp(-x[0]), vec.Dot(x[1:], x[1:]), float64(dim-1)
		vec.Affine(grad, x, -precision, 0)
		grad[0] = -x[0]/(width*width) + (precision*squares-n)/2
		return -(x[0]*x[0]/(width*width) + precision*squares + n*x[0]) / 2, nil
	}}
}

// skewed has the logarithm of a gamma(2, 1) variable, and then standard normals.
func skewed(dim int) target {
	rest := standardNormal(dim - 1)
	return target{dim, func(x, grad []float64) (float64, error) {
		lp, err := rest.Gradient(x[1:], grad[1:])
		grad[0] = 2 - math.Exp(x[0])
		return lp + 2*x[0] - math.Exp(x[0]), err
	}}
}

// poisson is a regression whose log density starts near -1e20, where every useful
// leapfrog step counts as a divergence.
func poisson() target {
	return target{2, func(x, grad []float64) (lp float64, err error) {
		clear(grad)
		for _, covariate := range []float64{-30, 30} {
			eta := x[0] + covariate*x[1]
			residual := 400 - math.Exp(eta)
			lp, grad[0], grad[1] = lp+400*eta-math.Exp(eta), grad[0]+residual, grad[1]+covariate*residual
		}
		return lp, nil
	}}
}

// distantGroups has means near 2,500, which are hundreds of transitions from a start near 0, since
// their scale collapses on the way.
func distantGroups() target {
	const groups = 40
	return target{groups + 3, func(x, grad []float64) (lp float64, err error) {
		clear(grad)
		mean, between, within := groups, groups+1, groups+2
		precisions := [2]float64{math.Exp(-2 * x[between]), math.Exp(-2 * x[within])}
		for j, effect := range x[:groups] {
			off, miss := effect-x[mean], 2500+30*float64(j%10)-effect
			squares := [2]float64{off * off * precisions[0], (10*miss*miss + 6000) * precisions[1]}
			lp -= (squares[0]+squares[1])/2 + x[between] + 10*x[within]
			grad[j] = 10*miss*precisions[1] - off*precisions[0]
			grad[mean] += off * precisions[0]
			grad[between] += squares[0] - 1
			grad[within] += squares[1] - 10
		}
		grad[between]++
		return lp + x[between], nil
	}}
}

// run is one chain's draws after warm-up, by coordinate.
type run struct {
	Result
	draws       [][]float64
	warmup      []float64 // of the first coordinate
	transitions []Transition
}

func sampleFrom(t testing.TB, d Density, seed uint64, config Config) run {
	t.Helper()
	rng := rand.New(rand.NewPCG(seed, 1))
	init, err := Start(context.Background(), d, rng, nil)
	if err != nil {
		t.Fatal(err)
	}
	r := run{draws: make([][]float64, min(d.Dim(), 20))}
	r.Result, err = Run(context.Background(), d, init, rng, config, func(tr *Transition) error {
		r.transitions = append(r.transitions, *tr)
		if tr.Warmup && d.Dim() > 0 {
			r.warmup = append(r.warmup, tr.Position[0])
		}
		for i := 0; i < len(r.draws) && !tr.Warmup; i++ {
			r.draws[i] = append(r.draws[i], tr.Position[i])
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return r
}
