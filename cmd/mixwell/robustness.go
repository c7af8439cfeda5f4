package main

import (
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/present"
)

type robustnessCommand struct {
	Name       string   `arg:"" help:"The fit."`
	Expression string   `arg:"" optional:"" help:"The number to follow: a variable, a saved question or estimate, or a Stan expression. Or give the flags of mixwell estimate."`
	Against    *float64 `help:"The value that means no effect. By default 0, and 1 for an estimated ratio." placeholder:"VALUE"`
	estimandFlags
}

func (robustnessCommand) Help() string {
	return example("mixwell robustness roaches treatment", "mixwell robustness roaches 'exp(treatment)' --against 1",
		"mixwell robustness roaches --contrast treatment --scale ratio")
}

func (c *robustnessCommand) Run(a *app) error {
	options := workflow.RobustnessOptions{Expression: c.Expression, Against: c.Against}
	estimand, err := c.estimand()
	if err != nil {
		return err
	}
	if len(estimand.Query()) > 0 || estimand.Newdata != nil {
		options.Estimand = &estimand
	}
	fit, err := a.fit(c.Name)
	if err != nil {
		return err
	}
	robustness, err := counting(a, "refits", func(progress func(done, total int)) (*workflow.Robustness, error) {
		return workflow.CheckRobustness(a.ctx, fit, options, progress)
	})
	if err != nil {
		return err
	}
	return a.print(robustness, present.Robustness(robustness))
}
