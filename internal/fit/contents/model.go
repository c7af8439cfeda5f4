package contents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/storage/entry"
)

// Analysis reads the fit's own program. It is nil if there is none or, as may be
// for an imported fit, if it does not compile.
func (f *Fit) Analysis(ctx context.Context) *flow.Model {
	if f.Formula != nil {
		return nil // its lines are not the user's to change
	}
	r, err := f.Source(ctx)
	if err != nil {
		return nil
	}
	program, err := r.Compile()
	if err != nil {
		return nil
	}
	return flow.Analyze(program.Tree)
}

// Program is described with the public Fit.
func (f *Fit) Program(ctx context.Context) (string, error) {
	return Memo(f.Whole(), "program", func() (string, error) {
		kind := entry.Input
		if f.Formula != nil {
			kind = entry.Output
		}
		text, err := f.Keeper.Get(ctx, kind, ProgramEntry)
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
		m, err := f.Regression(ctx)
		if err != nil {
			return nil, err
		}
		return m.Data(m.Fitted), nil
	}
	r, err := f.Source(ctx)
	if err != nil {
		return nil, err
	}
	return r.ReadData()
}

// ErrNoFormula is matched by the error of asking another kind of fit for what only a formula fit has.
var ErrNoFormula = errors.New("this needs a fit of a formula")

// Regression returns the model of a formula fit.
func (f *Fit) Regression(ctx context.Context) (*regress.Model, error) {
	if f.Formula == nil {
		return nil, fmt.Errorf("%w, and %q is not one", ErrNoFormula, f.Name)
	}
	return Memo(f.Whole(), "regression", func() (*regress.Model, error) {
		r, err := f.Source(ctx)
		if err != nil {
			return nil, err
		}
		return r.Regression()
	})
}

// Posterior returns the model with its draws, one chain after another.
func (f *Fit) Posterior(ctx context.Context) (*regress.Posterior, error) {
	return Memo(f, "posterior", func() (*regress.Posterior, error) {
		m, err := f.Regression(ctx)
		if err == nil {
			err = f.NeedDraws()
		}
		if err != nil {
			return nil, err
		}
		pooled, err := f.Pooled(ctx, draws.Names(target.ReportedVariables(m, nil)))
		if err != nil {
			return nil, err
		}
		return m.Posterior(pooled), nil
	})
}

// ByChain splits draws that lie one chain after another.
func (f *Fit) ByChain(pooled []float64) [][]float64 {
	return slices.AppendSeq(make([][]float64, 0, f.Chains()), slices.Chunk(pooled, f.Length()))
}

// formulaDraws computes count elements, from first on, of an array that the
// translation offered on demand, as values[element][chain][draw]. The same
// element has the same draws in every call. They may go into room.
func formulaDraws(ctx context.Context, f *Fit, name string, first, count int, room []float64) ([][][]float64, error) {
	pool, err := Memo(f, "predictors", func() (*regress.Pool, error) {
		posterior, err := f.Posterior(ctx)
		if err != nil {
			return nil, err
		}
		return posterior.Pool(f.Seed), nil
	})
	if err != nil {
		return nil, err
	}
	rows, err := pool.Draws(ctx, name, first, count, room)
	return lists.Map(rows, f.ByChain), err
}

// ParametersNamed finds the stored variables of the model's parameters.
func (f *Fit) ParametersNamed(names []string) ([]draws.Variable, error) {
	variables := make([]draws.Variable, len(names))
	for i, name := range names {
		var ok bool
		variables[i], ok = f.index.Lookup(name)
		if !ok {
			return nil, fmt.Errorf("%q has no draws of its model's parameter %s", f.Name, name)
		}
	}
	return variables, nil
}

// Pooled returns the draws of each named variable, chain after chain.
func (f *Fit) Pooled(ctx context.Context, names []string) ([][]float64, error) {
	variables, err := f.ParametersNamed(names)
	if err != nil {
		return nil, err
	}
	columns := make([][]float64, len(names))
	return columns, f.Scan(ctx, variables, func(i int, chains [][]float64) error {
		columns[i] = slices.Concat(chains...)
		return nil
	})
}

// Source returns the very model and data that were fitted.
//
// A fit keeps its table and formula as they were typed, and reads them again whenever it is
// opened. Format 1 read both by other rules and had other default priors, so its requests are
// restated here. A rerun starts from the request instead, and gets today's.
func (f *Fit) Source(ctx context.Context) (*target.Source, error) {
	s := &target.Source{Seed: f.Seed}
	err := f.ReadRequest(ctx, s, &s.Program.Content, &s.Data.Content, &s.Init.Content, nil)
	s.Formula, s.ReleasedData = f.Restate(cmp.Or(s.Formula, f.Formula)), s.ReleasedData || f.Released
	return s, err
}

// Restate returns the formula that means today what the fit's meant when it was fitted.
func (f *Fit) Restate(formula *target.Formula) *target.Formula {
	if formula == nil || !f.Released {
		return formula
	}
	restated := *formula
	restated.Released, restated.Family = true, strings.ToLower(formula.Family)
	if len(f.Priors) > 0 {
		restated.Priors = lists.Map(f.Priors, func(p regress.Statement) string { return p.Name + " ~ " + p.Prior })
	}
	return &restated
}
