package lower_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/lower"
)

func TestWorkThatIsSeldomNeededIsNotCompiled(t *testing.T) {
	for _, tc := range []struct {
		name, program string
		interpreted   bool
		want          float64 // the derivative at 0.5
	}{
		{"a tree of calls that stops early", `functions { real f(real x, int depth) {
  if (depth == 0 || x < 0.1) return x;
  return f(x / 2, depth - 1) + f(x / 3, depth - 1);
} } parameters { real a; } model { target += f(a, 60); }`, false, 1.0/8 + 1.0/12 + 2.0/6 + 1.0/9},
		{"many series that converge, of which only the first terms are compiled", `parameters { real a; } model { for (n in 1:500) {
  real term = 1;
  for (k in 1:900) { term *= (a + n * 1e-15) / k; target += term / 500; if (term < 1e-14) break; }
} }`, false, math.Exp(0.5)},
		{"interpolation in a long table", `transformed data { vector[500] grid = linspaced_vector(500, 0.001, 0.999); vector[500] table = grid^2; }
parameters { real a; } model {
  int low = 1; int high = 500;
  while (high - low > 1) { int middle = (low + high) %/% 2; if (grid[middle] > a) high = middle; else low = middle; }
  target += table[low] + (a - grid[low]) * (table[high] - table[low]) / (grid[high] - grid[low]);
}`, false, 0.499 + 0.501},
		{"indices from a sort", `parameters { real a; } model {
  vector[100] v = a * reverse(linspaced_vector(100, 1, 100)); target += v[sort_indices_asc(v)][3];
}`, false, 3},
		{"many short searches", `parameters { real a; } model { for (n in 1:1000)
  for (k in 1:5) if (a + n * 1e-6 < k / 4.0) { target += k * a; break; } }`, false, 3000},
	} {
		d := bind(t, tc.program, "", 0).NewDensity(t.Context(), true)
		got := evaluate(t, d, []float64{0.5})[0]
		if d.Interpreted() != tc.interpreted || math.Abs(got-tc.want) > 1e-9 {
			t.Errorf("%s: derivative %v (interpreted: %t), want %v (%t)", tc.name, got, d.Interpreted(), tc.want, tc.interpreted)
		}
	}
}

func TestGeneratedQuantitiesThatAlwaysFailSpareTheParameters(t *testing.T) {
	m := bind(t, "parameters { real a; } generated quantities { real<lower=0> unset; }", "", 0)
	if err := m.Prepare(t.Context()); err != nil {
		t.Fatal(err)
	}
	row := make([]float64, 2)
	err := m.NewWriter(t.Context(), rand.New(rand.NewPCG(1, 1))).Write([]float64{3}, row)
	_, rejected := errors.AsType[*lower.Rejection](err)
	if !rejected || row[0] != 3 || !math.IsNaN(row[1]) {
		t.Errorf("got %v, %v; want [3 NaN] and a rejection", row, err)
	}
}

func TestInitialValueMayMentionItsVariable(t *testing.T) {
	got := draw(t, bind(t, "generated quantities { vector[3] v = rep_vector(2, rows(v)); real x = is_nan(x); }", "", 0), nil)
	if got["v[3]"] != 2 || got["x"] != 1 {
		t.Errorf("got %v, want v = 2 and x = 1", got)
	}
}

func TestLaplaceLatentDrawsFollowTheApproximation(t *testing.T) {
	// With a normal likelihood the approximation is exact: each θ is normal(y/2, √½).
	m := bind(t, `functions {
  real likelihood(vector theta, vector y) { return normal_lpdf(y | theta, 1); }
  matrix prior(int n) { return identity_matrix(n); }
} generated quantities { vector[2] theta = laplace_latent_rng(likelihood, ([2, -4]',), 1, prior, (2,)); }`, "", 0)
	const n = 2000
	w, row, mean, variance := m.NewWriter(t.Context(), rand.New(rand.NewPCG(1, 1))), make([]float64, 2), 0.0, 0.0
	for range n {
		if err := w.Write(nil, row); err != nil {
			t.Fatal(err)
		}
		mean, variance = mean+row[0]/n, variance+(row[1]+2)*(row[1]+2)/n
	}
	if math.Abs(mean-1) > 0.07 || math.Abs(variance-0.5) > 0.07 { // over four standard errors
		t.Errorf("mean %v, want 1; variance %v, want 0.5", mean, variance)
	}
}

