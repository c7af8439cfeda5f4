package lower

import (
	"strings"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// Tracing follows both sides of a branch on a parameter, so a bisection that calls
// itself on either side would double with each level. A function that returns its
// own call is therefore traced as a loop (Steele 1977): the call notes its arguments,
// as chosen by the branch, and continues with the next round. The interpreter recurses.

// markTailCalls notes the returns within s that give a call of f, outside any loop.
func (p *Program) markTailCalls(f *function, s syntax.Stmt) {
	switch s := s.(type) {
	case *syntax.Block:
		for _, inner := range s.Stmts {
			p.markTailCalls(f, inner)
		}
	case *syntax.If:
		p.markTailCalls(f, s.Then)
		p.markTailCalls(f, s.Else)
	case *syntax.Return:
		// What a density drops depends on which arguments are parameters, call by call.
		if isTailCall(f, s.Value) && !f.density && !strings.HasSuffix(f.Name, "_lp") {
			p.tailCalls[s], f.loops = f, true
		}
	}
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
	args := p.expressions(call.Args)
	recurse := returning(stackedCall(p.callee(call), args), site)
	return func(r *run) bool {
		if r.b.Interpreting() {
			return recurse(r)
		}
		values := r.evaluate(args)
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
		r.nextArgs, r.level = values, r.level|syntax.FrameLevel(r.level, call.Args)
		r.loop.continued = r.b.Or(r.loop.continued, r.b.Condition())
		return false
	}
}

// runAsLoop runs the body of f until no tail call is left.
func (r *run) runAsLoop(f *function, site graph.Site) {
	r.repeat(site, f.body, true, func(round int) graph.Real {
		r.checkDepth(f, site, r.depth+round)
		called := round == 0 || r.nextArgs != nil
		for i, arg := range r.nextArgs {
			r.variables[i].Value = arg
		}
		r.nextArgs = nil
		return graph.Bool(called)
	})
}
