package sampler

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/infer/climb"
)

var defaults = Config{Warmup: 1000, Draws: 1000, Scout: true}

func unless(used bool, device Devices) Devices {
	if used {
		return 0
	}
	return device
}

// The share of draws below each decile has a standard error near 0.002 here. The
// large step size makes the weights within a trajectory matter.
func TestDrawsFollowTheTarget(t *testing.T) {
	logExponential := independent(2, func(x float64) (float64, float64) { return x - math.Exp(x), 1 - math.Exp(x) })
	cauchy := independent(2, func(x float64) (float64, float64) { return -math.Log1p(x * x), -2 * x / (1 + x*x) })
	halfNormal := independent(1, func(x float64) (float64, float64) { return math.Log(max(math.Copysign(1, x), 0)) - x*x/2, -x })
	for _, tc := range []struct {
		name      string
		density   target
		cdf       func(float64) float64
		tolerance float64
	}{
		{"normal", standardNormal(3), distuv.UnitNormal.CDF, 0.007},
		{"one dimension", standardNormal(1), distuv.UnitNormal.CDF, 0.007},
		{"dense", autoregression(5, 0.95), distuv.UnitNormal.CDF, 0.007},
		{"low rank", normal(40, 0.9, constant(0), constant(1)), distuv.UnitNormal.CDF, 0.007},
		{"skewed", logExponential, func(x float64) float64 { return -math.Expm1(-math.Exp(x)) }, 0.01},
		{"heavy tails", cauchy, func(x float64) float64 { return 0.5 + math.Atan(x)/math.Pi }, 0.02},
		{"rejections", halfNormal, func(x float64) float64 { return math.Erf(x / math.Sqrt2) }, 0.015},
		{"funnel", funnel(5, 1), distuv.UnitNormal.CDF, 0.015},
	} {
		t.Run(tc.name, func(t *testing.T) {
			draws := sampleFrom(t, tc.density, 1, Config{Warmup: 1000, Draws: 80000, AdaptDelta: 0.7}).draws[0]
			slices.Sort(draws)
			for _, p := range []float64{0.025, 0.1, 0.3, 0.5, 0.7, 0.9, 0.975} {
				if got := tc.cdf(draws[int(p*float64(len(draws)))]); math.Abs(got-p) > tc.tolerance {
					t.Errorf("the %g quantile of the draws is the target's %.4f quantile", p, got)
				}
			}
		})
	}
}

// Budgets are gradients per iteration, warm-up included, with a third to spare.
func TestWarmupWhitensNormals(t *testing.T) {
	spread := func(i int) float64 { return math.Pow(10, float64(i%13-6)) }
	for _, tc := range []struct {
		name        string
		dim         int
		rho         float64
		mean, scale func(int) float64
		budget      float64
		diagonal    bool
	}{
		{"standard", 10, 0, constant(0), constant(1), 8, true},
		{"scales from 1e-6 to 1e6", 13, 0, constant(0), spread, 8, true},
		{"far start", 10, 0, constant(1e6), constant(0.01), 8, true},
		{"nearly collinear", 4, 0.999999, constant(5), func(i int) float64 { return spread(i + 4) }, 8, false},
		{"one common factor", 300, 0.9, constant(0), spread, 22, false},
		{"10,000 dimensions", 10000, 0, constant(0), spread, 42, true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := sampleFrom(t, normal(tc.dim, tc.rho, tc.mean, tc.scale), 2, Config{Warmup: 500, Draws: 500})
			for i, draws := range r.draws {
				mean, sd := stat.MeanStdDev(draws, nil)
				if math.Abs(mean-tc.mean(i)) > 0.25*tc.scale(i) || math.Abs(sd/tc.scale(i)-1) > 0.25 {
					t.Errorf("coordinate %d has mean %g and sd %g, want %g and %g", i, mean, sd, tc.mean(i), tc.scale(i))
				}
				if ratio := math.Sqrt(r.InverseMetric[i]) / tc.scale(i); ratio < 0.5 || ratio > 2 {
					t.Errorf("the metric's scale %d is %g times the true one", i, ratio)
				}
			}
			if got := float64(r.Gradients) / 1000; got > tc.budget {
				t.Errorf("%.1f gradients per iteration, want at most %g", got, tc.budget)
			}
			if (r.MetricRank == 0) != tc.diagonal {
				t.Errorf("the metric has rank %d", r.MetricRank)
			}
		})
	}
}

// The weak correlations of all the others hide the sum of the coordinates from a window's few draws.
func TestAStiffSumIsFoundAmongThousands(t *testing.T) {
	const dim, stiffness = 3000, 30.0
	series := autoregression(dim, 0.1)
	r := sampleFrom(t, target{dim, func(x, grad []float64) (float64, error) {
		lp, err := series.Gradient(x, grad)
		sum := vec.Sum(x)
		vec.Affine(grad, grad, 1, -stiffness*sum/dim)
		return lp - stiffness*sum*sum/dim/2, err
	}}, 1, Config{Warmup: 500})
	if r.StepSize < 0.25 {
		t.Errorf("the step size is %g, with a metric of rank %d", r.StepSize, r.MetricRank)
	}
}

