package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
)

const (
	// ln2High has enough trailing zeros for its product with an exponent to be exact.
	ln2High = 0x1.62e42fee00000p-1
	ln2Low  = math.Ln2 - ln2High
	// Adding rounder leaves the nearest integer in the low bits.
	rounder     = 0x1.8p52
	leastNormal = 0x1p-1022
)

// nearest returns x·factor rounded to an integer.
func (u *unit) nearest(x vector, factor float64) vector {
	return u.sub(u.accumulate(u.num(rounder), x, u.num(factor)), u.num(rounder))
}

// ldexp returns x·2ⁿ for whole n within ±2000.
func (u *unit) ldexp(x, n vector) vector {
	if u.wide() {
		return u.apply(u.VSCALEFPD, n, x)
	}
	power := func(n vector) vector { return u.apply(u.VPSLLQ, operand.U8(52), u.add(n, u.num(rounder+1023))) }
	half := u.nearest(n, 0.5)
	return u.mul(u.mul(x, power(half)), power(u.sub(n, half)))
}

// frexp splits a positive normal x into m·2ᵉ with m in [√½, √2).
func (u *unit) frexp(x vector) (m, e vector) {
	low := math.Float64bits(math.Sqrt2 / 2)
	shifted := u.addInt(x, u.bits(math.Float64bits(1)-low))
	e = u.sub(u.or(u.apply(u.VPSRLQ, operand.U8(52), shifted), u.num(0x1p52)), u.num(0x1p52+1023))
	return u.addInt(u.and(shifted, u.bits(1<<52-1)), u.bits(low)), e
}

// expParts returns q and n with exp(x) = (1+q)·2ⁿ and |q| < ½.
func (u *unit) expParts(x vector) (q, n vector) {
	n = u.nearest(x, math.Log2E)
	r := u.fnma(n, u.num(ln2Low), u.fnma(n, u.num(ln2High), x))
	return u.fma(u.mul(r, r), u.polynomial(r, expSeries), r), n
}

// expBelow is exp for x ≤ 710.
func (u *unit) expBelow(x vector) vector {
	q, n := u.expParts(u.max(u.num(-746), x))
	return u.ldexp(u.add(q, u.one()), n)
}

func (u *unit) exp(x vector) vector { return u.expBelow(u.min(u.num(710), x)) }

func (u *unit) expm1(x vector) vector {
	q, n := u.expParts(u.max(u.num(-40), u.min(u.num(710), x)))
	return u.withSign(u.ldexp(u.add(q, u.sub(u.one(), u.ldexp(u.one(), u.neg(n)))), n), x)
}

func (u *unit) tanh(x vector) vector {
	size := u.min(u.num(20), u.abs(x))
	q, n := u.expParts(u.add(size, size))
	power := u.ldexp(u.one(), n)
	t := u.accumulate(u.sub(power, u.one()), power, q)
	return u.withSign(u.div(t, u.add(t, u.num(2))), x)
}

// logDeficit returns f - log(1+f), from log(1+f) = 2·atanh(s) with s = f/(2+f).
// Leaving f itself out keeps the rounding of s away from the leading digits.
func (u *unit) logDeficit(f vector, series []float64) vector {
	s := u.div(f, u.add(f, u.num(2)))
	z := u.mul(s, s)
	halfSquare := u.mul(u.mul(f, u.num(0.5)), f)
	return u.fnma(s, u.fma(z, u.polynomial(z, series), halfSquare), halfSquare)
}

// logParts returns log((1+f)·2ᵉ) for 1+f in [√½, √2].
func (u *unit) logParts(f, e vector) vector {
	return u.accumulate(u.sub(f, u.fnma(e, u.num(ln2Low), u.logDeficit(f, logSeries))), e, u.num(ln2High))
}

// logNormal is log for positive normal x.
func (u *unit) logNormal(x vector) vector {
	m, e := u.frexp(x)
	return u.logParts(u.sub(m, u.one()), e)
}

func (u *unit) abnormal(x vector) mask {
	return u.outside(x, u.num(leastNormal), u.num(math.MaxFloat64))
}

// logEdges returns log(x) where x is not positive and finite, and other elsewhere.
func (u *unit) logEdges(x, other vector) vector {
	v := u.pick(u.compare(x, notLessOrEqual, u.num(math.MaxFloat64)), x, other)
	v = u.pick(u.compare(x, less, u.num(0)), u.num(math.NaN()), v)
	return u.pick(u.compare(x, equal, u.num(0)), u.num(math.Inf(-1)), v)
}

func (u *unit) log(x vector) vector {
	v := u.logNormal(x)
	u.patch(v, u.abnormal(x), func() vector {
		return u.logEdges(x, u.sub(u.logNormal(u.mul(x, u.num(0x1p54))), u.num(54*math.Ln2)))
	})
	return v
}

// log1pNormal is log1p for finite x > -1, and also returns 1 + x.
func (u *unit) log1pNormal(x vector) (v, sum vector) {
	sum = u.add(x, u.one())
	m, e := u.frexp(sum)
	lost := u.sub(x, u.sub(sum, u.one()))
	return u.logParts(u.add(u.sub(m, u.one()), u.ldexp(lost, u.neg(e))), e), sum
}

func (u *unit) log1p(x vector) vector {
	v, sum := u.log1pNormal(x)
	u.patch(v, u.abnormal(sum), func() vector { return u.logEdges(sum, v) })
	return u.withSign(v, x)
}

