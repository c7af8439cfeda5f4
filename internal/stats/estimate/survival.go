package estimate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// UsualTime is the median time of follow-up, to two digits.
func (m *Model) UsualTime() float64 {
	return min(significant(m.Times.Quantile(0.5).code, 2), m.Times.Quantile(1).code)
}

// restrictedMeans integrates each average survival curve from 0 to the limit. The Gauss–Legendre panels
// halve towards 0 until they pass the early times, since a curve may fall steeply there.
func (p *plan) restrictedMeans(ctx context.Context, scenarios []scenario) (averages, error) {
	const nodes, mostPanels = 6, 24
	var times, weights []float64
	early := p.model.Times.Quantile(0.05).code
	for hi, panel := p.RestrictedMean, 1; hi > 0; panel++ {
		lo := hi / 2
		if panel > 1 && hi <= early || panel == mostPanels {
			lo = 0
		}
		x, w := make([]float64, nodes), make([]float64, nodes)
		quad.Legendre{}.FixedLocations(x, w, lo, hi)
		times, weights, hi = append(times, x...), append(weights, w...), lo
	}
	curves, err := p.average(ctx, scenarios, p.survivalAt(times))
	curves.reduce(err, func(curve [][]float64) []float64 {
		area := make([]float64, p.model.Draws)
		vec.Combine(area, nil, 0, curve, weights)
		return area
	})
	return curves, err
}

// reduce replaces the outputs of each average by one, unless they could not be computed.
func (a averages) reduce(failure error, to func(outputs [][]float64) []float64) {
	for g := 0; failure == nil && g < len(a); g++ {
		for s, outputs := range a[g] {
			a[g][s] = [][]float64{to(outputs)}
		}
	}
}

// medians finds where each average survival curve crosses one half. A wide grid of times
// brackets all the crossings, and a fine one then spans just those. It is +Inf where
// the curve stays above one half for as long as the model describes it.
func (p *plan) medians(ctx context.Context, scenarios []scenario) (curves averages, err error) {
	last := p.model.Times.Quantile(1).code
	lo, hi := last/1e6, min(last*1e3, p.model.Horizon)
	for _, points := range []int{16, 28} {
		times := floats.LogSpan(make([]float64, points), lo, hi)
		times[points-1] = hi
		curves, err = p.average(ctx, scenarios, p.survivalAt(times))
		if err != nil {
			return nil, err
		}
		first, final := points-1, 1
		curves.reduce(nil, func(curve [][]float64) []float64 {
			medians := make([]float64, p.model.Draws)
			for draw := range medians {
				after := slices.IndexFunc(curve, func(at []float64) bool { return at[draw] <= 0.5 })
				if after < 0 {
					medians[draw], final = math.Inf(1), points-1
					continue
				}
				after = max(after, 1)
				first, final = min(first, after), max(final, after)
				medians[draw] = crossing(times[after-1], times[after], curve[after-1][draw], curve[after][draw])
			}
			return medians
		})
		lo, hi = times[first-1], times[max(final, first)]
	}
	for _, outputs := range slices.Concat(curves...) {
		sorted := slices.Sorted(slices.Values(outputs[0]))
		reached, _ := slices.BinarySearch(sorted, math.Inf(1))
		p.unreached = max(p.unreached, len(sorted)-reached)
		if reached > len(sorted)/2 {
			p.latestMedian = max(p.latestMedian, sorted[len(sorted)/2])
		}
	}
	return curves, nil
}

// tieUnreached takes two medians that are both not reached for equal, so that a few such draws do not leave
// their comparison undefined. More than one in a hundred could move the ends of an interval, and stay NaN.
func (p *plan) tieUnreached(compared []float64) {
	if floats.Count(math.IsNaN, compared) > len(compared)/100 {
		return
	}
	for i, x := range compared {
		if math.IsNaN(x) {
			compared[i] = p.Result.Scale.Null()
			p.warn("Where neither of two medians is reached, they count as equal.")
		}
	}
}

// crossing interpolates the log cumulative hazard in log time, in which a Weibull curve is straight.
func crossing(t0, t1, s0, s1 float64) float64 {
	logHazard := func(s float64) float64 { return math.Log(-math.Log(min(max(s, 1e-300), 1-1e-15))) }
	share := (logHazard(0.5) - logHazard(s0)) / (logHazard(s1) - logHazard(s0))
	return t0 * math.Pow(t1/t0, share)
}
