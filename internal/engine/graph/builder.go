package graph

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime/debug"

	"github.com/mixwell/mixwell/internal/base/budget"
)

// ref is a node's index or, when negative, the complement of an index into the
// builder's constants.
type ref int32

const zeroRef = ^ref(0)

type node struct {
	args    [3]ref
	class   int32
	op      Op
	flags   uint8
	repeats uint8 // how often it was asked for again, up to 255
}

const (
	flagOpen        = 1 << iota // made without gating its arguments; see guard.go
	flagFinite                  // already checked to be finite
	flagNumber                  // already checked not to be NaN
	flagKept                    // not to be merged into the sums that read it
	flagScaled                  // multiplied by data
	flagCoefficient             // multiplied by several different data
	flagReadOnce                // set by compact
	flagFused                   // a product that a sum computes, or such a sum; see fuse.go
)

// Env is what one evaluation may use besides its inputs.
type Env struct {
	Context context.Context // may be nil for [Evaluate], which is then never stopped or refused memory
	Rand    *rand.Rand      // for random operations; may be nil if there are none
}

// Builder records a computation. It is not safe for concurrent use.
type Builder struct {
	nodes          paged[node]
	constants      paged[float64]
	recent         [16]ref   // constants that may soon recur, by hash
	terms          termStore // of the linear nodes
	open           termList  // of the one being made
	calls          []call
	rules          []rule
	tables         [][]Real
	exact          []ref  // values that feed a jump, and are not yet marked
	differentiated []Real // the values whose gradients were taken
	effects        []ref  // checks and calls that run whether or not their value is used

	env     Env
	eager   bool      // the interpreter: every node has its value at once
	values  []float64 // by node, when eager
	passes  Passes
	careful bool // see careful.go

	rounds           int  // how far to unroll a loop of unknown length
	unrolled, random bool // whether there is such a loop, and a random operation

	meter      budget.Meter
	worked     int // see work
	lookupWork int

	guard     Guard
	classes   classTable
	shared    sharing
	ruleIndex map[rule]ref
	callIndex map[uint64][]ref
	adjoints  adjoints
	carried   map[ref]carry // by total
}

func newBuilder(env Env, eager bool, passes Passes) *Builder {
	b := &Builder{env: env, eager: eager, careful: eager, passes: passes, guard: Guard{condition: One}}
	b.constants.push(0)
	return b
}

// reset empties an eager builder, keeping its memory.
func (b *Builder) reset() {
	b.nodes.size, b.constants.size, b.values, b.calls = 0, 1, b.values[:0], b.calls[:0]
	b.terms.reset()
	b.open.reset()
}

// Env returns the environment of the evaluation or compilation under way.
func (b *Builder) Env() Env { return b.env }

// Interpreting reports whether values are computed as they are described, so
// that [Builder.Need] always succeeds.
func (b *Builder) Interpreting() bool { return b.eager }

// Size returns the number of nodes so far.
func (b *Builder) Size() int { return b.nodes.size }

// Need returns the value of x, for control flow only: no derivative passes
// through it. If x is not known, compilation gives way to the interpreter.
func (b *Builder) Need(x Real) float64 {
	switch {
	case x.Known():
		return x.Float()
	case !b.eager:
		b.Interpret()
	}
	return b.values[x.id()]
}

// Apply returns op of up to three arguments.
func (b *Builder) Apply(op Op, args ...Real) Real {
	var a [3]Real
	copy(a[:], args)
	if draw := table[op].Draw; draw != nil {
		if b.eager {
			return Const(draw(b.env.Rand, b.Need(a[0]), b.Need(a[1]), b.Need(a[2])))
		}
		b.random = true
		return b.emit(op, a[0], a[1], a[2])
	}
	return b.apply(op, a[0], a[1], a[2])
}

