package estimate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/mixwell/mixwell/internal/base/lazy"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/model/formula"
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
	// Point marks an optimum, whose draws have no spread.
	Point bool

	// Response is one of Responses. Expected names its expected value, or is empty if it has none that means much.
	Response, Expected string
	// Name is Response without any function that only orders its levels.
	Name string
	// Parameters are what [Spec.Parameter] can name.
	Responses, Parameters []string
	// Categories are those of an ordinal or categorical response. Proportion marks a yes/no or binomial one.
	Categories          []string
	Ordered, Proportion bool
	// Bounded means that predictions are censored or truncated.
	Bounded bool
	// Observed is the response in each of Rows, per trial. Trials and Errors, its known standard errors, may be nil.
	Observed, Trials, Errors []float64
	// Times is set for a response that can be a time to an event, which the model describes up to
	// Horizon. Followed is set if the formula or the family says that it is one.
	Times    *Input
	Horizon  float64
	Followed []FollowUp
	// Untimed means that some events are censored from the left or in an interval, which Kaplan–Meier cannot take.
	Untimed bool
	// Serial means that the errors are autocorrelated, in the order of serialTime or else of the rows.
	Serial     bool
	serialTime string

	posterior *regress.Posterior
	response  *regress.Response
	seed      uint64
	known     *sync.Map // the name of an input to its *Input
}

// NewModel describes the response that has a name; by default the first. The seed fixes the effects of new groups.
func NewModel(p *regress.Posterior, response string, seed uint64, point bool) (*Model, error) {
	d := p.Design
	m := &Model{
		Table: d.Bound(), Rows: d.Rows, Weights: d.Weights, Predictors: d.Predictors, Draws: p.Size, Point: point, Serial: d.Lags > 0,
		posterior: p, seed: seed, known: &sync.Map{},
	}
	m.Inputs, m.Grouping = d.Inputs()
	for _, name := range m.Inputs {
		if d.Time != nil && slices.Equal(table.Pick(m.Table.Column(name).Numbers, m.Rows), d.Time) {
			m.serialTime = name
		}
	}
	for _, r := range p.Responses {
		m.Responses = append(m.Responses, r.Name)
	}
	at := slices.Index(m.Responses, cmp.Or(response, m.Responses[0]))
	if at < 0 {
		return nil, unknown("the model", "response", response, m.Responses)
	}
	r, observed := p.Responses[at], p.Fitted.Observed[at]
	m.response, m.Bounded = r, p.Bounded(r)
	m.describe(r, observed)
	if r.Lifetime() && !r.Discrete() {
		m.describeTimes(r, observed, d.Responses[at])
	}
	return m, nil
}

var asFactor = lazy.Regexp("^(?:(?:factor|ordered|relevel)\\()+(`[^`]+`|[^,()]+)[,)].*")

// Unordered returns the column of a response such as factor(grade, levels = ...), and any other response as it is.
func Unordered(response string) string { return asFactor().ReplaceAllString(response, "$1") }

func (m *Model) describe(r *regress.Response, o *regress.Observed) {
	name := Unordered(r.Name)
	m.Response, m.Name, m.Expected, m.Parameters = r.Name, name, "expected "+name, r.ParameterNames()
	if !r.Nominal() { // which has one for each category
		m.Parameters = append(m.Parameters, Link)
	}
	m.Observed, m.Trials, m.Errors = slices.Clone(o.Values()), o.Trials(), o.StandardErrors()
	m.Proportion = m.Trials != nil || r.Family.Name == "bernoulli"
	for i, n := range m.Trials {
		m.Observed[i] /= max(n, 1)
	}
	switch {
	case r.Nominal():
		m.Expected, m.Categories, m.Observed = "probability of each category of "+name, r.Categories, nil
	case r.Ordinal():
		m.Expected, m.Categories, m.Ordered, m.Parameters = "probability of each category of "+name, r.Categories, true, append(m.Parameters, Mean)
		scores := r.CategoryValues()
		for i, category := range m.Observed {
			m.Observed[i] = scores[int(category)-1]
		}
	case m.Trials != nil:
		m.Expected = "probability of success"
	case r.Categories != nil:
		m.Expected = "probability that " + name + " is " + r.Categories[1]
	case m.Proportion:
		m.Expected = "probability of " + name
	}
}

func (m *Model) describeTimes(r *regress.Response, o *regress.Observed, design *formula.Response) {
	sorted := slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(o.Values()), math.IsNaN)))
	m.Times, m.Horizon = &Input{Column: &table.Column{Name: r.Name, Kind: table.Number}, Sorted: sorted}, math.Inf(1)
	if r.Family.Name == "cox" { // whose baseline hazard ends with the follow-up
		m.Expected, m.Horizon = "", sorted[len(sorted)-1]
	}
	if !design.Survival && design.Censored == nil && !slices.Contains([]string{"cox", "weibull", "exponential"}, r.Family.Name) {
		return
	}
	for i, time := range o.Values() {
		row := FollowUp{Time: time, Event: o.Side(i) != formula.RightCensored}
		if o.Entry() != nil {
			row.Entry = o.Entry()[i]
		}
		m.Followed, m.Untimed = append(m.Followed, row), m.Untimed || row.Event && o.Side(i) != formula.NotCensored
	}
}

