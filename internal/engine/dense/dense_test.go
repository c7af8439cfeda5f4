package dense

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

var orders = []int{1, 2, 5, 8, 9, 16, 17, 31, 70, 150}

func random(rng *rand.Rand, rows, columns int) *mat.Dense {
	a := mat.NewDense(rows, columns, nil)
	a.Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() }, a)
	return a
}

// upper returns the upper triangle of a.
func upper(a interface{ At(i, j int) float64 }, n int) *mat.Dense {
	u := mat.NewDense(n, n, nil)
	for i := range n {
		for j := i; j < n; j++ {
			u.Set(i, j, a.At(i, j))
		}
	}
	return u
}

// square copies the upper triangle of a, over NaNs that must never be read.
func square(a *mat.Dense, n int) vec.Matrix {
	s := NewSquare(n)
	vec.Fill(s.Data, math.NaN())
	for i := range n {
		copy(s.From(i, i).Data, a.RawRowView(i)[i:])
	}
	return s
}

func times(a, b mat.Matrix) *mat.Dense {
	var c mat.Dense
	c.Mul(a, b)
	return &c
}

func TestCholeskyAndItsAdjointMeetTheirDefinitions(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range orders {
		root, adjoint := random(rng, 2*n, n), upper(random(rng, n, n), n)
		a := times(root.T(), root)
		u, s := square(a, n), square(adjoint, n)
		if !Cholesky(u, n) || !mat.EqualApprox(times(upper(u, n).T(), upper(u, n)), a, 1e-12) {
			t.Errorf("order %d: UᵀU is not the matrix", n)
		}
		CholeskyAdjoint(s, u, n)
		whole := mat.NewSymDense(n, upper(s, n).RawMatrix().Data)
		if !mat.EqualApprox(upper(times(upper(u, n), whole), n), adjoint, 1e-12) {
			t.Errorf("order %d: the upper triangle of US is not the adjoint", n)
		}
		a.Set(n/2, n/2, 0)
		if Cholesky(square(a, n), n) {
			t.Errorf("order %d: an indefinite matrix was factored", n)
		}
	}
}

func TestLUAgreesWithGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, n := range orders {
		a, f := random(rng, n, n), NewLU(n)
		copy(f.Data, a.RawMatrix().Data)
		invertible := f.Factor()
		want, sign := mat.LogDet(a)
		determinant, logAbs := f.Determinant()
		if !invertible || math.Abs(logAbs-want) > 1e-10 || math.Abs(determinant/math.Exp(want)-sign) > 1e-10 {
			t.Errorf("order %d: the determinant is %v, want %v·exp(%v)", n, determinant, sign, want)
		}
		for _, m := range []int{1, 2, 37} {
			y := random(rng, n, m)
			x, z := slices.Clone(y.RawMatrix().Data), slices.Clone(y.RawMatrix().Data)
			f.Solve(x)
			f.SolveTransposed(z)
			if !mat.EqualApprox(times(a, mat.NewDense(n, m, x)), y, 1e-10) || !mat.EqualApprox(times(a.T(), mat.NewDense(n, m, z)), y, 1e-10) {
				t.Errorf("order %d, %d columns: not a solution", n, m)
			}
		}
		a.SetCol(n/2, make([]float64, n))
		copy(f.Data, a.RawMatrix().Data)
		invertible = f.Factor()
		got, _ := f.Determinant()
		if invertible || got != 0 {
			t.Errorf("order %d: a singular matrix has the determinant %v", n, got)
		}
	}
}
