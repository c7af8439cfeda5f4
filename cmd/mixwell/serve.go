package main

import (
	"log/slog"
	"time"

	"github.com/mixwell/mixwell/fitcore"
)

// workFlags steer the running of queued jobs.
type workFlags struct {
	Cores     int           `help:"Cores that the fits share. By default all."`
	TimeLimit time.Duration `help:"Longest that one fit may run, such as 30m." default:"${time_limit}"`
}

func (f workFlags) options(a *app) fitcore.WorkOptions {
	logger := slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	return fitcore.WorkOptions{Cores: f.Cores, TimeLimit: f.TimeLimit, Logger: logger}
}

type workerCommand struct {
	workFlags
}

func (workerCommand) Help() string {
	return example("mixwell worker --database postgres://mixwell@db.example.org/mixwell --cores 8")
}

func (c *workerCommand) Run(a *app) error {
	options := c.options(a)
	options.Started = func() { a.note("Waiting for fits. Ctrl-C hands back those that are unfinished.") }
	return a.inWorkspace(func(ws *fitcore.Workspace) error { return ws.Work(a.ctx, options) })
}

type serveCommand struct {
	workerCommand
}
