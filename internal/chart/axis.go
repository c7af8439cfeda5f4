package chart

import (
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"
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
	NoGrid   bool // categories without lines across them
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
		if (v < e.lo || v > e.hi) && v-v == 0 && (v > 0 || !e.positive) {
			e.lo, e.hi = min(e.lo, v), max(e.hi, v)
		}
	}
}

func (a *Axis) newExtent() *extent {
	return &extent{lo: math.Inf(1), hi: math.Inf(-1), positive: a.Log}
}

// apply sets up one of gonum's axes. A vertical one has no line: its grid does that work.
func (a *Axis) apply(to *plot.Axis, e *extent, theme Theme, vertical bool) {
	to.Min, to.Max = a.limits(e)
	to.Label.Text, to.Label.TextStyle, to.Label.Padding = a.Label, theme.text(labelType, draw.XCenter), 3*px
	to.Tick.Marker, to.Tick.Label = ticker{a, vertical}, theme.text(tickType, draw.XCenter)
	to.LineStyle = draw.LineStyle{Color: theme.ink(Style{Tone: Muted})}
	to.Tick.Label.YAlign, to.Padding = draw.YTop, 0
	categorical := len(a.Categories) > 0
	if categorical {
		to.Tick.Label.Font, to.Tick.Label.Color = labelType.font(), theme.ink(Style{})
	}
	switch {
	case a.Log:
		to.Scale = logScale{}
	case vertical && categorical:
		to.Scale = plot.InvertedScale{Normalizer: to.Scale}
	}
	switch {
	case a.Hidden || a.Quiet && (vertical || categorical):
	case vertical:
		to.Tick.Label.XAlign, to.Tick.Label.YAlign = draw.XRight, draw.YCenter
		to.Label.Padding, to.Padding = 0, 6*px
	case categorical:
		to.Padding = tickLength
	default:
		to.Width, to.Padding = 0.8*px, -0.4*px // the marks stand on the line
	}
	to.Tick.LineStyle, to.Tick.Length = to.LineStyle, tickLength
}

// logScale is plot.LogScale, but gives NaN where that panics.
type logScale struct{}

func (logScale) Normalize(lo, hi, v float64) float64 {
	if !(v > 0) {
		return math.NaN()
	}
	return plot.LogScale{}.Normalize(lo, hi, v)
}

// limits chooses a range that is finite and wide enough to divide, whatever
// the marks hold. Every range of every figure is guarded here.
func (a *Axis) limits(e *extent) (lo, hi float64) {
	const margin = 0.04
	largest := 1e300 // leaves room for margins and round steps
	fixed := a.Min < a.Max
	if len(a.Categories) > 0 && !fixed {
		return -0.5, float64(len(a.Categories)) - 0.5
	}
	if fixed {
		e = a.newExtent()
		e.include(a.Min, a.Max)
	} else if a.Zero {
		e.include(0)
	}
	lo, hi = e.lo, e.hi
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
	if a.Log {
		return math.Pow(10, lo), math.Pow(10, hi)
	}
	return lo, hi
}
