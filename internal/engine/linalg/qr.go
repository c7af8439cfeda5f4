package linalg

import (
	"slices"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Reflectors is an orthogonal matrix held as a product of Householder reflections.
type Reflectors struct {
	rows  int
	steps []reflection
}

// reflection k is I - tau·vvᵀ on the rows from k on, followed by a change of sign of row k.
type reflection struct {
	v         []graph.Real
	tau, sign graph.Real
}

func (h reflection) apply(b *graph.Builder, column []graph.Real) {
	if h.tau.Known() && graph.AllKnown(h.v) && graph.AllKnown(column) { // a design matrix may have a million rows
		v, x := graph.Floats(h.v), graph.Floats(column)
		vec.AddScaled(x, x, -h.tau.Float()*vec.Dot(v, x), v)
		return
	}
	weight := b.Mul(h.tau, b.Dot(h.v, column))
	for i, v := range h.v {
		column[i] = b.Sub(column[i], b.Mul(weight, v))
	}
}

// QR factors the m × n matrix a. It returns the first rows of R, at least
// min(m, n) of them, whose diagonal is not negative.
func QR(b *graph.Builder, a []graph.Real, m, n, rows int) (Reflectors, []graph.Real) {
	b.LimitWork("QR decomposition", m, n, min(m, n), graph.MaxDirectWork)
	columns, r := slices.Clone(Transpose(a, m, n)), make([]graph.Real, rows*n)
	q := Reflectors{rows: m}
	for k := range min(m, n) {
		x := columns[k*m+k : (k+1)*m]
		norm := b.Sqrt(b.Dot(x, x))
		// Reflecting away from x[0] avoids cancellation. A column of zeros is left alone.
		h := reflection{sign: b.Select(b.Less(x[0], graph.Zero), graph.One, graph.Int(-1))}
		lead := b.Select(norm, b.Sub(x[0], b.Mul(h.sign, norm)), graph.One)
		h.v = lists.Map(x, func(x graph.Real) graph.Real { return b.Div(x, lead) })
		h.v[0] = graph.One
		h.tau = b.Select(norm, b.Div(b.Abs(lead), norm), graph.Int(2))
		r[k*n+k] = norm
		for j := k + 1; j < n; j++ {
			h.apply(b, columns[j*m+k:(j+1)*m])
			r[k*n+j] = b.Mul(h.sign, columns[j*m+k])
		}
		q.steps = append(q.steps, h)
	}
	return q, r
}

// Q returns the first n columns of the orthogonal matrix.
func (q Reflectors) Q(b *graph.Builder, n int) []graph.Real {
	m := q.rows
	b.LimitWork("QR decomposition", m, n, len(q.steps), graph.MaxDirectWork)
	columns := make([]graph.Real, n*m)
	for j := range n {
		column := columns[j*m : (j+1)*m]
		column[j] = graph.One
		if j < len(q.steps) {
			column[j] = q.steps[j].sign
		}
		for k := min(j, len(q.steps)-1); k >= 0; k-- {
			q.steps[k].apply(b, column[k:])
		}
	}
	return Transpose(columns, n, m)
}
