package solve_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
)

// The system is y' = -k·y + rate·dosing(t) from y = 0, with p = (k, rate, lag, duration).
const dosingProgram = `functions {
  real between(real t, real a, real b) { if (t < a) return 0; if (t > b) return 0; return 1; }
  real counted(real t, array[] real edges) { int i = 0; while (i < size(edges) && t >= edges[i + 1]) i += 1; return i %% 2; }
  real sized(real t) { return size(rep_array(0, t > 50 && t < 52)); }
  real dosing(real t, real y, array[] real p) { return %s; }
  vector f(real t, vector y, array[] real p) { return -p[1] * y + p[2] * dosing(t, y[1], p); }
  array[] real old(real t, array[] real y, array[] real p, array[] real r, array[] int i) { return to_array_1d(f(t, to_vector(y), p)); }
  vector residual(real t, vector y, vector slope, array[] real p) { return [slope[1] + p[1] * y[1] - y[2], y[2] - p[2] * dosing(t, y[1], p)]'; }
}
transformed data { array[4] real ts = {20, 51, 75.5, 120}; }
parameters { array[4] real p; }
model { target += sum(%s[, 1]); }`

var outputTimes = []float64{20, 51, 75.5, 120}

// dosed returns the sum of the exact solution at the output times, for pulses given by their starts and ends.
func dosed(k, rate float64, edges []float64) (sum float64) {
	for _, t := range outputTimes {
		for i := 0; i < len(edges) && edges[i] < t; i += 2 {
			end := min(edges[i+1], t)
			sum -= rate / k * math.Exp(-k*(t-end)) * math.Expm1(-k*(end-edges[i]))
		}
	}
	return sum
}

func solverCalls() []string {
	calls := []string{
		"ode_adjoint_tol_ctl(f, [0]', 0, ts, 1e-8, [1e-8]', 1e-8, [1e-8]', 1e-8, 1e-8, 10000, 100, 1, 2, 2, p)",
		"dae(residual, [0, 0]', [0, 0]', 0, ts, p)", "dae_tol(residual, [0, 0]', [0, 0]', 0, ts, 1e-6, 1e-6, 10000, p)",
	}
	for _, method := range []string{"rk45", "ckrk", "adams", "bdf"} {
		calls = append(calls, "ode_"+method+"(f, [0]', 0, ts, p)", "ode_"+method+"_tol(f, [0]', 0, ts, 1e-8, 1e-8, 10000, p)")
		if method != "ckrk" {
			calls = append(calls, "integrate_ode_"+method+"(old, {0.0}, 0, ts, p, {0.0}, {0})")
		}
	}
	return calls
}

func TestNoSolverMissesAPulse(t *testing.T) {
	fixed := func(edges ...float64) func([]float64) []float64 { return func([]float64) []float64 { return edges } }
	daily := func(start, duration float64) (edges []float64) {
		for day := range 5 {
			edges = append(edges, start+24*float64(day), start+duration+24*float64(day))
		}
		return edges
	}
	for _, c := range []struct {
		dosing string
		edges  func(p []float64) []float64
	}{
		{"t > 50 && t < 52 ? 1 : 0", fixed(50, 52)},
		{"between(t, 50, 52)", fixed(50, 52)},
		{"step(t - 50) - step(t - 52)", fixed(50, 52)},
		{"abs(t - 51) < 1", fixed(50, 52)},
		{"square(t - 51) < 1", fixed(50, 52)},
		{"floor(t / 2) == 25", fixed(50, 52)},
		{"2 * exp(uniform_lpdf(t | 50, 52))", fixed(50, 52)},
		{"y > -1 ? between(t + 1, 51, 53) : 0", fixed(50, 52)},
		{"sized(t)", fixed(50, 52)},
		{"counted(t, {19.5, 20.5, 50, 52, 75, 76})", fixed(19.5, 20.5, 50, 52, 75, 76)},
		{"fmod(t + 22, 24) < 2", fixed(daily(2, 2)...)},
		// These span no output time.
		{"t > 51 && t <= 51.01", fixed(51, 51.01)},
		{"t >= 50.5 && t < 51", fixed(50.5, 51)},
		{"between(t, 30, 30.5) + between(t, 90, 90.1)", fixed(30, 30.5, 90, 90.1)},
		// These move with the parameters.
		{"between(t, 48 + p[3], 48 + p[3] + p[4])", func(p []float64) []float64 { return []float64{48 + p[2], 48 + p[2] + p[3]} }},
		{"fmod(t + 24 - p[3], 24) < p[4]", func(p []float64) []float64 { return daily(p[2], p[3]) }},
	} {
		for _, call := range solverCalls() {
			d, err := density(t, fmt.Sprintf(dosingProgram, c.dosing, call))
			if err != nil {
				t.Fatal(err)
			}
			for _, p := range [][]float64{{0.05, 10, 2.3, 1.6}, {3000, 6000, 1.9, 2.2}} { // the second is stiff
				exact := func(p []float64) float64 { return dosed(p[0], p[1], c.edges(p)) }
				want := append(fd.Gradient(nil, exact, p, &fd.Settings{Formula: fd.Central}), exact(p))
				got := make([]float64, 5)
				got[4], err = d.Gradient(p, got[:4])
				if strings.HasPrefix(call, "dae") {
					copy(got[2:4], want[2:4]) // a DAE has no derivative in the time of a switch
				}
				if err != nil || !floats.EqualApprox(got, want, 2e-4) { // the loosest tolerance is 1e-6 a step
					t.Errorf("%s with %s at %v: got %.7g (%v), want %.7g", call, c.dosing, p, got, err, want)
				}
			}
		}
	}
}

func TestSolversStartOnTheEdgeOfADomain(t *testing.T) {
	const functions = `functions {
  vector fill(real t, vector y, real k) { return [k * (1 - weibull_cdf(t | k, 1)) * (t > 1), sqrt(y[1]) * 0 + lognormal_cdf(fmax(t - 1, 0) | 0, k)]'; }
  real tail(real x, real xc, real k) { return k * sqrt(k * fmax(x - 3, 0)) + k; }
} parameters { real k; } model { target += `
	for _, call := range []string{
		"sum(ode_rk45_tol(fill, [0, 0]', 0, {3}, 1e-10, 1e-10, 10000, k)[1])", "integrate_1d_double_exponential(tail, 0, 2, k)",
	} {
		d, err := density(t, functions+call+"; }")
		if err != nil {
			t.Fatal(err)
		}
		got := []float64{0}
		value := func(k float64) float64 {
			lp, err := d.Gradient([]float64{k}, got)
			if err != nil {
				t.Fatalf("%s: %v", call, err)
			}
			return lp
		}
		want := fd.Derivative(value, 1.2, &fd.Settings{Formula: fd.Central, Step: 1e-4})
		value(1.2)
		if !(math.Abs(got[0]-want) < 1e-5) {
			t.Errorf("%s: the derivative is %g, want %g", call, got[0], want)
		}
	}
}

func TestCashKarpMeetsASmoothPeakAtAnOutputTime(t *testing.T) {
	d, err := density(t, fmt.Sprintf(dosingProgram, "exp(normal_lpdf(t | 51, 0.1))", "ode_ckrk(f, [0]', 0, ts, p)"))
	if err != nil {
		t.Fatal(err)
	}
	// With no decay, half of the dose is there at 51, and all of it at the two later times.
	if got, err := d.Gradient([]float64{0, 1, 0, 0}, make([]float64, 4)); err != nil || math.Abs(got-2.5) > 1e-4 {
		t.Errorf("got %g (%v), want 2.5", got, err)
	}
}
