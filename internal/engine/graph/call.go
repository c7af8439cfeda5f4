package graph

import (
	"hash/maphash"
	"slices"
)

// Routine is an operation on whole arrays. Each machine gets its own instance
// of each call, so Forward may keep scratch space and results for Backward.
// Neither may write to in, keep the slices, or panic on NaN.
type Routine interface {
	// Forward fills all of out. An error rejects the inputs; its text is
	// counted as the cause, so it should not quote their values.
	Forward(in [][]float64, out []float64) error
	// Backward adds to inAdjoint, which starts at 0, the derivative of
	// outAdjoint·out. inAdjoint[k] is nil if in[k] is known throughout.
	// It may be called several times after one Forward.
	Backward(in [][]float64, out, outAdjoint []float64, inAdjoint [][]float64)
}

type call struct {
	key     string
	in      [][]Real
	outputs int
	guard   Real // the call is skipped where this is 0
	create  func(Env) Routine
	cost    float64 // in nanoseconds, if it is more than its sizes suggest
	random  bool    // it draws numbers, so even known operands give no known result
	routine Routine // when eager
	// A call with no create runs Backward of the call at index forward. Its
	// operands are that call's, then its results, then their adjoints.
	forward int
}

func (c *call) eachOperand(visit func(ref)) {
	eachNode([]Real{c.guard}, visit)
	for _, xs := range c.in {
		eachNode(xs, visit)
	}
}

var keySeed = maphash.MakeSeed()

// Call returns the outputs of a routine. Calls with the same key and operands
// are made once, so the key must name everything else that the result depends
// on, such as sizes; an empty key shares nothing. Since a routine can fail, it
// runs even if its outputs are not used.
func (b *Builder) Call(key string, outputs int, create func(Env) Routine, in ...[]Real) []Real {
	return b.call(call{key: key, in: in, outputs: outputs, create: create})
}

func (b *Builder) call(c call) []Real {
	b.Charge(c.bytes())
	known := !c.random && !slices.ContainsFunc(c.in, func(xs []Real) bool { return !AllKnown(xs) })
	if b.eager || known && !b.guarded() {
		return b.callNow(c, known)
	}
	c.guard, c.in, b.random = b.guard.condition, slices.Clone(c.in), b.random || c.random
	hash := mix(maphash.String(keySeed, c.key), c.guard.bits)
	for k, xs := range c.in {
		c.in[k] = slices.Clone(xs)
		if b.guarded() {
			c.in[k] = b.gateAll(xs)
		}
		hash = hashReals(hash, c.in[k])
	}
	if c.key != "" && b.passes&Share != 0 {
		for _, id := range b.callIndex[hash] {
			old := &b.calls[b.node(id).callIndex()]
			if old.key == c.key && old.outputs == c.outputs && old.guard == c.guard && slices.EqualFunc(old.in, c.in, slices.Equal) {
				return results(id, c.outputs)
			}
		}
		if b.callIndex == nil {
			b.callIndex = map[uint64][]ref{}
		}
		b.callIndex[hash] = append(b.callIndex[hash], ref(b.nodes.size))
	}
	id := b.pushCall(c, b.classes.site)
	b.effects = append(b.effects, id)
	return results(id, c.outputs)
}

func (b *Builder) pushCall(c call, site Site) ref {
	key := classKey{site: site, op: opCall, args: [3]int32{int32(c.outputs), int32(len(c.in))}}
	id := b.push(opCall, b.classes.find(key, 0), operands{x: ref(len(b.calls))})
	b.calls = append(b.calls, c)
	key.op = opResult
	class := b.classes.find(key, 0)
	for range c.outputs {
		b.push(opResult, class, operands{x: id})
	}
	return id
}

func results(call ref, outputs int) []Real {
	out := make([]Real, outputs)
	for i := range out {
		out[i] = nodeReal(call + 1 + ref(i))
	}
	return out
}

func (b *Builder) callNow(c call, known bool) []Real {
	env := b.env
	env.kept = nil // the routine may not last
	// One without a key runs a user's function, which may print or draw.
	c.routine, b.replayable = c.create(env), b.replayable && c.key != ""
	out := make([]float64, c.outputs)
	if err := c.routine.Forward(b.numbers(c.in), out); err != nil {
		b.Abort(routineError(err, b.classes.site))
	}
	if known {
		return Consts(out)
	}
	c.in = slices.Clone(c.in)
	for k, xs := range c.in {
		c.in[k] = slices.Clone(xs)
	}
	return b.noteCall(c, out)
}

// effect adapts a function to a routine without outputs.
type effect func(in [][]float64) error

func (e effect) Forward(in [][]float64, _ []float64) error             { return e(in) }
func (effect) Backward([][]float64, []float64, []float64, [][]float64) {}

// Effect runs f on the values of in at every evaluation that reaches this
// point. Effects run in the order in which they are described. An error fails
// the evaluation.
func (b *Builder) Effect(f func(in [][]float64) error, in ...[]Real) {
	site := b.classes.site
	located := effect(func(in [][]float64) error {
		if err := f(in); err != nil {
			return routineError(err, site)
		}
		return nil
	})
	if b.eager {
		b.replayable = false
		if err := located(b.numbers(in)); err != nil {
			b.Abort(err)
		}
		return
	}
	c := call{guard: b.guard.condition, create: func(Env) Routine { return located }}
	for _, xs := range in {
		c.in = append(c.in, slices.Clone(xs))
	}
	// One class for all effects keeps them in order.
	id := b.push(opCall, b.classes.find(classKey{op: opCall, args: [3]int32{-1}}, 0), operands{x: ref(len(b.calls))})
	b.calls, b.effects = append(b.calls, c), append(b.effects, id)
}
