// Package psis does Pareto-smoothed importance sampling, as in Vehtari, Simpson,
// Gelman, Yao and Gabry (2024).
package psis

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// A generalised Pareto distribution is not fitted to fewer ratios than this.
const shortestTail = 5

// Smoother holds the result of a fit, in memory that the next reuses. The zero value is ready.
type Smoother struct {
	Weights []float64 // on a scale where the largest raw ratio is 1
	Highest float64   // the largest log ratio
	// The largest log ratios, less their maximum, before and after smoothing.
	RawTail, SmoothTail []float64
	excess, terms       []float64
}

// Normalize makes the weights sum to 1, and returns them.
func (s *Smoother) Normalize() []float64 {
	vec.Affine(s.Weights, s.Weights, 1/vec.Sum(s.Weights), 0)
	return s.Weights
}

// Fit sets the weights from log importance ratios, and returns the shape k of their tail.
// sorted[i] is logRatios[order[i]], in ascending order, or empty if one is NaN.
// efficiency is the ESS per draw: 1 for independent draws.
//
// k is +Inf if the tail cannot be fitted, and NaN if all ratios are equal, when
// the weights are exact. If a ratio is NaN or +Inf, the weights are NaN.
func (s *Smoother) Fit(logRatios, sorted []float64, order []uint32, efficiency float64) (k float64) {
	n := len(logRatios)
	s.Weights, s.RawTail, s.SmoothTail = resize(s.Weights, n), s.RawTail[:0], s.SmoothTail[:0]
	if len(sorted) == 0 || math.IsInf(sorted[n-1], 0) {
		vec.Fill(s.Weights, math.NaN())
		return math.Inf(1)
	}
	highest := sorted[n-1]
	s.Highest = highest
	vec.Affine(s.Weights, logRatios, 1, -highest)
	vec.Exp(s.Weights, s.Weights)
	if sorted[0] == highest {
		return math.NaN()
	}
	// The paper's tail: it grows with the draws, but takes an ever smaller share of them.
	length := int(math.Ceil(min(0.2*float64(n), 3*math.Sqrt(float64(n)/efficiency))))
	if length < shortestTail || sorted[n-length] == highest {
		return math.Inf(1)
	}

	tail, cutoff := order[n-length:], s.Weights[order[n-length-1]]
	s.excess = resize(s.excess, length)
	for i, at := range tail {
		s.excess[i] = s.Weights[at] - cutoff
	}
	k, scale := s.fitPareto(s.excess)
	if math.IsNaN(k) || math.IsInf(k, 0) || !(scale > 0) {
		return math.Inf(1)
	}

	// Each ratio of the tail becomes its expected order statistic, at most the largest.
	// The quantile p of the distribution is cutoff + scale·((1-p)⁻ᵏ - 1)/k.
	quantiles := s.excess
	for i := range quantiles {
		quantiles[i] = -(float64(i) + 0.5) / float64(length)
	}
	vec.Log1p(quantiles, quantiles)
	vec.Affine(quantiles, quantiles, -k, 0)
	vec.Expm1(quantiles, quantiles)
	s.RawTail, s.SmoothTail = resize(s.RawTail, length), resize(s.SmoothTail, length)
	for i, at := range tail {
		s.Weights[at] = min(cutoff+scale*quantiles[i]/k, 1)
		s.SmoothTail[i] = s.Weights[at]
	}
	vec.Log(s.SmoothTail, s.SmoothTail)
	vec.Affine(s.RawTail, sorted[n-length:], 1, -highest)
	return k
}

// fitPareto estimates a generalised Pareto distribution from ascending values,
// by the posterior mean over a grid of Zhang and Stephens (2009). The shape is
// then drawn towards 0.5 as by ten more observations.
//
// The grid is over θ = -shape/scale. Given θ the best shape is k = mean log(1 - θx),
// which leaves the profile log likelihood n·(log(-θ/k) - k - 1).
func (s *Smoother) fitPareto(x []float64) (shape, scale float64) {
	n := float64(len(x))
	s.terms = resize(s.terms, len(x))
	shapeAt := func(theta float64) float64 {
		vec.Affine(s.terms, x, -theta, 0)
		return vec.SumLog1p(s.terms) / n
	}
	grid, quartile := 30+math.Floor(math.Sqrt(n)), x[int(n/4+0.5)-1]
	best, total, weighted := math.Inf(-1), 0.0, 0.0
	for j := 0.5; j < grid; j++ {
		theta := 1/x[len(x)-1] + (1-math.Sqrt(grid/j))/3/quartile
		k := shapeAt(theta)
		profile := n * (math.Log(-theta/k) - k - 1)
		if profile > best {
			shrink := math.Exp(best - profile)
			best, total, weighted = profile, total*shrink, weighted*shrink
		}
		weight := math.Exp(profile - best)
		total, weighted = total+weight, weighted+weight*theta
	}
	theta := weighted / total
	k := shapeAt(theta)
	return (n*k + 5) / (n + 10), -k / theta
}

func resize(s []float64, n int) []float64 { return slices.Grow(s[:0], n)[:n] }
