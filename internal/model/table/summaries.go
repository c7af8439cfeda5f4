package table

// Rows of totals, means and the like are found by their arithmetic. A label alone does not
// do, since a site may be called Total, and neither does a sum that could well be chance.

import (
	"fmt"
	"math"
	"slices"
)

// How small the chance of a row's agreement must be for it to be skipped.
const (
	likely  = 0.05 // with a label such as Total among the data, or with gaps where the data have none
	clear   = 0.01 // with a label such as Max
	certain = 1e-3 // with neither
)

// mostSummaries is how many rows without a label may sum up a table.
const mostSummaries = 6

// family is the rows that have one label in one column. They are all data, or none is.
type family struct {
	label
	column int
	rows   []int
}

func (s *survey) families() (families []*family) {
	for column, c := range s.columns {
		byLabel, byCode := map[label]*family{}, map[int32]*family{}
		for code, level := range c.Levels {
			l := parseLabel(level)
			if l.statistic == nil || s.NewRows && l.statistic != totals {
				continue
			}
			if byLabel[l] == nil {
				byLabel[l] = &family{label: l, column: column}
				families = append(families, byLabel[l])
			}
			byCode[int32(code)] = byLabel[l]
		}
		for row := 0; row < s.rows && len(byCode) > 0; row++ {
			f := byCode[c.Codes[row]]
			if f != nil && !s.out[row] {
				f.rows = append(f.rows, row)
			}
		}
	}
	// A summary needs at least as many rows of data.
	return slices.DeleteFunc(families, func(f *family) bool { return len(f.rows) == 0 || 2*len(f.rows) > s.rows })
}

// tryOut takes the rows of the families out of the data, and puts those of others back.
func (s *survey) tryOut(families []*family) {
	for row := range s.out {
		s.out[row] = false
	}
	for row := range s.found {
		s.out[row] = true
	}
	for _, f := range families {
		for _, row := range f.rows {
			s.out[row] = true
		}
	}
}

// skipLabelledSummaries supposes that every labelled row is a summary, and puts back those that
// are not, the least likely first, since a row that is missing from the data spoils the others' sums.
func (s *survey) skipLabelledSummaries() error {
	families := s.families()
	var rejected []*family
	for {
		s.tryOut(families)
		failed := slices.DeleteFunc(slices.Clone(families), s.isSummary)
		if len(failed) == 0 {
			break
		}
		for _, suspect := range []func(*family) bool{
			func(f *family) bool { return !f.strong && !s.isLast(f.rows[0]) && !s.besideSummary(f) },
			func(f *family) bool { return !f.strong && f.statistic != totals && f.statistic != means },
			func(f *family) bool { return !f.strong },
			func(f *family) bool { return !s.isLast(f.rows[0]) },
		} {
			if slices.ContainsFunc(failed, suspect) {
				failed = slices.DeleteFunc(failed, func(f *family) bool { return !suspect(f) })
				break
			}
		}
		rejected = append(rejected, failed...)
		families = slices.DeleteFunc(families, func(f *family) bool { return slices.Contains(failed, f) })
	}
	for _, f := range families {
		for _, row := range f.rows {
			s.skip(row, f.statistic.name)
		}
	}
	for _, f := range rejected {
		row := f.rows[0]
		if !f.strong || len(f.rows) > 1 || s.out[row] {
			continue
		}
		text := s.columns[f.column].Cell(row)
		if f.statistic != totals && s.isLast(row) {
			return fmt.Errorf("row %d is called %q, but does not hold the %s of the rows above; delete it, or rename it if it is data", s.lines.at(row), text, f.statistic.name)
		}
		s.doubts = append(s.doubts, fmt.Sprintf("Row %d is called %q but does not hold the %s of other rows, so it counts as data.", s.lines.at(row), text, f.statistic.name))
	}
	return nil
}

// isLast reports whether no data follow a row.
func (s *survey) isLast(row int) bool { return !slices.Contains(s.out[row+1:], false) }

// besideSummary reports whether the first row of a family touches another that is out of the data, other than a footnote.
func (s *survey) besideSummary(f *family) bool {
	touches := func(row int) bool {
		_, own := slices.BinarySearch(f.rows, row)
		return row >= 0 && row < s.rows && s.out[row] && s.found[row] == "" && !own
	}
	return touches(f.rows[0]-1) || touches(f.rows[0]+1)
}

// blocks returns the rows that a summary may be of: those since the last summary, those up
// to the next and, if it is the first or the last, all.
func (s *survey) blocks(row int) []span {
	above, below := span{row, row}, span{row, row}
	for above.end > 0 && s.out[above.end-1] {
		above.end--
	}
	for above.start = above.end; above.start > 0 && !s.out[above.start-1]; {
		above.start--
	}
	for below.start < s.rows && s.out[below.start] {
		below.start++
	}
	for below.end = below.start; below.end < s.rows && !s.out[below.end]; {
		below.end++
	}
	if above.end == 0 || below.start == s.rows {
		return []span{{0, s.rows}, above, below}
	}
	return []span{above, below}
}

func (s *survey) isSummary(f *family) bool {
	const tried = 20
	rows := f.rows[:min(tried, len(f.rows))]
	agreeing, apart, chance := 0, 0, 1.0
	for _, row := range rows {
		for _, block := range s.blocks(row) {
			a := s.compare(row, block, len(s.measured)/2, f.statistic)
			if a.holds() {
				agreeing, chance = agreeing+1, chance*a.chance
				break
			}
		}
		if s.standsApart(f, row) {
			apart++
		}
	}
	last, agrees := s.isLast(rows[0]), 2*agreeing > len(rows)
	switch {
	case apart == len(rows) && (f.strong || agrees || last && s.isMeasured(f.column)):
		return true
	case last && rows[0] > 0 && s.out[rows[0]-1] && s.followsSummary(rows[0]):
		return true
	case f.strong && last:
		return agrees || f.statistic == totals && s.outsized(rows[0])
	case f.strong, s.besideSummary(f):
		return agrees && (chance < likely || last)
	}
	return agrees && (chance < clear || last && chance < likely && (f.statistic == totals || f.statistic == means))
}

