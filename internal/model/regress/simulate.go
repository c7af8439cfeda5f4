package regress

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/dist"
	"github.com/mixwell/mixwell/internal/engine/graph"
)

// Simulate draws a response for the fitted rows, given a value for each of Parameters.
func (m *Model) Simulate(ctx context.Context, values []float64, rng *rand.Rand) ([]float64, error) {
	rows := m.Fitted.WithResponse(nil)
	p := m.Posterior(singleDraw(values)).Predictor(ctx, rows, rng.Uint64())
	if m.ar != nil {
		p.before = m.predecessors(rows, nil)
	}
	y := make([]float64, rows.Len())
	for _, row := range rows.TimeOrder() {
		if err := p.Replicate(row, y[row:row+1]); err != nil {
			return nil, err
		}
	}
	return y, nil
}

func singleDraw(values []float64) [][]float64 { return slices.Collect(slices.Chunk(values, 1)) }

// DrawPrior draws a value for each of Parameters from the priors.
func (m *Model) DrawPrior(rng *rand.Rand) ([]float64, error) { return m.CompleteDraw(nil, rng) }

// CompleteDraw is DrawPrior with some parameters fixed, by name.
func (m *Model) CompleteDraw(known map[string]float64, rng *rand.Rand) ([]float64, error) {
	d := &priorDraw{Model: m, known: known, values: make([]float64, len(m.Parameters))}
	err := graph.Evaluate(graph.Env{Rand: rng}, func(b *graph.Builder) {
		d.b = b
		for _, p := range m.Parameters {
			if x, given := known[p.Name]; given {
				d.values[p.index] = x
			} else if !p.Prior.joint && !slices.Contains([]Class{Effect, Spread, Correlation}, p.Class) {
				d.values[p.index] = d.draw(p)
			}
		}
		for _, l := range []*linear{m.mean, m.sigma} {
			if l != nil {
				d.drawJoint(l)
				d.uncenter(l)
			}
		}
		d.set(m.ar, stepUp(d.get(m.ar)))
		for _, g := range m.groups {
			d.drawGroup(g)
		}
	})
	return d.values, err
}

type priorDraw struct {
	*Model
	b      *graph.Builder
	known  map[string]float64
	values []float64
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

func (d *priorDraw) draw(p *Parameter) float64 {
	const tries = 100_000
	prior := p.Prior
	if !prior.proper() {
		d.b.Abort(fmt.Errorf("%s has a flat prior, which cannot be drawn from; give it a value or a proper prior", p.Name))
	}
	if prior.flat() {
		prior.Distribution, prior.Arguments = "uniform", []float64{prior.Lower, prior.Upper}
	}
	for range tries {
		if x := dist.Lookup(prior.Distribution).Rand(d.b, 1, singles(graph.Consts(prior.Arguments))...)[0].Float(); x > prior.Lower && x < prior.Upper {
			return x
		}
	}
	d.b.Abort(fmt.Errorf("the prior of %s, %s, has almost no mass within its bounds", p.Name, prior))
	return 0
}

func (d *priorDraw) isKnown(p *Parameter) bool {
	_, given := d.known[p.Name]
	return given
}

// drawJoint draws the terms that have the joint prior, given the others and those that are fixed.
func (d *priorDraw) drawJoint(l *linear) {
	j := &l.joint
	if j.axes == nil {
		return
	}
	a, vectors := j.axes, j.vectors
	if l.intercept != nil && l.priorIsCentered() && d.isKnown(l.intercept) {
		vectors = l.uncentered()
	}
	if slices.ContainsFunc(j.terms, d.isKnown) {
		a = j.findAxes(vectors, func(p *Parameter) bool { return p.Prior.joint && !d.isKnown(p) })
	}
	if a == nil {
		d.b.Abort(errors.New("with the intercept fixed, the predictors are too far from 0 to draw their coefficients; give those values too"))
	}
	values := d.get(j.terms)
	j.draw(a, values, d.b.Env().Rand.NormFloat64)
	d.set(j.terms, values)
}

// uncenter moves what was drawn for centred predictors to the user's scale.
func (d *priorDraw) uncenter(l *linear) {
	shift := 0.0
	for j, b := range d.get(l.coefficients) {
		shift += b * l.centers[j]
	}
	if p := l.intercept; p != nil && p.Prior.centered {
		d.set([]*Parameter{p}, []float64{d.values[p.index] - shift})
	}
	cutpoints := d.get(d.cutpoints)
	slices.Sort(cutpoints)
	for c := range cutpoints {
		cutpoints[c] += shift
	}
	d.set(d.cutpoints, cutpoints)
}

func (d *priorDraw) drawGroup(g *group) {
	size := len(g.effects)
	sd, pairs := d.get(g.sd), []float64(nil)
	for e, p := range g.sd {
		if !d.isKnown(p) || p.Prior.centered {
			sd[e] = d.draw(p)
		}
	}
	if g.correlations != nil {
		matrix := graph.Floats(dist.RandLKJ(d.b, lkj, size, graph.Const(g.correlations[0].Prior.Arguments[0])).Square(d.b))
		for second := range size {
			pairs = append(pairs, matrix[second*size:][:second]...)
		}
	}
	if g.atBaseline {
		var err error
		if sd, pairs, err = g.changeBasis(sd, pairs, g.baseline.times); err != nil {
			d.b.Abort(err)
		}
	}
	d.set(g.sd, sd)
	d.set(g.correlations, pairs)
	factor, err := g.covarianceFactor(d.get(g.sd), d.get(g.correlations))
	if err != nil {
		d.b.Abort(err)
	}
	values := make([]float64, len(g.values))
	for level := range g.levels {
		for e, x := range drawEffects(factor, d.b.Env().Rand) {
			values[e*len(g.levels)+level] = x
		}
	}
	d.set(g.values, values)
}
