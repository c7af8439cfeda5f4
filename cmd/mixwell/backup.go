package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/internal/base/wholefile"
	"github.com/mixwell/mixwell/present"
)

type backupCommand struct {
	File        string `arg:"" help:"File to write. An older one is replaced once the new one is whole."`
	SkipDamaged bool   `help:"Leave out damaged fits and uploads, instead of failing."`
}

func (backupCommand) Help() string {
	return example("mixwell backup fits.backup", "mixwell restore fits.backup --workspace recovered")
}

func (c *backupCommand) Run(a *app) error {
	ws, err := a.existingWorkspace()
	if err != nil {
		return err
	}
	report, err := c.write(a, ws)
	if errors.Is(workspace.StorageFault(err), fitcore.ErrDamaged) {
		return fmt.Errorf("%w\nNo backup was written; --skip-damaged saves the rest", err)
	}
	if err != nil {
		return err
	}
	for _, name := range report.Unfinished {
		a.note("%q has not finished, so it is saved as interrupted, without draws.", name)
	}
	for _, what := range report.Skipped {
		a.note("The %s is damaged, and was left out.", what)
	}
	result := present.Keyed("file", "fits", "in_bin", "uploads")
	result.Add(present.Text(c.File), present.Int(report.Fits), present.Int(report.InBin), present.Int(report.Uploads))
	return a.print(report, result)
}

func (c *backupCommand) write(a *app, ws *workspace.Workspace) (*workspace.BackupReport, error) {
	file, err := wholefile.Create(c.File, 0o600) // as private as the workspace
	if err != nil {
		return nil, err
	}
	defer file.Discard()
	report, err := ws.Backup(a.ctx, file, c.SkipDamaged)
	if err == nil {
		err = file.Sync()
	}
	if err != nil {
		return nil, err
	}
	return report, file.Commit()
}

func (a *app) restoreBackup(ws *workspace.Workspace, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := section(file)
	if err != nil {
		return err
	}
	fits, err := ws.RestoreBackup(a.ctx, workspace.ImportFile{Name: path, Content: content})
	if fits == nil {
		return err
	}
	result := present.Keyed("fit", "outcome", "place")
	for _, fit := range fits {
		place := "list"
		if fit.InBin {
			place = "bin"
		}
		result.Add(present.Texts(fit.Name, fit.Outcome, place)...)
	}
	return errors.Join(err, a.print(map[string]any{"fits": fits}, result))
}
