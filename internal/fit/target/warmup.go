package target

import (
	"cmp"
	"slices"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// Only traces use warm-up, and nobody traces thousands of variables. The choice
// for a wide fit is made again when it is read, so it is part of the stored format.
const (
	// mostWarmupTransformed is how many transformed parameters a fit may have for
	// their warm-up to be kept. More than that are per-observation working values.
	mostWarmupTransformed = 500
	// A fit with more than mostWarmupParameters keeps the warm-up of wideWarmup
	// variables, which then adds at most a fifth to draws of the same length.
	MostWarmupParameters = 1000
	wideWarmup           = 200
)

// IsSampled reports whether a variable is a parameter or a group effect.
func IsSampled(v draws.Variable) bool { return v.Block == draws.Parameter || v.Block == draws.Group }

// WarmupVariables returns the positions of the variables whose warm-up is kept.
// In a wide fit these are the first elements of each name, equally many, so that
// scalars and short vectors are whole wherever they are declared.
func WarmupVariables(variables []draws.Variable) (kept []int) {
	transformed := lists.Count(variables, func(v draws.Variable) bool { return v.Block == draws.Transformed }) <= mostWarmupTransformed
	traced := func(v draws.Variable) bool { return IsSampled(v) || v.Block == draws.Transformed && transformed }
	if lists.Count(variables, IsSampled) <= MostWarmupParameters {
		for i, v := range variables {
			for traced(v) && len(kept) <= i {
				kept = append(kept, len(kept))
			}
		}
		return kept
	}
	seen, rank := map[string]int{}, map[int]int{}
	for i, v := range variables {
		if traced(v) && seen[v.Base] < wideWarmup {
			kept, rank[i] = append(kept, i), seen[v.Base]
			seen[v.Base]++
		}
	}
	slices.SortStableFunc(kept, func(i, j int) int { return cmp.Compare(rank[i], rank[j]) })
	return slices.Sorted(slices.Values(kept[:min(len(kept), wideWarmup)]))
}
