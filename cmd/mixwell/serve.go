package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"runtime"
	"time"

	"github.com/cli/browser"
	"golang.org/x/sync/errgroup"

	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/internal/base/turns"
	"github.com/mixwell/mixwell/internal/storage/store"
	"github.com/mixwell/mixwell/web"
)

// workFlags steer the running of queued jobs.
type workFlags struct {
	Cores       int           `help:"Cores that the fits share. By default all."`
	TimeLimit   time.Duration `help:"Longest that one job or request may run, such as 30m." default:"${time_limit}"`
	MemoryLimit int64         `help:"Memory that all programs together may take, in MB." default:"${memory_limit}" placeholder:"MB"`
}

// Validate is called by the parser.
func (f workFlags) Validate() error {
	const least, most = 128, 1 << 30
	if f.Cores < 0 {
		return fmt.Errorf("--cores is %d, but cannot be negative", f.Cores)
	}
	if f.MemoryLimit < least || f.MemoryLimit > most {
		return fmt.Errorf("--memory-limit is %d, but must be from %d to %d MB", f.MemoryLimit, least, most)
	}
	return nil
}

func (f workFlags) options(a *app) workspace.WorkOptions {
	logger := slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	return workspace.WorkOptions{Cores: f.Cores, TimeLimit: f.TimeLimit, Logger: logger}
}

type workerCommand struct {
	workFlags
}

func (workerCommand) Help() string {
	return example("mixwell worker --database postgres://mixwell@db.example.org/mixwell --cores 8")
}

func (c *workerCommand) Run(a *app, ws *workspace.Workspace) error {
	defer workspace.LimitMemory(c.MemoryLimit << 20)()
	options := c.options(a)
	options.Started = func() { a.note("Waiting for fits. Ctrl-C hands back those that are unfinished.") }
	return ws.Work(a.ctx, options)
}

type serveCommand struct {
	Addr      string `help:"Address to listen on. Port 0 picks a free one. By default 127.0.0.1:8417, or any free port if that is taken." placeholder:"HOST:PORT"`
	NoOpen    bool   `help:"Do not open a browser."`
	Token     string `help:"Secret that browsers and scripts must show. By default a fresh one." env:"MIXWELL_TOKEN"`
	ReadOnly  bool   `help:"Let visitors explore, but not run or change anything."`
	PublicURL string `help:"Address that browsers use, if that is a host name or a reverse proxy." placeholder:"URL"`
	MaxUpload int64  `help:"Largest upload, in MB." default:"${max_upload}" placeholder:"MB"`
	Reuse     bool   `help:"If you already serve this workspace, print and open that address instead."`
	NoWork    bool   `help:"Leave the fits to worker processes."`
	workFlags
}

func (serveCommand) Help() string {
	return example("mixwell serve --addr 127.0.0.1:8080 --no-open --read-only")
}

func (c *serveCommand) Run(a *app) error {
	if c.Reuse && !c.ReadOnly {
		if url := a.runningServer(); url != "" {
			fmt.Fprintln(a.stdout, url)
			if !c.NoOpen {
				openBrowser(a, url)
			}
			return nil
		}
	}
	ws, err := a.workspace()
	if err != nil {
		return err
	}
	cause := ws.ReadOnly()
	if cause != nil && !c.ReadOnly {
		a.note("Serving read-only: %v.", cause)
		c.ReadOnly = true
	}
	defer workspace.LimitMemory(c.MemoryLimit << 20)()
	group, ctx := errgroup.WithContext(turns.WithPool(a.ctx, c.Cores)) // which pages and jobs share
	if !c.ReadOnly && !c.NoWork {
		runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), turns.Cores(ctx)+web.SpareThreads))
		group.Go(func() error { return ws.Work(ctx, c.options(a)) })
	}
	options := web.Options{Addr: cmp.Or(c.Addr, usualAddress()), Token: c.Token, ReadOnly: c.ReadOnly, NoWork: c.NoWork, PublicURL: c.PublicURL, MaxUpload: c.MaxUpload << 20, TimeLimit: c.TimeLimit}
	group.Go(func() error {
		withdraw := func() {}
		defer func() { withdraw() }()
		return web.Serve(store.WithoutRetry(ctx), ws, options, func(url string) {
			if !c.ReadOnly {
				withdraw = a.announce(url)
			}
			fmt.Fprintln(a.stdout, url)
			a.note("Serving the workspace at the address above. Ctrl-C stops it.")
			if !c.NoOpen {
				go openBrowser(a, url)
			}
		})
	})
	if err := group.Wait(); a.ctx.Err() == nil || !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// usualAddress keeps the port the same from run to run, so that bookmarks last.
func usualAddress() string {
	const usual = "127.0.0.1:8417"
	listener, err := net.Listen("tcp", usual)
	if err != nil || listener.Close() != nil {
		return "127.0.0.1:0"
	}
	return usual
}

func openBrowser(a *app, url string) {
	browser.Stdout, browser.Stderr = nil, nil
	if err := browser.OpenURL(url); err != nil {
		a.note("No browser could be started; open the address yourself.")
	}
}
