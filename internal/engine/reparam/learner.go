package reparam

import (
	"context"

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
	begun                    bool // a window has ended
}

// NewLearner returns a learner for one chain, or nil if h is.
func (h *Hierarchy) NewLearner(ctx context.Context, t Target) (*Learner, error) {
	if h == nil {
		return nil, nil
	}
	n, k := len(h.elements), len(h.covariates)
	l := &Learner{
		Hierarchy: h, ctx: ctx, target: t, machines: map[selection]*machines{},
		x: make([]float64, h.dim), out: make([]float64, h.dim+1+n), probeOut: make([]float64, probeColumns*n+1), picked: make([]float64, k),
		evidence: evidence{
			v: newSeries(n, k, h.pairs), h: newSeries(n, k, h.pairs),
			conditional: newSeries(n, 0, nil), marginal: newSeries(n, 0, nil), sharpness: newSeries(1, 0, nil), covariates: newSeries(k, k, nil),
			alone: make([]float64, n),
		},
	}
	for column := range l.probed {
		l.probed[column] = l.probeOut[column*n:][:n]
	}
	l.Written = l.newCoordinates()
	return l, l.Written.compile(make([]byte, len(h.groups)))
}

func (l *Learner) newCoordinates() *Coordinates {
	n := len(l.elements)
	in := make([]float64, 2*l.dim+l.precisions+n)
	return &Coordinates{
		learner: l, in: in, precisions: in[l.dim:][:l.precisions], pulls: in[l.dim+l.precisions:][:n],
		typicalPulls: make([]float64, n), shares: make([]float64, n),
	}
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
	l.evidence.add(&l.probed, l.probeOut[len(l.probeOut)-1:], l.pick(z))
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
// are best as they are written stay so. If the chain has not moved, or has only just begun, it returns current.
func (l *Learner) Refit(current *Coordinates) (*Coordinates, error) {
	defer func() { l.evidence.seen = 0 }()
	c := l.newCoordinates()
	travelling := !l.begun && l.evidence.seen < fewestDraws
	l.begun = true
	if travelling || l.evidence.seen == 0 || !l.evidence.fit(c) {
		return current, nil
	}
	proposals := make([]proposal, len(l.groups))
	for g := range l.groups {
		proposals[g] = l.propose(&l.groups[g], c)
	}
	l.evidence.setPulls(c)
	// Centred groups come first, since theirs is the greater need.
	chosen := l.Written
	for _, centred := range []bool{true, false} {
		groups, gain, leastCost := []byte(chosen.groups), 0.0, chosen.cost
		for g, p := range proposals {
			if l.groups[g].centred == centred && p.form != written {
				groups[g], gain, leastCost = byte(p.form), max(gain, p.gain), leastCost+l.groups[g].leastCost(p.form)
			}
		}
		// A leapfrog step costs about this besides its gradient.
		overhead := 1500 + 8*l.dim
		pays := func(cost int) bool { return gain*float64(chosen.cost+overhead) > float64(cost+overhead) }
		if !pays(leastCost) { // which saves compiling it
			continue
		}
		trial := *c
		if err := trial.compile(groups); err != nil {
			return nil, err
		}
		if pays(trial.cost) {
			chosen = &trial
		}
	}
	if chosen.groups == current.groups && !chosen.partial {
		copy(current.shares, chosen.shares)
		return current, nil
	}
	return chosen, nil
}

// compile gives c the machines that transform the chosen groups.
func (c *Coordinates) compile(chosen []byte) error {
	l := c.learner
	c.groups = selection(chosen)
	c.machines = l.machines[c.groups]
	if c.machines != nil {
		return nil
	}
	m, env := &machines{cost: l.target.Program.Cost(), partial: c.groups.reaches(pooled)}, graph.Env{Context: l.ctx}
	for kind, machine := range []*graph.Machine{mapping: &m.mapping, sampling: &m.sampling, probing: &m.probing} {
		if kind != int(probing) && !c.groups.reaches(flipped) {
			continue
		}
		p, err := l.program(l.ctx, l.target, programKey{programKind(kind), c.groups})
		switch {
		case err != nil:
			return l.explain(err)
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
