package regress

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

const censoredRows = "y,how,end\n1,left,\n2,none,\n3,right,\n2,interval,5\n0,interval,1\n"

func logLiks(t *testing.T, m *Model, values ...float64) []float64 {
	t.Helper()
	p, out := m.Posterior(singleDraw(values)).Predictor(t.Context(), m.Fitted, 1), make([]float64, m.Fitted.Len())
	for row := range out {
		if err := p.LogLik(row, out[row:row+1]); err != nil {
			t.Fatal(err)
		}
	}
	return out
}

// brms gives lcdf(y), lpdf(y), lccdf(y) and log_diff_exp(lcdf(y2), lcdf(y)), for counts too.
func TestIndicatorHasTheLikelihoodOfBrms(t *testing.T) {
	type distribution interface {
		CDF(float64) float64
		Prob(float64) float64
	}
	for _, tc := range []struct {
		family string
		values []float64
		distribution
		mean float64
	}{
		{"gaussian", []float64{2.5, 1.5}, distuv.Normal{Mu: 2.5, Sigma: 1.5}, 2.5},
		{"lognormal", []float64{1, 0.5}, distuv.LogNormal{Mu: 1, Sigma: 0.5}, math.Exp(1.125)},
		{"poisson", []float64{1}, distuv.Poisson{Lambda: math.E}, math.E},
	} {
		m := must(build(csv(censoredRows), "y | cens(how, end) ~ 1 @ "+tc.family))
		got, want := logLiks(t, m, tc.values...), []float64{tc.CDF(1), tc.Prob(2), 1 - tc.CDF(3), tc.CDF(5) - tc.CDF(2), tc.CDF(1) - tc.CDF(0)}
		for i := range got {
			got[i] = math.Exp(got[i])
		}
		if !floats.EqualApprox(got, want, 1e-9) {
			t.Errorf("%s: the likelihoods are %v, want %v", tc.family, got, want)
		}
		for _, rows := range []*Rows{m.Fitted, must(m.NewRows(csv("other\n1\n")))} {
			for _, p := range predicted(t, m.Posterior(singleDraw(tc.values)), rows) {
				if math.Abs(p.Mean-tc.mean) > 1e-9 {
					t.Errorf("%s: the expected value is %v, want the uncensored %v", tc.family, p.Mean, tc.mean)
				}
			}
		}
		simulated, text := m.SimulatedTable(m.Fitted)
		if again := must(build(simulated, text+" @ "+tc.family)); !slices.Equal(logLiks(t, again, tc.values...), logLiks(t, m, tc.values...)) {
			t.Errorf("%s: the rows do not come back from their table", tc.family)
		}
	}
}

func TestOneCensoringTimeIsEveryonesFollowUp(t *testing.T) {
	m := must(build(csv("y,c\n1,0\n3,1\n2.5,0\n3,1\n"), "y | cens(c) ~ 1"))
	if got := m.Fitted.Observed[0].censoring.Upper; !slices.Equal(got, []float64{3, 3, 3, 3}) {
		t.Errorf("the rows are followed up to %v", got)
	}
}

func TestUnknownOrderIsRefusedWithTheLineToType(t *testing.T) {
	data := csv("my pain,x\nlow,1\nhigh,5\nmedium,2\nlow,2\n")
	_, err := build(data, "`my pain` ~ x @ ordinal")
	if err == nil {
		t.Fatal("the alphabet gave the order")
	}
	_, line, _ := strings.Cut(err.Error(), "\n")
	line = strings.Replace(line, `"high", "low", "medium"`, `"low", "medium", "high"`, 1)
	if got := must(build(data, line+" ~ x @ ordinal")).Categories; !slices.Equal(got, []string{"low", "medium", "high"}) {
		t.Errorf("%s gives the order %q", line, got)
	}
}
