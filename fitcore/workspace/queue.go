package workspace

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mixwell/mixwell/fitcore"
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
func (ws *Workspace) Submit(ctx context.Context, r fitcore.Request) (string, error) {
	r, err := ws.admit(ctx, r)
	if err != nil {
		return "", err
	}
	// A model that takes longer to prepare is left to the worker, under its limit.
	checking, stop := context.WithTimeout(ctx, submitPatience)
	defer stop()
	p, err := fitcore.Prepare(checking, r)
	if err == nil {
		err = ws.store.CheckRoom(p.Size())
	}
	if err != nil && checking.Err() == nil {
		return "", err
	}
	id, err := ws.stage(ctx, r, r.Details())
	if err != nil {
		return "", err
	}
	ctx = store.WithRetry(context.WithoutCancel(ctx), nil)
	other, err := ws.store.ByName(ctx, r.Name)
	if err == nil && r.Replace && other.Status == store.Done {
		r.Name = store.StandInName(r.Name, id)
		err = ws.store.Publish(ctx, id, r.Name, false)
	} else if err == nil || errors.Is(err, fitcore.ErrNotFound) {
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
	if !info.CanRerun() {
		return "", fmt.Errorf("%q was not made from a program or a formula here, so it cannot be run again", name)
	}
	err = ws.store.Requeue(store.WithRetry(context.WithoutCancel(ctx), nil), info.ID)
	if errors.Is(err, fitcore.ErrNotFound) {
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
	return ws.enqueue(store.WithRetry(context.WithoutCancel(ctx), nil), id)
}

// Retry is [Workspace.Resubmit] in this process: it returns when the fit has ended.
func (ws *Workspace) Retry(ctx context.Context, name string, progress func(fitcore.Progress)) (*fitcore.Fit, error) {
	ctx = store.WithRetry(ctx, nil)
	id, err := ws.requeue(ctx, name)
	if err == nil {
		err = ws.runStored(ctx, id, progress, fitcore.Prepare)
	}
	if err != nil {
		return nil, err
	}
	return ws.byID(ctx, id)
}

// runStored makes an attempt at a fit from its stored request.
func (ws *Workspace) runStored(ctx context.Context, id string, progress func(fitcore.Progress), prepare func(context.Context, fitcore.Request) (*fitcore.Prepared, error)) error {
	record, err := ws.store.ByID(ctx, id)
	if err != nil {
		return err
	}
	info, _ := describe(record) // only for a request that cannot be read
	details := info.Details
	r, unreadable := ws.loadRequest(ctx, id)
	if unreadable == nil {
		r.Lineage = info.Lineage
		details = r.Details()
	}
	return ws.execute(ctx, id, details, progress, func(ctx context.Context, rec *recorder) error {
		if unreadable != nil {
			return unreadable
		}
		p, err := prepare(ctx, r)
		if err == nil {
			err = ws.store.CheckRoom(p.Size())
		}
		if err != nil {
			return err
		}
		return p.Record(ctx, rec)
	})
}

// Latest describes the fit of this name or, while one is on its way to replace
// it, that one.
func (ws *Workspace) Latest(ctx context.Context, name string) (fitcore.Info, error) {
	if CheckName(name) == nil {
		pending, err := ws.store.Replacements(ctx, name)
		if err != nil {
			return fitcore.Info{}, err
		}
		if len(pending) > 0 {
			return describe(pending[0])
		}
	}
	return ws.Info(ctx, name)
}

// Watch passes the description of the [Workspace.Latest] fit of a name to seen a few
// times a second, and returns it once the fit has ended, in whichever process it runs.
func (ws *Workspace) Watch(ctx context.Context, name string, seen func(fitcore.Info)) (fitcore.Info, error) {
	ctx = store.WithRetry(ctx, nil)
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
