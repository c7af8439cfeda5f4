package diag

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// ESSMean returns the effective sample size of the mean of finite draws.
func (w *Workspace) ESSMean(chains [][]float64) float64 {
	if len(chains) == 0 {
		return math.NaN()
	}
	chains, _ = cutToShortest(chains)
	w.concatenate(chains)
	return w.split.of(w.draws, len(chains)).ess()
}

// ESSQuantiles returns the effective sample size of each quantile in probs.
func ESSQuantiles(chains [][]float64, probs []float64) []float64 {
	return essProfile(chains, len(probs), func(w *Workspace, i int) float64 {
		return w.essQuantile(len(chains), probs[i])
	})
}

// ESSLocal cuts the draws into intervals of equal probability and returns the
// effective sample size of each interval's probability, lowest first.
func ESSLocal(chains [][]float64, intervals int) []float64 {
	return essProfile(chains, intervals, func(w *Workspace, i int) float64 {
		lower := math.Inf(-1)
		if i > 0 {
			lower = special.Quantile(w.sorted, float64(i)/float64(intervals))
		}
		w.indicate(lower, special.Quantile(w.sorted, float64(i+1)/float64(intervals)))
		return w.split.of(w.series, len(chains)).ess()
	})
}

func essProfile(chains [][]float64, points int, ess func(*Workspace, int) float64) []float64 {
	chains, _ = cutToShortest(chains)
	return borrow(func(w *Workspace) []float64 {
		usable := w.load(chains) && special.IsFinite(w.sorted[0]) && special.IsFinite(w.sorted[len(w.sorted)-1])
		profile := make([]float64, points)
		for i := range profile {
			profile[i] = math.NaN()
			if usable {
				profile[i] = ess(w, i)
			}
		}
		return profile
	})
}

func (w *Workspace) essQuantile(chains int, p float64) float64 {
	n := float64(len(w.sorted))
	if p == 1 {
		p = (n - 0.5) / n // every draw is at or below the maximum
	}
	w.indicate(math.Inf(-1), special.Quantile(w.sorted, p))
	return w.split.of(w.series, chains).ess()
}

// Autocorrelation returns one chain's autocorrelations at the lags from 0 to
// maxLag, or to its last. They are NaN for a constant or non-finite chain.
func Autocorrelation(chain []float64, maxLag int) []float64 {
	n := len(chain)
	if n == 0 || maxLag < 0 {
		return nil
	}
	centred := make([]float64, n)
	subtractMean(centred, chain)
	correlations := make([]float64, min(maxLag+1, n))
	if len(correlations) > directLags {
		copy(correlations, new(spectrum).laggedProducts(centred, n))
	} else {
		for lag := range correlations {
			correlations[lag] = vec.Dot(centred[:n-lag], centred[lag:])
		}
	}
	atZero := correlations[0]
	for lag := range correlations {
		correlations[lag] /= atZero
	}
	return correlations
}

// EBFMI returns one chain's energy Bayesian fraction of missing information:
// how far a transition moves the energy, relative to the energy's spread,
// Σ(Eₜ - Eₜ₋₁)² / Σ(Eₜ - Ē)². See Betancourt (2016), "Diagnosing suboptimal
// cotangent disintegrations in Hamiltonian Monte Carlo".
func EBFMI(energy []float64) float64 {
	if len(energy) < 2 {
		return math.NaN()
	}
	steps := 0.0
	for i := 1; i < len(energy); i++ {
		step := energy[i] - energy[i-1]
		steps += step * step
	}
	centred := make([]float64, len(energy))
	subtractMean(centred, energy)
	return steps / vec.Dot(centred, centred)
}

// RhatChance returns the probability that chains in equilibrium, as
// autocorrelated as these are within each half, would disagree as much in their
// ranks or in their folded ranks. It is NaN where R-hat or the ESS is.
func RhatChance(chains [][]float64) float64 {
	chains, _ = cutToShortest(chains)
	return borrow(func(w *Workspace) float64 {
		if !w.load(chains) || !special.IsFinite(median(w.sorted)) {
			return math.NaN()
		}
		w.fold(median(w.sorted))
		w.rankNormalize(w.sorted, w.order, len(chains))
		bulk := w.split.of(w.series, len(chains)).chance()
		w.rankNormalize(w.folded, w.foldedOrder, len(chains))
		return min(2*bulk, 2*w.split.of(w.series, len(chains)).chance(), 1)
	})
}
