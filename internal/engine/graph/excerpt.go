package graph

import "unsafe"

// Excerpt is a copy of some values of a trace, with all that they are computed
// from. It outlives its builder, and can be replayed on others with other inputs.
// Its values are Reals that mean nothing to any builder.
type Excerpt struct {
	steps []excerptStep
	calls int
}

type excerptStep struct {
	op      Op
	site    Site
	index   int    // of an input, or of a result among its call's
	args    []Real // a sum's end with its intercept
	weights []Real
	call    *call
}

// Size returns the number of operations.
func (e *Excerpt) Size() int { return len(e.steps) }

// HasCalls reports whether any of the operations is a [Routine].
func (e *Excerpt) HasCalls() bool { return e.calls > 0 }

// Copier makes an excerpt of a trace that has not been differentiated yet.
type Copier struct {
	*Excerpt
	b     *Builder
	admit func(input int) bool
	// places is by node: one more than its step, 0 if it has none yet, or uncopiable.
	places []int32
}

const uncopiable = -1

// NewCopier begins an excerpt. admit is asked before each input is copied, and
// may itself copy other values first.
func (b *Builder) NewCopier(admit func(input int) bool) *Copier {
	return &Copier{Excerpt: &Excerpt{}, b: b, admit: admit}
}

// Copy returns x as a value of the excerpt. It fails if x needs an input that is
// not admitted, or anything that is not a plain function of the inputs.
func (c *Copier) Copy(x Real) (_ Real, ok bool) {
	if x.Known() {
		return x, true
	}
	c.places = append(c.places, make([]int32, c.b.nodes.size-len(c.places))...)
	id := x.id()
	if c.places[id] == 0 {
		c.copyNode(id)
	}
	return nodeReal(ref(c.places[id] - 1)), c.places[id] > 0
}

func (c *Copier) copyNode(id ref) {
	b, n := c.b, *c.b.node(id)
	step, ok := excerptStep{op: n.op, site: b.classes.all[n.class].site}, true
	copyAll := func(xs []Real) []Real {
		copies := make([]Real, len(xs))
		for i := 0; ok && i < len(xs); i++ {
			copies[i], ok = c.Copy(xs[i])
			if !ok && c.places[xs[i].id()] == uncopiable {
				c.places[id] = uncopiable
			}
		}
		return copies
	}
	switch {
	case n.op == opInput:
		step.index, ok = int(id), c.admit(int(id))
	case !b.isReplayable(&n):
		c.places[id] = uncopiable
		return
	case n.op == opLinear:
		terms, weights := b.sumParts(&n)
		step.args, step.weights = copyAll(terms), weights
	case n.op == opResult:
		step.index, step.args = int(id-n.resultOf()-1), copyAll([]Real{nodeReal(n.resultOf())})
	case n.op == opCall:
		original := b.calls[n.callIndex()]
		step.call = &call{key: original.key, outputs: original.outputs, create: original.create}
		for _, xs := range original.in {
			step.call.in = append(step.call.in, copyAll(xs))
		}
	default:
		step.args = copyAll([]Real{b.real(n.x), b.real(n.y), b.real(n.z)})
	}
	if !ok || c.places[id] != 0 { // admit may have copied it meanwhile
		return
	}
	if step.call != nil {
		c.calls++
	}
	b.Charge(int(unsafe.Sizeof(step)) + 2*NumberSize*len(step.args))
	c.steps = append(c.steps, step)
	c.places[id] = int32(len(c.steps))
}

// isReplayable leaves out what needs more of the builder than its operands. A
// select may end a loop that was unrolled too few times, which only a check would tell.
func (b *Builder) isReplayable(n *node) bool {
	switch n.op {
	case opLookup:
		return false
	case opSelect:
		return !b.unrolled
	case opCall:
		return b.calls[n.callIndex()].guard == One
	}
	return table[n.op].Draw == nil
}

// sumParts returns a linear node as the operands of a Dot.
func (b *Builder) sumParts(n *node) (terms, weights []Real) {
	refs, factors := b.linearTerms(n)
	for i, t := range refs {
		terms, weights = append(terms, nodeReal(t)), append(weights, Const(factors[i]))
	}
	return append(terms, b.real(n.intercept())), append(weights, One)
}

// Replay returns a function that gives each value of the excerpt on b. An input
// is read when it is first needed, so the caller may fill in as it goes.
func (e *Excerpt) Replay(b *Builder, in []Real) (value func(Real) Real) {
	made := make([][]Real, len(e.steps))
	all := func(xs []Real) []Real {
		values := make([]Real, len(xs))
		for i, x := range xs {
			values[i] = value(x)
		}
		return values
	}
	value = func(x Real) Real {
		if x.Known() {
			return x
		}
		if made[x.id()] != nil {
			return made[x.id()][0]
		}
		step := &e.steps[x.id()]
		args := all(step.args)
		defer b.At(b.At(step.site))
		var out []Real
		switch step.op {
		case opInput:
			out = []Real{in[step.index]}
		case opLinear:
			out = []Real{b.Dot(step.weights, args)}
		case opSelect:
			out = []Real{b.Select(args[0], args[1], args[2])}
		case opResult:
			out = made[step.args[0].id()][step.index:]
		case opCall:
			var operands [][]Real
			for _, xs := range step.call.in {
				operands = append(operands, all(xs))
			}
			out = b.Call(step.call.key, step.call.outputs, step.call.create, operands...)
		default:
			out = []Real{b.Apply(step.op, args...)}
		}
		made[x.id()] = out
		return out[0]
	}
	return value
}
