package diag

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
	"pgregory.net/rapid"
)

func (s Summary) fields() []float64 {
	return []float64{s.Mean, s.SD, s.Median, s.MAD, s.Q2_5, s.Q25, s.Q75, s.Q97_5, s.Rhat, s.ESSBulk, s.ESSTail, s.MCSEMean, s.MCSESD}
}

func expect(t *testing.T, what string, got, want []float64, tol float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(g, w float64) bool {
		return scalar.Same(g, w) || scalar.EqualWithinAbsOrRel(g, w, tol, tol)
	}) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func autoregressive(seed uint64, chains, draws int, phi float64) [][]float64 {
	rng := rand.New(rand.NewPCG(seed, 0))
	out := make([][]float64, chains)
	for c := range out {
		x := rng.NormFloat64()
		for range draws {
			x = phi*x + math.Sqrt(1-phi*phi)*rng.NormFloat64()
			out[c] = append(out[c], x)
		}
	}
	return out
}

// testdata/golden.json records the version of R's posterior that wrote it.
func TestMatchesPosterior(t *testing.T) {
	const tol = 1e-9 // same algorithm, so only rounding should differ
	content, err := os.ReadFile("testdata/golden.json")
	if err != nil {
		t.Fatal(err)
	}
	var golden struct {
		Cases []struct {
			Name                    string
			Chains                  [][]float64
			Summary, Quantiles, ACF []float64
		}
	}
	if err := json.Unmarshal(content, &golden); err != nil {
		t.Fatal(err)
	}
	for _, tc := range golden.Cases {
		t.Run(tc.Name, func(t *testing.T) {
			expect(t, "summary", Summarize(tc.Chains).fields(), tc.Summary, tol)
			expect(t, "quantile ESS", ESSQuantiles(tc.Chains, []float64{0.1, 0.5, 0.8}), tc.Quantiles, tol)
			expect(t, "lowest local ESS", ESSLocal(tc.Chains, 10)[:1], tc.Quantiles[:1], tol)
			expect(t, "autocorrelation", Autocorrelation(tc.Chains[0], 5), tc.ACF, tol)
			expect(t, "autocorrelation to the last lag", Autocorrelation(tc.Chains[0], 1000)[:6], tc.ACF, tol)
		})
	}
}

func TestDegenerateDraws(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	undefined := slices.Repeat([]float64{nan}, 13)
	for name, tc := range map[string]struct {
		chains [][]float64
		want   []float64
	}{
		"no chains": {nil, undefined},
		"no draws":  {[][]float64{{}, {}}, undefined},
		"NaN":       {[][]float64{{1, nan, 3}}, undefined},
		"one draw":  {[][]float64{{2}}, []float64{2, nan, 2, 0, 2, 2, 2, 2, nan, nan, nan, nan, nan}},
		"constant":  {[][]float64{slices.Repeat([]float64{0.1}, 99)}, []float64{0.1, 0, 0.1, 0, 0.1, 0.1, 0.1, 0.1, nan, nan, nan, nan, nan}},
		"infinite":  {[][]float64{{1, 2, 3, 4, inf}}, []float64{inf, nan, 3, madToSD, 1.1, 2, 4, inf, nan, nan, nan, nan, nan}},
	} {
		expect(t, name, Summarize(tc.chains).fields(), tc.want, 1e-15)
	}
}

func TestSummaryDoesNotDependOnTheUnit(t *testing.T) {
	want := Summarize(autoregressive(1, 4, 100, 0.5)).fields()
	for _, unit := range []float64{0x1p-600, 0x1p600} {
		chains := autoregressive(1, 4, 100, 0.5)
		for _, chain := range chains {
			for i := range chain {
				chain[i] *= unit
			}
		}
		got := Summarize(chains).fields()
		for _, i := range []int{0, 1, 2, 3, 4, 5, 6, 7, 11, 12} {
			got[i] /= unit
		}
		expect(t, "summary", got, want, 1e-12)
	}
}

func TestUnequalChainsAreCutOnlyForMixing(t *testing.T) {
	chains := autoregressive(2, 2, 100, 0)
	got := Summarize([][]float64{chains[0], chains[1][:60]}).fields()
	expect(t, "estimates", got[:8], Summarize([][]float64{slices.Concat(chains[0], chains[1][:60])}).fields()[:8], 0)
	expect(t, "mixing", got[8:], Summarize([][]float64{chains[0][:60], chains[1][:60]}).fields()[8:], 0)
}

