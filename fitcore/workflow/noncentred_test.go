package workflow_test

import (
	"math"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
)

const neal = "parameters { real v; vector[9] x; } model { v ~ normal(0, 3); x ~ normal(0, exp(v / 2)); }"

func TestAFunnelIsSampledWholeAndReportedAsWritten(t *testing.T) {
	fit := sampled(t, stanRequest(neal, nil))
	if d := succeed(fit.Diagnose(t.Context()))(t); d.Verdict != fitcore.VerdictOK {
		t.Errorf("%+v", d)
	}
	if want := (fitcore.Recentred{Name: "x", Line: 1, WasCentred: true, NonCentred: 9}); len(fit.Recentred) != 1 || fit.Recentred[0] != want {
		t.Errorf("recentred: %+v", fit.Recentred)
	}
	if blocks := workflow.NonCentredBlocks(t.Context(), fit); !strings.Contains(blocks, "multiplier=exp(v / 2)") {
		t.Errorf("the blocks for CmdStan are %q", blocks)
	}
	first := func(name string) []float64 { return succeed(fit.Draws(t.Context(), name))(t)[0] }
	v, lp := first("v")[0], first("lp__")[0]
	want := -v*v/18 - 9*v/2
	for _, digit := range "123456789" {
		want -= math.Pow(first("x[" + string(digit) + "]")[0], 2) * math.Exp(-v) / 2
	}
	if math.Abs(lp-want) > 1e-9 {
		t.Errorf("lp__ is %g, but the program's density there is %g", lp, want)
	}
}

// A prior inside a branch on a parameter is not recentred.
func TestAFunnelThatRemainsFailsWithNoUselessRerun(t *testing.T) {
	for program, want := range map[string]*fitcore.Rerun{neal: {Recentre: true}, strings.Replace(neal, "x ~", "if (v < 100) x ~", 1): nil} {
		r := stanRequest(program, nil)
		r.Settings.Plain = want != nil
		d := succeed(sampled(t, r).Diagnose(t.Context()))(t)
		if d.Verdict != fitcore.VerdictFailed || (d.Rerun == nil) != (want == nil) || want != nil && *d.Rerun != *want {
			t.Errorf("%s: %+v", program, d)
		}
	}
}
