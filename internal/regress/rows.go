package regress

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/formula"
	"github.com/mixwell/mixwell/internal/special"
	"github.com/mixwell/mixwell/internal/table"
)

// Rows are observations as a model sees them: the fitted ones, some of them, or new ones.
type Rows struct {
	// Source gives each one's row in its table, counted from 0.
	Source []int
	Notes  []string

	// y is nil, or NaN in places, where the response is not known.
	y, trials, weights    []float64
	censoring, truncation formula.Bounds
	mean, sigma           predictors
	groups                []groupRows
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

// Response is the response as the program has it: censored values lie at their
// bound, and ordered categories count from 1.
func (r *Rows) Response() []float64 { return r.y }

// WithResponse returns the same rows with another response, censored as the first was.
func (r *Rows) WithResponse(y []float64) *Rows {
	out := *r
	if out.y = y; y != nil && r.censoring.Any() {
		out.y = make([]float64, len(y))
		for i := range y {
			out.y[i] = clamp(y[i], r.censoring, i)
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
	pickAll := func(columns [][]float64) (out [][]float64) {
		for _, column := range columns {
			out = append(out, pick(column))
		}
		return out
	}
	out := &Rows{
		Source: table.Pick(r.Source, rows), y: pick(r.y), trials: pick(r.trials), weights: pick(r.weights),
		censoring:  formula.Bounds{Lower: pick(r.censoring.Lower), Upper: pick(r.censoring.Upper)},
		truncation: formula.Bounds{Lower: pick(r.truncation.Lower), Upper: pick(r.truncation.Upper)},
		mean:       predictors{pickAll(r.mean.columns), pick(r.mean.offset)},
		sigma:      predictors{pickAll(r.sigma.columns), pick(r.sigma.offset)},
		time:       pick(r.time), series: table.Pick(r.series, rows),
	}
	for _, g := range r.groups {
		out.groups = append(out.groups, groupRows{g.levels, table.Pick(g.index, rows), pickAll(g.effects)})
	}
	return out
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
	r, err := m.rowsOf(frame, m.Design.Table().Rows)
	if err != nil {
		return nil, err
	}
	r.Notes = formula.DescribeDrops(frame.Dropped)
	if m.Family == binomial && r.trials == nil {
		r.Notes = append(r.Notes, "The new rows give no number of trials, so each counts as one trial.")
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
func (m *Model) rowsOf(frame *formula.Frame, start int) (*Rows, error) {
	r := &Rows{Source: frame.Rows, trials: frame.Trials, weights: frame.Weights, time: frame.Time}
	for _, g := range frame.Groups {
		r.groups = append(r.groups, groupRows{g.Factor.Levels, g.Factor.Codes, g.Effects.Columns})
	}
	if frame.Series != nil {
		r.series = frame.Series.Codes
	}
	if m.Design.Lags > 0 && r.time == nil {
		r.time = rowTimes(frame, start, m.Fitted)
	}
	for i, row := range r.Source {
		if n := at(r.trials, i, 1); !isCount(n) {
			return nil, fmt.Errorf("row %d has %g trials, which must be %s", row+1, n, needsCounts)
		}
		if w := at(r.weights, i, 1); w < 0 {
			return nil, fmt.Errorf("row %d has the weight %g, but weights cannot be negative", row+1, w)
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
		return fmt.Errorf("the %s family cannot be censored or truncated", m.Family.Name)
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
		if side.used == nil && !slices.ContainsFunc(bounds, func(x float64) bool { return x != side.idle }) {
			continue
		}
		if i := slices.IndexFunc(bounds, func(x float64) bool { return !special.IsFinite(x) }); i >= 0 {
			return fmt.Errorf("row %d has an infinite bound; leave that side out, or give a number beyond all the data", r.Source[i]+1)
		}
		*side.to = bounds
	}
	return nil
}

// codeResponse turns the response into the numbers that the family models.
func (m *Model) codeResponse() ([]float64, error) {
	c, name := m.Design.Response, m.Design.ResponseName
	twoValued := m.Family == bernoulli && (c.Kind == table.Text || c.Kind == table.Number && slices.ContainsFunc(c.Numbers, func(y float64) bool { return !bernoulli.valid(y) }))
	if m.Family != ordinal && !twoValued {
		if c.Kind == table.Text {
			return nil, fmt.Errorf("the response %s is text (%s), but the %s family needs %s; for categories, choose the bernoulli or ordinal family",
				name, table.Quote(c.Levels), m.Family.Name, m.Family.needs)
		}
		return c.Numbers, nil
	}
	text := c.AsText()
	m.Categories = text.Occurring()
	unused := slices.DeleteFunc(slices.Clone(text.Levels), func(level string) bool {
		return len(m.Categories) > maxCategories || slices.Contains(m.Categories, level)
	})
	if len(unused) > 0 {
		m.note("No fitted row has %s %s, so that was dropped from the categories.", name, table.Quote(unused))
	}
	first := 1.0
	switch n := len(m.Categories); {
	case twoValued && n == 2:
		first = 0
		m.note("The model is for the probability that %s is %q, not %q.", name, m.Categories[1], m.Categories[0])
	case twoValued:
		return nil, fmt.Errorf("the bernoulli family needs %s, but %s has %s; counts out of trials are binomial, written cbind(yes, no)", bernoulli.needs, name, table.Quote(m.Categories))
	case n < 2 || n > maxCategories:
		return nil, fmt.Errorf("the ordinal family needs 2 to %d categories, but %s has %d", maxCategories, name, n)
	case c.Kind == table.Text:
		m.note("The categories of %s run in the order %s. For another order, write factor(y, levels = c(…)).", name, table.Quote(m.Categories))
	case hasGap(c.Numbers, n):
		m.note("The categories of %s are %s. Values between them that never occur were dropped from the categories.", name, table.Quote(m.Categories))
	}
	y := make([]float64, text.Len())
	for i, code := range text.WithLevels(m.Categories).Codes {
		y[i] = first + float64(code)
	}
	return y, nil
}

const maxCategories = 100

// hasGap reports whether whole numbers with so many distinct values skip some.
func hasGap(y []float64, distinct int) bool {
	return !slices.ContainsFunc(y, func(x float64) bool { return x != math.Trunc(x) }) && slices.Max(y)-slices.Min(y) >= float64(distinct)
}

func (m *Model) checkResponse(r *Rows) error {
	name := m.Design.ResponseName
	for i, y := range r.y {
		row := r.Source[i] + 1
		switch {
		case !m.Family.valid(y):
			return fmt.Errorf("the %s family needs %s, but %s is %g in row %d", m.Family.Name, m.Family.needs, name, y, row)
		case y > at(r.trials, i, y):
			return fmt.Errorf("row %d has %g successes in %g trials", row, y, r.trials[i])
		case clamp(y, r.truncation, i) != y:
			return fmt.Errorf("%s is %g in row %d, outside the bounds of trunc(); if such values were recorded at the bound, use cens()", name, y, row)
		case r.censoring.Lower != nil && r.censoring.Lower[i] <= at(r.truncation.Lower, i, math.Inf(-1)),
			r.censoring.Upper != nil && r.censoring.Upper[i] >= at(r.truncation.Upper, i, math.Inf(1)):
			return fmt.Errorf("in row %d the bounds of cens() do not lie inside those of trunc()", row)
		}
	}
	return nil
}
