package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/mixwell/mixwell/internal/lazy"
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
	sheet, g, err := chooseSheet(book, sheets, wanted)
	if err != nil {
		return nil, err
	}
	if t, err = g.table(choices); err != nil {
		return nil, fmt.Errorf("sheet %q: %w", sheet, err)
	}
	if t.Sheets, t.Sheet = sheets, sheet; len(sheets) > 1 && wanted == "" {
		t.Notes = append(t.Notes, fmt.Sprintf("The workbook has the sheets %s; %q was read.", Quote(sheets), sheet))
	}
	return t, nil
}

// chooseSheet takes the wanted sheet. Without a wish it passes over cover sheets, to the
// first with a good number of rows that have several cells, or else the one with the most.
func chooseSheet(book *excelize.File, sheets []string, wanted string) (name string, chosen grid, err error) {
	if wanted != "" {
		i := slices.IndexFunc(sheets, func(sheet string) bool { return strings.EqualFold(sheet, wanted) })
		if number, err := strconv.Atoi(wanted); i < 0 && err == nil {
			i = number - 1
		}
		if i < 0 || i >= len(sheets) {
			return "", chosen, fmt.Errorf("the workbook has no sheet %q; it has %s", wanted, Quote(sheets))
		}
		chosen, err = sheetGrid(book, sheets[i])
		return sheets[i], chosen, err
	}
	const enoughRows = 15
	best := -1
	for _, sheet := range sheets {
		if best >= enoughRows {
			break
		}
		g, err := sheetGrid(book, sheet)
		if err != nil {
			return "", g, err
		}
		sample, err := g.sample()
		if err != nil {
			return "", g, err
		}
		if rows := len(slices.DeleteFunc(slices.Clone(sample), func(r record) bool { return r.filled() < 2 })); rows > best && len(sample) > 1 {
			name, chosen, best = sheet, g, rows
		}
	}
	if best < 0 {
		err = errors.New("no sheet of the workbook has a header and rows")
	}
	return name, chosen, err
}

func sheetGrid(book *excelize.File, sheet string) (grid, error) {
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
	// Booleans and dates are stored as numbers; only their shown form tells them apart.
	shown, err := grid{scan: func(visit func([]string, int) error) error { return scan(false, visit) }}.sample()
	logical, dated := map[int]bool{}, map[int]bool{}
	for _, r := range shown {
		for i, cell := range r.cells {
			logical[i] = logical[i] || cell == "TRUE" || cell == "FALSE"
			dated[i] = dated[i] || shownDate().MatchString(cell) && !isNumeric(cell)
		}
	}
	return grid{ragged: true, scan: func(visit func([]string, int) error) error {
		return scan(true, func(cells []string, line int) error {
			for i, cell := range cells {
				if (cell == "0" || cell == "1") && logical[i] {
					cells[i] = logicalLevels[cell[0]-'0']
				} else if dated[i] {
					cells[i] = dateText(cell, from1904)
				}
			}
			return visit(cells, line)
		})
	}}, err
}

// shownDate matches a date without a time of day, in the forms that Excel offers.
var shownDate = lazy.Regexp(`^((\d{4}|\d\d?)[-/]\d\d?[-/]\d{1,4}|\d\d?\.\d\d?\.\d\d(\d\d)?|` +
	`(\w+day, )?(\d\d?[-/ .]+)?` + month + `[-/ .]+(\d\d?, )?\d{1,4}|\d\d?[-/ .]+` + month + `)$`)

const month = `(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*`

// dateText spells a day number as a CSV file would have it. Excel counts days
// from another origin than as.Date does, so the numbers must not meet.
func dateText(cell string, from1904 bool) string {
	days, err := strconv.ParseFloat(cell, 64)
	if err != nil || !(days < 3e6) { // Excel's calendar ends with the year 9999
		return cell
	}
	date, err := excelize.ExcelDateToTime(days, from1904)
	if err != nil {
		return cell
	}
	return date.Format(time.DateOnly)
}

// recoverDamaged turns a library's panic on a damaged file into an error.
func recoverDamaged(format string, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the %s file is damaged: %v", format, cause)
	}
}
