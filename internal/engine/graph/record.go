package graph

import "unsafe"

// The interpreter computes each operation at once, and makes no nodes. It keeps a
// record of those that depend on an input, through which derivatives pass backwards.

// entry is one operation of the record. A Real that is not known is the index of one.
type entry struct {
	value   float64
	x, y, z Real
	op      Op
}

// record returns the value of op(x, y, z), of which some argument is not known.
func (b *Builder) record(op Op, value float64, x, y, z Real) Real {
	id := len(b.entries)
	if id == cap(b.entries) {
		b.checkSize(id, MaxNodes, "operations")
		b.Charge(2 * id * int(unsafe.Sizeof(entry{})))
		b.entries = Doubled(b.entries, 1)
	}
	b.entries = b.entries[:id+1]
	e := &b.entries[id] // filled in where it is: copying one that was just put together stalls the processor
	e.value, e.x, e.y, e.z, e.op = value, x, y, z, op
	return nodeReal(ref(id))
}

func (b *Builder) recordInput(x float64) Real { return b.record(opInput, x, Zero, Zero, Zero) }

// number is [Builder.Need] on the interpreter.
func (b *Builder) number(x Real) float64 {
	if x.Known() {
		return x.Float()
	}
	return b.entries[x.id()].value
}

// recordLinear notes a stored sum. Its entry holds the place and the number of its terms.
func (b *Builder) recordLinear(o operands) Real {
	sum := b.constant(o.intercept())
	terms, weights := b.terms.at(o.firstTerm(), o.termCount())
	for i, t := range terms {
		sum += weights[i] * b.entries[t].value
	}
	return b.record(opLinear, sum, nodeReal(o.firstTerm()), nodeReal(o.termCount()), Zero)
}

// recordCall notes a routine that has run. Its entry holds the index of the call, and its results follow.
func (b *Builder) recordCall(c call, out []float64) []Real {
	head := b.record(opCall, 0, nodeReal(ref(len(b.calls))), Zero, Zero)
	c.out = out
	b.calls = append(b.calls, c)
	for _, value := range out {
		b.record(opResult, value, head, Zero, Zero)
	}
	return results(head.id(), len(out))
}

// sweep is the interpreter's [Builder.Gradient]: reverse-mode differentiation on numbers, with the
// derivative rules of the compiler. As a careful builder does, it takes 0·∞ in the chain rule as 0.
func (b *Builder) sweep(y ref, wrt []Real) []Real {
	adjoints := append(b.sweepAdjoints[:0], make([]float64, len(b.entries))...)
	b.sweepAdjoints, adjoints[y] = adjoints, 1
	for id := y; id >= 0; id-- {
		b.poll(int(id))
		adjoint := adjoints[id]
		if adjoint == 0 {
			continue
		}
		add := func(operand Real, partial float64) {
			if !operand.Known() && partial != 0 {
				adjoints[operand.id()] += adjoint * partial
			}
		}
		switch e := &b.entries[id]; e.op {
		case opInput:
		case opAdd:
			add(e.x, 1)
			add(e.y, 1)
		case opSub:
			add(e.x, 1)
			add(e.y, -1)
		case opMul:
			add(e.x, b.number(e.y))
			add(e.y, b.number(e.x))
		case opExp:
			add(e.x, e.value)
		case opLinear:
			terms, weights := b.terms.at(e.x.id(), e.y.id())
			for i, t := range terms {
				add(nodeReal(t), weights[i])
			}
		case opResult:
			adjoints[e.x.id()] = 1 // only marks the call as reached
		case opCall:
			b.passBackCall(&b.calls[e.x.id()], adjoints[id+1:], adjoints)
		default:
			args := [3]Real{Const(b.number(e.x)), Const(b.number(e.y)), Const(b.number(e.z))}
			for i, operand := range [3]Real{e.x, e.y, e.z} {
				if !operand.Known() {
					add(operand, table[e.op].Partial(b, args, Const(e.value), i).Float())
				}
			}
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

func (b *Builder) passBackCall(c *call, outAdjoint, adjoints []float64) {
	inAdjoint := make([][]float64, len(c.in))
	for k, xs := range c.in {
		if !AllKnown(xs) {
			inAdjoint[k] = make([]float64, len(xs))
		}
	}
	c.routine.Backward(b.needAll(c.in), c.out, outAdjoint[:c.outputs], inAdjoint)
	for k, xs := range c.in {
		for i, x := range xs {
			if !x.Known() {
				adjoints[x.id()] += inAdjoint[k][i]
			}
		}
	}
}
