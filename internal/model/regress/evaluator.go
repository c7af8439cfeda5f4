package regress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/table"
)

// Quantity is something about a response that has a value in each row and draw.
type Quantity int

// The quantities.
const (
	OfMean       Quantity = iota // as [Predictor.Expected] has it, but per trial
	OfLatent                     // the mean of all trials, before any censoring or truncation
	OfCategories                 // the probability of each category
	OfParameter                  // a parameter of the family or of the curve
	OfLink                       // the same on the scale of its link
	OfSurvival                   // the chance of exceeding each time
	OfReplicate                  // a new observation, coded as [Observed.Values] is
)

// Groups says which effects rows get from the group terms.
type Groups int

// The choices.
const (
	FittedGroups Groups = iota // a fitted level's own, drawn ones for a new level, and 0 without the column
	NoGroups                   // 0
	NewGroups                  // drawn for each level, or for one group if rows lack the column
)

// Query asks for a quantity.
type Query struct {
	Of Quantity
	// Response is a [Response.Name], or empty for the first. Parameter is one of its [Response.ParameterNames], or empty for the mean.
	Response, Parameter string
	Times               []float64
	Groups              Groups
	// Without names columns. The terms whose groups come from them have effects of 0.
	Without []string
	// InSeries carries the errors of ar() from row to row, so rows must be evaluated in their [Rows.TimeOrder].
	// Otherwise a row carries none, and they can come in any order.
	InSeries bool
	// Seed fixes the effects of new groups, by their names, and a row's random draws, by its position.
	Seed uint64
}

// Evaluator answers a query for one row at a time.
// Each goroutine needs its own. Making one is cheap once the posterior has compiled the query.
type Evaluator struct {
	// Outputs is the number of values for each draw: one for each category or time, and otherwise 1.
	Outputs int

	p   *Predictor
	row func(row int, out [][]float64) error
}

// Row sets out[k][s] to output k of a row in draw s.
func (e *Evaluator) Row(row int, out [][]float64) error { return e.row(row, out) }

// FindResponse returns the response that has a name, or the first for none.
func (m *Model) FindResponse(name string) (*Response, error) {
	var names []string
	for _, r := range m.Responses {
		if name == "" || name == r.Name {
			return r, nil
		}
		names = append(names, r.Name)
	}
	return nil, fmt.Errorf("the model has no response %q, only %s", name, table.Quote(names))
}

// Families words the family and link of each response, with the links of any other parameters that have a formula.
func (m *Model) Families() (phrases []string) {
	for _, r := range m.Responses {
		phrase := fmt.Sprintf("the %s family and the %s link", r.Family.Name, r.Link)
		for _, p := range r.ownParts {
			if p.role == familyRole && p.linear != nil {
				phrase += fmt.Sprintf(" (%s for %s)", p.link, p.name)
			}
		}
		if len(m.Responses) > 1 {
			phrase += " for " + r.Name
		}
		phrases = append(phrases, strings.ReplaceAll(phrase, ") (", ", "))
	}
	return phrases
}

// Owners says whose coefficients begin with each prefix: a response's, a category's, or those of a parameter such as sigma.
func (m *Model) Owners() map[string]string {
	owners := map[string]string{}
	for _, r := range m.Responses {
		for _, p := range r.ownParts {
			var words []string
			if len(m.Responses) > 1 {
				words = append(words, r.Name)
			}
			if k := slices.Index(r.means, p); k < 0 {
				words = append(words, p.name)
			} else if r.Nominal() {
				words = append(words, r.Categories[k+1])
			}
			if p.linear != nil && p.prefix != "" {
				owners[p.prefix] = strings.Join(words, ", ")
			}
		}
	}
	return owners
}

func (r *Response) categoryCount() int {
	if r.Family.values.categories == twoCategories {
		return 2
	}
	return len(r.Categories)
}

