package workspace

import (
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/lists"
)

// Results that are found on the way to others, kept, or shared among cores must
// be those that a fit gives when asked for them alone.
func TestPredictionsDoNotDependOnHowTheyWereReached(t *testing.T) {
	const rows, level = 300, 0.95
	ctx, folder, table := t.Context(), t.TempDir(), []byte("y,x\n")
	for i := range rows {
		table = fmt.Appendf(table, "%g,%d\n", float64(i)/100+math.Sin(float64(i*i)), i)
	}
	r := fitcore.Request{Name: "m", Data: fitcore.File{Name: "t.csv", Content: table}, Formula: &fitcore.Formula{Text: "y ~ x"}, Settings: fitcore.DefaultSettings()}
	r.Settings.Seed, r.Settings.Warmup, r.Settings.Draws = 1, 100, 130
	alone, err := fitcore.Sample(ctx, r)
	noError(t, err)
	stored, err := workspaceAt(t, folder, "").Fit(ctx, r, nil)
	noError(t, err)
	workflow.PrepareCoverage(ctx, stored, workflow.Pair{}, level)
	reopened, err := workspaceAt(t, folder, "").Get(ctx, "m")
	noError(t, err)
	for _, scope := range []workflow.Scope{workflow.InSample, workflow.LeftOut} {
		want, err := workflow.CoverageIn(ctx, alone, scope, workflow.Pair{}, level)
		noError(t, err)
		for _, f := range []*fitcore.Fit{stored, reopened} {
			if got, err := workflow.CoverageIn(ctx, f, scope, workflow.Pair{}, level); !reflect.DeepEqual(got, want) {
				t.Errorf("the coverage in the scope %s differs, with the error %v", scope, err)
			}
		}
	}

	p, err := workflow.PredictionsOf(ctx, stored, workflow.Pair{})
	noError(t, err)
	all, err := stored.DrawsOf(ctx, p.Variables)
	noError(t, err)
	for _, f := range []*fitcore.Fit{stored, reopened} {
		for _, chosen := range [][]int{{200, 7}, lists.Indices(rows)} {
			for _, count := range []int{workflow.FewReplicates, 7} {
				sets, err := workflow.Replicates(ctx, f, p, chosen, count)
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

	newRows, err := fitcore.ReadTable(r.Data)
	noError(t, err)
	predict := func(cores int) any {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		predicted, err := workflow.Predict(ctx, alone, newRows, level)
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
