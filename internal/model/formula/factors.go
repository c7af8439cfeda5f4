package formula

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/table"
)

// textColumn has its levels in order of first appearance.
func textColumn(cells []string) *table.Column {
	c := &table.Column{Kind: table.Text, Codes: make([]int32, len(cells))}
	codes := map[string]int32{}
	for i, cell := range cells {
		if _, ok := codes[cell]; !ok {
			codes[cell] = int32(len(c.Levels))
			c.Levels = append(c.Levels, cell)
		}
		c.Codes[i] = codes[cell]
	}
	return c
}

// categories evaluates e as a factor. A column of numbers with stray words is fine here.
func (ev *evaluator) categories(e *expr) *table.Column { return ev.asFactor(e).columns[0] }

func (ev *evaluator) asFactor(e *expr) value {
	v := ev.unchecked(e)
	if v.constant {
		refuse(e, "%s must be a column", e)
	}
	c := v.columns[0].AsText()
	ev.warn(c)
	c = withLevelsFirst(c, learn(ev, "levels of "+e.String(), func() []string { return c.Levels }))
	c.Ordered = c.Ordered || v.columns[0].Kind != table.Text
	v.columns = []*table.Column{c}
	return v
}

func (ev *evaluator) factor(call *expr, args arguments) value {
	x := ev.asFactor(args["x"])
	c := x.columns[0]
	switch {
	case args["levels"] != nil:
		c = ev.withGivenLevels(c, args["levels"])
	case x.factor && !strings.HasPrefix(call.function(), "as.") && !ev.released: // factor() of a factor drops its unused levels
		c = withLevelsFirst(c.WithLevels(c.Occurring()), learn(ev, call.String(), c.Occurring))
	}
	if args["exclude"] != nil {
		excluded := ev.levelsMeant(c, args["exclude"])
		c = c.WithLevels(slices.DeleteFunc(slices.Clone(c.Levels), func(level string) bool { return slices.Contains(excluded, level) }))
	}
	if args["labels"] != nil {
		c = ev.relabel(c, args["labels"])
	}
	v := factorValue(c)
	v.ordered = ev.flag(args["ordered"], strings.HasSuffix(call.text, "ordered") || x.ordered && !ev.released)
	return v
}

// asCharacter sorts as text does: 10 comes before 2.
func (ev *evaluator) asCharacter(_ *expr, args arguments) value {
	c := ev.categories(args["x"])
	c = c.WithLevels(table.SortLevels(c.Levels))
	c.Ordered = false
	return vector(c, false)
}

// levelsMeant returns the fixed values of e as the fitted levels of c spell them: 1 may mean "1.0".
func (ev *evaluator) levelsMeant(c *table.Column, e *expr) []string {
	return learn(ev, fmt.Sprint("levels meant at ", e.span.Start), func() (labels []string) {
		given := ev.constant(e)
		for i, label := range cells(given) {
			if given.Missing(i) && !ev.released {
				continue
			}
			if code := c.Level(label); code >= 0 && !ev.released {
				label = c.Levels[code]
			}
			labels = append(labels, label)
		}
		return labels
	})
}

// withGivenLevels makes other values missing, as R does, unless a level looks like a slip for one of them.
func (ev *evaluator) withGivenLevels(c *table.Column, e *expr) *table.Column {
	levels := textColumn(ev.levelsMeant(c, e)).Levels
	out := c.WithLevels(levels)
	out.Ordered = true
	if ev.isNew() || ev.released {
		return out
	}
	unlisted := slices.DeleteFunc(c.Occurring(), func(level string) bool { return slices.Contains(levels, level) })
	for code, count := range out.Counts() {
		if count > 0 || !strings.ContainsFunc(levels[code], unicode.IsLetter) {
			continue
		}
		if near, ok := source.Nearest(levels[code], unlisted); ok {
			panic(source.Errorf(e.span, "no row has the level %q, and the rows that have %q would be dropped", levels[code], near).
				WithHint("spell the levels as the table does: %s", spellLevels(c.Occurring())))
		}
	}
	return out
}

