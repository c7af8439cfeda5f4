package estimate

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/model/table"
)

// Model is one response of a formula fit, as estimates and their figures need it. It is safe for concurrent use.
type Model struct {
	// Table is the one that was fitted, and Rows are those of it that were used. Weights are theirs, or nil.
	Table   *table.Table
	Rows    []int
	Weights []float64
	// Inputs are the columns that predictions read. Among them, Predictors are in the terms, and Grouping name groups.
	Inputs, Predictors, Grouping []string
	Draws                        int

	// Response is one of Responses. Expected names its expected value, or is empty if it has none that means much.
	Response, Expected string
	// Parameters are what [Spec.Parameter] can name.
	Responses, Parameters []string
	// Categories are those of an ordinal or categorical response. Proportion marks a yes/no or binomial one.
	Categories          []string
	Ordered, Proportion bool
	// Observed is the response in each of Rows, per trial. Trials and Errors, its known standard errors, may be nil.
	Observed, Trials, Errors []float64
	// Times and Followed are set for a time to an event, which the model describes up to Horizon.
	Times    *Input
	Followed []FollowUp
	Horizon  float64
	// Serial means that the errors are autocorrelated, in the order of serialTime or else of the rows.
	Serial     bool
	serialTime string

	posterior *regress.Posterior
	seed      uint64
	known     *sync.Map // the name of an input to its *Input
}

// NewModel describes the response that has a name; by default the first. The seed fixes the effects of new groups.
func NewModel(p *regress.Posterior, response string, seed uint64) (*Model, error) {
	d := p.Design
	m := &Model{
		Table: d.Bound(), Rows: d.Rows, Predictors: d.Predictors, Draws: p.Size, Response: d.ResponseName, Responses: []string{d.ResponseName},
		Expected: "expected " + d.ResponseName, Parameters: append(p.FamilyParameters(), Link), Serial: d.Lags > 0, Horizon: math.Inf(1),
		posterior: p, seed: seed, known: &sync.Map{},
	}
	if response != "" && response != m.Response {
		return nil, unknown("the model", "response", response, m.Responses)
	}
	m.Inputs, m.Grouping = d.Inputs()
	m.Observed, m.Trials, m.Weights = p.Recorded()
	m.Proportion = p.Family.Name == "bernoulli" || p.Family.Name == "binomial"
	switch {
	case p.Ordinal():
		m.Categories, m.Ordered, m.Parameters = p.Categories, true, append(m.Parameters, Mean)
		m.Expected = "probability of each category of " + m.Response
	case m.Trials != nil:
		m.Expected = "probability of success"
	case p.Categories != nil:
		m.Expected = "probability that " + m.Response + " is " + p.Categories[1]
	case m.Proportion:
		m.Expected = "probability of " + m.Response
	}
	for _, name := range m.Inputs {
		if d.Time != nil && slices.Equal(table.Pick(m.Table.Column(name).Numbers, m.Rows), d.Time) {
			m.serialTime = name
		}
	}
	return m, nil
}

// onlyGroups reports whether a column names groups, and is no predictor besides.
func (m *Model) onlyGroups(name string) bool {
	return slices.Contains(m.Grouping, name) && !slices.Contains(m.Predictors, name)
}

// accepts reports whether the formula has a value for the rows.
func (m *Model) accepts(t *table.Table) bool {
	_, err := m.posterior.NewRows(t)
	return err == nil
}

// thinned returns the model with just n of its draws.
func (m *Model) thinned(n int) *Model {
	few := *m
	few.posterior = m.posterior.Thinned(n)
	few.Draws = few.posterior.Size
	return &few
}

// evaluate passes the draws of each row's outputs to visit, and returns what the model remarks on the rows.
func (m *Model) evaluate(ctx context.Context, t *table.Table, q quantity, visit func(row int, values [][]float64)) ([]string, error) {
	return m.posterior.Evaluate(ctx, t, q.name, q.groups == None, q.groups == New, m.seed, visit)
}
