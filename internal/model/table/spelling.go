package table

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lists"
)

// spelling is how a file wrote the cells of a column. Most numbers can be written again from
// their value and a form, and most columns have one form, so they need nothing for each row.
type spelling struct {
	// of is the numbers that are spelled. A copy of the column with others has no spelling.
	of     []float64
	common form
	forms  []form // by row, if they differ
	comma  bool   // is the decimal mark
	// missing is the first spelling of no value.
	missing string
	// odd gives, for the rows that no form fits, a place in texts from 1.
	odd   []int32
	texts []string
}

// form is one more than the number of decimals, plus flags.
type form uint8

const (
	shortest      form = 0 // the fewest digits that give the number
	decimalsMask  form = 0x1f
	scientific    form = 0x20 // 1.5e-05
	capital       form = 0x40 // 1.5E-05
	noLeadingZero form = 0x80 // .5
)

func (f form) write(x float64) string {
	notation := byte('f')
	switch {
	case f&capital != 0:
		notation = 'E'
	case f&scientific != 0, f == shortest && x != 0 && (math.Abs(x) >= 1e21 || math.Abs(x) < 1e-30):
		notation = 'e'
	}
	text := strconv.FormatFloat(x, notation, int(f&decimalsMask)-1, 64)
	if f&noLeadingZero != 0 {
		return strings.Replace(text, "0.", ".", 1)
	}
	return strings.TrimPrefix(text, "+") // of Inf
}

// at returns the form of a row and its place among the odd cells.
func (s *spelling) at(row int) (f form, odd int32) {
	if s == nil {
		return shortest, 0
	}
	f = s.common
	if row < len(s.forms) {
		f = s.forms[row]
	}
	if row < len(s.odd) {
		odd = s.odd[row]
	}
	return f, odd
}

func (s *spelling) subset(rows []int, numbers []float64) *spelling {
	if s == nil {
		return nil
	}
	out := *s
	out.of, out.forms, out.odd = numbers, Pick(s.forms, rows), Pick(s.odd, rows)
	return &out
}

// spelled returns the column's spelling, or nil if it was computed and not read.
func (c *Column) spelled() *spelling {
	s := c.spelling
	if s == nil || len(s.of) != len(c.Numbers) || len(s.of) > 0 && &s.of[0] != &c.Numbers[0] || s.odd != nil && len(s.odd) != c.Len() {
		return nil
	}
	return s
}

// Spelling returns a cell as the file had it, such as 00123, 1.10, T or 05/01/2024, and ""
// for an empty one. Of a fraction, it leaves out digits beyond those that the number holds.
// For a column that was computed it is [Column.Cell].
func (c *Column) Spelling(row int) string {
	s := c.spelled()
	f, odd := s.at(row)
	switch {
	case s == nil:
		return c.Cell(row)
	case odd > 0:
		return s.texts[odd-1]
	case c.Missing(row):
		return s.missing
	case c.Kind != Number:
		return c.Cell(row)
	case s.comma:
		return strings.Replace(f.write(c.Numbers[row]), ".", ",", 1)
	}
	return f.write(c.Numbers[row])
}

// speller collects the spelling of a column, row by row.
type speller struct {
	spelling
	// first is the form of the first number. varied means that a later one had another,
	// and padded that some number was not in its shortest form.
	first          form
	varied, padded bool
	hasMissing     bool
	places         map[string]int32
}

// number notes a cell in form f, which may be the shortest form too.
func (s *speller) number(row int, f form, isShortest bool) {
	if s.forms == nil {
		s.first = cmp.Or(s.first, f)
		s.varied, s.padded = s.varied || f != s.first, s.padded || !isShortest
		if !s.padded {
			return
		}
		if !s.varied {
			s.common = f
			return
		}
		s.forms = slices.Repeat([]form{s.common}, row)
	}
	if isShortest {
		f = shortest
	}
	s.forms = append(extend(s.forms, row), f)
}

func (s *speller) noValue(row int, cell string) {
	if !s.hasMissing {
		s.missing, s.hasMissing = strings.Clone(cell), true
	}
	if cell != s.missing {
		s.verbatim(row, cell)
	}
}

