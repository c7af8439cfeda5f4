package vec

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mixwell/mixwell/internal/engine/special"
)

// eachLevel runs f with every kernel set that this processor has.
func eachLevel[T interface{ Run(string, func(T)) bool }](t T, f func(T)) {
	defer func(was uint8) { level = was }(level)
	for l := range chooseLevel("") + 1 {
		level = l
		t.Run(Kernels(), f)
	}
}

type mapping func(dst, a, b, c []float64)

func unary(f func(dst, x []float64)) mapping { return func(dst, a, _, _ []float64) { f(dst, a) } }
func binary(f func(dst, a, b []float64)) mapping {
	return func(dst, a, b, _ []float64) { f(dst, a, b) }
}

// An element may be off from the plain version, which has errors of its
// own, by ulps units in the last place of its value or, where terms cancel, of floor.
var mappings = []struct {
	name  string
	f     mapping
	ulps  float64
	floor func(a, b, c float64) float64
}{
	{"Add", binary(Add), 0, nil},
	{"Sub", binary(Sub), 0, nil},
	{"Mul", binary(Mul), 0, nil},
	{"Div", binary(Div), 0, nil},
	{"Min", binary(Min), 0, nil},
	{"Max", binary(Max), 0, nil},
	{"Less", binary(Less), 0, nil},
	{"LessEqual", binary(LessEqual), 0, nil},
	{"Equal", binary(Equal), 0, nil},
	{"Sign", unary(Sign), 0, nil},
	{"Select", Select, 0, nil},
	{"MulAdd", MulAdd, 1, func(a, b, _ float64) float64 { return a * b }},
	{"Affine", func(dst, a, _, _ []float64) { Affine(dst, a, 0.3, 7) }, 1, func(_, _, _ float64) float64 { return 7 }},
	{"AddScaled", func(dst, a, b, _ []float64) { AddScaled(dst, a, 0.3, b) }, 1, func(_, b, _ float64) float64 { return b }},
	{"Fill", func(dst, _, _, _ []float64) { Fill(dst, 3) }, 0, nil},
	{"Square", unary(Square), 0, nil},
	{"Sqrt", unary(Sqrt), 0, nil},
	{"Abs", unary(Abs), 0, nil},
	{"Exp", unary(Exp), 2, nil},
	{"Expm1", unary(Expm1), 2, nil},
	{"Log", unary(Log), 1, nil},
	{"Log1p", unary(Log1p), 2, nil},
	{"InvLogit", unary(InvLogit), 4, nil},
	{"Pow", binary(Pow), 4, func(a, b, _ float64) float64 { return special.Pow(a, b) * (1 + min(math.Abs(b), 1e3)/4) }},
	{"Sin", unary(Sin), 3, func(a, _, _ float64) float64 { return a * 1e-15 }},
	{"Cos", unary(Cos), 3, func(a, _, _ float64) float64 { return a * 1e-15 }},
	{"Odds", binary(Odds), 2, nil},
	{"Share", givenOdds(Share), 4, nil},
	{"Log1mExp", unary(Log1mExp), 4, nil},
	{"Phi", unary(Phi), 8, squaredInTail(special.Phi)},
	{"LogPhi", unary(LogPhi), 10, squaredInTail(special.LogPhi)},
	{"LogPhiSlope", unary(LogPhiSlope), 8, squaredInTail(special.LogPhiSlope)},
	{"Tanh", unary(Tanh), 4, nil},
	{"LogSumExp", givenOdds(LogSumExp), 3, func(_, _, _ float64) float64 { return 1 }},
	{"Lgamma", unary(Lgamma), 32, func(_, _, _ float64) float64 { return 2 }},
	{"Digamma", unary(Digamma), 24, func(_, _, _ float64) float64 { return 2 }},
}

func givenOdds(f mapping) mapping {
	var odds []float64
	return func(dst, a, b, _ []float64) {
		odds = append(odds[:0], dst...)
		Odds(odds, a, b)
		f(dst, a, b, odds)
	}
}

// squaredInTail allows for the rounding of x² within exp(-x²/2).
func squaredInTail(f func(float64) float64) func(x, _, _ float64) float64 {
	return func(x, _, _ float64) float64 { return math.Abs(f(x)) * min(x*x, 1500) }
}

var edges = []float64{
	0, 5e-324, 1e-310, 0x1p-1022, 1e-300, 1e-17, 1e-8, 0.5, math.Sqrt2 / 2, 1 - 0x1p-53, 1, 1 + 0x1p-52, math.Sqrt2, 1.5, 2, 2.5, 3,
	8.5, 10, 20, 37, 40, 708.5, 709.4, 709.7, 710, 740, 745, 746, 0x1p53, 1e300, math.MaxFloat64, math.Inf(1), math.NaN(),
}

