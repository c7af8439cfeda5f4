package lower

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/reparam"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// Model is a program with its data. It is safe for concurrent use. Its density
// and its writers are each compiled when first needed.
type Model struct {
	program *Program
	passes  graph.Passes
	print   io.Writer
	globals []variable
	live    int // numbers in data and transformed data

	parameters []parameter
	dim        int
	variables  []Variable

	mu       sync.Mutex
	compiled [purposes]*graph.Program
	batches  sync.Map // from a batchKey to its program

	// The first whole trace of the density is searched for hierarchies.
	searched  atomic.Bool
	hierarchy atomic.Pointer[reparam.Hierarchy]
}

type parameter struct {
	*declaration
	shape      shape
	start, end int // its unconstrained coordinates
}

// purpose is one of the computations that a model offers.
type purpose int

const (
	densityWithJacobian purpose = iota
	densityWithoutJacobian
	parameterValues // with the transformed parameters
	allValues
	purposes
)

// columnSize is about how much memory the description of one column takes, besides its name.
const columnSize = 400

// Bind checks the data against its declarations and runs the transformed data
// block. The model keeps set's numbers, which must not change afterwards.
func (p *Program) Bind(ctx context.Context, set data.Set, options Options) (*Model, error) {
	if err := p.missingData(set); err != nil {
		return nil, err
	}
	m := &Model{program: p, passes: graph.AllPasses &^ options.Without}
	if options.Print != nil {
		m.print = &lockedWriter{w: options.Print}
	}
	err := graph.Evaluate(graph.Env{Context: ctx, Rand: options.rand()}, func(b *graph.Builder) {
		r := p.newRun(b, make([]variable, p.Tree.FrameSize), m.print)
		r.loadData(set)
		r.block(syntax.TransformedData)
		m.globals, m.live = r.variables, r.live
		for _, d := range p.variables[syntax.Parameters] {
			s := r.allot(d)
			m.parameters = append(m.parameters, parameter{d, s, m.dim, m.dim + r.freeSize(s, d.name)})
			m.dim += r.freeSize(s, d.name)
			m.variables = append(m.variables, r.describe(d, s))
		}
		for _, kind := range []syntax.BlockKind{syntax.TransformedParameters, syntax.GeneratedQuantities} {
			for _, d := range p.variables[kind] {
				m.variables = append(m.variables, r.describe(d, r.allot(d)))
			}
		}
		columns := m.width(allValues)
		if columns > MaxColumns {
			r.pastLimit(b.Site(), "each draw would hold %d values, past the limit of %d", columns, MaxColumns)
		}
		for _, v := range m.variables {
			r.at(v.declaration.site)
			b.Charge(v.Size * (columnSize + len(v.Name)))
		}
	})
	if err != nil {
		return nil, p.final(err)
	}
	return m, nil
}

// Dim returns the number of unconstrained coordinates.
func (m *Model) Dim() int { return m.dim }

// Prepare compiles the density and the generated quantities now, and reports
// what would go wrong at every point, such as an index out of range.
func (m *Model) Prepare(ctx context.Context) error {
	if _, err := m.compile(ctx, densityWithJacobian); err != nil {
		return err
	}
	_, err := m.compile(ctx, allValues)
	return err
}

func (m *Model) compile(ctx context.Context, p purpose) (*graph.Program, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.compiled[p] == nil {
		trace := func(b *graph.Builder, free []graph.Real) []graph.Real { return m.traceValues(m.newRun(b), free, p) }
		if p < parameterValues {
			trace = func(b *graph.Builder, free []graph.Real) []graph.Real {
				lp, gradient := b.Gradient(m.traceTarget(m.newRun(b), free, p == densityWithJacobian), free)
				return append(gradient, lp)
			}
		}
		program, err := graph.Compile(ctx, m.dim, m.passes, trace)
		if f, ok := errors.AsType[*graph.Failure](err); ok && f.OutOfDomain && p == allValues {
			// As in CmdStan, this costs each draw its generated quantities, and no more.
			program, err = graph.Compile(ctx, m.dim, 0, trace)
		}
		if err != nil {
			return nil, m.program.final(err)
		}
		m.compiled[p] = program
	}
	return m.compiled[p], nil
}

// batch compiles a batch of a loop once, for all traces of the density.
func (m *Model) batch(ctx context.Context, key batchKey, trace graph.Trace) (*graph.Program, error) {
	if known, ok := m.batches.Load(key); ok {
		return known.(*graph.Program), nil
	}
	program, err := graph.Compile(ctx, key.inputs, m.passes, trace)
	if err == nil {
		m.batches.Store(key, program)
	}
	return program, err
}

func (m *Model) newRun(b *graph.Builder) *run {
	r := m.program.newRun(b, m.globals, m.print)
	r.model, r.live = m, m.live
	return r
}

func (r *run) setParameter(p parameter, free []graph.Real) {
	r.at(p.site)
	r.b.Label(free)
	r.set(p.slot, r.constrain(p.shape, free, p.name))
}

func (m *Model) traceParameters(r *run, free []graph.Real) {
	for _, p := range m.parameters {
		r.setParameter(p, free[p.start:p.end])
	}
	r.block(syntax.TransformedParameters)
}

type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}
