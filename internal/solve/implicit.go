package solve

import (
	"math"

	"github.com/mixwell/mixwell/internal/dense"
	"github.com/mixwell/mixwell/internal/vec"
)

// The Radau IIA method of order 5 (Hairer and Wanner 1996, IV.5 and IV.8).
const (
	root6 = 2.449489742783178098197284
	// radauGamma is the real eigenvalue of the weights.
	radauGamma = 0.274888829595677367748
)

var (
	radauTimes   = [3]float64{(4 - root6) / 10, (4 + root6) / 10, 1}
	radauWeights = [3][3]float64{
		{(88 - 7*root6) / 360, (296 - 169*root6) / 1800, (-2 + 3*root6) / 225},
		{(296 + 169*root6) / 1800, (88 + 7*root6) / 360, (-2 - 3*root6) / 225},
		{(16 - root6) / 36, (16 + root6) / 36, 1.0 / 9},
	}
)

// radau is the working memory of the implicit method. It sees every system as
// F(t, y, y') = 0, and solves for y' at three stages.
type radau struct {
	slopes, accepted   []float64    // y' by stage: of this step, and of the last accepted one
	acceptedStep       float64      // 0 if there is none
	sensitivities      []float64    // their slopes, by stage
	outs               [][]float64  // the function's output by stage, with the signs of F
	bySlope            [3][]float64 // ∂F/∂y' by stage
	stages, filter     dense.LU
	change, next, errs []float64
	defect             []float64
}

func newRadau(g *Integrator) *radau {
	n, size := g.States, len(g.state)
	v := carve(3*n, 3*n, 3*(size-n), 3*n, size, size, size, n*n)
	r := &radau{
		slopes: v[0], accepted: v[1], sensitivities: v[2], change: v[3], next: v[4], errs: v[5], defect: v[6],
		outs: carve(len(g.out), len(g.out), len(g.out)), stages: dense.NewLU(3 * n), filter: dense.NewLU(n),
	}
	identity := v[7]
	for i := range n {
		identity[i*n+i] = 1
	}
	for i, out := range r.outs {
		if r.bySlope[i] = identity; g.Implicit {
			r.bySlope[i] = out[n+n*n:][:n*n]
		}
	}
	return r
}

// lagrange returns the weights that extend values at the stages to the share x of a step.
func lagrange(x float64) (w [3]float64) {
	for i, c := range radauTimes {
		a, b := radauTimes[(i+1)%3], radauTimes[(i+2)%3]
		w[i] = (x - a) * (x - b) / ((c - a) * (c - b))
	}
	return w
}

// mix sets dst to base + scale·Σ weights·stages, where stages holds three vectors.
func mix(dst, base []float64, scale float64, weights [3]float64, stages []float64) {
	n := len(dst)
	columns := [3][]float64{stages[:n], stages[n : 2*n], stages[2*n:]}
	vec.Affine(weights[:], weights[:], scale, 0)
	vec.Combine(dst, base, 0, columns[:], weights[:])
}

// runImplicit integrates to the last time, landing on each.
func (g *Integrator) runImplicit() error {
	if g.implicit == nil {
		g.implicit = newRadau(g)
	}
	r, n := g.implicit, g.States
	r.acceptedStep = 0
	// The estimate is of order 3, and so far larger than the error of the step.
	slack := max(1, 0.03*math.Pow(g.RelativeTolerance, -0.25))
	for len(g.times) > 0 {
		end, err := g.reach(g.times[0])
		if err != nil {
			return err
		}
		h, ratio := end-g.t, math.Inf(1)
		if g.solveStages(h) {
			ratio = g.finishImplicit(h) / slack
		}
		proposed := h * stepFactor(ratio, 4)
		if ratio > 1 {
			g.h = proposed
			continue
		}
		if end < g.times[0] || proposed > g.h { // a step cut short says little about the next
			g.h = proposed
		}
		g.t, g.state, r.next = end, r.next, g.state
		g.steps, g.failure = g.steps+1, nil
		copy(g.slope, r.slopes[2*n:])
		copy(g.slope[n:], r.sensitivities[2*n*g.Columns:])
		r.slopes, r.accepted, r.acceptedStep = r.accepted, r.slopes, h
		g.reportReached()
	}
	return nil
}

