package main

import (
	"errors"
	"fmt"

	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/present"
)

// existingWorkspace is for a command whose success on a new, empty workspace
// would hide a mistake in its place.
func (a *app) existingWorkspace() (*workspace.Workspace, error) {
	if !a.hasWorkspace() {
		return nil, fmt.Errorf("there is no workspace in %s: name its folder with --workspace", a.options.Workspace)
	}
	return a.workspace()
}

type verifyCommand struct {
	Drop bool `help:"Remove damaged cached results, notes, pins, questions, saved checks and uploads."`
}

func (verifyCommand) Help() string { return example("mixwell verify --format json") }

func (c *verifyCommand) Run(a *app) error {
	ws, err := a.existingWorkspace()
	if err != nil {
		return err
	}
	v, err := ws.Verify(a.ctx, c.Drop)
	if err != nil {
		return err
	}
	if err := a.print(v, verificationResult(v)); err != nil {
		return err
	}
	a.noteStrays(v.Strays)
	if !v.OK {
		return errors.New("the workspace is damaged")
	}
	return nil
}

func verificationResult(v *workspace.Verification) present.Result {
	result := present.Keyed("fit", "state", "part", "problem")
	for _, d := range v.Damage {
		result.Add(present.Texts("", "damaged", d.Part, d.Problem)...)
		result.Say("The %s: %s.", d.Part, d.Remedy)
	}
	for _, fit := range v.Fits {
		name := fit.Name
		if fit.InBin {
			name += " (in the bin)"
		}
		if len(fit.Damage) == 0 {
			result.Add(present.Texts(name, fit.State, "", "")...)
		}
		for _, d := range fit.Damage {
			result.Add(present.Texts(name, fit.State, d.Part, d.Problem)...)
			result.Say("%s, its %s: %s.", fit.Name, d.Part, d.Remedy)
		}
	}
	if v.OK {
		result.Say("No damage was found in %s.", present.Count(len(v.Fits), "fit"))
	}
	return result
}

func (a *app) noteStrays(paths []string) {
	if len(paths) > 0 {
		a.note("The database does not know %s of draws, such as %s. It may be an older copy than they are, so they are never deleted.",
			present.Count(len(paths), "file"), paths[0])
	}
}
