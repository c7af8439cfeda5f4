package diag

import (
	"math"
	"math/bits"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/mathext"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

const (
	// With shorter halves there is no pair of lags for Geyer's rule to test.
	shortestForESS = 6
	// Up to here, lags cost less one by one than all at once through an FFT.
	directLags = 200
)

// splitChains is a series cut into half chains, each centred on its own mean.
type splitChains struct {
	centred       []float64
	count, length int
	// within is the mean variance of the halves; between, that of their means.
	within, between float64

	means    []float64
	spectrum spectrum
}

// of splits a series that holds equally long chains end to end.
func (s *splitChains) of(series []float64, chains int) *splitChains {
	whole := len(series) / chains
	s.count, s.length = 2*chains, whole/2
	if s.length < 2 {
		s.within, s.between = math.NaN(), math.NaN()
		return s
	}
	s.centred, s.means = resize(s.centred, s.count*s.length), resize(s.means, s.count)
	for h := range s.count {
		start := h/2*whole + h%2*(whole-s.length)
		s.means[h] = subtractMean(s.half(h), series[start:start+s.length])
	}
	s.within = vec.Dot(s.centred, s.centred) / float64(s.count*(s.length-1))
	subtractMean(s.means, s.means)
	s.between = vec.Dot(s.means, s.means) / float64(s.count-1)
	return s
}

func (s *splitChains) half(h int) []float64 { return s.centred[h*s.length : (h+1)*s.length] }

// subtractMean writes x less its mean to dst and returns the mean. A constant
// gives exact zeros.
func subtractMean(dst, x []float64) float64 {
	mean := x[0]
	if endOfTie(x, 0) < len(x) {
		mean = vec.Sum(x) / float64(len(x))
	}
	vec.Affine(dst, x, 1, -mean)
	return mean
}

// rhat is √(var⁺/W), where var⁺ = W·(n-1)/n + B/n overstates the variance until the chains have mixed.
func (s *splitChains) rhat() float64 {
	n := float64(s.length)
	return math.Sqrt(s.between/s.within + (n-1)/n)
}

// chance tests the spread of the halves' means against their standard error. That
// comes from an ESS that leaves the spread out, as disagreement would otherwise
// excuse itself. The F distribution allows for the error of that ESS, whose
// window spans some eight autocorrelation times.
func (s *splitChains) chance() float64 {
	ratio := s.between / s.within
	if math.IsInf(ratio, 1) {
		return 0
	}
	s.between = 0
	ess := s.ess()
	if math.IsNaN(ess) {
		return ess
	}
	between, within := float64(s.count-1), max(ess/8, 1)
	f := ratio * ess / float64(s.count)
	return mathext.RegIncBeta(within/2, between/2, within/(within+between*f))
}

// ess is the number of draws over τ = 1 + 2·Σρₜ, with ρₜ = 1 - (W - autocovarianceₜ)/var⁺, so that
// chains which disagree count for little. The far ρₜ are noise, so they are summed in pairs while
// these stay positive, and forced to decrease: the initial monotone sequence of Geyer (1992),
// "Practical Markov chain Monte Carlo".
func (s *splitChains) ess() float64 {
	n, total := float64(s.length), float64(s.count*s.length)
	variance := s.within*(n-1)/n + s.between
	if s.length < shortestForESS || !(variance > 0) {
		return math.NaN()
	}
	var products []float64
	correlation := func(lag int) float64 {
		if lag == directLags {
			products = s.spectrum.laggedProducts(s.centred, s.length)
		}
		if products != nil {
			return 1 - (s.within-products[lag]/total)/variance
		}
		sum := 0.0
		for h := range s.count {
			half := s.half(h)
			sum += vec.Dot(half[:s.length-lag], half[lag:])
		}
		return 1 - (s.within-sum/total)/variance
	}

	lag, even, odd := 0, 1.0, correlation(1)
	sum, smallest := 0.0, math.Inf(1)
	for lag < s.length-5 && even+odd > 0 {
		smallest = min(smallest, even+odd)
		sum += smallest
		lag += 2
		even = correlation(lag)
		odd = correlation(lag + 1)
	}
	if lag == 0 {
		return total / 2 // a chain that alternates exactly, as R's posterior counts it
	}
	// Half of the pair that ended the sum steadies the estimate for antithetic chains.
	tau := 2*sum - 1
	if even > 0 || even+odd >= 0 {
		tau += even
	}
	return total / max(tau, 1/math.Log10(total))
}

// spectrum computes autocovariances through Fourier transforms.
type spectrum struct {
	fft                 *fourier.FFT
	padded              []float64
	coefficients, power []complex128
}

// laggedProducts returns, for each lag, the sum of x[t]·x[t+lag] over all the
// pieces of the given length that x holds. That is the inverse transform of the power
// spectrum; zeros double each piece, so that its end does not wrap round to its start.
func (s *spectrum) laggedProducts(x []float64, length int) []float64 {
	size := 1 << bits.Len(uint(2*length-1))
	if len(s.padded) != size {
		*s = spectrum{fourier.NewFFT(size), make([]float64, size), make([]complex128, size/2+1), make([]complex128, size/2+1)}
	}
	clear(s.power)
	clear(s.padded)
	for ; len(x) > 0; x = x[length:] {
		copy(s.padded, x[:length])
		for i, c := range s.fft.Coefficients(s.coefficients, s.padded) {
			s.power[i] += complex((real(c)*real(c)+imag(c)*imag(c))/float64(size), 0)
		}
	}
	return s.fft.Sequence(s.padded, s.power)[:length]
}
