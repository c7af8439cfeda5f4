package fitcore

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/findings"
)

type (
	// Diagnosis says whether a fit can be trusted: a Verdict with its Headline and
	// Detail, the Findings behind it, Notes, the Rerun that they ask for, and the
	// Measures by which to set one run beside another.
	Diagnosis = findings.Report
	// Finding is one thing that is wrong with a fit: its Kind, Severity, Title,
	// Variables, Message and Remedy, the Plot that shows it, and where they apply
	// the program's Line and Code and a Rerun.
	Finding = findings.Finding
	// Verdict is "ok", "warning" or "failed".
	Verdict = findings.Verdict
	// Rerun holds the sampler settings that a remedy would change.
	Rerun = findings.Rerun
)

// The verdicts.
const (
	VerdictOK      = findings.OK
	VerdictWarning = findings.Warning
	VerdictFailed  = findings.Failed
)

// Diagnose judges the fit's draws.
func (f *Fit) Diagnose(ctx context.Context) (*Diagnosis, error) {
	if err := f.NeedDraws(); err != nil {
		return nil, err
	}
	return Cached(ctx, f, "diagnose", func() (*Diagnosis, error) {
		s := f.Settings
		if s.Algorithm.Approximate() {
			report := findings.OfApproximation(string(s.Algorithm), float64(*cmp.Or(f.ParetoK, new(Number(math.NaN())))))
			return &report, nil
		}
		suspects, err := f.nonFinite(ctx)
		if err != nil {
			return nil, err
		}
		report, err := findings.Examine(findings.Fit{
			Variables: f.Stored(), NonFinite: suspects, Model: f.analysis(ctx), Survey: f.Survey, Independent: s.Algorithm == FixedParameters,
			Settings:  Rerun{AdaptDelta: s.AdaptDelta, MaxDepth: s.MaxDepth, Warmup: s.Warmup, Draws: s.Draws},
			Draws:     func(v Variable) ([][]float64, error) { return f.Draws(ctx, v.Name) },
			Summaries: func(variables []Variable) ([]diag.Summary, error) { return f.Statistics(ctx, variables) },
		})
		if f.Status != Done || f.Unfinished {
			report.Notes = append(report.Notes, fmt.Sprintf("The run has not finished; this judges the first %d draws of each chain.", f.Length()))
		}
		return &report, err
	})
}

// nonFinite returns the stored variables that hold a NaN or an infinity. Those
// that the diagnosis summarises anyway are not read a second time.
func (f *Fit) nonFinite(ctx context.Context) ([]Variable, error) {
	generated := filter(f.Stored(), func(v Variable) bool { return v.Block == Generated })
	rest := f.withLogDensity(filter(f.Stored(), func(v Variable) bool { return v.Block != Generated && v.Block != Sampler }))
	statistics, err := f.Statistics(ctx, rest)
	if err != nil {
		return nil, err
	}
	bad := make([]bool, len(f.Stored()))
	for i, s := range statistics {
		bad[rest[i].Column] = math.IsNaN(s.Mean) || math.IsInf(s.Mean, 0)
	}
	err = f.scan(ctx, generated, func(i int, chains [][]float64) error {
		bad[generated[i].Column] = slices.ContainsFunc(chains, func(chain []float64) bool {
			return !vec.AllFinite(chain)
		})
		return nil
	})
	return filter(f.Stored(), func(v Variable) bool { return bad[v.Column] }), err
}

// analysis reads the fit's own program. It is nil if there is none or, as may be
// for an imported fit, if it does not compile.
func (f *Fit) analysis(ctx context.Context) *flow.Model {
	if f.Formula != nil {
		return nil // its lines are not the user's to change
	}
	r, err := f.Request(ctx)
	if err != nil {
		return nil
	}
	program, err := r.compile()
	if err != nil {
		return nil
	}
	return flow.Analyze(program.Tree)
}

// CanRerun reports whether the fit has a model that mixwell can run again.
func (f *Fit) CanRerun() bool { return f.Origin == FromProgram || f.Origin == FromFormula }

// RerunRequest returns the request that repeats the fit with a remedy's settings.
// It has no name, so that one is chosen.
func (f *Fit) RerunRequest(ctx context.Context, remedy Rerun) (Request, error) {
	if !f.CanRerun() {
		return Request{}, fmt.Errorf("%q was made elsewhere: run it again there", f.Name)
	}
	r, err := f.Request(ctx)
	s := &r.Settings
	s.AdaptDelta, s.MaxDepth = cmp.Or(remedy.AdaptDelta, s.AdaptDelta), cmp.Or(remedy.MaxDepth, s.MaxDepth)
	s.Warmup, s.Draws = cmp.Or(remedy.Warmup, s.Warmup), cmp.Or(remedy.Draws, s.Draws)
	r.RerunOf = f.Ref()
	return r, err
}
