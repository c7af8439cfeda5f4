package regress

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/model/table"
)

// ConditionalEffect is the expected response along one predictor, with the others
// at typical values and the group effects at 0. A binomial response is per trial.
type ConditionalEffect struct {
	// Response names what is expected. Categorical means that single observations are categories or shares of trials.
	Response    string
	Categorical bool
	// X holds the predictor's values, or positions in Levels if there are any.
	X      []float64
	Levels []string
	// Date means that X is in days since 1970.
	Date bool
	// Curves has one entry, or one for each value of a second predictor.
	Curves []Curve
	// Held gives all else that the curves depend on, as "name = value": offsets, bounds and trials, then the other predictors.
	Held []string
	// Points are the fitted rows, or an even sample of them.
	Points []DataPoint
}

// Value spells the i-th of X.
func (e *ConditionalEffect) Value(i int) string {
	if e.Levels != nil {
		return e.Levels[i]
	}
	if e.Date {
		return table.FormatDate(e.X[i])
	}
	return strconv.FormatFloat(e.X[i], 'g', 6, 64)
}

// describeExpected names the expected value of the response.
func (m *Model) describeExpected() string {
	switch name := m.Design.ResponseName; {
	case m.Family.values.hasTrials:
		return "Probability of success"
	case m.Family == bernoulli && m.Categories != nil:
		return "Probability that " + name + " is " + m.Categories[1]
	case m.Family == bernoulli:
		return "Probability of " + name
	case m.HasShares() && m.design.Values.Kind == table.Text:
		return "Category of " + name + ", from 1"
	default:
		return name
	}
}

// Curve holds a prediction for each X.
type Curve struct {
	Label       string
	Predictions []Prediction
}

// DataPoint is a fitted row, and the curve that is nearest to it in the second predictor.
type DataPoint struct {
	X, Y  float64
	Curve int
}

// The sizes of a conditional effect.
const (
	gridPoints = 60
	mostLevels = 60
	mostCurves = 6
	mostPoints = 3000
)

// ConditionalEffect varies the named column of the table. by names a second one, or is empty.
func (p *Posterior) ConditionalEffect(ctx context.Context, name, by string, level float64) (*ConditionalEffect, error) {
	for _, column := range []string{name, by} {
		if !slices.Contains(p.Design.Predictors, column) && (column != "" || name == "") {
			return nil, fmt.Errorf("%q is not a predictor of the model; choose from %s", column, table.Quote(p.Design.Predictors))
		}
	}
	if by == name {
		by = ""
	}
	fitted := p.Design.Table().Subset(p.Fitted.Source)
	x, second := fitted.Column(name), fitted.Column(by)
	along, across := p.grid(fitted, x), (*table.Column)(nil)
	e := &ConditionalEffect{Response: p.describeExpected(), Categorical: p.Family.values.hasTrials || p.categoryCount() > 0, X: along.Numbers, Curves: make([]Curve, 1)}
	if !onScale(along) || p.takesOnlySeen(fitted, x) {
		along = along.Subset(positions(min(along.Len(), mostLevels)))
		e.X = nil
		for i := range along.Len() {
			e.X, e.Levels = append(e.X, float64(i)), append(e.Levels, along.Cell(i))
		}
	}
	if second != nil {
		across = fewValues(second)
		e.Curves = make([]Curve, across.Len())
	}
	e.Date, e.Held = x.Kind == table.Date && e.Levels == nil, p.held(fitted, name, by)
	for i := range e.Curves {
		changed := []*table.Column{along}
		if second != nil {
			e.Curves[i].Label, changed = by+" = "+shortCell(across, i), append(changed, across.Subset(slices.Repeat([]int{i}, along.Len())))
		}
		rows, err := p.NewRows(typicalRows(fitted, changed...))
		if err != nil {
			return nil, err
		}
		if rows.Len() != along.Len() {
			return nil, fmt.Errorf("the formula has no value for part of the range of %s", name)
		}
		if e.Curves[i].Predictions, err = p.marginalPredictor(ctx, rows, 1, NoGroups).summarize(level); err != nil {
			return nil, err
		}
		perTrial(e.Curves[i].Predictions, rows.Observed[0].trials)
	}
	p.addPoints(e, x, second, across)
	return e, nil
}

// held names the typical values that predictions depend on, but for the columns that vary.
func (m *Model) held(fitted *table.Table, varied ...string) (held []string) {
	typical := typicalRows(fitted, Typical(fitted.Column(varied[0])))
	needed, grouping := m.Design.Inputs()
	// Rows can do without the columns of the trials, which may be successes and failures.
	others := slices.DeleteFunc(needed, func(name string) bool {
		return slices.Contains(m.Design.Predictors, name) || slices.Contains(grouping, name) || !m.needs(typical, name)
	})
	if rows, err := m.NewRows(typical); err == nil && rows.Len() > 0 && rows.Observed[0].trials != nil {
		held = append(held, "trials = "+table.FormatNumber(rows.Observed[0].trials[0]))
	}
	for _, name := range slices.Concat(others, m.Design.Predictors) {
		if !slices.Contains(varied, name) {
			held = append(held, name+" = "+shortCell(typical.Column(name), 0))
		}
	}
	return held
}

