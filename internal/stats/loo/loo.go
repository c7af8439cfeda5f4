// Package loo estimates how well a model predicts new observations, from the
// pointwise log-likelihood of its draws: PSIS-LOO and WAIC as in Vehtari, Gelman
// and Gabry (2017), and the comparison and stacking of models. The results agree
// with R's loo package.
package loo

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Estimate is a sum over observations with its standard error.
type Estimate struct{ Value, SE float64 }

// Total sums pointwise values. The error is NaN for fewer than two.
func Total(pointwise []float64) Estimate { return Counts(nil).Total(pointwise) }

// Counts say how many equal observations each pointwise value stands for. nil is one each.
type Counts []float64

// Total is that of the values, each repeated by its count, with the standard error √(n·variance).
func (c Counts) Total(pointwise []float64) Estimate {
	sum, n := floats.Sum(pointwise), float64(len(pointwise))
	if c != nil {
		sum, n = floats.Dot(pointwise, c), floats.Sum(c)
	}
	return Estimate{sum, math.Sqrt(n * stat.Variance(pointwise, c))}
}

// Result holds one value per observation in each slice; [Total] sums them.
type Result struct {
	// Draws is the number of posterior draws behind each value.
	Draws int
	// ElpdLoo is the log predictive density with the observation left out, and
	// PLoo is how far that falls short of the density with it left in.
	ElpdLoo, PLoo   []float64
	ElpdWaic, PWaic []float64
	// ParetoK is the k of [Smoother.Smooth].
	ParetoK []float64
}

// Unreliable lists the observations, from 0, whose k is above [KThreshold].
func (r *Result) Unreliable() []int {
	var rows []int
	for i, k := range r.ParetoK {
		if k > KThreshold(r.Draws) {
			rows = append(rows, i)
		}
	}
	return rows
}

// NonFiniteError reports a log-likelihood that is NaN or infinite.
type NonFiniteError struct {
	Observation, Chain, Draw int // from 0
	Value                    float64
}

func (e *NonFiniteError) Error() string {
	return fmt.Sprintf("the log-likelihood of observation %d is %v in draw %d of chain %d; it must be finite in every draw",
		e.Observation+1, e.Value, e.Draw+1, e.Chain+1)
}

// Compute runs PSIS-LOO and WAIC. scan passes the chains of each observation,
// counted from 0, to visit, and may do so from several goroutines.
func Compute(observations int, scan func(visit func(observation int, logLik [][]float64) error) error) (*Result, error) {
	if observations < 1 {
		return nil, errors.New("the log-likelihood has no observations")
	}
	column := func() []float64 { return make([]float64, observations) }
	r := &Result{ElpdLoo: column(), PLoo: column(), ElpdWaic: column(), PWaic: column(), ParetoK: column()}
	smoothers := sync.Pool{New: func() any { return new(Smoother) }}
	err := scan(func(i int, chains [][]float64) error {
		if err := CheckFinite(i, chains); err != nil {
			return err
		}
		s := smoothers.Get().(*Smoother)
		defer smoothers.Put(s)
		s.observe(r, i, chains)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// CheckFinite refuses an observation's log-likelihood if it has a NaN or an
// infinity (with a [NonFiniteError]), or fewer than two draws.
func CheckFinite(observation int, chains [][]float64) error {
	draws := 0
	for c, chain := range chains {
		draws += len(chain)
		if vec.AllFinite(chain) {
			continue
		}
		d := slices.IndexFunc(chain, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
		return &NonFiniteError{observation, c, d, chain[d]}
	}
	if draws < 2 {
		return errors.New("cross-validation needs posterior draws, and this fit has at most one")
	}
	return nil
}

// observe fills in one observation. With its likelihoods p and the smoothed weights w ∝ 1/p,
// elpd_loo = log(Σwp / Σw), and elpd_waic = log mean p - var log p.
func (s *Smoother) observe(r *Result, i int, chains [][]float64) {
	efficiency, inSample := s.load(chains)
	r.ParetoK[i] = s.smooth(s.logRatios, efficiency)
	draws := len(s.logRatios)
	if i == 0 {
		r.Draws = draws
	}

	// A raw weight times its likelihood is the same for every draw, namely the
	// lowest likelihood. So only the tail needs terms of its own.
	terms := s.SmoothTail
	vec.Sub(terms, s.SmoothTail, s.RawTail)
	s.SmoothTail = append(terms, math.Log(float64(draws-len(terms))))
	r.ElpdLoo[i] = floats.LogSumExp(s.SmoothTail) - math.Log(vec.Sum(s.Weights)) - s.Highest
	r.PLoo[i] = inSample - r.ElpdLoo[i]

	deviations := s.logRatios
	vec.Affine(deviations, deviations, 1, -vec.Sum(deviations)/float64(draws))
	r.PWaic[i] = vec.Dot(deviations, deviations) / float64(draws-1)
	r.ElpdWaic[i] = inSample - r.PWaic[i]
}
