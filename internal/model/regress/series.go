package regress

import (
	"cmp"
	"fmt"
	"math"
	"slices"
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

func (m *Model) readTimes() error {
	if m.Design.Lags == 0 {
		return nil
	}
	var steps []float64
	all := timeline(m.Fitted)
	for i := 1; i < len(all); i++ {
		if a, b := all[i-1], all[i]; a.series() == b.series() {
			if steps = append(steps, b.time()-a.time()); a.time() == b.time() {
				return fmt.Errorf("rows %d and %d both have the time %g; if they are of different series, name the column that tells them apart: ar(1, time = t, gr = id)",
					a.rows.Line(a.row), b.rows.Line(b.row), a.time())
			}
		}
	}
	if len(steps) <= m.Design.Lags {
		return fmt.Errorf("ar(%d) needs more than %d rows that follow another in their series", m.Design.Lags, m.Design.Lags)
	}
	slices.Sort(steps)
	m.timeStep = steps[(len(steps)-1)/2]
	if first := slices.IndexFunc(steps, func(step float64) bool { return step > gapFactor*m.timeStep }); first >= 0 {
		m.note("The series has gaps (%d); after each one the errors start afresh.", len(steps)-first)
	}
	return nil
}

// predecessors lists for each row those just before it, the nearest first, up
// to the model's order or a gap. They may be rows of history, if that is not nil.
func (m *Model) predecessors(r, history *Rows) [][]place {
	all := timeline(r)
	if history != nil && history != r {
		all = timeline(history, r)
	}
	before := make([][]place, r.Len())
	var recent []place
	for _, p := range all {
		if len(recent) > 0 && (recent[0].series() != p.series() || p.time()-recent[0].time() > gapFactor*m.timeStep) {
			recent = nil
		}
		if len(recent) > 0 && recent[0].time() == p.time() { // a row to predict replaces a fitted one
			recent = recent[1:]
		}
		recent = recent[:min(len(recent), m.Design.Lags)]
		if p.rows == r {
			before[p.row] = recent
		}
		recent = append([]place{p}, recent...)
	}
	return before
}

// stepUp turns partial autocorrelations into the coefficients of an autoregression (Durbin–Levinson).
func stepUp(partial []float64) []float64 {
	var coefficients []float64
	for k, r := range partial {
		next := append(slices.Clone(coefficients), r)
		for j := range k {
			next[j] -= r * coefficients[k-1-j]
		}
		coefficients = next
	}
	return coefficients
}

// stepDown is the reverse. For each number of known lags, from 0 up, it returns the
// coefficients of the best prediction and its error relative to the innovations'.
func stepDown(coefficients []float64) (byOrder [][]float64, inflation []float64) {
	p := len(coefficients)
	byOrder, inflation = make([][]float64, p+1), make([]float64, p+1)
	byOrder[p], inflation[p] = coefficients, 1
	for k := p; k > 0; k-- {
		r := byOrder[k][k-1]
		inflation[k-1] = inflation[k] / math.Sqrt(1-r*r)
		for j := range k - 1 {
			byOrder[k-1] = append(byOrder[k-1], (byOrder[k][j]+r*byOrder[k][k-2-j])/(1-r*r))
		}
	}
	return byOrder, inflation
}
