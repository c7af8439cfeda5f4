package library

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// Sorting, ranks and quantiles, which work on parameters too.

func init() {
	const sortable = "array[] int | " + anySequenceOfReals
	for suffix, descending := range map[string]bool{"asc": false, "desc": true} {
		define("sort_"+suffix, func(c *Call) value.Value {
			values, _ := c.sorted(descending)
			return value.Vector(values)
		}, "(V) => V where V = "+sortable)
		define("sort_indices_"+suffix, func(c *Call) value.Value {
			c.Args[0].Map(c.Exact) // rounding must not break a tie
			_, indices := c.sorted(descending)
			return value.Vector(indices)
		}, "("+sortable+") => array[] int")
	}
	define("rank", scalarValued(func(c *Call) number {
		pivot := c.Args[0].At(c.position(1, 1, c.Args[0].Len()))
		return c.Sum(c.Args[0].Map(func(x number) number { return c.Less(c.Exact(x), pivot) }).Reals())
	}), "("+sortable+", int) => int")
	define("quantile", sampleQuantiles, "("+anySequenceOfReals+", P) => P where P = real | array[] real")
}

// sorted returns the first argument's elements in order, and where each came from.
func (c *Call) sorted(descending bool) (values, indices []number) {
	c.CheckAll(c.Args[0], graph.Number, "every element")
	n := c.Args[0].Len()
	create := func(graph.Env) graph.Routine { return &sorting{descending, make([]int, n)} }
	out := c.Call(fmt.Sprint("sort", descending), 2*n, create, c.Args[0].Reals())
	return out[:n:n], out[n:]
}

type sorting struct {
	descending bool
	order      []int
}

func (s *sorting) Forward(in [][]float64, out []float64) error {
	xs := in[0]
	for i := range s.order {
		s.order[i] = i
	}
	slices.SortFunc(s.order, func(i, j int) int {
		if s.descending {
			return cmp.Or(cmp.Compare(xs[j], xs[i]), i-j)
		}
		return cmp.Or(cmp.Compare(xs[i], xs[j]), i-j)
	})
	for i, from := range s.order {
		out[i], out[len(xs)+i] = xs[from], float64(from+1)
	}
	return nil
}

func (s *sorting) Backward(_ [][]float64, _, adjoint []float64, inAdjoint [][]float64) {
	for i, from := range s.order {
		inAdjoint[0][from] += adjoint[i]
	}
}

// sampleQuantiles interpolates between order statistics: type 7 of Hyndman and Fan (1996).
func sampleQuantiles(c *Call) value.Value {
	c.nonEmpty()
	c.CheckAll(c.Args[1], graph.Probability, "the probability")
	xs, _ := c.sorted(false)
	return c.Args[1].Map(func(p number) number {
		if !graph.Probability.Contains(c.Need(p)) {
			return graph.NaN // in a branch that, if taken, has failed the check
		}
		position := c.Scale(float64(len(xs)-1), p)
		whole, rest := math.Modf(c.Need(position))
		below := xs[int(whole)]
		if rest == 0 {
			return below
		}
		fraction := c.Shift(position, -whole)
		return c.Add(c.Mul(c.Sub(graph.One, fraction), below), c.Mul(fraction, xs[int(whole)+1]))
	})
}
