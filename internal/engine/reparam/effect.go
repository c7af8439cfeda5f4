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
	group, place int // among the hierarchy's groups, and within its own
	mu, kappa    []graph.Real
	field        *field     // takes the place of those two
	inverse      bool       // kappa holds the transpose of κ⁻¹, the factor of a precision
	inherited    graph.Real // the data see v plus this; see findParents
	// A centred effect is v itself. Any other is location + scale·w, for known numbers.
	centred         bool
	location, scale graph.Real
}

// traced is an effect on a builder, in one form, with its precisions d and pulls d·e.
type traced struct {
	effect
	*shape
	form              form
	b                 *graph.Builder
	value             func(graph.Real) graph.Real // of a Real of the excerpt
	precisions, pulls []graph.Real                // of all effects
	sharpness         graph.Real                  // multiplies both: σ⁻² for noisy data, or else 1
}

// on reads the precisions and pulls from the inputs of a program.
func (h *Hierarchy) on(b *graph.Builder, e effect, forms selection, value func(graph.Real) graph.Real, in []graph.Real) traced {
	n := len(e.inputs)
	t := traced{e, &h.groups[e.group].shape, form(forms[e.group]), b, value, in[h.dim:], in[h.dim+h.precisions:], graph.One}
	if h.groups[e.group].noisy {
		t.at(solving)
		t.sharpness = b.Square(b.Inv(value(h.noise)))
	}
	t.mu = tabulate(len(e.mu), func(i int) graph.Real { return value(e.mu[i]) })
	t.kappa = tabulate(len(e.kappa), func(i int) graph.Real { return value(e.kappa[i]) })
	t.freedom, t.inherited = value(e.freedom), value(e.inherited)
	if e.inverse {
		// κ = L⁻ᵀ is an upper triangle, and so a lower one with the elements in reverse.
		t.at(solving)
		upper := linalg.SolveLowerTransposed(b, t.kappa, linalg.Identity(n), n, n)
		for i := range t.kappa {
			t.kappa[i] = times(b, graph.Bool(i%n <= i/n), upper[n*n-1-i])
		}
	}
	return t
}

func (t traced) at(step int) { t.b.At(stage(t.site, step)) }

// roles makes each of a few values at a site of its own, so that it and all that
// follows from it become one array operation over the effects of the group.
func (t traced) roles(count, step int, f func(i int) graph.Real) []graph.Real {
	return tabulate(count, func(i int) graph.Real {
		t.at(step)
		if t.full() {
			t.at(step + stages*i)
		}
		return f(i)
	})
}

func (t traced) precision(i, j int) graph.Real {
	if t.form == pooled {
		return t.precisions[t.entry(0, i, j)]
	}
	return t.precisions[t.entry(t.place, i, j)]
}

func (t traced) pull(i int) graph.Real {
	return t.b.Sub(t.pulls[t.entry(t.place, i, i)], times(t.b, t.precision(i, i), t.inherited))
}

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

// position returns the x for which z stands, and the terms of the log Jacobian.
func (t traced) position(z []graph.Real) (x, logJacobian []graph.Real) {
	switch {
	case t.field != nil:
		return t.placeField(z)
	case t.n == 1 && t.form.isPartial():
		return t.placeScalar(z)
	}
	return t.placeVector(z)
}

// placeScalar multiplies the formula out, so that a series waits only for a product with μ and a sum.
func (t traced) placeScalar(z []graph.Real) (x, logJacobian []graph.Real) {
	b, kappa, mu, d := t.b, t.kappa[0], t.mu[0], t.precision(0, 0)
	t.at(shrinking)
	narrowing := b.Shift(b.Mul(d, b.Mul(t.sharpness, b.Square(kappa))), 1)
	r2 := b.Inv(narrowing)
	logJacobian = []graph.Real{b.Scale(-0.5, b.Log(narrowing))}
	t.at(pulling)
	gain := b.Mul(r2, b.Mul(t.sharpness, kappa))
	free := b.Add(b.Mul(z[0], b.Sqrt(r2)), b.Mul(gain, t.pull(0))) // w, if μ were 0
	if t.centred {
		free, logJacobian = b.Mul(kappa, free), append(logJacobian, b.Log(kappa))
		t.at(placing)
		return []graph.Real{b.Add(free, times(b, r2, mu))}, logJacobian
	}
	resistance := b.Mul(gain, d)
	t.at(placing)
	return []graph.Real{b.Add(t.location, b.Mul(t.scale, b.Sub(free, times(b, resistance, mu))))}, append(logJacobian, b.Log(t.scale))
}

// deviates reports whether z stands for u = v - μ. Otherwise it stands for u = w.
func (t traced) deviates() bool {
	if t.form.isPartial() {
		return t.full()
	}
	return t.centred == (t.form == written)
}

