package plots

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/stats/diag"
)

// series is the draws of one variable as a figure shows them: in the chosen
// chains and iterations, and transformed.
type series struct {
	name      string // in the fit
	title     string // the name inside its transformation, as in log(tau)
	label     string // the title as the user wants it written
	token     string // see Brush.By
	transform func(float64) float64
	chains    [][]float64
	first     int // the iteration of each chain's first draw
	// uncut holds all the draws after the warm-up, whichever iterations are chosen.
	uncut [][]float64
	// lacksWarmup says that the warm-up was asked for, and the fit did not keep this variable's.
	lacksWarmup bool

	cachedPool    []float64
	cachedSample  sample
	cachedSummary *diag.Summary
}

// pooled returns the chains end to end.
func (s *series) pooled() []float64 {
	if s.cachedPool == nil {
		s.cachedPool = slices.Concat(s.chains...)
	}
	return s.cachedPool
}

func (s *series) sample() sample {
	if s.cachedSample == nil {
		s.cachedSample = sampleOf(s.chains...)
	}
	return s.cachedSample
}

// sampled returns the draws that come after the warm-up.
func (s *series) sampled() [][]float64 {
	return lists.Map(s.chains, func(chain []float64) []float64 { return chain[min(max(1-s.first, 0), len(chain)):] })
}

// nonFinite counts the draws after the warm-up that are NaN or infinite.
func (s *series) nonFinite() int {
	n := 0
	for _, chain := range s.sampled() {
		for _, v := range chain {
			if !special.IsFinite(v) {
				n++
			}
		}
	}
	return n
}

// summary describes the variable, and so is the same at any zoom.
func (s *series) summary() diag.Summary {
	if s.cachedSummary == nil {
		summary := diag.Summarize(s.uncut)
		s.cachedSummary = &summary
	}
	return *s.cachedSummary
}

// iterations returns the number of each draw of each chain.
func (s *series) iterations() [][]float64 {
	longest := 0
	for _, chain := range s.chains {
		longest = max(longest, len(chain))
	}
	all := sequence(s.first, longest)
	return lists.Map(s.chains, func(chain []float64) []float64 { return all[:len(chain)] })
}

// known returns the variable's true value, transformed like its draws.
func (s *series) known(truth map[string]float64) (float64, bool) {
	value, ok := truth[s.name]
	if ok && s.transform != nil {
		value = s.transform(value)
	}
	return value, ok && !math.IsNaN(value)
}

// someVarying accepts a series that has a distribution to draw.
func someVarying(s *series) bool { return len(s.sample()) > 0 && !s.sample().constant() }

// allFinite accepts a series whose mixing can be measured.
func allFinite(s *series) bool { return someVarying(s) && s.nonFinite() == 0 }

// mask marks some draws of each shown chain. A nil mask marks none.
type mask [][]bool

// maskOf marks the draws, among chains of that shape, for which member is true.
func maskOf(chains [][]float64, member func(chain, draw int) bool) mask {
	m := make(mask, len(chains))
	for c := range chains {
		m[c] = make([]bool, len(chains[c]))
		for i := range m[c] {
			m[c][i] = member(c, i)
		}
	}
	return m
}

// pick returns the marked values.
func (m mask) pick(chains [][]float64) []float64 {
	var picked []float64
	for c, marks := range m {
		for i, marked := range marks {
			if marked && i < len(chains[c]) {
				picked = append(picked, chains[c][i])
			}
		}
	}
	return picked
}

// positions returns where the marked draws lie among the chains end to end.
func (m mask) positions() []int {
	var positions []int
	for i, marked := range slices.Concat(m...) {
		if marked {
			positions = append(positions, i)
		}
	}
	return positions
}

func (m mask) count() int { return len(m.positions()) }
