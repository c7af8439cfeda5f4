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

// intake decides which jobs a worker takes. River gives a queue a fixed number of
// slots, first come first served, so endless jobs would keep all others out.
//
// Beyond its usual number of fits, a worker takes one more whenever the others
// have settled and half its memory is free. Each batch has slots of its own.
type intake struct {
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

// intakeDriver has River fetch through an intake.
type intakeDriver struct {
	riverdriver.Driver[*sql.Tx]
	intake *intake
}

func (d intakeDriver) GetExecutor() riverdriver.Executor { return d.intake }

// JobGetAvailable fetches as many jobs as there is room for.
func (in *intake) JobGetAvailable(ctx context.Context, params *riverdriver.JobGetAvailableParams) (*riverdriver.JobGetAvailableResult, error) {
	all := &riverdriver.JobGetAvailableResult{}
	if !in.worthAsking(params.Queue) {
		return all, nil
	}
	queues := []string{params.Queue}
	if params.Queue == partQueue {
		batches, err := in.store.Strings(ctx, `SELECT DISTINCT queue FROM river_job WHERE state = 'available' AND queue <> $1`, fitQueue)
		if err != nil {
			return nil, err
		}
		queues = batches
	}
	for _, queue := range queues {
		some := *params
		some.Queue, some.MaxToLock = queue, min(in.room(queue), params.MaxToLock-len(all.Jobs))
		if some.MaxToLock <= 0 {
			continue
		}
		var fetched *riverdriver.JobGetAvailableResult
		err := in.store.Patiently(ctx, func() (err error) {
			fetched, err = in.Executor.JobGetAvailable(ctx, &some)
			return err
		})
		if err != nil && len(all.Jobs) == 0 {
			return nil, err
		}
		if err != nil {
			break // the jobs in hand must still run
		}
		in.mu.Lock()
		for _, job := range fetched.Jobs {
			in.taken[job.ID] = &ticket{queue, time.Now().Add(slowToPrepare)}
		}
		in.mu.Unlock()
		all.Jobs = append(all.Jobs, fetched.Jobs...)
	}
	return all, nil
}

func (in *intake) worthAsking(queue string) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	if time.Since(in.polled[queue]) < pollEvery && time.Since(in.expected) > pollEvery {
		return false
	}
	in.polled[queue] = time.Now()
	return true
}

func (in *intake) expect() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.expected = time.Now()
}

func (in *intake) room(queue string) int {
	in.mu.Lock()
	defer in.mu.Unlock()
	running, settled := 0, true
	for _, t := range in.taken {
		if t.queue == queue {
			running++
			settled = settled && time.Now().After(t.settled)
		}
	}
	switch {
	case queue != fitQueue:
		return in.parts - running
	case running >= in.fits && settled && budget.HalfFree():
		return 1
	}
	return in.fits - running
}

func (in *intake) prepared(job int64) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if t := in.taken[job]; t != nil {
		t.settled = time.Now().Add(settlesAfter)
	}
}

func (in *intake) ended(job int64) {
	in.mu.Lock()
	defer in.mu.Unlock()
	delete(in.taken, job)
	in.expected = time.Now()
}

func (in *intake) holds(job int64) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.taken[job] != nil
}
