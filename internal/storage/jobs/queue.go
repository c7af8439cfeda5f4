// Package jobs is the workspace's queue, on River. It runs whole fits, and
// computations in many parts such as calibration runs and folds.
package jobs

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/mixwell/mixwell/internal/storage/store"
)

// A batch's jobs are in a queue of their own, which partQueue stands for.
const (
	fitQueue  = "fits"
	partQueue = "parts"
)

// Queue adds jobs to a workspace and works on them.
type Queue struct {
	store  *store.Store
	driver riverdriver.Driver[*sql.Tx]

	migrating sync.Mutex
	inserter  atomic.Pointer[river.Client[*sql.Tx]]
	// working is the worker in this process, if any. A job inserted through its
	// client starts without waiting for the next poll.
	working atomic.Pointer[worker]
}

// New returns the queue of a store. Its tables are made on first use.
func New(s *store.Store) *Queue {
	if s.Postgres() {
		return &Queue{store: s, driver: riverdatabasesql.New(s.DB())}
	}
	return &Queue{store: s, driver: riversqlite.New(s.DB())}
}

// setUp makes the queue's tables if need be, and returns a client that inserts.
func (q *Queue) setUp(ctx context.Context) (*river.Client[*sql.Tx], error) {
	client := q.inserter.Load()
	if client != nil {
		return client, nil
	}
	quiet := slog.New(slog.DiscardHandler)
	migrator, err := rivermigrate.New(q.driver, &rivermigrate.Config{Logger: quiet})
	if err != nil {
		return nil, err
	}
	err = q.store.Retrying(ctx, func() error {
		q.migrating.Lock()
		defer q.migrating.Unlock()
		return q.store.Exclusively(ctx, func() error {
			_, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("set up the job queue: %w", err)
	}
	client, err = river.NewClient(q.driver, &river.Config{Logger: quiet})
	q.inserter.Store(client)
	return client, err
}

// insert adds jobs. After an outage it may add them twice, which does no harm.
func (q *Queue) insert(ctx context.Context, queue string, jobs ...river.JobArgs) error {
	client, err := q.setUp(ctx)
	if err != nil {
		return err
	}
	w := q.working.Load()
	if w != nil {
		client = w.client
		w.admission.expect()
	}
	rows := make([]river.InsertManyParams, len(jobs))
	for i, job := range jobs {
		rows[i] = river.InsertManyParams{Args: job, InsertOpts: &river.InsertOpts{Queue: queue}}
	}
	return q.store.Retrying(ctx, func() error {
		_, err := client.InsertMany(ctx, rows)
		return err
	})
}

type fitJob struct {
	Fit string `json:"fit"`
}

func (fitJob) Kind() string { return "fit" }

// AddFit queues the fit with this ID.
func (q *Queue) AddFit(ctx context.Context, id string) error {
	return q.insert(ctx, fitQueue, fitJob{id})
}
