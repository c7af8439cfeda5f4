package solve

import (
	"errors"
	"math"

	"github.com/mixwell/mixwell/internal/special"
	"github.com/mixwell/mixwell/internal/vec"
)

// mostSelected is the number of parameters up to which ∂f/∂θ is added within the product with ∂f/∂y.
const mostSelected = 16

// explicit is the working memory of an explicit method.
type explicit struct {
	*pair
	sources vec.Matrix // the state, and then h times the slope at each stage
	// stage is the state at a stage. Below its sensitivities are those of θ to itself, if selected is not 0.
	stage                []float64
	selected             int
	next, previous, errs []float64 // the result of the step, y at the stage before that, and the errors
	terms, basis         []float64 // of the interpolant
}

func newExplicit(g *Integrator) explicit {
	e, size := explicit{pair: fifthOrder}, len(g.state)
	if g.RelativeTolerance <= tight {
		e.pair = eighthOrder
	}
	if g.Columns > 0 && g.Parameters <= mostSelected {
		e.selected = g.Parameters
	}
	terms := 4 + len(e.dense)
	v := carve((1+len(e.times))*size, size+e.selected*g.Columns, size, g.States, len(e.errors)*size, terms*size, terms)
	e.sources, e.stage, e.next, e.previous, e.errs, e.terms, e.basis = vec.Rows(v[0], size), v[1], v[2], v[3], v[4], v[5], v[6]
	for k := range e.selected {
		e.stage[size+(k+1)*g.Columns-e.selected+k] = 1
	}
	return e
}

// slopeAt returns h times the slope at a stage.
func (e *explicit) slopeAt(stage int) []float64 {
	return e.sources.From(1+stage, 0).Data[:e.sources.Down()]
}

// derive sets slope to h times the derivative of the stage at t.
func (g *Integrator) derive(slope []float64, t, h float64) error {
	e, n, c := &g.explicit, g.States, g.Columns
	g.in[0] = t
	copy(g.in[1:], e.stage[:n])
	f, out := g.Full, g.out
	if c == 0 {
		f, out = g.Value, out[:n]
	}
	if err := f(g.in, out); err != nil {
		return err
	}
	for i, v := range out[:n] {
		slope[i] = h * v
	}
	vec.Product(vec.Rows(slope[n:], c), 0, h, g.jacobian(g.out), vec.Rows(e.stage[n:], c), n, n+e.selected, c)
	if c > 0 && e.selected < g.Parameters {
		g.addForcing(slope[n:], h, g.out)
	}
	return nil
}

// runStage finds the state and the slope at stage i of a step of size h.
func (g *Integrator) runStage(i int, h float64) error {
	e := &g.explicit
	vec.MatMul(e.stage, e.stageSums[i], e.sources.Data, 1, i+1, len(g.state))
	return g.derive(e.slopeAt(i), g.t+e.times[i]*h, h)
}

// runExplicit integrates to the last time, or until the system proves stiff.
func (g *Integrator) runExplicit() (stiff bool, err error) {
	e, last := &g.explicit, g.times[len(g.times)-1]
	copy(e.stage, g.state)
	if err := g.derive(g.slope, g.t, 1); err != nil {
		return false, err
	}
	if !vec.AllFinite(g.slope) {
		return false, errors.New("the system or its derivatives are not finite at the initial state")
	}
	g.h = min((last-g.t)/100, special.Pow(g.RelativeTolerance, 1/float64(e.order)-1)/g.errorRatio(g.slope, g.state))
	g.h = max(g.h, 1e-10*(last-g.t))
	for suspicion, refused := 0, 0; len(g.times) > 0; {
		end, err := g.reach(last)
		if err != nil {
			return false, err
		}
		h := end - g.t
		ratio := g.tryExplicit(h, g.times[0] <= end)
		factor := stepFactor(ratio, float64(e.order))
		switch {
		case refused > 1 && ratio > 1 && ratio < math.MaxFloat64:
			factor = max(0.5/ratio, 0.01) // across a jump in f the error falls only as fast as the step
		case refused > 0:
			factor = min(factor, 1)
		}
		if g.h = h * factor; ratio > 1 {
			refused++
			continue
		}
		refused = 0
		if g.steps++; factor > 1 {
			g.failure = nil
		}
		for len(g.times) > 0 && g.times[0] <= end {
			share := (g.times[0] - g.t) / h
			e.interpolate(g.report(), share)
		}
		if suspicion = max(suspicion-1, 0); e.nearStabilityLimit() {
			suspicion += 3
		}
		g.t, g.state, e.next = end, e.next, g.state
		vec.Affine(g.slope, e.slopeAt(e.last), 1/h, 0)
		// An implicit step costs as much as several explicit ones, so a short
		// stiff stretch is not worth the change, unless steps are running out.
		if suspicion > 20 && len(g.times) > 0 && (last-g.t > g.h*float64(40*len(g.times)+200) || 2*g.steps > g.Steps) {
			return true, nil
		}
	}
	return false, nil
}

// tryExplicit computes a step of size h, and its interpolant if that is wanted and
// the step is good. It returns the error ratio.
func (g *Integrator) tryExplicit(h float64, interpolant bool) (ratio float64) {
	e, size := &g.explicit, len(g.state)
	copy(e.sources.Data, g.state)
	vec.Affine(e.slopeAt(0), g.slope, h, 0)
	for i := 1; i < len(e.times); i++ {
		if i == e.last {
			copy(e.previous, e.stage)
		}
		if err := g.runStage(i, h); err != nil {
			g.failure = err
			return math.Inf(1)
		}
		if i == e.last {
			copy(e.next, e.stage)
			if ratio = g.explicitError(); ratio > 1 || !interpolant {
				return ratio
			}
		}
	}
	if vec.MatMul(e.terms, e.termSums, e.sources.Data, len(e.basis), 1+len(e.times), size); !vec.AllFinite(e.terms) {
		return math.Inf(1)
	}
	return ratio
}

func (g *Integrator) explicitError() float64 {
	e, size := &g.explicit, len(g.state)
	vec.MatMul(e.errs, e.errorSums, e.sources.Data[size:], len(e.errors), e.last+1, size)
	ratio := g.errorRatio(e.errs[:size], e.next)
	if len(e.errors) == 1 || ratio == 0 || ratio > 1e100 {
		return ratio
	}
	// The finer estimate is scaled down by its own gain on the coarser one.
	coarse := min(g.errorRatio(e.errs[size:], e.next), 1e100)
	return ratio * ratio / math.Sqrt(ratio*ratio+0.01*coarse*coarse)
}

// nearStabilityLimit estimates h times the largest eigenvalue from the last two
// stages, which share a time (Hairer and Wanner 1996, IV.2). At tight tolerances
// fast modes hold the step well below the end of stability.
func (e *explicit) nearStabilityLimit() bool {
	var slopes, distance float64
	late, early := e.slopeAt(e.last), e.slopeAt(e.last-1)
	for i, before := range e.previous {
		s, y := late[i]-early[i], e.next[i]-before
		slopes, distance = slopes+s*s, distance+y*y
	}
	return slopes > e.stiffness*distance
}

// interpolate sets dst to the solution at the given share of the step. The terms
// are weighted by 1, and then by further factors of share and 1 - share in turn.
func (e *explicit) interpolate(dst []float64, share float64) {
	weight := 1.0
	for i := range e.basis {
		e.basis[i], weight, share = weight, weight*share, 1-share
	}
	vec.MatMul(dst, e.basis, e.terms, 1, len(e.basis), len(dst))
}
