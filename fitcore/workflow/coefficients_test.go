package workflow_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/lists"
)

// trial has 30 events among 100 on placebo, and 60 among 100 on the drug: an odds ratio of 3.5, with a standard error of 0.299 for its logarithm.
func trial() string {
	table := "event,arm,dose2,dose,time of day\n"
	for row := range 200 {
		arm, events := "a placebo", 30
		if row >= 100 {
			arm, events = "drug", 60
		}
		table += fmt.Sprintf("%t,%s,%d,d%d,%s\n", row%100 < events, arm, row%7, row%3, []string{"early: 8", "late: 20"}[row%2])
	}
	return table
}

func TestCoefficientsAreRatiosUnderTheirOwnName(t *testing.T) {
	logit, probit := formulaRequest(trial(), "event ~ arm", "bernoulli"), formulaRequest(trial(), "event ~ arm", "bernoulli")
	logit.Name, probit.Name, probit.Formula.Link = "logit", "probit", "probit"
	fits := []*fitcore.Fit{sampled(t, logit), sampled(t, probit)}
	c := succeed(workflow.CoefficientsOf(t.Context(), fits, workflow.CoefficientOptions{Level: 0.8, Exponentiate: true, Variables: []string{"armdrug"}}))(t)
	ratio, plain := c.Fits[0].Terms[0], c.Fits[1].Terms[0]
	const z, se = 1.2816, 0.299
	wantNear(t, "the log odds ratio", math.Log(float64(ratio.Median)), math.Log(3.5), 0.04)
	wantNear(t, "its lower end", math.Log(float64(ratio.Lower)), math.Log(3.5)-z*se, 0.05)
	wantNear(t, "its upper end", math.Log(float64(ratio.Upper)), math.Log(3.5)+z*se, 0.05)
	wantNear(t, "the probit coefficient", plain.Median, 0.2533+0.5244, 0.03)
	if c.Fits[0].Ratio != "odds ratio" || c.Fits[1].Ratio != "" || plain.Exponentiated || c.Fits[0].Rows != 200 || len(c.Notes) != 1 {
		t.Errorf("the table is %+v", c)
	}
	_, err := workflow.CoefficientsOf(t.Context(), fits[1:], workflow.CoefficientOptions{Exponentiate: true})
	wantRefusal(t, err, "log or logit link")
	_, err = workflow.CoefficientsOf(t.Context(), fits, workflow.CoefficientOptions{Variables: []string{"armdurg"}})
	wantRefusal(t, err, "armdrug")
}

func TestTermsHaveReadableLabels(t *testing.T) {
	fit := sampled(t, formulaRequest(trial(), "event ~ arm * `time of day` + dose2 + I(dose2^2) + arm:scale(dose2) + (1 | dose)", "bernoulli"))
	c := succeed(workflow.CoefficientsOf(t.Context(), []*fitcore.Fit{fit}, workflow.CoefficientOptions{}))(t)
	var labels []string
	for _, term := range c.Fits[0].Terms {
		labels = append(labels, term.Label)
	}
	for _, want := range []string{"Intercept", "arm: drug", "dose2", "dose2²", "arm: drug × time of day: late: 20", "arm: a placebo × dose2 (per SD)", "SD of Intercept, by dose"} {
		if !slices.Contains(labels, want) {
			t.Errorf("%q is not among the labels %q", want, labels)
		}
	}
	if want := []workflow.GroupCount{{Name: "dose", Count: 3}}; !slices.Equal(c.Fits[0].Groups, want) {
		t.Errorf("the groups are %v, want %v", c.Fits[0].Groups, want)
	}
}

func TestTermsSayWhoseTheyAre(t *testing.T) {
	_, table := clinic(90)
	for _, tc := range []struct{ formula, family, labels, references string }{
		{`bf(time ~ s(dose), sigma ~ relevel(arm, ref = "drug"))`, "gaussian", "Intercept; s(dose), straight part; s(dose), wiggliness; sigma, Intercept; sigma, arm: control", "[{arm drug}]"},
		{"site ~ arm", "categorical", "s1, Intercept; s1, arm: drug; s2, Intercept; s2, arm: drug", "[{site s0} {arm control}]"},
		{"grade ~ dose", "ordinal", "dose; Cut point 1 | 2; Cut point 2 | 3", "[]"},
		{"mvbind(time, dose) ~ 1", "gaussian", "time, Intercept; dose, Intercept; time, sigma; dose, sigma; Residual correlation of time and dose", "[]"},
	} {
		fit := sampled(t, formulaRequest(table, tc.formula, tc.family))
		c := succeed(workflow.CoefficientsOf(t.Context(), []*fitcore.Fit{fit}, workflow.CoefficientOptions{}))(t).Fits[0]
		labels, want := lists.Map(c.Terms, func(term workflow.Term) string { return term.Label }), strings.Split(tc.labels, "; ")
		slices.Sort(labels)
		slices.Sort(want)
		if !slices.Equal(labels, want) || fmt.Sprint(c.References) != tc.references {
			t.Errorf("%s has the terms %q against %v", tc.formula, labels, c.References)
		}
	}
}

func TestAnIntervalOfAnotherLevelIsOfTheSameDraws(t *testing.T) {
	fit := sampled(t, stanRequest("parameters { real x; } model { x ~ std_normal(); }", nil))
	rows := succeed(fit.Summary(t.Context(), "x"))(t).Variables
	if err := workflow.SetLevel(t.Context(), fit, rows, 0.5); err != nil {
		t.Fatal(err)
	}
	wantNear(t, "the lower end", rows[0].Interval.Lower, rows[0].Q25, 1e-12)
	wantNear(t, "the upper end", rows[0].Interval.Upper, rows[0].Q75, 1e-12)
	wantRefusal(t, workflow.SetLevel(t.Context(), fit, rows, 90), "between 0 and 1")
}
