package solve_test

import (
	"encoding/json"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/infer/sampler"
	"github.com/mixwell/mixwell/internal/stan/lower"
)

func density(tb testing.TB, text string) (sampler.Density, error) {
	program, err := lower.Compile(&source.File{Name: "solvers.stan", Text: text}, nil)
	if err != nil {
		tb.Fatal(err)
	}
	model, err := program.Bind(tb.Context(), nil, lower.Options{})
	if err != nil {
		return nil, err
	}
	return model.NewDensity(tb.Context(), true), nil
}

type reference struct {
	At, Gradient []float64
	LP           float64
}

func readReference(tb testing.TB) (text string, want reference) {
	program, err := os.ReadFile("testdata/solvers.stan")
	if err != nil {
		tb.Fatal(err)
	}
	values, err := os.ReadFile("testdata/solvers.json")
	if err == nil {
		err = json.Unmarshal(values, &want)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return string(program), want
}

func TestSolversMatchCmdStan(t *testing.T) {
	const tolerance = 1e-7 // both sides solve to about 1e-10 a step
	text, want := readReference(t)
	// A loop on a parameter sends the whole model to the interpreter.
	for _, text := range []string{text, strings.Replace(text, "  target +=", "  while (u[1, 1] > 100) { } target +=", 1)} {
		d, err := density(t, text)
		if err != nil {
			t.Fatal(err)
		}
		grad := make([]float64, d.Dim())
		for _, at := range [][]float64{make([]float64, d.Dim()), want.At} {
			if _, err := d.Gradient(at, grad); err != nil {
				t.Fatal(err)
			}
		}
		lp, _ := d.Gradient(want.At, grad)
		for i, got := range append(grad, lp) {
			w := append(want.Gradient, want.LP)[i]
			if math.IsNaN(got) || math.Abs(got-w) > tolerance {
				t.Errorf("value %d is %.10g, want %.10g", i, got, w)
			}
		}
	}
}

func TestSolversRefuseBadCalls(t *testing.T) {
	const functions = `functions {
  vector grow(real t, vector y, real k) { return k * y; }
  vector twice(real t, vector y, real k) { return append_row(y, y); }
  vector picky(real t, vector y, real k) { if (t > 0.5) reject("too late"); return y; }
  vector rootless(vector y, real k) { return y .* y + k; }
  real pole(real x, real xc, real k) { return k / x; }
} parameters { real k; } model { target += `
	for call, want := range map[string]string{
		"ode_rk45(grow, [1]', 0, {2, 1}, k)[1]":                  "in order",
		"ode_rk45(grow, [1]', 1, {1}, k)[1]":                     "later than the initial time",
		"ode_rk45(grow, [log(k - 1)]', 0, {1}, k)[1]":            "initial state",
		"ode_rk45(twice, [1]', 0, {1}, k)[1]":                    "returned 2 values",
		"ode_rk45(picky, [1]', 0, {1}, k)[1]":                    "too late",
		"ode_bdf_tol(grow, [1]', 0, {1}, -1, 1e-6, 100, k)[1]":   "tolerance",
		"ode_rk45_tol(grow, [1]', 0, {50}, 1e-9, 1e-9, 5, k)[1]": "limit of steps",
		"solve_newton(rootless, [1]', k)":                        "solve_newton: no root",
		"integrate_1d_double_exponential(pole, 0, 1, k)":         "did not reach its tolerance",
		"integrate_1d_double_exponential(pole, 3, k, k)":         "lower limit",
		"ode_rk45(grow, rep_vector(1, 0), 0, {1}, k)[1]":         "at least one state",
		"ode_rk45(grow, rep_vector(1, 100000), 0, {1}, k)[1]":    "limit",
	} {
		d, err := density(t, functions+call+"; }")
		if err == nil {
			_, err = d.Gradient([]float64{1}, make([]float64, 1))
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", call, err, want)
		}
	}
}

func BenchmarkSolvers(b *testing.B) {
	text, want := readReference(b)
	d, err := density(b, text)
	grad := make([]float64, len(want.At))
	b.ReportAllocs()
	for err == nil && b.Loop() {
		_, err = d.Gradient(want.At, grad)
	}
	if err != nil {
		b.Fatal(err)
	}
}
