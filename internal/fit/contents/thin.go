package contents

import (
	"context"
	"slices"
)

// Thinned returns a view of about so many draws, taken evenly from every chain, for a check that
// needs no more. It has no saved questions, and its results are not stored.
func (f *Fit) Thinned(draws int) *Fit {
	f = f.Whole()
	source := thinning(f.Chains(), f.Length(), draws)
	source.source = f.sampling.Source
	return &Fit{f.About, f.Keeper, &shared{
		index: f.index, OnDemand: f.OnDemand, full: f.full, whole: f, thinned: true,
		sampling: Phase{slices.Repeat([]int{source.length}, f.Chains()), f.sampling.Width, source},
	}}
}

// Thin returns those of a variable's draws that [Fit.Thinned] has, one chain after another.
func Thin(chains [][]float64, draws int) (thinned []float64) {
	s := thinning(len(chains), len(chains[0]), draws)
	for _, chain := range chains {
		for draw := range s.length {
			thinned = append(thinned, chain[draw*s.step])
		}
	}
	return thinned
}

func thinning(chains, length, draws int) someDraws {
	kept := min((draws+chains-1)/chains, length)
	return someDraws{length: kept, step: length / kept}
}

// someDraws has length draws of each chain, a step apart.
type someDraws struct {
	source       columnSource
	length, step int
}

func (s someDraws) Columns(ctx context.Context, first, count int, room []float64) ([][][]float64, error) {
	columns, err := s.source.Columns(ctx, first, count, room)
	for _, chains := range columns {
		for c, chain := range chains {
			for draw := range s.length {
				chain[draw] = chain[draw*s.step]
			}
			chains[c] = chain[:s.length]
		}
	}
	return columns, err
}

func (s someDraws) Rows(ctx context.Context, chain int, visit func([]float64) error) error {
	draw := -1
	return s.source.Rows(ctx, chain, func(row []float64) error {
		draw++
		if draw%s.step != 0 || draw/s.step >= s.length {
			return nil
		}
		return visit(row)
	})
}
