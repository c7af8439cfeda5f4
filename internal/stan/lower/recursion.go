package lower

import (
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// Tracing follows both sides of a branch on a parameter, so a bisection that calls
// itself on either side would double with each level. A function that returns its
// own call is therefore traced as a loop (Steele 1977): the call notes its arguments,
// as chosen by the branch, and continues with the next round. The interpreter recurses.

// markTailCalls notes the statements within s, and outside any loop, that return a call of f. If s is
// followed by the return of the variable result, an assignment to that at the end of s counts too.
func (p *Program) markTailCalls(f *function, s syntax.Stmt, result *syntax.Symbol) {
	var e syntax.Expr
	switch s := s.(type) {
	case *syntax.Block:
		for _, inner := range slices.Backward(s.Stmts) {
			p.markTailCalls(f, inner, result)
			result = nil
			if last, ok := inner.(*syntax.Return); ok && f.scalarResult {
				result = symbolOf(last.Value)
			}
		}
	case *syntax.If:
		p.markTailCalls(f, s.Then, result)
		p.markTailCalls(f, s.Else, result)
	case *syntax.Return:
		e = s.Value
	case *syntax.Assign:
		if result != nil && symbolOf(s.Target) == result {
			e = s.Value
		}
	}
	// What a density drops depends on which arguments are parameters, call by call.
	if isTailCall(f, e) && !f.density && !strings.HasSuffix(f.Name, "_lp") {
		p.tailCalls[s], f.loops = tailCall{f, e}, true
	}
}

// tailCall is the value that a statement returns from a function.
type tailCall struct {
	*function
	value syntax.Expr
}

func symbolOf(e syntax.Expr) *syntax.Symbol {
	if id, ok := e.(*syntax.Ident); ok {
		return id.Symbol
	}
	return nil
}

func isTailCall(f *function, e syntax.Expr) bool {
	if choice, ok := e.(*syntax.Conditional); ok {
		return isTailCall(f, choice.Then) || isTailCall(f, choice.Else)
	}
	call, ok := e.(*syntax.Call)
	return ok && call.User == f.Function
}

// tailReturn compiles `return e` in f, where e may be a call of f or a choice that holds one.
func (p *Program) tailReturn(f *function, e syntax.Expr, site graph.Site) statement {
	if !isTailCall(f, e) {
		return returning(p.expression(e), site)
	}
	if choice, ok := e.(*syntax.Conditional); ok {
		p.descend()
		defer p.ascend()
		return branching(p.condition(choice.Cond), p.tailReturn(f, choice.Then, site), p.tailReturn(f, choice.Else, site), p.site(choice.Span))
	}
	call := e.(*syntax.Call)
	args, levels := p.operands(call.Args), syntax.Levels(call.Args)
	recurse := returning(stackedCall(p.callee(call), args), site)
	return func(r *run) bool {
		if r.b.Interpreting() {
			return recurse(r)
		}
		values := lists.Map(args, func(arg operand) value.Value { return arg.evaluate(r) })
		r.at(site)
		for i, v := range values {
			switch {
			case r.nextArgs != nil && v != r.nextArgs[i]:
				values[i] = r.merge(r.b.Condition(), v, r.nextArgs[i])
			case v != r.variables[i].Value: // an argument that is passed on cannot change
				r.Reserve(weight(v))
				values[i] = v.Clone()
			}
		}
		r.nextArgs, r.level = values, r.level|syntax.FrameLevel(r.level, levels)
		r.loop.continued = r.b.Or(r.loop.continued, r.b.Condition())
		return false
	}
}

// callsItselfOnce reports whether f calls itself in one place, which is not in a loop.
func callsItselfOnce(f *syntax.Function) bool {
	count := 0
	var visit func(s syntax.Stmt, times int)
	visit = func(s syntax.Stmt, times int) {
		switch s.(type) {
		case *syntax.For, *syntax.Foreach, *syntax.While:
			times = 2
		}
		exprs, inner := syntax.Parts(s)
		for _, e := range exprs {
			syntax.WalkExpr(e, func(e syntax.Expr) {
				if call, ok := e.(*syntax.Call); ok && call.User == f {
					count += times
				}
			})
		}
		for _, s := range inner {
			visit(s, times)
		}
	}
	visit(f.Body, 1)
	return count == 1
}

// recursion is how a call lies in a chain of calls of one function.
type recursion struct {
	depth, doubtful int        // the calls before it, and those that may not be reached
	entered         graph.Real // the condition under which it began
}

// deepen sets the recursion of a call of f from the running frame, and reports whether to run it. A function
// that calls itself in one place is a loop too, whose doubtful rounds are unrolled as far as the builder asks.
func (r *run) deepen(f *function, next *recursion) bool {
	next.depth, next.doubtful, next.entered = 0, 0, r.b.Condition()
	if r.function != f {
		return true
	}
	next.depth, next.doubtful = r.recursion.depth+1, r.recursion.doubtful
	r.b.Looped(f.site, next.depth+1)
	if !f.chains || next.entered == r.recursion.entered {
		return true
	}
	next.doubtful++
	return r.b.Unroll(f.site, next.depth, next.doubtful-1)
}

// runAsLoop runs the body of f until no tail call is left.
func (r *run) runAsLoop(f *function, site graph.Site) {
	r.repeat(f.site, f.body, true, func(round int) graph.Real {
		r.checkDepth(f, site, r.depth+round)
		called := round == 0 || r.nextArgs != nil
		for i, arg := range r.nextArgs {
			r.variables[i].Value = arg
		}
		r.nextArgs = nil
		return graph.Bool(called)
	})
}
