package lower

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// A series is often kept in a buffer and cut where it converges: log_sum_exp(terms[1:k]).
// The slice's size is unknown, but its reduction is that of the longest slice that k
// allows, with the reduction's identity in place of the elements past k.

var identities = map[string]float64{
	"sum": 0, "dot_self": 0, "norm1": 0, "prod": 1, "log_sum_exp": math.Inf(-1), "max": math.Inf(-1), "min": math.Inf(1),
}

// reducedSlice compiles the argument of a reduction, if that is x[from:to] or head(x, to). Otherwise it returns nil.
func (p *Program) reducedSlice(e *syntax.Call) expression {
	identity, ok := identities[e.Name]
	if !ok || e.User != nil || len(e.Args) != 1 || !e.Type.Is(types.Real) || e.Args[0].Info().Type.Rank() != 1 {
		return nil
	}
	var whole, start, end syntax.Expr
	var ordinary func(r *run, v value.Value, first, last int) value.Value
	switch arg := e.Args[0].(type) {
	case *syntax.Indexed:
		if len(arg.Indices) != 1 || arg.Indices[0].To == nil {
			return nil
		}
		x := p.indexing(arg, nil)
		whole, start, end = arg.X, arg.Indices[0].From, arg.Indices[0].To
		ordinary = func(r *run, v value.Value, first, last int) value.Value {
			return r.pick(v, []selector{x.span(r, first, last, 0, v.Len())})
		}
	case *syntax.Call:
		if arg.User != nil || arg.Name != "head" {
			return nil
		}
		head := p.callee(arg)
		whole, end = arg.Args[0], arg.Args[1]
		ordinary = func(r *run, v value.Value, _, last int) value.Value {
			return head(r, []value.Value{v, value.Int(last)})
		}
	default:
		return nil
	}
	container, from, to, site := p.expression(whole), p.expression(start), p.expression(end), p.site(e.Span)
	return func(r *run) value.Value {
		b, v, first := r.b, container(r), 1
		if from != nil {
			first = r.integer(from)
		}
		last := to(r).Real()
		low, high, bounded := 0.0, 0.0, false
		if !last.Known() && !b.Interpreting() {
			low, high, bounded = b.Bounds(last)
		}
		if !bounded || low < 0 || first < 1 || high < float64(first) || high > float64(v.Len()) {
			return ordinary(r, v, first, int(b.Need(last)))
		}
		r.at(site)
		r.Reserve(int(high))
		elements := slices.Clone(v.Reals()[first-1 : int(high)])
		for i := max(first, int(low)+1); i <= int(high); i++ {
			elements[i-first] = b.Merge(b.Exact(b.LessEqual(graph.Int(i), last)), elements[i-first], graph.Const(identity))
		}
		return value.Vector(elements)
	}
}
