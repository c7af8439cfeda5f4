package main

import (
	"slices"

	"github.com/mixwell/mixwell/fitcore"
)

// selectionFlags choose variables.
type selectionFlags struct {
	Variables []string `help:"Variables, by whole or base name or by pattern: beta,sigma or 'theta[1:5]' or 'sd_*'." sep:"none" placeholder:"V"`
}

type summaryCommand struct {
	Name string `arg:"" help:"The fit."`
	selectionFlags
	All bool `help:"Add the generated quantities and group effects."`
}

func (summaryCommand) Help() string { return example("mixwell summary cars --variables wt,sigma") }

func (c *summaryCommand) Run(a *app) error {
	fit, err := a.fit(c.Name)
	if err != nil {
		return err
	}
	var summary *fitcore.Summary
	if c.All && len(c.Variables) == 0 {
		summary, err = fit.SummaryAll(a.ctx)
	} else {
		summary, err = fit.Summary(a.ctx, c.Variables...)
	}
	if err != nil {
		return err
	}
	return a.printSummary(fit, summary)
}

func (a *app) printSummary(fit *fitcore.Fit, summary *fitcore.Summary) error {
	if err := a.warnOfDivergences(fit); err != nil {
		return err
	}
	return a.print(summary, a.summaryGrid(summary))
}

func (a *app) warnOfDivergences(fit *fitcore.Fit) error {
	divergences, err := fit.Divergences(a.ctx)
	if divergences > 0 {
		a.note("warning: %d of the draws ended in a divergence, so the estimates may be biased; see `mixwell diagnose`", divergences)
	}
	return err
}

func (a *app) summaryGrid(summary *fitcore.Summary) *grid {
	// A table leaves out what would make it wider than a terminal.
	whole := a.format == "csv"
	g := newGrid("name", "mean", "mcse_mean", "sd", "median", "mad", "q2.5", "q97.5", "rhat", "ess_bulk", "ess_tail")
	if whole {
		g = newGrid("name", "mean", "sd", "median", "mad", "q2.5", "q25", "q75", "q97.5", "rhat", "ess_bulk", "ess_tail", "mcse_mean", "mcse_sd")
	}
	row := func(v *fitcore.VariableSummary) []any {
		if whole {
			return []any{v.Name, v.Mean, v.SD, v.Median, v.MAD, v.Q2_5, v.Q25, v.Q75, v.Q97_5, v.Rhat, v.ESSBulk, v.ESSTail, v.MCSEMean, v.MCSESD}
		}
		return slices.Concat([]any{v.Name}, onScale(v.SD, v.Mean), []any{fixed{v.MCSEMean, decimalsFor(float64(v.MCSEMean), 2)}},
			onScale(v.SD, v.SD, v.Median, v.MAD, v.Q2_5, v.Q97_5),
			[]any{fixed{v.Rhat, 3}, fixed{v.ESSBulk, 0}, fixed{v.ESSTail, 0}})
	}
	g.stream = func(yield func([]any) bool) {
		for i := range summary.Variables {
			if !yield(row(&summary.Variables[i])) {
				return
			}
		}
	}
	return g
}
