package formula

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/table"
)

func (ev *evaluator) cut(call *expr, args arguments) value {
	if ev.vector(args["x"]).columns[0].Kind == table.Date { // R has another function for them, with other defaults
		panic(source.Errorf(call.span, "cut() does not take dates").WithHint(`compare them, as in I(%s >= "2024-01-31"), or cut as.numeric(%[1]s)`, args["x"]))
	}
	breaks := learn(ev, call.String(), func() []float64 { return ev.breaks(args) })
	right, closed := ev.flag(args["right"], true), ev.flag(args["include.lowest"], false)
	last := len(breaks) - 1
	x := ev.perRow(args["x"])
	c := &table.Column{Kind: table.Text, Ordered: true, Levels: intervalLabels(breaks, ev.count(args["dig.lab"], 3, 17), right, closed), Codes: make([]int32, len(x))}
	for row, v := range x {
		above := sort.Search(len(breaks), func(i int) bool { return breaks[i] > v || right && breaks[i] == v })
		if closed && (v == breaks[0] || v == breaks[last]) {
			above = min(max(above, 1), last)
		}
		c.Codes[row] = int32(above - 1)
		if above > last {
			c.Codes[row] = -1
		}
	}
	if labels := args["labels"]; labels != nil {
		if ev.constant(labels).Kind == table.Logical && !ev.flag(labels, true) {
			return vector(numbers(c.Positions(1)), false)
		}
		c = ev.relabel(c, labels)
	}
	v := factorValue(c)
	v.ordered = ev.flag(args["ordered_result"], false)
	return v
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

// intervalLabels uses as few digits, from the fewest up, as keep the breaks apart.
func intervalLabels(breaks []float64, fewest int, right, closed bool) []string {
	ends := make([]string, len(breaks))
	for digits := fewest; digits <= 17; digits++ {
		for i, b := range breaks {
			ends[i] = strconv.FormatFloat(b, 'g', digits, 64)
			if math.IsInf(b, 1) {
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
