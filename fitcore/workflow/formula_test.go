package workflow_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
)

func tableOf(t *testing.T, text string) *fitcore.Table {
	t.Helper()
	return succeed(fitcore.ReadTable(fitcore.File{Name: "new.csv", Content: []byte(text)}))(t)
}

// With flat priors on the coefficients and on sigma, a prediction is Student-t with n - 3 degrees of freedom.
func TestFlatLinearModelHasItsExactPosterior(t *testing.T) {
	const n, at = 30, 4.0
	x, y := line(n)
	fit := sampled(t, formulaRequest(lineTable(x, y), "y ~ x", "", "flat"))
	intercept, slope := stat.LinearRegression(x, y, nil, false)
	rSquared := stat.RSquared(x, y, nil, intercept, slope)
	scale := math.Sqrt((1 - rSquared) * stat.Variance(y, nil) * (n - 1) / (n - 3))
	leverage := 1.0/n + math.Pow(at-stat.Mean(x, nil), 2)/(stat.Variance(x, nil)*(n-1))
	reach, center := scale*distuv.StudentsT{Sigma: 1, Nu: n - 3}.Quantile(0.975), intercept+slope*at
	ofMean, ofNew := reach*math.Sqrt(leverage), reach*math.Sqrt(1+leverage)

	// A tail quantile of 4,000 draws is good to about 2.5% of the half-width.
	rows := succeed(workflow.Predict(t.Context(), fit, tableOf(t, "x,other\nNA,1\n4,1\n"), 0.95))(t).Rows
	wantNear(t, "mean", float64(rows[1].Mean), center, 0.05*ofMean)
	wantNear(t, "upper end of the mean", float64(rows[1].MeanUpper), center+ofMean, 0.1*ofMean)
	wantNear(t, "lower end of an observation", float64(*rows[1].Q2_5), center-ofNew, 0.1*ofNew)
	if !math.IsNaN(float64(rows[0].Mean)) {
		t.Errorf("a row without x has the mean %v", rows[0].Mean)
	}
	results := succeed(workflow.RegressionOf(t.Context(), fit))(t)
	wantNear(t, "R²", float64(results.RSquared.Median), rSquared, 0.03)
	wantNear(t, "standardised slope", float64(results.Standardized[0].Mean), stat.Correlation(x, y, nil), 0.015)
}

func groupedTable(groups, rowsEach int, sd float64) string {
	rng := rand.New(rand.NewPCG(3, 4))
	var text strings.Builder
	text.WriteString("y,x,twice,g\n")
	for g := range groups {
		effect := sd * rng.NormFloat64()
		for range rowsEach {
			x := rng.NormFloat64()
			fmt.Fprintf(&text, "%g,%g,%g,g%d\n", effect+x+rng.NormFloat64(), x, 2*x, g)
		}
	}
	return text.String()
}

func TestVaryingEffectsDoNotDiverge(t *testing.T) {
	for name, table := range map[string]string{
		"few rows, small spread":  groupedTable(8, 3, 0.1),
		"many rows, large spread": groupedTable(5, 60, 10),
	} {
		fit := sampled(t, formulaRequest(table, "y ~ x + (x | g)", ""))
		if report := succeed(fit.Diagnose(t.Context()))(t); report.Measures.Divergences != 0 || report.Measures.ESSBulk < 400 {
			t.Errorf("%s: %+v", name, report.Measures)
		}
	}
}

func TestChosenAdaptDeltaIsKept(t *testing.T) {
	for chosen, want := range map[float64]float64{0: 0.99, 0.8: 0.8} {
		r := formulaRequest(groupedTable(4, 3, 1), "y ~ (1 | g)", "")
		r.Settings.AdaptDelta = chosen
		if got := sampled(t, r).Settings.AdaptDelta; got != want {
			t.Errorf("with %v chosen, adapt_delta is %v, want %v", chosen, got, want)
		}
	}
}

func TestEditedAsStanIsTheSameModel(t *testing.T) {
	fit := sampled(t, formulaRequest(groupedTable(6, 8, 1), "y | cens(lower = -1) ~ x + twice + (1 | g)", ""))
	if fit.Has("twice") || !strings.Contains(strings.Join(fit.Notes, " "), `aliased (all zero, or a combination of earlier columns): "twice"`) {
		t.Errorf("the aliased column was not reported: %q", fit.Notes)
	}
	program := sampled(t, succeed(workflow.AsStan(t.Context(), fit))(t))
	// The same seed gives the same draws, so the stored log_lik must equal the one computed on demand.
	wantNear(t, "elpd_loo", succeed(workflow.LooOf(t.Context(), program))(t).ElpdLoo, succeed(workflow.LooOf(t.Context(), fit))(t).ElpdLoo, 1e-6)
}

