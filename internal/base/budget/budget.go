// Package budget keeps the programs that a process runs for others within one
// allowance of memory. Go cannot survive a failed allocation, so whatever grows
// with a program asks here first.
//
// What is in use is measured, not added up, so nothing need be given back, and
// all chains, jobs and requests count together. The one refused is the one that
// asks for more: a compiled model that is under way never does.
package budget

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

// Error is the refusal of a request for memory. Its fields are in bytes.
type Error struct{ Needed, InUse, Limit int64 }

func (e *Error) Error() string {
	more := "more memory"
	if e.Needed >= 1<<20 {
		more = fmt.Sprintf("%d MB more memory", e.Needed>>20)
	}
	return fmt.Sprintf("this needs %s, with %d MB in use, and the limit for all that runs here is %d MB; "+
		"--memory-limit of serve and worker sets it, and `mixwell fit` has none", more, e.InUse>>20, e.Limit>>20)
}

var (
	limit atomic.Int64
	// held is the sum of the holds that are not yet released.
	held atomic.Int64

	mu sync.Mutex
	// granted is what has been reserved since the last collection. Some of it may
	// not be allocated yet, so it counts on top of what is measured.
	granted int64
	// collected is when HalfFree last had the garbage collected.
	collected time.Time
	samples   = []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
)

// Limit sets the allowance of the whole process, until lift is called. The
// garbage collector is told of it too.
func Limit(bytes int64) (lift func()) {
	before, collector := limit.Swap(bytes), debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(bytes, collector))
	return func() {
		limit.Store(before)
		debug.SetMemoryLimit(collector)
	}
}

// Limited reports whether the process has an allowance.
func Limited() bool { return limit.Load() > 0 }

// HalfFree reports whether at least half the allowance is free, if there is one.
func HalfFree() bool {
	mu.Lock()
	defer mu.Unlock()
	if !Limited() || inUse() <= limit.Load()/2 {
		return true
	}
	// Garbage counts as in use, and fits under way make too little to get it collected.
	const collectEvery = 5 * time.Second
	if time.Since(collected) > collectEvery {
		runtime.GC()
		collected = time.Now()
	}
	return inUse() <= limit.Load()/2
}

// LargestValue returns how many numbers one variable or result may hold. The
// built-in functions copy their arguments without asking, so it is a small share.
func LargestValue() int {
	const share, numberSize = 8, 8
	if !Limited() {
		return math.MaxInt
	}
	return int(limit.Load() / share / numberSize)
}

// Reserve returns an [*Error] unless that many more bytes fit.
func Reserve(bytes int) error {
	most, needed := limit.Load(), int64(bytes)
	if most == 0 {
		return nil
	}
	mu.Lock()
	defer mu.Unlock()
	granted += needed
	if inUse()+granted <= most {
		return nil
	}
	runtime.GC()
	// Without some room to spare, every request would start another collection.
	used := inUse()
	if used+needed > most-most/16 {
		granted = 0
		return &Error{needed, used, most}
	}
	granted = needed
	return nil
}

// Hold is [Reserve] for memory that is taken little by little. It counts until
// release is called.
func Hold(bytes int) (release func(), err error) {
	if err := Reserve(bytes); err != nil {
		return nil, err
	}
	held.Add(int64(bytes))
	return func() { held.Add(-int64(bytes)) }, nil
}

func inUse() int64 {
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64()+samples[1].Value.Uint64()) + held.Load()
}

// Meter passes small reservations on in batches. It is for one goroutine.
type Meter struct{ unpaid int }

// Reserve is the package's [Reserve], but cheap for a few bytes.
func (m *Meter) Reserve(bytes int) error {
	const batch = 1 << 20
	m.unpaid += bytes
	if m.unpaid < batch {
		return nil
	}
	bytes, m.unpaid = m.unpaid, 0
	return Reserve(bytes)
}
