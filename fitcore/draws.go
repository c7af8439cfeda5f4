package fitcore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// phase is the warm-up or the sampling part of a fit.
type phase struct {
	lengths []int // of each chain
	width   int   // warm-up has only some of the columns
	source  columnSource
}

type columnSource interface {
	// Columns returns a copy of count columns, as values[column][chain][draw].
	// It may put them into room.
	Columns(ctx context.Context, first, count int, room []float64) ([][][]float64, error)
	// Rows passes each draw of a chain to visit.
	Rows(ctx context.Context, chain int, visit func(row []float64) error) error
}

func (p phase) rows(ctx context.Context, chain int, visit func(row []float64) error) error {
	if chain >= len(p.lengths) {
		return nil
	}
	return p.source.Rows(ctx, chain, visit)
}

func shortest(lengths []int) int {
	if len(lengths) == 0 {
		return 0
	}
	return slices.Min(lengths)
}

// Chains returns the number of chains.
func (f *Fit) Chains() int { return len(f.sampling.lengths) }

// Length returns the number of draws in each chain of [Fit.Draws].
func (f *Fit) Length() int { return shortest(f.sampling.lengths) }

// Lengths returns the number of draws that each chain has. They differ while
// a fit runs, and in some imported ones.
func (f *Fit) Lengths() []int { return f.sampling.lengths }

// WarmupLength returns the number of warm-up draws in the longest chain.
func (f *Fit) WarmupLength() int { return slices.Max(append([]int{0}, f.warmup.lengths...)) }

// ChainIDs returns the number, from 0, that each chain has in the whole fit.
func (f *Fit) ChainIDs() []int {
	if f.chainIDs != nil {
		return f.chainIDs
	}
	ids := make([]int, f.Chains())
	for i := range ids {
		ids[i] = i
	}
	return ids
}

// Whole returns the fit that [Fit.KeepChains] made this view of, or else f.
func (f *Fit) Whole() *Fit {
	if f.whole != nil {
		return f.whole
	}
	return f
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
	return &Fit{f.Info, f.ws, &contents{
		index: f.index, onDemand: f.onDemand, full: f.full, request: f.request,
		sampling: f.sampling.keep(ids), warmup: f.warmup.keep(ids), chainIDs: ids, whole: f,
		asking: asking{questions: f.questions, asked: f.asked},
	}}, nil
}

func (p phase) keep(ids []int) phase {
	// Warm-up may have been saved for the first chains only, or for none.
	end, _ := slices.BinarySearch(ids, len(p.lengths))
	if ids = ids[:end]; end == 0 {
		return phase{}
	}
	return phase{table.Pick(p.lengths, ids), p.width, someChains{p.source, ids}}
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
func (c *contents) dropEmptyChains() {
	var ids []int
	for id, length := range c.sampling.lengths {
		if length > 0 {
			ids = append(ids, id)
		}
	}
	if len(ids) > 0 && len(ids) < len(c.sampling.lengths) {
		c.sampling, c.warmup = c.sampling.keep(ids), c.warmup.keep(ids)
	}
}

// NeedDraws returns an error that matches [ErrNoDraws] and says why, if some
// chain has no draws after warm-up.
func (f *Fit) NeedDraws() error {
	switch {
	case f.Length() > 0:
		return nil
	case f.Status.Active():
		return fmt.Errorf("%w yet: %q is %s", ErrNoDraws, f.Name, f.Status)
	case f.Error != "":
		return fmt.Errorf("%w: %q did not finish: %s", ErrNoDraws, f.Name, f.Error)
	case f.Status == Done:
		return fmt.Errorf("%w after warm-up", ErrNoDraws)
	}
	return fmt.Errorf("%w: %q was %s; `mixwell retry` runs it again", ErrNoDraws, f.Name, f.Status)
}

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
	if lengths := f.Lengths(); len(lengths) > 0 && slices.Max(lengths) > f.Length() {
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

// Divergences counts the draws after warm-up whose trajectory diverged.
func (f *Fit) Divergences(ctx context.Context) (count int, err error) {
	v, ok := f.Variable(draws.Divergent)
	if !ok {
		return 0, nil
	}
	err = f.scanUncut(ctx, []Variable{v}, func(_ int, chains [][]float64) error {
		for _, chain := range chains {
			count += floats.Count(func(x float64) bool { return x > 0 }, chain)
		}
		return nil
	})
	return count, err
}

// Draws returns the draws of the named variable after warm-up, a slice per
// chain, all cut to the shortest chain. The caller may change them.
func (f *Fit) Draws(ctx context.Context, name string) ([][]float64, error) {
	v, ok := f.Variable(name)
	if !ok {
		return nil, fmt.Errorf("%w %q", ErrUnknownVariable, name)
	}
	columns, err := f.DrawsOf(ctx, []Variable{v})
	if err != nil {
		return nil, err
	}
	return columns[0], nil
}

// DrawsOf is [Fit.Draws] for several variables, as values[variable][chain][draw].
func (f *Fit) DrawsOf(ctx context.Context, variables []Variable) ([][][]float64, error) {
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

// Warmup returns the warm-up draws of the named variable, a slice per chain;
// while the fit runs, their lengths differ. It returns nil if there are none,
// as for a generated quantity or for most elements of a very long vector.
// The caller may change them.
func (f *Fit) Warmup(ctx context.Context, name string) ([][]float64, error) {
	v, ok := f.Variable(name)
	if !ok {
		return nil, fmt.Errorf("%w %q", ErrUnknownVariable, name)
	}
	column, kept := f.warmupColumn(v)
	if !kept {
		return nil, nil
	}
	columns, err := f.warmup.source.Columns(ctx, column, 1, nil)
	if err != nil {
		return nil, err
	}
	return columns[0], nil
}

// read returns every draw of the variables, taking neighbours in one read. It
// may put them into room.
func (f *Fit) read(ctx context.Context, variables []Variable, room []float64) ([][][]float64, error) {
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
			columns, err = f.sampling.source.Columns(ctx, first.Column, count, room)
		} else {
			columns, err = f.compute(ctx, first.Column-stored, count, room)
		}
		if errors.Is(err, ErrDamaged) {
			return nil, err // which is not about this variable alone
		}
		if err != nil {
			return nil, fmt.Errorf("read the draws of %s: %w", first.Name, err)
		}
		all, variables = append(all, columns...), variables[count:]
		room = room[min(count*f.Whole().totalDraws(), len(room)):]
	}
	return all, ctx.Err()
}

// compute returns elements of one on-demand array or question; first counts
// from the beginning of the first array.
func (f *Fit) compute(ctx context.Context, first, count int, room []float64) (columns [][][]float64, err error) {
	arrays := f.onDemand
	for len(arrays) > 0 && first >= arrays[0].Length {
		first, arrays = first-arrays[0].Length, arrays[1:]
	}
	if len(arrays) > 0 {
		columns, err = formulaDraws(ctx, f.layer(0), arrays[0].Name, first, count, room)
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
