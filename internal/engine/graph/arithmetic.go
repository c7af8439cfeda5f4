package graph

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// The operations that passes or the machine treat specially.
const (
	opInput Op = iota
	opLinear
	opCheck
	opCall
	opResult
	opLookup
	opAdd
	opSub
	opMul
	opDiv
	opSquare
	opSqrt
	opAbs
	opMin
	opMax
	opPeak        // max, with no derivative
	opNonNegative // its argument, or NaN if that is negative
	opSelect
	opLess
	opLessEqual
	opEqual
	opSign
	opExp
	opExpm1
	opLog
	opLog1p
	opLog1mExp
	opLog1pExp
	opInvLogit
	opLogSumExp
	opTanh
	opPow
	opLgamma
	opDigamma
	opTrigamma
	opPhi
	opLogPhi
	opInvPhi
	opMulAdd // this and the rest are only in the interpreter's record
	opSweep
	opAdjoint
	opLooped
	firstFreeOp
)

func truth(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}

// larger is C's fmax: a NaN loses.
func larger(x, y float64) float64 {
	if x > y || y != y {
		return x
	}
	return y
}

func nonNegative(x float64) float64 {
	if x < 0 {
		return NaN.Float()
	}
	return x
}

func binaryKernel(f func(dst, x, y []float64)) func(dst, x, y, z []float64) {
	return func(dst, x, y, _ []float64) { f(dst, x, y) }
}

// extremePartial sends the derivative of min or max to the argument that is
// the result, and to the second one on a tie.
func extremePartial(b *Builder, args [3]Real, result Real, i int) Real {
	second := b.Equal(args[1], result)
	if i == 1 {
		return second
	}
	return b.Not(second)
}

func init() {
	table[opInput].Name, table[opLinear].Name, table[opCheck].Name = "input", "linear", "check"
	table[opCall].Name, table[opResult].Name, table[opLookup].Name = "call", "result", "lookup"
	table[opAdd] = Definition{
		Name: "add", Eval: func(x, y, _ float64) float64 { return x + y }, Vector: binaryKernel(vec.Add),
		Partial: func(*Builder, [3]Real, Real, int) Real { return One },
	}
	table[opSub] = Definition{
		Name: "sub", Eval: func(x, y, _ float64) float64 { return x - y }, Vector: binaryKernel(vec.Sub),
		Partial: func(_ *Builder, _ [3]Real, _ Real, i int) Real { return Int(1 - 2*i) },
	}
	table[opMul] = Definition{
		Name: "mul", Eval: func(x, y, _ float64) float64 { return x * y }, Vector: binaryKernel(vec.Mul),
		Partial: func(_ *Builder, args [3]Real, _ Real, i int) Real { return args[1-i] },
	}
	table[opDiv] = Definition{
		Name: "div", Eval: func(x, y, _ float64) float64 { return x / y }, Vector: binaryKernel(vec.Div),
		Partial: func(b *Builder, args [3]Real, result Real, i int) Real {
			if i == 0 {
				return b.Inv(args[1])
			}
			return b.Neg(b.Mul(result, b.Inv(args[1])))
		},
	}
	table[opSquare] = Unary("square", func(x float64) float64 { return x * x }, vec.Square,
		func(b *Builder, x, _ Real) Real { return b.Scale(2, x) })
	table[opMul].Total = vec.Dot
	table[opSquare].Total = func(x, _ []float64) float64 { return vec.Dot(x, x) }
	table[opSqrt] = Unary("sqrt", math.Sqrt, vec.Sqrt, func(b *Builder, _, root Real) Real {
		slope := b.Div(Const(0.5), root)
		if b.careful {
			return b.Select(root, slope, Zero) // Stan takes the slope at 0 as 0
		}
		return slope
	})
	table[opAbs] = Unary("abs", math.Abs, vec.Abs, func(b *Builder, x, _ Real) Real { return b.Sign(x) })
	table[opSign] = Unary("sign", func(x float64) float64 { return truth(x > 0) - truth(x < 0) }, vec.Sign, nil)
	table[opMin] = Definition{Name: "min", Vector: binaryKernel(vec.Min), Partial: extremePartial, Eval: func(x, y, _ float64) float64 {
		if x < y || y != y {
			return x
		}
		return y
	}}
	table[opPeak] = Definition{Name: "peak", Vector: binaryKernel(vec.Max), Eval: func(x, y, _ float64) float64 { return larger(x, y) }}
	table[opMax] = Definition{Name: "max", Vector: table[opPeak].Vector, Eval: table[opPeak].Eval, Partial: extremePartial}
	table[opNonNegative] = Unary("non_negative", nonNegative, nil, func(*Builder, Real, Real) Real { return One })
	table[opSelect] = Definition{Name: "select", Vector: vec.Select, Eval: func(condition, yes, no float64) float64 {
		if condition != 0 {
			return yes
		}
		return no
	}}
	table[opLess] = Definition{Name: "less", Eval: func(x, y, _ float64) float64 { return truth(x < y) }, Vector: binaryKernel(vec.Less)}
	table[opLessEqual] = Definition{Name: "less_equal", Eval: func(x, y, _ float64) float64 { return truth(x <= y) }, Vector: binaryKernel(vec.LessEqual)}
	table[opEqual] = Definition{Name: "equal", Eval: func(x, y, _ float64) float64 { return truth(x == y) }, Vector: binaryKernel(vec.Equal)}
	table[opLess].Piece, table[opLessEqual].Piece = comparisonPiece, comparisonPiece
	table[opMin].Piece, table[opMax].Piece, table[opAbs].Piece = crossingPiece, crossingPiece, crossingPiece
}

