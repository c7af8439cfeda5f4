package sampler

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// point is a position that the chain is at, or may move to.
type point struct {
	x, grad            []float64
	force              []float64 // the gradient with respect to z, once multiplied by the integrator's factors
	buffer             []float64 // holds force, unless that is grad itself
	logDensity, energy float64
}

// integrator is a metric in the form that makes leapfrog steps cheapest.
type integrator struct {
	*metric
	factors []float64   // S for a diagonal metric, or else W
	dense   [][]float64 // the columns of S·B, when they are cheaper to apply
	// shift is a step before S·B is applied, and zeros what the step is added to.
	shift, zeros []float64
}

// longestStep bounds a balanced step at a curvature of 1. Two of them make the usual
// trajectory, and they stay stable up to three times that curvature.
const longestStep = 1.15

func denseIsCheaper(dim, rank int) bool { return dim <= 2*rank+8 }

// use makes m the chain's metric.
func (c *chain) use(m *metric) {
	in := &c.integrator
	in.metric, in.factors, in.dense = m, m.scales, nil
	if m.rank() > 0 {
		in.factors = m.widths
		if m.widths == nil {
			in.factors = slices.Repeat([]float64{1}, c.width)
		}
		if in.shift == nil {
			in.shift, in.zeros = make([]float64, c.width), make([]float64, c.width)
		}
		if denseIsCheaper(c.dim, m.rank()) {
			in.dense = identity(c.dim, c.width)
		}
		for _, column := range in.dense {
			m.stretch(column)
			vec.Mul(column, column, m.scales)
		}
	}
	for i := range c.points {
		p := &c.points[i]
		p.force = p.grad
		if m.rank() > 0 {
			p.buffer = append(p.buffer[:0], in.zeros...) // a divergence may have spoiled the padding
			p.force = p.buffer
		}
	}
	in.setForce(c.current)
}

// setForce derives a point's force from its gradient.
func (in *integrator) setForce(p *point) {
	switch {
	case in.dense != nil:
		vec.Dots(p.force[:len(in.dense)], in.dense, p.grad)
	case in.rank() > 0:
		in.force(p.force, p.grad)
	}
}

// leapfrog steps from start with momentum from, to end with momentum to, which may
// be the same: p += ε/2b·∇, z += εb·p, p += ε/2b·∇, in the whitened coordinates z.
// The energy is +Inf at a point that is rejected or not finite.
//
// With b = 1, a normal of precision k conserves p² + (1 - kε²/4)·kz² and not its energy.
// [BalancedSteps] take b² = 1 - kε²/4, which cancels that factor. Any b is reversible and keeps volume.
func (c *chain) leapfrog(end, start *point, to, from []float64, step float64) (err error) {
	in := &c.integrator
	balance := math.Sqrt(1 - min(in.curvature*step*step, longestStep*longestStep)/4)
	kick, drift := step/2/balance, step*balance
	switch {
	case in.rank() == 0:
		vec.KickDrift(to, end.x, from, start.x, in.factors, start.force, kick, drift)
	case in.dense != nil:
		vec.KickDrift(to, in.shift, from, in.zeros, in.factors, start.force, kick, drift)
		vec.Combine(end.x, start.x, 0, in.dense, in.shift)
	default:
		vec.KickDrift(to, in.shift, from, in.zeros, in.factors, start.force, kick, drift)
		in.stretch(in.shift)
		vec.MulAdd(end.x, in.scales, in.shift, start.x)
	}
	end.logDensity, err = c.Gradient(end.x[:c.dim], end.grad[:c.dim])
	if err != nil {
		end.energy = math.Inf(1)
		if Recoverable(err) {
			return nil
		}
		return err
	}
	in.setForce(end)
	end.energy = vec.KickNorm(to, in.factors, end.force, kick)/2 - end.logDensity
	if math.IsNaN(end.energy) || math.IsInf(end.energy, -1) {
		end.energy = math.Inf(1)
	}
	return nil
}

// step is leapfrog with [SplitSteps]: a step that changes the energy much is made
// again in parts. The way back must need splitting too, or the map is not
// reversible and the trajectory has to end.
func (c *chain) step(end, start *point, to, from []float64, size float64) (reversible bool, err error) {
	const parts = 5
	err = c.leapfrog(end, start, to, from, size)
	if err != nil || !c.splits || math.Abs(end.energy-start.energy) <= largeError {
		return true, err
	}
	for range parts {
		err = c.leapfrog(end, start, to, from, size/parts)
		if err != nil || math.IsInf(end.energy, 1) {
			return true, err
		}
		start, from = end, to
	}
	if end.energy-c.startEnergy > divergentError {
		return true, nil
	}
	back := c.unusedPoint(end)
	err = c.leapfrog(back, end, c.trial, to, -size)
	return math.Abs(back.energy-end.energy) > largeError, err
}
