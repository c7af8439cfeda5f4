package fitcore

import (
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/mixwell/mixwell/internal/stats/checks"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// Results that are found on the way to others, kept, or shared among cores must
// be those that a fit gives when asked for them alone.
func TestPredictionsDoNotDependOnHowTheyWereReached(t *testing.T) {
	const rows, level = 300, 0.95
	ctx, folder, table := t.Context(), t.TempDir(), []byte("y,x\n")
	for i := range rows {
		table = fmt.Appendf(table, "%g,%d\n", float64(i)/100+math.Sin(float64(i*i)), i)
	}
	r := Request{Name: "m", Data: File{"t.csv", table}, Formula: &Formula{Text: "y ~ x"}, Settings: DefaultSettings()}
	r.Settings.Seed, r.Settings.Warmup, r.Settings.Draws = 1, 100, 130
	alone, err := Sample(ctx, r)
	noError(t, err)
	stored, err := workspaceAt(t, folder, "").Fit(ctx, r, nil)
	noError(t, err)
	stored.PrepareCoverage(ctx, Pair{}, level)
	reopened, err := workspaceAt(t, folder, "").Get(ctx, "m")
	noError(t, err)
	for _, scope := range []Scope{InSample, LeftOut} {
		want, err := alone.CoverageIn(ctx, scope, Pair{}, level)
		noError(t, err)
		for _, f := range []*Fit{stored, reopened} {
			if got, err := f.CoverageIn(ctx, scope, Pair{}, level); !reflect.DeepEqual(got, want) {
				t.Errorf("the coverage in the scope %s differs, with the error %v", scope, err)
			}
		}
	}

	p, err := stored.Predictions(ctx, Pair{})
	noError(t, err)
	all, err := stored.DrawsOf(ctx, p.Variables)
	noError(t, err)
	for _, f := range []*Fit{stored, reopened} {
		for _, chosen := range [][]int{{200, 7}, checks.Rows(rows)} {
			for _, count := range []int{FewReplicates, 7} {
				sets, err := f.Replicates(ctx, p, chosen, count)
				noError(t, err)
				for i, row := range chosen {
					pooled := slices.Concat(all[row]...)
					for set := range count {
						if sets[set][i] != pooled[set*len(pooled)/count] {
							t.Fatalf("replicate %d of %d is wrong in row %d", set, count, row)
						}
					}
				}
			}
		}
	}

	newRows, err := ReadTable(r.Data)
	noError(t, err)
	predict := func(cores int) any {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		predicted, err := alone.Predict(ctx, newRows, level)
		noError(t, err)
		if last := predicted.Rows[rows-1].Mean; math.Abs(float64(last)-3) > 0.3 {
			t.Errorf("the last row has the mean %v, want about 3", last)
		}
		return predicted
	}
	if !reflect.DeepEqual(predict(1), predict(3)) {
		t.Error("the predictions depend on the number of cores")
	}
}

// Arrays that are computed on demand are found without the index of all variables, and must agree with it.
func TestComputedVariablesAreThoseOfTheFullList(t *testing.T) {
	f := &Fit{contents: newContents([]Variable{draws.NewVariable("mu", Parameter)}, []array{{"log_lik", 3, false}, {"y_rep", 2, true}})}
	all := f.Variables()
	for _, want := range all {
		if got, _ := f.Variable(want.Name); got != want {
			t.Errorf("%s is %+v, want %+v", want.Name, got, want)
		}
	}
	if got, err := f.Select("y_rep"); !slices.Equal(got, all[4:]) {
		t.Errorf("y_rep is %+v: %v", got, err)
	}
	for _, name := range []string{"y_rep", "y_rep[0]", "y_rep[3]", "y_rep[01]", "y_rep[+1]", "y_rep[1,1]", "y_rep[]"} {
		if v, ok := f.Variable(name); ok {
			t.Errorf("%s is taken for %s", name, v.Name)
		}
	}
}