func TestSortAndFoldAgreeWithComparisonSort(t *testing.T) {
	var w Workspace
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.OneOf(rapid.Float64Range(-1e300, 1e300), rapid.Float64Range(1e9, 1e9+1), rapid.Just(0.0))
		x := rapid.SliceOfN(value, rapid.IntRange(1, 200).Draw(t, "least"), 300).Draw(t, "x")
		if got := w.Sorted([][]float64{x}); !slices.Equal(got, slices.Sorted(slices.Values(x))) {
			t.Fatalf("sorted to %v", got)
		}
		centre := median(w.sorted)
		w.fold(centre)
		for i, at := range w.foldedOrder {
			if w.folded[i] != math.Abs(x[at]-centre) || x[w.order[i]] != w.sorted[i] {
				t.Fatalf("position %d has lost its draw", i)
			}
		}
		if !slices.IsSorted(w.folded) {
			t.Fatalf("folded to %v", w.folded)
		}
	})
}

func TestDrawsOfAnyShapeAreSorted(t *testing.T) {
	for name, shape := range map[string]func(float64) float64{
		"normal": func(z float64) float64 { return z }, "skewed": math.Exp, "whole": math.Round,
		"rounded":      func(z float64) float64 { return math.Round(100*z) / 100 },
		"offset":       func(z float64) float64 { return 1e9 + z*1e-5 },
		"subnormal":    func(z float64) float64 { return z * 1e-320 },
		"overflowing":  func(z float64) float64 { return z * 1e308 },
		"heavy-tailed": func(z float64) float64 { return 1 / z },
	} {
		x := autoregressive(1, 1, 4001, 0)[0]
		for i, z := range x {
			x[i] = shape(z)
		}
		if !slices.Equal(Sorted([][]float64{x}), slices.Sorted(slices.Values(x))) {
			t.Errorf("%s draws are out of order", name)
		}
	}
}

func TestRanksAverageTies(t *testing.T) {
	expect(t, "ranks", slices.Concat(Ranks([][]float64{{5, 1, 5}, {9, 0}})...), []float64{3.5, 2, 3.5, 5, 1}, 0)
}

func TestEBFMI(t *testing.T) {
	// The squared steps sum to 1+4+1 and the squared deviations to 5.
	expect(t, "E-BFMI", []float64{EBFMI([]float64{1, 2, 4, 3})}, []float64{1.2}, 1e-15)
}

func TestBandsHoldTheirLevel(t *testing.T) {
	const trials, level = 2000, 0.9
	rng := rand.New(rand.NewPCG(3, 0))
	uniform := func(n int) []float64 {
		x := make([]float64, n)
		for i := range x {
			x[i] = rng.Float64()
		}
		return x
	}
	small, large, ranked := ECDFBand(200, 50, level), ECDFBand(3000, 20, level), RankECDFBand(4, 100, 40, level)
	for name, inside := range map[string]func() bool{
		"small sample": func() bool { return small.Contains(uniform(200)) },
		"large sample": func() bool { return large.Contains(uniform(3000)) },
		"ranks": func() bool {
			return !slices.ContainsFunc(Ranks(slices.Collect(slices.Chunk(uniform(400), 100))), func(ranks []float64) bool {
				for i := range ranks {
					ranks[i] /= 400
				}
				return !ranked.Contains(ranks)
			})
		},
	} {
		rng = rand.New(rand.NewPCG(3, 0))
		share := 0.0
		for range trials {
			if inside() {
				share += 1.0 / trials
			}
		}
		// Three standard errors are 0.02, and counts are whole, which widens a band a little.
		if share < level-0.02 || share > level+0.03 {
			t.Errorf("%s: %.3f of the samples are inside, want %v", name, share, level)
		}
	}
}

func BenchmarkSummarize(b *testing.B) {
	for name, phi := range map[string]float64{"healthy": 0.2, "slow": 0.995} {
		// Many variables, so that the branch predictor cannot learn one.
		var variables [][][]float64
		for seed := range uint64(200) {
			variables = append(variables, autoregressive(seed, 4, 1000, phi))
		}
		b.Run(name, func(b *testing.B) {
			var w Workspace
			for i := 0; b.Loop(); i++ {
				w.Summarize(variables[i%len(variables)])
			}
		})
	}
}
