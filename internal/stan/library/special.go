package library

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/dist"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

func init() {
	defineGammaFunctions()
	defineFactorials()
	defineInverses()
	defineHypergeometrics()
	defineBinary("binary_log_loss", func(b *builder, y, p number) number {
		return b.Neg(b.If(y, func() number { return b.Log(p) }, func() number { return b.Log1m(p) }))
	})
	defineBinary("owens_t", applyingBoth(dist.OwensT))
	defineBinary("bessel_first_kind", applyingBoth(dist.BesselJ))
	defineBinary("modified_bessel_first_kind", applyingBoth(dist.BesselI))
	defineChecked("bessel_second_kind", graph.Number, graph.NonNegative, applyingBoth(dist.BesselY))
	defineChecked("modified_bessel_second_kind", graph.Number, graph.NonNegative, applyingBoth(dist.BesselK))
	defineChecked("log_modified_bessel_first_kind", fromMinusOne, graph.NonNegative, applyingBoth(dist.LogBesselI))
}

var fromMinusOne = graph.Domain{Min: -1, Max: math.Inf(1), Text: "at least -1"}

func applyingBoth(op graph.Op) binary {
	return func(b *builder, x, y number) number { return b.Apply(op, x, y) }
}

// checked makes f fail on numbers outside the domains of its two arguments. NaN passes.
func checked(name string, first, second graph.Domain, f binary) binary {
	same := func(_ *builder, x number) number { return x }
	checkFirst, checkSecond := within(name, first, same), within(name, second, same)
	return func(b *builder, x, y number) number { return f(b, checkFirst(b, x), checkSecond(b, y)) }
}

func defineChecked(name string, first, second graph.Domain, f binary) {
	defineBinary(name, checked(name, first, second, f))
}

func defineGammaFunctions() {
	exp := func(op graph.Op) binary {
		return func(b *builder, x, y number) number { return b.Exp(b.Apply(op, x, y)) }
	}
	defineChecked("lbeta", graph.NonNegative, graph.NonNegative, applyingBoth(dist.Lbeta))
	defineBinary("beta", exp(dist.Lbeta))
	defineChecked("gamma_p", graph.Positive, graph.NonNegative, exp(dist.LogGammaP))
	defineChecked("gamma_q", graph.Positive, graph.NonNegative, exp(dist.LogGammaQ))
	defineChecked("lchoose", fromMinusOne, fromMinusOne, func(b *builder, n, k number) number {
		b.Require(b.Not(b.Less(b.Shift(n, 1), k)), "lchoose", "the second argument must be at most the first plus 1")
		return b.Apply(dist.Lchoose, n, k)
	})
	dimensions := graph.Domain{Max: 1e5, Text: "between 0 and 100000"}
	defineChecked("lmgamma", dimensions, graph.Number, func(b *builder, n, x number) number {
		b.Check(n, dimensions, "lmgamma", "the dimension")
		return dist.LogMultiGamma(b, int(min(b.Need(n), dimensions.Max)), x)
	})
	defineBetaIntegral("inc_beta", func(b *builder, p, q, x number) number { return b.Exp(b.Apply(dist.LogIncBeta, p, q, b.Logit(x))) })
	defineBetaIntegral("inv_inc_beta", func(b *builder, p, q, x number) number { return b.Apply(dist.InvIncBeta, p, q, x) })
}

func defineBetaIntegral(name string, f func(b *builder, p, q, x number) number) {
	define(name, func(c *Call) value.Value {
		c.Check(c.Real(0), graph.Positive, name, "the first shape")
		c.Check(c.Real(1), graph.Positive, name, "the second shape")
		c.Check(c.Real(2), graph.Probability, name, "the third argument")
		return value.Scalar(f(c.Builder, c.Real(0), c.Real(1), c.Real(2)))
	}, "(real, real, real) => real")
}

// defineOnInts adds the form of a function of two containers that takes and returns ints.
func defineOnInts(name string, f binary) {
	defineRule(name, "(T | int, T | int) => T of int, element by element", func(args []types.Type) (types.Type, bool) {
		t, ok := broadcastShape(args)
		return types.Int.Type().Array(t.Depth), ok && args[0].Kind == types.Int && args[1].Kind == types.Int
	}, Builtin{Run: func(c *Call) value.Value { return c.Broadcast(f) }})
}

