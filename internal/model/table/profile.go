package table

import (
	"fmt"
	"math"
	"strconv"
)

// Profile is a column at a glance.
type Profile struct {
	Missing int
	// Values gives the range of the numbers, or the number of categories.
	Values string
	// Counts is a histogram: of equal bins over the range, or of the first categories.
	Counts []int
}

// Profile describes the column, with up to so many bins.
func (c *Column) Profile(bins int) Profile {
	var p Profile
	measured := c.Kind == Number || c.Kind == Date
	low, high, whole := math.Inf(1), math.Inf(-1), true
	for row := range c.Len() {
		if c.Missing(row) {
			p.Missing++
		} else if measured && !math.IsInf(c.Numbers[row], 0) {
			x := c.Numbers[row]
			low, high, whole = min(low, x), max(high, x), whole && x == math.Floor(x)
		}
	}
	if !measured {
		text := c.AsText()
		p.Counts = text.Counts()[:min(bins, len(text.Levels))]
		p.Values = fmt.Sprintf("%d categories", len(text.Levels))
		if len(text.Levels) <= 3 {
			p.Values = Quote(text.Levels)
		}
		return p
	}
	if low > high {
		return p
	}
	short := func(x float64) string {
		if c.Kind == Date {
			return FormatDate(math.Floor(x))
		}
		if !whole {
			x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 4, 64), 64)
		}
		return FormatNumber(x)
	}
	p.Values = short(low) + " to " + short(high)
	// Halves keep the range of huge numbers finite.
	width := (high/2 - low/2) / float64(bins)
	if whole { // bins that hold equally many whole numbers
		width = math.Ceil(2*width+1/float64(bins)) / 2
		bins = min(bins, int((high/2-low/2)/width)+1)
	}
	p.Counts = make([]int, bins)
	for _, x := range c.Numbers {
		if x >= low && x <= high {
			p.Counts[min(int((x/2-low/2)/max(width, math.SmallestNonzeroFloat64)), bins-1)]++
		}
	}
	return p
}
