package reparam

import (
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/linalg"
)

// effect is an input, or a vector of them, that may be sampled in other coordinates.
// The package's comment names its parts, whose Reals belong to the hierarchy's excerpt.
type effect struct {
	law
	inputs       []int
	group, first int // its place among the hierarchy's groups, and its elements
	mu, kappa    []graph.Real
	inverse      bool // kappa holds the transpose of κ⁻¹, the factor of a precision
	// A centred effect is v itself. Any other is location + scale·w, for known numbers.
	centred         bool
	location, scale graph.Real
}

// traced is an effect on a builder, with its precisions d and pulls d·e.
type traced struct {
	effect
	b                 *graph.Builder
	n                 int
	precisions, pulls []graph.Real
}

func (e effect) on(b *graph.Builder, value func(graph.Real) graph.Real, precisions, pulls []graph.Real) traced {
	n := len(e.inputs)
	t := traced{effect: e, b: b, n: n, precisions: precisions[e.first:][:n], pulls: pulls[e.first:][:n]}
	t.mu = tabulate(n, func(i int) graph.Real { return value(e.mu[i]) })
	t.kappa = tabulate(n*n, func(i int) graph.Real { return value(e.kappa[i]) })
	t.freedom = value(e.freedom)
	if e.inverse {
		// κ = L⁻ᵀ is an upper triangle, and so a lower one with the elements in reverse.
		t.at(solving)
		identity := tabulate(n*n, func(i int) graph.Real { return graph.Bool(i%n == i/n) })
		upper := linalg.SolveLowerTransposed(b, t.kappa, identity, n, n)
		for i := range t.kappa {
			t.kappa[i] = times(b, graph.Bool(i%n <= i/n), upper[n*n-1-i])
		}
	}
	return t
}

func (t traced) at(step int) { t.b.At(stage(t.site, step)) }

// pick returns the effect's elements of a point.
func (t traced) pick(point []graph.Real) []graph.Real {
	return tabulate(t.n, func(i int) graph.Real { return point[t.inputs[i]] })
}

func (t traced) zip(f func(x, y graph.Real) graph.Real, xs, ys []graph.Real) []graph.Real {
	return tabulate(t.n, func(i int) graph.Real { return f(xs[i], ys[i]) })
}

func (t traced) apply(m, v []graph.Real) []graph.Real { return linalg.Multiply(t.b, m, v, t.n, t.n, 1) }

func (t traced) applyTransposed(m, v []graph.Real) []graph.Real {
	return linalg.Multiply(t.b, v, m, 1, t.n, t.n)
}

// placeScalar returns the x for which z stands, and the terms of the log Jacobian.
// It multiplies the formula out, so that a series waits only for a product with μ and a sum.
func (t traced) placeScalar(z []graph.Real) (x, logJacobian []graph.Real) {
	b, kappa, mu, d := t.b, t.kappa[0], t.mu[0], t.precisions[0]
	t.at(shrinking)
	narrowing := b.Shift(b.Mul(d, b.Square(kappa)), 1)
	r2 := b.Inv(narrowing)
	logJacobian = []graph.Real{b.Scale(-0.5, b.Log(narrowing))}
	t.at(pulling)
	gain := b.Mul(r2, kappa)
	free := b.Add(b.Mul(z[0], b.Sqrt(r2)), b.Mul(gain, t.pulls[0])) // w, if μ were 0
	if t.centred {
		free, logJacobian = b.Mul(kappa, free), append(logJacobian, b.Log(kappa))
		t.at(placing)
		return []graph.Real{b.Add(free, times(b, r2, mu))}, logJacobian
	}
	resistance := b.Mul(gain, d)
	t.at(placing)
	return []graph.Real{b.Add(t.location, b.Mul(t.scale, b.Sub(free, times(b, resistance, mu))))}, append(logJacobian, b.Log(t.scale))
}

