// Package vec holds the array kernels that gradients spend their time in.
//
// Every kernel takes dst first, works on len(dst) elements and allocates
// nothing. In element-wise kernels dst may be the very same slice as an input,
// and an element's result depends neither on its position nor on its neighbours.
//
// Each kernel has a plain Go version, which is the reference, and AVX2 and
// AVX-512 versions that package gen writes from one description. They may differ
// in the last bits, so a fit records which set it used.
package vec

//go:generate go run ./gen

// Add sets dst to a + b.
func Add(dst, a, b []float64) { add(dst, a[:len(dst)], b[:len(dst)]) }

// Sub sets dst to a - b.
func Sub(dst, a, b []float64) { sub(dst, a[:len(dst)], b[:len(dst)]) }

// Mul sets dst to a·b.
func Mul(dst, a, b []float64) { mul(dst, a[:len(dst)], b[:len(dst)]) }

// Div sets dst to a / b.
func Div(dst, a, b []float64) { div(dst, a[:len(dst)], b[:len(dst)]) }

// Min sets dst to the smaller of a and b; as in C's fmin, a NaN loses.
func Min(dst, a, b []float64) { minimum(dst, a[:len(dst)], b[:len(dst)]) }

// Max sets dst to the larger of a and b; as in C's fmax, a NaN loses.
func Max(dst, a, b []float64) { maximum(dst, a[:len(dst)], b[:len(dst)]) }

// MulAdd sets dst to a·b + c.
func MulAdd(dst, a, b, c []float64) { mulAdd(dst, a[:len(dst)], b[:len(dst)], c[:len(dst)]) }

// Affine sets dst to x·scale + shift.
func Affine(dst, x []float64, scale, shift float64) { affine(dst, x[:len(dst)], scale, shift) }

// AddScaled sets dst to a + scale·x.
func AddScaled(dst, a []float64, scale float64, x []float64) {
	addScaled(dst, a[:len(dst)], scale, x[:len(dst)])
}

// Fill sets dst to v.
func Fill(dst []float64, v float64) { fill(dst, v) }

// Select sets dst to a where cond is not 0, and b elsewhere.
func Select(dst, cond, a, b []float64) { choose(dst, cond[:len(dst)], a[:len(dst)], b[:len(dst)]) }

// Less sets dst to 1 where a < b, and 0 elsewhere.
func Less(dst, a, b []float64) { less(dst, a[:len(dst)], b[:len(dst)]) }

// LogSumExp sets dst to log(exp(a) + exp(b)).
func LogSumExp(dst, a, b []float64) { logSumExp(dst, a[:len(dst)], b[:len(dst)]) }

// Square sets dst to x².
func Square(dst, x []float64) { square(dst, x[:len(dst)]) }

// Sqrt sets dst to √x.
func Sqrt(dst, x []float64) { sqrt(dst, x[:len(dst)]) }

// Abs sets dst to |x|.
func Abs(dst, x []float64) { abs(dst, x[:len(dst)]) }

// Exp sets dst to exp(x).
func Exp(dst, x []float64) { exp(dst, x[:len(dst)]) }

// Expm1 sets dst to exp(x) - 1.
func Expm1(dst, x []float64) { expm1(dst, x[:len(dst)]) }

// Log sets dst to log(x).
func Log(dst, x []float64) { log(dst, x[:len(dst)]) }

// Log1p sets dst to log(1 + x).
func Log1p(dst, x []float64) { log1p(dst, x[:len(dst)]) }

// InvLogit sets dst to 1 / (1 + exp(-x)).
func InvLogit(dst, x []float64) { invLogit(dst, x[:len(dst)]) }

// Log1pExp sets dst to log(1 + exp(x)).
func Log1pExp(dst, x []float64) { log1pExp(dst, x[:len(dst)]) }

// Tanh sets dst to tanh(x).
func Tanh(dst, x []float64) { tanh(dst, x[:len(dst)]) }

// Lgamma sets dst to log|Γ(x)|.
func Lgamma(dst, x []float64) { onPositive(dst, x, lgamma, lgammaGo) }

// Digamma sets dst to the derivative of log Γ at x.
// Near the root at 1.46 its error is absolute, about 1e-15, not relative.
func Digamma(dst, x []float64) { onPositive(dst, x, digamma, digammaGo) }

// onPositive applies fast to the runs of x that are positive and far from
// overflow, and general to the other elements.
func onPositive(dst, x []float64, fast, general func(dst, x []float64)) {
	const least, most = 1e-290, 1e290
	if x = x[:len(dst)]; inRange(x, least, most) {
		fast(dst, x)
		return
	}
	start := 0
	for i := range x {
		if !inRangeGo(x[i:i+1], least, most) {
			fast(dst[start:i], x[start:i])
			general(dst[i:i+1], x[i:])
			start = i + 1
		}
	}
	fast(dst[start:], x[start:])
}
