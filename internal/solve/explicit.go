package solve

import (
	"errors"
	"math"

	"github.com/mixwell/mixwell/internal/vec"
)

// The pair of orders 5 and 4 of Dormand and Prince (1980), and the weights of its
// interpolant (Hairer, Nørsett and Wanner 1993, II.6).
var (
	stageTimes   = [7]float64{0, 1.0 / 5, 3.0 / 10, 4.0 / 5, 8.0 / 9, 1, 1}
	stageWeights = [7][]float64{
		{},
		{1.0 / 5},
		{3.0 / 40, 9.0 / 40},
		{44.0 / 45, -56.0 / 15, 32.0 / 9},
		{19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
		{9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
		{35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84},
	}
	errorWeights = []float64{71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40}
	denseWeights = []float64{
		-12715105075.0 / 11282082432, 0, 87487479700.0 / 32700410799, -10690763975.0 / 1880347072,
		701980252875.0 / 199316789632, -1453857185.0 / 822651844, 69997945.0 / 29380423,
	}
)

// dormandPrince is the working memory of the explicit method.
type dormandPrince struct {
	slopes               [][]float64 // by stage
	next, previous, errs []float64   // the last stage, the one before, and the error
	weights              [7]float64
}

func (d *dormandPrince) init(size int) {
	v := carve(size, size, size, size, size, size, size, size, size, size)
	d.slopes, d.next, d.previous, d.errs = v[:7], v[7], v[8], v[9]
}

// combine sets dst to base + h·Σ weights·slopes.
func (d *dormandPrince) combine(dst, base []float64, h float64, weights []float64) {
	for j, w := range weights {
		d.weights[j] = h * w
	}
	vec.Combine(dst, base, 0, d.slopes[:len(weights)], d.weights[:])
}

// derive sets slope to the derivative of state at t.
func (g *Integrator) derive(slope []float64, t float64, state []float64) error {
	n := g.States
	g.in[0] = t
	copy(g.in[1:], state[:n])
	if g.Columns == 0 {
		return g.Value(g.in, slope)
	}
	if err := g.Full(g.in, g.out); err != nil {
		return err
	}
	copy(slope, g.out[:n])
	vec.MatMul(slope[n:], g.out[n:], state[n:], n, n, g.Columns)
	g.addForcing(slope[n:], g.out)
	return nil
}

// runExplicit integrates to the last time, or until the system proves stiff.
func (g *Integrator) runExplicit() (stiff bool, err error) {
	d, last := &g.explicit, g.times[len(g.times)-1]
	if err := g.derive(d.slopes[0], g.t, g.state); err != nil {
		return false, err
	}
	if !finite(d.slopes[0]) {
		return false, errors.New("the system or its derivatives are not finite at the initial state")
	}
	g.h = min((last-g.t)/100, math.Pow(g.RelativeTolerance, -0.8)/g.errorRatio(d.slopes[0], g.state))
	g.h = max(g.h, 1e-10*(last-g.t))
	for suspicion, mayGrow := 0, true; len(g.times) > 0; {
		end, err := g.reach(last)
		if err != nil {
			return false, err
		}
		h := end - g.t
		ratio := g.tryExplicit(h)
		factor := stepFactor(ratio, 5)
		if !mayGrow {
			factor = min(factor, 1)
		}
		g.h = h * factor
		if mayGrow = ratio <= 1; !mayGrow {
			continue
		}
		g.steps, g.failure = g.steps+1, nil
		for len(g.times) > 0 && g.times[0] <= end {
			share := (g.times[0] - g.t) / h
			d.interpolate(g.report(), g.state, h, share)
		}
		if suspicion = max(suspicion-1, 0); d.nearStabilityLimit(h, g.States) {
			suspicion += 3
		}
		g.t, g.state, d.next = end, d.next, g.state
		d.slopes[0], d.slopes[6] = d.slopes[6], d.slopes[0]
		// An implicit step costs as much as several explicit ones, so a short
		// stiff stretch is not worth the change, unless steps are running out.
		if suspicion > 20 && len(g.times) > 0 && (last-g.t > g.h*float64(40*len(g.times)+200) || 2*g.steps > g.Steps) {
			copy(g.slope, d.slopes[0])
			return true, nil
		}
	}
	return false, nil
}

// tryExplicit computes a step of size h and returns its error ratio.
func (g *Integrator) tryExplicit(h float64) float64 {
	d := &g.explicit
	for i := 1; i < 7; i++ {
		d.previous, d.next = d.next, d.previous
		d.combine(d.next, g.state, h, stageWeights[i])
		if err := g.derive(d.slopes[i], g.t+stageTimes[i]*h, d.next); err != nil {
			g.failure = err
			return math.Inf(1)
		}
	}
	d.combine(d.errs, nil, h, errorWeights)
	return g.errorRatio(d.errs, d.next)
}

// nearStabilityLimit estimates h times the largest eigenvalue from the last two
// stages, which share a time (Hairer and Wanner 1996, IV.2). Stability ends at
// 3.3, but at tight tolerances fast modes hold the step well below that.
func (d *dormandPrince) nearStabilityLimit(h float64, states int) bool {
	var slopes, distance float64
	for i := range states {
		s, y := d.slopes[6][i]-d.slopes[5][i], d.next[i]-d.previous[i]
		slopes, distance = slopes+s*s, distance+y*y
	}
	return h*h*slopes > 0.5*distance
}

// interpolate sets dst to the solution at the given share of the step from state.
func (d *dormandPrince) interpolate(dst, state []float64, h, share float64) {
	var weights [7]float64
	rest := 1 - share
	copy(weights[:], stageWeights[6])
	for j, b := range weights {
		weights[j] = share * share * (b*(1+2*rest) + rest*rest*denseWeights[j])
	}
	weights[0] += share * rest * rest
	weights[6] -= share * share * rest
	d.combine(dst, state, h, weights[:])
}
