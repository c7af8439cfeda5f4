package checks

import (
	"context"
	"math"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/derive"
)

// WrongJacobians finds out whether the model's priors on functions of a parameter
// differ from what their statements say. If so it returns the program in which
// they hold, and those statements; otherwise nil.
//
// The test is exact, where ranks would lose it among many observations: with the
// right Jacobians the two log densities differ by a constant.
func (m *Model) WrongJacobians(ctx context.Context) (*source.File, []source.Span) {
	file, statements, _ := derive.Stated(m.Program.File, m.Program.Flow)
	if file == nil {
		return nil, nil
	}
	stated, err := m.variant(ctx, file)
	if err != nil {
		return nil, nil // a definition reads a variable that is out of the statement's scope
	}

	const points = 8
	own, other, rng := m.NewDensity(ctx, true), stated.NewDensity(ctx, true), Stream(0, 0)
	x, gradient, first := make([]float64, m.Dim()), make([]float64, m.Dim()), math.NaN()
	for range points {
		for i := range x {
			x[i] = 2*rng.Float64() - 1
		}
		a, errA := own.Gradient(x, gradient)
		b, errB := other.Gradient(x, gradient)
		switch {
		case errA != nil || errB != nil || math.IsInf(a+b, 0):
		case math.IsNaN(first):
			first = a - b
		case math.Abs(a-b-first) > 1e-6+1e-10*math.Abs(a):
			return file, statements
		}
	}
	return nil, nil
}