func TestDesignOfNewRows(t *testing.T) {
	f := fitcore.Formula{Text: "y ~ g + scale(x) + offset(x)", ColumnChoices: fitcore.ColumnChoices{References: map[string]string{"g": "b"}}}
	d := succeed(workflow.DesignOf(&f, tableOf(t, "y,x,g\n1,1,a\n2,2,b\n4,3,b\n"), tableOf(t, "g,x\na,NA\na,4\n")))(t)
	if got, want := fmt.Sprint(d.Columns, d.Matrix, d.Offset, d.DroppedRows), "[(Intercept) ga scale(x)] [[1 1 2]] [4] [1]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// A response that is missing at random leaves the fit, and so the checks, of the rows that have it.
func TestChecksTakeTheRowsWhoseResponseIsKnown(t *testing.T) {
	const rows, known = 60, 50
	dropped := sampled(t, formulaRequest(everyKind(rows), "some ~ x", ""))
	kept := sampled(t, formulaRequest(everyKind(rows), "bf(y ~ z) + bf(some | mi() ~ x)", ""))
	want := succeed(workflow.CoverageOf(t.Context(), dropped, workflow.Pair{}, 0.5))(t)
	got := succeed(workflow.CoverageOf(t.Context(), kept, workflow.Pair{Observed: "some"}, 0.5))(t)
	if got.N != known || got.Rows[0] != 1 || workflow.ObservedName(kept, got.Observed) != "some" {
		t.Fatalf("the coverage of %s has the rows %v", got.Observed, got.Rows)
	}
	for i, interval := range got.Intervals {
		wantNear(t, "PIT", interval.PIT, want.Intervals[i].PIT, 0.06)
	}
	alone, both := succeed(workflow.RegressionOf(t.Context(), dropped))(t), succeed(workflow.RegressionOf(t.Context(), kept))(t)
	wantNear(t, "R² of the second response", both.ByResponse[1].Mean, alone.RSquared.Mean, 0.01)

	first := sampled(t, formulaRequest(everyKind(rows), "some | mi() ~ x", ""))
	cv := succeed(workflow.CrossValidate(t.Context(), first, workflow.CrossValidationOptions{Folds: 2, Level: 0.9, Seed: 1}, nil))(t)
	if cv.Coverage.N != known {
		t.Errorf("%d held-out rows were covered, want %d", cv.Coverage.N, known)
	}
}

func TestAveragesKeepTheEstimatesOfMissingPredictors(t *testing.T) {
	const rows = 24
	fit := sampled(t, formulaRequest(everyKind(rows), "bf(y ~ yes * mi(some)) + bf(some | mi() ~ yes)", ""))
	effect, interaction := pooled(t, fit, "y_yes"), pooled(t, fit, "y_misome:yes")
	total := make([]float64, len(effect))
	for i := range rows {
		if i%6 == 0 {
			floats.Add(total, pooled(t, fit, fmt.Sprintf("Ymi_some[%d]", i+2)))
		} else {
			floats.AddConst(math.Sin(float64(i)), total)
		}
	}
	got := succeed(workflow.Estimate(t.Context(), fit, workflow.Estimand{Contrast: "yes"}))(t)
	wantDraws(t, got.Rows[0], 1e-9, func(s int) float64 { return effect[s] + interaction[s]*total[s]/rows })
}

// The partial likelihood depends on the order of the times alone, so a baseline hazard must follow any smooth change of their scale.
func TestCoxAgreesWithThePartialLikelihood(t *testing.T) {
	rng, table := rand.New(rand.NewPCG(3, 4)), "t,x\n"
	times, x := make([]float64, 400), make([]float64, 400)
	for i := range x {
		x[i] = rng.NormFloat64()
		times[i] = rng.ExpFloat64() / math.Exp(0.8*x[i])
		table += fmt.Sprintf("%g,%g\n", times[i], x[i])
	}
	stat.SortWeighted(times, x)
	var b, information float64
	for range 10 { // Newton's method
		var score, s0, s1, s2 float64
		information = 0
		for _, v := range slices.Backward(x) {
			risk := math.Exp(b * v)
			s0, s1, s2 = s0+risk, s1+risk*v, s2+risk*v*v
			score, information = score+v-s1/s0, information+s2/s0-s1*s1/(s0*s0)
		}
		b += score / information
	}
	for _, time := range []string{"t", "t^4", "100 + t^0.2"} {
		fit := sampled(t, formulaRequest(table, "Surv("+time+") ~ x", "cox"))
		wantNear(t, "the coefficient with "+time, stat.Mean(pooled(t, fit, "x"), nil), b, 0.3/math.Sqrt(information))
	}
}
