package table

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lazy"
	"github.com/mixwell/mixwell/internal/base/lists"
)

// record is one row of a file that is not blank, with its cells trimmed.
type record struct {
	cells []string
	line  int
}

func (r record) filled() int {
	return lists.Count(r.cells, func(cell string) bool { return cell != "" })
}

func (r record) cell(i int) string {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

// findHeader returns the index of the record that names the columns, passing
// over titles, export details and rows of group names.
func findHeader(sample []record, released bool) int {
	for !released && len(sample) > 2 && sample[len(sample)-1].isNote() {
		sample = sample[:len(sample)-1]
	}
	numeric := numericColumns(sample[len(sample)/2:])
	widest := 0
	for _, r := range sample {
		widest = max(widest, r.filled())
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
		current := sample[header]
		if namesNumbers(current) && current.filled() >= max(widest-1, 2) && !namesNumbers(r) {
			break // the data have begun, so a word in a later row is a stray one
		}
		if !released && (r.repeats(sample[header]) || namesNumbers(sample[header]) && len(unitRows(sample[next:])) > 0 && r.isUnits()) {
			break
		}
		afterGap := r.line > sample[next-1].line+1
		if namesNumbers(r) && (afterGap || r.filled() > sample[header].filled()) {
			header = next
		}
	}
	return header
}

// isNote reports whether a row of a table with several columns is prose.
func (r record) isNote() bool {
	return footnoteStart().MatchString(r.cells[0]) || r.filled() == 1 && strings.Contains(r.cells[0], " ") && len(r.cells) > 1
}

func (r record) isUnits() bool {
	return !slices.ContainsFunc(r.cells, func(cell string) bool { return cell != "" && !unit().MatchString(Decode(cell)) })
}

// numericColumns lists the columns in which most rows have a number.
func numericColumns(body []record) (numeric []int) {
	for i := range body[0].cells {
		count := lists.Count(body, func(r record) bool { return isNumeric(r.cell(i)) })
		if 2*count > len(body) {
			numeric = append(numeric, i)
		}
	}
	return numeric
}

// maxPreamble is how far below a first candidate a better header is looked for.
const maxPreamble = 10

// columnNames returns the header's names, with "" for columns that have none.
// R's write.table leaves out the name of its first column, that of the row names.
func (g grid) columnNames(header record, body []record, released bool) ([]string, error) {
	names := make([]string, len(header.cells))
	seen := make(map[string]bool, len(names))
	for i, cell := range header.cells {
		if strings.ContainsRune(cell, 0) || !released && strings.ContainsFunc(cell, func(r rune) bool { return r < '\t' }) {
			return nil, errors.New(`this is not text in a known encoding, nor an Excel or Parquet file; save the table as "CSV UTF-8"`)
		}
		name := strings.Clone(Decode(cell))
		if name != "" && seen[name] {
			return nil, fmt.Errorf("row %d names two columns %q; the first row of a table must give each column its own name", header.line, name)
		}
		names[i], seen[name] = name, true
	}
	if !slices.ContainsFunc(names, func(name string) bool { return name != "" && !isNumeric(name) }) {
		return nil, fmt.Errorf("row %d holds only numbers; add a first row that names the columns", header.line)
	}
	if len(body) == 0 {
		return nil, errNoRows
	}
	oneMore := g.separator != 0 && !slices.ContainsFunc(body, func(r record) bool { return len(r.cells) != len(names)+1 }) &&
		slices.ContainsFunc(body, func(r record) bool { return r.cell(len(names)) != "" })
	if !oneMore {
		return names, nil
	}
	if !distinctFirstCells(body) || !released && !g.hasRowNames(names[0], body) {
		return nil, unevenRow(body[0].line, len(names)+1, header.line, len(names))
	}
	return slices.Insert(names, 0, ""), nil
}

var errNoRows = errors.New("the table has column names but no rows")

func distinctFirstCells(body []record) bool {
	seen := map[string]bool{}
	for _, r := range body {
		seen[r.cells[0]] = true
	}
	return len(seen) == len(body)
}

var namesRows = lazy.Regexp(`(?i)^(.*[._ ]id|id|no|nr|row|obs|name|label|site|plot|sample|subject|patient|case|day|year|date|time)$`)

// hasRowNames reports whether the extra cell of each row is the first, as from R's write.table,
// which quotes it unless told not to. Otherwise a comma may have split a number, or the last name be missing.
func (g grid) hasRowNames(firstName string, body []record) bool {
	previous := 0
	for _, r := range body {
		n, err := strconv.Atoi(r.cells[0])
		if err != nil && isNumeric(r.cells[0]) || err == nil && n <= previous && !g.quoted {
			return false
		}
		previous = n
	}
	return g.quoted || g.separator != ',' && !namesRows().MatchString(firstName)
}