func TestExponentiallyBadStart(t *testing.T) {
	for seed := range uint64(20) {
		mean, sd := stat.MeanStdDev(sampleFrom(t, poisson(), seed, Config{Warmup: 150, Draws: 500}).draws[0], nil)
		if want := 1 / math.Sqrt(800); math.Abs(mean-math.Log(400)) > want/3 || math.Abs(sd/want-1) > 0.25 {
			t.Errorf("seed %d: the intercept has mean %g and sd %g", seed, mean, sd)
		}
	}
}

func TestScoutsLeaveOnlyNegligibleModes(t *testing.T) {
	for _, tc := range []struct {
		gap         float64
		scout, left bool
	}{{40, true, true}, {40, false, false}, {8, true, false}} {
		// Narrow peaks at -1 and at 1, of which the second is higher by gap.
		twin := independent(1, func(x float64) (float64, float64) {
			side := math.Copysign(1, x)
			return tc.gap*side/2 - 500*(x-side)*(x-side), -1000 * (x - side)
		})
		last := 0.0
		r, err := Run(t.Context(), twin, []float64{-1}, rand.New(rand.NewPCG(1, 1)), Config{Warmup: 200, Draws: 10, Scout: true, Without: unless(tc.scout, Scouts)},
			func(tr *Transition) error { last = tr.Position[0]; return nil })
		if err != nil || r.LeftLocalMode != tc.left || (last > 0) != tc.left {
			t.Errorf("%+v: the chain ended at %g, with %+v and error %v", tc, last, r, err)
		}
	}
}

// Beyond 2.5 the log density is noise that its gradient knows nothing of, like the
// logarithm of an ODE's solution that is below the tolerance.
func TestScoutsFreeAChainFromRoughGround(t *testing.T) {
	for _, tc := range []struct {
		downhill    float64 // 1 if the gradient there points the way out
		scout, left bool
	}{{1, true, false}, {-1, true, true}, {1, false, false}, {-1, false, false}} {
		rough := independent(1, func(x float64) (float64, float64) {
			if math.Abs(x) < 2.5 {
				return -8 * x * x, -16 * x
			}
			return -400 - 50*math.Abs(math.Sin(1e9*(x-3.4))), -tc.downhill * x
		})
		last := 0.0
		r, err := Run(t.Context(), rough, []float64{3.4}, rand.New(rand.NewPCG(1, 1)), Config{Warmup: 200, Draws: 10, Scout: true, Without: unless(tc.scout, Scouts)},
			func(tr *Transition) error { last = tr.Position[0]; return nil })
		if err != nil || r.LeftLocalMode != tc.left || (math.Abs(last) < 1) != tc.scout {
			t.Errorf("%+v: the chain ended at %g, with %+v and error %v", tc, last, r, err)
		}
	}
}

// Mirroring must keep the chi-squared law, and yet turn large energies into small.
func TestMomentaStayStandardNormal(t *testing.T) {
	const n = 100000
	rng := rand.New(rand.NewPCG(1, 1))
	for _, dim := range []int{5, 12, 40} {
		p, law := make([]float64, dim), distuv.ChiSquared{K: float64(dim)}
		before, after := make([]float64, n), make([]float64, n)
		for i := range n {
			previous := drawMomentum(p, 0, rng)
			drawMomentum(p, previous, rng)
			before[i], after[i] = law.CDF(2*previous), law.CDF(vec.Dot(p, p))
		}
		if r := stat.Correlation(before, after, nil); r > -0.8 {
			t.Errorf("in %d dimensions successive energies have rank correlation %.2f", dim, r)
		}
		slices.Sort(after)
		for i, got := range after {
			// Kolmogorov's bound, exceeded once in a thousand.
			if want := float64(i) / n; math.Abs(got-want) > 1.95/math.Sqrt(n) {
				t.Fatalf("in %d dimensions the %g quantile of the energies is the law's %g quantile", dim, want, got)
			}
		}
	}
}

// The density of a centred hierarchy has no bound, so an optimiser runs down its
// funnel and can stall there, with a steep gradient and tiny steps.
func TestAFunnelHasNoPeak(t *testing.T) {
	for _, tc := range []struct {
		density target
		x       []float64
		want    bool
	}{{funnel(4, 1000), []float64{-30, 0, 0, 0}, false}, {standardNormal(4), make([]float64, 4), true}} {
		c, err := climb.New(Finite(t.Context(), tc.density), tc.x)
		if err != nil {
			t.Fatal(err)
		}
		if vec.Fill(c.Variances, 1e-8); !c.Stationary() || isPeak(c) != tc.want {
			t.Errorf("at %v: stationary %t, peak %t", tc.x, c.Stationary(), isPeak(c))
		}
	}
}

