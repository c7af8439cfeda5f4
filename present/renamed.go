package present

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/lists"
)

// Names holds the user's names for a table's columns, and under keys such as sex[1] for their levels.
type Names map[string]string

// Column returns what to call a column.
func (n Names) Column(column string) string { return cmp.Or(n[column], column) }

// Level returns what to call one of its values.
func (n Names) Level(column, level string) string { return cmp.Or(n[column+"["+level+"]"], level) }

// Value is "sex = 1", or just the level's own name if it has one.
func (n Names) Value(column, level string) string {
	return cmp.Or(n[column+"["+level+"]"], n.Column(column)+" = "+level)
}

// comparison renames both sides of "b - a" or "b / a". A level may itself hold such a sign, so each place is tried.
func (n Names) comparison(column, text string) string {
	for i := range text {
		if !strings.HasPrefix(text[i:], " - ") && !strings.HasPrefix(text[i:], " / ") {
			continue
		}
		renamed := n.Level(column, text[:i]) + text[i:i+3] + n.Level(column, text[i+3:])
		if renamed != text {
			return renamed
		}
	}
	return text
}

// Estimates returns a copy whose rows have the names. Its definition stays in the table's own terms.
func (n Names) Estimates(e *workflow.Estimates) *workflow.Estimates {
	values := func(byColumn map[string]string) map[string]string {
		renamed := map[string]string{}
		for column, level := range byColumn {
			renamed[n.Column(column)] = n.Level(column, level)
		}
		return renamed
	}
	out, asked := *e, e.Estimand
	out.Rows = slices.Clone(e.Rows)
	for i := range out.Rows {
		row := &out.Rows[i]
		row.By, row.Set = values(row.By), values(row.Set)
		row.Contrast, row.Between = n.comparison(asked.Contrast, row.Contrast), n.comparison(asked.Between, row.Between)
	}
	out.Estimand.By, out.Estimand.Contrast, out.Estimand.Between = lists.Map(asked.By, n.Column), n.Column(asked.Contrast), n.Column(asked.Between)
	return &out
}
