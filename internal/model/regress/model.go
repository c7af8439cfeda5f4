// Package regress turns a formula's design into a regression model: a readable
// Stan program with its data, the names of its results, and its predictions.
//
// A model has responses. Each has a [Family] and a part for each parameter of that
// family, or of its curve. A part is one number, or a link and a list of terms.
//
// A family is Stan code alone. The program that is fitted and the kernels that predict,
// score and simulate are put together from the same templates, and the engine runs both.
// A term adds its summand to the program, and says which draws a row weighs, and by what.
package regress

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/stan/data"
)

// Options are the choices that a formula leaves open. Empty ones are the defaults.
type Options struct {
	// Family and Link are for the responses to which the formula gives none.
	Family, Link string
	// Priors holds "flat", or statements such as "sigma ~ exponential(1)".
	Priors []string
	// Seen, if not nil, lists the only rows by whose response the default priors are scaled.
	Seen []int
}

// Model is a regression of one table. Its priors and centres are fixed by that
// table, so that its parameters mean the same for any rows. It is immutable.
type Model struct {
	Design *formula.Design
	// Response is the first of Responses, and most models' only one.
	*Response
	Responses []*Response
	// Parameters are what a fit reports, in order.
	Parameters []*Parameter
	Fitted     *Rows
	// Aliased are the columns of the model matrices that got no coefficient.
	Aliased []string
	// Notes say what was dropped or assumed, and Warnings what may make the fit unsound.
	Notes, Warnings []string

	// parts are those of all responses, each after any that it uses.
	parts      []*part
	components []component
	groups     []*group
	ar         *autoregression
	rescor     *residualCorrelation
	// variables are what a kernel can read, by their names in the program, and library the functions that it can call.
	variables map[string]*variable
	library   []string
	// routines holds the compiled code of rows, by its text.
	routines sync.Map

	names namer
	taken map[string]bool
	// counted means that the weights count cases. Other weights are multiplied by weightFactor.
	counted      bool
	weightFactor float64
}

// component is a set of parameters that the program declares together.
type component interface {
	// write adds its declarations and priors to the program, and data what those need for some rows.
	write(w *writer)
	data(set data.Set, r *Rows)
	// draw completes a draw from the prior, in which the parameters with a prior of their own have values.
	draw(d *priorDraw)
	// logPrior returns the log density of the priors that its parameters share. It changes
	// values to what their own priors are for, such as an intercept at the predictors' means.
	logPrior(values []float64) (float64, error)
}

// independent is embedded by a component whose parameters all have a prior of their own.
type independent struct{}

func (independent) draw(*priorDraw)                     {}
func (independent) logPrior([]float64) (float64, error) { return 0, nil }

// A settler is a component whose form depends on the priors that the user gave.
type settler interface{ settle(m *Model) error }

// A defaulter is a component whose default priors depend on the data, or on those of the parts.
type defaulter interface{ setDefaults(m *Model, seen []int) }

func (m *Model) note(format string, args ...any) {
	m.Notes = append(m.Notes, fmt.Sprintf(format, args...))
}

// New builds the model of a design, or says why there can be none.
func New(design *formula.Design, options Options) (*Model, error) {
	m := &Model{Design: design, Notes: slices.Clone(design.Notes), variables: map[string]*variable{}, names: namer{}, taken: map[string]bool{}}
	for _, step := range []func() error{
		m.readWeights,
		func() error { return m.readResponses(options) },
		m.addParts,
		func() error { return m.applyPriors(options.Priors) },
		m.settle,
		func() error { return m.setDefaults(options.Seen) },
		m.checkProper,
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m *Model) addParts() error {
	if err := m.decideRescor(); err != nil {
		return err
	}
	for _, r := range m.Responses {
		if err := m.addPartsOf(r); err != nil {
			return err
		}
	}
	for _, add := range []func() error{m.addAutoregression, m.addRescor, m.addGroups, m.addLatentTerms} {
		if err := add(); err != nil {
			return err
		}
	}
	if len(m.Parameters) == 0 {
		return errors.New("the formula leaves nothing to estimate; give it an intercept or a predictor")
	}
	return nil
}

func (m *Model) settle() error {
	for _, c := range m.components {
		if s, ok := c.(settler); ok {
			if err := s.settle(m); err != nil {
				return err
			}
		}
	}
	return nil
}

// Data is what the program needs to fit the given rows, which must have their
// responses. The first response is always there as y.
func (m *Model) Data(r *Rows) data.Set {
	set := data.Set{"N": data.Int(r.Len())}
	if r.weights != nil {
		set["weight"] = vectorValue(r.weights, false)
	}
	for _, response := range m.Responses {
		for _, field := range response.fields(r.Observed[response.index]) {
			if field.values != nil {
				set[field.name] = vectorValue(field.values, field.integer)
			}
		}
	}
	given := *r
	given.summarized = m.summarizes()
	for _, c := range m.components {
		c.data(set, &given)
	}
	if given.summarized {
		m.summarize(set, r)
	}
	return set
}

func vectorValue(x []float64, integer bool) data.Value {
	return data.Value{Dims: []int{len(x)}, Reals: x, Integer: integer}
}

func matrixValue(rows int, columns [][]float64) data.Value {
	v := data.Value{Dims: []int{rows, len(columns)}, Reals: make([]float64, rows*len(columns))}
	for j, column := range columns {
		for i, x := range column {
			v.Reals[i*len(columns)+j] = x
		}
	}
	return v
}

// AdaptDelta is the least target acceptance rate that suits the model. Few groups leave a
// scale with a long tail, and separation leaves a coefficient with a wall on one side. Both take smaller steps.
func (m *Model) AdaptDelta() float64 {
	const usual, careful, cautious = 0.8, 0.9, 0.99
	const enoughGroups = 12 // for each effect
	target := usual
	for _, p := range m.parts {
		switch {
		case p.linear == nil:
		case m.separated(p):
			return cautious
		case len(p.smooths) > 0 || len(p.varying) > 0 || p.linear.horseshoe != nil:
			target = careful
		}
	}
	for _, g := range m.groups {
		if len(g.members) == 1 && len(g.levels) < enoughGroups*len(g.effects) {
			return cautious
		}
	}
	return target
}
