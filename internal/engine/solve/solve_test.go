package solve

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// counted returns a system of one parameter with its sensitivity, and counts evaluations.
func counted(states int, implicit bool, tolerance float64, calls *int, f func(in []float64) []float64) System {
	return System{
		States: states, Parameters: 1, Columns: 1, Implicit: implicit,
		RelativeTolerance: tolerance, AbsoluteTolerance: tolerance, Steps: 1e8,
		Full: func(in, out []float64) error {
			*calls++
			copy(out, f(in))
			return nil
		},
	}
}

func TestIntegratorAgainstExactSolutions(t *testing.T) {
	// y' = -θ(y - sin t) + cos t, which is stiff for large θ.
	relaxing := func(in []float64) []float64 {
		gap := in[1] - math.Sin(in[0])
		return []float64{math.Cos(in[0]) - in[2]*gap, -in[2], -gap}
	}
	relaxed := func(t, k float64) []float64 { return []float64{math.Sin(t) + math.Exp(-k*t), -t * math.Exp(-k*t)} }
	for _, tc := range []struct {
		name      string
		f         func([]float64) []float64
		exact     func(t, theta float64) []float64
		slope     []float64
		theta     float64
		mostCalls int
	}{
		{"gentle", relaxing, relaxed, nil, 0.5, 1000},
		{"stiff", relaxing, relaxed, nil, 1e8, 1000},
		{"oscillator", func(in []float64) []float64 {
			return []float64{in[3] * in[2], -in[3] * in[1], 0, in[3], in[2], -in[3], 0, -in[1]}
		}, func(t, w float64) []float64 {
			s, c := math.Sincos(w * t)
			return []float64{s, c, t * c, -t * s}
		}, nil, 2, 1000},
		{"switched off", func(in []float64) []float64 {
			on := max(0, math.Copysign(1, 2.3-in[0]))
			return []float64{-on * in[2] * in[1], -on * in[2], -on * in[1]}
		}, func(t, k float64) []float64 {
			y := math.Exp(-k * min(t, 2.3))
			return []float64{y, -min(t, 2.3) * y}
		}, nil, 0.4, 1000},
		{"stiff follower", func(in []float64) []float64 {
			return []float64{-in[3] * in[1], 1e9 * (in[1] - in[2]), -in[3], 0, -in[1], 1e9, -1e9, 0}
		}, func(t, k float64) []float64 {
			y := math.Exp(-k * t)
			return []float64{y, y, -t * y, -t * y}
		}, nil, 0.7, 1000},
		{"algebraic constraint", func(in []float64) []float64 { // u' = -θv, v = u²
			u, v, k := in[1], in[2], in[5]
			return []float64{in[3] + k*v, v - u*u, 0, k, 1, 0, v, -2 * u, 1, 0, 0, 0}
		}, func(t, k float64) []float64 {
			u := 1 / (1 + k*t)
			return []float64{u, u * u, -t * u * u, -2 * t * u * u * u}
		}, []float64{-3, -6}, 3, 1000},
	} {
		for _, tolerance := range []float64{1e-6, 1e-10} { // each has its own methods
			calls, initial, times := 0, tc.exact(0, tc.theta), []float64{0.3, 1, 1, 4.5, 10}
			g := NewIntegrator(t.Context(), counted(len(initial)/2, tc.slope != nil, tolerance, &calls, tc.f))
			results, size := make([]float64, len(times)*g.States*g.Width()), g.States*g.Width()
			for range 2 { // a used integrator must behave like a new one
				calls = 0
				if err := g.Solve(results, 0, initial, tc.slope, []float64{tc.theta}, times); err != nil {
					t.Fatalf("%s: %v", tc.name, err)
				}
				for i, at := range times {
					// Global errors are some multiple of the local tolerance.
					got, want := make([]float64, len(initial)), tc.exact(at, tc.theta)
					g.fromRows(got, results[i*size:])
					if !floats.EqualApprox(got, want, 30*tolerance) {
						t.Errorf("%s at %g, to %g: got %v, want %v", tc.name, at, tolerance, got, want)
					}
				}
				if calls > tc.mostCalls {
					t.Errorf("%s took %d evaluations", tc.name, calls)
				}
			}
		}
	}
}

// Between gentle and stiff, steps go past the limit of stability, and an interpolant can be far worse than its step.
func TestIntegratorKeepsItsToleranceWithAFastMode(t *testing.T) {
	times := floats.Span(make([]float64, 30), 0.7, 24)
	for _, tolerance := range []float64{1e-6, 1e-8, 1e-10} {
		for rate := 1.5; rate < 3000; rate *= 1.3 {
			calls := 0
			g := NewIntegrator(t.Context(), counted(2, false, tolerance, &calls, func(in []float64) []float64 {
				return []float64{-0.1 * in[1], in[3] * (in[1] - in[2]), -0.1, 0, 0, in[3], -in[3], in[1] - in[2]}
			}))
			results := make([]float64, len(times)*2*g.Width())
			if err := g.Solve(results, 0, []float64{1, 0, 0, 0}, nil, []float64{rate}, times); err != nil {
				t.Fatal(err)
			}
			for i, at := range times {
				want := rate / (rate - 0.1) * (math.Exp(-0.1*at) - math.Exp(-rate*at))
				got := results[(2*i+1)*g.Width()]
				if !(math.Abs(got-want) < 30*tolerance) {
					t.Errorf("rate %.3g at %.3g is off by %.3g times the tolerance %g", rate, at, (got-want)/tolerance, tolerance)
				}
			}
		}
	}
}

