package present

import (
	"slices"
	"strings"
)

// Table holds rows of cells. The first cell of a row names it.
type Table struct {
	Title   string
	Columns []Column
	Rows    [][]Cell
	// Footer counts the last rows that describe the whole, which files set off by a rule.
	Footer int
	// A table that may be long has no Rows, and makes each of its length as it is written.
	length int
	row    func(i int) []Cell
}

// Column is a heading. Commands show the columns that have a Key, which scripts
// rely on. Pages, reports and their files show those that have a Label.
type Column struct {
	Key, Label string
	// Path makes the heading a link. Sorted is "ascending" or "descending" on the column in force.
	Path, Sorted string
}

// NewTable takes the key and the label of each column in turn.
func NewTable(title string, keysAndLabels ...string) Table {
	t := Table{Title: title}
	for pair := range slices.Chunk(keysAndLabels, 2) {
		t.Columns = append(t.Columns, Column{Key: pair[0], Label: pair[1]})
	}
	return t
}

// Keyed starts a result that only a command shows.
func Keyed(keys ...string) (r Result) {
	for _, key := range keys {
		r.Columns = append(r.Columns, Column{Key: key})
	}
	return r
}

// Labelled starts a table that only pages and reports show.
func Labelled(title string, labels ...string) Table {
	t := Table{Title: title}
	for _, label := range labels {
		t.Columns = append(t.Columns, Column{Label: label})
	}
	return t
}

// Add appends a row.
func (t *Table) Add(cells ...Cell) { t.Rows = append(t.Rows, cells) }

// Generate gives the table rows that are made only when they are written.
func (t *Table) Generate(length int, row func(i int) []Cell) { t.length, t.row = length, row }

// Len counts the rows.
func (t Table) Len() int { return len(t.Rows) + t.length }

func (t Table) at(i int) []Cell {
	if t.row != nil {
		return t.row(i)
	}
	return t.Rows[i]
}

// Head returns the table with at most so many rows, all of them in Rows.
func (t Table) Head(rows int) Table {
	head := Table{Title: t.Title, Columns: t.Columns, Footer: max(t.Footer-max(t.Len()-rows, 0), 0)}
	for i := range min(rows, t.Len()) {
		head.Add(slices.Clone(t.at(i))...)
	}
	return head
}

// Named returns the table after change has seen each cell that names a variable or a fit, to link or relabel it.
func (t Table) Named(change func(*Cell)) Table {
	t = t.Head(t.Len())
	for _, row := range t.Rows {
		for i := range row {
			if row[i].Name != "" {
				change(&row[i])
			}
		}
	}
	return t
}

// Fact is a value with its label.
type Fact struct {
	Label string
	Cell
}

// Facts returns the labelled cells of the first row.
func (t Table) Facts() (facts []Fact) {
	for i, cell := range t.at(0) {
		if label := t.Columns[i].Label; label != "" {
			facts = append(facts, Fact{label, cell})
		}
	}
	return facts
}

// only leaves out the columns that have no such heading.
func (t Table) only(heading func(Column) string) Table {
	lacks := func(c Column) bool { return heading(c) == "" }
	if !slices.ContainsFunc(t.Columns, lacks) {
		return t
	}
	kept := Table{Title: t.Title, Footer: t.Footer, Columns: slices.DeleteFunc(slices.Clone(t.Columns), lacks)}
	kept.Generate(t.Len(), func(i int) (cells []Cell) {
		for column, cell := range t.at(i) {
			if !lacks(t.Columns[column]) {
				cells = append(cells, cell)
			}
		}
		return cells
	})
	return kept
}

func (t Table) keyed() Table { return t.only(func(c Column) string { return c.Key }) }

func (t Table) labelled() Table {
	return t.only(func(c Column) string { return c.Label }).Head(t.Len())
}

// layout is how a column's cells line up: flush left, or else by their decimal points.
type layout struct {
	figures bool
	// decimals is the most that follows the whole part of any number.
	decimals int
}

func (l *layout) admit(c Cell) {
	l.figures = l.figures || c.kind >= number
	if c.kind == number {
		l.decimals = max(l.decimals, decimalsOf(c.Text))
	}
}

func decimalsOf(number string) int {
	return len(strings.TrimSuffix(strings.TrimLeft(number, "-0123456789"), "Inf"))
}

// layouts needs every row in Rows.
func (t Table) layouts() []layout {
	all := make([]layout, len(t.Columns))
	for _, row := range t.Rows {
		for i, cell := range row {
			all[i].admit(cell)
		}
	}
	return all
}

// typeset follows a number with spaces as wide as the digits and the point that it lacks.
func (l layout) typeset(c Cell) string {
	const digitSpace, pointSpace = "\u2007", "\u2008"
	if c.kind != number || l.decimals == 0 {
		return c.Shown()
	}
	padding := strings.Repeat(digitSpace, l.decimals-decimalsOf(c.Text))
	if decimalsOf(c.Text) == 0 {
		padding = strings.Replace(padding, digitSpace, pointSpace, 1)
	}
	return c.Shown() + padding
}
