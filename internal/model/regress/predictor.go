package regress

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/formula"
)

// Predictor computes, for one row at a time, a value for each draw of a
// posterior. Each goroutine needs its own; Clone makes one cheaply.
type Predictor struct {
	*Posterior
	predictorSettings

	env      graph.Env
	source   *rand.PCG
	machines map[task]*machine
	// sums are spare, and scratch has room for a value of each draw.
	sums    []*weightedSum
	scratch []float64
	time    float64
	// Under ar(), simulated and forecast hold the drawn and the expected errors of rows whose response is unknown. unknownErrors is the one in use.
	simulated, forecast, unknownErrors map[int][]float64
	fresh                              map[freshGroup][][]float64
	// imputing marks the responses whose missing value is being drawn.
	imputing map[*Response]bool
}

type predictorSettings struct {
	rows *Rows
	seed uint64
	// before lists each row's predecessors under ar().
	before [][]place
	// without marks the groups whose effects are 0, and freshGroups takes every level for a new one.
	without     []bool
	freshGroups bool
}

type freshGroup struct {
	group *group
	level string
}

// task names a machine, so that its code is put together only once.
type task struct {
	response *Response
	what     string
	variant  int
}

// Predictor prepares predictions for rows. The seed and a row's position fix its
// random draws. Under ar(), a row is predicted from the rows before it, fitted or
// not; those without a response must have been replicated first, as in Rows.TimeOrder.
func (p *Posterior) Predictor(ctx context.Context, rows *Rows, seed uint64) *Predictor {
	settings := predictorSettings{rows: rows, seed: seed, without: make([]bool, len(p.groups))}
	if p.ar != nil {
		settings.before = p.ar.predecessors(rows, p.Fitted)
	}
	return p.newPredictor(ctx, settings)
}

// marginalPredictor has no earlier errors to carry, so that its rows can come in any order.
func (p *Posterior) marginalPredictor(ctx context.Context, rows *Rows, seed uint64, groups Groups) *Predictor {
	settings := predictorSettings{rows: rows, seed: seed, without: slices.Repeat([]bool{groups == NoGroups}, len(p.groups)), freshGroups: groups == NewGroups}
	if p.ar != nil {
		settings.before = make([][]place, rows.Len())
	}
	return p.newPredictor(ctx, settings)
}

// Clone returns a predictor of the same rows for another goroutine.
func (p *Predictor) Clone(ctx context.Context) *Predictor {
	return p.newPredictor(ctx, p.predictorSettings)
}

func (p *Posterior) newPredictor(ctx context.Context, settings predictorSettings) *Predictor {
	source := rand.NewPCG(0, 0)
	return &Predictor{
		Posterior: p, predictorSettings: settings, env: graph.Env{Context: ctx, Rand: rand.New(source)}, source: source,
		machines: map[task]*machine{}, scratch: make([]float64, p.Size), simulated: map[int][]float64{}, forecast: map[int][]float64{},
		fresh: map[freshGroup][][]float64{}, imputing: map[*Response]bool{},
	}
}

// weightedSum is a linear predictor in one row: a constant, plus arrays over the draws times weights.
type weightedSum struct {
	constant float64
	columns  [][]float64
	weights  []float64
	// rooms are arrays for terms to compute in, of which so many are taken.
	rooms [][]float64
	taken int
}

// room returns an array that lasts until the sum is made.
func (s *weightedSum) room(size int) []float64 {
	if s.taken == len(s.rooms) {
		s.rooms = append(s.rooms, make([]float64, size))
	}
	s.taken++
	return s.rooms[s.taken-1]
}

func (s *weightedSum) add(draws []float64, weight float64) {
	if weight != 0 {
		s.columns, s.weights = append(s.columns, draws), append(s.weights, weight)
	}
}

// linearPredictor sets out to the sum of a part's terms. A term may need another part's on the way.
func (p *Predictor) linearPredictor(of *part, rows *Rows, row int, out []float64) (err error) {
	if len(p.sums) == 0 {
		p.sums = append(p.sums, &weightedSum{})
	}
	sum := p.sums[len(p.sums)-1]
	p.sums, *sum = p.sums[:len(p.sums)-1], weightedSum{0, sum.columns[:0], sum.weights[:0], sum.rooms, 0}
	for i := 0; i < len(of.terms) && err == nil; i++ {
		err = of.terms[i].add(sum, p, rows, row)
	}
	vec.Combine(out, nil, sum.constant, sum.columns, sum.weights)
	p.sums = append(p.sums, sum)
	return err
}

func (p *Predictor) newGroup(g *group, level string) (effects [][]float64, err error) {
	const mostKept = 1000
	key := freshGroup{g, level}
	if p.fresh[key] == nil {
		if len(p.fresh) > mostKept {
			clear(p.fresh)
		}
		p.fresh[key], err = g.drawLevel(p.Posterior, level, p.seed)
	}
	return p.fresh[key], err
}

// prepare returns the machine of a task with the inputs of a row. code is that of a vector.
func (p *Predictor) prepare(t task, code func() string, row int) (m *machine, err error) {
	m = p.machines[t]
	if m == nil {
		m, err = p.newMachine(code())
		if err != nil {
			return nil, err
		}
		p.machines[t] = m
	}
	return m, m.load(p, row)
}

