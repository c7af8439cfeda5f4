package special

import "math"

// number lets one series serve values and derivatives: evaluated at v + i·step,
// its imaginary part is step times its derivative in v, free of cancellation
// (Squire and Trapp 1998, the complex step).
type number interface{ float64 | complex128 }

const step = 1e-30

// maxOrder bounds the order of a Bessel function, since recurrences take time in proportion to it.
const maxOrder = 1e6

// BesselJ returns the Bessel function of the first kind of integer order n.
func BesselJ(n, x float64) float64 {
	if !(math.Abs(n) <= maxOrder) {
		return math.NaN()
	}
	return math.Jn(int(n), x)
}

// BesselY returns the Bessel function of the second kind of integer order n, for x ≥ 0.
func BesselY(n, x float64) float64 {
	if !(math.Abs(n) <= maxOrder) {
		return math.NaN()
	}
	return math.Yn(int(n), x)
}

// BesselI returns the modified Bessel function of the first kind of integer order n.
func BesselI(n, x float64) float64 {
	v := Exp(LogBesselI(math.Abs(n), math.Abs(x)))
	if x < 0 && math.Mod(n, 2) != 0 {
		return -v
	}
	return v
}

// BesselK returns the modified Bessel function of the second kind of integer order n, for x ≥ 0.
func BesselK(n, x float64) float64 {
	n = math.Abs(n)
	switch {
	case !(x >= 0 && n <= maxOrder):
		return math.NaN()
	case x == 0:
		return math.Inf(1)
	case x > 1e9:
		return 0
	}
	k, next, logScale := firstBesselK(x)
	for order := 1.0; order <= n && k <= math.MaxFloat64; order++ { // stable upwards (DLMF 10.29.1)
		k, next = next, k+2*order/x*next
		if k > 1e100 && logScale < 0 {
			k, next, logScale = k*Exp(-200), next*Exp(-200), logScale+200
		}
	}
	half := Exp(logScale / 2)
	return k * half * half
}

// firstBesselK returns K(0, x) and K(1, x), both over exp(logScale).
func firstBesselK(x float64) (k0, k1, logScale float64) {
	if x < 2 { // the power series, DLMF 10.31.2, and its derivative
		weight := math.Ln2 - EulerGamma - Log(x)
		k0, k1 = weight, 1
		for k, term := 1.0, 1.0; term > epsilon/64; k++ {
			inverse := 1 / k
			term, weight = term*(x*x/4*inverse*inverse), weight+inverse
			k0, k1 = k0+term*weight, k1+term*(1-2*k*weight)
		}
		return k0, k1 / x, 0
	}
	// The trapezoidal rule for DLMF 10.32.9 with s² = x·(cosh t - 1), under which the integrand is nearly exp(-s²).
	const h = 0.3
	k0, k1 = 0.5, 0.5
	ratio, growth, unit := Exp(-h*h), Exp(-2*h*h), h*h/x
	for j, gauss := 1.0, ratio; gauss > epsilon/64; j, gauss = j+1, gauss*ratio {
		term := gauss / math.Sqrt(1+j*j*unit/2)
		k0, k1, ratio = k0+term, k1+term*(1+j*j*unit), ratio*growth
	}
	scale := h * math.Sqrt(2/x)
	return k0 * scale, k1 * scale, -x
}

// LogBesselI returns the log of the modified Bessel function of the first kind, for v ≥ -1 and x ≥ 0.
func LogBesselI(v, x float64) float64 {
	switch {
	case !(v >= -1 && x >= 0):
		return math.NaN()
	case v == -1:
		return LogBesselI(1, x)
	case x == 0 && v == 0:
		return 0
	case x == 0 && v < 0:
		return math.Inf(1)
	case x == 0 || math.IsInf(x, 1):
		return Log(x)
	case besselIsAsymptotic(v, x):
		return x - LogSqrt2Pi - Log(x)/2 + Log(hankelSeries(v, x))
	case x < shortBesselSeries:
		rest, _ := besselSums(v, x)
		return v*(Log(x)-math.Ln2) - Lgamma(v+1) + Log1p(rest)
	}
	logSum, _ := besselSeries(v, x)
	return logSum
}

// BesselIRatio returns I(v+1, x)/I(v, x); the derivative of LogBesselI in x is this plus v/x.
func BesselIRatio(v, x float64) float64 {
	switch {
	case x == 0 && v >= 0:
		return 0
	case besselIsAsymptotic(v+1, x):
		return hankelSeries(v+1, x) / hankelSeries(v, x)
	case v > -1 && x > 0 && x < shortBesselSeries:
		rest, next := besselSums(v, x)
		return x / 2 * next / (1 + rest)
	}
	return Exp(LogBesselI(v+1, x) - LogBesselI(v, x))
}

// LogBesselISlope returns the derivative of LogBesselI in v.
func LogBesselISlope(v, x float64) float64 {
	switch {
	case x == 0 && v > -1:
		return 0 // as in Stan: there is no finite slope
	case !(v > -1 && x > 0):
		return math.NaN()
	case besselIsAsymptotic(v, x):
		return imag(hankelSeries(complex(v, step), complex(x, 0))) / step / hankelSeries(v, x)
	}
	_, slope := besselSeries(v, x)
	return slope
}

func besselIsAsymptotic(v, x float64) bool { return x > 30+v*v }

// hankelSeries returns I(v, x)·√(2πx)·exp(-x) for large x (DLMF 10.40.1).
func hankelSeries[T number](v, x T) T {
	sum, term, k := T(1), T(1), T(0)
	for range 20 {
		k++
		term *= ((2*k-1)*(2*k-1) - 4*v*v) / (8 * k * x)
		sum += term
	}
	return sum
}

// shortBesselSeries is the x up to which the power series of I is best summed from its start.
const shortBesselSeries = 40

// besselSums returns the power series of I(v, x) in units of its first term, without
// that term, and in the same units that of I(v+1, x)·2/x.
func besselSums(v, x float64) (rest, next float64) {
	q, inverse := x*x/4, 1/(v+1)
	next = inverse
	for k, term := 1.0, 1.0; term > rest*epsilon; k++ {
		term *= q / k * inverse
		inverse = 1 / (k + v + 1)
		rest, next = rest+term, next+term*inverse
	}
	return rest, next
}

// besselSeries sums the power series of I (DLMF 10.25.2) outwards from its
// largest term, and returns the log of the sum and its derivative in v.
func besselSeries(v, x float64) (logSum, slope float64) {
	q, logHalf := x*x/4, Log(x)-math.Ln2
	peak := math.Floor((math.Hypot(v, x) - v) / 2)
	if !(peak < 1e9) {
		return math.NaN(), math.NaN()
	}
	rest, weighted := 0.0, 0.0
	for k, term, harmonic := peak+1, 1.0, 0.0; term > rest*epsilon; k++ {
		term *= q / (k * (k + v))
		harmonic += 1 / (k + v)
		rest, weighted = rest+term, weighted+term*harmonic
	}
	for k, term, harmonic := peak, 1.0, 0.0; k > 0 && term > epsilon; k-- {
		term *= k * (k + v) / q
		harmonic -= 1 / (k + v)
		rest, weighted = rest+term, weighted+term*harmonic
	}
	logSum = (2*peak+v)*logHalf - Lgamma(peak+1) - Lgamma(peak+v+1) + Log1p(rest)
	return logSum, logHalf - Digamma(peak+v+1) - weighted/(1+rest)
}
