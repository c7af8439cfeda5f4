package workspace

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// importInTextOrder imports y_rep[i] near 10·i and log_lik[i] near −i, in the columns 1, 10, 11, 2, …
func importInTextOrder(t *testing.T, ws *Workspace) *fitcore.Fit {
	order := []int{1, 10, 11, 2, 3, 4, 5, 6, 7, 8, 9}
	var text strings.Builder
	for _, i := range order {
		fmt.Fprintf(&text, "y_rep[%d],log_lik[%[1]d],", i)
	}
	text.WriteString(".chain\n")
	for draw := range 100 {
		for _, i := range order {
			fmt.Fprintf(&text, "%d,%v,", 10*i+draw%5-2, float64(draw)/1e4-float64(i))
		}
		text.WriteString("1\n")
	}
	r := fitcore.Request{Data: fitcore.File{Name: "data.json", Content: []byte(`{"y": [10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 110]}`)}}
	f, err := ws.Import(t.Context(), r, importable("draws", text.String()))
	noError(t, err)
	return f
}

func TestImportedElementsArePairedByIndex(t *testing.T) {
	f := importInTextOrder(t, emptyWorkspace(t))
	coverage, err := workflow.CoverageOf(t.Context(), f, workflow.Pair{}, 0.95)
	noError(t, err)
	loo, err := workflow.LooOf(t.Context(), f)
	noError(t, err)
	elpd := draws.Floats(loo.Pointwise.ElpdLoo)
	slices.Reverse(elpd)
	if coverage.Coverage != 1 || !slices.IsSorted(elpd) {
		t.Errorf("coverage %v, want 1; elpd %v, want it to fall", coverage.Coverage, loo.Pointwise.ElpdLoo)
	}
}

func TestViewersWhoComeAtOnceShareAFit(t *testing.T) {
	ws := emptyWorkspace(t)
	name := importInTextOrder(t, ws).Name
	ws.open = nil
	fits := make([]*fitcore.Fit, 8)
	var viewers sync.WaitGroup
	for i := range fits {
		viewers.Go(func() { fits[i], _ = ws.Get(t.Context(), name) })
	}
	viewers.Wait()
	if slices.ContainsFunc(fits, func(f *fitcore.Fit) bool { return f == nil || &f.Variables()[0] != &fits[0].Variables()[0] }) {
		t.Error("each viewer would draw from the prior, and hold the result, alone")
	}
}
