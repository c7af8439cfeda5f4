package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// counting imports two chains of four draws, at which t runs from 1 to 8 and every variable is a multiple of t.
func counting(t *testing.T, ws *Workspace) *fitcore.Fit {
	t.Helper()
	multiples := map[string]float64{
		"t": 1, "lp__": -1, "x:z": 7, "Sepal.Length": 2, "β": 3, "v[2]": 20, "v[1]": 10, "gap[1]": 1, "gap[3]": 1, "r[a,x]": 4, "r[b,x]": 5, "r[a,w]": 100,
		"m[1,1]": 11, "m[2,1]": 21, "m[1,2]": 12, "m[2,2]": 22, "m[1,3]": 13, "m[2,3]": 23, "c[1,1,1]": 1, "c[1,1,2]": 2, "c[2,1,1]": 3, "c[2,1,2]": 4,
	}
	for i := range contents.ManyVariables {
		multiples[draws.Element("wide", i+1)] = 1
	}
	var columns []Column
	for name, k := range multiples { // in any order
		columns = append(columns, Column{Name: name, Chains: [][]float64{{k, 2 * k, 3 * k, 4 * k}, {5 * k, 6 * k, 7 * k, 8 * k}}})
	}
	fit, err := ws.AddDraws(t.Context(), fitcore.Request{Name: "f", Data: fitcore.File{Name: "d.json", Content: []byte(`{"N": 2, "w": [1, 2]}`)}}, columns...)
	noError(t, err)
	return fit
}

// wantMultiples checks the means, as multiples of that of t.
func wantMultiples(t *testing.T, what string, summary *fitcore.Summary, want ...float64) {
	t.Helper()
	var got []float64
	for _, v := range summary.Variables {
		got = append(got, float64(v.Mean)/4.5)
	}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
		t.Errorf("%s is %v times t, want %v", what, got, want)
	}
}

func TestQuestionsOfImportedDraws(t *testing.T) {
	fit := counting(t, emptyWorkspace(t))
	for expression, want := range map[string][]float64{
		"max(v) - min(v)": {10}, "v.*w": {10, 40}, "v[N]": {20}, "-lp__ // a comment": {1}, "`x:z` + Sepal.Length + β": {12},
		"m * [1, 0, 0]'": {11, 21}, "m'": {11, 12, 13, 21, 22, 23}, "m[2, 3]": {23}, "sum(m[1])": {36}, "c[2][1]": {3, 4}, "c": {1, 3, 2, 4},
		"r[b, x]": {5}, "sum(`r[*,x]`)": {9}, "gap[3]": {1}, "t > 0 ? t : 0": {1}, "4.5": {1}, "{v, 2 * v}": {10, 20, 20, 40},
	} {
		answer, err := workflow.Ask(t.Context(), fit, expression)
		if err != nil || answer.Probability != nil {
			t.Fatalf("%s: %+v, %v", expression, answer, err)
		}
		wantMultiples(t, expression, &answer.Summary, want...)
	}
	for expression, want := range map[string]fitcore.Number{"t > 6": 0.25, "t > 1 && v[1] <= 40": 0.375, "!(t == 3)": 0.875, "t > 8": 0, "(t > 2) > 0": 0.75} {
		answer, err := workflow.Ask(t.Context(), fit, expression)
		if err != nil || answer.Probability == nil || *answer.Probability != want || (want == 0) != (len(answer.Notes) == 1) {
			t.Errorf("%s: %+v, %v, want the probability %v", expression, answer, err, want)
		}
	}
	for expression, want := range map[string]string{"normal_lpdf(0 | 0, t - 2.5)": "no value at 2 of the 8", "sqrt(t - 1.5)": "NaN at 1 of the 8"} {
		answer, err := workflow.Ask(t.Context(), fit, expression)
		noError(t, err)
		errorMentions(t, errors.New(fmt.Sprint(answer.Notes)), want)
	}
}

func TestBadQuestionsPointAtTheFault(t *testing.T) {
	fit := counting(t, emptyWorkspace(t))
	for expression, want := range map[string][]string{
		" ": {"empty"}, "β + Sepal.Lengh1": {"question:1:5", "did you mean Sepal.Length?"}, "`x:y`": {"did you mean `x:z`?"}, "x:z": {"1:2", "backticks"},
		"`t": {"backticks"}, "t >": {"1:4", "nothing more"}, "t = 1": {"=="}, "expp(t)": {"1:1", `"exp"`}, "v > 0": {"question:1:"},
		"t); print(t": {"1:2", "end of the expression"}, "t; } model {": {"1:2"}, "t /* open": {"never closed"}, "#include x": {"#include"},
		"1 + v[3]": {"question:1:5"}, "sum(gap)": {"1:5", "not numbered"}, "t > 1/3": {"1:5", "1.0 / 3"}, "0 < t < 1": {"&&"},
		"(t, t)": {"real or whole"}, `"text"`: {"question:1:1"}, "target()": {"1:1"}, "normal_rng(0, -t)": {"question:1:1"},
		"head(v, 0)": {"from 1 to"}, "rep_vector(t, 100001)": {"from 1 to"}, string(make([]byte, 5000)): {"limit"},
	} {
		_, err := workflow.Ask(t.Context(), fit, expression)
		errorMentions(t, err, want...)
	}
}

