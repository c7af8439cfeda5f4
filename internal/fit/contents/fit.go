package contents

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/stats/findings"
	"github.com/mixwell/mixwell/internal/storage/entry"
)

// Fit is the inside of an open fit. It is safe for concurrent use.
type Fit struct {
	About
	Keeper Keeper
	*shared
}

// About is what the contents must know of how their fit was made.
type About struct {
	Name    string
	Seed    uint64
	Formula *target.Formula
	// Approximate draws are not Markov chains, and an Optimized fit is one point.
	Imported, Approximate, Optimized, Running bool
	// Absent says why a fit that is not done may have no draws. It matches [ErrNoDraws].
	Absent error
	// CacheTag begins each stored result, which holds only under the same tag. Without one, none is stored.
	CacheTag string
	// Released marks a fit of stored format 1, and Priors are those recorded with it.
	Released bool
	Priors   []regress.Statement
}

// Open reads the variables that a keeper has for these draws.
func Open(ctx context.Context, about About, keeper Keeper, sampling, warmup Phase) (*Fit, error) {
	variables, err := keeper.Get(ctx, entry.Output, VariablesEntry)
	if err != nil {
		return nil, err
	}
	onDemand, err := keeper.Get(ctx, entry.Output, OnDemandEntry)
	if err != nil {
		return nil, err
	}
	stored, computed, err := Decode(variables, onDemand)
	if err != nil {
		return nil, err
	}
	c := newShared(stored, computed)
	c.sampling, c.warmup = sampling, warmup
	if !about.Running {
		c.dropEmptyChains()
	}
	return &Fit{about, keeper, c}, nil
}

// As returns the same contents under another description.
func (f *Fit) As(about About) *Fit { return &Fit{about, f.Keeper, f.shared} }

// shared is the part of a Fit that stays open while it is renamed.
type shared struct {
	// Index holds the stored variables. full adds those computed on demand,
	// which may be millions and so are listed only when asked for.
	index    *draws.Index
	OnDemand []target.Array
	full     func() *draws.Index

	sampling, warmup Phase
	// chainIDs is nil unless this is a view of some chains of whole.
	chainIDs []int
	whole    *Fit
	// thinned marks a view of some draws of whole, which computes its own on-demand arrays.
	thinned bool

	memos memos
	known summaries
	asking
}

// computed returns the on-demand array with this name, and its first column.
func (c *shared) computed(base string) (a target.Array, column int, ok bool) {
	column = len(c.index.Variables())
	for _, a := range c.OnDemand {
		if a.Name == base {
			return a, column, true
		}
		column += a.Length
	}
	return target.Array{}, 0, false
}

func newShared(variables []draws.Variable, onDemand []target.Array) *shared {
	c := &shared{index: draws.NewIndex(variables), OnDemand: onDemand}
	c.full = sync.OnceValue(func() *draws.Index {
		if len(onDemand) == 0 {
			return c.index
		}
		all := append(make([]draws.Variable, 0, c.ownColumns()), variables...)
		for _, a := range onDemand {
			all = a.AppendElements(all, len(all), 0, a.Length)
		}
		return draws.NewIndex(all)
	})
	return c
}

// Variables is described with the public Fit.
func (f *Fit) Variables() []draws.Variable { return f.full().Variables() }

// Stored returns the variables whose draws are kept: all but those, such as a
// formula fit's log_lik and saved questions, that are computed on demand.
func (f *Fit) Stored() []draws.Variable { return f.index.Variables() }

// Parameters is described with the public Fit.
func (f *Fit) Parameters() []draws.Variable {
	if main := lists.Filter(f.Stored(), draws.Variable.Main); len(main) > 0 {
		return main
	}
	return lists.Filter(f.Stored(), func(v draws.Variable) bool { return v.Block != draws.Sampler })
}

// Bases returns the distinct base names of the variables, in order.
func (f *Fit) Bases() []string {
	bases := slices.Clip(f.index.Bases())
	for _, a := range f.OnDemand {
		bases = append(bases, a.Name)
	}
	for _, q := range f.questions {
		bases = append(bases, q.Name)
	}
	return bases
}

// Has reports whether name is the whole or base name of a variable.
func (f *Fit) Has(name string) bool {
	if f.index.Has(name) || f.Computes(name) || f.asks(name) {
		return true
	}
	_, ok := f.Variable(name)
	return ok
}

// Computes reports whether the array of this name is computed on demand.
func (f *Fit) Computes(base string) bool {
	_, _, ok := f.computed(base)
	return ok
}

func (f *Fit) asks(base string) bool {
	return slices.ContainsFunc(f.questions, func(q Question) bool { return q.Name == base })
}

// Variable returns the variable with exactly this name.
func (f *Fit) Variable(name string) (draws.Variable, bool) {
	v, ok := f.index.Lookup(name)
	base, indices := draws.Split(name)
	switch a, column, computed := f.computed(base); {
	case !ok && computed && len(indices) == 1:
		n, _ := strconv.Atoi(indices[0])
		if n >= 1 && n <= a.Length && name == draws.Element(base, n) {
			return a.AppendElements(nil, column, n-1, n)[0], true
		}
	case !ok && f.asks(base):
		return f.asked().Lookup(name)
	}
	return v, ok
}

// Select is described with the public Fit.
func (f *Fit) Select(patterns ...string) ([]draws.Variable, error) {
	selected, err := f.index.Select(patterns...)
	if errors.Is(err, draws.ErrUnknown) {
		if len(patterns) == 1 && f.asks(patterns[0]) {
			return f.asked().Select(patterns...)
		}
		// One whole array, which every check asks for, needs no index of all the others.
		if a, column, ok := f.computed(patterns[0]); ok && len(patterns) == 1 {
			return a.AppendElements(nil, column, 0, a.Length), nil
		}
		return f.full().Select(patterns...)
	}
	if len(selected) == 0 {
		return f.Parameters(), nil
	}
	return selected, err
}

// Checked returns the variables whose mixing the verdict judges: the parameters,
// the group effects and the log density. The caller may change the slice.
func (f *Fit) Checked() []draws.Variable { return findings.Checked(f.Stored()) }
