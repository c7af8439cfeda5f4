package fitcore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/storage/store"
)

// Variable describes one scalar column of draws: its Name (beta[3]), Base
// (beta), Block, bounds and whether it is an Integer.
type Variable = draws.Variable

// Block is the role of a variable in its model.
type Block = draws.Block

// The roles of a variable.
const (
	Sampler     = draws.Sampler // lp__, divergent__ and the like
	Parameter   = draws.Parameter
	Transformed = draws.Transformed
	Group       = draws.Group // a group effect of a formula model
	Generated   = draws.Generated
)

// Number is a float64 whose JSON is null for NaN, "Inf" or "-Inf" for an
// infinity, and otherwise has every digit.
type Number = draws.Number

// Fit is an open fit. It is safe for concurrent use. Slices that its methods
// return may be shared, and must not be changed unless the method says so.
type Fit struct {
	Info
	ws *Workspace // nil for a fit that lives in memory only
	*contents
}

// contents is the part of a Fit that stays open between calls of Get.
type contents struct {
	// run names the attempt that made the draws, and stamp their state in storage.
	run, stamp string
	// index holds the stored variables. full adds those computed on demand,
	// which may be millions and so are listed only when asked for.
	index    *draws.Index
	onDemand []array
	full     func() *draws.Index

	sampling, warmup phase
	// chainIDs is nil unless this is a view of some chains of whole.
	chainIDs []int
	whole    *Fit

	request func(context.Context) (Request, error)
	memos   memos
	known   summaries
	asking
}

// array is a one-dimensional generated quantity that is computed on demand.
type array struct {
	Name    string `json:"name"`
	Length  int    `json:"length"`
	Integer bool   `json:"integer,omitempty"`
}

// appendElements lists the elements from first up to end, counted from 0, of an array that begins at column.
func (a array) appendElements(list []Variable, column, first, end int) []Variable {
	list, v := slices.Grow(list, end-first), draws.NewVariable(a.Name, Generated)
	for n := first; n < end; n++ {
		v.Name, v.Integer, v.Column = draws.Element(a.Name, n+1), a.Integer, column+n
		list = append(list, v)
	}
	return list
}

// computed returns the on-demand array with this name, and its first column.
func (c *contents) computed(base string) (a array, column int, ok bool) {
	column = len(c.index.Variables())
	for _, a := range c.onDemand {
		if a.Name == base {
			return a, column, true
		}
		column += a.Length
	}
	return array{}, 0, false
}

func newContents(variables []Variable, onDemand []array) *contents {
	c := &contents{index: draws.NewIndex(variables), onDemand: onDemand}
	c.full = sync.OnceValue(func() *draws.Index {
		if len(onDemand) == 0 {
			return c.index
		}
		count := len(variables)
		for _, a := range onDemand {
			count += a.Length
		}
		all := append(make([]Variable, 0, count), variables...)
		for _, a := range onDemand {
			all = a.appendElements(all, len(all), 0, a.Length)
		}
		return draws.NewIndex(all)
	})
	return c
}

func loadContents(ctx context.Context, ws *Workspace, record store.Fit, info Info) (*contents, error) {
	// The tiles come first: the variables were recorded before any of them.
	var phases [2]phase
	for i, which := range []store.Phase{store.Sampling, store.Warmup} {
		tiles, err := ws.store.Tiles(ctx, record.Run, which, len(info.Progress.Chains))
		if err != nil {
			return nil, err
		}
		phases[i] = phase{tiles.Lengths, tiles.Width, tiles}
	}
	variables, err := ws.optional(ctx, record.ID, store.Output, variablesEntry)
	if err != nil {
		return nil, err
	}
	onDemand, err := ws.optional(ctx, record.ID, store.Output, onDemandEntry)
	if err != nil {
		return nil, err
	}
	c, err := decodeContents(variables, onDemand)
	if err != nil {
		return nil, err
	}
	c.run, c.sampling, c.warmup = record.Run, phases[0], phases[1]
	if !record.Status.Active() {
		c.dropEmptyChains()
	}
	c.request = func(ctx context.Context) (Request, error) { return ws.loadRequest(ctx, record.ID) }
	return c, nil
}

// Workspace returns the workspace that holds the fit.
func (f *Fit) Workspace() *Workspace { return f.ws }

// Variables returns every variable, with the sampler's columns and those that
// are computed on demand.
func (f *Fit) Variables() []Variable { return f.full().Variables() }

// Stored returns the variables whose draws are kept: all but those, such as a
// formula fit's log_lik and saved questions, that are computed on demand.
func (f *Fit) Stored() []Variable { return f.index.Variables() }

