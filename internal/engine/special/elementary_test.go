package special

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func wide(x float64) *big.Float { return big.NewFloat(x).SetPrec(200) }

// wideExp sums the Taylor series of x/2²⁴ and squares that 24 times.
func wideExp(x *big.Float) *big.Float {
	small, sum := new(big.Float).SetMantExp(x, -24), wide(1)
	for k := 12.0; k > 0; k-- {
		sum.Mul(sum, small).Quo(sum, wide(k)).Add(sum, wide(1))
	}
	for range 24 {
		sum.Mul(sum, sum)
	}
	return sum
}

// wideLog takes a step of Newton's method from a guess that is nearly right.
func wideLog(x *big.Float, guess float64) *big.Float {
	ratio := wideExp(wide(-guess))
	return ratio.Mul(ratio, x).Sub(ratio, wide(1)).Add(ratio, wide(guess))
}

func TestElementaryFunctionsAreRightToTheLastPlace(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	check := func(name string, x, got float64, want *big.Float, ulps float64) {
		gap, _ := want.Quo(want.Sub(want, wide(got)), wide(math.Nextafter(math.Abs(got), math.Inf(1))-math.Abs(got))).Float64()
		if !(math.Abs(gap) <= ulps) {
			t.Fatalf("%s(%v) = %v is off by %.2f in the last place", name, x, got, gap)
		}
	}
	for i := range 6000 {
		x, ulps := (2*rng.Float64()-1)*[]float64{1e-9, 0.02, 1, 30, 700}[i%5], 0.52
		if i%50 == 0 {
			x, ulps = []float64{700 + 9.7*rng.Float64(), -700 - 45*rng.Float64()}[i/50%2], 2
		}
		check("Exp", x, Exp(x), wideExp(wide(x)), ulps)
		y := Exp(x) * (1 + 1e-12*rng.Float64())
		log := wideLog(wide(y), Log(y))
		power := 3 * rng.NormFloat64()
		if math.Abs(power*x) < 700 {
			check("Pow", y, Pow(y, power), wideExp(new(big.Float).Mul(log, wide(power))), 2+ulps)
		}
		check("Log", y, Log(y), log, 2.5)
		z := math.Expm1(x)
		if z > -1 && IsFinite(z) {
			check("Log1p", z, Log1p(z), wideLog(wide(0).Add(wide(z), wide(1)), Log1p(z)), 2.5)
		}
	}
}

func TestElementaryFunctionsAtTheEdges(t *testing.T) {
	same := func(a, b float64) bool {
		return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
	}
	edges := []float64{math.NaN(), math.Inf(-1), -1e300, -750, math.Copysign(0, -1), 0, 1, 1e300, math.Inf(1)}
	for _, x := range edges {
		if !same(Exp(x), math.Exp(x)) || !same(Log(x), math.Log(x)) || !same(Log1p(x), math.Log1p(x)) {
			t.Errorf("at %v: Exp %v, Log %v, Log1p %v", x, Exp(x), Log(x), Log1p(x))
		}
		for _, y := range append(edges, 2.5, -2.5) {
			if !same(Pow(x, y), math.Pow(x, y)) {
				t.Errorf("Pow(%v, %v) = %v", x, y, Pow(x, y))
			}
		}
	}
}
