package lower_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/lower"
)

func TestRefusalsNamePlaceAndCause(t *testing.T) {
	for _, tc := range []struct{ program, data, want string }{
		{"data { int N; int K; }", `{"n": 1}`, `did you mean "n"`},
		{"data { vector[3] y; }", `{"y": [1, 2]}`, "y is declared of size 3, but the value given is of size 2"},
		{"data { matrix[2, 3] X; }", `{"X": [[1, 2], [3, 4], [5, 6]]}`, "of size 2 × 3, but the value given is of size 3 × 2"},
		{"data { array[2] int k; }", `{"k": [1, 2.5]}`, "k[2] is 2.5"},
		{"data { int K; array[2, 2] int<lower=1, upper=K> g; }", `{"K": 3, "g": [[1, 2], [4, 3]]}`, "g[2,1] is 4, above 3"},
		{"data { simplex[2] p; }", `{"p": [0.5, 0.6]}`, "must be 1, but is 1.1"},
		{"data { cov_matrix[2] S; }", `{"S": [[1, 2], [2, 1]]}`, "positive definite"},
		{"data { int N; vector[N] y; }", `{"N": -1}`, "a size must be at least 0"},
		{"transformed data { int k = 1 %/% 0; }", "", "division by zero"},
		{"transformed data { while (1) {} }", "", "went round more than"},
		{"functions { real f(real x) { return f(x + 1); } } transformed data { real x = f(1); }", "", "nested more than"},
		{"transformed data { array[100000, 100000] real x; }", "", "past the limit"},
		{"transformed data { real x = sum(rep_matrix(0, 2000000000, 2000000000)); }", "", "past the limit"},
		{"transformed data { vector[2] v = [1, 2, 3]'; }", "", "the left side has size 2, the right side 3"},
		{`transformed data { reject("no ", [1.5, 2]); }`, "", "no [1.5,2]"},
		{"parameters { vector[2] v; }\nmodel { v[3] ~ normal(0, 1); }", "", "m.stan:2:9: index 3 is out of range"},
		{"parameters { real a; } model { -1 ~ poisson(exp(a)); }", "", "poisson"},
		{"parameters { real a; }\ngenerated quantities { vector[2] v; v[0] = a; }", "", "m.stan:2:37: index 0"},
		{"parameters { simplex[0] p; }", "", "cannot have size 0"},
	} {
		m, err := tryBind(t, tc.program, tc.data, lower.Options{})
		if err == nil {
			err = m.Prepare(t.Context())
		}
		_, located := errors.AsType[*source.Error](err)
		if !located || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: got %v, want an error with %q", tc.program, err, tc.want)
		}
	}
}

func TestRejectionsGiveTheFirstCause(t *testing.T) {
	const program = `parameters { real a; vector[20] s; }
model {
  if (a > 5) reject("a is too large: ", a);
  for (n in 1:20) target += normal_lpdf(1 | a, s[n]);
  if (a < -5) fatal_error("stop at ", a);
  target += exponential_lpdf(a | 1);
}`
	for _, without := range []graph.Passes{0, graph.AllPasses} {
		d := bind(t, program, "", without).NewDensity(t.Context(), true)
		for _, tc := range []struct {
			a, s float64
			line int
			text string
		}{{6, -1, 3, "a is too large: 6"}, {-1, -2, 4, "but is -2"}, {-1, 1, 6, "exponential"}, {math.NaN(), 1, 4, "NaN"}, {-6, 1, 0, "stop at -6"}} {
			x := randomPoint(rand.New(rand.NewPCG(1, 1)), 21)
			for i := range x {
				x[i] += 2
			}
			x[0], x[13] = tc.a, tc.s
			_, err := d.Gradient(x, make([]float64, 21))
			line := 0
			if r, ok := errors.AsType[*lower.Rejection](err); ok {
				line = r.Span.Line()
			}
			if err == nil || line != tc.line || !strings.Contains(err.Error(), tc.text) {
				t.Errorf("a = %v, s = %v: got %v, want %q rejected on line %d", tc.a, tc.s, err, tc.text, tc.line)
			}
		}
	}
}

func TestBranchNotTakenIsHarmless(t *testing.T) {
	m := bind(t, `parameters { real x; } model {
  real y = x;
  if (x > 0) { y = sqrt(x); y = log(y); 1 ~ poisson(x); target += sum(cholesky_decompose(x * identity_matrix(9))); }
  target += 3 * y + (x > 0 && log(x) > 1 ? log(x) : x);
}`, "", 0)
	d := m.NewDensity(t.Context(), true)
	got := evaluate(t, d, []float64{-2})
	if d.Interpreted() || !agree(got, []float64{4, -8}, 0) {
		t.Errorf("got %v (interpreted: %t), want [4 -8]", got, d.Interpreted())
	}
}

