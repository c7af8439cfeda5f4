package sampler

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/infer/climb"
)

// ascend climbs from x until steps gain at most tolerance.
func (c *chain) ascend(x []float64, steps int, tolerance float64) (*climb.Climber, error) {
	climber, err := climb.New(Finite(c.ctx, c), x)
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
	c.integrator.setForce(c.current)
}

// largeGain is a gain in log density far above its variation within the typical set.
func (c *chain) largeGain() float64 { return float64(100 + c.dim) }

// approach climbs from x for as long as single steps gain steeply, which leads
// neither to a peak nor down a funnel.
func (c *chain) approach(x []float64) (*climb.Climber, error) { return c.ascend(x, 300, c.largeGain()) }

// peak climbs to the local maximum above x, or some way up if there is none.
func (c *chain) peak(x []float64) (*climb.Climber, error) { return c.ascend(x, 150, 1e-4) }

// leaveTails moves a chain that starts very far out. There the energy error of
// any useful leapfrog step counts as a divergence.
func (c *chain) leaveTails() error {
	if !c.devices.has(OptimisedStart) {
		return nil
	}
	near, err := c.approach(c.current.x[:c.dim])
	if err == nil && near.LP-c.current.logDensity > 10*c.largeGain() {
		c.moveTo(near.Point)
	}
	return err
}

// scout looks from fresh random starts for a place beside which the chain's own
// mode holds a negligible share of the posterior, and returns it or nil. A
// chain that is still far below its own peak is given that.
//
// Modes that could both matter are left alone, so that R-hat still reveals them.
// Errors are passed over, since the chain itself may never meet them.
func (c *chain) scout() (found *climb.Climber, otherMode bool) {
	const (
		largestDim = 100 // beyond it, optimising costs too much and seldom ends on a peak
		scouts     = 8   // the most that are sent
		enough     = 3   // that end like the chain, for the search to stop
		negligible = 20  // a log ratio of masses; one more for each dimension allows for their error
	)
	if c.dim > largestDim {
		return nil, false
	}
	own, err := c.peak(c.current.x[:c.dim])
	if err != nil {
		return nil, false
	}
	if own.LP > c.current.logDensity+c.largeGain() && isPeak(own) {
		found = own
	}
	margin, x := float64(negligible+c.dim), make([]float64, c.dim)
	// A scout that ends like the chain, on the same peak or on none, is reassuring.
	effort := 1
	for tried, alike := 0, 0; tried < effort*scouts && alike < effort*enough; tried++ {
		scatterStart(x, startRadius, c.rng)
		near, err := c.approach(x)
		if err != nil {
			continue
		}
		other, err := c.peak(near.X)
		if err != nil {
			continue
		}
		higher := other.LP - own.LP
		wider := (vec.SumLog(other.Variances) - vec.SumLog(own.Variances)) / 2
		if own.Stationary() && other.Stationary() && math.Abs(higher) > 1 {
			effort = 3 // where there are two peaks there are often more
		}
		switch {
		case higher > margin && higher+wider > margin && isPeak(other):
			own, found, otherMode, alike = other, other, true, 0
		case near.LP-own.LP > 10*c.largeGain(), higher > c.largeGain() && isStalled(own, c.current.logDensity+c.largeGain()):
			own, found, otherMode, alike = other, near, true, 0
		case math.Abs(higher) < 1 || !own.Stationary() && !other.Stationary():
			alike++
		}
	}
	return found, otherMode
}

// isPeak tells a peak from the neck of a funnel, where the density has no bound
// but an optimiser's steps can shrink until it looks level.
func isPeak(c *climb.Climber) bool {
	if !c.Stationary() {
		return false
	}
	curvature, _ := c.Curvature()
	if curvature == nil {
		return false
	}
	_, decrement := c.Newton(curvature)
	return decrement < 1
}

// isStalled reports whether a climb stopped below a height, and on no peak. That
// happens where the density is rough, as when an ODE's solution is below its
// absolute tolerance. A chain there shrinks its steps until it no longer moves.
func isStalled(c *climb.Climber, height float64) bool {
	return c.LP < height && !isPeak(c)
}
