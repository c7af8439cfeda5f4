package derive_test

import (
	"math"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/derive"
	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stan/lower"
)

// Without data, a program is rightly non-centred if its density no longer involves
// mu or tau. The rest is then standard normal, at least up to a constant.
func TestNonCentredProgramsCompileAndAreStandard(t *testing.T) {
	for _, tc := range []struct{ parameters, transformed, model, names, shows string }{
		{"vector[3] x;", "", "x ~ normal(mu, tau);", "x", "vector<offset=mu, multiplier=tau>[3] x;"},
		{"array[3] real x;", "", "for (j in 1:3) target += normal_lpdf(x[j] | mu, sqrt(tau));", "x", "array[3] real<offset=mu, multiplier=sqrt(tau)> x;"},
		{"matrix[2, 2] x;", "", "to_vector(x) ~ normal(0, tau);", "x", "matrix<offset=0, multiplier=tau>[2, 2] x;"},
		{"array[3] real x;", "", "x ~ normal(mu * [1, 2, 3]', tau / 2);", "x", "array[3] real x = x_raw;"},
		{"vector[4] x;", "real last = x[4];", "x[1] ~ normal(0, 1); x[2:4] ~ normal(x[1:3], tau);", "x", "x[i + 1] = x[i] + tau * x[i + 1];"},
		{"vector[4] x;", "real s = 2 * tau;", "x[1] ~ normal(mu, s); for (i in 2:4) { x[i] ~ normal(mu * x[i - 1], s); }", "x", "jacobian += log(s);"},
		{"vector[3] x; vector[2] a;", "", "x ~ normal(a[{1, 1, 2}], tau); a ~ normal(mu, tau);", "x a", "x[i] = a[{1, 1, 2}[i]] + tau * x[i];"},
		{"vector<lower=0>[3] x;", "", "x ~ lognormal(mu, tau);", "x", "exp(mu + tau * log(x[i]))"},
		{"array[3] vector[2] x;", "", "x ~ multi_normal_cholesky([mu, 1]', [[tau, 0], [mu, 2]]);", "x", "x_factor * x[i]"},
		{"vector[2] x;", "", "x ~ multi_normal([mu, 1]', [[tau + 1, 1], [1, 2]]);", "x", "cholesky_decompose"},
		{"vector[3] x;", "", "real s = 2 * tau; x ~ normal(mu, s);", "x", ""},
		{"vector[3] x;", "real s; real first = x[1]; s = tau;", "x ~ normal(mu, s);", "x", ""},
		{"vector[3] x;", "", "x ~ normal(mean(x), tau);", "x", ""},
		{"vector<lower=0>[3] x;", "", "x ~ normal(mu, tau);", "x", ""},
	} {
		t.Run(tc.model, func(t *testing.T) {
			compile := func(blocks string) *lower.Program {
				program, err := lower.Compile(&source.File{Name: "test.stan", Text: blocks + "\nmodel { " + tc.model + " }"}, nil)
				if err != nil {
					t.Fatal(err)
				}
				return program
			}
			blocks := "parameters { real mu; real<lower=0> tau; " + tc.parameters + " }"
			if tc.transformed != "" {
				blocks += "\ntransformed parameters { " + tc.transformed + " }"
			}
			blocks, _ = derive.NonCentred(flow.Analyze(compile(blocks).Tree), strings.Fields(tc.names))
			if !strings.Contains(blocks, tc.shows) || (blocks == "") != (tc.shows == "") {
				t.Fatalf("got\n%s\nwant it to show %q", blocks, tc.shows)
			}
			if blocks == "" {
				return
			}
			m, err := compile(blocks).Bind(t.Context(), nil, lower.Options{})
			if err != nil {
				t.Fatal(err)
			}
			x, gradient := make([]float64, m.Dim()), make([]float64, m.Dim())
			for i := range x {
				x[i] = math.Sin(float64(i + 1))
			}
			if _, err := m.NewDensity(t.Context(), true).Gradient(x, gradient); err != nil {
				t.Fatal(err)
			}
			x[0], x[1] = 0, -1 // which leaves the Jacobian of tau's own bound
			for i, g := range gradient {
				if !(math.Abs(g+x[i]) < 1e-10) {
					t.Errorf("in\n%s\nthe derivative %d is %g, want %g", blocks, i, g, -x[i])
				}
			}
		})
	}
}
