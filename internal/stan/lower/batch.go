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
	loop                  syntax.Stmt
	first, rounds, inputs int
}

// onlyAddsToTarget reports whether the rounds of a loop are independent, and lists the variables other
// than data that they read. Those of the loop itself have the slots from own on.
func onlyAddsToTarget(own int, body ...syntax.Stmt) (read []*syntax.Symbol, independent bool) {
	inside := func(v *syntax.Symbol) bool { return v.Slot >= own }
	independent = true
	syntax.WalkStmts(body, func(s syntax.Stmt) {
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
					if !inside(e.Symbol) && !isData(e.Symbol) && !slices.Contains(read, e.Symbol) {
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

func isData(v *syntax.Symbol) bool { return !v.Local && v.Block <= syntax.TransformedData }

// modelBlock compiles the statements at the top level of the model block.
func (p *Program) modelBlock(stmts []syntax.Stmt) (compiled []statement) {
	for i, s := range stmts {
		if loop, ok := s.(*syntax.For); ok {
			compiled = append(compiled, p.batchedLoop(loop))
			continue
		}
		compiled = append(compiled, p.statement(s))
		density := univariateDensity(s)
		if density != nil {
			from := i
			for from > max(0, i-mostShorthands) && len(stmts)-i < mostLater && isShorthand(stmts[from-1], stmts[i+1:]) {
				from--
			}
			at := len(compiled) - 1 - (i - from)
			compiled = append(compiled[:at], p.batchedDensity(stmts[from:i+1], density, slices.Clone(compiled[at:])))
		}
	}
	return compiled
}

func (p *Program) batchedLoop(s *syntax.For) statement {
	read, independent := onlyAddsToTarget(s.Var.Slot, s.Body)
	if !independent {
		return p.statement(s)
	}
	from, to, body, site := p.expression(s.From), p.expression(s.To), p.statement(s.Body), p.site(s.Span)
	// while runs rounds from first to last while goOn holds, and returns the next.
	while := func(r *run, first, last int, goOn func() bool) (next int) {
		r.repeat(site, body, false, func(round int) graph.Real {
			next = first + round
			r.variables[s.Var.Slot].Value = value.Int(next)
			return graph.Bool(next <= last && goOn())
		})
		return next
	}
	l := &batches{s, read, site, func(r *run, first, last int) { while(r, first, last, func() bool { return true }) }}
	return func(r *run) bool {
		first, last, size := r.integer(from), r.integer(to), r.b.Size()
		next := while(r, first, last, func() bool { return r.b.Size()-size < batchNodes })
		if !l.runBatches(r, next, last, next-first) {
			l.run(r, next, last)
		}
		return true
	}
}

// batches is a statement of which any range of rounds can be run alone.
type batches struct {
	syntax.Stmt
	read []*syntax.Symbol
	site graph.Site
	run  func(r *run, first, last int)
}

// runBatches runs the rounds from next to last in batches, unless they are few or have too many inputs.
func (l *batches) runBatches(r *run, next, last, rounds int) bool {
	if last-next < 2*rounds || r.b.Interpreting() || r.print != nil && r.program.prints {
		return false
	}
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
		program, err := m.batch(r.b.Env().Context, batchKey{l.Stmt, first, rounds, len(unknowns)}, func(b *graph.Builder, in []graph.Real) []graph.Real {
			inner := m.newRun(b)
			inner.density, inner.unnormalized, inner.print = true, true, nil
			for i, v := range with(in) {
				inner.set(l.read[i].Slot, v)
			}
			l.run(inner, first, min(first+rounds-1, last))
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
