package sampler

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/vec"
)

// metric maps whitened coordinates z to positions x = S·B·W·z, so that the inverse
// mass matrix is S·B·W²·B·S. S and W are diagonal. B is symmetric: it stretches a few
// orthonormal directions, and leaves the rest of space alone.
type metric struct {
	scales            []float64
	directions        [][]float64
	excess            []float64   // each direction's stretch, less 1
	dense             [][]float64 // B itself, when that is cheaper to apply
	widths            []float64   // W, or nil for the identity
	along, out, spare []float64   // scratch
}

func newMetric(scales []float64, dim int, directions [][]float64, variances []float64) *metric {
	rank, width := len(directions), len(scales)
	m := &metric{
		scales: scales, directions: directions,
		excess: make([]float64, rank), along: make([]float64, rank), out: make([]float64, width),
	}
	for j, v := range variances {
		m.excess[j] = math.Sqrt(v) - 1
	}
	if rank > 0 && denseIsCheaper(dim, rank) {
		dense := identity(dim, width)
		for _, row := range dense {
			copy(row, m.shape(row))
		}
		m.dense = dense
	}
	return m
}

func denseIsCheaper(dim, rank int) bool { return dim <= 2*rank+8 }

func identity(dim, width int) [][]float64 {
	rows := matrix(dim, width)
	for i, row := range rows {
		row[i] = 1
	}
	return rows
}

func (m *metric) rank() int { return len(m.directions) }

// shape returns B·W·v, which is valid until the next call.
func (m *metric) shape(v []float64) []float64 {
	if len(m.directions) == 0 {
		return v
	}
	if m.widths != nil {
		vec.Mul(m.spare, m.widths, v)
		v = m.spare
	}
	m.shapeInto(m.out, v)
	return m.out
}

func (m *metric) shapeInto(dst, v []float64) {
	if m.dense != nil {
		vec.Combine(dst, nil, 0, m.dense, v)
		return
	}
	vec.Dots(m.along, m.directions, v)
	vec.Mul(m.along, m.along, m.excess)
	vec.Combine(dst, v, 0, m.directions, m.along)
}

// force sets dst to the gradient with respect to z.
func (m *metric) force(dst, grad []float64) {
	if len(m.directions) == 0 {
		vec.Mul(dst, m.scales, grad)
		return
	}
	vec.Mul(m.out, m.scales, grad)
	m.shapeInto(dst, m.out)
	if m.widths != nil {
		vec.Mul(dst, dst, m.widths)
	}
}

// whiten sets dst to the z that maps to x, for a metric without widths.
func (m *metric) whiten(dst, x []float64) {
	vec.Div(dst, x, m.scales)
	vec.Dots(m.along, m.directions, dst)
	for j, e := range m.excess {
		m.along[j] *= -e / (1 + e)
	}
	vec.Combine(dst, dst, 0, m.directions, m.along)
}

// diagonal returns the diagonal of the inverse mass matrix.
func (m *metric) diagonal() []float64 {
	d, squares := make([]float64, len(m.scales)), slices.Repeat([]float64{1}, len(m.scales))
	if m.widths != nil {
		vec.Square(squares, m.widths)
	}
	// With B = I + Σ e·u·uᵀ, B·W²·B is W² plus a cross term and a double sum.
	copy(d, squares)
	weighted, term := make([]float64, len(d)), make([]float64, len(d))
	for j, u := range m.directions {
		vec.Mul(weighted, u, squares)
		vec.Dots(m.along, m.directions, weighted)
		vec.Mul(m.along, m.along, m.excess)
		vec.Combine(term, weighted, 0, m.directions, m.along)
		vec.Add(term, term, weighted)
		vec.Mul(term, term, u)
		vec.AddScaled(d, d, m.excess[j], term)
	}
	vec.Mul(d, d, m.scales)
	vec.Mul(d, d, m.scales)
	return d
}
