package special

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// LogIncBeta returns the log of the regularised incomplete beta function
// I_x(a, b) at x = InvLogit(logit), for a, b > 0. Taking the logit keeps the
// digits of both x and 1-x; the upper tail is LogIncBeta(b, a, -logit).
func LogIncBeta(a, b, logit float64) float64 {
	switch {
	case !validBeta(a, b, logit):
		return math.NaN()
	case betaIsDirect(a, b, logit):
		return logBetaTail(a, b, logit)
	}
	return Log1mExp(logBetaTail(b, a, -logit))
}

// LogIncBetaSlopeA returns the derivative of LogIncBeta in a.
func LogIncBetaSlopeA(a, b, logit float64) float64 { return logIncBetaSlope(a, b, logit, true) }

// LogIncBetaSlopeB returns the derivative of LogIncBeta in b.
func LogIncBetaSlopeB(a, b, logit float64) float64 { return logIncBetaSlope(a, b, logit, false) }

func validBeta(a, b, logit float64) bool {
	return a > 0 && b > 0 && !math.IsInf(a+b, 1) && !math.IsNaN(logit)
}

// betaIsDirect reports whether the continued fraction converges fast for the lower tail.
func betaIsDirect(a, b, logit float64) bool { return logit < Log((a+1)/(b+1)) }

func logBetaTail(a, b, logit float64) float64 {
	if math.IsInf(logit, -1) {
		return logit
	}
	value, _ := BetaFraction(a, b, InvLogit(logit), InvLogit(-logit), true)
	return LogBetaKernel(a, b, logit) - Log(value)
}

func logIncBetaSlope(a, b, logit float64, inA bool) float64 {
	switch {
	case !validBeta(a, b, logit):
		return math.NaN()
	case math.IsInf(logit, 0):
		return 0
	case betaIsDirect(a, b, logit):
		return logBetaTailSlope(a, b, logit, inA)
	}
	return complementSlope(logBetaTail(b, a, -logit), logBetaTailSlope(b, a, -logit, !inA))
}

func logBetaTailSlope(a, b, logit float64, inA bool) float64 {
	value, slope := BetaFraction(a, b, InvLogit(logit), InvLogit(-logit), inA)
	if inA {
		return DigammaRise(a, b) - Log1pExp(-logit) - slope/value
	}
	return DigammaRise(b, a) - Log1pExp(logit) - slope/value
}

// LogBetaKernel returns log(x^a·(1-x)^b/B(a, b)) at x = InvLogit(logit): the log
// of the derivative of I_x(a, b) in the logit.
func LogBetaKernel(a, b, logit float64) float64 {
	if math.Min(a, b) < stirlingFrom || math.Abs(logit) > 500 {
		return -a*Log1pExp(-logit) - b*Log1pExp(logit) - Lbeta(a, b)
	}
	n := a + b
	return -deviance(a, n*InvLogit(logit)) - deviance(b, n*InvLogit(-logit)) + Log(a/n*b)/2 - LogSqrt2Pi +
		stirlingError(n) - stirlingError(a) - stirlingError(b)
}

// BetaFraction returns exp(LogBetaKernel)/I_x(a, b), with y = 1-x, and its derivative in a
// or else in b. It sums the continued fraction of DiDonato and Morris (1992), ACM
// TOMS 18(3), eq. 40, by Steed's method, which needs x < (a+1)/(a+b+2).
func BetaFraction(a, b, x, y float64, inA bool) (value, slope float64) {
	lambda, lambdaSlope, aSlope := a*y-b*x+1, -x, 0.0
	if inA {
		lambdaSlope, aSlope = y, 1
	}
	r := 1 / (a + 1)
	p, pSlope := a*r, aSlope*(r-r*(a*r))
	value, slope = p*lambda, pSlope*lambda+p*lambdaSlope
	d, dSlope, e, eSlope := 0.0, 0.0, 1.0, 0.0
	for k := 1.0; k < maxTerms; k++ {
		v, q := k*x*r, x*(a+b+(k-1))
		w := v * (b - k)
		wSlope := v - aSlope*(v+r*w)
		top, topSlope := w*p*q, (wSlope*p+w*pSlope)*q+w*p*x
		r = 1 / (a + 2*k + 1)
		p = (a + k) * r
		pSlope = aSlope * (r - r*p)
		h := lambda + k*(1+y)
		bottomSlope := wSlope + pSlope*h + p*lambdaSlope + topSlope*d + top*dSlope
		d = 1 / (k + w + p*h + top*d)
		dSlope = -d * d * bottomSlope
		step, stepSlope := e*top*d, eSlope*top*d+e*(topSlope*d+top*dSlope)
		value, slope = value+step, slope+stepSlope
		if !(math.Abs(step)+math.Abs(stepSlope) > epsilon*math.Abs(value)) {
			return value, slope
		}
		e, eSlope = -step*d, -stepSlope*d-step*dSlope
	}
	return math.NaN(), math.NaN()
}

// InvIncBeta returns the x with I_x(a, b) = p.
func InvIncBeta(a, b, p float64) float64 {
	if !validBeta(a, b, p) || p < 0 || p > 1 {
		return math.NaN()
	}
	return mathext.InvRegIncBeta(a, b, p)
}

// LogStudentCDF returns the log distribution function of Student's t with nu degrees of freedom.
func LogStudentCDF(t, nu float64) float64 {
	tail := LogIncBeta(nu/2, 0.5, studentLogit(t, nu)) - math.Ln2
	if t > 0 {
		return Log1mExp(tail)
	}
	return tail
}

// LogCauchyCDF is LogStudentCDF for one degree of freedom.
func LogCauchyCDF(t float64) float64 {
	tail := math.Atan(1/math.Abs(t)) / math.Pi
	if t > 0 {
		return Log1p(-tail)
	}
	return Log(tail)
}

// LogStudentCDFSlope returns the derivative of LogStudentCDF in nu.
func LogStudentCDFSlope(t, nu float64) float64 {
	if t == 0 || math.IsInf(t, 0) {
		return 0
	}
	logit := studentLogit(t, nu)
	both := LogIncBeta(nu/2, 0.5, logit)
	slope := LogIncBetaSlopeA(nu/2, 0.5, logit)/2 + Exp(LogBetaKernel(nu/2, 0.5, logit)-both)/nu
	if t > 0 {
		return complementSlope(both-math.Ln2, slope)
	}
	return slope
}

func studentLogit(t, nu float64) float64 { return Log(nu) - 2*Log(math.Abs(t)) }
