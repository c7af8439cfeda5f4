package table

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// AsDate returns the column as dates, from the spelling of its cells. The format is that of
// [ParseDate], and "" lets the column show whether the day or the month comes first.
// The error names a row that is no date, or that could be either.
func (c *Column) AsDate(format string) (*Column, error) {
	switch {
	case c.Kind == Date && (format == "" || c.spelled() == nil):
		out := *c
		return &out, nil
	case format == "":
		return c.cells().dates("")
	case !isDateOrder(Kind(format)):
		if err := checkFormat(format); err != nil {
			return nil, err
		}
	}
	return c.cells().datesBy(format)
}

func (cs cells) datesBy(format string) (*Column, error) {
	var err error
	out := cs.valued(Date, func(x cell) float64 {
		days, ok := ParseDate(x.text, format)
		if !ok && isoDate(x.text) { // as a workbook or a date field gives it
			days, ok = ParseDate(x.text, "")
		}
		if !ok && isDateOrder(Kind(format)) && len(x.text) == len("20240131") {
			days, ok = strptime(x.text, compactFormats[Kind(format)])
		}
		if !ok && err == nil && x.hasValue() {
			err = fmt.Errorf("%s, which is not a date of the form %s", cs.holds(x), format)
		}
		return days
	})
	if err != nil {
		return nil, err
	}
	out.reading = Kind(format)
	return out, nil
}

var compactFormats = map[Kind]string{DayFirst: "%d%m%Y", MonthFirst: "%m%d%Y", YearFirst: "%Y%m%d"}

func isoDate(text string) bool {
	return len(text) >= len("2024-01-31") && text[4] == '-' && text[7] == '-'
}

// dates reads the cells in the one order that fits them all or, if several do, in the preferred one.
func (cs cells) dates(preferred Kind) (*Column, error) {
	present := cs.present()
	if len(present) == 0 || !slices.ContainsFunc(present, func(x cell) bool { return len(x.text) != len("20240131") || leading(x.text, isDigit) != x.text }) {
		return cs.datesBy(string(YearFirst))
	}
	written := make([]writtenDate, len(present))
	for i, x := range present {
		var ok bool
		written[i], ok = splitDate(x.text)
		if !ok {
			return nil, cs.noDate(x)
		}
	}
	orders := fittingOrders(written)
	if slices.Contains(orders, preferred) {
		orders = []Kind{preferred}
	}
	if len(orders) != 1 {
		return nil, cs.disorder(present, written, orders)
	}
	next := 0
	out := cs.valued(Date, func(x cell) float64 {
		if !x.hasValue() {
			return math.NaN()
		}
		days, _ := written[next].days(orders[0])
		next++
		return days
	})
	if slices.ContainsFunc(written, func(d writtenDate) bool { return d.order == "" && d.fields[0] != d.fields[1] }) {
		out.reading = orders[0]
	}
	i := slices.IndexFunc(written, func(d writtenDate) bool { return d.shortYear })
	if i >= 0 {
		out.Warning = fmt.Sprintf("column %s has years of two digits, which count from 1969 to 2068: %q is %s", out.Name, present[i].text, out.Cell(present[i].row))
	}
	return out, nil
}

func (cs cells) noDate(x cell) error {
	return fmt.Errorf("%s, which is not a date; correct it, or set the column's type", cs.holds(x))
}

// disorder explains why no order, or more than one, fits the dates.
func (cs cells) disorder(present []cell, written []writtenDate, orders []Kind) error {
	var only [2]*cell // the first that needs the day first, and the month
	for i, d := range written {
		if len(orders) > 1 {
			a, _ := d.days(orders[0])
			b, _ := d.days(orders[1])
			if a != b {
				return fmt.Errorf("%s, which could be %s or %s; set the column's type to %s or %s (the order of day, month and year), or write the year first",
					cs.holds(present[i]), FormatDate(a), FormatDate(b), orders[0], orders[1])
			}
			continue
		}
		_, dayFirst := d.days(DayFirst)
		_, monthFirst := d.days(MonthFirst)
		switch {
		case !dayFirst && !monthFirst:
			return cs.noDate(present[i])
		case !monthFirst && only[0] == nil:
			only[0] = &present[i]
		case !dayFirst && only[1] == nil:
			only[1] = &present[i]
		}
	}
	if only[0] == nil || only[1] == nil {
		return errors.New("the dates of column " + cs.column.Name + " are in no one order")
	}
	return fmt.Errorf("%s, with the day first, but row %d holds %q, with the month first; write them in one order",
		cs.holds(*only[0]), cs.column.Line(only[1].row), only[1].text)
}

func (c *Column) datesLike(fitted *Column) (*Column, error) {
	if fitted.reading != "" && !isDateOrder(fitted.reading) {
		return c.AsDate(string(fitted.reading))
	}
	if fitted.reading != "" {
		if out, err := c.AsDate(string(fitted.reading)); err == nil {
			return out, nil
		}
	}
	return c.AsDate("")
}

// mostlyDates reports whether more than half of the rows of a Text column spell dates.
func mostlyDates(c *Column) bool {
	const tried = 100 // levels, since a column of words is to cost little
	dates, total, seasons := 0, 0, true
	counts := c.Counts()
	for code, level := range c.Levels[:min(tried, len(c.Levels))] {
		if isMissingNumber(level) {
			continue
		}
		total += counts[code]
		if d, ok := splitDate(level); ok && len(fittingOrders([]writtenDate{d})) > 0 {
			dates += counts[code]
			seasons = seasons && level == fmt.Sprintf("%d-%02d", d.fields[0], (d.fields[0]+1)%100) // 2010-11
		}
	}
	return 2*dates > total && !seasons
}