// placeVector is placeScalar with matrices: w = R⁻ᵀ·(z + shift).
func (t traced) placeVector(z []graph.Real) (x, logJacobian []graph.Real) {
	b, n := t.b, t.n
	root, shift := t.conditional()
	t.at(spreading)
	w := linalg.SolveLowerTransposed(b, root, t.zip(b.Add, z, shift), n, 1)
	t.at(placing)
	for i := range n {
		logJacobian = append(logJacobian, b.Neg(b.Log(root[i*n+i])))
		if t.centred {
			logJacobian = append(logJacobian, b.Log(t.kappa[i*n+i]))
		}
	}
	if t.centred {
		return t.zip(b.Add, t.mu, t.apply(t.kappa, w)), logJacobian
	}
	return w, logJacobian
}

// conditional returns the Cholesky factor R of w's precision I + κᵀ·D·κ, where D is
// the diagonal matrix of the precisions, and R⁻¹·κᵀ·D·(e - μ).
func (t traced) conditional() (root, shift []graph.Real) {
	const spelledOut = 8 // up to this order, many vectors run as array operations
	b, n := t.b, t.n
	t.at(shrinking)
	weighted := tabulate(n*n, func(i int) graph.Real { return times(b, t.precisions[i/n], t.kappa[i]) })
	columns := linalg.Transpose(t.kappa, n, n)
	var precision []graph.Real
	if n > spelledOut {
		precision = linalg.Multiply(b, columns, weighted, n, n, n)
	} else {
		weighted = linalg.Transpose(weighted, n, n)
		precision = tabulate(n*n, func(at int) graph.Real {
			i, j := max(at/n, at%n), min(at/n, at%n)
			return b.Dot(columns[i*n+i:(i+1)*n], weighted[j*n+i:(j+1)*n])
		})
	}
	for i := range n {
		precision[i*n+i] = b.Shift(precision[i*n+i], 1)
	}
	t.at(factoring)
	root = linalg.Cholesky(b, precision, n, "the change of coordinates")
	t.at(pulling)
	residuals := tabulate(n, func(i int) graph.Real { return b.Sub(t.pulls[i], times(b, t.precisions[i], t.mu[i])) })
	return root, linalg.SolveLower(b, root, t.applyTransposed(t.kappa, residuals), n, 1)
}

// probe returns the probeColumns at x, given the gradient in the coordinates in use.
func (t traced) probe(x, gradient []graph.Real, transformed bool) (columns [probeColumns][]graph.Real) {
	b, n := t.b, t.n
	t.at(solving)
	v, w := x, tabulate(n, func(i int) graph.Real { return b.Div(b.Sub(x[i], t.location), t.scale) })
	if t.centred {
		w = linalg.SolveLower(b, t.kappa, t.zip(b.Sub, x, t.mu), n, 1)
	} else {
		v = t.zip(b.Add, t.mu, t.apply(t.kappa, w))
	}
	z, inW := x, tabulate(n, func(i int) graph.Real { return b.Mul(gradient[i], t.scale) })
	switch {
	case transformed:
		root, shift := t.conditional()
		t.at(spreading)
		z, inW = t.zip(b.Sub, t.applyTransposed(root, w), shift), t.apply(root, gradient)
	case t.centred:
		inW = t.applyTransposed(t.kappa, gradient)
	}
	t.at(placing)
	slope := linalg.SolveLowerTransposed(b, t.kappa, t.zip(b.Sub, inW, t.score(b, w, t.freedom)), n, 1)
	// A centred element is held by its variance given the others, and a non-centred one moves them all.
	variance := tabulate(n, func(i int) graph.Real {
		row := t.kappa[i*n:][:i+1]
		if t.centred {
			row = row[i:]
		}
		return b.Dot(row, row)
	})
	return [...][]graph.Real{
		probeZ: z, probeV: v, probeSlope: slope, probeVariance: variance,
		probeLogVariance: tabulate(n, func(i int) graph.Real { return b.Log(variance[i]) }),
	}
}
