package sampler

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/reparam"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Places in the schedule, in transitions.
const (
	shortestWindow = 6
	resetTo        = 27  // where the first window that is fitted more than a diagonal begins
	mirrorFrom     = 50  // what a falling chain gains has to be shed, not mirrored
	scoutFrom      = 60  // a chain has usually found its basin
	steadyFrom     = 100 // before this, a refit may change the step size many times over
	coastFrom      = 130 // before this, the step size and the coordinates still change
	shortestTuning = 100 // of the step size alone, after coasting
)

// What a transition adds to a warm-up's instability, in divergences.
const (
	nearMissWeight   = 0.3
	largeErrorWeight = 0.2
)

// warmup adapts a chain's metric and step size.
//
// The metric is refitted at the end of each of a series of growing windows, from
// that window alone. The last fifth of warm-up tunes only the step size.
type warmup struct {
	chain   *chain
	config  Config
	window  *window // nil when the metric is final
	fitter  fitter
	learner *reparam.Learner // nil if there are no coordinates to choose
	mixing  *mixing          // of the transitions with the present metric
	tuner   stepTuner
	// age is the place in the schedule, and repeated how far [Resets] set that back in all.
	age, repeated int
	// instability counts the recent transitions that diverged or came near it.
	instability float64
	// windowEnd is the age at the end of the last window, and windowStep the step size there.
	windowEnd    int
	windowStep   float64
	divergentRun int // the latest transitions that all diverged
	coastUntil   int // an age
	scouted      bool
}

func newWarmup(c *chain, config Config) (adapter, error) {
	w := &warmup{chain: c, config: config, mixing: newMixing(c.dim), tuner: stepTuner{target: config.AdaptDelta}}
	if w.left() >= shortestWindow {
		if err := c.leaveTails(); err != nil {
			return nil, err
		}
		w.window, w.fitter = newWindow(c.width), newFitter(c)
		w.openWindow()
	}
	if h, ok := c.target.(Hierarchical); ok && c.devices.has(Recentring) && w.window != nil {
		var err error
		w.learner, err = h.NewLearner()
		if err != nil {
			return nil, err
		}
	}
	if w.learner != nil {
		c.useCoordinates(w.learner.Written)
	}
	if w.mayTime() {
		c.duration = usualDuration
	}
	// A unit step on a steep slope lands so far away that a series or a solver may take thousands of terms there.
	steepest := max(slices.Max(c.current.grad), -slices.Min(c.current.grad))
	c.stepSize = min(c.stepSize, 2/math.Sqrt(steepest))
	return w, c.findStepSize()
}

// left returns how many transitions remain for windows.
func (w *warmup) left() int { return w.config.Warmup - max(w.config.Warmup/5, 10) - w.age }

func (w *warmup) openWindow() {
	length := max(shortestWindow, w.age/2)
	if w.left() < 2*length {
		length = w.left()
	}
	w.window.reset(length, w.chain.current.logDensity)
}

// depthLimit lets a trajectory be about as long as the transitions so far are many.
func (w *warmup) depthLimit() int {
	const shallowest = 5
	switch {
	case w.age < w.coastUntil:
		return 1
	case w.window == nil || !w.chain.devices.has(ShortTrajectories):
		return w.config.MaxDepth
	}
	return min(w.config.MaxDepth, max(shallowest, bits.Len(uint(w.age+w.repeated))))
}

// iterate makes one transition, or several if the schedule has been set back, and
// describes the last in t.
func (w *warmup) iterate(t *Transition) error {
	const mostUnreported = 8 // keeps the observer in touch
	for n := 0; w.age <= t.Iteration && (n < mostUnreported || t.Iteration == w.config.Warmup-1); n++ {
		if err := w.advance(t); err != nil {
			return err
		}
	}
	return nil
}

// advance makes one transition and learns from it.
func (w *warmup) advance(t *Transition) error {
	c := w.chain
	if w.age < mirrorFrom {
		c.kinetic = 0
	}
	err := c.transition(t, w.depthLimit())
	w.age++
	if err != nil || w.age <= w.coastUntil {
		return err
	}
	w.tuneStep(t)
	if err := w.watchTimed(t); err != nil {
		return err
	}
	w.mixing.add(t)
	if w.window == nil {
		if w.age == w.config.Warmup {
			w.planTrajectories()
		}
		return nil
	}
	w.window.add(c.current)
	if w.learner != nil {
		if err := w.learner.Observe(c.coordinates, c.current.x[:c.dim], c.current.grad); err != nil && !Recoverable(err) {
			return err
		}
	}
	if w.isTravelling() {
		w.repeated += w.age - resetTo
		w.age, w.instability, c.duration = resetTo, 0, 0
	} else if w.window.seen < w.window.length {
		return nil
	}
	return w.endWindow()
}

// mayTime reports whether [TimedTrajectories] are allowed. A short warm-up leaves its windows to
// NUTS, which travels faster, and one whose last fifth is too short to judge them never uses them.
func (w *warmup) mayTime() bool {
	n := w.config.Warmup
	return w.chain.devices.has(TimedTrajectories) && (n >= 5*steadyFrom || w.window == nil && n >= 5*fewestJudged)
}

// watchTimed returns to NUTS at once where timed trajectories fail: until their next review if they
// keep diverging, as they can on the way down a funnel, and for good if their steps have collapsed.
func (w *warmup) watchTimed(t *Transition) error {
	const mostInARow = 2
	c := w.chain
	w.divergentRun++
	if !t.Divergent {
		w.divergentRun = 0
	}
	collapsed := c.duration > 0 && w.age > steadyFrom && c.stepSize < shortestTimedStep
	if collapsed || c.duration > 0 && w.divergentRun > mostInARow {
		c.duration, c.splits = 0, false
	}
	if !collapsed {
		return nil
	}
	c.devices, w.tuner.reversals = c.devices&^TimedTrajectories, 1
	return c.findStepSize()
}

