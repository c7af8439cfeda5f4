package reparam

import (
	"context"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
)

// Learner chooses one chain's coordinates from its draws and their gradients.
type Learner struct {
	*Hierarchy
	ctx    context.Context
	target Target
	// Written are the coordinates in which a chain starts.
	Written  *Coordinates
	machines map[selection]*machines

	x, out, probeOut, picked []float64
	probed                   [probeColumns][]float64
	evidence                 evidence
}

// NewLearner returns a learner for one chain, or nil if h is.
func (h *Hierarchy) NewLearner(ctx context.Context, t Target) (*Learner, error) {
	if h == nil {
		return nil, nil
	}
	n, k := len(h.elements), len(h.covariates)
	l := &Learner{
		Hierarchy: h, ctx: ctx, target: t, machines: map[selection]*machines{},
		x: make([]float64, h.dim), out: make([]float64, h.dim+1+n), probeOut: make([]float64, probeColumns*n), picked: make([]float64, k),
		evidence: evidence{v: newSeries(n, k), h: newSeries(n, k), logVariance: newSeries(n, 0), covariates: newSeries(k, k)},
	}
	for column := range l.probed {
		l.probed[column] = l.probeOut[column*n:][:n]
	}
	l.Written = l.newCoordinates()
	return l, l.Written.compile(make([]byte, len(h.groups)))
}

func (l *Learner) newCoordinates() *Coordinates {
	n := len(l.elements)
	in := make([]float64, 2*(l.dim+n))
	return &Coordinates{learner: l, in: in, precisions: in[l.dim:][:n], pulls: in[l.dim+n:][:n], typicalPulls: make([]float64, n), shares: make([]float64, n)}
}

// Observe takes in a draw z in the coordinates c, and the gradient there.
//
// What is left of an effect's gradient without its own prior's counts as the data's.
// That includes what reaches it through the effects that depend on it.
func (l *Learner) Observe(c *Coordinates, z, gradient []float64) error {
	if _, err := c.Position(z, l.x); err != nil {
		return err
	}
	if err := c.probe(l.x, gradient); err != nil {
		return err
	}
	l.evidence.add(&l.probed, l.pick(z))
	return nil
}

// pick returns the covariates of a point.
func (l *Learner) pick(point []float64) []float64 {
	for k, input := range l.covariates {
		l.picked[k] = point[input]
	}
	return l.picked
}

// Refit returns the coordinates that suit the draws since the last call. Groups that
// are best as they are written stay so. If the chain has not moved, it returns current.
func (l *Learner) Refit(current *Coordinates) (*Coordinates, error) {
	defer func() { l.evidence.seen = 0 }()
	c, couplings := l.newCoordinates(), make([]float64, len(l.groups))
	if l.evidence.seen == 0 || !l.evidence.fit(c) {
		return current, nil
	}
	for i, e := range l.elements {
		share, coupling := l.evidence.coupling(i, c.precisions[i], l.groups[e.group].centred)
		c.shares[i], couplings[e.group] = share, couplings[e.group]+coupling
	}
	// Centred groups come first, since theirs is the greater need.
	chosen := l.Written
	for _, centred := range []bool{true, false} {
		groups, gain := l.worthTransforming(chosen.groups, couplings, centred)
		if gain == 0 {
			continue
		}
		trial := *c
		if err := trial.compile(groups); err != nil {
			return nil, err
		}
		// A leapfrog step costs about this besides its gradient.
		overhead := float64(1500 + 8*l.dim)
		if gain > (float64(trial.cost)+overhead)/(float64(chosen.cost)+overhead) {
			chosen = &trial
		}
	}
	return chosen, nil
}

// worthTransforming adds to some groups those of one form that are coupled to their scales.
// It returns how many times as fast that should make the chain mix, or 0 if there are none.
func (l *Learner) worthTransforming(groups selection, couplings []float64, centred bool) (_ []byte, gain float64) {
	const (
		leastCentred, leastNonCentred = 0.3, 6 // couplings below which no transform is cheap enough
		funnel                        = 1.5    // one above which a tail is at risk, whatever the cost
		fewestDraws                   = 20     // that tell a chain's shape from its travel
		discount                      = 1.5    // the metric takes up part of a non-centred coupling
	)
	more := []byte(groups)
	for g, coupling := range couplings {
		switch {
		case l.groups[g].centred != centred:
		case l.groups[g].speltOut && coupling < leastNonCentred: // its square may be only a part of the prior
		case centred && coupling > funnel:
			more[g], gain = 1, math.Inf(1)
		case centred && coupling > leastCentred: // the scale waits for the energy, and so walks at random
			more[g], gain = 1, max(gain, 1+coupling)
		case !centred && coupling > leastNonCentred && l.evidence.seen >= fewestDraws: // the steps are short
			more[g], gain = 1, max(gain, math.Sqrt(1+coupling)/discount)
		}
	}
	return more, gain
}

// compile gives c the machines that transform the chosen groups.
func (c *Coordinates) compile(chosen []byte) error {
	l := c.learner
	c.groups = selection(chosen)
	c.machines = l.machines[c.groups]
	if c.machines != nil {
		return nil
	}
	m, env := &machines{cost: l.target.Program.Cost()}, graph.Env{Context: l.ctx}
	for kind, machine := range []*graph.Machine{mapping: &m.mapping, sampling: &m.sampling, probing: &m.probing} {
		if kind != int(probing) && !slices.Contains(chosen, 1) {
			continue
		}
		p, err := l.program(l.ctx, l.target, programKey{programKind(kind), c.groups})
		switch {
		case err != nil:
			return l.target.Explain(err)
		case kind != int(sampling):
			*machine = p.NewPlainMachine(env)
		case l.inline:
			*machine, m.cost = p.NewMachine(env), p.Cost()
		default: // the target's own machine watches the edges of its domain
			*machine, m.cost = p.NewPlainMachine(env), m.cost+p.Cost()
		}
	}
	c.machines, l.machines[c.groups] = m, m
	return nil
}
