package library

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/dist"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

type (
	builder = graph.Builder
	number  = graph.Real
)

// smooth defines an operation from its values and its derivative, which sees
// the argument x and the result y.
func smooth(name string, f func(float64) float64, derivative func(b *builder, x, y number) number) unary {
	return applying(graph.Define(graph.Unary(name, f, nil, derivative)))
}

func init() {
	defineConstants()
	defineExponentials()
	defineTrigonometry()
	defineRounding()
	defineBinaries()
}

func defineConstants() {
	for name, x := range map[string]float64{
		"pi": math.Pi, "e": math.E, "sqrt2": math.Sqrt2, "log2": math.Ln2, "log10": math.Ln10,
		"not_a_number": math.NaN(), "positive_infinity": math.Inf(1), "negative_infinity": math.Inf(-1),
		"machine_precision": 0x1p-52,
	} {
		define(name, func(*Call) value.Value { return value.Scalar(graph.Const(x)) }, "() => real")
	}
}

func defineExponentials() {
	atMostOne := graph.Domain{Min: math.Inf(-1), Max: 1, Text: "at most 1"}
	atLeastMinusOne := graph.Domain{Min: -1, Max: math.Inf(1), Text: "at least -1"}
	gauss := func(scale float64) func(b *builder, x, _ number) number {
		return func(b *builder, x, _ number) number { return b.Scale(scale/math.SqrtPi, b.Exp(b.Neg(b.Square(x)))) }
	}
	logarithm := func(name string, f func(float64) float64, lnBase float64) unary {
		return smooth(name, f, func(b *builder, x, _ number) number { return b.Div(graph.Const(1/lnBase), x) })
	}
	for name, f := range map[string]unary{
		"exp": (*builder).Exp, "expm1": (*builder).Expm1, "log": (*builder).Log, "sqrt": (*builder).Sqrt,
		"square": (*builder).Square, "inv": (*builder).Inv, "logit": (*builder).Logit, "inv_logit": (*builder).InvLogit,
		"log1p_exp": (*builder).Log1pExp, "log1m_exp": (*builder).Log1mExp, "log_inv_logit": (*builder).LogInvLogit,
		"lgamma": (*builder).Lgamma, "digamma": (*builder).Digamma, "trigamma": (*builder).Trigamma,
		"log1p":           within("log1p", atLeastMinusOne, (*builder).Log1p),
		"log1m":           within("log1m", atMostOne, (*builder).Log1m),
		"log1m_inv_logit": func(b *builder, x number) number { return b.Neg(b.Log1pExp(x)) },
		"inv_sqrt":        func(b *builder, x number) number { return b.Inv(b.Sqrt(x)) },
		"inv_square":      func(b *builder, x number) number { return b.Inv(b.Square(x)) },
		"inv_cloglog":     func(b *builder, x number) number { return b.Neg(b.Expm1(b.Neg(b.Exp(x)))) },
		"log2":            logarithm("log2", math.Log2, math.Ln2),
		"log10":           logarithm("log10", log10, math.Ln10),
		"exp2":            smooth("exp2", math.Exp2, func(b *builder, _, y number) number { return b.Scale(math.Ln2, y) }),
		"cbrt":            smooth("cbrt", math.Cbrt, func(b *builder, _, y number) number { return b.Div(graph.Const(1./3), b.Square(y)) }),
		"tgamma":          smooth("tgamma", math.Gamma, func(b *builder, x, y number) number { return b.Mul(y, b.Digamma(x)) }),
		"erf":             smooth("erf", math.Erf, gauss(2)),
		"erfc":            smooth("erfc", math.Erfc, gauss(-2)),
		"Phi": func(b *builder, x number) number {
			b.Check(x, graph.Number, "Phi", "the argument")
			return b.Phi(x)
		},
		"inv_Phi": func(b *builder, p number) number {
			b.Check(p, graph.Probability, "inv_Phi", "the probability")
			return b.InvPhi(p)
		},
		"Phi_approx": func(b *builder, x number) number {
			return b.InvLogit(b.Mul(x, b.Shift(b.Scale(0.07056, b.Square(x)), 1.5976)))
		},
	} {
		defineUnary(name, f)
	}
	defineUnary("std_normal_qf", overloadScalar("inv_Phi"))
}

