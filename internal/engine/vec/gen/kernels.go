package main

import (
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Cheap operations are unrolled; long ones overlap in the processor anyway.
var unrolled, single = []int{4, 1}, []int{1}

// mapped describes an element-wise kernel. f gets one vector per parameter after dst.
func mapped(name, params string, blocks []int, f func(u *unit, v []vector) vector) kernel {
	return kernel{name: name, params: params, body: func(u *unit) {
		var inputs []func(slot) vector
		isSlice := false
		for _, param := range slices.Backward(strings.Split(params, ", ")[1:]) {
			name, kind, typed := strings.Cut(param, " ")
			if typed {
				isSlice = kind == "[]float64"
			}
			if isSlice {
				base := u.base(name)
				inputs = append(inputs, func(s slot) vector {
					if len(blocks) == 1 {
						return u.loadOr(base, s, u.one) // 0 would take the slow paths
					}
					return u.load(base, s)
				})
			} else {
				v := u.scalar(name)
				inputs = append(inputs, func(slot) vector { return v })
			}
		}
		dst := u.base("dst")
		u.each(u.length("dst"), blocks, func(_ int, s slot) {
			var v []vector
			for _, input := range slices.Backward(inputs) {
				v = append(v, input(s))
			}
			u.store(dst, s, f(u, v))
		})
	}}
}

func unary(name string, blocks []int, f func(*unit, vector) vector) kernel {
	return mapped(name, "dst, x []float64", blocks, func(u *unit, v []vector) vector { return f(u, v[0]) })
}

func binary(name string, blocks []int, f func(u *unit, a, b vector) vector) kernel {
	return mapped(name, "dst, a, b []float64", blocks, func(u *unit, v []vector) vector { return f(u, v[0], v[1]) })
}

func comparison(name string, predicate uint8) kernel {
	return binary(name, unrolled, func(u *unit, a, b vector) vector { return u.truth(a, predicate, b) })
}

var elementwise = []kernel{
	binary("add", unrolled, (*unit).add),
	binary("sub", unrolled, (*unit).sub),
	binary("mul", unrolled, (*unit).mul),
	binary("div", single, (*unit).div),
	binary("minimum", unrolled, func(u *unit, a, b vector) vector { return u.pick(u.compare(b, unordered, b), a, u.min(a, b)) }),
	binary("maximum", unrolled, func(u *unit, a, b vector) vector { return u.pick(u.compare(b, unordered, b), a, u.max(a, b)) }),
	comparison("less", less),
	comparison("lessEqual", lessOrEqual),
	comparison("equal", equal),
	unary("sign", unrolled, func(u *unit, x vector) vector { return u.sub(u.truth(u.num(0), less, x), u.truth(x, less, u.num(0))) }),
	binary("odds", single, (*unit).odds),
	mapped("logSumExp", "dst, a, b, odds []float64", single, func(u *unit, v []vector) vector {
		return u.add(u.sub(v[2], u.logDeficit(v[2], wideLogSeries)), u.max(v[0], v[1]))
	}),
	mapped("share", "dst, a, b, odds []float64", single, func(u *unit, v []vector) vector { return u.share(v[0], v[1], v[2]) }),
	binary("pow", single, (*unit).pow),
	unary("sin", single, func(u *unit, x vector) vector { return u.pick(u.compare(x, equal, u.num(0)), x, u.sine(x, 0)) }),
	unary("cos", single, func(u *unit, x vector) vector { return u.sine(x, 0.5) }),
	mapped("mulAdd", "dst, a, b, c []float64", unrolled, func(u *unit, v []vector) vector { return u.accumulate(v[2], v[0], v[1]) }),
	mapped("affine", "dst, x []float64, scale, shift float64", unrolled, func(u *unit, v []vector) vector { return u.fma(v[0], v[1], v[2]) }),
	mapped("addScaled", "dst, a []float64, scale float64, x []float64", unrolled, func(u *unit, v []vector) vector { return u.accumulate(v[0], v[1], v[2]) }),
	mapped("fill", "dst []float64, v float64", unrolled, func(_ *unit, v []vector) vector { return v[0] }),
	mapped("choose", "dst, cond, a, b []float64", unrolled, func(u *unit, v []vector) vector {
		return u.pick(u.compare(v[0], notEqual, u.num(0)), v[1], v[2])
	}),
	unary("square", unrolled, func(u *unit, x vector) vector { return u.mul(x, x) }),
	unary("sqrt", single, func(u *unit, x vector) vector { return u.apply(u.VSQRTPD, x) }),
	unary("abs", unrolled, (*unit).abs),
	unary("exp", single, (*unit).exp),
	unary("expm1", single, (*unit).expm1),
	unary("log", single, (*unit).log),
	unary("log1p", single, (*unit).log1p),
	unary("invLogit", single, (*unit).invLogit),
	unary("log1mExp", single, (*unit).log1mExp),
	unary("phi", single, (*unit).phi),
	unary("logPhi", single, (*unit).logPhi),
	unary("logPhiSlope", single, (*unit).logPhiSlope),
	unary("tanh", single, (*unit).tanh),
	unary("lgamma", single, (*unit).lgamma),
	unary("digamma", single, (*unit).digamma),
	{"betaFraction", "value, slope, a, b, x, y, inA []float64", "", betaFraction},
}

var reductions = []kernel{
	{"sum", "x []float64", "float64", func(u *unit) {
		x, sums := u.base("x"), u.zeros(4)
		u.each(u.length("x"), unrolled, func(i int, s slot) { u.VADDPD(u.load(x, s), sums[i], sums[i]) })
		u.returnTotal(sums...)
	}},
	{"sumPositive", "x []float64", "float64", func(u *unit) {
		x, sums := u.base("x"), u.zeros(4)
		u.each(u.length("x"), unrolled, func(i int, s slot) { u.VADDPD(u.max(u.num(0), u.load(x, s)), sums[i], sums[i]) })
		u.returnTotal(sums...)
	}},
	{"dot", "a, b []float64", "float64", func(u *unit) {
		a, b, sums := u.base("a"), u.base("b"), u.zeros(4)
		u.each(u.length("a"), unrolled, func(i int, s slot) { u.accumulate(sums[i], u.load(a, s), u.load(b, s)) })
		u.returnTotal(sums...)
	}},
	{"sumLog", "x []float64", "float64", sumLog},
	{"sumLog1p", "x []float64", "float64", sumLog1p},
	{"inRange", "x []float64, lo, hi float64", "bool", inRange},
	{"uTurn", "dst []float64, a, b *Stretch", "bool", uTurn},
	{"errorRatio", "errs, before, after []float64, absolute, relative float64", "float64", errorRatio},
}

// fold combines v pairwise.
func fold[T any](v []T, f func(a, b T) T) T {
	if len(v) == 1 {
		return v[0]
	}
	return f(fold(v[:len(v)/2], f), fold(v[len(v)/2:], f))
}

func (u *unit) returnTotal(sums ...vector) {
	v := fold(sums, u.add)
	u.VMOVSD(u.totals(v, v).AsX(), address(u.ReturnIndex(0)))
}

func sumLog(u *unit) {
	x, product, exponent := u.base("x"), u.one(), u.num(0)
	u.each(u.length("x"), single, func(_ int, s slot) {
		v := u.loadOr(x, s, u.one)
		u.test(u.abnormal(v))
		u.JNZ(unusual)
		m, e := u.frexp(v)
		u.VMULPD(m, product, product)
		u.VADDPD(e, exponent, exponent)
	})
	m, e := u.frexp(product)
	u.returnTotal(u.logParts(u.sub(m, u.one()), u.add(e, exponent)))
}

// sumLog1p takes one logarithm for four vectors, through (1+a)(1+b) - 1 = a + b + ab,
// as long as that can neither overflow nor come near -1.
func sumLog1p(u *unit) {
	x, sum := u.base("x"), u.num(0)
	u.sweep(u.length("x"), unrolled, func(slots []slot, smaller operand.LabelRef) {
		v := make([]vector, len(slots))
		for i, s := range slots {
			v[i] = u.load(x, s)
		}
		if len(v) == 1 {
			u.VADDPD(u.log1p(v[0]), sum, sum)
			return
		}
		excess := fold(v, func(a, b vector) vector { return u.accumulate(u.add(a, b), a, b) })
		u.test(u.either(u.compare(fold(v, u.min), less, u.num(-0.4)), u.compare(excess, notLessOrEqual, u.num(1e300))))
		u.JNZ(smaller)
		logarithm, _ := u.log1pNormal(excess)
		u.VADDPD(logarithm, sum, sum)
	})
	u.returnTotal(sum)
}

func inRange(u *unit) {
	x, lo, hi, done := u.base("x"), u.scalar("lo"), u.scalar("hi"), u.newLabel()
	u.sweep(u.length("x"), unrolled, func(slots []slot, _ operand.LabelRef) {
		var bad mask
		for i, s := range slots {
			m := u.outside(u.loadOr(x, s, func() vector { return lo }), lo, hi)
			if i > 0 {
				m = u.either(m, bad)
			}
			bad = m
		}
		u.test(bad)
		u.JNZ(done)
	})
	u.CMPQ(x, x)
	u.place(done)
	u.SETEQ(address(u.ReturnIndex(0)))
}

// sliceSize is the size of a slice header: pointer, length and capacity.
const sliceSize = 24

// sliceAt returns the elements of the slice whose header is at offset from
// pointer. One shorter than n is left to the plain version, to panic on.
func (u *unit) sliceAt(pointer reg.Register, offset int, n operand.Op) reg.Register {
	u.CMPQ(u.word(pointer, offset+8), n)
	u.JL(unusual)
	return u.word(pointer, offset)
}

func uTurn(u *unit) {
	dst, n := u.base("dst"), u.length("dst")
	var fields []reg.Register
	for _, name := range []string{"a", "b"} {
		stretch := u.Load(u.Param(name), u.GP64())
		for i := range 3 {
			fields = append(fields, u.sliceAt(stretch, i*sliceSize, n))
		}
	}
	dots := u.zeros(6)
	u.each(n, single, func(_ int, s slot) {
		aFirst, aLast, aSum := u.load(fields[0], s), u.load(fields[1], s), u.load(fields[2], s)
		bFirst, bLast, bSum := u.load(fields[3], s), u.load(fields[4], s), u.load(fields[5], s)
		for i, path := range [][4]vector{{aSum, bSum, aFirst, bLast}, {aSum, bFirst, aFirst, bFirst}, {aLast, bSum, aLast, bLast}} {
			sum := u.add(path[0], path[1])
			u.accumulate(dots[2*i], sum, path[2])
			u.accumulate(dots[2*i+1], sum, path[3])
			if i == 0 {
				u.store(dst, s, sum)
			}
		}
	})
	// Each pair of dot products is summed across lanes in one register.
	var turned []mask
	for i := 0; i < len(dots); i += 2 {
		turned = append(turned, u.compare(u.totals(dots[i], dots[i+1]), notGreater, u.num(0)))
	}
	u.test(fold(turned, u.either))
	u.SETNE(address(u.ReturnIndex(0)))
}
