package workspace

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/fit/contents"
)

func TestASlowEstimateIsComputedOnce(t *testing.T) {
	ctx := t.Context()
	fit, err := emptyWorkspace(t).Fit(ctx, fitcore.Request{
		Data: fitcore.File{Name: "d.csv", Content: []byte("y,x\n1.1,1\n1.9,2\n3.2,3\n3.9,4\n5.1,5\n")}, Formula: &fitcore.Formula{Text: "y ~ x"},
	}, nil)
	noError(t, err)
	var rows strings.Builder
	rows.WriteString("x,half\n")
	for i := range 10_000 {
		fmt.Fprintf(&rows, "%g,%d\n", 1+float64(i)/2500, i/5000)
	}
	asked := workflow.Estimand{Newdata: []byte(rows.String()), By: []string{"half"}}
	first, err := workflow.Estimate(ctx, fit, asked)
	noError(t, err)

	// A mark in what the workspace holds shows which answers come from there.
	const key = "estimate " + contents.UnsavedEstimate
	marked := bytes.Replace(contents.Of(fit).LoadCache(ctx, key), []byte("Expected y"), []byte("marked"), 1)
	contents.Of(fit).SaveCache(ctx, key, func(content []byte) ([]byte, error) { return append(content, marked...), nil })
	asked.Level = 0.5
	saved, err := workflow.SaveEstimate(ctx, fit, "mean_y", asked)
	noError(t, err)
	if row := saved.Rows[1]; saved.Quantity != "marked" || row.Name != "mean_y[1]" || !slices.Equal(row.Draws, first.Rows[1].Draws) || row.Lower <= first.Rows[1].Lower {
		t.Errorf("saving gave %s: %+v", saved.Quantity, row.VariableSummary)
	}
	asked.Newdata = bytes.ReplaceAll(asked.Newdata, []byte("\n1."), []byte("\n2."))
	other, err := workflow.SaveEstimate(ctx, fit, "mean_y", asked)
	noError(t, err)
	if rise := float64(other.Rows[0].Mean - first.Rows[0].Mean); math.Abs(rise-0.5) > 0.05 {
		t.Errorf("adding 1 to half the rows added %v", rise)
	}
}