func defineFactorials() {
	rising := applyingBoth(graph.Define(graph.Definition{
		Name: "rising_factorial",
		Eval: func(x, n, _ float64) float64 { product, _ := special.Rising(x, n); return product },
		Partial: func(b *builder, args [3]number, _ number, i int) number {
			return []number{b.Apply(risingSlope, args[0], args[1]), graph.Zero}[i]
		},
	}))
	for name, f := range map[string]binary{
		"rising_factorial":  rising,
		"falling_factorial": func(b *builder, x, n number) number { return rising(b, b.Sub(x, b.Shift(n, -1)), n) },
	} {
		// As in CmdStan, a result too large for an int keeps its value, for use as a real.
		defineOnInts(name, checked(name, graph.Number, graph.NonNegative, f))
		defineChecked(name, graph.Number, graph.NonNegative, f)
	}
	choose := checked("choose", graph.NonNegative, graph.NonNegative, smooth2("choose", special.Choose,
		func(*builder, number, number, number, int) number { return graph.Zero }))
	defineOnInts("choose", func(b *builder, n, k number) number {
		result := choose(b, n, k)
		b.Check(result, graph.Domain{Max: math.MaxInt32, Text: "within the range of an int"}, "choose", "the result")
		return result
	})
	defineChecked("log_rising_factorial", graph.Positive, graph.Number, applyingBoth(dist.LogRising))
	defineChecked("log_falling_factorial", graph.Positive, graph.Number, func(b *builder, x, n number) number {
		return b.Neg(b.Apply(dist.LogRising, b.Shift(x, 1), b.Neg(n)))
	})
}

var risingSlope = graph.Define(graph.Definition{
	Name: "rising_factorial_slope",
	Eval: func(x, n, _ float64) float64 { _, slope := special.Rising(x, n); return slope },
})

func defineInverses() {
	for name, f := range map[string]struct {
		domain graph.Domain
		apply  unary
	}{
		"lambert_w0":        {graph.Domain{Min: -1 / math.E, Max: math.Inf(1), Text: "at least -1/e"}, applying(dist.LambertW0)},
		"lambert_wm1":       {graph.Domain{Min: -1 / math.E, Text: "between -1/e and 0"}, applying(dist.LambertWm1)},
		"std_normal_log_qf": {graph.Domain{Min: math.Inf(-1), Text: "at most 0"}, applying(dist.InvLogPhi)},
		"inv_erfc": {graph.Domain{Max: 2, Text: "between 0 and 2"}, func(b *builder, x number) number {
			return b.Scale(-1/math.Sqrt2, b.InvPhi(b.Scale(0.5, x)))
		}},
	} {
		defineUnary(name, within(name, f.domain, f.apply))
	}
}

func defineHypergeometrics() {
	define("hypergeometric_1F0", func(c *Call) value.Value {
		c.Require(c.Less(c.Abs(c.Real(1)), graph.One), c.Name, "the argument must be strictly between -1 and 1")
		return value.Scalar(c.Exp(c.Mul(c.Neg(c.Real(0)), c.Log1m(c.Real(1)))))
	}, "(real, real) => real")
	define("hypergeometric_2F1", func(c *Call) value.Value {
		return value.Scalar(dist.GaussHypergeometric(c.Builder, c.Real(0), c.Real(1), c.Real(2), c.Real(3)))
	}, "(real, real, real, real) => real")
	const lists = "(vector | row_vector | array[] real, vector | row_vector | array[] real, real) => real"
	series := func(c *Call) value.Value {
		return value.Scalar(dist.Hypergeometric(c.Builder, c.Args[0].Reals(), c.Args[1].Reals(), c.Real(2)))
	}
	define("hypergeometric_pFq", series, lists)
	define("hypergeometric_3F2", func(c *Call) value.Value {
		if c.Args[0].Len() != 3 || c.Args[1].Len() != 2 {
			c.Fail("%s: there must be 3 upper and 2 lower parameters, but there are %d and %d", c.Name, c.Args[0].Len(), c.Args[1].Len())
		}
		return series(c)
	}, lists)
}
