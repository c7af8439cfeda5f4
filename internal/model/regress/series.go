package regress

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mixwell/mixwell/internal/model/formula"
)

// place is one row of some Rows.
type place struct {
	rows *Rows
	row  int
}

func (p place) time() float64 { return p.rows.time[p.row] }
func (p place) series() int32 { return at(p.rows.series, p.row, 0) }

// timeline orders rows by series and time. Of rows at the same place, those of an earlier argument come first.
func timeline(sets ...*Rows) []place {
	var all []place
	for _, r := range sets {
		for i := range r.Len() {
			all = append(all, place{r, i})
		}
	}
	slices.SortStableFunc(all, func(a, b place) int {
		return cmp.Or(cmp.Compare(a.series(), b.series()), cmp.Compare(a.time(), b.time()))
	})
	return all
}

// gapFactor times the usual step is a gap. It is loose enough for months and their lengths.
const gapFactor = 1.5

func (ar *autoregression) measureStep(m *Model) error {
	var steps []float64
	all := timeline(m.Fitted)
	for i := 1; i < len(all); i++ {
		if a, b := all[i-1], all[i]; a.series() == b.series() {
			steps = append(steps, b.time()-a.time())
			if a.time() == b.time() {
				return fmt.Errorf("rows %d and %d both have the time %g; if they are of different series, name the column that tells them apart: ar(1, time = t, gr = id)",
					a.rows.Line(a.row), b.rows.Line(b.row), a.time())
			}
		}
	}
	if len(steps) <= m.Design.Lags {
		return fmt.Errorf("ar(%d) needs more than %d rows that follow another in their series", m.Design.Lags, m.Design.Lags)
	}
	slices.Sort(steps)
	ar.step = steps[(len(steps)-1)/2]
	if first := slices.IndexFunc(steps, func(step float64) bool { return step > gapFactor*ar.step }); first >= 0 {
		m.note("The series has gaps (%d); after each one the errors start afresh.", len(steps)-first)
	}
	return nil
}

// predecessors lists for each row those just before it, the nearest first, up
// to the model's order or a gap. They may be rows of history, if that is not nil.
func (ar *autoregression) predecessors(r, history *Rows) [][]place {
	all := timeline(r)
	if history != nil && history != r {
		all = timeline(history, r)
	}
	before := make([][]place, r.Len())
	var recent []place
	for _, p := range all {
		if len(recent) > 0 && (recent[0].series() != p.series() || p.time()-recent[0].time() > gapFactor*ar.step) {
			recent = nil
		}
		if len(recent) > 0 && recent[0].time() == p.time() { // a row to predict replaces a fitted one
			recent = recent[1:]
		}
		recent = recent[:min(len(recent), len(ar.lags))]
		if p.rows == r {
			before[p.row] = recent
		}
		recent = append([]place{p}, recent...)
	}
	return before
}

// rowTimes numbers the rows of each series in the table's order. A dropped row
// leaves a gap where the rows on both sides of it belong to one series. Each
// series goes on from where it ends in the earlier rows.
func rowTimes(frame *formula.Frame, start int, earlier *Rows) []float64 {
	next := map[int32]float64{}
	for i, series := range earlier.series {
		next[series] = earlier.time[i] + 1
	}
	times, last := make([]float64, len(frame.Rows)), map[int32]int{}
	var series []int32
	if frame.Series != nil {
		series = frame.Series.Codes
	}
	for i, row := range frame.Rows {
		before, started := last[at(series, i, 0)]
		switch {
		case !started && series != nil:
			times[i] = next[series[i]]
		case !started:
			times[i] = float64(start + row)
		case before == i-1:
			times[i] = times[before] + float64(row-frame.Rows[before])
		default:
			times[i] = times[before] + 1
		}
		last[at(series, i, 0)] = i
	}
	return times
}
