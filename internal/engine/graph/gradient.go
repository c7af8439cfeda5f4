package graph

import "slices"

// materialize multiplies out s. It makes a node even for a weight of 1, so that
// all the members of a class get one.
func (b *Builder) materialize(s scaled) Real {
	if s.factor.Known() {
		return Const(s.weight * s.factor.Float())
	}
	product := b.emit(opMul, s.factor, Const(s.weight), Zero)
	b.node(product.id()).flags |= flagKept
	return product
}

// Gradient returns y, perhaps in a cheaper form, and its derivative with
// respect to each of the inputs wrt. The derivatives cannot be differentiated again.
func (b *Builder) Gradient(y Real, wrt []Real) (Real, []Real) {
	if b.eager && !y.Known() {
		return y, b.noteGradient(y, wrt)
	}
	defer b.Restore(b.Within(One))
	defer b.At(b.classes.site)
	if !y.Known() {
		y = b.runPasses(beforeGradient, []Real{y}).roots[0]
	}
	b.differentiated = append(b.differentiated, y)
	gradient := make([]Real, len(wrt))
	if y.Known() {
		return y, gradient
	}
	b.makeRoom()
	b.startAdjoints(y)
	b.accumulate(y.id(), scaled{1, One})
	for id := y.id(); id >= 0; id-- {
		b.poll(int(id))
		if b.adjoints.reached(id) && b.node(id).op != opInput {
			b.propagate(id)
		}
	}
	for i := len(wrt) - 1; i >= 0; i-- { // backwards, like all adjoint nodes
		x := wrt[i]
		if !x.Known() {
			b.atAdjoint(x.id(), 0)
			s := b.adjoint(x.id())
			gradient[i] = b.Scale(s.weight, s.factor)
		}
	}
	b.adjoints = adjoints{}
	return y, gradient
}

// atAdjoint gives each step of the derivative of each class a site of its own.
func (b *Builder) atAdjoint(id ref, step int) {
	b.classes.site = -Site(4*int(b.node(id).class) + step + 1)
}

// propagate passes the adjoint of a node on to its operands.
func (b *Builder) propagate(id ref) {
	n := *b.node(id)
	b.atAdjoint(id, 0)
	switch n.op {
	case opResult:
		b.accumulate(n.resultOf(), scaled{1, One}) // only marks the call as reached
		return
	case opCall:
		b.propagateCall(id)
		return
	}
	partial := table[n.op].Partial
	if partial == nil && n.op != opLinear && n.op != opSelect {
		return
	}
	s := b.adjoint(id)
	switch n.op {
	case opLinear:
		terms, weights := b.linearTerms(&n)
		if len(terms) >= wideSum && !uniform(weights) {
			s = scaled{1, b.materialize(s)}
		}
		for i := len(terms) - 1; i >= 0; i-- {
			b.accumulate(terms[i], b.chain(s, Const(weights[i])))
		}
	case opSelect:
		if !Finite.Contains(s.weight) {
			s = scaled{1, b.materialize(s)} // left outside, it would turn the 0 of the other side into NaN
		}
		if n.ifTrue() >= 0 {
			b.atAdjoint(id, 1)
			b.accumulate(n.ifTrue(), scaled{s.weight, b.Merge(b.real(n.condition()), s.factor, Zero)})
		}
		if n.ifFalse() >= 0 {
			b.atAdjoint(id, 2)
			b.accumulate(n.ifFalse(), scaled{s.weight, b.Merge(b.real(n.condition()), Zero, s.factor)})
		}
	default:
		args := [3]Real{b.real(n.x), b.real(n.y), b.real(n.z)}
		for i, arg := range n.all() {
			if arg >= 0 {
				b.atAdjoint(id, 1+i)
				b.accumulate(arg, b.chain(s, partial(b, args, b.real(id), i)))
			}
		}
	}
}

// chain returns s·partial.
func (b *Builder) chain(s scaled, partial Real) scaled {
	if b.careful {
		return b.carefulChain(s, partial)
	}
	if partial.Known() {
		return scaled{s.weight * partial.Float(), s.factor}
	}
	n := b.node(partial.id())
	if n.op == opMul && n.y < 0 {
		s.weight, partial = s.weight*b.constant(n.y), nodeReal(n.x)
	}
	if s.factor.Known() {
		return scaled{s.weight * s.factor.Float(), partial}
	}
	return scaled{s.weight, b.emit(opMul, s.factor, partial, Zero)}
}

func (b *Builder) propagateCall(id ref) {
	index := int(b.node(id).callIndex())
	c := b.calls[index]
	outAdjoint := make([]Real, c.outputs)
	for i := c.outputs - 1; i >= 0; i-- {
		s := b.adjoint(id + 1 + ref(i))
		outAdjoint[i] = b.Scale(s.weight, s.factor)
	}
	backward := call{in: append(slices.Clone(c.in), results(id, c.outputs), outAdjoint), guard: c.guard, forward: index}
	var active []Real
	for _, xs := range c.in {
		if !AllKnown(xs) {
			active = append(active, xs...)
		}
	}
	backward.outputs = len(active)

	inAdjoint := results(b.pushCall(backward, b.classes.site), len(active))
	for i := len(active) - 1; i >= 0; i-- {
		if !active[i].Known() {
			b.accumulate(active[i].id(), scaled{1, inAdjoint[i]})
		}
	}
}

// splitAdjoint divides flat into parts of the given lengths; nil for 0.
func splitAdjoint(lengths []int, flat []float64) [][]float64 {
	parts := make([][]float64, len(lengths))
	for k, n := range lengths {
		if n > 0 {
			parts[k], flat = flat[:n:n], flat[n:]
		}
	}
	return parts
}

func runBackward(r Routine, operands, inAdjoint [][]float64) {
	n := len(inAdjoint)
	r.Backward(operands[:n], operands[n], operands[n+1], inAdjoint)
}

func uniform[T comparable](xs []T) bool {
	return !slices.ContainsFunc(xs, func(x T) bool { return x != xs[0] })
}
