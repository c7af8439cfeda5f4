package sampler

import (
	"math"
	"math/bits"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

const (
	shortestWindow = 6
	// youngest is the age to which the schedule is set back.
	youngest = 27
	// volatile is the age until which a refit may change the step size many times over.
	volatile = 100
)

// warmup adapts a chain's metric and step size.
//
// The metric is refitted at the end of each of a series of growing windows, from
// that window alone. The last part of warm-up tunes only the step size. If the
// chain settles early, it coasts on single steps until that part. While it is still
// travelling the schedule starts over, and unreported transitions make up the time.
type warmup struct {
	chain  *chain
	config Config
	window *window // nil when the metric is final
	fitter fitter
	reach  *reach // of the transitions with the final metric
	tuner  stepTuner
	// age is the place in the schedule, and repeated how far that was set back in all.
	age, repeated int
	// entry is the log density at which the window began.
	entry float64
	// trouble counts the transitions that diverged or came near it.
	trouble float64
	// coastUntil is the age before which there is nothing more to learn.
	coastUntil     int
	scouted, moved bool // for and to another mode
}

func newWarmup(c *chain, config Config) (*warmup, error) {
	w := &warmup{chain: c, config: config, tuner: stepTuner{target: config.AdaptDelta}}
	if c.dim == 0 {
		return w, nil
	}
	if w.left() >= shortestWindow {
		if err := c.leaveTails(); err != nil {
			return nil, err
		}
		w.window, w.fitter = newWindow(c.width), newFitter(c)
		w.openWindow()
	}
	return w, c.findStepSize()
}

// left returns how many transitions remain for windows.
func (w *warmup) left() int { return w.config.Warmup - max(w.config.Warmup/5, 10) - w.age }

func (w *warmup) openWindow() {
	length := max(shortestWindow, w.age/2)
	if w.left() < 2*length {
		length = w.left()
	}
	w.window.reset(length)
	w.entry = w.chain.current.logDensity
}

// depthLimit keeps trajectories short while the metric is still poor: the same
// gradients teach more when they are spread over more refits.
func (w *warmup) depthLimit() int {
	switch {
	case w.age < w.coastUntil:
		return 1
	case w.window == nil:
		return w.config.MaxDepth
	}
	return min(w.config.MaxDepth, max(5, bits.Len(uint(w.age+w.repeated))))
}

// iterate makes one transition, or several if the schedule has been set back, and
// describes the last in t.
func (w *warmup) iterate(t *Transition) error {
	const pace = 8 // keeps the observer in touch
	for n := 0; w.age <= t.Iteration && (n < pace || t.Iteration == w.config.Warmup-1); n++ {
		if err := w.advance(t); err != nil {
			return err
		}
	}
	return nil
}

// advance makes one transition and learns from it.
func (w *warmup) advance(t *Transition) error {
	c := w.chain
	if w.age < volatile/2 {
		c.kinetic = 0 // what a falling chain gains has to be shed, not mirrored
	}
	err := c.transition(t, w.depthLimit())
	if w.age++; err != nil || c.dim == 0 || w.age <= w.coastUntil {
		return err
	}
	w.tuneStep(t)
	if w.window == nil {
		if w.reach == nil {
			w.reach = newReach(c.dim)
		}
		if w.reach.add(t); w.age == w.config.Warmup {
			const troubled = 0.5
			depth, split := w.reach.plan()
			c.leastDepth, c.splits = min(depth, w.config.MaxDepth-1), split && (depth > 0 || w.trouble > troubled)
		}
		return nil
	}
	w.window.add(c.current)
	if w.travels() {
		w.repeated += w.age - youngest
		w.age, w.trouble = youngest, 0
	} else if w.window.seen < w.window.length {
		return nil
	}
	return w.endWindow()
}

// travels reports whether the chain is still on its way to the typical set, and
// so leaves behind whatever a long window would teach.
func (w *warmup) travels() bool {
	return w.age > youngest && w.window.seen >= fewestDraws && w.repeated < 2*w.config.Warmup &&
		math.Abs(w.chain.current.logDensity-w.entry) > w.chain.steep()
}

func (w *warmup) endWindow() error {
	const (
		scoutAt      = 60  // transitions after which a chain has usually found its basin
		earliestRest = 150 // the age before which no chain counts as settled
		calm         = 0.2 // the trouble of one large energy error
	)
	c, total := w.chain, w.config.Warmup
	c.use(w.fitter.refit(w.window))
	if w.age+w.repeated >= scoutAt && w.config.Scout && !w.scouted && w.left() > scoutAt/2 {
		w.scouted = true
		if peak, otherMode := c.scout(); peak != nil {
			c.moveTo(peak.Point)
			vec.Sqrt(w.fitter.scales[:c.dim], peak.Variances)
			c.use(&metric{scales: w.fitter.scales})
			w.fitter.previous, w.moved = nil, otherMode
		}
	}
	switch {
	case w.left() == 0:
		w.window, w.fitter = nil, fitter{}
	case w.age >= max(total/4, earliestRest) && w.trouble <= calm && w.window.repeats():
		w.window, w.fitter, w.coastUntil = nil, fitter{}, total-max(total/10, volatile)
	default:
		w.openWindow()
	}
	if w.age > volatile {
		// Later metrics are alike, and a step size that follows the chain's place
		// in a funnel would suit only the place where warm-up happens to end.
		w.tuner.reversals = min(w.tuner.reversals, float64(w.age)/15)
		return nil
	}
	w.tuner.reversals = 1
	return c.findStepSize()
}

// tuneStep aims above the requested acceptance rate once transitions diverge or
// nearly do, since that is a sign of regions that the step size cannot enter. A
// fit with divergences has to be run again, which costs more than smaller steps.
func (w *warmup) tuneStep(t *Transition) {
	const (
		memory      = 500 // iterations
		nearMiss    = 30  // an energy error that a normal target does not produce
		mostCaution = 5   // by which the rejection rate may be divided
	)
	w.trouble *= 1 - 1.0/memory
	switch worst := w.chain.worstError; {
	case w.age <= w.config.Warmup/5:
	case t.Divergent:
		w.trouble++
	case worst > nearMiss:
		w.trouble += 0.3
	case worst > largeError:
		w.trouble += 0.2
	}
	w.tuner.target = 1 - (1-w.config.AdaptDelta)/min(1+w.trouble, mostCaution)
	w.chain.stepSize = w.tuner.next(w.chain.stepSize, t.AcceptStat)
}
