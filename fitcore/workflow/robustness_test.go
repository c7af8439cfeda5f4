package workflow_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
)

// studyTable has y = 1 + x + 2·confounder and unit errors. The column noise has no effect, and lacks its first value.
// In row 7 of the file, one far value makes the whole slope of far.
func studyTable() string {
	rng, text := rand.New(rand.NewPCG(4, 4)), "y,x,confounder,noise,far,g\n"
	for i := range 120 {
		confounder, noise, far := rng.NormFloat64(), fmt.Sprint(rng.NormFloat64()), rng.NormFloat64()/10
		x := confounder + rng.NormFloat64()
		y := 1 + x + 2*confounder + rng.NormFloat64()
		switch i {
		case 0:
			noise = ""
		case 5:
			y, far = y+10, 10
		}
		text += fmt.Sprintf("%v,%v,%v,%s,%v,g%d\n", y, x, confounder, noise, far, i%8)
	}
	return text
}

func followed(t *testing.T, fit *fitcore.Fit, expression string) (*workflow.Robustness, map[string]workflow.RobustnessRow) {
	t.Helper()
	r := succeed(workflow.CheckRobustness(t.Context(), fit, workflow.RobustnessOptions{Expression: expression}, nil))(t)
	rows := map[string]workflow.RobustnessRow{}
	for _, row := range r.Rows {
		rows[row.Choice] = row
	}
	return r, rows
}

func meanOf(t *testing.T, r fitcore.Request, name string) fitcore.Number {
	return succeed(sampled(t, r).Summary(t.Context(), name))(t).Variables[0].Mean
}

func TestRobustnessNamesTheChoiceThatMatters(t *testing.T) {
	const formula = "y ~ x + confounder + noise + far"
	fit := sampled(t, formulaRequest(studyTable(), formula, "gaussian"))
	r, rows := followed(t, fit, "x")
	for choice, row := range rows {
		if (row.Change != "") != (choice == "Without confounder") {
			t.Errorf("%s: %+v", choice, row)
		}
	}
	if _, dropped := rows["Without x"]; dropped || r.Verdict != fitcore.VerdictWarning || !strings.Contains(r.Headline, "without confounder") || len(rows) != 9 {
		t.Errorf("%+v", r)
	}
	lines := strings.SplitAfter(studyTable(), "\n")
	complete := strings.Join(slices.Delete(slices.Clone(lines), 1, 2), "")
	wantNear(t, "x without noise, on the same rows", rows["Without noise"].Mean, meanOf(t, formulaRequest(complete, "y ~ x + confounder + far", "gaussian"), "x"), 1e-9)

	_, rows = followed(t, fit, "far")
	without := rows["Without row 7"]
	wantNear(t, "far without its row", without.Mean, meanOf(t, formulaRequest(strings.Join(slices.Delete(lines, 6, 7), ""), formula, "gaussian"), "far"), 1e-9)
	if without.Change == "" {
		t.Errorf("one row makes the whole slope, but %+v", without)
	}
	if kept := succeed(workflow.KeptRobustness(t.Context(), fit))(t); len(kept) != 2 || kept[0].Number != "far" {
		t.Errorf("the fit keeps %+v", kept)
	}
}

func TestRobustnessScalesAProgramsPriorsExactly(t *testing.T) {
	// With one observation of 4 and unit noise, a normal(0, s) prior gives the mean 4·s²/(1 + s²).
	fit := sampled(t, stanRequest("data { real y; } parameters { real a; } model { a ~ std_normal(); y ~ normal(a, 1); }", map[string]any{"y": 4}))
	r, rows := followed(t, fit, "a")
	wantNear(t, "under a wide prior", rows["With priors three times as wide"].Mean, 3.6, 0.1)
	wantNear(t, "under a narrow prior", rows["With priors a third as wide"].Mean, 0.4, 0.05)
	if r.Verdict != fitcore.VerdictWarning {
		t.Errorf("%+v", r)
	}
}

func TestRobustnessFindsTheGroupThatDecides(t *testing.T) {
	rng, text := rand.New(rand.NewPCG(5, 5)), "y,g\n"
	for i := range 80 {
		text += fmt.Sprintf("%v,g%d\n", rng.NormFloat64()+float64(i%8%2)+20*float64(i%8/7), i%8)
	}
	_, rows := followed(t, sampled(t, formulaRequest(text, "y ~ (1 | g)", "gaussian")), "(Intercept)")
	wantNear(t, "the intercept without the odd group", rows["Without g g7"].Mean, 3.0/7, 0.4)
}

func TestAFamilyThatPredictsWorseDoesNotCount(t *testing.T) {
	x, y := line(200)
	for i := range 10 {
		x[i], y[i] = 2, 60
	}
	r, rows := followed(t, sampled(t, formulaRequest(xyTable(x, y), "y ~ x", "student")), "x")
	if normal := rows["With the family gaussian"]; normal.Change == "" || normal.Counts() || r.Verdict != fitcore.VerdictOK {
		t.Errorf("%+v", r)
	}
}

func TestRobustnessRefusesAndStops(t *testing.T) {
	fit := sampled(t, formulaRequest(studyTable(), "y ~ x", "gaussian"))
	for expression, mention := range map[string]string{"": "name the number", "z": "no variable", "[x, sigma]": "one number", "log(x - 2)": "no value"} {
		_, err := workflow.CheckRobustness(t.Context(), fit, workflow.RobustnessOptions{Expression: expression}, nil)
		wantRefusal(t, err, mention)
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, err := workflow.CheckRobustness(ctx, fit, workflow.RobustnessOptions{Expression: "x"}, func(int, int) { cancel() })
	if kept := succeed(workflow.KeptRobustness(t.Context(), fit))(t); !errors.Is(err, context.Canceled) || len(kept) > 0 {
		t.Errorf("a cancelled check gave %v, and kept %v", err, kept)
	}
}

func TestRobustnessOfAnEstimate(t *testing.T) {
	ctx, fit := t.Context(), scenarioFit(t, scenarioNamed("Poisson"), 200, 1)
	asked := workflow.Estimand{Contrast: "x", Values: []string{"0", "1"}, Scale: "ratio"}
	r := succeed(workflow.CheckRobustness(ctx, fit, workflow.RobustnessOptions{Estimand: &asked}, nil))(t)
	_, coefficient := followed(t, fit, "exp(x)") // which is the same number under a log link
	for _, row := range r.Rows {
		wantNear(t, row.Choice, row.Mean, coefficient[row.Choice].Mean, 1e-6)
	}
	if r.Against != 1 || len(r.Rows) != len(coefficient) {
		t.Errorf("%+v", r)
	}
}
