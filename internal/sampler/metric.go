package sampler

import (
	"math"

	"github.com/mixwell/mixwell/internal/vec"
)

// metric maps whitened coordinates z to positions x = S·B·z, so that the inverse
// mass matrix is S·B²·S. S is diagonal. B is symmetric: it stretches a few
// orthonormal directions, and leaves the rest of space alone.
type metric struct {
	scales     []float64
	directions [][]float64
	excess     []float64   // each direction's stretch, less 1
	dense      [][]float64 // B itself, when that is cheaper to apply
	along, out []float64   // scratch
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

// shape returns B·v, which is valid until the next call.
func (m *metric) shape(v []float64) []float64 {
	if len(m.directions) == 0 {
		return v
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
}

// whiten sets dst to the z that maps to x.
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
	d := make([]float64, len(m.scales))
	for i, s := range m.scales {
		v := 1.0
		for j, e := range m.excess {
			v += e * (e + 2) * m.directions[j][i] * m.directions[j][i]
		}
		d[i] = s * s * v
	}
	return d
}
