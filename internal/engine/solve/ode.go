package solve

import (
	"context"
	"errors"

	"github.com/mixwell/mixwell/internal/base/turns"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// MaxSteps is the most steps between two output times, whatever a program asks for.
const MaxSteps = 1_000_000

// tight is the relative tolerance from which the methods of higher order take less time.
const tight = 1e-7

// System describes y' = f(t, y, θ) or, if Implicit, f(t, y, y', θ) = 0.
type System struct {
	States, Parameters int
	Implicit           bool
	// Value maps [t, y, θ] to f. Only explicit systems without Columns use it.
	Value Function
	// Full maps [t, y, θ] or, if Implicit, [t, y, y', θ] to f and then its
	// Jacobian, whose columns are those inputs after t.
	Full Function
	// Quick, if set, is Full except that a derivative may not be finite where Full's is.
	Quick Function
	// Branches locates the switches of f in time, if it has any.
	Branches Branches
	// StopsAtOutputs ends a step at every output time, so that f is seen there.
	StopsAtOutputs bool
	// Columns is the number of sensitivities to carry, whose errors are controlled
	// like those of y. If it is not 0, the last Parameters are those to θ.
	Columns int

	RelativeTolerance, AbsoluteTolerance float64
	Steps                                int // the most between two output times
}

// Width is that of the matrices in which a solution is given. They have a row for
// each element of y: that element, its sensitivities, and zeros.
func (s *System) Width() int { return vec.Padded(1 + s.Columns) }

// Integrator solves a System. It starts with an explicit method and turns to an
// implicit one if the system proves stiff, so no caller has to know which it is.
type Integrator struct {
	System
	ctx     context.Context
	claim   *turns.Claim
	in, out []float64
	t, h    float64
	state   []float64 // y, and then the States × Columns matrix of sensitivities
	slope   []float64 // of the state

	times, results []float64 // those not yet reached
	steps          int
	failure        error // of the function, while it holds the step back

	finder         *switchFinder // nil without branches
	switches       []timeSwitch  // those not yet crossed
	stopsAtOutputs bool
	position, jump []float64 // scratch of cross

	stage    Function // of the explicit method: Value, Quick or Full
	explicit explicit
	implicit *radau
}

// NewIntegrator returns an integrator that stops when ctx is done.
func NewIntegrator(ctx context.Context, s System) *Integrator {
	n, order := s.States, 1
	if s.Implicit {
		order = 2
	}
	size := n * (1 + s.Columns)
	v := carve(1+order*n+s.Parameters, n*(1+order*n+s.Parameters), size, size, 2+s.Parameters, n)
	g := &Integrator{System: s, ctx: ctx, claim: turns.Of(ctx), in: v[0], out: v[1], state: v[2], slope: v[3], position: v[4], jump: v[5]}
	if s.Branches.Count > 0 {
		g.finder = newSwitchFinder(s.Branches, len(g.in))
	}
	if !s.Implicit {
		g.explicit = newExplicit(g)
	}
	return g
}

// Solve fills results with the solution at each of the times, which must be in order and not before
// t0. It starts from y followed by the States × Columns matrix of sensitivities. An implicit system also needs y' at t0.
func (g *Integrator) Solve(results []float64, t0 float64, state, slope, parameters, times []float64) error {
	g.t, g.times, g.results, g.steps, g.failure = t0, times, results, 0, nil
	copy(g.state, state)
	copy(g.in[len(g.in)-g.Parameters:], parameters)
	g.reportReached()
	if len(g.times) == 0 {
		return nil
	}
	g.stopsAtOutputs = g.StopsAtOutputs
	if g.finder != nil {
		var complete bool
		g.switches, complete = g.finder.find(t0, g.times, parameters)
		g.stopsAtOutputs = g.stopsAtOutputs || !complete
	}
	if g.Implicit {
		clear(g.slope)
		copy(g.slope, slope)
		g.h = 1e-6 * (g.times[0] - t0)
	} else if stiff, err := g.runExplicit(); !stiff {
		return err
	}
	return g.runImplicit()
}

// Slope returns f(t, y, θ) of an explicit system. It is valid until the next call.
func (g *Integrator) Slope(t float64, y, parameters []float64) ([]float64, error) {
	g.in[0] = t
	copy(g.in[1:], y[:g.States])
	copy(g.in[1+g.States:], parameters)
	return g.out[:g.States], g.Full(g.in, g.out)
}

// jacobian returns that part of an output of Full.
func (g *Integrator) jacobian(out []float64) vec.Matrix { return vec.Rows(out[g.States:], len(g.in)-1) }

// toRows lays out a state as a solution is given.
func (g *Integrator) toRows(rows, state []float64) {
	for i, y := range state[:g.States] {
		row := rows[i*g.Width():]
		row[0] = y
		copy(row[1:], state[g.States+i*g.Columns:][:g.Columns])
	}
}

func (g *Integrator) fromRows(state, rows []float64) {
	for i := range g.States {
		row := rows[i*g.Width():]
		state[i] = row[0]
		copy(state[g.States+i*g.Columns:][:g.Columns], row[1:])
	}
}

// report returns the place for the next result, and moves on to the time after it.
func (g *Integrator) report() []float64 {
	result := g.results[:g.States*g.Width()]
	g.times, g.results, g.steps = g.times[1:], g.results[len(result):], 0
	return result
}

func (g *Integrator) reportReached() {
	for len(g.times) > 0 && g.times[0] <= g.t {
		g.toRows(g.report(), g.state)
	}
}

// stepEnd returns the end of the next step, which stops at limit.
func (g *Integrator) stepEnd(limit float64) (float64, error) {
	switch {
	case g.steps >= min(g.Steps, MaxSteps):
		return 0, errors.New("the solver reached its limit of steps before the next output time")
	case g.t+g.h/8 > g.t:
		if g.t+1.01*g.h >= limit {
			return limit, g.claim.Yield(g.ctx)
		}
		return g.t + g.h, g.claim.Yield(g.ctx)
	case g.failure != nil:
		return 0, g.failure
	}
	return 0, errors.New("the solver's step size fell to zero: the solution blows up or stops being a number")
}

func (g *Integrator) errorRatio(errs, before, after []float64) float64 {
	return vec.ErrorRatio(errs, before, after, g.AbsoluteTolerance, g.RelativeTolerance)
}

// stepFactor returns how to scale a step whose error, of the given order, had that ratio.
func stepFactor(ratio, order float64) float64 {
	return min(max(0.9*special.Exp(-special.Log(ratio)/order), 0.2), 5)
}

// stageTime returns the time at a share of a step. At 1 it is the very end, which may be next to a switch.
func stageTime(start, end, share float64) float64 {
	if share == 1 {
		return end
	}
	return start + share*(end-start)
}
