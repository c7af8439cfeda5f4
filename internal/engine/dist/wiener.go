package dist

import (
	"math"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/mixwell/mixwell/internal/engine/graph"
)

// wiener is the time at which a drifting Brownian motion first reaches the
// upper of two boundaries. Its last three parameters may be left out: they are
// the variation of drift, starting point and non-decision time between trials.
// Its tails add up to the probability of that boundary, not to 1.
var wiener = &Family{
	Name: "wiener", Support: graph.Positive,
	Params: []Param{
		{"boundary separation", graph.PositiveFinite}, {"non-decision time", graph.NonNegativeFinite},
		{"starting point", graph.Probability}, {"drift", graph.Finite},
		{"variation of the drift", graph.NonNegativeFinite}, {"variation of the starting point", graph.Probability},
		{"variation of the non-decision time", graph.NonNegativeFinite},
	},
	density: func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real) {
		logDensity, _ := averageTrials(b, y, p, trial.logDensity)
		s.Add(Any, 1, logDensity)
	},
	tail: func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
		if !upper {
			logP, _ := averageTrials(b, y, p, trial.logCDF)
			return logP
		}
		logP, started := averageTrials(b, y, p, trial.logCCDF)
		return b.If(b.Less(started, graph.One), func() graph.Real {
			reached, _ := averageTrials(b, y, p[:6], trial.logReach)
			return b.LogSumExp(logP, b.Add(b.Log1m(started), reached))
		}, func() graph.Real { return logP })
	},
}

// trial is one diffusion, seen from the boundary that it reaches and rescaled to a separation of 1.
type trial struct {
	b          *graph.Builder
	time       graph.Real // since the diffusion began
	distance   graph.Real // from the start to the boundary
	drift      graph.Real // away from the boundary
	variance   graph.Real // of the drift
	separation graph.Real
}

// averageTrials returns the log of the mean of exp(f) over starting points and
// non-decision times, and the share of the trials that have had time to end by y.
func averageTrials(b *graph.Builder, y graph.Real, params []graph.Real, f func(trial) graph.Real) (logMean, started graph.Real) {
	var p [7]graph.Real
	copy(p[:], params)
	alpha, elapsed, bias, biasRange, timeRange := p[0], b.Sub(y, p[1]), p[2], p[5], p[6]
	b.Check(elapsed, graph.Positive, "wiener", "variate minus non-decision time")
	b.Require(between(b, b.Scale(0.5, biasRange), bias, b.Sub(graph.One, b.Scale(0.5, biasRange))),
		"wiener", "the starting point varies beyond a boundary")

	times, logWeights, started := []graph.Real{elapsed}, []graph.Real{graph.Zero}, graph.One
	if timeRange != graph.Zero {
		nearest := b.Mul(alpha, b.Sub(graph.One, b.Add(bias, b.Scale(0.5, biasRange))))
		times, logWeights, started = spreadTimes(b, elapsed, timeRange, nearest)
	}
	starts := biasRule
	if biasRange == graph.Zero {
		starts = pointRule
	}
	var terms []graph.Real
	for i, time := range times {
		for j, x := range starts.nodes {
			value := f(trial{
				b: b, time: b.Div(time, b.Square(alpha)), distance: b.Sub(graph.One, b.Add(bias, b.Scale(x, biasRange))),
				drift: b.Neg(b.Mul(p[3], alpha)), variance: squareTimes(b, p[4], alpha), separation: alpha,
			})
			terms = append(terms, b.Add(value, b.Shift(logWeights[i], math.Log(starts.weights[j]))))
		}
	}
	return b.LogSumExpAll(terms), started
}

// spreadTimes returns a rule for the mean over durations up to width shorter
// than elapsed, and the share of them that it covers. It leaves out those too
// short to travel the distance, and is even in log time, where the early peak is wide.
func spreadTimes(b *graph.Builder, elapsed, width, distance graph.Real) (times, logWeights []graph.Real, share graph.Real) {
	const negligible = 50 // a drop in the exponent -distance²/(2·time)
	shortest := b.Inv(b.Add(b.Inv(elapsed), b.Div(graph.Const(2*negligible), b.Shift(b.Square(distance), 1e-12))))
	covered := b.Sub(elapsed, shortest)
	share = b.Div(covered, b.Max(covered, width))
	span := b.Log(b.Div(b.Max(b.Sub(elapsed, width), shortest), elapsed))
	for i, x := range timeRule.nodes {
		times = append(times, b.Mul(elapsed, b.Exp(b.Scale(x, span))))
		logWeights = append(logWeights, b.Shift(b.Scale(x, span), math.Log(timeRule.weights[i])))
	}
	scale := b.Sub(b.Log(share), b.LogSumExpAll(logWeights))
	for i, w := range logWeights {
		logWeights[i] = b.Add(w, scale)
	}
	return times, logWeights, share
}

// squareTimes returns (x·y)², as a known 0 if x is one.
func squareTimes(b *graph.Builder, x, y graph.Real) graph.Real {
	if x == graph.Zero {
		return x
	}
	return b.Square(b.Mul(x, y))
}

type rule struct{ nodes, weights []float64 }

func newRule(kind quad.FixedLocationer, n int, low, high float64) rule {
	r := rule{make([]float64, n), make([]float64, n)}
	kind.FixedLocations(r.nodes, r.weights, low, high)
	return r
}

