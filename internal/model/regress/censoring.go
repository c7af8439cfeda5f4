package regress

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/mixwell/mixwell/internal/model/formula"
)

// Side says how row i is censored: [formula.NotCensored], or at its lower bound, at its upper one, or in its interval.
func (o *Observed) Side(i int) int8 {
	switch {
	case o.y[i] <= at(o.censoring.Lower, i, -infinity):
		return formula.LeftCensored
	case o.y[i] >= at(o.censoring.Upper, i, infinity):
		return formula.RightCensored
	case o.inInterval(o.y[i], i):
		return formula.IntervalCensored
	}
	return formula.NotCensored
}

func (o *Observed) inInterval(y float64, i int) bool {
	return o.interval.Any() && o.interval.Lower[i] <= y && y <= o.interval.Upper[i]
}

// measured reports whether a row's response is bounded on both sides.
func (o *Observed) measured(i int) bool {
	return o.Side(i) == formula.NotCensored || o.Side(i) == formula.IntervalCensored
}

func (o *Observed) censored() bool { return o.censoring.Any() || o.interval.Any() }

// Censored reports whether the likelihood of some rows may be a probability where that of others is a density.
func (m *Model) Censored() bool { return m.Fitted.Observed[0].censored() || m.Family.atoms }

// record returns what row i would show of the value y.
func (o *Observed) record(y float64, i int) float64 {
	if o.inInterval(y, i) {
		return o.middles[i]
	}
	return clamp(y, o.censoring, i)
}

// set gives the rows what they would show of y, which may be nil.
func (o *Observed) set(y []float64) {
	o.y = y
	if y != nil && o.censored() {
		o.y = make([]float64, len(y))
		for i := range y {
			o.y[i] = o.record(y[i], i)
		}
	}
}

// observe gives rows that have none their response, with any times of entry and censoring indicator, and checks it.
func (r *Response) observe(rows *Rows, y []float64) error {
	o, given := rows.Observed[r.index], rows.frame.Responses[r.index]
	if r.delayed {
		o.truncation.Lower = slices.Concat(given.Entry, given.Truncation.Lower) // there is at most one of them
	}
	for i, entry := range o.truncation.Lower {
		if entry < r.Family.values.least {
			return fmt.Errorf("row %d starts at %g, but the %s family has no times below %g", rows.Line(i), entry, r.Family.Name, r.Family.values.least)
		}
	}
	if given.Censored == nil {
		o.set(y)
	} else if err := r.censorByIndicator(rows, y, given.Censored, given.CensoredUpper); err != nil {
		return err
	}
	return r.check(rows)
}

// censorByIndicator turns a censoring indicator into bounds.
//
// As in brms, a right-censored row has a value above y, a left-censored one at most y, and
// one in an interval above y and at most ends. The last is recorded at the interval's middle.
func (r *Response) censorByIndicator(rows *Rows, y []float64, codes []int8, ends []float64) error {
	o, step, values := rows.Observed[r.index], r.step(), r.Family.values
	o.y = slices.Clone(y)
	low, high := slices.Clone(y), slices.Clone(y)
	if slices.Contains(codes, formula.IntervalCensored) {
		o.interval, o.middles = formula.Bounds{Lower: slices.Repeat([]float64{1}, len(y)), Upper: make([]float64, len(y))}, make([]float64, len(y))
	}
	for i, code := range codes {
		if !values.valid(y[i]) && (code != formula.IntervalCensored || y[i] != 0) {
			return r.refuseValue(y[i], rows.Line(i))
		}
		switch code {
		case formula.RightCensored:
			o.y[i] += step
			low[i], high[i] = o.y[i], o.y[i]
		case formula.IntervalCensored:
			low[i], high[i] = y[i]+step, min(at(ends, i, math.NaN()), at(o.truncation.Upper, i, infinity))
			if !(y[i] < high[i]) || !values.valid(high[i]) {
				return fmt.Errorf("the interval in row %d ends at %g, but must end above its start, and the %s family needs %s", rows.Line(i), high[i], r.Family.Name, values.needs)
			}
			o.y[i] = (low[i] + high[i]) / 2
			if values.discrete {
				o.y[i] = math.Floor(o.y[i])
			}
			o.interval.Lower[i], o.interval.Upper[i], o.middles[i] = low[i], high[i], o.y[i]
		}
	}
	lowest, highest := -1e300, 1e300
	if values.discrete {
		lowest, highest = -1, math.MaxInt32
	}
	o.censoring.Upper = followUp(high, codes, formula.RightCensored, highest)
	if lower := followUp(negated(low), codes, formula.LeftCensored, -lowest); lower != nil {
		o.censoring.Lower = negated(lower)
	}
	return nil
}

// asGiven undoes [Response.observe], for a table of the rows.
func (r *Response) asGiven(o *Observed) formula.Simulated {
	var given formula.Simulated
	y := slices.Clone(o.y)
	for i := 0; i < len(y) && r.indicated(); i++ {
		side, end := o.Side(i), math.NaN()
		switch side {
		case formula.RightCensored:
			y[i] -= r.step()
		case formula.IntervalCensored:
			y[i], end = o.interval.Lower[i]-r.step(), o.interval.Upper[i]
		}
		given.Censored, given.CensoredUpper = append(given.Censored, float64(side)), append(given.CensoredUpper, end)
	}
	given.Values = r.column(y)
	return given
}

func (m *Model) noteCensoring(r *Response, o *Observed) {
	if !o.censored() && !r.indicated() {
		return
	}
	counts := map[int8]int{}
	for i := range o.y {
		counts[o.Side(i)]++
	}
	if !r.indicated() {
		m.note("Of %d rows, %d are censored from below and %d from above.", len(o.y), counts[formula.LeftCensored], counts[formula.RightCensored])
		return
	}
	list := fmt.Sprintf("%d are observed exactly", counts[formula.NotCensored])
	if r.design.Survival {
		list = fmt.Sprintf("%d have the event", counts[formula.NotCensored])
	}
	for _, kind := range []struct {
		side int8
		text string
	}{
		{formula.RightCensored, "right-censored (the true value is larger)"},
		{formula.LeftCensored, "left-censored (the true value is no larger)"},
		{formula.IntervalCensored, "censored to an interval"},
	} {
		if counts[kind.side] > 0 {
			list += fmt.Sprintf(", %d %s", counts[kind.side], kind.text)
		}
	}
	m.note("Of %d rows, %s.", len(o.y), list)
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

// IsEvent reports whether a replicate of row i is an event, and not the end of the row's follow-up.
func (o *Observed) IsEvent(y float64, i int) bool { return y < at(o.censoring.Upper, i, infinity) }

// FollowedUp reports whether the first response is a time to an event that is censored, if at all, from above alone.
func (m *Model) FollowedUp() bool {
	o := m.Fitted.Observed[0]
	return m.Lifetime() && m.indicated() && o.censoring.Lower == nil && !o.interval.Any()
}
