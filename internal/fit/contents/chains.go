package contents

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/model/table"
)

// ChainIDs returns the number, from 0, that each chain has in the whole fit.
func (f *Fit) ChainIDs() []int {
	if f.chainIDs != nil {
		return f.chainIDs
	}
	return lists.Indices(f.Chains())
}

// Whole returns the fit that [Fit.KeepChains] made this view of, or else f.
func (f *Fit) Whole() *Fit {
	return cmp.Or(f.whole, f)
}

// KeepChains returns a view of the fit that has only these chains, counted
// from 0. Its results are computed afresh and not stored.
func (f *Fit) KeepChains(ids []int) (*Fit, error) {
	f, ids = f.Whole(), slices.Compact(slices.Sorted(slices.Values(ids)))
	if len(ids) == 0 || ids[0] < 0 || ids[len(ids)-1] >= f.Chains() {
		return nil, fmt.Errorf("keep at least one chain, of those from 1 to %d", f.Chains())
	}
	if len(ids) == f.Chains() {
		return f, nil
	}
	return &Fit{f.About, f.Keeper, &shared{
		index: f.index, OnDemand: f.OnDemand, full: f.full,
		sampling: f.sampling.keep(ids), warmup: f.warmup.keep(ids), chainIDs: ids, whole: f,
		asking: asking{questions: f.questions, asked: f.asked},
	}}, nil
}

func (p Phase) keep(ids []int) Phase {
	// Warm-up may have been saved for the first chains only, or for none.
	end, _ := slices.BinarySearch(ids, len(p.Lengths))
	ids = ids[:end]
	if end == 0 {
		return Phase{}
	}
	return Phase{table.Pick(p.Lengths, ids), p.Width, someChains{p.Source, ids}}
}

type someChains struct {
	source columnSource
	ids    []int
}

func (s someChains) Columns(ctx context.Context, first, count int, room []float64) ([][][]float64, error) {
	columns, err := s.source.Columns(ctx, first, count, room)
	for i, chains := range columns {
		columns[i] = table.Pick(chains, s.ids)
	}
	return columns, err
}

func (s someChains) Rows(ctx context.Context, chain int, visit func([]float64) error) error {
	return s.source.Rows(ctx, s.ids[chain], visit)
}

// dropEmptyChains leaves out the chains that ended in warm-up, if others did not.
func (c *shared) dropEmptyChains() {
	var ids []int
	for id, length := range c.sampling.Lengths {
		if length > 0 {
			ids = append(ids, id)
		}
	}
	if len(ids) > 0 && len(ids) < len(c.sampling.Lengths) {
		c.sampling, c.warmup = c.sampling.keep(ids), c.warmup.keep(ids)
	}
}
