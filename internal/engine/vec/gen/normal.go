package main

import "math"

// millsSeries is the Chebyshev interpolant of (a+5)·Φ(-a)·exp(a²/2) in
// t = (a-5)/(a+5), which maps all a ≥ 0 to [-1, 1]; from mpmath's chebyfit.
var millsSeries = []float64{
	0.769193049750063, -0.6653825028900568, 0.49530561596998063, -0.31353315667128584,
	0.16502036617018967, -0.06911863870695671, 0.02079506680331947, -0.002993376760347635,
	-0.0007978694284287862, 0.0005448989774454366, -5.9375585163440916e-05, -4.976236467507681e-05,
	1.6680843519640492e-05, 3.979457180792049e-06, -2.768861633372941e-06, -3.337060350835977e-07,
	4.334561019475754e-07, 3.87533092243584e-08, -6.740161179772032e-08, -7.068045653980906e-09,
	9.268659037027118e-09, 1.322102962781694e-09, -7.842796363635921e-10, -1.4191921893580604e-10,
}

// normalTail returns the two factors of Φ(-|x|): exp(-x²/2), and the rest.
func (u *unit) normalTail(x vector) (gauss, rest vector) {
	r := u.div(u.one(), u.add(u.abs(x), u.num(5)))
	rest = u.mul(r, u.polynomial(u.fnma(r, u.num(10), u.one()), millsSeries))
	return u.expBelow(u.mul(u.mul(x, u.num(-0.5)), x)), rest
}

func (u *unit) phi(x vector) vector {
	tail := u.mul(u.normalTail(x))
	return u.pick(u.compare(x, less, u.num(0)), tail, u.sub(u.one(), tail))
}

// logOrLog1m returns log(y) where m is set and log(1-p) elsewhere, at the cost
// of one logarithm, and also the argument of that, which must be normal.
func (u *unit) logOrLog1m(m mask, y, p vector) (v, argument vector) {
	argument = u.pick(m, y, u.sub(u.one(), p))
	lost := u.pick(m, u.num(0), u.sub(u.sub(u.one(), argument), p))
	mantissa, e := u.frexp(argument)
	return u.logParts(u.add(u.sub(mantissa, u.one()), u.ldexp(lost, u.neg(e))), e), argument
}

func (u *unit) logPhi(x vector) vector {
	gauss, rest := u.normalTail(x)
	negative := u.compare(x, less, u.num(0))
	v, _ := u.logOrLog1m(negative, rest, u.mul(gauss, rest))
	below := u.min(u.num(0), x)
	return u.negAbs(u.fnma(u.mul(below, u.num(0.5)), below, v))
}

func (u *unit) logPhiSlope(x vector) vector {
	gauss, rest := u.normalTail(x)
	negative := u.compare(x, less, u.num(0))
	density := u.mul(u.pick(negative, u.one(), gauss), u.num(1/(math.Sqrt2*math.SqrtPi)))
	return u.div(density, u.pick(negative, rest, u.fnma(gauss, rest, u.one())))
}

func (u *unit) log1mExp(x vector) vector {
	q, n := u.expParts(u.max(u.num(-746), u.min(u.one(), x)))
	power := u.ldexp(u.one(), n)
	near := u.fnma(power, q, u.sub(u.one(), power))
	v, argument := u.logOrLog1m(u.compare(u.num(-math.Ln2), less, x), near, u.fma(power, q, power))
	u.patch(v, u.abnormal(argument), func() vector { return u.log(argument) })
	return u.negAbs(v)
}