// spellLevels writes levels as a formula takes them.
func spellLevels(levels []string) string { return "c(" + table.Quote(levels) + ")" }

// hasKnownOrder reports whether the levels of a Text column were put in order, or start with rising numbers.
func hasKnownOrder(c *table.Column) bool {
	if c.Ordered {
		return true
	}
	last := math.Inf(-1)
	for _, level := range c.Occurring() {
		digits := strings.TrimPrefix(level, "-")
		x, ok := table.ParseNumber(level[:len(level)-len(digits)] + numberPattern().FindString(digits))
		// A word may be a unit, and 1 year is more than 6 months.
		rest := strings.TrimSpace(digits[len(numberPattern().FindString(digits)):])
		if !ok || x <= last || rest != "" && !strings.ContainsRune("-–:=_.)(+", []rune(rest)[0]) {
			return false
		}
		last = x
	}
	return true
}

// relabel renames the levels; those that get the same label merge.
func (ev *evaluator) relabel(c *table.Column, e *expr) *table.Column {
	labels := ev.labels(e)
	if len(labels) != len(c.Levels) {
		refuse(e, "there are %d labels for the %d levels %s", len(labels), len(c.Levels), table.Quote(c.Levels))
	}
	renamed := &table.Column{Kind: table.Text, Codes: c.Codes, Levels: labels, Ordered: c.Ordered}
	return renamed.WithLevels(textColumn(labels).Levels)
}

func (ev *evaluator) relevel(_ *expr, args arguments) value {
	c := ev.categories(args["x"])
	c.Name = args["x"].String()
	reference := ev.labels(args["ref"])[0]
	if len(ev.labels(args["ref"])) > 1 && !ev.released {
		refuse(args["ref"], "the reference must be a single level")
	}
	if ev.vector(args["ref"]).columns[0].Kind == table.Number {
		reference = c.Levels[ev.count(args["ref"], 1, len(c.Levels))-1]
	}
	c, err := c.Relevel(reference)
	if err != nil {
		refuse(args["ref"], "%v", err)
	}
	return factorValue(c)
}

// interaction always drops the combinations that never occur.
func (ev *evaluator) interaction(_ *expr, args arguments) value {
	separator, lexical := ev.text(args["sep"], "."), ev.flag(args["lex.order"], false)
	c := ev.categories(args[dots].args[0])
	for _, arg := range args[dots].args[1:] {
		if lexical {
			c = combineLevels(c, ev.categories(arg), func(slow, fast string) string { return slow + separator + fast })
		} else {
			c = combineLevels(ev.categories(arg), c, func(slow, fast string) string { return fast + separator + slow })
		}
	}
	return factorValue(c)
}

// combineLevels has a level for each pair that occurs, ordered by slow and then by fast.
func combineLevels(slow, fast *table.Column, label func(slow, fast string) string) *table.Column {
	codes := map[[2]int32]int32{}
	var pairs [][2]int32
	for row, code := range slow.Codes {
		pair := [2]int32{code, fast.Codes[row]}
		if _, seen := codes[pair]; !seen && min(pair[0], pair[1]) >= 0 {
			codes[pair], pairs = 0, append(pairs, pair)
		}
	}
	slices.SortFunc(pairs, func(a, b [2]int32) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) })
	out := &table.Column{Kind: table.Text, Codes: make([]int32, len(slow.Codes))}
	for i, pair := range pairs {
		codes[pair] = int32(i + 1)
		out.Levels = append(out.Levels, label(slow.Levels[pair[0]], fast.Levels[pair[1]]))
	}
	for row, code := range slow.Codes {
		out.Codes[row] = codes[[2]int32{code, fast.Codes[row]}] - 1
	}
	return out
}
