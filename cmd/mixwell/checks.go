package main

import (
	"slices"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/table"
)

type recoveryCommand struct {
	Name  string `arg:"" help:"The fit."`
	Truth string `help:"Known values, as Stan JSON. By default those given to the fit." placeholder:"FILE"`
}

func (recoveryCommand) Help() string { return example("mixwell recovery fake --truth truth.json") }

func (c *recoveryCommand) Run(a *app) error {
	fit, err := a.fit(c.Name)
	if err != nil {
		return err
	}
	var truth fitcore.Truth
	file, err := fitcore.ReadFile(c.Truth)
	if err == nil && file.Given() {
		truth, err = fitcore.ReadTruth(file)
	}
	if err != nil {
		return err
	}
	recovery, err := fit.Recovery(a.ctx, truth)
	if err != nil {
		return err
	}
	if len(recovery.Unmatched) > 0 {
		a.note("note: the fit has no variable for the known %s", table.Quote(recovery.Unmatched))
	}
	g, inside := newGrid("name", "truth", "mean", "sd", "q2.5", "q97.5", "z", "inside_95"), 0
	for _, v := range recovery.Variables {
		g.add(slices.Concat([]any{v.Name}, onScale(v.SD, v.Truth, v.Mean, v.SD, v.Q2_5, v.Q97_5), []any{fixed{v.Z, 2}, v.Inside95})...)
		if v.Inside95 {
			inside++
		}
	}
	g.say("%d of %s inside the 95%% interval.", inside, count(len(recovery.Variables), "known value"))
	return a.print(recovery, g)
}

type coverageCommand struct {
	Name      string  `arg:"" help:"The fit."`
	Observed  string  `help:"Variable of the data."`
	Predicted string  `help:"Variable that predicts it. By default y goes with y_rep, y_sim, yrep or y_pred."`
	Level     float64 `help:"Probability of each interval." default:"0.95"`
}

func (coverageCommand) Help() string {
	return example("mixwell coverage fake --observed y --predicted y_sim --level 0.9")
}

func (c *coverageCommand) Run(a *app) error {
	fit, err := a.fit(c.Name)
	if err != nil {
		return err
	}
	coverage, err := fit.Coverage(a.ctx, fitcore.Pair{Observed: c.Observed, Predicted: c.Predicted}, c.Level)
	if err != nil {
		return err
	}
	g := newGrid("observed", "predicted", "level", "coverage", "n")
	g.add(coverage.Observed, coverage.Predicted, fixed{coverage.Level, 3}, fixed{coverage.Coverage, 3}, coverage.N)
	return a.print(coverage, g)
}

type looCommand struct {
	Name string `arg:"" help:"The fit, which must have log_lik."`
}

func (looCommand) Help() string { return example("mixwell loo cars") }

func (c *looCommand) Run(a *app) error {
	fit, err := a.fit(c.Name)
	if err != nil {
		return err
	}
	loo, err := fit.Loo(a.ctx)
	if err != nil {
		return err
	}
	g := newGrid("quantity", "estimate", "se")
	add := func(name string, estimate, se fitcore.Number) { g.add(name, fixed{estimate, 1}, fixed{se, 1}) }
	add("elpd_loo", loo.ElpdLoo, loo.SEElpdLoo)
	add("p_loo", loo.PLoo, loo.SEPLoo)
	add("looic", loo.Looic, loo.SELooic)
	add("elpd_waic", loo.ElpdWaic, loo.SEElpdWaic)
	add("p_waic", loo.PWaic, loo.SEPWaic)
	g.say("From %s of %s.", count(loo.Draws, "draw"), count(len(loo.Pointwise.ElpdLoo), "observation"))
	if n := len(loo.Unreliable); n > 0 {
		a.note("warning: Pareto k is above %.2f for %s, starting with %v, so the estimate is unreliable there",
			loo.KThreshold, count(n, "observation"), loo.Unreliable[:min(n, 10)])
	}
	return a.print(loo, g)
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
	comparison, err := fitcore.Compare(a.ctx, fits...)
	if err != nil {
		return err
	}
	g := newGrid("name", "elpd_loo", "elpd_diff", "se_diff", "stacking_weight")
	for _, m := range comparison.Models {
		g.add(m.Name, fixed{m.ElpdLoo, 1}, fixed{m.ElpdDiff, 1}, fixed{m.SEDiff, 1}, fixed{m.StackingWeight, 3})
		if m.Unreliable > 0 {
			a.note("warning: %s: Pareto k is too high for %s; see `mixwell loo`", m.Name, count(m.Unreliable, "observation"))
		}
	}
	return a.print(comparison, g)
}
