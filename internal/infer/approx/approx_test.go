package approx

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/infer/sampler"
)

// plane is a density of two parameters.
type plane func(x, y float64) (lp, dx, dy float64)

func (plane) Dim() int { return 2 }

func (p plane) Gradient(at, grad []float64) (lp float64, err error) {
	lp, grad[0], grad[1] = p(at[0], at[1])
	return lp, nil
}

const rho = 0.9

// tilted is a normalised normal with means 3 and -500, sds 0.001 and 100, and correlation rho.
func tilted(x, y float64) (lp, dx, dy float64) {
	u, v := (x-3)/0.001, (y+500)/100
	du, dv := (rho*v-u)/(1-rho*rho), (rho*u-v)/(1-rho*rho)
	return (u*du+v*dv)/2 - math.Log(2*math.Pi*0.1*math.Sqrt(1-rho*rho)), du / 0.001, dv / 100
}

func funnel(x, y float64) (lp, dx, dy float64) {
	return -x - y*y*math.Exp(-2*x)/2, y*y*math.Exp(-2*x) - 1, -y * math.Exp(-2*x)
}

func TestOptimize(t *testing.T) {
	for _, tc := range []struct {
		name    string
		density plane
		x, y    float64
	}{
		{"bad scales", tilted, 3, -500},
		{"Rosenbrock", func(x, y float64) (float64, float64, float64) {
			return -100*(y-x*x)*(y-x*x) - (1-x)*(1-x), 400*x*(y-x*x) + 2*(1-x), -200 * (y - x*x)
		}, 1, 1},
		{"NaN nearby", func(x, y float64) (float64, float64, float64) {
			return math.Log(x) - 1000*x - y*y, 1/x - 1000, -2 * y
		}, 0.001, 0},
	} {
		mode, err := Optimize(t.Context(), tc.density, []float64{1.9, -1.2})
		if err != nil || !mode.Converged || math.Abs(mode.Position[0]/tc.x-1) > 1e-7 || math.Abs(mode.Position[1]-tc.y) > 1e-6 {
			t.Errorf("%s: got %+v, %v; want the mode %g, %g", tc.name, mode, err, tc.x, tc.y)
		}
	}
	if mode, err := Optimize(t.Context(), plane(funnel), []float64{1, 1}); err != nil || mode.Converged {
		t.Errorf("an unbounded density gave %+v, %v", mode, err)
	}
}

type method func(context.Context, sampler.Density, []float64, *rand.Rand, int) (Sample, error)

func pathfinder(ctx context.Context, d sampler.Density, init []float64, rng *rand.Rand, n int) (Sample, error) {
	paths := make([][]Draw, 4)
	for i := range paths {
		var err error
		if paths[i], err = Path(ctx, d, []float64{init[0] + float64(i), init[1]}, rng, n); err != nil {
			return Sample{}, err
		}
	}
	return Pool(paths, rng, n), nil
}

// Independent normals fitted to correlated ones are too narrow by √(1-ρ²), have
// KL divergence -log(1-ρ²)/2, and importance ratios with tail shape ρ.
func TestApproximationsOfANormal(t *testing.T) {
	for _, tc := range []struct {
		name                            string
		method                          method
		narrowing, correlation, kl, low float64
	}{
		{"laplace", Laplace, 1, rho, 0, -1},
		{"pathfinder", pathfinder, 1, rho, 0, -5},
		{"advi", ADVI, math.Sqrt(1 - rho*rho), 0, -math.Log(1-rho*rho) / 2, 0.6},
	} {
		s, err := tc.method(t.Context(), plane(tilted), []float64{1, 1}, rand.New(rand.NewPCG(1, 2)), 4000)
		if err != nil || !s.Converged || len(s.Draws) != 4000 {
			t.Fatalf("%s: %d draws, converged %v, error %v", tc.name, len(s.Draws), s.Converged, err)
		}
		var u, v, gaps []float64
		for _, d := range s.Draws {
			u, v, gaps = append(u, (d.Position[0]-3)/0.001), append(v, (d.Position[1]+500)/100), append(gaps, d.LogQ-d.LogP)
		}
		got := []float64{stat.Mean(u, nil), stat.Mean(v, nil), stat.StdDev(u, nil), stat.StdDev(v, nil), stat.Correlation(u, v, nil), stat.Mean(gaps, nil)}
		for i, want := range []float64{0, 0, tc.narrowing, tc.narrowing, tc.correlation, tc.kl} {
			if math.Abs(got[i]-want) > 0.06 { // four standard errors
				t.Errorf("%s: statistic %d is %g, want %g", tc.name, i, got[i], want)
			}
		}
		if s.ParetoK < tc.low || tc.kl == 0 && s.ParetoK > 0.5 {
			t.Errorf("%s: Pareto k is %g", tc.name, s.ParetoK)
		}
	}
}

func TestPoolKeepsManyDrawsWhenOneDominates(t *testing.T) {
	rng, path := rand.New(rand.NewPCG(1, 2)), make([]Draw, 4000)
	for i := range path {
		path[i].LogP = 30 * rng.NormFloat64()
	}
	s, distinct := Pool([][]Draw{path}, rng, 1000), map[float64]bool{}
	for _, d := range s.Draws {
		distinct[d.LogP] = true
	}
	if len(distinct) < 80 || s.ParetoK < 1 {
		t.Errorf("%d distinct draws with Pareto k %g", len(distinct), s.ParetoK)
	}
}

func TestFailures(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	ridge := plane(func(x, _ float64) (float64, float64, float64) { return -x * x, -2 * x, 0 })
	if _, err := Laplace(t.Context(), ridge, []float64{1, 1}, rng, 10); err == nil || !strings.Contains(err.Error(), "needs a peak") {
		t.Errorf("Laplace on a ridge gave %v", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for i, m := range []method{Laplace, pathfinder, ADVI} {
		if _, err := m(cancelled, ridge, []float64{1, 1}, rng, 10); !errors.Is(err, context.Canceled) {
			t.Errorf("method %d gave %v when cancelled", i, err)
		}
	}
}
