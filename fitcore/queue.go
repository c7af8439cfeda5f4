package fitcore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"time"

	"github.com/mixwell/mixwell/internal/budget"
	"github.com/mixwell/mixwell/internal/jobs"
)

const (
	// DefaultTimeLimit is how long a worker lets one job run.
	DefaultTimeLimit = 6 * time.Hour
	// DefaultMemoryLimit is what the commands serve and worker pass to [LimitMemory].
	DefaultMemoryLimit = 4 << 30
	// submitPatience is how long Submit spends looking for faults in a request.
	submitPatience = 3 * time.Second
)

// Submit queues a fit for the workspace's workers, and returns its name. A fault
// in the name, settings, program or data is refused here, as [Workspace.Fit]
// would refuse it. Follow the fit with [Workspace.Info] or [Workspace.Watch].
func (ws *Workspace) Submit(ctx context.Context, r Request) (string, error) {
	r, details, err := ws.admit(ctx, r)
	if err != nil {
		return "", err
	}
	// A model that takes longer to prepare is left to the worker, under its limit.
	checking, stop := context.WithTimeout(ctx, submitPatience)
	defer stop()
	if _, err := prepare(checking, r); err != nil && checking.Err() == nil {
		return "", err
	}
	id, err := ws.stage(ctx, r, details)
	if err != nil {
		return "", err
	}
	ctx = context.WithoutCancel(ctx)
	if err := ws.publish(ctx, id, r.Name, r.Replace); err != nil {
		return "", errors.Join(err, ws.store.Purge(ctx, id))
	}
	return r.Name, ws.enqueue(ctx, id)
}

// enqueue hands a queued fit from this process to the workers.
func (ws *Workspace) enqueue(ctx context.Context, id string) error {
	if err := ws.queue.AddFit(ctx, id); err != nil {
		return errors.Join(fmt.Errorf("queue the fit: %w", err), ws.store.Cancel(ctx, id))
	}
	return ws.store.Disown(ctx, id)
}

// requeue readies an unfinished fit for another attempt, and returns its ID.
func (ws *Workspace) requeue(ctx context.Context, name string) (string, error) {
	info, err := ws.Info(ctx, name)
	if err != nil {
		return "", err
	}
	if info.Origin != FromProgram && info.Origin != FromFormula {
		return "", fmt.Errorf("%q was not made from a program or a formula here, so it cannot be run again", name)
	}
	err = ws.store.Requeue(ctx, info.ID)
	if errors.Is(err, ErrNotFound) {
		err = fmt.Errorf("%q is %s: only a failed, cancelled or interrupted fit can be run again in its place", name, info.Status)
	}
	return info.ID, err
}

// Resubmit queues a failed, cancelled or interrupted fit again, as it was.
func (ws *Workspace) Resubmit(ctx context.Context, name string) error {
	id, err := ws.requeue(ctx, name)
	if err != nil {
		return err
	}
	return ws.enqueue(context.WithoutCancel(ctx), id)
}

// Retry is [Workspace.Resubmit] in this process: it returns when the fit has ended.
func (ws *Workspace) Retry(ctx context.Context, name string, progress func(Progress)) (*Fit, error) {
	id, err := ws.requeue(ctx, name)
	if err == nil {
		err = ws.runStored(ctx, id, newCores(0), progress, nil)
	}
	if err != nil {
		return nil, err
	}
	return ws.byID(ctx, id)
}

// runStored makes an attempt at a fit from its stored request. If giveUp is not
// nil, the attempt fails with it at once.
func (ws *Workspace) runStored(ctx context.Context, id string, cores cores, progress func(Progress), giveUp error) error {
	r, err := ws.loadRequest(ctx, id)
	if err != nil {
		return err
	}
	return ws.execute(ctx, id, r.modelDetails(), progress, func(ctx context.Context, rec *recorder) error {
		if giveUp != nil {
			return giveUp
		}
		t, err := prepare(ctx, r)
		if err != nil {
			return err
		}
		return t.run(ctx, r.Settings, cores, rec)
	})
}

// Watch passes a fit's description to seen a few times a second, and returns
// it once the fit has ended, in whichever process it runs.
func (ws *Workspace) Watch(ctx context.Context, name string, seen func(Info)) (Info, error) {
	info, err := ws.Info(ctx, name)
	for tick := time.Tick(progressEvery); err == nil && info.Status.Active(); {
		if seen != nil {
			seen(info)
		}
		select {
		case <-ctx.Done():
			return info, ctx.Err()
		case <-tick:
		}
		record, lookup := ws.store.ByID(ctx, info.ID)
		if lookup != nil {
			return info, lookup
		}
		info, err = describe(record)
	}
	return info, err
}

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
	count, limit := cmp.Or(options.Cores, runtime.GOMAXPROCS(0)), cmp.Or(options.TimeLimit, DefaultTimeLimit)
	if count < 0 || limit < 0 {
		return errors.New("a worker's cores and time limit cannot be negative")
	}
	limited := func(ctx context.Context) (context.Context, func()) {
		return context.WithTimeoutCause(ctx, limit, fmt.Errorf("stopped at the time limit of %v; --time-limit of serve and worker sets it", limit))
	}
	shared := newCores(count)
	return ws.queue.Work(ctx, jobs.Worker{
		// Two fits at least, so that a short one need not wait for a long one.
		Fits: max(count/4, 1) + 1, Parts: count, Started: options.Started,
		Logger: cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		Fit: func(ctx context.Context, id string, giveUp error) error {
			running, stop := limited(ctx)
			defer stop()
			if ws.runStored(running, id, shared, nil, giveUp) == nil {
				return nil
			}
			// The fit's own failure is in its record. River retries only a fit that never began.
			if record, err := ws.store.ByID(ctx, id); err == nil && record.Status == Queued {
				return errors.New("the fit could not be started")
			}
			return nil
		},
		Prepare: func(ctx context.Context, kind string, input []byte) (jobs.PartFunc, error) {
			return prepareParts(ctx, kind, input, limited)
		},
	})
}