// needs reports whether rows cannot be predicted without a column.
func (m *Model) needs(t *table.Table, column string) bool {
	rest := slices.DeleteFunc(slices.Clone(t.Columns), func(c *table.Column) bool { return c.Name == column })
	_, err := m.NewRows(&table.Table{Rows: t.Rows, Columns: rest})
	return err != nil
}

// onScale reports whether a column has values between those that occur.
func onScale(c *table.Column) bool { return c.Kind == table.Number || c.Kind == table.Date }

func perTrial(predictions []Prediction, trials []float64) {
	for i, n := range trials {
		p := &predictions[i]
		for _, value := range []*float64{&p.Mean, &p.Latent, &p.Expected.Lower, &p.Expected.Median, &p.Expected.Upper, &p.Predictive.Lower, &p.Predictive.Median, &p.Predictive.Upper} {
			*value /= max(n, 1)
		}
	}
}

func (m *Model) addPoints(e *ConditionalEffect, x, second, across *table.Column) {
	y := m.observed()
	for _, row := range spaced(len(y), mostPoints) {
		point := DataPoint{Y: y[row] / max(at(m.Fitted.Observed[0].trials, row, 1), 1)}
		if e.Levels == nil {
			point.X = x.Numbers[row]
		} else if point.X = float64(slices.Index(e.Levels, x.Cell(row))); point.X < 0 {
			continue
		}
		switch {
		case second == nil:
		case second.Kind == table.Text:
			point.Curve = slices.Index(across.Codes, second.Codes[row])
		default:
			point.Curve = nearest(across.Numbers, second.Numbers[row])
		}
		if point.Curve >= 0 && special.IsFinite(point.X) {
			e.Points = append(e.Points, point)
		}
	}
}

func shortCell(c *table.Column, row int) string {
	if c.Kind != table.Number || c.Missing(row) || c.Numbers[row] == math.Floor(c.Numbers[row]) {
		return c.Cell(row)
	}
	return table.FormatNumber(short(c.Numbers[row]))
}

func nearest(values []float64, x float64) int {
	best := 0
	for i, v := range values {
		if math.Abs(v-x) < math.Abs(values[best]-x) {
			best = i
		}
	}
	return best
}

// distinct returns each value that occurs in a column once, in order.
func distinct(c *table.Column) *table.Column {
	out := &table.Column{Name: c.Name, Kind: c.Kind, Levels: c.Levels}
	if c.Kind == table.Text {
		out.Codes = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(c.Codes))), func(code int32) bool { return code < 0 })
	} else {
		out.Numbers = slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(c.Numbers), math.IsNaN))))
	}
	return out
}

// Typical returns one cell of a column: its first category, or the number in it
// that is nearest to its mean. Unlike the mean, that suits any term of a formula.
func Typical(c *table.Column) *table.Column {
	values, row := distinct(c), 0
	switch {
	case values.Len() == 0:
	case c.Kind == table.Text:
		row = slices.Index(c.Codes, values.Codes[0])
	case !onScale(c):
		row = slices.Index(c.Numbers, values.Numbers[0])
	default:
		mean := meanOrZero(slices.DeleteFunc(slices.Clone(c.Numbers), math.IsNaN))
		row = slices.Index(c.Numbers, values.Numbers[nearest(values.Numbers, mean)])
	}
	return c.Subset([]int{row})
}

// typicalRows has the changed columns, and every other column at its typical value.
func typicalRows(fitted *table.Table, changed ...*table.Column) *table.Table {
	t := &table.Table{Rows: changed[0].Len(), Columns: changed}
	for _, c := range fitted.Columns {
		if t.Column(c.Name) == nil {
			t.Columns = append(t.Columns, Typical(c).Subset(make([]int, t.Rows)))
		}
	}
	return t
}

func evenGrid(values *table.Column) *table.Column {
	out := *values
	out.Numbers = floats.Span(make([]float64, gridPoints), values.Numbers[0], values.Numbers[values.Len()-1])
	if values.Kind == table.Date && !slices.ContainsFunc(values.Numbers, func(day float64) bool { return day != math.Floor(day) }) {
		for i, day := range out.Numbers {
			out.Numbers[i] = math.Round(day)
		}
		out.Numbers = slices.Compact(out.Numbers)
	}
	return &out
}

// takesOnlySeen reports whether a numeric column acts as categories: it has two values, or the formula refuses others.
func (m *Model) takesOnlySeen(fitted *table.Table, c *table.Column) bool {
	values := distinct(c)
	if values.Len() <= 2 {
		return true
	}
	_, err := m.NewRows(typicalRows(fitted, evenGrid(values)))
	return err != nil
}

func (m *Model) grid(fitted *table.Table, c *table.Column) *table.Column {
	if !onScale(c) || m.takesOnlySeen(fitted, c) {
		return distinct(c)
	}
	return evenGrid(distinct(c))
}

// fewValues returns the first categories of a column, or a low, a middle and a high number of it.
func fewValues(c *table.Column) *table.Column {
	values := distinct(c)
	if !onScale(c) || values.Len() <= 4 {
		return values.Subset(positions(min(values.Len(), mostCurves)))
	}
	sorted := slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(c.Numbers), math.IsNaN)))
	var chosen []int
	for _, probability := range []float64{0.1, 0.5, 0.9} {
		chosen = append(chosen, nearest(values.Numbers, special.Quantile(sorted, probability)))
	}
	return values.Subset(slices.Compact(chosen))
}