// With y' = Σ θ[k]·cos(kt), the sensitivity to θ[k] is sin(kt)/k.
func TestIntegratorWithFewAndManyParameters(t *testing.T) {
	for _, p := range []int{3, 20} {
		g := NewIntegrator(t.Context(), System{
			States: 1, Parameters: p, Columns: 1 + p, RelativeTolerance: 1e-9, AbsoluteTolerance: 1e-9, Steps: 1e6,
			Full: func(in, out []float64) error {
				for k := range p {
					out[2+k] = math.Cos(float64(k+1) * in[0])
				}
				out[0], out[1] = floats.Dot(in[2:], out[2:]), 0
				return nil
			},
		})
		initial, got, want := make([]float64, 2+p), make([]float64, g.Width()), []float64{0, 1}
		for k := 1.0; len(want) < len(initial); k++ {
			want = append(want, math.Sin(k)/k)
		}
		initial[1], want[0] = 1, floats.Sum(want[2:])
		if err := g.Solve(got, 0, initial, nil, slices.Repeat([]float64{1}, p), []float64{1}); err != nil || !floats.EqualApprox(got[:2+p], want, 1e-8) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
}

func TestIntegratorFailures(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, tc := range []struct {
		ctx         context.Context
		steps       int
		limit, time float64
		want        string
	}{
		{t.Context(), 1e6, math.Inf(1), 2, "fell to zero"},
		{t.Context(), 3, math.Inf(1), 0.9, "limit of steps"},
		{t.Context(), 1e6, 5, 0.9, "too large"},
		{cancelled, 1e6, math.Inf(1), 0.9, "canceled"},
	} {
		square := func(in, out []float64) error { // y = 1/(1-t)
			out[0] = in[1] * in[1]
			if in[1] > tc.limit {
				return errors.New("too large")
			}
			return nil
		}
		g := NewIntegrator(tc.ctx, System{States: 1, Value: square, Full: square, RelativeTolerance: 1e-8, AbsoluteTolerance: 1e-8, Steps: tc.steps})
		if err := g.Solve(make([]float64, g.Width()), 0, []float64{1}, nil, nil, []float64{tc.time}); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("got %v, want %q", err, tc.want)
		}
	}
}

func TestRootFinder(t *testing.T) {
	// atan(y0 - θ) = 0 defeats plain Newton steps, and y0·y1 = 6 is singular at y0 = 0.
	f := func(in, out []float64) error {
		slope := 1 / (1 + (in[0]-in[2])*(in[0]-in[2]))
		copy(out, []float64{math.Atan(in[0] - in[2]), in[0]*in[1] - 6, slope, 0, -slope, in[1], in[0], 0})
		return nil
	}
	r, got := NewRootFinder(t.Context(), f, 2, 1), make([]float64, 3)
	for _, guess := range [][]float64{{9, 1}, {0, 0}, {2, 3}} {
		err := r.Solve(got[:2], guess, []float64{2}, 1e-6, 1000)
		r.Pull(got[2:], []float64{1, 1})
		if err != nil || !floats.EqualApprox(got, []float64{2, 3, -0.5}, 1e-12) {
			t.Errorf("from %v: got %v, %v", guess, got, err)
		}
	}
	if err := r.Solve(got[:2], []float64{9, 1}, []float64{2}, 1e-6, 1); err == nil {
		t.Error("one step was enough")
	}
}

func TestQuadrature(t *testing.T) {
	inf := math.Inf(1)
	for _, tc := range []struct {
		name       string
		f          func(x, xc float64) float64
		a, b, want float64
	}{
		{"empty", math.Max, 1, 1, 0},
		{"kink at 0", func(x, _ float64) float64 { return math.Abs(x) }, -1, 2, 2.5},
		{"whole line", func(x, _ float64) float64 { return 1 / (1 + x*x) }, -inf, inf, math.Pi},
		{"left tail", func(x, _ float64) float64 { return math.Exp(x) }, -inf, -30, math.Exp(-30)},
		{"overflow far out", func(x, _ float64) float64 { return math.Exp(x) * math.Exp(-2*x) }, 0, inf, 1},
		{"narrow peak", func(x, _ float64) float64 { return math.Exp(-(x - 50) * (x - 50) * 4) }, 0, inf, math.SqrtPi / 2},
		{"pole through xc", func(x, xc float64) float64 {
			if xc <= 0 {
				xc = 2 - x
			}
			return math.Pow(xc, -0.9)
		}, 1, 2, 10},
		{"pole without xc", func(x, _ float64) float64 { return math.Pow(2-x, -0.9) }, 1, 2, math.NaN()},
		{"divergent", func(x, _ float64) float64 { return 1 / x }, 1, inf, math.NaN()},
		{"NaN inside", func(x, _ float64) float64 { return math.Sqrt(1 - x) }, 0, 2, math.NaN()},
	} {
		q := NewQuadrature(t.Context(), func(in, out []float64) error {
			out[0] = tc.f(in[0], in[1])
			return nil
		}, 0, 1)
		q.RelativeTolerance, q.Refinements = 1e-8, 15
		many := func(in, out []float64) error {
			for lane := range Lanes {
				out[lane] = tc.f(in[2*lane], in[2*lane+1])
				if !(out[lane] < 1e6) {
					return errors.New("one lane failed")
				}
			}
			return nil
		}
		for _, q.Many = range []Function{nil, many} {
			got := make([]float64, 1)
			if err := q.Integrate(got, tc.a, tc.b, nil); (err != nil) != math.IsNaN(tc.want) || math.Abs(got[0]-tc.want) > 1e-8*tc.want {
				t.Errorf("%s: got %v, %v; want %v", tc.name, got[0], err, tc.want)
			}
		}
	}
}