func (s *speller) verbatim(row int, cell string) {
	place, known := s.places[cell]
	if !known {
		if s.places == nil {
			s.places = map[string]int32{}
		}
		cell = strings.Clone(cell)
		s.texts = append(s.texts, cell)
		place = int32(len(s.texts))
		s.places[cell] = place
	}
	s.odd = append(extend(s.odd, row), place)
}

// attach gives the spelling to the column that it was collected for.
func (s *speller) attach(c *Column) {
	done := s.spelling
	done.of = c.Numbers
	if done.forms != nil {
		done.forms = extend(done.forms, c.Len())
	}
	if done.odd != nil {
		done.odd = extend(done.odd, c.Len())
	}
	c.spelling = &done
}

// extend appends zeros up to length n.
func extend[T any](values []T, n int) []T { return append(values, make([]T, n-len(values))...) }

// cell is one of the spellings that a column has.
type cell struct {
	text string
	// value is the number, or the code of a label, and NaN if the cell is missing.
	value float64
	// row is the first that has it, and count how many do.
	row, count int
}

func (c cell) missing() bool { return math.IsNaN(c.value) }

// hasValue is false also for a word that among numbers or dates stands for none.
func (c cell) hasValue() bool { return !c.missing() && !isMissing(c.text) && !isMissingNumber(c.text) }

// cells is a column by its distinct cells, so that each is read once.
type cells struct {
	column *Column
	// distinct is in the order of the rows, and places has each row's place in it, from 1.
	distinct []cell
	places   []int32
}

func (c *Column) cells() cells {
	type key struct {
		bits    uint64
		variant int64
	}
	out := cells{column: c, places: make([]int32, c.Len())}
	s, places := c.spelled(), make(map[key]int32, len(c.Levels))
	for row := range out.places {
		x := math.NaN()
		switch {
		case c.Missing(row):
		case c.Kind == Text:
			x = float64(c.Codes[row])
		default:
			x = c.Numbers[row]
		}
		f, odd := s.at(row)
		k := key{math.Float64bits(x), int64(odd)<<8 | int64(f)}
		place := places[k]
		if place == 0 {
			out.distinct = append(out.distinct, cell{text: c.Spelling(row), value: x, row: row})
			place = int32(len(out.distinct))
			places[k] = place
		}
		out.distinct[place-1].count++
		out.places[row] = place
	}
	return out
}

// present lists the distinct cells that have a value.
func (cs cells) present() []cell {
	return slices.DeleteFunc(slices.Clone(cs.distinct), func(c cell) bool { return !c.hasValue() })
}

// derive starts a column that reads the same cells in another way.
func (cs cells) derive(kind Kind, numbers []float64) *Column {
	s := &spelling{of: numbers, odd: cs.places, texts: make([]string, len(cs.distinct))}
	for i, c := range cs.distinct {
		s.texts[i] = c.text
	}
	return &Column{Name: cs.column.Name, Kind: kind, Numbers: numbers, spelling: s, lines: cs.column.lines}
}

// valued returns a column with the value of each cell.
func (cs cells) valued(kind Kind, value func(cell) float64) *Column {
	values, numbers := make([]float64, len(cs.distinct)), make([]float64, len(cs.places))
	for i, c := range cs.distinct {
		values[i] = value(c)
	}
	for row, place := range cs.places {
		numbers[row] = values[place-1]
	}
	return cs.derive(kind, numbers)
}

// labelled returns a Text column with the label of each cell, "" for missing.
// It asks for them in the order of the values, which the levels keep.
func (cs cells) labelled(label func(cell) string) *Column {
	order := lists.Indices(len(cs.distinct))
	slices.SortFunc(order, func(i, j int) int {
		a, b := cs.distinct[i], cs.distinct[j]
		return cmp.Or(cmp.Compare(a.value, b.value), cmp.Compare(len(a.text), len(b.text)), strings.Compare(a.text, b.text))
	})
	out := cs.derive(Text, nil)
	codes, recode := map[string]int32{"": -1}, make([]int32, len(order))
	for _, i := range order {
		level := label(cs.distinct[i])
		if _, known := codes[level]; !known {
			codes[level] = int32(len(out.Levels))
			out.Levels = append(out.Levels, level)
		}
		recode[i] = codes[level]
	}
	out.Codes = make([]int32, len(cs.places))
	for row, place := range cs.places {
		out.Codes[row] = recode[place-1]
	}
	return out
}