// solveStages finds the stages' slopes by Newton's method, and reports success.
func (g *Integrator) solveStages(h float64) bool {
	const iterations, enough = 10, 0.1
	r, n := g.implicit, g.States
	for i, c := range radauTimes {
		if guess := r.slopes[i*n:][:n]; h < 6*r.acceptedStep {
			mix(guess, nil, 1, lagrange(1+c*h/r.acceptedStep), r.accepted)
		} else {
			copy(guess, g.slope)
		}
	}
	before := math.Inf(1)
	for range iterations {
		if !g.linearise(h) {
			return false
		}
		r.stages.Solve(r.change)
		vec.Sub(r.slopes, r.slopes, r.change)
		size := 0.0
		for i := range 3 {
			mix(r.next[:n], g.state, h, radauWeights[i], r.slopes)
			mix(r.errs[:n], nil, h, radauWeights[i], r.change)
			size = max(size, g.errorRatio(r.errs[:n], r.next))
		}
		if size < enough || size >= before {
			return size < 1
		}
		before = size
	}
	return false
}

// linearise evaluates F at the stages into change, and factors its Jacobian.
func (g *Integrator) linearise(h float64) bool {
	r, n := g.implicit, g.States
	for i, out := range r.outs {
		slope := r.slopes[i*n:][:n]
		g.in[0] = g.t + radauTimes[i]*h
		mix(g.in[1:1+n], g.state, h, radauWeights[i], r.slopes)
		if g.Implicit {
			copy(g.in[1+n:], slope)
		}
		if err := g.Full(g.in, out); err != nil {
			g.failure = err
			return false
		}
		if !g.Implicit { // F = y' - f
			vec.Affine(out, out, -1, 0)
			vec.Add(out[:n], out, slope)
		}
		copy(r.change[i*n:], out[:n])
		for a := range n {
			row := r.stages.Data[(i*n+a)*3*n:]
			for j, w := range radauWeights[i] {
				vec.Affine(row[j*n:][:n], out[n+a*n:], h*w, 0)
			}
			vec.Add(row[i*n:][:n], row[i*n:], r.bySlope[i][a*n:])
		}
	}
	return r.stages.Factor()
}

// finishImplicit completes a step whose stages are solved, and returns its error ratio.
func (g *Integrator) finishImplicit(h float64) float64 {
	r, n, m := g.implicit, g.States, g.Columns
	// The defect at the start of the step, with its stiff part damped, estimates the error.
	vec.AddScaled(r.filter.Data, r.bySlope[0], h*radauGamma, r.outs[0][n:])
	if !r.filter.Factor() {
		return math.Inf(1)
	}
	advance := func(from, columns int, slopes []float64) {
		to := from + n*columns
		mix(r.next[from:to], g.state[from:], h, radauWeights[2], slopes)
		mix(r.defect[from:to], g.slope[from:], -1, lagrange(0), slopes)
		vec.MatMul(r.errs[from:], r.bySlope[0], r.defect[from:], n, n, columns)
		r.filter.Solve(r.errs[from:to])
	}
	advance(0, 1, r.slopes)
	if m > 0 {
		for i, out := range r.outs {
			rhs := r.sensitivities[i*n*m:][:n*m]
			vec.MatMul(rhs, out[n:], g.state[n:], n, n, m)
			g.addForcing(rhs, out)
		}
		vec.Affine(r.sensitivities, r.sensitivities, -1, 0)
		r.stages.Solve(r.sensitivities)
		advance(n, m, r.sensitivities)
		if g.Implicit && r.acceptedStep == 0 {
			clear(r.errs[n:]) // their initial slopes are not known
		}
	}
	return h * radauGamma * g.errorRatio(r.errs, r.next)
}
