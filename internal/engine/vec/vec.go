// Package vec holds the array kernels that gradients spend their time in.
//
// Every kernel takes dst first, works on len(dst) elements and allocates
// nothing. In element-wise kernels dst may be the very same slice as an input,
// and an element's result depends neither on its position nor on its neighbours.
//
// Each kernel has a plain Go version, which is the reference, and NEON, AVX2 and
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

// LessEqual sets dst to 1 where a ≤ b, and 0 elsewhere.
func LessEqual(dst, a, b []float64) { lessEqual(dst, a[:len(dst)], b[:len(dst)]) }

// Equal sets dst to 1 where a = b, and 0 elsewhere.
func Equal(dst, a, b []float64) { equal(dst, a[:len(dst)], b[:len(dst)]) }

// Sign sets dst to -1, 0 or 1; it is 0 for NaN.
func Sign(dst, x []float64) { sign(dst, x[:len(dst)]) }

// Odds sets dst to exp(-|a - b|), and to 0 for equal infinities.
func Odds(dst, a, b []float64) { odds(dst, a[:len(dst)], b[:len(dst)]) }

// LogSumExp sets dst to log(exp(a) + exp(b)), given their Odds.
func LogSumExp(dst, a, b, odds []float64) {
	logSumExp(dst, a[:len(dst)], b[:len(dst)], odds[:len(dst)])
}

// Share sets dst to exp(a) / (exp(a) + exp(b)), given their Odds.
func Share(dst, a, b, odds []float64) { share(dst, a[:len(dst)], b[:len(dst)], odds[:len(dst)]) }

// Pow sets dst to aᵇ. The error grows by about a tenth of the last place for each unit of b.
func Pow(dst, a, b []float64) {
	byRuns(len(dst), func(i, j int) bool { return inRange(a[i:j], least, most) && inRange(b[i:j], -1e3, 1e3) },
		func(i, j int) { pow(dst[i:j], a[i:j], b[i:j]) }, func(i int) { powGo(dst[i:i+1], a[i:], b[i:]) })
}

// Sin sets dst to sin(x).
func Sin(dst, x []float64) { within(-1e6, 1e6, dst, x, sin, sinGo) }

// Cos sets dst to cos(x).
func Cos(dst, x []float64) { within(-1e6, 1e6, dst, x, cos, cosGo) }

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

// Tanh sets dst to tanh(x).
func Tanh(dst, x []float64) { tanh(dst, x[:len(dst)]) }

// Lgamma sets dst to log|Γ(x)|.
func Lgamma(dst, x []float64) { within(least, most, dst, x, lgamma, lgammaGo) }

// Digamma sets dst to the derivative of log Γ at x.
// Near the root at 1.46 its error is absolute, about 1e-15, not relative.
func Digamma(dst, x []float64) { within(least, most, dst, x, digamma, digammaGo) }

// The positive numbers that are far from underflow and overflow.
const least, most = 1e-290, 1e290

// within applies fast to the runs of x that are in [lo, hi], and general to the other elements.
func within(lo, hi float64, dst, x []float64, fast, general func(dst, x []float64)) {
	byRuns(len(dst), func(i, j int) bool { return inRange(x[i:j], lo, hi) },
		func(i, j int) { fast(dst[i:j], x[i:j]) }, func(i int) { general(dst[i:i+1], x[i:]) })
}

// byRuns covers n elements with the longest runs that are usual, and singles between them.
func byRuns(n int, usual func(from, to int) bool, run func(from, to int), single func(i int)) {
	start := 0
	for i, mixed := 0, !usual(0, n); mixed && i < n; i++ {
		if !usual(i, i+1) {
			run(start, i)
			single(i)
			start = i + 1
		}
	}
	run(start, n)
}
