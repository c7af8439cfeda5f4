package workspace

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

const checkedProgram = `data { int N; vector[N] x; %s; }
parameters { real m; }
model { m ~ normal(2, 1e-6); %s }
generated quantities { real second = %s; }`

const (
	checkedReals  = `{"N": 3, "x": [1, 2, 3], "y": [1.5, 0.5, 4]}`
	checkedCounts = `{"N": 3, "x": [1, 2, 3], "y": [1, 0, 4]}`
)

func TestAddedQuantitiesAreThoseOfTheModel(t *testing.T) {
	// The prior pins m at 2. Each case gives the second observation's log density, and its mean if it can be drawn.
	for _, tc := range []struct {
		y, data, model, second string
		mean                   float64
	}{
		{"vector[N] y", checkedReals, "y ~ normal(m * x, 0.1);", "normal_lpdf(y[2] | 2 * m, 0.1)", 4},
		{"array[N] real y", checkedReals, "vector[N] mu = m + x; for (n in 1:N) target += normal_lupdf(y[n] | mu[n], 0.1);", "normal_lpdf(y[2] | m + 2, 0.1)", 4},
		{"vector[N] y", checkedReals, "y[1] ~ normal(0, 1); y[2:N] ~ normal(m * y[1:N - 1], 0.1);", "normal_lpdf(y[2] | 1.5 * m, 0.1)", 3},
		{"vector[N] y", checkedReals, "array[3] int k = {2, 3, 1}; y[k] ~ normal(m * x, 0.1);", "normal_lpdf(y[2] | m, 0.1)", 2},
		{"vector[N] y", checkedReals, "y ~ normal_id_glm(rep_matrix(x, 1), 1, [m]', 0.1);", "normal_lpdf(y[2] | 1 + 2 * m, 0.1)", 5},
		{"vector[N] y", checkedReals, "for (n in 1:N) if (x[n] != 2) y[n] ~ std_normal(); else y[n] ~ normal(m, 0.1);", "normal_lpdf(y[2] | m, 0.1)", 2},
		{"array[N] int y", checkedCounts, "y ~ binomial_logit(4, m * x);", "binomial_logit_lpmf(y[2] | 4, 2 * m)", 4 / (1 + math.Exp(-4))},
		{"array[N] int y", `{"N": 3, "x": [1, 2, 3], "y": [1, 1, 2]}`, "y ~ ordered_logistic(m * x, [-1]');", "ordered_logistic_lpmf(y[2] | 2 * m, [-1]')", 1.993},
		{"array[N] vector[1] y", `{"N": 3, "x": [1, 2, 3], "y": [[1], [2], [3]]}`, "y ~ multi_normal([m]', [[0.01]]);", "normal_lpdf(y[2] | m, 0.1)", 2},
		{"vector[N] y", checkedReals, "for (n in 1:N) target += log_mix(0.3, normal_lupdf(y[n] | m, 1), normal_lpdf(y[n] | 0, 1));",
			"log_mix(0.3, normal_lpdf(y[2] | m, 1), normal_lpdf(y[2] | 0, 1))", math.NaN()},
		{"array[N] int y", checkedCounts, "for (n in 1:N) if (y[n] == 0) 1 ~ bernoulli(m / 5); else { 0 ~ bernoulli(m / 5); y[n] ~ poisson(m); }", "log(m / 5)", math.NaN()},
	} {
		t.Run(tc.model, func(t *testing.T) {
			r := briefRequest("", fmt.Sprintf(checkedProgram, tc.y, tc.model, tc.second))
			r.Data, r.Init = fitcore.File{Name: "d.json", Content: []byte(tc.data)}, fitcore.File{Name: "i.json", Content: []byte(`{"m": 2}`)}
			if err := workflow.AddCheckQuantities(&r); (err != nil) != math.IsNaN(tc.mean) {
				t.Fatalf("the error is %v, for\n%s", err, r.Program.Content)
			}
			fit, err := emptyWorkspace(t).Fit(t.Context(), r, nil)
			noError(t, err)
			got := drawsByName(t, fit)
			if len(got["log_lik[3]"]) == 0 || !scalar.EqualWithinAbsOrRel(got["log_lik[2]"][0][0], got["second"][0][0], 1e-10, 1e-10) {
				t.Errorf("log_lik[2] is %v, want %v, in\n%s", got["log_lik[2]"], got["second"], r.Program.Content)
			}
			if math.IsNaN(tc.mean) {
				return
			}
			replicates, err := fit.Select("y_rep")
			noError(t, err)
			if mean := stat.Mean(got[draws.Names(replicates)[1]][0], nil); math.Abs(mean-tc.mean) > 0.15 { // 4 standard errors of the binomial's
				t.Errorf("y_rep[2] has the mean %v, want %v, in\n%s", mean, tc.mean, r.Program.Content)
			}
		})
	}
}

func TestQuantitiesThatWouldBeWrongAreNotAdded(t *testing.T) {
	for model, added := range map[string]string{
		"y ~ normal(m, 1) T[0, ];":                  "",
		"target += -dot_self(y - m);":               "",
		"target += normal_lpdf(y - y[1] | m, 1);":   "",
		"log(y) ~ normal(m, 1);":                    "y_rep",
		"y ~ multi_normal(m * x, diag_matrix(x));":  "y_rep",
		"y ~ normal(m, 1); x ~ normal(m + 1, 1.5);": "y_rep",
	} {
		r := briefRequest("", fmt.Sprintf(checkedProgram, "vector[N] y", model, "0"))
		errorMentions(t, workflow.AddCheckQuantities(&r), "log_lik could not be written")
		if program := string(r.Program.Content); strings.Contains(program, "log_lik") || strings.Contains(program, "y_rep") != (added != "") {
			t.Errorf("%s became\n%s", model, program)
		}
	}
}

func TestTypedProgramsAreDescribedByTheirLikelihood(t *testing.T) {
	r := briefRequest("", fmt.Sprintf(checkedProgram, "vector[N] y", "y ~ student_t(4,\n  m, 1); m ~ normal(0, 1);", "0"))
	if name, title := workflow.Describe(&r); name != "y-student_t" || title != "y ~ student_t(4, m, 1)" {
		t.Errorf("the name is %q and the title %q", name, title)
	}
}
