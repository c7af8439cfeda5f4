package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/mixwell/mixwell/internal/base/lazy"
)

// maxWorkbookBytes bounds a workbook after decompression.
const maxWorkbookBytes = 1 << 30

// readExcel reads one sheet of a workbook. It takes stored values, not the
// rounded ones that a cell's format shows.
func readExcel(file io.Reader, choices Choices) (t *Table, err error) {
	wanted := choices.Sheet
	defer recoverDamaged("Excel", &err)
	book, err := excelize.OpenReader(file, excelize.Options{UnzipSizeLimit: maxWorkbookBytes})
	if err != nil {
		return nil, fmt.Errorf("cannot read this as an Excel workbook of up to %d GB unpacked: %w", maxWorkbookBytes>>30, err)
	}
	defer book.Close()
	sheets := slices.DeleteFunc(book.GetSheetList(), func(sheet string) bool {
		visible, err := book.GetSheetVisible(sheet)
		return err != nil || !visible
	})
	sheet, g, err := chooseSheet(book, sheets, choices)
	if err != nil {
		return nil, err
	}
	t, err = g.table(choices)
	if err != nil {
		return nil, fmt.Errorf("sheet %q: %w", sheet, err)
	}
	t.Sheets, t.Sheet = sheets, sheet
	if len(sheets) > 1 && wanted == "" {
		t.Notes = append(t.Notes, fmt.Sprintf("The workbook has the sheets %s; %q was read.", Quote(sheets), sheet))
	}
	return t, nil
}

// chooseSheet takes the wanted sheet. Without a wish it passes over cover sheets, to the
// first with a good number of rows that have several cells, or else the one with the most.
func chooseSheet(book *excelize.File, sheets []string, choices Choices) (name string, chosen grid, err error) {
	wanted := choices.Sheet
	if wanted != "" {
		i := slices.IndexFunc(sheets, func(sheet string) bool { return strings.EqualFold(sheet, wanted) })
		if number, err := strconv.Atoi(wanted); i < 0 && err == nil {
			i = number - 1
		}
		if i < 0 || i >= len(sheets) {
			return "", chosen, fmt.Errorf("the workbook has no sheet %q; it has %s", wanted, Quote(sheets))
		}
		chosen, err = sheetGrid(book, sheets[i], choices.Released)
		return sheets[i], chosen, err
	}
	const enoughRows = 15
	best := -1
	for _, sheet := range sheets {
		if best >= enoughRows {
			break
		}
		g, err := sheetGrid(book, sheet, choices.Released)
		if err != nil {
			return "", g, err
		}
		sample, err := g.sample()
		if err != nil {
			return "", g, err
		}
		rows := len(slices.DeleteFunc(slices.Clone(sample), func(r record) bool { return r.filled() < 2 }))
		if rows > best && len(sample) > 1 {
			name, chosen, best = sheet, g, rows
		}
	}
	if best < 0 {
		err = errors.New("no sheet of the workbook has a header and rows")
	}
	return name, chosen, err
}

func sheetGrid(book *excelize.File, sheet string, released bool) (grid, error) {
	scan := func(raw bool, visit func([]string, int) error) error {
		rows, err := book.Rows(sheet)
		if err != nil {
			return err
		}
		defer rows.Close()
		for line := 1; rows.Next() && line <= excelize.TotalRows; line++ {
			cells, err := rows.Columns(excelize.Options{RawCellValue: raw})
			if err != nil {
				return err
			}
			if err := visit(cells, line); err != nil {
				return err
			}
		}
		return rows.Error()
	}
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return grid{}, err
	}
	from1904 := properties.Date1904 != nil && *properties.Date1904
	stored := grid{scan: func(visit func([]string, int) error) error { return scan(true, visit) }}
	shown := grid{scan: func(visit func([]string, int) error) error { return scan(false, visit) }}
	var rewrite func(column int, cell string) string
	if released {
		sample, err := shown.sample()
		if err != nil {
			return grid{}, err
		}
		rewrite = releasedCells(sample, from1904)
	} else if rewrite, err = formattedCells(stored, shown, from1904); err != nil {
		return grid{}, err
	}
	return grid{scan: func(visit func([]string, int) error) error {
		return stored.scan(func(cells []string, line int) error {
			for i, cell := range cells {
				cells[i] = rewrite(i, cell)
			}
			return visit(cells, line)
		})
	}}, nil
}

