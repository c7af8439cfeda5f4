package dist

import (
	"math"
	"math/rand/v2"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/special"
)

var bounded = []*Family{uniform, beta, betaProportion, vonMises}

var (
	firstShape  = Param{"first shape", graph.PositiveFinite}
	secondShape = Param{"second shape", graph.PositiveFinite}
	precision   = Param{"precision", graph.PositiveFinite}
	openUnit    = graph.Domain{Min: math.SmallestNonzeroFloat64, Max: 1 - 0x1p-53, Text: "strictly between 0 and 1"}
	bounds      = []Param{{"lower bound", graph.Finite}, {"upper bound", graph.Finite}}
)

func between(b *graph.Builder, low, y, high graph.Real) graph.Real {
	return b.And(b.LessEqual(low, y), b.LessEqual(y, high))
}

// uniformTail returns a log tail of the uniform distribution from low to high.
func uniformTail(b *graph.Builder, y, low, high graph.Real, upper bool) graph.Real {
	length := b.Sub(y, low)
	if upper {
		length = b.Sub(high, y)
	}
	share := b.Div(length, b.Sub(high, low))
	return b.If(b.Less(graph.Zero, share),
		func() graph.Real { return b.Log(b.Min(share, graph.One)) },
		func() graph.Real { return logZero })
}

var uniform = &Family{
	Name: "uniform", Support: graph.Number, Params: bounds,
	relate: func(b *graph.Builder, name string, p []graph.Real) {
		b.Check(b.Sub(p[1], p[0]), graph.Positive, name, "upper bound minus lower bound")
	},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		s.within(b.Exact(between(b, p[0], y, p[1])), y, y)
		s.Add(First|Second, -1, b.Log(b.Sub(p[1], p[0])))
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return uniformTail(b, y, p[0], p[1], upper)
	},
	draw: func(r *rand.Rand, low, high, _ float64) float64 { return low + (high-low)*r.Float64() },
}

var beta = &Family{
	Name: "beta", Support: graph.Probability, Params: []Param{firstShape, secondShape},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		s.AddProduct(Variate|First, b.Shift(p[0], -1), b.Log(y))
		s.AddProduct(Variate|Second, b.Shift(p[1], -1), b.Log1m(y))
		s.Add(First, -1, b.Lgamma(p[0]))
		s.Add(Second, -1, b.Lgamma(p[1]))
		s.Add(First|Second, 1, b.Lgamma(b.Add(p[0], p[1])))
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return logBetaTail(b, p[0], p[1], b.Logit(y), upper)
	},
	draw: func(r *rand.Rand, a, b, _ float64) float64 { return special.RandBeta(r, a, b) },
}

func betaShapes(b *graph.Builder, mean, kappa graph.Real) []graph.Real {
	return []graph.Real{b.Mul(mean, kappa), b.Mul(b.Sub(graph.One, mean), kappa)}
}

var betaProportion = &Family{
	Name: "beta_proportion", Support: graph.Probability, Params: []Param{{"mean", openUnit}, precision},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		shapes := betaShapes(b, p[0], p[1])
		s.AddProduct(Any, b.Shift(shapes[0], -1), b.Log(y))
		s.AddProduct(Any, b.Shift(shapes[1], -1), b.Log1m(y))
		s.Add(First|Second, -1, b.Add(b.Lgamma(shapes[0]), b.Lgamma(shapes[1])))
		s.Add(Second, 1, b.Lgamma(p[1]))
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		return beta.tail(b, y, betaShapes(b, p[0], p[1]), upper)
	},
	draw: func(r *rand.Rand, mean, kappa, _ float64) float64 {
		return special.RandBeta(r, mean*kappa, (1-mean)*kappa)
	},
}

// vonMises has a periodic density. Its distribution function starts at -π,
// while its draws lie within π of the location.
var vonMises = &Family{
	Name: "von_mises", Support: graph.Domain{Min: -math.Pi, Max: math.Pi, Text: "between -pi and pi"}, variate: graph.Finite, tailInside: true,
	Params: []Param{location, {"concentration", graph.NonNegativeFinite}},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		s.AddProduct(Any, p[1], b.Apply(Cos, b.Sub(y, p[0])))
		s.Add(Second, -1, b.Apply(LogBesselI, graph.Zero, p[1]))
		s.Add(Constant, -special.Log2Pi, graph.One)
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		y, mu := negateIf(b, upper, y), negateIf(b, upper, p[0])
		return vonMisesArc(b, b.Apply(wrapAngle, b.Sub(graph.Const(-math.Pi), mu)), b.Apply(wrapAngle, b.Sub(y, mu)), p[1])
	},
	draw: func(r *rand.Rand, mu, kappa, _ float64) float64 { return mu + special.RandVonMises(r, kappa) },
}

// vonMisesArc returns the log probability of the arc that runs upwards between two angles from the location.
func vonMisesArc(b *graph.Builder, from, to, kappa graph.Real) graph.Real {
	// An arc above the mode is mirrored, so that the tails to subtract are small.
	mirror := b.Less(graph.Zero, b.Add(from, to))
	from, to = b.Select(mirror, b.Neg(to), from), b.Select(mirror, b.Neg(from), to)
	below := func(x graph.Real) graph.Real {
		// The floor keeps the derivative in x at -π, where the log has none.
		return b.Apply(logVonMisesCDF, b.Add(x, b.Scale(0x1p-51, b.Equal(x, graph.Const(-math.Pi)))), kappa)
	}
	return b.If(b.LessEqual(from, to),
		func() graph.Real { return b.LogDiffExp(below(to), below(from)) },
		func() graph.Real { return b.LogSumExp(below(to), below(b.Neg(from))) })
}
