package fitcore

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/fit/contents"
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
	// Survey holds the sets of parameters that the likelihood leaves Flat, and the peaks that the chains Missed.
	Survey = findings.Survey
)

// The verdicts.
const (
	VerdictOK      = findings.OK
	VerdictWarning = findings.Warning
	VerdictFailed  = findings.Failed
)

// Diagnose judges the fit's draws.
func (f *Fit) Diagnose(ctx context.Context) (*Diagnosis, error) {
	if err := contents.Of(f).NeedDraws(); err != nil {
		return nil, err
	}
	return contents.Cached(ctx, f, "diagnose", func() (*Diagnosis, error) {
		s := f.Settings
		if s.Algorithm.Approximate() {
			report := findings.OfApproximation(string(s.Algorithm), float64(*cmp.Or(f.ParetoK, new(Number(math.NaN())))))
			return &report, nil
		}
		suspects, err := f.nonFinite(ctx)
		if err != nil {
			return nil, err
		}
		var recentred []string
		for _, r := range f.Recentred {
			recentred = append(recentred, r.Name)
		}
		report, err := findings.Examine(findings.Fit{
			Variables: contents.Of(f).Stored(), NonFinite: suspects, Model: contents.Of(f).Analysis(ctx), Survey: f.Survey, Independent: s.Algorithm == FixedParameters,
			Plain: s.Plain, Mirrored: f.Mirrored, Recentred: recentred,
			Settings:  Rerun{AdaptDelta: s.AdaptDelta, MaxDepth: s.MaxDepth, Warmup: s.Warmup, Draws: s.Draws},
			Draws:     func(v Variable) ([][]float64, error) { return f.Draws(ctx, v.Name) },
			Summaries: func(variables []Variable) ([]diag.Summary, error) { return contents.Of(f).Statistics(ctx, variables) },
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
	generated := lists.Filter(contents.Of(f).Stored(), func(v Variable) bool { return v.Block == Generated })
	rest := contents.Of(f).WithLogDensity(lists.Filter(contents.Of(f).Stored(), func(v Variable) bool { return v.Block != Generated && v.Block != Sampler }))
	statistics, err := contents.Of(f).Statistics(ctx, rest)
	if err != nil {
		return nil, err
	}
	bad := make([]bool, len(contents.Of(f).Stored()))
	for i, s := range statistics {
		bad[rest[i].Column] = math.IsNaN(s.Mean) || math.IsInf(s.Mean, 0)
	}
	err = contents.Of(f).Scan(ctx, generated, func(i int, chains [][]float64) error {
		bad[generated[i].Column] = slices.ContainsFunc(chains, func(chain []float64) bool {
			return !vec.AllFinite(chain)
		})
		return nil
	})
	return lists.Filter(contents.Of(f).Stored(), func(v Variable) bool { return bad[v.Column] }), err
}
