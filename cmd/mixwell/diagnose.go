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
	result := present.Keyed("kind", "severity", "variables", "message", "remedy", "line")
	if a.format == "csv" {
		for _, f := range diagnosis.Findings {
			result.Add(append(present.Texts(string(f.Kind), string(f.Severity), strings.Join(f.Variables, " "), f.Message, f.Remedy), present.Int(f.Line))...)
		}
	}
	sayDiagnosis(&result, fit, diagnosis)
	return a.print(diagnosis, result)
}

func sayDiagnosis(result *present.Result, fit *fitcore.Fit, d *fitcore.Diagnosis) {
	result.Say("%s: %s %s", d.Verdict, d.Headline, d.Detail)
	for i, f := range d.Findings {
		result.Say("\n%d. %s (%s)\n   %s\n   Remedy: %s", i+1, f.Title, f.Kind, f.Message, f.Remedy)
		if f.Line > 0 {
			result.Say("   Line %d: %s", f.Line, f.Code)
		}
		if f.Rewrite != "" {
			result.Say("     %s", strings.ReplaceAll(f.Rewrite, "\n", "\n     "))
		}
		if f.Plot.Kind != "" {
			selection := ""
			if len(f.Plot.Variables) > 0 {
				selection = fmt.Sprintf(" --variables '%s'", strings.Join(f.Plot.Variables, ","))
			}
			result.Say("   See: mixwell plot %s %s%s --output %[2]s.svg", fit.Name, f.Plot.Kind, selection)
		}
	}
	for _, note := range d.Notes {
		result.Say("\nNote: %s", note)
	}
	if d.Rerun != nil && fit.CanRerun() {
		result.Say("\n`mixwell diagnose %s --rerun` fits again with the settings above.", fit.Name)
	}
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
	sayDiagnosis(&result, again, after)
	return a.print(struct {
		Name string `json:"name"`
		*fitcore.Diagnosis
		Before *fitcore.Diagnosis `json:"before"`
	}{again.Name, after, before}, result)
}
