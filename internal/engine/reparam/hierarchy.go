package reparam

import (
	"context"
	"slices"
	"sync"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Hierarchy holds the effects of a log density, each after those that it depends on.
// It is safe for concurrent use, and compiles each of its programs when first needed.
type Hierarchy struct {
	dim      int
	effects  []effect
	elements []element
	groups   []group
	// covariates are the inputs on which an observation e may depend, as it does on an intercept.
	covariates []int
	excerpt    *graph.Excerpt
	// inline is set if the transform repeats much of the density's own work, such as
	// a Cholesky factor. The two are then compiled as one graph, which shares it.
	inline bool

	mu       sync.Mutex
	programs map[programKey]*graph.Program
}

// element is one input of an effect.
type element struct{ input, group int }

// Target is the log density in which a hierarchy was found.
type Target struct {
	Trace   func(b *graph.Builder, x []graph.Real) graph.Real
	Program *graph.Program // gives its gradient, and then its value
	Passes  graph.Passes
	// Explain turns a machine's error into the one to return.
	Explain func(error) error
}

// selection has a byte for each group, which is 1 if the group is transformed.
type selection string

type programKey struct {
	kind   programKind
	groups selection
}

type programKind int

// Each program takes a point, and then every element's precision d and pull d·e.
const (
	mapping  programKind = iota // from z to x and the log Jacobian
	sampling                    // from z to the gradient, the log density, and its gradient in the pulls
	probing                     // from x, and lastly the gradient in z, to the probeColumns
)

// The probe gives a column of each of these, with a value for each element.
const (
	probeZ = iota
	probeV
	probeSlope    // of the data's log density in v
	probeVariance // κ², or for a vector its counterpart in the form in which it is written
	probeLogVariance
	probeColumns
)

func (h *Hierarchy) program(ctx context.Context, t Target, key programKey) (*graph.Program, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if p, ok := h.programs[key]; ok {
		return p, nil
	}
	inputs := h.dim + 2*len(h.elements)
	if key.kind == probing {
		inputs += h.dim
	}
	trace := func(b *graph.Builder, in []graph.Real) []graph.Real {
		if key.kind == probing {
			return h.probe(b, in, key.groups)
		}
		x, logJacobian := h.transform(b, in, key.groups)
		if key.kind == mapping {
			return append(x, logJacobian)
		}
		lp, gradient := b.Gradient(b.Add(h.density(b, t, x), logJacobian), slices.Concat(in[:h.dim], in[h.dim+len(h.elements):]))
		return slices.Insert(gradient, h.dim, lp)
	}
	p, err := graph.Compile(ctx, inputs, t.Passes, trace)
	if err == nil {
		h.programs[key] = p
	}
	return p, err
}

func (h *Hierarchy) probe(b *graph.Builder, in []graph.Real, groups selection) []graph.Real {
	value, n := h.excerpt.Replay(b, in), len(h.elements)
	out := make([]graph.Real, probeColumns*n)
	for _, e := range h.effects {
		t := e.on(b, value, in[h.dim:][:n], in[h.dim+n:])
		for column, values := range t.probe(t.pick(in), t.pick(in[h.dim+2*n:]), groups[e.group] != 0) {
			copy(out[column*n+e.first:], values)
		}
	}
	return out
}

func (h *Hierarchy) transform(b *graph.Builder, in []graph.Real, groups selection) (x []graph.Real, logJacobian graph.Real) {
	x = slices.Clone(in[:h.dim])
	value, n := h.excerpt.Replay(b, x), len(h.elements)
	var logs []graph.Real
	for _, e := range h.effects {
		if groups[e.group] == 0 {
			continue
		}
		t := e.on(b, value, in[h.dim:][:n], in[h.dim+n:])
		place := t.placeVector
		if len(e.inputs) == 1 {
			place = t.placeScalar
		}
		values, terms := place(t.pick(in))
		for i, input := range e.inputs {
			x[input] = values[i]
		}
		logs = append(logs, terms...)
	}
	b.At(stage(0, summing))
	return x, b.Sum(logs)
}

// density returns the target's log density at x.
func (h *Hierarchy) density(b *graph.Builder, t Target, x []graph.Real) graph.Real {
	if h.inline {
		return t.Trace(b, x)
	}
	return b.Call("", 1, func(env graph.Env) graph.Routine {
		return &compiledDensity{t.Program.NewMachine(env), make([]float64, len(x)+1)}
	}, x)[0]
}

// compiledDensity makes a routine of the target's program, which is so not compiled twice.
type compiledDensity struct {
	machine graph.Machine
	out     []float64
}

func (c *compiledDensity) Forward(in [][]float64, out []float64) error {
	err := c.machine.Run(in[0], c.out)
	out[0] = c.out[len(in[0])]
	return err
}

func (c *compiledDensity) Backward(_ [][]float64, _, adjoint []float64, inAdjoint [][]float64) {
	vec.Affine(inAdjoint[0], c.out[:len(inAdjoint[0])], adjoint[0], 0)
}
