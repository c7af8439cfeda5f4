package graph

// sweep is the interpreter's [Builder.Gradient]: reverse-mode differentiation on numbers, with the
// derivative rules of the compiler. As a careful builder does, it takes 0·∞ in the chain rule as 0.
func (b *Builder) sweep(y ref, wrt []Real) []Real {
	adjoints := append(b.sweepAdjoints[:0], make([]float64, b.nodes.size)...)
	b.sweepAdjoints, adjoints[y] = adjoints, 1
	for id := y; id >= 0; id-- {
		b.poll(int(id))
		if adjoints[id] != 0 {
			b.passBack(id, adjoints)
		}
	}
	gradient := make([]Real, len(wrt))
	for i, x := range wrt {
		if !x.Known() {
			gradient[i] = Const(adjoints[x.id()])
		}
	}
	return gradient
}

func (b *Builder) passBack(id ref, adjoints []float64) {
	n, adjoint := b.node(id), adjoints[id]
	add := func(operand ref, partial float64) {
		if operand >= 0 && partial != 0 {
			adjoints[operand] += adjoint * partial
		}
	}
	switch n.op {
	case opInput:
	case opAdd:
		add(n.x, 1)
		add(n.y, 1)
	case opMul:
		add(n.x, b.value(n.y))
		add(n.y, b.value(n.x))
	case opLinear:
		terms, weights := b.linearTerms(n)
		for i, t := range terms {
			add(t, weights[i])
		}
	case opResult:
		adjoints[n.resultOf()] = 1 // only marks the call as reached
	case opCall:
		b.passBackCall(id, adjoints)
	default:
		args := [3]Real{Const(b.value(n.x)), Const(b.value(n.y)), Const(b.value(n.z))}
		for i, operand := range n.all() {
			if operand >= 0 {
				add(operand, table[n.op].Partial(b, args, Const(b.values[id]), i).Float())
			}
		}
	}
}

func (b *Builder) value(r ref) float64 {
	if r < 0 {
		return b.constant(r)
	}
	return b.values[r]
}

func (b *Builder) passBackCall(id ref, adjoints []float64) {
	c := &b.calls[b.node(id).callIndex()]
	inAdjoint := make([][]float64, len(c.in))
	for k, xs := range c.in {
		if !AllKnown(xs) {
			inAdjoint[k] = make([]float64, len(xs))
		}
	}
	c.routine.Backward(b.needAll(c.in), b.values[id+1:][:c.outputs], adjoints[id+1:][:c.outputs], inAdjoint)
	for k, xs := range c.in {
		for i, x := range xs {
			if !x.Known() {
				adjoints[x.id()] += inAdjoint[k][i]
			}
		}
	}
}
