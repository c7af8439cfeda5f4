package sampler

import (
	"slices"

	"github.com/mixwell/mixwell/internal/engine/reparam"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Hierarchical is a Density whose hierarchies are known. Its learner is nil if it has none.
type Hierarchical interface {
	NewLearner() (*reparam.Learner, error)
}

// useCoordinates makes the chain evaluate its density in the given coordinates.
func (c *chain) useCoordinates(to *reparam.Coordinates) {
	c.coordinates, c.density = to, c.target
	if !to.AsWritten() {
		c.density = to
	}
}

func (c *chain) isRecentred() bool { return c.coordinates != nil && !c.coordinates.AsWritten() }

// translate puts a transition in the target's own terms. The end of a window may
// since have changed the coordinates, and reused the transition's point.
func (c *chain) translate(t *Transition) error {
	t.Position, t.LogDensity = c.current.x[:c.dim], c.current.logDensity
	if !c.isRecentred() {
		return nil
	}
	c.position = slices.Grow(c.position[:0], c.dim)[:c.dim]
	logJacobian, err := c.coordinates.Position(t.Position, c.position)
	t.Position, t.LogDensity = c.position, t.LogDensity-logJacobian
	return err
}

// recentre moves the chain into the coordinates that suit the last window, and the
// window's draws with it, so that the next metric is fitted in them.
func (w *warmup) recentre() error {
	c := w.chain
	from := c.coordinates
	to, err := w.learner.Refit(from)
	if err != nil || to == from {
		return err
	}
	x := make([]float64, c.dim)
	// carry reports whether the density is finite at the point's new coordinates.
	carry := func(p *point, z []float64) (bool, error) {
		_, err := from.Position(z[:c.dim], x)
		if err == nil {
			err = to.Locate(x, p.x[:c.dim])
		}
		if err == nil {
			p.logDensity, err = c.Gradient(p.x[:c.dim], p.grad[:c.dim])
		}
		if Recoverable(err) {
			return false, nil
		}
		return err == nil && special.IsFinite(p.logDensity) && vec.AllFinite(p.grad), err
	}
	c.useCoordinates(to)
	arrival := c.unusedPoint(nil)
	finite, err := carry(arrival, c.current.x)
	if !finite {
		c.useCoordinates(from)
		return err
	}
	c.current = arrival
	// Each row is read before the window can write to it again.
	rows, p := w.window.positions.rows, c.unusedPoint(nil)
	w.window.empty(len(rows) + 1)
	for _, row := range rows {
		finite, err := carry(p, row)
		if err != nil {
			return err
		}
		if finite {
			w.window.add(p)
		}
	}
	w.window.add(arrival)
	return nil
}
