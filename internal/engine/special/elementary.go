package special

import "math"

// The exponential and the logarithm, by table and short polynomial (Tang 1989,
// 1990). They are within about two units in the last place, also at the ends of
// the range, and much faster than package math's.

const (
	cells = 128 // of each table
	// ln2High has enough trailing zeros for its products with whole numbers below 2²⁰ to be exact.
	ln2High     = 0x1.62e42feep-1
	ln2Low      = math.Ln2 - ln2High
	rounder     = 0x1.8p52 // adding it leaves the nearest integer in the low bits
	leastNormal = 0x1p-1022
	// The cells of the logarithm start near √½, so that 1 is in the middle of one.
	firstCell = 0x3FE6A00000000000 - 1<<44
)

// powers holds 2^(i/cells), and what its rounding lost as a share of it.
var powers = func() (t [cells]struct{ value, lost float64 }) {
	const root, rootLow = 0x1.0163da9fb3335p+0, 0x1.b61299ab8cdb7p-54
	high, low := 1.0, 0.0
	for i := range t {
		t[i].value, t[i].lost = high, low/high
		product := float64(high * root)
		low = math.FMA(high, root, -product) + high*rootLow + low*root
		high = product + low
		low -= high - product
	}
	return t
}()

// inverses holds a short number near the inverse of each cell's middle, and minus its logarithm in two parts.
var inverses = func() (t [cells]struct{ value, high, low float64 }) {
	for i := range t {
		inverse := float64(float32(1 / math.Float64frombits(firstCell+uint64(2*i+1)<<44)))
		high := math.Round(-math.Log(inverse)*0x1p32) / 0x1p32
		scale, excess := expParts(high)
		t[i].value, t[i].high, t[i].low = inverse, high, -(math.FMA(scale, inverse, -1) + scale*inverse*excess)
	}
	return t
}()

// expParts returns the scale and the small excess for which exp(x) = scale·(1 + excess), for |x| ≤ 700.
func expParts(x float64) (scale, excess float64) {
	n := x*(cells/math.Ln2) + rounder
	k := math.Float64bits(n)
	n -= rounder
	r, power := x-n*(ln2High/cells)-n*(ln2Low/cells), &powers[k%cells]
	square := r * r
	excess = power.lost + r + square*(0.5+r*(1.0/6)) + square*square*(1.0/24+r*(1.0/120))
	return math.Float64frombits(math.Float64bits(power.value) + k/cells<<52), excess
}

// Exp returns eˣ.
func Exp(x float64) float64 {
	if !(math.Abs(x) <= 700) {
		return farExp(x)
	}
	scale, excess := expParts(x)
	return scale + scale*excess
}

func farExp(x float64) float64 {
	const shift, up, down = 64, 6.235149080811616882909238708928469744831e27, 1.603810890548637852976087034142335380998e-28
	switch {
	case x > 710:
		return math.Inf(1)
	case x > 0:
		return Exp(x-shift) * up
	case x > -746:
		return Exp(x+shift) * down
	case x < 0:
		return 0
	}
	return x
}

// logParts returns log(x + lost) as a short number and a small one, for a positive
// normal x. lost is what the rounding of x = 1 + y lost, or else 0.
func logParts(x, lost float64) (high, low float64) {
	bits := math.Float64bits(x)
	offset := bits - firstCell
	cell, exponent := &inverses[offset>>45%cells], offset>>52<<52
	bits -= exponent
	front := math.Float64frombits(bits >> 26 << 26) // its product with the inverse is exact
	r, k := (front*cell.value-1)+(math.Float64frombits(bits)-front)*cell.value, float64(int64(offset)>>52)
	if x < 0x1p53 && x >= 0x1p-53 {
		r += lost * math.Float64frombits(0x3FF<<52-exponent) * cell.value
	}
	square := r * r
	curve := square * ((r*(1.0/3) - 0.5) + square*((r*0.2-0.25)+square*(r*(1.0/7)-1.0/6)))
	return k*ln2High + cell.high, r + (k*ln2Low + cell.low + curve)
}

// Log returns the natural logarithm of x.
func Log(x float64) float64 {
	if !(x >= leastNormal && x <= math.MaxFloat64) {
		return math.Log(x*0x1p54) - 54*math.Ln2 // on amd64, math.Log is wrong for subnormal numbers
	}
	high, low := logParts(x, 0)
	return high + low
}

// Log1p returns log(1 + x).
func Log1p(x float64) float64 {
	if !(x > -1 && x < 0x1p52) || x == 0 {
		return math.Log1p(x)
	}
	sum := 1 + x
	high, low := logParts(sum, x-(sum-1))
	return high + low
}

// Pow returns xʸ. Whole powers are left to math.Pow, which multiplies, and so is exact where that is possible.
func Pow(x, y float64) float64 {
	switch {
	case !(x > 0 && x <= math.MaxFloat64 && math.Abs(y) < 1e9) || y == float64(int64(y)) || y == 0.5:
		return math.Pow(x, y)
	case x < leastNormal:
		return Pow(x*0x1p54, y) * Pow(0x1p-54, y)
	}
	high, low := logParts(x, 0)
	log := high + low
	exponent := float64(y * log)
	lost := math.FMA(y, log, -exponent) + y*(low-(log-high))
	return Exp(exponent) * (1 + lost)
}
