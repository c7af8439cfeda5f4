package dist

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Array forms of functions of package special, with the same arguments.

// Within these spans, sums and differences of log gammas are right to about 1e-12.
var (
	gammaArguments = span{1e-300, 1000}
	rises          = span{0, 1000}
	shapes         = span{0.01, 1000}
	gammaPoints    = span{1e-200, 1e10}
	logits         = span{-500, 500}
	studentPoints  = span{-1e50, 1e50}
)

func (s *arrays) logRising(x, n, _ []float64) []float64 {
	return s.sub(s.of(vec.Lgamma, s.add(x, n)), s.of(vec.Lgamma, x))
}

func (s *arrays) digammaRise(x, n, _ []float64) []float64 {
	return s.sub(s.of(vec.Digamma, s.add(x, n)), s.of(vec.Digamma, x))
}

func (s *arrays) lbeta(a, b, _ []float64) []float64 {
	return s.sub(s.of(vec.Lgamma, b), s.logRising(a, b, nil))
}

func (s *arrays) lchoose(n, k, _ []float64) []float64 {
	rest := s.sub(n, k)
	value := s.sub(s.logRising(s.affine(rest, 1, 1), k, nil), s.of(vec.Lgamma, s.affine(k, 1, 1)))
	return s.pick(s.of2(vec.LessEqual, k, n), value, s.all(math.NaN()))
}

func (s *arrays) logInvLogit(x []float64) []float64 {
	zero, minus := s.all(0), s.neg(x)
	return s.neg(s.of3(vec.LogSumExp, minus, zero, s.of2(vec.Odds, minus, zero)))
}

func (s *arrays) logBetaKernel(a, b, logit []float64) []float64 {
	return s.sub(s.add(s.mul(a, s.logInvLogit(logit)), s.mul(b, s.logInvLogit(s.neg(logit)))), s.lbeta(a, b, nil))
}

// nearTail is the tail of a beta or gamma distribution whose continued fraction converges.
type nearTail struct {
	lower         []float64 // 1 where that is the lower tail, and 0 where it is the upper
	log, fraction []float64 // the tail's logarithm, and the derivative of the fraction's in one shape
}

// nearTail takes the beta distribution's shapes, its point x with y = 1 - x, and the log kernel there.
func (s *arrays) nearTail(a, b, x, y, kernel []float64, inA bool) nearTail {
	lower := s.of2(vec.Less, s.mul(x, s.affine(b, 1, 1)), s.mul(y, s.affine(a, 1, 1)))
	value, slope, inFirst := s.fresh(), s.fresh(), lower
	if !inA {
		inFirst = s.affine(lower, -1, 1)
	}
	vec.BetaFraction(value, slope, s.pick(lower, a, b), s.pick(lower, b, a), s.pick(lower, x, y), s.pick(lower, y, x), inFirst)
	return nearTail{lower, s.sub(kernel, s.of(vec.Log, value)), s.div(slope, value)}
}

// logTail returns the logarithm of the tail that is near where near is 1, and of the other one elsewhere.
func (s *arrays) logTail(near, log []float64) []float64 {
	return s.pick(near, log, s.of(vec.Log1mExp, log))
}

// logTailSlope returns the derivative of logTail, given that of log.
func (s *arrays) logTailSlope(near, log, slope []float64) []float64 {
	return s.pick(near, slope, s.div(s.neg(slope), s.of(vec.Expm1, s.neg(log))))
}

// incompleteBeta holds the logarithm of that function, its derivative in one shape if that was asked for, and the log kernel.
type incompleteBeta struct{ log, slope, kernel []float64 }

// wanted says which derivative to compute.
type wanted int

const (
	noSlope wanted = iota
	slopeInA
	slopeInB
)

func (s *arrays) incompleteBeta(a, b, logit []float64, want wanted) incompleteBeta {
	kernel, minus := s.logBetaKernel(a, b, logit), s.neg(logit)
	t := s.nearTail(a, b, s.of(vec.InvLogit, logit), s.of(vec.InvLogit, minus), kernel, want != slopeInB)
	result := incompleteBeta{log: s.logTail(t.lower, t.log), kernel: kernel}
	if want == slopeInB {
		a, b, logit = b, a, minus
	}
	if want != noSlope {
		result.slope = s.logTailSlope(t.lower, t.log, s.sub(s.add(s.digammaRise(a, b, nil), s.logInvLogit(logit)), t.fraction))
	}
	return result
}

func (s *arrays) logIncBeta(a, b, logit []float64) []float64 {
	return s.incompleteBeta(a, b, logit, noSlope).log
}

