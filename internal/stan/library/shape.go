package library

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/linalg"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// Functions that measure containers, and that pour one into another.

func init() {
	defineSizes()
	defineConversions()
}

// typeDims returns the sizes of argument i, without the pair that holds a complex number.
func (c *Call) typeDims(i int) []int { return c.Args[i].Dims()[:c.Types[i].Rank()] }

func defineSizes() {
	define("size", func(c *Call) value.Value {
		if c.Types[0].Depth > 0 {
			return value.Int(c.typeDims(0)[0])
		}
		return value.Int(value.Size(c.typeDims(0)))
	}, "(T) => int")
	define("num_elements", func(c *Call) value.Value { return value.Int(value.Size(c.typeDims(0))) }, "(T) => int")
	define("dims", func(c *Call) value.Value {
		dims := c.typeDims(0)
		switch c.Types[0].Kind.Real() { // either kind of vector counts as a matrix
		case types.Vector:
			dims = slices.Concat(dims, []int{1})
		case types.RowVector:
			dims = slices.Insert(slices.Clone(dims), len(dims)-1, 1)
		}
		return intArray(dims, 0)
	}, "(T) => array[] int")
	anyMatrix := "(vector | row_vector | matrix | complex_vector | complex_row_vector | complex_matrix) => int"
	define("rows", func(c *Call) value.Value {
		_, rows, _ := c.Matrix(0)
		return value.Int(rows)
	}, anyMatrix)
	define("cols", func(c *Call) value.Value {
		_, _, columns := c.Matrix(0)
		return value.Int(columns)
	}, anyMatrix)
}

// intArray returns ns, each plus offset, as an array of ints.
func intArray(ns []int, offset int) value.Value {
	return value.Vector(lists.Map(ns, func(n int) number { return graph.Int(n + offset) }))
}

// flattened returns the first argument's elements in the order in which Stan
// reads them: a matrix by columns, an array by rows.
func (c *Call) flattened() []number {
	if !c.Types[0].Is(types.Matrix) {
		return c.Args[0].Reals()
	}
	return linalg.Transpose(c.Matrix(0))
}

func defineConversions() {
	flatten := func(c *Call) value.Value { return value.Vector(c.flattened()) }
	const flat = "vector | row_vector | matrix | array[] real"
	defineLinear("to_vector", flatten, "("+flat+") => vector")
	defineLinear("to_row_vector", flatten, "("+flat+") => row_vector")
	defineRule("to_array_1d", "(vector | row_vector | matrix | array[...] T) => array[] T", func(args []types.Type) (types.Type, bool) {
		if len(args) != 1 || !args[0].IsNumeric() || args[0].Rank() == 0 {
			return types.Type{}, false
		}
		return scalarOf(args[0]).Array(1), args[0].Depth == 0 || args[0].Kind.Rank() == 0
	}, Builtin{Run: partwise(flatten)})
	same := func(c *Call) value.Value { return c.Args[0] }
	defineLinear("to_array_2d", same, "(matrix) => array[,] real")
	defineLinear("to_matrix", same, "(matrix | array[,] real | array[] row_vector) => matrix")
	defineLinear("to_matrix", func(c *Call) value.Value { return c.Shaped(c.Matrix(0)) }, "(vector | row_vector) => matrix")
	defineLinear("to_matrix", reshape, "("+flat+", int, int) => matrix", "("+flat+", int, int, int) => matrix")
}

// scalarOf returns the type of the numbers in t.
func scalarOf(t types.Type) types.Type {
	switch {
	case t.Kind == types.Int:
		return t.Base()
	case t.Kind.IsComplex():
		return types.Complex.Type()
	}
	return types.Real.Type()
}

// reshape fills a matrix by columns or, if the fourth argument is 0, by rows.
func reshape(c *Call) value.Value {
	xs, rows, columns := c.flattened(), c.Int(1), c.Int(2)
	if CheckedSize(c.Builder, c.Name, []int{rows, columns}) != len(xs) {
		c.Fail("to_matrix: %d values do not fill a %d × %d matrix", len(xs), rows, columns)
	}
	if len(c.Args) == 3 || c.Int(3) != 0 {
		xs = linalg.Transpose(xs, columns, rows)
	}
	return value.New(xs, rows, columns)
}

// tabulate returns the rows × columns result whose elements f gives.
func (c *Call) tabulate(rows, columns int, f func(i, j int) number) value.Value {
	out := c.Alloc(rows, columns)
	for at := range out {
		out[at] = f(at/columns, at%columns)
	}
	return c.Shaped(out, rows, columns)
}

// sequence returns the one-dimensional result of length n whose elements f gives.
func (c *Call) sequence(n int, f func(i int) number) value.Value {
	out := c.Alloc(n)
	for i := range out {
		out[i] = f(i)
	}
	return value.Vector(out)
}

// squareMatrix returns argument i and its order, or fails.
func (c *Call) squareMatrix(i int) ([]number, int) {
	a, rows, columns := c.Matrix(i)
	if rows != columns {
		c.Fail("%s: the matrix must be square, but is %d × %d", c.Name, rows, columns)
	}
	return a, rows
}

// symmetricMatrix is squareMatrix that also demands symmetry.
func (c *Call) symmetricMatrix(i int) ([]number, int) {
	a, n := c.squareMatrix(i)
	linalg.CheckSymmetric(c.Builder, a, n, c.Name)
	return a, n
}

// mustAgree fails unless two sizes, which what names, are equal.
func (c *Call) mustAgree(what string, m, n int) {
	if m != n {
		c.Fail("%s: %s must match, but are %d and %d", c.Name, what, m, n)
	}
}

// nonEmpty returns the elements of the first argument, or fails if there are none.
func (c *Call) nonEmpty() []number {
	if c.Args[0].Len() == 0 {
		c.Fail("%s: the argument must not be empty", c.Name)
	}
	return c.Args[0].Reals()
}

// position returns the int argument i counted from 0, and fails unless count
// items from there on lie within size. An empty run may start just past the end.
func (c *Call) position(i, count, size int) int {
	return c.checkRun(c.Int(i), count, size)
}

func (c *Call) checkRun(start, count, size int) int {
	switch {
	case count < 0:
		c.Fail("%s: a length must be at least 0, but is %d", c.Name, count)
	case count == 1 && (start < 1 || start > size):
		c.Fail("%s: the index %d is outside 1:%d", c.Name, start, size)
	case start < 1 || start-1+count > size:
		c.Fail("%s: the range %d:%d is outside 1:%d", c.Name, start, start-1+count, size)
	}
	return start - 1
}

// withLength returns dims with its first size replaced by n.
func withLength(dims []int, n int) []int { return slices.Concat([]int{n}, dims[1:]) }

// alongFirst rebuilds v, which may be an array of tuples, with n entries in its
// first dimension. f gets each slot's elements and the size of one entry.
func alongFirst(v value.Value, n int, f func(xs []number, stride int) []number) value.Value {
	if v.Items() == nil {
		return value.New(f(v.Reals(), value.Size(v.Dims()[1:])), withLength(v.Dims(), n)...)
	}
	items := lists.Map(v.Items(), func(item value.Value) value.Value { return alongFirst(item, n, f) })
	return value.Tuple(items, withLength(v.Dims(), n)...)
}

var infinity = graph.Const(math.Inf(1))
