package special

import "math"

// number lets one continued fraction serve values and derivatives: evaluated
// at a + i·h, its imaginary part is h times its derivative in a, free of
// cancellation (Squire and Trapp 1998, the complex step).
type number interface{ float64 | complex128 }

// step is the complex step, relative to the argument that takes it.
const step = 1e-30

// nudge returns a with the complex step added.
func nudge(a float64) complex128 { return complex(a, a*step) }

// logSlope returns the derivative of log f in a, given f(nudge(a)).
func logSlope(f complex128, a float64) float64 { return imag(f) / real(f) / step / a }

// inverse returns 1/x. The square of a complex step is far below rounding,
// which spares the cost of a complex division.
func inverse[T number](x T) T {
	if z, ok := any(&x).(*complex128); ok {
		r := 1 / real(*z)
		*z = complex(r, -imag(*z)*r*r)
		return x
	}
	return 1 / x
}

// settled reports whether an increment no longer changes a sum or its derivative.
func settled[T number](increment, sum T) bool {
	if d, ok := any(increment).(complex128); ok {
		limit := epsilon * math.Abs(real(any(sum).(complex128)))
		return !(math.Abs(real(d)) > limit || math.Abs(imag(d)) > limit*step)
	}
	return !(math.Abs(any(increment).(float64)) > epsilon*math.Abs(any(sum).(float64)))
}

// fraction evaluates b0 + a1/(b1 + a2/(b2 + …)) by Steed's method, where term
// returns a_k and b_k. No partial denominator may vanish.
func fraction[T number](b0 T, term func(k T) (a, b T)) T {
	k := T(1)
	a, b := term(k)
	d := inverse(b)
	increment := a * d
	sum := b0 + increment
	for range maxTerms {
		if settled(increment, sum) {
			return sum
		}
		k++
		a, b = term(k)
		next := inverse(b + a*d)
		increment *= -a * d * next
		sum, d = sum+increment, next
	}
	zero := T(0)
	return zero / zero
}
