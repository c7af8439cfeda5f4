package workflow_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/engine/special"
)

type patient struct {
	dose, treated, weight float64
	site                  string
}

// clinic has more rows than one block of the estimator, so that sums cross blocks.
func clinic(rows int) (patients []patient, table string) {
	rng := rand.New(rand.NewPCG(5, 6))
	var text strings.Builder
	text.WriteString("ill,dose,arm,site,w,grade,time,died\n")
	for i := range rows {
		p := patient{math.Round(100*math.Exp(rng.NormFloat64()))/100 + 0.01, float64(i % 2), float64(i % 5), fmt.Sprint("s", i%3)}
		eta, time := math.Log(p.dose)-p.treated+float64(i%3), math.Sqrt(rng.ExpFloat64())*math.Exp(p.treated/2)
		fmt.Fprintf(&text, "%t,%v,%s,%s,%v,%d,%v,%t\n", rng.Float64() < special.InvLogit(eta), p.dose, []string{"control", "drug"}[i%2], p.site, p.weight,
			1+int(3*special.InvLogit(eta+rng.NormFloat64())), min(time, 2), time < 2)
		patients = append(patients, p)
	}
	return patients, text.String()
}

func pooled(t *testing.T, fit *fitcore.Fit, name string) []float64 {
	t.Helper()
	return slices.Concat(succeed(fit.Draws(t.Context(), name))(t)...)
}

func wantDraws(t *testing.T, row workflow.EstimateRow, tolerance float64, want func(draw int) float64) {
	t.Helper()
	for draw := 0; draw < len(row.Draws); draw += 37 {
		if !(math.Abs(row.Draws[draw]-want(draw)) <= tolerance) {
			t.Fatalf("%s is %v in draw %d, want %v", row.Name, row.Draws[draw], draw, want(draw))
		}
	}
}

