// Package diag summarises MCMC draws and measures how well their chains mixed.
//
// One variable's draws are a slice per chain. The definitions are those of
// Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), "Rank-normalization,
// folding, and localization: an improved R-hat", and the results agree with R's
// posterior package. Whatever is undefined is NaN.
package diag

import (
	"math"
	"slices"
	"sync"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// madToSD makes the median absolute deviation estimate the sd of a normal.
const madToSD = 1.4826

// Summary describes the draws of one variable.
type Summary struct {
	Mean, SD, Median, MAD float64
	Q2_5, Q25, Q75, Q97_5 float64
	// Rhat is the larger of the rank-normalised split R-hats of the draws and
	// of their distances from the median.
	Rhat             float64
	ESSBulk, ESSTail float64
	MCSEMean, MCSESD float64
}

// Workspace holds scratch memory, so that a run over many variables allocates
// next to nothing. The zero value is ready; use one per goroutine.
type Workspace struct {
	sorter
	draws       []float64 // the chains end to end
	folded      []float64 // distances from the median, ascending
	foldedOrder []uint32  // where each of folded lies in draws
	series      []float64 // a function of draws, laid out like it
	split       splitChains
	scores      []float64 // the shared table of normal scores last used
}

var workspaces = sync.Pool{New: func() any { return new(Workspace) }}

// borrow runs f on a pooled Workspace.
func borrow[T any](f func(*Workspace) T) T {
	w := workspaces.Get().(*Workspace)
	defer workspaces.Put(w)
	return f(w)
}

// Summarize is [Workspace.Summarize] on pooled scratch memory.
func Summarize(chains [][]float64) Summary {
	return borrow(func(w *Workspace) Summary { return w.Summarize(chains) })
}

// Summarize describes one variable. A NaN draw makes every field NaN; an
// infinite one leaves only the mean and the order statistics. Chains of unequal
// length are cut to the shortest for R-hat, ESS and MCSE.
func (w *Workspace) Summarize(chains [][]float64) Summary {
	nan := math.NaN()
	s := Summary{nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan}
	if !w.load(chains) {
		return s
	}
	sorted := w.sorted
	s.Median = median(sorted)
	s.Q2_5, s.Q25 = special.Quantile(sorted, 0.025), special.Quantile(sorted, 0.25)
	s.Q75, s.Q97_5 = special.Quantile(sorted, 0.75), special.Quantile(sorted, 0.975)
	lowest, highest := sorted[0], sorted[len(sorted)-1]
	if special.IsFinite(s.Median) {
		w.fold(s.Median)
		s.MAD = madToSD * median(w.folded)
	}
	if !special.IsFinite(lowest) || !special.IsFinite(highest) {
		s.Mean = lowest + highest
		return s
	}
	unit := unitOf(lowest, highest)
	s.Mean, s.SD = w.centre(s.Median, unit)

	cut, unequal := cutToShortest(chains)
	if unequal {
		c := w.Summarize(cut)
		s.Rhat, s.ESSBulk, s.ESSTail, s.MCSEMean, s.MCSESD = c.Rhat, c.ESSBulk, c.ESSTail, c.MCSEMean, c.MCSESD
		return s
	}
	if lowest == highest {
		return s
	}
	m := len(chains)
	s.MCSEMean = s.SD / math.Sqrt(w.split.of(w.series, m).ess())
	s.MCSESD = unit * w.mcseSD(m)
	s.ESSTail = min(w.essQuantile(m, 0.05), w.essQuantile(m, 0.95))

	w.rankNormalize(w.sorted, w.order, m)
	bulk := w.split.of(w.series, m)
	s.Rhat, s.ESSBulk = bulk.rhat(), bulk.ess()
	w.rankNormalize(w.folded, w.foldedOrder, m)
	s.Rhat = max(s.Rhat, w.split.of(w.series, m).rhat())
	return s
}

// load lays the chains end to end and sorts them. It reports false if there
// are no draws or one is NaN.
func (w *Workspace) load(chains [][]float64) bool {
	w.concatenate(chains)
	w.series = resize(w.series, len(w.draws))
	return len(w.draws) > 0 && w.sort(w.draws)
}

func (w *Workspace) concatenate(chains [][]float64) {
	w.draws = w.draws[:0]
	for _, chain := range chains {
		w.draws = append(w.draws, chain...)
	}
}

// centre sets series to the deviations from the mean, in the given unit.
// Summing about the median keeps the digits of draws with a huge offset.
func (w *Workspace) centre(median, unit float64) (mean, sd float64) {
	series, perUnit, n := w.series[:len(w.draws)], 1/unit, float64(len(w.draws))
	vec.Affine(series, w.draws, perUnit, -median*perUnit)
	shift := vec.Sum(series) / n
	vec.Affine(series, series, 1, -shift)
	return median + unit*shift, unit * math.Sqrt(vec.Dot(series, series)/(n-1))
}

// mcseSD applies the delta method to the mean of the squared deviations, which
// it expects unsquared in series: var(sd) = (m₄ - m₂²)/ESS / (4·m₂), in central moments.
func (w *Workspace) mcseSD(chains int) float64 {
	squares, n := w.series, float64(len(w.series))
	vec.Square(squares, squares)
	second, fourth := vec.Sum(squares)/n, vec.Dot(squares, squares)/n
	return math.Sqrt((fourth - second*second) / w.split.of(squares, chains).ess() / second / 4)
}

// unitOf returns a power of two near the width of a finite range. Dividing by
// it is exact, and keeps fourth powers from overflowing or vanishing.
func unitOf(lowest, highest float64) float64 {
	_, exponent := math.Frexp(highest/2 - lowest/2)
	return math.Ldexp(1, min(max(exponent, -1000), 1000))
}

// cutToShortest returns the chains at one length, and whether any was cut.
func cutToShortest(chains [][]float64) (cut [][]float64, unequal bool) {
	shortest := math.MaxInt
	for _, chain := range chains {
		shortest = min(shortest, len(chain))
		unequal = unequal || len(chain) != len(chains[0])
	}
	if !unequal {
		return chains, false
	}
	for _, chain := range chains {
		cut = append(cut, chain[:shortest])
	}
	return cut, true
}

func median(sorted []float64) float64 {
	return sorted[(len(sorted)-1)/2]/2 + sorted[len(sorted)/2]/2
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
