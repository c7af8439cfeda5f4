package graph

import (
	"cmp"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// With crossed groups the QR factor of a sum of squares fills in, but the cross-product
// G = AᵀA stays sparse: it has an entry for each pair of groups that share a row. About a
// centre v₀ with the residuals r₀ = Av₀ + c, and for d = v − v₀,
//
//	|Av + c|² = |r₀|² + 2(Aᵀr₀)·d + dᵀGd.
//
// Far from the centre these terms cancel. Where that would cost over four digits, the
// rows are summed as written, and that point becomes the centre.

// sparseRows is a matrix in compressed rows.
type sparseRows struct {
	starts, columns []int32
	values          []float64
}

func (a *sparseRows) row(i int) ([]int32, []float64) {
	return a.columns[a.starts[i]:a.starts[i+1]], a.values[a.starts[i]:a.starts[i+1]]
}

func (a *sparseRows) add(column int32, value float64) {
	a.columns, a.values = append(Doubled(a.columns, 1), column), append(Doubled(a.values, 1), value)
}

func (a *sparseRows) endRow() { a.starts = append(a.starts, int32(len(a.columns))) }

func (a *sparseRows) transpose(columns int) sparseRows {
	t := sparseRows{make([]int32, columns+2), make([]int32, len(a.columns)), make([]float64, len(a.values))}
	for _, j := range a.columns {
		t.starts[j+2]++
	}
	for j := range columns {
		t.starts[j+2] += t.starts[j+1]
	}
	for i := range len(a.starts) - 1 {
		js, values := a.row(i)
		for k, j := range js {
			t.columns[t.starts[j+1]], t.values[t.starts[j+1]] = int32(i), values[k]
			t.starts[j+1]++
		}
	}
	t.starts = t.starts[:columns+1]
	return t
}

// leastSquares is the function |Av + c|².
type leastSquares struct {
	a        sparseRows
	c        []float64
	diagonal []float64  // of G
	upper    sparseRows // the rest of its upper triangle
	// paired marks a row of upper whose columns are the next row's index and then that row's own, as
	// for the intercept and the slope of a group. The two then share one pass.
	paired []bool
}

// addCrossProduct adds rows, whose weights have one sign, to g as one routine, if that is cheaper than they are.
func (f *factoring) addCrossProduct(g *bracket, rows []square) bool {
	const fewestRows = 2000
	if f.passes&CrossProducts == 0 || len(rows) < fewestRows {
		return false
	}
	s, variables := f.designMatrix(rows)
	if s == nil || !s.multiplyOut(len(variables), f.poll) {
		return false
	}
	f.At(f.classes.all[rows[0].class].site)
	create := func(Env) Routine {
		n := len(variables)
		return &crossProduct{leastSquares: s, centre: make([]float64, n), slope: make([]float64, n), d: make([]float64, n), halfGradient: make([]float64, n)}
	}
	c := call{key: "cross_product", in: [][]Real{variables}, outputs: 1, guard: One, create: create, cost: float64(len(s.upper.columns))}
	g.add(nodeReal(f.pushCall(c, f.classes.site)+1), math.Copysign(1, rows[0].weight))
	return true
}

// designMatrix returns A and c, and the variables from the rarest to the commonest. It
// returns nil for rows that are too wide, or not finite.
func (f *factoring) designMatrix(rows []square) (*leastSquares, []Real) {
	const widest = 100
	s := &leastSquares{a: sparseRows{starts: []int32{0}}}
	counts := make([]int32, len(f.uses))
	var variables, form []weighted
	for _, row := range rows {
		constant := 0.0
		for form = append(form, weighted{row.id, math.Sqrt(math.Abs(row.weight))}); len(form) > 0; {
			t, n := form[len(form)-1], f.node(form[len(form)-1].id)
			form = form[:len(form)-1]
			if n.op != opLinear || t.id != row.id && f.uses[t.id] > 3 || n.termCount() > widest || f.isExact(n) {
				s.a.add(int32(t.id), t.weight)
				if counts[t.id] == 0 {
					variables = append(variables, t)
				}
				counts[t.id]++
			} else {
				terms, weights := f.linearTerms(n)
				for i, term := range terms {
					form = append(form, weighted{term, t.weight * weights[i]})
				}
				constant += t.weight * f.constant(n.intercept())
			}
			if len(form)+len(s.a.columns)-int(s.a.starts[len(s.c)]) > widest || len(variables) > len(rows)/2 {
				return nil, nil
			}
		}
		s.a.endRow()
		s.c = append(s.c, constant)
		f.Charge(widest * termSize)
	}
	slices.SortFunc(variables, func(x, y weighted) int { return cmp.Or(int(counts[x.id]-counts[y.id]), int(x.id-y.id)) })
	reals := make([]Real, len(variables))
	for j, v := range variables {
		reals[j], counts[v.id] = nodeReal(v.id), int32(j)
	}
	for k, id := range s.a.columns {
		s.a.columns[k] = counts[id]
	}
	if !vec.AllFinite(s.a.values) || !vec.AllFinite(s.c) {
		return nil, nil
	}
	return s, reals
}

// multiplyOut finds G row by row (Gustavson 1978). It gives up once G is not clearly cheaper than A.
func (s *leastSquares) multiplyOut(n int, poll func(int)) bool {
	t, rows := s.a.transpose(n), len(s.c)
	affordable := rows // in entries of G, each of which costs about a nanosecond
	for j := range n {
		count := int(t.starts[j+1] - t.starts[j])
		if count == rows {
			count /= 8 // a dense column needs no gathering
		}
		affordable += count
	}
	s.diagonal, s.paired, s.upper.starts = make([]float64, n), make([]bool, n), []int32{0}
	sums, seenIn := make([]float64, n), make([]int, n)
	var touched []int32
	for i := range n {
		holders, factors := t.row(i)
		sums[i] = 0
		for h, row := range holders {
			poll(int(t.starts[i]) + h)
			columns, values := s.a.row(int(row))
			for k, j := range columns {
				if int(j) > i && seenIn[j] != i+1 {
					touched, seenIn[j], sums[j] = append(touched, j), i+1, 0
				}
				sums[j] += factors[h] * values[k]
			}
		}
		s.diagonal[i] = sums[i]
		slices.Sort(touched)
		for _, j := range touched {
			s.upper.add(j, sums[j])
		}
		s.upper.endRow()
		if i > 0 {
			above, _ := s.upper.row(i - 1)
			s.paired[i-1] = len(above) > 0 && int(above[0]) == i && slices.Equal(above[1:], touched)
		}
		touched = touched[:0]
		if len(s.upper.columns) > affordable*3/4 {
			return false
		}
	}
	return true
}

// multiply adds Gd to y.
func (s *leastSquares) multiply(y, d []float64) {
	y = y[:len(d)]
	vec.MulAdd(y, s.diagonal, d, y)
	for i := 0; i < len(d); i++ {
		columns, values := s.upper.row(i)
		values = values[:len(columns)]
		first, sum := d[i], 0.0
		if !s.paired[i] {
			for k, j := range columns {
				sum += values[k] * d[j]
				y[j] += values[k] * first
			}
			y[i] += sum
			continue
		}
		columns, below := s.upper.row(i + 1)
		second, link := d[i+1], values[0]
		values, below = values[1:][:len(columns)], below[:len(columns)]
		sum, other := link*second, link*first
		for k, j := range columns {
			sum, other = sum+values[k]*d[j], other+below[k]*d[j]
			y[j] += values[k]*first + below[k]*second
		}
		y[i], y[i+1] = y[i]+sum, y[i+1]+other
		i++
	}
}

// crossProduct is one machine's view of a leastSquares. Its centre depends only on its own
// past inputs, so a chain's draws do not depend on the other chains.
type crossProduct struct {
	*leastSquares
	centre, slope   []float64 // v₀ and Aᵀr₀
	atCentre        float64   // |r₀|², or 0 before there is a centre
	d, halfGradient []float64
}

func (p *crossProduct) Forward(in [][]float64, out []float64) error {
	const mostCancellation = 1e4
	v := in[0]
	vec.Sub(p.d, v, p.centre)
	vec.Mul(p.halfGradient, p.diagonal, p.d)
	size := p.atCentre + vec.Dot(p.halfGradient, p.d)
	copy(p.halfGradient, p.slope)
	p.multiply(p.halfGradient, p.d)
	out[0] = p.atCentre + vec.Dot(p.slope, p.d) + vec.Dot(p.halfGradient, p.d)
	if p.atCentre > 0 && size < mostCancellation*out[0] {
		return nil
	}
	out[0] = 0
	clear(p.halfGradient)
	for i, residual := range p.c {
		columns, values := p.a.row(i)
		for k, j := range columns {
			residual += values[k] * v[j]
		}
		for k, j := range columns {
			p.halfGradient[j] += values[k] * residual
		}
		out[0] += residual * residual
	}
	p.atCentre = out[0]
	copy(p.centre, v)
	copy(p.slope, p.halfGradient)
	return nil
}

func (p *crossProduct) Backward(_ [][]float64, _, adjoint []float64, inAdjoint [][]float64) {
	vec.Affine(inAdjoint[0], p.halfGradient, 2*adjoint[0], 0)
}