func (b *Builder) apply(op Op, x, y, z Real) Real {
	d := &table[op]
	if x.Known() && y.Known() && z.Known() {
		b.work(1)
		return Const(d.Eval(x.Float(), y.Float(), z.Float()))
	}
	if b.eager {
		v := d.Eval(b.Need(x), b.Need(y), b.Need(z))
		if d.Partial == nil {
			return Const(v)
		}
		return b.record(node{op: op, args: [3]ref{b.ref(x), b.ref(y), b.ref(z)}}, v)
	}
	if b.guarded() {
		if d.Partial == nil {
			return b.share(op, x, y, z) // nothing flows back through it
		}
		x, y, z = b.gate(x), b.gate(y), b.gate(z)
	}
	return b.share(op, x, y, z)
}

// emit appends a node without looking for an equal one.
func (b *Builder) emit(op Op, x, y, z Real) Real {
	n := node{op: op, args: [3]ref{b.ref(x), b.ref(y), b.ref(z)}}
	n.class = b.classOf(op, n.args)
	return nodeReal(b.push(n))
}

// record appends a node with its value to an eager builder.
func (b *Builder) record(n node, value float64) Real {
	b.values = append(b.values, value)
	return nodeReal(b.push(n))
}

func (b *Builder) push(n node) ref {
	if b.nodes.full() {
		b.checkSize(b.nodes.size, MaxNodes, "operations")
		b.Charge(nodeSize << pageBits)
	}
	return ref(b.nodes.push(n))
}

func (b *Builder) node(id ref) *node { return b.nodes.at(int32(id)) }

func (b *Builder) constant(r ref) float64 { return *b.constants.at(int32(^r)) }

// bulk is the size of the graph in nodes, with the terms of sums counted in.
func (b *Builder) bulk() int { return b.nodes.size + b.terms.size/4 }

// collectGarbage frees what one stage of a large compilation left behind before
// the next allocates as much again, and charges for that. A graph holds few
// pointers, so it is quick.
func (b *Builder) collectGarbage() {
	if !b.eager && b.bulk() > 1<<18 {
		debug.FreeOSMemory()
		b.Charge(b.nodes.size*nodeSize/2 + b.terms.size*termSize)
	}
}

func (b *Builder) ref(x Real) ref {
	switch {
	case x == Zero:
		return zeroRef
	case !x.Known():
		return x.id()
	case b.eager:
		return ^ref(b.constants.push(x.Float()))
	}
	r := &b.recent[x.bits*0x9e3779b97f4a7c15>>60]
	if *r == 0 || b.real(*r) != x {
		*r = ^ref(b.constants.push(x.Float()))
	}
	return *r
}

func (b *Builder) real(r ref) Real {
	if r < 0 {
		return Real{math.Float64bits(b.constant(r))}
	}
	return nodeReal(r)
}

// operands calls visit for each node that the node id reads.
func (b *Builder) operands(id ref, visit func(ref)) {
	n := b.node(id)
	switch n.op {
	case opInput:
	case opLinear:
		terms, _ := b.linearTerms(n)
		for _, t := range terms {
			if n.flags&flagFused != 0 && b.isFused(t) {
				b.operands(t, visit)
			} else {
				visit(t)
			}
		}
	case opCall:
		b.calls[n.args[0]].operands(visit)
	case opCheck, opResult:
		if n.args[0] >= 0 {
			visit(n.args[0])
		}
	default:
		for _, a := range n.args {
			if a >= 0 {
				visit(a)
			}
		}
	}
}

// countUses returns, for each node, how often the roots, the effects and the
// nodes that they need read it. A count of 0 marks a dead node.
func (b *Builder) countUses(roots []Real) []int32 {
	uses := make([]int32, b.nodes.size)
	use := func(id ref) { uses[id]++ }
	for _, r := range roots {
		if !r.Known() {
			use(r.id())
		}
	}
	for _, e := range b.effects {
		use(e)
	}
	for id := b.nodes.size - 1; id >= 0; id-- {
		b.poll(id)
		if uses[id] > 0 {
			b.operands(ref(id), use)
		}
	}
	return uses
}
