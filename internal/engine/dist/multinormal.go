package dist

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/linalg"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Factor is the lower Cholesky factor of a positive definite matrix.
type Factor struct {
	L []graph.Real // row-major
	N int
}

// Decompose factors the n × n matrix a, or fails in the name of function.
func Decompose(b *graph.Builder, function string, a []graph.Real, n int) Factor {
	linalg.CheckSymmetric(b, a, n, function)
	return Factor{linalg.Cholesky(b, a, n, function), n}
}

// Factored checks that the n × n matrix l is a Cholesky factor.
func Factored(b *graph.Builder, function string, l []graph.Real, n int) Factor {
	linalg.CheckLowerFactor(b, l, n, n, function)
	return Factor{l, n}
}

// logDet returns the log determinant of the factor, half that of its matrix.
func (f Factor) logDet(b *graph.Builder) graph.Real {
	logs := make([]graph.Real, f.N)
	for i := range logs {
		logs[i] = b.Log(f.L[i*f.N+i])
	}
	return b.Sum(logs)
}

// whiten returns L⁻¹x for each of the m rows x of the matrix rows.
func (f Factor) whiten(b *graph.Builder, rows []graph.Real, m int) []graph.Real {
	return linalg.Transpose(linalg.SolveLower(b, f.L, linalg.Transpose(rows, m, f.N), f.N, m), f.N, m)
}

// Square returns the matrix L·Lᵀ.
func (f Factor) Square(b *graph.Builder) []graph.Real {
	return linalg.Multiply(b, f.L, linalg.Transpose(f.L, f.N, f.N), f.N, f.N, f.N)
}

func sumOfSquares(b *graph.Builder, xs []graph.Real) graph.Real { return b.Dot(xs, xs) }

// residuals returns the m × n matrix of ys minus mus, each of which has m vectors or one.
func residuals(b *graph.Builder, name string, m, n int, ys, mus [][]graph.Real) []graph.Real {
	for _, mu := range mus {
		CheckAll(b, mu, graph.Finite, name, "location")
	}
	for _, y := range ys {
		CheckAll(b, y, graph.Number, name, "variate")
	}
	out := make([]graph.Real, 0, m*n)
	for i := range m {
		for j, y := range At(ys, i) {
			out = append(out, b.Sub(y, At(mus, i)[j]))
		}
	}
	return out
}

// scatter returns a matrix with the same cross products as the residuals, and its
// number of rows. Many data vectors about one location need only n + 1: the
// triangular factor of the centred data, and the residual of their mean.
func scatter(b *graph.Builder, name string, m, n int, ys, mus [][]graph.Real) ([]graph.Real, int) {
	differs := func(mu []graph.Real) bool { return !slices.Equal(mu, mus[0]) }
	unfit := func(y []graph.Real) bool { return !vec.AllFinite(graph.Floats(y)) } // a node reads as NaN
	if b.Interpreting() || len(ys) <= 2*n || n == 0 || slices.ContainsFunc(mus, differs) || slices.ContainsFunc(ys, unfit) {
		return residuals(b, name, m, n, ys, mus), m
	}
	values, mean := graph.Floats(slices.Concat(ys...)), make([]float64, n)
	for row := range slices.Chunk(values, n) {
		vec.Sub(row, row, graph.Floats(ys[0])) // keeps the digits of data that is far from 0
		vec.AddScaled(mean, mean, 1/float64(m), row)
	}
	for row := range slices.Chunk(values, n) {
		vec.Sub(row, row, mean)
	}
	rows := residuals(b, name, 1, n, ys[:1], mus[:1])
	for j, r := range rows {
		rows[j] = b.Scale(math.Sqrt(float64(m)), b.Shift(r, mean[j]))
	}
	_, factor := linalg.QR(b, graph.Consts(values), m, n, n)
	return append(rows, factor...), n + 1
}

// addStdNormals adds the log density of count independent standard normal values, with the sum of squares of zs.
func (s *Summands) addStdNormals(zs []graph.Real, count int) {
	s.Add(Any, -0.5, sumOfSquares(s.b, zs))
	s.Add(Constant, -special.LogSqrt2Pi, graph.Int(count))
}

// AddMultiNormal adds the log densities of m vectors. Each of ys and mus has m vectors or one.
func (s *Summands) AddMultiNormal(name string, m int, ys, mus [][]graph.Real, covariance Factor) {
	r, rows := scatter(s.b, name, m, covariance.N, ys, mus)
	s.addStdNormals(covariance.whiten(s.b, r, rows), m*covariance.N)
	s.Add(Second, -float64(m), covariance.logDet(s.b))
}

// AddMultiNormalPrecision is AddMultiNormal for the inverse of the covariance.
func (s *Summands) AddMultiNormalPrecision(name string, m int, ys, mus [][]graph.Real, precision Factor) {
	n := precision.N
	r, rows := scatter(s.b, name, m, n, ys, mus)
	s.addStdNormals(linalg.Multiply(s.b, r, precision.L, rows, n, n), m*n)
	s.Add(Second, float64(m), precision.logDet(s.b))
}

