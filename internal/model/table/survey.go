package table

import (
	"math"
	"slices"
	"strings"
)

// survey looks through a draft for the rows that are not data.
type survey struct {
	*draft
	columns []*Column
	// measured lists the columns that hold mostly numbers.
	measured []int
	// levelValues holds the numbers of the levels of such a column, if it also has words.
	levelValues map[int][]float64
	// found says what each skipped row holds.
	found  map[int]string
	doubts []string
	// out marks the rows that do not count as data, for good or on trial.
	out []bool
}

func newSurvey(d *draft) *survey {
	s := &survey{draft: d, levelValues: map[int][]float64{}, found: map[int]string{}, out: make([]bool, d.rows)}
	for i, b := range d.builders {
		c := &b.column
		s.columns = append(s.columns, c)
		if c.Name != "" && (c.Kind == Number && b.seen || c.Kind == Text && startsWithNumbers(c)) {
			s.measured = append(s.measured, i)
		}
	}
	return s
}

func startsWithNumbers(c *Column) bool {
	balance := 0
	for _, code := range c.Codes[:min(sampleRows, len(c.Codes))] {
		if code >= 0 && (isNumeric(c.Levels[code]) || decoratedNumber().MatchString(c.Levels[code])) {
			balance++
		} else if code >= 0 {
			balance--
		}
	}
	first := slices.IndexFunc(c.Codes, func(code int32) bool { return code >= 0 })
	return balance > 0 || first >= 0 && balance > -mostSummaries && len(c.Codes) < sampleRows && isNumeric(c.Cell(first)) && isNumeric(c.Cell(min(first+1, c.Len()-1)))
}

func (s *survey) skip(row int, what string) { s.found[row], s.out[row] = what, true }

func (s *survey) isMeasured(column int) bool {
	_, found := slices.BinarySearch(s.measured, column)
	return found
}

// value returns the number in a cell of a measured column, or NaN.
func (s *survey) value(column, row int) float64 {
	c := s.columns[column]
	if c.Kind == Number {
		return c.Numbers[row]
	}
	if s.levelValues[column] == nil {
		present := make([]cell, len(c.Levels))
		for code, level := range c.Levels {
			present[code].text = level
		}
		reading, _, _ := bestReading(present)
		values := []float64{math.NaN()}
		for _, level := range c.Levels {
			x, _ := parseGrouped(undecorated(level), reading)
			values = append(values, x)
		}
		s.levelValues[column] = values
	}
	return s.levelValues[column][c.Codes[row]+1]
}

func (s *survey) numbersIn(row int) (n int) {
	for _, column := range s.measured {
		if !math.IsNaN(s.value(column, row)) {
			n++
		}
	}
	return n
}

func (s *survey) filled(row int) (n int) {
	for _, c := range s.columns {
		if !c.Missing(row) || c.Spelling(row) != "" {
			n++
		}
	}
	return n
}

func (s *survey) firstCell(row int) (text string, column int) {
	for i, c := range s.columns {
		text = c.Spelling(row)
		if text != "" {
			return text, i
		}
	}
	return "", 0
}

// isRare reports whether no other row has the same word in a column.
func (s *survey) isRare(column, row int) bool {
	codes := s.columns[column].Codes
	return codes != nil && slices.Index(codes, codes[row]) == row && !slices.Contains(codes[row+1:], codes[row])
}

// isLong reports whether a cell is a sentence, and twice as long as those of the first rows.
func (s *survey) isLong(column, row int) bool {
	c := s.columns[column]
	for above := range min(row, sampleRows) {
		if s.filled(above) > 1 && 2*len(c.Spelling(above)) > len(c.Spelling(row)) {
			return false
		}
	}
	return strings.Count(c.Spelling(row), " ") >= 2
}

// gaps counts the empty cells of a row, among words and among numbers, in columns that have no others.
func (s *survey) gaps(row int) (words, numbers int) {
	for i, c := range s.columns {
		if !c.Missing(row) || !s.isFull(c, row) {
			continue
		}
		if s.isMeasured(i) {
			numbers++
		} else {
			words++
		}
	}
	return words, numbers
}

// isFull reports whether the first rows of data, but for one, all have a value in a column.
func (s *survey) isFull(c *Column, except int) bool {
	for row := range min(s.rows, 10*sampleRows) {
		if row != except && !s.out[row] && c.Missing(row) && (!s.NewRows || s.filled(row) > 0) {
			return false
		}
	}
	return true
}
