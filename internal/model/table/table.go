// Package table reads tables as people save them (delimited text, gzip, Excel
// and Parquet) into typed columns.
package table

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/mixwell/mixwell/internal/base/lists"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// Kind is the type of a column.
type Kind string

// The kinds of column.
const (
	Number  Kind = "number"
	Text    Kind = "text"
	Logical Kind = "logical"
	Date    Kind = "date"
)

// Table is a set of named columns of equal length. Its columns are shared
// between tables and must not be modified.
type Table struct {
	Columns []*Column
	Rows    int
	// Blank lists, as [Table.Line] numbers them, the blank rows between rows of data.
	Blank []int
	// Notes says what the reader skipped or assumed.
	Notes []string
	// Sheets lists the visible sheets of a workbook, and Sheet is the one that was read.
	Sheets []string
	Sheet  string
}

// Column is one variable of a table.
type Column struct {
	Name string
	Kind Kind
	// Numbers holds a Number column, a Logical one as 0 and 1, or a Date one as days
	// since 1970, with a fraction for the time of day. NaN is missing.
	Numbers []float64 `json:"-"`
	// Codes holds a Text column as indexes into Levels. -1 is missing.
	Codes  []int32 `json:"-"`
	Levels []string
	// Ordered means that the file or the user gave the order of the levels.
	Ordered bool
	// Problem says why the column cannot be trusted to have its Kind, such as a
	// stray word among numbers. Users of the column refuse it with this text.
	Problem string
	// Warning is a doubt that does not stop the column from being used.
	Warning string

	spelling *spelling
	lines    lines
	// reading is the decimal mark, or the order or format of dates, that the cells were read with.
	reading Kind
	// grouped means that some number had a thousands separator, and wordsMissing that
	// the user chose numbers, so that a word is a missing value.
	grouped, wordsMissing bool
	// fitted is the column whose levels a column of new rows takes.
	fitted *Column
	// byValue means that the levels were named after numbers whose spelling was not known.
	byValue bool
}

// Column returns the column with the given name, or nil.
func (t *Table) Column(name string) *Column {
	for _, c := range t.Columns {
		if c.Name == name {
			return c
		}
	}
	return nil
}

// Names lists the columns in order.
func (t *Table) Names() []string {
	return lists.Map(t.Columns, func(c *Column) string { return c.Name })
}

// Subset returns the given rows, counted from 0, in the given order.
func (t *Table) Subset(rows []int) *Table {
	out := &Table{Rows: len(rows)}
	for _, c := range t.Columns {
		out.Columns = append(out.Columns, c.Subset(rows))
	}
	return out
}

// Single makes a column of one typed cell, which stays text if told to or if it is nothing else.
func Single(name, typed string, text bool) *Column {
	c := &Column{Name: name, Kind: Text, Codes: []int32{0}, Levels: []string{typed}, spelling: &spelling{}}
	if x, ok := parseLogical(typed); ok && !text {
		return c.cells().valued(Logical, func(cell) float64 { return x })
	}
	if x, ok := ParseNumber(typed); ok && !text {
		return c.cells().valued(Number, func(cell) float64 { return x })
	}
	return c
}

// Subset returns the given rows of the column. It keeps every level.
func (c *Column) Subset(rows []int) *Column {
	out := *c
	out.Numbers, out.Codes = Pick(c.Numbers, rows), Pick(c.Codes, rows)
	out.spelling, out.lines = c.spelled().subset(rows, out.Numbers), c.lines.subset(rows)
	if c.Kind != Text && c.fitted == nil && out.spelling != nil {
		out.fitted = c // some rows alone might give other levels
	}
	return &out
}

// Pick returns values[rows[0]], values[rows[1]] and so on, or nil for nil values.
func Pick[T any](values []T, rows []int) []T {
	if values == nil {
		return nil
	}
	out := make([]T, len(rows))
	for i, row := range rows {
		out[i] = values[row]
	}
	return out
}

// Len is the number of rows.
func (c *Column) Len() int { return max(len(c.Numbers), len(c.Codes)) }

// Missing reports whether a row has no value.
func (c *Column) Missing(row int) bool {
	if c.Kind == Text {
		return c.Codes[row] < 0
	}
	return math.IsNaN(c.Numbers[row])
}

// Cell returns a value as text, "NA" if it is missing.
func (c *Column) Cell(row int) string {
	switch {
	case c.Missing(row):
		return "NA"
	case c.Kind == Text:
		return c.Levels[c.Codes[row]]
	case c.Kind == Logical:
		return logicalLevels[int(c.Numbers[row])]
	case c.Kind == Date:
		return FormatDate(c.Numbers[row])
	}
	return FormatNumber(c.Numbers[row])
}