func TestGradientAllocatesNothing(t *testing.T) {
	for seed := range uint64(10) {
		g := generator{rand.New(rand.NewPCG(seed, 2))}
		d := bind(t, g.program(8), "", 0).NewDensity(t.Context(), true)
		x, gradient := randomPoint(g.Rand, d.Dim()), make([]float64, d.Dim())
		for range 60 {
			evaluate(t, d, x) // lets a while loop find its number of rounds
		}
		n := testing.AllocsPerRun(3, func() { _, _ = d.Gradient(x, gradient) })
		if n > 0 {
			t.Errorf("seed %d: %v allocations", seed, n)
		}
	}
}

func TestNormalLikelihoodCostsTheSameForAnyN(t *testing.T) {
	cost := func(n int, likelihood string) int {
		return bind(t, fmt.Sprintf(`transformed data {
  int N = %d; vector[N] y; matrix[N, 2] X; array[N] int g;
  for (n in 1:N) { y[n] = normal_rng(0, 1); X[n] = [normal_rng(0, 1), bernoulli_rng(0.5)]; g[n] = 1 + n %% 7; }
}
parameters { vector[7] a; vector[2] b; real<lower=0> s; } model { %s }`, n, likelihood), "", 0).NewDensity(t.Context(), true).Cost()
	}
	for _, likelihood := range []string{
		"y ~ normal(a[1] + X * b, s);",
		"vector[N] mu = X * b; y ~ normal(mu + mean(y - mu) * a[1], s);",
		"for (n in 1:N) y[n] ~ normal(a[g[n]] + b[1] * X[n, 1] + b[2] * X[n, 2], s);",
		"target += -dot_self(y - X * b) / (2 * s^2) - N * log(s);",
		"for (n in 1:N) y[n] ~ normal(a[1] + b[1] * round(3 * X[n, 1]) + b[2] * X[n, 2], s);",
	} {
		small, large := cost(200, likelihood), cost(4000, likelihood)
		if large > small*3/2 {
			t.Errorf("%s costs %d for 200 rows and %d for 4000", likelihood, small, large)
		}
	}
}

func TestCollapsedSquaresKeepTheirDigits(t *testing.T) {
	const program = `transformed data { vector[50] x = linspaced_vector(50, 1e7, 1e7 + 1); vector[50] y = 2 * x + sin(40 * x); }
parameters { real a; real b; } model { y ~ normal(a + b * x, 1); }`
	at := []float64{0.25, 2}
	got, want := evaluate(t, bind(t, program, "", 0).NewDensity(t.Context(), true), at), evaluate(t, bind(t, program, "", graph.AllPasses).NewDensity(t.Context(), true), at)
	if !agree(got[2:], want[2:], 1e-7) { // the normal equations would lose every digit
		t.Errorf("log density %v, want %v", got[2], want[2])
	}
}

func TestInitializeInvertsEveryTransform(t *testing.T) {
	m := bind(t, readFile(t, "constraints.stan"), "", 0)
	want := draw(t, m, randomPoint(rand.New(rand.NewPCG(3, 3)), m.Dim()))
	values := data.Set{}
	for _, v := range m.Variables() {
		if v.Name == "pairs" || v.Name == "waves" || v.Name == "points" {
			continue
		}
		given := data.Value{Dims: v.Dims}
		for i := range v.Size {
			name, rest := "", i
			for d := len(v.Dims) - 1; d >= 0; d-- {
				name, rest = fmt.Sprint(",", rest%v.Dims[d]+1, name), rest/v.Dims[d]
			}
			if name != "" {
				name = "[" + name[1:] + "]"
			}
			given.Reals = append(given.Reals, want[v.Name+name])
		}
		values[v.Name] = given
	}
	x := make([]float64, m.Dim())
	if err := m.Initialize(values, x); err != nil {
		t.Fatal(err)
	}
	for name, got := range draw(t, m, x) {
		base, _, _ := strings.Cut(name, "[")
		if _, given := values[base]; given && math.Abs(got-want[name]) > 1e-12 {
			t.Errorf("%s = %v, want %v", name, got, want[name])
		}
	}
	if err := m.Initialize(data.Set{"low": data.Real(1)}, x); err == nil || !strings.Contains(err.Error(), "edge") {
		t.Errorf("a value on its bound gave %v", err)
	}
}

