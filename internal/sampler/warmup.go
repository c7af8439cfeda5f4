package sampler

import (
	"math"
	"math/bits"
)

// warmup adapts a chain's metric and step size.
//
// The metric is refitted at the end of each of a series of growing windows, from
// that window alone. The last part of warm-up tunes only the step size.
type warmup struct {
	chain  *chain
	config Config
	ends   []int // of the windows still to finish
	window *window
	fitter fitter
	tuner  stepTuner
	// divergences is a running share of divergent transitions.
	divergences float64
}

func newWarmup(c *chain, config Config) (*warmup, error) {
	w := &warmup{chain: c, config: config, tuner: stepTuner{target: config.AdaptDelta}}
	if c.dim == 0 {
		return w, nil
	}
	if w.ends = windowEnds(config.Warmup); len(w.ends) > 0 {
		w.window = newWindow(c.width)
		w.window.reset(w.ends[0])
		w.fitter = newFitter(c)
		// One gradient already hints at the scales, and steep coordinates must
		// not set the step size of all the others.
		for i, g := range c.current.grad[:c.dim] {
			c.metric.scales[i] = 1 / math.Sqrt(max(math.Abs(g), 1))
		}
	}
	return w, c.findStepSize()
}

// windowEnds returns the iteration counts at which the metric is refitted.
func windowEnds(iterations int) []int {
	const shortest = 6
	last := iterations - max(iterations*15/100, 10)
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
	if err := c.transition(t, w.depthLimit(t.Iteration)); err != nil || c.dim == 0 {
		return err
	}
	w.tuneStep(t)
	if len(w.ends) == 0 {
		return nil
	}
	w.window.add(&c.current)
	done := t.Iteration + 1
	if done < w.ends[0] {
		return nil
	}
	c.metric = w.fitter.refit(w.window)
	if w.ends = w.ends[1:]; len(w.ends) > 0 {
		w.window.reset(w.ends[0] - done)
	}
	const unsettled = 100 // iterations during which a refit may change the step size many times over
	if done > unsettled {
		w.tuner.reversals = min(w.tuner.reversals, 3)
		return nil
	}
	w.tuner.reversals = 1
	return c.findStepSize()
}

// tuneStep aims above the requested acceptance rate while transitions diverge,
// since that is a sign of regions that the present step size cannot enter.
func (w *warmup) tuneStep(t *Transition) {
	const memory, tolerated = 100, 0.01
	w.divergences *= 1 - 1.0/memory
	if t.Divergent && t.Iteration > w.config.Warmup/4 {
		w.divergences += 1.0 / memory
	}
	w.tuner.target = 1 - (1-w.config.AdaptDelta)/min(1+w.divergences/tolerated, 3)
	w.chain.stepSize = w.tuner.next(w.chain.stepSize, t.AcceptStat)
}
