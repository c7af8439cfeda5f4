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

// settled reports whether a factor no longer changes a product or its derivative.
func settled[T number](factor T) bool {
	switch f := any(factor).(type) {
	case float64:
		return !(math.Abs(f-1) > 4*epsilon)
	case complex128:
		return !(math.Abs(real(f)-1) > 4*epsilon || math.Abs(imag(f)) > 1e-13*step)
	}
	return true
}

// fraction evaluates b0 + a1/(b1 + a2/(b2 + …)) by Lentz's method, where term
// returns a_k and b_k. No partial denominator may vanish.
func fraction[T number](b0 T, term func(k T) (a, b T)) T {
	value, c, d, k := b0, b0, T(0), T(0)
	for range maxTerms {
		k++
		a, b := term(k)
		c, d = b+a/c, 1/(b+a*d)
		value *= c * d
		if settled(c * d) {
			return value
		}
	}
	zero := T(0)
	return zero / zero
}
