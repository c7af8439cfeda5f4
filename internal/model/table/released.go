package table

// What [Choices.Released] keeps of the first release. Beyond what is here, it has no
// spellings, no dates, and none of the rules that ask for released to be false.

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/mixwell/mixwell/internal/base/lazy"
)

var totalLabel = lazy.Regexp(`(?i)^(grand )?(total|sum)s?:?$`)

// releasedTotal skips the last row if it alone is called Total.
func releasedTotal(d *draft) (skipped map[int]string, doubts []string, err error) {
	isTotal := func(row int) bool {
		for _, b := range d.builders {
			c := &b.column
			if !c.Missing(row) || c.Spelling(row) != "" {
				return c.Kind == Text && totalLabel().MatchString(c.Spelling(row))
			}
		}
		return false
	}
	last := d.rows - 1
	if last == 0 || !isTotal(last) {
		return nil, nil, nil
	}
	for row := range last {
		if isTotal(row) {
			return nil, nil, nil
		}
	}
	return map[int]string{d.lines.at(last): "totals"}, nil, nil
}

// releasedDecimalComma reports whether the file as a whole writes decimals with a comma.
func releasedDecimalComma(builders []*builder, separator rune) bool {
	some := func(has func(b *builder) bool) bool {
		return slices.ContainsFunc(builders, func(b *builder) bool { return b.index == nil && has(b) })
	}
	return some(func(b *builder) bool { return b.comma.decimal }) ||
		separator == ';' && some(func(b *builder) bool { return b.comma.example != "" }) && !some(func(b *builder) bool { return b.point.decimal })
}

// finishAsReleased takes every mark for a decimal mark, and leaves dates as text.
func (b *builder) finishAsReleased(decimalComma bool) *Column {
	c := &b.column
	m, comma, point := cmp.Or(b.comma, b.point), b.comma.example != "", b.point.example != ""
	switch {
	case c.Kind == Text:
		c = cmp.Or(c.asLogical(), c.asWords(false))
	case comma && (point || !decimalComma), !comma && point && !m.decimal && decimalComma:
		c.Problem = twoReadings(c, m.example, m.row)
	}
	c.spelling = nil
	return c
}

// releasedCells returns how a sheet's cells are rewritten: a column is logical, or of dates
// without their time of day, if any of its first cells is shown so.
func releasedCells(shown []record, from1904 bool) func(column int, cell string) string {
	logical, dated := map[int]bool{}, map[int]bool{}
	for _, r := range shown {
		for i, cell := range r.cells {
			logical[i] = logical[i] || cell == "TRUE" || cell == "FALSE"
			dated[i] = dated[i] || shownDate().MatchString(cell) && !isNumeric(cell)
		}
	}
	return func(i int, cell string) string {
		if (cell == "0" || cell == "1") && logical[i] {
			return logicalLevels[cell[0]-'0']
		}
		if !dated[i] {
			return cell
		}
		days, err := strconv.ParseFloat(cell, 64)
		if err != nil || !(days < lastSerial) {
			return cell
		}
		date, err := excelize.ExcelDateToTime(days, from1904)
		if err != nil {
			return cell
		}
		return date.Format(time.DateOnly)
	}
}
