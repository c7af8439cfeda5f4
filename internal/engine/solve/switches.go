package solve

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/special"
)

// Error control sees f only at the stages of a step, so a long step can pass over a
// whole pulse. Where f branches on time, the times of its switches are found first,
// by bisection to the last bit. Steps end just before each and resume just after.

// Branches describes how a system's function is pieced together in time.
// Its functions take the inputs of the system's, and ignore the state.
type Branches struct {
	Count int
	// Indices gives Count numbers that are constant between switches. An earlier one never depends on a later.
	Indices Function
	// Position is set if the switches depend on θ. It takes a number k from 0 after the other inputs, and gives
	// a function that is constant where index k changes, followed by its derivatives in t and θ.
	Position Function
}

// mostSwitches bounds the search. A finer staircase is left to error control.
const mostSwitches = 10_000

// timeSwitch is a change of branch between two adjacent times.
type timeSwitch struct {
	before, after float64
	index         int // the first that changes, which is the cause
}

// switchFinder keeps the switches of the last solution, since they seldom change.
type switchFinder struct {
	Branches
	in, left, right, middle []float64
	t0                      float64
	times                   []float64
	found                   []timeSwitch
	complete                bool
}

func newSwitchFinder(b Branches, inputs int) *switchFinder {
	v := carve(inputs+1, b.Count, b.Count, b.Count)
	return &switchFinder{Branches: b, in: v[0], left: v[1], right: v[2], middle: v[3]}
}

// find returns the switches up to the last time, or false if it had to give up.
func (f *switchFinder) find(t0 float64, times, parameters []float64) ([]timeSwitch, bool) {
	if f.Position != nil || t0 != f.t0 || !slices.Equal(times, f.times) {
		copy(f.in[len(f.in)-1-len(parameters):], parameters)
		f.t0, f.times, f.found = t0, append(f.times[:0], times...), f.found[:0]
		f.complete = f.scan()
		if !f.complete {
			f.found = f.found[:0]
		}
	}
	return f.found, f.complete
}

func (f *switchFinder) indicesAt(dst []float64, t float64) bool {
	f.in[0] = t
	return f.Indices(f.in[:len(f.in)-1], dst) == nil
}

// scan looks between each two output times whose indices differ.
func (f *switchFinder) scan() bool {
	from := f.t0
	if !f.indicesAt(f.left, from) {
		return false
	}
	for _, to := range f.times {
		if !f.indicesAt(f.right, to) {
			return false
		}
		for firstChange(f.left, f.right) >= 0 {
			s, ok := f.bisect(from, to)
			if !ok || len(f.found) == mostSwitches || !f.indicesAt(f.middle, s.after) {
				return false
			}
			s.index = firstChange(f.left, f.middle)
			copy(f.left, f.middle)
			f.found, from = append(f.found, s), s.after
		}
		from = to
	}
	return true
}

// bisect returns where the indices stop being those at from.
func (f *switchFinder) bisect(from, to float64) (timeSwitch, bool) {
	const mostHalvings = 80 // near 0 the floating-point numbers go on for a thousand more
	for range mostHalvings {
		middle := from + (to-from)/2
		if middle <= from || middle >= to {
			break
		}
		if !f.indicesAt(f.middle, middle) {
			return timeSwitch{}, false
		}
		if firstChange(f.left, f.middle) < 0 {
			from = middle
		} else {
			to = middle
		}
	}
	return timeSwitch{before: from, after: to}, true
}

// firstChange returns the first position at which xs and ys differ, or -1.
func firstChange(xs, ys []float64) int {
	for i, x := range xs {
		if x != ys[i] && !(math.IsNaN(x) && math.IsNaN(ys[i])) {
			return i
		}
	}
	return -1
}

// nextStop returns the time that the next step must not pass.
func (g *Integrator) nextStop(everyOutput bool) float64 {
	stop := g.times[len(g.times)-1]
	if everyOutput {
		stop = g.times[0]
	}
	if len(g.switches) > 0 {
		stop = min(stop, g.switches[0].before)
	}
	return stop
}

func (g *Integrator) atSwitch() bool { return len(g.switches) > 0 && g.t >= g.switches[0].before }

// cross takes an explicit system over the switch that it has reached. If the switch's time τ
// depends on θ, the sensitivities jump by (f before − f after)·dτ/dθ (Galán, Feehery and Barton 1999).
func (g *Integrator) cross() error {
	s, finder := g.switches[0], g.finder
	g.switches, g.t, g.steps = g.switches[1:], s.after, 0
	if finder.Position == nil || g.Columns == 0 {
		return nil
	}
	finder.in[0], finder.in[len(finder.in)-1] = s.before, float64(s.index)
	if err := finder.Position(finder.in, g.position); err != nil {
		return err
	}
	inTime, inParameters := g.position[1], g.position[2:]
	parameters := g.in[len(g.in)-g.Parameters:]
	before, err := g.Slope(s.before, g.state, parameters)
	if err != nil {
		return err
	}
	copy(g.jump, before)
	after, err := g.Slope(s.after, g.state, parameters)
	if err != nil {
		return err
	}
	for i, f := range after {
		row := g.state[g.States+(i+1)*g.Columns-g.Parameters:]
		for k, slope := range inParameters {
			delay := -slope / inTime
			if delay != 0 && special.IsFinite(delay) {
				row[k] += (g.jump[i] - f) * delay
			}
		}
	}
	return nil
}
