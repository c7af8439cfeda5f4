package special

import (
	"math"
	"math/rand/v2"
)

// RandOpenUnit returns a uniform draw from (0, 1), both ends excluded.
func RandOpenUnit(r *rand.Rand) float64 { return (float64(r.Uint64()>>12) + 0.5) * 0x1p-52 }

// RandGamma returns a gamma draw of unit scale (Marsaglia and Tsang 2000): d·(1 + cz)³ for a normal z,
// by rejection. A shape under 1 takes a draw of the next shape times u^(1/shape).
func RandGamma(r *rand.Rand, shape float64) float64 {
	switch {
	case !(shape > 0) || math.IsInf(shape, 1):
		return math.NaN()
	case shape < 1:
		return RandGamma(r, shape+1) * math.Exp(-r.ExpFloat64()/shape)
	}
	d := shape - 1.0/3
	c := 1 / (3 * math.Sqrt(d))
	for {
		z := r.NormFloat64()
		v := 1 + c*z
		if v <= 0 {
			continue
		}
		v *= v * v
		u := r.Float64()
		if u < 1-0.0331*z*z*z*z || math.Log(u) < z*z/2+d*(1-v+math.Log(v)) {
			return d * v
		}
	}
}

// RandLogGamma returns the log of a gamma draw, which is finite even when the draw underflows.
func RandLogGamma(r *rand.Rand, shape float64) float64 {
	if shape > 0 && shape < 1 {
		return math.Log(RandGamma(r, shape+1)) - r.ExpFloat64()/shape
	}
	return math.Log(RandGamma(r, shape))
}

// RandBeta returns a beta draw.
func RandBeta(r *rand.Rand, a, b float64) float64 {
	if a < 1 || b < 1 {
		return InvLogit(RandLogGamma(r, a) - RandLogGamma(r, b))
	}
	x := RandGamma(r, a)
	return x / (x + RandGamma(r, b))
}

// searchBelow is the mean under which counting up the distribution function beats rejection.
const searchBelow = 10

// RandPoisson returns a Poisson draw; large rates use the transformed
// rejection of Hörmann (1993), Insurance: Mathematics and Economics 12(1).
func RandPoisson(r *rand.Rand, rate float64) float64 {
	switch {
	case !(rate >= 0 && rate < 1<<52):
		return math.NaN()
	case rate < searchBelow:
		k := 0.0
		for u, p := r.Float64(), math.Exp(-rate); u > p && p > 0; p *= rate / k {
			u -= p
			k++
		}
		return k
	}
	b := 0.931 + 2.53*math.Sqrt(rate)
	a := -0.059 + 0.02483*b
	squeeze := 0.9277 - 3.6224/(b-2)
	for {
		u, v := r.Float64()-0.5, r.Float64()
		s := 0.5 - math.Abs(u)
		k := math.Floor((2*a/s+b)*u + rate + 0.43)
		if s >= 0.07 && v <= squeeze {
			return k
		}
		if k >= 0 && math.Log(v*(1.1239+1.1328/(b-3.4))*rate/(a/(s*s)+b)) <= logGammaKernel(k+1, rate) {
			return k
		}
	}
}

// RandBinomial returns a binomial draw; large means use the transformed
// rejection of Hörmann (1993), Journal of Statistical Computation and Simulation 46.
func RandBinomial(r *rand.Rand, n, p float64) float64 {
	switch {
	case !(n >= 0 && n < 1<<52 && p >= 0 && p <= 1):
		return math.NaN()
	case p > 0.5:
		return n - RandBinomial(r, n, 1-p)
	case n*p < searchBelow:
		k, odds := 0.0, p/(1-p)
		for u, mass := r.Float64(), math.Exp(n*math.Log1p(-p)); u > mass && mass > 0 && k < n; mass *= odds * (n - k + 1) / k {
			u -= mass
			k++
		}
		return k
	}
	sd := math.Sqrt(n * p * (1 - p))
	b := 1.15 + 2.53*sd
	a := -0.0873 + 0.0248*b + 0.01*p
	mode := math.Floor((n + 1) * p)
	for {
		u, v := r.Float64()-0.5, r.Float64()
		s := 0.5 - math.Abs(u)
		k := math.Floor((2*a/s+b)*u + n*p + 0.5)
		if k < 0 || k > n {
			continue
		}
		if s >= 0.07 && v <= 0.92-4.2/b {
			return k
		}
		logRatio := (k-mode)*math.Log(p/(1-p)) - LogRising(mode+1, k-mode) - LogRising(n-mode+1, mode-k)
		if math.Log(v*(2.83+5.1/b)*sd/(a/(s*s)+b)) <= logRatio {
			return k
		}
	}
}

// RandHypergeometric returns the successes among n draws without replacement
// from a successes and b failures, by inversion outwards from the mode.
func RandHypergeometric(r *rand.Rand, n, a, b float64) float64 {
	if !(n >= 0 && a >= 0 && b >= 0 && n <= a+b && a+b < 1<<32) {
		return math.NaN()
	}
	mode := math.Floor((n + 1) * (a + 1) / (a + b + 2))
	top := math.Exp(Lchoose(a, mode) + Lchoose(b, n-mode) - Lchoose(a+b, n))
	u := r.Float64() - top
	for _, up := range []bool{true, false} {
		for k, mass := mode, top; u > 0 && mass > epsilon*epsilon; {
			if up {
				mass *= (a - k) * (n - k) / ((k + 1) * (b - n + k + 1))
				k++
			} else {
				mass *= k * (b - n + k) / ((a - k + 1) * (n - k + 1))
				k--
			}
			u -= mass
			if u <= 0 {
				return k
			}
		}
	}
	return mode
}

// RandVonMises returns a von Mises draw in [-π, π], centred on 0 (Best and Fisher 1979).
func RandVonMises(r *rand.Rand, kappa float64) float64 {
	switch {
	case !(kappa >= 0):
		return math.NaN()
	case kappa < 1e-8:
		return math.Pi * (2*r.Float64() - 1)
	case kappa > 1e7: // the rejection step has fewer digits left than the normal limit
		return r.NormFloat64() / math.Sqrt(kappa)
	}
	s := 0.5 / kappa
	s += math.Hypot(1, s)
	for {
		angle := math.Pi * (2*r.Float64() - 1)
		z := math.Cos(angle)
		cos := (1 + s*z) / (s + z)
		c := kappa * (s - cos)
		u := r.Float64()
		if u < c*(2-c) || u <= c*math.Exp(1-c) {
			return math.Copysign(math.Acos(math.Max(-1, math.Min(1, cos))), angle)
		}
	}
}
