package loo

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Standing is one model's place in a comparison.
type Standing struct {
	// Model is the model's position among the arguments.
	Model int
	// Elpd is the model's own; Difference is that less the best model's.
	Elpd, Difference Estimate
	StackingWeight   float64
}

// Compare ranks models, best first, by the finite pointwise elpd that each gives
// the same observations.
func Compare(elpd [][]float64) ([]Standing, error) { return Counts(nil).Compare(elpd) }

// Compare is the function Compare with each observation repeated by its count.
func (c Counts) Compare(elpd [][]float64) ([]Standing, error) {
	if len(elpd) == 0 {
		return nil, nil
	}
	standings := make([]Standing, len(elpd))
	for m, pointwise := range elpd {
		if len(pointwise) != len(elpd[0]) || len(pointwise) == 0 {
			return nil, fmt.Errorf("model 1 has %d observations and model %d has %d", len(elpd[0]), m+1, len(pointwise))
		}
		standings[m] = Standing{Model: m, Elpd: c.Total(pointwise)}
	}
	for m, weight := range stack(elpd, c) {
		standings[m].StackingWeight = weight
	}
	slices.SortStableFunc(standings, func(a, b Standing) int { return cmp.Compare(b.Elpd.Value, a.Elpd.Value) })
	difference := make([]float64, len(elpd[0]))
	for i := 1; i < len(standings); i++ {
		standings[i].Difference = c.Total(floats.SubTo(difference, elpd[standings[i].Model], elpd[standings[0].Model]))
		standings[i].Difference.Value = min(standings[i].Difference.Value, 0) // a tie may round either way
	}
	return standings, nil
}

// stack returns the weights of the mixture of models that predicts best (Yao,
// Vehtari, Simpson and Gelman, 2018).
//
// It minimises Σw − mean log(mixture) − barrier·Σ log w by Newton's method as the
// barrier falls. At the minimum the weights sum to 1 unaided, and models that
// predict alike share their weight equally.
func stack(elpd [][]float64, counts Counts) []float64 {
	s := newStacking(elpd, counts)
	for s.barrier = 0.1; s.barrier > 1e-13; s.barrier /= 10 {
		for range 50 {
			if !s.improve() {
				break
			}
		}
	}
	for m, weight := range s.weights {
		if weight < 1e-9 { // held up by the barrier alone
			s.weights[m] = 0
		}
	}
	floats.Scale(1/floats.Sum(s.weights), s.weights)
	return s.weights
}

type stacking struct {
	// densities holds a row per model, relative to each observation's best;
	// shares, each model's part in the mixture.
	densities, shares [][]float64
	weights, mixture  []float64
	// parts are each observation's share of all, and scratch is as long.
	parts, scratch []float64
	barrier        float64
}

func newStacking(elpd [][]float64, counts Counts) *stacking {
	best := slices.Clone(elpd[0])
	for _, pointwise := range elpd {
		vec.Max(best, best, pointwise)
	}
	s := &stacking{mixture: make([]float64, len(best)), parts: slices.Repeat([]float64{1}, len(best)), scratch: make([]float64, len(best))}
	copy(s.parts, counts)
	floats.Scale(1/floats.Sum(s.parts), s.parts)
	for _, pointwise := range elpd {
		density := floats.SubTo(make([]float64, len(best)), pointwise, best)
		vec.Exp(density, density)
		s.densities = append(s.densities, density)
		s.shares = append(s.shares, make([]float64, len(best)))
		s.weights = append(s.weights, 1/float64(len(elpd)))
	}
	return s
}

// loss also leaves the mixture's densities in mixture.
func (s *stacking) loss(weights []float64) float64 {
	clear(s.mixture)
	for m, density := range s.densities {
		floats.AddScaled(s.mixture, weights[m], density)
	}
	vec.Log(s.scratch, s.mixture)
	return vec.Sum(weights) - vec.Dot(s.scratch, s.parts) - s.barrier*vec.SumLog(weights)
}

// improve takes a Newton step in the relative change of each weight, and reports
// whether another is worth taking.
func (s *stacking) improve() bool {
	models, current := len(s.weights), s.loss(s.weights)
	descent, curvature := mat.NewVecDense(models, nil), mat.NewSymDense(models, nil)
	for m, share := range s.shares {
		vec.Div(share, s.densities[m], s.mixture)
		floats.Scale(s.weights[m], share)
		vec.Mul(s.scratch, share, s.parts)
		descent.SetVec(m, vec.Sum(s.scratch)+s.barrier-s.weights[m])
		for other := range m {
			curvature.SetSym(other, m, vec.Dot(s.scratch, s.shares[other]))
		}
		curvature.SetSym(m, m, vec.Dot(s.scratch, share)+s.barrier)
	}
	var factor mat.Cholesky
	var change mat.VecDense
	if !factor.Factorize(curvature) || factor.SolveVecTo(&change, descent) != nil || mat.Dot(&change, descent) < s.barrier/1000 {
		return false
	}
	trial := make([]float64, models)
	for step := 0.99 / math.Max(0.99, -mat.Min(&change)); step > 1e-6; step /= 2 {
		for m, weight := range s.weights {
			trial[m] = weight * (1 + step*change.AtVec(m))
		}
		if s.loss(trial) <= current {
			s.weights = trial
			return true
		}
	}
	return false
}
