package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/storage/entry"
	"github.com/mixwell/mixwell/internal/storage/jobs"
	"github.com/mixwell/mixwell/internal/storage/store"
)

const (
	// progressEvery is how often a caller hears of a fit's progress. Every
	// reportsApart-th time the workspace does, and is asked about cancelling.
	progressEvery = 80 * time.Millisecond
	reportsApart  = 3
)

// ErrCancelled is the error of a fit that was asked to stop.
var ErrCancelled = errors.New("the fit was cancelled")

// recorder stores what a running fit produces.
type recorder struct {
	run *store.Run

	mu       sync.Mutex
	details  fitcore.Details
	progress fitcore.Progress
}

func (r *recorder) Put(ctx context.Context, name string, content []byte) error {
	return r.run.Put(ctx, entry.Entry{Kind: entry.Output, Name: name, Value: content})
}

func (r *recorder) Appender(warmup bool, chain, width int) fitcore.Appender {
	if warmup {
		return r.run.Appender(store.Warmup, chain, width)
	}
	return r.run.Appender(store.Sampling, chain, width)
}

// Update lets change alter what is known of the fit.
func (r *recorder) Update(change func(*fitcore.Details, *fitcore.Progress)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.details, &r.progress)
}

func (r *recorder) snapshot() (progress fitcore.Progress, detailsJSON, progressJSON []byte, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	detailsJSON, err = json.Marshal(r.details)
	if err == nil {
		progressJSON, err = json.Marshal(r.progress)
	}
	return fitcore.Progress{Chains: slices.Clone(r.progress.Chains)}, detailsJSON, progressJSON, err
}

// stage puts a request in the workspace, as a fit that is not yet listed.
func (ws *Workspace) stage(ctx context.Context, r fitcore.Request, details fitcore.Details) (id string, err error) {
	if _, err := workflow.ReadTruth(r.Truth); err != nil {
		return "", err
	}
	entries, err := contents.Inputs(r, sourceOf(r))
	if err != nil {
		return "", err
	}
	info, err := json.Marshal(details)
	if err != nil {
		return "", err
	}
	return ws.store.Stage(ctx, info, entries)
}

// creation is a fit that this process makes at once, without the queue.
type creation struct {
	request fitcore.Request // with its final name
	details fitcore.Details
	// hidden keeps the fit out of the list until it is done, and leaves no trace
	// of it otherwise. A fit that it replaces is then safe from a failure.
	hidden   bool
	progress func(fitcore.Progress)
	work     func(context.Context, *recorder) error
}

func (ws *Workspace) create(ctx context.Context, c creation) (*fitcore.Fit, error) {
	ctx = store.WithRetry(ctx, nil)
	id, err := ws.stage(ctx, c.request, c.details)
	if err != nil {
		return nil, err
	}
	if !c.hidden {
		err = ws.publish(ctx, id, c.request.Name, c.request.Replace)
	}
	listed := !c.hidden && err == nil
	if err == nil {
		err = ws.execute(ctx, id, c.details, c.progress, c.work)
	}
	ctx = context.WithoutCancel(ctx)
	if err == nil && c.hidden {
		err = ws.publish(ctx, id, c.request.Name, c.request.Replace)
	}
	if err != nil {
		if !listed {
			err = errors.Join(err, ws.store.Purge(ctx, id))
		}
		return nil, err
	}
	return ws.byID(ctx, id)
}

func (ws *Workspace) byID(ctx context.Context, id string) (*fitcore.Fit, error) {
	record, err := ws.store.ByID(ctx, id)
	if err != nil {
		return nil, err
	}
	return ws.openFit(ctx, record)
}

// execute makes one attempt at a staged or queued fit, and records how it ended.
func (ws *Workspace) execute(ctx context.Context, id string, details fitcore.Details, progress func(fitcore.Progress), work func(context.Context, *recorder) error) error {
	// The record must be written even when the fit is being stopped.
	lasting := context.WithoutCancel(ctx)
	run, err := ws.store.Begin(lasting, id)
	if errors.Is(err, fitcore.ErrNotFound) {
		return ErrCancelled
	}
	if err != nil {
		return err
	}
	r := &recorder{run: run, details: details}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	started, ended := time.Now(), make(chan error, 1)
	go func() { ended <- parallel.Guarded(func() error { return work(ctx, r) })() }()
	failure := r.follow(lasting, ended, progress, stop)

	status := store.Done
	if failure != nil {
		if ctx.Err() != nil {
			failure = context.Cause(ctx)
		}
		status, failure = ending(StorageFault(failure))
		r.details.Error = failure.Error()
	}
	r.details.Seconds = cmp.Or(r.details.Seconds, time.Since(started).Seconds())
	last, detailsJSON, progressJSON, err := r.snapshot()
	if progress != nil {
		progress(last)
	}
	if err == nil {
		err = run.Finish(lasting, status, detailsJSON, progressJSON)
	}
	if failure != nil {
		return &RunError{r.details, failure}
	}
	return err
}

// ending returns the status of a fit that stopped early, and the error to show.
func ending(failure error) (store.Status, error) {
	switch {
	case errors.Is(failure, jobs.ErrShutdown):
		return store.Interrupted, failure
	case errors.Is(failure, ErrCancelled), errors.Is(failure, context.Canceled):
		return store.Cancelled, ErrCancelled
	}
	return store.Failed, failure
}

// follow reports a run's progress until its work has ended, and stops the work
// if the workspace says so.
func (r *recorder) follow(ctx context.Context, ended <-chan error, progress func(fitcore.Progress), stop func(error)) error {
	ticker := time.NewTicker(progressEvery)
	defer ticker.Stop()
	for tick := 0; ; tick++ {
		select {
		case err := <-ended:
			return err
		case <-ticker.C:
		}
		now, detailsJSON, progressJSON, err := r.snapshot()
		if progress != nil {
			progress(now)
		}
		if err != nil || tick%reportsApart != 0 {
			continue
		}
		// A report that fails for another reason is no cause to give up the fit.
		if cancel, err := r.run.Report(ctx, detailsJSON, progressJSON); cancel {
			stop(ErrCancelled)
		} else if errors.Is(err, store.ErrSuperseded) {
			stop(err)
		}
	}
}

// RunError is the error of a fit that began and did not finish.
type RunError struct {
	// Details holds what the run had printed, rejected and warned of.
	Details fitcore.Details
	Cause   error
}

func (e *RunError) Error() string { return e.Cause.Error() }

func (e *RunError) Unwrap() error { return e.Cause }
