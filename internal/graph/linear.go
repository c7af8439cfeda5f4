package graph

import "slices"

func (b *Builder) linearTerms(n *node) ([]ref, []float64) {
	from, to := n.args[1], n.args[1]+n.args[2]
	return b.terms[from:to:to], b.weights[from:to:to]
}

func (b *Builder) addTerm(id ref, weight float64) {
	if len(b.terms) == cap(b.terms) {
		b.checkSize(len(b.terms), MaxTerms, "terms of sums")
		b.Charge(2 * len(b.terms) * termSize)
		b.terms, b.weights = doubled(b.terms, 1), doubled(b.weights, 1)
	}
	b.terms, b.weights = append(b.terms, id), append(b.weights, weight)
}

// closeLinear returns constant plus the terms added since there were start of them.
func (b *Builder) closeLinear(constant float64, start int, share bool) Real {
	terms, weights := b.terms[start:], b.weights[start:]
	discard := func(result Real) Real {
		b.terms, b.weights = b.terms[:start], b.weights[:start]
		return result
	}
	switch {
	case len(terms) == 0:
		return Const(constant)
	case len(terms) == 1 && constant == 0 && weights[0] == 1:
		return discard(nodeReal(terms[0]))
	}
	if share && !b.eager {
		hash := func() uint64 {
			h := Const(constant).bits
			for i, t := range terms {
				h = mix(h+uint64(t), Const(weights[i]).bits)
			}
			return h
		}
		equal := func(id ref) bool {
			n := b.node(id)
			if n.op != opLinear || b.real(n.args[0]) != Const(constant) {
				return false
			}
			t, w := b.linearTerms(n)
			return slices.Equal(w, weights) && slices.Equal(t, terms)
		}
		if found := b.existing(slices.Max(terms), hash, equal); found != 0 {
			return discard(nodeReal(found))
		}
	}
	n := node{op: opLinear, args: [3]ref{b.ref(Const(constant)), ref(start), ref(len(terms))}}
	if b.eager {
		for i, t := range terms {
			constant += weights[i] * b.values[t]
		}
		return b.record(n, constant)
	}
	n.class = b.classOf(opLinear, [3]ref{terms[0], terms[len(terms)-1], zeroRef})
	return nodeReal(b.push(n))
}

// Sum returns the sum of xs.
func (b *Builder) Sum(xs []Real) Real {
	b.work(len(xs))
	if b.guarded() {
		xs = b.gateAll(xs)
	}
	start, constant := len(b.terms), 0.0
	for _, x := range xs {
		if x.Known() {
			constant += x.Float()
		} else {
			b.addTerm(x.id(), 1)
		}
	}
	return b.closeLinear(constant, start, true)
}

// Dot returns the sum of the products of xs and ys, which have the same length.
func (b *Builder) Dot(xs, ys []Real) Real {
	b.work(len(xs))
	if b.guarded() {
		xs, ys = b.gateAll(xs), b.gateAll(ys)
	}
	start, constant := len(b.terms), 0.0
	for i, x := range xs {
		switch y := ys[i]; {
		case x.Known() && y.Known():
			constant += x.Float() * y.Float()
		case x.Known():
			b.addTerm(y.id(), x.Float())
		case y.Known():
			b.addTerm(x.id(), y.Float())
		default:
			b.addTerm(b.Mul(x, y).id(), 1) // Mul adds no terms of its own
		}
	}
	return b.closeLinear(constant, start, true)
}

// Reduce combines xs, which is not empty, pairwise by an associative f. Halving
// gives a few array operations where a running total would give a scalar chain.
func (b *Builder) Reduce(xs []Real, f func(x, y Real) Real) Real {
	if len(xs) == 1 {
		return xs[0]
	}
	half := len(xs) / 2
	next := make([]Real, len(xs)-half)
	for i := range half {
		next[i] = f(xs[i], xs[half+i])
	}
	copy(next[half:], xs[2*half:])
	return b.Reduce(next, f)
}
