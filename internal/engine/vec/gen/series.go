package main

import "math/big"

// Polynomial coefficients are derived here from Taylor series, in exact arithmetic.

func ratio(a, b int64) *big.Rat    { return big.NewRat(a, b) }
func times(a, b *big.Rat) *big.Rat { return new(big.Rat).Mul(a, b) }
func plus(a, b *big.Rat) *big.Rat  { return new(big.Rat).Add(a, b) }
func minus(a, b *big.Rat) *big.Rat { return new(big.Rat).Sub(a, b) }
func over(a, b *big.Rat) *big.Rat  { return new(big.Rat).Quo(a, b) }
func factorial(n int64) *big.Rat   { return new(big.Rat).SetInt(new(big.Int).MulRange(1, n)) }
func inversePower(x, n int64) *big.Rat {
	return new(big.Rat).SetFrac(big.NewInt(1), new(big.Int).Exp(big.NewInt(x), big.NewInt(n), nil))
}

// economise returns a nearly minimax polynomial of the given degree for the
// series Σ term(i)·xⁱ on [lo, hi]. From the top down, each higher power is
// cancelled by a multiple of that interval's Chebyshev polynomial (Lanczos).
func economise(term func(i int64) *big.Rat, lo, hi *big.Rat, degree int) []float64 {
	const terms = 36
	series := make([]*big.Rat, terms)
	chebyshev := make([][terms]*big.Rat, terms)
	slope := over(ratio(2, 1), minus(hi, lo))
	intercept := over(plus(hi, lo), minus(lo, hi))
	for n := range terms {
		series[n] = term(int64(n))
		for i := range terms {
			c := new(big.Rat)
			if n == 0 && i == 0 {
				c = ratio(1, 1)
			}
			if n > 0 {
				c = times(intercept, chebyshev[n-1][i])
				if i > 0 {
					c = plus(c, times(slope, chebyshev[n-1][i-1]))
				}
			}
			if n > 1 {
				c = minus(plus(c, c), chebyshev[n-2][i])
			}
			chebyshev[n][i] = c
		}
	}
	for n := terms - 1; n > degree; n-- {
		multiple := over(series[n], chebyshev[n][n])
		for i := range n {
			series[i] = minus(series[i], times(multiple, chebyshev[n][i]))
		}
	}
	return rounded(degree+1, func(i int64) *big.Rat { return series[i] })
}

func rounded(n int, term func(i int64) *big.Rat) []float64 {
	c := make([]float64, n)
	for i := range c {
		c[i], _ = term(int64(i)).Float64()
	}
	return c
}

// bernoulli holds the Bernoulli numbers, from Σ B(k)·C(n+1, k) = 0 over k ≤ n.
var bernoulli = func() []*big.Rat {
	b := []*big.Rat{ratio(1, 1)}
	for n := int64(1); n <= 24; n++ {
		sum := new(big.Rat)
		for k := range n {
			sum = plus(sum, times(b[k], new(big.Rat).SetInt(new(big.Int).Binomial(n+1, k))))
		}
		b = append(b, over(sum, ratio(-n-1, 1)))
	}
	return b
}()

// zetaTail returns ζ(s) - 1 by the Euler-Maclaurin formula.
func zetaTail(s int64) *big.Rat {
	const cut = 20
	sum := plus(over(inversePower(cut, s-1), ratio(s-1, 1)), over(inversePower(cut, s), ratio(2, 1)))
	for n := int64(2); n < cut; n++ {
		sum = plus(sum, inversePower(n, s))
	}
	for k := int64(2); k < int64(len(bernoulli)); k += 2 {
		rising := over(factorial(s+k-2), factorial(s-1))
		sum = plus(sum, times(times(over(bernoulli[k], factorial(k)), rising), inversePower(cut, s+k-1)))
	}
	return sum
}

func atanhTerm(i int64) *big.Rat { return ratio(2, 2*i+3) }

var (
	// (exp(r) - 1 - r) / r² for |r| ≤ log(2)/2.
	expSeries = economise(func(i int64) *big.Rat { return over(ratio(1, 1), factorial(i+2)) }, ratio(-347, 1000), ratio(347, 1000), 10)
	// (2·atanh(s) - 2s) / s³ as a function of s², for |s| ≤ 3 - √8 and for |s| ≤ ⅓.
	logSeries     = economise(atanhTerm, ratio(0, 1), ratio(295, 10000), 6)
	wideLogSeries = economise(atanhTerm, ratio(0, 1), ratio(1, 9), 9)
	// (sin(r) - r) / r³ as a function of r², for |r| ≤ π/2.
	sineSeries = economise(func(i int64) *big.Rat { return over(ratio(2*(i%2)-1, 1), factorial(2*i+3)) }, ratio(0, 1), ratio(247, 100), 8)
	// log Γ(2+t) / t for |t| ≤ ½.
	lgammaSeries = economise(func(i int64) *big.Rat {
		if i == 0 {
			oneLessEuler, _ := new(big.Rat).SetString("0.4227843350984671393934879099")
			return oneLessEuler
		}
		return times(zetaTail(i+1), ratio(2*(i%2)-1, i+1))
	}, ratio(-1, 2), ratio(1, 2), 17)
	// Stirling's series of log Γ and of its derivative, in 1/x².
	stirlingSeries = rounded(8, func(i int64) *big.Rat { return over(bernoulli[2*i+2], ratio((2*i+2)*(2*i+1), 1)) })
	digammaSeries  = rounded(7, func(i int64) *big.Rat { return over(bernoulli[2*i+2], ratio(2*i+2, 1)) })
)
