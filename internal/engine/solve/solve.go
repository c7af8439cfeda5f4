// Package solve holds the numerical solvers behind Stan's higher-order
// functions: differential equations, roots and integrals, each with the
// derivatives of its result. A solver is reused for many inputs, by one goroutine.
package solve

import "github.com/mixwell/mixwell/internal/base/lists"

// Function fills out from in. Each solver states the layout of the two; matrices
// are row-major. An error at a trial point makes a solver back away, and is
// returned if it cannot.
type Function func(in, out []float64) error

// carve returns zeroed slices of the given lengths.
func carve(lengths ...int) [][]float64 {
	return lists.Map(lengths, func(n int) []float64 { return make([]float64, n) })
}
