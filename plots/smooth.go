package plots

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/stats/diag"
)

// sample is finite values in ascending order.
type sample []float64

// sampleOf pools the finite values of its arguments.
func sampleOf(parts ...[]float64) sample { return intoSample(slices.Concat(parts...)) }

// intoSample is sampleOf in the memory of the values.
func intoSample(values []float64) sample {
	values = slices.DeleteFunc(values, func(v float64) bool { return !special.IsFinite(v) })
	diag.Sort(values)
	return values
}

func (s sample) quantile(p float64) float64 { return special.Quantile(s, p) }

func (s sample) mean() float64  { return stat.Mean(s, nil) }
func (s sample) width() float64 { return s[len(s)-1] - s[0] }

// interval returns the central interval that holds the given share.
func (s sample) interval(level float64) (lo, hi float64) {
	return s.quantile((1 - level) / 2), s.quantile((1 + level) / 2)
}

// constant reports whether the values differ by no more than rounding.
func (s sample) constant() bool {
	return len(s) > 0 && s[len(s)-1]-s[0] <= 1e-13*math.Abs(s[0])+1e-290
}

// below counts the values under x; atMost, those up to and including it.
func (s sample) below(x float64) int  { return sort.SearchFloat64s(s, x) }
func (s sample) atMost(x float64) int { return s.below(math.Nextafter(x, math.Inf(1))) }

// window returns the range worth drawing: all of it, unless a few far values
// would squeeze the rest into a sliver. It also counts what it leaves out.
func (s sample) window() (lo, hi float64, outside int) {
	lo, hi = s[0], s[len(s)-1]
	first, third := s.interval(0.5)
	fence := 5 * (third - first)
	if fence > 0 {
		low, high := s.interval(0.98)
		lo, hi = max(lo, min(low, first-fence)), min(hi, max(high, third+fence))
	}
	return lo, hi, s.below(lo) + len(s) - s.atMost(hi)
}

// whole reports whether every value is an integer.
func (s sample) whole() bool {
	return !slices.ContainsFunc(s, func(v float64) bool { return v != math.Floor(v) || math.Abs(v) > 1e9 })
}

// discrete reports whether the values are integers, few enough for one bar each.
func (s sample) discrete() bool {
	const mostBars = 60
	if len(s) == 0 || !s.whole() {
		return false
	}
	lo, hi, _ := s.window()
	return hi-lo < mostBars
}

// bandwidth is Silverman's rule, made wary of separate modes: their spread
// about each other says nothing of how wide each one is.
func (s sample) bandwidth() float64 {
	quarter := len(s) / 4
	narrowest := math.Inf(1)
	for i := 0; quarter >= 25 && i+quarter < len(s); i++ {
		narrowest = min(narrowest, s[i+quarter]-s[i])
	}
	first, third := s.interval(0.5)
	spread := math.Inf(1)
	// Each is a normal's standard deviation, but the last, which is twice it.
	for _, estimate := range []float64{stat.StdDev(s, nil), (third - first) / 1.349, narrowest / 0.319} {
		if estimate > 0 {
			spread = min(spread, estimate)
		}
	}
	if math.IsInf(spread, 1) {
		return 0
	}
	return spread * math.Pow(float64(len(s)), -0.2)
}

// curve is a function at ascending points.
type curve struct{ x, y []float64 }

// evenly returns n points from lo to hi.
func evenly(lo, hi float64, n int) []float64 { return floats.Span(make([]float64, n), lo, hi) }

// density estimates the density between lo and hi with a normal kernel. Mass
// that would spill over an end is reflected back, so a variable that is
// bounded there keeps its height and nothing is drawn where no value can be.
func (s sample) density(lo, hi float64) curve {
	const points = 192
	step := (hi - lo) / (points - 1)
	c := curve{evenly(lo, hi, points), make([]float64, points)}
	if len(s) == 0 || !(step > 0) || !special.IsFinite(step) {
		return c
	}
	// A grid mirrored about both its ends repeats with this period.
	const period = 2 * (points - 1)
	var mass [period]float64
	for _, v := range s[s.below(lo):s.atMost(hi)] {
		at := min((v-lo)/step, points-1)
		i := min(int(at), points-2)
		mass[i] += float64(i+1) - at
		mass[i+1] += at - float64(i)
	}
	mass[0], mass[points-1] = 2*mass[0], 2*mass[points-1]
	for i := 1; i < points-1; i++ {
		mass[period-i] = mass[i]
	}
	width := min(max(s.bandwidth()/step, 0.7), points/2)
	radius := int(4*width) + 1
	kernel := make([]float64, 2*radius+1)
	for k := range kernel {
		z := float64(k-radius) / width
		kernel[k] = math.Exp(-z * z / 2)
	}
	floats.Scale(1/(floats.Sum(kernel)*float64(len(s))), kernel)
	for i := range c.y {
		for k, weight := range kernel {
			c.y[i] += weight * mass[(i+k-radius+2*period)%period]
		}
		c.y[i] /= step
	}
	return c
}

// at interpolates the curve; it is 0 outside it.
func (c curve) at(x float64) float64 {
	i := sort.SearchFloat64s(c.x, x)
	switch {
	case i == len(c.x) || x < c.x[0]:
		return 0
	case c.x[i] == x:
		return c.y[i]
	}
	return c.y[i-1] + (c.y[i]-c.y[i-1])*(x-c.x[i-1])/(c.x[i]-c.x[i-1])
}

// between returns the part of the curve from lo to hi.
func (c curve) between(lo, hi float64) curve {
	part := curve{[]float64{lo}, []float64{c.at(lo)}}
	for i, x := range c.x {
		if x > lo && x < hi {
			part.x, part.y = append(part.x, x), append(part.y, c.y[i])
		}
	}
	return curve{append(part.x, hi), append(part.y, c.at(hi))}
}

// binEdges cuts the window into at most about the given number of bins.
// Integers get bins that each hold equally many of them.
func (s sample) binEdges(most int) []float64 {
	lo, hi, _ := s.window()
	bins := min(max(int(2*math.Cbrt(float64(len(s)))), 5), most)
	if !s.whole() {
		return evenly(lo, hi, bins+1)
	}
	lo, hi = math.Ceil(lo), math.Floor(hi)
	width := 1.0
	if !s.discrete() {
		width = math.Ceil((hi - lo + 1) / float64(bins))
	}
	bins = max(int(math.Ceil((hi-lo+1)/width)), 1)
	return evenly(lo-0.5, lo-0.5+width*float64(bins), bins+1)
}

// counts returns how many values fall in each bin; the last includes its upper edge.
func (s sample) counts(edges []float64) []float64 {
	counts := make([]float64, len(edges)-1)
	for i := range counts {
		end := s.below(edges[i+1])
		if i == len(counts)-1 {
			end = s.atMost(edges[i+1])
		}
		counts[i] = float64(end - s.below(edges[i]))
	}
	return counts
}

// shares is counts as shares of the sample.
func (s sample) shares(edges []float64) []float64 {
	counts := s.counts(edges)
	floats.Scale(1/float64(max(len(s), 1)), counts)
	return counts
}

// midpoints returns the middle of each bin.
func midpoints(edges []float64) []float64 {
	middles := make([]float64, len(edges)-1)
	for i := range middles {
		middles[i] = edges[i]/2 + edges[i+1]/2
	}
	return middles
}

// sequence returns first, first+1, and so on, n in all.
func sequence(first, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(first + i)
	}
	return values
}
