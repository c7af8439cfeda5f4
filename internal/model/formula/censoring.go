package formula

import (
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/table"
)

// limits returns the lower and upper bound of cens(), and then of trunc(). Those left out are nil.
func (q *equation) limits() (limits []*expr) {
	for _, name := range []string{"cens", "trunc"} {
		limits = append(limits, q.addition(name, "lower", "lb"), q.addition(name, "upper", "ub"))
	}
	return limits
}

const censoringHint = "write cens(censored) for a column that is 1 where the true value is larger, or cens(lower = 0, upper = 12) for bounds"

// indicator returns the x of brms's cens(x, y2), or nil.
func (q *equation) indicator() *expr {
	x, limits := q.addition("cens", "x"), q.limits()
	hasBounds := limits[0] != nil || limits[1] != nil
	if hasBounds && x != nil || x == nil && q.addition("cens", "y2") != nil {
		panic(source.Errorf(q.additions["cens"].span, "cens() takes either an indicator or named bounds").WithHint(censoringHint))
	}
	return x
}

// The codes of a censoring indicator, as in brms.
const (
	LeftCensored int8 = iota - 1
	NotCensored
	RightCensored
	IntervalCensored
)

// censoringWords are in the order of the codes. As in brms, their first letters are enough.
var censoringWords = []string{"left", "none", "right", "interval"}

// censored reads an indicator, and the upper ends of the intervals, in the rows that stay.
func (f *framer) censored(indicator, intervalEnd *expr, response *table.Column) (codes []int8, upper []float64) {
	if !slices.ContainsFunc(indicator.names(nil), func(name string) bool { return f.fitted.Column(name) != nil }) {
		panic(source.Errorf(indicator.span, "the first argument of cens() says which rows are censored, so it must be a column").WithHint(censoringHint))
	}
	c, upper := f.kept(f.variable(indicator).columns[0]), f.keptNumbers(intervalEnd)
	codes = make([]int8, c.Len())
	for i := range codes {
		if c.Missing(i) { // only in new rows
			continue
		}
		code, ok := censoringCode(c, i)
		if !ok {
			panic(source.Errorf(indicator.span, "%s is %s in row %d, but a censoring indicator is 0 or none, 1 or right, -1 or left, or 2 or interval",
				indicator, c.Cell(i), f.line(i)).WithHint(censoringHint))
		}
		codes[i] = code
		switch {
		case code != IntervalCensored || f.isNew():
		case upper == nil:
			panic(source.Errorf(indicator.span, "%s is %s in row %d, which means censored to an interval, but its upper end is not given", indicator, c.Cell(i), f.line(i)).
				WithHint("write cens(%[1]s, upper_end); if 1 means censored and 2 an event, write cens(%[1]s == 1)", indicator))
		case response.Kind == table.Number && !(response.Numbers[i] < upper[i] && upper[i] < math.Inf(1)):
			refuse(intervalEnd, "%s is %v in row %d, but an interval must end at a finite number above the response, %v", intervalEnd, upper[i], f.line(i), response.Numbers[i])
		}
	}
	return codes, upper
}

func censoringCode(c *table.Column, row int) (code int8, ok bool) {
	for i, word := range censoringWords {
		code = int8(i) + LeftCensored
		if c.Kind == table.Text && strings.HasPrefix(word, c.Cell(row)) || c.Cell(row) == table.FormatNumber(float64(code)) ||
			c.Kind == table.Logical && c.Numbers[row] == float64(code) {
			return code, true
		}
	}
	return 0, false
}

func (f *framer) bounds(lower, upper *expr) Bounds {
	b := Bounds{f.keptNumbers(lower), f.keptNumbers(upper)}
	for i := range min(len(b.Lower), len(b.Upper)) {
		if b.Lower[i] >= b.Upper[i] {
			refuse(lower, "the lower bound, %g, is not below the upper one, %g (row %d)", b.Lower[i], b.Upper[i], f.line(i))
		}
	}
	return b
}

// survival holds the arguments of the survival package's Surv(time, event) or Surv(start, stop, event).
type survival struct {
	start, stop, event *expr
	// side is how a row without the event is censored.
	side int8
}

// survival is all nil for another kind of response.
func (q *equation) survival() (s survival) {
	if !q.response.isCall("Surv") {
		return s
	}
	args := match(q.response, "time time2? event? type? origin!")
	s = survival{stop: args["time"], event: args["event"], side: RightCensored}
	switch {
	case args["time2"] != nil && s.event != nil:
		s.start, s.stop = s.stop, args["time2"]
	case args["time2"] != nil:
		s.event = args["time2"]
	}
	switch kind := args["type"]; {
	case kind == nil, kind.text == "right" && s.start == nil, kind.text == "counting" && s.start != nil:
	case kind.text == "left" && s.start == nil:
		s.side = LeftCensored
	default:
		panic(source.Errorf(kind.span, "Surv() does not take the type %s with these arguments", kind).
			WithHint("for intervals, write lower | cens(censored, upper), where censored is 2 or interval in those rows"))
	}
	if q.additions["cens"] != nil || s.start != nil && q.additions["trunc"] != nil {
		refuse(q.response, "Surv() says how the rows are censored and when they enter, so leave out cens() and trunc()")
	}
	return s
}

// events turns the event of Surv() into censoring codes. As in R, it is 0 and 1, FALSE and TRUE, or 1 and 2 if any is 2.
func (f *framer) events(s survival) []int8 {
	c := f.variable(s.event).columns[0]
	if c.Kind == table.Text {
		panic(source.Errorf(s.event.span, "%s is text (%s), so it is not known which value is the event", s.event, table.Quote(c.Levels)).
			WithHint("say which it is: %s == %q", s.event, c.Levels[len(c.Levels)-1]))
	}
	none := learn(f.evaluator, "no event in "+s.event.String(), func() float64 { return truth(slices.Contains(c.Numbers, 2)) })
	codes := make([]int8, len(f.rows))
	for i, x := range f.kept(c).Numbers {
		switch {
		case x == none:
			codes[i] = s.side
		case x != none+1 && !math.IsNaN(x): // missing only in new rows
			panic(source.Errorf(s.event.span, "%s is %g in row %d, but an event is coded as 0 and 1, or as 1 and 2 throughout", s.event, x, f.line(i)).
				WithHint("say which value is the event, as in %s == %g", s.event, none+1))
		}
	}
	return codes
}

// entry reads the start of Surv(start, stop, event).
func (f *framer) entry(s survival, stop *table.Column) []float64 {
	start := f.ifAvailable(s.start)
	times := f.keptNumbers(start)
	for i := 0; i < len(times) && stop != nil && stop.Kind == table.Number; i++ {
		if times[i] >= stop.Numbers[i] {
			panic(source.Errorf(start.span, "row %d starts at %g, which is not before its stop at %g", f.line(i), times[i], stop.Numbers[i]).
				WithHint("correct such rows, or leave them out with the subset %s < %s", start, s.stop))
		}
	}
	return times
}
