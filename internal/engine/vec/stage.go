package vec

import (
	"math"
	"slices"
)

// Padded returns n rounded up to whole vectors of the kernels in use.
func Padded(n int) int {
	lanes := [...]int{1, 4, 8}[level]
	return (n + lanes - 1) / lanes * lanes
}

// Stage is one stage of a Runge-Kutta step for y' = f(y, θ) and its sensitivities. Its matrices
// have a row for each element of y: that element, its sensitivities, and zeros up to a [Padded] width.
// The rows of a small system are then single vectors, which pass from one stage to the next without delay.
type Stage struct {
	// Sums holds some matrices, and then room for h times the derivative of State.
	// Next is set to their sum with the Weights, and Y to its first column.
	Sums, Weights, State, Next, Y []float64
	// F is f(y, θ). Rows of its derivatives are Stride apart: those in y start at Jacobian, and those that
	// are added to the row of the derivative at Forcing. The elements of the latter are taken where Taken is not 0.
	F, Jacobian, Forcing, Taken []float64
	Stride                      int
	// Inner is the length of y, or 0 if there are no sensitivities.
	Inner int
}

// Prepare checks the sizes, and returns the function that runs the stage for a step h.
func (s Stage) Prepare() func(h float64) {
	n, width := len(s.Y), len(s.Taken)
	size, last := n*width, (n-1)*s.Stride
	if width != Padded(width) || s.Inner > n || len(s.State) != size || len(s.Next) != size || len(s.Sums) != size*len(s.Weights) ||
		slices.Min([]int{size - 1, len(s.Sums) - 1, s.Inner, last, len(s.F) - n, len(s.Jacobian) - last - s.Inner, len(s.Forcing) - last - width}) < 0 {
		panic("vec: the sizes of a Stage do not agree")
	}
	if s.Inner > 8 {
		return s.byProducts
	}
	return func(h float64) { stage(&s, h) }
}

func stageGo(s *Stage, h float64) {
	width := len(s.Taken)
	for i := range s.Y {
		row, jacobian, forcing := s.slope()[i*width:][:width], s.Jacobian[i*s.Stride:][:s.Inner], s.Forcing[i*s.Stride:][:width]
		for k := 1; k < width; k++ {
			sum := pick(s.Taken[k] != 0, forcing[k], 0)
			for j, v := range jacobian {
				sum += v * s.State[j*width+k]
			}
			row[k] = h * sum
		}
	}
	s.advance(h)
}

// byProducts suits a large system, since it takes several rows at once.
func (s *Stage) byProducts(h float64) {
	width := len(s.Taken)
	for i := range s.Y {
		Select(s.slope()[i*width:][:width], s.Taken, s.Forcing[i*s.Stride:], s.Taken)
	}
	product(s.slope(), width, s.Jacobian, s.Stride, 1, s.State, width, len(s.Y), s.Inner, width, h, h)
	s.advance(h)
}

func (s *Stage) slope() []float64 { return s.Sums[len(s.Sums)-len(s.State):] }

// advance completes a stage whose slope lacks only its first column.
func (s *Stage) advance(h float64) {
	width, size := len(s.Taken), len(s.State)
	for i := range s.Y {
		s.slope()[i*width] = h * s.F[i]
	}
	product(s.Next, 0, s.Weights, 0, 1, s.Sums, size, 1, len(s.Weights), size, 0, 1)
	for i := range s.Y {
		s.Y[i] = s.Next[i*width]
	}
}

// ErrorRatio returns the largest of the errors of a step from before to after, each in units of
// absolute + relative·(|before| + |after - before|). It is +Inf if anything is not finite.
func ErrorRatio(errs, before, after []float64, absolute, relative float64) float64 {
	return errorRatio(errs, before[:len(errs)], after[:len(errs)], absolute, relative)
}

func errorRatioGo(errs, before, after []float64, absolute, relative float64) (worst float64) {
	for i, e := range errs {
		allowed := absolute + relative*(math.Abs(before[i])+math.Abs(after[i]-before[i]))
		r := math.Abs(e) / allowed
		if !(r+allowed <= math.MaxFloat64) {
			return math.Inf(1)
		}
		worst = pick(r > worst, r, worst)
	}
	return worst
}
