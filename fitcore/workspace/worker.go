package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/budget"
	"github.com/mixwell/mixwell/internal/base/turns"
	"github.com/mixwell/mixwell/internal/fit/parts"
	"github.com/mixwell/mixwell/internal/storage/jobs"
	"github.com/mixwell/mixwell/internal/storage/store"
)

// LimitMemory readies this process to run other people's programs, until lift is
// called. One that would take the whole process past that many bytes fails
// instead, as does a matrix operation too large to be stopped soon.
func LimitMemory(bytes int64) (lift func()) { return budget.Limit(bytes) }

// WorkOptions steer a worker.
type WorkOptions struct {
	// Cores is how many cores its jobs share, or 0 for all.
	Cores int
	// TimeLimit is how long one job may run, or 0 for [DefaultTimeLimit].
	TimeLimit time.Duration
	// Started, if set, is called once jobs are being taken.
	Started func()
	// Logger hears of trouble with the queue itself. If nil, nobody does.
	Logger *slog.Logger
}

// Work runs queued fits, folds and calibration runs until ctx ends. Those that
// are unfinished then, or whose process is killed, go to the next worker.
func (ws *Workspace) Work(ctx context.Context, options WorkOptions) error {
	if options.Cores < 0 || options.TimeLimit < 0 {
		return errors.New("a worker's cores and time limit cannot be negative")
	}
	ctx = turns.WithPool(ctx, options.Cores)
	cores, limit := turns.Cores(ctx), cmp.Or(options.TimeLimit, DefaultTimeLimit)
	limited := func(ctx context.Context) (context.Context, func()) {
		return turns.WithTimeLimit(ctx, limit, fmt.Errorf("stopped at the time limit of %v; --time-limit of serve and worker sets it", limit))
	}
	return ws.queue.Work(ctx, jobs.Worker{
		// One more than would fill the cores, so that none idles between jobs.
		Fits: max(cores/4, 1) + 1, Parts: cores + 1, Started: options.Started,
		Logger: cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		Fit: func(ctx context.Context, id string, giveUp error, prepared func()) error {
			running, stop := limited(turns.WithShare(ctx))
			defer stop()
			running, leave := turns.Join(running)
			defer leave()
			failure := ws.runStored(running, id, nil, func(ctx context.Context, r fitcore.Request) (*fitcore.Prepared, error) {
				if giveUp != nil {
					return nil, giveUp
				}
				defer prepared()
				return fitcore.Prepare(ctx, r)
			})
			if failure == nil {
				return nil
			}
			return ws.unlessEnded(ctx, id, failure)
		},
		Prepare: func(ctx context.Context, kind string, input []byte) (jobs.PartFunc, error) {
			return parts.Prepare(ctx, kind, input, limited)
		},
	})
}

// unlessEnded returns the error that keeps a fit's job in the queue, or nil if the
// fit's record says how it ended. No fit is then left unfinished without a job.
func (ws *Workspace) unlessEnded(ctx context.Context, id string, failure error) error {
	if err := ws.store.HonourCancel(ctx, id); err != nil {
		return err
	}
	record, err := ws.store.ByID(ctx, id)
	switch {
	case errors.Is(err, fitcore.ErrNotFound):
		return nil
	case err != nil:
		return err
	case !record.Status.Active() && record.Status != store.Interrupted:
		return nil
	case errors.Is(failure, ErrCancelled), errors.Is(failure, store.ErrSuperseded): // another process has it, for now
		return jobs.ErrUnfinished
	}
	return failure
}

// Lend returns a context under which the refits of package workflow go to the workspace's
// workers, if it has any. Those of a fit that is in a workspace do so by themselves.
func (ws *Workspace) Lend(ctx context.Context) context.Context {
	return parts.WithRunner(ctx, ws.share)
}

func (ws *Workspace) share(ctx context.Context, kind string, input []byte, count int, collect parts.Collect) error {
	ctx = store.WithRetry(ctx, nil)
	if ws.ReadOnly() == nil {
		workers, err := ws.store.Workers(ctx)
		if err != nil {
			return err
		}
		if workers > 0 {
			return ws.queue.Share(ctx, kind, input, count, collect)
		}
	}
	return parts.RunHere(ctx, kind, input, count, collect)
}
