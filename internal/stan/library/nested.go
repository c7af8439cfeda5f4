package library

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/solve"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// nested is the user's function that a solver calls over and over, compiled to
// programs of its own. Their inputs are some scalars, some vectors of one size, and the
// unknown elements of the arguments that the call passes on; known elements are
// compiled in.
type nested struct {
	parameters []graph.Real
	call       *Call
	own        int // the number of inputs before the parameters
	// value gives the function's result. full also gives its Jacobian, whose
	// columns are the elements of each vector in turn, and then the parameters.
	value, full graph.Trace
}

// compile returns a program that runs t for that many sets of the function's own
// inputs, with the same parameters, and gives their outputs one after the other.
func (f nested) compile(t graph.Trace, sets int) *graph.Program {
	own, shared := f.own, sets*f.own
	return f.compileTrace(shared+len(f.parameters), func(b *graph.Builder, in []graph.Real) (out []graph.Real) {
		for i := range sets {
			out = append(out, t(b, slices.Concat(in[i*own:][:own], in[shared:]))...)
		}
		return out
	})
}

func (f nested) compileTrace(inputs int, t graph.Trace) *graph.Program {
	p, err := graph.Compile(f.call.Env().Context, inputs, graph.AllPasses, t)
	if err != nil {
		f.call.Abort(err)
	}
	return p
}

// newNested describes argument 0, to which the arguments from first up to
// last are passed on. With no vectors, its result is a scalar.
func newNested(c *Call, scalars, vectors, size, first, last int) nested {
	parameters, with := value.Unknowns(c.Args[first:last])
	name, own := c.Name, scalars+vectors*size
	f := c.Function(0, func(k int) bool {
		k -= scalars + vectors
		if k >= 0 {
			return c.IsParameter(first + k)
		}
		return k >= -vectors
	})
	trace := func(b *graph.Builder, in []graph.Real) []graph.Real {
		var args []value.Value
		for _, x := range in[:scalars] {
			args = append(args, value.Scalar(x))
		}
		for i := range vectors {
			args = append(args, value.Vector(slices.Clone(in[scalars+i*size:][:size])))
		}
		out := f(b, append(args, with(in[own:])...)).Reals()
		if len(out) != size {
			b.Fail("%s: the function returned %d values, but there are %d unknowns", name, len(out), size)
		}
		return slices.Clone(out)
	}
	withJacobians := func(b *graph.Builder, in []graph.Real) []graph.Real {
		out := trace(b, in)
		for i := range size {
			var row []graph.Real
			out[i], row = b.Gradient(out[i], in[scalars:])
			out = append(out, row...)
		}
		return out
	}
	c.Reserve(CheckedSize(c.Builder, name, []int{size, own + len(parameters), solverCopies}))
	return nested{parameters, c, own, trace, withJacobians}
}

// solverCopies is about how many Jacobians' worth of memory a solver holds.
const solverCopies = 32

// runner returns p as a function for one goroutine.
func runner(p *graph.Program, env graph.Env) solve.Function { return p.NewMachine(env).Run }

// quickRunner is runner without the care for derivatives at the edge of a domain.
func quickRunner(p *graph.Program, env graph.Env) solve.Function { return p.NewPlainMachine(env).Run }

// controls are the tolerances and the limit on work of a solver. What the first
// two mean depends on the solver.
type controls struct {
	first, second float64
	limit         int
}

// readControls reads the arguments at the three positions.
func readControls(c *Call, first, second, limit int) controls {
	return controls{tolerance(c, first, graph.PositiveFinite), tolerance(c, second, graph.NonNegativeFinite), int(min(tolerance(c, limit, graph.Positive), math.MaxInt32))}
}

// tolerance returns the smallest element of argument i.
func tolerance(c *Call, i int, domain graph.Domain) float64 {
	c.CheckAll(c.Args[i], domain, "a tolerance or step limit")
	least := math.MaxFloat64
	for _, x := range c.Args[i].Reals() {
		least = min(least, c.Need(x))
	}
	return least
}

// named makes a routine's errors start with the name of the function.
type named struct {
	graph.Routine
	name string
}

func (n named) Forward(in [][]float64, out []float64) error {
	err := n.Routine.Forward(in, out)
	if err != nil && !errors.As(err, new(*graph.Failure)) {
		return fmt.Errorf("%s: %w", n.name, err)
	}
	return err
}

// callSolver returns the outputs of a routine that is not shared with other calls.
func callSolver(c *Call, outputs int, create func(graph.Env) graph.Routine, in ...[]graph.Real) []graph.Real {
	name := c.Name
	return c.Call("", outputs, func(env graph.Env) graph.Routine { return named{create(env), name} }, in...)
}
