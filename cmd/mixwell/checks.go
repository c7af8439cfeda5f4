package main

import (
	"cmp"
	"slices"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/model/table"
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
	return a.printRecovery(fit, truth)
}

func (a *app) printRecovery(fit *fitcore.Fit, truth fitcore.Truth) error {
	recovery, err := fit.RecoveryFromPrior(a.ctx, truth)
	if err != nil {
		return err
	}
	if len(recovery.Unmatched) > 0 {
		a.note("note: the fit has no variable for the known %s", table.Quote(recovery.Unmatched))
	}
	g, inside := newGrid("name", "truth", "mean", "sd", "q2.5", "q97.5", "z", "inside_95", "contraction"), 0
	for _, v := range recovery.Variables {
		g.add(slices.Concat([]any{v.Name}, onScale(v.SD, v.Truth, v.Mean, v.SD, v.Q2_5, v.Q97_5), []any{fixed{v.Z, 2}, v.Inside95, fixed{v.Contraction, 3}})...)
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
	Scope     string  `help:"What each prediction may know: sample (everything), loo (all but its own observation), or heldout (as in the last crossvalidate)." enum:"sample,loo,heldout" default:"sample"`
	Newdata   string  `help:"Other data, with their observations, to predict instead." placeholder:"FILE"`
	Group     string  `help:"Variable of the data by which to split the coverage." placeholder:"NAME"`
	Curve     bool    `help:"Print the coverage achieved at every level, with its 95% band."`
}

func (coverageCommand) Help() string {
	return example("mixwell coverage fake --observed y --predicted y_sim --level 0.9", "mixwell coverage cars --scope loo --group cyl")
}

func (c *coverageCommand) Run(a *app) error {
	fit, err := a.fit(c.Name)
	if err != nil {
		return err
	}
	coverage, err := c.find(a, fit)
	if err != nil {
		return err
	}
	if coverage.Unreliable > 0 {
		a.note("warning: Pareto k is too high for %s, whose intervals are unreliable", count(coverage.Unreliable, "observation"))
	}
	if c.Curve {
		return a.printCurve(coverage)
	}
	g := newGrid("group", "n", "level", "coverage", "expected", "expected_lower", "expected_upper", "reading")
	for _, s := range append([]fitcore.Share{coverage.Share}, coverage.Groups...) {
		g.add(cmp.Or(s.Group, "all"), s.N, fixed{coverage.Level, 3}, fixed{s.Coverage, 3}, fixed{s.Expected, 3}, fixed{s.Lower, 3}, fixed{s.Upper, 3}, s.Reading())
	}
	g.say("%s against %s, %s.", fit.ObservedName(coverage.Observed), coverage.Predicted, coverage.Scope.Label())
	return a.print(coverage, g)
}

func (c *coverageCommand) find(a *app, fit *fitcore.Fit) (*fitcore.Coverage, error) {
	pair := fitcore.Pair{Observed: c.Observed, Predicted: c.Predicted}
	if c.Newdata == "" {
		return fit.CoverageBy(a.ctx, fitcore.Scope(c.Scope), pair, c.Level, c.Group)
	}
	if c.Group != "" || c.Scope == string(fitcore.LeftOut) {
		return nil, usagef("--newdata goes with neither --group nor --scope loo")
	}
	file, err := fitcore.ReadFile(c.Newdata)
	if err != nil {
		return nil, err
	}
	return fit.HeldOutCoverage(a.ctx, file, pair, c.Level)
}

func (a *app) printCurve(coverage *fitcore.Coverage) error {
	curve, g := coverage.Curve(), newGrid("level", "coverage", "expected_lower", "expected_upper")
	for i, point := range curve {
		if a.format != "table" || i%5 == 4 {
			g.add(fixed{point.Level, 2}, fixed{point.Coverage, 3}, fixed{point.Lower, 3}, fixed{point.Upper, 3})
		}
	}
	g.say("Observations %s. A calibrated model stays within the bounds at all levels 95%% of the time.", coverage.Scope.Label())
	return a.print(struct {
		*fitcore.Coverage
		Curve []fitcore.CurvePoint `json:"curve"`
	}{coverage, curve}, g)
}

type looCommand struct {
	Name  string `arg:"" help:"The fit, which must have log_lik."`
	Refit bool   `help:"Fit again without each observation whose Pareto k is too high, for an exact value. It is kept with the fit."`
	refitFlags
}

func (looCommand) Help() string { return example("mixwell loo cars") }

func (c *looCommand) Run(a *app) error {
	fit, err := a.fit(c.Name)
	if err != nil {
		return err
	}
	loo, err := fit.Loo(a.ctx)
	if err == nil && c.Refit {
		loo, err = counting(a, "refits", func(progress func(done, total int)) (*fitcore.Loo, error) {
			return fit.RefitLoo(a.ctx, fitcore.CrossValidationOptions{Rows: c.Rows, Seed: seedOrFresh(c.Seed)}, progress)
		})
	}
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
	if n := len(loo.Refitted); n > 0 {
		g.say("Exact for %s, by refitting.", count(n, "observation"))
	}
	if loo.Troubled > 0 {
		a.note("warning: %d of %s had divergences or an R-hat above 1.05", loo.Troubled, count(len(loo.Refitted), "refit"))
	}
	if n := len(loo.Unreliable); n > 0 {
		numbers, err := fit.RowNumbers(a.ctx, len(loo.Pointwise.ParetoK))
		if err != nil {
			return err
		}
		var rows []int
		for _, observation := range loo.Unreliable[:min(n, 10)] {
			rows = append(rows, numbers[observation-1])
		}
		a.note("warning: Pareto k is above %.2f for %s, starting with the rows %v of the data, so the estimate is unreliable there; --refit makes it exact",
			loo.KThreshold, count(n, "observation"), rows)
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
	g := newGrid("name", "elpd_loo", "elpd_diff", "se_diff", "stacking_weight", "verdict")
	for _, m := range comparison.Models {
		g.add(m.Name, fixed{m.ElpdLoo, 1}, fixed{m.ElpdDiff, 1}, fixed{m.SEDiff, 1}, fixed{m.StackingWeight, 3}, string(m.Verdict))
		g.say("%s", m.Reading)
		if m.Unreliable > 0 {
			a.note("warning: %s: Pareto k is too high for %s; see `mixwell loo`", m.Name, count(m.Unreliable, "observation"))
		}
	}
	for _, note := range comparison.Notes {
		a.note("note: %s", note)
	}
	return a.print(comparison, g)
}
