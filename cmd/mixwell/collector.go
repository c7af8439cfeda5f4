package main

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"

	_ "github.com/mixwell/mixwell/internal/base/startup" // holds the collector back until start
)

const (
	// smallHeap is how far the heap may grow without a collection. A small fit would
	// otherwise spend a fifth of its time collecting a few megabytes again and again.
	smallHeap = 16 << 20
	// leastHeadroom is the room for garbage that a larger heap has in any case.
	leastHeadroom = 4 << 20
)

// pacer sets the pace of garbage collection anew after each one.
type pacer struct {
	mu          sync.Mutex
	on, sparing bool
}

var collector pacer

// start leaves the collector alone if the user has set it.
func (p *pacer) start() {
	p.on = os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == ""
	if p.on {
		p.follow()
	}
}

func (p *pacer) follow() {
	p.pace()
	runtime.AddCleanup(new([64]byte), (*pacer).follow, p)
}

// spare makes the collector work harder to keep a large heap small. It suits a
// fit, an export or a report, which allocate little beside what they hold.
func (p *pacer) spare() {
	if p.on {
		p.mu.Lock()
		p.sparing = true
		p.mu.Unlock()
		p.pace()
	}
}

func (p *pacer) pace() {
	p.mu.Lock()
	defer p.mu.Unlock()
	live := measure("/gc/heap/live:bytes")
	const runtimeMinimum = 4 << 20 // the runtime scales this smallest heap by the percentage too
	percent := 100 * max(smallHeap-live, leastHeadroom) / max(live, runtimeMinimum)
	// Go's default lets a heap double. A large one here is mostly numbers, which cost
	// little to trace, so its garbage is held to a quarter.
	least := min(max(100*smallHeap/max(live, 1), 25), 100)
	if p.sparing {
		// Word of a collection can come late, and a percentage that was meant for a
		// small heap then applies to a larger one. A limit holds that in check.
		limit := int64(math.MaxInt64)
		least = 20
		if percent > 100 {
			besidesHeap := measure("/memory/classes/total:bytes") - measure("/memory/classes/heap/objects:bytes") -
				measure("/memory/classes/heap/free:bytes") - measure("/memory/classes/heap/released:bytes")
			limit = int64(besidesHeap + smallHeap + leastHeadroom)
		}
		debug.SetMemoryLimit(limit)
	}
	debug.SetGCPercent(max(percent, least))
}

func measure(metric string) int {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}
