package library

import (
	"slices"

	"github.com/mixwell/mixwell/internal/stan/value"
)

// Functions that cut containers apart and join them.

func init() {
	defineSegments()
	defineBlocks()
	defineLinear("append_row", appendRow,
		"(real, vector) => vector", "(vector, real | vector) => vector", "(row_vector | matrix, row_vector | matrix) => matrix")
	defineLinear("append_col", appendColumn,
		"(real, row_vector) => row_vector", "(row_vector, real | row_vector) => row_vector", "(vector | matrix, vector | matrix) => matrix")
	define("append_array", func(c *Call) value.Value { return c.appendArray(c.Args[0], c.Args[1]) }, "(array[] T, array[] T) => array[] T")
}

func defineSegments() {
	// anySequence gives the signatures of a function of an array or vector and further arguments.
	anySequence := func(rest string) []string {
		return []string{
			"(V" + rest + ") => V where V = vector | row_vector | complex_vector | complex_row_vector",
			"(array[] T" + rest + ") => array[] T",
		}
	}
	segment := func(c *Call, start, count int) value.Value {
		from := c.checkRun(start, count, c.Args[0].Dims()[0])
		return alongFirst(c.Args[0], count, func(xs []number, stride int) []number {
			return slices.Clip(xs[from*stride : (from+count)*stride])
		})
	}
	define("head", func(c *Call) value.Value { return segment(c, 1, c.Int(1)) }, anySequence(", int")...)
	define("tail", func(c *Call) value.Value { return segment(c, c.Args[0].Dims()[0]-c.Int(1)+1, c.Int(1)) }, anySequence(", int")...)
	define("segment", func(c *Call) value.Value { return segment(c, c.Int(1), c.Int(2)) }, anySequence(", int, int")...)
	define("reverse", func(c *Call) value.Value {
		return alongFirst(c.Args[0], c.Args[0].Dims()[0], func(xs []number, stride int) []number {
			out := make([]number, 0, len(xs))
			for end := len(xs); end > 0; end -= stride {
				out = append(out, xs[end-stride:end]...)
			}
			return out
		})
	}, anySequence("")...)
}

func defineBlocks() {
	block := func(c *Call, top, left, height, width int) value.Value {
		a, rows, columns := c.Matrix(0)
		top, left = c.checkRun(top, height, rows), c.checkRun(left, width, columns)
		return c.tabulate(height, width, func(i, j int) number { return a[(top+i)*columns+left+j] })
	}
	defineLinear("block", func(c *Call) value.Value { return block(c, c.Int(1), c.Int(2), c.Int(3), c.Int(4)) },
		"(matrix, int, int, int, int) => matrix")
	defineLinear("sub_col", func(c *Call) value.Value { return block(c, c.Int(1), c.Int(2), c.Int(3), 1) },
		"(matrix, int, int, int) => vector")
	defineLinear("sub_row", func(c *Call) value.Value { return block(c, c.Int(1), c.Int(2), 1, c.Int(3)) },
		"(matrix, int, int, int) => row_vector")
	defineLinear("col", func(c *Call) value.Value { return block(c, 1, c.Int(1), c.Args[0].Dims()[0], 1) }, "(matrix, int) => vector")
	defineLinear("row", func(c *Call) value.Value { return c.Args[0].Index(c.position(1, 1, c.Args[0].Dims()[0])) },
		"(matrix, int) => row_vector")
	defineLinear("diagonal", func(c *Call) value.Value { return value.Vector(diagonalOf(c.Matrix(0))) }, "(matrix) => vector")
	define("symmetrize_from_lower_tri", func(c *Call) value.Value { return c.mirrored(c.squareMatrix(0)) }, "(matrix) => matrix")
}

func diagonalOf(a []number, rows, columns int) []number {
	out := make([]number, min(rows, columns))
	for i := range out {
		out[i] = a[i*columns+i]
	}
	return out
}

func (c *Call) concat(x, y []number) []number {
	out := c.Alloc(len(x) + len(y))
	copy(out[copy(out, x):], y)
	return out
}

func appendRow(c *Call) value.Value {
	if c.Result.Rank() == 1 {
		return value.Vector(c.concat(c.Args[0].Reals(), c.Args[1].Reals()))
	}
	x, upper, columns := c.Matrix(0)
	y, lower, others := c.Matrix(1)
	c.mustAgree("the numbers of columns", columns, others)
	return value.New(c.concat(x, y), upper+lower, columns)
}

func appendColumn(c *Call) value.Value {
	if c.Result.Rank() == 1 {
		return appendRow(c)
	}
	x, rows, left := c.Matrix(0)
	y, others, right := c.Matrix(1)
	c.mustAgree("the numbers of rows", rows, others)
	return c.tabulate(rows, left+right, func(i, j int) number {
		if j < left {
			return x[i*left+j]
		}
		return y[i*right+j-left]
	})
}

func (c *Call) appendArray(x, y value.Value) value.Value {
	switch {
	case x.Dims()[0] == 0:
		return y
	case y.Dims()[0] == 0:
		return x
	case !slices.Equal(x.Dims()[1:], y.Dims()[1:]):
		c.Fail("append_array: the entries' sizes must match, but are %s and %s", value.FormatDims(x.Dims()[1:]), value.FormatDims(y.Dims()[1:]))
	}
	dims := withLength(x.Dims(), x.Dims()[0]+y.Dims()[0])
	if x.Items() == nil {
		return value.New(c.concat(x.Reals(), y.Reals()), dims...)
	}
	items := make([]value.Value, len(x.Items()))
	for k := range items {
		items[k] = c.appendArray(x.Items()[k], y.Items()[k])
	}
	return value.Tuple(items, dims...)
}
