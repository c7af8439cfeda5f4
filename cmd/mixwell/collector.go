package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// headroom is how much garbage may gather between two collections, at least. A
// small fit would otherwise spend a fifth of its time collecting a few megabytes
// again and again.
const headroom = 12 << 20

// headroomPercent is the same as a share of the live heap, for when that is more.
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

func pace(live uint64) {
	const runtimeMinimum = 4 << 20 // the runtime scales this smallest heap by the percentage too
	debug.SetGCPercent(max(int(100*headroom/max(live, runtimeMinimum)), int(headroomPercent.Load())))
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		pace(sample[0].Value.Uint64())
	}, struct{}{})
}
