package workspace

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/fit/contents"
)

func briefFormulaFit(t *testing.T, table, formula, family string) *fitcore.Fit {
	t.Helper()
	r := briefRequest("", "")
	r.Data, r.Formula = fitcore.File{Name: "t.csv", Content: []byte(table)}, &fitcore.Formula{Text: formula, Family: family}
	fit, err := fitcore.Sample(t.Context(), r)
	noError(t, err)
	return fit
}

func TestEachGroupTermIsAveragedByItself(t *testing.T) {
	table := "y,a,b\n"
	for i := range 40 {
		table += fmt.Sprintf("%.2f,a%d,%d\n", float64(3*(i%4)+i%5)+math.Sin(float64(i*i)), i%4, i%5)
	}
	fit := briefFormulaFit(t, table, "y ~ 1 + (1 | a) + (1 | b)", "")
	for _, tc := range []struct {
		values map[string]string
		terms  []string
	}{
		{nil, []string{"(Intercept)"}},
		{map[string]string{"a": "a3"}, []string{"(Intercept)", "r_a[a3,(Intercept)]"}},
		{map[string]string{"a": "a0", "b": "4"}, []string{"(Intercept)", "r_a[a0,(Intercept)]", "r_b[4,(Intercept)]"}},
	} {
		columns, err := contents.Of(fit).Pooled(t.Context(), tc.terms)
		noError(t, err)
		want := 0.0
		for _, column := range columns {
			want += stat.Mean(column, nil)
		}
		forecast, err := workflow.PredictRow(t.Context(), fit, tc.values, 0.9)
		noError(t, err)
		if got := float64(forecast.Rows[0].Mean); !(math.Abs(got-want) < 1e-9) {
			t.Errorf("at %v the mean is %v, want %v", tc.values, got, want)
		}
	}
}
