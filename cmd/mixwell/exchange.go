package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/present"
)

type importCommand struct {
	Files []string `arg:"" optional:"" help:"CmdStan CSV files or their folder, CODA files, tables of draws (CSV or Parquet), or a bundle."`
	nameFlags
	Watch      string        `help:"Follow a running CmdStan job that writes into this folder." placeholder:"DIR"`
	Patience   time.Duration `help:"With --watch, give up after this long without a new draw." default:"1h"`
	Program    string        `help:"The Stan program, to keep with the draws." placeholder:"FILE"`
	Data       string        `help:"The data, for predictive checks." placeholder:"FILE"`
	Truth      string        `help:"Known values of parameters, for recovery." placeholder:"FILE"`
	MaxDepth   uint8         `help:"The sampler's limit on tree depth, if the files do not state it. Otherwise 10 is assumed."`
	AdaptDelta float64       `help:"Its target acceptance, if the files do not state it."`
}

func (importCommand) Help() string {
	return example("mixwell import output_*.csv --name schools", "mixwell import --watch runs/today --name today")
}

func (c *importCommand) Run(a *app) error {
	if (c.Watch == "") == (len(c.Files) == 0) {
		return usagef("give either files to import or --watch DIR")
	}
	if !(c.AdaptDelta >= 0 && c.AdaptDelta < 1) {
		return usagef("--adapt-delta is %g, but must lie between 0 and 1", c.AdaptDelta)
	}
	r, err := programFlags{Data: c.Data}.read(c.Program)
	if err != nil {
		return err
	}
	r.Name, r.Replace = c.Name, c.Replace
	r.Settings.MaxDepth, r.Settings.AdaptDelta = int(c.MaxDepth), c.AdaptDelta
	r.Truth, err = fitcore.ReadFile(c.Truth)
	if err != nil {
		return err
	}
	ws, err := a.workspace()
	if err != nil {
		return err
	}
	fit, err := a.withProgress(func(progress func(fitcore.Progress)) (*fitcore.Fit, error) {
		if c.Watch == "" {
			return a.importFiles(ws, r, c.Files)
		}
		a.note("Watching %s. Ctrl-C stops, and keeps the draws so far.", c.Watch)
		return ws.ImportLive(a.ctx, r, c.Watch, workspace.WatchOptions{Patience: c.Patience, Progress: progress})
	})
	if err != nil {
		return err
	}
	a.noteAll(present.Remarks(fitcore.Details{Notes: fit.Notes}))
	if caveat := fit.Caveat(); caveat != "" {
		a.note("warning: %s", caveat)
	}
	result := present.Keyed()
	result.Say("Imported %q: %s, with %s.", fit.Name, present.Extent(fit), present.Count(len(contents.Of(fit).Stored()), "variable"))
	return a.print(fit.Info, result)
}

func (a *app) importFiles(ws *workspace.Workspace, r fitcore.Request, paths []string) (*fitcore.Fit, error) {
	paths, err := expandFolders(paths)
	if err != nil {
		return nil, err
	}
	files := make([]workspace.ImportFile, len(paths))
	for i, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		files[i].Name = path
		files[i].Content, err = section(file)
		if err != nil {
			return nil, err
		}
	}
	return ws.Import(a.ctx, r, files...)
}

// expandFolders puts the CSV files of each folder in its place.
func expandFolders(paths []string) (files []string, err error) {
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			files = append(files, path)
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, err
		}
		before := len(files)
		for _, entry := range entries {
			if name := strings.TrimSuffix(entry.Name(), ".gz"); filepath.Ext(name) == ".csv" && !strings.HasPrefix(name, ".") {
				files = append(files, filepath.Join(path, entry.Name()))
			}
		}
		if len(files) == before {
			return nil, fmt.Errorf("the folder %s has no CSV files", path)
		}
	}
	return files, nil
}

// section gives random access to a file, which for a pipe means reading it all.
func section(file *os.File) (*io.SectionReader, error) {
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return io.NewSectionReader(file, 0, info.Size()), nil
	}
	content, err := io.ReadAll(io.LimitReader(file, fitcore.MaxFileSize+1))
	if len(content) > fitcore.MaxFileSize {
		return nil, fmt.Errorf("%s gave more than %d MB, the limit for a pipe: import a file instead", file.Name(), fitcore.MaxFileSize>>20)
	}
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), err
}

type exportCommand struct {
	Name    string `arg:"" help:"The fit."`
	To      string `help:"Format: ${enum}." enum:"stan-csv,csv,parquet,bundle" required:""`
	Output  string `help:"File to write; for stan-csv, a folder, which gets a file for each chain." required:"" placeholder:"PATH"`
	Newdata string `help:"For a formula fit, write y_expected, y_rep or log_lik, whichever --variables names, for these rows." placeholder:"FILE"`
	selectionFlags
}

func (exportCommand) Help() string {
	return example("mixwell export cars --to csv --output draws.csv", "mixwell export cars --to bundle --output cars.mixwell")
}

func (c *exportCommand) Run(a *app) error {
	collector.spare()
	format := fitcore.ExportFormat(c.To)
	if format == fitcore.Bundle && len(c.Variables) > 0 {
		return usagef("a bundle holds the whole fit, so it takes no --variables")
	}
	fit, err := a.fit(c.Name)
	if err != nil {
		return err
	}
	if c.Newdata != "" {
		return c.exportNewRows(a, fit, format)
	}
	if format != fitcore.StanCSV {
		return writeFile(c.Output, func(w io.Writer) error { return workspace.Export(a.ctx, fit, w, format, c.Variables...) })
	}
	if err := contents.Of(fit).NeedDraws(); err != nil {
		return err
	}
	paths := make([]string, fit.Chains())
	for chain := range paths {
		paths[chain] = filepath.Join(c.Output, fit.ChainFileName(chain))
	}
	return inFolder(c.Output, func() error {
		return writeFiles(paths, func(chain int, w io.Writer) error { return fit.ExportChain(a.ctx, w, chain, c.Variables...) })
	})
}

func (c *exportCommand) exportNewRows(a *app, fit *fitcore.Fit, format fitcore.ExportFormat) error {
	t, err := table.ReadFileWith(c.Newdata, table.Choices{NewRows: true})
	if err != nil {
		return err
	}
	draws, err := workflow.PredictDraws(a.ctx, fit, t, cmp.Or(strings.Join(c.Variables, ","), "y_rep"))
	if err != nil {
		return err
	}
	a.noteAll(present.Remarks(fitcore.Details{Notes: draws.Notes}))
	return writeFile(c.Output, func(w io.Writer) error { return draws.Export(w, format) })
}
