package library

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/linalg"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

type binary = func(b *graph.Builder, x, y graph.Real) graph.Real

const overMatrices = " where V = vector | row_vector | matrix"

var (
	opQuotient  = graph.Define(graph.Definition{Name: "quotient", Eval: func(x, y, _ float64) float64 { return math.Trunc(x/y) + 0 }})
	opRemainder = graph.Define(graph.Definition{Name: "remainder", Eval: func(x, y, _ float64) float64 { return x - y*math.Trunc(x/y) + 0 }})
)

// defineOperator adds overloads that apply f element by element.
func defineOperator(name string, f binary, signatures ...string) {
	impl := &Builtin{Run: func(c *Call) value.Value { return c.Broadcast(f) }, Scalar: f}
	for _, signature := range signatures {
		overloads[name] = append(overloads[name], &types.Overload{Signature: signature, Impl: impl})
	}
}

// wholeProduct keeps an integer from becoming -0, which a later division would show.
func wholeProduct(b *graph.Builder, x, y graph.Real) graph.Real {
	product := b.Mul(x, y)
	if product.Float() == 0 {
		return graph.Zero
	}
	return product
}

func wholeDivision(op graph.Op) binary {
	return func(b *graph.Builder, x, y graph.Real) graph.Real {
		b.Require(Truth(b, y), "", "integer division by zero")
		return b.Apply(op, x, y)
	}
}

// Truth returns 1 where x is not 0, and 0 elsewhere.
func Truth(b *graph.Builder, x graph.Real) graph.Real {
	return b.Merge(b.Exact(x), graph.One, graph.Zero)
}

func init() {
	const ints, reals = "(int, int) => int", "(real, real) => real"
	both, left, right := "(V, V) => V"+overMatrices, "(real, V) => V"+overMatrices, "(V, real) => V"+overMatrices
	defineOperator("add", (*graph.Builder).Add, ints, reals, both, left, right)
	defineOperator("subtract", (*graph.Builder).Sub, ints, reals, both, left, right)
	defineOperator("multiply", wholeProduct, ints)
	defineOperator("multiply", (*graph.Builder).Times, reals, left, right)
	defineOperator("elt_multiply", wholeProduct, ints)
	defineOperator("elt_multiply", (*graph.Builder).Times, reals, both, left, right)
	defineOperator("divide", wholeDivision(opQuotient), ints)
	defineOperator("divide", (*graph.Builder).Div, reals, left, right)
	defineOperator("elt_divide", wholeDivision(opQuotient), ints)
	defineOperator("elt_divide", (*graph.Builder).Div, reals, both, left, right)
	defineOperator("modulus", wholeDivision(opRemainder), ints)

	for name, f := range map[string]binary{
		"logical_eq":  (*graph.Builder).Equal,
		"logical_neq": func(b *graph.Builder, x, y graph.Real) graph.Real { return b.Not(b.Equal(x, y)) },
		"logical_lt":  (*graph.Builder).Less,
		"logical_lte": (*graph.Builder).LessEqual,
		"logical_gt":  func(b *graph.Builder, x, y graph.Real) graph.Real { return b.Less(y, x) },
		"logical_gte": func(b *graph.Builder, x, y graph.Real) graph.Real { return b.LessEqual(y, x) },
		"logical_and": func(b *graph.Builder, x, y graph.Real) graph.Real { return b.And(Truth(b, x), Truth(b, y)) },
		"logical_or":  func(b *graph.Builder, x, y graph.Real) graph.Real { return b.Or(Truth(b, x), Truth(b, y)) },
	} {
		defineOperator(name, exactBoth(f), "(real, real) => int")
	}
	defineRule("logical_negation", "(real) => int", scalarTo(types.Int), elementwise(exact((*graph.Builder).Not)))
	defineRule("plus", "(T) => T", sameType, elementwise(func(_ *graph.Builder, x graph.Real) graph.Real { return x }))
	defineRule("minus", "(int) => int", intsOnly, elementwise(func(b *graph.Builder, x graph.Real) graph.Real { return wholeProduct(b, x, graph.Int(-1)) }))
	defineRule("minus", "(T) => T", sameType, elementwise((*graph.Builder).Neg))

	define("multiply", multiply, "(matrix, matrix) => matrix", "(matrix, vector) => vector",
		"(row_vector, matrix) => row_vector", "(row_vector, vector) => real", "(vector, row_vector) => matrix")
	define("transpose", func(c *Call) value.Value { return c.Args[0] }, "(vector) => row_vector", "(row_vector) => vector")
	define("transpose", func(c *Call) value.Value {
		a, rows, columns := c.Matrix(0)
		return value.New(linalg.Transpose(a, rows, columns), columns, rows)
	}, "(matrix) => matrix")
}

func multiply(c *Call) value.Value {
	x, rows, inner := c.Matrix(0)
	y, innerY, columns := c.Matrix(1)
	if inner != innerY {
		c.Fail("multiply: the left side is %d × %d, so the right side must have %d rows, but it has %d", rows, inner, inner, innerY)
	}
	if c.Result.IsScalar() {
		return value.Scalar(c.Dot(x, y))
	}
	CheckedSize(c.Builder, c.Name, []int{rows, columns})
	product := linalg.Multiply(c.Builder, x, y, rows, inner, columns)
	c.Notes.Product(product, x, y, rows, inner, columns)
	return c.Shaped(product, rows, columns)
}
