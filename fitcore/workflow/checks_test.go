package workflow_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/fit/contents"
)

func stanRequest(program string, data map[string]any) fitcore.Request {
	content, _ := json.Marshal(data) // numbers and slices of them
	r := fitcore.Request{Program: fitcore.File{Name: "model.stan", Content: []byte(program)}, Settings: seeded()}
	if data != nil {
		r.Data = fitcore.File{Name: "data.json", Content: content}
	}
	return r
}

func formulaRequest(table, formula, family string, priors ...string) fitcore.Request {
	return fitcore.Request{
		Data: fitcore.File{Name: "table.csv", Content: []byte(table)}, Settings: seeded(),
		Formula: &fitcore.Formula{Text: formula, Family: family, Priors: priors},
	}
}

func seeded() fitcore.Settings {
	s := fitcore.DefaultSettings()
	s.Seed = 1
	return s
}

// succeed(f())(t) returns what f does, or fails the test with its error.
func succeed[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func sampled(t testing.TB, r fitcore.Request) *fitcore.Fit {
	t.Helper()
	return succeed(fitcore.Sample(t.Context(), r))(t)
}

func wantRefusal(t *testing.T, err error, mention string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), mention) {
		t.Errorf("got the error %v, want one that mentions %q", err, mention)
	}
}

func wantNear[T ~float64](t *testing.T, what string, got, want T, tol float64) {
	t.Helper()
	if !(math.Abs(float64(got-want)) <= tol) {
		t.Errorf("%s = %v, want %v ± %v", what, got, want, tol)
	}
}

// line returns n points around y = 5 + x, with unit noise.
func line(n int) (x, y []float64) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range n {
		x = append(x, rng.NormFloat64())
		y = append(y, 5+x[len(x)-1]+rng.NormFloat64())
	}
	return x, y
}

// lineTable also has a group g, and responses for every family.
func lineTable(x, y []float64) string {
	table := "x,y,g,count,failures,yes,share,grade\n"
	for i := range x {
		count := min(int(math.Abs(y[i])), 9)
		table += fmt.Sprintf("%v,%v,g%d,%d,%d,%d,%v,%c\n", x[i], y[i], i%5, count, 10-count, i%2, 1/(1+math.Exp(5-y[i])), 'a'+i%3)
	}
	return table
}

// regression has a slot for the prior of sigma.
const regression = `data { int N; vector[N] x; vector[N] y; }
parameters { real a; real b; real<lower=0> sigma; }
model {
  a ~ normal(0, 10);
  b ~ normal(0, 10);
  %s;
  y ~ normal(a + b * x, sigma);
}
generated quantities {
  array[N] real y_rep = normal_rng(a + b * x, sigma);
  vector[N] log_lik;
  for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | a + b * x[n], sigma);
}`

func regressionRequest(sigmaPrior string, x, y []float64) fitcore.Request {
	return stanRequest(fmt.Sprintf(regression, sigmaPrior), map[string]any{"N": len(x), "x": x, "y": y})
}

func TestCoverageCatchesATooNarrowModel(t *testing.T) {
	x, y := line(300)
	for prior, narrow := range map[string]bool{"sigma ~ exponential(1)": false, "sigma ~ normal(0.5, 0.001)": true} {
		fit := sampled(t, regressionRequest(prior, x[:200], y[:200]))
		for _, c := range []*workflow.Coverage{
			succeed(workflow.CoverageIn(t.Context(), fit, workflow.InSample, workflow.Pair{}, 0.9))(t),
			succeed(workflow.CoverageIn(t.Context(), fit, workflow.LeftOut, workflow.Pair{}, 0.9))(t),
			succeed(workflow.HeldOutCoverage(t.Context(), fit, regressionRequest("", x[200:], y[200:]).Data, workflow.Pair{}, 0.9))(t),
		} {
			short := slices.ContainsFunc(c.Curve(), func(p workflow.CurvePoint) bool { return p.Coverage < p.Lower })
			if (c.Coverage < c.Lower) != narrow || short != narrow {
				t.Errorf("%s, %s: %+v; the curve falls short: %v", prior, c.Scope, c.Share, short)
			}
		}
	}
}

// With nearly as many coefficients as rows, a model covers all its own data, and
// only leaving them out shows what it can predict.
func TestLeavingOutUndoesFlattery(t *testing.T) {
	x, y := line(40)
	fit := sampled(t, formulaRequest(lineTable(x, y), "y ~ g * poly(x, 3)", ""))
	inSample := succeed(workflow.CoverageIn(t.Context(), fit, workflow.InSample, workflow.Pair{}, 0.5))(t)
	leftOut := succeed(workflow.CoverageBy(t.Context(), fit, workflow.LeftOut, workflow.Pair{}, 0.5, "g"))(t)
	if inSample.Coverage < 0.7 || leftOut.Coverage > inSample.Coverage-0.15 || len(leftOut.Groups) != 5 || leftOut.Groups[0].N != 8 {
		t.Errorf("in sample %+v, left out %+v in groups %+v", inSample.Share, leftOut.Share, leftOut.Groups)
	}
}

