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

// BesselK returns the modified Bessel function of the second kind, for x ≥ 0.
//
// It sums the integral of exp(-x·cosh t)·cosh(v·t) (DLMF 10.32.9) by the
// trapezoidal rule, which converges geometrically, outwards from the peak.
func BesselK(v, x float64) float64 {
	v = math.Abs(v)
	switch {
	case !(x >= 0 && v <= maxOrder):
		return math.NaN()
	case math.IsInf(v/x, 1) || x == 0:
		return math.Inf(1)
	case x > 1e9:
		return 0
	}
	peak, h := math.Asinh(v/x), 0.5/math.Sqrt(math.Hypot(v, x)+10)
	top, sum := v*peak-x*math.Cosh(peak), 1.0
	for _, direction := range []float64{h, -h} {
		for k, term := 1.0, 1.0; term > epsilon/64; k++ {
			t := k * direction
			term = Exp(v*t - 2*x*math.Sinh(peak+t/2)*math.Sinh(t/2))
			sum += term
		}
	}
	return Exp(top + Log(sum*h/2))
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
	}
	return Exp(LogBesselI(v+1, x) - LogBesselI(v, x))
}

// LogBesselISlope returns the derivative of LogBesselI in v.
func LogBesselISlope(v, x float64) float64 {
	switch {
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
