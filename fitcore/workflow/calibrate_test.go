package workflow_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
)

func calibrate(t testing.TB, r fitcore.Request, simulations int, generator string) (*workflow.Calibration, error) {
	options := workflow.CalibrationOptions{Simulations: simulations, Seed: 1}
	if generator != "" {
		options.Generator = fitcore.File{Name: "generator.stan", Content: []byte(generator)}
	}
	return workflow.Calibrate(t.Context(), r, options, nil)
}

func TestCalibrationCatchesFaults(t *testing.T) {
	// Two observations leave the prior with much to say.
	const program = `data { int N; vector[N] y; } parameters { real<lower=0> sigma; } model { %s; y ~ normal(0, sigma); }`
	const lognormal = "sigma ~ lognormal(0, 1)"
	const byHand = `data { int N; } generated quantities { real sigma = lognormal_rng(0, 1); array[N] real y = normal_rng(rep_vector(0, N), sigma); }`
	for name, tc := range map[string]struct{ prior, generator, fault string }{
		"right":                {lognormal, "", ""},
		"right, by MCMC":       {"log(sigma) ~ normal(0, 1); target += -log(sigma)", "", ""},
		"with its Jacobian":    {"log(sigma) ~ normal(0, 1); target += -log(sigma)", byHand, ""},
		"without its Jacobian": {"log(sigma) ~ normal(0, 1)", byHand, "the posterior is too high"},
		"no Jacobian, alone":   {"log(sigma) ~ normal(0, 1)", "", "the posterior is too high"},
		"too low a prior":      {"sigma ~ lognormal(-1.5, 1)", fmt.Sprintf(program, lognormal), "the posterior is too low"},
		"too narrow a prior":   {"sigma ~ lognormal(0, 0.3)", byHand, "the posterior is too narrow"},
	} {
		r := stanRequest(fmt.Sprintf(program, tc.prior), map[string]any{"N": 2})
		r.Settings.Warmup = 100
		c := succeed(calibrate(t, r, 150, tc.generator))(t)
		if got := c.Variables[0].Fault; got != tc.fault || (c.Verdict == fitcore.VerdictFailed) != (tc.fault != "") {
			t.Errorf("%s: %s with the fault %q, want %q; %v", name, c.Verdict, got, tc.fault, c.Notes)
		}
	}
}

func TestCalibrationFindsWrongJacobiansAmongManyObservations(t *testing.T) {
	const program = `data { int N; vector[N] y; } parameters { vector<lower=0, upper=1>[2] s; }
transformed parameters { vector[2] precision = 1 ./ s .^ 2; } model { %s; y ~ normal(s[2], s[1]); }`
	for prior, right := range map[string]bool{
		"precision ~ gamma(2, 1)":                                                   false,
		"precision ~ gamma(2, 1); target += -3 * sum(log(s))":                       true,
		"precision ~ gamma(2, 1); target += 3 * sum(log(s))":                        false,
		"for (k in 1:2) precision[k] ~ gamma(2, 1)":                                 false,
		"for (k in 1:2) { precision[k] ~ gamma(2, 1); target += log(2 / s[k]^3); }": true,
		"target += normal_lpdf(logit(s) | 0, 1)":                                    false,
		"target += normal_lpdf(logit(s) | 0, 1); target += -sum(log(s .* (1 - s)))": true,
		"2 * s - 1 ~ normal(0, 1)":                                                  true,
		"s ~ beta(2, 2); log(s) ~ normal(-1, 1) /* a penalty beside the prior */":   true,
	} {
		r := stanRequest(fmt.Sprintf(program, prior), map[string]any{"N": 300})
		r.Settings.Warmup = 100
		if c := succeed(calibrate(t, r, 20, ""))(t); strings.Contains(c.Headline, "Jacobian") == right || (c.Verdict == fitcore.VerdictFailed) == right {
			t.Errorf("%s: %s", prior, c.Headline)
		}
	}
}

func TestCalibrationFreezesAPriorThatTheObservationsScale(t *testing.T) {
	// Were the prior to follow each simulated pair, the posterior would be far too narrow.
	const program = `data { int N; vector[N] y; } transformed data { real centre = mean(y); } parameters { real mu; }
model { mu ~ normal(centre, sd(y)); y ~ normal(mu, 1); }`
	r := stanRequest(program, map[string]any{"N": 2, "y": []float64{3, 4}})
	r.Settings.Warmup = 100
	if c := succeed(calibrate(t, r, 150, ""))(t); c.Verdict != fitcore.VerdictOK {
		t.Errorf("%s %v", c.Headline, c.Notes)
	}
	_, err := calibrate(t, stanRequest(program, map[string]any{"N": 2}), 20, "")
	wantRefusal(t, err, "depends on the observations")
}

func TestCalibrationRefusesPriorsThatItCannotUse(t *testing.T) {
	x, y := line(10)
	for mention, r := range map[string]fitcore.Request{
		"sigma has a flat prior":      regressionRequest("", x, y),
		"depends on the observations": regressionRequest("sigma ~ exponential(1 / abs(y[1]))", x, y),
		"may be improper":             regressionRequest("target += -log(sigma)", x, y),
		"flat prior, which cannot":    formulaRequest(lineTable(x, y), "y ~ x", "", "flat"),
	} {
		_, err := calibrate(t, r, 20, "")
		wantRefusal(t, err, mention)
	}
}

// Data come from the families' own generators and the fits from the programs
// written for them, so this sets the whole engine against an independent source.
func TestEveryFamilyIsCalibrated(t *testing.T) {
	table := lineTable(line(20))
	for _, tc := range []struct{ formula, family, prior string }{
		{"y ~ x", "gaussian", ""}, {"y ~ x", "student", ""}, {"y ~ x", "lognormal", ""}, {"y ~ x", "gamma", "shape ~ lognormal(1, 0.5)"},
		{"yes ~ x", "bernoulli", ""}, {"cbind(count, failures) ~ x", "binomial", ""}, {"grade ~ x", "ordinal", ""},
		{"count ~ x", "poisson", ""}, {"count ~ x", "negbinomial", "phi ~ lognormal(1, 0.5)"}, {"share ~ x", "beta", "phi ~ lognormal(4, 0.5)"},
		{"y | cens(lower = 4) ~ x", "gaussian", "sigma ~ lognormal(0, 0.3)"}, {"y ~ x + (1 | g)", "gaussian", ""}, {"y ~ x + ar(1)", "gaussian", ""},
	} {
		t.Run(tc.family+" "+tc.formula, func(t *testing.T) {
			priors := []string{"x ~ normal(0, 0.5)", tc.prior}
			if tc.family == "beta" { // wider ones give shares that round to 1
				priors = append(priors, "(Intercept) ~ normal(0, 0.7)")
			}
			r := formulaRequest(table, tc.formula, tc.family, slices.DeleteFunc(priors, func(p string) bool { return p == "" })...)
			r.Settings.Warmup = 150
			if c := succeed(calibrate(t, r, 100, ""))(t); c.Verdict != fitcore.VerdictOK {
				t.Errorf("%s %v", c.Headline, c.Notes)
			}
		})
	}
}

func BenchmarkCalibrate(b *testing.B) {
	x, y := line(100)
	r := regressionRequest("sigma ~ exponential(1)", x, y)
	for b.Loop() {
		succeed(calibrate(b, r, 200, ""))(b)
	}
}
