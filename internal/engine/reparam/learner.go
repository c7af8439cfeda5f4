package reparam

import (
	"context"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Learner chooses one chain's coordinates from its draws and their gradients.
type Learner struct {
	*Hierarchy
	ctx    context.Context
	target Target
	// Written are the coordinates in which a chain starts.
	Written  *Coordinates
	machines map[selection]*machines

	x, out, probeOut []float64
	probed           [probeColumns][]float64
	seen             float64
	evidence         []evidence // by element
}

// evidence holds the running means and sums of squares, by Welford's method, of an effect's
// value v, of the slope h of the data's log density in v, and of log κ. The first two
// have the weight κ², since a draw at which κ is 0 says nothing of h.
type evidence struct {
	weight         float64
	v, h, logKappa moments
}

type moments struct{ mean, squares float64 }

// add takes in x, which brings the weight so far to total.
func (m *moments) add(x, weight, total float64) {
	step := x - m.mean
	m.mean += step * weight / total
	m.squares += weight * step * (x - m.mean)
}

// NewLearner returns a learner for one chain, or nil if h is.
func (h *Hierarchy) NewLearner(ctx context.Context, t Target) (*Learner, error) {
	if h == nil {
		return nil, nil
	}
	n := len(h.elements)
	l := &Learner{
		Hierarchy: h, ctx: ctx, target: t, machines: map[selection]*machines{},
		x: make([]float64, h.dim), out: make([]float64, h.dim+1), probeOut: make([]float64, probeColumns*n), evidence: make([]evidence, n),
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
	return &Coordinates{learner: l, in: in, precisions: in[l.dim:][:n], pulls: in[l.dim+n:][:n], shares: make([]float64, n)}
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
	l.seen++
	for i, weight := range l.probed[probeVariance] {
		if weight == 0 {
			continue
		}
		ev := &l.evidence[i]
		ev.weight += weight
		ev.v.add(l.probed[probeV][i], weight, ev.weight)
		ev.h.add(l.probed[probeSlope][i], weight, ev.weight)
		ev.logKappa.add(l.probed[probeLogVariance][i]/2, 1, l.seen)
	}
	return nil
}

// observation returns the d and d·e for which h = d·(e - v) fits best.
//
// The ratio of the spreads is exact for a normal likelihood, wherever the draws lie.
// An e far beyond them would be a guess, so d is raised until e is near.
func (ev *evidence) observation() (precision, pull float64) {
	const farthest = 5 // in units of 1/√d
	precision = max(math.Sqrt(ev.h.squares/ev.v.squares), ev.h.mean*ev.h.mean/(farthest*farthest))
	return precision, ev.h.mean + precision*ev.v.mean
}

// coupling returns by how much an effect, as it is written, narrows the conditional
// distribution of log κ, in units of the marginal precision.
//
// Where the data have the share λ = q/(1 + q) of its precision, with q = d·κ², the effect
// truly holds the information 2λ² on log κ. Held fixed, v holds 2 and w holds q.
func (l *Learner) coupling(element int, q float64) float64 {
	held, share := q, q/(1+q)
	if l.groups[l.elements[element].group].centred {
		held = 2
	}
	return (held - 2*share*share) * l.evidence[element].logKappa.squares / l.seen
}

// The coupling above which a transform gains more than it costs.
var (
	CentredCoupling    = 0.3
	NonCentredCoupling = 3.0
)

// Refit returns the coordinates that suit the draws since the last call. Groups that
// are best as they are written stay so. If the chain has not moved, it returns current.
func (l *Learner) Refit(current *Coordinates) (*Coordinates, error) {
	defer func() {
		clear(l.evidence)
		l.seen = 0
	}()
	c, couplings := l.newCoordinates(), make([]float64, len(l.groups))
	for i, e := range l.elements {
		ev := &l.evidence[i]
		if ev.weight == 0 {
			continue // the data do not see it
		}
		c.precisions[i], c.pulls[i] = ev.observation()
		q := c.precisions[i] * math.Exp(2*ev.logKappa.mean)
		c.shares[i] = q / (1 + q)
		couplings[e.group] += l.coupling(i, q)
	}
	if !vec.AllFinite(c.in) || !vec.AllFinite(couplings) {
		return current, nil
	}
	chosen := make([]byte, len(l.groups))
	for g, coupling := range couplings {
		if coupling > NonCentredCoupling || l.groups[g].centred && coupling > CentredCoupling {
			chosen[g] = 1
		}
	}
	if !slices.Contains(chosen, 1) {
		return l.Written, nil
	}
	return c, c.compile(chosen)
}

// compile gives c the machines that transform the chosen groups.
func (c *Coordinates) compile(chosen []byte) error {
	l := c.learner
	c.groups = selection(chosen)
	c.machines = l.machines[c.groups]
	if c.machines != nil {
		return nil
	}
	m, env := &machines{}, graph.Env{Context: l.ctx}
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
			*machine, m.cost = p.NewPlainMachine(env), p.Cost()+l.target.Program.Cost()
		}
	}
	c.machines, l.machines[c.groups] = m, m
	return nil
}
