package sampler

import (
	"math"

	"github.com/mixwell/mixwell/internal/climb"
	"github.com/mixwell/mixwell/internal/vec"
)

// ascend climbs from x until steps gain at most tolerance.
func (c *chain) ascend(x []float64, steps int, tolerance float64) (*climb.Climber, error) {
	finite := Finite(c.ctx, c.density)
	climber, err := climb.New(func(x, grad []float64) (float64, error) {
		c.gradients++
		return finite(x, grad)
	}, x)
	if err != nil {
		return nil, err
	}
	climber.Cautious = true
	return climber, climber.Climb(steps, tolerance, nil)
}

func (c *chain) moveTo(p climb.Point) {
	copy(c.current.x, p.X)
	copy(c.current.grad, p.Grad)
	c.current.logDensity = p.LP
}

// approach moves a chain that starts far out in the tails uphill, for as long as
// single steps gain much more than the log density varies in the typical set.
// Out there the energy error of any useful leapfrog step counts as a divergence.
// A start that is not far does not move.
func (c *chain) approach() error {
	steep := float64(100 + c.dim)
	climber, err := c.ascend(c.current.x[:c.dim], 300, steep)
	if err == nil && climber.LP-c.current.logDensity > 10*steep {
		c.moveTo(climber.Point)
	}
	return err
}

// peak climbs to the local maximum above x, or some way up if there is none, as in
// a funnel. It returns nil on an error, since the chain itself may never meet it.
func (c *chain) peak(x []float64) *climb.Climber {
	if climber, err := c.ascend(x, 150, 1e-4); err == nil {
		return climber
	}
	return nil
}

// scout looks from fresh random starts for a peak beside which the chain's own
// holds a negligible share of the posterior, and returns it or nil.
//
// Modes that could both matter are left alone, so that R-hat still reveals them.
func (c *chain) scout() *climb.Climber {
	const widest, scouts, enough = 100, 8, 3
	if c.dim > widest {
		return nil // optimising costs too much, and seldom ends on a peak
	}
	own := c.peak(c.current.x[:c.dim])
	if own == nil {
		return nil
	}
	var found *climb.Climber
	margin := float64(20 + c.dim)
	// A scout that ends like the chain, on the same peak or on none, is reassuring.
	for tried, alike := 0, 0; tried < scouts && alike < enough; tried++ {
		x := make([]float64, c.dim)
		scatterStart(x, startRadius, c.rng)
		other := c.peak(x)
		if other == nil {
			continue
		}
		higher := other.LP - own.LP
		wider := (vec.SumLog(other.Variances) - vec.SumLog(own.Variances)) / 2
		if math.Abs(higher) < 1 || !own.Level() && !other.Level() {
			alike++
		} else if other.Level() && higher > margin && higher+wider > margin {
			own, found, alike = other, other, 0
		}
	}
	return found
}
