package workspace

import (
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
)

func TestRecoveryNamesWhatItLeavesOut(t *testing.T) {
	r := briefRequest("", "parameters { vector[2] beta; corr_matrix[2] R; } transformed parameters { real one = 1; } model { beta ~ normal(0, 1); }")
	fit, err := emptyWorkspace(t).Fit(t.Context(), r, nil)
	noError(t, err)
	recovery, err := workflow.RecoveryOf(t.Context(), fit, workflow.Truth{"betta[1]": 5, "betta[2]": 5, "beta[3]": 0, "R[1,1]": 1, "R[2,2]": 1, "R[1,2]": 0, "one": 2})
	noError(t, err)
	if v := recovery.Variables; len(v) != 2 || v[0].Name != "R[1,2]" || v[1].Name != "one" || v[1].Inside95 {
		t.Errorf("want R[1,2], and the constant that misses its value, but got %+v", v)
	}
	const want = `The model has no "beta[3]", only "beta[1]", "beta[2]". The model has no variable "betta". Did you mean "beta"? Constants are not counted: "R[1,1]", "R[2,2]".`
	if got := strings.Join(recovery.Notes, " "); got != want {
		t.Errorf("the notes are %s", got)
	}
	errorMentions(t, workflow.SetTruth(t.Context(), fit, fitcore.File{Name: "t", Content: []byte(`{"betta": [5, 5]}`)}), `Did you mean "beta"?`)
}

func TestRemovedTruthLeavesEveryFitThatSharedIt(t *testing.T) {
	ws := emptyWorkspace(t)
	var fits []*fitcore.Fit
	for _, truth := range []string{`{"mu": 2}`, `{"mu": 1}`, `{"mu": 1}`, ""} {
		r := briefRequest("", "data { real y; } parameters { real mu; } model { y ~ normal(mu, 1); }")
		r.Data = fitcore.File{Name: "d.json", Content: []byte(`{"y": 1}`)}
		if truth != "" {
			r.Truth = fitcore.File{Name: "t.json", Content: []byte(truth)}
		}
		fit, err := ws.Fit(t.Context(), r, nil)
		noError(t, err)
		fits = append(fits, fit)
	}
	noError(t, workflow.SetTruth(t.Context(), fits[3], fitcore.File{}))
	for i, want := range []int{1, 0, 0, 0} {
		if truth, err := workflow.TruthOf(t.Context(), fits[i]); err != nil || len(truth) != want {
			t.Errorf("fit %d has the known values %v (%v), want %d", i, truth, err, want)
		}
	}
}
