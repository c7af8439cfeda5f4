package regress

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/model/table"
)

// onScale reports whether a column has values between those that occur.
func onScale(c *table.Column) bool { return c.Kind == table.Number || c.Kind == table.Date }

func nearest(values []float64, x float64) int {
	best := 0
	for i, v := range values {
		if math.Abs(v-x) < math.Abs(values[best]-x) {
			best = i
		}
	}
	return best
}

// distinct returns each value that occurs in a column once, in order.
func distinct(c *table.Column) *table.Column {
	out := &table.Column{Name: c.Name, Kind: c.Kind, Levels: c.Levels}
	if c.Kind == table.Text {
		out.Codes = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(c.Codes))), func(code int32) bool { return code < 0 })
	} else {
		out.Numbers = slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(c.Numbers), math.IsNaN))))
	}
	return out
}

// Typical returns one cell of a column: its first category, or the number in it
// that is nearest to its mean. Unlike the mean, that suits any term of a formula.
func Typical(c *table.Column) *table.Column {
	values, row := distinct(c), 0
	switch {
	case values.Len() == 0:
	case c.Kind == table.Text:
		row = slices.Index(c.Codes, values.Codes[0])
	case !onScale(c):
		row = slices.Index(c.Numbers, values.Numbers[0])
	default:
		mean := meanOrZero(slices.DeleteFunc(slices.Clone(c.Numbers), math.IsNaN))
		row = slices.Index(c.Numbers, values.Numbers[nearest(values.Numbers, mean)])
	}
	return c.Subset([]int{row})
}
