package graph

import "slices"

// What follows reads the structure of a trace that has not been differentiated yet.

// InputIndex returns the place of x among the inputs, if it is one.
func (b *Builder) InputIndex(x Real) (index int, ok bool) {
	return int(x.id()), !x.Known() && b.node(x.id()).op == opInput
}

// SiteOf returns the origin of the node x.
func (b *Builder) SiteOf(x Real) Site { return b.classes.all[b.node(x.id()).class].site }

// IsZero reports whether x is 0 wherever it is finite, as a scaled triangular matrix is above its diagonal.
func (b *Builder) IsZero(x Real) bool {
	if x.Known() {
		return x.Float() == 0
	}
	n := b.node(x.id())
	return n.op == opMul && b.IsZero(b.real(n.y))
}

// Squared returns the x of which y is the square, if it is one.
func (b *Builder) Squared(y Real) (x Real, ok bool) { return b.undo(opSquare, y) }

// Terms returns the node y as the operands of a Dot, if it is a sum.
func (b *Builder) Terms(y Real) (terms, weights []Real, ok bool) {
	n := b.node(y.id())
	if n.op != opLinear {
		return nil, nil, false
	}
	terms, weights = b.sumParts(n)
	return terms, weights, true
}

// shortSum is the most terms of a sum that is taken apart.
const shortSum = 16

// AffineOperands returns the operands of y in which it is an affine function, given the others.
func (b *Builder) AffineOperands(y Real) []Real {
	if y.Known() {
		return nil
	}
	var operands []Real
	switch n := b.node(y.id()); {
	case n.op == opAdd, n.op == opSub, n.op == opMul:
		operands = []Real{b.real(n.x), b.real(n.y)}
	case n.op == opDiv:
		operands = []Real{b.real(n.x)}
	case n.op == opLinear && n.termCount() <= shortSum:
		operands, _ = b.sumParts(n)
	}
	return slices.DeleteFunc(operands, Real.Known)
}

// Affine returns the offset and slope for which y = offset + slope·x, where x is
// one of y's [Builder.AffineOperands].
func (b *Builder) Affine(y, x Real) (offset, slope Real) {
	n := *b.node(y.id())
	if n.op == opLinear {
		terms, weights := b.sumParts(&n)
		i := slices.Index(terms, x)
		slope = weights[i]
		return b.Dot(slices.Delete(weights, i, i+1), slices.Delete(terms, i, i+1)), slope
	}
	first, other := n.x == x.id(), b.real(n.x)
	if first {
		other = b.real(n.y)
	}
	switch {
	case n.op == opMul:
		return Zero, other
	case n.op == opDiv:
		return Zero, b.Inv(other)
	case n.op == opAdd:
		return other, One
	case first:
		return b.Neg(other), One
	}
	return other, Const(-1)
}

// SoleReaders returns a function that gives the one node that reads x on the way
// to y, or false if there are several or none. Where x is an input, the nodes of
// the site that skip returns for it do not count.
func (b *Builder) SoleReaders(y Real, skip func(input int) Site) func(x Real) (Real, bool) {
	const several = -1
	readers := make([]ref, b.nodes.size) // 0 for none: the first node reads nothing
	live := make([]bool, b.nodes.size)
	eachNode([]Real{y}, func(id ref) { live[id] = true })
	var reader ref
	note := func(id ref) {
		live[id] = true
		switch {
		case readers[id] == several:
		case b.node(id).op == opInput && skip(int(id)) == b.SiteOf(nodeReal(reader)):
		case readers[id] == 0:
			readers[id] = reader
		default:
			readers[id] = several
		}
	}
	for reader = ref(b.nodes.size - 1); reader >= 0; reader-- {
		b.poll(int(reader))
		if live[reader] {
			b.eachOperand(reader, note)
		}
	}
	return func(x Real) (Real, bool) {
		if x.Known() || int(x.id()) >= len(readers) {
			return Zero, false
		}
		return nodeReal(readers[x.id()]), readers[x.id()] > 0
	}
}

// InputsOf reports for each input whether any of ys is computed from it.
func (b *Builder) InputsOf(ys []Real) []bool {
	read := make([]bool, b.nodes.size)
	mark := func(id ref) { read[id] = true }
	eachNode(ys, mark)
	for id := ref(b.nodes.size - 1); id >= 0; id-- {
		b.poll(int(id))
		if read[id] {
			b.eachOperand(id, mark)
		}
	}
	return read[:b.inputs]
}

// Dependents returns a function that reports whether a value is computed from any of the chosen inputs.
func (b *Builder) Dependents(chosen func(input int) bool) func(Real) bool {
	var depends []bool
	var found bool
	look := func(id ref) { found = found || depends[id] }
	return func(x Real) bool {
		for id := ref(len(depends)); !x.Known() && id <= x.id(); id++ {
			found = b.node(id).op == opInput && chosen(int(id))
			b.eachOperand(id, look)
			depends = append(depends, found)
		}
		return !x.Known() && depends[x.id()]
	}
}
