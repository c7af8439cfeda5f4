package fitcore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/fit/contents"
)

// Chains returns the number of chains.
func (f *Fit) Chains() int { return contents.Of(f).Chains() }

// Length returns the number of draws in each chain of [Fit.Draws].
func (f *Fit) Length() int { return contents.Of(f).Length() }

// WarmupLength returns the number of warm-up draws in the longest chain.
func (f *Fit) WarmupLength() int { return contents.Of(f).WarmupLength() }

// Draws returns the draws of the named variable after warm-up, a slice per
// chain, all cut to the shortest chain. The caller may change them.
func (f *Fit) Draws(ctx context.Context, name string) ([][]float64, error) {
	return contents.Of(f).Draws(ctx, name)
}

// DrawsOf is [Fit.Draws] for several variables, as values[variable][chain][draw].
func (f *Fit) DrawsOf(ctx context.Context, variables []Variable) ([][][]float64, error) {
	return contents.Of(f).DrawsOf(ctx, variables)
}

// Warmup returns the warm-up draws of the named variable, a slice per chain;
// while the fit runs, their lengths differ. It returns nil if there are none,
// as for a generated quantity or for most elements of a very long vector.
// The caller may change them.
func (f *Fit) Warmup(ctx context.Context, name string) ([][]float64, error) {
	return contents.Of(f).Warmup(ctx, name)
}

// Each passes the draws of each variable to visit, which is called from several
// goroutines at once. It reads in batches, so its memory does not grow with the
// number of variables. The draws are those of [Fit.Draws].
func (f *Fit) Each(ctx context.Context, variables []Variable, visit func(i int, chains [][]float64) error) error {
	return contents.Of(f).Each(ctx, variables, visit)
}

// ChainIDs returns the number, from 0, that each chain has in the whole fit.
func (f *Fit) ChainIDs() []int { return contents.Of(f).ChainIDs() }

// KeepChains returns a view of the fit that has only these chains, counted
// from 0. Its results are computed afresh and not stored.
func (f *Fit) KeepChains(ids []int) (*Fit, error) {
	view, err := contents.Of(f).KeepChains(ids)
	if err != nil {
		return nil, err
	}
	return contents.With(f, view), nil
}

// Whole returns the fit that [Fit.KeepChains] made this view of, or else f.
func (f *Fit) Whole() *Fit { return contents.With(f, contents.Of(f).Whole()) }

// Caveat says in a sentence why the draws are not those of whole Markov chains,
// or is empty. Whatever shows results of the fit should show it too.
func (f *Fit) Caveat() string {
	var caveats []string
	switch {
	case f.Status != Done:
		caveats = append(caveats, fmt.Sprintf("The fit is %s, so its draws are incomplete.", f.Status))
	case f.Unfinished:
		caveats = append(caveats, "The run that wrote these draws is unfinished.")
	}
	if lengths := contents.Of(f).Lengths(); len(lengths) > 0 && slices.Max(lengths) > f.Length() {
		caveats = append(caveats, fmt.Sprintf("The chains are of unequal length (%s draws); R-hat, ESS and plots use the first %d of each.",
			strings.ReplaceAll(strings.Trim(fmt.Sprint(lengths), "[]"), " ", ", "), f.Length()))
	}
	if f.Settings.Algorithm == Optimize {
		caveats = append(caveats, "This is the mode found by optimize, not a posterior: it has no uncertainty.")
	} else if f.Settings.Algorithm.Approximate() {
		caveats = append(caveats, fmt.Sprintf("These draws are approximate (%s), not Markov chains, so they have no R-hat or ESS.", f.Settings.Algorithm))
	}
	return strings.Join(caveats, " ")
}