// log10 is exact at powers of ten, where math.Log10 can be an ulp short and
// floor(log10(1000)) would be 2.
func log10(x float64) float64 {
	y := math.Log10(x)
	whole := math.Round(y)
	if math.Abs(whole) < 309 && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

// overloadScalar returns the element-wise function already defined under name.
func overloadScalar(name string) unary {
	f := overloads[name][len(overloads[name])-1].Impl.(*Builtin).Scalar
	return func(b *builder, x number) number { return f(b, x, graph.Zero) }
}

func defineTrigonometry() {
	var sinh, cosh unary
	sinh = smooth("sinh", math.Sinh, func(b *builder, x, _ number) number { return cosh(b, x) })
	cosh = smooth("cosh", math.Cosh, func(b *builder, x, _ number) number { return sinh(b, x) })
	// overRoot is the derivative scale / sqrt(constant + sign·x²).
	overRoot := func(scale, constant, sign float64) func(b *builder, x, _ number) number {
		return func(b *builder, x, _ number) number {
			return b.Div(graph.Const(scale), b.Sqrt(b.Shift(b.Scale(sign, b.Square(x)), constant)))
		}
	}
	for name, f := range map[string]unary{
		"sin": applying(dist.Sin), "cos": applying(dist.Cos), "sinh": sinh, "cosh": cosh, "tanh": (*builder).Tanh,
		"tan":   smooth("tan", math.Tan, func(b *builder, _, y number) number { return b.Shift(b.Square(y), 1) }),
		"asin":  smooth("asin", math.Asin, overRoot(1, 1, -1)),
		"acos":  smooth("acos", math.Acos, overRoot(-1, 1, -1)),
		"asinh": smooth("asinh", math.Asinh, overRoot(1, 1, 1)),
		"atan":  smooth("atan", math.Atan, func(b *builder, x, _ number) number { return b.Inv(b.Shift(b.Square(x), 1)) }),
		"acosh": within("acosh", graph.Domain{Min: 1, Max: math.Inf(1), Text: "at least 1"}, smooth("acosh", math.Acosh, overRoot(1, -1, 1))),
		"atanh": within("atanh", graph.Domain{Min: -1, Max: 1, Text: "between -1 and 1"},
			smooth("atanh", math.Atanh, func(b *builder, x, _ number) number { return b.Inv(b.Sub(graph.One, b.Square(x))) })),
	} {
		defineUnary(name, f)
	}
}

func defineRounding() {
	rounding := func(name string, f func(float64) float64) unary {
		d := graph.Unary(name, f, nil, nil)
		d.Piece = func(_ *builder, args [3]number, result number) graph.Piece {
			return graph.Piece{Index: result, Position: args[0]}
		}
		return exact(applying(graph.Define(d)))
	}
	trunc := rounding("trunc", math.Trunc)
	defineUnary("trunc", trunc)
	defineUnary("floor", rounding("floor", math.Floor))
	defineUnary("ceil", rounding("ceil", math.Ceil))
	defineUnary("round", rounding("round", math.Round))
	defineRule("abs", "(T) => T, element by element", sameType, elementwise((*builder).Abs))
	defineUnary("fabs", (*builder).Abs)
	defineRule("step", "(real) => real", scalarTo(types.Real), elementwise(func(b *builder, x number) number { return b.Not(b.Less(b.Exact(x), graph.Zero)) }))
	defineRule("int_step", "(real) => int", scalarTo(types.Int), elementwise(func(b *builder, x number) number { return b.Less(graph.Zero, b.Exact(x)) }))
	defineRule("is_nan", "(real) => int", scalarTo(types.Int), elementwise(func(b *builder, x number) number { return b.Not(b.Equal(x, x)) }))
	defineRule("is_inf", "(real) => int", scalarTo(types.Int), elementwise(func(b *builder, x number) number {
		return b.Equal(b.Abs(x), graph.Const(math.Inf(1)))
	}))
	defineRule("to_int", "(data T) => T of int, element by element", func(args []types.Type) (types.Type, bool) {
		t, ok := realShape(args)
		return types.Int.Type().Array(t.Depth), ok && t.Kind == types.Real
	}, elementwise(func(b *builder, x number) number {
		b.Check(x, graph.Domain{Min: math.MinInt32, Max: math.MaxInt32, Text: "within the range of an int"}, "to_int", "the argument")
		return b.Add(trunc(b, x), graph.Zero)
	}))
}

// smooth2 is smooth for two arguments; derivative i is that by argument i.
func smooth2(name string, f func(x, y float64) float64, derivative func(b *builder, x, y, result number, i int) number) binary {
	op := graph.Define(graph.Definition{
		Name: name,
		Eval: func(x, y, _ float64) float64 { return f(x, y) },
		Partial: func(b *builder, args [3]number, result number, i int) number {
			return derivative(b, args[0], args[1], result, i)
		},
	})
	return func(b *builder, x, y number) number { return b.Apply(op, x, y) }
}

// MultiplyLog returns x·log(y), which is 0 where both are 0.
func MultiplyLog(b *builder, x, y number) number {
	if x.Known() && x.Float() != 0 {
		return b.Mul(x, b.Log(y))
	}
	return b.Mul(x, b.Log(b.Select(b.And(b.Not(x), b.Not(y)), graph.One, y)))
}

// opPeriods counts the times that fmod takes y from x. trunc(x/y) may round up to one more.
var opPeriods = graph.Define(graph.Definition{
	Name: "periods", Eval: func(x, y, _ float64) float64 { return math.Round((x - math.Mod(x, y)) / y) },
})

var opFmod = graph.Define(graph.Definition{
	Name: "fmod", Eval: func(x, y, _ float64) float64 { return math.Mod(x, y) },
	Partial: func(b *builder, args [3]number, _ number, i int) number {
		if i == 0 {
			return graph.One
		}
		return b.Neg(b.Apply(opPeriods, args[0], args[1]))
	},
	Piece: func(b *builder, args [3]number, _ number) graph.Piece {
		return graph.Piece{Index: b.Apply(opPeriods, args[0], args[1]), Position: b.Div(args[0], args[1])}
	},
})

func defineBinaries() {
	for name, f := range map[string]binary{
		"pow": (*builder).Pow, "fmin": (*builder).Min, "fmax": (*builder).Max,
		"log_sum_exp": (*builder).LogSumExp, "log_diff_exp": (*builder).LogDiffExp, "lmultiply": MultiplyLog,
		"fdim":  func(b *builder, x, y number) number { return b.Select(b.LessEqual(x, y), graph.Zero, b.Sub(x, y)) },
		"ldexp": func(b *builder, x, y number) number { return b.Mul(x, b.Pow(graph.Int(2), y)) },
		"log_inv_logit_diff": func(b *builder, x, y number) number {
			return b.Add(b.Sub(b.LogInvLogit(x), b.Log1pExp(y)), b.Log1mExp(b.Sub(y, x)))
		},
		"hypot": smooth2("hypot", math.Hypot, func(b *builder, x, y, result number, i int) number {
			return b.Select(result, b.Div([]number{x, y}[i], result), graph.Zero)
		}),
		"atan2": smooth2("atan2", math.Atan2, func(b *builder, x, y, _ number, i int) number {
			return b.Div([]number{y, b.Neg(x)}[i], b.Add(b.Square(x), b.Square(y)))
		}),
		"fmod": exactBoth(applyingBoth(opFmod)),
	} {
		defineBinary(name, f)
	}
	defineOperator("min", (*builder).Min, "(int, int) => int", "(real, real) => real")
	defineOperator("max", (*builder).Max, "(int, int) => int", "(real, real) => real")
	define("fma", func(c *Call) value.Value {
		c.Args[0], c.Args[1] = c.Broadcast((*builder).Mul), c.Args[2]
		return c.Broadcast((*builder).Add)
	}, "(real, real, real) => real", "(V, V, V) => V"+overMatrices,
		"(real, V, V) => V"+overMatrices, "(V, real, V) => V"+overMatrices, "(V, V, real) => V"+overMatrices,
		"(real, real, V) => V"+overMatrices, "(real, V, real) => V"+overMatrices, "(V, real, real) => V"+overMatrices)
}