// Evaluator prepares a query about some rows.
func (p *Posterior) Evaluator(ctx context.Context, rows *Rows, q Query) (*Evaluator, error) {
	r, err := p.FindResponse(q.Response)
	if err != nil {
		return nil, err
	}
	e := &Evaluator{Outputs: 1, p: p.marginalPredictor(ctx, rows, q.Seed, q.Groups)}
	for _, g := range p.groups {
		e.p.without[g.index] = e.p.without[g.index] || g.uses(q.Without)
	}
	// A series that is an average or a new one has no errors to carry.
	series := p.Design.Series
	if q.InSeries && p.ar != nil && (series == nil || q.Groups == FittedGroups && !slices.Contains(q.Without, series.Name)) {
		e.p.before = p.ar.predecessors(rows, p.Fitted)
	}
	switch q.Of {
	case OfMean:
		e.askMean(r)
	case OfLatent:
		e.row = func(row int, out [][]float64) error { return e.p.evaluate(r, r.latentMean(), row, out[0]) }
	case OfCategories:
		err = e.askCategories(r)
	case OfParameter, OfLink:
		err = e.askParameter(r, q)
	case OfSurvival:
		err = e.askSurvival(r, q.Times)
	default:
		e.row = func(row int, out [][]float64) error { return e.p.replicateOf(r, row, out[0]) }
	}
	return e, err
}

func (e *Evaluator) askMean(r *Response) {
	o := e.p.rows.Observed[r.index]
	e.row = func(row int, out [][]float64) error {
		if r.Family.values.hasTrials && (!r.bounded(o) || at(o.trials, row, 1) == 0) {
			return e.p.evaluate(r, "{mu}", row, out[0])
		}
		err := e.p.expectedOf(r, row, out[0])
		if o.trials != nil {
			vec.Affine(out[0], out[0], 1/o.trials[row], 0)
		}
		return err
	}
}

func (e *Evaluator) askCategories(r *Response) error {
	e.Outputs = r.categoryCount()
	if e.Outputs == 0 {
		return fmt.Errorf("%s has no categories under the %s family", r.Name, r.Family.Name)
	}
	all := make([]float64, e.Outputs*e.p.Size)
	e.row = func(row int, out [][]float64) error {
		err := e.p.shares(r, row, all)
		for k := range e.Outputs {
			copy(out[k], all[k*e.p.Size:][:e.p.Size])
		}
		return err
	}
	return nil
}

func (e *Evaluator) askParameter(r *Response, q Query) error {
	of := r.part(cmp.Or(q.Parameter, r.means[0].name))
	if of == nil {
		return fmt.Errorf("the model of %s has no parameter %q, only %s", r.Name, q.Parameter, table.Quote(r.ParameterNames()))
	}
	code := of.binding().on(identity)
	switch {
	case of.linear != nil && (q.Of == OfLink || r.Nominal()): // as in brms, a category's parameter is its log odds against the first
		code = of.binding().code
	case q.Of == OfLink:
		return fmt.Errorf("%s has no formula, and so no link", of.name)
	}
	e.row = func(row int, out [][]float64) error { return e.p.evaluate(r, code, row, out[0]) }
	return nil
}

func (e *Evaluator) askSurvival(r *Response, times []float64) error {
	switch {
	case !r.Lifetime() || r.Discrete():
		return fmt.Errorf("survival needs a time to an event, in one of the families %s", familiesThat(func(f *Family) bool { return f.lifetime }))
	case len(times) == 0 || slices.ContainsFunc(times, func(t float64) bool { return !fromZero.valid(t) }):
		return errors.New("survival needs times from 0 up")
	}
	e.Outputs = len(times)
	template := "exp(" + r.distribution().at("lccdf", "{time}") + ")"
	e.row = func(row int, out [][]float64) error {
		for k, time := range times {
			e.p.time = time
			if time == 0 && r.Family.values.least == 0 {
				vec.Fill(out[k], 1)
			} else if err := e.p.evaluate(r, template, row, out[k]); err != nil {
				return err
			}
		}
		return nil
	}
	return nil
}