// cellFormat is what a stored number is shown as.
type cellFormat struct {
	kind Kind
	// width is that of a whole number with leading zeros.
	width int
}

// formattedCells returns how a sheet's cells are rewritten. Booleans and dates are stored as
// numbers, so each column takes the format that most of its first numbers are shown in.
func formattedCells(stored, shown grid, from1904 bool) (func(column int, cell string) string, error) {
	const enough = 20
	type place struct{ line, column int }
	numbers, lastLine := map[place]string{}, 0
	var filled []int
	err := stored.records(func(r record) error {
		filled = extend(filled, max(len(filled), len(r.cells)))
		for i, cell := range r.cells {
			if cell == "" || filled[i] >= enough {
				continue
			}
			filled[i]++
			if isNumeric(cell) {
				numbers[place{r.line, i}], lastLine = cell, r.line
			}
		}
		if r.line > sampleRows && !slices.ContainsFunc(filled, func(n int) bool { return n > 0 && n < enough/4 }) {
			return errEnough
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	formats, votes := make([]cellFormat, len(filled)), make([]map[cellFormat]int, len(filled))
	err = shown.records(func(r record) error {
		for i, cell := range r.cells {
			number, ok := numbers[place{r.line, i}]
			if !ok {
				continue
			}
			if votes[i] == nil {
				votes[i] = map[cellFormat]int{}
			}
			format := formatOf(number, cell)
			votes[i][format]++
			if votes[i][format] >= votes[i][formats[i]] || format.width > 0 && formats[i].kind == "" {
				formats[i] = cellFormat{format.kind, max(format.width, formats[i].width)}
			}
		}
		if r.line >= lastLine {
			return errEnough
		}
		return nil
	})
	return func(column int, cell string) string {
		if column >= len(formats) {
			return cell
		}
		return formats[column].write(cell, from1904)
	}, err
}

func formatOf(stored, shown string) cellFormat {
	if shown == stored {
		return cellFormat{}
	}
	_, dated := splitDate(shown)
	withoutTime := shownTime().ReplaceAllString(shown, "")
	switch {
	case shown == "TRUE" || shown == "FALSE":
		return cellFormat{kind: Logical}
	case strings.TrimLeft(shown, "0") == stored:
		return cellFormat{width: len(shown)}
	case !isNumeric(shown) && (dated || shownDate().MatchString(withoutTime)):
		return cellFormat{kind: Date}
	}
	return cellFormat{}
}

// write spells a stored number as a CSV file would have it.
func (f cellFormat) write(cell string, from1904 bool) string {
	switch {
	case f.kind == Logical && (cell == "0" || cell == "1"):
		return logicalLevels[cell[0]-'0']
	case f.kind == Date:
		return dateText(cell, from1904)
	case cell != "" && len(cell) < f.width && leading(cell, isDigit) == cell:
		return strings.Repeat("0", f.width-len(cell)) + cell
	}
	return cell
}

var shownTime = lazy.Regexp(`[ T,]+\d\d?:\d\d.*$`)

// shownDate matches a date without a time of day, in the forms that Excel offers.
var shownDate = lazy.Regexp(`^((\d{4}|\d\d?)[-/]\d\d?[-/]\d{1,4}|\d\d?\.\d\d?\.\d\d(\d\d)?|` +
	`(\w+day, )?(\d\d?[-/ .]+)?` + month + `[-/ .]+(\d\d?, )?\d{1,4}|\d\d?[-/ .]+` + month + `)$`)

const month = `(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*`

// lastSerial is past the year 9999, with which Excel's calendar ends.
const lastSerial = 3e6

// dateText spells a day number of Excel's, which counts from 1900 or 1904.
func dateText(cell string, from1904 bool) string {
	const epoch, epoch1904, march1900 = 25569, 24107, 61 // the numbers of 1970-01-01 and 1900-03-01
	serial, err := strconv.ParseFloat(cell, 64)
	switch {
	case err != nil || !(math.Abs(serial) < lastSerial):
		return cell
	case from1904:
		return FormatDate(serial - epoch1904)
	case serial > 0 && serial < march1900: // Excel has a 29 February 1900
		serial++
	}
	return FormatDate(serial - epoch)
}

// recoverDamaged turns a library's panic on a damaged file into an error.
func recoverDamaged(format string, err *error) {
	cause := recover()
	if cause != nil {
		*err = fmt.Errorf("the %s file is damaged: %v", format, cause)
	}
}
