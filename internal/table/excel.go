package table

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/xuri/excelize/v2"
)

// maxWorkbookBytes bounds a workbook after decompression.
const maxWorkbookBytes = 1 << 30

// readExcel reads one sheet of a workbook. It takes stored
// values, not what a cell's format shows, so dates are Excel's day numbers.
func readExcel(file io.Reader) (t *Table, err error) {
	defer recoverDamaged("Excel", &err)
	book, err := excelize.OpenReader(file, excelize.Options{UnzipSizeLimit: maxWorkbookBytes})
	if err != nil {
		return nil, fmt.Errorf("cannot read this as an Excel workbook of up to %d GB unpacked: %w", maxWorkbookBytes>>30, err)
	}
	defer book.Close()
	sheet, g, err := chooseSheet(book)
	if err != nil {
		return nil, err
	}
	if t, err = g.table(); err != nil {
		return nil, fmt.Errorf("sheet %q: %w", sheet, err)
	}
	if book.SheetCount > 1 {
		t.Notes = append(t.Notes, fmt.Sprintf("The workbook has %d sheets; %q was read.", book.SheetCount, sheet))
	}
	return t, nil
}

// chooseSheet passes over cover sheets: it takes the first visible sheet with a
// good number of rows that have several cells, or else the one with the most.
func chooseSheet(book *excelize.File) (name string, chosen grid, err error) {
	const enoughRows = 15
	best := -1
	for _, sheet := range book.GetSheetList() {
		if visible, err := book.GetSheetVisible(sheet); err != nil || !visible || best >= enoughRows {
			continue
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
	// Stored booleans are 0 and 1; only their shown form tells them from numbers.
	shown, err := grid{scan: func(visit func([]string, int) error) error { return scan(false, visit) }}.sample()
	logical := map[int]bool{}
	for _, r := range shown {
		for i, cell := range r.cells {
			logical[i] = logical[i] || cell == "TRUE" || cell == "FALSE"
		}
	}
	return grid{ragged: true, scan: func(visit func([]string, int) error) error {
		return scan(true, func(cells []string, line int) error {
			for i, cell := range cells {
				if (cell == "0" || cell == "1") && logical[i] {
					cells[i] = logicalLevels[cell[0]-'0']
				}
			}
			return visit(cells, line)
		})
	}}, err
}

// recoverDamaged turns a library's panic on a damaged file into an error.
func recoverDamaged(format string, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the %s file is damaged: %v", format, cause)
	}
}
