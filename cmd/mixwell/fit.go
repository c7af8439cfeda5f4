package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"time"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/present"
)

// nameFlags name the fit that a command makes.
type nameFlags struct {
	Name    string `help:"Name of the fit. By default it is made from the file's."`
	Replace bool   `help:"If a fit has that name, move it to the bin once this one has succeeded."`
}

// settingsFlags steer the algorithm.
type settingsFlags struct {
	Algorithm  string  `group:"Algorithm" help:"One of ${enum}." enum:"nuts,optimize,laplace,pathfinder,advi" default:"nuts"`
	Chains     int     `group:"Algorithm" help:"Number of chains." default:"4"`
	Warmup     int     `group:"Algorithm" help:"Warm-up iterations of each chain." default:"1000"`
	Draws      int     `group:"Algorithm" help:"Iterations of each chain after warm-up." default:"1000"`
	Thin       int     `group:"Algorithm" help:"Keep one iteration in so many." default:"1"`
	Seed       *uint64 `group:"Algorithm" help:"Seed of the random numbers. By default a fresh one, which is kept with the fit."`
	Cores      int     `group:"Algorithm" help:"Cores to use; by default all. The draws do not depend on it."`
	AdaptDelta float64 `group:"Algorithm" help:"Target acceptance. Nearer to 1 gives smaller steps and fewer divergences. By default 0.8, or more with group terms."`
	MaxDepth   int     `group:"Algorithm" help:"Most doublings of a trajectory." default:"10"`
	Plain      bool    `group:"Algorithm" help:"Sample the program as it is written, with Stan's published sampler."`
}

func (f settingsFlags) settings() (fitcore.Settings, error) {
	s := fitcore.Settings{
		Algorithm: fitcore.Algorithm(f.Algorithm), Chains: f.Chains, Warmup: f.Warmup, Draws: f.Draws, Thin: f.Thin,
		Seed: seedOrFresh(f.Seed), Cores: f.Cores, AdaptDelta: f.AdaptDelta, MaxDepth: f.MaxDepth, Plain: f.Plain,
	}
	return s, s.Check()
}

func seedOrFresh(seed *uint64) uint64 {
	if seed == nil {
		return fitcore.DefaultSettings().Seed
	}
	return *seed
}

// modelFlags give a model: a Stan program and its data, or a table and a formula.
type modelFlags struct {
	File string `arg:"" help:"A Stan program; or with --formula, a table (CSV, Excel or Parquet)."`
	programFlags
	formulaFlags
}

func (f modelFlags) request() (r fitcore.Request, err error) {
	r.Formula, err = f.formula()
	if err != nil {
		return r, err
	}
	switch {
	case r.Formula == nil && fitcore.IsTable(f.File):
		return r, usagef("%s is a table: add its model, such as --formula 'y ~ x'", f.File)
	case r.Formula == nil:
		return f.read(f.File)
	case f.Data != "" || filepath.Ext(f.File) == ".stan":
		return r, usagef("with --formula, give the table alone: mixwell fit TABLE --formula 'y ~ x'")
	}
	r.Data, err = fitcore.ReadFile(f.File)
	return r, err
}

type fitCommand struct {
	modelFlags
	nameFlags
	settingsFlags
	Init  string `help:"Initial values of some or all parameters, as Stan JSON or an R dump; or a number R, to start within R of 0 on the unconstrained scale." placeholder:"FILE"`
	Truth string `help:"Known values of parameters, for recovery." placeholder:"FILE"`
	Queue bool   `help:"Have the workspace's server or workers run the fit, and wait for it."`
}

func (fitCommand) Help() string {
	return example("mixwell fit cars.csv --formula 'mpg ~ wt + hp' --name cars", "mixwell fit schools.stan --data schools.json --seed 1")
}

// readInit takes a number for the content of a file.
func readInit(flag string) (fitcore.File, error) {
	if _, err := strconv.ParseFloat(flag, 64); err == nil {
		return fitcore.File{Name: "init", Content: []byte(flag)}, nil
	}
	return fitcore.ReadFile(flag)
}

func (c *fitCommand) Run(a *app) error {
	r, err := c.request()
	if err != nil {
		return err
	}
	r.Name, r.Replace = c.Name, c.Replace
	var problems [3]error
	r.Settings, problems[0] = c.settings()
	r.Init, problems[1] = readInit(c.Init)
	r.Truth, problems[2] = a.readTruth(c.Truth, r.Data.Name)
	if err := errors.Join(problems[:]...); err != nil {
		return err
	}
	return a.runFit(func(ws *workspace.Workspace, progress func(fitcore.Progress)) (*fitcore.Fit, error) {
		if c.Queue {
			return a.fitInQueue(ws, r, progress)
		}
		return ws.Fit(a.ctx, r, progress)
	})
}

func (a *app) fitInQueue(ws *workspace.Workspace, r fitcore.Request, progress func(fitcore.Progress)) (*fitcore.Fit, error) {
	name, err := ws.Submit(a.ctx, r)
	if err != nil {
		return nil, err
	}
	a.note("Queued %q. Ctrl-C stops the waiting, and `mixwell cancel` the fit.", name)
	show := func(info fitcore.Info) {
		if progress != nil && len(info.Progress.Chains) > 0 {
			progress(info.Progress)
		}
	}
	info, err := ws.Watch(a.ctx, name, show)
	for err == nil && info.Status == fitcore.Interrupted { // another worker will take it up
		time.Sleep(200 * time.Millisecond)
		info, err = ws.Watch(a.ctx, info.Ref(), show)
	}
	if err != nil {
		return nil, err
	}
	if !info.Deleted.IsZero() {
		return nil, fmt.Errorf("%q was deleted or replaced, and is in the bin", info.Name)
	}
	if info.Replaces != "" {
		a.note("%q is unchanged. The fit that was to replace it is listed as %q.", info.Replaces, info.Name)
	}
	if info.Status != fitcore.Done {
		return nil, errors.New(cmp.Or(info.Error, fmt.Sprintf("%q was %s", info.Name, info.Status)))
	}
	return ws.Get(a.ctx, info.Ref())
}

// runFit makes a fit, and then prints what happened and its summary.
func (a *app) runFit(work func(*workspace.Workspace, func(fitcore.Progress)) (*fitcore.Fit, error)) error {
	collector.spare()
	ws, err := a.workspace()
	if err != nil {
		return err
	}
	fit, err := a.withProgress(func(progress func(fitcore.Progress)) (*fitcore.Fit, error) { return work(ws, progress) })
	if err != nil {
		return err
	}
	a.noteAll(present.Remarks(fit.Details))
	a.note("Saved %q: %s, in %.2f s, with seed %d.", fit.Name, present.Extent(fit), fit.Seconds, fit.Settings.Seed)
	summary, err := fit.Summary(a.ctx)
	if err != nil {
		return err
	}
	return a.printSummary(fit, summary)
}

type retryCommand struct {
	Name string `arg:"" help:"The fit."`
}

func (retryCommand) Help() string { return example("mixwell retry cars") }

func (c *retryCommand) Run(a *app) error {
	return a.runFit(func(ws *workspace.Workspace, progress func(fitcore.Progress)) (*fitcore.Fit, error) {
		return ws.Retry(a.ctx, c.Name, progress)
	})
}
