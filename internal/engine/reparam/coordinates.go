package reparam

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Coordinates is one change of variables, from z to the target's own x.
// Those of one learner must not be used concurrently.
type Coordinates struct {
	learner *Learner
	groups  selection
	*machines
	// in holds a point, the precisions d, the pulls d·e, and a gradient for the probe.
	in, precisions, pulls []float64
	// The pulls are typicalPulls at the origin of the covariates, and have a row of slopes for each that is used.
	typicalPulls, origin []float64
	slopes               [][]float64
	// shares holds the data's typical share of each element's precision.
	shares []float64
}

type machines struct {
	mapping, sampling, probing graph.Machine
	cost                       int
	partial                    bool // some form is
}

// AsWritten reports whether z is x. The target itself then gives the density, not c.
func (c *Coordinates) AsWritten() bool { return c.sampling == nil }

// Dim returns the number of coordinates.
func (c *Coordinates) Dim() int { return c.learner.dim }

// Cost returns roughly how many floating-point operations one gradient takes.
func (c *Coordinates) Cost() int { return c.cost }

// Gradient returns the log density of z, and writes its gradient.
func (c *Coordinates) Gradient(z, gradient []float64) (float64, error) {
	l := c.learner
	if !c.partial {
		return c.run(c.sampling, z, gradient, l.out[:l.dim+1])
	}
	lp, err := c.run(c.sampling, z, gradient, l.out)
	if err != nil {
		return lp, err
	}
	throughPulls := l.picked[:len(c.slopes)]
	vec.Dots(throughPulls, c.slopes, l.out[l.dim+1:])
	for k, part := range throughPulls {
		gradient[l.covariates[k]] += part
	}
	return lp, nil
}

// Position writes the x for which z stands, and returns the log Jacobian.
func (c *Coordinates) Position(z, x []float64) (logJacobian float64, err error) {
	if c.AsWritten() {
		copy(x, z)
		return 0, nil
	}
	return c.run(c.mapping, z, x, c.learner.out[:c.learner.dim+1])
}

func (c *Coordinates) run(m graph.Machine, z, vector, out []float64) (float64, error) {
	l := c.learner
	in := z[:l.dim]
	if c.partial {
		c.load(z)
		in = c.in[:len(c.in)-l.dim]
	}
	if err := m.Run(in, out); err != nil {
		return math.NaN(), l.explain(err)
	}
	copy(vector, l.out[:l.dim])
	return l.out[l.dim], nil
}

// load sets the point and the pulls there. The covariates are the same in z as in x.
func (c *Coordinates) load(point []float64) {
	l := c.learner
	copy(c.in, point[:l.dim])
	away := l.pick(point)[:len(c.slopes)]
	vec.Sub(away, away, c.origin)
	vec.Combine(c.pulls, c.typicalPulls, 0, c.slopes, away)
}

// Locate is the inverse of Position.
func (c *Coordinates) Locate(x, z []float64) error {
	copy(z, x)
	if err := c.probe(x, nil); err != nil {
		return err
	}
	for i, input := range c.learner.elements {
		z[input] = c.learner.probed[probeZ][i]
	}
	return nil
}

func (c *Coordinates) probe(x, gradient []float64) error {
	l := c.learner
	c.load(x)
	copy(c.in[len(c.in)-l.dim:], gradient)
	if err := c.probing.Run(c.in, l.probeOut); err != nil {
		return l.explain(err)
	}
	return nil
}

// Change describes an input that is not sampled as it was written.
type Change struct {
	Input   int
	Site    graph.Site // of its prior
	Centred bool       // as it was written
	// Share is the data's share of its precision: 0 if it is now non-centred, and 1 if centred.
	Share float64
}

// Changes lists the inputs that c transforms.
func (c *Coordinates) Changes() (changes []Change) {
	for k, g := range c.learner.groups {
		for i := g.firstElement; i < g.end() && form(c.groups[k]) != written; i++ {
			changes = append(changes, Change{c.learner.elements[i], g.site, g.centred, c.shares[i]})
		}
	}
	return changes
}
