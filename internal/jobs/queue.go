// Package jobs is the workspace's queue, on River. It runs whole fits, and
// computations in many parts such as calibration runs and folds.
package jobs

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"

	"github.com/mixwell/mixwell/internal/store"
)

const (
	fitQueue  = "fits"
	partQueue = "parts"
	// pollEvery bounds the wait of a job that another process has queued.
	pollEvery   = 100 * time.Millisecond
	rescueEvery = time.Second
	// mostDeaths is how many workers a job may outlive. More suggests that the
	// job is what kills them.
	mostDeaths = 5
)

// ErrShutdown is the cause with which a stopping worker cancels its jobs. They
// go back to the queue.
var ErrShutdown = errors.New("the process that ran the fit was stopped")

var errDeadly = fmt.Errorf("%d processes died while running this job, perhaps for lack of memory", mostDeaths)

// Queue adds jobs to a workspace and works on them.
type Queue struct {
	store  *store.Store
	driver riverdriver.Driver[*sql.Tx]

	mu       sync.Mutex
	inserter *river.Client[*sql.Tx]
	// working is the client that works in this process, if any. A job inserted
	// through it starts without waiting for the next poll.
	working *river.Client[*sql.Tx]
}

// New returns the queue of a store. Its tables are made on first use.
func New(s *store.Store) *Queue {
	if s.Postgres() {
		return &Queue{store: s, driver: riverdatabasesql.New(s.DB())}
	}
	return &Queue{store: s, driver: riversqlite.New(s.DB())}
}

func (q *Queue) client(ctx context.Context) (*river.Client[*sql.Tx], error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.working != nil {
		return q.working, nil
	}
	if q.inserter != nil {
		return q.inserter, nil
	}
	quiet := slog.New(slog.DiscardHandler)
	migrator, err := rivermigrate.New(q.driver, &rivermigrate.Config{Logger: quiet})
	if err != nil {
		return nil, err
	}
	err = q.store.Exclusively(ctx, func() error {
		_, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("set up the job queue: %w", err)
	}
	q.inserter, err = river.NewClient(q.driver, &river.Config{Logger: quiet})
	return q.inserter, err
}

type fitJob struct {
	Fit string `json:"fit"`
}

func (fitJob) Kind() string { return "fit" }

// AddFit queues the fit with this ID.
func (q *Queue) AddFit(ctx context.Context, id string) error {
	client, err := q.client(ctx)
	if err == nil {
		_, err = client.Insert(ctx, fitJob{id}, &river.InsertOpts{Queue: fitQueue})
	}
	return err
}

// Worker says how a process works on jobs.
type Worker struct {
	// Fits and Parts are how many of each it takes at once.
	Fits, Parts int
	// Fit runs a fit and records how it ended; if giveUp is not nil, it only
	// records that. An error means that nothing could be recorded.
	Fit func(ctx context.Context, id string, giveUp error) error
	// Prepare readies the parts of a batch.
	Prepare func(ctx context.Context, kind string, input []byte) (PartFunc, error)
	// Started, if set, is called once jobs are being taken.
	Started func()
	Logger  *slog.Logger
}

// Work takes jobs until ctx ends, and then hands back those that are unfinished.
func (q *Queue) Work(ctx context.Context, w Worker) (err error) {
	if _, err := q.client(ctx); err != nil {
		return err
	}
	lease, err := q.store.Lease(ctx)
	if err != nil {
		return err
	}
	lasting := context.WithoutCancel(ctx)
	jobCtx, shutDown := context.WithCancelCause(lasting)
	defer shutDown(ErrShutdown)
	client, err := river.NewClient(q.driver, q.config(jobCtx, lease, w))
	if err != nil {
		return err
	}
	leave, err := q.store.JoinWorkers(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, leave()) }()
	if err := client.Start(lasting); err != nil {
		return fmt.Errorf("start the job queue: %w", err)
	}
	q.setWorking(client)
	if w.Started != nil {
		w.Started()
	}
	for tick := time.Tick(rescueEvery); ctx.Err() == nil; {
		if err := q.rescue(ctx, client); err != nil && ctx.Err() == nil {
			w.Logger.Warn("could not look for the jobs of dead workers", "error", err)
		}
		select {
		case <-tick:
		case <-ctx.Done():
		}
	}
	q.setWorking(nil)
	shutDown(ErrShutdown)
	return client.Stop(lasting)
}

func (q *Queue) setWorking(client *river.Client[*sql.Tx]) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.working = client
}

func (q *Queue) config(ctx context.Context, lease string, w Worker) *river.Config {
	workers := river.NewWorkers()
	addWorker(ctx, workers, func(job fitJob, giveUp error) error { return w.Fit(ctx, job.Fit, giveUp) })
	batches := &batchWorker{store: q.store, prepare: w.Prepare}
	addWorker(ctx, workers, func(job partsJob, giveUp error) error { return batches.work(ctx, job, giveUp) })
	return &river.Config{
		ID:                lease,
		Workers:           workers,
		Queues:            map[string]river.QueueConfig{fitQueue: {MaxWorkers: w.Fits}, partQueue: {MaxWorkers: w.Parts}},
		Logger:            w.Logger,
		PollOnly:          true,
		FetchCooldown:     river.FetchCooldownMin,
		FetchPollInterval: pollEvery,
		// The callers limit a job's time, and rescue finds dead workers in seconds.
		JobTimeout:                  -1,
		RescueStuckJobsAfter:        math.MaxInt64 / 2,
		CompletedJobRetentionPeriod: time.Minute,
		ReindexerSchedule:           river.NeverSchedule(),
	}
}

// addWorker registers work, which stops when ctx does.
func addWorker[Job river.JobArgs](ctx context.Context, workers *river.Workers, work func(job Job, giveUp error) error) {
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[Job]) error {
		var giveUp, err error
		if job.Attempt > mostDeaths {
			giveUp = errDeadly
		}
		if ctx.Err() == nil {
			err = work(job.Args, giveUp)
		}
		if ctx.Err() != nil {
			return river.JobSnooze(0) // which does not count as an attempt
		}
		return err
	}))
}

// rescue puts the jobs of dead workers back in the queue. River's own rescuer
// knows only how long a job has run, which says nothing about a fit.
func (q *Queue) rescue(ctx context.Context, client *river.Client[*sql.Tx]) error {
	running, err := client.JobList(ctx, river.NewJobListParams().States(rivertype.JobStateRunning).First(10_000))
	if err != nil {
		return err
	}
	for _, job := range running.Jobs {
		alive, err := q.store.Alive(ctx, job.AttemptedBy[len(job.AttemptedBy)-1])
		if err == nil && !alive {
			_, err = q.store.DB().ExecContext(ctx,
				`UPDATE river_job SET state = 'available' WHERE id = $1 AND state = 'running' AND attempt = $2`, job.ID, job.Attempt)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