// Parameters returns the variables that summaries and plots show by default:
// the parameters and transformed parameters, or the generated quantities of a
// program that has none. The caller may change the slice.
func (f *Fit) Parameters() []Variable {
	if main := filter(f.Stored(), Variable.Main); len(main) > 0 {
		return main
	}
	return filter(f.Stored(), func(v Variable) bool { return v.Block != Sampler })
}

// filter counts first, since growing a long list would leave several times its size as garbage.
func filter(variables []Variable, keep func(Variable) bool) []Variable {
	count := countOf(variables, keep)
	if count == 0 {
		return nil
	}
	kept := make([]Variable, 0, count+1) // lp__ often follows
	for _, v := range variables {
		if keep(v) {
			kept = append(kept, v)
		}
	}
	return kept
}

func countOf(variables []Variable, test func(Variable) bool) (count int) {
	for _, v := range variables {
		if test(v) {
			count++
		}
	}
	return count
}

// Bases returns the distinct base names of the variables, in order.
func (f *Fit) Bases() []string {
	bases := slices.Clip(f.index.Bases())
	for _, a := range f.onDemand {
		bases = append(bases, a.Name)
	}
	for _, q := range f.questions {
		bases = append(bases, q.Name)
	}
	return bases
}

// Has reports whether name is the whole or base name of a variable.
func (f *Fit) Has(name string) bool {
	if f.index.Has(name) || f.computes(name) || f.asks(name) {
		return true
	}
	_, ok := f.Variable(name)
	return ok
}

func (f *Fit) computes(base string) bool {
	_, _, ok := f.computed(base)
	return ok
}

func (f *Fit) asks(base string) bool {
	return slices.ContainsFunc(f.questions, func(q Question) bool { return q.Name == base })
}

// Variable returns the variable with exactly this name.
func (f *Fit) Variable(name string) (Variable, bool) {
	v, ok := f.index.Lookup(name)
	base, indices := draws.Split(name)
	switch a, column, computed := f.computed(base); {
	case !ok && computed && len(indices) == 1:
		n, _ := strconv.Atoi(indices[0])
		if n >= 1 && n <= a.Length && name == draws.Element(base, n) {
			return a.appendElements(nil, column, n-1, n)[0], true
		}
	case !ok && f.asks(base):
		return f.asked().Lookup(name)
	}
	return v, ok
}

// Select returns the variables that the patterns match, in the order asked for;
// with no pattern, [Fit.Parameters]. A pattern is a whole name, a base name, a
// base with indices that may be * or ranges (theta[1:5], Omega[2,*]), a name
// with * for any text (sd_*), or several of these with commas between them.
// The caller may change the slice.
func (f *Fit) Select(patterns ...string) ([]Variable, error) {
	selected, err := f.index.Select(patterns...)
	if errors.Is(err, ErrUnknownVariable) {
		if len(patterns) == 1 && f.asks(patterns[0]) {
			return f.asked().Select(patterns...)
		}
		// One whole array, which every check asks for, needs no index of all the others.
		if a, column, ok := f.computed(patterns[0]); ok && len(patterns) == 1 {
			return a.appendElements(nil, column, 0, a.Length), nil
		}
		return f.full().Select(patterns...)
	}
	if len(selected) == 0 {
		return f.Parameters(), nil
	}
	return selected, err
}

// Request returns what the fit was made from, without a name. Change it and
// pass it to [Workspace.Fit] or [Workspace.Submit] for a rerun.
func (f *Fit) Request(ctx context.Context) (Request, error) { return f.request(ctx) }

// Program returns the text of the fit's Stan program, which for a formula is
// the generated one. It is empty if there is none.
func (f *Fit) Program(ctx context.Context) (string, error) {
	return Memo(f.Whole(), "program", func() (string, error) {
		if f.ws == nil {
			r, err := f.request(ctx)
			return string(r.Program.Content), err
		}
		kind := store.Input
		if f.Formula != nil {
			kind = store.Output
		}
		text, err := f.ws.optional(ctx, f.ID, kind, programEntry)
		return string(text), err
	})
}

// Data returns the data that the fit's Stan program was given.
func (f *Fit) Data(ctx context.Context) (data.Set, error) {
	return Memo(f.Whole(), "data", func() (data.Set, error) {
		set, err := f.readData(ctx)
		if err != nil {
			return nil, fmt.Errorf("read the data of fit %q: %w", f.Name, err)
		}
		return set, nil
	})
}

func (f *Fit) readData(ctx context.Context) (data.Set, error) {
	if f.Formula != nil {
		m, err := f.regression(ctx)
		if err != nil {
			return nil, err
		}
		return m.Data(m.Fitted), nil
	}
	r, err := f.fittedRequest(ctx)
	if err != nil {
		return nil, err
	}
	return requestData(ctx, r)
}
