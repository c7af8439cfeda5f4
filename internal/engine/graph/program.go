package graph

import (
	"context"
	"errors"
)

// Trace describes a computation of outputs from inputs. Unless it compiles to
// one static graph, it is called again later, from several goroutines.
type Trace func(b *Builder, in []Real) []Real

// Program is a compiled computation. Any number of machines may run it at once.
type Program struct {
	inputs   int
	passes   Passes
	trace    Trace
	plan     *plan          // nil if the program is interpreted
	unrolled *unrolledPlans // set if it has loops of unknown length

	untraceable []any // the keys of its interpreted regions

	careful bool
	twin    carefulTwin
}

// Compile prepares trace for repeated evaluation. An error is one that every
// evaluation would raise.
func Compile(ctx context.Context, inputs int, passes Passes, trace Trace) (*Program, error) {
	p := &Program{inputs: inputs, passes: passes, trace: trace}
	if err := p.prepare(ctx); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Program) prepare(ctx context.Context) error {
	if p.passes&Static == 0 {
		return nil
	}
	plan, b, err := p.compile(ctx, unrollCounts[0])
	for errors.Is(err, errNeedsValues) && b.region != nil && len(p.untraceable) < mostRegions {
		p.untraceable = append(p.untraceable, b.region)
		plan, b, err = p.compile(ctx, unrollCounts[0])
	}
	// A fault that follows an interpreted region may never be reached.
	if f, ok := errors.AsType[*Failure](err); errors.Is(err, errNeedsValues) || ok && !f.Fatal && p.untraceable != nil {
		return nil
	}
	p.plan = plan
	if plan != nil && b.unrolled {
		p.unrolled = &unrolledPlans{loops: b.loops, count: b.cutLoops, regions: b.loopRegions}
		p.unrolled.plans[0], p.unrolled.compiled[0] = plan, true
	}
	return err
}

// compile also returns the builder, as tracing left it.
func (p *Program) compile(ctx context.Context, rounds int) (result *plan, b *Builder, err error) {
	b = newBuilder(Env{Context: ctx}, false, p.passes)
	b.inputs, b.rounds, b.careful, b.untraceable = p.inputs, rounds, p.careful, p.untraceable
	err = catch(func() {
		in := make([]Real, p.inputs)
		for i := range in {
			in[i] = nodeReal(b.push(opInput, b.classes.find(classKey{op: opInput}, 0), operands{}))
		}
		outputs := p.trace(b, in)
		if b.unrolled && b.random {
			b.region = b.loopRegions[0]
			b.Interpret() // drawing again after too few rounds would favour short loops
		}
		result = b.compile(outputs)
	})
	return result, b, err
}

// Interpreted reports whether the program could not be compiled to a static graph.
func (p *Program) Interpreted() bool { return p.plan == nil }

const flopsPerNanosecond = 10

// Cost returns roughly how many floating-point operations one run is worth.
func (p *Program) Cost() int {
	if p.Interpreted() {
		return 1000 * max(p.inputs, 100)
	}
	return int(flopsPerNanosecond * p.plan.cost)
}

// Evaluate runs f once on the interpreter, for work on known values.
func Evaluate(env Env, f func(b *Builder)) error {
	return catch(func() { f(newBuilder(env, true, 0)) })
}

// Machine runs one program. Each goroutine needs its own.
type Machine interface {
	// Run fills out from in. A compiled program allocates nothing unless it fails.
	// The error is a *Failure or the context's.
	Run(in, out []float64) error
}

// NewMachine returns a machine with its own memory.
func (p *Program) NewMachine(env Env) Machine {
	plain := p.NewPlainMachine(env)
	if p.plan == nil || p.plan.primals == nil {
		return plain
	}
	return &carefulMachine{program: p, env: env, plain: plain}
}

// NewPlainMachine returns a machine that saves a look at its outputs. Its
// derivatives may be NaN at the edge of a domain, where the other kind's are finite.
func (p *Program) NewPlainMachine(env Env) Machine {
	if env.kept == nil && p.passes&Replay != 0 {
		env.kept = new(int)
	}
	switch {
	case p.plan == nil:
		return newInterpreter(p.trace, env)
	case p.unrolled == nil:
		return p.plan.newMachine(env)
	}
	return p.newUnrolledMachine(env)
}
