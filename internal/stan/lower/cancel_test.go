package lower_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/lower"
)

// impatient is a context that is cancelled once it has been asked a number of times.
// Work that ends with its error has looked that often, which no clock is needed to tell.
type impatient struct {
	context.Context
	left int
}

func (c *impatient) Err() error {
	c.left--
	if c.left < 0 {
		return context.Canceled
	}
	return nil
}

const longFunctions = `functions {
  vector spin(real t, vector y, real k) { return [1e4 * k * y[2], -1e4 * y[1]]'; }
  vector held(real t, vector y, vector slope, real k) { return slope - spin(t, y, k); }
  vector creep(vector y, real k) { return exp(-k * y); }
  real ripple(real x, real xc, real k) { return sin(1e7 * k * x); }
  real tree(int depth, real x) { return depth == 0 ? x : tree(depth - 1, x) + tree(depth - 1, x); }
  real count(real x) { real n = 0; while (n < 1e6 * x) n += 1; return n; }
  matrix unit(real k) { return k * identity_matrix(100); }
  real counts(vector theta, real k) { return 3 * sum(theta) - k * sum(exp(theta)) - sum(log1p_exp(linspaced_vector(3000, 0, 1) * theta[1])); }
}
`

// Each evaluation takes from ten milliseconds to minutes if it is not stopped.
func TestLongEvaluationsNoticeCancellation(t *testing.T) {
	inModel := func(x string) string { return "parameters { real k; } model { target += " + x + "; }" }
	for _, text := range []string{
		inModel("ode_rk45(spin, [1, 0]', 0, {1000}, k)[1]"),
		inModel("dae(held, [1, 0]', [0, -1e4]', 0, {1000}, k)[1]"),
		inModel("solve_newton_tol(creep, [0]', 1e-3, 0, 100000, k)"),
		inModel("integrate_1d_double_exponential_tol(ripple, 0, 1, 1e-12, 0, 20, k)"),
		inModel("laplace_marginal(counts, (k,), 100, unit, (k,))"),
		inModel("hypergeometric_3F2({k, 1, 1}, {2, 1.001}, 1)"),
		inModel("count(k)"),
		inModel("tree(k > 0 ? 40 : 1, k)"),
		inModel("von_mises_lcdf(linspaced_vector(100000, -3, 3) | 0, k)"),
		"parameters { real k; } generated quantities { real x = count(k + uniform_rng(0, 1)); }",
		"parameters { real k; } generated quantities { real x = sum(gamma_rng(rep_vector(k, 300000), 1)); }",
		"transformed data { real x = tree(40, 1); }",
		"transformed data { real x = sum(lgamma(linspaced_vector(1000000, 1, 2))); }",
	} {
		program, err := lower.Compile(&source.File{Name: "m.stan", Text: longFunctions + text}, nil)
		if err != nil {
			t.Fatal(err)
		}
		ctx := &impatient{t.Context(), 100}
		m, err := program.Bind(ctx, nil, lower.Options{})
		if err == nil && m.Dim() > 0 {
			if err := m.Prepare(t.Context()); err != nil {
				t.Fatalf("%s: %v", text, err)
			}
			ctx.left = 100
			if _, err = m.NewDensity(ctx, true).Gradient([]float64{1}, []float64{0}); err == nil {
				err = m.NewWriter(ctx, rand.New(rand.NewPCG(1, 2))).Write([]float64{1}, make([]float64, len(m.Columns())))
			}
		}
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v after %d looks at the context", text, err, 100-ctx.left)
		}
	}
}
