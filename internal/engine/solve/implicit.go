package solve

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/dense"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// radau is the working memory of the implicit method. It sees every system as
// F(t, y, y') = 0, and solves for y' at all stages at once.
type radau struct {
	*collocation
	slopes, accepted []float64    // y' by stage: of this step, and of the last accepted one
	acceptedStep     float64      // 0 if there is none
	slopeUnknown     bool         // just after a switch of an implicit system
	sensitivities    []float64    // their slopes, by stage
	outs             [][]float64  // the function's output by stage, with the signs of F
	bySlope          []vec.Matrix // ∂F/∂y' by stage
	system, filter   dense.LU

	stages, change, moves []float64 // by stage: y, Newton's change of y', and that of y
	extension             []float64 // the weights of the accepted slopes in a guess at the next ones
	next, errs, defect    []float64
}

func newRadau(g *Integrator) *radau {
	method := threeStages
	if g.RelativeTolerance <= tight {
		method = fiveStages
	}
	n, size, s := g.States, len(g.state), len(method.times)
	v := carve(s*n, s*n, s*(size-n), s*n, s*n, s*n, s*s, size, size, size, n*n)
	r := &radau{
		collocation: method, slopes: v[0], accepted: v[1], sensitivities: v[2], stages: v[3], change: v[4], moves: v[5],
		extension: v[6], next: v[7], errs: v[8], defect: v[9], system: dense.NewLU(s * n), filter: dense.NewLU(n),
	}
	identity := v[10]
	for i := range n {
		identity[i*n+i] = 1
	}
	for range s {
		out, bySlope := make([]float64, len(g.out)), vec.Rows(identity, n)
		if g.Implicit {
			bySlope = g.jacobian(out).From(0, n)
		}
		r.outs, r.bySlope = append(r.outs, out), append(r.bySlope, bySlope)
	}
	return r
}

// mix sets each row of dst to keep times itself plus scale·Σ weights·stages, with a row of weights of its own.
func (r *radau) mix(dst []float64, keep, scale float64, weights, stages []float64) {
	s := len(r.times)
	width := len(stages) / s
	vec.Product(vec.Rows(dst, width), keep, scale, vec.Rows(weights, s), vec.Rows(stages, width), len(weights)/s, s, width)
}

// runImplicit integrates to the last time, landing on each.
func (g *Integrator) runImplicit() error {
	if g.implicit == nil {
		g.implicit = newRadau(g)
	}
	r, n := g.implicit, g.States
	s := len(r.times)
	r.acceptedStep, r.slopeUnknown = 0, false
	// The estimate is of order s, and so far larger than the error of the step.
	slack := max(1, 0.03*special.Pow(g.RelativeTolerance, -0.25))
	for len(g.times) > 0 {
		if g.atSwitch() {
			if err := g.resumeImplicit(); err != nil {
				return err
			}
			continue
		}
		stop := g.nextStop(true)
		end, err := g.stepEnd(stop)
		if err != nil {
			return err
		}
		h, ratio := end-g.t, math.Inf(1)
		if g.solveStages(end) {
			ratio = g.finishImplicit(h) / slack
			if r.slopeUnknown && ratio < math.MaxFloat64 {
				ratio = 0
			}
		}
		proposed := h * stepFactor(ratio, float64(s+1))
		if ratio > 1 {
			g.h = proposed
			continue
		}
		if end < stop || proposed > g.h { // a step cut short says little about the next
			g.h = proposed
		}
		g.t, g.state, r.next = end, r.next, g.state
		g.steps, g.failure = g.steps+1, nil
		copy(g.slope, r.slopes[(s-1)*n:])
		copy(g.slope[n:], r.sensitivities[(s-1)*n*g.Columns:])
		r.slopes, r.accepted, r.acceptedStep = r.accepted, r.slopes, h
		r.slopeUnknown = false
		g.reportReached()
	}
	return nil
}

// resumeImplicit crosses a switch. An implicit system does not give its slope beyond it,
// which the error estimate needs, so it takes one step that is too short to need an estimate.
func (g *Integrator) resumeImplicit() error {
	r := g.implicit
	r.acceptedStep = 0
	if g.Implicit {
		if !r.slopeUnknown {
			g.h = max(1e-6*g.h, 1e-13*math.Abs(g.t))
		}
		g.switches, g.steps, r.slopeUnknown = g.switches[1:], 0, true
		return nil
	}
	err := g.resume()
	g.fromRows(g.slope, g.explicit.slopeAt(0))
	return err
}

