package regress

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// triangle is the factor R of a matrix A = QR, by column: RᵀR = AᵀA, without
// the digits that forming AᵀA would lose.
type triangle [][]float64

func newTriangle(size int) triangle {
	r := make(triangle, size)
	for j := range r {
		r[j] = make([]float64, size)
	}
	return r
}

// factorColumns factors the matrix whose columns are columns[j] - centers[j],
// a cache-sized block of rows at a time.
func factorColumns(columns [][]float64, centers []float64) triangle {
	return factorWeighted(columns, centers, nil)
}

// factorWeighted is factorColumns with each row counted by its weight, unless weights is nil.
func factorWeighted(columns [][]float64, centers, weights []float64) triangle {
	roots := make([]float64, len(weights))
	vec.Sqrt(roots, weights)
	const blockRows = 512
	r, block := newTriangle(len(columns)), make([][]float64, len(columns))
	for first := 0; len(columns) > 0 && first < len(columns[0]); first += blockRows {
		for j, column := range columns {
			block[j] = append(block[j][:0], column[first:min(first+blockRows, len(column))]...)
			vec.Affine(block[j], block[j], 1, -centers[j])
			if weights != nil {
				vec.Mul(block[j], block[j], roots[first:])
			}
		}
		r.absorb(block)
	}
	return r
}

// absorb adds rows, given by column, with Householder reflections. It overwrites them.
func (r triangle) absorb(rows [][]float64) {
	for j, below := range rows {
		squares := vec.Dot(below, below)
		if squares < 1e-300 {
			continue
		}
		diagonal := -math.Copysign(math.Sqrt(r[j][j]*r[j][j]+squares), r[j][j])
		head := r[j][j] - diagonal
		r[j][j] = diagonal
		for k := j + 1; k < len(rows); k++ {
			share := (head*r[k][j] + vec.Dot(below, rows[k])) / (head * diagonal)
			r[k][j] += share * head
			vec.AddScaled(rows[k], rows[k], share, below)
		}
	}
}

// solve returns x with Rx = b, for the leading len(b) columns.
func (r triangle) solve(b []float64) []float64 {
	x := append([]float64(nil), b...)
	for j := len(x) - 1; j >= 0; j-- {
		x[j] /= r[j][j]
		vec.AddScaled(x[:j], x[:j], -x[j], r[j][:j])
	}
	return x
}

// solveTransposed returns x with Rᵀx = b.
func (r triangle) solveTransposed(b []float64) []float64 {
	x := make([]float64, len(b))
	for j := range x {
		x[j] = (b[j] - vec.Dot(x[:j], r[j])) / r[j][j]
	}
	return x
}

// times returns Rx.
func (r triangle) times(x []float64) []float64 {
	product := make([]float64, len(x))
	vec.Combine(product, nil, 0, r, x)
	return product
}

// regular reports whether the leading columns are independent by more than rounding.
func (r triangle) regular(leading int) bool {
	for j, column := range r[:leading] {
		if !(math.Abs(column[j]) > 1e-11*norm(column)) {
			return false
		}
	}
	return true
}

// leastSquares returns the weights of the columns that come closest to target.
func leastSquares(columns [][]float64, target []float64) []float64 {
	k := len(columns)
	r := factorColumns(append(columns[:k:k], target), make([]float64, k+1))
	return r.solve(r[k][:k])
}

func norm(x []float64) float64 { return math.Sqrt(vec.Dot(x, x)) }

// independent lists the columns that are not, to within floors[j], combinations of earlier ones.
func (r triangle) independent(floors []float64) []int {
	var kept []int
	var basis [][]float64
	for j, column := range r {
		rest := append([]float64(nil), column...)
		for range 2 { // a second pass restores what rounding took from the first
			for _, unit := range basis {
				vec.AddScaled(rest, rest, -vec.Dot(unit, rest), unit)
			}
		}
		if length := norm(rest); length > floors[j] {
			vec.Affine(rest, rest, 1/length, 0)
			kept, basis = append(kept, j), append(basis, rest)
		}
	}
	return kept
}
