package vec

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/special"
)

func addGo(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

func subGo(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] - b[i]
	}
}

func mulGo(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

func divGo(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] / b[i]
	}
}

func minimumGo(dst, a, b []float64) {
	for i := range dst {
		dst[i] = fmin(a[i], b[i])
	}
}

func maximumGo(dst, a, b []float64) {
	for i := range dst {
		dst[i] = fmax(a[i], b[i])
	}
}

func mulAddGo(dst, a, b, c []float64) {
	a, b, c = a[:len(dst)], b[:len(dst)], c[:len(dst)]
	for i := range dst {
		dst[i] = a[i]*b[i] + c[i]
	}
}

func affineGo(dst, x []float64, scale, shift float64) {
	x = x[:len(dst)]
	for i := range dst {
		dst[i] = x[i]*scale + shift
	}
}

func addScaledGo(dst, a []float64, scale float64, x []float64) {
	a, x = a[:len(dst)], x[:len(dst)]
	for i := range dst {
		dst[i] = a[i] + scale*x[i]
	}
}

func fillGo(dst []float64, v float64) {
	for i := range dst {
		dst[i] = v
	}
}

func chooseGo(dst, cond, a, b []float64) {
	for i := range dst {
		dst[i] = pick(cond[i] != 0, a[i], b[i])
	}
}

func lessGo(dst, a, b []float64) {
	for i := range dst {
		dst[i] = pick(a[i] < b[i], 1, 0)
	}
}

func lessEqualGo(dst, a, b []float64) {
	for i := range dst {
		dst[i] = pick(a[i] <= b[i], 1, 0)
	}
}

func equalGo(dst, a, b []float64) {
	for i := range dst {
		dst[i] = pick(a[i] == b[i], 1, 0)
	}
}

func signGo(dst, x []float64) {
	for i := range dst {
		dst[i] = pick(x[i] > 0, 1, 0) - pick(x[i] < 0, 1, 0)
	}
}

func oddsGo(dst, a, b []float64) {
	for i := range dst {
		dst[i] = special.Odds(a[i], b[i])
	}
}

func logSumExpGo(dst, a, b, odds []float64) {
	for i := range dst {
		dst[i] = special.LogSumExpGiven(a[i], b[i], odds[i])
	}
}

func shareGo(dst, a, b, odds []float64) {
	for i := range dst {
		dst[i] = special.Share(a[i], b[i], odds[i])
	}
}

func powGo(dst, a, b []float64) {
	for i := range dst {
		dst[i] = special.Pow(a[i], b[i])
	}
}

func sinGo(dst, x []float64) { applyGo(dst, x, math.Sin) }
func cosGo(dst, x []float64) { applyGo(dst, x, math.Cos) }

func squareGo(dst, x []float64) {
	x = x[:len(dst)]
	for i := range dst {
		dst[i] = x[i] * x[i]
	}
}

func sqrtGo(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Sqrt(x[i])
	}
}

func absGo(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Abs(x[i])
	}
}

func expGo(dst, x []float64) {
	for i := range dst {
		dst[i] = special.Exp(x[i])
	}
}

func expm1Go(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Expm1(x[i])
	}
}

func logGo(dst, x []float64) {
	for i := range dst {
		dst[i] = special.Log(x[i])
	}
}

func log1pGo(dst, x []float64) {
	for i := range dst {
		dst[i] = special.Log1p(x[i])
	}
}

func invLogitGo(dst, x []float64) {
	for i := range dst {
		dst[i] = special.InvLogit(x[i])
	}
}

func tanhGo(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Tanh(x[i])
	}
}

func lgammaGo(dst, x []float64) {
	for i := range dst {
		dst[i] = special.Lgamma(x[i])
	}
}

func digammaGo(dst, x []float64) {
	for i := range dst {
		dst[i] = special.Digamma(x[i])
	}
}

// pick chooses between integers, which takes no branch.
func pick(first bool, a, b float64) float64 {
	chosen, other := math.Float64bits(b), math.Float64bits(a)
	if first {
		chosen = other
	}
	return math.Float64frombits(chosen)
}

func fmin(a, b float64) float64 { return pick(a < b || math.IsNaN(b), a, b) }
func fmax(a, b float64) float64 { return pick(a > b || math.IsNaN(b), a, b) }
