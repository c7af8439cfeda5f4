package workflow_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/model/regress"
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

// everyKind has a response for every family, and a column for every term.
func everyKind(rows int) string {
	x, y := line(rows)
	text := "x,z,y,amount,share,count,yes,grade,level,g,some\n"
	for i := range x {
		some := fmt.Sprint(math.Sin(float64(i)))
		if i%6 == 0 {
			some = "NA"
		}
		text += fmt.Sprintf("%v,%v,%v,%v,%v,%d,%d,%d,%d,g%d,%s\n", x[i], math.Cos(float64(i*i)), y[i]-5, y[i]/5, 1/(1+math.Exp(5-y[i])), i*i%7, min(i%4, 1), i%3, i%4, i%5, some)
	}
	return text
}

// Data come from the generators and the fits from the densities, through the whole engine. The priors keep simulated
// values from rounding to an end of their range.
func TestEveryFamilyAndTermIsCalibrated(t *testing.T) {
	const narrow, precise = "linear predictor ~ normal(0, 0.7)", " ~ lognormal(2.5, 0.3)"
	table, covered := everyKind(24), map[string]bool{}
	for _, tc := range [][]string{
		{"y ~ x", "gaussian"}, {"y ~ x", "student"}, {"y ~ x", "skew_normal"}, {"amount ~ x", "lognormal"}, {"amount ~ x", "gamma", "shape" + precise},
		{"yes ~ x", "bernoulli"}, {"yes ~ x", "bernoulli(log)", "linear predictor ~ normal(-2.5, 0.2)"}, {"count | trials(9) ~ x", "binomial"},
		{"count | trials(9) ~ x", "beta_binomial", narrow, "phi" + precise}, {"grade ~ x", "ordinal"}, {"grade ~ x", "categorical"},
		{"count ~ x", "poisson", narrow}, {"count ~ x", "negbinomial", narrow, "phi" + precise},
		{"count ~ x; zi ~ z", "zero_inflated_poisson", narrow}, {"count ~ x", "zero_inflated_negbinomial", narrow, "shape" + precise},
		{"count ~ x", "hurdle_poisson", narrow}, {"count ~ x", "hurdle_negbinomial", narrow, "shape" + precise},
		{"I(amount * yes) ~ x; hu ~ z", "hurdle_lognormal"}, {"I(amount * yes) ~ x", "hurdle_gamma", "shape" + precise},
		{"share ~ x", "beta", narrow, "phi ~ lognormal(4, 0.3)"}, {"I(share * yes) ~ x", "zero_one_inflated_beta", narrow, "phi ~ lognormal(4, 0.3)"},
		{"Surv(amount, yes) ~ x", "weibull", narrow, "shape ~ lognormal(0.5, 0.3)"}, {"Surv(amount / 3, amount, yes) ~ x", "exponential", narrow},
		{"Surv(amount, yes) ~ x", "cox", narrow},
		{"y | cens(lower = -1) ~ x", "", "sigma ~ lognormal(0, 0.3)"}, {"count | trunc(upper = 6) ~ x", "poisson", narrow},
		{"y ~ x + ar(1)", ""}, {"y | se(amount) ~ (1 | g)", ""}, {"bf(y ~ (1 | p | g), sigma ~ (1 | p | g))", "", "sd ~ normal(0, 0.5)", "sigma_coefficients ~ normal(0, 0.5)"},
		{"y ~ s(x, k = 5)", "", "sds ~ normal(0, 2)"}, {"y ~ mo(level) * mo(grade) + (0 + mo(level) | g)", ""}, {"y ~ x + z", "", "coefficients ~ horseshoe(3, df_global = 3)"},
		{"bf(y ~ top * amount / (half + amount), top + half ~ 1, nl = TRUE)", "", "top ~ normal(3, 1)", "half ~ lognormal(0, 0.5)"},
		{"bf(y ~ x) + bf(x ~ z)", "", "sigma ~ lognormal(0, 0.3)"}, {"bf(y ~ mi(some)) + bf(some | mi() ~ z)", "", "sigma ~ lognormal(0, 0.3)"},
	} {
		covered[tc[1]] = true
		t.Run(tc[1]+" "+tc[0], func(t *testing.T) {
			t.Parallel()
			r := formulaRequest(table, tc[0], tc[1], tc[2:]...)
			r.Settings.Warmup = 150
			if c := succeed(calibrate(t, r, 60, ""))(t); c.Verdict != fitcore.VerdictOK {
				t.Errorf("%s %v", c.Headline, c.Notes)
			}
		})
	}
	for _, family := range regress.Families {
		if !covered[family.Name] {
			t.Errorf("no case has the family %s", family.Name)
		}
	}
}

func BenchmarkCalibrate(b *testing.B) {
	x, y := line(100)
	r := regressionRequest("sigma ~ exponential(1)", x, y)
	for b.Loop() {
		succeed(calibrate(b, r, 200, ""))(b)
	}
}
