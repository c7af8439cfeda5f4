package solve

import (
	"errors"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// explicit is the working memory of an explicit method.
type explicit struct {
	*pair
	sums               []float64         // the state, and then h times the slope at each stage
	states, outs       [][]float64       // by stage; the function's outputs have margins, for the kernel to read
	finish             []func(h float64) // by stage: from the function's output to the next stage's state
	errs, terms, basis []float64         // the last two are the interpolant's
}

func newExplicit(g *Integrator) explicit {
	e, n, width := explicit{pair: fifthOrder}, g.States, g.Width()
	if g.RelativeTolerance <= tight {
		e.pair = eighthOrder
	}
	size, stages, terms := n*width, len(e.times), 4+len(e.dense)
	v := carve((1+stages)*size, len(e.errors)*size, terms*size, terms, width)
	e.sums, e.errs, e.terms, e.basis = v[0], v[1], v[2], v[3]
	e.states = append([][]float64{e.sums[:size]}, carve(slices.Repeat([]int{size}, stages)...)...)
	stage := vec.Stage{Y: g.in[1 : 1+n], Taken: v[4], Stride: len(g.in) - 1}
	if g.Columns > 0 {
		stage.Inner = n
		vec.Fill(stage.Taken[1+g.Columns-g.Parameters:1+g.Columns], 1)
	}
	// Only the outputs at the start and the result of a step outlast their stages.
	buffers := carve(slices.Repeat([]int{len(g.out) + 2*width}, 3)...)
	outputs := len(g.out)
	if g.Columns == 0 {
		outputs = n
	}
	for i := range stages {
		buffer := buffers[1+slices.Index([]int{0, e.last}, i)]
		stage.F, stage.Jacobian, stage.Forcing = buffer[width:], buffer[width+n:], buffer[width+n+stage.Stride-1-g.Columns:]
		stage.Sums, stage.Weights, stage.State, stage.Next = e.sums[:(i+2)*size], e.stageSums[i], e.states[i], e.states[i+1]
		e.outs, e.finish = append(e.outs, stage.F[:outputs]), append(e.finish, stage.Prepare())
	}
	return e
}

// slopeAt returns h times the slope at a stage.
func (e *explicit) slopeAt(stage int) []float64 {
	size := len(e.states[0])
	return e.sums[(1+stage)*size:][:size]
}

// runStage evaluates the function at t and the y that is in g.in, and finishes stage i of a step of size h.
func (g *Integrator) runStage(i int, t, h float64) error {
	e := &g.explicit
	g.in[0] = t
	err := g.stage(g.in, e.outs[i])
	e.finish[i](h)
	return err
}

// useFull has the stages that follow take care over their derivatives, if they have any.
func (g *Integrator) useFull() {
	g.stage = g.Full
	if g.Columns == 0 {
		g.stage = g.Value
	}
}

// beginExplicit takes up g.state, and sets the first stage's slope to its own.
func (g *Integrator) beginExplicit() error {
	e := &g.explicit
	g.toRows(e.states[0], g.state)
	copy(g.in[1:], g.state[:g.States])
	g.useFull()
	if err := g.runStage(0, g.t, 1); err != nil {
		return err
	}
	if !vec.AllFinite(e.slopeAt(0)) {
		return errors.New("the system or its derivatives are not finite at the initial state, or just after a branch in time")
	}
	if g.Columns > 0 && g.Quick != nil {
		g.stage = g.Quick
	}
	return nil
}

// resume crosses the switch that g.state has reached.
func (g *Integrator) resume() error {
	if err := g.cross(); err != nil {
		return err
	}
	g.reportReached()
	if len(g.times) == 0 {
		return nil
	}
	return g.beginExplicit()
}

// runExplicit integrates to the last time, or until the system proves stiff.
func (g *Integrator) runExplicit() (stiff bool, err error) {
	e, last := &g.explicit, g.times[len(g.times)-1]
	state, slope := e.states[0], e.slopeAt(0)
	if err := g.beginExplicit(); err != nil {
		return false, err
	}
	g.h = min((last-g.t)/100, special.Pow(g.RelativeTolerance, 1/float64(e.order)-1)/g.errorRatio(slope, state, state))
	g.h = max(g.h, 1e-10*(last-g.t))
	for stiffScore, rejected := 0, 0; len(g.times) > 0; {
		if g.atSwitch() {
			g.fromRows(g.state, state)
			if err := g.resume(); err != nil {
				return false, err
			}
			continue
		}
		stop, planned := g.nextStop(g.stopsAtOutputs), g.h
		end, err := g.stepEnd(stop)
		if err != nil {
			return false, err
		}
		h := end - g.t
		ratio := g.tryExplicit(end, g.times[0] <= end)
		factor := stepFactor(ratio, float64(e.order))
		switch {
		case rejected > 1 && ratio > 1 && ratio < math.MaxFloat64:
			factor = max(0.5/ratio, 0.01) // across a jump in f the error falls only as fast as the step
		case rejected > 0:
			factor = min(factor, 1)
		case stiffScore > 5:
			factor = min(factor, 1.2) // near the limit of stability, a small error is no sign of room
		}
		g.h = h * factor
		if ratio > 1 {
			if !(ratio < math.MaxFloat64) {
				g.useFull()
			}
			rejected++
			continue
		}
		if end == stop && factor >= 1 { // a step cut short says little about the next
			g.h = max(g.h, planned)
		}
		rejected = 0
		g.steps++
		if factor > 1 {
			g.failure = nil
		}
		for len(g.times) > 0 && g.times[0] <= end {
			share := (g.times[0] - g.t) / h
			e.interpolate(g.report(), share)
		}
		stiffScore = max(stiffScore-1, 0)
		if e.nearStabilityLimit(g.Width()) {
			stiffScore += 3
		}
		g.t = end
		copy(state, e.states[e.last])
		copy(e.outs[0], e.outs[e.last])
		// An implicit step costs as much as several explicit ones, so a short
		// stiff stretch is not worth the change, unless steps are running out.
		if stiffScore > 20 && len(g.times) > 0 && (last-g.t > g.h*float64((240*len(g.times)+1200)/e.last) || 2*g.steps > g.Steps) {
			e.finish[0](1)
			g.fromRows(g.state, state)
			g.fromRows(g.slope, slope)
			return true, nil
		}
	}
	return false, nil
}

// tryExplicit computes a step to end, and its interpolant if that is wanted and
// the step is good. It returns the error ratio.
func (g *Integrator) tryExplicit(end float64, interpolant bool) (ratio float64) {
	e, h := &g.explicit, end-g.t
	e.finish[0](h)
	for i := 1; i < len(e.times); i++ {
		if err := g.runStage(i, stageTime(g.t, end, e.times[i]), h); err != nil {
			g.failure = err
			return math.Inf(1)
		}
		if i == e.last {
			ratio = g.explicitError()
			if ratio > 1 || !interpolant {
				return ratio
			}
		}
	}
	vec.MatMul(e.terms, e.termSums, e.sums, len(e.basis), 1+len(e.times), len(e.states[0]))
	if !vec.AllFinite(e.terms) {
		return math.Inf(1)
	}
	if len(e.times) > e.last+1 {
		// The further stages magnify a fast mode that the step itself has under control. The
		// last term, whose weight is at most 0.0084, shows that; otherwise it overstates the error tenfold or more.
		state := e.states[0]
		ratio = max(ratio, 0.00084*g.errorRatio(e.terms[len(e.terms)-len(state):], state, e.states[e.last]))
	}
	return ratio
}

func (g *Integrator) explicitError() float64 {
	e := &g.explicit
	state, next := e.states[0], e.states[e.last]
	size := len(state)
	vec.MatMul(e.errs, e.errorSums, e.sums[size:], len(e.errors), e.last+1, size)
	ratio := g.errorRatio(e.errs[:size], state, next)
	if len(e.errors) == 1 || ratio == 0 || ratio > 1e100 {
		return ratio
	}
	// The finer estimate is scaled down by its own gain on the coarser one.
	coarse := min(g.errorRatio(e.errs[size:], state, next), 1e100)
	return ratio * ratio / math.Sqrt(ratio*ratio+0.01*coarse*coarse)
}

// nearStabilityLimit estimates h times the largest eigenvalue from the last two
// stages, which share a time (Hairer and Wanner 1996, IV.2). At tight tolerances
// fast modes hold the step well below the end of stability.
func (e *explicit) nearStabilityLimit(width int) bool {
	var slopes, distance float64
	late, early := e.slopeAt(e.last), e.slopeAt(e.last-1)
	for i := 0; i < len(late); i += width {
		s, y := late[i]-early[i], e.states[e.last][i]-e.states[e.last-1][i]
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
