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
	dim     int
	effects []effect
	groups  []group
	// elements are the inputs of the effects. Each has a precision, and so has each of the pairs; see layOut.
	elements   []int
	pairs      []pair
	precisions int
	// covariates are the inputs on which an observation e may depend, as it does on an intercept.
	covariates []int
	excerpt    *graph.Excerpt
	noise      graph.Real // see observations; 1 if there is none
	// inline is set if the transform repeats much of the density's own work, such as
	// a Cholesky factor. The two are then compiled as one graph, which shares it.
	inline bool

	mu       sync.Mutex
	programs map[programKey]*graph.Program
}

// Target is the log density in which a hierarchy was found.
type Target struct {
	Trace   func(b *graph.Builder, x []graph.Real) graph.Real
	Program *graph.Program // gives its gradient, and then its value
	Passes  graph.Passes
	// Explain turns a machine's error into the one to return.
	Explain func(error) error
}

type programKey struct {
	kind   programKind
	groups selection
}

type programKind int

// Each program takes a point, and then the precisions d and pulls d·e. Unless a form is partial,
// only the probe is given those, and there is no gradient in them.
const (
	mapping  programKind = iota // from z to x and the log Jacobian
	sampling                    // from z to the gradient, the log density, and its gradient in the pulls
	probing                     // from x, and lastly the gradient in z, to the probeColumns
)

// The probe gives a column of each of these, with a value for each element, and then log σ⁻² for the noise σ.
const (
	probeZ = iota
	probeV
	probeSlope       // of the data's log density in v, over its sharpness
	probeConditional // log κ², or in a vector the log variance given the earlier elements
	probeMarginal    // the same without them
	probeColumns
)

func (h *Hierarchy) program(ctx context.Context, t Target, key programKey) (*graph.Program, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if p, ok := h.programs[key]; ok {
		return p, nil
	}
	inputs := h.dim + h.precisions + len(h.elements)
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
		wrt := in[:h.dim]
		if key.groups.reaches(pooled) {
			wrt = slices.Concat(wrt, in[h.dim+h.precisions:])
		}
		lp, gradient := b.Gradient(b.Add(h.density(b, t, x), logJacobian), wrt)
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
		t := h.on(b, e, groups, value, in)
		for column, values := range t.probe(t.pick(in), t.pick(in[len(in)-h.dim:])) {
			for i, x := range values {
				out[column*n+t.entry(e.place, i, i)] = x
			}
		}
	}
	return append(out, b.Scale(-2, b.Log(value(h.noise))))
}

func (h *Hierarchy) transform(b *graph.Builder, in []graph.Real, groups selection) (x []graph.Real, logJacobian graph.Real) {
	x = slices.Clone(in[:h.dim])
	value := h.excerpt.Replay(b, x)
	var logs []graph.Real
	for _, e := range h.effects {
		if form(groups[e.group]) == written {
			continue
		}
		t := h.on(b, e, groups, value, in)
		values, terms := t.position(t.pick(in))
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
