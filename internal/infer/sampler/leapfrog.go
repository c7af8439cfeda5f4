package sampler

import (
	"math"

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

func denseIsCheaper(dim, rank int) bool { return dim <= 2*rank+8 }

// use makes m the chain's metric.
func (c *chain) use(m *metric) {
	in := &c.integrator
	in.metric, in.factors, in.dense = m, m.scales, nil
	if m.rank() > 0 {
		if in.factors = m.widths; m.widths == nil {
			in.factors = make([]float64, c.width)
			vec.Fill(in.factors, 1)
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
		if p := &c.points[i]; m.rank() == 0 {
			p.force = p.grad
		} else {
			p.buffer = append(p.buffer[:0], in.zeros...) // a divergence may have spoiled the padding
			p.force = p.buffer
		}
	}
	in.pull(c.current)
}

// pull derives a point's force from its gradient.
func (in *integrator) pull(p *point) {
	switch {
	case in.dense != nil:
		vec.Dots(p.force[:len(in.dense)], in.dense, p.grad)
	case in.rank() > 0:
		in.force(p.force, p.grad)
	}
}

// leapfrog steps from start with momentum from, to end with momentum to, which may
// be the same. The energy is +Inf at a point that is rejected or not finite.
func (c *chain) leapfrog(end, start *point, to, from []float64, step float64) (err error) {
	in := &c.integrator
	if in.rank() == 0 {
		vec.KickDrift(to, end.x, from, start.x, in.factors, start.force, step/2, step)
	} else if vec.KickDrift(to, in.shift, from, in.zeros, in.factors, start.force, step/2, step); in.dense != nil {
		vec.Combine(end.x, start.x, 0, in.dense, in.shift)
	} else {
		in.stretch(in.shift)
		vec.MulAdd(end.x, in.scales, in.shift, start.x)
	}
	c.gradients++
	if end.logDensity, err = c.density.Gradient(end.x[:c.dim], end.grad[:c.dim]); err != nil {
		if end.energy = math.Inf(1); Recoverable(err) {
			return nil
		}
		return err
	}
	in.pull(end)
	end.energy = vec.KickNorm(to, in.factors, end.force, step/2)/2 - end.logDensity
	if math.IsNaN(end.energy) || math.IsInf(end.energy, -1) {
		end.energy = math.Inf(1)
	}
	return nil
}

// stride is leapfrog, but if the chain splits steps, one that changes the energy
// much is made again in parts. The way back must need splitting too, or the stride
// is not reversible and cannot be used.
func (c *chain) stride(end, start *point, to, from []float64, step float64) (reversible bool, err error) {
	const parts = 5
	if err := c.leapfrog(end, start, to, from, step); err != nil || !c.splits || math.Abs(end.energy-start.energy) <= largeError {
		return true, err
	}
	for range parts {
		if err := c.leapfrog(end, start, to, from, step/float64(parts)); err != nil || math.IsInf(end.energy, 1) {
			return true, err
		}
		start, from = end, to
	}
	if end.energy-c.startEnergy > divergentError {
		return true, nil
	}
	back := c.vacant(end)
	err = c.leapfrog(back, end, c.trial, to, -step)
	return math.Abs(back.energy-end.energy) > largeError, err
}
