package graph

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

func init() {
	table[opExp] = Unary("exp", special.Exp, vec.Exp, func(_ *Builder, _, y Real) Real { return y })
	table[opExpm1] = Unary("expm1", math.Expm1, vec.Expm1, func(b *Builder, x, _ Real) Real { return b.Exp(x) })
	table[opExp].Gentle, table[opExpm1].Gentle = true, true
	table[opLog] = Unary("log", special.Log, vec.Log, func(b *Builder, x, _ Real) Real { return b.Inv(x) })
	table[opLog1p] = Unary("log1p", special.Log1p, vec.Log1p, func(b *Builder, x, _ Real) Real { return b.Inv(b.Shift(x, 1)) })
	table[opLog].Total = func(x, _ []float64) float64 { return vec.SumLog(x) }
	table[opLog1p].Total = func(x, _ []float64) float64 { return vec.SumLog1p(x) }
	table[opLog1mExp] = Unary("log1m_exp", special.Log1mExp, vec.Log1mExp,
		func(b *Builder, x, _ Real) Real { return b.Neg(b.Inv(b.Expm1(b.Neg(x)))) })
	// Its second argument is the odds of the first against 0, and its third is 0.
	table[opLog1pExp] = Definition{
		Name: "log1p_exp", Eval: func(x, odds, _ float64) float64 { return special.LogSumExpGiven(x, 0, odds) },
		Vector: func(dst, x, odds, zeros []float64) { vec.LogSumExp(dst, x, zeros, odds) },
		Total:  func(x, odds []float64) float64 { return vec.SumPositive(x) + vec.SumLog1p(odds) },
		Partial: func(b *Builder, args [3]Real, _ Real, i int) Real {
			return logSumExpPartial(b, [3]Real{args[0], Zero, args[1]}, Zero, 2*i)
		},
	}
	table[opInvLogit] = Unary("inv_logit", special.InvLogit, vec.InvLogit, func(b *Builder, _, p Real) Real { return b.Mul(p, b.Sub(One, p)) })
	table[opTanh] = Unary("tanh", math.Tanh, vec.Tanh, func(b *Builder, _, y Real) Real { return b.Sub(One, b.Square(y)) })
	table[opLgamma] = Unary("lgamma", special.Lgamma, vec.Lgamma, func(b *Builder, x, _ Real) Real { return b.Digamma(x) })
	table[opDigamma] = Unary("digamma", special.Digamma, vec.Digamma, func(b *Builder, x, _ Real) Real { return b.Trigamma(x) })
	table[opTrigamma] = Unary("trigamma", special.Trigamma, nil, func(b *Builder, x, _ Real) Real { return b.Apply(opTetragamma, x) })
	table[opPhi] = Unary("Phi", special.Phi, vec.Phi, func(b *Builder, x, _ Real) Real { return b.Exp(b.logNormalDensity(x)) })
	table[opLogPhi] = Unary("log_Phi", special.LogPhi, vec.LogPhi, func(b *Builder, x, _ Real) Real { return b.Apply(opNormalHazard, x) })
	table[opInvPhi] = Unary("inv_Phi", special.InvPhi, nil, func(b *Builder, _, z Real) Real { return b.Exp(b.Neg(b.logNormalDensity(z))) })
	table[opLogSumExp] = Definition{Name: "log_sum_exp", Eval: special.LogSumExpGiven, Vector: vec.LogSumExp, Partial: logSumExpPartial}
	table[opPow] = Definition{
		Name: "pow", Eval: func(x, y, _ float64) float64 { return special.Pow(x, y) }, Vector: binaryKernel(vec.Pow),
		Partial: func(b *Builder, args [3]Real, result Real, i int) Real {
			slope := b.Div(args[1], args[0])
			if i == 1 {
				slope = b.Log(args[0])
			}
			return b.Select(args[0], b.Mul(result, slope), Zero) // Stan takes both derivatives as 0 at base 0
		},
	}
}

var (
	opTetragamma   = Define(Unary("tetragamma", special.Tetragamma, nil, nil))
	opNormalHazard = Define(Unary("normal_hazard", special.LogPhiSlope, vec.LogPhiSlope, nil))
	opOdds         = Define(Definition{Name: "odds", Eval: func(x, y, _ float64) float64 { return special.Odds(x, y) }, Vector: binaryKernel(vec.Odds)})
	opShare        = Define(Definition{Name: "share", Eval: special.Share, Vector: vec.Share})
)

