package table

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/mixwell/mixwell/internal/base/lazy"
)

var (
	// An identifier says more than its number: 007, a phone number, 2310009E13, or more digits than a number holds.
	identifier = lazy.Regexp(`^(0\d.*|\+\d{6,}|-?\d{16,}|\d\d+[eE]\d+|\d+E\d+)$`)
	// An outline number such as 1.10 may be the tenth of 1. A half or a quarter is an amount.
	outlineNumber = lazy.Regexp(`^[1-9]\d*[.,]\d*[1-9]0+$`)
	roundAmount   = lazy.Regexp(`[.,](5|25|75)0+$`)
	// No outline has 0.5 or 2.0.
	plainAmount = lazy.Regexp(`^(-|0[.,])|[.,]0+$`)
)

// isLabel reports whether the spelling of a number tells it from another of the same value.
func isLabel(text string) bool {
	return identifier().MatchString(text) || outlineNumber().MatchString(text) && !roundAmount().MatchString(text)
}

// AsText returns the column as categories, in the order of its values.
//
// Where some spelling shows that numbers are labels (007, 1.10, an id of 16 digits), each
// spelling is a level. Otherwise they are amounts, and 1 and 1.0 are one level, named as in R.
// The Warning names a pair of either sort.
func (c *Column) AsText() *Column {
	var out *Column
	switch {
	case c.Kind == Text:
		text := *c
		text.Problem = ""
		return &text
	case c.Kind == Logical:
		return c.cells().labelled(func(x cell) string { return valueLabel(c, x) }).WithLevels(logicalLevels)
	case c.fitted != nil:
		return c.cells().matched(c.fitted)
	case c.spelled() == nil:
		out = c.cells().labelled(func(x cell) string { return valueLabel(c, x) })
		out.byValue = true
	default:
		out = c.cells().categories()
	}
	if out.Warning == "" {
		out.Warning = c.Warning
	}
	return out
}

func valueLabel(c *Column, x cell) string {
	if x.missing() {
		return ""
	}
	return c.Cell(x.row)
}

func (cs cells) categories() *Column {
	c := cs.column
	if c.Kind == Number && areLabels(cs.present()) {
		return cs.verbatim()
	}
	var level, value, first, warning string
	out := cs.labelled(func(x cell) string {
		next := valueLabel(c, x)
		switch {
		case next != value:
			level, value, first = next, next, x.text
			if c.Kind == Date && next != "" {
				level = x.text
			}
		case next != "" && x.text != first && warning == "":
			warning = fmt.Sprintf("column %s has both %q and %q, which count as one category; to keep them apart, set its type to text", c.Name, first, x.text)
		}
		return level
	})
	out.Warning = warning
	return out
}

// areLabels reports whether the spellings of numbers are surely labels, or may be an
// outline's: 1.10 where others have fewer decimals, and none is plainly an amount.
func areLabels(present []cell) bool {
	var outline, varied, amount bool
	decimals := func(x cell) int { return len(strings.TrimLeftFunc(x.text, isDigit)) }
	for _, x := range present {
		if identifier().MatchString(x.text) {
			return true
		}
		outline = outline || isLabel(x.text)
		varied = varied || decimals(x) != decimals(present[0])
		amount = amount || plainAmount().MatchString(x.text)
	}
	return outline && varied && !amount || surelyLabels(present)
}

// surelyLabels reports whether some spelling has a leading zero, or two labels are one number, as 1.1 and 1.10 are.
func surelyLabels(present []cell) bool {
	spellings := make(map[float64]int, len(present))
	for _, x := range present {
		spellings[x.value]++
	}
	return slices.ContainsFunc(present, func(x cell) bool {
		return isLabel(x.text) && (x.text[0] == '0' || spellings[x.value] > 1)
	})
}

// verbatim returns a Text column in which each spelling is a level.
func (cs cells) verbatim() *Column {
	var last cell
	var warning string
	out := cs.labelled(func(x cell) string {
		if x.missing() {
			return ""
		}
		if warning == "" && last.count > 0 && x.value == last.value && x.text != last.text && math.Abs(x.value) < 1e15 {
			warning = differentCategories(cs.column, last.text, x.text)
		}
		last = x
		return x.text
	})
	out.Warning = warning
	return out
}

func differentCategories(c *Column, a, b string) string {
	return fmt.Sprintf("column %s has both %q and %q, which count as different categories", c.Name, a, b)
}

// lookalikes reports two levels that differ only in case, width or a final full stop.
func lookalikes(c *Column) string {
	seen := make(map[string]string, len(c.Levels))
	for _, level := range c.Levels {
		key := strings.TrimRightFunc(strings.ToLower(norm.NFKC.String(level)), func(r rune) bool { return r == '.' || unicode.IsControl(r) })
		if other, ok := seen[key]; ok {
			return differentCategories(c, other, level)
		}
		seen[key] = level
	}
	return ""
}

// Level returns the code of the level that a user means by a label: the one that is spelled so,
// or else the only one that is the same number, date or truth value. It is -1 if there is none.
func (c *Column) Level(label string) int {
	exact := slices.Index(c.Levels, label)
	if exact >= 0 {
		return exact
	}
	if at, ok := c.levelsByValue()[valueKey(label)]; ok {
		return at
	}
	return -1
}

// levelsByValue maps the [valueKey] of each level to its code, or to -1 if two share it.
func (c *Column) levelsByValue() map[string]int {
	codes := make(map[string]int, len(c.Levels))
	for code, level := range c.Levels {
		key := valueKey(level)
		if _, shared := codes[key]; shared {
			code = -1
		}
		codes[key] = code
	}
	return codes
}

// valueKey is the same for the spellings of one number, date or truth value.
func valueKey(label string) string {
	if x, ok := parseLogical(label); ok {
		return logicalLevels[int(x)]
	}
	ambiguous := strings.Contains(label, ",") && groupedNumber().MatchString(label)
	if x, ok := ParseNumber(strings.Replace(label, ",", ".", 1)); ok && math.Abs(x) < 1e15 && !ambiguous {
		return FormatNumber(x)
	}
	if days, ok := ParseDate(label, ""); ok {
		return FormatDate(days)
	}
	return label
}
