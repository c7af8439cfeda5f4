// Package solve holds the numerical solvers behind Stan's higher-order
// functions: differential equations, roots and integrals, each with the
// derivatives of its result. A solver is reused for many inputs, by one goroutine.
package solve

// Function fills out from in. Each solver states the layout of the two; matrices
// are row-major. An error at a trial point makes a solver back away, and is
// returned if it cannot.
type Function func(in, out []float64) error

// carve returns zeroed slices of the given lengths.
func carve(lengths ...int) [][]float64 {
	parts := make([][]float64, len(lengths))
	for i, n := range lengths {
		parts[i] = make([]float64, n)
	}
	return parts
}
