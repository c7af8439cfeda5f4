// Package climb maximises a function by L-BFGS, one visible step at a time.
package climb

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Function returns a log density and fills its gradient. It is -Inf wherever
// either is missing or not finite. An error ends the climb.
type Function func(x, grad []float64) (float64, error)

// Point is a position with its log density and gradient.
type Point struct {
	X, Grad []float64
	LP      float64
}

// Secant is one step S of a climb, and the fall Y of the gradient over it.
type Secant struct{ S, Y []float64 }

// Climber follows gonum's L-BFGS directions. It searches the lines itself, since
// gonum's searches cannot back away from a rejected point.
type Climber struct {
	Point
	Variances  []float64 // a running estimate of the inverse Hessian's diagonal
	Iterations int
	// Cautious limits each step to the size of the coordinates themselves, so
	// that none leaps onto a plateau.
	Cautious bool
	f        Function
}

// ErrStart says that a climb cannot begin.
var ErrStart = errors.New("the log density or its gradient is not finite at the start")

// New returns a climber at init.
func New(f Function, init []float64) (*Climber, error) {
	c := &Climber{f: f, Variances: slices.Repeat([]float64{1}, len(init))}
	var err error
	c.Point, err = c.At(slices.Clone(init))
	if err == nil && math.IsInf(c.LP, -1) {
		err = ErrStart
	}
	return c, err
}

// At evaluates the function at x, which the point keeps.
func (c *Climber) At(x []float64) (p Point, err error) {
	p = Point{X: x, Grad: make([]float64, len(x))}
	p.LP, err = c.f(p.X, p.Grad)
	return p, err
}

// Climb goes on until a whole round gains at most tolerance, or up to limit
// iterations. visit, if not nil, sees each step that has positive curvature.
func (c *Climber) Climb(limit int, tolerance float64, visit func(Secant) error) error {
	// L-BFGS knows only one overall scale, so it restarts now and then in
	// coordinates rescaled by what has been learned.
	for length := 40; c.Iterations < limit && len(c.X) > 0; length += length / 2 {
		before := c.LP
		err := c.round(min(length, limit-c.Iterations), tolerance, visit)
		if err != nil || c.LP-before <= tolerance {
			return err
		}
	}
	return nil
}

func (c *Climber) round(length int, tolerance float64, visit func(Secant) error) error {
	dim := len(c.X)
	scales, direction := make([]float64, dim), make([]float64, dim)
	vec.Sqrt(scales, c.Variances)
	method := optimize.LBFGS{Store: 25}
	scaled := optimize.Location{X: make([]float64, dim), Gradient: make([]float64, dim)}
	next := method.InitDirection
	for range length {
		vec.Div(scaled.X, c.X, scales)
		vec.Mul(scaled.Gradient, c.Grad, scales)
		vec.Affine(scaled.Gradient, scaled.Gradient, -1, 0)
		step := min(next(&scaled, direction), 1)
		vec.Mul(direction, direction, scales)
		from := c.Point
		err := c.Search(direction, step)
		if err != nil || c.LP == from.LP {
			return err
		}
		c.Iterations++
		pair := Secant{make([]float64, dim), make([]float64, dim)}
		vec.Sub(pair.S, c.X, from.X)
		vec.Sub(pair.Y, from.Grad, c.Grad)
		next = method.InitDirection
		if c.learn(pair) {
			next = method.NextDirection
			if visit != nil {
				if err := visit(pair); err != nil {
					return err
				}
			}
		}
		if c.LP-from.LP <= tolerance {
			break
		}
	}
	return nil
}

// Search moves along direction to a point that meets the weak Wolfe conditions,
// or failing that to the last one that rose enough, or nowhere.
func (c *Climber) Search(direction []float64, step float64) error {
	const rise, flattening, tries = 1e-4, 0.9, 60 // the first two are the conditions' usual c₁ and c₂
	from, slope := c.Point, vec.Dot(c.Grad, direction)
	low, high := 0.0, math.Inf(1)
	longest := math.Inf(1)
	for i := 0; c.Cautious && i < len(direction); i++ {
		longest = min(longest, max(1, math.Abs(from.X[i]))/math.Abs(direction[i]))
	}
	step = min(step, longest)
	for try := 0; try < tries && low < longest && slope > 0 && from.LP+step*slope > from.LP; try++ {
		x := make([]float64, len(from.X))
		vec.AddScaled(x, from.X, step, direction)
		p, err := c.At(x)
		if err != nil {
			return err
		}
		if p.LP < from.LP+rise*step*slope {
			high = step
		} else {
			c.Point, low = p, step
			if vec.Dot(p.Grad, direction) <= flattening*slope {
				break
			}
		}
		step = min(4*step, longest, low+(high-low)/3)
	}
	return nil
}

// learn updates the variances from a step, if its curvature is positive
// (Gilbert and Lemaréchal 1989, eq. 4.9).
func (c *Climber) learn(p Secant) bool {
	var yy, ss float64
	for i, v := range c.Variances {
		yy += p.Y[i] * p.Y[i] * v
		ss += p.S[i] * p.S[i] / v
	}
	sy := vec.Dot(p.S, p.Y)
	if !(sy > 1e-12*math.Sqrt(yy*ss)) {
		return false
	}
	for i, v := range c.Variances {
		precision := (yy/v*(1-p.S[i]*p.S[i]/v/ss) + p.Y[i]*p.Y[i]) / sy
		if precision > 1e-200 && precision < 1e200 {
			c.Variances[i] = 1 / precision
		}
	}
	return true
}

// Stationary reports whether the gradient has vanished, by an estimate of the Newton decrement.
func (c *Climber) Stationary() bool {
	decrement := 0.0
	for i, g := range c.Grad {
		decrement += g * g * c.Variances[i]
	}
	return decrement < 1e-3 && vec.InRange(c.Variances, 1e-60, 1e60) // beyond that, a scale has collapsed
}
