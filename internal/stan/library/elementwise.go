package library

import (
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

type unary = func(b *graph.Builder, x graph.Real) graph.Real

func elementwise(f unary) Builtin {
	return Builtin{
		Run: func(c *Call) value.Value {
			return c.Args[0].Map(func(x graph.Real) graph.Real { return f(c.Builder, x) })
		},
		Scalar: func(b *graph.Builder, x, _ graph.Real) graph.Real { return f(b, x) },
	}
}

// defineUnary adds a real function that applies to each element of any container.
func defineUnary(name string, f unary) {
	defineRule(name, "(T) => T, element by element", realShape, elementwise(f))
}

// defineBinary adds a real function of two containers of one shape, either of
// which may be a scalar instead.
func defineBinary(name string, f binary) {
	defineRule(name, "(T | real, T | real) => T, element by element", broadcastShape,
		Builtin{Run: func(c *Call) value.Value { return c.Broadcast(f) }, Scalar: f})
}

// applying returns the function that applies op to one argument.
func applying(op graph.Op) unary {
	return func(b *graph.Builder, x graph.Real) graph.Real { return b.Apply(op, x) }
}

// exact is for a function that jumps, and so needs its argument to the last bit.
func exact(f unary) unary {
	return func(b *graph.Builder, x graph.Real) graph.Real { return f(b, b.Exact(x)) }
}

func exactBoth(f binary) binary {
	return func(b *graph.Builder, x, y graph.Real) graph.Real { return f(b, b.Exact(x), b.Exact(y)) }
}

// within makes f fail on a number outside the domain. NaN passes, as in Stan.
func within(name string, d graph.Domain, f unary) unary {
	inside := d.Min
	if d.Contains(0) {
		inside = 0
	}
	return func(b *graph.Builder, x graph.Real) graph.Real {
		b.Check(b.Merge(b.Equal(x, x), x, graph.Const(inside)), d, name, "the argument")
		return f(b, x)
	}
}

func isReal(t types.Type) bool { return t.IsNumeric() && !t.Kind.IsComplex() }

func sameType(args []types.Type) (types.Type, bool) {
	if len(args) != 1 {
		return types.Type{}, false
	}
	return args[0], isReal(args[0])
}

func intsOnly(args []types.Type) (types.Type, bool) {
	t, ok := sameType(args)
	return t, ok && t.Kind == types.Int
}

func realShape(args []types.Type) (types.Type, bool) {
	t, ok := sameType(args)
	if t.Kind == types.Int {
		t.Kind = types.Real
	}
	return t, ok
}

func scalarTo(kind types.Kind) func([]types.Type) (types.Type, bool) {
	return func(args []types.Type) (types.Type, bool) {
		t, ok := sameType(args)
		return kind.Type(), ok && t.IsScalar()
	}
}

func broadcastShape(args []types.Type) (types.Type, bool) {
	if len(args) != 2 || !isReal(args[0]) || !isReal(args[1]) {
		return types.Type{}, false
	}
	x, y := args[0], args[1]
	switch {
	case x.IsScalar(), x.Kind == types.Int && x.Rank() == y.Rank():
		return realShape(args[1:])
	case y.IsScalar(), y.Kind == types.Int && x.Rank() == y.Rank(), x.Equal(y):
		return realShape(args[:1])
	}
	return types.Type{}, false
}
