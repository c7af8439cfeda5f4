package table

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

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
		if b.spoiled = b.seen; b.spoiled {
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
		if n, ok = scanOddNumber(cell); !ok {
			if ok = isMissingNumber(cell); ok {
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
	level := norm.NFC.String(cell)
	code, known := b.index[level]
	switch {
	case isMissing(cell):
		code = -1
	case !known:
		code = int32(len(b.column.Levels))
		b.column.Levels = append(b.column.Levels, level)
	}
	b.index[cell], b.index[level] = code, code
	return code
}

// finish settles the column's kind. decimalComma says that the file as a whole
// writes decimals with a comma.
func (b *builder) finish(decimalComma, released bool) (*Column, error) {
	c := &b.column
	if !released {
		b.speller.attach(c)
	}
	if c.Kind == Number {
		c.Problem = b.ambiguity(decimalComma)
		return c, nil
	}
	logical := true
	for code, level := range c.Levels {
		if !utf8.ValidString(level) {
			return nil, fmt.Errorf("row %d of column %s %s", c.Line(slices.Index(c.Codes, int32(code))), c.Name, notUTF8)
		}
		_, ok := parseLogical(level)
		logical = logical && (ok || isMissingNumber(level))
	}
	if logical && !slices.Equal(c.Levels, []string{"F"}) { // F alone is more likely a sex or a grade
		out := c.cells().valued(Logical, func(x cell) float64 {
			value, _ := parseLogical(x.text)
			return value
		})
		if released {
			out.spelling = nil
		}
		return out, nil
	}
	if !released && mostlyDates(c) {
		dates, err := c.AsDate("")
		if err == nil {
			return dates, nil
		}
		c.Problem = err.Error()
		return c.WithLevels(SortLevels(c.Levels)), nil
	}
	c.Problem, c.Warning = strayWord(c), lookalikes(c)
	return c.WithLevels(SortLevels(c.Levels)), nil
}

const notUTF8 = `is not UTF-8 text; save the file as "CSV UTF-8"`

// ambiguity reports numbers that could be read in two ways.
func (b *builder) ambiguity(decimalComma bool) string {
	const remedy = "; save the numbers without thousands separators and with one decimal mark"
	name, comma, point := b.column.Name, b.comma, b.point
	doubtful := comma
	switch {
	case comma.example != "" && point.example != "":
		return fmt.Sprintf("column %s has both %q (row %d) and %q (row %d)%s", name, comma.example, b.column.Line(comma.row), point.example, b.column.Line(point.row), remedy)
	case comma.example != "" && !decimalComma:
	case point.example != "" && !point.decimal && decimalComma:
		doubtful = point
	default:
		return ""
	}
	return fmt.Sprintf("in row %d of column %s, the mark in %q could be a decimal mark or a thousands separator%s",
		b.column.Line(doubtful.row), name, doubtful.example, remedy)
}

// strayWord reports a text column that was most likely meant to be numeric.
func strayWord(c *Column) string {
	numeric, total, words, first := 0, 0, 0, -1
	for code, count := range c.Counts() {
		level := c.Levels[code]
		if isMissingNumber(level) {
			continue
		}
		total += count
		plain := isNumeric(level)
		if plain || decoratedNumber().MatchString(level) {
			numeric += count
		}
		if !plain {
			if words += count; first < 0 {
				first = code
			}
		}
	}
	if first < 0 || 2*numeric < total {
		return ""
	}
	others := ""
	if words > 1 {
		others = fmt.Sprintf(" (%d cells are not plain numbers)", words)
	}
	return fmt.Sprintf("column %s looks numeric, but row %d holds %.60q%s; correct it, or set the column's type",
		c.Name, c.Line(slices.Index(c.Codes, int32(first))), c.Levels[first], others)
}
