package regress

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/infer/climb"
)

// signalMargin times the signal is the least scale of the joint prior. An estimate that lies
// z standard errors from the prior's centre is then pulled in by under 1 / (2.25 z) of one.
const signalMargin = 1.5

// signal estimates the root mean square by which a linear predictor without units departs from the
// null fit. It fits a Poisson regression for the log link, and a logistic one for the others.
//
// The fit is penalised by a heavy-tailed prior, which costs a fixed amount for each doubling of
// the coefficients. So it follows data that demand large ones, but stops early under separation.
func (w *working) signal(geometry triangle) float64 {
	const pull, steps, tolerance = 4, 100, 1e-7
	l, n, k := w.linear, len(w.y), len(w.columns)
	if !l.centered {
		geometry = geometry[:k]
	}
	if !geometry.regular(len(geometry)) {
		return 0
	}
	y, level := w.canonical()
	sizes, isLog := w.sizes(), w.link == "log"
	if sizes == nil {
		sizes = slices.Repeat([]float64{1}, n)
	}
	total, eta, gaps := vec.Sum(sizes), make([]float64, n), make([]float64, n)
	variance := func(theta []float64) float64 { return width*width + vec.Dot(theta, theta)/pull }
	// The coordinates are orthonormal, and the objective is per trial, so that its curvature is near 1.
	objective := func(theta, gradient []float64) (float64, error) {
		b := append(geometry.solve(theta), 0)
		vec.Combine(eta, w.offset, level+b[k]-vec.Dot(b[:k], l.centers), w.columns, b[:k])
		value := canonicalLogLik(gaps, eta, y, sizes, isLog)
		slopes := slices.Repeat([]float64{vec.Sum(gaps)}, len(theta))
		for j, column := range w.columns {
			slopes[j] = vec.Dot(column, gaps) - l.centers[j]*slopes[j]
		}
		vec.AddScaled(gradient, geometry.solveTransposed(slopes), -1/variance(theta), theta)
		vec.Affine(gradient, gradient, 1/total, 0)
		if !special.IsFinite(value) {
			return math.Inf(-1), nil
		}
		return (value - pull*math.Log(variance(theta))/2) / total, nil
	}
	climber, err := climb.New(objective, make([]float64, len(geometry)))
	if err != nil || climber.Climb(steps, max(tolerance, 1e-4/total)/math.Sqrt(total), nil) != nil {
		return 0
	}
	if w.separable && !isLog {
		// The squared z of the signal is about the deviance, which is near 0 where the predictors
		// split the outcomes (almost) perfectly. No estimate is then to be agreed with.
		const informative = 20
		logLik := climber.LP*total + pull*math.Log(variance(climber.X))/2
		return norm(climber.X) * math.Pow(min(-2*logLik/informative, 1), 2)
	}
	return norm(climber.X)
}

// canonicalLogLik is that of a Poisson or a logistic regression. It sets gaps to its slopes in eta, and spoils eta.
func canonicalLogLik(gaps, eta, y, sizes []float64, isLog bool) float64 {
	vec.Mul(gaps, y, eta)
	value := vec.Dot(gaps, sizes)
	if isLog {
		vec.Exp(gaps, eta)
		value -= vec.Dot(gaps, sizes)
	} else {
		vec.InvLogit(gaps, eta)
		for i, x := range eta {
			eta[i] = special.Log1pExp(x)
		}
		value -= vec.Dot(eta, sizes)
	}
	vec.Sub(gaps, y, gaps)
	vec.Mul(gaps, gaps, sizes)
	return value
}
