package estimate

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/diag"
)

// Series is the fitted rows of one group, in the order of time.
type Series struct {
	Name            string
	Times, Observed []float64
	Date            bool

	model *Model
	clock *Input // nil if the order of the rows is the time
	last  int    // in the fitted table
}

// Clock names the column that is the model's time, if it has one: that of ar(), or else its only date.
func (m *Model) Clock() string {
	dates := slices.DeleteFunc(slices.Clone(m.Predictors), func(name string) bool { return m.Table.Column(name).Kind != table.Date })
	if m.serialTime == "" && len(dates) == 1 {
		return dates[0]
	}
	return m.serialTime
}

// IsDate reports whether the column's codes are days since 1970.
func (in *Input) IsDate() bool { return in.Kind == table.Date }

// Series splits the fitted rows by the model's first grouping column, and orders them by a column. Without one they keep their order.
func (m *Model) Series(clock string) (all []*Series, err error) {
	var in *Input
	if clock != "" {
		in, err = m.Input(clock)
		if err != nil {
			return nil, err
		}
		if m.Discrete(in) {
			return nil, fmt.Errorf("the model takes %s as categories, so it cannot be continued", clock)
		}
	}
	if m.Observed == nil {
		return nil, fmt.Errorf("%s is not a number, so it cannot be forecast as a series", m.Response)
	}
	groups := m.split(m.Grouping[:min(len(m.Grouping), 1)]...)
	for _, name := range table.SortLevels(slices.Collect(maps.Keys(groups))) {
		s, positions := &Series{Name: name, model: m, clock: in, Date: in != nil && in.IsDate()}, groups[name]
		timeOf := func(k int) float64 { return float64(k + 1) }
		if in != nil {
			slices.SortStableFunc(positions, func(a, b int) int { return cmp.Compare(in.Of(m.Rows[a]).code, in.Of(m.Rows[b]).code) })
			timeOf = func(k int) float64 { return in.Of(m.Rows[positions[k]]).code }
		}
		for k, i := range positions {
			count := 1.0 // predictions are of successes, not of their share
			if m.Trials != nil {
				count = m.Trials[i]
			}
			s.Times, s.Observed, s.last = append(s.Times, timeOf(k)), append(s.Observed, count*m.Observed[i]), m.Rows[i]
		}
		all = append(all, s)
	}
	return all, nil
}

// Ahead returns rows that continue the series, with their times. They are like its last row, but for any COLUMN=VALUE that is set.
func (s *Series) Ahead(steps int, set []string) (*table.Table, []float64, error) {
	p := &plan{Spec: Spec{Set: set}, model: s.model}
	if err := p.readSettings(); err != nil {
		return nil, nil, err
	}
	values := lists.Map(p.settings, func(setting []Value) Value { return setting[len(setting)-1] })
	rows, times := overwritten(s.model.Table, s.model.Inputs, slices.Repeat([]int{s.last}, steps), values), s.nextTimes(steps)
	if s.clock != nil {
		rows.Columns[slices.Index(rows.Names(), s.clock.Name)] = &table.Column{Name: s.clock.Name, Kind: s.clock.Kind, Numbers: times}
	}
	return rows, times, nil
}

// nextTimes goes on by the usual gap between the times. Dates that are about whole months apart go on by the calendar.
func (s *Series) nextTimes(steps int) (times []float64) {
	const day, month = 24 * 60 * 60, 365.25 / 12
	known, last, gaps := slices.Compact(slices.Clone(s.Times)), s.Times[len(s.Times)-1], []float64(nil)
	if len(known) < 2 && s.clock != nil {
		known = s.clock.Distinct
	}
	for i := 1; i < len(known); i++ {
		gaps = append(gaps, known[i]-known[i-1])
	}
	gap := 1.0
	if gaps != nil {
		gap = diag.Sorted([][]float64{gaps})[(len(gaps)-1)/2]
	}
	months, date := math.Round(gap/month), time.Unix(int64(last*day), 0).UTC()
	for k := 1; k <= steps; k++ {
		next := last + float64(k)*gap
		if s.Date && months > 0 && math.Abs(gap-months*month) < 2 {
			end := time.Date(date.Year(), date.Month()+time.Month(k*int(months))+1, 0, 0, 0, 0, 0, time.UTC)
			next = float64(end.Unix())/day - float64(max(end.Day()-date.Day(), 0))
		}
		times = append(times, next)
	}
	return times
}