func TestExplain(t *testing.T) {
	for program, want := range map[string]string{
		"parameters { real a; } model { a ~ normal(0, 1);\na ~ uniform(2, 3); }": "m.stan:2:1: this statement adds -Inf to the log density, with a = 0",
		"parameters { real a; } model { target += cbrt(a); }":                    "with respect to a is +Inf",
		"parameters { real a; } model { 1 ~ normal(0, a); }":                     "but is 0",
	} {
		if err := bind(t, program, "", 0).Explain(t.Context(), []float64{0}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPrintKeepsItsOrder(t *testing.T) {
	var out strings.Builder
	m, err := tryBind(t, `transformed data { print("data ", {1, 2}, (3, 4i)); } parameters { real a; }
generated quantities { for (i in 1:3) { if (a > i) print("above ", i); else print([a, i]); print("next"); } }`, "", lower.Options{Print: &out})
	if err != nil {
		t.Fatal(err)
	}
	draw(t, m, []float64{1.5})
	want := "data [1,2](3,(0,4))\nabove 1\nnext\n[1.5,2]\nnext\n[1.5,3]\nnext\n"
	if out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestRandomIndicesAndLoops(t *testing.T) {
	m := bind(t, `generated quantities {
  int z = categorical_rng([0.2, 0.8]');
  real picked = [10, 20][z];
  array[2] int counts = {0, 0};
  counts[z] += 1;
}`, "", 0)
	loops := bind(t, "generated quantities { int tries = 1; while (bernoulli_rng(0.75)) tries += 1; }", "", 0)
	rng, row, ones, tries := rand.New(rand.NewPCG(5, 5)), make([]float64, 4), 0.0, 0.0
	w, v := m.NewWriter(t.Context(), rng), loops.NewWriter(t.Context(), rng)
	const n = 4000
	for range n {
		if err := w.Write(nil, row); err != nil || row[1] != 10*row[0] || row[int(row[0])+1] != 1 || row[2]+row[3] != 1 {
			t.Fatalf("row %v, error %v", row, err)
		}
		ones += row[2]
		if err := v.Write(nil, row); err != nil {
			t.Fatal(err)
		}
		tries += row[0]
	}
	if math.Abs(ones/n-0.2) > 0.03 || math.Abs(tries/n-4) > 0.25 {
		t.Errorf("share of ones %v, want 0.2; mean tries %v, want 4", ones/n, tries/n)
	}
}

func TestCall(t *testing.T) {
	p, err := lower.Compile(&source.File{Name: "m.stan", Text: `functions {
  int twice(int x) { return 2 * x; }
  real twice(real x) { return 2 * x + 0.25; }
  tuple(vector, int) twice(matrix m, vector x) { return (2 * m * x, rows(m)); }
}`}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for arguments, want := range map[string]string{
		`{"x": 2}`: "4", `{"x": 2.5}`: "5.25", `{"x": [1, 1], "m": [[1, 2], [3, 4]]}`: `{"1":[6,14],"2":2}`,
		`{"y": 1}`: "no value was given for the argument x", `{"x": [1, 2]}`: "of size 2",
	} {
		set, err := data.Read("a.json", []byte(arguments))
		if err != nil {
			t.Fatal(err)
		}
		result, err := p.Call(t.Context(), "twice", set, lower.Options{})
		if err != nil {
			if !strings.Contains(err.Error(), want) || len(want) < 5 {
				t.Errorf("%s: got %v, want %s", arguments, err, want)
			}
		} else if got, _ := json.Marshal(result); string(got) != want {
			t.Errorf("%s: got %s, want %s", arguments, got, want)
		}
	}
}

func TestCancelEndsALongLoop(t *testing.T) {
	p, err := lower.Compile(&source.File{Text: "transformed data { for (i in 1:2000000000) {} }"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := p.Bind(ctx, nil, lower.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestLoopsOfUnknownLength(t *testing.T) {
	const program = `functions {
  real halvings(real x) { real y = x; int n = 0; while (y > 1) { y /= 2; n += 1; } return n * y; }
  real first_past(real x) { for (k in 1:100000) { if (k * k > x) return k * x; if (k > 4000) break; } return x; }
}
parameters { vector[3] u; } model { for (x in u) target += halvings(exp(x)) + first_past(exp(x)) * 1e-9; }`
	compiled, interpreted := bind(t, program, "", 0).NewDensity(t.Context(), true), bind(t, program, "", graph.AllPasses).NewDensity(t.Context(), true)
	if compiled.Interpreted() {
		t.Error("the loops were not compiled")
	}
	r := rand.New(rand.NewPCG(4, 4))
	for i := range 1500 { // long enough to climb to more rounds and come back down
		x := randomPoint(r, 3)
		if i < 40 {
			x[0] += float64(i) / 4
		}
		got, want := evaluate(t, compiled, x), evaluate(t, interpreted, x)
		if !agree(got, want, 1e-12) {
			t.Fatalf("at %v: got %v, want %v", x, got, want)
		}
	}
}
