package exchange

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// Watch follows the files of a running CmdStan job.
type Watch struct {
	Folder string
	// Poll is the time between looks at the files.
	Poll time.Duration
	// Patience is how long all files may stay unchanged before the job counts as dead.
	Patience time.Duration
	// Stop ends the watching when it is closed, and keeps what has been read.
	Stop <-chan struct{}
	// Progress hears how many of its rows a chain has written.
	Progress func(chain, rows, total int, warmup bool)

	changed atomic.Int64 // Unix nanoseconds
}

// gracePolls is how many polls the next chain has to appear after the last has
// ended, as when a script runs them one after another.
const gracePolls = 6

// Read passes the draws of the folder's CSV files to the sink as they are
// written, until every chain has ended.
func (w *Watch) Read(ctx context.Context, sink Sink) (*Report, error) {
	w.changed.Store(time.Now().UnixNano())
	group, ctx := errgroup.WithContext(ctx)
	var files []*stanFile
	var running atomic.Int64
	seen := map[string]bool{}
	group.Go(func() error {
		for quiet := 0; quiet < gracePolls; quiet++ {
			found, err := w.discover(ctx, seen)
			for _, t := range found {
				files = append(files, t.stan)
				if err == nil && len(files) == 1 {
					err = inFile(t.stan.name, sink.Declare(ctx, t.stan.variables))
				} else if err == nil {
					err = t.stan.agrees(files[0])
				}
				chain, refused := len(files)-1, err
				running.Add(1)
				group.Go(func() error {
					defer running.Add(-1)
					defer t.file.Close()
					if refused != nil {
						return refused
					}
					return t.follow(ctx, sink, chain)
				})
			}
			if err != nil || !w.wait(ctx) {
				return err
			}
			if running.Load() > 0 || len(files) == 0 {
				quiet = 0
			}
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("no CSV file of CmdStan's appeared in %s", w.Folder)
	}
	return stanReport(files)
}

// wait sleeps until the next poll, and reports whether to go on watching.
func (w *Watch) wait(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-w.Stop:
		return false
	case <-time.After(w.Poll):
		return time.Since(time.Unix(0, w.changed.Load())) < w.Patience
	}
}

// discover opens the files that have written their columns since the last look.
func (w *Watch) discover(ctx context.Context, seen map[string]bool) (found []*tail, err error) {
	entries, err := os.ReadDir(w.Folder)
	for _, entry := range entries {
		if seen[entry.Name()] || !strings.HasSuffix(entry.Name(), ".csv") || !entry.Type().IsRegular() {
			continue
		}
		t := &tail{watch: w, ctx: ctx}
		t.file, err = os.Open(filepath.Join(w.Folder, entry.Name()))
		if err != nil {
			return found, err
		}
		t.stan, _ = readStanHeader(entry.Name(), newLines(t))
		// A file that has no header yet is tried again at the next look.
		if t.stan == nil {
			if err := t.file.Close(); err != nil {
				return found, err
			}
			continue
		}
		seen[entry.Name()], found = true, append(found, t)
	}
	return found, err
}

// tail reads a file that is still being written.
type tail struct {
	watch *Watch
	ctx   context.Context
	file  *os.File
	stan  *stanFile
	// caughtUp is called before waiting for more. While it is nil, Read does not wait.
	caughtUp func() error
}

func (t *tail) Read(p []byte) (int, error) {
	for {
		n, err := t.file.Read(p)
		if !errors.Is(err, io.EOF) || t.caughtUp == nil {
			return n, err
		}
		if err := t.caughtUp(); err != nil {
			return 0, err
		}
		if !t.watch.wait(t.ctx) {
			t.caughtUp = nil // what was written during the wait is still read
		}
	}
}

func (t *tail) follow(ctx context.Context, sink Sink, chain int) error {
	f := t.stan
	if f.run.approximate() {
		return fmt.Errorf("%s is made by %s, which has no chains to watch: import it once it is written", f.name, f.run.Algorithm)
	}
	warmup, sampling, err := chainAppenders(sink, chain, len(f.variables))
	if err != nil {
		return err
	}
	reported := -1
	show := func() error {
		rows := f.warmupDraws + f.draws
		if rows != reported {
			reported = rows
			t.watch.changed.Store(time.Now().UnixNano())
			t.watch.Progress(chain, rows, f.warmupRows+f.wanted, f.draws == 0)
		}
		return errors.Join(warmup.Flush(ctx), sampling.Flush(ctx))
	}
	f.following, t.caughtUp = true, show
	if err := f.readRows(ctx, warmup, sampling); err != nil {
		return inFile(f.name, err)
	}
	return show()
}
