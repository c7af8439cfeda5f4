package library

import (
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/linalg"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// Linear systems, inverses, determinants and functions of a square matrix.

const matrixToMatrix = "(matrix) => matrix"

// A divider returns A⁻¹y or, if transposed, A⁻ᵀy, where A is argument i and y has m columns.
type divider func(c *Call, i int, y []number, m int, transposed bool) []number

func divideGeneral(c *Call, i int, y []number, m int, transposed bool) []number {
	a, n := c.squareMatrix(i)
	if transposed {
		a = linalg.Transpose(a, n, n)
	}
	return linalg.Solve(c.Builder, a, y, n, m)
}

func divideLower(c *Call, i int, y []number, m int, transposed bool) []number {
	l, n := c.squareMatrix(i)
	if transposed {
		return linalg.SolveLowerTransposed(c.Builder, l, y, n, m)
	}
	return linalg.SolveLower(c.Builder, l, y, n, m)
}

func dividePositiveDefinite(c *Call, i int, y []number, m int, _ bool) []number {
	l, n := c.choleskyOf(i)
	return linalg.SolveLowerTransposed(c.Builder, l, linalg.SolveLower(c.Builder, l, y, n, m), n, m)
}

func (c *Call) choleskyOf(i int) ([]number, int) {
	a, n := c.symmetricMatrix(i)
	return linalg.Cholesky(c.Builder, a, n, c.Name), n
}

func (divide divider) left(c *Call) value.Value {
	y, n, m := c.Matrix(1)
	c.mustAgree("the numbers of rows", c.Args[0].Dims()[0], n)
	return c.Shaped(divide(c, 0, y, m, false), n, m)
}

func (divide divider) right(c *Call) value.Value {
	y, m, n := c.Matrix(0)
	c.mustAgree("the numbers of columns", n, c.Args[1].Dims()[1])
	return c.Shaped(linalg.Transpose(divide(c, 1, linalg.Transpose(y, m, n), m, true), n, m), m, n)
}

// invertFactor returns (LLᵀ)⁻¹.
func (c *Call) invertFactor(l []number, n int) value.Value {
	return c.gram(linalg.Transpose(linalg.SolveLower(c.Builder, l, linalg.Identity(n), n, n), n, n), n, n)
}

func init() {
	for suffix, divide := range map[string]divider{"": divideGeneral, "_tri_low": divideLower, "_spd": dividePositiveDefinite} {
		define("mdivide_left"+suffix, divide.left, "(matrix, V) => V where V = vector | matrix")
		define("mdivide_right"+suffix, divide.right, "(V, matrix) => V where V = row_vector | matrix")
	}
	define("cholesky_decompose", func(c *Call) value.Value {
		l, n := c.choleskyOf(0)
		return value.New(l, n, n)
	}, matrixToMatrix)
	define("inverse", func(c *Call) value.Value {
		a, n := c.squareMatrix(0)
		return value.New(linalg.Solve(c.Builder, a, linalg.Identity(n), n, n), n, n)
	}, matrixToMatrix)
	define("inverse_spd", func(c *Call) value.Value { return c.invertFactor(c.choleskyOf(0)) }, matrixToMatrix)
	define("chol2inv", func(c *Call) value.Value {
		l, n := c.squareMatrix(0)
		for i := range n {
			for _, x := range l[i*n+i+1 : (i+1)*n] {
				c.Require(c.Not(x), c.Name, "the matrix must be lower triangular")
			}
		}
		return c.invertFactor(l, n)
	}, matrixToMatrix)
	define("generalized_inverse", func(c *Call) value.Value {
		a, rows, columns := c.Matrix(0)
		return value.New(linalg.PseudoInverse(c.Builder, a, rows, columns), columns, rows)
	}, matrixToMatrix)
	defineDeterminants()
	defineMatrixFunctions()
}

func defineDeterminants() {
	define("determinant", scalarValued(func(c *Call) number {
		a, n := c.squareMatrix(0)
		determinant, _ := linalg.Determinant(c.Builder, a, n)
		return determinant
	}), "(matrix) => real")
	define("log_determinant", scalarValued(func(c *Call) number {
		a, n := c.squareMatrix(0)
		_, logAbs := linalg.Determinant(c.Builder, a, n)
		return logAbs
	}), "(matrix) => real")
	define("log_determinant_spd", scalarValued(func(c *Call) number {
		l, n := c.choleskyOf(0)
		return c.Scale(2, c.Sum(value.Vector(diagonalOf(l, n, n)).Map(c.Log).Reals()))
	}), "(matrix) => real")
}

func defineMatrixFunctions() {
	define("matrix_exp", func(c *Call) value.Value {
		a, n := c.squareMatrix(0)
		return value.New(linalg.Exp(c.Builder, a, n), n, n)
	}, matrixToMatrix)
	expTimes := func(c *Call, t number, i int) value.Value {
		a, n := c.squareMatrix(i)
		y, rows, m := c.Matrix(i + 1)
		c.mustAgree("the numbers of rows", n, rows)
		scaled := value.Vector(a).Map(func(x number) number { return c.Mul(t, x) })
		return value.New(c.product(linalg.Exp(c.Builder, scaled.Reals(), n), y, n, n, m), n, m)
	}
	define("matrix_exp_multiply", func(c *Call) value.Value { return expTimes(c, graph.One, 0) }, "(matrix, matrix) => matrix")
	define("scale_matrix_exp_multiply", func(c *Call) value.Value { return expTimes(c, c.Real(0), 1) }, "(real, matrix, matrix) => matrix")
	define("matrix_power", func(c *Call) value.Value {
		square, n := c.squareMatrix(0)
		c.Check(c.Real(1), graph.NonNegative, c.Name, "the power")
		c.CheckAll(c.Args[0], graph.Finite, "every element")
		result, first := linalg.Identity(n), true
		for power := c.Int(1); power > 0; power /= 2 {
			if power%2 == 1 && first {
				result, first = square, false
			} else if power%2 == 1 {
				result = c.product(result, square, n, n, n)
			}
			if power > 1 {
				square = c.product(square, square, n, n, n)
			}
		}
		return value.New(result, n, n)
	}, "(matrix, int) => matrix")
}