// placeVector is placeScalar with matrices: u = R⁻ᵀ·(z + shift).
func (t traced) placeVector(z []graph.Real) (x, logJacobian []graph.Real) {
	b, n, u := t.b, t.n, z
	logDiagonal := func(sign float64, m []graph.Real, of func(graph.Real) graph.Real) {
		logJacobian = append(logJacobian, t.roles(n, summing, func(i int) graph.Real { return b.Scale(sign, b.Log(of(m[i*n+i]))) })...)
	}
	switch {
	case t.form.isPartial():
		root, shift := t.conditional()
		u = linalg.SolveLowerTransposed(b, root, t.zip(b.Add, z, shift), n, 1)
		logDiagonal(-1, root, func(x graph.Real) graph.Real { return x })
	case t.deviates():
		u = t.roles(n, pulling, func(i int) graph.Real { return b.Sub(z[i], t.mu[i]) })
	}
	t.at(spreading)
	switch {
	case t.centred && !t.deviates():
		u = t.apply(t.kappa, u)
		logDiagonal(1, t.kappa, b.Abs)
	case !t.centred && t.deviates():
		u = linalg.SolveLower(b, t.kappa, u, n, 1)
		logDiagonal(-1, t.kappa, b.Abs)
	}
	return t.roles(n, placing, func(i int) graph.Real {
		if t.centred {
			return b.Add(t.mu[i], u[i])
		}
		return b.Add(t.location, b.Mul(t.scale, u[i]))
	}), append(logJacobian, b.Log(t.scale))
}

// conditional returns the Cholesky factor R of u's precision, and R⁻¹ times the data's slope in u at 0.
//
// With a full matrix D of precisions, R·Rᵀ = (κ·κᵀ)⁻¹ + D, whose first term the effects of a group
// usually share. A long vector's κ may be nearly singular, so there R·Rᵀ = I + κᵀ·D·κ.
func (t traced) conditional() (root, shift []graph.Real) {
	b, n := t.b, t.n
	slope := t.roles(n, pulling, func(i int) graph.Real {
		held := times(b, t.precision(i, i), t.mu[i])
		if t.full() {
			held = b.Sum(tabulate(n, func(j int) graph.Real { return times(b, t.precision(i, j), t.mu[j]) }))
		}
		return b.Mul(t.sharpness, b.Sub(t.pull(i), held))
	})
	sharp := func(i, j int) graph.Real { return b.Mul(t.sharpness, t.precision(i, j)) }
	var precision []graph.Real
	if t.full() {
		prior := t.priorPrecision()
		precision = t.roles(n*n, shrinking, func(at int) graph.Real { return b.Add(prior[at], sharp(at/n, at%n)) })
	} else {
		slope = t.applyTransposed(t.kappa, slope)
		t.at(shrinking)
		weighted := tabulate(n*n, func(i int) graph.Real { return times(b, sharp(i/n, i/n), t.kappa[i]) })
		precision = linalg.Multiply(b, linalg.Transpose(t.kappa, n, n), weighted, n, n, n)
		for i := range n {
			precision[i*n+i] = b.Shift(precision[i*n+i], 1)
		}
	}
	t.at(factoring)
	root = linalg.Cholesky(b, precision, n, "the change of coordinates")
	return root, linalg.SolveLower(b, root, slope, n, 1)
}

// ridge multiplies the diagonal of a matrix of precisions, so that rounding cannot make it indefinite.
const ridge = 1 + 1e-14

// priorPrecision returns the lower triangle of (κ·κᵀ)⁻¹.
func (t traced) priorPrecision() []graph.Real {
	b, n := t.b, t.n
	t.at(composing)
	columns := linalg.Transpose(linalg.SolveLower(b, t.kappa, linalg.Identity(n), n, n), n, n) // of κ⁻¹
	return tabulate(n*n, func(at int) graph.Real {
		i, j := at/n, at%n
		if j > i {
			return graph.Zero
		}
		entry := b.Dot(columns[i*n+i:(i+1)*n], columns[j*n+i:(j+1)*n])
		if i == j {
			return b.Scale(ridge, entry)
		}
		return entry
	})
}

// probe returns the probeColumns at x, given the gradient in the coordinates in use.
func (t traced) probe(x, gradient []graph.Real) (columns [probeColumns][]graph.Real) {
	if t.field != nil {
		return t.probeField(x, gradient)
	}
	b, n := t.b, t.n
	t.at(solving)
	v, w := x, tabulate(n, func(i int) graph.Real { return b.Div(b.Sub(x[i], t.location), t.scale) })
	var deviation []graph.Real
	if t.centred {
		deviation = t.zip(b.Sub, x, t.mu)
		w = linalg.SolveLower(b, t.kappa, deviation, n, 1)
	} else {
		deviation = t.apply(t.kappa, w)
		v = t.zip(b.Add, t.mu, deviation)
	}
	z, u := w, w
	if t.deviates() {
		z, u = v, deviation
	}
	switch {
	case t.form == written:
		z, gradient = x, tabulate(n, func(i int) graph.Real { return b.Mul(gradient[i], t.scale) })
	case t.form.isPartial():
		root, shift := t.conditional()
		t.at(spreading)
		z, gradient = t.zip(b.Sub, t.applyTransposed(root, u), shift), t.apply(root, gradient)
	}
	t.at(placing)
	if t.deviates() {
		gradient = t.applyTransposed(t.kappa, gradient)
	}
	slope := linalg.SolveLowerTransposed(b, t.kappa, t.zip(b.Sub, gradient, t.score(b, w, t.freedom)), n, 1)
	return [...][]graph.Real{
		probeZ: z, probeV: tabulate(n, func(i int) graph.Real { return b.Add(v[i], t.inherited) }),
		probeSlope:       tabulate(n, func(i int) graph.Real { return b.Mul(slope[i], b.Inv(t.sharpness)) }),
		probeConditional: tabulate(n, func(i int) graph.Real { return b.Log(b.Square(t.kappa[i*n+i])) }),
		probeMarginal:    tabulate(n, func(i int) graph.Real { return b.Log(b.Dot(t.kappa[i*n:][:i+1], t.kappa[i*n:][:i+1])) }),
	}
}
