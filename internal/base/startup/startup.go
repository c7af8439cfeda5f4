// Package startup is imported by a command for its effect: it puts off the first garbage
// collection, which the set-up of other packages would start before main can set the pace.
//
// Packages are set up in the order of their paths once their imports are, so one with few imports comes early.
package startup

import (
	"os"
	"runtime/debug"
)

func init() {
	const percent = 400 // of the runtime's smallest heap, 4 MB
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(percent)
	}
}
