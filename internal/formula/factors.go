package formula

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/internal/table"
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

// categories evaluates e as a factor. A text column with stray numbers is fine here.
func (ev *evaluator) categories(e *expr) *table.Column {
	var v value
	switch c := ev.data.Column(e.text); {
	case e.kind != nameExpr:
		v = ev.vector(e)
	case c != nil && ev.fitted.Column(e.text) != nil: // new rows may have words where the fitted ones had numbers
		v = vector(c, false)
	default:
		v = ev.lookUp(e)
	}
	if v.constant {
		refuse(e, "%s must be a column", e)
	}
	c := v.columns[0].AsText()
	return withLevelsFirst(c, learn(ev, "levels of "+e.String(), func() []string { return c.Levels }))
}

func (ev *evaluator) factor(call *expr, args arguments) value {
	c := ev.categories(args["x"])
	if call.isCall("as.character") { // as text, 10 comes before 2
		c = c.WithLevels(table.SortLevels(c.Levels))
	}
	if args["levels"] != nil {
		c = c.WithLevels(textColumn(ev.labels(args["levels"])).Levels)
	}
	if args["labels"] != nil {
		c = ev.relabel(c, args["labels"])
	}
	v := vector(c, false)
	v.ordered = ev.flag(args["ordered"], strings.HasSuffix(call.text, "ordered"))
	return v
}

// relabel renames the levels; those that get the same label merge.
func (ev *evaluator) relabel(c *table.Column, e *expr) *table.Column {
	labels := ev.labels(e)
	if len(labels) != len(c.Levels) {
		refuse(e, "there are %d labels for the %d levels %s", len(labels), len(c.Levels), table.Quote(c.Levels))
	}
	renamed := &table.Column{Kind: table.Text, Codes: c.Codes, Levels: labels}
	return renamed.WithLevels(textColumn(labels).Levels)
}

func (ev *evaluator) relevel(_ *expr, args arguments) value {
	c := ev.categories(args["x"])
	c.Name = args["x"].String()
	reference := ev.labels(args["ref"])[0]
	if ev.vector(args["ref"]).columns[0].Kind == table.Number {
		reference = c.Levels[ev.count(args["ref"], 1, len(c.Levels))-1]
	}
	c, err := c.Relevel(reference)
	if err != nil {
		refuse(args["ref"], "%v", err)
	}
	return vector(c, false)
}

func (ev *evaluator) interaction(call *expr, _ arguments) value {
	var c *table.Column
	for _, arg := range call.args {
		switch {
		case arg.label == "drop": // combinations that never occur are always dropped
		case c == nil:
			c = ev.categories(arg)
		default:
			c = combineLevels(ev.categories(arg), c, func(slow, fast string) string { return fast + "." + slow })
		}
	}
	if c == nil {
		refuse(call, "%s needs columns", call)
	}
	return vector(c, false)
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

func (ev *evaluator) cut(call *expr, args arguments) value {
	breaks := learn(ev, call.String(), func() []float64 { return ev.breaks(args) })
	right, closed := ev.flag(args["right"], true), ev.flag(args["include.lowest"], false)
	last := len(breaks) - 1
	x := ev.perRow(args["x"])
	c := &table.Column{Kind: table.Text, Levels: intervalLabels(breaks, right, closed), Codes: make([]int32, len(x))}
	for row, v := range x {
		above := sort.Search(len(breaks), func(i int) bool { return breaks[i] > v || right && breaks[i] == v })
		if closed && (v == breaks[0] || v == breaks[last]) {
			above = min(max(above, 1), last)
		}
		if c.Codes[row] = int32(above - 1); above > last {
			c.Codes[row] = -1
		}
	}
	if args["labels"] != nil {
		c = ev.relabel(c, args["labels"])
	}
	return vector(c, false)
}

func (ev *evaluator) breaks(args arguments) []float64 {
	breaks := slices.Sorted(slices.Values(ev.list(args["breaks"])))
	if len(breaks) == 1 {
		x := ev.present(args["x"])
		low, high := floats.Min(x), floats.Max(x)
		breaks = floats.Span(make([]float64, ev.count(args["breaks"], 0, 1000)+1), low, high)
		breaks[0], breaks[len(breaks)-1] = low-(high-low)/1000, high+(high-low)/1000
	}
	if len(slices.Compact(slices.Clone(breaks))) < len(breaks) {
		refuse(args["breaks"], "the breaks must differ from each other")
	}
	return breaks
}

// intervalLabels uses as few digits, from 3 up, as keep the breaks apart.
func intervalLabels(breaks []float64, right, closed bool) []string {
	ends := make([]string, len(breaks))
	for digits := 3; digits <= 17; digits++ {
		for i, b := range breaks {
			if ends[i] = strconv.FormatFloat(b, 'g', digits, 64); math.IsInf(b, 1) {
				ends[i] = " Inf"
			}
		}
		if len(slices.Compact(slices.Clone(ends))) == len(ends) {
			break
		}
	}
	labels := make([]string, len(breaks)-1)
	for i := range labels {
		opening, closing := '(', ')'
		if !right || closed && i == 0 {
			opening = '['
		}
		if right || closed && i == len(labels)-1 {
			closing = ']'
		}
		labels[i] = fmt.Sprintf("%c%s,%s%c", opening, ends[i], ends[i+1], closing)
	}
	return labels
}
