package main

import (
	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/present"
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
		fit, err = workflow.RemoveQuestion(a.ctx, fit, c.Remove)
	}
	if err != nil {
		return err
	}
	var answer *workflow.Answer
	switch {
	case c.Expression == "":
		return a.printQuestions(fit)
	case c.Save != "":
		answer, err = workflow.SaveQuestion(a.ctx, fit, c.Save, c.Expression)
	default:
		answer, err = workflow.Ask(a.ctx, fit, c.Expression)
	}
	if err != nil {
		return err
	}
	a.noteAll(answer.Notes)
	if err := a.warnOfDivergences(fit); err != nil {
		return err
	}
	if !answer.Condition || !contents.Of(fit).HasSpread() {
		return a.print(answer, a.summaryResult(fit, &answer.Summary))
	}
	return a.print(answer, present.Probability(answer))
}

func (a *app) printQuestions(fit *fitcore.Fit) error {
	result := present.Keyed("name", "expression")
	for _, q := range workflow.Questions(fit) {
		result.Add(present.Texts(q.Name, q.Expression)...)
	}
	if result.Len() == 0 {
		result.Say("%q has no saved questions.", fit.Name)
	}
	return a.print(map[string]any{"questions": append([]workflow.Question{}, workflow.Questions(fit)...)}, result)
}
