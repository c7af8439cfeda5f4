package regress

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/model/table"
)

// Rows are observations as a model sees them: the fitted ones, some of them, or new ones.
type Rows struct {
	// Source gives each one's row in its table, counted from 0.
	Source []int
	Notes  []string

	table *table.Table
	// y is nil, or NaN in places, where the response is not known.
	y, trials, weights    []float64
	censoring, truncation formula.Bounds
	// A value in a row's interval, which includes its ends and may be empty, is recorded as its middle.
	interval    formula.Bounds
	middles     []float64
	mean, sigma predictors
	groups      []groupRows
	// time and series are set for a model with ar().
	time   []float64
	series []int32
}

// predictors are the columns of one linear predictor that have coefficients.
type predictors struct {
	columns [][]float64
	offset  []float64
}

// groupRows place rows in the groups of one term. Levels past the fitted ones are new groups.
type groupRows struct {
	levels  []string
	index   []int32
	effects [][]float64
}

// Len is the number of rows.
func (r *Rows) Len() int { return len(r.Source) }

// Line is the number that a spreadsheet shows for row i.
func (r *Rows) Line(i int) int { return r.table.Line(r.Source[i]) }

// Response is the response as the program has it: censored values lie at their
// bound, and ordered categories count from 1.
func (r *Rows) Response() []float64 { return r.y }

// WithResponse returns the same rows with another response, censored as the first was.
func (r *Rows) WithResponse(y []float64) *Rows {
	out := *r
	if out.y = y; y != nil && r.censored() {
		out.y = make([]float64, len(y))
		for i := range y {
			out.y[i] = r.record(y[i], i)
		}
	}
	return &out
}

func clamp(y float64, b formula.Bounds, row int) float64 {
	return min(max(y, at(b.Lower, row, math.Inf(-1))), at(b.Upper, row, math.Inf(1)))
}

// at returns values[row], or fallback if there are no values.
func at[T any](values []T, row int, fallback T) T {
	if values == nil {
		return fallback
	}
	return values[row]
}

// Subset returns the rows at these positions.
func (r *Rows) Subset(rows []int) *Rows {
	pick := func(x []float64) []float64 { return table.Pick(x, rows) }
	out := &Rows{
		Source: table.Pick(r.Source, rows), table: r.table, y: pick(r.y), trials: pick(r.trials), weights: pick(r.weights),
		censoring: pickBounds(r.censoring, rows), truncation: pickBounds(r.truncation, rows),
		interval: pickBounds(r.interval, rows), middles: pick(r.middles),
		mean:  predictors{pickColumns(r.mean.columns, rows), pick(r.mean.offset)},
		sigma: predictors{pickColumns(r.sigma.columns, rows), pick(r.sigma.offset)},
		time:  pick(r.time), series: table.Pick(r.series, rows),
	}
	for _, g := range r.groups {
		out.groups = append(out.groups, groupRows{g.levels, table.Pick(g.index, rows), pickColumns(g.effects, rows)})
	}
	return out
}

func pickColumns(columns [][]float64, rows []int) (out [][]float64) {
	for _, column := range columns {
		out = append(out, table.Pick(column, rows))
	}
	return out
}

func pickBounds(b formula.Bounds, rows []int) formula.Bounds {
	return formula.Bounds{Lower: table.Pick(b.Lower, rows), Upper: table.Pick(b.Upper, rows)}
}

// TimeOrder lists the positions of the rows from the earliest to the latest.
// Without a time in ar(), that is the table's order.
func (r *Rows) TimeOrder() []int {
	order := positions(r.Len())
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(at(r.time, i, 0), at(r.time, j, 0)) })
	return order
}

