package solve

import "math"

// collocation is a Radau IIA method (Hairer and Wanner 1996, IV.5 and IV.8). With s stages its order is 2s - 1.
type collocation struct {
	times   []float64 // of the stages, as shares of the step
	gamma   float64   // the real eigenvalue of the weights
	weights []float64 // of the stages' slopes in each stage, row-major
	atStart []float64 // those that extend the slopes back to the start of the step
}

// The times are the roots of P(s) - P(s-1), Legendre's polynomials on [0, 1].
var (
	threeStages = newCollocation(0.274888829595677367748, (4-math.Sqrt(6))/10, (4+math.Sqrt(6))/10, 1)
	fiveStages  = newCollocation(0.159065844427469120478,
		0.0571041961145176821931, 0.276843013638123827680, 0.583590432368916820057, 0.860240135656219447848, 1)
)

// newCollocation finds the weights aᵢⱼ = ∫ ℓⱼ(x) dx from 0 to the time of stage i, with ℓⱼ from [collocation.lagrange].
func newCollocation(gamma float64, times ...float64) *collocation {
	s := len(times)
	c := &collocation{times: times, gamma: gamma, atStart: make([]float64, s)}
	// Gauss's three points integrate the polynomials of up to six stages exactly.
	gauss := [3][2]float64{{0.5 - math.Sqrt(0.15), 5.0 / 18}, {0.5, 8.0 / 18}, {0.5 + math.Sqrt(0.15), 5.0 / 18}}
	for j := range s {
		c.atStart[j] = c.lagrange(j, 0)
	}
	for _, end := range times {
		for j := range s {
			integral := 0.0
			for _, point := range gauss {
				integral += end * point[1] * c.lagrange(j, end*point[0])
			}
			c.weights = append(c.weights, integral)
		}
	}
	return c
}

// lagrange returns the polynomial that is 1 at stage j and 0 at the others, at the share x of a step.
func (c *collocation) lagrange(j int, x float64) float64 {
	above, below := 1.0, 1.0
	for k, t := range c.times {
		if k != j {
			above, below = above*(x-t), below*(c.times[j]-t)
		}
	}
	return above / below
}