// planTrajectories decides on [TimedTrajectories] and [SplitSteps] from the transitions since its last call.
//
// NUTS does not split its steps in a funnel, which would only hide it. A recentred
// chain takes long steps, which the likelihood can upset where a scale is large.
func (w *warmup) planTrajectories() {
	c := w.chain
	if w.mayTime() && w.mixing.seen >= fewestJudged {
		c.duration = w.mixing.duration(cmp.Or(c.duration, w.mixing.steps()*c.stepSize), w.effort())
	}
	c.splits = c.devices.has(SplitSteps) && w.age > mirrorFrom && (c.duration > 0 || c.isRecentred())
	w.mixing = newMixing(c.dim)
}

// effort returns what trajectories may cost; see mixing.duration. The draws get more than the windows do, and
// more still after windows that were slow to settle, since too few effective draws would cost a second fit.
func (w *warmup) effort() float64 {
	const inWindows, inDraws, usualEnd = 2.8, 5, 300
	if w.age < w.config.Warmup {
		return inWindows
	}
	return inDraws * max(float64(w.windowEnd)/usualEnd, 1)
}

// isTravelling reports whether the chain is still on its way to the typical set, and so leaves
// behind whatever a long window would teach, or ends a short warm-up having hardly moved.
func (w *warmup) isTravelling() bool {
	const ample, stalled = 500, 3 // transitions, and effective draws
	c := w.chain
	if !c.devices.has(Resets) || w.age <= resetTo || w.window.seen < fewestDraws || w.repeated >= 2*w.config.Warmup {
		return false
	}
	return math.Abs(c.current.logDensity-w.window.firstLogDensity) > c.largeGain() ||
		w.left() == 0 && w.age > steadyFrom && w.age+w.repeated < ample && w.mixing.effectiveDraws() < stalled
}

// hasSettled reports whether further windows would teach little: the last saw no
// instability, and enough of every coordinate, which a chain that drifts does not.
func (w *warmup) hasSettled() bool {
	const enough, unstable = 35, 0.9 // effective draws, and nearly one divergence
	return w.age >= coastFrom && w.instability < unstable && w.mixing.effectiveDraws() >= enough
}

func (w *warmup) endWindow() error {
	c := w.chain
	settled := c.devices.has(Coasting) && w.hasSettled()
	if w.learner != nil {
		if err := w.recentre(); err != nil {
			return err
		}
	}
	served := float64(c.gradients)
	if settled || w.left() == 0 { // the last metric also serves the draws, which are about as many
		served += w.mixing.steps() * float64(w.config.Warmup)
	}
	c.use(w.fitter.refit(w.window, served))
	if c.devices.has(Scouts) && w.config.Scout && !w.scouted && w.age+w.repeated >= scoutFrom && w.left() > scoutFrom/2 {
		w.scout()
	}
	switch {
	case w.left() == 0:
		w.window, w.fitter = nil, fitter{}
	case settled:
		w.window, w.fitter, w.coastUntil = nil, fitter{}, w.config.Warmup-shortestTuning
	default:
		w.openWindow()
	}
	w.planTrajectories()
	w.windowEnd, w.windowStep = w.age, c.stepSize
	if w.age > steadyFrom {
		// Later metrics are alike, and a step size that follows the chain's place
		// in a funnel would suit only the place where warm-up happens to end.
		const transitionsPerReversal = 15
		w.tuner.reversals = min(w.tuner.reversals, float64(w.age)/transitionsPerReversal)
		return nil
	}
	w.tuner.reversals = 1
	return c.findStepSize()
}

// scout moves the chain to a far better place, if there is one, with the metric of that place.
func (w *warmup) scout() {
	c := w.chain
	w.scouted = true
	peak, otherMode := c.scout()
	if peak == nil {
		return
	}
	c.moveTo(peak.Point)
	vec.Sqrt(w.fitter.scales[:c.dim], peak.Variances)
	c.use(&metric{scales: w.fitter.scales})
	w.fitter.previous, c.leftMode = nil, otherMode
}

// tuneStep adapts the step size. [RaisedTarget] divides the rejection rate by one
// more than the instability, which is a sign of regions that the step cannot enter.
func (w *warmup) tuneStep(t *Transition) {
	const (
		memory      = 500 // transitions
		nearMiss    = 30  // an energy error that a normal target does not produce
		mostCaution = 5   // by which the rejection rate may be divided
		// A rejected end repeats a draw, where NUTS would have moved part of the way. So few
		// rejections take steps half as long, and are not pursued further where a kink causes them.
		timedRejection = 0.06
	)
	c := w.chain
	w.instability *= 1 - 1.0/memory
	switch {
	case w.age <= min(w.config.Warmup/5, steadyFrom): // the metric is to blame
	case t.Divergent:
		w.instability++
	case c.worstError > nearMiss:
		w.instability += nearMissWeight
	case c.worstError > largeError:
		w.instability += largeErrorWeight
	}
	rejection := 1 - w.config.AdaptDelta
	if c.devices.has(RaisedTarget) {
		rejection /= min(1+w.instability, mostCaution)
	}
	if c.duration > 0 && w.window == nil && c.stepSize > w.windowStep/2 {
		rejection = min(rejection, timedRejection)
	}
	w.tuner.target = 1 - rejection
	c.stepSize = min(w.tuner.next(c.stepSize, t.AcceptStat), longestSafeStep(c.integrator.curvature, w.config.AdaptDelta))
}
