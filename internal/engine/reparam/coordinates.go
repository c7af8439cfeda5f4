package reparam

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/graph"
)

// Coordinates is one change of variables, from z to the target's own x. A nil one
// is the identity. Those of one learner must not be used concurrently.
type Coordinates struct {
	learner *Learner
	groups  selection
	*machines
	// in holds z, and then the precisions d and the pulls d·e.
	in, precisions, pulls []float64
	// shares holds the data's typical share of each effect's precision.
	shares []float64
}

type machines struct {
	mapping, sampling graph.Machine
	cost              int
}

// Dim returns the number of coordinates.
func (c *Coordinates) Dim() int { return c.learner.dim }

// Cost returns roughly how many floating-point operations one gradient takes.
func (c *Coordinates) Cost() int { return c.cost }

// Gradient returns the log density of z, and writes its gradient.
func (c *Coordinates) Gradient(z, gradient []float64) (float64, error) {
	return c.run(c.sampling, z, gradient)
}

// Position writes the x for which z stands, and returns the log Jacobian.
func (c *Coordinates) Position(z, x []float64) (logJacobian float64, err error) {
	if c == nil {
		copy(x, z)
		return 0, nil
	}
	return c.run(c.mapping, z, x)
}

func (c *Coordinates) run(m graph.Machine, z, vector []float64) (float64, error) {
	l := c.learner
	copy(c.in, z[:l.dim])
	if err := m.Run(c.in, l.out); err != nil {
		return math.NaN(), l.target.Explain(err)
	}
	copy(vector, l.out[:l.dim])
	return l.out[l.dim], nil
}

// Locate is the inverse of Position.
func (c *Coordinates) Locate(x, z []float64) error {
	copy(z, x)
	if c == nil {
		return nil
	}
	l := c.learner
	if err := l.probeAt(x); err != nil {
		return err
	}
	for i, e := range l.effects {
		if c.moves(e) {
			kappa := l.probed[probeKappa][i]
			inverseR := c.narrowing(i, kappa)
			z[e.input] = l.probed[probeW][i]*inverseR - kappa*(c.pulls[i]-c.precisions[i]*l.probed[probeMu][i])/inverseR
		}
	}
	return nil
}

func (c *Coordinates) moves(e effect) bool { return c != nil && c.groups[e.group] != 0 }

// narrowing returns 1/r.
func (c *Coordinates) narrowing(effect int, kappa float64) float64 {
	return math.Sqrt(1 + c.precisions[effect]*kappa*kappa)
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
	if c == nil {
		return nil
	}
	for i, e := range c.learner.effects {
		if g := c.learner.groups[e.group]; c.moves(e) {
			changes = append(changes, Change{e.input, g.site, g.centred, c.shares[i]})
		}
	}
	return changes
}
