package workflow

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// ChainSampler is how the sampler fared in one chain after warm-up. What the
// fit has no column for is NaN.
type ChainSampler struct {
	Divergences, DeepestTree, EBFMI float64
	// Leapfrogs, Acceptance and StepSize are means over the iterations.
	Leapfrogs, Acceptance, StepSize float64
}

// SamplerByChain describes the sampler's work in each chain.
func SamplerByChain(ctx context.Context, f *fitcore.Fit) ([]ChainSampler, error) {
	if f.Length() == 0 {
		return nil, nil
	}
	mean := func(x []float64) float64 { return stat.Mean(x, nil) }
	columns := map[string][][]float64{}
	for _, name := range []string{draws.Divergent, draws.TreeDepth, draws.Energy, draws.Leapfrogs, draws.AcceptStat, draws.StepSize} {
		if f.Has(name) {
			var err error
			columns[name], err = f.Draws(ctx, name)
			if err != nil {
				return nil, err
			}
		}
	}
	chains := make([]ChainSampler, f.Chains())
	for i := range chains {
		of := func(name string, reduce func([]float64) float64) float64 {
			if columns[name] == nil {
				return math.NaN()
			}
			return reduce(columns[name][i])
		}
		chains[i] = ChainSampler{
			Divergences: of(draws.Divergent, floats.Sum), DeepestTree: of(draws.TreeDepth, slices.Max[[]float64]),
			EBFMI: of(draws.Energy, diag.EBFMI), Leapfrogs: of(draws.Leapfrogs, mean),
			Acceptance: of(draws.AcceptStat, mean), StepSize: of(draws.StepSize, mean),
		}
	}
	return chains, nil
}

// Divergences counts the draws after warm-up whose trajectory diverged.
func Divergences(ctx context.Context, f *fitcore.Fit) (count int, err error) {
	v, ok := f.Variable(draws.Divergent)
	if !ok {
		return 0, nil
	}
	err = contents.Of(f).ScanUncut(ctx, []fitcore.Variable{v}, func(_ int, chains [][]float64) error {
		for _, chain := range chains {
			count += floats.Count(func(x float64) bool { return x > 0 }, chain)
		}
		return nil
	})
	return count, err
}
