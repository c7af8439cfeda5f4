package lower

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// Writer turns unconstrained points into rows of draws. Each goroutine needs its own.
type Writer struct {
	model    *Model
	env      graph.Env
	machines [purposes]graph.Machine
}

// NewWriter returns a writer whose generated quantities draw from rng alone.
func (m *Model) NewWriter(ctx context.Context, rng *rand.Rand) *Writer {
	return &Writer{model: m, env: graph.Env{Context: ctx, Rand: rng}}
}

// Write fills row, one value for each of the model's columns. If the generated
// quantities are rejected, they are NaN and the error is a [*Rejection].
func (w *Writer) Write(x, row []float64) error {
	err := w.run(allValues, x, row)
	if err != nil {
		vec.Fill(row, math.NaN())
		if err := w.WriteParameters(x, row); err != nil {
			return err
		}
	}
	return err
}

// WriteParameters fills the start of row with the parameters and the
// transformed parameters. It draws no random numbers.
func (w *Writer) WriteParameters(x, row []float64) error { return w.run(parameterValues, x, row) }

func (w *Writer) run(p purpose, x, row []float64) error {
	if w.machines[p] == nil {
		program, err := w.model.compile(w.env.Context, p)
		if err != nil {
			return err
		}
		w.machines[p] = program.NewMachine(w.env)
	}
	if err := w.machines[p].Run(x, row[:w.model.width(p)]); err != nil {
		return w.model.program.rejection(err)
	}
	return nil
}

// width returns the number of columns written for a purpose.
func (m *Model) width(p purpose) (columns int) {
	for i := range m.variables {
		v := &m.variables[i]
		if p == allValues || v.Block != syntax.GeneratedQuantities {
			columns += v.Size
		}
	}
	return columns
}

// maxGeneratedNodes is the size, about a gigabyte, past which a simulation is
// left to the interpreter, whose memory does not grow with the work.
const maxGeneratedNodes = 1 << 23

func (m *Model) traceValues(r *run, free []graph.Real, p purpose) []graph.Real {
	r.print = nil // the density has already printed what the transformed parameters say
	if r.b.Interpreting() {
		free = slices.Clone(free)
		for i, x := range free {
			free[i] = graph.Const(r.b.Need(x)) // no derivative is taken, so nothing need be recorded
		}
	}
	m.traceParameters(r, free)
	if p == allValues {
		r.mostNodes = r.b.Size() + maxGeneratedNodes
		r.print = m.print
		r.block(syntax.GeneratedQuantities)
	}
	row := make([]graph.Real, 0, m.width(p))
	for i := range m.variables {
		v := &m.variables[i]
		if p == allValues || v.Block != syntax.GeneratedQuantities {
			r.at(v.declaration.site)
			row = r.appendColumns(row, v.shape, r.variables[v.declaration.slot].Value, v.Name)
		}
	}
	return row
}
