package table

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"
)

// builder collects one column. It holds numbers until it meets a word.
type builder struct {
	column  Column
	speller speller
	// index maps a cell as written to its level. It is nil while the column is numeric.
	index map[string]int32
	// spoiled means that a word came after numbers whose spelling was not kept,
	// so that the column must be read again as text.
	spoiled bool
	// literal means that the file marks missing values itself, so that NA is a word.
	literal bool
	// seen means that some cell has been more than plainly missing.
	seen         bool
	comma, point mark
}

// mark records how a column uses one decimal mark.
type mark struct {
	example string
	row     int
	// decimal means that in some cell the mark cannot be a thousands separator.
	decimal bool
}

func (m *mark) note(cell string, row int) {
	if m.example == "" {
		m.example, m.row = strings.Clone(cell), row
	}
	m.decimal = m.decimal || !groupedNumber().MatchString(cell)
}

func newBuilder(name string, capacity int, text bool) *builder {
	b := &builder{column: Column{Name: name, Kind: Number, Numbers: make([]float64, 0, capacity)}}
	if text {
		b.becomeText()
	}
	return b
}

func (b *builder) becomeText() {
	c := &b.column
	c.Codes = make([]int32, len(c.Numbers), cap(c.Numbers))
	for i := range c.Codes {
		c.Codes[i] = -1
	}
	c.Kind, c.Numbers, b.index = Text, nil, map[string]int32{}
}

// add appends a cell that has no space around it.
func (b *builder) add(cell string) {
	if b.spoiled {
		return
	}
	if b.index == nil {
		if x, ok := b.number(cell); ok {
			b.column.Numbers = append(b.column.Numbers, x)
			return
		}
		b.spoiled = b.seen
		if b.spoiled {
			return
		}
		b.becomeText()
	}
	code, ok := b.index[cell]
	if !ok {
		code = b.newLevel(strings.Clone(cell))
	}
	if code < 0 {
		b.speller.noValue(len(b.column.Codes), cell)
	}
	b.column.Codes = append(b.column.Codes, code)
}

func (b *builder) number(cell string) (float64, bool) {
	row := len(b.column.Numbers)
	n, regular := scanNumber(cell)
	if !regular && isMissing(cell) {
		b.speller.noValue(row, cell)
		return math.NaN(), true
	}
	if !regular {
		var ok bool
		n, ok = scanOddNumber(cell)
		if !ok {
			ok = isMissingNumber(cell)
			if ok {
				b.seen = true
				b.speller.noValue(row, cell)
			}
			return math.NaN(), ok
		}
	}
	b.seen = true
	if n.mark != 0 {
		m := &b.point
		if n.mark == ',' {
			m = &b.comma
		}
		if !m.decimal {
			m.note(cell, row)
			b.speller.comma = b.speller.comma || b.point.example == ""
		}
		regular = regular && (n.mark == ',') == b.speller.comma
	}
	if regular {
		b.speller.number(row, n.form, n.isShortest)
	} else {
		b.speller.verbatim(row, cell)
	}
	return n.value, true
}

func (b *builder) newLevel(cell string) int32 {
	level := Decode(cell)
	code, known := b.index[level]
	switch {
	case level == "" || isMissing(level) && !b.literal:
		code = -1
	case !known:
		code = int32(len(b.column.Levels))
		b.column.Levels = append(b.column.Levels, level)
	}
	b.index[cell], b.index[level] = code, code
	return code
}

// Decode returns a cell as composed UTF-8. Excel's plain CSV is Windows-1252.
func Decode(cell string) string {
	if !utf8.ValidString(cell) {
		cell, _ = charmap.Windows1252.NewDecoder().String(cell) // every byte has a character
	}
	return strings.TrimSpace(norm.NFC.String(cell))
}

// close ends the collecting, after which the column has its spelling and row numbers.
func (b *builder) close(l lines) {
	b.column.lines = l
	b.speller.attach(&b.column)
}

// finish settles the column's kind.
func (b *builder) finish(file marks) *Column {
	c := &b.column
	// A workbook has 007 or 1.10 only in a cell that is text, or is formatted as a code.
	if c.Kind == Number && file.separator == 0 && (c.spelling.odd != nil || c.spelling.forms != nil) {
		cs := c.cells()
		if surelyLabels(cs.present()) {
			return cs.verbatim()
		}
	}
	if c.Kind == Number {
		return b.settleNumbers(file)
	}
	logical := c.asLogical()
	if logical != nil {
		return logical
	}
	if mostlyDates(c) {
		dates, err := c.AsDate("")
		if err == nil {
			return dates
		}
		c.Problem = err.Error()
		return c.WithLevels(SortLevels(c.Levels))
	}
	numbers := c.asGrouped(file)
	if numbers != nil && !b.literal {
		return numbers
	}
	c.reading = file.shown
	if file.separator == ',' || file.separator == 0 {
		c.reading = cmp.Or(file.shown, DecimalPoint)
	}
	return c.asWords(true)
}

// asLogical returns a Text column of TRUE and FALSE as such, or else nil.
func (c *Column) asLogical() *Column {
	isWord := func(level string) bool {
		_, ok := parseLogical(level)
		return !ok && !isMissingNumber(level)
	}
	if slices.ContainsFunc(c.Levels, isWord) || slices.Equal(c.Levels, []string{"F"}) { // F alone is more likely a sex or a grade
		return nil
	}
	return c.cells().valued(Logical, func(x cell) float64 {
		value, _ := parseLogical(x.text)
		return value
	})
}

// asWords returns a Text column with sorted levels, and with what is doubtful about it.
func (c *Column) asWords(bounds bool) *Column {
	out := c.WithLevels(SortLevels(c.Levels))
	out.Problem, out.Warning = strayWord(c, bounds), lookalikes(c)
	return out
}
