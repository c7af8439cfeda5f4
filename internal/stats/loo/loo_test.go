package loo

import (
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"
)

func compute(t testing.TB, logLik ...[][]float64) (*Result, error) {
	return Compute(len(logLik), func(visit func(int, [][]float64) error) (err error) {
		for i := 0; i < len(logLik) && err == nil; i++ {
			err = visit(i, logLik[i])
		}
		return err
	})
}

func expect(t *testing.T, what string, got, want []float64, tol float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, tol) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

// testdata/golden.json records the version of R's loo that wrote it.
func TestMatchesLoo(t *testing.T) {
	const tol = 1e-9 // same algorithm, so only rounding should differ
	content, err := os.ReadFile("testdata/golden.json")
	if err != nil {
		t.Fatal(err)
	}
	var golden struct {
		Cases []struct {
			Name                       string
			LogLik                     [][][]float64
			ElpdLoo, PLoo, K, ElpdWaic []float64
			SE                         float64
		}
	}
	if err := json.Unmarshal(content, &golden); err != nil {
		t.Fatal(err)
	}
	for _, tc := range golden.Cases {
		t.Run(tc.Name, func(t *testing.T) {
			r, err := compute(t, tc.LogLik...)
			if err != nil {
				t.Fatal(err)
			}
			expect(t, "elpd_loo", r.ElpdLoo, tc.ElpdLoo, tol)
			expect(t, "p_loo", r.PLoo, tc.PLoo, tol)
			expect(t, "k", r.ParetoK, tc.K, tol)
			expect(t, "elpd_waic", r.ElpdWaic, tc.ElpdWaic, tol)
			expect(t, "standard error", []float64{Total(r.ElpdLoo).SE}, []float64{tc.SE}, tol)

			weights, _ := new(Smoother).LeaveOut(tc.LogLik[3])
			terms := slices.Concat(tc.LogLik[3]...)
			for i, weight := range weights {
				terms[i] += math.Log(weight)
			}
			expect(t, "elpd from the weights", []float64{floats.LogSumExp(terms)}, tc.ElpdLoo[3:], tol)
		})
	}
}

func TestConstantObservationIsExact(t *testing.T) {
	r, err := compute(t, [][]float64{slices.Repeat([]float64{-2}, 100)})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "elpd and p", []float64{r.ElpdLoo[0], r.PLoo[0]}, []float64{-2, 0}, 1e-14)
	if len(r.Unreliable()) > 0 {
		t.Errorf("k = %v is flagged", r.ParetoK[0])
	}
}

func TestRefusesTheFirstNonFiniteObservation(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		_, err := compute(t, [][]float64{{1, 2}}, [][]float64{{1, 2}, {3, bad}}, [][]float64{{bad, 2}})
		if e, ok := errors.AsType[*NonFiniteError](err); !ok || e.Observation != 1 || e.Chain != 1 || e.Draw != 1 {
			t.Errorf("with %v: error %v", bad, err)
		}
	}
}

func TestSmoothRecoversTheTailShape(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	logRatios := make([]float64, 100_000)
	for _, want := range []float64{0.2, 0.9} {
		for i := range logRatios {
			logRatios[i] = want * rng.ExpFloat64()
		}
		// The tail has 949 ratios, so the standard error is about 0.05.
		if _, k := new(Smoother).Smooth(logRatios, 1); math.Abs(k-want) > 0.15 {
			t.Errorf("k = %v, want %v", k, want)
		}
	}
}

func TestCompare(t *testing.T) {
	// The first model alone explains three observations; the other two, one.
	standings, err := Compare([][]float64{{-900, -900, -900, 0}, {0, 0, 0, -900}, {-900, -900, -900, 0}})
	if err != nil {
		t.Fatal(err)
	}
	best, next := standings[0], standings[1]
	expect(t, "order", []float64{float64(best.Model), float64(next.Model)}, []float64{1, 0}, 0)
	expect(t, "difference", []float64{next.Difference.Value, next.Difference.SE}, []float64{-1800, 1800}, 1e-12)
	expect(t, "weights", []float64{best.StackingWeight, next.StackingWeight}, []float64{0.75, 0.125}, 1e-4)
	if _, err := Compare([][]float64{{1, 2}, {1}}); err == nil {
		t.Error("different numbers of observations were compared")
	}
}

// At the optimum, moving weight towards any model gains nothing.
func TestStackingIsOptimal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, spread := rapid.IntRange(1, 40).Draw(t, "n"), rapid.SampledFrom([]float64{0.01, 1, 2000}).Draw(t, "spread")
		elpd := rapid.SliceOfN(rapid.SliceOfN(rapid.Float64Range(-spread, 0), n, n), 1, 20).Draw(t, "elpd")
		s, weights := newStacking(elpd, nil), stack(elpd, nil)
		if floats.Min(weights) < 0 || math.Abs(floats.Sum(weights)-1) > 1e-12 {
			t.Fatalf("weights %v", weights)
		}
		s.loss(weights)
		for m, density := range s.densities {
			if gain := floats.Sum(floats.DivTo(s.shares[m], density, s.mixture))/float64(n) - 1; gain > 1e-6 {
				t.Fatalf("more of model %d gains %v", m, gain)
			}
		}
	})
}

func BenchmarkCompute(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 0))
	logLik := make([][][]float64, 500)
	for i := range logLik {
		y, draws := rng.NormFloat64(), make([]float64, 4000)
		for d := range draws {
			z := y - 0.1*rng.NormFloat64()
			draws[d] = -z * z / 2
		}
		logLik[i] = slices.Collect(slices.Chunk(draws, 1000))
	}
	for b.Loop() {
		if _, err := compute(b, logLik...); err != nil {
			b.Fatal(err)
		}
	}
}
