package graph

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/mixwell/mixwell/internal/base/budget"
)

// Env is what one evaluation may use besides its inputs.
type Env struct {
	Context context.Context // may be nil for [Evaluate], which is then never stopped or refused memory
	Rand    *rand.Rand      // for random operations; may be nil if there are none

	tally *loopTally // set while the interpreter stands in for an unrolled plan
	kept  *int       // how many entries the machine's interpreters keep for replay, if they may
}

// Builder records a computation. It is not safe for concurrent use.
type Builder struct {
	// WideIntegers lets a random count pass the range of Stan's int.
	WideIntegers bool

	nodes          paged[node]
	constants      paged[float64]
	recent         [16]ref   // constants that may soon recur, by hash
	terms          termStore // of the linear nodes
	open           termList  // of the one being made
	rules          []rule
	tables         [][]Real
	exact          []ref  // values that feed a jump, and are not yet marked
	differentiated []Real // the values whose gradients were taken
	effects        []ref  // checks and calls that run whether or not their value is used

	inputs int // the first nodes
	env    Env
	eager  bool // the interpreter: see record.go
	record
	recentUnary   [32]int32 // entries, by hash
	replayable    bool      // the record holds all that decided it; see replay.go
	sweepAdjoints []float64 // by value of a record
	passes        Passes
	careful       bool // see careful.go

	rounds           int          // how far to unroll a loop of unknown length
	cutLoops         int          // how many of them were cut short
	loops            map[Site]int // for each such loop, the rounds that come before the first in doubt
	loopRegions      []any        // and the regions that hold them
	unrolled, random bool         // whether there is such a loop, and a random operation

	region      any // the innermost under way; see region.go
	untraceable []any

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

// reset starts an eager builder on new inputs, keeping its memory.
func (b *Builder) reset(in []float64, replayable bool) {
	clear(b.calls)
	b.record = record{b.entries[:0], append(append(b.values[:0], 0), in...), b.calls[:0]}
	b.replayable, b.WideIntegers, b.differentiated, b.classes.site = replayable, false, b.differentiated[:0], 0
	b.open.reset()
	clear(b.recentUnary[:])
}

// Env returns the environment of the evaluation or compilation under way.
func (b *Builder) Env() Env { return b.env }

// Interpreting reports whether values are computed as they are described, so
// that [Builder.Need] always succeeds.
func (b *Builder) Interpreting() bool { return b.eager }

// Size returns the number of nodes so far. The interpreter makes none.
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
	value := b.number(x)
	if b.replayable {
		b.note(opMax, value, x, x, Zero)
		b.entries[len(b.entries)-1].pinned = true
	}
	return value
}

// Apply returns op of up to three arguments.
func (b *Builder) Apply(op Op, args ...Real) Real {
	var a [3]Real
	copy(a[:], args)
	draw := table[op].Draw
	if draw != nil {
		if b.eager {
			b.replayable = false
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
		if y == Zero && z == Zero && d.Partial != nil {
			return b.noteUnary(op, x)
		}
		v := d.Eval(b.number(x), b.number(y), b.number(z))
		if d.Partial == nil {
			return b.pin(op, v, x, y, z)
		}
		return b.note(op, v, x, y, z)
	}
	if b.guarded() {
		if d.Partial == nil {
			return b.share(op, x, y, z) // nothing flows back through it
		}
		if hasFiniteSlopes(op, y) {
			return b.deferGate(b.share(op, x, y, z), x, y)
		}
		x, y, z = b.gate(x), b.gate(y), b.gate(z)
	}
	return b.share(op, x, y, z)
}

// emit appends a node without looking for an equal one.
func (b *Builder) emit(op Op, x, y, z Real) Real {
	id, n := b.newNode(op)
	n.x, n.y, n.z = b.ref(x), b.ref(y), b.ref(z)
	n.class = b.classOf(op, n.x, n.y, n.z)
	return nodeReal(id)
}

// newNode appends a node, to be filled in where it is: copying one that was just put together stalls the processor.
func (b *Builder) newNode(op Op) (ref, *node) {
	if b.nodes.full() {
		b.checkSize(b.nodes.size, MaxNodes, "operations")
		b.Charge(nodeSize << pageBits)
	}
	id := ref(b.nodes.push(node{}))
	n := b.node(id)
	n.op = op
	return id, n
}

func (b *Builder) push(op Op, class int32, o operands) ref {
	id, n := b.newNode(op)
	n.operands, n.class = o, class
	return id
}

func (b *Builder) node(id ref) *node { return b.nodes.at(int32(id)) }

func (b *Builder) constant(r ref) float64 { return *b.constants.at(int32(^r)) }

func (b *Builder) ref(x Real) ref {
	switch {
	case x == Zero:
		return zeroRef
	case !x.Known():
		return x.id()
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
