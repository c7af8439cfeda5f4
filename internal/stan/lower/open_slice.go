package lower

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/library"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// A series is often kept in a buffer and cut where it converges: log_sum_exp(terms[1:k]).
// The slice's size is unknown, but its reduction is that of the longest slice that k
// allows, with the reduction's identity in place of the elements past k.

var identities = map[string]float64{
	"sum": 0, "dot_self": 0, "dot_product": 0, "norm1": 0, "prod": 1, "log_sum_exp": math.Inf(-1), "max": math.Inf(-1), "min": math.Inf(1),
}

// An openExpression gives a sequence at its longest, and for each of its last few elements whether it is there.
type openExpression func(r *run) (longest value.Value, present []graph.Real)

func reducesSlices(e *syntax.Call) bool {
	_, reduces := identities[e.Name]
	return reduces && e.User == nil && e.Type.Is(types.Real) && hasOnlySlices(e)
}

// hasOnlySlices reports whether some arguments are slices, or elementwise functions of those, and the others scalars.
func hasOnlySlices(e *syntax.Call) bool {
	return slices.ContainsFunc(e.Args, isContainer) && !slices.ContainsFunc(e.Args, func(arg syntax.Expr) bool {
		t := arg.Info().Type
		return isContainer(arg) && (t.Rank() != 1 || !t.IsNumeric() || t.Kind.IsComplex() || !isSlice(arg))
	})
}

func isSlice(e syntax.Expr) bool {
	switch e := e.(type) {
	case *syntax.Indexed:
		return len(e.Indices) == 1 && e.Indices[0].To != nil
	case *syntax.Call:
		return e.User == nil && (e.Name == "head" || e.Builtin.Impl.(*library.Builtin).Scalar != nil && hasOnlySlices(e))
	}
	return false
}

func (p *Program) reductionOfSlices(e *syntax.Call) expression {
	identity := graph.Const(identities[e.Name])
	call := p.callOnSlices(e, func(value.Value) graph.Real { return identity })
	return func(r *run) value.Value {
		result, _ := call(r)
		return result
	}
}

// callOnSlices compiles a call whose arguments have a filler in place of the elements that are not there.
func (p *Program) callOnSlices(e *syntax.Call, filler func(longest value.Value) graph.Real) openExpression {
	var args []openExpression
	for _, arg := range e.Args {
		args = append(args, p.openExpression(arg))
	}
	apply, site := p.callee(e), p.site(e.Span)
	return func(r *run) (value.Value, []graph.Real) {
		var first value.Value
		var common []graph.Real
		base := len(r.stack)
		for _, arg := range args {
			v, present := arg(r)
			switch {
			case v.IsScalar():
			case first.IsScalar():
				first, common = v, present
			case !slices.Equal(present, common) || present != nil && v.Len() != first.Len():
				r.b.Interpret() // whether the sizes agree depends on the parameters
			}
			if present != nil {
				r.at(site)
				r.Reserve(v.Len())
				fill := filler(v)
				v = v.Clone()
				end := v.Reals()[v.Len()-len(present):]
				for i, x := range end {
					end[i] = r.b.Merge(present[i], x, fill)
				}
			}
			r.stack = append(r.stack, v)
		}
		result := apply(r, r.stack[base:])
		r.stack = r.stack[:base]
		return result, common
	}
}

func (p *Program) openExpression(e syntax.Expr) openExpression {
	p.descend()
	defer p.ascend()
	if !isContainer(e) {
		scalar := p.expression(e)
		return func(r *run) (value.Value, []graph.Real) { return scalar(r), nil }
	}
	if slice, ok := e.(*syntax.Indexed); ok {
		x := p.indexing(slice, nil)
		return p.openSlice(slice.X, slice.Indices[0].From, slice.Indices[0].To, func(r *run, v value.Value, first, last int) value.Value {
			return r.pick(v, []selector{x.span(r, first, last, 0, v.Len())})
		})
	}
	call := e.(*syntax.Call)
	if call.Name != "head" {
		// The first element is a safe argument for the function, if it is always there.
		inner := p.callOnSlices(call, func(longest value.Value) graph.Real { return longest.At(0) })
		return func(r *run) (value.Value, []graph.Real) {
			v, present := inner(r)
			if present != nil && len(present) == v.Len() {
				r.b.Interpret()
			}
			return v, present
		}
	}
	head := p.callee(call)
	return p.openSlice(call.Args[0], nil, call.Args[1], func(r *run, v value.Value, _, last int) value.Value {
		return head(r, []value.Value{v, value.Int(last)})
	})
}

// openSlice compiles whole[start:end], where cut takes a slice whose ends are known.
func (p *Program) openSlice(whole, start, end syntax.Expr, cut func(r *run, v value.Value, first, last int) value.Value) openExpression {
	container, from, to, site := p.expression(whole), p.expression(start), p.expression(end), p.site(end.Info().Span)
	return func(r *run) (value.Value, []graph.Real) {
		b, v, first := r.b, container(r), 1
		if from != nil {
			first = r.integer(from)
		}
		last := to(r).Real()
		if last.Known() || b.Interpreting() {
			return cut(r, v, first, int(b.Need(last))), nil
		}
		low, high, bounded := b.Bounds(last)
		if !bounded || low < 0 || first < 1 || high < float64(first) || high > float64(v.Len()) {
			b.Interpret()
		}
		r.at(site)
		var present []graph.Real
		for i := max(first, int(low)+1); i <= int(high); i++ {
			present = append(present, b.Exact(b.LessEqual(graph.Int(i), last)))
		}
		return cut(r, v, first, int(high)), present
	}
}