func TestSlowArrivalsGetAWholeWarmup(t *testing.T) {
	for seed := range uint64(10) {
		r := sampleFrom(t, distantGroups(), seed, Config{Warmup: 200, Draws: 200})
		if mean, steps := stat.Mean(r.draws[0], nil), (r.Gradients-r.WarmupGradients)/200; math.Abs(mean-2501) > 4 || steps > 30 {
			t.Errorf("seed %d: the first group has mean %g, at %d steps a draw", seed, mean, steps)
		}
	}
}

// A low-rank metric spreads a NaN over a whole vector, padding included.
func TestAnOverflowLeavesNoTrace(t *testing.T) {
	overflowing := independent(20, func(x float64) (float64, float64) { return -x * x / 2, -x * math.Exp(max(x*x-100, 0)) })
	c, err := newChain(t.Context(), overflowing, make([]float64, 20), rand.New(rand.NewPCG(1, 1)))
	if err != nil {
		t.Fatal(err)
	}
	c.use(newMetric(c.integrator.scales, identity(1, c.width), []float64{2}))
	c.stepSize = 1000
	if err := c.findStepSize(); err != nil || c.stepSize < 0.1 {
		t.Errorf("found the step size %g, with error %v", c.stepSize, err)
	}
}

// The step is unstable wherever |x[0]| > 1, so many are split, and many of those
// could not be retraced. The standard errors are near 0.02 and 0.005.
func TestSplitAndBalancedStepsAreExact(t *testing.T) {
	for _, duration := range []float64{0, 4} {
		c, err := newChain(t.Context(), banana(0.5), make([]float64, 2), rand.New(rand.NewPCG(4, 1)))
		if err != nil {
			t.Fatal(err)
		}
		const n = 400000
		c.stepSize, c.duration, c.splits, c.devices, c.integrator.curvature = 0.45, duration, true, AllDevices, 3
		var along, across float64
		var tr Transition
		for range n {
			if err := c.transition(&tr, 10); err != nil {
				t.Fatal(err)
			}
			x, z := tr.Position[0], 2*(tr.Position[1]-tr.Position[0]*tr.Position[0])
			along, across = along+x*x/n, across+z*z/n
		}
		if math.Abs(along-1) > 0.08 || math.Abs(across-1) > 0.02 {
			t.Errorf("at the duration %g, two standard normals have variances %.3f and %.3f", duration, along, across)
		}
	}
}

func TestTrajectoriesSuitTheTarget(t *testing.T) {
	for name, tc := range map[string]struct {
		density     target
		least, most float64 // of the duration
	}{
		"normal": {standardNormal(10), usualDuration, 3},
		"curved": {banana(0.5), 3, longestDuration},
		"funnel": {funnel(30, 3), 0, 0},
		"jumps":  {independent(3, func(x float64) (float64, float64) { return math.Copysign(0.4, x) - x*x/2, -x }), 0, 0},
	} {
		suited := 0
		for seed := range uint64(10) {
			r := sampleFrom(t, tc.density, seed, Config{Warmup: 1000, Draws: 1})
			if r.Duration >= tc.least && r.Duration <= tc.most {
				suited++
			}
		}
		if suited < 8 {
			t.Errorf("%s: %d chains of 10 have a duration from %g to %g", name, suited, tc.least, tc.most)
		}
	}
}

func TestTransitionStatistics(t *testing.T) {
	const dim = 30
	for _, delta := range []float64{0.8, 0.95} {
		r := sampleFrom(t, standardNormal(dim), 3, Config{Warmup: 1000, Draws: 2000, AdaptDelta: delta, Without: TimedTrajectories | BalancedSteps})
		var accept, kinetic float64
		leapfrogs := 0
		for _, tr := range r.transitions[1000:] {
			if tr.Leapfrogs < 1<<tr.TreeDepth-1 || tr.Leapfrogs >= 2<<tr.TreeDepth || tr.Divergent || tr.StepSize != r.StepSize {
				t.Fatalf("inconsistent transition %+v", tr)
			}
			accept += tr.AcceptStat / 2000
			kinetic += (tr.Energy + tr.LogDensity) / 2000
			leapfrogs += tr.Leapfrogs
		}
		if math.Abs(accept-delta) > (1-delta)/2 {
			t.Errorf("mean acceptance statistic %.3f, want about %g", accept, delta)
		}
		if math.Abs(kinetic-dim/2) > 0.5 {
			t.Errorf("mean kinetic energy %.2f, want %d", kinetic, dim/2)
		}
		if want := r.Gradients - r.WarmupGradients; leapfrogs != want {
			t.Errorf("transitions report %d steps for %d gradients", leapfrogs, want)
		}
	}
}

