package linalg

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/blas"
	jobs "gonum.org/v1/gonum/lapack"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// SymmetricEigen returns the eigenvectors, as columns, and the ascending
// eigenvalues of a symmetric n × n matrix. It fails in the name of function
// unless a is finite.
func SymmetricEigen(b *graph.Builder, a []graph.Real, n int, function string) (vectors, values []graph.Real) {
	if n == 0 {
		return nil, nil
	}
	b.LimitWork("eigendecomposition", n, n, n, graph.MaxIterativeWork)
	out := b.Call("symmetric_eigen", n*n+n, func(graph.Env) graph.Routine {
		return &symmetricEigen{n: n, err: notDecomposed(function), work: make([]float64, 2*n*n+lapackBlock*n)}
	}, a)
	return out[: n*n : n*n], out[n*n:]
}

// SVD returns the thin decomposition U·diag(s)·Vᵀ of an m × n matrix, with s
// descending. It fails in the name of function unless a is finite.
func SVD(b *graph.Builder, a []graph.Real, m, n int, function string) (u, s, v []graph.Real) {
	if m < n {
		v, s, u = SVD(b, Transpose(a, m, n), n, m, function)
		return u, s, v
	}
	if n == 0 {
		return nil, nil, nil
	}
	b.LimitWork("singular value decomposition", m, n, n, 10*graph.MaxIterativeWork)
	b.LimitWork("singular value decomposition", n, n, n, graph.MaxIterativeWork)
	out := b.Call(fmt.Sprint("svd", m, n), m*n+n+n*n, func(graph.Env) graph.Routine { return newSingular(m, n, function) }, a)
	return splitSingular(out, m, n)
}

// PseudoInverse returns the n × m Moore-Penrose inverse of an m × n matrix. On
// data it allows for any rank; on parameters it takes the rank to be full.
func PseudoInverse(b *graph.Builder, a []graph.Real, m, n int) []graph.Real {
	if m < n {
		return Transpose(PseudoInverse(b, Transpose(a, m, n), n, m), m, n)
	}
	if !graph.AllKnown(a) { // the singular vectors have no derivative where values repeat
		q, r := QR(b, a, m, n, n)
		return SolveLowerTransposed(b, Transpose(r, n, n), Transpose(q.Q(b, n), m, n), n, m)
	}
	u, s, v := SVD(b, a, m, n, "generalized_inverse")
	scaled := make([]graph.Real, n*n)
	for i, x := range v {
		scaled[i] = b.Select(b.Less(b.Scale(float64(m)*0x1p-52, s[0]), s[i%n]), b.Div(x, s[i%n]), graph.Zero)
	}
	return Multiply(b, scaled, Transpose(u, m, n), n, n, m)
}

const lapackBlock = 66 // room for LAPACK's blocked forms

func notDecomposed(function string) error {
	return errors.New(function + ": the matrix must be finite")
}

// project sets the n × n matrix c to aᵀb, where both are m × n.
func project(c, a, b []float64, m, n int) {
	vec.Product(vec.Rows(c, n), 0, 1, vec.Rows(a, n).T(), vec.Rows(b, n), n, m, n)
}

// ratio is x/y, but 0 where x is: a factor that is not used adds nothing,
// even if its derivative does not exist.
func ratio(x, y float64) float64 {
	if x == 0 {
		return 0
	}
	return x / y
}

type symmetricEigen struct {
	n    int
	err  error
	work []float64
}

func (e *symmetricEigen) Forward(in [][]float64, out []float64) error {
	n := e.n
	copy(out, in[0])
	if !vec.AllFinite(in[0]) || !lapack.Dsyev(jobs.EVCompute, blas.Lower, n, out[:n*n], n, out[n*n:], e.work, len(e.work)) {
		return e.err
	}
	return nil
}

// Backward uses Ā = V(diag(λ̄) + F∘VᵀV̄)Vᵀ with Fᵢⱼ = 1/(λⱼ-λᵢ) (Giles 2008, section 3.1).
func (e *symmetricEigen) Backward(_ [][]float64, out, adjoint []float64, inAdjoint [][]float64) {
	n := e.n
	v, values, inner, half := out[:n*n], out[n*n:], e.work[:n*n], e.work[n*n:2*n*n]
	project(inner, v, adjoint, n, n)
	for i := range n {
		for j := range n {
			inner[i*n+j] = ratio(inner[i*n+j], values[j]-values[i])
		}
		inner[i*n+i] = adjoint[n*n+i]
	}
	vec.MatMul(half, v, inner, n, n, n)
	transposeInto(inner, v, n, n)
	vec.MatMul(inAdjoint[0], half, inner, n, n, n)
}

// singular decomposes a matrix that has no fewer rows than columns.
type singular struct {
	m, n                 int
	err                  error
	tall, p, q, r, space []float64
}

func newSingular(m, n int, function string) *singular {
	square := func() []float64 { return make([]float64, n*n) }
	return &singular{m, n, notDecomposed(function), make([]float64, m*n), square(), square(), square(), make([]float64, n*n+lapackBlock*(m+n))}
}

func splitSingular[T any](all []T, m, n int) (u, s, v []T) {
	return all[: m*n : m*n], all[m*n : m*n+n : m*n+n], all[m*n+n:]
}

func (d *singular) Forward(in [][]float64, out []float64) error {
	m, n := d.m, d.n
	u, s, v := splitSingular(out, m, n)
	copy(d.tall, in[0])
	if !vec.AllFinite(in[0]) || !lapack.Dgesvd(jobs.SVDStore, jobs.SVDStore, m, n, d.tall, n, s, u, n, d.p, n, d.space, len(d.space)) {
		return d.err
	}
	transposeInto(v, d.p, n, n)
	return nil
}

// Backward follows Townsend (2016), "Differentiating the singular value decomposition":
// Ā = (ŪS⁻¹ + UR)Vᵀ, where with P = UᵀŪ and Q = VᵀV̄,
// Rᵢⱼ = ((P-Pᵀ)ᵢⱼsⱼ + (Q-Qᵀ)ᵢⱼsᵢ)/(sⱼ²-sᵢ²) - Pᵢⱼ/sⱼ, plus s̄ᵢ on the diagonal.
func (d *singular) Backward(_ [][]float64, out, adjoint []float64, inAdjoint [][]float64) {
	m, n := d.m, d.n
	u, s, v := splitSingular(out, m, n)
	uAdjoint, sAdjoint, vAdjoint := splitSingular(adjoint, m, n)
	project(d.p, u, uAdjoint, m, n)
	project(d.q, v, vAdjoint, n, n)
	for i := range n {
		for j := range n {
			turn := (d.p[i*n+j]-d.p[j*n+i])*s[j] + (d.q[i*n+j]-d.q[j*n+i])*s[i]
			d.r[i*n+j] = ratio(turn, s[j]*s[j]-s[i]*s[i]) - ratio(d.p[i*n+j], s[j])
		}
		d.r[i*n+i] += sAdjoint[i]
	}
	for i, x := range uAdjoint {
		d.tall[i] = ratio(x, s[i%n])
	}
	vec.Product(vec.Rows(d.tall, n), 1, 1, vec.Rows(u, n), vec.Rows(d.r, n), m, n, n)
	transposeInto(d.p, v, n, n)
	vec.MatMul(inAdjoint[0], d.tall, d.p, m, n, n)
}