// Every interval of a yes/no outcome holds it, which is no sign of being too wide.
func TestCoverageOfDiscreteOutcomes(t *testing.T) {
	c := succeed(workflow.CoverageOf(t.Context(), sampled(t, formulaRequest(lineTable(line(200)), "yes ~ x", "bernoulli")), workflow.Pair{}, 0.5))(t)
	outside := slices.ContainsFunc(c.Curve(), func(p workflow.CurvePoint) bool { return p.Coverage < p.Lower || p.Coverage > p.Upper })
	if c.Coverage != 1 || c.Reading() != "as expected" || outside {
		t.Errorf("%+v; the curve leaves its band: %v", c.Share, outside)
	}
}

func TestSensitivity(t *testing.T) {
	const program = `data { int N; vector[N] y; } parameters { real mu; } model { mu ~ normal(%s); y ~ normal(mu, 1); }`
	for prior, want := range map[string]string{"0, 100": "", "-5, 0.3": "conflict", "2, 0.02": "dominates"} {
		fit := sampled(t, stanRequest(fmt.Sprintf(program, prior), map[string]any{"N": 3, "y": []float64{1, 2, 3}}))
		if got := succeed(workflow.SensitivityOf(t.Context(), fit))(t).Variables[0]; !strings.Contains(got.Reading, want) || want == "" && got.Reading != "" {
			t.Errorf("normal(%s): %+v, want %q", prior, got, want)
		}
	}
}

// A formula's prior is computed apart from its program, so the two check each other.
func TestFormulaAndItsProgramAreEquallySensitive(t *testing.T) {
	x, y := line(20)
	for i := range x {
		x[i] += 3
	}
	fit := sampled(t, formulaRequest(lineTable(x, y), "y ~ x", "", "x ~ normal(0, 0.3)", "(Intercept) centered ~ normal(4, 0.4)"))
	set := succeed(json.Marshal(succeed(contents.Of(fit).Data(t.Context()))(t)))(t)
	r := stanRequest(succeed(fit.Program(t.Context()))(t), nil)
	r.Data = fitcore.File{Name: "data.json", Content: set}
	want := succeed(workflow.SensitivityOf(t.Context(), sampled(t, r), "Intercept", "b", "sigma"))(t).Variables
	for i, got := range succeed(workflow.SensitivityOf(t.Context(), fit))(t).Variables {
		// The same seed gives both the same draws.
		wantNear(t, got.Name+" to the prior", got.Prior, want[i].Prior, 1e-6)
		wantNear(t, got.Name+" to the likelihood", got.Likelihood, want[i].Likelihood, 1e-6)
	}
}

func TestCompareCorrectsOrRefusesOtherResponses(t *testing.T) {
	x, y := line(50)
	table := lineTable(x, y)
	named := func(name string, r fitcore.Request) *fitcore.Fit { r.Name = name; return sampled(t, r) }
	lognormal := named("lognormal", formulaRequest(table, "y ~ x", "lognormal"))
	logged := make([]float64, len(y))
	for i := range y {
		logged[i] = math.Log(y[i])
	}
	inProgram := regressionRequest("sigma ~ exponential(1)", x, y)
	inProgram.Program.Content = []byte(strings.NewReplacer("y ~", "log(y) ~", "(y[n] |", "(log(y[n]) |").Replace(string(inProgram.Program.Content)))

	// All of these are the lognormal model, so once corrected they tie with it.
	for name, r := range map[string]fitcore.Request{
		"in the formula": formulaRequest(table, "log10(y) ~ x", ""),
		"in the data":    regressionRequest("sigma ~ exponential(1)", x, logged),
		"in the program": inProgram,
	} {
		comparison := succeed(workflow.Compare(t.Context(), named(name, r), lognormal))(t)
		if other := comparison.Models[1]; other.ElpdDiff < -1.5 || !strings.Contains(other.Reading, "ties") || !strings.Contains(comparison.Notes[0], "Jacobian") {
			t.Errorf("%s: %+v", name, comparison)
		}
	}
	reversed := slices.Clone(y)
	slices.Reverse(reversed)
	for mention, r := range map[string]fitcore.Request{
		"different observations": formulaRequest(table, "x ~ 1", ""),
		"different orders":       formulaRequest(lineTable(x, reversed), "y ~ x", ""),
		"has 49":                 formulaRequest(lineTable(x[1:], y[1:]), "y ~ x", ""),
	} {
		_, err := workflow.Compare(t.Context(), lognormal, named("other", r))
		wantRefusal(t, err, mention)
	}
	for i := range y {
		y[i] = max(y[i], 4)
	}
	_, err := workflow.Compare(t.Context(), named("tobit", formulaRequest(lineTable(x, y), "y | cens(lower = 4) ~ x", "")), named("plain", formulaRequest(lineTable(x, y), "y ~ x", "")))
	wantRefusal(t, err, "censored rows")
}