// OnlyGroups reports whether a column names groups, and is no predictor besides.
func (m *Model) OnlyGroups(name string) bool {
	return slices.Contains(m.Grouping, name) && !slices.Contains(m.Predictors, name)
}

// accepts reports whether the formula has a value for the rows.
func (m *Model) accepts(t *table.Table) bool {
	_, err := m.posterior.NewRows(t)
	return err == nil
}

// levels lists the values of a discrete column in the formula's order, which may not be the table's, as under relevel().
// Under treatment contrasts that is the order of the model matrix's columns, after the reference: the one level
// that has 0 wherever the levels differ. Without such a reference, the order is the table's.
func (m *Model) levels(in *Input) (levels []Value, referenced bool) {
	const mostSearched = 100
	levels = lists.Map(in.Distinct, in.At)
	if len(levels) > mostSearched || m.OnlyGroups(in.Name) || in.onScale() && !in.OnlySeen() {
		return levels, false
	}
	t := overwritten(m.Table, m.Inputs, slices.Repeat(m.Rows[:1], len(levels)), nil)
	t.Columns[slices.Index(t.Names(), in.Name)] = in.Subset(lists.Map(levels, func(level Value) int {
		return m.Rows[slices.IndexFunc(m.Rows, func(row int) bool { return in.Of(row) == level })]
	}))
	frame, err := m.posterior.Design.Apply(t)
	if err != nil || len(frame.Rows) < len(levels) {
		return levels, false
	}
	var columns [][]float64
	for _, response := range frame.Responses {
		for _, part := range response.Parts {
			columns = append(columns, part.Matrix.Columns...)
		}
	}
	first := map[Value]int{}
	for i, level := range levels {
		first[level] = slices.IndexFunc(columns, func(c []float64) bool { return c[i] != 0 && slices.Min(c) != slices.Max(c) })
	}
	ordered := slices.SortedStableFunc(slices.Values(levels), func(a, b Value) int { return first[a] - first[b] })
	if len(levels) < 2 || first[ordered[0]] >= 0 || first[ordered[1]] < 0 {
		return levels, false
	}
	return ordered, true
}

// References returns the level with which the coefficients compare the others, for each predictor that has one.
func (m *Model) References() (references []Value) {
	for _, name := range m.Predictors {
		if m.Table.Column(name).Kind == table.Number && slices.Contains(m.posterior.Design.Terms, name) {
			continue // a plain number, which need not be sorted to find that out
		}
		in, err := m.Input(name)
		if err != nil || !m.Discrete(in) {
			continue
		}
		levels, referenced := in.ordered()
		if referenced {
			references = append(references, levels[0])
		}
	}
	return references
}

// thinned returns the model with just n of its draws.
func (m *Model) thinned(n int) *Model {
	few := *m
	few.posterior = m.posterior.Thinned(n)
	few.Draws = few.posterior.Size
	return &few
}

// evaluate passes the draws of each row's outputs to visit, and returns what the model remarks on the rows.
// fitted is as [regress.Rows.Revisits].
func (m *Model) evaluate(ctx context.Context, t *table.Table, fitted []int, q regress.Query, visit func(row int, values [][]float64)) ([]string, error) {
	rows, err := m.posterior.NewRows(t)
	if err != nil {
		return nil, err
	}
	if rows.Len() < t.Rows {
		return nil, fmt.Errorf("the formula has no value for some of the rows, so they cannot be averaged. %s", strings.Join(rows.Notes, " "))
	}
	rows.Revisits = fitted
	return rows.Notes, m.eachRow(ctx, rows, lists.Indices(rows.Len()), visit, q)
}

// eachRow evaluates some of the rows in turn. The outputs of the queries come one after another.
func (m *Model) eachRow(ctx context.Context, rows *regress.Rows, order []int, visit func(row int, values [][]float64), queries ...regress.Query) (err error) {
	evaluators, outputs := make([]*regress.Evaluator, len(queries)), 0
	for i, q := range queries {
		q.Response, q.Seed = m.Response, m.seed
		evaluators[i], err = m.posterior.Evaluator(ctx, rows, q)
		if err != nil {
			return err
		}
		outputs += evaluators[i].Outputs
	}
	values := slices.Collect(slices.Chunk(make([]float64, outputs*m.Draws), m.Draws))
	for _, row := range order {
		rest := values
		for _, evaluator := range evaluators {
			if err := cmp.Or(ctx.Err(), evaluator.Row(row, rest)); err != nil {
				return err
			}
			rest = rest[evaluator.Outputs:]
		}
		visit(row, values)
	}
	return nil
}