func TestOddButLegalPrograms(t *testing.T) {
	for program, want := range map[string]float64{ // the derivative at -0.5
		"parameters { real a; } model { target += a * falling_factorial(15, 15); }":                                       1307674368000,
		"parameters { real a; } model { if (a > 0) 1 ~ normal(a, 0); else target += 3 * a; }":                             3,
		"parameters { real a; } model { target += a > 0 ? a * log(0) : 2 * a; }":                                          2,
		"parameters { real a; } model { target += a > 0 ? sqrt(sum([3 * a, abs(a) - 1]) * [a, 1] * [2, 0]') : 5 * a; }":   5,
		"parameters { real a; } model { if (a > 0) target += [a, 1] * [log(0), 1]' + fmin(a, 0)^-0.5; target += 6 * a; }": 6,
		"parameters { real a; } model { if (a > 0) reject(a)\n print(a) target += 4 * a; }":                               4,
		"parameters { real a; real<lower=0, upper=(a > 0 ? 1 : 1.0 / 0)> b; } model { target += a * b; }":                 math.Exp(-0.5),
		"parameters { real a; real<lower=0, upper={1, 1.0 / 0}[2 - (a > 0)]> b; } model { target += a * b; }":             math.Exp(-0.5),
	} {
		d := bind(t, program, "", 0).NewDensity(t.Context(), true)
		got := evaluate(t, d, slices.Repeat([]float64{-0.5}, d.Dim()))[0]
		if !agree([]float64{got}, []float64{want}, 1e-14) {
			t.Errorf("%s: derivative %v, want %v", program, got, want)
		}
	}
}

var interpretedCall = regexp.MustCompile(`call "".*with 1 results`)

// interpretsCalls compares a program's gradients with the interpreter's, and reports whether every plan left a function to that.
func interpretsCalls(t *testing.T, program string) (interpretedCalls bool) {
	t.Helper()
	interpretedCalls = true
	ctx := graph.WithInspector(t.Context(), func(s graph.Snapshot) {
		if err := s.Verify(); err != nil {
			t.Fatal(err)
		}
		interpretedCalls = interpretedCalls && (s.Pass != "trace" || interpretedCall.MatchString(s.String()))
	})
	d, interpreter := bind(t, program, "", 0).NewDensity(ctx, true), bind(t, program, "", graph.AllPasses).NewDensity(t.Context(), true)
	rng := rand.New(rand.NewPCG(1, 2))
	for range 120 { // enough for the machine to move among its plans
		x := randomPoint(rng, d.Dim())
		got, want := make([]float64, len(x)+1), make([]float64, len(x)+1)
		var gotErr, wantErr error
		got[len(x)], gotErr = d.Gradient(x, got)
		want[len(x)], wantErr = interpreter.Gradient(x, want)
		if d.Interpreted() || fmt.Sprint(gotErr) != fmt.Sprint(wantErr) || wantErr == nil && !agree(got, want, 1e-11) {
			t.Fatalf("at %v got %v (%v; interpreted: %t), want %v (%v) from\n%s", x, got, gotErr, d.Interpreted(), want, wantErr, program)
		}
	}
	return interpretedCalls
}

// forEachRow returns a program that adds up f(x, b) over some values of x.
func forEachRow(functions string) string {
	return "functions { " + functions + ` }
parameters { real a; real b; } model { for (n in 1:5) target += n * f(exp(a + n / 4.0), b); }`
}

func TestTailCallsAndChainsOfCallsAreCompiledAsLoops(t *testing.T) {
	for _, g := range []string{
		`real m = (lo + hi) / 2; if (hi - lo < 1e-5) return m; if (m^3 > v[1]) return g(lo, m, v, k); return g(m, hi, v, k);`,
		`real m = (lo + hi) / 2; return k == 0 ? m * v[2] : m^3 > v[1] ? g(lo, m, v, k - 1) : g(m, hi, v, k - 1);`,
		`real m = (lo + hi) / 2; real r = m; if (hi - lo > 1e-4) { if (m^3 > v[1]) r = g(lo, m, v, k); else { m += 1e-6 * v[2]; r = g(m, hi, v, k); } } return r;`,
		`return hi < 1e-3 ? v[2] : 1 + v[1] / (k + g(lo, hi / 2, v, k + 1))^2;`,
		`if (hi < 0.1) { return k * lo + v[1]; } else if (lo > hi) { return g(hi, lo / 2, reverse(v), k + 1); } else { return g(lo + v[2]^2, hi / 3, v, k + 2); }`,
		`if (v[2] > 0.8) reject("too large"); else if (k == 0) return hi; else return g(lo, sqrt(hi), v, k - 1);`,
		`if (hi < 0.3) return lo; vector[2] w = v; w[1] = sqrt(hi - 0.3); if (w[1] > 1) return g(lo + v[1], hi / 2, w, k); w[2] = 7; return g(lo + w[2], hi - 0.2, w, k);`,
	} {
		if interpretsCalls(t, forEachRow("real g(real lo, real hi, vector v, int k) { "+g+" } real f(real x, real b) { return g(0, 1 + x, [x, b]', 12); }")) {
			t.Errorf("%s was interpreted", g)
		}
	}
}

