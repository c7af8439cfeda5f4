package linalg

import (
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Routines take a lower triangle packed column by column, each from the diagonal
// down. Those columns are the rows of the upper triangle that package dense works on.

func triangle(n int) int { return n * (n + 1) / 2 }

// packedColumn returns column j of a packed triangle of order n.
func packedColumn[T any](packed []T, n, j int) []T { return packed[j*n-triangle(j-1):][:n-j] }

func packLower(a []graph.Real, n int) []graph.Real {
	packed := make([]graph.Real, 0, triangle(n))
	for j := range n {
		for i := j; i < n; i++ {
			packed = append(packed, a[i*n+j])
		}
	}
	return packed
}

// unpackUpper sets the upper triangle of u to the transpose of a packed one.
func unpackUpper(u vec.Matrix, packed []float64, n int) {
	for j := range n {
		copy(u.From(j, j).Data, packedColumn(packed, n, j))
	}
}

// packUpper is the reverse of unpackUpper.
func packUpper(packed []float64, u vec.Matrix, n int) {
	for j := range n {
		copy(packedColumn(packed, n, j), u.From(j, j).Data)
	}
}

func isLower(a []graph.Real, n int) bool {
	for i := range n {
		if slices.ContainsFunc(a[i*n+i+1:(i+1)*n], func(x graph.Real) bool { return x != graph.Zero }) {
			return false
		}
	}
	return true
}

// triangleTimesVector takes a packed triangle and a vector.
type triangleTimesVector struct{}

func (triangleTimesVector) Forward(in [][]float64, out []float64) error {
	clear(out)
	for j, y := range in[1] {
		vec.AddScaled(out[j:], out[j:], y, packedColumn(in[0], len(out), j))
	}
	return nil
}

func (triangleTimesVector) Backward(in [][]float64, _, adjoint []float64, inAdjoint [][]float64) {
	for j, y := range in[1] {
		if inAdjoint[0] != nil {
			vec.Affine(packedColumn(inAdjoint[0], len(adjoint), j), adjoint[j:], y, 0)
		}
		if inAdjoint[1] != nil {
			inAdjoint[1][j] = vec.Dot(adjoint[j:], packedColumn(in[0], len(adjoint), j))
		}
	}
}
