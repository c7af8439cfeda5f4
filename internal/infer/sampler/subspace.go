package sampler

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// worstSubspace returns up to size orthonormal directions along which the scaled
// sample is furthest from a standard normal.
//
// There position plus gradient would be 0, so the leading singular vectors of
// that sum are both the widest and the stiffest directions, free of the sampling
// noise of all the others. Randomised subspace iteration finds them.
func worstSubspace(s sample, scales []float64, size int, rng *rand.Rand) [][]float64 {
	// The sums take the gradients' place for a while. Scaled, both terms are of one
	// size, so taking the positions off again loses nothing.
	residuals, inverse, scaled := s.g, make([]float64, len(scales)), make([]float64, len(scales))
	vec.Fill(inverse, 1)
	vec.Div(inverse, inverse, scales)
	for i, r := range residuals {
		vec.Mul(scaled, s.x[i], inverse)
		vec.MulAdd(r, r, scales, scaled)
	}
	defer func() {
		for i, r := range residuals {
			vec.Mul(scaled, s.x[i], inverse)
			vec.Sub(r, r, scaled)
			vec.Mul(r, r, inverse)
		}
	}()
	basis := matrix(size, len(scales))
	weights := make([]float64, len(residuals))
	for _, b := range basis {
		for i := range weights {
			weights[i] = rng.NormFloat64()
		}
		vec.Combine(b, nil, 0, residuals, weights)
	}
	for range 2 {
		basis = orthonormalRows(basis)
		for _, b := range basis {
			vec.Dots(weights, residuals, b)
			vec.Combine(b, nil, 0, residuals, weights)
		}
	}
	return orthonormalRows(basis)
}

// orthonormalRows applies Gram-Schmidt in place and drops dependent rows.
func orthonormalRows(rows [][]float64) [][]float64 {
	kept := rows[:0]
	for _, row := range rows {
		if orthonormalise(row, kept) {
			kept = append(kept, row)
		}
	}
	return kept
}

// orthonormalise makes v the unit vector along its part outside the span of some
// orthonormal rows, and reports whether it has such a part.
func orthonormalise(v []float64, rows [][]float64) bool {
	before, along := vec.Dot(v, v), make([]float64, len(rows))
	for range 2 { // the second pass removes what rounding left
		vec.Dots(along, rows, v)
		vec.Affine(along, along, -1, 0)
		vec.Combine(v, v, 0, rows, along)
	}
	after := vec.Dot(v, v)
	vec.Affine(v, v, 1/math.Sqrt(after), 0)
	return after > 1e-28*before
}

// curvatureAxes returns up to size orthonormal directions, and in their span the eigenvectors of the
// scaled Hessian at a centre. The Lanczos iteration finds the stiffest and the widest first.
//
// It takes one gradient for each direction, as a finite difference. Draws would reveal the same
// directions only through the noise of all the others, which grows with the number of parameters.
func (c *chain) curvatureAxes(centre, scales []float64, size int) (basis [][]float64, axes []axis) {
	const distance = 0.1 // in the posterior's standard deviations, roughly
	v, gradient := matrix(3, c.width), Finite(c.ctx, c)
	x, atCentre, product := v[0], v[1], v[2]
	isFinite := func(x, grad []float64) bool {
		lp, err := gradient(x[:c.dim], grad[:c.dim])
		return err == nil && !math.IsInf(lp, -1) // the chain itself may never meet an error here
	}
	if !isFinite(centre, atCentre) {
		return nil, nil
	}
	drawMomentum(product[:c.dim], 0, c.rng)
	hessian := mat.NewSymDense(size, nil)
	for k, row := range matrix(size, c.width) {
		copy(row, product)
		if !orthonormalise(row, basis) {
			break
		}
		vec.Mul(x, row, scales)
		vec.AddScaled(x, centre, distance, x)
		if !isFinite(x, product) {
			break
		}
		vec.Sub(product, atCentre, product)
		vec.Mul(product, product, scales)
		basis = append(basis, row)
		for j, earlier := range basis {
			hessian.SetSym(j, k, vec.Dot(earlier, product))
		}
	}
	if len(basis) == 0 {
		return nil, nil
	}
	return basis, eigenAxes(hessian.SliceSym(0, len(basis)))
}

// project returns the scaled sample's coordinates in basis, one row per direction.
func (s sample) project(basis [][]float64, scales []float64) sample {
	p := sample{matrix(len(basis), len(s.x)), matrix(len(basis), len(s.x))}
	scaled := make([]float64, len(scales))
	for j, b := range basis {
		vec.Div(scaled, b, scales)
		vec.Dots(p.x[j], s.x, scaled)
		vec.Mul(scaled, b, scales)
		vec.Dots(p.g[j], s.g, scaled)
	}
	return p
}

// principalAxes returns the eigenvectors of the covariance Σ that minimises the
// Fisher divergence of a sample projected on a basis, or nil if that is singular.
//
// Σ solves Σ·G·Σ = X, with X and G the scatter of positions and gradients. With
// G = UᵀU and U·X·Uᵀ = V·E·Vᵀ, it is W·Wᵀ for W = U⁻¹·V·E^¼.
func principalAxes(p sample) []axis {
	n := len(p.x)
	x, g := scatter(p.x), scatter(p.g)
	var chol mat.Cholesky
	if x == nil || g == nil || !chol.Factorize(g) {
		return nil
	}
	var w mat.Dense
	w.Product(chol.RawU(), x, chol.RawU().T())
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(n, w.RawMatrix().Data), true) {
		return nil
	}
	eigen.VectorsTo(&w)
	roots := eigen.Values(nil)
	vec.Abs(roots, roots)
	vec.Sqrt(roots, roots)
	vec.Sqrt(roots, roots)
	for i := range n {
		vec.Mul(w.RawRowView(i), w.RawRowView(i), roots)
	}
	if err := w.Solve(chol.RawU(), &w); err != nil {
		return nil
	}
	var covariance mat.SymDense
	covariance.SymOuterK(1, &w)
	return eigenAxes(&covariance)
}

func eigenAxes(m mat.Symmetric) []axis {
	var eigen mat.EigenSym
	if !eigen.Factorize(m, true) {
		return nil
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	axes := make([]axis, m.SymmetricDim())
	for j := range axes {
		axes[j].weights = mat.Col(nil, j, &vectors)
	}
	return axes
}

// scatter returns the rows' inner products, scaled to unit trace and with a
// small ridge, or nil if they are all 0 or not finite.
func scatter(rows [][]float64) *mat.SymDense {
	const ridge = 1e-11
	n := len(rows)
	products := make([]float64, n*n)
	trace := 0.0
	for i, row := range rows {
		vec.Dots(products[i*n+i:(i+1)*n], rows[i:], row)
		trace += products[i*n+i]
	}
	if trace < 1e-300 || !vec.InRange(products, -1e300, 1e300) {
		return nil
	}
	vec.Affine(products, products, 1/trace, 0)
	for i := range n {
		products[i*n+i] += ridge
	}
	return mat.NewSymDense(n, products)
}
