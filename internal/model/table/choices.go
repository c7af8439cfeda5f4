package table

import (
	"fmt"
	"slices"
	"strings"
)

// Choices say how a file is read, and correct how its columns were, by column name.
type Choices struct {
	// Sheet is the name or number of a sheet of a workbook.
	Sheet string `json:"sheet,omitempty"`
	// Types holds a Kind, one of the readings such as [DayFirst], or a strptime format.
	Types      map[string]Kind   `json:"types,omitempty"`
	References map[string]string `json:"references,omitempty"`
	// Levels puts all the levels of a column in order.
	Levels map[string][]string `json:"levels,omitempty"`
	// Released reads the file as the first release did, for the fits that it stored.
	Released bool `json:"released,omitempty"`
	// NewRows reads rows to predict. A blank or skipped row stays in place, with no values,
	// and a row called Mean or the like is a case like any other.
	NewRows bool `json:"-"`
}

// Readings that [Choices.Types] takes for a column that does not show which is meant.
const (
	DayFirst     Kind = "dmy"
	MonthFirst   Kind = "mdy"
	YearFirst    Kind = "ymd"
	DecimalPoint Kind = "decimal-point" // 1,200.5
	DecimalComma Kind = "decimal-comma" // 1.200,5
)

// With returns the table with the choices about its columns applied. It ignores
// those about columns that it does not have.
func (t *Table) With(choices Choices) (*Table, error) {
	out := &Table{Rows: t.Rows, Blank: t.Blank, Notes: t.Notes, Columns: slices.Clone(t.Columns)}
	for i, c := range out.Columns {
		name := c.Name
		c, err := c.as(choices.Types[name], choices.Released)
		levels := choices.Levels[name]
		if err == nil && len(levels) > 0 {
			c, err = c.AsText().inOrder(levels)
		}
		reference := choices.References[name]
		if err == nil && reference != "" {
			c, err = c.AsText().Relevel(reference)
		}
		if err != nil {
			return nil, err
		}
		out.Columns[i] = c
	}
	return out, nil
}

func (c *Column) as(kind Kind, released bool) (*Column, error) {
	switch {
	case kind == Text && (c.Kind == Text || c.spelled() == nil):
		return c.AsText(), nil
	case kind == Text:
		return c.cells().verbatim(), nil
	case kind == Number, kind == DecimalPoint, kind == DecimalComma:
		out := c.AsNumber()
		if !released || kind != Number {
			out = c.chosenNumbers(kind)
		}
		out.wordsMissing = true
		return out, nil
	case kind == Date:
		return c.AsDate("")
	case isDateOrder(kind), strings.Contains(string(kind), "%"):
		return c.AsDate(string(kind))
	case kind == "", kind == c.Kind:
		return c, nil
	}
	return nil, fmt.Errorf("column %s cannot be read as %q; the types are %s, %s, %s, %s, %s, %s, %s, %s or a format such as %%d/%%m/%%Y",
		c.Name, kind, Number, Text, Date, DayFirst, MonthFirst, YearFirst, DecimalPoint, DecimalComma)
}

// inOrder returns a Text column with the given levels, which must include those that occur.
func (c *Column) inOrder(labels []string) (*Column, error) {
	levels := slices.Clone(labels)
	for i, label := range labels {
		at := c.Level(label)
		if at >= 0 {
			levels[i] = c.Levels[at]
		}
		if slices.Contains(levels[:i], levels[i]) {
			return nil, fmt.Errorf("the order of the levels of %s has %q twice", c.Name, label)
		}
	}
	left := slices.DeleteFunc(c.Occurring(), func(level string) bool { return slices.Contains(levels, level) })
	if len(left) > 0 {
		return nil, fmt.Errorf("the order of the levels of %s leaves out %s", c.Name, Quote(left))
	}
	out := c.WithLevels(levels)
	out.Ordered = true
	return out, nil
}
