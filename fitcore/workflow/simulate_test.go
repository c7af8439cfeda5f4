package workflow_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/fitcore/workspace"
)

func simulate(t *testing.T, r fitcore.Request, truth string) (*workflow.Simulated, error) {
	return workflow.Simulate(t.Context(), r, workflow.Simulation{Values: fitcore.File{Name: "truth.json", Content: []byte(cmp.Or(truth, "{}"))}, Seed: 1})
}

func TestSimulateThroughEachFormOfLikelihood(t *testing.T) {
	const n = 1000
	for _, tc := range []struct {
		y, model, rest string
		mean, sd       float64
	}{
		{"vector[N] y", "y ~ normal(m, 3);", "", 2, 3},
		{"array[N] real y", "for (i in 1:N) { real centre = 2 * m; target += normal_lpdf(y[i] | centre, 1); }", "", 4, 1},
		{"vector[N] y", "for (i in 1:N) y[i] ~ normal(m - 2, 1) T[0, ];", "", math.Sqrt(2 / math.Pi), math.Sqrt(1 - 2/math.Pi)},
		{"matrix[N, 2] y", "to_vector(y) ~ exponential(m);", "", 0.5, 0.5},
		{"array[N] vector[2] y", "y ~ multi_normal([m, m]', [[4, 1], [1, 4]]);", "", 2, 2},
		{"array[N] int y", "y ~ binomial_logit(100, m - 2);", "", 50, 5},
		{"array[N] int y", "y ~ poisson_log_glm(rep_matrix(1, N, 1), 0, [log(m)]');", "", 2, math.Sqrt2},
		{"array[N] int<lower=1> y", "y ~ ordered_logistic(rep_vector(m, N), [2]');", "", 1.5, 0.5},
		{"vector[N] y", "y[1] ~ normal(m, 1); y[2:N] ~ normal(m - 0.6 * y[1:N - 1], 1);", "", 1.25, 1.25},
		{"vector[N] y", "log(y) ~ normal(m - 2, 0.1);", "", 1.005, 0.1008},
		{"vector[N] y; } transformed data { vector[N] z; for (i in 1:N) z[i] = log10(y[i])", "z ~ normal(m, 0.04343);", "", 100.5, 10.08},
		{"vector[N] y", "target += -dot_self(y - m);", "generated quantities { array[N] real y_rep = normal_rng(rep_vector(m, N), 7); }", 2, 7},
	} {
		t.Run(tc.model, func(t *testing.T) {
			r := stanRequest("data { int N; "+tc.y+"; } parameters { real m; } model { "+tc.model+" } "+tc.rest, map[string]any{"N": n})
			y := succeed(simulate(t, r, `{"m": 2}`))(t).Observations["y"].Reals
			mean, sd := stat.MeanStdDev(y, nil)
			wantNear(t, "mean", mean, tc.mean, 4*tc.sd/math.Sqrt(n))
			wantNear(t, "sd", sd, tc.sd, 0.12*tc.sd)
		})
	}
}

func TestSimulateSaysWhyItCannot(t *testing.T) {
	const head = "data { int N; vector[N] y; } parameters { real m; } transformed parameters { real twice = 2 * m; } model { "
	for _, tc := range []struct{ model, truth, mention string }{
		{"target += log_mix(0.5, normal_lpdf(y | m, 1), normal_lpdf(y | 0, 1));", `{"m": 1}`, "no predictive quantity"},
		{"y ~ normal(m, sd(y));", `{"m": 1}`, "statistic of all the observations"},
		{"y ~ normal(m, 1); y ~ normal(0, 1);", `{"m": 1}`, "more than one distribution"},
		{"y ~ normal(m, 1);", "", "m has a flat prior"},
		{"y ~ normal(m, 1);", `{"mu": 1}`, "mu, which the model does not have"},
		{"m ~ normal(0, 1); y ~ normal(m, 1);", `{"twice": 1}`, "twice is computed"},
	} {
		_, err := simulate(t, stanRequest(head+tc.model+" }", map[string]any{"N": 3, "y": []float64{1, 2, 4}}), tc.truth)
		wantRefusal(t, err, tc.mention)
	}
}