func TestEstimatesAreTheAlgebraOfTheirDefinitions(t *testing.T) {
	patients, table := clinic(1300)
	fit := sampled(t, formulaRequest(table, "ill ~ log(dose) + arm + (1 | site)", "bernoulli"))
	a, b, c := pooled(t, fit, "(Intercept)"), pooled(t, fit, "log(dose)"), pooled(t, fit, "armdrug")
	effects := map[string][]float64{"": make([]float64, len(a))}
	for _, site := range []string{"s0", "s1", "s2"} {
		effects[site] = pooled(t, fit, "r_site["+site+",(Intercept)]")
	}
	// average weighs each patient's risk by what change returns, after it has changed them.
	average := func(s int, change func(*patient) float64, of func(risk float64, p patient) float64) float64 {
		var values, weights []float64
		for _, p := range patients {
			weights = append(weights, change(&p))
			values = append(values, of(special.InvLogit(a[s]+b[s]*math.Log(p.dose)+c[s]*p.treated+effects[p.site][s]), p))
		}
		return stat.Mean(values, weights)
	}
	risk := func(s int, site string, treated float64) float64 {
		return average(s, func(p *patient) float64 {
			p.treated = treated
			return map[bool]float64{true: 1}[site == "" || p.site == site]
		}, func(risk float64, _ patient) float64 { return risk })
	}
	odds := func(p float64) float64 { return p / (1 - p) }
	for name, tc := range map[string]struct {
		workflow.Estimand
		row  int
		want func(s int) float64
	}{
		"difference": {workflow.Estimand{Contrast: "arm"}, 0, func(s int) float64 { return risk(s, "", 1) - risk(s, "", 0) }},
		"reversed":   {workflow.Estimand{Contrast: "arm", Values: []string{"drug", "control"}}, 0, func(s int) float64 { return risk(s, "", 0) - risk(s, "", 1) }},
		"odds by site": {workflow.Estimand{Contrast: "arm", Scale: "odds-ratio", By: []string{"site"}}, 2,
			func(s int) float64 { return odds(risk(s, "s2", 1)) / odds(risk(s, "s2", 0)) }},
		"ratio of ratios": {workflow.Estimand{Contrast: "arm", Scale: "ratio", Between: "site", Pairs: true}, 2,
			func(s int) float64 {
				return risk(s, "s2", 1) / risk(s, "s2", 0) / (risk(s, "s1", 1) / risk(s, "s1", 0))
			}},
		"weighted slope": {workflow.Estimand{Slope: "dose", Weights: "w"}, 0, func(s int) float64 {
			return average(s, func(p *patient) float64 { return p.weight }, func(risk float64, p patient) float64 { return risk * (1 - risk) * b[s] / p.dose })
		}},
		"no groups": {workflow.Estimand{Groups: "none", Set: []string{"dose=1", "dose=2", "arm=drug"}}, 1,
			func(s int) float64 { return special.InvLogit(a[s] + b[s]*math.Ln2 + c[s]) }},
		"cells without groups": {workflow.Estimand{Newdata: []byte("arm,dose,N\ndrug,1,3\ncontrol,1,1\ncontrol,NA,9\n"), File: "cells.csv", Weights: "N"}, 0,
			func(s int) float64 { return 0.75*special.InvLogit(a[s]+c[s]) + 0.25*special.InvLogit(a[s]) }},
		"link": {workflow.Estimand{Contrast: "arm", Parameter: "link"}, 0, func(s int) float64 { return c[s] }},
	} {
		t.Run(name, func(t *testing.T) {
			wantDraws(t, succeed(workflow.Estimate(t.Context(), fit, tc.Estimand))(t).Rows[tc.row], 1e-6, tc.want)
		})
	}

	// In a new group, the linear predictor less that of an average group is normal with the fitted spread.
	var scores []float64
	fresh := succeed(workflow.Estimate(t.Context(), fit, workflow.Estimand{Groups: "new", Parameter: "link", Set: []string{"dose=1", "arm=control"}}))(t)
	for s, sd := range pooled(t, fit, "sd_site[(Intercept)]") {
		scores = append(scores, (fresh.Rows[0].Draws[s]-a[s])/sd)
	}
	wantNear(t, "the spread of a new group's scores", stat.StdDev(scores, nil), 1, 4/math.Sqrt(2*float64(len(scores))))

	e := succeed(workflow.Estimate(t.Context(), fit, workflow.Estimand{Contrast: "arm", Level: 0.5, Above: new(-0.15), Rope: []float64{-1, -0.15}, Set: []string{"dose=900"}}))(t)
	row := e.Rows[0]
	if row.Lower != row.Q25 || row.Upper != row.Q75 || math.Abs(float64(*row.Above+*row.InRope)-1) > 1e-12 || !strings.Contains(e.Warnings[0], "dose = 900 lies outside") {
		t.Errorf("the row is %+v, with the warnings %q", row, e.Warnings)
	}

	for want, e := range map[string]workflow.Estimand{
		`did you mean "drug"`:      {Set: []string{"arm=drgu"}},
		`did you mean "site"`:      {By: []string{"stie"}},
		"its quartiles":            {Contrast: "dose"},
		"have no slope":            {Slope: "arm"},
		"no prediction depends on": {Contrast: "w"},
		"need the column site":     {Newdata: []byte("arm,dose\ndrug,1\n"), Groups: "fitted"},
		"has the weight -1":        {Newdata: []byte("arm,dose,N\ndrug,1,-1\n"), Weights: "N"},
		"nothing is compared":      {Scale: "ratio"},
		"time to an event":         {Survival: []float64{1}},
	} {
		if _, err := workflow.Estimate(t.Context(), fit, e); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v, want %q", e, err, want)
		}
	}
}

func TestASlopeAcrossAJumpIsRefused(t *testing.T) {
	_, table := clinic(100)
	fit := sampled(t, formulaRequest(table, "time ~ I(w >= 2) + w", "gaussian"))
	if _, err := workflow.Estimate(t.Context(), fit, workflow.Estimand{Slope: "w"}); err == nil || !strings.Contains(err.Error(), "jumps") {
		t.Errorf("the error is %v", err)
	}
}

