package workflow_test

import (
	"math"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
)

const neal = "parameters { real v; vector[9] x; } model { v ~ normal(0, 3); x ~ normal(0, exp(v / 2)); }"

func TestAFunnelIsSampledWholeAndReportedAsWritten(t *testing.T) {
	fit := sampled(t, stanRequest(neal, nil))
	if d := succeed(fit.Diagnose(t.Context()))(t); d.Verdict != fitcore.VerdictOK {
		t.Errorf("%+v", d)
	}
	if want := (fitcore.Recentred{Name: "x", Line: 1, WasCentred: true, NonCentred: 9}); len(fit.Recentred) != 1 || fit.Recentred[0] != want {
		t.Errorf("recentred: %+v", fit.Recentred)
	}
	if blocks := workflow.NonCentredBlocks(t.Context(), fit); !strings.Contains(blocks, "multiplier=exp(v / 2)") {
		t.Errorf("the blocks for CmdStan are %q", blocks)
	}
	first := func(name string) []float64 { return succeed(fit.Draws(t.Context(), name))(t)[0] }
	v, lp := first("v")[0], first("lp__")[0]
	want := -v*v/18 - 9*v/2
	for _, digit := range "123456789" {
		want -= math.Pow(first("x[" + string(digit) + "]")[0], 2) * math.Exp(-v) / 2
	}
	if math.Abs(lp-want) > 1e-9 {
		t.Errorf("lp__ is %g, but the program's density there is %g", lp, want)
	}
}

// A prior inside a branch on a parameter is not recentred.
func TestAFunnelThatRemainsFailsWithNoUselessRerun(t *testing.T) {
	for program, want := range map[string]*fitcore.Rerun{neal: {Recentre: true}, strings.Replace(neal, "x ~", "if (v < 100) x ~", 1): nil} {
		r := stanRequest(program, nil)
		r.Settings.Plain = want != nil
		d := succeed(sampled(t, r).Diagnose(t.Context()))(t)
		if d.Verdict != fitcore.VerdictFailed || (d.Rerun == nil) != (want == nil) || want != nil && *d.Rerun != *want {
			t.Errorf("%s: %+v", program, d)
		}
	}
}

// One program has scalar effects, one correlated vectors and one a field. Their scales reach down into the funnel.
func TestRecentredProgramsAreCalibrated(t *testing.T) {
	for name, tc := range map[string]struct{ parameters, model string }{
		"groups": {"real mu; vector[N] x;", "mu ~ normal(0, 1); x ~ normal(mu, tau); y ~ normal(x, linspaced_vector(N, 0.2, 3));"},
		"slopes": {"cholesky_factor_corr[2] L; array[4] vector[2] b;", `L ~ lkj_corr_cholesky(2); b ~ multi_normal_cholesky([0, 0]', tau * L);
			for (n in 1:N) y[n] ~ normal([1, n / 4.0] * b[n % 4 + 1], 1);`},
		"walk": {"real<lower=0> sigma; vector[N] x;", `sigma ~ lognormal(0, 0.5); x[1] ~ normal(0, 1); x[2] ~ normal(x[1], 1);
			for (n in 3:N) x[n] ~ normal(2 * x[n - 1] - x[n - 2], tau); y ~ normal(x, sigma);`},
	} {
		r := stanRequest("data { int N; vector[N] y; } parameters { real<lower=0> tau; "+tc.parameters+" } model { tau ~ normal(0, 1); "+tc.model+" }", map[string]any{"N": 12})
		r.Settings.Warmup = 300
		c := succeed(calibrate(t, r, 100, ""))(t)
		if c.Verdict != fitcore.VerdictOK {
			t.Errorf("%s: %s %v", name, c.Headline, c.Notes)
		}
	}
}
