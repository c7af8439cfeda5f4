package regress

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Predictor computes, for one row at a time, a value for each draw of a
// posterior. Each goroutine needs its own; Clone makes one cheaply.
type Predictor struct {
	*Posterior
	rows *Rows
	seed uint64
	// before lists each row's predecessors under ar().
	before [][]place
	// typical sets every group effect to 0.
	typical bool

	env      graph.Env
	source   *rand.PCG
	machines map[quantity]graph.Machine
	in       []float64
	// simulated and forecast hold the drawn and the expected errors of rows whose response is unknown.
	simulated, forecast map[int][]float64
	fresh               map[[2]int][][]float64
	columns             [][]float64
	weights             []float64
}

// Predictor prepares predictions for rows. The seed and a row's position fix its
// random draws. Under ar(), a row is predicted from the rows before it, fitted or
// not; those without a response must have been replicated first, as in Rows.TimeOrder.
func (p *Posterior) Predictor(ctx context.Context, rows *Rows, seed uint64) *Predictor {
	first := &Predictor{Posterior: p, rows: rows, seed: seed}
	if p.ar != nil {
		first.before = p.predecessors(rows, p.Fitted)
	}
	return first.Clone(ctx)
}

// typicalPredictor predicts for a group whose effects are 0, and with no earlier errors to carry.
func (p *Posterior) typicalPredictor(ctx context.Context, rows *Rows, seed uint64) *Predictor {
	return (&Predictor{Posterior: p, rows: rows, seed: seed, before: make([][]place, rows.Len()), typical: true}).Clone(ctx)
}

// Clone returns a predictor of the same rows for another goroutine.
func (p *Predictor) Clone(ctx context.Context) *Predictor {
	source := rand.NewPCG(0, 0)
	return &Predictor{
		Posterior: p.Posterior, rows: p.rows, seed: p.seed, before: p.before, typical: p.typical,
		env: graph.Env{Context: ctx, Rand: rand.New(source)}, source: source, machines: map[quantity]graph.Machine{},
		in: make([]float64, p.inputCount()), simulated: map[int][]float64{}, forecast: map[int][]float64{}, fresh: map[[2]int][][]float64{},
	}
}

func (p *Predictor) addTerm(draws []float64, weight float64) {
	if weight != 0 {
		p.columns, p.weights = append(p.columns, draws), append(p.weights, weight)
	}
}

func (p *Predictor) beginLinear(l *linear, x predictors, row int) {
	p.columns, p.weights = p.columns[:0], p.weights[:0]
	if l.intercept != nil {
		p.addTerm(p.of(l.intercept), 1)
	}
	for j, c := range l.coefficients {
		p.addTerm(p.of(c), x.columns[j][row])
	}
}

// linearPredictor leaves out what ar() adds.
func (p *Predictor) linearPredictor(eta []float64, rows *Rows, row int) (err error) {
	p.beginLinear(p.mean, rows.mean, row)
	for t, g := range rows.groups {
		level, fitted := int(g.index[row]), len(p.groups[t].levels)
		for e := 0; e < len(g.effects) && !p.typical; e++ {
			if level < fitted {
				p.addTerm(p.of(p.groups[t].values[e*fitted+level]), g.effects[e][row])
				continue
			}
			key := [2]int{t, level}
			if p.fresh[key] == nil {
				if len(p.fresh) > 1000 {
					clear(p.fresh)
				}
				if p.fresh[key], err = p.newGroup(t, g.levels[level], p.seed); err != nil {
					return err
				}
			}
			p.addTerm(p.fresh[key][e], g.effects[e][row])
		}
	}
	vec.Combine(eta, nil, at(rows.mean.offset, row, 0), p.columns, p.weights)
	return nil
}

func (p *Predictor) eta() []float64 { return p.in[rowInputs:][:p.Size] }

// load sets the kernels' inputs for a row, all but what ar() adds to eta.
func (p *Predictor) load(row int) error {
	r, step := p.rows, p.step()
	copy(p.in, []float64{
		inputY: at(r.y, row, 0), inputTrials: at(r.trials, row, 1),
		inputRecordedLow: at(r.truncation.Lower, row, 0) - step, inputRecordedHigh: at(r.truncation.Upper, row, 0),
		inputExactLow: at(r.censoring.Lower, row, 0), inputExactHigh: at(r.censoring.Upper, row, 0) - step,
	})
	if r.y != nil && r.censoredSide(row) == betweenBounds {
		p.in[inputExactLow], p.in[inputExactHigh] = r.interval.Lower[row]-step, r.interval.Upper[row]
	}
	if sigma := p.in[rowInputs+p.Size:]; p.sigmaVaries() {
		if p.sigma == nil {
			copy(sigma, p.of(p.scale))
		} else {
			p.beginLinear(p.sigma, r.sigma, row)
			vec.Combine(sigma, nil, at(r.sigma.offset, row, 0), p.columns, p.weights)
			vec.Exp(sigma, sigma)
		}
		if p.ar != nil {
			vec.Mul(sigma, sigma, p.inflation[len(p.before[row])])
		}
	}
	return p.linearPredictor(p.eta(), r, row)
}

