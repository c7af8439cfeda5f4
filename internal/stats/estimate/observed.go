package estimate

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mixwell/mixwell/internal/model/table"
)

// This file has what the data say without the model, for figures that hold the two against each other.

// split lists the positions among the fitted rows that each value of a column has. Without a column, all have the value "".
func (m *Model) split(columns ...string) map[string][]int {
	c := m.Table.Column(cmp.Or(columns...))
	positions := map[string][]int{}
	for i, row := range m.Rows {
		switch {
		case c == nil || len(columns) == 0:
			positions[""] = append(positions[""], i)
		case !c.Missing(row):
			positions[c.Cell(row)] = append(positions[c.Cell(row)], i)
		}
	}
	return positions
}

func (m *Model) weightsAt(positions []int) []float64 {
	if m.Weights == nil {
		return slices.Repeat([]float64{1}, len(positions))
	}
	return table.Pick(m.Weights, positions)
}

// OwnMean is the mean response of some rows, with a confidence interval. That is NaN if they are too few.
type OwnMean struct{ Mean, Lower, Upper float64 }

// OwnMeans returns one for each value of a column. Rows with known standard errors are weighted by their precision,
// a proportion has the interval of Wilson (1927), and any other mean has Student's.
func (m *Model) OwnMeans(column string, level float64) map[string]OwnMean {
	z, means := distuv.UnitNormal.Quantile((1+level)/2), map[string]OwnMean{}
	for value, positions := range m.split(column) {
		y, weights := table.Pick(m.Observed, positions), m.weightsAt(positions)
		for k, i := range positions {
			if m.Errors != nil {
				weights[k] /= m.Errors[i] * m.Errors[i]
			} else if m.Trials != nil {
				weights[k] *= m.Trials[i]
			}
		}
		mean, n := stat.Mean(y, weights), floats.Sum(weights)
		centre, half := mean, math.NaN()
		switch {
		case m.Errors != nil:
			half = z / math.Sqrt(n)
		case m.Proportion:
			centre, half = (n*mean+z*z/2)/(n+z*z), z*math.Sqrt(n*mean*(1-mean)+z*z/4)/(n+z*z)
		case n > 1:
			half = distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile((1+level)/2) * stat.StdDev(y, weights) / math.Sqrt(n)
		}
		means[value] = OwnMean{mean, centre - half, centre + half}
	}
	return means
}

// FollowUp is one row of a survival model: it was under observation from Entry to Time, which an Event or else censoring ended.
type FollowUp struct {
	Entry, Time float64
	Event       bool
}

// Events counts the fitted times that are not censored from the right. It is 0 unless the response is a time to an event.
func (m *Model) Events() (n int) {
	for _, row := range m.Followed {
		if row.Event {
			n++
		}
	}
	return n
}

// ProductLimit is the estimate of Kaplan and Meier (1958): from each of Times on, that share survives.
type ProductLimit struct {
	Times, Survival []float64
	entries, exits  tally
}

// tally holds ascending times, and the weight of the rows before each position.
type tally struct{ times, before []float64 }

func newTally(times, weights []float64) tally {
	order := make([]int, len(times))
	floats.Argsort(times, order)
	return tally{times, floats.CumSum(make([]float64, len(times)+1), append([]float64{0}, table.Pick(weights, order)...))}
}

// AtRisk counts the rows that are under observation just before a time, or at time 0 those that are from the start.
func (p *ProductLimit) AtRisk(time float64) float64 {
	entered := p.entries.before[sort.SearchFloat64s(p.entries.times, max(time, math.SmallestNonzeroFloat64))]
	return max(entered-p.exits.before[sort.SearchFloat64s(p.exits.times, time)], 0)
}

// KaplanMeier returns the estimate for each value of at most one column.
func (m *Model) KaplanMeier(by []string) map[string]*ProductLimit {
	all := map[string]*ProductLimit{}
	for value, positions := range m.split(by...) {
		weights, events := m.weightsAt(positions), map[float64]float64{}
		var entries, exits []float64
		for k, row := range table.Pick(m.Followed, positions) {
			entries, exits = append(entries, row.Entry), append(exits, row.Time)
			if row.Event {
				events[row.Time] += weights[k]
			}
		}
		p := &ProductLimit{Times: []float64{0}, Survival: []float64{1}, entries: newTally(entries, weights), exits: newTally(exits, weights)}
		for i, time := range exits {
			if events[time] > 0 && (i == 0 || time > exits[i-1]) || i == len(exits)-1 {
				hazard := events[time] / max(p.AtRisk(time), math.SmallestNonzeroFloat64)
				p.Times, p.Survival = append(p.Times, time), append(p.Survival, p.Survival[len(p.Survival)-1]*max(1-hazard, 0))
				events[time] = 0
			}
		}
		all[value] = p
	}
	return all
}