// followsSummary reports whether a row ends a table below the sums or means of its data.
func (s *survey) followsSummary(row int) bool {
	for row--; row > 0 && s.out[row]; row-- {
		a := s.compare(row, span{0, row}, len(s.measured)/2, totals)
		if a.holds() && a.chance < likely {
			return true
		}
	}
	return false
}

// standsApart reports whether a labelled row lacks the shape of the data.
func (s *survey) standsApart(f *family, row int) bool {
	words, numbers := s.gaps(row)
	return s.isMeasured(f.column) || words > 0 || numbers > 0 && 2*numbers >= len(s.measured) && (f.strong || s.numbersIn(row) > 0) ||
		s.isLast(row) && row > 0 && s.lines.at(row) > s.lines.at(row-1)+1
}

// outsized reports whether a row has a number of the size of its column's sum, as a total that is out of date does.
func (s *survey) outsized(row int) bool {
	return slices.ContainsFunc(s.measured, func(column int) bool {
		x, _ := s.data(nil, column, span{0, row}, row)
		got := s.value(column, row)
		return len(x) > 2 && slices.Min(x) >= 0 && got > 2*slices.Max(x) && got > totals.of(x)[0]/2
	})
}

// skipUnlabelledSummaries skips sums and means that have no label, or one that is not known.
func (s *survey) skipUnlabelledSummaries() error {
	s.skipUnlabelledSubtotals()
	var tail []int
	for row := s.rows - 1; row > 1 && len(tail) < mostSummaries; row-- {
		if !s.out[row] {
			tail = append(tail, row)
		}
	}
	slices.Reverse(tail)
	for i, row := range tail {
		for _, below := range tail[i:] {
			s.out[below] = true
		}
		summary, err := s.endsInSummaries(tail[i:])
		if err != nil {
			return err
		}
		for _, below := range tail[i:] {
			s.out[below] = summary
			if summary {
				s.skip(below, "sums, means or the like of the rows above")
			}
		}
		if summary || row == tail[len(tail)-1] {
			break
		}
	}
	return nil
}

// endsInSummaries reports whether the first of a table's last rows holds its sums or means,
// and the others any statistics.
func (s *survey) endsInSummaries(rows []int) (bool, error) {
	row := rows[0]
	above := span{0, row}
	words, numbers := s.gaps(row)
	apart, allowed := words+numbers > 0 || s.lines.at(row) > s.lines.at(row-1)+1, 0
	if apart {
		allowed = s.numbersIn(row) / 3
	}
	a := s.compare(row, above, allowed, totals)
	if !a.holds() {
		return false, nil
	}
	for _, below := range rows[1:] {
		more := s.compare(below, above, allowed, statistics...)
		if !more.holds() {
			return false, nil
		}
		a.agree, a.chance = a.agree+more.agree, a.chance*more.chance
	}
	const fewRows = 3 // of which a sum is no surprise: 1, 2, 3, 6
	isSum := s.outsized(row) || s.hasMoreDigits(row)
	switch {
	case apart && (a.chance < clear || isSum && a.chance < 2*likely):
		return true, nil
	case a.chance >= likely || !isSum && a.chance > certain*certain:
		return false, nil
	case row <= fewRows:
		s.doubts = append(s.doubts, fmt.Sprintf("Row %d equals the sums or means of the rows above. It counts as data; delete it if it is not.", s.lines.at(row)))
		return false, nil
	case a.chance < certain && (a.agree > 1 || s.outsized(row) && row >= 10):
		return true, nil
	}
	return false, fmt.Errorf("row %d equals the sums or means of the rows above; delete it or label it Total, or if it is data, move it up", s.lines.at(row))
}

// hasMoreDigits reports whether a row has a number with more decimals than the first rows have, as a mean does.
func (s *survey) hasMoreDigits(row int) bool {
	return slices.ContainsFunc(s.measured, func(column int) bool {
		step := func(row int) float64 { return lastDigit(s.columns[column].Spelling(row), s.value(column, row)) }
		finest := math.Inf(1)
		for above := range min(row, sampleRows) {
			if step(above) > 0 {
				finest = min(finest, step(above))
			}
		}
		return step(row) > 0 && step(row) < finest
	})
}

// skipUnlabelledSubtotals skips the rows that lack the first column, if they sum up the rows between them.
func (s *survey) skipUnlabelledSubtotals() {
	f := &family{label: label{statistic: totals}}
	for row := range s.rows {
		if s.columns[0].Missing(row) && !s.out[row] {
			f.rows = append(f.rows, row)
		}
	}
	if len(f.rows) < 2 || 3*len(f.rows) > s.rows+1 {
		return
	}
	s.tryOut([]*family{f})
	chance := 1.0
	for _, row := range f.rows {
		best := 1.0
		for _, block := range s.blocks(row) {
			a := s.compare(row, block, 0, totals)
			if a.holds() {
				best = min(best, a.chance)
			}
		}
		chance *= best
		if best == 1 {
			chance = 1
			break
		}
	}
	for _, row := range f.rows {
		s.out[row] = false
		if chance < certain {
			s.skip(row, totals.name)
		}
	}
}
