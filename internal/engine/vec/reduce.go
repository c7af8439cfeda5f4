package vec

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/special"
)

// Sum returns the sum of x.
func Sum(x []float64) float64 { return sum(x) }

// Dot returns the sum of a·b over len(a) elements.
func Dot(a, b []float64) float64 { return dot(a, b[:len(a)]) }

// SumLog returns the sum of log(x). It multiplies mantissas and takes few
// logarithms, so each element adds an absolute error of about 1e-16.
func SumLog(x []float64) (s float64) {
	const chunk = 2048 // too few mantissas for their product to overflow
	for ; len(x) > chunk; x = x[chunk:] {
		s += sumLog(x[:chunk])
	}
	return s + sumLog(x)
}

// SumLog1p returns the sum of log(1 + x), keeping the digits of small x.
func SumLog1p(x []float64) float64 { return sumLog1p(x) }

// SumPositive returns the sum of max(x, 0).
func SumPositive(x []float64) float64 { return sumPositive(x) }

// InRange reports whether every element is in [lo, hi]. NaN is not.
func InRange(x []float64, lo, hi float64) bool { return inRange(x, lo, hi) }

// Stretch is a run of momenta along a trajectory: its first, its last and the sum of all.
type Stretch struct{ First, Last, Sum []float64 }

// UTurn sets dst to a.Sum + b.Sum, where b follows a, and reports whether the
// path turns back on itself: as a whole, or over either stretch extended by the
// nearest point of the other. dst may be a.Sum or b.Sum.
func UTurn(dst []float64, a, b *Stretch) bool { return uTurn(dst, a, b) }

func sumGo(x []float64) float64 {
	var s0, s1, s2, s3 float64
	for ; len(x) >= 4; x = x[4:] {
		s0, s1, s2, s3 = s0+x[0], s1+x[1], s2+x[2], s3+x[3]
	}
	for _, v := range x {
		s0 += v
	}
	return (s0 + s1) + (s2 + s3)
}

func sumPositiveGo(x []float64) (s float64) {
	for _, v := range x {
		s += pick(v < 0, 0, v)
	}
	return s
}

func dotGo(a, b []float64) float64 {
	var s0, s1, s2, s3 float64
	i, b := 0, b[:len(a)]
	for ; i < len(a)-3; i += 4 {
		s0, s1, s2, s3 = s0+a[i]*b[i], s1+a[i+1]*b[i+1], s2+a[i+2]*b[i+2], s3+a[i+3]*b[i+3]
	}
	for ; i < len(a); i++ {
		s0 += a[i] * b[i]
	}
	return (s0 + s1) + (s2 + s3)
}

func sumLogGo(x []float64) (s float64) {
	product := 1.0
	for _, v := range x {
		next := product * v
		if next > 1e-300 && next < 1e300 {
			product = next
		} else {
			s += special.Log(product) + special.Log(v)
			product = 1
		}
	}
	return s + special.Log(product)
}

func sumLog1pGo(x []float64) (s float64) {
	excess := 0.0 // of a product of factors 1 + v over 1
	for len(x) > 0 {
		v, taken := x[0], 1
		if len(x) >= 4 && x[0] >= 0 && x[1] >= 0 && x[2] >= 0 && x[3] >= 0 { // four at a time shorten the chain
			early, late := x[0]+x[1]+x[0]*x[1], x[2]+x[3]+x[2]*x[3]
			all := early + late + early*late
			if all < 1e300 {
				v, taken = all, 4
			}
		}
		x = x[taken:]
		next := excess + v + excess*v
		if next > -0.5 && next < 1e300 && v > -0.5 {
			excess = next
		} else {
			s += special.Log1p(excess) + special.Log1p(v)
			excess = 0
		}
	}
	return s + special.Log1p(excess)
}

func inRangeGo(x []float64, lo, hi float64) bool {
	for _, v := range x {
		if !(lo <= v && v <= hi) {
			return false
		}
	}
	return true
}

func uTurnGo(dst []float64, a, b *Stretch) bool {
	var d0, d1, d2, d3, d4, d5 float64
	for i := range dst {
		whole, early, late := a.Sum[i]+b.Sum[i], a.Sum[i]+b.First[i], a.Last[i]+b.Sum[i]
		d0, d1 = d0+whole*a.First[i], d1+whole*b.Last[i]
		d2, d3 = d2+early*a.First[i], d3+early*b.First[i]
		d4, d5 = d4+late*a.Last[i], d5+late*b.Last[i]
		dst[i] = whole
	}
	onward := d0 > 0 && d1 > 0 && d2 > 0 && d3 > 0 && d4 > 0 && d5 > 0
	return !onward
}

// AllFinite reports whether x holds no NaN and no infinity.
func AllFinite(x []float64) bool { return InRange(x, -math.MaxFloat64, math.MaxFloat64) }
