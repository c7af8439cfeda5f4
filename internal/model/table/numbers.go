package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/mixwell/mixwell/internal/base/lazy"
)

// marks is what a file shows of its decimal mark.
type marks struct {
	// shown is the mark that some cell has which cannot be a thousands separator, if there is just one.
	shown Kind
	// separator is that of the cells, or 0 in a file that stores numbers as such.
	separator rune
}

func findMarks(builders []*builder, separator rune) marks {
	comma, point := false, false
	for _, b := range builders {
		if b.index == nil {
			comma, point = comma || b.comma.decimal, point || b.point.decimal
		}
	}
	m := marks{separator: separator}
	if comma && !point {
		m.shown = DecimalComma
	} else if point && !comma {
		m.shown = DecimalPoint
	}
	return m
}

// settleNumbers decides whether the marks in a column of numbers such as 1.200 are decimal marks.
func (b *builder) settleNumbers(file marks) *Column {
	c, m, reading, other := &b.column, b.point, DecimalPoint, DecimalComma
	if b.comma.example != "" {
		m, reading, other = b.comma, DecimalComma, DecimalPoint
	}
	switch {
	case m.example == "":
		return c
	case b.comma.example != "" && b.point.example != "":
		c.Problem = fmt.Sprintf("column %s has both %q (row %d) and %q (row %d); %s",
			c.Name, b.comma.example, c.Line(b.comma.row), b.point.example, c.Line(b.point.row), chooseMark)
		return c
	case m.decimal, reading == DecimalPoint && file.shown != DecimalComma && (file.separator == ',' || file.separator == 0):
		c.reading = reading
		return c
	}
	// Every mark has three digits after it. What writes 1.200 for 1.2 would not write 950 without decimals.
	var whole, someZero, someOther bool
	cs := c.cells()
	for _, x := range cs.present() {
		marked, zero := strings.ContainsAny(x.text, ".,"), strings.HasSuffix(x.text, "0")
		whole = whole || !marked && math.Abs(x.value) >= 10
		someZero, someOther = someZero || marked && zero, someOther || marked && !zero
	}
	usual := reading == DecimalComma && file.separator == ';' || reading == DecimalPoint && file.separator != ';' && someOther
	switch {
	case file.shown == other && whole:
		return cs.numbers(other)
	case file.shown == reading && (!whole || !someZero):
		c.reading = reading
	case file.shown != "" || whole || !usual:
		c.Problem = twoReadings(c, m.example, m.row)
	}
	return c
}

const chooseMark = "set the column's type to " + string(DecimalPoint) + " or " + string(DecimalComma) + ", or save the numbers without thousands separators"

func twoReadings(c *Column, example string, row int) string {
	return fmt.Sprintf("in row %d of column %s, the mark in %q could be a decimal mark or a thousands separator; %s", c.Line(row), c.Name, example, chooseMark)
}

var (
	// Digits come in threes, or as in India in twos before the last three.
	thousands = lazy.Regexp(`^[-+−]?[1-9]\d{0,2}(([.,'’\pZ])\d{3})+$|^[-+−]?[1-9]\d?(,\d\d)+,\d{3}$`)
	// A bound stands for a value below or above what could be measured.
	bound = lazy.Regexp(`(?i)^(<=?|>=?|≤|≥)\pZ*(-?[\d.,]*\d(e[-+]?\d+)?|lo[dq]|[lu]loq|m?dl)$`)
)

// parseGrouped reads a number with the given decimal mark, and perhaps thousands separators.
func parseGrouped(text string, reading Kind) (float64, bool) {
	mark, other := ".", ","
	if reading == DecimalComma {
		mark, other = other, mark
	}
	whole, fraction, marked := strings.Cut(text, mark)
	if strings.ContainsFunc(whole, isGrouping) && thousands().MatchString(whole) {
		whole = strings.Join(strings.FieldsFunc(whole, isGrouping), "")
	}
	if marked {
		fraction = "." + fraction
	}
	if strings.Contains(whole, other) {
		return math.NaN(), false
	}
	return ParseNumber(whole + fraction)
}

func isGrouping(r rune) bool { return strings.ContainsRune(".,'’", r) || unicode.IsSpace(r) }

// undecorated takes a currency or percent sign off a number, and reads an accountant's brackets as a minus.
func undecorated(text string) string {
	if !decoratedNumber().MatchString(text) {
		return text
	}
	if strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")") {
		text = "-" + text[1:len(text)-1]
	}
	isSign := func(r rune) bool { return r == '%' || unicode.Is(unicode.Sc, r) }
	return strings.TrimSpace(strings.Join(strings.FieldsFunc(text, isSign), ""))
}

// numbers reads the cells with a decimal mark. Those that are no numbers become missing.
func (cs cells) numbers(reading Kind) *Column {
	grouped := false
	out := cs.valued(Number, func(x cell) float64 {
		value, ok := parseGrouped(undecorated(x.text), reading)
		grouped = grouped || ok && math.Abs(value) >= 1000 && groupedNumber().MatchString(x.text)
		return value
	})
	out.reading, out.grouped = reading, grouped
	return out
}

// bestReading returns the decimal mark with which most cells are numbers, and the cells that
// are none. If either mark would do, it returns no mark and a cell for which that matters.
func bestReading(present []cell) (reading Kind, words []cell, doubtful *cell) {
	var notPoint, notComma []cell
	for i, x := range present {
		text := undecorated(x.text)
		a, point := parseGrouped(text, DecimalPoint)
		b, comma := parseGrouped(text, DecimalComma)
		if !point {
			notPoint = append(notPoint, x)
		}
		if !comma {
			notComma = append(notComma, x)
		}
		if doubtful == nil && (point != comma || point && a != b && !math.IsNaN(a)) {
			doubtful = &present[i]
		}
	}
	switch {
	case len(notComma) < len(notPoint):
		return DecimalComma, notComma, nil
	case len(notComma) == len(notPoint) && doubtful != nil:
		return "", notPoint, doubtful
	}
	return DecimalPoint, notPoint, nil
}

