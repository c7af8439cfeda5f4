package chart

import (
	"math"
	"strconv"
	"strings"
)

// Axis describes one direction of a panel. The zero value is a linear axis
// that spans the panel's marks.
type Axis struct {
	Label    string
	Min, Max float64 // fix the range, if Min < Max; marks are clipped to it
	Zero     bool    // the range includes 0
	Log      bool
	Integer  bool // ticks only at whole numbers
	Date     bool // values are days since 1970
	Hidden   bool // no line, ticks or grid, as for a density's height
	Quiet    bool // no tick labels, because a neighbour has them

	// Categories puts name i at position i, from the left or from the top.
	Categories []string
	Pitch      float64 // pixels per category on a vertical axis; 0 is the usual one

	Brush string // for scripts: what a range dragged on this axis selects by
}

// extent gathers the range of finite values.
type extent struct {
	lo, hi   float64
	positive bool // ignore values that a logarithmic axis cannot show
}

func (e *extent) include(values ...float64) {
	for _, v := range values {
		if v-v != 0 || (e.positive && v <= 0) {
			continue
		}
		if v < e.lo {
			e.lo = v
		}
		if v > e.hi {
			e.hi = v
		}
	}
}

func (a *Axis) newExtent() *extent {
	return &extent{lo: math.Inf(1), hi: math.Inf(-1), positive: a.Log}
}

// scale maps an axis's values to pixels. Lo and hi are after any logarithm.
type scale struct {
	*Axis
	lo, hi   float64
	from, to float64
}

// newScale chooses a range that is finite and wide enough to divide, whatever
// the marks hold. Every range of every figure is guarded here.
func newScale(a *Axis, e *extent) scale {
	const margin = 0.04
	largest := 1e300 // leaves room for margins and round steps
	if n := len(a.Categories); n > 0 && a.Min >= a.Max {
		return scale{Axis: a, lo: -0.5, hi: float64(n) - 0.5}
	}
	fixed := a.Min < a.Max
	if fixed {
		e = a.newExtent()
		e.include(a.Min, a.Max)
	} else if a.Zero {
		e.include(0)
	}
	lo, hi := e.lo, e.hi
	switch {
	case lo > hi:
		lo, hi = 0, 1
	case a.Log:
		lo, hi, largest = math.Log10(lo), math.Log10(hi), 270
	}
	lo, hi = min(max(lo, -largest), largest), min(max(hi, -largest), largest)
	size := max(math.Abs(lo), math.Abs(hi))
	switch {
	case size < 1e-290 && a.Zero:
		lo, hi = 0, 1
	case size < 1e-290, a.Log && hi-lo < 1e-9 && size < 1:
		lo, hi = -1, 1
	case hi-lo <= size*1e-14, a.Log && hi-lo < 1e-9:
		lo, hi = lo-size/10, hi+size/10
	case !fixed:
		pad := (hi - lo) * margin
		if !a.Zero || lo != 0 {
			lo -= pad
		}
		hi += pad
	}
	return scale{Axis: a, lo: lo, hi: hi}
}

// pixel returns where v lies; NaN if it lies nowhere.
func (s *scale) pixel(v float64) float64 {
	if s.Log {
		v = math.Log10(v)
	}
	if v-v != 0 {
		return math.NaN()
	}
	// Far outside is as good as very far outside, and keeps clipping exact.
	share := (v - s.lo) / (s.hi - s.lo)
	if math.Abs(share) > 1e6 {
		share = math.Copysign(1e6, share)
	}
	return s.from + share*(s.to-s.from)
}

func (s *scale) limits() (lo, hi float64) {
	if s.Log {
		return math.Pow(10, s.lo), math.Pow(10, s.hi)
	}
	return s.lo, s.hi
}

type tick struct {
	value float64
	label string
}

// ticks returns round values whose labels do not touch. Room gives the pixels
// that a label takes along the axis; ease is the least pleasant spacing.
func (s *scale) ticks(room func(label string) float64, ease float64) []tick {
	if s.Hidden || len(s.Categories) > 0 {
		return nil
	}
	var best []tick
	for _, candidate := range s.tickCandidates() {
		spacing, needed := math.Inf(1), 0.0
		for i, t := range candidate {
			needed = max(needed, room(t.label))
			if i > 0 {
				spacing = min(spacing, math.Abs(s.pixel(t.value)-s.pixel(candidate[i-1].value)))
			}
		}
		if spacing < needed+4 || len(candidate) == 0 {
			continue
		}
		if len(candidate) < 2 && best != nil {
			break
		}
		if len(candidate) == 2 && best != nil && len(best) <= 5 {
			break // a little crowding reads better than a bare axis
		}
		if best = candidate; spacing >= max(ease, needed+12) && len(candidate) <= 9 {
			break
		}
	}
	return best
}

