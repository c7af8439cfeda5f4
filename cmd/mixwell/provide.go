package main

import (
	"github.com/alecthomas/kong"
	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workspace"
)

// Beside the app, a command's Run method may ask for what these methods provide. The parser finds them by their names.

// ProvideWorkspace opens the workspace.
func (commonFlags) ProvideWorkspace(a *app) (*workspace.Workspace, error) { return a.workspace() }

// ProvideFit opens the fit that the command's first argument names.
func (commonFlags) ProvideFit(a *app, parsed *kong.Context) (*fitcore.Fit, error) {
	return a.fit(parsed.Selected().Positional[0].Target.String())
}
