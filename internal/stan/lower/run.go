package lower

import (
	"fmt"
	"io"
	"slices"

	"github.com/mixwell/mixwell/internal/base/budget"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/library"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// Limits on one evaluation of a program.
const (
	MaxSteps      = 1 << 29    // rounds of loops and calls of functions
	MaxWhile      = 10_000_000 // rounds of one while loop
	MaxDepth      = 10_000     // calls under way
	MaxNesting    = 200_000    // levels of statements and expressions in the calls under way
	MaxLiveValues = 1 << 29    // numbers in the variables in scope
)

type variable struct {
	value.Value
	declaredUnder graph.Real // the condition under which it was declared
}

// frame is the state of one function call, or of the blocks.
type frame struct {
	function     *function // nil in the blocks
	recursion    recursion
	locals       []variable
	level        syntax.Level
	unnormalized bool       // whether ~ and _lupdf drop constants here
	offset       graph.Site // added to sites, so that each call of a function has its own
	result       value.Value
	returns      int // return statements run so far
	loop         loopExits
	nextArgs     []value.Value // of the tail calls so far
	inner        *frame        // of the last call that it made, for the next to reuse
}

// run is one execution of a program on one builder.
type run struct {
	*frame
	variables []variable // the frame's locals
	blocks    frame

	b       *graph.Builder
	program *Program
	model   *Model // nil outside the blocks that have parameters
	print   io.Writer

	target     []graph.Real
	density    bool // whether it is the density that is being traced
	jacobian   bool // whether the Jacobian counts toward the target
	explaining bool // stop at the first term of the target that is not finite

	call    library.Call // the builtin under way; its arguments live on stack
	callee  *builtinCall
	stack   []value.Value
	offsets map[graph.Site]graph.Site
	buffers map[bufferKey]value.Value

	steps, depth, live int
	nesting            int
	speculative        int // see speculated
	mostNodes          int // if set, the largest graph worth compiling
}

func (p *Program) newRun(b *graph.Builder, globals []variable, print io.Writer) *run {
	r := &run{b: b, program: p, print: print}
	r.blocks = frame{locals: slices.Clone(globals), level: syntax.Parameter}
	r.enter(&r.blocks)
	r.call.Builder, r.call.Evaluator = b, r
	return r
}

func (r *run) enter(f *frame) { r.frame, r.variables = f, f.locals }

// frameFor returns an empty frame for a call of f from this one. It is filled in where it is, since
// copying a frame took a third of the time of an interpreted recursion.
func (caller *frame) frameFor(f *function) *frame {
	if caller.inner == nil {
		caller.inner = &frame{}
	}
	next := caller.inner
	next.locals = slices.Grow(next.locals[:0], f.FrameSize)[:f.FrameSize] // each is set where it is declared
	next.function, next.result, next.returns, next.loop, next.nextArgs = f, value.Value{}, 0, loopExits{}, nil
	return next
}

func (r *run) at(site graph.Site) { r.b.At(r.offset + site) }

func (r *run) set(slot int, v value.Value) { r.variables[slot] = variable{v, r.b.Condition()} }

func (r *run) guarded() bool { return r.b.Condition() != graph.One }

func (r *run) pastLimit(site graph.Site, format string, args ...any) {
	r.b.Abort(&graph.Failure{Site: site, Cause: fmt.Sprintf(format, args...), Fatal: true})
}

const (
	pollBits       = 12 // log₂ of the steps between two checks of the limits
	numbersPerStep = 16
	stepSize       = numbersPerStep * graph.NumberSize
)

// step charges n steps of work, and now and then checks the limits.
func (r *run) step(site graph.Site, n int) {
	before := r.steps
	r.steps += n
	if before>>pollBits != r.steps>>pollBits {
		r.checkLimits(site)
	}
}

func (r *run) checkLimits(site graph.Site) {
	defer r.b.At(r.b.At(site))
	r.b.Charge(stepSize << pollBits)
	if r.mostNodes > 0 && r.b.Size() > r.mostNodes {
		r.b.TraceRegion(nil, r.b.Interpret)
	}
	if r.steps > MaxSteps {
		r.pastLimit(site, "one evaluation took more than %d steps, which is the limit; look for a loop or recursion that does not end", MaxSteps)
	}
}

// Reserve fails unless n more numbers fit beside the variables in scope.
func (r *run) Reserve(n int) {
	site := r.b.Site()
	if r.live+n > MaxLiveValues {
		r.pastLimit(site, "the variables would hold %d numbers, past the limit of %d", r.live+n, MaxLiveValues)
	}
	r.copying(site, n)
}

// copying charges for a value of n numbers that is about to be made.
func (r *run) copying(site graph.Site, n int) {
	if n >= numbersPerStep<<pollBits {
		r.checkLargest(site, n)
		r.b.Charge(n * graph.NumberSize)
	}
	r.step(site, n/numbersPerStep)
}

func (r *run) checkLargest(site graph.Site, n int) {
	most := budget.LargestValue()
	if n > most {
		r.pastLimit(site, "this value has %d numbers, and the limit for one is %d, an eighth of the memory; --memory-limit of serve and worker sets it", n, most)
	}
}

// weight returns how many numbers v holds. An empty row counts as one.
func weight(v value.Value) int {
	n := 1
	for _, d := range v.Dims() {
		n *= max(d, 1)
	}
	for _, item := range v.Items() {
		n += weight(item)
	}
	return n
}

// AddJacobian adds to the target unless the Jacobian is left out.
func (r *run) AddJacobian(x graph.Real) {
	if r.jacobian {
		r.addTarget(x)
	}
}

func (r *run) addTarget(x graph.Real) {
	x = r.b.Merge(r.b.Condition(), x, graph.Zero)
	if x != graph.Zero {
		r.target = append(graph.Doubled(r.target, 1), x)
	}
}

// total returns the target so far.
func (r *run) total() graph.Real {
	// The sum outlives any branch under way, so it must not pass its gates.
	guard := r.b.Within(graph.One)
	sum := r.b.Sum(r.target)
	r.b.Restore(guard)
	return sum
}

// block runs one of the program's blocks and checks its variables' constraints.
func (r *run) block(kind syntax.BlockKind) {
	runAll(r, r.program.blocks[kind])
	for _, d := range r.program.variables[kind] {
		if d.typ.constrained {
			r.at(d.site)
			r.validate(r.shape(d.typ, d.name), r.variables[d.slot].Value, d.name)
		}
	}
}

// merge returns yes where condition holds and no elsewhere.
func (r *run) merge(condition graph.Real, yes, no value.Value) value.Value {
	if !value.SameShape(yes, no) {
		r.b.Interpret()
	}
	r.Reserve(weight(no))
	merged := no.Clone()
	r.store(&merged, nil, yes, condition)
	return merged
}
