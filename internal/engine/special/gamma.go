package special

import "math"

// stirlingFrom is where the asymptotic series of the gamma family reach full precision.
const stirlingFrom = 10

// Lgamma returns log|Γ(x)|. It is +Inf at zero and the negative integers.
func Lgamma(x float64) float64 {
	v, _ := math.Lgamma(x)
	return v
}

// stirlingError returns Lgamma(x) - ((x-½)·log x - x + log √(2π)) for x > 0,
// by the series Σ B₂ₖ/(2k(2k-1)x²ᵏ⁻¹) in Bernoulli's numbers (DLMF 5.11.1).
func stirlingError(x float64) float64 {
	if x < stirlingFrom {
		return Lgamma(x) - ((x-0.5)*Log(x) - x + LogSqrt2Pi)
	}
	r := 1 / (x * x)
	return (1.0/12 - r*(1.0/360-r*(1.0/1260-r*(1.0/1680-r*(1.0/1188-r*(691.0/360360-r/156)))))) / x
}

// Digamma returns the derivative of Lgamma. It is NaN at the poles.
//
// It reflects a negative x (DLMF 5.5.4), and raises a small one by ψ(x) = ψ(x+1) - 1/x
// until the asymptotic series holds. Trigamma and Tetragamma differentiate these three steps.
func Digamma(x float64) float64 {
	if x <= 0 {
		if x == math.Floor(x) {
			return math.NaN()
		}
		return Digamma(1-x) - math.Pi/math.Tan(math.Pi*(x-math.Round(x)))
	}
	// The recurrence's sum of 1/x is kept as one fraction, to divide once.
	num, den := 0.0, 1.0
	for ; x < stirlingFrom; x++ {
		num, den = num*x+den, den*x
	}
	return Log(x) - digammaDeficit(x) - num/den
}

// digammaDeficit returns log x - Digamma(x) for x ≥ stirlingFrom, as 1/(2x) + Σ B₂ₖ/(2k·x²ᵏ) (DLMF 5.11.2).
func digammaDeficit(x float64) float64 {
	inv := 1 / x
	r := inv * inv
	return inv/2 + r*(1.0/12-r*(1.0/120-r*(1.0/252-r*(1.0/240-r*(1.0/132-r*(691.0/32760-r/12))))))
}

// Trigamma returns the derivative of Digamma. It is +Inf at the poles.
func Trigamma(x float64) float64 {
	if x <= 0 {
		s := math.Pi / math.Sin(math.Pi*(x-math.Round(x)))
		return s*s - Trigamma(1-x)
	}
	sum := 0.0
	for ; x < stirlingFrom; x++ {
		sum += 1 / (x * x)
	}
	r := 1 / (x * x)
	tail := 1.0/6 - r*(1.0/30-r*(1.0/42-r*(1.0/30-r*(5.0/66-r*(691.0/2730-r*7/6)))))
	return sum + r/2 + (1+r*tail)/x
}

// Tetragamma returns the derivative of Trigamma. It is NaN at the poles.
func Tetragamma(x float64) float64 {
	if x <= 0 {
		if x == math.Floor(x) {
			return math.NaN()
		}
		sin, cos := math.Sincos(math.Pi * (x - math.Round(x)))
		return Tetragamma(1-x) - 2*math.Pi*math.Pi*math.Pi*cos/(sin*sin*sin)
	}
	sum := 0.0
	for ; x < stirlingFrom; x++ {
		sum += 2 / (x * x * x)
	}
	r := 1 / (x * x)
	tail := 0.5 - r*(1.0/6-r*(1.0/6-r*(3.0/10-r*(5.0/6-r*(691.0/210-r*35/2)))))
	return -sum - r*(1+1/x+r*tail)
}

// LogRising returns log(Γ(x+n)/Γ(x)) for x > 0 and x+n > 0. It keeps its digits
// when x dwarfs n, where the difference of two Lgamma values has none left.
func LogRising(x, n float64) float64 {
	switch {
	case n == 0 && x > 0:
		return 0
	case x < stirlingFrom || x+n < stirlingFrom:
		return Lgamma(x+n) - Lgamma(x)
	}
	return (x-0.5)*Log1p(n/x) + n*(Log(x+n)-1) + stirlingError(x+n) - stirlingError(x)
}

// DigammaRise returns Digamma(x+n) - Digamma(x), the derivative of LogRising in x.
func DigammaRise(x, n float64) float64 {
	if x < stirlingFrom || x+n < stirlingFrom {
		return Digamma(x+n) - Digamma(x)
	}
	return Log1p(n/x) + digammaDeficit(x) - digammaDeficit(x+n)
}

// Lbeta returns log B(a, b) for a, b ≥ 0. Three large values of Lgamma would cancel,
// so their leading terms in Stirling's series are combined by hand.
func Lbeta(a, b float64) float64 {
	small, large := math.Min(a, b), math.Max(a, b)
	switch {
	case !(small >= 0):
		return math.NaN()
	case small == 0:
		return math.Inf(1)
	case math.IsInf(large, 1):
		return math.Inf(-1)
	case small < stirlingFrom:
		return Lgamma(small) - LogRising(large, small)
	}
	share := small / (a + b)
	return LogSqrt2Pi - Log(large)/2 + (small-0.5)*Log(share) + large*Log1p(-share) +
		stirlingError(a) + stirlingError(b) - stirlingError(a+b)
}

// Lchoose returns the log of the binomial coefficient, for real n ≥ -1 and -1 ≤ k ≤ n+1.
func Lchoose(n, k float64) float64 {
	switch {
	case !(n >= -1 && k >= -1 && n-k >= -1):
		return math.NaN()
	case k == 0 || k == n:
		return 0
	}
	return -Lbeta(n-k+1, k+1) - Log1p(n)
}

// Rising returns x·(x+1)…(x+n-1) for a whole n ≥ 0, and its derivative in x.
func Rising(x, n float64) (product, slope float64) {
	if !(n >= 0 && n <= maxTerms) {
		return math.NaN(), math.NaN()
	}
	product = 1
	for k := 0.0; k < n; k++ {
		product, slope = product*(x+k), slope*(x+k)+product
	}
	return product, slope
}

// Choose returns the binomial coefficient of whole n, k ≥ 0, exactly if it fits 32 bits.
func Choose(n, k float64) float64 {
	if k > n {
		return 0
	}
	return math.Round(Exp(Lchoose(n, k)))
}
