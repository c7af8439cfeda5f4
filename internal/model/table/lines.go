package table

import "sort"

// lines numbers rows as a spreadsheet does. It has an entry where the numbers jump.
type lines []jump

type jump struct{ row, line int }

func (l lines) at(row int) int {
	i := sort.Search(len(l), func(i int) bool { return l[i].row > row })
	if i == 0 {
		return row + 1
	}
	return l[i-1].line + row - l[i-1].row
}

// add numbers the next row.
func (l lines) add(row, line int) lines {
	n := len(l)
	if n > 0 && l[n-1].line-l[n-1].row == line-row {
		return l
	}
	return append(l, jump{row, line})
}

func (l lines) subset(rows []int) lines {
	var out lines
	for i, row := range rows {
		out = out.add(i, l.at(row))
	}
	return out
}

// Line returns the number that a spreadsheet shows for a row, which counts from 0. Titles,
// the header and blank rows have numbers too. Rows of a Parquet file count from 1.
func (t *Table) Line(row int) int {
	if len(t.Columns) == 0 {
		return row + 1
	}
	return t.Columns[0].Line(row)
}

// Line is [Table.Line] for the table that the column was read with.
func (c *Column) Line(row int) int { return c.lines.at(row) }
