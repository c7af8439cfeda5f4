package chart

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

// ticker is a plot.Ticker that can take the axis's length and the labels' widths into account.
type ticker struct {
	*Axis
	vertical bool
}

// Ticks implements plot.Ticker for a plot that is drawn on its own, at a length that is not known.
func (t ticker) Ticks(lo, hi float64) []plot.Tick {
	axis := plot.Axis{Min: lo, Max: hi, Scale: plot.LinearScale{}}
	if t.Log {
		axis.Scale = logScale{}
	}
	return t.choose(t.candidates(lo, hi), &axis, 300*px)
}

// choose returns the finest candidate whose labels are comfortably apart on an axis of that length.
func (t ticker) choose(candidates [][]plot.Tick, axis *plot.Axis, length vg.Length) (best []plot.Tick) {
	comfortable, room := 56*px, tickType.width
	if t.vertical {
		comfortable, room = 28*px, func(string) vg.Length { return tickType.size }
	}
	if len(t.Categories) > 0 && len(candidates) > 0 {
		best, candidates = candidates[0], nil
	}
	for _, candidate := range candidates {
		spacing, needed := length, vg.Length(0)
		for i, tick := range candidate {
			needed = max(needed, room(tick.Label))
			if i > 0 {
				spacing = min(spacing, length*vg.Length(math.Abs(axis.Norm(tick.Value)-axis.Norm(candidate[i-1].Value))))
			}
		}
		if len(candidate) == 0 || len(candidate) > 1 && spacing < needed+4*px {
			continue
		}
		if best != nil && (len(candidate) < 2 || len(candidate) == 2 && len(best) <= 5) {
			break // a little crowding reads better than a bare axis
		}
		best = candidate
		if spacing >= max(comfortable, needed+12*px) && len(candidate) <= 9 {
			break
		}
	}
	best = slices.Clone(best)
	for i := 0; t.Quiet && i < len(best); i++ {
		best[i].Label = ""
	}
	return best
}

// candidates lists sets of ticks from the finest to the coarsest.
func (t ticker) candidates(lo, hi float64) (sets [][]plot.Tick) {
	const calendarDays = 3e6 // about the year 10000
	decades := math.Log10(hi) - math.Log10(lo)
	switch {
	case t.Hidden:
		return nil
	case len(t.Categories) > 0:
		names := make([]plot.Tick, len(t.Categories))
		for i, name := range t.Categories {
			names[i] = plot.Tick{Value: float64(i), Label: name}
		}
		return [][]plot.Tick{names}
	case t.Date && !t.Log && max(-lo, hi) < calendarDays:
		return dateTicks(lo, hi)
	case t.Log && decades > 0.6:
		if decades < 1.5 {
			sets = append(sets, logTicks(lo, hi, 1, 1, 1.5, 2, 3, 5, 7))
		}
		if decades < 4 {
			sets = append(sets, logTicks(lo, hi, 1, 1, 2, 5), logTicks(lo, hi, 1, 1, 3))
		}
		for _, every := range []int{1, 2, 3, 5, 10, 20, 50, 100, 200} {
			sets = append(sets, logTicks(lo, hi, every, 1))
		}
		return sets
	}
	finest := int(math.Floor(math.Log10((hi - lo) / 12)))
	if t.Integer {
		finest = max(finest, 0)
	}
	for exponent := finest; exponent < finest+3; exponent++ {
		for _, multiple := range []float64{1, 2, 5} {
			step := multiple * math.Pow10(exponent)
			if (hi-lo)/step < 13 {
				sets = append(sets, linearTicks(lo, hi, step, exponent))
			}
		}
	}
	return sets
}

// slack keeps a tick that rounding put just outside the range.
const slack = 1e-12

// logTicks marks the multiples of each power of ten whose exponent divides by every.
func logTicks(lo, hi float64, every int, multiples ...float64) (ticks []plot.Tick) {
	for exponent := int(math.Floor(math.Log10(lo))); math.Pow10(exponent) <= hi*(1+slack); exponent++ {
		for _, multiple := range multiples {
			v := multiple * math.Pow10(exponent)
			if exponent%every == 0 && v >= lo*(1-slack) && v <= hi*(1+slack) {
				ticks = append(ticks, plot.Tick{Value: v, Label: tickLabel(v, exponent-int(2*math.Mod(multiple, 1)), v)})
			}
		}
	}
	return ticks
}

func linearTicks(lo, hi, step float64, exponent int) (ticks []plot.Tick) {
	first, last := math.Ceil(lo/step-slack), math.Floor(hi/step+slack)
	size := max(math.Abs(first), math.Abs(last)) * step
	for i := range int(last-first) + 1 {
		v := (first + float64(i)) * step
		ticks = append(ticks, plot.Tick{Value: v, Label: tickLabel(v, exponent, size)})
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
	m := magnitude(size)
	if m >= -4 && (m < 6 || exponent < 3) {
		return strings.Replace(strconv.FormatFloat(v, 'f', max(-exponent, 0), 64), "-", "−", 1)
	}
	return typeset(strconv.FormatFloat(v, 'e', max(magnitude(v)-exponent, 0), 64))
}

var trueSigns = strings.NewReplacer("+Inf", "∞", "Inf", "∞", "e+0", "e", "e+", "e", "e-0", "e−", "-", "−")

// typeset gives a formatted number a true minus sign and a short exponent.
func typeset(number string) string { return trueSigns.Replace(number) }

// Fixed formats v for a label, with the given number of decimals.
func Fixed(v float64, decimals int) string {
	if math.Abs(v) <= math.Pow10(-decimals)/2 {
		v = 0 // not "−0.0"
	}
	return typeset(strconv.FormatFloat(v, 'f', decimals, 64))
}

// Number formats v for a label, to about the given number of significant digits.
func Number(v float64, digits int) string {
	if math.Abs(v) >= math.Pow10(digits-1) && math.Abs(v) < 1e7 {
		return typeset(strconv.FormatFloat(v, 'f', 0, 64))
	}
	return typeset(strconv.FormatFloat(v, 'g', digits, 64))
}
