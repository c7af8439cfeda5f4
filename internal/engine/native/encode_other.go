//go:build !amd64 && !arm64

package native

// Other processors have only the plain Go kernels, so [Available] is false and none of this runs.

const valueRegisters, reach = 1, 1

var baseRegisters = [...]int{0}

func enter(*byte, *int32, *float64)            {}
func (*assembly) load(_, _ int, _ int32)       {}
func (*assembly) store(_, _ int, _ int32)      {}
func (*assembly) loadBase(_, _ int)            {}
func (*assembly) next(int)                     {}
func (*assembly) leave()                       {}
func (*assembly) compute(_ Op, _, _, _, _ int) {}
