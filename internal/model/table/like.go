package table

import (
	"fmt"
	"slices"
)

// Like returns a column of new rows read as the fitted column was: with its type, its
// decimal mark and its order of day and month, and with its levels under [Column.AsText].
//
// Where the fitted column has numbers and this one has words, which may name new groups,
// the result is Text with a Problem.
func (c *Column) Like(fitted *Column) (*Column, error) {
	if c.spelled() == nil && c.Kind == fitted.Kind { // computed, so there is nothing to read
		out := *c
		out.fitted = fitted
		return &out, nil
	}
	var out *Column
	var err error
	switch fitted.Kind {
	case Text:
		return c.cells().matched(fitted), nil
	case Date:
		out, err = c.datesLike(fitted)
	case Logical:
		out, err = c.cells().logicalLike()
	default:
		out = c.numbersLike(fitted)
	}
	if err != nil {
		return nil, err
	}
	out.fitted = fitted
	return out, nil
}

func (cs cells) logicalLike() (*Column, error) {
	read := func(x cell) (float64, bool) {
		if value, ok := ParseNumber(x.text); ok && (value == 0 || value == 1) {
			return value, true
		}
		return parseLogical(x.text)
	}
	for _, x := range cs.present() {
		if _, ok := read(x); !ok {
			return nil, fmt.Errorf("%s, but the fitted column holds TRUE and FALSE", cs.holds(x))
		}
	}
	return cs.valued(Logical, func(x cell) float64 {
		value, _ := read(x)
		return value
	}), nil
}

// holds says where a cell is, for a message.
func (cs cells) holds(x cell) string {
	return fmt.Sprintf("row %d of column %s holds %.60q", cs.column.Line(x.row), cs.column.Name, x.text)
}

// matched labels each cell with the fitted level that it means, or else as a new level.
func (cs cells) matched(fitted *Column) *Column {
	c, levels := cs.column, fitted.AsText()
	known := make(map[string]string, len(levels.Levels))
	for _, level := range levels.Levels {
		known[level] = level
	}
	byValue, computed := levels.levelsByValue(), c.spelled() == nil
	if fitted.Kind != Text { // its own values say what its spellings meant
		for _, x := range slices.Backward(fitted.cells().present()) {
			known[x.text] = levels.Cell(x.row)
			key := fitted.Cell(x.row)
			if code, ok := byValue[key]; !ok || code < 0 && computed {
				byValue[key] = int(levels.Codes[x.row])
			}
		}
	}
	var warning string
	out := cs.labelled(func(x cell) string {
		key := valueKey(x.text)
		if c.Kind == fitted.Kind && c.Kind != Text {
			key = c.Cell(x.row)
		}
		code, sameValue := byValue[key]
		switch {
		case known[x.text] != "" && (!computed || !x.missing()):
			return known[x.text]
		case x.missing():
			return ""
		case !sameValue || code < 0:
			return x.text
		case computed || levels.byValue || c.Kind == Date || !isLabel(x.text) && !identifier().MatchString(levels.Levels[code]):
			return levels.Levels[code]
		case warning == "" && len(x.text) < 16:
			warning = fmt.Sprintf("column %s has %q, which counts as another category than the fitted %q", c.Name, x.text, levels.Levels[code])
		}
		return x.text
	})
	out.Warning = warning
	return out
}
