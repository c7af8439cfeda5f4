package latent

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// The weights of five-point differences at -2, -1, 0, 1 and 2 steps.
var (
	firstDifference  = []float64{1. / 12, -8. / 12, 0, 8. / 12, -1. / 12}
	secondDifference = []float64{-1. / 12, 16. / 12, -30. / 12, 16. / 12, -1. / 12}
)

// difference adds to sum, times scale, a difference of the likelihood's gradient along step in θ.
func (a *Approximation) difference(sum, weights, step []float64, scale float64) error {
	point, at := slices.Clone(a.point), make([]float64, 1+len(a.point))
	for i, weight := range weights {
		if weight == 0 {
			continue
		}
		floats.AddScaledTo(point[:a.n], a.Mode, float64(i-2), step)
		if err := a.Likelihood(point, at); err != nil {
			return err
		}
		floats.AddScaled(sum, scale*weight, at[1:])
	}
	return nil
}

// curve sets W. One difference gives a column of every block.
func (a *Approximation) curve() error {
	steps := make([]float64, a.n)
	for i := range steps {
		steps[i] = differenceStep * a.spread(i)
	}
	for column := range a.Block {
		step, change := make([]float64, a.n), make([]float64, len(a.point))
		for i := column; i < a.n; i += a.Block {
			step[i] = steps[i]
		}
		if err := a.difference(change, firstDifference, step, -1); err != nil {
			return err
		}
		for i := range a.n {
			j := i - i%a.Block + column
			a.w.Set(i, j, change[i]/steps[j])
		}
	}
	return nil
}

// Gradient adds the derivatives of LogMarginal, times scale, to those in K and η,
// either of which may be nil. They include the effect of the mode moving.
func (a *Approximation) Gradient(scale float64, inK, inEta []float64) error {
	n, at := a.n, make([]float64, 1+len(a.point))
	if err := a.Likelihood(a.point, at); err != nil {
		return err
	}
	slope, err := a.determinantSlope()
	if err != nil {
		return err
	}
	pull := a.solveTransposed(slope[:n])
	if inK != nil {
		r := a.solveTransposed(a.w.RawMatrix().Data)
		for ij := range inK {
			i, j := ij/n, ij%n
			inK[ij] += scale * ((a.weights[i]/2+pull[i])*a.weights[j] - r[ij]/2)
		}
	}
	if inEta == nil {
		return nil
	}
	step := times(a.k, pull)
	if err := a.difference(slope, firstDifference, step, a.shrink(step)); err != nil {
		return err
	}
	floats.Add(slope, at[1:])
	floats.AddScaled(inEta, scale, slope[n:])
	return nil
}

// shrink scales a direction to the size of a difference's step, and returns by how much it divided.
func (a *Approximation) shrink(direction []float64) float64 {
	size := 0.0
	for i, x := range direction {
		size = max(size, math.Abs(x)/(differenceStep*a.spread(i)))
	}
	if size > 0 {
		floats.Scale(1/size, direction)
	}
	return size
}

// determinantSlope returns the gradient in θ and η of -log|I + KW|/2, which is
// half the second derivative of the likelihood's gradient, summed over the
// principal axes of each block of the covariance.
func (a *Approximation) determinantSlope() ([]float64, error) {
	axes, err := a.principalAxes(a.Covariance())
	if err != nil {
		return nil, err
	}
	slope := make([]float64, len(a.point))
	for axis := range a.Block {
		step := axes.RawRowView(axis)
		size := a.shrink(step)
		if err := a.difference(slope, secondDifference, step, size*size/2); err != nil {
			return nil, err
		}
	}
	return slope, nil
}

// principalAxes returns, side by side, a root R with RᵀR = B for each diagonal
// block B of m, leaving out any negative eigenvalues.
func (a *Approximation) principalAxes(m *mat.Dense) (*mat.Dense, error) {
	axes := mat.NewDense(a.Block, a.n, nil)
	for top := 0; top < a.n; top += a.Block {
		block := mat.DenseCopyOf(view(m, top, top+a.Block, top, top+a.Block))
		var eigen mat.EigenSym
		if !eigen.Factorize(mat.NewSymDense(a.Block, block.RawMatrix().Data), true) {
			return nil, ErrNotPeak
		}
		eigen.VectorsTo(block)
		for axis, variance := range eigen.Values(nil) {
			for i := range a.Block {
				axes.Set(axis, top+i, block.At(i, axis)*math.Sqrt(max(variance, 0)))
			}
		}
	}
	return axes, nil
}
