package linalg

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mixwell/mixwell/internal/engine/graph"
)

type operation func(b *graph.Builder, a []graph.Real, n int) []graph.Real

// covariance returns AAᵀ + I, so that any change of a leaves it symmetric and positive definite.
func covariance(b *graph.Builder, a []graph.Real, n int) []graph.Real {
	s := Multiply(b, a, Transpose(a, n, n), n, n, n)
	for i := range n {
		s[i*n+i] = b.Shift(s[i*n+i], 1)
	}
	return s
}

func covarianceOf(a *mat.Dense) *mat.SymDense {
	var s mat.SymDense
	s.SymOuterK(1, a)
	for i := range s.SymmetricDim() {
		s.SetSym(i, i, s.At(i, i)+1)
	}
	return &s
}

func factorOf(a *mat.Dense) *mat.TriDense {
	var c mat.Cholesky
	var l mat.TriDense
	c.Factorize(covarianceOf(a))
	c.LTo(&l)
	return &l
}

func elements(a mat.Matrix) []float64 { return mat.DenseCopyOf(a).RawMatrix().Data }

func solved(a, y mat.Matrix) []float64 {
	var x mat.Dense
	if err := x.Solve(a, y); err != nil {
		return nil
	}
	return elements(&x)
}

// Each case is an operation on a square matrix, and the same by gonum or by its definition.
var cases = []struct {
	name string
	got  operation
	want func(a *mat.Dense, n int) []float64
}{
	{"Multiply", covariance, func(a *mat.Dense, _ int) []float64 { return elements(covarianceOf(a)) }},
	{"Cholesky", func(b *graph.Builder, a []graph.Real, n int) []graph.Real {
		return Cholesky(b, covariance(b, a, n), n, "")
	},
		func(a *mat.Dense, _ int) []float64 { return elements(factorOf(a)) }},
	{"Solve", func(b *graph.Builder, a []graph.Real, n int) []graph.Real {
		return Solve(b, a, Transpose(a, n, n), n, n)
	},
		func(a *mat.Dense, _ int) []float64 { return solved(a, a.T()) }},
	{"SolveLower", func(b *graph.Builder, a []graph.Real, n int) []graph.Real {
		return SolveLower(b, Cholesky(b, covariance(b, a, n), n, ""), a, n, n)
	}, func(a *mat.Dense, _ int) []float64 { return solved(factorOf(a), a) }},
	{"SolveLowerTransposed", func(b *graph.Builder, a []graph.Real, n int) []graph.Real {
		return SolveLowerTransposed(b, Cholesky(b, covariance(b, a, n), n, ""), a[:n], n, 1)
	}, func(a *mat.Dense, _ int) []float64 { return solved(mat.DenseCopyOf(factorOf(a).T()), a.RowView(0)) }},
	{"PseudoInverse", func(b *graph.Builder, a []graph.Real, n int) []graph.Real { return PseudoInverse(b, a[n:], n-1, n) },
		func(a *mat.Dense, n int) []float64 {
			return solved(a.Slice(1, n, 0, n), mat.NewDiagDense(n-1, slices.Repeat([]float64{1}, n-1)))
		}},
	{"Determinant", func(b *graph.Builder, a []graph.Real, n int) []graph.Real {
		determinant, logAbs := Determinant(b, a, n)
		return []graph.Real{determinant, logAbs}
	}, func(a *mat.Dense, _ int) []float64 { return []float64{mat.Det(a), math.Log(math.Abs(mat.Det(a)))} }},
	{"Exp", Exp, func(a *mat.Dense, _ int) []float64 {
		var e mat.Dense
		e.Exp(a)
		return elements(&e)
	}},
	{"QR", func(b *graph.Builder, a []graph.Real, n int) []graph.Real {
		q, r := QR(b, a, n, n, n)
		return append(Multiply(b, q.Q(b, n), r, n, n, n), r...)
	}, func(a *mat.Dense, _ int) []float64 {
		var gram mat.SymDense
		var c mat.Cholesky
		gram.SymOuterK(1, a.T())
		c.Factorize(&gram)
		return append(elements(a), elements(c.RawU())...)
	}},
	{"SymmetricEigen", func(b *graph.Builder, a []graph.Real, n int) []graph.Real {
		vectors, values := SymmetricEigen(b, covariance(b, a, n), n, "")
		return slices.Concat(values, recompose(b, vectors, values, vectors))
	}, func(a *mat.Dense, _ int) []float64 {
		var e mat.EigenSym
		e.Factorize(covarianceOf(a), false)
		return append(e.Values(nil), elements(covarianceOf(a))...)
	}},
	{"SVD", func(b *graph.Builder, a []graph.Real, n int) []graph.Real {
		u, s, v := SVD(b, a, n, n, "")
		return slices.Concat(s, recompose(b, u, s, v))
	}, func(a *mat.Dense, _ int) []float64 {
		var d mat.SVD
		d.Factorize(a, mat.SVDNone)
		return append(d.Values(nil), elements(a)...)
	}},
	{"Eigen", func(b *graph.Builder, a []graph.Real, n int) (moduli []graph.Real) {
		z := make([]Complex, len(a))
		for i, x := range a {
			z[i].Re = x
		}
		_, values := Eigen(b, z, n, "")
		for _, v := range values {
			moduli = append(moduli, b.Sqrt(v.Norm(b)))
		}
		return moduli
	}, func(a *mat.Dense, _ int) (moduli []float64) {
		var e mat.Eigen
		e.Factorize(a, mat.EigenNone)
		for _, v := range e.Values(nil) {
			moduli = append(moduli, cmplx.Abs(v))
		}
		return slices.Sorted(slices.Values(moduli))
	}},
	{"Fourier", func(b *graph.Builder, a []graph.Real, n int) []graph.Real {
		return Unpair(Fourier(b, Pairs(a[:2*n]), 1, false))
	},
		func(a *mat.Dense, n int) (parts []float64) {
			x := elements(a)
			for k := range n {
				var sum complex128
				for j := range n {
					sum += complex(x[2*j], x[2*j+1]) * cmplx.Rect(1, -2*math.Pi*float64(j*k)/float64(n))
				}
				parts = append(parts, real(sum), imag(sum))
			}
			return parts
		}},
	{"CumulativeSum", func(b *graph.Builder, a []graph.Real, _ int) []graph.Real { return CumulativeSum(b, a) },
		func(a *mat.Dense, n int) []float64 { return floats.CumSum(make([]float64, n*n), elements(a)) }},
}

