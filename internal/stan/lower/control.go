package lower

import (
	"fmt"

	"github.com/mixwell/mixwell/internal/graph"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// A statement reports whether the next one can be reached.
//
// An if on an unknown value runs both sides, each under its condition. A break,
// continue or return there notes the condition under which it was reached, and
// what follows runs under the remainder.
type statement func(r *run) (onward bool)

// loopExits holds the conditions under which the innermost loop was left, and
// its current round cut short.
type loopExits struct{ broken, continued graph.Real }

func (p *Program) statement(s syntax.Stmt) statement {
	switch s := s.(type) {
	case nil:
		return func(*run) bool { return true }
	case *syntax.Decl:
		return p.declaration(s).run
	case *syntax.Assign:
		return p.assignment(s)
	case *syntax.Tilde:
		return p.tilde(s)
	case *syntax.Increment:
		return p.increment(s)
	case *syntax.CallStmt:
		call := p.expression(s.Call)
		return func(r *run) bool { call(r); return true }
	case *syntax.Print:
		return p.printStatement(s)
	case *syntax.Block:
		return p.blockStatement(s)
	case *syntax.If:
		return p.ifStatement(s)
	case *syntax.For:
		return p.forStatement(s)
	case *syntax.Foreach:
		return p.foreachStatement(s)
	case *syntax.While:
		return p.whileStatement(s)
	case *syntax.Break:
		return func(r *run) bool { r.loop.broken = r.b.Or(r.loop.broken, r.b.Condition()); return false }
	case *syntax.Continue:
		return func(r *run) bool { r.loop.continued = r.b.Or(r.loop.continued, r.b.Condition()); return false }
	case *syntax.Return:
		return p.returnStatement(s)
	}
	panic(fmt.Sprintf("lower: unknown statement %T", s))
}

func runAll(r *run, statements []statement) bool {
	for _, s := range statements {
		if !s(r) {
			return false
		}
	}
	return true
}

func (p *Program) blockStatement(s *syntax.Block) statement {
	body := make([]statement, len(s.Stmts))
	for i, inner := range s.Stmts {
		body[i] = p.statement(inner)
	}
	return func(r *run) bool {
		live := r.live
		onward := runAll(r, body)
		r.live = live
		return onward
	}
}

// reached returns the condition under which the end of s is reached.
func (r *run) reached(s statement) graph.Real {
	if s(r) {
		return r.b.Condition()
	}
	return graph.Zero
}

// proceed goes on under a new condition, if there is anything left of it.
func (r *run) proceed(condition graph.Real) bool {
	if condition == graph.Zero {
		return false
	}
	r.b.Within(condition)
	return true
}

func (p *Program) ifStatement(s *syntax.If) statement {
	test, yes, no, site := p.condition(s.Cond), p.statement(s.Then), p.statement(s.Else), p.site(s.Span)
	return func(r *run) bool {
		condition := test(r)
		switch condition {
		case graph.One:
			return yes(r)
		case graph.Zero:
			return no(r)
		}
		b := r.b
		r.at(site)
		whenYes, whenNo := b.And(b.Condition(), condition), b.And(b.Condition(), b.Not(condition))
		guard := b.Within(whenYes)
		afterYes := r.reached(yes)
		b.Within(whenNo)
		afterNo := r.reached(no)
		if afterYes == whenYes && afterNo == whenNo {
			b.Restore(guard)
			return true
		}
		r.at(site)
		return r.proceed(b.Or(afterNo, afterYes))
	}
}

// repeat runs body while next(round) is true. Rounds that follow a possible but
// not certain exit are computed in vain, so more than patience of them are
// left to the interpreter.
func (r *run) repeat(site graph.Site, body statement, patience int, next func(round int) bool) bool {
	b := r.b
	entry, outer, returns := b.Guard(), r.loop, r.returns
	r.loop = loopExits{}
	running := b.Condition()
	for round, exits := 0, 0; running != graph.Zero && next(round); round++ {
		r.step(site, 1)
		guard, broken, returned, size := b.Guard(), r.loop.broken, r.returns, b.Size()
		r.loop.continued = graph.Zero
		onward := r.reached(body)
		if exits > freeSpeculation {
			r.speculated(size)
		}
		if r.loop.broken == broken && r.returns == returned {
			b.Restore(guard)
			continue
		}
		if running = b.Or(r.loop.continued, onward); r.proceed(running) {
			if exits++; exits > patience {
				b.Interpret()
			}
		}
	}
	left := b.Or(r.loop.broken, running)
	r.loop = outer
	if r.returns == returns {
		b.Restore(entry)
		return true
	}
	return r.proceed(left)
}

const (
	forPatience = 1000
	// freeSpeculation is how many possible exits from one loop are too few to be worth counting.
	freeSpeculation = 16
)

// speculated counts the nodes made since the graph had the given size as work
// that will seldom be needed, such as the late terms of a series that stops when
// it converges. Too much of it is left to the interpreter, which skips it.
func (r *run) speculated(size int) {
	const most = 1 << 20
	if r.inVain += r.b.Size() - size; r.inVain > most {
		r.b.Interpret()
	}
}

func (p *Program) forStatement(s *syntax.For) statement {
	from, to, body, site := p.expression(s.From), p.expression(s.To), p.statement(s.Body), p.site(s.Span)
	return func(r *run) bool {
		first := r.integer(from)
		// Stan evaluates the upper bound before every round.
		return r.repeat(site, body, forPatience, func(round int) bool {
			r.variables[s.Var.Slot].Value = value.Int(first + round)
			return first+round <= r.integer(to)
		})
	}
}

func (p *Program) foreachStatement(s *syntax.Foreach) statement {
	over, body, site := p.expression(s.Over), p.statement(s.Body), p.site(s.Span)
	t := s.Over.Info().Type
	return func(r *run) bool {
		items := over(r)
		if dims := items.Dims(); t.Depth == 0 && t.Kind.Rank() == 2 {
			// CmdStan goes row by row, although Stan's manual says by column.
			items = value.New(items.Reals(), append([]int{dims[0] * dims[1]}, dims[2:]...)...)
		}
		return r.repeat(site, body, forPatience, func(round int) bool {
			if round == items.Dims()[0] {
				return false
			}
			r.variables[s.Var.Slot].Value = items.Index(round)
			return true
		})
	}
}

func (p *Program) whileStatement(s *syntax.While) statement {
	test, body, site := p.condition(s.Cond), p.statement(s.Body), p.site(s.Span)
	return func(r *run) bool {
		return r.repeat(site, body, 0, func(round int) bool {
			if round > MaxWhile {
				r.pastLimit(site, "this loop went round more than %d times, which is the limit; check that its condition can become false", MaxWhile)
			}
			return r.b.Need(test(r)) != 0
		})
	}
}

func (p *Program) returnStatement(s *syntax.Return) statement {
	result, site := p.expression(s.Value), p.site(s.Span)
	return func(r *run) bool {
		if result != nil {
			v := result(r)
			switch r.at(site); {
			case r.returns > 0:
				v = r.merge(r.b.Condition(), v, r.result)
			case r.guarded():
				v = v.Clone() // the function goes on, and may change the variable
			}
			r.result = v
		}
		r.returns++
		return false
	}
}
