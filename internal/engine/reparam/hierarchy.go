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
	excerpt *graph.Excerpt
	// inline is set if the transform repeats much of the density's own work, such as
	// a Cholesky factor. The two are then compiled as one graph, which shares it.
	inline bool

	mu       sync.Mutex
	programs map[programKey]*graph.Program
}

func newHierarchy(dim, traced int, effects []effect, groups []group, excerpt *graph.Excerpt) *Hierarchy {
	return &Hierarchy{
		dim: dim, effects: effects, groups: groups, excerpt: excerpt, programs: map[programKey]*graph.Program{},
		inline: excerpt.HasCalls() || 4*(excerpt.Size()-dim) > traced,
	}
}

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

const (
	probing  programKind = iota // from x to the probeColumns
	mapping                     // from z, d and d·e to x and the log Jacobian
	sampling                    // from the same to the gradient and the log density
)

// The probe gives a column of each of these, with a value for each effect.
const (
	probeW = iota
	probeS
	probeMu
	probeKappa
	probeLogKappa
	probeScore
	probeColumns
)

func (h *Hierarchy) program(ctx context.Context, t Target, key programKey) (*graph.Program, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if p := h.programs[key]; p != nil {
		return p, nil
	}
	inputs, trace := h.dim, graph.Trace(h.probe)
	if key.kind != probing {
		inputs += 2 * len(h.effects)
		trace = func(b *graph.Builder, in []graph.Real) []graph.Real {
			x, logJacobian := h.transform(b, in, key.groups)
			if key.kind == mapping {
				return append(x, logJacobian)
			}
			lp, gradient := b.Gradient(b.Add(h.density(b, t, x), logJacobian), in[:h.dim])
			return append(gradient, lp)
		}
	}
	p, err := graph.Compile(ctx, inputs, t.Passes, trace)
	if err == nil {
		h.programs[key] = p
	}
	return p, err
}

func (h *Hierarchy) probe(b *graph.Builder, x []graph.Real) []graph.Real {
	value, n := h.excerpt.Replay(b, x), len(h.effects)
	out := make([]graph.Real, probeColumns*n)
	for i, e := range h.effects {
		m, s, a, k, freedom := value(e.m), value(e.s), value(e.a), value(e.k), value(e.freedom)
		b.At(stage(h.groups[e.group].site, placing))
		w, kappa := b.Div(b.Sub(x[e.input], m), s), b.Mul(k, s)
		for column, y := range [probeColumns]graph.Real{
			probeW: w, probeS: s, probeMu: b.Add(a, times(b, k, m)), probeKappa: kappa,
			probeLogKappa: b.Log(b.Abs(kappa)), probeScore: e.score(b, w, freedom),
		} {
			out[column*n+i] = y
		}
	}
	return out
}

// transform describes the change of variables in the package's comment.
func (h *Hierarchy) transform(b *graph.Builder, in []graph.Real, groups selection) (x []graph.Real, logJacobian graph.Real) {
	x = slices.Clone(in[:h.dim])
	precisions, pulls := in[h.dim:], in[h.dim+len(h.effects):]
	value := h.excerpt.Replay(b, x)
	var weights, logs []graph.Real
	for i, e := range h.effects {
		if groups[e.group] == 0 {
			continue
		}
		m, s, a, k := value(e.m), value(e.s), value(e.a), value(e.k)
		site, z, d := h.groups[e.group].site, in[e.input], precisions[i]
		b.At(stage(site, shrinking))
		kappa := b.Mul(k, s)
		narrowing := b.Shift(b.Mul(d, b.Square(kappa)), 1) // 1/r²
		r2 := b.Inv(narrowing)
		weights, logs = append(weights, graph.One, graph.Const(-0.5)), append(logs, b.Log(s), b.Log(narrowing))
		// Multiplied out, x = r²·m + s·r·z + r²·s·κ·d·(e - a), in which a series waits only for m or a.
		b.At(stage(site, pulling))
		gain := b.Mul(r2, b.Mul(s, kappa))
		free := b.Add(b.Mul(b.Mul(s, z), b.Sqrt(r2)), b.Mul(gain, pulls[i]))
		resistance := b.Mul(gain, d)
		b.At(stage(site, placing))
		x[e.input] = b.Sub(b.Add(free, times(b, r2, m)), times(b, resistance, a))
	}
	b.At(stage(0, summing))
	return x, b.Dot(weights, logs)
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
