package lower

import (
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/library"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// applied calls a function on arguments that are already evaluated.
type applied func(r *run, args []value.Value) value.Value

func (p *Program) callExpression(e *syntax.Call) expression {
	if reducesSlices(e) {
		return p.reductionOfSlices(e)
	}
	if e.User == nil && len(e.Args) > 0 && len(e.Args) <= 2 && !slices.ContainsFunc(e.Args, isContainer) {
		f := e.Builtin.Impl.(*library.Builtin).Scalar
		if f != nil {
			return p.scalarCall(f, e)
		}
	}
	args := p.operands(e.Args)
	return stackedCall(p.callee(e), args)
}

// stackedCall evaluates the arguments onto the run's stack, which allocates nothing.
func stackedCall(apply applied, args []operand) expression {
	return func(r *run) value.Value {
		base := len(r.stack)
		for i := range args {
			v, ready := args[i].peek(r)
			if !ready {
				v = args[i].evaluate(r)
			}
			r.stack = append(r.stack, v)
		}
		result := apply(r, r.stack[base:])
		r.stack = r.stack[:base]
		return result
	}
}

func isContainer(e syntax.Expr) bool {
	t := e.Info().Type
	return !t.Is(types.Int) && !t.Is(types.Real)
}

func (p *Program) scalarCall(f func(b *graph.Builder, x, y graph.Real) graph.Real, e *syntax.Call) expression {
	args := append(p.operands(e.Args), operand{slot: literal}) // a second that is missing is 0
	left, right, site := &args[0], &args[1], p.site(e.Span)
	return func(r *run) value.Value {
		x, ready := left.peek(r)
		if !ready {
			x = left.evaluate(r)
		}
		y, ready := right.peek(r)
		if !ready {
			y = right.evaluate(r)
		}
		r.at(site)
		return value.Scalar(f(r.b, x.Real(), y.Real()))
	}
}

func (p *Program) callee(e *syntax.Call) applied {
	site := p.site(e.Span)
	if e.User == nil {
		return p.builtin(e, site).apply
	}
	f, levels := p.function(e.User), syntax.Levels(e.Args)
	return func(r *run, args []value.Value) value.Value {
		unnormalized := r.unnormalized && (e.Unnormalized || !f.density)
		level := syntax.FrameLevel(r.level, levels)
		// The graph could not keep the prints of an interpreted function in order with the others.
		if r.b.Interpreting() || !f.scalarResult || strings.HasSuffix(f.Name, "_lp") || r.print != nil && p.prints {
			return r.invoke(f, site, args, level, unnormalized)
		}
		var result value.Value
		if !r.b.TraceRegion(f, func() { result = r.invoke(f, site, args, level, unnormalized) }) {
			result = r.invokeInterpreted(f, site, args, level, unnormalized)
		}
		return result
	}
}

// invokeInterpreted is invoke for a function that cannot be traced.
func (r *run) invokeInterpreted(f *function, site graph.Site, args []value.Value, level syntax.Level, unnormalized bool) value.Value {
	r.wasted(weight(value.Tuple(args)) / 8) // each call copies its arguments
	unknowns, with := value.Unknowns(args)
	program, depth, nesting := r.program, r.depth, r.nesting
	r.at(site)
	return value.Scalar(r.b.CallInterpreted(func(b *graph.Builder, in []graph.Real) graph.Real {
		inner := program.idleRun(b)
		inner.depth, inner.nesting = depth, nesting
		result := inner.invoke(f, site, with(in), level, unnormalized).Real()
		program.idle.Put(inner) // not after a failure, which leaves calls under way
		return result
	}, unknowns, strings.HasSuffix(f.Name, "_rng")))
}

// idleRun is newRun, with the stacks and buffers of an earlier run if there is one.
func (p *Program) idleRun(b *graph.Builder) *run {
	r, ok := p.idle.Get().(*run)
	if !ok {
		return p.newRun(b, nil, nil)
	}
	r.b, r.call.Builder, r.steps = b, b, 0
	return r
}

type builtinCall struct {
	*syntax.Call
	run   func(*library.Call) value.Value
	types []types.Type
	site  graph.Site
}

func (p *Program) builtin(e *syntax.Call, site graph.Site) *builtinCall {
	c := &builtinCall{Call: e, run: e.Builtin.Impl.(*library.Builtin).Run, site: site}
	for _, arg := range e.Args {
		c.types = append(c.types, arg.Info().Type)
	}
	return c
}

func (c *builtinCall) apply(r *run, args []value.Value) value.Value {
	call := &r.call
	call.Name, call.Args, call.Types, call.Result = c.Name, args, c.types, c.Type
	call.Unnormalized, call.Parameters = c.Unnormalized && r.unnormalized, 0
	for i, arg := range c.Args {
		if arg.Info().Level&r.level != 0 {
			call.Parameters |= 1 << min(i, 63)
		}
	}
	r.callee = c
	r.at(c.site)
	result := c.run(call)
	if !result.IsScalar() {
		n := weight(result)
		r.checkLargest(c.site, n)
		r.step(c.site, n/numbersPerStep)
	}
	return result
}

// Function returns the user's function that is argument i of the builtin under way.
func (r *run) Function(i int, parameter func(k int) bool) library.Function {
	ref := r.callee.Args[i].(*syntax.FunctionRef)
	program, f, site, print := r.program, r.program.functions[ref.Function], r.offset+r.callee.site, r.print
	level, unnormalized, depth, nesting := syntax.Parameter, r.unnormalized && ref.Unnormalized, r.depth, r.nesting
	outer, notes := r.b, r.call.Notes
	for k := range f.Params {
		if parameter(k) {
			level |= syntax.ArgumentLevel(k)
		}
	}
	return func(b *graph.Builder, args []value.Value) value.Value {
		inner := program.newRun(b, nil, print)
		if b == outer {
			inner.call.Notes = notes
		}
		inner.depth, inner.nesting = depth+20, nesting+100 // a call through a builtin takes that much more stack
		return inner.invoke(f, site, args, level, unnormalized)
	}
}

type function struct {
	*syntax.Function
	site                  graph.Site
	body                  statement
	density, scalarResult bool
	loops                 bool // it has tail calls
	chains                bool // it returns a scalar, and calls itself at most once in each call
	// recursive is set on at least one function of each cycle of calls.
	recursive bool
	// nesting is the depth of its body, which decides how much stack a call takes.
	nesting int
}

func (p *Program) function(f *syntax.Function) *function {
	compiled := p.functions[f]
	if compiled == nil {
		isDensity := func(suffix string) bool { return strings.HasSuffix(f.Name, suffix) }
		compiled = &function{Function: f, site: p.site(f.Span), density: slices.ContainsFunc([]string{"_lpdf", "_lpmf", "_log"}, isDensity)}
		compiled.scalarResult = f.Signature.Result.Is(types.Real) || f.Signature.Result.Is(types.Int)
		p.functions[f] = compiled // first, for recursion
		p.markTailCalls(compiled, f.Body, nil)
		compiled.chains = compiled.scalarResult && callsItselfOnce(f)
	}
	switch {
	case compiled.body != nil:
	case compiled.nesting > 0, p.nesting > MaxNesting/4: // under way, or left until the stack is shorter
		compiled.recursive = true
	default:
		outer := p.deepest
		compiled.nesting, p.deepest = 1, p.nesting
		compiled.body = p.statement(f.Body)
		compiled.nesting, p.deepest = p.deepest-p.nesting, outer
	}
	return compiled
}

// descend notes one more level of the tree that is being compiled.
func (p *Program) descend() {
	p.nesting++
	p.deepest = max(p.deepest, p.nesting)
}

func (p *Program) ascend() { p.nesting-- }

func (r *run) invoke(f *function, site graph.Site, args []value.Value, level syntax.Level, unnormalized bool) value.Value {
	r.step(site, 1+f.FrameSize/numbersPerStep)
	caller, callee := r.frame, r.frameFor(f)
	recursion := &callee.recursion
	if !r.deepen(f, recursion) {
		return value.Scalar(graph.One) // never used, since reaching this point fails the run
	}
	r.depth++
	r.checkDepth(f, site, r.depth)
	r.nesting += f.nesting
	if r.nesting > MaxNesting {
		r.pastLimit(site, "the statements and expressions in the calls of %s under way are nested more than %d deep, which is the limit", f.Name, MaxNesting)
	}
	guard, size := r.b.Guard(), r.b.Size()
	callee.level, callee.unnormalized, callee.offset = level, unnormalized, r.offsetOf(site)
	for i, arg := range args {
		callee.locals[i] = variable{Value: arg}
	}
	r.enter(callee)
	if f.loops && !r.b.Interpreting() {
		r.runAsLoop(f, site)
	} else {
		f.body(r)
	}
	if r.returns == 0 && f.Signature.Result.Kind != types.Void {
		r.b.At(site)
		r.b.Fail("%s ended without returning a value", f.Name)
	}
	result := r.result
	r.enter(caller)
	r.b.Restore(guard)
	switch {
	case f.chains && recursion.doubtful == freeSpeculation:
		r.unrolled(size)
	case f.recursive && r.guarded() && !f.chains && (!f.loops || recursion.depth > 0):
		r.speculated(size)
	}
	r.depth, r.nesting = r.depth-1, r.nesting-f.nesting
	return result
}

func (r *run) checkDepth(f *function, site graph.Site, depth int) {
	if depth > MaxDepth {
		r.pastLimit(site, "calls of %s are nested more than %d deep, which is the limit; look for a recursion that does not end", f.Name, MaxDepth)
	}
}

// offsetOf returns the offset for the sites of a function called at site.
// Sharing sites between calls would make one call seem to depend on itself.
func (r *run) offsetOf(site graph.Site) graph.Site {
	const most = 4096
	if r.b.Interpreting() {
		return 0
	}
	site += r.offset
	offset, ok := r.offsets[site]
	if !ok {
		next := (len(r.offsets) + 1) * len(r.program.spans)
		if len(r.offsets) >= most || next > math.MaxInt32/4 {
			return r.offset
		}
		if r.offsets == nil {
			r.offsets = map[graph.Site]graph.Site{}
		}
		offset = graph.Site(next)
		r.offsets[site] = offset
	}
	return offset
}
