// Package vec holds the array kernels that gradients spend their time in.
//
// Every kernel takes dst first, works on len(dst) elements and allocates
// nothing. In element-wise kernels dst may be the very same slice as an input.
package vec

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// Add sets dst to a + b.
func Add(dst []float64, a, b []float64) {
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

// Sub sets dst to a - b.
func Sub(dst []float64, a, b []float64) {
	for i := range dst {
		dst[i] = a[i] - b[i]
	}
}

// Mul sets dst to a·b.
func Mul(dst []float64, a, b []float64) {
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

// Div sets dst to a / b.
func Div(dst []float64, a, b []float64) {
	for i := range dst {
		dst[i] = a[i] / b[i]
	}
}

// Min sets dst to the smaller of a and b; as in C's fmin, a NaN loses.
func Min(dst []float64, a, b []float64) {
	for i := range dst {
		dst[i] = fmin(a[i], b[i])
	}
}

// Max sets dst to the larger of a and b; as in C's fmax, a NaN loses.
func Max(dst []float64, a, b []float64) {
	for i := range dst {
		dst[i] = fmax(a[i], b[i])
	}
}

// MulAdd sets dst to a·b + c.
func MulAdd(dst []float64, a, b, c []float64) {
	for i := range dst {
		dst[i] = a[i]*b[i] + c[i]
	}
}

// Affine sets dst to x·scale + shift.
func Affine(dst []float64, x []float64, scale, shift float64) {
	for i := range dst {
		dst[i] = x[i]*scale + shift
	}
}

// AddScaled sets dst to a + scale·x.
func AddScaled(dst []float64, a []float64, scale float64, x []float64) {
	for i := range dst {
		dst[i] = a[i] + scale*x[i]
	}
}

// Fill sets dst to v.
func Fill(dst []float64, v float64) {
	for i := range dst {
		dst[i] = v
	}
}

// DivInto sets dst to numerator / x.
func DivInto(dst []float64, numerator float64, x []float64) {
	for i := range dst {
		dst[i] = numerator / x[i]
	}
}

// Select sets dst to a where cond is not 0, and b elsewhere.
func Select(dst []float64, cond, a, b []float64) {
	for i := range dst {
		dst[i] = pick(cond[i] != 0, a[i], b[i])
	}
}

// Less sets dst to 1 where a < b, and 0 elsewhere.
func Less(dst []float64, a, b []float64) {
	for i := range dst {
		dst[i] = pick(a[i] < b[i], 1, 0)
	}
}

// LogSumExp sets dst to log(exp(a) + exp(b)).
func LogSumExp(dst []float64, a, b []float64) {
	for i := range dst {
		dst[i] = logSumExp(a[i], b[i])
	}
}

// Square sets dst to x².
func Square(dst []float64, x []float64) {
	for i := range dst {
		dst[i] = x[i] * x[i]
	}
}

// Sqrt sets dst to √x.
func Sqrt(dst []float64, x []float64) {
	for i := range dst {
		dst[i] = math.Sqrt(x[i])
	}
}

// Abs sets dst to |x|.
func Abs(dst []float64, x []float64) {
	for i := range dst {
		dst[i] = math.Abs(x[i])
	}
}

// Exp sets dst to exp(x).
func Exp(dst []float64, x []float64) {
	for i := range dst {
		dst[i] = math.Exp(x[i])
	}
}

// Expm1 sets dst to exp(x) - 1.
func Expm1(dst []float64, x []float64) {
	for i := range dst {
		dst[i] = math.Expm1(x[i])
	}
}

// Log sets dst to log(x).
func Log(dst []float64, x []float64) {
	for i := range dst {
		dst[i] = math.Log(x[i])
	}
}

// Log1p sets dst to log(1 + x).
func Log1p(dst []float64, x []float64) {
	for i := range dst {
		dst[i] = math.Log1p(x[i])
	}
}

// InvLogit sets dst to 1 / (1 + exp(-x)).
func InvLogit(dst []float64, x []float64) {
	for i := range dst {
		dst[i] = invLogit(x[i])
	}
}

// Log1pExp sets dst to log(1 + exp(x)).
func Log1pExp(dst []float64, x []float64) {
	for i := range dst {
		dst[i] = log1pExp(x[i])
	}
}

// Tanh sets dst to tanh(x).
func Tanh(dst []float64, x []float64) {
	for i := range dst {
		dst[i] = math.Tanh(x[i])
	}
}

// Lgamma sets dst to log|Γ(x)|.
func Lgamma(dst []float64, x []float64) {
	for i := range dst {
		dst[i] = lgamma(x[i])
	}
}

// Digamma sets dst to the derivative of log Γ at x.
func Digamma(dst []float64, x []float64) {
	for i := range dst {
		dst[i] = mathext.Digamma(x[i])
	}
}

func pick(first bool, a, b float64) float64 {
	if first {
		return a
	}
	return b
}

func fmin(a, b float64) float64 { return pick(a < b || math.IsNaN(b), a, b) }
func fmax(a, b float64) float64 { return pick(a > b || math.IsNaN(b), a, b) }

// Kernels names the kernel set in use.
func Kernels() string { return "go" }

// Sum returns the sum of x.
func Sum(x []float64) (s float64) {
	for _, v := range x {
		s += v
	}
	return s
}

// Dot returns the sum of a·b over len(a) elements.
func Dot(a, b []float64) (s float64) {
	for i, v := range a {
		s += v * b[i]
	}
	return s
}

// SumLog returns the sum of log(x).
func SumLog(x []float64) (s float64) {
	for _, v := range x {
		s += math.Log(v)
	}
	return s
}

// SumLog1p returns the sum of log(1 + x).
func SumLog1p(x []float64) (s float64) {
	for _, v := range x {
		s += math.Log1p(v)
	}
	return s
}

// InRange reports whether every element is in [lo, hi]. NaN is not.
func InRange(x []float64, lo, hi float64) bool {
	for _, v := range x {
		if v < lo || v > hi || math.IsNaN(v) {
			return false
		}
	}
	return true
}

// Gather sets dst[i] to src[index[i]].
func Gather(dst, src []float64, index []int32) {
	for i := range dst {
		dst[i] = src[index[i]]
	}
}

// Combine sets dst to base + shift + Σ weights[j]·columns[j]. A nil base is 0.
func Combine(dst, base []float64, shift float64, columns [][]float64, weights []float64) {
	for i := range dst {
		s := shift
		if base != nil {
			s += base[i]
		}
		for j, column := range columns {
			s += weights[j] * column[i]
		}
		dst[i] = s
	}
}

// Dots sets dst[j] to the dot product of x and rows[j], over len(x) elements.
func Dots(dst []float64, rows [][]float64, x []float64) {
	for j := range dst {
		dst[j] = Dot(x, rows[j])
	}
}

// Sparse sets dst[i] to Σ weights[k]·src[index[k]] over starts[i] ≤ k < starts[i+1].
// Nil weights are all 1.
func Sparse(dst, src []float64, starts, index []int32, weights []float64) {
	for i := range dst {
		s := 0.0
		for k := starts[i]; k < starts[i+1]; k++ {
			if weights == nil {
				s += src[index[k]]
			} else {
				s += weights[k] * src[index[k]]
			}
		}
		dst[i] = s
	}
}

// MatMul sets the m×n matrix c to the product of a (m×k) and b (k×n), all
// row-major. c must not overlap a or b.
func MatMul(c, a, b []float64, m, k, n int) {
	for i := range m {
		row := c[i*n : (i+1)*n]
		clear(row)
		for j, v := range a[i*k : (i+1)*k] {
			AddScaled(row, row, v, b[j*n:])
		}
	}
}

func invLogit(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
func log1pExp(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }

func lgamma(x float64) float64 {
	v, _ := math.Lgamma(x)
	return v
}

func logSumExp(a, b float64) float64 {
	if a == b {
		return a + math.Ln2
	}
	return max(a, b) + log1pExp(-math.Abs(a-b))
}

// Stretch is a run of momenta along a trajectory: its first, its last and the sum of all.
type Stretch struct{ First, Last, Sum []float64 }

// UTurn sets sum to a.Sum + b.Sum, where b follows a, and reports whether the
// path turns back on itself: as a whole, or over either stretch extended by the
// nearest point of the other. sum may be a.Sum or b.Sum.
func UTurn(sum []float64, a, b *Stretch) bool {
	var dots [6]float64
	for i := range sum {
		whole, early, late := a.Sum[i]+b.Sum[i], a.Sum[i]+b.First[i], a.Last[i]+b.Sum[i]
		dots[0] += whole * a.First[i]
		dots[1] += whole * b.Last[i]
		dots[2] += early * a.First[i]
		dots[3] += early * b.First[i]
		dots[4] += late * a.Last[i]
		dots[5] += late * b.Last[i]
		sum[i] = whole
	}
	return !InRange(dots[:], math.SmallestNonzeroFloat64, math.Inf(1))
}