// AddMultiStudent adds the log densities of m vectors. Each of ys and mus has m vectors or one.
func (s *Summands) AddMultiStudent(name string, m int, ys [][]graph.Real, nu graph.Real, mus [][]graph.Real, scale Factor) {
	b, n := s.b, scale.N
	b.Check(nu, freedom.Domain, name, freedom.Name)
	z, half := scale.whiten(b, residuals(b, name, m, n, ys, mus), m), float64(n)/2
	power := b.Shift(b.Scale(-0.5, nu), -half)
	for i := range m {
		s.AddProduct(Any, power, b.Log1p(b.Mul(sumOfSquares(b, z[i*n:(i+1)*n]), b.Inv(nu))))
	}
	s.Add(First, float64(m), b.Sub(b.Apply(LogRising, b.Scale(0.5, nu), graph.Const(half)), b.Scale(half, b.Log(nu))))
	s.Add(Third, -float64(m), scale.logDet(b))
	s.Add(Constant, -half*special.LogPi, graph.Int(m))
}

// RandMultiStudent draws one vector for each of mus. A known infinite nu gives the multivariate normal.
func RandMultiStudent(b *graph.Builder, name string, nu graph.Real, mus [][]graph.Real, scale Factor) []graph.Real {
	b.Check(nu, graph.Positive, name, freedom.Name)
	m, n := len(mus), scale.N
	out := linalg.Multiply(b, stdNormal.Rand(b, m*n), linalg.Transpose(scale.L, n, n), m, n, n)
	for i, mu := range mus {
		CheckAll(b, mu, graph.Finite, name, "location")
		stretch := graph.One
		if !math.IsInf(nu.Float(), 1) {
			stretch = b.Sqrt(b.Div(nu, draw(b, chiSquare, nu)))
		}
		for j, center := range mu {
			out[i*n+j] = b.Add(center, b.Mul(stretch, out[i*n+j]))
		}
	}
	return out
}

// AddMultiGP adds the log density of the matrix y, whose row i is normal with
// mean 0 and the kernel divided by weights[i] as its covariance.
func (s *Summands) AddMultiGP(name string, y []graph.Real, kernel Factor, weights []graph.Real) {
	b, m, n := s.b, len(weights), kernel.N
	CheckAll(b, y, graph.Finite, name, "variate")
	CheckAll(b, weights, graph.PositiveFinite, name, "each inverse scale")
	z := kernel.whiten(b, y, m)
	for i, w := range weights {
		s.AddProduct(Any, b.Scale(-0.5, w), sumOfSquares(b, z[i*n:(i+1)*n]))
		s.Add(Second, float64(n)/2, b.Log(w))
	}
	s.Add(First, -float64(m), kernel.logDet(b))
	s.Add(Constant, -special.LogSqrt2Pi, graph.Int(len(y)))
}

// DLM is a Gaussian dynamic linear model with a state of size N and observations of size R:
// θ(t) ~ normal(G·θ(t-1), W), y(t) ~ normal(Fᵀ·θ(t), V) and θ(0) ~ normal(M0, C0).
type DLM struct {
	N, R               int
	F, G, V, W, M0, C0 []graph.Real
}

// AddDLM adds the log density of the columns of the R × steps matrix y, by the Kalman filter.
func (s *Summands) AddDLM(name string, y []graph.Real, steps int, d DLM) {
	b, n, r := s.b, d.N, d.R
	for _, xs := range [][]graph.Real{y, d.F, d.G, d.V, d.W, d.M0, d.C0} {
		CheckAll(b, xs, graph.Finite, name, "every argument")
	}
	checkCovariance(b, name, d.V, r)
	checkCovariance(b, name, d.W, n)
	checkCovariance(b, name, d.C0, n)
	y = linalg.Transpose(y, r, steps)
	fT, gT, mean, cov := linalg.Transpose(d.F, n, r), linalg.Transpose(d.G, n, n), d.M0, d.C0
	for t := range steps {
		mean = linalg.Multiply(b, d.G, mean, n, n, 1)
		cov = zip(b.Add, linalg.Multiply(b, linalg.Multiply(b, d.G, cov, n, n, n), gT, n, n, n), d.W)
		cross := linalg.Multiply(b, fT, cov, r, n, n)
		forecast := Factor{linalg.Cholesky(b, zip(b.Add, linalg.Multiply(b, cross, d.F, r, n, r), d.V), r, name), r}
		surprise := forecast.whiten(b, zip(b.Sub, y[t*r:(t+1)*r], linalg.Multiply(b, fT, mean, r, n, 1)), 1)
		s.addStdNormals(surprise, r)
		s.Add(Any, -1, forecast.logDet(b))
		gainT := linalg.SolveLower(b, forecast.L, cross, r, n)
		gain := linalg.Transpose(gainT, r, n)
		mean = zip(b.Add, mean, linalg.Multiply(b, gain, surprise, n, r, 1))
		cov = zip(b.Sub, cov, linalg.Multiply(b, gain, gainT, n, r, n))
	}
}

// checkCovariance admits a singular matrix, by factoring it with a slightly raised diagonal.
func checkCovariance(b *graph.Builder, name string, a []graph.Real, n int) {
	raised := append([]graph.Real(nil), a...)
	for i := range n {
		raised[i*n+i] = b.Shift(b.Scale(1+linalg.Tolerance, a[i*n+i]), 1e-300)
	}
	Decompose(b, name, raised, n)
}

func zip(f func(x, y graph.Real) graph.Real, xs, ys []graph.Real) []graph.Real {
	out := make([]graph.Real, len(xs))
	for i, x := range xs {
		out[i] = f(x, ys[i])
	}
	return out
}