// tickCandidates lists sets of ticks from the finest to the coarsest.
func (s *scale) tickCandidates() [][]tick {
	lo, hi := s.limits()
	const calendarDays = 3e6 // about the year 10000
	if s.Date && !s.Log && max(-lo, hi) < calendarDays {
		return dateTicks(lo, hi)
	}
	var sets [][]tick
	if s.Log && s.hi-s.lo > 1 {
		if s.hi-s.lo < 4 {
			sets = append(sets, s.logTicks(1, 1, 2, 5), s.logTicks(1, 1, 3))
		}
		for _, stride := range []int{1, 2, 3, 5, 10, 20, 50, 100, 200} {
			sets = append(sets, s.logTicks(stride, 1))
		}
		return sets
	}
	finest := int(math.Floor(math.Log10((hi - lo) / 12)))
	if s.Integer {
		finest = max(finest, 0)
	}
	for exponent := finest; exponent < finest+3; exponent++ {
		for _, multiple := range []float64{1, 2, 5} {
			if step := multiple * math.Pow10(exponent); (hi-lo)/step < 25 {
				sets = append(sets, linearTicks(lo, hi, step, exponent))
			}
		}
	}
	return sets
}

func (s *scale) logTicks(stride int, multiples ...float64) []tick {
	var ticks []tick
	for exponent := int(math.Floor(s.lo)); float64(exponent) <= s.hi; exponent++ {
		for _, multiple := range multiples {
			v := multiple * math.Pow10(exponent)
			if at := math.Log10(v); exponent%stride == 0 && at >= s.lo && at <= s.hi {
				ticks = append(ticks, tick{v, tickLabel(v, exponent, v)})
			}
		}
	}
	return ticks
}

func linearTicks(lo, hi, step float64, exponent int) []tick {
	const slack = 1e-9 // keeps a tick that rounding put just outside
	first, last := math.Ceil(lo/step-slack), math.Floor(hi/step+slack)
	size := max(math.Abs(first), math.Abs(last)) * step
	var ticks []tick
	for i := range int(last-first) + 1 {
		v := (first + float64(i)) * step
		ticks = append(ticks, tick{v, tickLabel(v, exponent, size)})
	}
	return ticks
}

// tickLabel writes v down to its digit for 10^exponent. Size, the largest
// value on the axis, decides the notation, so that all its labels share one.
func tickLabel(v float64, exponent int, size float64) string {
	if v == 0 {
		return "0"
	}
	magnitude := func(x float64) int { return int(math.Floor(math.Log10(math.Abs(x)) + 1e-12)) }
	if m := magnitude(size); m >= -4 && (m < 6 || exponent < 3) {
		return typeset(strconv.FormatFloat(v, 'f', max(-exponent, 0), 64))
	}
	return typeset(strconv.FormatFloat(v, 'e', max(magnitude(v)-exponent, 0), 64))
}

var typesetter = strings.NewReplacer("+Inf", "∞", "Inf", "∞", "e+0", "e", "e+", "e", "e-0", "e−", "-", "−")

// typeset gives a formatted number a true minus sign and a short exponent.
func typeset(number string) string { return typesetter.Replace(number) }

// Fixed formats v for a label, with the given number of decimals.
func Fixed(v float64, decimals int) string {
	if math.Abs(v) <= math.Pow10(-decimals)/2 {
		v = 0 // not "−0.0"
	}
	return typeset(strconv.FormatFloat(v, 'f', decimals, 64))
}

// Number formats v for a label, to about the given number of significant digits.
func Number(v float64, digits int) string {
	if size := math.Abs(v); size >= math.Pow10(digits-1) && size < 1e7 {
		return typeset(strconv.FormatFloat(v, 'f', 0, 64))
	}
	return typeset(strconv.FormatFloat(v, 'g', digits, 64))
}
