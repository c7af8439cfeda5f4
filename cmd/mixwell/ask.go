package main

import (
	"math"

	"github.com/mixwell/mixwell/fitcore"
)

type askCommand struct {
	Name       string `arg:"" help:"The fit."`
	Expression string `arg:"" optional:"" help:"A Stan expression of the fit's variables and data; put -- before one that starts with a minus. With none, list the saved questions."`
	Save       string `help:"Keep the answer as a variable of the fit." placeholder:"VARIABLE" xor:"change"`
	Remove     string `help:"Forget a saved question." placeholder:"VARIABLE" xor:"change"`
}

func (askCommand) Help() string {
	return example("mixwell ask cars 'b_wt < -3'", "mixwell ask cars 'b_wt / b_hp' --save ratio", "mixwell plot cars histogram --variables ratio --output ratio.svg")
}

func (c *askCommand) Run(a *app) error {
	if c.Save != "" && c.Expression == "" || c.Remove != "" && c.Expression != "" {
		return usagef("--save needs an expression, and --remove takes none")
	}
	fit, err := a.fit(c.Name)
	if err == nil && c.Remove != "" {
		fit, err = fit.RemoveQuestion(a.ctx, c.Remove)
	}
	if err != nil {
		return err
	}
	var answer *fitcore.Answer
	switch {
	case c.Expression == "":
		return a.printQuestions(fit)
	case c.Save != "":
		answer, err = fit.SaveQuestion(a.ctx, c.Save, c.Expression)
	default:
		answer, err = fit.Ask(a.ctx, c.Expression)
	}
	if err != nil {
		return err
	}
	a.noteAll(answer.Notes)
	if err := a.warnOfDivergences(fit); err != nil {
		return err
	}
	if !answer.Condition || !fit.HasSpread() {
		return a.print(answer, a.summaryGrid(&answer.Summary))
	}
	decimals := 4
	if mcse := float64(*answer.MCSE); !math.IsNaN(mcse) {
		decimals = decimalsFor(mcse, 2)
	}
	row := answer.Variables[0]
	g := newGrid("condition", "probability", "mcse", "rhat", "ess_bulk")
	g.add(answer.Expression, fixed{row.Mean, decimals}, fixed{row.MCSEMean, decimals}, fixed{row.Rhat, 3}, fixed{row.ESSBulk, 0})
	return a.print(answer, g)
}

func (a *app) printQuestions(fit *fitcore.Fit) error {
	g := newGrid("name", "expression")
	for _, q := range fit.Questions() {
		g.add(q.Name, q.Expression)
	}
	if len(g.rows) == 0 {
		g.say("%q has no saved questions.", fit.Name)
	}
	return a.print(map[string]any{"questions": append([]fitcore.Question{}, fit.Questions()...)}, g)
}
