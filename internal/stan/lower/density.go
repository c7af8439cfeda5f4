package lower

import (
	"context"
	"math"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// Density evaluates a model's log density, up to the constants that Stan drops.
// Each goroutine needs its own.
type Density struct {
	ctx      context.Context
	jacobian bool
	model    *Model
	compiled *graph.Program
	machine  graph.Machine
	err      error // from compiling
	out      []float64
}

// NewDensity returns the log density on the unconstrained scale, with or
// without the Jacobian of the transforms. If the model cannot be compiled,
// every evaluation returns the reason. With large data a gradient borrows the idle
// cores of the pool in which ctx has a claim, which changes no result.
func (m *Model) NewDensity(ctx context.Context, jacobian bool) *Density {
	d, p := &Density{ctx: ctx, jacobian: jacobian, model: m, out: make([]float64, m.dim+1)}, densityWithoutJacobian
	if jacobian {
		p = densityWithJacobian
	}
	d.compiled, d.err = m.compile(ctx, p)
	if d.err == nil {
		d.machine = d.compiled.NewMachine(graph.Env{Context: ctx})
	}
	return d
}

func (m *Model) traceDensity(r *run, free []graph.Real, jacobian bool) graph.Real {
	r.density, r.jacobian, r.unnormalized = true, jacobian, true
	m.traceParameters(r, free)
	r.block(syntax.Model)
	return r.finalTarget()
}

func (r *run) finalTarget() graph.Real {
	r.b.At(graph.Site(len(r.program.spans))) // a site of its own, with no place in the text
	return r.total()
}

// Dim returns the number of unconstrained coordinates.
func (d *Density) Dim() int { return d.model.dim }

// Interpreted reports whether the program's shape depends on its parameters, so
// that it runs on the interpreter.
func (d *Density) Interpreted() bool { return d.err == nil && d.compiled.Interpreted() }

// Cost returns roughly how many floating-point operations one gradient takes.
func (d *Density) Cost() int {
	if d.err != nil {
		return 0
	}
	return d.compiled.Cost()
}

// Gradient returns the log density at x and writes its gradient. The error is a
// [*Rejection] if only this point is at fault.
func (d *Density) Gradient(x, gradient []float64) (float64, error) {
	if d.err != nil {
		return math.NaN(), d.err
	}
	if err := d.machine.Run(x, d.out); err != nil {
		return math.NaN(), d.model.program.rejection(err)
	}
	copy(gradient, d.out)
	return d.out[len(x)], nil
}
