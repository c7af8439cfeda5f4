package formula

import (
	"fmt"
	"slices"
	"strings"
)

// notes accounts for every row that a spreadsheet shows among the data, and then gives the doubts about columns.
func (f *framer) notes(frame *Frame) []string {
	var notes []string
	if len(frame.Dropped) > 0 {
		notes = append(notes, fmt.Sprintf("%d of %d rows used.", len(frame.Rows), f.data.Rows+len(f.data.Blank)))
		notes = append(notes, DescribeDrops(frame.Dropped)...)
		if len(f.data.Blank) > 0 {
			notes = append(notes, fmt.Sprintf("Dropped %s, where every cell is empty.", listRows(f.data.Blank)))
		}
	}
	notes = slices.Concat(notes, f.data.Notes)
	for _, warning := range f.warnings {
		notes = append(notes, "The "+warning+".")
	}
	return notes
}

// DescribeDrops gives a sentence for each column that caused rows to be dropped. A row counts for one column.
func DescribeDrops(dropped []Drop) []string {
	var columns, notes []string
	lines := map[string][]int{}
	for _, drop := range dropped {
		if lines[drop.Column] == nil {
			columns = append(columns, drop.Column)
		}
		lines[drop.Column] = append(lines[drop.Column], drop.Line)
	}
	for _, column := range columns {
		notes = append(notes, fmt.Sprintf("Dropped %s, where %s is missing.", listRows(lines[column]), column))
	}
	return notes
}

func listRows(lines []int) string {
	const shown = 10
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(lines[:min(len(lines), shown)]), "[]"), " ", ", ")
	switch {
	case len(lines) == 1:
		return "row " + list
	case len(lines) > shown:
		return fmt.Sprintf("%d rows (%s, …)", len(lines), list)
	}
	return "rows " + list
}
