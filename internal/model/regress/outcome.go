package regress

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/dist"
	"github.com/mixwell/mixwell/internal/engine/graph"
)

// open marks the side of an interval that has no bound.
var open = graph.NaN

// interval holds the values above low, up to and including high.
type interval struct{ low, high graph.Real }

// outcome is the distribution of one row's response in one draw, as graph operations.
type outcome struct {
	*Model
	b *graph.Builder
	point
	// recorded holds the values that are not truncated, and exact those that are not censored.
	recorded, exact interval
}

func (o outcome) distribution() *dist.Family { return dist.Lookup(o.Family.distribution) }

func (o outcome) args() []graph.Real {
	o.point.mean = links[o.Link].inverse(o.b, o.eta)
	return o.Family.arguments(o.b, o.point)
}

func (o outcome) ordinal() dist.Ordinal {
	if o.Link == "probit" {
		return dist.OrderedProbit
	}
	return dist.OrderedLogistic
}

func (o outcome) logDensity(y graph.Real) graph.Real {
	if o.Family == ordinal {
		s := dist.NewSummands(o.b, dist.Normalized)
		s.AddOrdinal(ordinal.Name, o.ordinal(), 1, []graph.Real{y}, []graph.Real{o.eta}, [][]graph.Real{o.point.cutpoints})
		return s.Total()
	}
	family, args := o.distribution(), []graph.Real{y}
	if o.usesDirect() {
		o.point.mean = o.eta
		family, args = dist.Lookup(o.Family.direct), append(args, o.Family.arguments(o.b, o.point)...)
	} else {
		args = append(args, o.args()...)
	}
	return family.LogDensity(o.b, dist.Normalized, 1, singles(args)...)
}

func (o outcome) logTail(args []graph.Real, y graph.Real, upper bool) graph.Real {
	return o.distribution().LogTail(o.b, upper, 1, singles(slices.Insert(slices.Clone(args), 0, y))...)
}

// logProbability is the log of the chance of an interval under the given arguments.
func (o outcome) logProbability(args []graph.Real, i interval) graph.Real {
	switch {
	case i.low == open && i.high == open:
		return graph.Zero
	case i.low == open:
		return o.logTail(args, i.high, false)
	case i.high == open:
		return o.logTail(args, i.low, true)
	}
	// The difference is taken in the tail that keeps its digits.
	belowLow := o.logTail(args, i.low, false)
	return o.b.Select(o.b.Less(belowLow, graph.Const(-math.Ln2)),
		o.b.LogDiffExp(o.logTail(args, i.high, false), belowLow),
		o.b.LogDiffExp(o.logTail(args, i.low, true), o.logTail(args, i.high, true)))
}

func (o outcome) logRecorded() graph.Real {
	if o.recorded == (interval{open, open}) {
		return graph.Zero
	}
	return o.logProbability(o.args(), o.recorded)
}

// censored returns the values that are recorded at the lower (-1) or upper (1) bound. For betweenBounds, exact holds them.
func (o outcome) censored(side int) interval {
	if side == betweenBounds {
		return o.exact
	}
	if side < 0 {
		return interval{o.recorded.low, o.exact.low}
	}
	return interval{o.exact.high, o.recorded.high}
}

// logLikelihood is that of y, or of a row that is censored on the given side.
func (o outcome) logLikelihood(y graph.Real, side int) graph.Real {
	if side != 0 {
		return o.b.Sub(o.logProbability(o.args(), o.censored(side)), o.logRecorded())
	}
	return o.b.Sub(o.logDensity(y), o.logRecorded())
}

// draw ignores censoring and truncation.
func (o outcome) draw() graph.Real {
	if o.Family == ordinal {
		return o.ordinal().Rand(o.b, ordinal.Name, o.eta, o.point.cutpoints)
	}
	return o.distribution().Rand(o.b, 1, singles(o.args())...)[0]
}

