package workflow_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
)

func TestDiagnosisPointsIntoTheProgram(t *testing.T) {
	const schools = `data { vector[8] y; vector[8] s; }
parameters { real mu; real<lower=0> tau; vector[8] theta; }
model {
  mu ~ normal(0, 5); tau ~ cauchy(0, 5);
  theta ~ normal(mu, tau);
  y ~ normal(theta, s);
}`
	data := map[string]any{"y": []int{28, 8, -3, 7, -1, 1, 18, 12}, "s": []int{15, 10, 16, 11, 9, 11, 10, 18}}
	for _, tc := range []struct {
		program, variable, remedy string
		line                      int
	}{
		{schools, "tau", "vector<offset=mu, multiplier=tau>[8] theta", 5},
		{"parameters {\nreal x; } model { x ~ exponential(1); }", "x", "<lower=0>", 2},
	} {
		r := stanRequest(tc.program, data)
		r.Settings.Plain = true
		found := succeed(sampled(t, r).Diagnose(t.Context()))(t).Findings
		if !slices.ContainsFunc(found, func(f fitcore.Finding) bool {
			return f.Kind == "divergences" && f.Line == tc.line && f.Variables[0] == tc.variable && strings.Contains(f.Remedy+f.Rewrite, tc.remedy)
		}) {
			t.Errorf("want line %d and %q, got %+v", tc.line, tc.remedy, found)
		}
	}
}

func TestPooledEffectsAreNotUnidentified(t *testing.T) {
	const program = `data { vector[8] y; } parameters { real a; real<lower=0> tau; vector[8] b; }
model { a ~ normal(0, 10); tau ~ lognormal(1, 0.3); b ~ normal(0, %s); y ~ normal(a + b, 0.02); }`
	for scale, want := range map[string]fitcore.Verdict{"tau": fitcore.VerdictOK, "10": fitcore.VerdictWarning} {
		fit := sampled(t, stanRequest(fmt.Sprintf(program, scale), map[string]any{"y": []int{3, -2, 1, 5, -4, 0, 2, -1}}))
		if got := succeed(fit.Diagnose(t.Context()))(t); got.Verdict != want {
			t.Errorf("with the scale %s: %+v", scale, got)
		}
	}
}

