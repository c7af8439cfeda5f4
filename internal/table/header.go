package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// record is one row of a file that is not blank, with its cells trimmed.
type record struct {
	cells []string
	line  int
}

func (r record) filled() int {
	n := 0
	for _, cell := range r.cells {
		if cell != "" {
			n++
		}
	}
	return n
}

func (r record) cell(i int) string {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

// findHeader returns the index of the record that names the columns, passing
// over titles, export details and rows of group names.
func findHeader(sample []record) int {
	body := sample[len(sample)/2:]
	widest := 0
	for _, r := range sample {
		widest = max(widest, r.filled())
	}
	var numeric []int
	for i := range body[0].cells {
		count := 0
		for _, r := range body {
			if isNumeric(r.cell(i)) {
				count++
			}
		}
		if 2*count > len(body) {
			numeric = append(numeric, i)
		}
	}
	namesNumbers := func(r record) bool {
		return len(numeric) > 0 && !slices.ContainsFunc(numeric, func(i int) bool {
			cell := r.cell(i)
			return (cell != "" || i > 0) && (isNumeric(cell) || isMissing(cell) || isMissingNumber(cell))
		})
	}
	header := slices.IndexFunc(sample, func(r record) bool { return 2*r.filled() >= widest })
	for next := header + 1; next < min(len(sample)-1, header+maxPreamble); next++ {
		r := sample[next]
		if current := sample[header]; namesNumbers(current) && current.filled() >= max(widest-1, 2) && !namesNumbers(r) {
			break // the data have begun, so a word in a later row is a stray one
		}
		afterGap := r.line > sample[next-1].line+1
		if namesNumbers(r) && (afterGap || r.filled() > sample[header].filled()) {
			header = next
		}
	}
	return header
}

// maxPreamble is how far below a first candidate a better header is looked for.
const maxPreamble = 10

// columnNames returns the header's names, with "" for columns that have none.
// R's write.table leaves out the name of its first column, that of the row names.
func columnNames(header record, body []record, ragged bool) ([]string, error) {
	names := make([]string, len(header.cells))
	seen := make(map[string]bool, len(names))
	for i, cell := range header.cells {
		if !utf8.ValidString(cell) || strings.ContainsRune(cell, 0) {
			return nil, fmt.Errorf("line %d %s", header.line, notUTF8)
		}
		name := strings.Clone(norm.NFC.String(cell))
		if name != "" && seen[name] {
			return nil, fmt.Errorf("line %d names two columns %q; the first row of a table must give each column its own name", header.line, name)
		}
		names[i], seen[name] = name, true
	}
	if !slices.ContainsFunc(names, func(name string) bool { return name != "" && !isNumeric(name) }) {
		return nil, fmt.Errorf("line %d holds only numbers; add a first row that names the columns", header.line)
	}
	if len(body) == 0 {
		return nil, errors.New("the table has column names but no rows")
	}
	rowNames := !ragged && !slices.ContainsFunc(body, func(r record) bool { return len(r.cells) != len(names)+1 }) &&
		slices.ContainsFunc(body, func(r record) bool { return r.cell(len(names)) != "" })
	if rowNames {
		if !distinctFirstCells(body) {
			return nil, fmt.Errorf("line %d has %d cells, but the header has %d names", body[0].line, len(names)+1, len(names))
		}
		names = slices.Insert(names, 0, "")
	}
	return names, nil
}

func distinctFirstCells(body []record) bool {
	seen := map[string]bool{}
	for _, r := range body {
		seen[r.cells[0]] = true
	}
	return len(seen) == len(body)
}