func positions(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// NewRows reads rows to predict. Those that lack a predictor are left out, and
// any response is ignored. With ar() and no time, they continue the fitted series.
func (m *Model) NewRows(t *table.Table) (*Rows, error) {
	frame, err := m.Design.Apply(t)
	if err != nil {
		return nil, err
	}
	r, err := m.rowsOf(t, frame, m.Design.Table().Rows)
	if err != nil {
		return nil, err
	}
	r.Notes = slices.DeleteFunc(slices.Clone(frame.Notes), func(note string) bool { return slices.Contains(t.Notes, note) })
	if m.Family == binomial && r.trials == nil {
		r.Notes = append(r.Notes, "The new rows give no number of trials, so each counts as one trial.")
	}
	if m.indicated() {
		r.Notes = append(r.Notes, "The predictions are of the response before any censoring.")
	}
	m.mean.take(&r.mean, frame.Mean)
	m.sigma.take(&r.sigma, frame.Sigma)
	for i, g := range r.groups {
		if fresh := g.levels[len(m.groups[i].levels):]; len(fresh) > 0 {
			r.Notes = append(r.Notes, fmt.Sprintf("New groups of %s (%s) get effects drawn from the fitted spread between groups.", m.groups[i].name, table.Quote(fresh)))
		}
	}
	return r, nil
}

// rowsOf takes from a frame all but the response and the predictors. start is the time of the table's first row.
func (m *Model) rowsOf(t *table.Table, frame *formula.Frame, start int) (*Rows, error) {
	r := &Rows{Source: frame.Rows, table: t, trials: frame.Trials, time: frame.Time}
	if frame.Weights != nil && (m.counted || m.Design.Weights != nil) {
		r.weights = make([]float64, r.Len())
		vec.Affine(r.weights, frame.Weights, m.weightFactor, 0)
	}
	for _, g := range frame.Groups {
		r.groups = append(r.groups, groupRows{g.Factor.Levels, g.Factor.Codes, g.Effects.Columns})
	}
	if frame.Series != nil {
		r.series = frame.Series.Codes
	}
	if m.Design.Lags > 0 && r.time == nil {
		r.time = rowTimes(frame, start, m.Fitted)
	}
	for i := range r.Source {
		if n := at(r.trials, i, 1); !isCount(n) {
			return nil, fmt.Errorf("row %d has %g trials, which must be %s", r.Line(i), n, needsCounts)
		}
	}
	return r, m.setBounds(r, frame)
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

// setBounds keeps the bounds that can have an effect, as whole numbers for counts.
func (m *Model) setBounds(r *Rows, frame *formula.Frame) error {
	if !frame.Censoring.Any() && !frame.Truncation.Any() {
		return nil
	}
	if m.Family == bernoulli || m.Family == ordinal {
		return m.refuseBounds()
	}
	least, most := math.Inf(-1), math.Inf(1)
	if !m.Family.valid(-1) {
		least = 0
	}
	if m.Family == beta {
		most = 1
	}
	for _, side := range []struct {
		to    *[]float64
		from  []float64
		idle  float64
		whole func(float64) float64
		used  []float64
	}{
		{&r.censoring.Lower, frame.Censoring.Lower, least, math.Floor, m.Fitted.censoring.Lower},
		{&r.censoring.Upper, frame.Censoring.Upper, most, math.Ceil, m.Fitted.censoring.Upper},
		{&r.truncation.Lower, frame.Truncation.Lower, least, math.Ceil, m.Fitted.truncation.Lower},
		{&r.truncation.Upper, frame.Truncation.Upper, most, math.Floor, m.Fitted.truncation.Upper},
	} {
		bounds := make([]float64, len(side.from))
		for i, x := range side.from {
			if bounds[i] = min(max(x, least), most); m.Discrete() && special.IsFinite(x) {
				bounds[i] = min(side.whole(bounds[i]), math.MaxInt32)
			}
		}
		if side.from == nil || side.used == nil && !slices.ContainsFunc(bounds, func(x float64) bool { return x != side.idle }) {
			continue
		}
		if i := slices.IndexFunc(bounds, func(x float64) bool { return !special.IsFinite(x) }); i >= 0 {
			return fmt.Errorf("row %d has an infinite bound; leave that side out, or give a number beyond all the data", r.Line(i))
		}
		*side.to = bounds
	}
	return nil
}

func (m *Model) refuseBounds() error {
	return fmt.Errorf("the %s family cannot be censored or truncated", m.Family.Name)
}
