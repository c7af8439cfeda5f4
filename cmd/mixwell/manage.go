package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/web"
)

func (a *app) printFits(fits []fitcore.Info, when string, timeOf func(fitcore.Info) time.Time, ifNone string) error {
	result := present.Keyed("name", "status", when, "model", "data")
	for _, f := range fits {
		status := string(f.Status)
		if f.Status == fitcore.Running && a.format == "table" {
			status += fmt.Sprintf(" (%.0f%%)", 100*f.Progress.Fraction())
		}
		result.Add(present.Texts(f.Name, status, timeOf(f).Format(time.DateTime), f.Title, f.DataName)...)
	}
	if len(fits) == 0 {
		result.Say("%s", ifNone)
	}
	return a.print(web.FitList{Fits: fits}, result)
}

type listCommand struct{}

func (listCommand) Help() string { return example("mixwell list --format json") }

func (listCommand) Run(a *app, ws *workspace.Workspace) error {
	fits, err := ws.List(a.ctx)
	if err != nil {
		return err
	}
	return a.printFits(fits, "created", func(f fitcore.Info) time.Time { return f.Created },
		"There are no fits yet. Make one with `mixwell fit`, or run `mixwell` for the app and its examples.")
}

type showCommand struct {
	Name     string `arg:"" help:"The fit."`
	Program  bool   `help:"Print its Stan program instead; for a formula, the generated one."`
	Contents bool   `help:"Print as JSON which arrays it computes on demand, and the observations that it predicts."`
}

func (showCommand) Help() string {
	return example("mixwell show cars", "mixwell show cars --program > cars.stan")
}

func (c *showCommand) Run(a *app, fit *fitcore.Fit) error {
	if c.Contents {
		held, err := workflow.ContentsOf(a.ctx, fit)
		if err != nil {
			return err
		}
		return json.NewEncoder(a.stdout).Encode(held)
	}
	if c.Program {
		program, err := fit.Program(a.ctx)
		if err == nil && program == "" {
			return fmt.Errorf("%q has no program", c.Name)
		}
		if err == nil {
			_, err = fmt.Fprint(a.stdout, program)
		}
		return err
	}
	result, s := present.Keyed("property", "value"), fit.Settings
	for _, row := range [][2]any{
		{"name", fit.Name}, {"status", fit.Status}, {"created", fit.Created.Format(time.DateTime)}, {"origin", fit.Origin},
		{"model", fit.Title}, {"data", fit.DataName}, {"data_sha256", fit.DataHash}, {"kept", strings.ReplaceAll(present.Extent(fit), ",", "")},
		{"algorithm", s.Algorithm}, {"warmup", s.Warmup}, {"draws", s.Draws}, {"thin", s.Thin}, {"seed", s.Seed},
		{"adapt_delta", s.AdaptDelta}, {"max_depth", s.MaxDepth}, {"plain", s.Plain},
		{"seconds", fmt.Sprintf("%.2f", fit.Seconds)}, {"version", fit.Version}, {"kernels", fit.Kernels},
	} {
		value := fmt.Sprint(row[1])
		if value != "" && row[1] != false && (value != "0" || fit.Origin != fitcore.FromImport) {
			result.Add(present.Texts(fmt.Sprint(row[0]), value)...)
		}
	}
	result.Reading = present.Remarks(fit.Details)
	blocks := workflow.NonCentredBlocks(a.ctx, fit)
	if blocks != "" {
		result.Say("For CmdStan, put this in place of the blocks of the same name:\n%s", blocks)
	}
	if fit.Error != "" {
		result.Say("error: %s", fit.Error)
	}
	return a.print(fit.Info, result)
}

type renameCommand struct {
	Name    string `arg:"" help:"The fit."`
	NewName string `arg:"" help:"Its new name."`
	Replace bool   `help:"If a fit has that name, move it to the bin."`
}

func (renameCommand) Help() string { return example("mixwell rename cars-2 cars-by-weight") }

func (c *renameCommand) Run(a *app, ws *workspace.Workspace) error {
	return ws.Rename(a.ctx, c.Name, c.NewName, c.Replace)
}

type cancelCommand struct {
	Name string `arg:"" help:"The fit."`
}

func (cancelCommand) Help() string { return example("mixwell cancel cars") }

func (c *cancelCommand) Run(a *app, ws *workspace.Workspace) error {
	if err := ws.Cancel(a.ctx, c.Name); err != nil {
		return err
	}
	info, err := ws.Watch(a.ctx, c.Name, nil)
	if err == nil {
		a.note("%q is %s.", info.Name, info.Status)
	}
	return err
}

type deleteCommand struct {
	Names []string `arg:"" help:"The fits."`
}

func (deleteCommand) Help() string { return example("mixwell delete cars") }

func (c *deleteCommand) Run(a *app, ws *workspace.Workspace) error {
	for _, name := range c.Names {
		if err := ws.Delete(a.ctx, name); err != nil {
			return err
		}
		a.note("Moved %q to the bin; `mixwell restore` brings it back.", name)
	}
	return nil
}

type restoreCommand struct {
	Name string `arg:"" help:"The deleted fit: the last with this name, or the one with this ID. If the bin has none, the file of a backup."`
	As   string `help:"Name to give it. By default its old one." placeholder:"NAME"`
}

func (restoreCommand) Help() string {
	return example("mixwell restore cars --as old-cars", "mixwell restore fits.backup --workspace recovered")
}

func (c *restoreCommand) Run(a *app, ws *workspace.Workspace) error {
	name, err := ws.Restore(a.ctx, c.Name, c.As)
	if err == nil {
		a.note("Restored %q.", name)
	}
	if !errors.Is(err, fitcore.ErrNotFound) {
		return err
	}
	if info, absent := os.Stat(c.Name); absent != nil || info.IsDir() {
		return fmt.Errorf("%w, and there is no backup file of that name", err)
	}
	if c.As != "" {
		return usagef("a backup is restored whole, so it takes no --as")
	}
	return a.restoreBackup(ws, c.Name)
}

type binCommand struct {
	Empty bool `help:"Remove the deleted fits for good, and free their space."`
}

func (binCommand) Help() string { return example("mixwell bin --empty") }

func (c *binCommand) Run(a *app, ws *workspace.Workspace) error {
	if c.Empty {
		removed, err := ws.EmptyBin(a.ctx)
		if err != nil {
			return err
		}
		a.note("Removed %s for good.", present.Count(removed, "fit"))
		strays, err := ws.Strays(a.ctx)
		a.noteStrays(strays)
		return err
	}
	fits, err := ws.Bin(a.ctx)
	if err != nil {
		return err
	}
	return a.printFits(fits, "deleted", func(f fitcore.Info) time.Time { return f.Deleted }, "The bin is empty.")
}
