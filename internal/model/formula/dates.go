package formula

import (
	"math"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/table"
)

// asDate drops the time of day, as R does. Without a format, numbers are days from the origin.
func (ev *evaluator) asDate(call *expr, args arguments) value {
	x, format := args["x"], ev.text(args["format"], "")
	v := ev.unchecked(x)
	c, origin := v.columns[0], 0.0
	switch {
	case c.Kind == table.Number && format == "":
		c = ev.vector(x).columns[0]
		if args["origin"] != nil {
			origin = asDates(args["origin"], ev.constant(args["origin"])).Numbers[0]
		}
	case v.constant:
		c = constantDates(x, c, format)
	default:
		fitted := learn(ev, call.String(), func() *table.Column { return columnDates(x, c, format) })
		if ev.isNew() {
			c = like(x, c, fitted)
		} else {
			c = fitted
		}
		ev.warn(c)
	}
	return vector(&table.Column{Kind: table.Date, Numbers: mapNumbers(c.Numbers, func(days float64) float64 { return math.Floor(origin + days) })}, v.constant)
}

func columnDates(e *expr, c *table.Column, format string) *table.Column {
	dates, err := c.AsDate(format)
	if err != nil {
		panic(source.Errorf(e.span, "%v", err).WithHint(`a formula can give the format too: as.Date(%s, format = "%%d/%%m/%%Y")`, e))
	}
	return dates
}

// constantDates reads the dates that a formula spells out, each of which must have one meaning.
func constantDates(e *expr, c *table.Column, format string) *table.Column {
	if c.Kind == table.Date {
		return c
	}
	days := make([]float64, c.Len())
	for i := range days {
		var ok bool
		days[i], ok = table.ParseDate(c.Cell(i), format)
		if !ok && !c.Missing(i) {
			panic(source.Errorf(e.span, "%q is not a date that can be read in only one way", c.Cell(i)).WithHint("write it as 2024-01-31"))
		}
	}
	return &table.Column{Kind: table.Date, Numbers: days}
}

// asDates reads text that is compared with a date as dates, as R does. Numbers are day numbers already.
func asDates(e *expr, c *table.Column) *table.Column {
	if c.Kind != table.Text {
		return c
	}
	return constantDates(e, c, "")
}

// arithmeticKind is Date for a date plus or minus a number of days. The difference of two dates is days.
func arithmeticKind(operator string, a, b value) table.Kind {
	first, second := measureKind(a) == table.Date, measureKind(b) == table.Date
	if first != second && (operator == "+" || operator == "-" && first) {
		return table.Date
	}
	return table.Number
}
