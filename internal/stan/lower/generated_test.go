package lower_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// generator writes random programs out of the shapes that the passes look for:
// linear predictors, repeated rows, shared scales, recurrences and branches.
type generator struct{ *rand.Rand }

func (g generator) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

// fill replaces each E in a template by a random expression.
func (g generator) fill(template string, depth int) string {
	parts := strings.Split(template, "E")
	for i := range parts[1:] {
		parts[i] += g.expression(depth)
	}
	return strings.Join(parts, "")
}

func (g generator) expression(depth int) string {
	if depth == 0 || g.IntN(5) == 0 {
		return g.oneOf("a", "s", "b[2]", "u[group[n]]", "x[n]", "flag[n]", "X[n] * b", "y[n]", "z[n]", "w[n]",
			"w[max(1, n - 1)]", "total / 9", "0.7", "b[1] * x[n]", "M[group[n], 2]", "z[N + 1 - n]")
	}
	return "(" + g.fill(g.oneOf("E + E", "E + E", "E - E", "E * E", "-E", "2.5 * E", "E / 3.0", "E / s", "s * E", "flag[n] * E",
		"tanh(E)", "log1p_exp(E)", "inv_logit(E)", "square(tanh(E))", "sqrt(1 + square(E))", "square(sqrt(exp(tanh(E))))", "log(exp(tanh(E)))", "log_sum_exp(E, E)",
		"log_sum_exp([E, E, E])", "fmin(E, E)", "E > 0.123 ? E : E", "flag[n] ? E : E", "root(E)", "first_above(E, b)", "series(E)",
		"u[1 + (E > 0.3) + (E > -0.4)]", "X[n - (n > 1) * (E > 0.1), 1 + (E > 0.2)]", "z[n - (n > 1) * (E > 0.1)]", "M[{3, 1 + (E > 0.1)}, 2]' * x[1:2]"), depth-1) + ")"
}

func (g generator) statement(depth int) string {
	if depth > 0 && g.IntN(3) == 0 {
		return fmt.Sprintf(g.fill(g.oneOf(
			"if (flag[n]) { %s } else { %s }", "if (E > 0.21) { %s } else { %s }",
			"if (E < 0.17 && E > -0.61) { %s continue; } %s", "for ("+string(rune('i'+depth))+" in 1:2) { %s if (E > 0.43) break; %s }",
		), 1), g.statement(depth-1), g.statement(depth-1))
	}
	return g.fill(g.oneOf("y[n] ~ normal(E, s);", "y[n] ~ normal(a + X[n] * b + u[group[n]], s);", "y[n] ~ normal(a + b[1] * flag[n], 1 + x[n]^2);",
		"y[n] ~ normal(X[n] * b, exp(u[group[n]]));", "y[n] ~ student_t(1 + s, E, s);", "flag[n] ~ bernoulli_logit(E);",
		"target += E;", "target += log_sum_exp(-square(y[n] - b * E));", "target += -square(E) / (2 * s^2);", "w[n] = tanh(E);", "total = tanh(E);", "total += 0.1 * tanh(E);",
		"total = log_sum_exp(total - 1 + tanh(E), tanh(E));", "total = log_sum_exp({tanh(E) + total, total - 2, -1}) - 1.5;",
		"w[1 + (E > 0.05)] = tanh(E);"), 2)
}

func (g generator) program(rows int) string {
	var model strings.Builder
	for range 1 + g.IntN(3) {
		fmt.Fprintf(&model, "  for (n in 1:N) { %s %s }\n", g.statement(2), g.statement(1))
		model.WriteString(g.oneOf("", "", "y ~ normal(X * b + a, s);", "y ~ normal(u[group] + w, 2);", "target += -dot_self(y - X * b) / s;",
			"z ~ normal(w, s);", "y[1:8] ~ normal(a + band * z, s);", "target += sum(tanh(band * w));", "target += sin(x' * (y - X * b) / N) + sum(tanh(X * b));", "target += sum(tanh(X * M[1:3]));", "target += a * sum(w .* z);",
			"y[1:8] ~ multi_normal(w[1:8], add_diag(tcrossprod(M[{1, 2, 3, 1, 2, 3, 1, 2}]), s));") + "\n")
	}
	return fmt.Sprintf(`functions {
  real root(real x) { if (x > 0.11) return sqrt(x); if (x < -0.13) return log(-x); return x; }
  real series(real x) { real term = inv_logit(x); real sum = 0; int k = 0; while (term > 0.0213) { k += 1; term /= k; if (k == 3) continue; sum += term; } return sum + k; }
  real first_above(real x, vector v) { for (t in v) if (t > x + 0.07) return t * x; return x / 2; }
}
transformed data {
  int N = %d; int J = %d;
  vector[N] x; vector[N] y; matrix[N, 3] X; array[N] int group; array[N] int flag; matrix[8, N] band = rep_matrix(0, 8, N);
  for (n in 1:N) {
    x[n] = round(normal_rng(0, 1) * %s) / 3; y[n] = round(normal_rng(0, 1) * 50) / 49;
    group[n] = discrete_range_rng(1, J); flag[n] = bernoulli_rng(0.4);
    X[n] = [normal_rng(0, 1), flag[n], x[n]];
    if (n <= rows(band)) band[n, discrete_range_rng(1, N)] = x[n];
  }
}
parameters { real a; real<lower=0> s; vector[3] b; vector[J] u; vector[N] z; matrix[J, 2] M; }
model {
  vector[N] w = rep_vector(0.2, N); real total = 0;
%s  target += total;
}`, rows+g.IntN(56), 3+g.IntN(4), g.oneOf("1", "7"), &model)
}