func (u *unit) odds(a, b vector) vector {
	gap := u.negAbs(u.sub(a, b)) // NaN for two equal infinities
	return u.expBelow(u.pick(u.compare(a, equal, b), u.max(gap, u.num(-746)), gap))
}

func (u *unit) share(a, b, odds vector) vector {
	return u.div(u.pick(u.compare(b, less, a), u.one(), odds), u.add(odds, u.one()))
}

func (u *unit) invLogit(x vector) vector { return u.share(x, u.num(0), u.expBelow(u.negAbs(x))) }

// twoSum returns a + b and what its rounding lost, where a is 0 or the larger.
func (u *unit) twoSum(a, b vector) (sum, lost vector) {
	sum = u.add(a, b)
	return sum, u.sub(b, u.sub(sum, a))
}

// pow is for positive normal x and moderate y. The logarithm is kept in two
// parts, since the exponential magnifies its error.
func (u *unit) pow(x, y vector) vector {
	m, e := u.frexp(x)
	f := u.sub(m, u.one())
	lead, lost := u.twoSum(u.mul(e, u.num(ln2High)), f)
	high, low := u.twoSum(lead, u.sub(u.fma(e, u.num(ln2Low), lost), u.logDeficit(f, logSeries)))
	exponent := u.mul(y, high)
	v := u.mul(u.exp(exponent), u.add(u.one(), u.accumulate(u.fma(y, high, u.neg(exponent)), y, low)))
	// A whole power of a whole number is exact, as it is by multiplication.
	u.patch(v, u.compare(u.abs(u.nearest(y, 1)), equal, y), func() vector {
		return u.pick(u.either(u.compare(u.nearest(x, 1), notEqual, x), u.compare(u.num(0x1p50), less, v)), v, u.nearest(v, 1))
	})
	return v
}

// sine returns sin(x + turn·π), for |x| ≤ 1e6 and a turn of 0 or ½.
func (u *unit) sine(x vector, turn float64) vector {
	const piHigh, piMiddle, piLow = math.Pi, 0x1.1a62633145c07p-53, -0x1.f1976b7ed8fbcp-109
	shifted := u.add(u.fma(x, u.num(1/math.Pi), u.num(turn)), u.num(rounder))
	n := u.sub(u.sub(shifted, u.num(rounder)), u.num(turn))
	r := u.fnma(n, u.num(piLow), u.fnma(n, u.num(piMiddle), u.fnma(n, u.num(piHigh), x)))
	square := u.mul(r, r)
	odd := u.apply(u.VPSLLQ, operand.U8(63), shifted)
	return u.apply(u.VXORPD, odd, u.fma(u.mul(r, square), u.polynomial(square, sineSeries), r))
}

// lgamma is for positive x. Below 8.5 the recurrence leads to log Γ(2+t) with
// |t| ≤ ½, which keeps relative accuracy at the roots 1 and 2.
func (u *unit) lgamma(x vector) vector {
	const cut = 8.5
	small := u.compare(x, less, u.num(cut))
	argument, near := u.clone(x), u.num(0)
	u.patch(argument, small, func() vector {
		whole := u.nearest(x, 1)
		t := u.sub(x, whole)
		u.VMOVAPD(u.mul(t, u.polynomial(t, lgammaSeries)), near)
		product := u.one()
		for k := 2.0; k+1 < cut; k++ {
			product = u.pick(u.compare(u.num(k), less, whole), u.mul(product, u.add(t, u.num(k))), product)
		}
		rising := u.pick(u.compare(whole, equal, u.num(0)), u.fma(x, x, x), x)
		return u.pick(u.compare(x, less, u.num(1.5)), rising, product)
	})
	logarithm := u.logNormal(argument)
	v := u.add(near, u.pick(u.compare(x, less, u.num(1.5)), u.neg(logarithm), logarithm))
	u.patch(v, u.compare(u.num(cut), notGreater, x), func() vector {
		r := u.div(u.one(), x)
		tail := u.accumulate(u.num((math.Log(2*math.Pi)-1)/2), r, u.polynomial(u.mul(r, r), stirlingSeries))
		return u.accumulate(tail, u.sub(x, u.num(0.5)), u.sub(logarithm, u.one()))
	})
	return v
}

// digamma is for positive x. Below 10 it steps up by 10: the terms 1/(x+k) and
// 1/(x+9-k) add up to (2x+9)/(w + k(9-k)) with w = x(x+9), and the five such
// fractions are put over one denominator.
func (u *unit) digamma(x vector) vector {
	small := u.compare(x, less, u.num(10))
	steps := u.num(0)
	u.patch(steps, small, func() vector {
		w := u.mul(x, u.add(x, u.num(9)))
		numerator, denominator := u.one(), w
		for k := 1.0; k < 5; k++ {
			factor := u.add(w, u.num(k*(9-k)))
			numerator, denominator = u.fma(numerator, factor, denominator), u.mul(denominator, factor)
		}
		return u.div(u.mul(numerator, u.accumulate(u.num(9), x, u.num(2))), denominator)
	})
	y := u.pick(small, u.add(x, u.num(10)), x)
	r := u.div(u.one(), y)
	deficit := u.accumulate(u.num(0.5), r, u.polynomial(u.mul(r, r), digammaSeries))
	return u.sub(u.fnma(r, deficit, u.logNormal(y)), steps)
}
