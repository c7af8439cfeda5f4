package question

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// posterior has one chain of three draws.
var posterior = []struct {
	name  string
	draws []float64
}{
	{"x", []float64{-1, 1, 4}}, {"(Intercept)", []float64{10, 20, 30}}, {"x:z", []float64{2, 2, 2}},
	{"M[1,1]", []float64{1, 1, 1}}, {"M[2,1]", []float64{2, 2, 2}}, {"M[1,2]", []float64{3, 3, 3}}, {"M[2,2]", []float64{4, 4, 5}},
}

type indexed struct{ *draws.Index }

func (x indexed) Variable(name string) (draws.Variable, bool) { return x.Lookup(name) }

type answered struct {
	*Expression
	*Result
	dims        []int
	comparedNaN int
}

func ask(t *testing.T, text string) (a answered, err error) {
	var variables []draws.Variable
	for column, v := range posterior {
		variables = append(variables, draws.NewVariable(v.name, draws.Parameter))
		variables[column].Column = column
	}
	scope := &Scope{Posterior: indexed{draws.NewIndex(variables)}, Coefficients: true, Data: func() (data.Set, error) { return data.Set{"limit": data.Real(2)}, nil }}
	if a.Expression, err = Compile(t.Context(), text, scope); err != nil {
		return a, err
	}
	d := Draws{Lengths: []int{3}}
	for _, v := range a.Inputs {
		d.Values = append(d.Values, [][]float64{posterior[v.Column].draws})
	}
	if a.dims, err = a.Dims(t.Context(), d); err != nil {
		return a, err
	}
	if a.Result, err = a.Evaluate(t.Context(), d, a.dims); err != nil {
		return a, err
	}
	a.comparedNaN, err = a.ComparedNaN(t.Context(), d, a.dims)
	return a, err
}

func TestValuesAtEachDraw(t *testing.T) {
	nan := math.NaN()
	for text, want := range map[string]struct {
		values                []float64 // of the last element
		dims                  []int
		condition             bool
		rejected, comparedNaN int
	}{
		"b_Intercept + b_x * `x:z`":  {values: []float64{8, 22, 38}},
		"x > limit":                  {values: []float64{0, 0, 1}, condition: true},
		"M[1, 2] - M[2, 1]":          {values: []float64{1, 1, 1}},
		"sum(M[1])":                  {values: []float64{4, 4, 4}},
		"M[:, 2]":                    {values: []float64{4, 4, 5}, dims: []int{2}},
		"sqrt(x) > 1":                {values: []float64{0, 0, 1}, condition: true, comparedNaN: 1},
		"x > 0 && sqrt(x) > 1":       {values: []float64{0, 0, 1}, condition: true},
		"exponential_lccdf(1.0 | x)": {values: []float64{nan, -1, -4}, rejected: 1},
	} {
		got, err := ask(t, text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		last := got.Values[len(got.Values)-1][0]
		same := slices.EqualFunc(last, want.values, func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) })
		if !same || !slices.Equal(got.dims, want.dims) || got.Condition != want.condition || got.Rejected != want.rejected || got.comparedNaN != want.comparedNaN {
			t.Errorf("%s gives %v of sizes %v, condition %v, %d rejected, %d compared NaN", text, last, got.dims, got.Condition, got.Rejected, got.comparedNaN)
		}
	}
}

func TestWhatWouldMisleadIsRefused(t *testing.T) {
	for text, mention := range map[string]string{
		" ": "empty", "x = 1": "write ==", "0 < x < 1": "chained", "x * (1 / 3)": "round", "limitt": "no variable", "x:z": "backticks",
		"x; } model { target += 1": "question:1:2", strings.Repeat("x+", MaxLength/2) + "x": "limit",
	} {
		_, err := ask(t, text)
		if err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("%.30s gives the error %v, want one that mentions %q", text, err, mention)
		}
	}
}
