package sampler

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"
)

// Stan's default windows end after 100, 150, 250, 450 and 950 iterations, so the
// final metric is the shrunken variance of the 500 draws before the last 50.
func TestPlainMetricIsStans(t *testing.T) {
	for _, tc := range []struct{ warmup, from, to int }{{1000, 450, 950}, {300, 150, 250}, {150, 75, 100}, {100, 15, 90}} {
		r := sampleFrom(t, normal(3, 0.9, constant(2), constant(3)), 1, Config{Warmup: tc.warmup, Draws: 4000, Plain: true})
		n := float64(tc.to - tc.from)
		want := stat.Variance(r.warmup[tc.from:tc.to], nil)*n/(n+5) + 1e-3*5/(n+5)
		if got := r.InverseMetric[0]; math.Abs(got/want-1) > 1e-10 || r.MetricRank != 0 || r.Duration != 0 {
			t.Errorf("warm-up %d: variance %g, want %g; rank %d, duration %g", tc.warmup, got, want, r.MetricRank, r.Duration)
		}
		if mean, sd := stat.MeanStdDev(r.draws[0], nil); math.Abs(mean-2) > 0.4 || math.Abs(sd-3) > 0.3 {
			t.Errorf("warm-up %d: mean %g and sd %g, want 2 and 3", tc.warmup, mean, sd)
		}
	}
}
