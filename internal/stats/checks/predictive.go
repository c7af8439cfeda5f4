// Package checks does the steps of the Bayesian workflow that come before and
// after a fit: simulating from the prior, simulation-based calibration,
// predictive coverage, prior sensitivity and cross-validation by refitting.
package checks

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/stats/diag"
)

// Sample is ascending draws, with their weights if they have any.
type Sample struct {
	sorted []float64
	order  []uint32
	// cumulative holds the weight of each draw and all before it; nil if equal.
	cumulative []float64
}

// NewSample sorts draws on w, and is valid until w is used again. It reports
// false if there are no draws or one is NaN.
func NewSample(w *diag.Workspace, chains ...[]float64) (Sample, bool) {
	sorted, order := w.Order(chains...)
	return Sample{sorted: sorted, order: order}, len(sorted) > 0
}

// Weighted gives the draws weights that sum to 1. It may keep them in room.
func (s Sample) Weighted(weights, room []float64) Sample {
	s.cumulative = slices.Grow(room[:0], len(s.order))[:len(s.order)]
	total := 0.0
	for i, at := range s.order {
		total += weights[at]
		s.cumulative[i] = total
	}
	return s
}

// Quantile returns the quantile p. With weights it is one of the draws.
func (s Sample) Quantile(p float64) float64 {
	if s.cumulative == nil {
		return special.Quantile(s.sorted, p)
	}
	return s.sorted[min(sort.SearchFloat64s(s.cumulative, p), len(s.sorted)-1)]
}

// first returns the weight of the lowest n draws.
func (s Sample) first(n int) float64 {
	switch {
	case s.cumulative == nil:
		return float64(n) / float64(len(s.sorted))
	case n == 0:
		return 0
	}
	return min(s.cumulative[n-1], 1)
}

// Below returns the probability of a value under x.
func (s Sample) Below(x float64) float64 { return s.first(sort.SearchFloat64s(s.sorted, x)) }

// UpTo returns the probability of a value of at most x.
func (s Sample) UpTo(x float64) float64 {
	return s.first(sort.Search(len(s.sorted), func(i int) bool { return s.sorted[i] > x }))
}

// Interval is an observation beside its predictive distribution.
type Interval struct {
	Observed, Lower, Median, Upper float64
	// Mass is the predictive probability of the interval, ends included. For a
	// discrete or censored outcome it is more than the level.
	Mass float64
	// PIT is the predictive probability of a lower value, plus a random share of
	// that of an equal one. It is uniform if the predictions are calibrated.
	PIT float64
}

// Inside reports whether the interval holds the observation.
func (i Interval) Inside() bool { return i.Lower <= i.Observed && i.Observed <= i.Upper }

// Predict sets an observation against the sample's central interval of the given
// level. The PIT is drawn between P(Y < y) and P(Y ≤ y), which makes it uniform for
// counts too (Czado, Gneiting and Held 2009). The observation's row seeds that draw.
func (s Sample) Predict(observed, level float64, row int) Interval {
	i := Interval{Observed: observed, Lower: s.Quantile((1 - level) / 2), Median: s.Quantile(0.5), Upper: s.Quantile((1 + level) / 2)}
	i.Mass = s.UpTo(i.Upper) - s.Below(i.Lower)
	below := s.Below(observed)
	i.PIT = below + Stream(0, row).Float64()*(s.UpTo(observed)-below)
	return i
}

// Stream returns the generator for one of many independent tasks under a seed.
func Stream(seed uint64, task int) *rand.Rand {
	// Neighbouring seeds of a PCG give related numbers, so its seed is itself drawn.
	mixer := rand.NewPCG(seed^0x9e3779b97f4a7c15, uint64(task))
	return rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
}

// Curve is the coverage achieved at each nominal level, with the range in which
// all of it lies for 95% of calibrated predictions.
type Curve struct {
	diag.Band
	Achieved []float64
	// Short and Over tell whether it leaves the band downward and upward.
	Short, Over bool
}

// CoverageCurve reads coverage off PIT values: an observation is inside every
// central interval whose level is at least twice its distance from a half.
func CoverageCurve(pit []float64) Curve {
	needed := lists.Map(pit, func(u float64) float64 { return math.Abs(2*u - 1) })
	return ECDFCurve(needed, diag.ECDFBand(len(pit), 100, 0.95))
}

// ECDFCurve sets values that should be uniform against a band.
func ECDFCurve(values []float64, band diag.Band) Curve {
	c := Curve{Band: band, Achieved: band.ECDF(values)}
	for i, share := range c.Achieved {
		c.Short, c.Over = c.Short || share < band.Lower[i], c.Over || share > band.Upper[i]
	}
	return c
}