// guessSlopes extends the slopes of the last step, unless that was too short to go by.
func (g *Integrator) guessSlopes(h float64) {
	r, n := g.implicit, g.States
	s := len(r.times)
	if h >= 6*r.acceptedStep {
		for i := range s {
			copy(r.slopes[i*n:], g.slope[:n])
		}
		return
	}
	for i, c := range r.times {
		for j := range s {
			r.extension[i*s+j] = r.lagrange(j, 1+c*h/r.acceptedStep)
		}
	}
	r.mix(r.slopes, 0, 1, r.extension, r.accepted)
}

// solveStages finds the stages' slopes by Newton's method, and reports success.
func (g *Integrator) solveStages(end float64) bool {
	const iterations, enough = 10, 0.1
	r, n := g.implicit, g.States
	h := end - g.t
	g.guessSlopes(h)
	before := math.Inf(1)
	for range iterations {
		if !g.linearise(end) {
			return false
		}
		r.system.Solve(r.change)
		vec.Sub(r.slopes, r.slopes, r.change)
		r.mix(r.moves, 0, h, r.weights, r.change)
		size := 0.0
		for i := range r.times {
			size = max(size, g.errorRatio(r.moves[i*n:][:n], g.state, r.stages[i*n:]))
		}
		if size < enough || size >= before {
			return size < 1
		}
		before = size
	}
	return false
}

// linearise evaluates F at the stages into change, and factors its Jacobian.
func (g *Integrator) linearise(end float64) bool {
	r, n, h := g.implicit, g.States, end-g.t
	s := len(r.times)
	for i := range s {
		copy(r.stages[i*n:], g.state[:n])
	}
	r.mix(r.stages, 1, h, r.weights, r.slopes)
	for i, out := range r.outs {
		slope := r.slopes[i*n:][:n]
		g.in[0] = stageTime(g.t, end, r.times[i])
		copy(g.in[1:], r.stages[i*n:][:n])
		if g.Implicit {
			copy(g.in[1+n:], slope)
		}
		if err := g.Full(g.in, out); err != nil {
			g.failure = err
			return false
		}
		if !g.Implicit { // F = y' - f
			for k, v := range out {
				out[k] = -v
			}
			for k, v := range slope {
				out[k] += v
			}
		}
		copy(r.change[i*n:], out[:n])
		for a := range n {
			row, byState := r.system.From(i*n+a, 0).Data, g.jacobian(out).From(a, 0).Data[:n]
			for j, w := range r.weights[i*s:][:s] {
				for k, v := range byState {
					row[j*n+k] = h * w * v
				}
			}
			for k, v := range r.bySlope[i].From(a, 0).Data[:n] {
				row[i*n+k] += v
			}
		}
	}
	return r.system.Factor()
}

// finishImplicit completes a step whose stages are solved, and returns its error ratio.
func (g *Integrator) finishImplicit(h float64) float64 {
	r, n, m := g.implicit, g.States, g.Columns
	// The defect at the start of the step, with its stiff part damped, estimates the error.
	for a := range n {
		vec.AddScaled(r.filter.Data[a*n:][:n], r.bySlope[0].From(a, 0).Data, h*r.gamma, g.jacobian(r.outs[0]).From(a, 0).Data)
	}
	if !r.filter.Factor() {
		return math.Inf(1)
	}
	copy(r.next, g.state)
	copy(r.defect, g.slope)
	advance := func(from, columns int, slopes []float64) {
		r.mix(r.next[from:], 1, h, r.weights[len(r.weights)-len(r.times):], slopes)
		r.mix(r.defect[from:], 1, -1, r.atStart, slopes)
		errs := r.errs[from:][:n*columns]
		vec.Product(vec.Rows(errs, columns), 0, 1, r.bySlope[0], vec.Rows(r.defect[from:], columns), n, n, columns)
		r.filter.Solve(errs)
	}
	advance(0, 1, r.slopes)
	if m > 0 {
		for i, out := range r.outs {
			rhs := r.sensitivities[i*n*m:][:n*m]
			clear(rhs)
			for a := range n {
				copy(rhs[(a+1)*m-g.Parameters:], g.jacobian(out).From(a, len(g.in)-1-g.Parameters).Data[:g.Parameters])
			}
			vec.Product(vec.Rows(rhs, m), -1, -1, g.jacobian(out), vec.Rows(g.state[n:], m), n, n, m)
		}
		r.system.Solve(r.sensitivities)
		advance(n, m, r.sensitivities)
		if g.Implicit && r.acceptedStep == 0 {
			clear(r.errs[n:]) // their initial slopes are not known
		}
	}
	return h * r.gamma * g.errorRatio(r.errs, g.state, r.next)
}
