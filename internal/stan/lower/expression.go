package lower

import (
	"fmt"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/library"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

type expression func(r *run) value.Value

func constant(v value.Value) expression { return func(*run) value.Value { return v } }

// expression returns nil for a nil e.
func (p *Program) expression(e syntax.Expr) expression {
	p.descend()
	defer p.ascend()
	switch e := e.(type) {
	case nil:
		return nil
	case *syntax.Number:
		if e.Type.Kind == types.Complex {
			return constant(value.Vector([]graph.Real{graph.Zero, graph.Const(e.Value)}))
		}
		return constant(value.Scalar(graph.Const(e.Value)))
	case *syntax.String, *syntax.FunctionRef: // their users read the tree
		return constant(value.Value{})
	case *syntax.Ident:
		slot := e.Symbol.Slot
		if !isContainer(e) {
			return func(r *run) value.Value { return value.Scalar(r.b.Current(r.variables[slot].Real())) }
		}
		return func(r *run) value.Value { return r.variables[slot].Value }
	case *syntax.Call:
		return p.callExpression(e)
	case *syntax.Logical:
		return p.logical(e)
	case *syntax.Conditional:
		return p.conditional(e)
	case *syntax.Indexed:
		return p.indexed(e)
	case *syntax.TupleSlot:
		x := p.expression(e.X)
		return func(r *run) value.Value { return x(r).Items()[e.Slot] }
	case *syntax.ArrayLit:
		return p.stacked(e, e.Items)
	case *syntax.RowLit:
		return p.stacked(e, e.Items)
	case *syntax.TupleLit:
		items := p.expressions(e.Items)
		return func(r *run) value.Value { return value.Tuple(r.evaluate(items)) }
	case *syntax.Target:
		site := p.site(e.Span)
		return func(r *run) value.Value {
			r.at(site)
			return value.Scalar(r.total())
		}
	case *syntax.Promote:
		x := p.expression(e.X)
		if e.Type.Kind != types.Tuple && !e.Type.Kind.IsComplex() {
			return x // an int is a real already
		}
		return func(r *run) value.Value {
			v := x(r)
			r.Reserve(2 * weight(v))
			return promote(v, e.X.Info().Type, e.Type)
		}
	}
	panic(fmt.Sprintf("lower: unknown expression %T", e))
}

func (p *Program) expressions(es []syntax.Expr) []expression {
	out := make([]expression, len(es))
	for i, e := range es {
		out[i] = p.expression(e)
	}
	return out
}

// operand is an argument. Half of them are numbers and variables, which the interpreter reads without a call.
type operand struct {
	evaluate expression
	slot     int // of a variable, or one of the constants below
	number   value.Value
}

const (
	literal  = -1
	computed = -2
)

func (p *Program) operands(es []syntax.Expr) []operand {
	return lists.Map(es, func(e syntax.Expr) operand {
		o := operand{evaluate: p.expression(e), slot: computed}
		if promoted, ok := e.(*syntax.Promote); ok && !isContainer(e) {
			e = promoted.X
		}
		switch e := e.(type) {
		case *syntax.Number:
			o.slot, o.number = literal, o.evaluate(nil)
		case *syntax.Ident:
			o.slot = e.Symbol.Slot
		}
		return o
	})
}

// peek returns the operand's value, if that takes no work.
func (o *operand) peek(r *run) (v value.Value, ready bool) {
	if o.slot >= 0 && r.b.Interpreting() {
		return r.variables[o.slot].Value, true
	}
	return o.number, o.slot == literal
}

func (r *run) evaluate(es []expression) []value.Value {
	values := make([]value.Value, len(es))
	for i, e := range es {
		values[i] = e(r)
	}
	return values
}

// integer evaluates an int that sets a size, a slice or the length of a loop.
func (r *run) integer(e expression) int { return int(r.b.Need(e(r).Real())) }

func (p *Program) stacked(e syntax.Expr, items []syntax.Expr) expression {
	if len(items) == 0 {
		return constant(value.Vector(nil))
	}
	parts, site := p.expressions(items), p.site(e.Info().Span)
	return func(r *run) value.Value {
		values := r.evaluate(parts)
		for _, v := range values {
			if !value.SameShape(v, values[0]) {
				r.at(site)
				r.b.Fail("the items must have one size, but have %s and %s", value.FormatDims(values[0].Dims()), value.FormatDims(v.Dims()))
			}
		}
		r.Reserve(len(values) * weight(values[0]))
		return value.Stack(values)
	}
}

// promote gives v an imaginary part wherever to is complex and from is not.
func promote(v value.Value, from, to types.Type) value.Value {
	if to.Kind == types.Tuple {
		items := make([]value.Value, len(to.Slots))
		for i, item := range v.Items() {
			items[i] = promote(item, from.Slots[i], to.Slots[i])
		}
		return value.Tuple(items, v.Dims()...)
	}
	if from.Kind.IsComplex() || !to.Kind.IsComplex() {
		return v
	}
	pairs := make([]graph.Real, 2*v.Len())
	for i := range v.Len() {
		pairs[2*i] = v.At(i)
	}
	return value.New(pairs, append(append([]int{}, v.Dims()...), 2)...)
}

// condition compiles e to a function that returns 0 or 1.
func (p *Program) condition(e syntax.Expr) func(r *run) graph.Real {
	x, site := p.expression(e), p.site(e.Info().Span)
	return func(r *run) graph.Real {
		v := x(r).Real()
		if v.Known() {
			return graph.Bool(v.Float() != 0)
		}
		r.at(site)
		return library.Truth(r.b, v)
	}
}

func (p *Program) logical(e *syntax.Logical) expression {
	left, right := p.condition(e.Left), p.condition(e.Right)
	return func(r *run) value.Value {
		yes, no := func() graph.Real { return graph.One }, func() graph.Real { return right(r) }
		if e.And {
			yes, no = no, func() graph.Real { return graph.Zero }
		}
		return value.Scalar(r.b.If(left(r), yes, no))
	}
}

func (p *Program) conditional(e *syntax.Conditional) expression {
	test, yes, no, site := p.condition(e.Cond), p.expression(e.Then), p.expression(e.Else), p.site(e.Span)
	return func(r *run) value.Value {
		condition := test(r)
		switch condition {
		case graph.One:
			return yes(r)
		case graph.Zero:
			return no(r)
		}
		var x, y value.Value
		r.b.If(condition, func() (_ graph.Real) { x = yes(r); return }, func() (_ graph.Real) { y = no(r); return })
		r.at(site)
		return r.merge(condition, x, y)
	}
}
