package sampler

import (
	"errors"
	"math"
)

// findStepSize doubles or halves the step size until the acceptance probability
// of a single step crosses 0.8 (Hoffman and Gelman 2014, algorithm 4).
func (c *chain) findStepSize() error {
	const largest = 1e7
	for growing, first := false, true; ; first = false {
		c.startTrajectory()
		next := c.unusedPoint(nil)
		if err := c.leapfrog(next, c.current, c.ends[1].momentum, c.momentumSum, c.stepSize); err != nil {
			return err
		}
		accepted := c.startEnergy-next.energy > math.Log(0.8)
		growing = growing || first && accepted
		switch {
		case accepted && !growing:
			return nil
		case accepted:
			c.stepSize *= 2
		default:
			c.stepSize /= 2
			if growing {
				return nil
			}
		}
		if c.stepSize > largest {
			return errors.New("the posterior looks improper: the density stays flat however far the sampler steps; give every parameter a proper prior")
		}
		if c.stepSize == 0 {
			return errors.New("no step is small enough to be accepted; check that the log density is continuous in the parameters")
		}
	}
}

// longestSafeStep bounds [BalancedSteps], which a normal accepts up to the edge of their stability.
// A higher target leaves more room for the stiff regions that warm-up has not seen.
func longestSafeStep(curvature, target float64) float64 {
	return longestStep / math.Sqrt(curvature) * min(math.Pow(5*(1-target), 1.0/8), 1)
}

// stepTuner moves the log step size toward the target acceptance statistic by
// stochastic approximation. Its gain falls only when the error changes sign
// (Kesten 1958), so it crosses orders of magnitude quickly and then holds still,
// where dual averaging keeps swinging and pays for each low swing in gradients.
type stepTuner struct {
	target    float64
	reversals float64
	lastError float64
}

// next returns the step size to use after one that gave the statistic accept.
func (s *stepTuner) next(stepSize, accept float64) float64 {
	const firstGain, steepestFall = 0.5, -1
	// The rejection rate grows as the step size squared, so this error has about
	// the same slope whatever the target.
	e := (accept - s.target) / (1 - s.target)
	if e*s.lastError < 0 {
		s.reversals++
	}
	s.lastError = e
	return stepSize * math.Exp(max(e*firstGain/(1+s.reversals), steepestFall))
}
