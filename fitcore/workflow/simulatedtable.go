package workflow

import (
	"bytes"
	"encoding/csv"
	"maps"
	"slices"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/model/table"
)

// tableAsCSV writes a simulated table, and returns the choices with which it reads back as it is.
// chosen are those of the table that it was made from.
func tableAsCSV(t *fitcore.Table, chosen fitcore.ColumnChoices) ([]byte, fitcore.ColumnChoices, error) {
	records := [][]string{t.Names()}
	for row := range t.Rows {
		record := lists.Map(t.Columns, func(c *table.Column) string { return exactCell(c, row) })
		records = append(records, record)
	}
	var out bytes.Buffer
	err := csv.NewWriter(&out).WriteAll(records)
	return out.Bytes(), choicesOf(t, chosen), err
}

// exactCell keeps a cell's spelling, which may be a label, unless that would read as another number.
func exactCell(c *table.Column, row int) string {
	spelling := c.Spelling(row)
	if c.Kind != table.Number || c.Missing(row) {
		return spelling
	}
	if x, ok := table.ParseNumber(spelling); ok && x == c.Numbers[row] {
		return spelling
	}
	return fitcore.Number(c.Numbers[row]).String()
}

func choicesOf(t *fitcore.Table, chosen fitcore.ColumnChoices) fitcore.ColumnChoices {
	choices := fitcore.ColumnChoices{Released: chosen.Released, Types: map[string]table.Kind{}, Levels: map[string][]string{}, References: maps.Clone(chosen.References)}
	maps.DeleteFunc(choices.References, func(name, _ string) bool { return t.Column(name) == nil })
	isNumber := func(level string) bool {
		_, ok := table.ParseNumber(level)
		return ok
	}
	for _, c := range t.Columns {
		switch {
		case c.Kind == table.Text && slices.ContainsFunc(c.Levels, isNumber):
			choices.Types[c.Name] = table.Text
		case c.Kind == table.Date && chosen.Types[c.Name] != "":
			choices.Types[c.Name] = chosen.Types[c.Name]
		}
		if c.Ordered {
			choices.Levels[c.Name] = c.Levels
		}
	}
	return choices
}
