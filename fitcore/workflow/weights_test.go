package workflow_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
)

// tally returns a table of counts, each times a factor, and the same with a row for each case.
func tally(factor int) (counted, long string) {
	for i, n := range []int{60, 12, 41, 30, 0, 75, 9, 23} {
		row := fmt.Sprintf("%d,%d,", i%2, i/2*i/2)
		counted += fmt.Sprintln(row, n*factor)
		long += strings.Repeat(row+"1\n", n)
	}
	return "y,x,n\n" + counted, "y,x,n\n" + long
}

func TestWholeWeightsAreCases(t *testing.T) {
	counted, long := tally(1)
	results := func(fit *fitcore.Fit) string {
		ctx := t.Context()
		loo, regression := succeed(workflow.LooOf(ctx, fit))(t), succeed(workflow.RegressionOf(ctx, fit))(t)
		folds := succeed(workflow.CrossValidate(ctx, fit, workflow.CrossValidationOptions{Folds: 3}, nil))(t)
		future := succeed(workflow.CrossValidate(ctx, fit, workflow.CrossValidationOptions{Future: true, Step: 200}, nil))(t)
		coverage := succeed(workflow.CoverageIn(ctx, fit, workflow.LeftOut, workflow.Pair{}, 0.5))(t)
		return fmt.Sprintf("%.6f %v", []fitcore.Number{loo.ElpdLoo, loo.SEElpdLoo, loo.PWaic, regression.RSquared.Mean, regression.Standardized[0].Mean, folds.Elpd, future.Elpd}, coverage.Share)
	}
	fit := sampled(t, formulaRequest(counted, "y | weights(n) ~ x", "bernoulli"))
	if got, want := results(fit), results(sampled(t, formulaRequest(long, "y ~ x", "bernoulli"))); got != want {
		t.Errorf("the counted table gives %s, and the long one %s", got, want)
	}
	if notes := strings.Join(fit.Notes, " "); !strings.Contains(notes, "8 rows stand for 250 cases") {
		t.Errorf("the notes are %q", notes)
	}
}

// With millions of cases the posterior is nearly a point, and the elpd is the log likelihood there, less one for each parameter.
func TestVeryManyCasesAreLeftOutOneAtATime(t *testing.T) {
	const factor = 10_000
	counted, _ := tally(factor)
	loo := succeed(workflow.LooOf(t.Context(), sampled(t, formulaRequest(counted, "y | weights(n) ~ 1", "bernoulli"))))(t)
	yes, no := 140.0*factor, 110.0*factor
	wantNear(t, "elpd_loo", float64(loo.ElpdLoo), yes*math.Log(0.56)+no*math.Log(0.44)-1, 0.3)
	wantNear(t, "its standard error", float64(loo.SEElpdLoo), math.Sqrt((yes+no)*0.56*0.44)*math.Log(0.56/0.44), 1)
}
