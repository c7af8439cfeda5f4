// Package survey looks at the log density around a finished run for what the draws
// cannot show: peaks that no chain visits, and directions that the likelihood leaves
// flat. It works on the unconstrained scale, and sees nothing but densities.
package survey

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// drawsPerCoordinate is how many draws a covariance needs for each of its rows. Its
// eigenvalues are then right to a factor of four, (1 ± √¼)² by Marchenko and Pastur.
const drawsPerCoordinate = 4

// ellipsoid maps standard coordinates u to centre + axes'·u.
type ellipsoid struct {
	centre []float64
	axes   blas64.Triangular // upper
}

func (e ellipsoid) at(u []float64) []float64 {
	x := append([]float64(nil), u...)
	blas64.Trmv(blas.Trans, e.axes, vector(x))
	vec.Add(x, x, e.centre)
	return x
}

// standard is the inverse of at.
func (e ellipsoid) standard(x []float64) []float64 {
	u := make([]float64, len(x))
	vec.Sub(u, x, e.centre)
	blas64.Trsv(blas.Trans, e.axes, vector(u))
	return u
}

// distance is the squared Mahalanobis distance of x from the centre.
func (e ellipsoid) distance(x []float64) float64 {
	u := e.standard(x)
	return vec.Dot(u, u)
}

// entropy is that of the normal distribution with this shape.
func (e ellipsoid) entropy() float64 {
	h := float64(e.axes.N) / 2 * math.Log(2*math.Pi*math.E)
	for i := range e.axes.N {
		h += math.Log(e.axes.Data[i*e.axes.Stride+i])
	}
	return h
}

func vector(x []float64) blas64.Vector { return blas64.Vector{N: len(x), Inc: 1, Data: x} }

// spreads returns the mean and the sd of each coordinate.
func spreads(points [][]float64) (mean, sd []float64) {
	dim, n := len(points[0]), float64(len(points))
	mean, sd, gap := make([]float64, dim), make([]float64, dim), make([]float64, dim)
	for _, x := range points {
		vec.AddScaled(mean, mean, 1/n, x)
	}
	for _, x := range points {
		vec.Sub(gap, x, mean)
		vec.MulAdd(sd, gap, gap, sd)
	}
	vec.Affine(sd, sd, 1/(n-1), 0)
	vec.Sqrt(sd, sd)
	return mean, sd
}

// shapeOf returns the mean and covariance of some coordinates of the points, unless that is singular.
func shapeOf(points [][]float64, coordinates []int) (e ellipsoid, ok bool) {
	k, n := len(coordinates), float64(len(points))
	e.centre = make([]float64, k)
	columns := make([][]float64, k)
	for i, at := range coordinates {
		columns[i] = make([]float64, len(points))
		for draw, x := range points {
			columns[i][draw] = x[at]
		}
		e.centre[i] = vec.Sum(columns[i]) / n
		vec.Affine(columns[i], columns[i], 1, -e.centre[i])
	}
	covariance := make([]float64, k*k)
	for i, column := range columns {
		vec.Dots(covariance[i*k:][:k], columns, column)
	}
	vec.Affine(covariance, covariance, 1/(n-1), 0)
	e.axes, ok = upperFactor(mat.NewSymDense(k, covariance))
	return e, ok && vec.AllFinite(covariance)
}

func upperFactor(covariance *mat.SymDense) (blas64.Triangular, bool) {
	var factor mat.Cholesky
	if !factor.Factorize(covariance) {
		return blas64.Triangular{}, false
	}
	return factor.RawU().(mat.RawTriangular).RawTriangular(), true
}

// evenly returns at most count of the points, spread over them all.
func evenly(points [][]float64, count int) [][]float64 {
	chosen := make([][]float64, min(count, len(points)))
	for i := range chosen {
		chosen[i] = points[(2*i+1)*len(points)/(2*len(chosen))]
	}
	return chosen
}
