package reparam

import (
	"maps"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
)

// field is a Gaussian Markov random field: inputs x whose normal priors link them, such as a random walk of
// any order. With the data they have a sparse precision P = Q + D = L·Δ·Lᵀ, for a unit lower triangle L, and
// the slope s at a typical point x̄. The chain moves in z, where x = x̄ + L⁻ᵀ·(Δ^-½·z + Δ⁻¹·L⁻¹·s). At a small scale
// P is nearly singular, and its rounding would multiply any distance from 0 in place of that from x̄.
// See Kleppe (2019), "Dynamically rescaled Hamiltonian Monte Carlo for Bayesian hierarchical models".
type field struct {
	inputs []int
	priors []prior
	// links make Q. They are the priors, unless those would be dear to factor.
	links []link
	// order is that of elimination, and below has the rows of each element's column of L.
	order []int
	below [][]int
}

// link says that (weights·x[elements] + offset)/scale is standard normal.
type link struct {
	elements      []int
	weights       []graph.Real
	offset, scale graph.Real
}

// eliminate orders the elements, those with few neighbours first, which keeps L sparse.
// It gives up if a factorisation would cost many times as much as the density.
func (f *field) eliminate() bool {
	const mostWork = 150 // products for each element; a monthly season needs 121
	n := len(f.inputs)
	neighbours, work := make([]map[int]bool, n), 0
	join := func(elements []int) {
		for _, i := range elements {
			for _, j := range elements {
				if i != j {
					neighbours[i][j] = true
				}
			}
		}
	}
	for i := range neighbours {
		neighbours[i] = map[int]bool{}
	}
	for _, l := range f.links {
		join(l.elements)
	}
	f.order, f.below = nil, make([][]int, n)
	for most := 0; len(f.order) < n; most++ {
		for j, others := range neighbours {
			if others == nil || len(others) > most {
				continue
			}
			work += len(others) * len(others)
			if work > mostWork*n {
				return false
			}
			f.order, f.below[j], neighbours[j] = append(f.order, j), slices.Sorted(maps.Keys(others)), nil
			for _, i := range f.below[j] {
				delete(neighbours[i], j)
			}
			join(f.below[j])
		}
	}
	return true
}

// unlink treats the elements as independent, so that the field is only rescaled as a whole.
func (f *field) unlink(scale graph.Real) {
	f.links = nil
	for i := range f.inputs {
		f.links = append(f.links, link{elements: []int{i}, weights: []graph.Real{graph.One}, scale: scale})
	}
	f.eliminate()
}

// factored is a field on a builder.
type factored struct {
	traced
	prior  []graph.Real   // the diagonal of Q
	lower  [][]graph.Real // the columns of L, as in field.below
	pivots []graph.Real   // Δ
	pulled []graph.Real   // L⁻¹·s
}

// typical returns an element of x̄. A field's pulls are d·(e - x̄).
func (t traced) typical(i int) graph.Real { return t.precisions[t.firstTypical+i] }

func (t traced) factor() factored {
	b, n := t.b, t.n
	f := factored{traced: t, lower: make([][]graph.Real, n), pivots: make([]graph.Real, n), pulled: make([]graph.Real, n)}
	entries, slopes := map[[2]int][]graph.Real{}, make([][]graph.Real, n)
	key := func(i, j int) [2]int { return [2]int{max(i, j), min(i, j)} }
	for _, l := range t.field.links {
		weights, offset, scale := tabulate(len(l.weights), func(i int) graph.Real { return t.value(l.weights[i]) }), t.value(l.offset), t.value(l.scale)
		t.at(composing)
		precision := b.Square(b.Inv(scale))
		offset = b.Add(offset, b.Dot(weights, tabulate(len(weights), func(a int) graph.Real { return t.typical(l.elements[a]) })))
		for a, i := range l.elements {
			weighted := b.Mul(weights[a], precision)
			slopes[i] = append(slopes[i], b.Mul(weights[a], b.Mul(precision, offset)))
			for c, j := range l.elements[:a+1] {
				entries[key(i, j)] = append(entries[key(i, j)], b.Mul(weighted, weights[c]))
			}
		}
	}
	t.at(solving)
	f.prior = tabulate(n, func(i int) graph.Real { return b.Sum(entries[key(i, i)]) })
	// Each entry is its first value, less the products that elimination adds.
	first := map[[2]int]graph.Real{}
	for j := range n {
		t.at(solving)
		for _, i := range t.field.below[j] {
			first[key(i, j)] = b.Sum(entries[key(i, j)])
		}
		t.at(shrinking)
		first[key(j, j)] = b.Add(b.Scale(ridge, f.prior[j]), b.Mul(t.sharpness, t.precision(j, j)))
		f.pulled[j] = b.Sub(b.Mul(t.sharpness, t.pull(j)), b.Sum(slopes[j]))
	}
	clear(entries)
	clear(slopes)
	for _, j := range t.field.order {
		below := t.field.below[j]
		t.at(factoring)
		entry := func(i int) graph.Real { return b.Sub(first[key(i, j)], b.Sum(entries[key(i, j)])) }
		f.pivots[j] = entry(j)
		column := tabulate(len(below), func(a int) graph.Real { return entry(below[a]) })
		f.lower[j] = tabulate(len(below), func(a int) graph.Real { return b.Mul(column[a], b.Inv(f.pivots[j])) })
		product := func(a, c int) graph.Real {
			if len(below) == 1 { // a chain then waits only for a quotient and a difference
				return b.Div(b.Square(column[0]), f.pivots[j])
			}
			return b.Mul(f.lower[j][a], column[c])
		}
		for a, i := range below {
			for c, k := range below[:a+1] {
				entries[key(i, k)] = append(entries[key(i, k)], product(a, c))
			}
		}
		t.at(pulling)
		f.pulled[j] = b.Sub(f.pulled[j], b.Sum(slopes[j]))
		for a, i := range below {
			slopes[i] = append(slopes[i], b.Mul(f.lower[j][a], f.pulled[j]))
		}
	}
	return f
}

