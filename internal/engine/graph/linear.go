package graph

import (
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// The numbers of terms from which a sum is likely a row of a matrix product, whose
// transpose should read the very same coefficients, and likely a sum over the data.
const (
	wideSum = 5
	longSum = 64
)

func (b *Builder) linearTerms(n *node) ([]ref, []float64) {
	return b.terms.at(n.firstTerm(), n.termCount())
}

// term returns operand j of a linear node.
func (b *Builder) term(n *node, j ref) ref {
	terms, _ := b.linearTerms(n)
	return terms[j]
}

// reserveTerms returns the place of n new terms.
func (b *Builder) reserveTerms(n int) ref {
	if b.terms.room() < n {
		b.checkSize(b.terms.size+n, MaxTerms, "terms of sums")
		b.Charge(max(n, 1<<pageBits) * termSize)
		b.terms.grow(n)
	}
	b.terms.size += n
	return ref(b.terms.size - n)
}

// storeOpen closes the open sum, which has terms, and returns the operands of its node.
func (b *Builder) storeOpen(constant float64) operands {
	n := len(b.open.terms)
	from := b.reserveTerms(n)
	terms, weights := b.terms.at(from, ref(n))
	copy(terms, b.open.terms)
	copy(weights, b.open.weights)
	b.open.reset()
	return operands{b.ref(Const(constant)), from, ref(n)}
}

// closeLinear returns constant plus the open sum.
func (b *Builder) closeLinear(constant float64, share bool) Real {
	terms, weights := b.open.terms, b.open.weights
	switch {
	case len(terms) == 0:
		return Const(constant)
	case len(terms) == 1 && constant == 0 && weights[0] == 1:
		b.open.reset()
		return nodeReal(terms[0])
	case b.eager:
		return b.noteOpen(constant)
	}
	if share {
		hash := func() uint64 {
			h := Const(constant).bits
			for i, t := range terms {
				h = mix(h+uint64(t), Const(weights[i]).bits)
			}
			return h
		}
		equal := func(id ref) bool {
			n := b.node(id)
			if n.op != opLinear || b.real(n.intercept()) != Const(constant) {
				return false
			}
			t, w := b.linearTerms(n)
			return slices.Equal(w, weights) && slices.Equal(t, terms)
		}
		found := b.existing(slices.Max(terms), false, hash, equal)
		if found != 0 {
			b.open.reset()
			return nodeReal(found)
		}
	}
	return b.pushLinear(b.storeOpen(constant))
}

func (b *Builder) pushLinear(o operands) Real {
	terms, _ := b.terms.at(o.firstTerm(), o.termCount())
	return nodeReal(b.push(opLinear, b.classOf(opLinear, terms[0], terms[len(terms)-1], zeroRef), o))
}

// Sum returns the sum of xs.
func (b *Builder) Sum(xs []Real) Real {
	b.work(len(xs))
	constant := 0.0
	for _, x := range xs {
		if x.Known() {
			constant += x.Float()
		} else {
			b.open.add(x.id(), 1)
		}
	}
	return b.deferGate(b.closeLinear(constant, true), xs...)
}

// Dot returns the sum of the products of xs and ys, which have the same length.
func (b *Builder) Dot(xs, ys []Real) Real {
	b.work(len(xs))
	if b.guarded() && !vec.AllFinite(Floats(xs)) && !vec.AllFinite(Floats(ys)) { // a node reads as NaN
		xs, ys = b.gateAll(xs), b.gateAll(ys)
	}
	constant := 0.0
	for i, x := range xs {
		y := ys[i]
		switch {
		case x.Known() && y.Known():
			constant += x.Float() * y.Float()
		case x.Known():
			b.open.add(y.id(), x.Float())
		case y.Known():
			b.open.add(x.id(), y.Float())
		default:
			b.open.add(b.Mul(x, y).id(), 1) // Mul adds no terms of its own
		}
	}
	return b.deferGate(b.deferGate(b.closeLinear(constant, true), xs...), ys...)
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
