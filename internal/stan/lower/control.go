package lower

import (
	"fmt"

	"github.com/mixwell/mixwell/internal/engine/graph"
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
	p.descend()
	defer p.ascend()
	if tail, ok := p.tailCalls[s]; ok {
		return p.tailReturn(tail.function, tail.value, p.site(s.Pos()))
	}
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
		return returning(p.expression(s.Value), p.site(s.Span))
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
	return branching(p.condition(s.Cond), p.statement(s.Then), p.statement(s.Else), p.site(s.Span))
}

func branching(test func(*run) graph.Real, yes, no statement, site graph.Site) statement {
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

// repeat runs body while next(round) holds. In an open loop, one that is meant
// to end early, the rounds that follow a possible exit are unrolled only as far
// as the builder asks.
func (r *run) repeat(site graph.Site, body statement, open bool, next func(round int) graph.Real) bool {
	b := r.b
	entry, outer, returns := b.Guard(), r.loop, r.returns
	r.loop = loopExits{}
	running, doubtful := b.Condition(), 0
	rounds := 0
	for round, certain := 0, running; running != graph.Zero; round++ {
		condition := next(round)
		if condition == graph.Zero {
			break
		}
		rounds++
		r.step(site, 1)
		if condition != graph.One {
			r.at(site)
			r.loop.broken, running = b.Or(r.loop.broken, b.And(running, b.Not(condition))), b.And(running, condition)
			b.Within(running)
		}
		if running != certain {
			doubtful++
			if !open && condition != graph.One {
				b.Interpret() // a bound that was known has come to depend on the parameters
			}
			if open && !b.Unroll(site, round, doubtful-1) {
				break
			}
		}
		guard, broken, returned, size := b.Guard(), r.loop.broken, r.returns, b.Size()
		r.loop.continued = graph.Zero
		onward := r.reached(body)
		switch {
		case doubtful <= freeSpeculation:
		case open:
			r.unrolled(size)
		default:
			r.speculated(size)
		}
		if r.loop.broken == broken && r.returns == returned {
			b.Restore(guard)
		} else {
			running = b.Or(r.loop.continued, onward)
			r.proceed(running)
		}
	}
	b.Looped(site, rounds)
	left := b.Or(r.loop.broken, running)
	r.loop = outer
	if r.returns == returns {
		b.Restore(entry)
		return true
	}
	return r.proceed(left)
}

// freeSpeculation is how many doubtful rounds of one loop are too few to be worth counting.
const freeSpeculation = 16

// speculated counts the nodes made since the graph had the given size as work
// that will seldom be needed, such as the late terms of a series that stops when
// it converges. Too much of it is left to the interpreter, which skips it.
func (r *run) speculated(size int) { r.wasted(r.b.Size() - size) }

// unrolled is speculated for rounds that some evaluation has needed, which count for less.
func (r *run) unrolled(size int) { r.wasted((r.b.Size() - size) / 8) }

// wasted counts n operations that the interpreter would not do.
func (r *run) wasted(n int) {
	const most = 1 << 20
	r.speculative += n
	if r.speculative > most {
		r.b.Interpret()
	}
}

// A for loop that may be left early counts as open from this many rounds. Only a density runs
// often enough to repay several plans for a shorter one, or for one that ends in a return.
const (
	longLoop          = 100
	longLoopOfDensity = 20
)

func holds[S syntax.Stmt](body syntax.Stmt) (found bool) {
	syntax.WalkStmts([]syntax.Stmt{body}, func(s syntax.Stmt) {
		_, is := s.(S)
		found = found || is
	})
	return found
}

func (p *Program) forStatement(s *syntax.For) statement {
	from, to, body, site := p.expression(s.From), p.expression(s.To), p.statement(s.Body), p.site(s.Span)
	breaks, returns := holds[*syntax.Break](s.Body), holds[*syntax.Return](s.Body)
	return func(r *run) bool {
		first, last := from(r).Real(), to(r).Real()
		rounds := last.Float() - first.Float()
		open := !first.Known() || !last.Known() || breaks && rounds >= longLoop || r.density && (breaks || returns) && rounds >= longLoopOfDensity
		return r.repeat(site, body, open, func(round int) graph.Real {
			if round > 0 {
				last = to(r).Real() // as in Stan, before every round
			}
			if first.Known() && last.Known() {
				r.variables[s.Var.Slot].Value = value.Int(int(first.Float()) + round)
				return graph.Bool(first.Float()+float64(round) <= last.Float())
			}
			r.at(site)
			counter := r.b.Shift(first, float64(round))
			r.variables[s.Var.Slot].Value = value.Scalar(counter)
			return r.b.Exact(r.b.LessEqual(counter, last))
		})
	}
}

func (p *Program) foreachStatement(s *syntax.Foreach) statement {
	over, body, site := p.expression(s.Over), p.statement(s.Body), p.site(s.Span)
	t := s.Over.Info().Type
	return func(r *run) bool {
		items := over(r)
		dims := items.Dims()
		if t.Depth == 0 && t.Kind.Rank() == 2 {
			// CmdStan goes row by row, although Stan's manual says by column.
			items = value.New(items.Reals(), append([]int{dims[0] * dims[1]}, dims[2:]...)...)
		}
		return r.repeat(site, body, false, func(round int) graph.Real {
			if round == items.Dims()[0] {
				return graph.Zero
			}
			r.variables[s.Var.Slot].Value = items.Index(round)
			return graph.One
		})
	}
}

func (p *Program) whileStatement(s *syntax.While) statement {
	test, body, site := p.condition(s.Cond), p.statement(s.Body), p.site(s.Span)
	return func(r *run) bool {
		return r.repeat(site, body, true, func(round int) graph.Real {
			if round > MaxWhile {
				r.pastLimit(site, "this loop went round more than %d times, which is the limit; check that its condition can become false", MaxWhile)
			}
			return test(r)
		})
	}
}

func returning(result expression, site graph.Site) statement {
	return func(r *run) bool {
		if result != nil {
			v := result(r)
			r.at(site)
			switch {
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
