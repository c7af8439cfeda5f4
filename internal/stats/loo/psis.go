package loo

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/infer/psis"
	"github.com/mixwell/mixwell/internal/stats/diag"
)

// KLimit is the Pareto k above which no number of draws makes importance sampling reliable.
const KLimit = 0.7

// KThreshold returns the Pareto k above which importance sampling from this
// many draws is unreliable. It needs about 10^(1/(1-k)) of them (Vehtari and others 2024).
func KThreshold(draws int) float64 {
	return min(1-1/math.Log10(float64(draws)), KLimit)
}

// Smoother smooths importance ratios. The zero value is ready; use one per goroutine.
// The slices that it returns are valid until it is used again.
type Smoother struct {
	psis.Smoother
	work       diag.Workspace
	logRatios  []float64
	likelihood [][]float64
}

// Smooth turns log importance ratios into weights that sum to 1, and returns the
// k of [psis.Smoother.Fit].
func (s *Smoother) Smooth(logRatios []float64, efficiency float64) (weights []float64, k float64) {
	k = s.smooth(logRatios, efficiency)
	return s.Normalize(), k
}

func (s *Smoother) smooth(logRatios []float64, efficiency float64) (k float64) {
	sorted, order := s.work.Order(logRatios)
	return s.Fit(logRatios, sorted, order, efficiency)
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
	s.Weights = slices.Grow(s.Weights[:0], len(s.logRatios))[:len(s.logRatios)]
	vec.Affine(s.Weights, s.logRatios, 1, -highest)
	vec.Exp(s.Weights, s.Weights)
	vec.Affine(s.logRatios, s.logRatios, -1, 0)
	rest := s.Weights
	for _, chain := range logLik {
		s.likelihood, rest = append(s.likelihood, rest[:len(chain)]), rest[len(chain):]
	}
	efficiency = s.work.ESSMean(s.likelihood) / draws
	if math.IsNaN(efficiency) {
		efficiency = 1
	}
	return efficiency, highest + math.Log(vec.Sum(s.Weights)/draws)
}
