package fitcore

import (
	"cmp"
	"slices"
)

// Only traces use warm-up, and nobody traces thousands of variables. The choice
// for a wide fit is made again when it is read, so it is part of the stored format.
const (
	// mostWarmupTransformed is how many transformed parameters a fit may have for
	// their warm-up to be kept. More than that are per-observation working values.
	mostWarmupTransformed = 500
	// A fit with more than mostWarmupParameters keeps the warm-up of wideWarmup
	// variables, which then adds at most a fifth to draws of the same length.
	mostWarmupParameters = 1000
	wideWarmup           = 200
)

func isSampled(v Variable) bool { return v.Block == Parameter || v.Block == Group }

// warmupVariables returns the positions of the variables whose warm-up is kept.
// In a wide fit these are the first elements of each name, equally many, so that
// scalars and short vectors are whole wherever they are declared.
func warmupVariables(variables []Variable) (kept []int) {
	transformed := countOf(variables, func(v Variable) bool { return v.Block == Transformed }) <= mostWarmupTransformed
	traced := func(v Variable) bool { return isSampled(v) || v.Block == Transformed && transformed }
	if countOf(variables, isSampled) <= mostWarmupParameters {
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

// warmupColumn returns where the warm-up has a variable, if it has it.
func (f *Fit) warmupColumn(v Variable) (column int, ok bool) {
	kept, _ := Memo(f.layer(0), "warm-up columns", func() ([]int, error) {
		sampled := countOf(f.Stored(), isSampled)
		if sampled <= max(mostWarmupParameters, f.warmup.width) { // as in imports and in format 1
			return nil, nil
		}
		return warmupVariables(f.Stored()), nil
	})
	leading := f.warmup.width - len(kept)
	if v.Column < leading || leading < 0 {
		return v.Column, leading >= 0
	}
	i, ok := slices.BinarySearch(kept, v.Column)
	return leading + i, ok
}
