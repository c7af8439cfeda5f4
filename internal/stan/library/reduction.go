package library

import (
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/linalg"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// Functions that sum up the numbers of a container.

const (
	anySequenceOfReals = "array[] real | vector | row_vector"
	reducesReals       = "(" + anySequenceOfReals + " | matrix) => real"
	reducesInts        = "(array[] int) => int"
)

func scalarValued(f func(c *Call) number) func(c *Call) value.Value {
	return func(c *Call) value.Value { return value.Scalar(f(c)) }
}

func init() {
	sum := scalarValued(func(c *Call) number { return c.Sum(c.Args[0].Reals()) })
	define("sum", sum, reducesInts)
	defineLinear("sum", sum, reducesReals)
	define("prod", folding(wholeProduct, graph.One), reducesInts)
	define("prod", folding((*builder).Mul, graph.One), reducesReals)
	define("min", folding((*builder).Min, infinity), reducesInts, reducesReals)
	define("max", folding((*builder).Max, graph.Const(-infinity.Float())), reducesInts, reducesReals)
	define("log_sum_exp", scalarValued(func(c *Call) number { return c.LogSumExpAll(c.Args[0].Reals()) }), reducesReals)
	define("mean", scalarValued(sampleMean), reducesReals)
	define("variance", scalarValued(sampleVariance), reducesReals)
	define("sd", scalarValued(func(c *Call) number { return rootOrZero(c.Builder, sampleVariance(c)) }), reducesReals)
	define("norm1", scalarValued(func(c *Call) number { return c.Sum(c.Args[0].Map(c.Abs).Reals()) }), "("+anySequenceOfReals+") => real")
	define("norm2", scalarValued(func(c *Call) number { return c.Sqrt(dotSelf(c.Builder, c.Args[0].Reals())) }), "("+anySequenceOfReals+") => real")
	const twoVectors = "(vector | row_vector, vector | row_vector) => real"
	define("squared_distance", scalarValued(squaredDistance), twoVectors, "(real, real) => real")
	define("distance", scalarValued(func(c *Call) number { return c.Sqrt(squaredDistance(c)) }), twoVectors)

	running := func(c *Call) value.Value { return value.Vector(linalg.CumulativeSum(c.Builder, c.Args[0].Reals())) }
	define("cumulative_sum", running, "(array[] int) => array[] int")
	defineLinear("cumulative_sum", running, "(V) => V where V = "+anySequenceOfReals)
	define("softmax", softmaxOf, "(V) => V where V = vector | row_vector")
	define("log_softmax", func(c *Call) value.Value {
		total := c.LogSumExpAll(c.nonEmpty())
		return c.Args[0].Map(func(x number) number { return c.Sub(x, total) })
	}, "(V) => V where V = vector | row_vector")
	define("log_mix", scalarValued(logMixOfTwo), "(real, real, real) => real")
	define("log_mix", scalarValued(logMix), "("+anySequenceOfReals+", array[] real | vectors) => real")
}

// folding reduces by f. An empty container gives identity, if the result's type can hold it.
func folding(f binary, identity number) func(c *Call) value.Value {
	return scalarValued(func(c *Call) number {
		if c.Args[0].Len() == 0 && (c.Result.Kind != types.Int || identity == graph.One) {
			return identity
		}
		return c.Reduce(c.nonEmpty(), func(x, y number) number { return f(c.Builder, x, y) })
	})
}

func dotSelf(b *builder, xs []number) number { return b.Dot(xs, xs) }

// rootOrZero is the square root, with the derivative 0 rather than infinity at 0.
func rootOrZero(b *builder, x number) number {
	return b.Select(x, b.Sqrt(b.Select(x, x, graph.One)), graph.Zero)
}

func sampleMean(c *Call) number { return c.Div(c.Sum(c.nonEmpty()), graph.Int(c.Args[0].Len())) }

func sampleVariance(c *Call) number {
	mean, n := sampleMean(c), c.Args[0].Len()
	if n == 1 {
		return graph.Zero
	}
	deviations := c.Args[0].Map(func(x number) number { return c.Sub(x, mean) })
	return c.Div(dotSelf(c.Builder, deviations.Reals()), graph.Int(n-1))
}

func squaredDistance(c *Call) number { return dotSelf(c.Builder, c.Broadcast((*builder).Sub).Reals()) }

// normalized returns xs divided by their sum.
func normalized(b *builder, xs []number) []number {
	scale := b.Inv(b.Sum(xs))
	return value.Vector(xs).Map(func(x number) number { return b.Mul(x, scale) }).Reals()
}

func softmaxOf(c *Call) value.Value {
	if c.Args[0].Len() == 0 {
		return c.Args[0]
	}
	_, weights := c.ShiftedExp(c.Args[0].Reals())
	return value.Vector(normalized(c.Builder, weights))
}

// mixture returns log Σ weight·exp(logDensity). Leaving the weights outside the
// logarithm keeps their derivatives finite where one of them is 0.
func mixture(b *builder, weights, logDensities []number) number {
	live := make([]number, len(weights))
	for k, w := range weights {
		live[k] = b.Select(w, logDensities[k], b.Neg(infinity))
	}
	shift, densities := b.ShiftedExp(live)
	return b.Add(shift, b.Log(b.Dot(weights, densities)))
}

func logMixOfTwo(c *Call) number {
	theta := c.Real(0)
	c.Check(theta, graph.Probability, c.Name, "the mixing proportion")
	c.Check(c.Real(1), graph.Number, c.Name, "a log density")
	c.Check(c.Real(2), graph.Number, c.Name, "a log density")
	return mixture(c.Builder, []number{theta, c.Sub(graph.One, theta)}, []number{c.Real(1), c.Real(2)})
}

// logMix sums over the observations if it is given an array of vectors.
func logMix(c *Call) number {
	weights, logDensities, dims := c.nonEmpty(), c.Args[1].Reals(), c.Args[1].Dims()
	c.mustAgree("the numbers of components", len(weights), dims[len(dims)-1])
	c.CheckAll(c.Args[0], graph.Probability, "a mixing proportion")
	c.CheckAll(c.Args[1], graph.Finite, "a log density")
	terms := make([]number, len(logDensities)/len(weights))
	for n := range terms {
		terms[n] = mixture(c.Builder, weights, logDensities[n*len(weights):][:len(weights)])
	}
	return c.Sum(terms)
}