func TestCountedRowsAreAveragedAsTheirCases(t *testing.T) {
	fit := sampled(t, formulaRequest("y,x,n\n1,0,30\n2,0,30\n4,1,10\n6,1,10\n", "y | weights(n) ~ x", "gaussian"))
	a, b := pooled(t, fit, "(Intercept)"), pooled(t, fit, "x")
	for weights, share := range map[string]float64{"": 0.25, "n": 0.25, "equal": 0.5} {
		e := succeed(workflow.Estimate(t.Context(), fit, workflow.Estimand{Weights: weights}))(t)
		wantDraws(t, e.Rows[0], 1e-10, func(s int) float64 { return a[s] + share*b[s] })
	}
}

func TestSurvivalMatchesTheClosedForms(t *testing.T) {
	_, table := clinic(120)
	fit := sampled(t, formulaRequest(table, "Surv(time, died) ~ arm", "lognormal"))
	a, c, sigma := pooled(t, fit, "(Intercept)"), pooled(t, fit, "armdrug"), pooled(t, fit, "sigma")
	time := func(s int) distuv.LogNormal { return distuv.LogNormal{Mu: a[s] + c[s], Sigma: sigma[s]} }
	treated := func(e workflow.Estimand) workflow.EstimateRow {
		e.By = []string{"arm"}
		return succeed(workflow.Estimate(t.Context(), fit, e))(t).Rows[1]
	}
	wantDraws(t, treated(workflow.Estimand{Survival: []float64{1.5}}), 1e-10, func(s int) float64 { return time(s).Survival(1.5) })
	wantDraws(t, treated(workflow.Estimand{MedianSurvival: true}), 1e-3, func(s int) float64 { return time(s).Median() })
	wantDraws(t, treated(workflow.Estimand{RestrictedMean: 2}), 1e-5, func(s int) float64 {
		return time(s).Mean()*distuv.UnitNormal.CDF((math.Ln2-time(s).Mu)/sigma[s]-sigma[s]) + 2*time(s).Survival(2)
	})
	wantDraws(t, treated(workflow.Estimand{Parameter: "sigma"}), 1e-12, func(s int) float64 { return sigma[s] })
}

func TestTheReferenceIsTheFormulas(t *testing.T) {
	_, table := clinic(60)
	for formula, want := range map[string]string{`time ~ relevel(factor(site), ref = "s1") * dose`: "s0 - s1", "time ~ 0 + site": "s1 - s0", "time ~ ordered(site)": "s1 - s0"} {
		fit := sampled(t, formulaRequest(table, formula, "gaussian"))
		if got := succeed(workflow.Estimate(t.Context(), fit, workflow.Estimand{Contrast: "site"}))(t).Rows[0].Contrast; got != want {
			t.Errorf("%s contrasts %s, want %s", formula, got, want)
		}
	}
}

func TestLevelsComeInTheFormulasOrder(t *testing.T) {
	_, table := clinic(60)
	fit := sampled(t, formulaRequest(table, `bf(time ~ dose, sigma ~ factor(site, levels = c("s2", "s1", "s0")))`, "gaussian"))
	for want, asked := range map[string]workflow.Estimand{"s1 - s2, s0 - s2": {Contrast: "site"}, "s1 / s2, s0 / s2": {Between: "site", Scale: "ratio"}} {
		rows := succeed(workflow.Estimate(t.Context(), fit, asked))(t).Rows
		if got := rows[0].Contrast + rows[0].Between + ", " + rows[1].Contrast + rows[1].Between; got != want {
			t.Errorf("the comparisons are %s, want %s", got, want)
		}
	}
}

func TestAnUntidyPopulationIsQuestioned(t *testing.T) {
	_, table := clinic(60)
	fit := sampled(t, formulaRequest(table, "time ~ arm + (1 | site)", "gaussian"))
	for rows, want := range map[string]string{
		"arm,N\n,30\ndrug,10\n":              "1 row, with 75% of the weight",
		"arm,site,N\ndrug,S 1,1\n":           `though the fitted rows have "s1"`,
		"arm,N\ndurg,1\n":                    `did you mean "drug"?`,
		"arm,N\ndrug,\"1,200\"\ncontrol,9\n": "write the weights as plain numbers",
	} {
		e, err := workflow.Estimate(t.Context(), fit, workflow.Estimand{Newdata: []byte(rows), Weights: "N"})
		said := fmt.Sprint(err)
		if err == nil {
			said = strings.Join(e.Warnings, " ")
		}
		if !strings.Contains(said, want) {
			t.Errorf("%q gave %q, want %q", rows, said, want)
		}
	}
}