var logicalLevels = []string{"FALSE", "TRUE"}

// FormatNumber writes x as R does in a name: 15 significant digits, in fixed
// notation unless the scientific one is shorter.
func FormatNumber(x float64) string {
	if math.IsInf(x, 1) {
		return "Inf"
	}
	if x == 0 {
		return "0"
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', 14, 64), 64)
	fixed, scientific := strconv.FormatFloat(rounded, 'f', -1, 64), strconv.FormatFloat(rounded, 'e', -1, 64)
	if len(fixed) <= len(scientific) {
		return fixed
	}
	return scientific
}

// AsNumber returns the column as numbers. Text that is no number becomes missing.
func (c *Column) AsNumber() *Column {
	out := &Column{Name: c.Name, Kind: Number, Numbers: c.Numbers, lines: c.lines}
	if c.Kind == Number {
		out.spelling, out.reading, out.grouped, out.fitted = c.spelling, c.reading, c.grouped, c.fitted
	}
	if c.Kind == Text {
		out.Numbers = c.mapLevels(func(level string) float64 {
			x, _ := ParseNumber(level)
			return x
		})
	}
	return out
}

// Positions returns each row's place among the levels of a Text column, counting from first. Missing is NaN.
func (c *Column) Positions(first float64) []float64 {
	next := first - 1
	return c.mapLevels(func(string) float64 {
		next++
		return next
	})
}

func (c *Column) mapLevels(value func(level string) float64) []float64 {
	values := make([]float64, len(c.Levels)+1)
	values[0] = math.NaN()
	for i, level := range c.Levels {
		values[i+1] = value(level)
	}
	return lists.Map(c.Codes, func(code int32) float64 { return values[code+1] })
}

// WithLevels returns a Text column with exactly these levels, in this order.
// Values outside them become missing.
func (c *Column) WithLevels(levels []string) *Column {
	position := make(map[string]int32, len(levels))
	for i, level := range levels {
		position[level] = int32(i + 1)
	}
	recode := make([]int32, len(c.Levels)+1)
	for i, level := range c.Levels {
		recode[i+1] = position[level]
	}
	out := *c
	out.Levels, out.Codes = levels, make([]int32, len(c.Codes))
	for row, code := range c.Codes {
		out.Codes[row] = recode[code+1] - 1
	}
	return &out
}

// Relevel returns a Text column with the given level first.
func (c *Column) Relevel(reference string) (*Column, error) {
	at := c.Level(reference)
	if at < 0 {
		return nil, fmt.Errorf("%s has no level %q; its levels are %s", c.Name, reference, Quote(c.Levels))
	}
	out := c.WithLevels(slices.Concat(c.Levels[at:at+1], c.Levels[:at], c.Levels[at+1:]))
	out.Ordered = c.Ordered && at == 0
	return out, nil
}

// Counts returns how often each level of a Text column occurs.
func (c *Column) Counts() []int {
	counts := make([]int, len(c.Levels))
	for _, code := range c.Codes {
		if code >= 0 {
			counts[code]++
		}
	}
	return counts
}

// Occurring lists the levels of a Text column that some row has.
func (c *Column) Occurring() []string {
	var levels []string
	for code, count := range c.Counts() {
		if count > 0 {
			levels = append(levels, c.Levels[code])
		}
	}
	return levels
}

// Quote lists names for a message, cut short if there are many.
func Quote(names []string) string {
	const shown = 8
	var list []byte
	for i, name := range names {
		if i == shown {
			return fmt.Sprintf("%s and %d more", list, len(names)-shown)
		}
		if i > 0 {
			list = append(list, ", "...)
		}
		list = fmt.Appendf(list, "%.60q", name)
	}
	return string(list)
}

// SortLevels orders labels as R does in an English locale: "apple" before "Banana".
func SortLevels(levels []string) []string {
	type keyed struct {
		key   []byte
		level string
	}
	collator, buffer := collate.New(language.English), new(collate.Buffer)
	keys := lists.Map(levels, func(level string) keyed { return keyed{collator.KeyFromString(buffer, level), level} })
	slices.SortStableFunc(keys, func(a, b keyed) int { return bytes.Compare(a.key, b.key) })
	sorted := make([]string, len(levels))
	for i, k := range keys {
		sorted[i] = k.level
	}
	return sorted
}
