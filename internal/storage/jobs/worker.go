package jobs

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/mixwell/mixwell/internal/storage/store"
)

const (
	rescueEvery = time.Second
	// mostDeaths is how many workers a job may outlive. More suggests that the
	// job is what kills them.
	mostDeaths = 5
)

var (
	// ErrShutdown is the cause with which a stopping worker cancels its jobs. They
	// go back to the queue.
	ErrShutdown = errors.New("the process that ran the fit was stopped")
	// ErrUnfinished keeps a job in the queue, to be looked at again shortly.
	ErrUnfinished = errors.New("the fit has not ended")
	// ErrDeadly is what a job fails with after too many workers have died on it.
	ErrDeadly = fmt.Errorf("%d processes died while running this job, perhaps for lack of memory", mostDeaths)
)

// Worker says how a process works on jobs.
type Worker struct {
	// Fits is how many fits it takes in any case, and Parts how many jobs of each batch.
	Fits, Parts int
	// Fit runs a fit and records how it ended; if giveUp is not nil, it only records
	// that. It calls prepared when the model is. An error has the job tried again.
	Fit func(ctx context.Context, id string, giveUp error, prepared func()) error
	// Prepare readies the parts of a batch.
	Prepare func(ctx context.Context, kind string, input []byte) (PartFunc, error)
	// Started, if set, is called once jobs are being taken.
	Started func()
	Logger  *slog.Logger
}

// worker is a Worker at work.
type worker struct {
	store     *store.Store
	lease     string
	client    *river.Client[*sql.Tx]
	admission *admission
	// orphans are the jobs that the last rescue found in this worker's name, but not in its hands.
	orphans map[int64]bool
}

// Work takes jobs until ctx ends, and then hands back those that are unfinished.
// It waits out an outage of the database.
func (q *Queue) Work(ctx context.Context, options Worker) (err error) {
	ctx = store.WithRetry(ctx, func(err error) { options.Logger.Warn("waiting for the database", "error", err) })
	if _, err := q.setUp(ctx); err != nil {
		return err
	}
	w := &worker{store: q.store, admission: &admission{
		Executor: q.driver.GetExecutor(), store: q.store, fits: options.Fits, parts: options.Parts,
		taken: map[int64]*ticket{}, polled: map[string]time.Time{},
	}}
	w.lease, err = q.store.Lease(ctx)
	if err != nil {
		return err
	}
	jobCtx, shutDown := context.WithCancelCause(context.WithoutCancel(ctx))
	defer shutDown(ErrShutdown)
	w.client, err = river.NewClient(admissionDriver{q.driver, w.admission}, w.config(jobCtx, options))
	if err != nil {
		return err
	}
	uncancelled := store.WithoutRetry(context.WithoutCancel(ctx))
	if err := q.store.JoinWorkers(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, q.store.LeaveWorkers(uncancelled, w.lease)) }()
	if err := q.store.Retrying(ctx, func() error { return w.client.Start(uncancelled) }); err != nil {
		return fmt.Errorf("start the job queue: %w", err)
	}
	q.working.Store(w)
	if options.Started != nil {
		options.Started()
	}
	for tick := time.Tick(rescueEvery); ctx.Err() == nil; {
		err := errors.Join(q.store.JoinWorkers(ctx), q.store.Retrying(ctx, func() error { return w.rescue(ctx) }))
		if err != nil && ctx.Err() == nil {
			options.Logger.Warn("could not look for the jobs of dead workers", "error", err)
		}
		select {
		case <-tick:
		case <-ctx.Done():
		}
	}
	q.working.Store(nil)
	shutDown(ErrShutdown)
	return w.client.Stop(uncancelled)
}

func (w *worker) config(ctx context.Context, options Worker) *river.Config {
	workers := river.NewWorkers()
	addWorker(ctx, w, workers, func(job *river.Job[fitJob], giveUp error) error {
		return options.Fit(ctx, job.Args.Fit, giveUp, func() { w.admission.prepared(job.ID) })
	})
	batches := &batchWorker{store: w.store, prepare: options.Prepare, open: map[string]*openBatch{}}
	addWorker(ctx, w, workers, func(job *river.Job[partsJob], giveUp error) error { return batches.work(ctx, job.Args, giveUp) })
	unlimited := river.QueueConfig{MaxWorkers: river.QueueNumWorkersMax} // admission limits them
	return &river.Config{
		ID:                w.lease,
		Workers:           workers,
		Queues:            map[string]river.QueueConfig{fitQueue: unlimited, partQueue: unlimited},
		Logger:            slog.New(outageFilter{options.Logger.Handler(), w.store}),
		PollOnly:          true,
		FetchCooldown:     river.FetchCooldownMin,
		FetchPollInterval: fetchEvery,
		// The callers limit a job's time, and rescue finds dead workers in seconds.
		JobTimeout:                  -1,
		RescueStuckJobsAfter:        math.MaxInt64 / 2,
		CompletedJobRetentionPeriod: time.Minute,
		ReindexerSchedule:           river.NeverSchedule(),
	}
}

// outageFilter keeps River from reporting each of its attempts during an outage.
type outageFilter struct {
	slog.Handler
	store *store.Store
}

func (f outageFilter) Enabled(ctx context.Context, level slog.Level) bool {
	return f.Handler.Enabled(ctx, level) && !f.store.Recovering()
}

// addWorker registers work, which stops when ctx does.
func addWorker[Args river.JobArgs](ctx context.Context, w *worker, workers *river.Workers, work func(job *river.Job[Args], giveUp error) error) {
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[Args]) error {
		defer w.admission.ended(job.ID)
		var giveUp, err error
		if job.Attempt > mostDeaths {
			giveUp = ErrDeadly
		}
		if ctx.Err() == nil {
			err = work(job, giveUp)
		}
		// A snooze does not count as an attempt.
		switch {
		case ctx.Err() != nil:
			return river.JobSnooze(0)
		case errors.Is(err, ErrUnfinished):
			return river.JobSnooze(rescueEvery)
		}
		return err
	}))
}

// rescue puts the jobs of dead workers back in the queue. River's own rescuer
// knows only how long a job has run, which says nothing about a fit.
//
// It does the same for this worker's orphans: an outage can lose the answer to a
// fetch, or the word that a job has ended.
func (w *worker) rescue(ctx context.Context) error {
	running, err := w.client.JobList(ctx, river.NewJobListParams().States(rivertype.JobStateRunning).First(10_000))
	if err != nil {
		return err
	}
	before := w.orphans
	w.orphans = map[int64]bool{}
	for _, job := range running.Jobs {
		owner, attempts := job.AttemptedBy[len(job.AttemptedBy)-1], job.Attempt
		alive, err := w.store.Alive(ctx, owner)
		if err != nil {
			return err
		}
		if owner == w.lease && !w.admission.holds(job.ID) {
			// Seen once, it may only be on its way in or out. Nobody died of it.
			w.orphans[job.ID], alive, attempts = true, !before[job.ID], attempts-1
		}
		if alive {
			continue
		}
		_, err = w.store.DB().ExecContext(ctx, `UPDATE river_job SET state = 'available', attempt = $1
			WHERE id = $2 AND state = 'running' AND attempt = $3`, attempts, job.ID, job.Attempt)
		if err != nil {
			return err
		}
	}
	return nil
}