func incBetaSlope(want wanted) formula {
	return func(s *arrays, a, b, logit []float64) []float64 { return s.incompleteBeta(a, b, logit, want).slope }
}

// gammaTail returns the form of a log tail of the gamma distribution, or of its derivative in the
// shape. It is the limit of the beta distribution's as the second shape grows.
func gammaTail(upper, slope bool) formula {
	const huge = special.HugeShape
	if vec.Kernels() == "go" {
		return nil // one at a time, the lower tail's series is cheaper
	}
	return func(s *arrays, a, x, _ []float64) []float64 {
		logX := s.of(vec.Log, x)
		kernel := s.sub(s.sub(s.mul(a, logX), x), s.of(vec.Lgamma, a))
		t := s.nearTail(a, s.all(huge), s.affine(x, 1/huge, 0), s.all(1), kernel, true)
		near := t.lower
		if upper {
			near = s.affine(near, -1, 1)
		}
		if !slope {
			return s.logTail(near, t.log)
		}
		return s.logTailSlope(near, t.log, s.sub(s.sub(logX, s.of(vec.Digamma, a)), t.fraction))
	}
}

// studentTails returns the arguments of the incomplete beta function that is the
// probability of both tails beyond t. They are NaN for a t near 0.
func (s *arrays) studentTails(t, nu []float64) (a, b, logit []float64) {
	logit = s.of(vec.Log, s.div(nu, s.mul(t, t)))
	return s.affine(nu, 0.5, 0), s.all(0.5), s.pick(s.of2(vec.Less, logit, s.all(logits[1])), logit, s.all(math.NaN()))
}

func (s *arrays) logStudentCDF(t, nu, _ []float64) []float64 {
	return s.logTail(s.of2(vec.Less, t, s.all(0)), s.affine(s.logIncBeta(s.studentTails(t, nu)), 1, -math.Ln2))
}

func (s *arrays) logStudentCDFSlope(t, nu, _ []float64) []float64 {
	a, b, logit := s.studentTails(t, nu)
	both := s.incompleteBeta(a, b, logit, slopeInA)
	slope := s.add(s.affine(both.slope, 0.5, 0), s.div(s.of(vec.Exp, s.sub(both.kernel, both.log)), nu))
	return s.logTailSlope(s.of2(vec.Less, t, s.all(0)), s.affine(both.log, 1, -math.Ln2), slope)
}

func ofTwo(f func(x, y float64) float64) func(x, y, _ float64) float64 {
	return func(x, y, _ float64) float64 { return f(x, y) }
}

var (
	logRisingForms    = withKernel("log_rising", ofTwo(special.LogRising), (*arrays).logRising, gammaArguments, rises)
	digammaRiseForms  = withKernel("digamma_rise", ofTwo(special.DigammaRise), (*arrays).digammaRise, gammaArguments, rises)
	lbetaForms        = withKernel("lbeta", ofTwo(special.Lbeta), (*arrays).lbeta, gammaArguments, gammaArguments)
	lchooseForms      = withKernel("lchoose", ofTwo(special.Lchoose), (*arrays).lchoose, rises, rises)
	gammaPForms       = withKernel("log_gamma_p", ofTwo(special.LogGammaP), gammaTail(false, false), shapes, gammaPoints)
	gammaQForms       = withKernel("log_gamma_q", ofTwo(special.LogGammaQ), gammaTail(true, false), shapes, gammaPoints)
	gammaPSlopeForms  = withKernel("log_gamma_p_slope", ofTwo(special.LogGammaPSlope), gammaTail(false, true), shapes, gammaPoints)
	gammaQSlopeForms  = withKernel("log_gamma_q_slope", ofTwo(special.LogGammaQSlope), gammaTail(true, true), shapes, gammaPoints)
	betaKernelForms   = withKernel("log_beta_kernel", special.LogBetaKernel, (*arrays).logBetaKernel, shapes, shapes, logits)
	incBetaForms      = withKernel("log_inc_beta", special.LogIncBeta, (*arrays).logIncBeta, shapes, shapes, logits)
	incBetaAForms     = withKernel("log_inc_beta_slope_a", special.LogIncBetaSlopeA, incBetaSlope(slopeInA), shapes, shapes, logits)
	incBetaBForms     = withKernel("log_inc_beta_slope_b", special.LogIncBetaSlopeB, incBetaSlope(slopeInB), shapes, shapes, logits)
	studentForms      = withKernel("log_student_cdf", ofTwo(special.LogStudentCDF), (*arrays).logStudentCDF, studentPoints, shapes)
	studentSlopeForms = withKernel("log_student_cdf_slope", ofTwo(special.LogStudentCDFSlope), (*arrays).logStudentCDFSlope, studentPoints, shapes)
)
