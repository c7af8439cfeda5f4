package sampler

import (
	"math"
	"math/bits"

	"github.com/mixwell/mixwell/internal/engine/special"
)

// Durations of [TimedTrajectories], in the time in which a standard normal turns by one radian.
//
// After a time t its position has the autocorrelation cos t, and its square cos² t. At about
// 2 the first is -0.4 and the second 0.2, which serves means and tails alike.
const (
	shortestDuration = 1.6
	usualDuration    = 2.4 // the longest, on a posterior that is nearly normal
	longestDuration  = 16  // beyond it, U-turns are the better guide
	// Near π a draw is only the last one's mirror image, so durations skip this range.
	resonanceFrom, resonanceTo = 2.5, 3.8
	// Steps fall below shortestTimedStep where the density jumps, since a timed trajectory then
	// loses all its points at any step size. Warm-up returns to NUTS for good.
	shortestTimedStep = 0.03
)

// followForDuration is Hamiltonian Monte Carlo with a random duration (Neal 2011, section 3.2). The
// end of the trajectory is accepted with probability exp(-error in energy). It returns the depth of
// the tree that NUTS would have built with as many steps.
//
// NUTS moves on average over half of the trajectory that it builds, so this needs half the gradients.
func (c *chain) followForDuration(maxDepth int) (depth int, err error) {
	duration := shortestDuration + c.rng.Float64()*(c.duration-shortestDuration)
	if duration > resonanceFrom {
		duration += resonanceTo - resonanceFrom
	}
	steps := int(min(math.Ceil(duration/c.stepSize), float64(int(1)<<maxDepth-1)))
	size, depth := min(duration/float64(steps), c.stepSize), bits.Len(uint(steps+1))-1
	tip, from, to := &c.ends[1], c.ends[1].momentum, c.ends[0].momentum
	for i := range steps {
		next := c.unusedPoint(nil)
		reversible, err := c.step(next, tip.point, to, from, size)
		if i%8 == 7 && err == nil {
			err = c.ctx.Err()
		}
		if err != nil || !reversible {
			return depth, err
		}
		if c.diverges(next) {
			// As in NUTS the points before count, since smaller steps would meet a wall all the same.
			c.visited, c.acceptSum = i+1, float64(i)*c.chanceOf(tip.point)
			return depth, nil
		}
		tip.point, from, to = next, to, from
	}
	c.visited, c.acceptSum = 1, c.chanceOf(tip.point)
	if c.rng.Float64() < c.acceptSum {
		c.current = tip.point
	}
	return depth, nil
}

// chanceOf returns the Metropolis probability of a move to p.
func (c *chain) chanceOf(p *point) float64 { return min(special.Exp(c.startEnergy-p.energy), 1) }