// verifying returns a context in which the graph is verified between all passes.
func verifying(t *testing.T) context.Context {
	return graph.WithInspector(t.Context(), func(s graph.Snapshot) {
		if err := s.Verify(); err != nil {
			t.Fatal(err)
		}
	})
}

func seeds(n uint64) uint64 {
	if testing.Short() {
		return n / 8
	}
	return n
}

func TestGeneratedProgramsAgreeWithTheInterpreter(t *testing.T) {
	for seed := range seeds(40) {
		g := generator{rand.New(rand.NewPCG(seed, 1))}
		program := g.program(8)
		interpreter := bind(t, program, "", graph.AllPasses).NewDensity(t.Context(), true)
		points := [][]float64{randomPoint(g.Rand, interpreter.Dim()), randomPoint(g.Rand, interpreter.Dim())}
		settings := []graph.Passes{0, graph.AllPasses &^ graph.Static}
		for pass := graph.Share; pass < graph.AllPasses; pass <<= 1 {
			settings = append(settings, pass, graph.AllPasses&^graph.Static&^pass)
		}
		for _, without := range settings {
			d := bind(t, program, "", without).NewDensity(verifying(t), true)
			if d.Interpreted() {
				t.Fatalf("seed %d was not compiled:\n%s", seed, program)
			}
			for _, x := range slices.Repeat(points, 2) { // the first runs may find a while loop too short
				want := evaluate(t, interpreter, x)
				got := evaluate(t, d, x)
				if !agree(got, want, 1e-10) {
					t.Fatalf("seed %d without passes %b:\ngot  %v\nwant %v\n%s", seed, without, got, want, program)
				}
			}
			if without == 0 && !agree(evaluate(t, d, points[0]), finiteDifferences(t, d, points[0]), 1e-6) {
				t.Fatalf("seed %d: the gradient differs from finite differences:\n%s", seed, program)
			}
		}
	}
}

func TestTiledProgramsAgreeWithTheInterpreter(t *testing.T) {
	for seed := range seeds(8) {
		g := generator{rand.New(rand.NewPCG(seed, 3))}
		// An unknown index into w or z would be too many choices to compile.
		program := strings.NewReplacer("w[1 + (", "w[n] = 1; if (0) w[1 + (", "z[n - (", "y[n - (").Replace(g.program(3500))
		d := bind(t, program, "", 0).NewDensity(verifying(t), true)
		x := randomPoint(g.Rand, d.Dim())
		if d.Interpreted() || !agree(evaluate(t, d, x), evaluate(t, bind(t, program, "", graph.AllPasses).NewDensity(t.Context(), true), x), 1e-10) {
			t.Fatalf("seed %d (interpreted: %t):\n%s", seed, d.Interpreted(), program)
		}
	}
}

func TestCondensedTransformedParametersAgreeWithTheInterpreter(t *testing.T) {
	const program = `transformed data { vector[500] x = to_vector(normal_rng(zeros_vector(500), 1)); vector[500] y = 3 * x^2; }
parameters { vector[2] b; }
transformed parameters { vector[3] total = zeros_vector(3); for (n in 1:500) total[1 + n % 3] += x[n] * (y[n] - b[1] - b[2] * x[n]); }`
	var rows [2][5]float64
	for i, without := range []graph.Passes{0, graph.AllPasses} {
		if err := bind(t, program, "", without).NewWriter(t.Context(), nil).Write([]float64{0.3, -1.7}, rows[i][:]); err != nil {
			t.Fatal(err)
		}
	}
	if !agree(rows[0][:], rows[1][:], 1e-12) {
		t.Errorf("got %v, but the interpreter gives %v", rows[0], rows[1])
	}
}

func TestLongRecurrencesInLogSumExpAgreeWithTheInterpreter(t *testing.T) {
	for _, tc := range []struct {
		states               int
		scale, move, carried string
	}{
		{2, "9", "b[j] * k", "next"}, // the states are alike, so the totals grow fastest
		{4, "9", "b[j] * k", "next"},
		{3, "0.01", "b[j] * k", "next"},
		{3, "1", "j > k || j < k - 1 ? negative_infinity() : b[j]", "next"},
		{3, "1", "k == 2 ? negative_infinity() : b[j]", "next"},
		{3, "1", "b[j] * k", "next - log_sum_exp(next)"},
	} {
		program := fmt.Sprintf(`transformed data { int K = %d; array[1200] real y = normal_rng(zeros_vector(1200), 1); }
parameters { vector[K] mu; vector[K] b; }
model {
  vector[K] past = log(one_hot_vector(K, 1));
  for (t in 1:1200) {
    vector[K] next;
    for (k in 1:K) {
      vector[K] from;
      for (j in 1:K) from[j] = past[j] + (%s);
      next[k] = log_sum_exp(from) + normal_lpdf(y[t] | mu[k], %s);
    }
    past = %s;
  }
  target += log_sum_exp(past + mu);
}`, tc.states, tc.move, tc.scale, tc.carried)
		d := bind(t, program, "", 0).NewDensity(t.Context(), true)
		x := randomPoint(rand.New(rand.NewPCG(1, 4)), d.Dim())
		got, want := evaluate(t, d, x), evaluate(t, bind(t, program, "", graph.AllPasses).NewDensity(t.Context(), true), x)
		if !vec.AllFinite(want) || !agree(got, want, 1e-8) {
			t.Errorf("%+v: got %v, want %v", tc, got, want)
		}
	}
}
