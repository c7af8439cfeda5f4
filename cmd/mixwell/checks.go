package main

import (
	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/present"
)

type recoveryCommand struct {
	Name  string `arg:"" help:"The fit."`
	Truth string `help:"Known values, as Stan JSON. By default those given to the fit." placeholder:"FILE"`
}

func (recoveryCommand) Help() string { return example("mixwell recovery fake --truth truth.json") }

func (c *recoveryCommand) Run(a *app, fit *fitcore.Fit) error {
	var truth workflow.Truth
	file, err := fitcore.ReadFile(c.Truth)
	if err == nil && file.Given() {
		truth, err = workflow.ReadTruth(file)
	}
	if err != nil {
		return err
	}
	return a.printRecovery(fit, truth)
}

func (a *app) printRecovery(fit *fitcore.Fit, truth workflow.Truth) error {
	recovery, err := workflow.RecoveryFromPrior(a.ctx, fit, truth)
	if err != nil {
		return err
	}
	return a.print(recovery, present.Recovery(recovery))
}

type coverageCommand struct {
	Name      string  `arg:"" help:"The fit."`
	Observed  string  `help:"Variable of the data."`
	Predicted string  `help:"Variable that predicts it. By default y goes with y_rep, y_sim, yrep or y_pred."`
	Level     float64 `help:"Probability of each interval." default:"0.95"`
	Scope     string  `help:"What each prediction may know: sample (everything), loo (all but its own observation), or heldout (as in the last crossvalidate)." enum:"sample,loo,heldout" default:"sample"`
	Newdata   string  `help:"Other data, with their observations, to predict instead." placeholder:"FILE"`
	Group     string  `help:"Variable of the data by which to split the coverage." placeholder:"NAME"`
	Curve     bool    `help:"Print the coverage achieved at every level, with its 95% band."`
}

func (coverageCommand) Help() string {
	return example("mixwell coverage fake --observed y --predicted y_sim --level 0.9", "mixwell coverage cars --scope loo --group cyl")
}

func (c *coverageCommand) Run(a *app, fit *fitcore.Fit) error {
	coverage, err := c.find(a, fit)
	if err != nil {
		return err
	}
	if c.Curve {
		return a.printCurve(coverage)
	}
	return a.print(coverage, present.Coverage(fit, coverage))
}

func (c *coverageCommand) find(a *app, fit *fitcore.Fit) (*workflow.Coverage, error) {
	pair := workflow.Pair{Observed: c.Observed, Predicted: c.Predicted}
	if c.Newdata == "" {
		return workflow.CoverageBy(a.ctx, fit, workflow.Scope(c.Scope), pair, c.Level, c.Group)
	}
	if c.Group != "" || c.Scope == string(workflow.LeftOut) {
		return nil, usagef("--newdata goes with neither --group nor --scope loo")
	}
	file, err := fitcore.ReadFile(c.Newdata)
	if err != nil {
		return nil, err
	}
	return workflow.HeldOutCoverage(a.ctx, fit, file, pair, c.Level)
}

func (a *app) printCurve(coverage *workflow.Coverage) error {
	curve, every := coverage.Curve(), 1
	if a.format == "table" {
		every = 5
	}
	return a.print(struct {
		*workflow.Coverage
		Curve []workflow.CurvePoint `json:"curve"`
	}{coverage, curve}, present.CoverageCurve(coverage, curve, every))
}

type looCommand struct {
	Name  string `arg:"" help:"The fit, which must have log_lik."`
	Refit bool   `help:"Fit again without each observation whose Pareto k is too high, for an exact value. It is kept with the fit."`
	refitFlags
}

func (looCommand) Help() string { return example("mixwell loo cars") }

func (c *looCommand) Run(a *app, fit *fitcore.Fit) error {
	loo, err := workflow.LooOf(a.ctx, fit)
	if err == nil && c.Refit {
		loo, err = counting(a, "refits", func(progress func(done, total int)) (*workflow.Loo, error) {
			return workflow.RefitLoo(a.ctx, fit, workflow.CrossValidationOptions{Rows: c.Rows, Seed: seedOrFresh(c.Seed)}, progress)
		})
	}
	if err != nil {
		return err
	}
	result, err := present.Loo(a.ctx, fit, loo)
	if err != nil {
		return err
	}
	return a.print(loo, result)
}

type compareCommand struct {
	Names []string `arg:"" help:"Two or more fits of the same observations."`
}

func (compareCommand) Help() string { return example("mixwell compare normal student") }

func (c *compareCommand) Run(a *app) error {
	if len(c.Names) < 2 {
		return usagef("compare needs at least two fits")
	}
	fits, err := a.fits(c.Names)
	if err != nil {
		return err
	}
	comparison, err := workflow.Compare(a.ctx, fits...)
	if err != nil {
		return err
	}
	return a.print(comparison, present.Comparison(comparison))
}
