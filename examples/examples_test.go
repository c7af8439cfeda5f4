package examples

import (
	"math"
	"slices"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
)

// A right model's z-scores are about standard normal, so among the fifty or so
// checked here one beyond this has a chance of 2%.
const farOff = 3.5

// misses names the variable that each deliberately wrong model must get wrong.
var misses = map[string]string{"normal": "sigma", "tobit-ignored": "income", "confounded": "effect", "intercepts": "sigma", "line": "sigma"}

// better names the fit that each lesson says cross-validation prefers.
var better = map[string]string{"workflow": "student", "slopes": "slopes", "smooth": "smooth"}

// Each example must run, and show what its lesson says it shows.
func TestExamplesShowWhatTheyTeach(t *testing.T) {
	for _, e := range All() {
		t.Run(e.Name, func(t *testing.T) {
			t.Parallel()
			var fits []*fitcore.Fit
			for _, r := range e.Requests() {
				fit, err := fitcore.Sample(t.Context(), r)
				if err != nil {
					t.Fatal(err)
				}
				checkVerdict(t, r.Name, fit)
				if r.Truth.Given() {
					checkRecovery(t, r, fit)
				}
				fit.Name = r.Name
				fits = append(fits, fit)
			}
			if want := better[e.Name]; want != "" {
				comparison, err := workflow.Compare(t.Context(), fits...)
				if err != nil {
					t.Fatal(err)
				}
				if m := comparison.Models; m[0].Name != want || m[1].ElpdDiff > -2*m[1].SEDiff {
					t.Errorf("%s should win clearly: %+v", want, m)
				}
			}
		})
	}
}

func checkVerdict(t *testing.T, name string, fit *fitcore.Fit) {
	d, err := fit.Diagnose(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if name == "schools-centred" {
		if !slices.ContainsFunc(d.Findings, func(f fitcore.Finding) bool { return f.Kind == "divergences" }) {
			t.Errorf("%s should diverge: %+v", name, d.Findings)
		}
	} else if d.Verdict != fitcore.VerdictOK {
		t.Errorf("%s: %+v", name, d.Findings)
	}
}

func checkRecovery(t *testing.T, r fitcore.Request, fit *fitcore.Fit) {
	truth, err := workflow.ReadTruth(r.Truth)
	if err != nil {
		t.Fatal(err)
	}
	recovery, err := workflow.RecoveryOf(t.Context(), fit, truth)
	if err != nil {
		t.Fatal(err)
	}
	var far []string
	for _, v := range recovery.Variables {
		if !(math.Abs(float64(v.Z)) < farOff) {
			far = append(far, v.Name)
		}
	}
	if missed, wrong := misses[r.Name]; wrong {
		if !slices.Contains(far, missed) {
			t.Errorf("%s should miss %s: %+v", r.Name, missed, recovery.Variables)
		}
	} else if len(far)+len(recovery.Unmatched) > 0 {
		t.Errorf("%s misses %v and lacks %v", r.Name, far, recovery.Unmatched)
	}
}