func TestLoopsWithUnknownBoundsAreCompiled(t *testing.T) {
	for _, body := range []string{
		"for (k in 1:n) sum += sin(k * b);",
		"for (k in -(n %/% 2):n - 2) sum += exp(-square(b + k) / x);",
		"for (k in n:6) sum += b * [1, 4, 9, 16, 25, 36][k];",
		"for (k in 1:40) { sum += b^2 / k; if (sum > x / 20 || k == n) return sum; }",
	} {
		if interpretsCalls(t, forEachRow("real f(real x, real b) { int n = 1; real sum = 0; while (n < x) n += 1; "+body+" return sum; }")) {
			t.Errorf("%s was interpreted", body)
		}
	}
}

const series = `real f(real x, real b) {
  if (b > 0.7) return x;
  vector[300] terms; int k = 1; terms[1] = b;
  while (k < 300 && x^k / tgamma(k) > 1e-3) { k += 1; terms[k] = sin(k * b) + x / k; }
  return %s;
}`

func TestReductionsOfOpenSlicesAreCompiled(t *testing.T) {
	for _, result := range []string{
		"log_sum_exp(terms[1:k])", "sum(terms[:k - 1])", "log1p(abs(prod(head(terms, k))))", "max(terms[3:k]) + min(terms[1:k])", "dot_self(terms[2:k]) + norm1(terms[:k])",
		"log(sum(exp(terms[1:k] - max(terms[1:k]))))", "dot_product(terms[:k], sqrt(head(linspaced_vector(300, 1, 9), k)) .* terms[:k])",
	} {
		if interpretsCalls(t, forEachRow(fmt.Sprintf(series, result))) {
			t.Errorf("%s was interpreted", result)
		}
	}
}

func TestOnlyTheFunctionThatCannotBeTracedIsInterpreted(t *testing.T) {
	for _, functions := range []string{
		fmt.Sprintf(series, "mean(terms[1:k])"),
		"real f(real x, real b) { return x < 0.4 ? x * b : f(x / 2, b) + sin(f(x / 3, b)); }",
		"int g(real x) { return size(rep_array(0, to_int(x))); } real f(real x, real b) { return b > 0 ? g(x) * b : sqrt(-b); }",
		"vector g(real x) { return rep_vector(x, to_int(x)); } real f(real x, real b) { return normal_lpdf(g(x) | 0, b + 0.8); }",
		"real f(real x, real b) { int n = 2 + (x > 2); matrix[n, n] a = add_diag(rep_matrix(b, n, n), 3 + x); return log_determinant(a) + sum(a \\ rep_vector(b, n)); }",
		"real f(real x, real b) { real d = log_determinant([[3 + x, b], [1, 2]]); return sum(rep_vector(d * b, 1 + (x > 2) + (b > 0))); }",
		"real f(real x, real b) { if (b < 0) return x; return [x, b][to_int(x):2][1]; }",
	} {
		if !interpretsCalls(t, forEachRow(functions)) {
			t.Errorf("%s was traced", functions)
		}
	}
}

func TestRejectionSamplersDrawAfreshOnEveryCall(t *testing.T) {
	m := bind(t, `functions { real positive_rng(real mu) { real y = normal_rng(mu, 1); while (y < 0) y = normal_rng(mu, 1); return y; } }
generated quantities { real x = positive_rng(0); real y = positive_rng(0); }`, "", 0)
	const n = 4000
	w, row, mean, product := m.NewWriter(t.Context(), rand.New(rand.NewPCG(1, 1))), make([]float64, 2), 0.0, 0.0
	for range n {
		if err := w.Write(nil, row); err != nil {
			t.Fatal(err)
		}
		mean, product = mean+row[0]/n, product+row[0]*row[1]/n
	}
	if math.Abs(mean-math.Sqrt(2/math.Pi)) > 0.04 || math.Abs(product-2/math.Pi) > 0.05 { // four standard errors
		t.Errorf("the mean is %v, want √(2/π); that of the product is %v, want 2/π", mean, product)
	}
}
