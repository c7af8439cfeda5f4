package sampler

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// plainWarmup is the warm-up of Stan's reference manual: dual averaging of the
// step size throughout, and a diagonal metric from the variances of the draws in
// windows that double, between two buffers in which only the step size adapts.
type plainWarmup struct {
	chain     *chain
	config    Config
	averaging dualAveraging
	draws     record
	// The window holds the iterations from start up to end. The last one ends at last.
	start, end, last int
}

func newPlainWarmup(c *chain, config Config) (adapter, error) {
	const opening, firstWindow, closing, shortestWarmup = 75, 25, 50, 20
	v, n := matrix(3, c.width), config.Warmup
	w := &plainWarmup{
		chain: c, config: config, averaging: dualAveraging{anchor: math.Log(10)}, draws: record{mean: v[0], squares: v[1], delta: v[2]},
		start: opening, end: opening + firstWindow, last: n - closing,
	}
	if n >= shortestWarmup && w.end > w.last {
		w.start, w.end, w.last = n*15/100, n-n/10, n-n/10
	}
	return w, c.findStepSize()
}

func (w *plainWarmup) iterate(t *Transition) error {
	c, done := w.chain, t.Iteration+1
	if err := c.transition(t, w.config.MaxDepth); err != nil {
		return err
	}
	c.stepSize = w.averaging.next(w.config.AdaptDelta - t.AcceptStat)
	if done == w.config.Warmup {
		c.stepSize = math.Exp(w.averaging.logStep)
	}
	if done <= w.start || done > w.last {
		return nil
	}
	n := float64(done - w.start)
	w.draws.add(c.current.x, n, false)
	if done < w.end {
		return nil
	}
	// The variances are shrunk toward 0.001, as if by five more draws.
	scales := make([]float64, c.width)
	vec.Affine(scales, w.draws.squares, n/(n+5)/(n-1), 1e-3*5/(n+5))
	vec.Sqrt(scales, scales)
	c.use(&metric{scales: scales})
	w.draws.reset()
	length := 2 * (w.end - w.start)
	w.start, w.end = done, done+length
	if w.end+2*length > w.last {
		w.end = w.last
	}
	err := c.findStepSize()
	w.averaging = dualAveraging{anchor: math.Log(10 * c.stepSize)}
	return err
}

// dualAveraging tunes the log step size as in Hoffman and Gelman (2014, section 3.2).
type dualAveraging struct {
	anchor           float64 // μ, toward which the iterates are shrunk
	count, shortfall float64 // m, and H̄: the mean by which acceptance missed its target
	logStep          float64 // the iterates' weighted mean, which is the final answer
}

// next returns the step size to try after one whose acceptance fell short by so much.
func (a *dualAveraging) next(shortfall float64) float64 {
	const gamma, t0, kappa = 0.05, 10, 0.75
	a.count++
	a.shortfall += (shortfall - a.shortfall) / (a.count + t0)
	iterate := a.anchor - a.shortfall*math.Sqrt(a.count)/gamma
	a.logStep += (iterate - a.logStep) * math.Pow(a.count, -kappa)
	return math.Exp(iterate)
}
