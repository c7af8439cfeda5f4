package library

import (
	"slices"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// Functions that make containers from sizes and single values.

func init() {
	defineRepeats()
	for suffix, result := range map[string]string{
		"array": "array[] real", "int_array": "array[] int", "vector": "vector", "row_vector": "row_vector",
	} {
		define("zeros_"+suffix, func(c *Call) value.Value { return value.Vector(c.Alloc(c.Int(0))) }, "(int) => "+result)
		define("ones_"+suffix, func(c *Call) value.Value { return c.repeat(value.Int(1), c.Int(0)) }, "(int) => "+result)
		define("one_hot_"+suffix, func(c *Call) value.Value {
			hot := c.position(1, 1, c.Int(0))
			return c.sequence(c.Int(0), func(i int) number { return graph.Bool(i == hot) })
		}, "(int, int) => "+result)
		if suffix != "int_array" {
			define("linspaced_"+suffix, linspaced, "(int, real, real) => "+result)
		}
	}
	define("linspaced_int_array", linspacedInts, "(int, int, int) => array[] int")
	define("uniform_simplex", func(c *Call) value.Value {
		c.Check(c.Real(0), graph.Positive, c.Name, "the size")
		return c.repeat(value.Scalar(c.Inv(c.Real(0))), c.Int(0))
	}, "(int) => vector")
	define("identity_matrix", func(c *Call) value.Value {
		return c.tabulate(c.Int(0), c.Int(0), func(i, j int) number { return graph.Bool(i == j) })
	}, "(int) => matrix")
	defineLinear("diag_matrix", func(c *Call) value.Value {
		n := c.Args[0].Len()
		out := c.Alloc(n, n)
		for i, x := range c.Args[0].Reals() {
			out[i*n+i] = x
		}
		return value.New(out, n, n)
	}, "(vector) => matrix")
}

func defineRepeats() {
	repeated := func(c *Call) value.Value {
		sizes := make([]int, len(c.Args)-1)
		for i := range sizes {
			sizes[i] = c.Int(i + 1)
		}
		return c.repeat(c.Args[0], sizes...)
	}
	define("rep_array", repeated, "(T, int) => array[] T", "(T, int, int) => array[,] T", "(T, int, int, int) => array[,,] T")
	defineLinear("rep_vector", repeated, "(real, int) => vector")
	defineLinear("rep_row_vector", repeated, "(real, int) => row_vector")
	defineLinear("rep_matrix", func(c *Call) value.Value {
		if !c.Types[0].Is(types.Vector) {
			return repeated(c)
		}
		return c.tabulate(c.Args[0].Len(), c.Int(1), func(i, _ int) number { return c.Args[0].At(i) })
	}, "(real, int, int) => matrix", "(vector | row_vector, int) => matrix")
}

// repeat returns the array of the given sizes in which every entry is v.
func (c *Call) repeat(v value.Value, sizes ...int) value.Value {
	dims := slices.Concat(sizes, v.Dims())
	if v.Items() != nil {
		items := lists.Map(v.Items(), func(item value.Value) value.Value { return c.repeat(item, sizes...) })
		return value.Tuple(items, dims...)
	}
	out := c.Alloc(dims...)
	for filled := copy(out, v.Reals()); filled < len(out); filled *= 2 {
		copy(out[filled:], out[:filled])
	}
	return value.New(out, dims...)
}

func (c *Call) requireRising() {
	c.Require(c.LessEqual(c.Real(1), c.Real(2)), c.Name, "the upper end must be at least the lower end")
}

func linspaced(c *Call) value.Value {
	n, low, high := c.Int(0), c.Real(1), c.Real(2)
	c.Check(low, graph.Finite, c.Name, "the lower end")
	c.Check(high, graph.Finite, c.Name, "the upper end")
	c.requireRising()
	step := c.Div(c.Sub(high, low), graph.Int(n-1))
	return c.sequence(n, func(i int) number {
		if i == n-1 {
			return high
		}
		return c.Add(low, c.Scale(float64(i), step))
	})
}

// linspacedInts takes equal whole steps, so it may stop short of the upper end.
// With more places than values, it repeats each value equally often.
func linspacedInts(c *Call) value.Value {
	c.requireRising()
	n, low, high := c.Int(0), c.Int(1), c.Int(2)
	values := max(1, high-low+1)
	return c.sequence(n, func(i int) number {
		switch {
		case n == 1:
			return graph.Int(high)
		case values < n:
			return graph.Int(low + i/((n+values-1)/values))
		}
		return graph.Int(low + i*((high-low)/(n-1)))
	})
}