func TestPriorDraws(t *testing.T) {
	for name, tc := range map[string]struct {
		parameters, prior string
		mean, sd          float64 // of x[1]
	}{
		"hierarchical, out of order": {"vector[2] x; real<lower=0> tau;", "x ~ normal(3, tau); tau ~ normal(0, 2);", 3, 2},
		"bounds alone":               {"vector<lower=1, upper=4>[2] x;", "", 2.5, math.Sqrt(0.75)},
		"simplex":                    {"simplex[2] x;", "x ~ dirichlet([1, 3]');", 0.25, math.Sqrt(3.0 / 80)},
		"two densities":              {"vector[2] x;", "x ~ normal(0, 1); x ~ normal(2, 1);", 1, math.Sqrt(0.5)},
		"ordered":                    {"ordered[2] x;", "x ~ normal(0, 1);", -1 / math.Sqrt(math.Pi), math.Sqrt(1 - 1/math.Pi)},
		// The bound keeps Φ(x[1]) of the second density, which makes x[1] skew-normal.
		"bound without T[,]": {"vector[1] x; real<lower=0> z;", "x ~ normal(0, 1); z ~ normal(x[1], 1);", 1 / math.Sqrt(math.Pi), math.Sqrt(1 - 1/math.Pi)},
		"random walk":        {"vector[2] x;", "x[2] ~ normal(0, 3); x[1] ~ normal(x[2], 4);", 0, 5},
	} {
		r := stanRequest("data { real y; } parameters { "+tc.parameters+" } model { "+tc.prior+" y ~ normal(x[1], 0.1); }", map[string]any{"y": 1})
		r.Settings.Warmup, r.Settings.Draws = 50, 10
		got := succeed(succeed(workflow.Prior(t.Context(), sampled(t, r)))(t).Summary(t.Context(), "x[1]"))(t).Variables[0]
		// Four standard errors, at an ESS of 1000 among the 2000 draws.
		wantNear(t, name+": mean", float64(got.Mean), tc.mean, 0.13*tc.sd)
		wantNear(t, name+": sd", float64(got.SD), tc.sd, 0.13*tc.sd)
	}
}

func TestSimulatedTablesFitAndRecover(t *testing.T) {
	table := lineTable(line(300))
	for _, tc := range []struct{ formula, family, simulatedFormula string }{
		{"y ~ x", "", "y ~ x"},
		{"log(y + 9) ~ x", "", "`log(y + 9)` ~ x"},
		{"cbind(count, 10 - count) ~ x", "binomial", "cbind(count, `10 - count`) ~ x"},
		{`factor(grade, levels = c("c", "a", "b")) ~ x`, "ordinal", `factor(grade, levels = c("c", "a", "b")) ~ x`},
	} {
		truth := `{"x": 0.7, "(Intercept)": 0.2}`
		if tc.family == "ordinal" {
			truth = `{"x": 0.7, "cutpoint[c|a]": -1, "cutpoint[a|b]": 1}`
		}
		r := succeed(simulate(t, formulaRequest(table, tc.formula, tc.family), truth))(t).Request
		r.Settings.Warmup, r.Settings.Draws = 150, 150
		recovery := succeed(workflow.RecoveryFromPrior(t.Context(), sampled(t, r), nil))(t)
		missed := slices.ContainsFunc(recovery.Variables, func(v workflow.Recovered) bool { return !(math.Abs(float64(v.Z)) < 3.5 && v.Contraction > 0.9) })
		if r.Formula.Text != tc.simulatedFormula || missed || recovery.Unmatched != nil {
			t.Errorf("%s became %s, and recovered %+v", tc.formula, r.Formula.Text, recovery)
		}
	}
}

func TestTruthTravelsWithTheData(t *testing.T) {
	ws := succeed(workspace.Open(t.Context(), workspace.Options{Workspace: t.TempDir()}))(t)
	defer ws.Close()
	r := succeed(simulate(t, formulaRequest(lineTable(line(100)), "y ~ x", ""), `{"x": 3, "sigma": 1}`))(t).Request
	succeed(ws.Fit(t.Context(), r, nil))(t)
	wrong := succeed(ws.Fit(t.Context(), formulaRequest(string(r.Data.Content), "y ~ 1", ""), nil))(t)
	if sigma := succeed(workflow.RecoveryOf(t.Context(), wrong, nil))(t).Variables[1]; sigma.Name != "sigma" || sigma.Truth != 1 || sigma.Inside95 {
		t.Errorf("the model without x recovered %+v", sigma)
	}
}
