package reparam

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// series sums vectors, their squares, and their products with each covariate. It
// takes the first vector from all, which keeps the digits of values that are far from 0.
type series struct {
	first, latest, sums []float64
	squares             []float64 // and then the products of the pairs
	pairs               []pair
	products            *mat.Dense // a row for each covariate, and one to spare
	scratch             []float64
	slopes              [][]float64 // see regress
}

func newSeries(length, covariates int, pairs []pair) *series {
	vectors, entries := slices.Collect(slices.Chunk(make([]float64, 4*length), length)), length
	for _, p := range pairs {
		entries += p.count
	}
	return &series{vectors[0], vectors[1], vectors[2], make([]float64, entries), pairs, mat.NewDense(covariates+1, length, nil), vectors[3], nil}
}

// addSquares adds weight·x·yᵀ to the entries that the series keeps.
func (s *series) addSquares(weight float64, x, y []float64) {
	vec.Affine(s.scratch, x, weight, 0)
	vec.MulAdd(s.squares[:len(x)], s.scratch, y, s.squares)
	for _, p := range s.pairs {
		joint := s.squares[p.joint:][:p.count]
		vec.MulAdd(joint, s.scratch[p.first:], y[p.second:], joint)
	}
}

// add takes in the vector that follows seen others. The covariates have had their first taken off.
func (s *series) add(v []float64, seen, weight float64, covariates []float64) {
	if seen == 0 {
		copy(s.first, v)
		clear(s.sums)
		clear(s.squares)
		s.products.Zero()
	}
	vec.Sub(s.latest, v, s.first)
	vec.AddScaled(s.sums, s.sums, weight, s.latest)
	for k, covariate := range covariates {
		row := s.products.RawRowView(k)
		vec.AddScaled(row, row, weight*covariate, s.latest)
	}
	s.addSquares(weight, s.latest, s.latest)
}

// evidence holds what a window shows of each element: its value v, the slope h of
// the data's log density in v, and log κ². Draws weigh more where κ is large, since it is
// there that the data hold an effect, and that a poor fit would trap the chain.
type evidence struct {
	seen, weight, squaredWeight                        float64
	v, h, conditional, marginal, sharpness, covariates *series
	// alone is the data's precision for each element when the others of its vector are unknown.
	alone []float64
}

func (e *evidence) add(probed *[probeColumns][]float64, logSharpness, covariates []float64) {
	e.sharpness.add(logSharpness, e.seen, 1, nil)
	e.conditional.add(probed[probeConditional], e.seen, 1, nil)
	e.marginal.add(probed[probeMarginal], e.seen, 1, nil)
	weight := math.Exp(vec.Sum(e.marginal.latest) / float64(len(e.marginal.latest)))
	if !graph.PositiveFinite.Contains(weight) {
		weight = 1
	}
	if e.seen == 0 {
		e.weight, e.squaredWeight = 0, 0
	}
	e.covariates.add(covariates, e.seen, weight, e.covariates.latest)
	e.v.add(probed[probeV], e.seen, weight, e.covariates.latest)
	e.h.add(probed[probeSlope], e.seen, weight, e.covariates.latest)
	e.seen, e.weight, e.squaredWeight = e.seen+1, e.weight+weight, e.squaredWeight+weight*weight
}

// centre turns the sums of s into its means, and its squares and products into those about the means.
func (s *series) centre(weight float64, covariateSums []float64) {
	vec.Affine(s.latest, s.sums, -1/weight, 0)
	s.addSquares(1, s.latest, s.sums)
	for k, sum := range covariateSums {
		row := s.products.RawRowView(k)
		vec.AddScaled(row, row, sum, s.latest)
	}
	vec.Sub(s.sums, s.first, s.latest)
}

// regress finds the slopes of s on the first few covariates, whose scatter is
// given, and takes what they explain from its squares.
func (s *series) regress(scatter *mat.Cholesky) {
	var solved mat.Dense
	count := scatter.SymmetricDim()
	_ = scatter.SolveTo(&solved, s.products.Slice(0, count, 0, len(s.sums))) // only ever warns of the condition
	for k := range count {
		s.slopes = append(s.slopes, solved.RawRowView(k))
		s.addSquares(-1, s.slopes[k], s.products.RawRowView(k))
	}
}

// bounded returns d from its square and the mean of h. An e far beyond the draws would be a guess, so d is raised until e is near.
func bounded(square, h, sharpness float64) float64 {
	const farthest = 5 // standard deviations of the observation
	return max(math.Sqrt(max(square, 0)), sharpness*h*h/(farthest*farthest))
}

