package workspace_test

import (
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/fitcore/workspace"
)

func TestKnownValuesMeetAnArrayThatCountsFromZero(t *testing.T) {
	ws, err := workspace.Open(t.Context(), workspace.Options{Workspace: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer ws.Close()
	request := fitcore.Request{Truth: fitcore.File{Name: "truth.json", Content: []byte(`{"theta": [10, 20]}`)}}
	fit, err := ws.AddDraws(t.Context(), request,
		workspace.Column{Name: "theta[0]", Chains: [][]float64{{9, 11, 9, 11}}},
		workspace.Column{Name: "theta[1]", Chains: [][]float64{{19, 21, 19, 21}}})
	if err != nil {
		t.Fatal(err)
	}
	for _, given := range []workflow.Truth{nil, {"theta[1]": 10, "theta[2]": 20}, {"theta[0]": 10, "theta[1]": 20}} {
		recovery, err := workflow.RecoveryOf(t.Context(), fit, given)
		if err != nil {
			t.Fatal(err)
		}
		got := recovery.Variables
		if len(got) != 2 || got[0].Truth != 10 || got[1].Truth != 20 || recovery.Unmatched != nil {
			t.Errorf("given %v, the recovery is %+v", given, recovery)
		}
	}
}
