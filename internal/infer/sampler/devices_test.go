package sampler

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/stats/diag"
)

// Costs of a run, for which less is better.

func gradientsPerESS(r run) float64 {
	return float64(r.Gradients) / diag.Summarize(r.draws[:1]).ESSBulk
}

func warmupGradients(r run) float64 { return float64(r.WarmupGradients) }

func divergences(r run) (count float64) {
	for _, t := range r.transitions {
		if t.Divergent && !t.Warmup {
			count++
		}
	}
	return count
}

// The scouts' tests are with the other tests of warm-up, and recentring's with package reparam.
func TestEachDevicePays(t *testing.T) {
	usual, short := Config{Warmup: 1000, Draws: 1000}, Config{Warmup: 200, Draws: 200}
	for _, tc := range []struct {
		name    string
		device  Devices
		density target
		config  Config
		cost    func(run) float64
		saving  float64 // the least factor
	}{
		{"timed trajectories", TimedTrajectories, skewed(20), usual, gradientsPerESS, 1.3},
		{"balanced steps", BalancedSteps, standardNormal(300), usual, gradientsPerESS, 1.5},
		{"mirroring", Mirroring, funnel(60, 0.5), usual, gradientsPerESS, 1.3},
		{"split steps", SplitSteps, banana(0.3), usual, divergences, 3},
		{"optimised start", OptimisedStart, poisson(), short, func(r run) float64 { return math.Abs(stat.Mean(r.draws[0], nil) - math.Log(400)) }, 10},
		{"resets", Resets, distantGroups(), short, gradientsPerESS, 1.5},
		{"short trajectories", ShortTrajectories, normal(4, 0.999999, constant(5), constant(1)), usual, warmupGradients, 1.2},
		{"low rank", LowRank, normal(10, 0.99, constant(0), constant(1)), usual, gradientsPerESS, 5},
		{"widening", Widening, skewed(20), usual, gradientsPerESS, 1.2},
		{"coasting", Coasting, standardNormal(30), usual, warmupGradients, 1.5},
		{"raised target", RaisedTarget, banana(0.3), Config{Warmup: 1000, Draws: 1000, Without: SplitSteps}, divergences, 2},
	} {
		t.Run(tc.name, func(t *testing.T) {
			mean := func(without Devices) float64 {
				costs := make([]float64, 8)
				for seed := range costs {
					config := tc.config
					config.Without |= without
					costs[seed] = tc.cost(sampleFrom(t, tc.density, uint64(seed), config))
				}
				return stat.Mean(costs, nil)
			}
			with, without := mean(0), mean(tc.device)
			if !(without > tc.saving*with) {
				t.Errorf("the cost is %.4g with it and %.4g without, which is not a saving of %g times", with, without, tc.saving)
			}
		})
	}
}
