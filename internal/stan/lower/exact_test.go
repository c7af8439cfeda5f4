package lower_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/mixwell/mixwell/internal/engine/graph"
)

// Each expression is 1 if it is computed as written, with z[n] = n. The smooth term
// makes the same quotient a candidate for the passes.
func TestJumpsSeeValuesAsWritten(t *testing.T) {
	const rows = 200
	for _, expression := range []string{
		"floor(z[n] / n)", "ceil(z[n] / n)", "trunc(z[n] / n)", "round(z[n] / (2 * n))", "1 - ceil(z[n] / n - 1)",
		"z[n] / n >= 1", "z[n] / n == 1", "!(z[n] / n < 1)", "!(z[n] / n - 1)", "z[n] / n - 1 ? 0 : 1", "same(z[n] / n, 1)",
		"step(z[n] / n - 1)", "1 - int_step(1 - z[n] / n)", "1 + n * fmod(z[n] / n, 1)", "1 + sqrt(z[n] / n - floor(z[n] / n))",
		"floor(sqrt(z[n] / n))", "floor(exp(z[n] / n - 1))", "floor(mean(rep_vector(z[n], 49))) / n",
		"z[n] * 0.1 * 3 == n * 0.1 * 3", "z[n] + 0.1 + 0.2 == n + 0.1 + 0.2", "z[n] * 0.1 - 0.3 * z[1] == n * 0.1 - 0.3",
		"1 + floor(pow(z[n], 5)) - pow(n, 5)", "pow(2, z[n]) == pow(2, n)", "1 + floor(log(z[n]) / log(n + 0.0 + (n == 1))) - (n > 1)",
		"1 + floor(log2(pow(2, z[n]))) - n", "floor(cbrt(z[n] ^ 3)) / n", "1 + floor(pow(z[n] ^ 2, 0.5 * z[1])) - n",
		"1 + rank({z[n] / n, 1}, 2)", "sort_indices_asc({1, z[n] / n})[1]", "sort_indices_asc({z[n] / n, 1})[1]",
		"exp(uniform_lpdf(1 | 0, z[n] / n))", "exp(pareto_lpdf(z[n] / n | 1, 1))",
		"exp(poisson_lpmf(0 | 1 - z[n] / n))", "exp(bernoulli_lpmf(0 | z[n] / n - 1))",
		"1 + sqrt(1 - fmin(2 * z[n], n) / n)", "1 + sqrt(fmin(2 * z[n], n) * 0.1 - n * 0.1)",
		"1 + sqrt(0.1 * z[n] - 0.1 * z[n])",
	} {
		program := fmt.Sprintf(`functions {
  int same(real x, real y) { if (x == y) return 1; return 0; }
}
parameters { vector[%d] z; }
model { for (n in 1:size(z)) target += (%s) + 0 * (z[n] / n); }
generated quantities { vector[%[1]d] one; for (n in 1:size(z)) one[n] = %[2]s; }`, rows, expression)
		z := make([]float64, rows)
		for i := range z {
			z[i] = float64(i + 1)
		}
		for _, without := range []graph.Passes{0, graph.Vectorize, graph.AllPasses} {
			m := bind(t, program, "", without)
			if lp, err := m.NewDensity(t.Context(), true).Gradient(z, slices.Clone(z)); err != nil || !(math.Abs(lp-rows) < 1e-9) {
				t.Errorf("%s without passes %b: the sum is %.17g (%v), want %d", expression, without, lp, err, rows)
			}
			for name, got := range draw(t, m, z) {
				if name[0] == 'o' && !(math.Abs(got-1) < 1e-12) {
					t.Errorf("%s without passes %b: %s is %.17g", expression, without, name, got)
					break
				}
			}
		}
	}
}

func TestValueOnItsBoundIsAccepted(t *testing.T) {
	for _, declaration := range []string{
		"real<lower=1> r = z / 49;", "real<lower=0, upper=0> r = z / 49 - 1;", "real<lower=z / z> r = z / 49;", "real<upper=0> r = 1 - z / 49;",
	} {
		m := bind(t, "parameters { real z; } transformed parameters { "+declaration+" } model { target += r; }", "", 0)
		d := m.NewDensity(t.Context(), true)
		for range 20 { // past the interpreter's answers
			evaluate(t, d, []float64{49})
		}
		draw(t, m, []float64{49})
		if _, err := d.Gradient([]float64{49 - 1e-11}, []float64{0}); err == nil {
			t.Errorf("%s: a value just outside was accepted", declaration)
		}
	}
}

// A row at which the mean is constant adds nothing to the gradient of its parameters.
func TestRowOnAnEdgeLeavesTheGradientFinite(t *testing.T) {
	for _, mean := range []string{
		"sqrt(2 * a * t[n])", "(a * t[n]) ^ 0.5", "cbrt(a * t[n])", "(a * t[n]) ^ b", "exp(b * log(a * t[n]))", "exp(b * log(t[n]))", "exp(-a / t[n])",
		"distance([a * t[n], b]', [0, b]')", "hypot(a * t[n], b * t[n])", "norm2([a, b] * t[n])", "sqrt(fmax(0, a * t[n] - 1e-3))",
		"asin(exp(-a * t[n]))", "1 / (1 + (a / t[n]) ^ b)", "inv_logit(b * log(t[n] / a))", "sqrt([t[n], 2 * t[n]] * [a, b]')",
		"lognormal_cdf(a * t[n] | 0, b)", "weibull_cdf(a * t[n] | b, 1)", "loglogistic_cdf(a * t[n] | 1, b)", "inv_gamma_cdf(a * t[n] | b, 1)",
		"exp(log_diff_exp(gamma_lcdf(a * t[n] | b, 1), gamma_lcdf(0 * a | b, 1)))",
	} {
		density := func(first int, without graph.Passes) []float64 {
			program := fmt.Sprintf(`transformed data { vector[41] t = linspaced_vector(41, 0, 4); }
parameters { real<lower=0> a, b; } model { for (n in %d:41) 0.7 ~ normal(%s, 1); }`, first, mean)
			d, last := bind(t, program, "", without).NewDensity(t.Context(), true), []float64{}
			for range 20 { // past the interpreter's answers
				last = evaluate(t, d, []float64{0.3, -0.2})
			}
			return last[:2]
		}
		for _, without := range []graph.Passes{0, graph.AllPasses} {
			got, want := density(1, without), density(2, 0)
			if !agree(got, want, 1e-11) {
				t.Errorf("%s without passes %b: got %v, want %v", mean, without, got, want)
			}
		}
	}
}
