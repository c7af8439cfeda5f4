package dense

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// BenchmarkAgainstGonum is the reason for this package. Run it with -cpu 1.
func BenchmarkAgainstGonum(b *testing.B) {
	for _, n := range []int{10, 50, 200} {
		root := random(rand.New(rand.NewPCG(1, 2)), 2*n, n)
		a := times(root.T(), root).RawMatrix().Data
		lu, pivots := NewLU(n), make([]int, n)
		work := blas64.General{Rows: n, Cols: n, Stride: n, Data: lu.Data}
		for _, c := range []struct {
			name       string
			own, gonum func()
		}{
			{"cholesky", func() { Cholesky(lu.Matrix, n) },
				func() { lapack64.Potrf(blas64.Symmetric{Uplo: blas.Upper, N: n, Stride: n, Data: lu.Data}) }},
			{"lu", func() { lu.Factor() }, func() { lapack64.Getrf(work, pivots) }},
			{"triangular", func() { Solve(vec.Rows(a, n), Lower, lu.Matrix, n, n) },
				func() {
					blas64.Trsm(blas.Left, blas.NoTrans, 1, blas64.Triangular{Uplo: blas.Lower, Diag: blas.NonUnit, N: n, Stride: n, Data: a}, work)
				}},
		} {
			for i, f := range []func(){c.own, c.gonum} {
				b.Run(fmt.Sprintf("%s/%d/%s", c.name, n, []string{"dense", "gonum"}[i]), func(b *testing.B) {
					for b.Loop() {
						copy(lu.Data, a)
						f()
					}
				})
			}
		}
	}
}