// Add returns x + y.
func (b *Builder) Add(x, y Real) Real {
	if x.Known() {
		if y.Known() {
			b.work(1)
			return Const(x.Float() + y.Float())
		}
		x, y = y, x
	}
	switch {
	case y == Zero:
		return x
	case b.eager:
		return b.note(opAdd, b.number(x)+b.number(y), x, y, Zero)
	}
	return b.apply(opAdd, x, y, Zero)
}

// Sub returns x - y.
func (b *Builder) Sub(x, y Real) Real {
	switch {
	case y.Known():
		return b.Add(x, Const(-y.Float()))
	case b.eager:
		return b.note(opSub, b.number(x)-b.number(y), x, y, Zero)
	}
	return b.apply(opSub, x, y, Zero)
}

// Mul returns x * y. A known 0 does not absorb a node, which may be NaN.
func (b *Builder) Mul(x, y Real) Real {
	if x.Known() {
		if y.Known() {
			return Const(x.Float() * y.Float())
		}
		x, y = y, x
	}
	switch {
	case y == One:
		return x
	case b.eager:
		return b.note(opMul, b.number(x)*b.number(y), x, y, Zero)
	case y == x:
		return b.Square(x)
	}
	return b.apply(opMul, x, y, Zero)
}

// Times is Mul for a product that a program spells out. It keeps a factor of 1,
// so that the rows of a design with indicator columns stay alike.
func (b *Builder) Times(x, y Real) Real {
	if x.Known() {
		x, y = y, x
	}
	if b.eager || x.Known() || !y.Known() {
		return b.Mul(x, y)
	}
	size := b.nodes.size
	product := b.apply(opMul, x, y, Zero)
	n := b.node(x.id())
	switch {
	case b.nodes.size == size:
	case n.flags&flagScaled != 0:
		n.flags |= flagCoefficient
	default:
		n.flags |= flagScaled
	}
	return product
}

// Div returns x / y.
func (b *Builder) Div(x, y Real) Real {
	if y == One {
		return x
	}
	return b.apply(opDiv, x, y, Zero)
}

// Scale returns c * x.
func (b *Builder) Scale(c float64, x Real) Real { return b.Mul(x, Const(c)) }

// Shift returns x + c.
func (b *Builder) Shift(x Real, c float64) Real { return b.Add(x, Const(c)) }

// Neg returns -x.
func (b *Builder) Neg(x Real) Real { return b.Scale(-1, x) }

// Inv returns 1 / x.
func (b *Builder) Inv(x Real) Real { return b.Div(One, x) }

// Square returns x².
func (b *Builder) Square(x Real) Real {
	if radicand, ok := b.undo(opSqrt, x); ok {
		return b.apply(opNonNegative, radicand, Zero, Zero) // takes the root out of a recurrence in a variance
	}
	return b.apply(opSquare, x, Zero, Zero)
}

// undo returns the argument of x, if x is op of it and may be seen through.
func (b *Builder) undo(op Op, x Real) (Real, bool) {
	if x.Known() || b.passes&Share == 0 || b.node(x.id()).op != op {
		return Zero, false
	}
	return nodeReal(b.node(x.id()).x), true
}

// Sqrt returns the square root of x.
func (b *Builder) Sqrt(x Real) Real { return b.apply(opSqrt, x, Zero, Zero) }

// Abs returns |x|.
func (b *Builder) Abs(x Real) Real { return b.apply(opAbs, x, Zero, Zero) }

// Sign returns -1, 0 or 1; it is 0 for NaN.
func (b *Builder) Sign(x Real) Real { return b.apply(opSign, x, Zero, Zero) }

// Min returns the smaller argument, ignoring a NaN as C's fmin does.
func (b *Builder) Min(x, y Real) Real { return b.apply(opMin, x, y, Zero) }

// Max returns the larger argument, ignoring a NaN as C's fmax does.
func (b *Builder) Max(x, y Real) Real { return b.apply(opMax, x, y, Zero) }

// Less returns 1 where x < y and 0 elsewhere.
func (b *Builder) Less(x, y Real) Real { return b.apply(opLess, x, y, Zero) }

// LessEqual returns 1 where x ≤ y and 0 elsewhere.
func (b *Builder) LessEqual(x, y Real) Real { return b.apply(opLessEqual, x, y, Zero) }

// Equal returns 1 where x = y and 0 elsewhere.
func (b *Builder) Equal(x, y Real) Real { return b.apply(opEqual, x, y, Zero) }

// Not returns 1 where x is 0 and 0 elsewhere.
func (b *Builder) Not(x Real) Real { return b.Equal(x, Zero) }

// And returns the conjunction of two values that are each 0 or 1.
func (b *Builder) And(x, y Real) Real { return b.Merge(x, y, Zero) }

// Or returns the disjunction of two values that are each 0 or 1.
func (b *Builder) Or(x, y Real) Real {
	if y == Zero {
		return x
	}
	return b.Merge(x, One, y)
}

// Select returns yes where condition is not 0, and no elsewhere. A NaN
// derivative of the other side still spreads; [Builder.If] stops that.
func (b *Builder) Select(condition, yes, no Real) Real { return b.Merge(condition, yes, no) }
