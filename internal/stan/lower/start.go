package lower

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// Initialize overwrites the coordinates in x of each parameter that values
// gives, on its declared scale. Other names in values are ignored.
func (m *Model) Initialize(values data.Set, x []float64) error {
	return m.program.final(graph.Evaluate(graph.Env{Context: context.Background()}, func(b *graph.Builder) {
		r := m.newRun(b)
		for _, p := range m.parameters {
			free := graph.Consts(x[p.start:p.end])
			given, ok := values[p.name]
			if !ok {
				r.setParameter(p, free)
				continue
			}
			r.at(p.site)
			v := r.load(p.shape, nil, given, p.name)
			r.validate(p.shape, v, p.name)
			copy(free, r.unconstrain(nil, p.shape, v, p.name))
			if slices.ContainsFunc(graph.Floats(free), notFinite) {
				b.Fail("the value given for %s is not finite or lies on the edge of its constraint; choose one inside", p.name)
			}
			r.set(p.slot, v)
		}
	}))
}

func notFinite(x float64) bool { return !graph.Finite.Contains(x) }

// Explain returns why the log density or its gradient is not finite at x: the
// statement and its values. It returns nil if both are.
func (m *Model) Explain(ctx context.Context, x []float64) error {
	program, err := graph.Compile(ctx, m.dim, 0, func(b *graph.Builder, free []graph.Real) []graph.Real {
		r := m.newRun(b)
		r.explaining, r.print = true, nil
		lp, gradient := b.Gradient(m.traceDensity(r, free, true), free)
		if notFinite(b.Need(lp)) {
			b.Fail("the log density is %g", b.Need(lp))
		}
		for _, p := range m.parameters {
			i := slices.IndexFunc(graph.Floats(gradient[p.start:p.end]), notFinite)
			if i >= 0 {
				b.Abort(source.Errorf(p.Span, "the derivative of the log density with respect to %s is %g, with %s",
					p.name, gradient[p.start+i].Float(), r.show(p.Symbol)).
					WithHint("look for a square root, logarithm, power or division at the edge of its domain"))
			}
		}
		return nil
	})
	if err == nil {
		err = program.NewMachine(graph.Env{Context: ctx}).Run(x, nil)
	}
	return m.program.final(err)
}

// blame stops at a term of the target that is not finite, and shows the
// variables that its expression reads.
func (r *run) blame(term float64, site graph.Site, e syntax.Expr) {
	var values []string
	syntax.WalkExpr(e, func(e syntax.Expr) {
		if id, ok := e.(*syntax.Ident); ok && !slices.Contains(values, r.show(id.Symbol)) {
			values = append(values, r.show(id.Symbol))
		}
	})
	message := fmt.Sprintf("this statement adds %g to the log density", term)
	if values != nil {
		message += ", with " + strings.Join(values, ", ")
	}
	r.b.Abort(source.Errorf(r.program.span(site), "%s", message).
		WithHint("declare each parameter with the bounds that its distributions need, and check that the data is possible under the model"))
}

func (r *run) show(s *syntax.Symbol) string {
	const entries = 4
	v := r.variables[s.Slot].Map(func(x graph.Real) graph.Real { return graph.Const(r.b.Need(x)) })
	return string(appendValue([]byte(s.Name+" = "), v, s.Type, entries))
}
