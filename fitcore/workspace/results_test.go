package workspace

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/storage/entry"
)

// rampColumn has the draws from, from+1, …, from+100, shared between two chains
// of which the first is the longer.
func rampColumn(name string, from float64) Column {
	values := make([]float64, 101)
	for i := range values {
		values[i] = from + float64(i)
	}
	return Column{Name: name, Chains: [][]float64{values[:51], values[51:]}}
}

func TestRecoveryMatchesElementsByIndex(t *testing.T) {
	truth := fitcore.File{Name: "truth.json", Content: []byte(`{"B": [[50, 199], [300, 350]], "nu": 4}`)}
	f, err := emptyWorkspace(t).AddDraws(t.Context(), fitcore.Request{Truth: truth},
		rampColumn("B[1,1]", 0), rampColumn("B[2,1]", 250), rampColumn("B[1,2]", 100), rampColumn("other", 0))
	noError(t, err)
	recovery, err := workflow.RecoveryOf(t.Context(), f, nil)
	noError(t, err)
	sd := math.Sqrt(101 * 102 / 12.0)
	for i, want := range []workflow.Recovered{{Name: "B[1,1]", Inside95: true}, {Name: "B[2,1]", Inside95: true}, {Name: "B[1,2]", Z: fitcore.Number(-49 / sd)}} {
		if got := recovery.Variables[i]; got.Name != want.Name || math.Abs(float64(got.Z-want.Z)) > 1e-12 || got.Inside95 != want.Inside95 {
			t.Errorf("row %d is %+v, want %+v", i, got, want)
		}
	}
	if !slices.Equal(recovery.Unmatched, []string{"B[2,2]", "nu"}) {
		t.Errorf("Unmatched = %v", recovery.Unmatched)
	}
	if _, err := workflow.RecoveryOf(t.Context(), f, workflow.Truth{"nu": 1}); !errors.Is(err, workflow.ErrNoTruth) {
		t.Errorf("values for no variable gave %v", err)
	}
}

func TestPredictionsPairRowMajorDataWithColumnMajorDraws(t *testing.T) {
	data := fitcore.File{Name: "data.json", Content: []byte(`{"y": [[50, 250], [150, 399]]}`)}
	f, err := emptyWorkspace(t).AddDraws(t.Context(), fitcore.Request{Data: data},
		rampColumn("y_rep[1,1]", 0), rampColumn("y_rep[2,1]", 100), rampColumn("y_rep[1,2]", 200), rampColumn("y_rep[2,2]", 300))
	noError(t, err)
	p, err := workflow.PredictionsOf(t.Context(), f, workflow.Pair{})
	if noError(t, err); !slices.Equal(p.Values, []float64{50, 150, 250, 399}) {
		t.Errorf("the observations are %v", p.Values)
	}
	if c, err := workflow.CoverageOf(t.Context(), f, workflow.Pair{}, 0.5); err != nil || c.Coverage != 0.75 {
		t.Errorf("Coverage = %+v, %v", c, err)
	}
	_, err = workflow.PredictionsOf(t.Context(), f, workflow.Pair{Observed: "y", Predicted: "y_rep[1,*]"})
	errorMentions(t, err, "4 values", "has 2")
}

func noiseColumns(variables, chains, length int) []Column {
	rng := rand.New(rand.NewPCG(1, 2))
	columns := make([]Column, variables)
	for i := range columns {
		columns[i].Name = fmt.Sprintf("x[%d]", i+1)
		for range chains {
			chain := make([]float64, length)
			for draw := range chain {
				chain[draw] = float64(i) + rng.NormFloat64()
			}
			columns[i].Chains = append(columns[i].Chains, chain)
		}
	}
	return columns
}

func TestKeptSummariesBelongToTheirVariables(t *testing.T) {
	folder, columns := t.TempDir(), noiseColumns(3*contents.ManyVariables, 3, 40)
	_, err := workspaceAt(t, folder, "").AddDraws(t.Context(), fitcore.Request{Name: "m"}, columns...)
	noError(t, err)
	// Each pass is another process, which finds what the earlier ones kept.
	for _, pattern := range []string{"x[200:]", "x[7],x[300],x[:150]", "x", "x"} {
		f, err := workspaceAt(t, folder, "").Get(t.Context(), "m")
		noError(t, err)
		two, err := f.KeepChains([]int{2, 0})
		noError(t, err)
		variables, err := f.Select(pattern)
		noError(t, err)
		ofTwo, err := contents.Of(two).Statistics(t.Context(), variables)
		noError(t, err)
		ofAll, err := contents.Of(f).Statistics(t.Context(), variables)
		noError(t, err)
		for i, v := range variables {
			chains := columns[v.Column].Chains
			if ofAll[i] != diag.Summarize(chains) || ofTwo[i] != diag.Summarize([][]float64{chains[0], chains[2]}) {
				t.Fatalf("%s: the summary of %s is wrong", pattern, v.Name)
			}
		}
		if kept, _ := contents.Of(f).Keeper.Get(t.Context(), entry.Cache, `"summary"`); kept == nil {
			t.Errorf("%s: nothing was kept", pattern)
		}
	}
}

func TestTheBinKeepsAttachmentsAndFindsAName(t *testing.T) {
	ws, ctx := emptyWorkspace(t), t.Context()
	old, err := ws.AddDraws(ctx, fitcore.Request{Name: "cars"}, rampColumn("x", 0))
	noError(t, err)
	noError(t, errors.Join(contents.Of(old).Attach(ctx, "notes", "keep me"), ws.Delete(ctx, "cars")))
	_, err = ws.AddDraws(ctx, fitcore.Request{Name: "cars"}, rampColumn("x", 1))
	noError(t, err)
	name, err := ws.Restore(ctx, "cars", "")
	if noError(t, err); name != "cars-2" || !errors.Is(ws.Rename(ctx, name, "cars", false), fitcore.ErrNameTaken) {
		t.Fatalf("the fit came back as %q", name)
	}
	noError(t, ws.Rename(ctx, name, "β <old>", false))
	restored, err := ws.Get(ctx, "β <old>")
	noError(t, err)
	var notes string
	if found, err := contents.Of(restored).Attachment(ctx, "notes", &notes); !found || notes != "keep me" {
		t.Errorf("the notes are %q, %v", notes, err)
	}
	_, err = ws.Get(ctx, "carz")
	errorMentions(t, err, `did you mean "cars"`)
}

func BenchmarkOpenAndReadOneOf100000Variables(b *testing.B) {
	ws := emptyWorkspace(b)
	_, err := ws.AddDraws(b.Context(), fitcore.Request{Name: "m"}, noiseColumns(100_000, 4, 50)...)
	noError(b, err)
	for b.Loop() {
		ws.open = nil
		f, err := ws.Get(b.Context(), "m")
		noError(b, err)
		_, err = f.Summary(b.Context(), "x[77777]")
		noError(b, err)
	}
}
