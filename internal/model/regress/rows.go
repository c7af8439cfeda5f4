package regress

import (
	"cmp"
	"errors"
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
	// Observed has an entry for each response.
	Observed []*Observed
	// Revisits, if not nil, gives the row of the fitted table that each stands for, with some
	// columns changed. They keep the estimates of their missing values, which new rows draw afresh.
	Revisits []int

	table   *table.Table
	frame   *formula.Frame
	weights []float64
	// time and series are set for a model with ar().
	time   []float64
	series []int32
	// summarized means that the program gets a factor of the rows in their place.
	summarized bool
}

// Observed is what rows say of one response.
type Observed struct {
	// y is nil if the response is not known, and NaN where mi() lets it be missing.
	y, trials, se         []float64
	censoring, truncation formula.Bounds
	// A value in a row's interval, which includes its ends and may be empty, is recorded as its middle.
	interval formula.Bounds
	middles  []float64
}

// Values is the response as the program has it: censored values lie at their bound,
// and the categories of an ordinal or categorical one count from 1. It is nil in rows to predict.
func (o *Observed) Values() []float64 { return o.y }

// Trials is nil unless the response counts successes and the rows say of how many trials.
func (o *Observed) Trials() []float64 { return o.trials }

// StandardErrors is nil unless the rows have those of se().
func (o *Observed) StandardErrors() []float64 { return o.se }

// Entry is nil unless rows are truncated from below, as by the start of Surv(start, stop, event).
func (o *Observed) Entry() []float64 { return o.truncation.Lower }

// where returns the same with NaN for the values that fail a test.
func (o Observed) where(keep func(y float64) bool) *Observed {
	o.y = slices.Clone(o.y)
	for i, y := range o.y {
		if !keep(y) {
			o.y[i] = math.NaN()
		}
	}
	return &o
}

// Len is the number of rows.
func (r *Rows) Len() int { return len(r.Source) }

// Line is the number that a spreadsheet shows for row i.
func (r *Rows) Line(i int) int { return r.table.Line(r.Source[i]) }

// Response is the [Observed.Values] of the first response.
func (r *Rows) Response() []float64 { return r.Observed[0].y }

// WithResponse returns the same rows with another first response, censored as theirs was. y may be nil.
func (r *Rows) WithResponse(y []float64) *Rows { return r.with(0, y) }

func (r *Rows) with(response int, y []float64) *Rows {
	out, o := *r, *r.Observed[response]
	out.Observed = slices.Clone(r.Observed)
	out.Observed[response] = &o
	o.set(y)
	return &out
}

// Subset returns the rows at these positions. They are as new rows in that their missing predictors are drawn from the model.
func (r *Rows) Subset(rows []int) *Rows {
	pick := func(x []float64) []float64 { return table.Pick(x, rows) }
	out := &Rows{
		Source: table.Pick(r.Source, rows), table: r.table, frame: r.frame.Subset(rows),
		weights: pick(r.weights), time: pick(r.time), series: table.Pick(r.series, rows),
	}
	for _, o := range r.Observed {
		out.Observed = append(out.Observed, &Observed{
			y: pick(o.y), trials: pick(o.trials), se: pick(o.se), middles: pick(o.middles),
			censoring: o.censoring.Subset(rows), truncation: o.truncation.Subset(rows), interval: o.interval.Subset(rows),
		})
	}
	return out
}

// NewRows reads rows to predict. Those that lack a predictor are left out, and any response is ignored.
// They need no columns for group terms. With ar() and no time, they continue the fitted series.
func (m *Model) NewRows(t *table.Table) (*Rows, error) {
	frame, err := m.Design.Apply(t)
	if err != nil {
		return nil, err
	}
	r, err := m.rowsOf(t, frame, m.Design.Bound().Rows)
	if err != nil {
		return nil, err
	}
	r.Notes = slices.DeleteFunc(slices.Clone(frame.Notes), func(note string) bool { return slices.Contains(t.Notes, note) })
	note := func(applies bool, text string) {
		if applies && !slices.Contains(r.Notes, text) {
			r.Notes = append(r.Notes, text)
		}
	}
	for i, response := range m.Responses {
		note(response.Family.values.hasTrials && r.Observed[i].trials == nil, "The new rows give no number of trials, so each counts as one trial.")
		note(response.design.StandardErrors != nil && r.Observed[i].se == nil, "The new rows give no standard errors, so they are predicted without that error.")
		note(response.indicated(), "The predictions are of the response before any censoring.")
		note(response.baseline != nil, fmt.Sprintf("The mean counts the time up to %g, the end of follow-up. Later times take the hazard to stay as it ended.", response.Horizon()))
	}
	for _, g := range m.groups {
		if factor := g.members[0].in(r).Factor; factor != nil {
			fresh := factor.Levels[len(g.levels):]
			note(len(fresh) > 0, fmt.Sprintf("New groups of %s (%s) get effects drawn from the fitted spread between groups.", g.name, table.Quote(fresh)))
		}
	}
	return r, nil
}

// RequireGroups refuses rows that lack the columns of some group term, unless it uses one of those excused.
func (m *Model) RequireGroups(r *Rows, excused ...string) error {
	for _, g := range m.groups {
		if g.members[0].in(r).Factor == nil && !g.uses(excused) {
			lacking := slices.DeleteFunc(slices.Clone(g.columns), func(name string) bool { return r.table.Column(name) != nil })
			return fmt.Errorf("the new rows have no column %s; they have %s", table.Quote(lacking), table.Quote(r.table.Names()))
		}
	}
	return nil
}