func TestAnEstimateCarriesTheVerdictOfItsFit(t *testing.T) {
	_, table := clinic(60)
	r := formulaRequest(table, "time ~ dose + (dose | site)", "gaussian")
	r.Settings.Warmup, r.Settings.Draws, r.Settings.MaxDepth = 10, 20, 1
	e := succeed(workflow.Estimate(t.Context(), sampled(t, r), workflow.Estimand{}))(t)
	if !strings.Contains(strings.Join(e.Warnings, " "), "failed its diagnostics") {
		t.Errorf("the warnings are %q", e.Warnings)
	}
}

func TestAPredictionIsTheEstimateOverItsRow(t *testing.T) {
	_, table := clinic(60)
	fit := sampled(t, formulaRequest(table, "time ~ dose + (1 | site)", "gamma"))
	for rows, groups := range map[string]workflow.GroupChoice{"dose,site\n2,s1\n": "", "dose\n2\n": "none", "dose,site\n2,s2\n": "new"} {
		row := succeed(workflow.PredictWith(t.Context(), fit, tableOf(t, rows), workflow.PredictOptions{Level: 0.9, Groups: groups, Draws: true, Inputs: true}))(t).Rows[0]
		e := succeed(workflow.Estimate(t.Context(), fit, workflow.Estimand{Newdata: []byte(rows), Groups: groups}))(t)
		wantDraws(t, e.Rows[0], 1e-12, func(s int) float64 { return float64(row.ExpectedDraws[s]) })
		if row.Inputs["dose"] != "2" || len(row.NewDraws) != len(row.ExpectedDraws) {
			t.Errorf("the inputs are %v, with %d new draws", row.Inputs, len(row.NewDraws))
		}
	}
	width := func(groups workflow.GroupChoice) fitcore.Number {
		row := succeed(workflow.PredictWith(t.Context(), fit, tableOf(t, "dose\n2\n"), workflow.PredictOptions{Level: 0.9, Groups: groups}))(t).Rows[0]
		return row.MeanUpper - row.MeanLower
	}
	if width("") != width("new") || width("") <= width("none") {
		t.Errorf("without a site the interval is %v wide, in a new one %v, and in an average one %v", width(""), width("new"), width("none"))
	}
}

func TestCategoriesAddUpAndKeepTheirLabelsInQuestions(t *testing.T) {
	_, table := clinic(150)
	fit := sampled(t, formulaRequest(table, "grade ~ arm + (1 | site)", "ordinal"))
	saved := succeed(workflow.SaveEstimate(t.Context(), fit, "p", workflow.Estimand{Newdata: []byte("arm\ndrug\ncontrol\n"), By: []string{"arm"}}))(t)
	score := succeed(workflow.Estimate(t.Context(), fit, workflow.Estimand{Set: []string{"arm=drug"}, Groups: "none", Parameter: "mean"}))(t)
	p := func(category, s int) float64 { return saved.Rows[3+category].Draws[s] }
	wantDraws(t, saved.Rows[3], 1e-12, func(s int) float64 { return 1 - p(1, s) - p(2, s) })
	wantDraws(t, score.Rows[0], 1e-12, func(s int) float64 { return p(0, s) + 2*p(1, s) + 3*p(2, s) })
	for expression, want := range map[string]string{
		"100 * p":                                "answer[control,2]",
		"logit(`p[*,3]`) - `p[*,1]`":             "answer[drug]",
		"exp(armdrug + `r_site[*,(Intercept)]`)": "answer[s1]",
		"reverse(`p[*,3]`)":                      "answer[2]",
		"`p[drug,*]` + `r_site[*,(Intercept)]`":  "answer[2]",
	} {
		if got := succeed(workflow.Ask(t.Context(), saved.Fit, expression))(t).Variables[1].Name; got != want {
			t.Errorf("the second element of %s is %s, want %s", expression, got, want)
		}
	}
}