// recompose returns U·diag(s)·Vᵀ.
func recompose(b *graph.Builder, u, s, v []graph.Real) []graph.Real {
	n, scaled := len(s), make([]graph.Real, len(u))
	for i, x := range u {
		scaled[i] = b.Mul(x, s[i%n])
	}
	return Multiply(b, scaled, Transpose(v, n, n), n, n, n)
}

// The orders lie on both sides of the change from scalars to routines.
func TestValuesAgreeWithGonumAndDerivativesWithItsDifferences(t *testing.T) {
	for _, n := range []int{2, 3, 7, 24} {
		for _, c := range cases {
			rng := rand.New(rand.NewPCG(1, uint64(n)))
			normals := func(size int) (xs []float64) {
				for range size {
					xs = append(xs, rng.NormFloat64()/math.Sqrt(float64(n)))
				}
				return xs
			}
			a, direction := normals(n*n), normals(n*n)
			want := c.want(mat.NewDense(n, n, a), n)
			weights := normals(len(want))
			program, err := graph.Compile(t.Context(), n*n, graph.AllPasses, func(b *graph.Builder, in []graph.Real) []graph.Real {
				values := c.got(b, in, n)
				_, gradient := b.Gradient(b.Dot(graph.Consts(weights), values), in)
				return append(gradient, values...)
			})
			out := make([]float64, n*n+len(want))
			if err == nil {
				err = program.NewMachine(graph.Env{Context: t.Context()}).Run(a, out)
			}
			if err != nil || !floats.EqualApprox(out[n*n:], want, 1e-9) {
				t.Errorf("%s of order %d: got %v (%v), want %v", c.name, n, out[n*n:], err, want)
			}
			slope := fd.Derivative(func(h float64) float64 {
				return floats.Dot(weights, c.want(mat.NewDense(n, n, floats.AddScaledTo(make([]float64, n*n), a, h, direction)), n))
			}, 0, &fd.Settings{Formula: fd.Central, Step: 1e-6})
			got := floats.Dot(out[:n*n], direction)
			if !(math.Abs(got-slope) < 1e-6*(1+math.Abs(slope))) { // the error of the differences
				t.Errorf("%s of order %d: the derivative is %v, want %v", c.name, n, got, slope)
			}
		}
	}
}

func TestChecksHoldToStansTolerance(t *testing.T) {
	for _, gap := range []float64{0.5e-8, 2e-8} {
		for name, check := range map[string]func(b *graph.Builder){
			"symmetric": func(b *graph.Builder) { CheckSymmetric(b, graph.Consts([]float64{1, 0.5, 0.5 + gap, 1}), 2, "f") },
			"simplex":   func(b *graph.Builder) { CheckSimplex(b, graph.Consts([]float64{0.5, 0.5 - gap}), "f") },
			"diagonal":  func(b *graph.Builder) { CheckUnitDiagonal(b, graph.Consts([]float64{1, 0, 0, 1 + gap}), 2, "f") },
		} {
			if err := graph.Evaluate(graph.Env{}, check); (err == nil) != (gap < 1e-8) {
				t.Errorf("%s, off by %g: got %v", name, gap, err)
			}
		}
	}
}

func TestCholeskyRefusesAnIndefiniteMatrix(t *testing.T) {
	for _, n := range []int{2, 24} {
		a := Identity(n)
		a[1], a[n] = graph.Int(2), graph.Int(2)
		err := graph.Evaluate(graph.Env{}, func(b *graph.Builder) { Cholesky(b, a, n, "f") })
		if err == nil || !strings.Contains(err.Error(), "positive definite") {
			t.Errorf("order %d: got %v", n, err)
		}
	}
}
