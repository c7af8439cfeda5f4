package approx

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/mixwell/mixwell/internal/sampler"
	"github.com/mixwell/mixwell/internal/vec"
)

// point is a position with its log density and gradient.
type point struct {
	x, grad []float64
	lp      float64
}

// secant is one step s of a climb, and the fall y of the gradient over it.
type secant struct{ s, y []float64 }

// climber maximises a density along gonum's L-BFGS directions. It searches the
// lines itself, since gonum's searches cannot back away from a rejected point.
type climber struct {
	ctx     context.Context
	density sampler.Density
	point
	variances  []float64 // a running estimate of the inverse Hessian's diagonal
	iterations int
}

var errStart = errors.New("the log density or its gradient is not finite at the start")

func newClimber(ctx context.Context, density sampler.Density, init []float64) (*climber, error) {
	c := &climber{ctx: ctx, density: density, variances: slices.Repeat([]float64{1}, len(init))}
	var err error
	if c.point, err = c.at(slices.Clone(init)); err == nil && math.IsInf(c.lp, -1) {
		err = errStart
	}
	return c, err
}

func (c *climber) at(x []float64) (p point, err error) {
	p = point{x: x, grad: make([]float64, len(x))}
	p.lp, err = evaluate(c.ctx, c.density, p.x, p.grad)
	return p, err
}

// climb goes on until a whole round gains at most tolerance, or up to limit
// iterations. visit, if not nil, sees each step that has positive curvature.
func (c *climber) climb(limit int, tolerance float64, visit func(secant) error) error {
	// L-BFGS knows only one overall scale, so it restarts now and then in
	// coordinates rescaled by what has been learned.
	for length := 40; c.iterations < limit && len(c.x) > 0; length += length / 2 {
		before := c.lp
		if err := c.round(min(length, limit-c.iterations), tolerance, visit); err != nil || c.lp-before <= tolerance {
			return err
		}
	}
	return nil
}

func (c *climber) round(length int, tolerance float64, visit func(secant) error) error {
	dim := len(c.x)
	scales, direction := make([]float64, dim), make([]float64, dim)
	vec.Sqrt(scales, c.variances)
	method := optimize.LBFGS{Store: 25}
	scaled := optimize.Location{X: make([]float64, dim), Gradient: make([]float64, dim)}
	next := method.InitDirection
	for range length {
		vec.Div(scaled.X, c.x, scales)
		vec.Mul(scaled.Gradient, c.grad, scales)
		vec.Affine(scaled.Gradient, scaled.Gradient, -1, 0)
		step := min(next(&scaled, direction), 1)
		vec.Mul(direction, direction, scales)
		from := c.point
		if err := c.search(direction, step); err != nil || c.lp == from.lp {
			return err
		}
		c.iterations++
		pair := secant{make([]float64, dim), make([]float64, dim)}
		vec.Sub(pair.s, c.x, from.x)
		vec.Sub(pair.y, from.grad, c.grad)
		next = method.InitDirection
		if c.learn(pair) {
			next = method.NextDirection
			if visit != nil {
				if err := visit(pair); err != nil {
					return err
				}
			}
		}
		if c.lp-from.lp <= tolerance {
			break
		}
	}
	return nil
}

// search moves along direction to a point that meets the weak Wolfe conditions,
// or failing that to the last one that rose enough, or nowhere.
func (c *climber) search(direction []float64, step float64) error {
	const rise, flattening, tries = 1e-4, 0.9, 60
	from, slope := c.point, vec.Dot(c.grad, direction)
	low, high := 0.0, math.Inf(1)
	for try := 0; try < tries && slope > 0 && from.lp+step*slope > from.lp; try++ {
		x := make([]float64, len(from.x))
		vec.AddScaled(x, from.x, step, direction)
		p, err := c.at(x)
		if err != nil {
			return err
		}
		if p.lp < from.lp+rise*step*slope {
			high = step
		} else if c.point, low = p, step; vec.Dot(p.grad, direction) <= flattening*slope {
			break
		}
		step = min(4*step, low+(high-low)/3)
	}
	return nil
}

// learn updates the variances from a step, if its curvature is positive
// (Gilbert and Lemaréchal 1989, eq. 4.9).
func (c *climber) learn(p secant) bool {
	var yy, ss float64
	for i, v := range c.variances {
		yy += p.y[i] * p.y[i] * v
		ss += p.s[i] * p.s[i] / v
	}
	sy := vec.Dot(p.s, p.y)
	if curved := sy > 1e-12*math.Sqrt(yy*ss); !curved {
		return false
	}
	for i, v := range c.variances {
		if precision := (yy/v*(1-p.s[i]*p.s[i]/v/ss) + p.y[i]*p.y[i]) / sy; precision > 1e-200 && precision < 1e200 {
			c.variances[i] = 1 / precision
		}
	}
	return true
}

// level reports whether the gradient promises no rise that matters.
func (c *climber) level() bool {
	promise := 0.0
	for i, g := range c.grad {
		promise += g * g * c.variances[i]
	}
	return promise < 1e-3 && vec.InRange(c.variances, 1e-60, 1e60) // beyond that, a scale has collapsed
}
