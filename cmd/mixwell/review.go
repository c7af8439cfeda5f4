package main

import (
	"errors"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/present"
)

type reviewCommand struct {
	Name     string `arg:"" help:"The fit."`
	Remedies bool   `help:"Also fit the changes that the findings suggest, and show those that predict better."`
	Apply    bool   `help:"Keep the first of those as the model's next version, and review that."`
}

func (reviewCommand) Help() string {
	return example("mixwell review roaches", "mixwell review roaches --remedies", "mixwell review roaches --apply")
}

// reviewed is a review with the remedies, if they were asked for.
type reviewed struct {
	Name string `json:"name"`
	*workflow.Review
	Remedies []workflow.Remedy `json:"remedies,omitzero"`
}

func (c *reviewCommand) Run(a *app, fit *fitcore.Fit) (err error) {
	var remedies []workflow.Remedy
	if c.Remedies || c.Apply {
		remedies, err = counting(a, "remedies", func(progress func(done, total int)) ([]workflow.Remedy, error) {
			return workflow.Remedies(a.ctx, fit, progress)
		})
	}
	if c.Apply && err == nil {
		fit, err = a.applyFirst(fit, remedies)
		remedies = nil
	}
	if err != nil {
		return err
	}
	review, err := workflow.ReviewOf(a.ctx, fit)
	if err != nil {
		return err
	}
	judgement, hints := present.Review(review), map[int]string{}
	for _, remedy := range remedies {
		hints[remedy.Finding] = present.RemedyGain(remedy)
		if !remedy.Repeated {
			hints[remedy.Finding] = "What helps: " + remedy.Label + ". " + hints[remedy.Finding]
		}
	}
	lines := judgement.Lines(hints)
	switch {
	case len(review.Findings) == 0:
	case remedies != nil && len(remedies) == 0:
		lines = append(lines, "\n"+present.NoRemedy)
	case fit.CanRerun():
		lines = append(lines, "\n`mixwell plot "+fit.Name+" review --output review.svg` shows the evidence.",
			"`mixwell review "+fit.Name+" --apply` fits the remedies, and keeps the first that helps.")
	}
	return a.printJudgement(reviewed{fit.Name, review, remedies}, judgement, lines)
}

func (a *app) applyFirst(fit *fitcore.Fit, remedies []workflow.Remedy) (*fitcore.Fit, error) {
	if len(remedies) == 0 {
		return nil, errors.New("there is nothing to apply: the review suggests no change that predicts better")
	}
	ws := workspace.Of(fit)
	r, err := remedies[0].Request(a.ctx, fit)
	if err == nil {
		r, err = ws.Version(a.ctx, fit, r)
	}
	if err != nil {
		return nil, err
	}
	changed, err := a.withProgress(func(progress func(fitcore.Progress)) (*fitcore.Fit, error) { return ws.Fit(a.ctx, r, progress) })
	if err == nil {
		a.note("Saved %q: %s. %s", changed.Name, remedies[0].Label, present.RemedyGain(remedies[0]))
	}
	return changed, err
}