// awkward mixes edge cases with numbers of every size and sign.
func awkward(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = []float64{
			edges[rng.IntN(len(edges))], 3 * rng.Float64(), 12 * rng.Float64(), 750 * rng.Float64(),
			math.Exp(10 * rng.NormFloat64()), math.Float64frombits(rng.Uint64()),
		}[rng.IntN(6)] * float64(1-2*rng.IntN(2))
	}
	return x
}

func normals(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	return x
}

func same(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

func TestElementwiseMatchesPlain(t *testing.T) {
	const n = 100000
	rng := rand.New(rand.NewPCG(1, 2))
	a, b, c := awkward(rng, n), awkward(rng, n), awkward(rng, n)
	got, want := make([]float64, n), make([]float64, n)
	for _, m := range mappings {
		eachLevel(t, func(t *testing.T) {
			if level == 0 {
				m.f(want, a, b, c)
				return
			}
			m.f(got, a, b, c)
			for i, w := range want {
				size := math.Abs(w)
				if m.floor != nil {
					size = max(size, math.Abs(m.floor(a[i], b[i], c[i])))
				}
				fused := m.name == "MulAdd" && same(got[i], math.FMA(a[i], b[i], c[i])) || m.name == "AddScaled" && got[i] == w
				near := got[i] != w && math.Abs(got[i]-w) <= m.ulps*(size-math.Nextafter(size, 0)) && !math.IsInf(w, 0)
				if !same(got[i], w) && !near && !fused {
					t.Fatalf("%s(%v, %v, %v) = %v, want %v", m.name, a[i], b[i], c[i], got[i], w)
				}
			}
		})
	}
}

func TestElementsIgnorePositionAndAliasing(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(3, 4))
		for _, m := range mappings {
			for n := range 75 {
				a, b, c := awkward(rng, n+1), awkward(rng, n), awkward(rng, n)
				got := slices.Clone(a)
				m.f(got[:n], got, b, c)
				want := slices.Clone(a)
				for i := range n {
					m.f(want[i:i+1], a[i:], b[i:], c[i:])
				}
				if !slices.EqualFunc(got, want, same) {
					t.Fatalf("%s of %v is %v in place, but %v one by one", m.name, a, got, want)
				}
			}
		}
	})
}

// math.Lgamma loses digits near 1.19, so these values come from mpmath 1.3.0.
func TestVectorLgammaKeepsRelativeAccuracy(t *testing.T) {
	cases := [][2]float64{
		{1e-09, 20.723265836369194},
		{0.3, 1.0957979948180756},
		{0.99999, 5.772238896093089e-06},
		{1.00001, -5.7720744027504825e-06},
		{1.192, -0.08302108807764003},
		{1.47, -0.121452498007656},
		{1.99999, -4.227811104241674e-06},
		{2.00001, 4.22787559764836e-06},
		{3.6, 1.3129233085764163},
		{8.49, 9.528472593626852},
		{8.5, 9.549267257300997},
		{100000.0, 1051287.7089736569},
	}
	eachLevel(t, func(t *testing.T) {
		for _, c := range cases {
			got := make([]float64, 1)
			Lgamma(got, c[:])
			if level > 0 && math.Abs(got[0]/c[1]-1) > 1e-15 {
				t.Errorf("Lgamma(%v) = %v, want %v", c[0], got[0], c[1])
			}
		}
	})
}

func TestWholePowersAreExact(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		for base := 2.0; base < 50; base++ {
			for power, want := 0.0, 1.0; want < 1e14; power, want = power+1, want*base {
				got := []float64{base}
				Pow(got, got, []float64{power})
				if got[0] != want {
					t.Fatalf("Pow(%v, %v) = %v", base, power, got[0])
				}
			}
		}
	})
}

func TestChooseLevel(t *testing.T) {
	sets := kernelSets()
	for i, name := range sets {
		if int(chooseLevel(name)) != i || int(chooseLevel("")) != len(sets)-1 {
			t.Errorf("MIXWELL_KERNELS=%s does not act as a ceiling", name)
		}
	}
}

func BenchmarkElementwise(b *testing.B) {
	for _, m := range mappings {
		for _, n := range []int{5, 1000} {
			b.Run(fmt.Sprint(m.name, "/", n), func(b *testing.B) {
				dst, x := make([]float64, n), normals(rand.New(rand.NewPCG(1, 1)), n)
				Exp(x, x)
				eachLevel(b, func(b *testing.B) {
					for b.Loop() {
						m.f(dst, x, x, x)
					}
				})
			})
		}
	}
}
