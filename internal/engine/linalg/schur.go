package linalg

import (
	"fmt"
	"math"
	"math/cmplx"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Order says how eigenvalues ascend along the diagonal of a Schur form.
type Order int

// The orders.
const (
	ByModulus Order = iota
	ByRealPart
)

// Schur returns a unitary U and an upper triangular T with A = U·T·Uᴴ. It fails
// in the name of function unless the n × n matrix a is finite.
func Schur(b *graph.Builder, a []Complex, n int, order Order, function string) (u, t []Complex) {
	b.LimitWork("Schur decomposition", n, n, n, graph.MaxIterativeWork)
	out := Pairs(b.Call(fmt.Sprint("schur", order), 4*n*n, func(graph.Env) graph.Routine {
		square := func() []complex128 { return make([]complex128, n*n) }
		return &schur{n, order, notDecomposed(function), square(), square(), square(), square(), square()}
	}, Unpair(a)))
	return out[: n*n : n*n], out[n*n:]
}

// Eigen returns the eigenvectors, as columns of length 1, and the eigenvalues of
// a general n × n matrix, ascending in modulus.
func Eigen(b *graph.Builder, a []Complex, n int, function string) (vectors, values []Complex) {
	u, t := Schur(b, a, n, ByModulus, function)
	vectors, values = make([]Complex, n*n), make([]Complex, n)
	for j := range n {
		values[j] = t[j*n+j]
		x := make([]Complex, j+1) // T's eigenvector, by back substitution
		x[j] = complexOne
		for i := j - 1; i >= 0; i-- {
			gap := values[j].Sub(b, values[i])
			gap.Re = b.Select(gap.isZero(b), graph.Const(0x1p-52), gap.Re)
			x[i] = complexDot(b, t[i*n+i+1:], x[i+1:]).Div(b, gap)
		}
		scale := b.Inv(b.Sqrt(b.Dot(Unpair(x), Unpair(x))))
		for i := range n {
			vectors[i*n+j] = complexDot(b, u[i*n:], x).Scale(b, scale)
		}
	}
	return vectors, values
}

func complexDot(b *graph.Builder, xs, ys []Complex) (total Complex) {
	for i, y := range ys {
		total = total.Add(b, xs[i].Mul(b, y))
	}
	return total
}

// HermitianEigen is [SymmetricEigen] for a Hermitian matrix.
func HermitianEigen(b *graph.Builder, a []Complex, n int, function string) (vectors []Complex, values []graph.Real) {
	vectors, t := Schur(b, a, n, ByRealPart, function)
	for i := range n {
		values = append(values, t[i*n+i].Re)
	}
	return vectors, values
}

// ComplexSVD is [SVD] for a complex matrix, from the eigenvectors of [0 A; Aᴴ 0]
// (Golub and Van Loan, section 8.6.1). U and V hold only if A has full rank.
func ComplexSVD(b *graph.Builder, a []Complex, m, n int, function string) (u []Complex, s []graph.Real, v []Complex) {
	order, k := m+n, min(m, n)
	joined := make([]Complex, order*order)
	for at, z := range a {
		i, j := at/n, m+at%n
		joined[i*order+j], joined[j*order+i] = z, z.Conj(b)
	}
	vectors, values := HermitianEigen(b, joined, order, function)
	both := make([]Complex, order*k)
	for j := range k {
		s = append(s, b.Abs(values[order-1-j]))
		for i := range order {
			both[i*k+j] = vectors[i*order+order-1-j].Scale(b, graph.Const(math.Sqrt2))
		}
	}
	return both[: m*k : m*k], s, both[m*k:]
}

// schur is the single-shift QR algorithm (Golub and Van Loan, section 7.5), by plane rotations.
type schur struct {
	n             int
	order         Order
	err           error
	u, t, x, y, z []complex128
}

// rotate applies to rows and columns i and i+1 the rotation that turns (p, q) into (r, 0).
func (s *schur) rotate(i int, p, q complex128) {
	length := complex(math.Hypot(cmplx.Abs(p), cmplx.Abs(q)), 0)
	if q == 0 {
		return
	}
	p, q = p/length, q/length
	for k := range s.n {
		x, y := &s.t[i*s.n+k], &s.t[(i+1)*s.n+k]
		*x, *y = cmplx.Conj(p)**x+cmplx.Conj(q)**y, p**y-q**x
	}
	for _, a := range [][]complex128{s.t, s.u} {
		for k := range s.n {
			x, y := &a[k*s.n+i], &a[k*s.n+i+1]
			*x, *y = p**x+q**y, cmplx.Conj(p)**y-cmplx.Conj(q)**x
		}
	}
}

// eliminate zeroes the element in row i+1 of a column against the one above it.
func (s *schur) eliminate(i, column int) {
	s.rotate(i, s.t[i*s.n+column], s.t[(i+1)*s.n+column])
	s.t[(i+1)*s.n+column] = 0
}

func (s *schur) Forward(in [][]float64, out []float64) error {
	n := s.n
	loadComplex(s.t, in[0])
	clear(s.u)
	for j := range n {
		s.u[j*n+j] = 1
	}
	for j := range n {
		for i := n - 2; i > j; i-- {
			s.eliminate(i, j)
		}
	}
	if !vec.AllFinite(in[0]) || !s.triangulate() {
		return s.err
	}
	s.sort()
	storeComplex(out, s.u, 1)
	storeComplex(out[2*n*n:], s.t, 1)
	return nil
}

func (s *schur) triangulate() (converged bool) {
	n, t := s.n, s.t
	size := 0.0
	for _, z := range t {
		size = max(size, cmplx.Abs(z))
	}
	for last, sweeps := n-1, 1; last > 0; sweeps++ {
		first := last
		for first > 0 && cmplx.Abs(t[first*n+first-1]) > 0x1p-53*size {
			first--
		}
		if first > 0 {
			t[first*n+first-1] = 0
		}
		if first == last {
			last, sweeps = last-1, 0
			continue
		}
		if sweeps > 300 {
			return false
		}
		// Wilkinson's shift is the eigenvalue of the last 2 × 2 block nearer its corner.
		corner, below := t[last*n+last], t[last*n+last-1]
		half := (t[(last-1)*n+last-1] - corner) / 2
		root := cmplx.Sqrt(half*half + below*t[(last-1)*n+last])
		if cmplx.Abs(half+root) > cmplx.Abs(half-root) {
			root = -root
		}
		shift := corner + half + root
		if sweeps%10 == 0 { // breaks a cycle, as on a permutation matrix
			shift += complex(0.75, 0.4) * below
		}
		s.rotate(first, t[first*n+first]-shift, t[(first+1)*n+first])
		for i := first + 1; i < last; i++ {
			s.eliminate(i, i-1)
		}
	}
	return true
}

// sort swaps neighbouring eigenvalues. Those of a conjugate pair, whose moduli
// differ by rounding alone, go by their imaginary parts.
func (s *schur) sort() {
	n := s.n
	after := func(x, y complex128) bool {
		if s.order == ByRealPart {
			return real(x) > real(y)
		}
		gap := cmplx.Abs(x) - cmplx.Abs(y)
		if math.Abs(gap) > 1e-12*cmplx.Abs(x) {
			return gap > 0
		}
		return imag(x) < imag(y)
	}
	for end := range n {
		for i := end - 1; i >= 0 && after(s.t[i*n+i], s.t[(i+1)*n+i+1]); i-- {
			s.rotate(i, s.t[i*n+i+1], s.t[(i+1)*n+i+1]-s.t[i*n+i])
			s.t[(i+1)*n+i] = 0
		}
	}
}

// Backward reverses the perturbation P = Uᴴ·dA·U, dU = UΩ, dT = P + TΩ - ΩT, where
// Ω = X - Xᴴ and the strictly lower triangular X keeps dT upper triangular.
func (s *schur) Backward(_ [][]float64, _, adjoint []float64, inAdjoint [][]float64) {
	n, u, t := s.n, s.u, s.t
	omega, p, scratch := s.x, s.y, s.z
	loadComplex(scratch, adjoint)
	loadComplex(p, adjoint[2*n*n:])
	for i := range n {
		clear(p[i*n : i*n+i])
	}
	// commutator is element (i, j) of TᴴP - PTᴴ.
	commutator := func(i, j int) (total complex128) {
		for k := range n {
			total += cmplx.Conj(t[k*n+i])*p[k*n+j] - p[i*n+k]*cmplx.Conj(t[j*n+k])
		}
		return total
	}
	s.fill(omega, func(i, j, k int) complex128 { return cmplx.Conj(u[k*n+i]) * scratch[k*n+j] })
	for at := range omega {
		omega[at] += commutator(at/n, at%n)
	}
	for i := range n { // the lower triangle of P̄ cancels Ω̄ - Ω̄ᴴ, from the diagonal outwards
		for j := i - 1; j >= 0; j-- {
			owed := omega[i*n+j] - cmplx.Conj(omega[j*n+i])
			for k := j + 1; k < i; k++ {
				owed += cmplx.Conj(t[k*n+i])*p[k*n+j] - p[i*n+k]*cmplx.Conj(t[j*n+k])
			}
			gap := cmplx.Conj(t[j*n+j] - t[i*n+i])
			if gap != 0 {
				p[i*n+j] = owed / gap
			}
		}
	}
	s.fill(scratch, func(i, j, k int) complex128 { return u[i*n+k] * p[k*n+j] })
	s.fill(p, func(i, j, k int) complex128 { return scratch[i*n+k] * cmplx.Conj(u[j*n+k]) })
	storeComplex(inAdjoint[0], p, 1)
}

// fill sets element (i, j) of a to the sum of term over k.
func (s *schur) fill(a []complex128, term func(i, j, k int) complex128) {
	for at := range a {
		a[at] = 0
		for k := range s.n {
			a[at] += term(at/s.n, at%s.n, k)
		}
	}
}
