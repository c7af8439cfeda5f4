package table

import (
	"fmt"
	"slices"
)

// CompleteIn returns the rows that have a value in each of the named columns, and notes how many they are.
func (t *Table) CompleteIn(names []string) (*Table, error) {
	var columns []*Column
	for _, name := range names {
		c := t.Column(name)
		if c == nil {
			return nil, fmt.Errorf("only rows that have %q are to be used, but the table has no such column", name)
		}
		columns = append(columns, c)
	}
	var rows []int
	for row := range t.Rows {
		if !slices.ContainsFunc(columns, func(c *Column) bool { return c.Missing(row) }) {
			rows = append(rows, row)
		}
	}
	complete := t.Subset(rows)
	complete.Notes = append(slices.Clip(t.Notes), fmt.Sprintf("Only the %d of %d rows that have %s are considered.", len(rows), t.Rows+len(t.Blank), Quote(names)))
	return complete, nil
}
