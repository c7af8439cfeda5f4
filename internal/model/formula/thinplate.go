package formula

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// thinPlate is a thin-plate regression spline in one or two dimensions (Wood 2003, "Thin plate regression splines").
//
// The full spline is a line plus Σ δᵢ η(|x − knotᵢ|), with η(r) = r³, or r² log r in two dimensions. With E the matrix of η
// between the knots, its penalty is δᵀEδ, and δ must be orthogonal to lines. The regression spline keeps δ in the span of
// the k eigenvectors of E that have the largest eigenvalues in size.
//
// A stored fit builds its basis again, perhaps on another processor. So no step may hang on how rounding breaks a tie.
type thinPlate struct {
	// A point counts from center, in units of scale.
	center []float64
	scale  float64
	knots  [][]float64 // by dimension
	// weights has a row for each curve: its weights on η at each knot, on 1, and on each coordinate.
	weights [][]float64
}

// mostKnots bounds the work, which grows with their square. It is mgcv's limit, so that up to there the bases are the same.
const mostKnots = 2000

func distinctPoints(x [][]float64) [][2]float64 {
	points := make([][2]float64, len(x[0]))
	for d, column := range x {
		for i, v := range column {
			points[i][d] = v
		}
	}
	slices.SortFunc(points, func(a, b [2]float64) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) })
	return slices.Compact(points)
}

// scattered is a fixed sequence in (-½, ½) that has no symmetry in common with any data.
func scattered(i int) float64 {
	_, fraction := math.Modf(float64(i+1) * float64(i%97+1) * math.Phi)
	return fraction - 0.5
}

// newThinPlate builds the basis of the rows x, whose distinct points are given. It is nil if those cannot carry it.
func newThinPlate(points [][2]float64, x [][]float64, size int) *thinPlate {
	t, count := &thinPlate{}, min(len(points), mostKnots)
	for _, column := range x {
		t.center, t.scale = append(t.center, stat.Mean(column, nil)), max(t.scale, stat.StdDev(column, nil))
	}
	for d := range x {
		knots := make([]float64, count)
		for i := range knots {
			at := (float64(i) + 0.5 + scattered(i)) * float64(len(points)) / float64(count) // even steps could all fall on one line of a grid
			knots[i] = (points[int(at)][d] - t.center[d]) / t.scale
		}
		t.knots = append(t.knots, knots)
	}
	if !t.whiten(size) || !t.decorrelate(x) {
		return nil
	}
	return t
}

// features sets out to η from a point to each knot, and then to 1 and the point, if there is room.
func (t *thinPlate) features(out, scratch []float64, point ...float64) {
	radial := out[:len(scratch)]
	vec.Affine(radial, t.knots[0], 1, -point[0])
	if len(point) == 1 {
		vec.Square(scratch, radial)
		vec.Abs(radial, radial)
	} else {
		vec.Affine(scratch, t.knots[1], 1, -point[1])
		vec.Square(radial, radial)
		vec.MulAdd(radial, scratch, scratch, radial)
		vec.Affine(scratch, radial, 1, 1e-300) // η(0) is 0
		vec.Log(scratch, scratch)
	}
	vec.Mul(radial, radial, scratch)
	if len(out) > len(radial) {
		out[len(radial)] = 1
		copy(out[len(radial)+1:], point)
	}
}

// whiten sets the weights to curves whose penalty is the identity.
func (t *thinPlate) whiten(size int) bool {
	n, dims := len(t.knots[0]), len(t.knots)
	// Points on a grid give equal eigenvalues. Slightly uneven weights W part them; δ = Wu then has the penalty uᵀ(WEW)u.
	uneven, scratch, energy := make([]float64, n), make([]float64, n), make([][]float64, n)
	for i := range uneven {
		uneven[i] = 1 + 1e-3*scattered(i)
	}
	lines := mat.NewDense(n, dims+1, nil)
	for i := range energy {
		point := []float64{t.knots[0][i], t.knots[dims-1][i]}[:dims]
		energy[i] = make([]float64, n)
		t.features(energy[i], scratch, point...)
		vec.Mul(energy[i], energy[i], uneven)
		vec.Affine(energy[i], energy[i], uneven[i], 0)
		lines.SetRow(i, append([]float64{1}, point...))
	}
	values, vectors := leadingEigen(energy, size)
	if values == nil {
		return false
	}
	for j := range size {
		vec.Mul(vectors.RawRowView(j), vectors.RawRowView(j), uneven)
	}
	var constraints, q, penalty, curves mat.Dense
	var qr mat.QR
	constraints.Mul(vectors, lines)
	qr.Factorize(&constraints)
	qr.QTo(&q)
	free, count := q.Slice(0, size, dims+1, size), size-dims-1
	penalty.Product(free.T(), mat.NewDiagDense(size, values), free)
	var cholesky mat.Cholesky
	var lower, inverse mat.TriDense
	if !cholesky.Factorize(mat.NewSymDense(count, mat.DenseCopyOf(&penalty).RawMatrix().Data)) {
		return false
	}
	cholesky.LTo(&lower)
	if inverse.InverseTri(&lower) != nil {
		return false
	}
	curves.Product(&inverse, free.T(), vectors)
	for j := range count {
		t.weights = append(t.weights, append(mat.Row(nil, j, &curves), make([]float64, dims+1)...))
	}
	return true
}

