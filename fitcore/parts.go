package fitcore

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/base/turns"
	"github.com/mixwell/mixwell/internal/storage/jobs"
	"github.com/mixwell/mixwell/internal/storage/store"
)

// partKinds holds the computations that workers can share, by name. Each turns
// an input into the function that computes one part, on one core.
var partKinds = map[string]func(ctx context.Context, input []byte) (jobs.PartFunc, error){
	string(calibrationTask): calibrationTask.ready(prepareTrials),
	string(foldsTask):       foldsTask.ready(prepareFolds),
}

// prepareParts readies a computation, with its panics caught and each step
// under the context that limited gives.
func prepareParts(ctx context.Context, kind string, input []byte, limited func(context.Context) (context.Context, func())) (jobs.PartFunc, error) {
	ready, ok := partKinds[kind]
	if !ok {
		return nil, fmt.Errorf("a worker of mixwell %s cannot compute %q: upgrade it", Version(), kind)
	}
	within := func(ctx context.Context, step func(context.Context) error) error {
		ctx, stop := limited(ctx)
		defer stop()
		err := parallel.Guarded(func() error { return turns.Run(ctx, step) })()
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return err
	}
	var compute jobs.PartFunc
	err := within(ctx, func(ctx context.Context) (err error) {
		compute, err = ready(ctx, input)
		return err
	})
	return func(ctx context.Context, part int) (result []byte, err error) {
		err = within(ctx, func(ctx context.Context) (err error) {
			result, err = compute(ctx, part)
			return err
		})
		return result, err
	}, err
}

// Share computes count parts of a computation that the package knows by kind:
// on the workspace's workers if it has any, and otherwise on this machine's
// cores. It passes each result to collect once, one at a time, in no fixed order.
func (ws *Workspace) Share(ctx context.Context, kind string, input []byte, count int, collect func(part int, result []byte) error) error {
	ctx = turns.WithShare(store.Patient(ctx, nil))
	if ws != nil && ws.ReadOnly() == nil {
		workers, err := ws.store.Workers(ctx)
		if err != nil {
			return err
		}
		if workers > 0 {
			return ws.queue.Share(ctx, kind, input, count, collect)
		}
	}
	compute, err := prepareParts(ctx, kind, input, func(ctx context.Context) (context.Context, func()) { return ctx, func() {} })
	if err != nil {
		return err
	}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(turns.Cores(ctx))
	var mu sync.Mutex
	for part := 0; part < count && running.Err() == nil; part++ {
		group.Go(func() error {
			result, err := compute(running, part)
			if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			return collect(part, result)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