func TestWhatTheLikelihoodLeavesFlatIsNamed(t *testing.T) {
	x, y := line(100)
	var cm, inches, year []float64
	for i, z := range x {
		cm, inches, year = append(cm, 10*z), append(inches, math.Round(100*z/2.54)/10), append(year, float64(2000+i%20))
	}
	const positive = "real<lower=0> a, b; } model { a ~ lognormal(0, 1); b ~ lognormal(0, 1);"
	const free = "real a, b; } model { a ~ normal(0, 100); b ~ normal(0, 100);"
	for model, want := range map[string][]string{
		free + "y ~ normal(a + b, sigma);":                   {"a", "b"},
		free + "y ~ normal(a + 2 * b, sigma);":               {"a", "b"},
		free + "y ~ normal(5 + a * cm + b * inches, sigma);": {"a", "b"},
		positive + "y ~ normal(a * b, sigma);":               {"a", "b"},
		positive + "y ~ normal(sigma, hypot(a, b));":         {"a", "b"},
		free + "y ~ normal(a + b * year, sigma);":            nil,
		positive + "y ~ gamma(a, b); sigma ~ gamma(2, 1);":   nil,
	} {
		program := "data { vector[100] y, cm, inches, year; } parameters { real<lower=0> sigma; " + model + "}"
		fit := sampled(t, stanRequest(program, map[string]any{"y": y, "cm": cm, "inches": inches, "year": year}))
		var got []string
		for _, f := range succeed(fit.Diagnose(t.Context()))(t).Findings {
			if f.Kind == "unidentified" {
				got = append(got, f.Variables...)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: unidentified are %v, want %v", model, got, want)
		}
	}
}

func TestAPeakOfRealMassIsAFinding(t *testing.T) {
	const program = `parameters { real v; } model { target += log_mix(%v, normal_lpdf(v | 0, 0.1), normal_lpdf(v | 3, 0.1)); }`
	for share, want := range map[float64]fitcore.Verdict{0.5: fitcore.VerdictFailed, 0.95: fitcore.VerdictWarning, 0.999: fitcore.VerdictOK} {
		r := stanRequest(fmt.Sprintf(program, share), nil)
		r.Init = fitcore.File{Name: "init.json", Content: []byte(`{"v": 0}`)}
		got := succeed(sampled(t, r).Diagnose(t.Context()))(t)
		if got.Verdict != want || want != fitcore.VerdictOK && got.Findings[0].Kind != "modes" {
			t.Errorf("with %v of the mass where the chains are: %+v", share, got)
		}
	}
}

func TestContractionUnderACauchyPrior(t *testing.T) {
	// Four observations of unit sd leave a standard normal a fifth of its variance.
	r := stanRequest("parameters { real a, untouched; } model { a ~ std_normal(); untouched ~ cauchy(0, 1); zeros_vector(4) ~ normal(a, 1); }", nil)
	r.Settings.Draws = 4000 // a Cauchy has one effective draw in four
	for r.Settings.Seed = range 3 {
		got := succeed(workflow.RecoveryFromPrior(t.Context(), sampled(t, r), workflow.Truth{"a": 0, "untouched": 0}))(t).Variables
		wantNear(t, "the contraction of a", got[0].Contraction, 0.8, 0.05)
		wantNear(t, "the contraction of untouched", got[1].Contraction, 0, 0.4)
	}
}

func TestAnOptimisedFitHasNoIntervals(t *testing.T) {
	ctx, r := t.Context(), formulaRequest(lineTable(line(50)), "y ~ x", "gaussian")
	r.Settings.Algorithm = fitcore.Optimize
	fit := sampled(t, r)
	row := succeed(workflow.PredictRow(ctx, fit, map[string]string{"x": "1"}, 0.95))(t).Rows[0]
	wantNear(t, "the predicted mean", row.Mean, 6, 0.5)
	for _, end := range []fitcore.Number{row.MeanLower, row.MeanUpper, row.Lower, row.Median, row.Upper, succeed(workflow.RegressionOf(ctx, fit))(t).RSquared.Q2_5} {
		if !math.IsNaN(float64(end)) {
			t.Errorf("one draw gave an interval: %+v", row)
		}
	}
	_, coverage := workflow.CoverageOf(ctx, fit, workflow.Pair{}, 0.95)
	_, loo := workflow.LooOf(ctx, fit)
	_, recovery := workflow.RecoveryOf(ctx, fit, workflow.Truth{"x": 1})
	for _, err := range []error{coverage, loo, recovery} {
		wantRefusal(t, err, "single point")
	}
}

func TestAComparisonWithNaNIsSaidToBeFalse(t *testing.T) {
	fit := sampled(t, stanRequest("parameters { real x; } model { x ~ std_normal(); }", nil))
	for expression, want := range map[string]bool{"log(x) > 0": true, "x > 0 && log(x) > 0": false} {
		notes := succeed(workflow.Ask(t.Context(), fit, expression))(t).Notes
		if strings.Contains(strings.Join(notes, " "), "NaN") != want {
			t.Errorf("%s has the notes %q", expression, notes)
		}
	}
}

func TestCompareAlignsRowsAndHeedsTheVerdict(t *testing.T) {
	ctx, table := t.Context(), "a,b,y\n,1,0\n2,,0\n"
	for i := range 40 {
		table += fmt.Sprintf("%d,%[1]d,%d\n", i%7, i%2)
	}
	a := sampled(t, formulaRequest(table, "y ~ a", "bernoulli"))
	_, err := workflow.Compare(ctx, a, sampled(t, formulaRequest(table, "y ~ b", "bernoulli")))
	wantRefusal(t, err, "different rows")

	short := formulaRequest(table, "y ~ a", "bernoulli")
	short.Name, short.Settings.Draws = "short", 10
	if notes := succeed(workflow.Compare(ctx, a, sampled(t, short)))(t).Notes; !strings.Contains(notes[0], `"short" failed`) {
		t.Errorf("the notes are %q", notes)
	}
}

func TestIndependentDrawsHaveNoMixingToCheck(t *testing.T) {
	r := stanRequest("generated quantities { array[20] real y = normal_rng(zeros_array(20), 1); }", nil)
	r.Settings.Chains, r.Settings.Draws = 1, 100
	for r.Settings.Seed = range 8 {
		if got := succeed(sampled(t, r).Diagnose(t.Context()))(t); got.Verdict != fitcore.VerdictOK {
			t.Errorf("seed %d: %+v", r.Settings.Seed, got)
		}
	}
}
