package lower

import (
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// A graph takes some hundreds of bytes for each row of data while it is compiled, and its
// plan a few tens. So a long loop of the model block that only adds to the target is
// compiled a batch of rounds at a time, and each batch is one routine of the whole.

// batchNodes is the size of a batch before differentiation.
var batchNodes = 1 << 19

// roundsPerInput keeps whole a loop with many parameters. Its sums of squares gain most
// from being factored together, and it may hold priors that the sampler should see.
const roundsPerInput = 100

// batchKey names the batch of a loop that starts at a value of its variable. Two traces
// may differ in what they know of the variables, and so in their inputs.
type batchKey struct {
	loop                  *syntax.For
	first, rounds, inputs int
}

// onlyAddsToTarget reports whether the rounds of a loop are independent, and lists the variables that they read.
func onlyAddsToTarget(s *syntax.For) (read []*syntax.Symbol, independent bool) {
	inside := func(v *syntax.Symbol) bool { return v.Slot >= s.Var.Slot }
	independent = true
	syntax.WalkStmts([]syntax.Stmt{s.Body}, func(s syntax.Stmt) {
		switch s := s.(type) {
		case *syntax.Assign:
			root := syntax.Root(s.Target)
			independent = independent && root != nil && inside(root.Symbol)
		case *syntax.Break:
			independent = false
		}
		exprs, _ := syntax.Parts(s)
		for _, e := range exprs {
			syntax.WalkExpr(e, func(e syntax.Expr) {
				switch e := e.(type) {
				case *syntax.Ident:
					if !inside(e.Symbol) && !slices.Contains(read, e.Symbol) {
						read = append(read, e.Symbol)
					}
				case *syntax.Call:
					independent = independent && !strings.HasSuffix(e.Name, "_lp")
				case *syntax.Target:
					independent = false
				}
			})
		}
	})
	return read, independent
}

// batchedLoop compiles a loop at the top level of the model block.
func (p *Program) batchedLoop(s *syntax.For) statement {
	read, independent := onlyAddsToTarget(s)
	if !independent {
		return p.statement(s)
	}
	read = slices.DeleteFunc(read, func(v *syntax.Symbol) bool { return !v.Local && v.Block <= syntax.TransformedData })
	from, to, site := p.expression(s.From), p.expression(s.To), p.site(s.Span)
	l := &batchedLoop{s, read, p.statement(s.Body), site}
	return func(r *run) bool {
		first, last, size := r.integer(from), r.integer(to), r.b.Size()
		next := l.run(r, first, last, func() bool { return r.b.Size()-size < batchNodes })
		rounds := next - first
		if last-next < 2*rounds || r.b.Interpreting() || r.print != nil && p.prints || !l.runBatches(r, next, last, rounds) {
			l.run(r, next, last, func() bool { return true })
		}
		return true
	}
}

type batchedLoop struct {
	*syntax.For
	read []*syntax.Symbol // other than data
	body statement
	site graph.Site
}

// run runs rounds from first to last while goOn holds, and returns the next.
func (l *batchedLoop) run(r *run, first, last int, goOn func() bool) (next int) {
	r.repeat(l.site, l.body, false, func(round int) graph.Real {
		next = first + round
		r.variables[l.Var.Slot].Value = value.Int(next)
		return graph.Bool(next <= last && goOn())
	})
	return next
}

// runBatches runs the rounds from next to last in batches, unless they have too many inputs.
func (l *batchedLoop) runBatches(r *run, next, last, rounds int) bool {
	values := make([]value.Value, len(l.read))
	for i, v := range l.read {
		values[i] = r.variables[v.Slot].Value
	}
	unknowns, with := value.Unknowns(values)
	if len(unknowns)*roundsPerInput > rounds || rounds == 0 {
		return false
	}
	for ; next <= last; next += rounds {
		first, m := next, r.model
		program, err := m.batch(r.b.Env().Context, batchKey{l.For, first, rounds, len(unknowns)}, func(b *graph.Builder, in []graph.Real) []graph.Real {
			inner := m.newRun(b)
			inner.density, inner.unnormalized, inner.print = true, true, nil
			for i, v := range with(in) {
				inner.set(l.read[i].Slot, v)
			}
			l.run(inner, first, min(first+rounds-1, last), func() bool { return true })
			y, gradient := b.Gradient(inner.finalTarget(), in)
			return append(gradient, y)
		})
		if err != nil {
			r.b.Abort(err)
		}
		r.at(l.site)
		r.addTarget(r.b.CallProgram(program, unknowns))
	}
	return true
}
