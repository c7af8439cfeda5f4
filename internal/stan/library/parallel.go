package library

import (
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/value"
)

func init() {
	define("reduce_sum", reduceSum, "((array[] T, int, int, ...) => real, array[] T, int, ...) => real")
	define("reduce_sum_static", reduceSum, "((array[] T, int, int, ...) => real, array[] T, int, ...) => real")
	define("map_rect", mapRect, "((vector, vector, array[] real, array[] int) => vector, "+
		"vector, array[] vector, data array[,] real, data array[,] int) => vector")
}

// reduceSum makes one call over the whole array. Any partition has the same
// sum, and the graph runs this one as array operations.
func reduceSum(c *Call) value.Value {
	c.Check(c.Real(2), graph.Positive, c.Name, "the grain size")
	n := c.Args[1].Dims()[0]
	if n == 0 {
		return value.Scalar(graph.Zero)
	}
	partialSum := c.Function(0, func(k int) bool { return k == 0 && c.IsParameter(1) || k >= 3 && c.IsParameter(k) })
	return partialSum(c.Builder, append([]value.Value{c.Args[1], value.Int(1), value.Int(n)}, c.Args[3:]...))
}

func mapRect(c *Call) value.Value {
	shared, shards, reals, ints := c.Args[1], c.Args[2], c.Args[3], c.Args[4]
	n := shards.Dims()[0]
	if reals.Dims()[0] != n || ints.Dims()[0] != n {
		c.Fail("map_rect: the three arrays must have one length, but have %d, %d and %d", n, reals.Dims()[0], ints.Dims()[0])
	}
	f := c.Function(0, func(k int) bool { return c.IsParameter(k + 1) })
	var joined []graph.Real
	for i := range n {
		joined = append(joined, f(c.Builder, []value.Value{shared, shards.Index(i), reals.Index(i), ints.Index(i)}).Reals()...)
	}
	return value.Vector(joined)
}
