package main

import (
	"fmt"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
)

type diagnoseCommand struct {
	Name  string `arg:"" help:"The fit."`
	Rerun bool   `help:"If other settings are the remedy, fit again with them and show before and after."`
}

func (diagnoseCommand) Help() string {
	return example("mixwell diagnose schools", "mixwell diagnose schools --rerun")
}

func (c *diagnoseCommand) Run(a *app) error {
	fit, err := a.fit(c.Name)
	if err != nil {
		return err
	}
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
	g := newGrid("kind", "severity", "variables", "message", "remedy", "line")
	if a.format == "csv" {
		for _, f := range diagnosis.Findings {
			g.add(string(f.Kind), string(f.Severity), strings.Join(f.Variables, " "), f.Message, f.Remedy, f.Line)
		}
	}
	sayDiagnosis(g, fit, diagnosis)
	return a.print(diagnosis, g)
}

func sayDiagnosis(g *grid, fit *fitcore.Fit, d *fitcore.Diagnosis) {
	g.say("%s: %s %s", d.Verdict, d.Headline, d.Detail)
	for i, f := range d.Findings {
		g.say("\n%d. %s (%s)\n   %s\n   Remedy: %s", i+1, f.Title, f.Kind, f.Message, f.Remedy)
		if f.Line > 0 {
			g.say("   Line %d: %s", f.Line, f.Code)
		}
		if f.Plot.Kind != "" {
			selection := ""
			if len(f.Plot.Variables) > 0 {
				selection = fmt.Sprintf(" --variables '%s'", strings.Join(f.Plot.Variables, ","))
			}
			g.say("   See: mixwell plot %s %s%s --output %[2]s.svg", fit.Name, f.Plot.Kind, selection)
		}
	}
	for _, note := range d.Notes {
		g.say("\nNote: %s", note)
	}
	if d.Rerun != nil && fit.CanRerun() {
		g.say("\n`mixwell diagnose %s --rerun` fits again with the settings above.", fit.Name)
	}
}

// rerun fits again as the diagnosis asks, and prints the new one beside it.
func (a *app) rerun(fit *fitcore.Fit, before *fitcore.Diagnosis) error {
	r, err := fit.RerunRequest(a.ctx, *before.Rerun)
	if err != nil {
		return err
	}
	again, err := a.withProgress(func(progress func(fitcore.Progress)) (*fitcore.Fit, error) {
		return fit.Workspace().Fit(a.ctx, r, progress)
	})
	if err != nil {
		return err
	}
	after, err := again.Diagnose(a.ctx)
	if err != nil {
		return err
	}
	g := newGrid("name", "verdict", "rhat", "ess_bulk", "ess_tail", "divergences", "treedepth_hits", "ebfmi")
	add := func(name string, d *fitcore.Diagnosis) {
		m := d.Measures
		g.add(name, string(d.Verdict), fixed{m.Rhat, 3}, fixed{m.ESSBulk, 0}, fixed{m.ESSTail, 0},
			fixed{m.Divergences, 0}, fixed{m.TreeDepthHits, 0}, fixed{m.EBFMI, 2})
	}
	add(fit.Name, before)
	add(again.Name, after)
	sayDiagnosis(g, again, after)
	return a.print(struct {
		Name string `json:"name"`
		*fitcore.Diagnosis
		Before *fitcore.Diagnosis `json:"before"`
	}{again.Name, after, before}, g)
}