func TestSavedQuestionsReachOtherProcessesAndBundles(t *testing.T) {
	ctx, folder := t.Context(), t.TempDir()
	ws, other := workspaceAt(t, folder, ""), workspaceAt(t, folder, "")
	fit := counting(t, ws)
	save := func(name, expression string) error {
		_, err := workflow.SaveQuestion(ctx, fit, name, expression)
		return err
	}
	want := func(ws *Workspace, multiples ...float64) {
		t.Helper()
		opened, err := ws.Get(ctx, "f")
		noError(t, err)
		summary, err := opened.Summary(ctx, "a,b,wide") // enough for the summary to be cached
		noError(t, err)
		wantMultiples(t, "a and b", &fitcore.Summary{Variables: summary.Variables[:len(summary.Variables)-contents.ManyVariables]}, multiples...)
	}
	noError(t, errors.Join(save("a", "2 * t"), save("b", "a + v[1]")))
	want(other, 2, 12)
	noError(t, save("a", "-v"))
	want(other, -10, -20, 0, -10)
	want(workspaceAt(t, folder, ""), -10, -20, 0, -10)

	errorMentions(t, save("a", "b"), `no variable "b"`)
	for name, message := range map[string]string{"t": "another name", "N": "another name", "log_lik": "cross-validation", "a b": "cannot name", "x__": "cannot name"} {
		errorMentions(t, save(name, "t"), message)
	}
	_, err := workflow.RemoveQuestion(ctx, fit, "a")
	errorMentions(t, err, "would break the saved question b")

	fit, err = ws.Get(ctx, "f")
	noError(t, err)
	second, err := fit.KeepChains([]int{1})
	noError(t, err)
	if chains, err := second.Draws(ctx, "b[2]"); err != nil || !sameBits(chains, [][]float64{{-50, -60, -70, -80}}) {
		t.Errorf("the second chain of b[2] is %v, %v", chains, err)
	}
	var bundle bytes.Buffer
	noError(t, Export(ctx, fit, &bundle, fitcore.Bundle))
	elsewhere := emptyWorkspace(t)
	_, err = elsewhere.Import(ctx, fitcore.Request{}, importable("f.mixwell", bundle.String()))
	noError(t, err)
	want(elsewhere, -10, -20, 0, -10)

	_, err = workflow.RemoveQuestion(ctx, fit, "b")
	noError(t, err)
	if opened, err := other.Get(ctx, "f"); err != nil || opened.Has("b") || !opened.Has("a[2]") {
		t.Errorf("b must go and a stay: %v", err)
	}

	// A bundle may hold anything.
	noError(t, contents.Of(fit).Attach(ctx, "questions", []workflow.Question{
		{Name: "t", Expression: "0"}, {Name: "big", Dims: []int{1 << 30, 1 << 30}}, {Name: "a", Expression: "a"}, {Name: "b", Expression: "v", Dims: []int{3}},
	}))
	fit, err = ws.Get(ctx, "f")
	noError(t, err)
	_, errA := fit.Summary(ctx, "a")
	if _, errB := fit.Summary(ctx, "b"); errA == nil || errB == nil || len(workflow.Questions(fit)) != 2 {
		t.Errorf("damaged questions gave %v, %v, %v", workflow.Questions(fit), errA, errB)
	}
}

func TestQuestionsAgreeWithGeneratedQuantities(t *testing.T) {
	ctx := t.Context()
	fit, err := emptyWorkspace(t).Fit(ctx, briefRequest("m", `
		parameters { row_vector[2] r; array[3] vector[2] a; }
		model { r ~ normal(0, 1); for (i in 1:3) a[i] ~ normal(0, 1); }
		generated quantities { real same = r * a[2]; array[2] int k = poisson_rng({3, 4}); int total = sum(k); }`), nil)
	noError(t, err)
	for _, expression := range []string{"abs(r * a[2] - same) < 1e-12", "sum(k) == total"} {
		if answer, err := workflow.Ask(ctx, fit, expression); err != nil || *answer.Probability != 1 {
			t.Errorf("%s: %+v, %v", expression, answer, err)
		}
	}
	_, err = workflow.SaveQuestion(ctx, fit, "one", "normal_rng(0, 1)")
	noError(t, err)
	two, err := workflow.SaveQuestion(ctx, fit, "two", "normal_rng(0, 1)")
	noError(t, err)
	if equal, err := workflow.Ask(ctx, two.Fit, "one == two"); err != nil || *equal.Probability != 0 {
		t.Errorf("two questions share their random numbers: %+v, %v", equal, err)
	}
}

func TestQuestionsAndRowsOfAFormulaFit(t *testing.T) {
	ctx := t.Context()
	r := briefRequest("f", "")
	r.Program, r.Formula = fitcore.File{}, &fitcore.Formula{Text: "h ~ x"}
	r.Data = fitcore.File{Name: "d.csv", Content: []byte("h,x\n1,1\nNA,2\n3.5,3\n3.9,4\n5,NA\n6.2,6\n")}
	fit, err := emptyWorkspace(t).Fit(ctx, r, nil)
	noError(t, err)
	if rows, err := workflow.RowNumbers(ctx, fit, 4); err != nil || !slices.Equal(rows, []int{2, 4, 5, 7}) { // as a spreadsheet numbers them
		t.Errorf("the rows are %v, %v", rows, err)
	}
	answer, err := workflow.SaveQuestion(ctx, fit, "right", "b_x == x && b_Intercept == `(Intercept)` && (Intercept) == Intercept && y[2] == 3.5 && max(y_rep) >= y_rep[4]")
	if err != nil || *answer.Probability != 1 {
		t.Fatalf("%+v, %v", answer, err)
	}
	prior, err := workflow.Prior(ctx, answer.Fit)
	noError(t, err)
	if summary, err := prior.Summary(ctx, "right,y_rep[1]"); err != nil || summary.Variables[0].Mean != 1 {
		t.Errorf("in the prior: %+v, %v", summary, err)
	}
}
