package regress

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/dist"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/model/table"
)

func singleDraw(values []float64) [][]float64 { return slices.Collect(slices.Chunk(values, 1)) }

// SimulatedRows returns the fitted rows with responses drawn from the model, given a value for each of Parameters. Responses
// stay missing where they were, and values gets what was drawn there. It refuses a draw that the family cannot take, as one that has rounded to 0.
func (m *Model) SimulatedRows(ctx context.Context, values []float64, rng *rand.Rand) (*Rows, error) {
	if m.Counts() != nil {
		return nil, ErrTooManyCases
	}
	order, err := m.causalOrder()
	if err != nil {
		return nil, err
	}
	s := &simulation{Posterior: m.Posterior(singleDraw(values)), rows: m.Fitted.WithResponse(nil), seed: rng.Uint64(), columns: map[int]*table.Column{}}
	if err := s.drawNoise(ctx, rng); err != nil {
		return nil, err
	}
	drawn := make([][]float64, len(m.Responses))
	for _, r := range order {
		drawn[r.index], err = s.draw(ctx, r)
		if err == nil {
			err = s.set(r, drawn[r.index])
		}
		if err != nil {
			return nil, err
		}
	}
	for _, r := range m.Responses {
		if c := r.imputation; c != nil {
			for i, row := range c.rows {
				values[c.values[i].index], drawn[r.index][row] = drawn[r.index][row], math.NaN()
			}
			if err := s.set(r, drawn[r.index]); err != nil {
				return nil, err
			}
		}
		if err := r.check(s.rows); err != nil {
			return nil, fmt.Errorf("the simulated response is too extreme: %w", err)
		}
	}
	return s.rows, nil
}

// causalOrder lists the responses, each after those that it is predicted from.
func (m *Model) causalOrder() (order []*Response, err error) {
	for range m.Responses {
		next := slices.IndexFunc(m.Responses, func(r *Response) bool {
			return !slices.Contains(order, r) && !slices.ContainsFunc(m.Design.Uses(r.index), func(i int) bool { return !slices.Contains(order, m.Responses[i]) })
		})
		if next < 0 {
			return nil, errCircular
		}
		order = append(order, m.Responses[next])
	}
	return order, nil
}

// simulation draws the responses of the fitted rows, one after another.
type simulation struct {
	*Posterior
	rows *Rows
	seed uint64
	// columns are the responses so far that are predictors too, and noise each row's correlated residuals.
	columns map[int]*table.Column
	noise   [][]float64
}

func (s *simulation) drawNoise(ctx context.Context, rng *rand.Rand) error {
	if s.rescor == nil {
		return nil
	}
	p := s.Predictor(ctx, s.rows, rng.Uint64())
	for row := range s.rows.Len() {
		s.noise = append(s.noise, make([]float64, len(s.Responses)))
		if err := p.compute(task{s.Response, "noise", 0}, s.rescor.noise, row, s.noise[row]); err != nil {
			return err
		}
	}
	return nil
}

func (s *simulation) draw(ctx context.Context, r *Response) (y []float64, err error) {
	p := s.Predictor(ctx, s.rows, s.seed)
	if s.ar != nil {
		p.before = s.ar.predecessors(s.rows, nil)
	}
	y = make([]float64, s.rows.Len())
	for _, row := range s.rows.TimeOrder() {
		if s.noise == nil {
			err = p.replicateOf(r, row, y[row:row+1])
		} else {
			p.time = s.noise[row][r.index] // the one input that a query sets
			err = p.evaluate(r, "{mu} + {sigma} * {time}", row, y[row:row+1])
		}
		if err != nil {
			return nil, err
		}
	}
	return y, nil
}

// set gives the rows a response, also as a predictor of the others.
func (s *simulation) set(r *Response, y []float64) (err error) {
	s.rows = s.rows.with(r.index, y)
	if slices.ContainsFunc(s.Responses, func(other *Response) bool { return slices.Contains(s.Design.Uses(other.index), r.index) }) {
		s.columns[r.index] = r.asGiven(s.rows.Observed[r.index]).Values
		s.rows.frame, err = s.Design.Refill(s.columns)
	}
	return err
}

// SimulatedTable returns the table and the formula that give rows from [Model.SimulatedRows].
func (m *Model) SimulatedTable(rows *Rows) (*table.Table, string) {
	var responses []formula.Simulated
	for i, r := range m.Responses {
		responses = append(responses, r.asGiven(rows.Observed[i]))
	}
	return m.Design.WithResponses(responses, m.counted)
}

