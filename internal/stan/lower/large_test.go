package lower_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/internal/base/turns"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/lower"
)

// largeProgram has more products of data and coefficients than sharing remembers.
func largeProgram(rows int, model string) string {
	return fmt.Sprintf(`transformed data {
  int N = %d; array[N] int g = discrete_range_rng(rep_array(1, N), 20);
  matrix[N, 6] X = to_matrix(normal_rng(zeros_vector(6 * N), 1), N, 6);
  for (n in 1:N) X[n, 2] = bernoulli_rng(0.5);
  vector[N] x = X[, 1]; array[N] real y = normal_rng(x, 1); array[N] int z = bernoulli_logit_rng(x);
}
parameters { vector[20] a; vector[6] b; real<lower=0> s; }
model { %s }`, rows, model)
}

// withIdleCores returns a context that holds one core of a pool, and may borrow n more.
func withIdleCores(t *testing.T, n int) context.Context {
	ctx, leave := turns.Join(turns.WithPool(t.Context(), n+1))
	t.Cleanup(leave)
	if err := turns.Of(ctx).Pass(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx
}

func TestBorrowedCoresChangeNoResult(t *testing.T) {
	if testing.Short() {
		t.Skip("only large programs have shards")
	}
	for _, model := range []string{ // atan makes few rows worth another core
		"for (n in 1:N) { real mu = a[g[n]]; for (k in 1:6) mu += X[n, k] * b[k]; y[n] ~ student_t(4, atan(mu), s); }",
		"vector[N] mu = X * b; for (n in 1:N) if (z[n]) y[n] ~ normal(atan(mu[n]), s); else target += normal_lccdf(y[n] | mu[n], s);",
		"vector[N] p = softmax(X * b); y ~ logistic(atan(N * p), s); z ~ bernoulli_logit(a[g] + sum(p .* x));",
		"vector[N] v; v[1] = s; for (n in 2:N) v[n] = s + square(y[n - 1] - b[1]) / 9 + inv_logit(b[2]) * v[n - 1]; y ~ normal(b[1], atan(v));",
	} {
		program := largeProgram(60000, model)
		m, ctx := bind(t, program, "", 0), withIdleCores(t, 3)
		alone, helped := m.NewDensity(verifying(t), true), m.NewDensity(ctx, true)
		x := randomPoint(rand.New(rand.NewPCG(1, 2)), m.Dim())
		want := evaluate(t, alone, x)
		for range 5 {
			got := evaluate(t, helped, x)
			if !slices.Equal(got, want) {
				t.Fatalf("%s: got\n%v, want\n%v", model, got, want)
			}
		}
		plain := evaluate(t, bind(t, program, "", graph.AllPasses).NewDensity(t.Context(), true), x)
		if !agree(want, plain, 1e-9) {
			t.Errorf("%s: got\n%v, but the interpreter gives\n%v", model, want, plain)
		}
		gradient := make([]float64, len(x))
		if testing.AllocsPerRun(1, func() { _, _ = helped.Gradient(x, gradient) }) == 0 {
			t.Errorf("%s: no goroutine was started", model)
		}
		idle := turns.Of(ctx).Borrow(4)
		if idle < 3 {
			t.Errorf("%s: only %d of 3 cores were given back", model, idle)
		}
	}
}

func TestShardsReportTheFirstFailure(t *testing.T) {
	m := bind(t, largeProgram(60000, "for (n in 1:N) y[n] ~ student_t(4, X[n] * b, s + 9000.5 - n);"), "", 0)
	x := make([]float64, m.Dim())
	_, err := m.NewDensity(withIdleCores(t, 3), true).Gradient(x, slices.Clone(x))
	if err == nil || !strings.Contains(err.Error(), "but is -0.5") {
		t.Errorf("got %v, want the scale of row 9002", err)
	}
}

func TestLongLoopsAndDensitiesAreCompiledInBatches(t *testing.T) {
	lower.SetBatchNodes(t, 1<<14)
	const slow = "real m = b[1] * x[n]; for (k in 1:4) m = tanh(m + c * x[n]);"
	loop := func(round string) string { return "for (n in 1:N) { " + slow + round + " }" }
	for _, c := range []struct {
		model   string
		batched bool
		failure string
	}{
		{loop("if (z[n]) y[n] ~ normal(m, s); else target += normal_lccdf(y[n] | m, s);") + "c = 0;", true, ""},
		{loop("y[n] ~ normal(m, s + 3800.5 - n);"), true, "normal: "},
		{loop("y[n] ~ normal(m, s); c *= 0.9999;"), false, ""},
		{"y ~ student_t(3 + s, c - 2 * (X * b), exp(mean(b) * x / 9));", true, ""},
		{"target += bernoulli_logit_lpmf(z | x .* (X * b[1:6]) + c);", true, ""},
		{"y ~ normal(X * b, s + x);", true, "normal: "},
		{"y ~ normal(X * b - reverse(x), s);", false, ""},
		{"vector[N] mu = c + X * b; vector[N] scale = s * exp(mu / 9); y ~ logistic(mu, scale); b ~ normal(0, s);", true, ""},
		{"vector[N] mu = X * b; y ~ logistic(mu - mean(mu), s);", false, ""},
		{"vector[N] mu = X * b; y ~ logistic(mu, s); target += mu[1];", false, ""},
		{"y ~ normal(a[g], s);", false, ""},
		{"target += normal_lccdf(y | X * b, 9);", false, ""},
	} {
		program, programs := largeProgram(4500, "real c = 2 * s; "+c.model+" target += c;"), 0
		ctx := graph.WithInspector(t.Context(), func(s graph.Snapshot) {
			if s.Pass == "emit" {
				programs++
			}
		})
		d, interpreter := bind(t, program, "", 0).NewDensity(ctx, true), bind(t, program, "", graph.AllPasses).NewDensity(t.Context(), true)
		x := randomPoint(rand.New(rand.NewPCG(1, 2)), d.Dim())
		if programs > 2 != c.batched {
			t.Errorf("%s: %d programs were compiled", c.model, programs)
		}
		if c.failure == "" {
			if !agree(evaluate(t, d, x), evaluate(t, interpreter, x), 1e-10) {
				t.Errorf("%s: got %v, but the interpreter gives %v", c.model, evaluate(t, d, x), evaluate(t, interpreter, x))
			}
			continue
		}
		_, got := d.Gradient(x, slices.Clone(x))
		_, want := interpreter.Gradient(x, slices.Clone(x))
		if want == nil || !strings.Contains(want.Error(), c.failure) || fmt.Sprint(got) != want.Error() {
			t.Errorf("%s: got %v, want %v", c.model, got, want)
		}
	}
}
