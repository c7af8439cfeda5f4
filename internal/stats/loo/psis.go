package loo

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/stats/diag"
)

// A generalised Pareto distribution is not fitted to fewer ratios than this.
const shortestTail = 5

// KLimit is the Pareto k above which no number of draws makes importance sampling reliable.
const KLimit = 0.7

// KThreshold returns the Pareto k above which importance sampling from this
// many draws is unreliable.
func KThreshold(draws int) float64 {
	return min(1-1/math.Log10(float64(draws)), KLimit)
}

// Smoother does Pareto-smoothed importance sampling, as in Vehtari, Simpson,
// Gelman, Yao and Gabry (2024). The zero value is ready; use one per goroutine.
// The slices that it returns are valid until it is used again.
type Smoother struct {
	work       diag.Workspace
	weights    []float64
	logRatios  []float64
	likelihood [][]float64
	highest    float64 // the largest log ratio
	// The largest log ratios, less their maximum, before and after smoothing.
	rawTail, smoothTail []float64
	excess, terms       []float64
}

// Smooth turns log importance ratios into weights that sum to 1, and returns the
// shape k of their tail. efficiency is the ESS per draw: 1 for independent draws.
//
// k is +Inf if the tail cannot be fitted, and NaN if all ratios are equal, when
// the weights are exact. If a ratio is NaN or +Inf, the weights are NaN.
func (s *Smoother) Smooth(logRatios []float64, efficiency float64) (weights []float64, k float64) {
	k = s.smooth(logRatios, efficiency)
	vec.Affine(s.weights, s.weights, 1/vec.Sum(s.weights), 0)
	return s.weights, k
}

// LeaveOut returns the weights that take one observation out of the posterior,
// given its finite log-likelihood. They run over the chains end to end.
func (s *Smoother) LeaveOut(logLik [][]float64) (weights []float64, k float64) {
	efficiency, _ := s.load(logLik)
	return s.Smooth(s.logRatios, efficiency)
}

// load sets logRatios to minus the log-likelihood. It returns the efficiency of
// the likelihood's draws and the log of their mean.
func (s *Smoother) load(logLik [][]float64) (efficiency, logMean float64) {
	s.logRatios, s.likelihood = s.logRatios[:0], s.likelihood[:0]
	highest := math.Inf(-1)
	for _, chain := range logLik {
		s.logRatios = append(s.logRatios, chain...)
		for _, v := range chain {
			if v > highest {
				highest = v
			}
		}
	}
	draws := float64(len(s.logRatios))
	s.weights = resize(s.weights, len(s.logRatios))
	vec.Affine(s.weights, s.logRatios, 1, -highest)
	vec.Exp(s.weights, s.weights)
	vec.Affine(s.logRatios, s.logRatios, -1, 0)
	rest := s.weights
	for _, chain := range logLik {
		s.likelihood, rest = append(s.likelihood, rest[:len(chain)]), rest[len(chain):]
	}
	if efficiency = s.work.ESSMean(s.likelihood) / draws; math.IsNaN(efficiency) {
		efficiency = 1
	}
	return efficiency, highest + math.Log(vec.Sum(s.weights)/draws)
}

// smooth sets weights, on a scale where the largest raw ratio is 1.
func (s *Smoother) smooth(logRatios []float64, efficiency float64) (k float64) {
	n := len(logRatios)
	s.weights, s.rawTail, s.smoothTail = resize(s.weights, n), s.rawTail[:0], s.smoothTail[:0]
	sorted, order := s.work.Order(logRatios)
	if len(sorted) == 0 || math.IsInf(sorted[n-1], 0) {
		vec.Fill(s.weights, math.NaN())
		return math.Inf(1)
	}
	highest := sorted[n-1]
	s.highest = highest
	vec.Affine(s.weights, logRatios, 1, -highest)
	vec.Exp(s.weights, s.weights)
	if sorted[0] == highest {
		return math.NaN()
	}
	length := int(math.Ceil(min(0.2*float64(n), 3*math.Sqrt(float64(n)/efficiency))))
	if length < shortestTail || sorted[n-length] == highest {
		return math.Inf(1)
	}

	tail, cutoff := order[n-length:], s.weights[order[n-length-1]]
	s.excess = resize(s.excess, length)
	for i, at := range tail {
		s.excess[i] = s.weights[at] - cutoff
	}
	k, scale := s.fitPareto(s.excess)
	if math.IsNaN(k) || math.IsInf(k, 0) || !(scale > 0) {
		return math.Inf(1)
	}

	// Each ratio of the tail becomes its expected order statistic, at most the largest.
	quantiles := s.excess
	for i := range quantiles {
		quantiles[i] = -(float64(i) + 0.5) / float64(length)
	}
	vec.Log1p(quantiles, quantiles)
	vec.Affine(quantiles, quantiles, -k, 0)
	vec.Expm1(quantiles, quantiles)
	s.rawTail, s.smoothTail = resize(s.rawTail, length), resize(s.smoothTail, length)
	for i, at := range tail {
		s.weights[at] = min(cutoff+scale*quantiles[i]/k, 1)
		s.smoothTail[i] = s.weights[at]
	}
	vec.Log(s.smoothTail, s.smoothTail)
	vec.Affine(s.rawTail, sorted[n-length:], 1, -highest)
	return k
}

// fitPareto estimates a generalised Pareto distribution from ascending values,
// by the posterior mean over a grid of Zhang and Stephens (2009). The shape is
// then drawn towards 0.5 as by ten more observations.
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