func TestThinningKeepsTheSameChain(t *testing.T) {
	all := sampleFrom(t, funnel(3, 1), 4, Config{Warmup: 50, Draws: 10})
	thinned := sampleFrom(t, funnel(3, 1), 4, Config{Warmup: 50, Draws: 10, Thin: 4})
	x := all.draws[0]
	if want := []float64{x[0], x[4], x[8]}; !slices.Equal(thinned.draws[0], want) || len(thinned.transitions) != 13+3 {
		t.Errorf("%d transitions with draws %v, want 16 with %v", len(thinned.transitions), thinned.draws[0], want)
	}
}

func TestEveryWarmupLengthAndDimensionRuns(t *testing.T) {
	for warmup := range 60 {
		for dim := range 4 {
			if r := sampleFrom(t, standardNormal(dim), 5, Config{Warmup: warmup, Draws: 3, MaxDepth: 1 + warmup%10}); len(r.transitions) != warmup+3 {
				t.Fatalf("warm-up %d in %d dimensions gave %d transitions", warmup, dim, len(r.transitions))
			}
		}
	}
}

func TestFailures(t *testing.T) {
	calls := 0
	breaks := target{1, func(x, grad []float64) (float64, error) {
		if calls++; calls > 100 {
			return 0, errors.New("broken")
		}
		return standardNormal(1).Gradient(x, grad)
	}}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, tc := range []struct {
		ctx     context.Context
		density target
		config  Config
		want    string
	}{
		{t.Context(), breaks, defaults, "broken"},
		{cancelled, standardNormal(1), defaults, "canceled"},
		{t.Context(), independent(1, func(float64) (float64, float64) { return 0, 0 }), defaults, "improper"},
		{t.Context(), independent(1, func(float64) (float64, float64) { return 0, math.NaN() }), defaults, "gradient is not finite"},
		{t.Context(), standardNormal(2), defaults, "has 1 values"},
		{t.Context(), standardNormal(1), Config{AdaptDelta: math.NaN()}, "adapt delta"},
		{t.Context(), standardNormal(1), Config{MaxDepth: 64}, "max depth"},
		{t.Context(), standardNormal(1), Config{Thin: -1}, "thin"},
	} {
		_, err := Run(tc.ctx, tc.density, []float64{1}, rand.New(rand.NewPCG(1, 1)), tc.config, func(*Transition) error { return nil })
		if err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("got error %v, want one with %q", err, tc.want)
		}
	}
}

func TestStart(t *testing.T) {
	box := independent(50, func(x float64) (float64, float64) { return math.Log(max(0.1-math.Abs(x), 0)), 0 })
	rng := rand.New(rand.NewPCG(1, 1))
	if _, err := Start(t.Context(), box, rng, nil); err != nil {
		t.Errorf("narrower starts did not rescue the model: %v", err)
	}
	for given, tries := range map[int]int{1: wideTries + narrowTries, 50: 1} {
		_, err := Start(t.Context(), box, rng, func(x []float64) error {
			copy(x, slices.Repeat([]float64{5}, given))
			return nil
		})
		var failure *StartError
		if !errors.As(err, &failure) || failure.Tries != tries || failure.Position[0] != 5 || !errors.Is(err, rejection{}) {
			t.Errorf("with %d values given, got %v, want a failure after %d tries", given, err, tries)
		}
	}
}

func TestTransitionsDoNotAllocate(t *testing.T) {
	count := func(draws int) float64 {
		return testing.AllocsPerRun(1, func() {
			_, err := Run(t.Context(), autoregression(6, 0.9), make([]float64, 6), rand.New(rand.NewPCG(1, 1)),
				Config{Warmup: 200, Draws: draws}, func(*Transition) error { return nil })
			if err != nil {
				t.Fatal(err)
			}
		})
	}
	// Pools inside gonum make warm-up's own count vary a little.
	if extra := count(2010) - count(10); extra > 100 {
		t.Errorf("2000 more transitions made %g more allocations", extra)
	}
}

func BenchmarkChain(b *testing.B) {
	for _, dim := range []int{3, 10, 50, 200, 1000} {
		b.Run(strconv.Itoa(dim), func(b *testing.B) {
			d := autoregression(dim, 0.9)
			var r Result
			for b.Loop() {
				r, _ = Run(b.Context(), d, make([]float64, dim), rand.New(rand.NewPCG(1, 1)), defaults, func(*Transition) error { return nil })
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*r.Gradients), "ns/gradient")
			b.ReportMetric(float64(r.Gradients), "gradients")
			b.ReportMetric(float64(r.MetricRank), "rank")
		})
	}
}
