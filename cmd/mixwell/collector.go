package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

const (
	// smallHeap is how far the heap may grow without a collection. A small fit would
	// otherwise spend a fifth of its time collecting a few megabytes again and again.
	smallHeap = 16 << 20
	// leastHeadroom is the room for garbage that a larger heap has in any case.
	leastHeadroom = 4 << 20
)

// headroomPercent is the room for garbage as a share of a large live heap.
var headroomPercent atomic.Int64

// paceCollector sets the pace of garbage collection anew after each one, unless
// the user has chosen a pace.
func paceCollector() {
	if os.Getenv("GOGC") == "" {
		headroomPercent.Store(100)
		pace(0)
	}
}

// spareMemory makes the collector work harder to keep a large heap small. It
// suits a fit, which allocates nothing while it samples.
func spareMemory() { headroomPercent.Store(20) }

func pace(live int) {
	const runtimeMinimum = 4 << 20 // the runtime scales this smallest heap by the percentage too
	headroom := max(smallHeap-live, leastHeadroom)
	debug.SetGCPercent(max(100*headroom/max(live, runtimeMinimum), int(headroomPercent.Load())))
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		pace(int(sample[0].Value.Uint64()))
	}, struct{}{})
}
