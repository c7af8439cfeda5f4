package library

import (
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/linalg"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// Dot products, quadratic forms and the other specialised matrix products.

const anyVector = "vector | row_vector"

func init() {
	defineDotProducts()
	defineDiagonalProducts()
	defineQuadraticForms()
	define("crossprod", func(c *Call) value.Value {
		a, rows, columns := c.Matrix(0)
		return c.gram(linalg.Transpose(a, rows, columns), columns, rows)
	}, "(matrix) => matrix")
	define("tcrossprod", func(c *Call) value.Value { return c.gram(c.Matrix(0)) }, "(matrix) => matrix")
	define("multiply_lower_tri_self_transpose", func(c *Call) value.Value {
		a, rows, columns := c.Matrix(0)
		lower := make([]number, len(a))
		for i := range rows {
			copy(lower[i*columns:], a[i*columns:][:min(i+1, columns)])
		}
		return c.gram(lower, rows, columns)
	}, "(matrix) => matrix")
	defineLinear("trace", scalarValued(func(c *Call) number { return c.Sum(diagonalOf(c.Matrix(0))) }), "(matrix) => real")
	define("trace_dot", scalarValued(func(c *Call) number {
		a, rows, columns := c.Matrix(0)
		b, inner, outer := c.Matrix(1)
		c.mustAgree("the first matrix's columns and the second's rows", columns, inner)
		c.mustAgree("the first matrix's rows and the second's columns", rows, outer)
		return c.Dot(a, linalg.Transpose(b, inner, outer))
	}), "(matrix, matrix) => real")
}

// product is linalg.Multiply within the limits on size.
func (c *Call) product(x, y []number, m, k, n int) []number {
	c.Reserve(CheckedSize(c.Builder, c.Name, []int{m, n}))
	return linalg.Multiply(c.Builder, x, y, m, k, n)
}

// gram returns a·aᵀ, exactly symmetric.
func (c *Call) gram(a []number, rows, columns int) value.Value {
	return c.mirrored(c.product(a, linalg.Transpose(a, rows, columns), rows, columns, rows), rows)
}

// mirrored returns the symmetric matrix with the lower triangle of a. Its halves
// are the same nodes, so that a later check for symmetry costs nothing.
func (c *Call) mirrored(a []number, n int) value.Value {
	return c.tabulate(n, n, func(i, j int) number { return a[max(i, j)*n+min(i, j)] })
}

func defineDotProducts() {
	dot := scalarValued(func(c *Call) number {
		c.SameDims(0, 1)
		return c.Dot(c.Args[0].Reals(), c.Args[1].Reals())
	})
	pairs := []string{"(" + anyVector + ", " + anyVector + ") => real", "(array[] real, array[] real) => real"}
	define("dot_product", dot, pairs...)
	defineComplex("dot_product", conjugatingFirst(crosswise(dot)), pairs...)
	defineSquaredNorm("dot_self", scalarValued(func(c *Call) number { return dotSelf(c.Builder, c.Args[0].Reals()) }), "("+anyVector+") => real")

	byRows := func(c *Call) value.Value {
		last := len(c.Args) - 1
		c.SameDims(0, last)
		x, rows, columns := c.Matrix(0)
		y := c.Args[last].Reals()
		if c.Result.Kind == types.RowVector {
			x, y, rows, columns = linalg.Transpose(x, rows, columns), linalg.Transpose(y, rows, columns), columns, rows
		}
		return c.sequence(rows, func(i int) number { return c.Dot(x[i*columns:][:columns], y[i*columns:][:columns]) })
	}
	for prefix, result := range map[string]string{"rows": "vector", "columns": "row_vector"} {
		defineBilinear(prefix+"_dot_product", byRows, "(V, V) => "+result+overMatrices)
		defineSquaredNorm(prefix+"_dot_self", byRows, "(V) => "+result+overMatrices)
	}
}

func defineDiagonalProducts() {
	defineBilinear("diag_pre_multiply", func(c *Call) value.Value {
		a, rows, columns := c.Matrix(1)
		c.mustAgree("the vector's length and the matrix's rows", c.Args[0].Len(), rows)
		return c.tabulate(rows, columns, func(i, j int) number { return c.Mul(c.Args[0].At(i), a[i*columns+j]) })
	}, "("+anyVector+", matrix) => matrix")
	defineBilinear("diag_post_multiply", func(c *Call) value.Value {
		a, rows, columns := c.Matrix(0)
		c.mustAgree("the matrix's columns and the vector's length", columns, c.Args[1].Len())
		return c.tabulate(rows, columns, func(i, j int) number { return c.Mul(a[i*columns+j], c.Args[1].At(j)) })
	}, "(matrix, "+anyVector+") => matrix")
	define("quad_form_diag", func(c *Call) value.Value {
		a, n := c.squareMatrix(0)
		v := c.Args[1]
		c.mustAgree("the matrix's order and the vector's length", n, v.Len())
		return c.tabulate(n, n, func(i, j int) number { return c.Mul(a[i*n+j], c.Mul(v.At(min(i, j)), v.At(max(i, j)))) })
	}, "(matrix, "+anyVector+") => matrix")
	defineLinear("add_diag", func(c *Call) value.Value {
		a, rows, columns := c.Matrix(0)
		if !c.Args[1].IsScalar() {
			c.mustAgree("the lengths of the diagonal and the vector", min(rows, columns), c.Args[1].Len())
		}
		out := c.concat(a, nil)
		for i := range min(rows, columns) {
			out[i*columns+i] = c.Add(a[i*columns+i], c.Args[1].At(i))
		}
		return value.New(out, rows, columns)
	}, "(matrix, real | "+anyVector+") => matrix")
}

// sandwich returns B and AB, which are n × m, where A and B are arguments i and i+1.
func (c *Call) sandwich(i int) (b, ab []number, n, m int) {
	a, n := c.squareMatrix(i)
	b, rows, m := c.Matrix(i + 1)
	c.mustAgree("the order of A and the rows of B", n, rows)
	return b, c.product(a, b, n, n, m), n, m
}

// quadraticForm returns BᵀAB and its order, with the arguments of sandwich.
func (c *Call) quadraticForm(i int) ([]number, int) {
	b, ab, n, m := c.sandwich(i)
	return c.product(linalg.Transpose(b, n, m), ab, m, n, m), m
}

func defineQuadraticForms() {
	forms := []string{"(matrix, matrix) => matrix", "(matrix, vector) => real"}
	define("quad_form", func(c *Call) value.Value {
		q, m := c.quadraticForm(0)
		return c.Shaped(q, m, m)
	}, forms...)
	define("quad_form_sym", func(c *Call) value.Value {
		c.symmetricMatrix(0)
		q, m := c.quadraticForm(0)
		return c.tabulate(m, m, func(i, j int) number {
			i, j = max(i, j), min(i, j)
			return c.Mul(c.Add(q[i*m+j], q[j*m+i]), graph.Const(0.5))
		})
	}, forms...)
	define("trace_quad_form", scalarValued(func(c *Call) number {
		b, ab, _, _ := c.sandwich(0)
		return c.Dot(b, ab)
	}), "(matrix, matrix | vector) => real")
	define("trace_gen_quad_form", scalarValued(func(c *Call) number {
		d, order := c.squareMatrix(0)
		q, m := c.quadraticForm(1)
		c.mustAgree("the order of D and the columns of B", order, m)
		return c.Dot(linalg.Transpose(d, m, m), q)
	}), "(matrix, matrix, matrix) => real")
}