// logSumExpPartial reuses the exponential that the value took, which is the third
// argument. It is 0, not NaN, when the other two are -Inf.
func logSumExpPartial(b *Builder, args [3]Real, _ Real, i int) Real {
	if i == 2 {
		return Zero
	}
	return b.apply(opShare, args[i], args[1-i], args[2])
}

func (b *Builder) logNormalDensity(x Real) Real {
	return b.Shift(b.Scale(-0.5, b.Square(x)), -special.LogSqrt2Pi)
}

// Exp returns eˣ.
func (b *Builder) Exp(x Real) Real { return b.apply(opExp, x, Zero, Zero) }

// Expm1 returns eˣ - 1.
func (b *Builder) Expm1(x Real) Real { return b.apply(opExpm1, x, Zero, Zero) }

// Log returns the natural logarithm of x.
func (b *Builder) Log(x Real) Real {
	if exponent, ok := b.undo(opExp, x); ok {
		return exponent // as for the logarithm of every scale parameter
	}
	return b.apply(opLog, x, Zero, Zero)
}

// Log1p returns log(1 + x).
func (b *Builder) Log1p(x Real) Real { return b.apply(opLog1p, x, Zero, Zero) }

// Log1m returns log(1 - x).
func (b *Builder) Log1m(x Real) Real { return b.Log1p(b.Neg(x)) }

// Log1mExp returns log(1 - eˣ).
func (b *Builder) Log1mExp(x Real) Real { return b.apply(opLog1mExp, x, Zero, Zero) }

// Log1pExp returns log(1 + eˣ).
func (b *Builder) Log1pExp(x Real) Real { return b.apply(opLog1pExp, x, b.Apply(opOdds, x), Zero) }

// InvLogit returns 1 / (1 + e⁻ˣ).
func (b *Builder) InvLogit(x Real) Real { return b.apply(opInvLogit, x, Zero, Zero) }

// LogInvLogit returns log(InvLogit(x)).
func (b *Builder) LogInvLogit(x Real) Real { return b.Neg(b.Log1pExp(b.Neg(x))) }

// Logit returns log(p / (1 - p)).
func (b *Builder) Logit(p Real) Real { return b.Log(b.Div(p, b.Sub(One, p))) }

// LogDiffExp returns log(eˣ - eʸ); it is -Inf when both are -Inf.
func (b *Builder) LogDiffExp(x, y Real) Real {
	return b.Add(x, b.Log1mExp(b.Sub(y, b.Max(x, Const(-math.MaxFloat64)))))
}

// Tanh returns the hyperbolic tangent of x.
func (b *Builder) Tanh(x Real) Real { return b.apply(opTanh, x, Zero, Zero) }

// Pow returns xʸ.
func (b *Builder) Pow(x, y Real) Real {
	if !x.Known() {
		switch y {
		case One:
			return x
		case Const(2):
			return b.Square(x)
		case Const(3):
			return b.Mul(x, b.Square(x))
		case Const(4):
			return b.Square(b.Square(x))
		case Const(0.5):
			return b.Sqrt(x)
		case Const(-0.5):
			return b.Inv(b.Sqrt(x))
		case Const(-1):
			return b.Inv(x)
		case Const(-2):
			return b.Inv(b.Square(x))
		}
	}
	return b.apply(opPow, x, y, Zero)
}

// Lgamma returns log |Γ(x)|.
func (b *Builder) Lgamma(x Real) Real { return b.apply(opLgamma, x, Zero, Zero) }

// Digamma returns the derivative of Lgamma.
func (b *Builder) Digamma(x Real) Real { return b.apply(opDigamma, x, Zero, Zero) }

// Trigamma returns the derivative of Digamma.
func (b *Builder) Trigamma(x Real) Real { return b.apply(opTrigamma, x, Zero, Zero) }

// Phi returns the standard normal distribution function.
func (b *Builder) Phi(x Real) Real { return b.apply(opPhi, x, Zero, Zero) }

// LogPhi returns log Φ(x), accurate in both tails.
func (b *Builder) LogPhi(x Real) Real { return b.apply(opLogPhi, x, Zero, Zero) }

// InvPhi returns the standard normal quantile of p.
func (b *Builder) InvPhi(p Real) Real { return b.apply(opInvPhi, p, Zero, Zero) }
