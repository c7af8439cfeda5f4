package contents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/storage/entry"
)

// TotalDraws counts the draws after warm-up of all chains.
func (f *Fit) TotalDraws() (total int) {
	for _, length := range f.Lengths() {
		total += length
	}
	return total
}

// Phase is the warm-up or the sampling part of a fit.
type Phase struct {
	Lengths []int // of each chain
	Width   int   // warm-up has only some of the columns
	Source  columnSource
}

type columnSource interface {
	// Columns returns a copy of count columns, as values[column][chain][draw].
	// It may put them into room.
	Columns(ctx context.Context, first, count int, room []float64) ([][][]float64, error)
	// Rows passes each draw of a chain to visit.
	Rows(ctx context.Context, chain int, visit func(row []float64) error) error
}

// Phase returns the warm-up, or else the draws after it.
func (f *Fit) Phase(warmup bool) Phase {
	if warmup {
		return f.warmup
	}
	return f.sampling
}

// Rows passes each stored draw of a chain to visit.
func (p Phase) Rows(ctx context.Context, chain int, visit func(row []float64) error) error {
	if chain >= len(p.Lengths) {
		return nil
	}
	return p.Source.Rows(ctx, chain, visit)
}

func shortest(lengths []int) int {
	if len(lengths) == 0 {
		return 0
	}
	return slices.Min(lengths)
}

// Chains returns the number of chains.
func (f *Fit) Chains() int { return len(f.sampling.Lengths) }

// Length returns the number of draws in each chain of [Fit.Draws].
func (f *Fit) Length() int { return shortest(f.sampling.Lengths) }

// Lengths returns the number of draws that each chain has. They differ while
// a fit runs, and in some imported ones.
func (f *Fit) Lengths() []int { return f.sampling.Lengths }

// WarmupLength returns the number of warm-up draws in the longest chain.
func (f *Fit) WarmupLength() int { return slices.Max(append([]int{0}, f.warmup.Lengths...)) }

// ErrNoDraws is matched by the error of asking for results of a fit that has no draws after warm-up.
var ErrNoDraws = errors.New("the fit has no draws")

// NeedDraws returns an error that matches [ErrNoDraws] and says why, if some
// chain has no draws after warm-up.
func (f *Fit) NeedDraws() error {
	if f.Length() > 0 {
		return nil
	}
	return cmp.Or(f.Absent, fmt.Errorf("%w after warm-up", ErrNoDraws))
}

// Draws is described with the public Fit.
func (f *Fit) Draws(ctx context.Context, name string) ([][]float64, error) {
	v, ok := f.Variable(name)
	if !ok {
		return nil, fmt.Errorf("%w %q", draws.ErrUnknown, name)
	}
	columns, err := f.DrawsOf(ctx, []draws.Variable{v})
	if err != nil {
		return nil, err
	}
	return columns[0], nil
}

// DrawsOf is [Fit.Draws] for several variables, as values[variable][chain][draw].
func (f *Fit) DrawsOf(ctx context.Context, variables []draws.Variable) ([][][]float64, error) {
	columns, err := f.read(ctx, variables, nil)
	for _, chains := range columns {
		f.cut(chains)
	}
	return columns, err
}

func (f *Fit) cut(chains [][]float64) [][]float64 {
	n := f.Length()
	for i, chain := range chains {
		chains[i] = chain[:n:n]
	}
	return chains
}

// Warmup is described with the public Fit.
func (f *Fit) Warmup(ctx context.Context, name string) ([][]float64, error) {
	v, ok := f.Variable(name)
	if !ok {
		return nil, fmt.Errorf("%w %q", draws.ErrUnknown, name)
	}
	column, kept := f.warmupColumn(v)
	if !kept {
		return nil, nil
	}
	columns, err := f.warmup.Source.Columns(ctx, column, 1, nil)
	if err != nil {
		return nil, err
	}
	return columns[0], nil
}

// read returns every draw of the variables, taking neighbours in one read. It
// may put them into room.
func (f *Fit) read(ctx context.Context, variables []draws.Variable, room []float64) ([][][]float64, error) {
	all := make([][][]float64, 0, len(variables))
	for stored := len(f.Stored()); len(variables) > 0; {
		first, count := variables[0], 1
		for count < len(variables) && variables[count].Column == first.Column+count &&
			(variables[count].Column < stored || variables[count].Base == first.Base) {
			count++
		}
		var columns [][][]float64
		var err error
		if first.Column < stored {
			columns, err = f.sampling.Source.Columns(ctx, first.Column, count, room)
		} else {
			columns, err = f.compute(ctx, first.Column-stored, count, room)
		}
		if errors.Is(err, entry.ErrDamaged) {
			return nil, err // which is not about this variable alone
		}
		if err != nil {
			return nil, fmt.Errorf("read the draws of %s: %w", first.Name, err)
		}
		all, variables = append(all, columns...), variables[count:]
		room = room[min(count*f.Whole().TotalDraws(), len(room)):]
	}
	return all, ctx.Err()
}

// compute returns elements of one on-demand array or question; first counts
// from the beginning of the first array.
func (f *Fit) compute(ctx context.Context, first, count int, room []float64) (columns [][][]float64, err error) {
	arrays := f.OnDemand
	for len(arrays) > 0 && first >= arrays[0].Length {
		first, arrays = first-arrays[0].Length, arrays[1:]
	}
	if f.thinned {
		return formulaDraws(ctx, f, arrays[0].Name, first, count, room)
	}
	if len(arrays) > 0 {
		columns, err = formulaDraws(ctx, f.Layer(0), arrays[0].Name, first, count, room)
	} else {
		columns, err = f.askedDraws(ctx, first, count)
	}
	if f.chainIDs != nil {
		for i, chains := range columns {
			columns[i] = table.Pick(chains, f.chainIDs)
		}
	}
	return columns, err
}

// ErrNoSpread is matched by the error of a check that needs a posterior, for a fit that is one point.
var ErrNoSpread = errors.New("the fit is a single point, with no uncertainty")

// HasSpread is false for an optimised fit, and for any other that ended with one draw.
// Such a fit has estimates, but no interval, coverage, probability or cross-validation.
func (f *Fit) HasSpread() bool {
	return !f.Optimized && (f.Running || f.Whole().TotalDraws() != 1)
}

// NeedSpread is [Fit.NeedDraws] for what cannot be had without [Fit.HasSpread].
func (f *Fit) NeedSpread() error {
	if err := f.NeedDraws(); err != nil || f.HasSpread() {
		return err
	}
	return fmt.Errorf("%w: this needs draws of the posterior, so fit %q again with the sampler (--algorithm nuts)", ErrNoSpread, f.Name)
}

// warmupColumn returns where the warm-up has a variable, if it has it.
func (f *Fit) warmupColumn(v draws.Variable) (column int, ok bool) {
	kept, _ := Memo(f.Layer(0), "warm-up columns", func() ([]int, error) {
		sampled := lists.Count(f.Stored(), target.IsSampled)
		if sampled <= max(target.MostWarmupParameters, f.warmup.Width) { // as in imports and in format 1
			return nil, nil
		}
		return target.WarmupVariables(f.Stored()), nil
	})
	leading := f.warmup.Width - len(kept)
	if v.Column < leading || leading < 0 {
		return v.Column, leading >= 0
	}
	i, ok := slices.BinarySearch(kept, v.Column)
	return leading + i, ok
}
