package workflow_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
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
		{schools, "tau", "theta = mu + tau * theta_raw", 5},
		{"parameters {\nreal x; } model { x ~ exponential(1); }", "x", "<lower=0>", 2},
	} {
		found := succeed(sampled(t, stanRequest(tc.program, data)).Diagnose(t.Context()))(t).Findings
		if !slices.ContainsFunc(found, func(f fitcore.Finding) bool {
			return f.Kind == "divergences" && f.Line == tc.line && f.Variables[0] == tc.variable && strings.Contains(f.Remedy, tc.remedy)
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