// compute fills out with the results of a task. Its random draws depend on the seed, the row and the response alone.
func (p *Predictor) compute(t task, code func() string, row int, out []float64) error {
	m, err := p.prepare(t, code, row)
	if err == nil {
		// Neighbouring seeds would start PCG on related streams; multiplying scatters them.
		stream := uint64(row+1) + uint64(t.response.index)<<40
		p.source.Seed(p.seed^stream*0x9e3779b97f4a7c15, stream*0xd1342543de82ef95)
		err = m.engine.Run(m.in, out)
	}
	return p.inRow(row, err)
}

func (p *Predictor) inRow(row int, err error) error {
	if err != nil {
		return fmt.Errorf("predict row %d: %w", p.rows.Line(row), err)
	}
	return p.env.Context.Err()
}

// LogLik sets out to the log likelihood of the responses that a row has, times its weight unless that counts cases.
func (p *Predictor) LogLik(row int, out []float64) (err error) {
	p.unknownErrors = nil
	if p.rescor != nil {
		err = p.jointLogLik(row, out)
	} else {
		clear(out)
	}
	for i := 0; i < len(p.Responses) && p.rescor == nil && err == nil; i++ {
		r, o := p.Responses[i], p.rows.Observed[i]
		if math.IsNaN(o.y[row]) {
			continue
		}
		side := o.Side(row)
		err = p.compute(task{r, "log_lik", int(side)}, func() string { return asVector(r.logLik(o, "{y}", side)) }, row, p.scratch)
		vec.Add(out, out, p.scratch)
	}
	if p.rows.weights != nil && !p.counted {
		vec.Affine(out, out, p.rows.weights[row], 0)
	}
	return err
}

func (p *Predictor) jointLogLik(row int, out []float64) error {
	seen, pattern := slices.Repeat([]string{"1"}, len(p.Responses)), 0
	for i, o := range p.rows.Observed {
		if math.IsNaN(o.y[row]) {
			seen[i], pattern = "0", pattern|1<<i
		}
	}
	return p.compute(task{p.Response, "joint log_lik", pattern}, func() string { return asVector(p.rescor.logLik(seen)) }, row, out)
}

// Expected sets out to the mean of a row's first response, as it would be recorded, but uncensored under an indicator.
// For categories that is the mean of [Response.CategoryValues].
func (p *Predictor) Expected(row int, out []float64) error { return p.expectedOf(p.Response, row, out) }

func (p *Predictor) expectedOf(r *Response, row int, out []float64) error {
	p.unknownErrors = p.forecast
	err := p.compute(task{r, "expected", 0}, func() string { return asVector(r.expected(p.rows.Observed[r.index])) }, row, out)
	if err != nil {
		return err
	}
	return p.ar.remember(p, row, nil)
}

// evaluate sets out to the value of a template in a row.
func (p *Predictor) evaluate(r *Response, template string, row int, out []float64) error {
	p.unknownErrors = p.forecast
	return p.compute(task{r, template, 0}, func() string { return asVector(r.scope.expand(template)) }, row, out)
}

// shares sets out to the probability of each category in turn.
func (p *Predictor) shares(r *Response, row int, out []float64) error {
	return p.compute(task{r, "shares", 0}, func() string {
		var shares []string
		for k := range r.categoryCount() {
			shares = append(shares, r.scope.expand("exp("+r.logDensity(literal(float64(k)+r.firstCode()))+")"))
		}
		return asVector(shares...)
	}, row, out)
}

// Replicate sets out to draws of a row's first response, coded as [Observed.Values] is.
func (p *Predictor) Replicate(row int, out []float64) error {
	return p.replicateOf(p.Response, row, out)
}

func (p *Predictor) replicateOf(r *Response, row int, out []float64) error {
	o := p.rows.Observed[r.index]
	err := p.uncensored(r, row, out)
	for s := 0; s < len(out) && o.censored(); s++ {
		out[s] = o.record(out[s], row)
	}
	return err
}

func (p *Predictor) uncensored(r *Response, row int, out []float64) error {
	o := p.rows.Observed[r.index]
	p.unknownErrors = p.simulated
	if err := p.compute(task{r, "draw", 0}, func() string { return asVector(r.draw(o)) }, row, out); err != nil {
		return err
	}
	if r.rejects(o) {
		return p.inRow(row, p.redraw(r, o.truncation, row, out))
	}
	return p.ar.remember(p, row, out)
}

// redraw replaces the draws that are truncated. Its loops end at random, so the interpreter runs it, for those draws alone.
func (p *Predictor) redraw(r *Response, bounds formula.Bounds, row int, out []float64) error {
	t := task{r, "redraw", 0}
	if p.machines[t] == nil {
		routine, err := p.routine(asVector(r.truncatedDraw(p.rows.Observed[r.index])))
		if err != nil {
			return err
		}
		p.machines[t] = p.machineOf(routine)
	}
	m := p.machines[t]
	if err := m.load(p, row); err != nil {
		return err
	}
	return graph.Evaluate(p.env, func(b *graph.Builder) {
		trace := m.tracer(b, p.Posterior, graph.Consts(m.in))
		for s, y := range out {
			if clamp(y, bounds, row) != y {
				out[s] = trace(s).At(0).Float()
			}
		}
	})
}
