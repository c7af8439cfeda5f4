package sampler

import (
	"math/bits"

	"github.com/mixwell/mixwell/internal/vec"
)

// warmup adapts a chain's metric and step size.
//
// The metric is refitted at the end of each of a series of growing windows, from
// that window alone. The last part of warm-up tunes only the step size. If the
// chain settles early, it coasts on single steps until that part.
type warmup struct {
	chain  *chain
	config Config
	ends   []int // of the windows still to finish
	window *window
	fitter fitter
	tuner  stepTuner
	// trouble counts the transitions that diverged or came near it.
	trouble float64
	// coastUntil is the iteration before which there is nothing more to learn.
	coastUntil int
	moved      bool // to another mode
}

func newWarmup(c *chain, config Config) (*warmup, error) {
	w := &warmup{chain: c, config: config, tuner: stepTuner{target: config.AdaptDelta}}
	if c.dim == 0 {
		return w, nil
	}
	if w.ends = windowEnds(config.Warmup); len(w.ends) > 0 {
		if err := c.leaveTails(); err != nil {
			return nil, err
		}
		w.window = newWindow(c.width)
		w.window.reset(w.ends[0])
		w.fitter = newFitter(c)
	}
	return w, c.findStepSize()
}

// windowEnds returns the iteration counts at which the metric is refitted.
func windowEnds(iterations int) []int {
	const shortest = 6
	last := iterations - max(iterations/5, 10)
	var ends []int
	for end := shortest; end <= last; end += max(shortest, end/2) {
		if end+end/3 > last {
			return append(ends, last)
		}
		ends = append(ends, end)
	}
	return ends
}

// depthLimit keeps trajectories short while the metric is still poor: the same
// gradients teach more when they are spread over more refits.
func (w *warmup) depthLimit(iteration int) int {
	if len(w.ends) == 0 {
		return w.config.MaxDepth
	}
	return min(w.config.MaxDepth, max(5, bits.Len(uint(iteration))))
}

// iterate makes one transition and learns from it.
func (w *warmup) iterate(t *Transition) error {
	c := w.chain
	if t.Iteration < w.coastUntil {
		return c.transition(t, 1)
	}
	if err := c.transition(t, w.depthLimit(t.Iteration)); err != nil || c.dim == 0 {
		return err
	}
	w.tuneStep(t)
	if len(w.ends) == 0 {
		return nil
	}
	w.window.add(&c.current)
	if done := t.Iteration + 1; done == w.ends[0] {
		return w.endWindow(done)
	}
	return nil
}

func (w *warmup) endWindow(done int) error {
	const (
		scoutAt      = 60  // the end of a window by which a chain has usually found its basin
		earliestRest = 150 // iterations before which no chain counts as settled
		volatile     = 100 // iterations during which a refit may change the step size many times over
	)
	w.chain.metric = w.fitter.refit(w.window)
	w.ends = w.ends[1:]
	if done == scoutAt && w.config.Scout && len(w.ends) > 1 {
		if peak := w.chain.scout(); peak != nil {
			w.chain.moveTo(peak.Point)
			vec.Sqrt(w.fitter.scales[:w.chain.dim], peak.Variances)
			w.chain.metric, w.fitter.previous, w.moved = &metric{scales: w.fitter.scales}, nil, true
		}
	}
	if total := w.config.Warmup; done >= max(total/4, earliestRest) && w.trouble == 0 && w.window.repeats() && len(w.ends) > 0 {
		w.ends, w.coastUntil = nil, total-max(total/10, volatile)
	}
	if len(w.ends) > 0 {
		w.window.reset(w.ends[0] - done)
	}
	if done > volatile {
		w.tuner.reversals = min(w.tuner.reversals, 5)
		return nil
	}
	w.tuner.reversals = 1
	return w.chain.findStepSize()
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
	if t.Iteration > w.config.Warmup/5 {
		if t.Divergent {
			w.trouble++
		} else if w.chain.worstError > nearMiss {
			w.trouble += 0.3
		}
	}
	w.tuner.target = 1 - (1-w.config.AdaptDelta)/min(1+w.trouble/2, mostCaution)
	w.chain.stepSize = w.tuner.next(w.chain.stepSize, t.AcceptStat)
}
