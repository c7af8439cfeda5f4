// Package parallel shares work among the cores, such that neither its result nor
// its error depends on how many there are.
package parallel

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// ErrBug begins the error of what no input should bring about.
var ErrBug = errors.New("mixwell has a bug")

// Guarded turns a panic into an error, so that it fails one task and no more.
func Guarded(work func() error) func() error {
	return func() (err error) {
		defer func() {
			if value := recover(); value != nil {
				err = fmt.Errorf("%w; please report this with the model: %v\n%s", ErrBug, value, debug.Stack())
			}
		}()
		return work()
	}
}

// Each does the tasks from 0 to n-1, guarded and roughly in order, until one
// fails. Of several errors it returns the lowest task's.
func Each(n int, do func(task int) error) error {
	return EachWith(n, func() any { return nil }, func(_ any, task int) error { return do(task) })
}

// EachWith is [Each] with a value of its own for each goroutine.
func EachWith[T any](n int, own func() T, do func(own T, task int) error) error {
	failures := make([]error, n)
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), n) {
		workers.Go(func() {
			own := sync.OnceValue(own)
			for task := int(next.Add(1)) - 1; task < n; task = int(next.Add(1)) - 1 {
				failures[task] = Guarded(func() error { return do(own(), task) })()
				if failures[task] != nil {
					next.Store(int64(n))
				}
			}
		})
	}
	workers.Wait()
	return cmp.Or(failures...)
}
