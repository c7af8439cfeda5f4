package regress

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/model/table"
)

// betweenBounds is the side of a row that is known only to lie in an interval.
const betweenBounds = int(formula.IntervalCensored)

// censoredSide is -1 for a row at its lower bound, 1 for one at its upper bound, betweenBounds for one in its interval, and otherwise 0.
func (r *Rows) censoredSide(i int) int {
	switch {
	case r.y[i] <= at(r.censoring.Lower, i, math.Inf(-1)):
		return -1
	case r.y[i] >= at(r.censoring.Upper, i, math.Inf(1)):
		return 1
	case r.inInterval(r.y[i], i):
		return betweenBounds
	}
	return 0
}

func (r *Rows) inInterval(y float64, i int) bool {
	return r.interval.Any() && r.interval.Lower[i] <= y && y <= r.interval.Upper[i]
}

// measured reports whether a row's response is bounded on both sides.
func (r *Rows) measured(i int) bool {
	return r.censoredSide(i) == 0 || r.censoredSide(i) == betweenBounds
}

func (r *Rows) censored() bool { return r.censoring.Any() || r.interval.Any() }

// Censored reports whether the likelihood of some rows may be a probability where that of others is a density.
func (m *Model) Censored() bool { return m.Fitted.censored() }

// record returns what row i would show of the value y.
func (r *Rows) record(y float64, i int) float64 {
	if r.inInterval(y, i) {
		return r.middles[i]
	}
	return clamp(y, r.censoring, i)
}

// indicated reports whether the formula marks the censored rows, as in cens(x), instead of giving bounds.
func (m *Model) indicated() bool { return m.Design.Censored != nil }

// withResponse gives rows that have none their response, and turns a censoring indicator, which may be nil, into bounds.
//
// As in brms, a right-censored row has a value above y, a left-censored one at most y, and
// one in an interval above y and at most ends. The last is recorded at the interval's middle.
func (m *Model) withResponse(rows *Rows, y []float64, codes []int8, ends []float64) (*Rows, error) {
	if codes == nil {
		return rows.WithResponse(y), nil
	}
	if m.Family == bernoulli || m.Family == ordinal {
		return nil, m.refuseBounds()
	}
	r, step := *rows, m.step()
	r.y = slices.Clone(y)
	low, high := slices.Clone(y), slices.Clone(y)
	if slices.Contains(codes, formula.IntervalCensored) {
		r.interval, r.middles = formula.Bounds{Lower: slices.Repeat([]float64{1}, len(y)), Upper: make([]float64, len(y))}, make([]float64, len(y))
	}
	for i, code := range codes {
		if code != formula.NotCensored && !m.Family.valid(y[i]) && (code != formula.IntervalCensored || y[i] != 0) {
			return nil, m.refuseValue(y[i], r.Line(i))
		}
		switch code {
		case formula.RightCensored:
			r.y[i] += step
			low[i], high[i] = r.y[i], r.y[i]
		case formula.IntervalCensored:
			low[i], high[i] = y[i]+step, min(at(ends, i, math.NaN()), at(r.truncation.Upper, i, math.Inf(1)))
			if !(y[i] < high[i]) || !m.Family.valid(high[i]) {
				return nil, fmt.Errorf("the interval in row %d ends at %g, but must end above its start, and the %s family needs %s", r.Line(i), high[i], m.Family.Name, m.Family.needs)
			}
			r.y[i] = (low[i] + high[i]) / 2
			if m.Discrete() {
				r.y[i] = math.Floor(r.y[i])
			}
			r.interval.Lower[i], r.interval.Upper[i], r.middles[i] = low[i], high[i], r.y[i]
		}
	}
	lowest, highest := -1e300, 1e300
	if m.Discrete() {
		lowest, highest = -1, math.MaxInt32
	}
	r.censoring.Upper = followUp(high, codes, formula.RightCensored, highest)
	if lower := followUp(negated(low), codes, formula.LeftCensored, -lowest); lower != nil {
		r.censoring.Lower = negated(lower)
	}
	return &r, nil
}

// step is the gap between neighbouring values of the response.
func (m *Model) step() float64 {
	if m.Discrete() {
		return 1
	}
	return 0
}

// followUp returns the value at which each row is censored or, for the others, would have been. It is nil if none is.
//
// The likelihood needs only the first kind, but replicates can be set against the data only if all are censored alike.
// The second kind are spread over the Kaplan–Meier estimate of the censoring times beyond the row's own value. So if all
// are censored at one time, that is everyone's. Rows that would outlast every censoring time get never.
func followUp(y []float64, codes []int8, side int8, never float64) []float64 {
	if !slices.Contains(codes, side) {
		return nil
	}
	order := positions(len(y))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(y[i], y[j]) })
	// left[k] is the chance of being followed beyond times[k-1].
	times, left := []float64{}, []float64{1}
	for place, i := range order {
		if codes[i] == side {
			times, left = append(times, y[i]), append(left, left[len(times)]*(1-1/float64(len(y)-place)))
		}
	}
	bounds := slices.Clone(y)
	for place, i := range order {
		if codes[i] == side {
			continue
		}
		passed := sort.Search(len(times), func(k int) bool { return times[k] > y[i] })
		_, share := math.Modf(float64(place+1) * math.Phi) // evenly spread, with no seed
		next := passed + sort.Search(len(times)-passed, func(k int) bool { return left[passed+k+1] <= share*left[passed] })
		bounds[i] = never
		if next < len(times) {
			bounds[i] = times[next]
		}
	}
	return bounds
}

// SimulatedTable returns the table and the formula that give rows from [Model.SimulatedRows].
func (m *Model) SimulatedTable(r *Rows) (*table.Table, string) {
	response := formula.Simulated{Cases: m.counted}
	y := slices.Clone(r.y)
	for i := 0; i < len(y) && m.indicated(); i++ {
		side, end := r.censoredSide(i), math.NaN()
		switch side {
		case 1:
			y[i] -= m.step()
		case betweenBounds:
			y[i], end = r.interval.Lower[i]-m.step(), r.interval.Upper[i]
		}
		response.Censored, response.CensoredUpper = append(response.Censored, float64(side)), append(response.CensoredUpper, end)
	}
	response.Values = m.responseColumn(y)
	return m.Design.WithResponse(response)
}

func (m *Model) noteCensoring() {
	r := m.Fitted
	if !r.censored() && !m.indicated() {
		return
	}
	counts := map[int]int{}
	for i := range r.y {
		counts[r.censoredSide(i)]++
	}
	if !m.indicated() {
		m.note("Of %d rows, %d are censored from below and %d from above.", r.Len(), counts[-1], counts[1])
		return
	}
	list := fmt.Sprintf("%d are observed exactly", counts[0])
	for _, kind := range []struct {
		side int
		text string
	}{{1, "right-censored (the true value is larger)"}, {-1, "left-censored (the true value is no larger)"}, {betweenBounds, "censored to an interval"}} {
		if counts[kind.side] > 0 {
			list += fmt.Sprintf(", %d %s", counts[kind.side], kind.text)
		}
	}
	m.note("Of %d rows, %s.", r.Len(), list)
}