// latentMean ignores censoring and truncation.
func (o outcome) latentMean() graph.Real {
	b := o.b
	mean := links[o.Link].inverse(b, o.eta)
	switch o.Family {
	case binomial:
		return b.Mul(o.trials, mean)
	case lognormal:
		return b.Exp(b.Add(mean, b.Scale(0.5, b.Square(o.point.scale))))
	case ordinal:
		values := o.CategoryValues()
		mean = graph.Const(values[0])
		for c, cutpoint := range o.point.cutpoints {
			mean = b.Add(mean, b.Scale(values[c+1]-values[c], links[o.Link].inverse(b, b.Sub(o.eta, cutpoint))))
		}
	}
	return mean
}

// expected is the mean of the response as it is recorded: censored and truncated.
func (o outcome) expected() graph.Real {
	b, inside := o.b, o.recorded
	if inside == (interval{open, open}) && o.exact == inside {
		return o.latentMean()
	}
	total := graph.Zero
	share := func(logP graph.Real) graph.Real { return b.Exp(b.Sub(logP, o.logRecorded())) }
	if o.exact.low != open {
		inside.low, total = o.exact.low, b.Mul(o.exact.low, share(o.logProbability(o.args(), o.censored(-1))))
	}
	if bound := o.exact.high; bound != open {
		if inside.high = bound; o.Discrete() {
			bound = b.Shift(bound, 1)
		}
		total = b.Add(total, b.Mul(bound, share(o.logProbability(o.args(), o.censored(1)))))
	}
	if o.Family.sizeBiased != nil {
		if o.Discrete() {
			inside = interval{o.lessOne(inside.low), o.lessOne(inside.high)}
		}
		return b.Add(total, b.Mul(o.latentMean(), share(o.logProbability(o.Family.sizeBiased(b, o.args()), inside))))
	}
	// For the normal and Student-t, (y - mean)·density(y) is the slope of -width(y)·density(y).
	edge := func(y graph.Real) graph.Real {
		if y == open {
			return graph.Zero
		}
		width := b.Square(o.point.scale)
		if nu := o.point.nu; o.Family == student {
			width = b.Div(b.Add(b.Mul(nu, width), b.Square(b.Sub(y, o.latentMean()))), b.Shift(nu, -1))
		}
		return b.Mul(width, share(o.logDensity(y)))
	}
	return b.Sum([]graph.Real{total, b.Mul(o.latentMean(), share(o.logProbability(o.args(), inside))), edge(inside.low), b.Neg(edge(inside.high))})
}

func (o outcome) lessOne(x graph.Real) graph.Real {
	if x == open {
		return open
	}
	return o.b.Shift(x, -1)
}

// drawRecorded draws within the bounds of truncation, with known parameters. Where
// rejection would be slow, it inverts the distribution function by bisection.
func (o outcome) drawRecorded() float64 {
	const tries = 20
	low, high := o.recorded.low.Float(), o.recorded.high.Float()
	for range tries {
		if y := o.draw().Float(); !(y <= low || y > high) {
			return y
		}
	}
	// Search outwards from the bound, over the part of the distribution that lies beyond a candidate.
	args, from, far, direction := o.args(), low, high, 1.0
	beyond := func(y float64) interval { return interval{graph.Const(y), o.recorded.high} }
	if o.recorded.low == open {
		from, far, direction = high, low, -1
		beyond = func(y float64) interval { return interval{open, graph.Const(y)} }
	}
	wanted := o.logRecorded().Float() - o.b.Env().Rand.ExpFloat64()
	isShort := func(y float64) bool {
		return y >= o.distribution().Support.Min-1 && (o.Discrete() || o.distribution().Support.Contains(y)) && o.logProbability(args, beyond(y)).Float() > wanted
	}
	for step := 1e-3 * max(math.Abs(from), 1); math.IsNaN(far); step *= 4 {
		if y := o.snap(from + direction*step); !isShort(y) {
			far = y
		}
	}
	for range 36 {
		middle := o.snap((from + far) / 2)
		if middle == from || middle == far {
			break
		}
		if isShort(middle) {
			from = middle
		} else {
			far = middle
		}
	}
	return max(from, far)
}

func (o outcome) snap(y float64) float64 {
	if o.Discrete() {
		return math.Floor(y)
	}
	return y
}
