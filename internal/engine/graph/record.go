package graph

import (
	"slices"
	"unsafe"
)

// The interpreter computes each operation at once, and makes no nodes. It keeps a
// record of those that depend on an input, through which derivatives pass backwards.

// record is what one run of the interpreter did. A Real that is not known is an index into values.
type record struct {
	entries []entry
	values  []float64 // results and constants; 0 and the inputs come first
	calls   []call    // the results of each follow its entry's value; a graph keeps its calls here too
}

// entry sets the value dst to op of the values x, y and z.
type entry struct {
	op           Op
	unknown      uint8 // a bit for each operand that is no constant
	pinned       bool  // the run went on with the result as a known number; see replay.go
	dst, x, y, z ref
}

const entrySize = int(unsafe.Sizeof(entry{})) + 2*NumberSize

// note adds op(x, y, z), which has the given value, to the record.
func (b *Builder) note(op Op, value float64, x, y, z Real) Real {
	n := len(b.entries)
	if n == cap(b.entries) {
		b.checkSize(n, MaxNodes, "operations")
		b.Charge(2 * n * entrySize)
		b.entries, b.values = Doubled(b.entries, 1), Doubled(b.values, 1)
	}
	b.entries = b.entries[:n+1]
	e := &b.entries[n] // filled in where it is: copying one that was just put together stalls the processor
	e.op, e.unknown, e.pinned = op, 0, false
	e.x, e.y, e.z = b.operand(e, 1, x), b.operand(e, 2, y), b.operand(e, 4, z)
	e.dst, b.values = ref(len(b.values)), append(b.values, value)
	return nodeReal(e.dst)
}

func (b *Builder) operand(e *entry, bit uint8, x Real) ref {
	switch {
	case x == Zero:
		return 0
	case x.Known():
		b.values = append(b.values, x.Float())
		return ref(len(b.values) - 1)
	}
	e.unknown |= bit
	return x.id()
}

// noteUnary returns op(x). It looks among the last few, since a loop often takes one logarithm many times.
func (b *Builder) noteUnary(op Op, x Real) Real {
	last := &b.recentUnary[(uint(x.id())+7*uint(op))%uint(len(b.recentUnary))]
	if int(*last) < len(b.entries) {
		e := &b.entries[*last]
		if e.op == op && e.x == x.id() && e.y == 0 && e.z == 0 {
			return nodeReal(e.dst)
		}
	}
	*last = int32(len(b.entries))
	return b.note(op, table[op].Eval(b.values[x.id()], 0, 0), x, Zero, Zero)
}

// number is the value of x on the interpreter.
func (r *record) number(x Real) float64 {
	if x.Known() {
		return x.Float()
	}
	return r.values[x.id()]
}

// noteOpen closes the open sum.
func (b *Builder) noteOpen(constant float64) Real {
	sum := Const(constant)
	for i, t := range b.open.terms {
		w := b.open.weights[i]
		if w == 1 {
			sum = b.Add(sum, nodeReal(t))
		} else {
			sum = b.note(opMulAdd, mulAdd(b.values[t], w, b.number(sum)), nodeReal(t), Const(w), sum)
		}
	}
	b.open.reset()
	return sum
}

func mulAdd(x, y, z float64) float64 { return x*y + z }

// noteCall adds a routine that has run.
func (b *Builder) noteCall(c call, out []float64) []Real {
	head := b.note(opCall, 0, Int(len(b.calls)), Zero, Zero)
	b.calls, b.values = append(b.calls, c), append(b.values, out...)
	return results(head.id(), len(out))
}

// callOf returns the call of an entry, with the values of its operands and of its results.
func (r *record) callOf(e *entry) (c *call, in [][]float64, out []float64) {
	c = &r.calls[int(r.values[e.x])]
	return c, r.numbers(c.in), r.values[e.dst+1:][:c.outputs]
}

func (r *record) numbers(in [][]Real) [][]float64 {
	all := make([][]float64, len(in))
	for k, xs := range in {
		all[k] = make([]float64, len(xs))
		for i, x := range xs {
			all[k][i] = r.number(x)
		}
	}
	return all
}

// noteGradient is the interpreter's [Builder.Gradient].
func (b *Builder) noteGradient(y Real, wrt []Real) []Real {
	b.sweep(&b.record, b.entries, y.id())
	if b.replayable {
		b.note(opSweep, 0, y, Zero, Zero)
	}
	gradient := make([]Real, len(wrt))
	for i, x := range wrt {
		switch {
		case x.Known():
		case b.replayable:
			gradient[i] = b.note(opAdjoint, b.sweepAdjoints[x.id()], x, Zero, Zero)
		default:
			gradient[i] = Const(b.sweepAdjoints[x.id()])
		}
	}
	return gradient
}

// sweep finds the derivatives of the value y by the first entries of a record, in reverse mode with the
// rules of the compiler. As a careful builder does, it takes 0·∞ in the chain rule as 0.
func (b *Builder) sweep(r *record, entries []entry, y ref) {
	values := r.values
	adjoints := append(b.sweepAdjoints[:0], make([]float64, len(values))...)
	b.sweepAdjoints, adjoints[y] = adjoints, 1
	for i := len(entries) - 1; i >= 0; i-- {
		e := &entries[i]
		adjoint := adjoints[e.dst]
		if adjoint == 0 && e.op != opCall {
			continue
		}
		add := func(operand ref, partial float64) {
			if partial != 0 {
				adjoints[operand] += adjoint * partial
			}
		}
		switch e.op { // the commonest rules are spelled out
		case opAdd:
			add(e.x, 1)
			add(e.y, 1)
		case opSub:
			add(e.x, 1)
			add(e.y, -1)
		case opMul:
			add(e.x, values[e.y])
			add(e.y, values[e.x])
		case opMulAdd:
			add(e.x, values[e.y])
			add(e.z, 1)
		case opDiv:
			inverse := 1 / values[e.y]
			add(e.x, inverse)
			add(e.y, -values[e.dst]*inverse)
		case opSquare:
			add(e.x, 2*values[e.x])
		case opExp:
			add(e.x, values[e.dst])
		case opLog:
			add(e.x, 1/values[e.x])
		case opCall:
			b.Charge(0)
			r.passBackCall(e, adjoints)
		default:
			partial := table[e.op].Partial
			args := [3]Real{Const(values[e.x]), Const(values[e.y]), Const(values[e.z])}
			for k, operand := range [3]ref{e.x, e.y, e.z} {
				if e.unknown>>k&1 != 0 && partial != nil {
					add(operand, partial(b, args, Const(values[e.dst]), k).Float())
				}
			}
		}
	}
}

func (r *record) passBackCall(e *entry, adjoints []float64) {
	c, in, out := r.callOf(e)
	outAdjoint, inAdjoint := adjoints[e.dst+1:][:c.outputs], make([][]float64, len(c.in))
	if !slices.ContainsFunc(outAdjoint, func(x float64) bool { return x != 0 }) {
		return
	}
	for k, xs := range c.in {
		if !AllKnown(xs) {
			inAdjoint[k] = make([]float64, len(xs))
		}
	}
	c.routine.Backward(in, out, outAdjoint, inAdjoint)
	for k, xs := range c.in {
		for i, x := range xs {
			if !x.Known() {
				adjoints[x.id()] += inAdjoint[k][i]
			}
		}
	}
}
