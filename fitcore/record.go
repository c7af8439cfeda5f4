package fitcore

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/stats/draws"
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

// guard runs work, as [parallel.Guarded] does.
func guard[T any](work func() (T, error)) (result T, err error) {
	err = parallel.Guarded(func() (err error) {
		result, err = work()
		return err
	})()
	return result, err
}

// appender takes the draws of one phase of one chain.
type appender interface {
	Append(ctx context.Context, row []float64) error
	Flush(ctx context.Context) error
}

// recorder takes what a running fit produces.
type recorder struct {
	put      func(context.Context, store.Entry) error
	appender func(phase store.Phase, chain, width int) appender

	mu       sync.Mutex
	details  Details
	progress Progress
}

// update lets change alter what is known of the fit.
func (r *recorder) update(change func(*Details, *Progress)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.details, &r.progress)
}

func (r *recorder) snapshot() (progress Progress, detailsJSON, progressJSON []byte, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	detailsJSON, err = json.Marshal(r.details)
	if err == nil {
		progressJSON, err = json.Marshal(r.progress)
	}
	return Progress{slices.Clone(r.progress.Chains)}, detailsJSON, progressJSON, err
}

// declare records the fit's variables, before any of their draws.
func (r *recorder) declare(ctx context.Context, onDemand []array, variables ...[]Variable) error {
	content, err := draws.Encode(variables...)
	if err == nil {
		err = r.put(ctx, store.Entry{Kind: store.Output, Name: variablesEntry, Value: content})
	}
	if err != nil || len(onDemand) == 0 {
		return err
	}
	if content, err = json.Marshal(onDemand); err != nil {
		return err
	}
	return r.put(ctx, store.Entry{Kind: store.Output, Name: onDemandEntry, Value: content})
}

// details returns what is known of a fit before it runs.
func (r *Request) details(origin Origin, title string) Details {
	d := Details{Origin: origin, Format: storedFormat, Title: title, Formula: r.Formula, Settings: r.Settings, RerunOf: r.RerunOf, Version: Version()}
	if r.Data.Given() {
		digest := sha256.Sum256(r.Data.Content)
		d.DataName, d.DataHash = filepath.Base(cmp.Or(r.Data.Name, "data")), hex.EncodeToString(digest[:])
	}
	return d
}

// stage puts a request in the workspace, as a fit that is not yet listed.
func (ws *Workspace) stage(ctx context.Context, r Request, details Details) (id string, err error) {
	if _, err := ReadTruth(r.Truth); err != nil {
		return "", err
	}
	entries, err := r.entries()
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
	request Request // with its final name
	details Details
	// hidden keeps the fit out of the list until it is done, and leaves no trace
	// of it otherwise. A fit that it replaces is then safe from a failure.
	hidden   bool
	progress func(Progress)
	work     func(context.Context, *recorder) error
}

func (ws *Workspace) create(ctx context.Context, c creation) (*Fit, error) {
	ctx = store.Patient(ctx, nil)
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

func (ws *Workspace) byID(ctx context.Context, id string) (*Fit, error) {
	record, err := ws.store.ByID(ctx, id)
	if err != nil {
		return nil, err
	}
	return ws.openFit(ctx, record)
}

// execute makes one attempt at a staged or queued fit, and records how it ended.
func (ws *Workspace) execute(ctx context.Context, id string, details Details, progress func(Progress), work func(context.Context, *recorder) error) error {
	// The record must be written even when the fit is being stopped.
	lasting := context.WithoutCancel(ctx)
	run, err := ws.store.Begin(lasting, id)
	if errors.Is(err, ErrNotFound) {
		return ErrCancelled
	}
	if err != nil {
		return err
	}
	r := &recorder{details: details, put: run.Put, appender: func(phase store.Phase, chain, width int) appender {
		return run.Appender(phase, chain, width)
	}}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	started, ended := time.Now(), make(chan error, 1)
	go func() { ended <- parallel.Guarded(func() error { return work(ctx, r) })() }()
	failure := r.follow(lasting, run, ended, progress, stop)

	status := Done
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

// RunError is the error of a fit that began and did not finish.
type RunError struct {
	// Details holds what the run had printed, rejected and warned of.
	Details Details
	Cause   error
}

func (e *RunError) Error() string { return e.Cause.Error() }

func (e *RunError) Unwrap() error { return e.Cause }

// ending returns the status of a fit that stopped early, and the error to show.
func ending(failure error) (Status, error) {
	switch {
	case errors.Is(failure, jobs.ErrShutdown):
		return Interrupted, failure
	case errors.Is(failure, ErrCancelled), errors.Is(failure, context.Canceled):
		return Cancelled, ErrCancelled
	}
	return Failed, failure
}

// follow reports a run's progress until its work has ended, and stops the work
// if the workspace says so.
func (r *recorder) follow(ctx context.Context, run *store.Run, ended <-chan error, progress func(Progress), stop func(error)) error {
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
		if cancel, err := run.Report(ctx, detailsJSON, progressJSON); cancel {
			stop(ErrCancelled)
		} else if errors.Is(err, store.ErrSuperseded) {
			stop(err)
		}
	}
}