// DrawPrior draws a value for each of Parameters from the priors.
func (m *Model) DrawPrior(rng *rand.Rand) ([]float64, error) { return m.CompleteDraw(nil, rng) }

// CompleteDraw is DrawPrior with some parameters fixed, by name. Where a link lets
// a mean leave its range, the prior is that of the draws in which no fitted row's does.
func (m *Model) CompleteDraw(known map[string]float64, rng *rand.Rand) ([]float64, error) {
	const tries = 20_000
	for range tries {
		d := &priorDraw{known: known, values: make([]float64, len(m.Parameters)), rng: rng}
		if err := graph.Evaluate(graph.Env{Rand: rng}, func(b *graph.Builder) { d.drawAll(m, b) }); err != nil {
			return nil, err
		}
		valid, err := m.completeRows(d)
		if valid || err != nil {
			return d.values, err
		}
	}
	return nil, fmt.Errorf("with the %s link, the priors almost never give every row a possible mean; give narrower ones, or use the family's usual link", m.Link)
}

// allowed is the range of a mean's linear predictor in which the mean is possible.
func (p *part) allowed() (lower, upper float64) {
	switch usual := p.response.Family.Links[0]; {
	case usual == "log" && (p.link == identity || p.link == "inverse"):
		return 0, infinity
	case usual == "logit" && p.link == "log":
		return -infinity, 0
	case usual == "logit" && p.link == identity:
		return 0, 1
	}
	return -infinity, infinity
}

// completeRows draws the missing values from their models, and reports whether every row has a possible mean.
func (m *Model) completeRows(d *priorDraw) (valid bool, err error) {
	var p *Predictor
	predictor := func() *Predictor {
		if p == nil { // a copy of the fitted rows has no estimates of its missing values
			rows := *m.Fitted
			p = m.Posterior(singleDraw(d.values)).marginalPredictor(context.Background(), &rows, d.rng.Uint64(), FittedGroups)
		}
		return p
	}
	eta := make([]float64, 1)
	for _, r := range m.Responses {
		lower, upper := r.means[0].allowed()
		for row := 0; row < m.Fitted.Len() && (lower == 0 || upper == 0); row++ {
			if err := predictor().evaluate(r, r.means[0].binding().code, row, eta); err != nil || !(eta[0] > lower && eta[0] < upper) {
				return false, err
			}
		}
		for i := 0; r.imputation != nil && i < len(r.imputation.rows); i++ {
			if err := predictor().uncensored(r, r.imputation.rows[i], eta); err != nil {
				return false, err
			}
			d.set(r.imputation.values[i:i+1], eta)
		}
	}
	return true, nil
}

// priorDraw is a draw from the priors, under way.
type priorDraw struct {
	b      *graph.Builder
	rng    *rand.Rand
	known  map[string]float64
	values []float64
}

func (d *priorDraw) drawAll(m *Model, b *graph.Builder) {
	d.b = b
	for _, p := range m.Parameters {
		if x, given := d.known[p.Name]; given {
			d.values[p.index] = x
		} else if p.Prior.own() && p.Class != Spread && (p.Class != Effect || !p.Prior.flat()) {
			d.values[p.index] = drawWithin(b, p)
		}
	}
	for _, c := range m.components {
		c.draw(d)
	}
}

func (d *priorDraw) check(err error) {
	if err != nil {
		d.b.Abort(err)
	}
}

func (d *priorDraw) get(parameters []*Parameter) []float64 { return valuesOf(parameters, d.values) }

// set changes the parameters that are not fixed.
func (d *priorDraw) set(parameters []*Parameter, values []float64) {
	for i, p := range parameters {
		if !d.isKnown(p) {
			d.values[p.index] = values[i]
		}
	}
}

// drawWithin draws from a parameter's own prior, within its bounds.
func drawWithin(b *graph.Builder, p *Parameter) float64 {
	const tries = 100_000
	prior := p.Prior
	if !prior.proper() {
		b.Abort(fmt.Errorf("%s has a flat prior, which cannot be drawn from; give it a value or a proper prior", p.Name))
	}
	if prior.flat() {
		prior.Distribution, prior.Arguments = "uniform", []float64{prior.Lower, prior.Upper}
	}
	for range tries {
		x := dist.Lookup(prior.Distribution).Rand(b, 1, singles(graph.Consts(prior.Arguments))...)[0].Float()
		if x > prior.Lower && x < prior.Upper {
			return x
		}
	}
	b.Abort(fmt.Errorf("the prior of %s, %s, has almost no mass within its bounds", p.Name, prior))
	return 0
}

func (d *priorDraw) isKnown(p *Parameter) bool {
	_, given := d.known[p.Name]
	return given
}
