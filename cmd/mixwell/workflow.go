package main

import (
	"slices"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/present"
)

// counting runs work, with a bar for its parts if standard error is a terminal.
func counting[T any](a *app, parts string, work func(progress func(done, total int)) (T, error)) (T, error) {
	if !isTerminal(a.stderr) {
		return work(nil)
	}
	group := mpb.New(mpb.WithOutput(a.stderr), mpb.WithWidth(32))
	bar := group.AddBar(0, mpb.AppendDecorators(decor.CountersNoUnit("%d / %d "+parts)))
	defer group.Wait()
	defer bar.Abort(true)
	return work(func(done, total int) {
		bar.SetTotal(int64(total), false)
		bar.SetCurrent(int64(done))
	})
}

type priorCommand struct {
	Name string `arg:"" help:"The fit."`
	selectionFlags
}

func (priorCommand) Help() string {
	return example("mixwell prior cars", "mixwell plot cars ppc-density --prior --output prior.svg")
}

func (c *priorCommand) Run(a *app, fit *fitcore.Fit) error {
	check, err := workflow.CheckPrior(a.ctx, fit, c.Variables...)
	if err != nil {
		return err
	}
	return a.print(check, present.Prior(check))
}

type sensitivityCommand struct {
	Name string `arg:"" help:"The fit."`
	selectionFlags
}

func (sensitivityCommand) Help() string { return example("mixwell sensitivity cars") }

func (c *sensitivityCommand) Run(a *app, fit *fitcore.Fit) error {
	sensitivity, err := workflow.SensitivityOf(a.ctx, fit, c.Variables...)
	if err != nil {
		return err
	}
	result := present.Sensitivity(sensitivity)
	for _, statement := range slices.Compact(sensitivity.Scaled) {
		result.Say("  scaled: %s", statement)
	}
	return a.print(sensitivity, result)
}

// refitFlags steer fits to some of a model's rows.
type refitFlags struct {
	Rows []string `help:"Data variables of a Stan program that run over the observations. By default those that share the size of the observed one." placeholder:"y,X"`
	Seed *uint64  `help:"Seed of the random numbers. By default a fresh one."`
}

type crossValidateCommand struct {
	Name    string  `arg:"" help:"The fit."`
	Folds   int     `help:"Parts into which the rows are dealt; by default 10." placeholder:"K"`
	Group   string  `help:"Variable of the data whose rows are left out together." placeholder:"NAME"`
	Future  bool    `help:"Predict each row from the rows before it alone."`
	Start   int     `help:"With --future: rows that the first fit sees; by default half." placeholder:"N"`
	Step    int     `help:"With --future: rows between refits; by default as few as make 50 refits." placeholder:"N"`
	Horizon int     `help:"With --future: rows that the first fit forecasts, for the plot forecast; by default 20." placeholder:"N"`
	Level   float64 `help:"Probability of the predictive intervals." default:"0.95"`
	refitFlags
}

func (crossValidateCommand) Help() string {
	return example("mixwell crossvalidate sleep --group Subject", "mixwell crossvalidate returns --future --start 100")
}

func (c *crossValidateCommand) Run(a *app, fit *fitcore.Fit) error {
	options := workflow.CrossValidationOptions{
		Folds: c.Folds, Group: c.Group, Future: c.Future, Start: c.Start, Step: c.Step, Horizon: c.Horizon, Rows: c.Rows, Level: c.Level, Seed: seedOrFresh(c.Seed),
	}
	cv, err := counting(a, "refits", func(progress func(done, total int)) (*workflow.CrossValidation, error) {
		return workflow.CrossValidate(a.ctx, fit, options, progress)
	})
	if err != nil {
		return err
	}
	return a.print(cv, present.CrossValidation(cv))
}
