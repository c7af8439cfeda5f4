package table

import (
	"errors"
	"fmt"
	"io"

	"github.com/xuri/excelize/v2"
)

// maxWorkbookBytes bounds a workbook after decompression.
const maxWorkbookBytes = 1 << 30

// readExcel reads the first visible sheet that holds a table. It takes stored
// values, not what a cell's format shows, so dates are Excel's day numbers.
func readExcel(file io.Reader) (t *Table, err error) {
	defer recoverDamaged("Excel", &err)
	book, err := excelize.OpenReader(file, excelize.Options{UnzipSizeLimit: maxWorkbookBytes})
	if err != nil {
		return nil, fmt.Errorf("cannot read this as an Excel workbook of up to %d GB unpacked: %w", maxWorkbookBytes>>30, err)
	}
	defer book.Close()
	sheets := book.GetSheetList()
	for _, sheet := range sheets {
		if visible, err := book.GetSheetVisible(sheet); err != nil || !visible {
			continue
		}
		g, err := sheetGrid(book, sheet)
		if err != nil {
			return nil, err
		}
		sample, err := g.sample()
		if err != nil {
			return nil, err
		}
		if len(sample) < 2 {
			continue
		}
		if t, err = g.table(); err != nil {
			return nil, fmt.Errorf("sheet %q: %w", sheet, err)
		}
		if len(sheets) > 1 {
			t.Notes = append(t.Notes, fmt.Sprintf("The workbook has %d sheets; %q was read.", len(sheets), sheet))
		}
		return t, nil
	}
	return nil, errors.New("no sheet of the workbook has a header and rows")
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