func (g *group) uses(columns []string) bool {
	return slices.ContainsFunc(g.columns, func(name string) bool { return slices.Contains(columns, name) })
}

// ObservedRows is [Model.NewRows] for rows that have their responses too.
func (m *Model) ObservedRows(t *table.Table) (*Rows, error) {
	rows, err := m.NewRows(t)
	if err == nil {
		err = m.RequireGroups(rows)
	}
	if err != nil {
		return nil, err
	}
	known, values := positions(rows.Len()), make([][]float64, len(m.Responses))
	for i, r := range m.Responses {
		values[i], err = r.codeNew(rows)
		if err != nil {
			return nil, err
		}
		known = slices.DeleteFunc(known, func(row int) bool { return math.IsNaN(values[i][row]) && (i == 0 || !r.design.Imputed) })
	}
	if len(known) == 0 {
		return nil, fmt.Errorf("none of the new rows has a value of %s that the model knows", m.Name)
	}
	rows = rows.Subset(known)
	for i, r := range m.Responses {
		if err := r.observe(rows, table.Pick(values[i], known)); err != nil {
			return nil, err
		}
	}
	return m.weighNewRows(rows)
}

// codeNew returns the response of new rows as the numbers that the family models. Unknown values are NaN.
func (r *Response) codeNew(rows *Rows) ([]float64, error) {
	given, fitted := rows.frame.Responses[r.index], r.design
	switch {
	case given.Values == nil || r.Categories == nil && given.Values.Kind == table.Text || fitted.Trials != nil && given.Trials == nil:
		return nil, fmt.Errorf("the new rows need their response %s, of the kind that was fitted", r.Name)
	case r.indicated() && given.Censored == nil || fitted.Entry != nil && given.Entry == nil:
		return nil, errors.New("the new rows need the columns of cens() or Surv(), to tell which of their responses are censored")
	case fitted.StandardErrors != nil && given.StandardErrors == nil:
		return nil, errors.New("the new rows need the column of se()")
	case r.Categories != nil:
		return given.Values.AsText().WithLevels(r.Categories).Positions(r.firstCode()), nil
	}
	return given.Values.Numbers, nil
}

// rowsOf takes from a frame all but the responses' values. start is the time of the table's first row.
func (m *Model) rowsOf(t *table.Table, frame *formula.Frame, start int) (*Rows, error) {
	r := &Rows{Source: frame.Rows, table: t, frame: frame, time: frame.Time}
	if frame.Weights != nil && (m.counted || m.Design.Weights != nil) {
		r.weights = make([]float64, r.Len())
		vec.Affine(r.weights, frame.Weights, m.weightFactor, 0)
	}
	if frame.Series != nil {
		r.series = frame.Series.Codes
	}
	if m.Design.Lags > 0 && r.time == nil {
		r.time = rowTimes(frame, start, cmp.Or(m.Fitted, &Rows{}))
	}
	for _, response := range m.Responses {
		given, fitted := frame.Responses[response.index], &Observed{}
		o := &Observed{trials: given.Trials, se: given.StandardErrors}
		for i := range r.Source {
			if n := at(o.trials, i, 1); !isCount(n) {
				return nil, fmt.Errorf("row %d has %g trials, which must be %s", r.Line(i), n, needsCounts)
			}
			if se := at(o.se, i, 1); !(se > 0 || se == 0 && given.KeepsSigma) {
				return nil, fmt.Errorf("row %d has the standard error %g, which must be above 0", r.Line(i), se)
			}
		}
		if m.Fitted != nil {
			fitted = m.Fitted.Observed[response.index]
		}
		r.Observed = append(r.Observed, o)
		if err := response.setBounds(r, given, fitted); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// setBounds keeps the bounds that can have an effect, or that the fitted rows have, as whole numbers for counts.
func (r *Response) setBounds(rows *Rows, given *formula.Response, fitted *Observed) error {
	o, values := rows.Observed[r.index], r.Family.values
	for _, side := range []struct {
		to    *[]float64
		from  []float64
		idle  float64
		whole func(float64) float64
		used  []float64
	}{
		{&o.censoring.Lower, given.Censoring.Lower, values.least, math.Floor, fitted.censoring.Lower},
		{&o.censoring.Upper, given.Censoring.Upper, values.most, math.Ceil, fitted.censoring.Upper},
		{&o.truncation.Lower, given.Truncation.Lower, values.least, math.Ceil, fitted.truncation.Lower},
		{&o.truncation.Upper, given.Truncation.Upper, values.most, math.Floor, fitted.truncation.Upper},
	} {
		bounds := make([]float64, len(side.from))
		for i, x := range side.from {
			bounds[i] = min(max(x, values.least), values.most)
			if values.discrete && special.IsFinite(x) {
				bounds[i] = min(side.whole(bounds[i]), math.MaxInt32)
			}
		}
		if side.from == nil || side.used == nil && !slices.ContainsFunc(bounds, func(x float64) bool { return x != side.idle }) {
			continue
		}
		if i := slices.IndexFunc(bounds, func(x float64) bool { return !special.IsFinite(x) }); i >= 0 {
			return fmt.Errorf("row %d has an infinite bound; leave that side out, or give a number beyond all the data", rows.Line(i))
		}
		*side.to = bounds
	}
	if r.delayed { // a row to predict is followed from the start
		o.truncation.Lower = nil
	}
	return nil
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
