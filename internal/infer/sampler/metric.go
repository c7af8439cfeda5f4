package sampler

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// metric maps whitened coordinates z to positions x = S·B·W·z, so that the inverse
// mass matrix is S·B·W²·B·S. S and W are diagonal. B is symmetric: it stretches a few
// orthonormal directions, and leaves the rest of space alone.
type metric struct {
	scales     []float64
	directions [][]float64
	excess     []float64 // each direction's stretch, less 1
	widths     []float64 // W, or nil for the identity
	along      []float64 // scratch
	// curvature is the mean second derivative of -log p in z, which is about 1, or 0 if it is not known.
	curvature float64
}

func newMetric(scales []float64, directions [][]float64, variances []float64) *metric {
	m := &metric{scales: scales, directions: directions, excess: make([]float64, len(directions)), along: make([]float64, len(directions))}
	for j, v := range variances {
		m.excess[j] = math.Sqrt(v) - 1
	}
	return m
}

func identity(dim, width int) [][]float64 {
	rows := matrix(dim, width)
	for i, row := range rows {
		row[i] = 1
	}
	return rows
}

func (m *metric) rank() int { return len(m.directions) }

// stretch multiplies v by B.
func (m *metric) stretch(v []float64) {
	if m.rank() > 0 {
		vec.Dots(m.along, m.directions, v)
		vec.Mul(m.along, m.along, m.excess)
		vec.Combine(v, v, 0, m.directions, m.along)
	}
}

// force sets dst to the gradient with respect to W·z.
func (m *metric) force(dst, grad []float64) {
	vec.Mul(dst, m.scales, grad)
	m.stretch(dst)
}

// whiten sets dst to the z that maps to x, for a metric without widths.
func (m *metric) whiten(dst, x []float64) {
	vec.Div(dst, x, m.scales)
	if m.rank() == 0 {
		return
	}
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