// decorrelate takes from each curve its least-squares line over the rows, and rotates the curves until they are
// uncorrelated there. Neither changes the penalty, and the data then inform each coefficient apart.
func (t *thinPlate) decorrelate(x [][]float64) bool {
	const mostRows = 20_000 // more would only refine the sampler's coordinates
	lines, curves := t.at(x)
	rows, knots, count := len(x[0]), len(t.knots[0]), len(curves)
	lines = slices.Insert(lines, 0, slices.Repeat([]float64{1}, rows))
	var slopes mat.Dense
	if slopes.Solve(products(lines, lines), products(lines, curves)) != nil {
		return false
	}
	step := 1 + rows/mostRows
	sample := mat.NewDense(max((rows+step-1)/step, count), count, nil)
	for j, curve := range curves {
		line := t.weights[j][knots:]
		vec.Affine(line, mat.Col(nil, j, &slopes), -1, 0)
		vec.Combine(curve, curve, 0, lines, line)
		for i := 0; i < rows; i += step {
			sample.Set(i/step, j, curve[i])
		}
	}
	var svd mat.SVD
	var rotation mat.Dense
	if !svd.Factorize(sample, mat.SVDThinV) {
		return false
	}
	svd.VTo(&rotation)
	size, rotated := mat.Norm(sample, 2)/math.Sqrt(float64(sample.RawMatrix().Rows)), make([][]float64, count)
	for j := range rotated {
		rotated[j] = make([]float64, len(t.weights[0]))
		vec.Combine(rotated[j], nil, 0, t.weights, mat.Col(nil, j, &rotation))
		side := 0.0
		for i, w := range rotated[j][:knots] {
			side += w * scattered(i)
		}
		vec.Affine(rotated[j], rotated[j], math.Copysign(1/size, side), 0)
	}
	t.weights = rotated
	return size > 0
}

func products(a, b [][]float64) *mat.Dense {
	out := mat.NewDense(len(a), len(b), nil)
	for i, column := range a {
		vec.Dots(out.RawRowView(i), b, column)
	}
	return out
}

// at returns the columns of the straight part, without a constant, and of the curves.
func (t *thinPlate) at(x [][]float64) (lines, curves [][]float64) {
	rows, knots := len(x[0]), len(t.knots[0])
	for d, column := range x {
		lines = append(lines, mapNumbers(column, func(v float64) float64 { return (v - t.center[d]) / t.scale }))
	}
	for range t.weights {
		curves = append(curves, make([]float64, rows))
	}
	point, features, scratch, values := make([]float64, len(x)), make([]float64, len(t.weights[0])), make([]float64, knots), make([]float64, len(curves))
	for i := range rows {
		for d := range point {
			point[d] = lines[d][i]
		}
		t.features(features, scratch, point...)
		vec.Dots(values, t.weights, features)
		for j, v := range values {
			curves[j][i] = v
		}
	}
	return lines, curves
}

// leadingEigen returns the k eigenvalues of a symmetric matrix that are largest in size, and their eigenvectors as rows.
// It runs the Lanczos iteration, with full reorthogonalisation, until they have converged.
func leadingEigen(matrix [][]float64, k int) ([]float64, *mat.Dense) {
	const tolerance = 1e-13
	n := len(matrix)
	var basis [][]float64
	var diagonal, beside []float64
	next := make([]float64, n)
	for i := range next {
		next[i] = scattered(i + n)
	}
	length := math.Sqrt(vec.Dot(next, next))
	for check := 2*k + 10; length > 0; {
		vec.Affine(next, next, 1/length, 0)
		basis = append(basis, slices.Clone(next))
		m, along := len(basis), make([]float64, len(basis))
		vec.Dots(next, matrix, basis[m-1])
		diagonal = append(diagonal, vec.Dot(next, basis[m-1]))
		for range 2 { // a second pass restores what rounding took from the first
			vec.Dots(along, basis, next)
			vec.Affine(along, along, -1, 0)
			vec.Combine(next, next, 0, basis, along)
		}
		length = math.Sqrt(vec.Dot(next, next))
		beside = append(beside, length)
		if m < min(check, n) {
			continue
		}
		check += k
		values, small := tridiagonalEigen(diagonal, beside, k)
		unsettled := func(v []float64) bool { return math.Abs(length*v[m-1]) > tolerance*math.Abs(values[0]) }
		if values == nil || m < n && slices.ContainsFunc(small, unsettled) {
			if m == n {
				break
			}
			continue
		}
		vectors := mat.NewDense(k, n, nil)
		for j, weights := range small {
			vec.Combine(vectors.RawRowView(j), nil, 0, basis, weights)
		}
		return values, vectors
	}
	return nil, nil
}

// tridiagonalEigen returns the k eigenvalues that are largest in size, from the largest, with their eigenvectors.
func tridiagonalEigen(diagonal, beside []float64, k int) (values []float64, vectors [][]float64) {
	m := len(diagonal)
	matrix, order := mat.NewSymDense(m, nil), make([]int, m)
	for i := range m {
		order[i] = i
		matrix.SetSym(i, i, diagonal[i])
		if i > 0 {
			matrix.SetSym(i-1, i, beside[i-1])
		}
	}
	var eigen mat.EigenSym
	var all mat.Dense
	if !eigen.Factorize(matrix, true) {
		return nil, nil
	}
	eigen.VectorsTo(&all)
	raw := eigen.RawValues()
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(math.Abs(raw[j]), math.Abs(raw[i])) })
	for _, j := range order[:k] {
		values, vectors = append(values, raw[j]), append(vectors, mat.Col(nil, j, &all))
	}
	return values, vectors
}