// carried is the part of a row's error that the errors before it predict. It is
// nil without ar(). unknown has the errors of rows without a response.
func (p *Predictor) carried(row int, unknown map[int][]float64) ([]float64, error) {
	if p.ar == nil {
		return nil, nil
	}
	sum, observed := make([]float64, p.Size), make([]float64, p.Size)
	for lag, earlier := range p.before[row] {
		errors := unknown[earlier.row]
		if earlier.rows.y != nil {
			if err := p.linearPredictor(observed, earlier.rows, earlier.row); err != nil {
				return nil, err
			}
			errors = observed
			vec.Affine(errors, errors, -1, p.onErrorScale(earlier.rows.y[earlier.row]))
		}
		if errors != nil {
			vec.MulAdd(sum, p.lagWeights[len(p.before[row])][lag], errors, sum)
		}
	}
	return sum, nil
}

func (p *Predictor) onErrorScale(y float64) float64 {
	if p.Family == lognormal {
		return math.Log(y)
	}
	return y
}

// bounded says which bounds a quantity depends on.
func (p *Predictor) bounded(q quantity) [4]bool {
	r := p.rows
	bounded := [4]bool{r.truncation.Lower != nil, r.truncation.Upper != nil, r.censoring.Lower != nil, r.censoring.Upper != nil}
	switch {
	case q == censoredBetween:
		bounded[2], bounded[3] = true, true
	case q == expected && p.indicated():
		bounded[2], bounded[3] = false, false
	}
	return bounded
}

// run fills out from the inputs as they stand.
func (p *Predictor) run(q quantity, out []float64) error {
	if p.machines[q] == nil {
		kernel, err := p.kernel(p.env.Context, kernelKey{q, p.bounded(q)})
		if err != nil {
			return err
		}
		p.machines[q] = kernel.NewMachine(p.env)
	}
	return p.machines[q].Run(p.in, out)
}

// compute fills out, and returns the row's carried error.
func (p *Predictor) compute(q quantity, row int, unknown map[int][]float64, out []float64) (carried []float64, err error) {
	if carried, err = p.carried(row, unknown); err == nil {
		err = p.load(row)
	}
	if carried != nil {
		vec.Add(p.eta(), p.eta(), carried)
	}
	if err == nil {
		err = p.run(q, out)
	}
	if err != nil {
		return nil, fmt.Errorf("predict row %d: %w", p.rows.Line(row), err)
	}
	return carried, p.env.Context.Err()
}

// remember keeps the errors of a row without a response for as long as later rows need them.
func (p *Predictor) remember(store map[int][]float64, row int, errors []float64) {
	if p.ar == nil || p.rows.y != nil {
		return
	}
	store[row] = errors
	if earlier := p.before[row]; len(earlier) == len(p.ar) && earlier[len(earlier)-1].rows == p.rows {
		delete(store, earlier[len(earlier)-1].row)
	}
}

// LogLik sets out to the log likelihood of a row that has a response, times its weight unless that counts cases.
func (p *Predictor) LogLik(row int, out []float64) error {
	_, err := p.compute(quantity(p.rows.censoredSide(row)), row, nil, out)
	if p.rows.weights != nil && !p.counted {
		vec.Affine(out, out, p.rows.weights[row], 0)
	}
	return err
}

// Expected sets out to the mean of a row's response, as it would be recorded, but uncensored under an indicator.
// For an ordinal response that is the mean of Model.CategoryValues.
func (p *Predictor) Expected(row int, out []float64) error {
	carried, err := p.compute(expected, row, p.forecast, out)
	p.remember(p.forecast, row, carried)
	return err
}

// Replicate sets out to draws of a row's response, coded as Rows.Response is.
func (p *Predictor) Replicate(row int, out []float64) error {
	err := p.uncensored(row, out)
	for s := 0; s < len(out) && p.rows.censored(); s++ {
		out[s] = p.rows.record(out[s], row)
	}
	return err
}

// residuals replaces the draws of a row's expected value by those of its residual. Under a censoring
// indicator the response is not always known, so the residuals are those of the model's own draws.
func (p *Predictor) residuals(row int, observed float64, expected []float64) error {
	if !p.indicated() {
		vec.Affine(expected, expected, -1, observed)
		return nil
	}
	drawn := make([]float64, len(expected))
	err := p.uncensored(row, drawn)
	vec.Sub(expected, drawn, expected)
	return err
}

func (p *Predictor) uncensored(row int, out []float64) error {
	// Neighbouring seeds would start PCG on related streams; multiplying scatters them.
	p.source.Seed(p.seed^uint64(row+1)*0x9e3779b97f4a7c15, uint64(row+1)*0xd1342543de82ef95)
	carried, err := p.compute(replicate, row, p.simulated, out)
	if err != nil {
		return err
	}
	if carried != nil {
		errors := slices.Clone(carried)
		for s, y := range out {
			errors[s] += p.onErrorScale(y) - p.eta()[s]
		}
		p.remember(p.simulated, row, errors)
	}
	if r := p.rows; r.truncation.Any() {
		err = graph.Evaluate(p.env, func(b *graph.Builder) {
			for s, y := range out {
				if clamp(y, r.truncation, row) != y {
					out[s] = p.outcome(b, graph.Consts(p.in), p.bounded(replicate), s).drawRecorded()
				}
			}
		})
	}
	return err
}
