package fitcore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/mixwell/mixwell/internal/base/budget"
	"github.com/mixwell/mixwell/internal/base/turns"
	"github.com/mixwell/mixwell/internal/storage/jobs"
	"github.com/mixwell/mixwell/internal/storage/store"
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
//
// One that is to replace a finished fit is listed as NAME~ID, and takes the name
// only if it succeeds. What is returned finds it both before and after.
func (ws *Workspace) Submit(ctx context.Context, r Request) (string, error) {
	r, details, err := ws.admit(ctx, r)
	if err != nil {
		return "", err
	}
	// A model that takes longer to prepare is left to the worker, under its limit.
	checking, stop := context.WithTimeout(ctx, submitPatience)
	defer stop()
	t, err := prepare(checking, r)
	if err == nil {
		err = ws.checkRoom(t, r.Settings)
	}
	if err != nil && checking.Err() == nil {
		return "", err
	}
	id, err := ws.stage(ctx, r, details)
	if err != nil {
		return "", err
	}
	ctx = store.Patient(context.WithoutCancel(ctx), nil)
	other, err := ws.store.ByName(ctx, r.Name)
	if err == nil && r.Replace && other.Status == Done {
		r.Name = store.StandInName(r.Name, id)
		err = ws.store.Publish(ctx, id, r.Name, false)
	} else if err == nil || errors.Is(err, ErrNotFound) {
		err = ws.publish(ctx, id, r.Name, r.Replace)
	}
	if err != nil {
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
	err = ws.store.Requeue(store.Patient(context.WithoutCancel(ctx), nil), info.ID)
	if errors.Is(err, ErrNotFound) {
		err = fmt.Errorf("%q is %s: only a failed, cancelled, interrupted or damaged fit can be run again in its place", name, info.Status)
	}
	return info.ID, err
}

// Resubmit queues a failed, cancelled, interrupted or damaged fit again, as it was.
func (ws *Workspace) Resubmit(ctx context.Context, name string) error {
	id, err := ws.requeue(ctx, name)
	if err != nil {
		return err
	}
	return ws.enqueue(store.Patient(context.WithoutCancel(ctx), nil), id)
}

// Retry is [Workspace.Resubmit] in this process: it returns when the fit has ended.
func (ws *Workspace) Retry(ctx context.Context, name string, progress func(Progress)) (*Fit, error) {
	ctx = store.Patient(ctx, nil)
	id, err := ws.requeue(ctx, name)
	if err == nil {
		err = ws.runStored(ctx, id, progress, prepare)
	}
	if err != nil {
		return nil, err
	}
	return ws.byID(ctx, id)
}

// runStored makes an attempt at a fit from its stored request.
func (ws *Workspace) runStored(ctx context.Context, id string, progress func(Progress), prepare func(context.Context, Request) (*target, error)) error {
	record, err := ws.store.ByID(ctx, id)
	if err != nil {
		return err
	}
	info, _ := describe(record) // only for a request that cannot be read
	details := info.Details
	r, unreadable := ws.loadRequest(ctx, id)
	if unreadable == nil {
		details = r.modelDetails()
	}
	return ws.execute(ctx, id, details, progress, func(ctx context.Context, rec *recorder) error {
		if unreadable != nil {
			return unreadable
		}
		t, err := prepare(ctx, r)
		if err == nil {
			err = ws.checkRoom(t, r.Settings)
		}
		if err != nil {
			return err
		}
		return t.run(ctx, r.Settings, newCores(0), rec)
	})
}

// Latest describes the fit of this name or, while one is on its way to replace
// it, that one.
func (ws *Workspace) Latest(ctx context.Context, name string) (Info, error) {
	if CheckName(name) == nil {
		pending, err := ws.store.Replacements(ctx, name)
		if err != nil {
			return Info{}, err
		}
		if len(pending) > 0 {
			return describe(pending[0])
		}
	}
	return ws.Info(ctx, name)
}

// Watch passes the description of the [Workspace.Latest] fit of a name to seen a few
// times a second, and returns it once the fit has ended, in whichever process it runs.
func (ws *Workspace) Watch(ctx context.Context, name string, seen func(Info)) (Info, error) {
	ctx = store.Patient(ctx, nil)
	info, err := ws.Latest(ctx, name)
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
			failure := ws.runStored(running, id, nil, func(ctx context.Context, r Request) (*target, error) {
				if giveUp != nil {
					return nil, giveUp
				}
				defer prepared()
				return prepare(ctx, r)
			})
			if failure == nil {
				return nil
			}
			return ws.unlessEnded(ctx, id, failure)
		},
		Prepare: func(ctx context.Context, kind string, input []byte) (jobs.PartFunc, error) {
			return prepareParts(ctx, kind, input, limited)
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
	case errors.Is(err, ErrNotFound):
		return nil
	case err != nil:
		return err
	case !record.Status.Active() && record.Status != Interrupted:
		return nil
	case errors.Is(failure, ErrCancelled), errors.Is(failure, store.ErrSuperseded): // another process has it, for now
		return jobs.ErrUnfinished
	}
	return failure
}