// fit ends the window, and sets the precisions of c so that h = d·(e - v) fits best.
// It reports whether the chain has moved enough to tell.
//
// Once the covariates are regressed out of both, d is the ratio of the spreads of h and v.
// That is exact for a normal likelihood, wherever the draws lie.
func (e *evidence) fit(c *Coordinates) bool {
	const drawsPerCovariate = 4
	sums := slices.Clone(e.covariates.sums)
	for _, s := range []*series{e.v, e.h, e.covariates} {
		s.centre(e.weight, sums)
	}
	for _, s := range []*series{e.conditional, e.marginal, e.sharpness} {
		s.centre(e.seen, nil)
	}
	e.v.slopes, e.h.slopes = nil, nil
	var scatter mat.Cholesky
	draws := int(e.weight * e.weight / e.squaredWeight)
	count := min(len(sums), draws/drawsPerCovariate)
	if count > 0 && scatter.Factorize(mat.NewSymDense(count, mat.DenseCopyOf(e.covariates.products.Slice(0, count, 0, count)).RawMatrix().Data)) {
		e.v.regress(&scatter)
		e.h.regress(&scatter)
	}
	if slices.ContainsFunc(e.v.squares[:len(e.v.sums)], func(s float64) bool { return s <= 0 }) {
		return false
	}
	for _, g := range c.learner.groups {
		sharpness, _ := e.noise(&g)
		for i := g.firstElement; i < g.end(); i++ {
			d := bounded(e.h.squares[i]/e.v.squares[i], e.h.sums[i], sharpness)
			if special.IsFinite(d) { // else κ is 0, so that the data do not see the element
				c.precisions[i] = d
			}
			e.alone[i] = c.precisions[i]
		}
		if g.full() && int(e.seen)-count > g.n+1 {
			e.fitMatrices(&g.shape, sharpness, c.precisions)
		}
	}
	return true
}

// typical returns the geometric mean of a variance or a precision, given its logarithms, and the variance of the log of its root.
func (e *evidence) typical(logs *series, i int) (mean, spread float64) {
	return math.Exp(logs.sums[i]), max(logs.squares[i], 0) / e.seen / 4
}

// noise is typical for the sharpness of a group's data.
func (e *evidence) noise(g *group) (sharpness, spread float64) {
	if !g.noisy {
		return 1, 0
	}
	return e.typical(e.sharpness, 0)
}

// fitMatrices does the same for the vectors of a group, with the D for which D·V·D = H, where V and H are
// the scatters of v and h. If V = L·Lᵀ and Lᵀ·H·L = U·Λ²·Uᵀ, then D = A·Λ·Aᵀ for the axes A = L⁻ᵀ·U.
func (e *evidence) fitMatrices(s *shape, sharpness float64, precisions []float64) {
	n := s.n
	square := func() blas64.General { return blas64.General{Rows: n, Cols: n, Stride: n, Data: make([]float64, n*n)} }
	v, axes, duals := square(), square(), square()
	upper := blas64.Triangular{Uplo: blas.Upper, Diag: blas.NonUnit, N: n, Stride: n, Data: v.Data} // Lᵀ
	symmetric := func(m blas64.General) blas64.Symmetric {
		return blas64.Symmetric{Uplo: blas.Upper, N: n, Stride: n, Data: m.Data}
	}
	values, work := make([]float64, n), make([]float64, 3*n)
	for effect := range s.count {
		for at := range n * n {
			entry := s.entry(effect, at/n, at%n)
			v.Data[at], axes.Data[at] = e.v.squares[entry], e.h.squares[entry]
		}
		if _, ok := lapack64.Potrf(symmetric(v)); !ok {
			continue
		}
		blas64.Trmm(blas.Left, blas.NoTrans, 1, upper, axes)
		blas64.Trmm(blas.Right, blas.Trans, 1, upper, axes)
		if !vec.AllFinite(axes.Data) || !lapack64.Syev(lapack.EVCompute, symmetric(axes), values, work, len(work)) {
			continue
		}
		copy(duals.Data, axes.Data)
		blas64.Trmm(blas.Left, blas.Trans, 1, upper, duals) // A⁻ᵀ
		blas64.Trsm(blas.Left, blas.NoTrans, 1, upper, axes)
		for k, value := range values {
			h := 0.0
			for i := range n {
				h += duals.Data[i*n+k] * e.h.sums[s.entry(effect, i, i)]
			}
			values[k] = bounded(value, h, sharpness)
		}
		s.eachEntry(func(i, j int) {
			d, variance := 0.0, 0.0
			for k, value := range values {
				d += axes.Data[i*n+k] * value * axes.Data[j*n+k]
				variance += duals.Data[i*n+k] / (value + math.SmallestNonzeroFloat64) * duals.Data[j*n+k]
			}
			precisions[s.entry(effect, i, j)] = d
			if i == j {
				precisions[s.entry(effect, i, i)], e.alone[s.entry(effect, i, i)] = ridge*d, 1/variance
			}
		})
	}
}

// setPulls gives c the d·e that go with its precisions: the mean of h + d·v, and its slopes in the covariates.
func (e *evidence) setPulls(c *Coordinates) {
	c.slopes, c.origin = e.h.slopes, slices.Clone(e.covariates.sums[:len(e.h.slopes)])
	copy(c.typicalPulls, e.h.sums)
	for _, g := range c.learner.groups {
		if g.sparse { // see traced.typical
			mean := e.v.sums[g.firstElement:g.end()]
			copy(c.precisions[g.firstTypical:], mean)
			clear(mean)
		}
	}
	ofV := append(slices.Clip(e.v.slopes), e.v.sums)
	for k, pulls := range append(slices.Clip(c.slopes), c.typicalPulls) {
		vec.MulAdd(pulls, c.precisions, ofV[k], pulls)
		for _, p := range e.v.pairs {
			first, second := pulls[p.first:][:p.count], pulls[p.second:][:p.count]
			vec.MulAdd(first, c.precisions[p.joint:], ofV[k][p.second:], first)
			vec.MulAdd(second, c.precisions[p.joint:], ofV[k][p.first:], second)
		}
		for i, pull := range pulls {
			if !special.IsFinite(pull) {
				pulls[i] = 0
			}
		}
	}
}
