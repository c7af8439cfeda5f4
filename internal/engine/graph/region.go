package graph

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// A part of a computation that cannot be traced need not cost the rest its speed.
// When tracing gives up inside a region, it starts again, and that region becomes
// one routine that runs on the interpreter.

// mostRegions is how many times tracing may start again.
const mostRegions = 8

// TraceRegion calls trace, unless an earlier attempt gave up inside the region with that
// key. It then returns false, and the caller should use [Builder.CallInterpreted].
// Under a nil key, giving up leaves the whole computation to the interpreter.
func (b *Builder) TraceRegion(key any, trace func()) bool {
	if slices.Contains(b.untraceable, key) {
		return false
	}
	outer := b.region
	b.region = key
	trace()
	b.region = outer
	return true
}

// CallInterpreted returns f(in), which the interpreter computes at every evaluation.
// If random, f may draw numbers. It must give the same result on any goroutine.
func (b *Builder) CallInterpreted(f func(b *Builder, in []Real) Real, in []Real, random bool) Real {
	for _, x := range in {
		b.Exact(x) // f may compare or round it
	}
	value := func(b *Builder, in []Real) []Real { return []Real{f(b, in)} }
	withGradient := func(b *Builder, in []Real) []Real {
		y, gradient := b.Gradient(f(b, in), in)
		return append(gradient, y)
	}
	create := func(env Env) Routine {
		return &interpretedRoutine{value: newInterpreter(value, env), programRoutine: programRoutine{Machine: newInterpreter(withGradient, env)}}
	}
	return b.call(call{in: [][]Real{in}, outputs: 1, create: create, random: random})[0]
}

// interpretedRoutine finds only the value until the first Backward, and from then on the gradient with it.
type interpretedRoutine struct {
	programRoutine
	value Machine
}

func (r *interpretedRoutine) Forward(in [][]float64, out []float64) error {
	if r.out == nil {
		return r.value.Run(in[0], out)
	}
	return r.programRoutine.Forward(in, out)
}

func (r *interpretedRoutine) Backward(in [][]float64, _, outAdjoint []float64, inAdjoint [][]float64) {
	if r.out == nil {
		r.out = slices.Repeat([]float64{math.NaN()}, len(in[0])+1)
		_ = r.Run(in[0], r.out) // it has just succeeded, so only cancelling can leave the NaNs
	}
	for i := range inAdjoint[0] {
		inAdjoint[0][i] += chainProduct(outAdjoint[0], r.out[i], 0)
	}
}

// CallProgram returns the last output of p at in. The outputs before it must be its gradient.
func (b *Builder) CallProgram(p *Program, in []Real) Real {
	for _, x := range in {
		b.Exact(x) // p may compare or round it
	}
	create := func(env Env) Routine { return programRoutine{p.NewMachine(env), make([]float64, len(in)+1)} }
	return b.call(call{in: [][]Real{in}, outputs: 1, create: create, cost: float64(p.Cost()) / flopsPerNanosecond})[0]
}

type programRoutine struct {
	Machine
	out []float64
}

func (r programRoutine) Forward(in [][]float64, out []float64) error {
	err := r.Run(in[0], r.out)
	out[0] = r.out[len(in[0])]
	return err
}

func (r programRoutine) Backward(_ [][]float64, _, outAdjoint []float64, inAdjoint [][]float64) {
	vec.Affine(inAdjoint[0], r.out, outAdjoint[0], 0)
}