var (
	pointRule = rule{[]float64{0}, []float64{1}}
	timeRule  = newRule(quad.Legendre{}, 32, 0, 1)
	biasRule  = newRule(quad.Legendre{}, 8, -0.5, 0.5)
	driftRule = newRule(quad.Hermite{}, 12, math.Inf(-1), math.Inf(1))
)

// spread is the factor by which variation of the drift widens the variance of the position.
func (t trial) spread() graph.Real { return t.b.Shift(t.b.Mul(t.variance, t.time), 1) }

// logTilt returns the log of the mean over drifts v of exp(-v·distance - v²·time/2).
func (t trial) logTilt() graph.Real {
	b := t.b
	exponent := b.Sub(b.Mul(t.variance, b.Square(t.distance)), b.Mul(t.drift, b.Add(b.Scale(2, t.distance), b.Mul(t.drift, t.time))))
	return b.Scale(0.5, b.Sub(b.Div(exponent, t.spread()), b.Log(t.spread())))
}

// logLateSeries returns the log of the sum over k of weight(k)·kπ·sin(kπ·distance)·exp(-k²π²·time/2).
func (t trial) logLateSeries(terms int, weight func(kPi float64) graph.Real) graph.Real {
	b, sum := t.b, graph.Zero
	for k := 1; k <= terms; k++ {
		kPi := float64(k) * math.Pi
		wave := b.Mul(b.Apply(Sin, b.Scale(kPi, t.distance)), b.Exp(b.Scale((math.Pi*math.Pi-kPi*kPi)/2, t.time)))
		sum = b.Add(sum, b.Mul(wave, b.Scale(kPi, weight(kPi))))
	}
	return b.Sub(b.Log(sum), b.Scale(math.Pi*math.Pi/2, t.time))
}

// logDensity uses the two series of Navarro and Fuss (2009), each where a few terms give full precision.
func (t trial) logDensity() graph.Real {
	b := t.b
	driftless := b.If(b.Less(t.time, graph.Const(0.5)), func() graph.Real {
		sum, inverse := t.distance, b.Inv(t.time)
		for _, k := range []float64{-1, 1, -2, 2, -3, 3} {
			decay := b.Exp(b.Mul(b.Scale(-2*k, b.Shift(t.distance, k)), inverse))
			sum = b.Add(sum, b.Mul(b.Shift(t.distance, 2*k), decay))
		}
		return b.Add(b.Sub(b.Log(sum), b.Scale(1.5, b.Log(t.time))), logStdNormal(b, b.Div(t.distance, b.Sqrt(t.time))))
	}, func() graph.Real { return t.logLateSeries(4, func(float64) graph.Real { return graph.One }) })
	return b.Sub(b.Add(driftless, t.logTilt()), b.Scale(2, b.Log(t.separation)))
}

// settled is the time by which all but a share of 1e-17 of the trials have ended.
var settled = graph.Const(8)

// logCDF sums over the start's mirror images (Blurton, Kesselmeier and Gondan 2017).
func (t trial) logCDF() graph.Real {
	b := t.b
	t.time = b.Min(t.time, settled)
	width := b.Sqrt(b.Mul(t.time, t.spread()))
	// crossing is the log mean over drifts v of exp(c·v)·Phi(-(image + sign·v·time)/√time).
	crossing := func(image graph.Real, sign float64) graph.Real {
		c := b.Sub(b.Scale(sign, image), t.distance)
		shift := b.Mul(c, t.variance)
		position := b.Add(image, b.Mul(b.Scale(sign, t.time), b.Add(t.drift, shift)))
		return b.Add(b.Mul(c, b.Add(t.drift, b.Scale(0.5, shift))), b.LogPhi(b.Neg(b.Div(position, width))))
	}
	var logTerms, signs []graph.Real
	for k := 0.0; k < 24; k += 2 {
		even, odd := b.Shift(t.distance, k), b.Sub(graph.Const(k+2), t.distance)
		logTerms = append(logTerms, crossing(even, 1), crossing(even, -1), crossing(odd, 1), crossing(odd, -1))
		signs = append(signs, graph.One, graph.One, graph.Int(-1), graph.Int(-1))
	}
	shift, terms := b.ShiftedExp(logTerms)
	return b.Add(shift, b.Log(b.Dot(signs, terms)))
}

// logReach returns the log probability of ever reaching the boundary.
func (t trial) logReach() graph.Real {
	t.time = settled
	return t.logCDF()
}

func (t trial) logCCDF() graph.Real {
	b := t.b
	// Among trials that last this long, the drift is normal with this mean and variance.
	mean, variance := b.Div(b.Sub(t.drift, b.Mul(t.variance, t.distance)), t.spread()), b.Div(t.variance, t.spread())
	drifts, deviation := pointRule, graph.Zero
	if t.variance != graph.Zero {
		drifts, deviation = driftRule, b.Sqrt(b.Scale(2, b.Max(variance, graph.Const(1e-300))))
	}
	inverseRate := func(kPi float64) graph.Real {
		sum, total := graph.Zero, 0.0
		for i, x := range drifts.nodes {
			sum = b.Add(sum, b.Div(graph.Const(2*drifts.weights[i]), b.Shift(b.Square(b.Add(mean, b.Scale(x, deviation))), kPi*kPi)))
			total += drifts.weights[i]
		}
		return b.Scale(1/total, sum)
	}
	return b.If(b.And(b.Less(graph.Const(0.15), t.time), b.Less(variance, graph.One)),
		func() graph.Real { return b.Add(t.logLateSeries(8, inverseRate), t.logTilt()) },
		func() graph.Real { return b.LogDiffExp(t.logReach(), t.logCDF()) })
}
