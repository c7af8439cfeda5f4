package jobs

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/base/turns"
	"github.com/mixwell/mixwell/internal/storage/store"
)

const (
	// mostJobs is how many jobs a batch is cut into: enough to share evenly, and
	// few enough that the queue's own work does not count.
	mostJobs = 48
	// collectEvery is how often results are written and read. A transaction
	// for each would take a share of the cores that the parts need.
	collectEvery = 150 * time.Millisecond
	// workerTimeout is how long a batch waits with no worker alive.
	workerTimeout = 30 * time.Second
)

// ErrNoWorker ends a batch that nobody works on.
var ErrNoWorker = fmt.Errorf("no worker has been alive for %v: start one with `mixwell worker`, and try again", workerTimeout)

// PartFunc computes one part of a batch. It may be called from several
// goroutines, and must give the same result if it is called again.
type PartFunc func(ctx context.Context, part int) ([]byte, error)

// partsJob is the parts of a batch from From up to, but not including, To.
type partsJob struct {
	Batch string `json:"batch"`
	Task  string `json:"task"`
	From  int    `json:"from"`
	To    int    `json:"to"`
}

func (partsJob) Kind() string { return "parts" }

// Share has the workers compute count parts of the given kind, and passes each
// result to collect, once, as it comes. The first error ends the batch.
func (q *Queue) Share(ctx context.Context, kind string, input []byte, count int, collect func(part int, result []byte) error) (err error) {
	if count == 0 {
		return nil
	}
	ctx = store.WithRetry(ctx, nil)
	batch, err := q.store.CreateBatch(ctx, input)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, q.store.RemoveBatch(context.WithoutCancel(ctx), batch)) }()
	jobs := make([]river.JobArgs, min(count, mostJobs))
	for i := range jobs {
		jobs[i] = partsJob{batch, kind, i * count / len(jobs), (i + 1) * count / len(jobs)}
	}
	if err := q.insert(ctx, partQueue+"-"+batch, jobs...); err != nil {
		return err
	}
	return q.gather(ctx, batch, count, collect)
}

func (q *Queue) gather(ctx context.Context, batch string, count int, collect func(int, []byte) error) error {
	poll, heartbeat, seen := time.Tick(collectEvery), time.Tick(rescueEvery), time.Now()
	for count > 0 {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-heartbeat:
			workers, _ := q.store.Workers(ctx)
			if workers > 0 || q.store.Recovering() { // an error counts as none
				seen = time.Now()
			} else if time.Since(seen) > workerTimeout {
				return ErrNoWorker
			}
			continue
		case <-poll:
		}
		parts, err := q.store.TakeParts(ctx, batch)
		for i := 0; i < len(parts) && err == nil; i++ {
			if len(parts[i].Failure) > 0 {
				return decodeFailure(string(parts[i].Failure))
			}
			err = collect(parts[i].Number, parts[i].Result)
		}
		if err != nil {
			return err
		}
		count -= len(parts)
	}
	return nil
}

// decodeFailure makes an error of the text that a worker sent, and keeps a fault of
// mixwell's apart from one of the model's.
func decodeFailure(text string) error {
	for _, fault := range []error{parallel.ErrBug, ErrDeadly} {
		if rest, ok := strings.CutPrefix(text, fault.Error()); ok {
			return fmt.Errorf("%w%s", fault, rest)
		}
	}
	return errors.New(text)
}

// batchWorker keeps each batch prepared while it is wanted.
type batchWorker struct {
	store   *store.Store
	prepare func(ctx context.Context, kind string, input []byte) (PartFunc, error)

	mu   sync.Mutex
	open map[string]*openBatch
}

type openBatch struct {
	// ctx ends with the batch, and holds the share of the cores that all its parts have.
	ctx      context.Context
	prepared func() (PartFunc, error)
}

func (w *batchWorker) find(ctx context.Context, job partsJob) *openBatch {
	w.mu.Lock()
	defer w.mu.Unlock()
	batch := w.open[job.Batch]
	if batch != nil {
		return batch
	}
	ctx, stop := context.WithCancel(turns.WithShare(ctx))
	w.open[job.Batch] = &openBatch{ctx, sync.OnceValues(func() (PartFunc, error) {
		input, err := w.store.BatchInput(ctx, job.Batch)
		if err != nil {
			return nil, err
		}
		return w.prepare(ctx, job.Task, input)
	})}
	go func() {
		defer stop()
		w.whileWanted(ctx, job.Batch)
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.open, job.Batch)
	}()
	return w.open[job.Batch]
}

func (w *batchWorker) work(ctx context.Context, job partsJob, failure error) error {
	if wanted, err := w.store.BatchWanted(ctx, job.Batch); !wanted {
		return err
	}
	batch := w.find(ctx, job)
	ctx = batch.ctx
	var compute PartFunc
	if failure == nil {
		compute, failure = batch.prepared()
	}
	var done []store.Part
	written := time.Now()
	for part := (store.Part{Number: job.From}); part.Number < job.To && part.Failure == nil; part.Number++ {
		if failure == nil {
			part.Result, failure = compute(ctx, part.Number)
		}
		if ctx.Err() != nil {
			return nil // the batch has ended, or the job goes back to the queue
		}
		if failure != nil {
			part.Failure = []byte(failure.Error())
		}
		done = append(done, part)
		if failure == nil && part.Number+1 < job.To && time.Since(written) < collectEvery {
			continue
		}
		if err := w.store.PutParts(ctx, job.Batch, done...); err != nil {
			wanted, _ := w.store.BatchWanted(ctx, job.Batch)
			if wanted {
				return err
			}
			return nil
		}
		done, written = nil, time.Now()
	}
	return nil
}

func (w *batchWorker) whileWanted(ctx context.Context, batch string) {
	for tick := time.Tick(2 * collectEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			if wanted, err := w.store.BatchWanted(ctx, batch); !wanted && err == nil {
				return
			}
		}
	}
}