// after returns element j of (Lᵀ - I)·x.
func (f factored) after(j int, x []graph.Real) graph.Real {
	below := f.field.below[j]
	return f.b.Dot(f.lower[j], tabulate(len(below), func(a int) graph.Real { return x[below[a]] }))
}

func (t traced) placeField(z []graph.Real) (x, logJacobian []graph.Real) {
	b, f := t.b, t.factor()
	t.at(spreading)
	x = tabulate(t.n, func(j int) graph.Real {
		return b.Mul(b.Add(b.Mul(z[j], b.Sqrt(f.pivots[j])), f.pulled[j]), b.Inv(f.pivots[j]))
	})
	logJacobian = tabulate(t.n, func(j int) graph.Real { return b.Scale(-0.5, b.Log(f.pivots[j])) })
	t.at(placing)
	for _, j := range slices.Backward(t.field.order) {
		x[j] = b.Sub(x[j], f.after(j, x))
	}
	t.at(summing)
	return tabulate(t.n, func(j int) graph.Real { return b.Add(x[j], t.typical(j)) }), logJacobian
}

// probeField is probe for a field.
func (t traced) probeField(x, gradient []graph.Real) [probeColumns][]graph.Real {
	b := t.b
	squares := tabulate(len(t.field.priors), func(k int) graph.Real {
		p := t.field.priors[k]
		variate, location, scale := t.value(p.variate), t.value(p.location), t.value(p.scale)
		t.at(summing)
		return b.Square(b.Mul(b.Sub(variate, location), b.Inv(scale)))
	})
	_, resistance := b.Gradient(b.Scale(0.5, b.Sum(squares)), x)
	f, z := t.factor(), x
	if t.form != written {
		t.at(spreading)
		away := tabulate(t.n, func(j int) graph.Real { return b.Sub(x[j], t.typical(j)) })
		z = tabulate(t.n, func(j int) graph.Real {
			return b.Div(b.Sub(b.Mul(f.pivots[j], b.Add(away[j], f.after(j, away))), f.pulled[j]), b.Sqrt(f.pivots[j]))
		})
		terms := make([][]graph.Real, t.n) // of L·Δ^½·gradient
		for j, below := range t.field.below {
			scaled := b.Mul(gradient[j], b.Sqrt(f.pivots[j]))
			terms[j] = append(terms[j], scaled)
			for a, i := range below {
				terms[i] = append(terms[i], b.Mul(f.lower[j][a], scaled))
			}
		}
		gradient = tabulate(t.n, func(i int) graph.Real { return b.Sum(terms[i]) })
	}
	t.at(placing)
	logVariance := tabulate(t.n, func(i int) graph.Real { return b.Neg(b.Log(f.prior[i])) })
	return [...][]graph.Real{
		probeZ: z, probeV: x, probeConditional: logVariance, probeMarginal: logVariance,
		probeSlope: tabulate(t.n, func(i int) graph.Real { return b.Mul(b.Add(gradient[i], resistance[i]), b.Inv(t.sharpness)) }),
	}
}
