package main

import (
	"fmt"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/present"
)

type diagnoseCommand struct {
	Name  string `arg:"" help:"The fit."`
	Rerun bool   `help:"If other settings are the remedy, fit again with them and show before and after."`
}

func (diagnoseCommand) Help() string {
	return example("mixwell diagnose schools", "mixwell diagnose schools --rerun")
}

func (c *diagnoseCommand) Run(a *app, fit *fitcore.Fit) error {
	diagnosis, err := fit.Diagnose(a.ctx)
	if err != nil {
		return err
	}
	if c.Rerun && diagnosis.Rerun != nil {
		return a.rerun(fit, diagnosis)
	}
	if c.Rerun {
		a.note("note: no finding has other settings as its remedy, so nothing was run")
	}
	return a.printJudgement(diagnosis, present.Diagnosis(diagnosis), diagnosisLines(fit, diagnosis))
}

// printJudgement gives a script the findings as a table, and a reader the lines.
func (a *app) printJudgement(value any, j present.Judgement, lines []string) error {
	if a.format == "csv" {
		return a.print(value, present.Result{Table: j.Table(), Notes: j.Notes})
	}
	return a.print(value, present.Result{Reading: lines})
}

func diagnosisLines(fit *fitcore.Fit, d *fitcore.Diagnosis) []string {
	hints := map[int]string{}
	for i, f := range d.Findings {
		selection := ""
		if len(f.Plot.Variables) > 0 {
			selection = fmt.Sprintf(" --variables '%s'", strings.Join(f.Plot.Variables, ","))
		}
		if f.Plot.Kind != "" {
			hints[i] = fmt.Sprintf("See: mixwell plot %s %s%s --output %[2]s.svg", fit.Name, f.Plot.Kind, selection)
		}
	}
	lines := present.Diagnosis(d).Lines(hints)
	if d.Rerun != nil && fit.CanRerun() {
		lines = append(lines, "\n`mixwell diagnose "+fit.Name+" --rerun` fits again with the settings above.")
	}
	return lines
}

// rerun fits again as the diagnosis asks, and prints the new one beside it.
func (a *app) rerun(fit *fitcore.Fit, before *fitcore.Diagnosis) error {
	r, err := workflow.RerunRequest(a.ctx, fit, *before.Rerun)
	if err != nil {
		return err
	}
	again, err := a.withProgress(func(progress func(fitcore.Progress)) (*fitcore.Fit, error) {
		return workspace.Of(fit).Fit(a.ctx, r, progress)
	})
	if err != nil {
		return err
	}
	after, err := again.Diagnose(a.ctx)
	if err != nil {
		return err
	}
	result := present.Runs(present.Run{Info: fit.Info, Diagnosis: before}, present.Run{Info: again.Info, Diagnosis: after})
	result.Reading = diagnosisLines(again, after)
	return a.print(struct {
		Name string `json:"name"`
		*fitcore.Diagnosis
		Before *fitcore.Diagnosis `json:"before"`
	}{again.Name, after, before}, result)
}
