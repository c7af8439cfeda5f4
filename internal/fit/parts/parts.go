// Package parts runs a computation that falls into independent parts, such as refits: on a
// workspace's workers if the context has any, and otherwise on this machine's cores.
package parts

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/base/turns"
)

// Func computes one part, on one core.
type Func = func(ctx context.Context, part int) ([]byte, error)

// Collect takes the result of each part once, one at a time, in no fixed order.
type Collect = func(part int, result []byte) error

// Runner computes count parts of the task of a kind.
type Runner func(ctx context.Context, kind string, input []byte, count int, collect Collect) error

type runnerKey struct{}

// WithRunner returns a context under which tasks go to run.
func WithRunner(ctx context.Context, run Runner) context.Context {
	return context.WithValue(ctx, runnerKey{}, run)
}

// Kinds holds the preparation of every task, by the name under which workers are sent it.
var Kinds = map[string]func(ctx context.Context, input []byte) (Func, error){}

// Task is a computation in parts. Its input and its results travel as gob, which keeps NaNs.
type Task[Input, Result any] struct{ kind string }

// Define makes a task known to this process, when a package is initialised. prepare turns
// an input into the function that computes a part.
func Define[Input, Result any](kind string, prepare func(context.Context, Input) (func(context.Context, int) (Result, error), error)) Task[Input, Result] {
	Kinds[kind] = func(ctx context.Context, encoded []byte) (Func, error) {
		var input Input
		if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&input); err != nil {
			return nil, err
		}
		compute, err := prepare(ctx, input)
		return func(ctx context.Context, part int) ([]byte, error) {
			result, err := compute(ctx, part)
			if err != nil {
				return nil, err
			}
			return encodeGob(result)
		}, err
	}
	return Task[Input, Result]{kind}
}

// Run returns the results in the order of their parts. progress may be nil.
func (t Task[Input, Result]) Run(ctx context.Context, input Input, count int, progress func(done, total int)) ([]Result, error) {
	encoded, err := encodeGob(input)
	if err != nil {
		return nil, err
	}
	run, ok := ctx.Value(runnerKey{}).(Runner)
	if !ok {
		run = RunHere
	}
	results, done := make([]Result, count), 0
	return results, run(turns.WithShare(ctx), t.kind, encoded, count, func(part int, result []byte) error {
		done++
		if progress != nil {
			progress(done, count)
		}
		return gob.NewDecoder(bytes.NewReader(result)).Decode(&results[part])
	})
}

func encodeGob(value any) ([]byte, error) {
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(value)
	return out.Bytes(), err
}

// Prepare readies a computation, with its panics caught and each step
// under the context that limited gives.
func Prepare(ctx context.Context, kind string, input []byte, limited func(context.Context) (context.Context, func())) (Func, error) {
	ready, ok := Kinds[kind]
	if !ok {
		return nil, fmt.Errorf("this worker cannot compute %q: upgrade its mixwell", kind)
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
	var compute Func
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

// RunHere is the [Runner] that uses this machine's cores.
func RunHere(ctx context.Context, kind string, input []byte, count int, collect Collect) error {
	compute, err := Prepare(ctx, kind, input, func(ctx context.Context) (context.Context, func()) { return ctx, func() {} })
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