// asGrouped returns a Text column as numbers if its cells are such as 1,200,000 or 1 200,5, or else nil.
func (c *Column) asGrouped(file marks) *Column {
	for _, level := range c.Levels {
		if !isMissingNumber(level) && strings.ContainsFunc(level, func(r rune) bool { return !isDigit(r) && !isGrouping(r) && !strings.ContainsRune("-+−", r) }) {
			return nil
		}
	}
	cs := c.cells()
	present := cs.present()
	reading, words, _ := bestReading(present)
	reading = cmp.Or(reading, file.shown)
	if reading == "" || len(words) > 0 || !slices.ContainsFunc(present, func(x cell) bool { return !isNumeric(x.text) }) {
		return nil
	}
	out := cs.numbers(reading)
	out.grouped = true
	return out
}

// chosenNumbers returns the column as the numbers that a user says it holds, with the decimal
// mark if that is given. Words become missing, but a cell that could be two numbers is a Problem.
func (c *Column) chosenNumbers(reading Kind) *Column {
	if c.Kind == Logical || c.Kind == Date || c.Kind == Number && reading == Number && c.Problem == "" {
		return c.AsNumber()
	}
	cs := c.cells()
	present := cs.present()
	var problem string
	if reading == Number {
		var doubtful *cell
		reading, _, doubtful = bestReading(present)
		if doubtful != nil && c.Kind == Text && c.reading == DecimalPoint && !strings.Contains(doubtful.text, ",") {
			reading = DecimalPoint
		} else if doubtful != nil {
			problem = twoReadings(c, doubtful.text, doubtful.row)
		}
	}
	out := cs.numbers(reading)
	words := slices.DeleteFunc(present, func(x cell) bool { return !out.Missing(x.row) })
	for _, x := range words {
		switch {
		case problem != "":
		case bound().MatchString(x.text):
			problem = boundProblem(c, x.text, x.row)
		case decoratedNumber().MatchString(x.text):
			problem = cs.holds(x) + ", whose decimal mark is not that of the column; correct it"
		}
	}
	out.Problem = problem
	if len(words) > 0 {
		out.Warning = fmt.Sprintf("column %s is read as numbers, so words such as %.60q (row %d) are missing values", c.Name, words[0].text, c.Line(words[0].row))
	}
	return out
}

func boundProblem(c *Column, text string, row int) string {
	return fmt.Sprintf("row %d of column %s holds %q, which is a bound and not a number; write the bound as a number and mark it in another "+
		"column, which cens() takes for a response, or set the column's type to text", c.Line(row), c.Name, text)
}

// numbersLike reads new rows of a column of numbers. With words among them, it is Text with a Problem.
func (c *Column) numbersLike(fitted *Column) *Column {
	open := c.Problem != "" || c.reading == "" && fitted.grouped
	if c.Kind == Logical || c.Kind == Number && (!open || fitted.reading == "") {
		out := *c
		out.Kind = Number
		if c.Kind == Logical && fitted.wordsMissing {
			return c.cells().numbers(DecimalPoint)
		}
		return &out
	}
	cs := c.cells()
	reading, _, doubtful := bestReading(cs.present())
	out := cs.numbers(cmp.Or(reading, fitted.reading))
	if doubtful != nil && fitted.reading == "" {
		out.Problem = twoReadings(c, doubtful.text, doubtful.row)
	}
	for _, x := range cs.present() {
		if out.Missing(x.row) && (!fitted.wordsMissing || bound().MatchString(x.text)) {
			out = cs.matched(fitted)
			out.Problem = cs.holds(x) + ", but the fitted column holds numbers"
			break
		}
	}
	return out
}

// strayWord reports a text column that was most likely meant to be numeric.
func strayWord(c *Column, bounds bool) string {
	numeric, total, words, first, firstBound, plains := 0, 0, 0, -1, -1, 0
	for code, count := range c.Counts() {
		level := c.Levels[code]
		if isMissingNumber(level) {
			continue
		}
		total += count
		plain := isNumeric(level)
		isBound := bounds && !plain && strings.ContainsAny(level, "<>≤≥") && bound().MatchString(level)
		if plain || isBound || decoratedNumber().MatchString(level) {
			numeric += count
		}
		if isBound && firstBound < 0 {
			firstBound = code
		}
		if plain {
			plains++
			continue
		}
		words += count
		if first < 0 {
			first = code
		}
	}
	// Many different numbers are measurements, however often something else stands in for one.
	const manyNumbers = 10
	measured := bounds && plains >= manyNumbers && 4*plains >= 3*len(c.Levels)
	if first < 0 || 2*numeric < total && !measured || firstBound >= 0 && plains == 0 {
		return ""
	}
	if firstBound >= 0 {
		return boundProblem(c, c.Levels[firstBound], slices.Index(c.Codes, int32(firstBound)))
	}
	others := ""
	if words > 1 {
		others = fmt.Sprintf(" (%d cells are not plain numbers)", words)
	}
	return fmt.Sprintf("column %s looks numeric, but row %d holds %.60q%s; correct it, or set the column's type",
		c.Name, c.Line(slices.Index(c.Codes, int32(first))), c.Levels[first], others)
}
