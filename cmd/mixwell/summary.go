package main

import (
	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/present"
)

// selectionFlags choose variables.
type selectionFlags struct {
	Variables []string `help:"Variables, by whole or base name or by pattern: beta,sigma or 'theta[1:5]' or 'sd_*'." sep:"none" placeholder:"V"`
}

type summaryCommand struct {
	Name string `arg:"" help:"The fit."`
	selectionFlags
	All   bool    `help:"Add the generated quantities and group effects."`
	Level float64 `help:"Probability of the interval." default:"0.95"`
}

func (summaryCommand) Help() string { return example("mixwell summary cars --variables wt,sigma") }

func (c *summaryCommand) Run(a *app, fit *fitcore.Fit) (err error) {
	var summary *fitcore.Summary
	if c.All && len(c.Variables) == 0 {
		summary, err = fit.SummaryAll(a.ctx)
	} else {
		summary, err = fit.Summary(a.ctx, c.Variables...)
	}
	if err == nil {
		err = workflow.SetLevel(a.ctx, fit, summary.Variables, c.Level)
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
	return a.print(summary, a.summaryResult(fit, summary))
}

func (a *app) warnOfDivergences(fit *fitcore.Fit) error {
	divergences, err := workflow.Divergences(a.ctx, fit)
	if divergences > 0 {
		a.note("warning: %d of the draws ended in a divergence, so the estimates may be biased; see `mixwell diagnose`", divergences)
	}
	return err
}

// summaryResult leaves out of a table what would make it wider than a terminal.
func (a *app) summaryResult(fit *fitcore.Fit, summary *fitcore.Summary) present.Result {
	if a.format == "csv" {
		return present.Summary(fit, summary.Variables, present.ExactColumns)
	}
	return present.Summary(fit, summary.Variables, present.TerminalColumns)
}
