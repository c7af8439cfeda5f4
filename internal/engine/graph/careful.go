package graph

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// At the edge of a domain the chain rule meets 0·∞. In sqrt(D·t) with t = 0 the
// root's slope is infinite and the product's is 0; in exp(a·log(y)) at y = 0 it is
// the other way round. Such a value is constant nearby, so the derivative is 0.
//
// A careful builder takes 0·∞ and 0·NaN in the chain rule as 0, and computes what it
// checks against a bound exactly. That would slow every model, so a program is
// compiled without care, and only an answer that lies on an edge is asked for again.
// The interpreter is always careful.

var opChain = Define(Definition{Name: "chain", Eval: chainProduct, Vector: func(dst, x, y, _ []float64) {
	if vec.AllFinite(x[:len(dst)]) && vec.AllFinite(y[:len(dst)]) {
		vec.Mul(dst, x, y)
		return
	}
	for i := range dst {
		dst[i] = chainProduct(x[i], y[i], 0)
	}
}})

func chainProduct(x, y, _ float64) float64 {
	if x == 0 || y == 0 {
		return 0
	}
	return x * y
}

// carefulChain returns s·partial with a finite weight, since a factor that is 0 could not undo any other.
func (b *Builder) carefulChain(s scaled, partial Real) scaled {
	if s.factor.Known() {
		s = scaled{1, Const(chainProduct(s.weight, s.factor.Float(), 0))}
	}
	switch {
	case s.factor.Known() && partial.Known():
		return scaled{chainProduct(s.factor.Float(), partial.Float(), 0), One}
	case s.factor.Known() && Finite.Contains(s.factor.Float()):
		return scaled{s.factor.Float(), partial}
	case partial.Known() && Finite.Contains(s.weight*partial.Float()):
		return scaled{s.weight * partial.Float(), s.factor}
	}
	return scaled{s.weight, b.emit(opChain, s.factor, partial, Zero)}
}

// isMarginal reports whether x, which is outside the domain, may be so by rounding alone.
func (d Domain) isMarginal(x float64) bool {
	near := func(bound float64) bool {
		return isOrdinary(bound) && math.Abs(x-bound) <= 1e-9*max(1, math.Abs(bound))
	}
	return d.attained() && (near(d.Min) || near(d.Max))
}

// onEdge reports whether a careful program might give a better answer than this one.
func (p *Program) onEdge(out []float64, err error) bool {
	if err != nil {
		f, ok := errors.AsType[*Failure](err)
		return ok && f.marginal
	}
	return !vec.AllFinite(out) && !slices.ContainsFunc(p.plan.primals, func(i int) bool { return !Finite.Contains(out[i]) })
}

// carefulTwin is the careful form of a program, which is compiled when first needed.
type carefulTwin struct {
	mu      sync.Mutex
	program *Program
}

// carefulForm returns the program's twin, or its interpreted form if there is no room for that.
func (p *Program) carefulForm(ctx context.Context) *Program {
	p.twin.mu.Lock()
	defer p.twin.mu.Unlock()
	if p.twin.program == nil {
		twin := &Program{inputs: p.inputs, passes: p.passes, trace: p.trace, careful: true}
		if twin.prepare(ctx) != nil {
			return twin
		}
		p.twin.program = twin
	}
	return p.twin.program
}

const (
	// interpretedEdges is how many answers the interpreter gives before the twin is compiled. A
	// smooth model meets a few overflows early in warm-up, and should not pay for a second plan.
	interpretedEdges = 8
	// carefulRuns is how many runs go straight to the twin after one that needed it.
	carefulRuns = 100
)

// carefulMachine runs a plan, and a careful form of it where that is needed. Its choices
// depend only on its own past inputs, so a chain's draws do not depend on the other chains.
type carefulMachine struct {
	program     *Program
	env         Env
	plain, twin Machine
	edges       int
	remaining   int // of carefulRuns
}

func (w *carefulMachine) Run(in, out []float64) error {
	if w.remaining > 0 {
		w.remaining--
		return w.twin.Run(in, out)
	}
	err := w.plain.Run(in, out)
	if !w.program.onEdge(out, err) {
		return err
	}
	w.edges++
	if w.edges <= interpretedEdges {
		return newInterpreter(w.program.trace, w.env).Run(in, out)
	}
	if w.twin == nil {
		w.twin = w.program.carefulForm(w.env.Context).NewPlainMachine(w.env)
	}
	err = w.twin.Run(in, out)
	if err == nil && vec.AllFinite(out) {
		w.remaining = carefulRuns
	}
	return err
}
