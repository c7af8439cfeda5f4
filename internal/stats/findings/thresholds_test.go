package findings

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// severity is that of the finding of a kind, or OK if there is none.
func (r Report) severity(kind Kind) Verdict {
	i := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Kind == kind })
	if i < 0 {
		return OK
	}
	return r.Findings[i].Severity
}

// solve returns the parameter between two bounds at which a rising measure has a value.
func solve(low, high, value float64, measure func(float64) float64) float64 {
	for range 20 {
		middle := (low + high) / 2
		if measure(middle) < value {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// The limits are spelt out as the manual has them, so that changing a constant fails the test.
func TestEachThresholdFromBothSides(t *testing.T) {
	series := func(phi float64) [][]float64 { return autoregressive(rand.New(rand.NewPCG(7, 0)), phi) }
	z := series(0)
	withRhat := func(rhat float64) table {
		shifted := func(by float64) [][]float64 {
			return fill(func(c, i int) float64 { return z[c][i] + by*indicator(c == 0) })
		}
		return table{"x": shifted(solve(0, 2, rhat, func(by float64) float64 { return diag.Summarize(shifted(by)).Rhat }))}
	}
	withESS := func(ess float64) table {
		lowest := func(phi float64) float64 {
			s := diag.Summarize(series(phi))
			return -min(s.ESSBulk, s.ESSTail)
		}
		return table{"x": series(solve(0.5, 0.999, -ess, lowest))}
	}
	withEBFMI := func(fraction float64) table {
		phi := solve(0, 0.99, -fraction, func(phi float64) float64 { return -diag.EBFMI(series(phi)[0]) })
		return table{"x": z, draws.Energy: {series(phi)[0], z[1], z[2], z[3]}}
	}
	marking := func(column string, count int, marked float64) table {
		return table{"x": z, column: fill(func(c, i int) float64 { return marked * indicator(c == 0 && i%20 == 0 && i/20 < count) })}
	}
	cut := func(n int) table { return table{"x": {z[0][:n], z[1][:n], z[2][:n], z[3][:n]}} }
	for name, tc := range map[string]struct {
		draws table
		kind  Kind
		want  Verdict
	}{
		"R-hat 1.009":            {withRhat(1.009), Rhat, OK},
		"R-hat 1.011":            {withRhat(1.011), Rhat, Warning},
		"R-hat 1.048":            {withRhat(1.048), Rhat, Warning},
		"R-hat 1.052":            {withRhat(1.052), Rhat, Failed},
		"ESS 410":                {withESS(410), ESS, OK},
		"ESS 390":                {withESS(390), ESS, Warning},
		"ESS 44":                 {withESS(44), ESS, Warning},
		"ESS 36":                 {withESS(36), ESS, Failed},
		"E-BFMI 0.31":            {withEBFMI(0.31), Energy, OK},
		"E-BFMI 0.29":            {withEBFMI(0.29), Energy, Warning},
		"no divergence":          {marking(draws.Divergent, 0, 1), Divergences, OK},
		"one divergence":         {marking(draws.Divergent, 1, 1), Divergences, Warning},
		"39 divergences of 4000": {marking(draws.Divergent, 39, 1), Divergences, Warning},
		"40 divergences of 4000": {marking(draws.Divergent, 40, 1), Divergences, Failed},
		"39 trees of depth 10":   {marking(draws.TreeDepth, 39, 10), TreeDepth, OK},
		"40 trees of depth 10":   {marking(draws.TreeDepth, 40, 10), TreeDepth, Warning},
		"40 trees of depth 9":    {marking(draws.TreeDepth, 40, 9), TreeDepth, OK},
		"chains of 11":           {cut(11), ESS, Failed},
	} {
		if got := tc.draws.examine(t).severity(tc.kind); got != tc.want {
			t.Errorf("%s: %s is %s, want %s", name, tc.kind, got, tc.want)
		}
	}
}

func TestAnApproximationFailsAboveItsParetoK(t *testing.T) {
	for k, want := range map[float64]Verdict{0.69: Warning, 0.71: Failed, math.NaN(): Warning} {
		if got := OfApproximation("pathfinder", k).Verdict; got != want {
			t.Errorf("k = %v gives %s, want %s", k, got, want)
		}
	}
}
