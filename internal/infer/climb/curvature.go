package climb

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Curvature factorises minus the Hessian at the climber's point, from central
// differences of the gradient. It returns nil if that is not positive definite.
func (c *Climber) Curvature() (*mat.Cholesky, error) {
	const share = 1e-3 // of a coordinate's conditional sd, the step to take
	dim := len(c.X)
	rows := make([]float64, dim*dim)
	for i := range dim {
		row := rows[i*dim : (i+1)*dim]
		step := share * min(math.Sqrt(c.Variances[i]), 1+math.Abs(c.X[i]))
		for range 6 {
			step = max(step, 1e-12*math.Abs(c.X[i]))
			var sides [2]Point
			for k, sign := range []float64{-1, 1} {
				x := slices.Clone(c.X)
				x[i] += sign * step
				var err error
				sides[k], err = c.At(x)
				if err != nil {
					return nil, err
				}
			}
			if math.IsInf(sides[0].LP+sides[1].LP, -1) {
				step /= 100
				continue
			}
			vec.Sub(row, sides[0].Grad, sides[1].Grad)
			vec.Affine(row, row, 1/(sides[1].X[i]-sides[0].X[i]), 0)
			ideal := share * min(1/math.Sqrt(row[i]), 1+math.Abs(c.X[i]))
			if math.IsNaN(ideal) || step < 10*ideal && step > ideal/100 {
				break
			}
			step = ideal
		}
	}
	for i := range dim {
		for j := range i {
			rows[j*dim+i] = (rows[j*dim+i] + rows[i*dim+j]) / 2
		}
	}
	var factor mat.Cholesky
	if !vec.AllFinite(rows) || !factor.Factorize(mat.NewSymDense(dim, rows)) {
		return nil, nil
	}
	return &factor, nil
}

// Newton returns the step to the peak of the quadratic with the given curvature,
// and the squared Newton decrement gᵀH⁻¹g, which is twice the rise to that peak.
func (c *Climber) Newton(curvature *mat.Cholesky) (step []float64, decrement float64) {
	step = slices.Clone(c.Grad)
	upper := curvature.RawU().(mat.RawTriangular).RawTriangular()
	for _, t := range []blas.Transpose{blas.Trans, blas.NoTrans} {
		blas64.Trsv(t, upper, blas64.Vector{N: len(step), Inc: 1, Data: step})
	}
	return step, vec.Dot(c.Grad, step)
}
