package main

import (
	"runtime"
	"runtime/debug"
)

// postponeCollection lets the heap grow to about 16 MB before the next garbage
// collection, and then returns to the usual pace. A small fit would otherwise
// spend a fifth of its time collecting a few megabytes again and again.
func postponeCollection() {
	usual := debug.SetGCPercent(400)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
