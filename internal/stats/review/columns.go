package review

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/table"
)

// mostLevels is how many levels a column may have to get a coefficient for each.
const mostLevels = 12

// title names a column in a sentence. That of the predictions has no name.
func (c Column) title() string { return cmp.Or(c.Name, "the prediction") }

func (c Column) names() []string {
	if c.Name == "" {
		return nil
	}
	return []string{c.Name}
}

// groups numbers the distinct values from 0, in ascending order.
func (c Column) groups() (of []int, count int) {
	of = make([]int, len(c.Values))
	order := sortedBy(c.Values)
	for k, i := range order {
		if k == 0 || c.Values[i] != c.Values[order[k-1]] {
			count++
		}
		of[i] = count - 1
	}
	return of, count
}

func (c Column) isWhole() bool {
	return !slices.ContainsFunc(c.Values, func(x float64) bool { return x != math.Trunc(x) })
}

var timeName = regexp.MustCompile(`(?i)^t$|time|date|day|week|month|year|hour|quarter|period|visit|wave|order`)

// isTime reports whether a column is dates, is named for time, or counts the rows off in equal steps.
func (c Column) isTime() bool {
	if c.Levels != nil || c.Name == "" {
		return false
	}
	if c.Date || timeName.MatchString(c.Name) {
		return true
	}
	sorted := slices.Sorted(slices.Values(c.Values))
	step, equal := sorted[1]-sorted[0], 0
	for i := range sorted[1:] {
		if math.Abs(sorted[i+1]-sorted[i]-step) < 1e-3*step {
			equal++
		}
	}
	return 5*equal > 4*len(sorted)
}

// line returns the standardised values, or an indicator of each level. It is nil for too many levels.
func (c Column) line() [][]float64 {
	if c.Levels == nil {
		return [][]float64{standardized(c.Values)}
	}
	of, count := c.groups()
	if count > mostLevels {
		return nil
	}
	indicators := slices.Collect(slices.Chunk(make([]float64, count*len(of)), len(of)))
	for i, level := range of {
		indicators[level][i] = 1
	}
	return indicators[1:]
}

func standardized(values []float64) []float64 {
	mean, sd := stat.MeanStdDev(values, nil)
	out := make([]float64, len(values))
	if sd > 0 {
		vec.Affine(out, values, 1/sd, -mean/sd)
	}
	return out
}

// waves returns cos(kπu) for k up to count, where u is each value's rank as a share. Unlike
// powers they give no row much leverage, however skewed the column is.
func (c Column) waves(count int) [][]float64 {
	order, n := sortedBy(c.Values), float64(len(c.Values))
	angles := make([]float64, len(order))
	for start, end := 0, 0; start < len(order); start = end {
		for end < len(order) && c.Values[order[end]] == c.Values[order[start]] {
			end++
		}
		for _, i := range order[start:end] {
			angles[i] = math.Pi * float64(start+end) / (2 * n)
		}
	}
	waves := slices.Collect(slices.Chunk(make([]float64, count*len(order)), len(order)))
	for k, wave := range waves {
		vec.Affine(wave, angles, float64(k+1), 0)
		vec.Cos(wave, wave)
	}
	return waves
}

func product(a, b []float64) []float64 {
	out := make([]float64, len(a))
	vec.Mul(out, a, b)
	return out
}

// bins are the rows in each level of a column, or in each of about ten ranges of equal counts.
type bins struct {
	Column
	rows [][]int
}

func (c Column) bins() bins {
	order := sortedBy(c.Values)
	size := max(len(order)/10, 5)
	_, count := c.groups()
	if count <= mostLevels {
		size = 1
	}
	b := bins{Column: c}
	for start := 0; start < len(order); {
		end := start + size
		if end+size/2 >= len(order) {
			end = len(order)
		}
		for end < len(order) && c.Values[order[end]] == c.Values[order[end-1]] {
			end++
		}
		b.rows, start = append(b.rows, order[start:end]), end
	}
	return b
}

func (b bins) middle(bin int) float64 { return b.Values[b.rows[bin][len(b.rows[bin])/2]] }

// where describes the rows of a bin.
func (b bins) where(bin int) string {
	middle := b.middle(bin)
	switch {
	case b.Levels != nil:
		return "where " + b.title() + " is " + b.Levels[int(middle)]
	case b.Date:
		return "around " + table.FormatDate(middle)
	default:
		return "where " + b.title() + " is near " + rounded(middle)
	}
}

// means averages x in each bin.
func (b bins) means(x []float64) []float64 {
	return lists.Map(b.rows, func(rows []int) float64 { return stat.Mean(table.Pick(x, rows), nil) })
}

// axes begins the evidence of a summary by bin.
func (b bins) axes(yLabel string) Evidence {
	e := Evidence{XLabel: cmp.Or(b.Name, "Prediction"), YLabel: yLabel, Date: b.Date}
	for bin := range b.rows {
		if b.Levels == nil {
			e.X = append(e.X, b.middle(bin))
			continue
		}
		e.X, e.Labels = append(e.X, float64(bin)), append(e.Labels, b.Levels[int(b.middle(bin))])
	}
	return e
}

// rounded keeps three digits, and all of a whole part such as a year's.
func rounded(x float64) string {
	if math.Abs(x) >= 100 && math.Abs(x) < 1e9 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}
