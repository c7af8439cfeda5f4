package jobs

import (
	"context"
	"database/sql"
	"sync"
	"time"

	"github.com/riverqueue/river/riverdriver"

	"github.com/mixwell/mixwell/internal/base/budget"
	"github.com/mixwell/mixwell/internal/storage/store"
)

const (
	// pollEvery bounds the wait of a job that another process has queued, and
	// fetchEvery that of the next job when one has ended.
	pollEvery  = 100 * time.Millisecond
	fetchEvery = 15 * time.Millisecond
	// A fit has settled, and shows what memory it needs, this long after it was
	// prepared. One that is slow to prepare counts as settled after slowToPrepare.
	settlesAfter  = 100 * time.Millisecond
	slowToPrepare = time.Second
)

// admission decides which jobs a worker takes. River gives a queue a fixed number of
// slots, first come first served, so endless jobs would keep all others out.
//
// Beyond its usual number of fits, a worker takes one more whenever the others
// have settled and half its memory is free. Each batch has slots of its own.
type admission struct {
	riverdriver.Executor
	store       *store.Store
	fits, parts int

	mu    sync.Mutex
	taken map[int64]*ticket
	// polled is when the database was last asked, by River's queue.
	polled map[string]time.Time
	// expected is when a job last came or ended here, so that another may be due.
	expected time.Time
}

// ticket stands for a job from when it is fetched until its work has ended.
type ticket struct {
	queue   string
	settled time.Time
}

// admissionDriver has River fetch through admission.
type admissionDriver struct {
	riverdriver.Driver[*sql.Tx]
	admission *admission
}

func (d admissionDriver) GetExecutor() riverdriver.Executor { return d.admission }

// JobGetAvailable fetches as many jobs as there is room for.
func (a *admission) JobGetAvailable(ctx context.Context, params *riverdriver.JobGetAvailableParams) (*riverdriver.JobGetAvailableResult, error) {
	all := &riverdriver.JobGetAvailableResult{}
	if !a.shouldPoll(params.Queue) {
		return all, nil
	}
	queues := []string{params.Queue}
	if params.Queue == partQueue {
		batches, err := a.store.Strings(ctx, `SELECT DISTINCT queue FROM river_job WHERE state = 'available' AND queue <> $1`, fitQueue)
		if err != nil {
			return nil, err
		}
		queues = batches
	}
	for _, queue := range queues {
		some := *params
		some.Queue, some.MaxToLock = queue, min(a.room(queue), params.MaxToLock-len(all.Jobs))
		if some.MaxToLock <= 0 {
			continue
		}
		var fetched *riverdriver.JobGetAvailableResult
		err := a.store.Retrying(ctx, func() (err error) {
			fetched, err = a.Executor.JobGetAvailable(ctx, &some)
			return err
		})
		if err != nil && len(all.Jobs) == 0 {
			return nil, err
		}
		if err != nil {
			break // the jobs in hand must still run
		}
		a.mu.Lock()
		for _, job := range fetched.Jobs {
			a.taken[job.ID] = &ticket{queue, time.Now().Add(slowToPrepare)}
		}
		a.mu.Unlock()
		all.Jobs = append(all.Jobs, fetched.Jobs...)
	}
	return all, nil
}

func (a *admission) shouldPoll(queue string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Since(a.polled[queue]) < pollEvery && time.Since(a.expected) > pollEvery {
		return false
	}
	a.polled[queue] = time.Now()
	return true
}

func (a *admission) expect() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.expected = time.Now()
}

func (a *admission) room(queue string) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	running, settled := 0, true
	for _, t := range a.taken {
		if t.queue == queue {
			running++
			settled = settled && time.Now().After(t.settled)
		}
	}
	switch {
	case queue != fitQueue:
		return a.parts - running
	case running >= a.fits && settled && budget.HalfFree():
		return 1
	}
	return a.fits - running
}

func (a *admission) prepared(job int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	t := a.taken[job]
	if t != nil {
		t.settled = time.Now().Add(settlesAfter)
	}
}

func (a *admission) ended(job int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.taken, job)
	a.expected = time.Now()
}

func (a *admission) holds(job int64) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.taken[job] != nil
}
