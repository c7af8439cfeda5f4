package formula

import (
	"fmt"
	"slices"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/table"
)

// Frame is a formula's numbers for the complete rows of one table.
type Frame struct {
	// Rows are the table's rows that were kept, counted from 0.
	Rows      []int
	Dropped   []Drop
	Responses []*Response
	// Weights is nil unless the formula has them and the table has their columns.
	Weights []float64
	// ScaleWeights is the argument scale of weights(), or nil if it was left out.
	ScaleWeights *bool
	// Time and Series place each row for ar(); either is nil if it was not given.
	Time   []float64
	Series *table.Column
	// Notes say what was skipped, dropped or assumed, from the reading of the table on.
	Notes []string
}

// Drop is a row that was left out, and the column whose value is missing there.
type Drop struct {
	// Row counts from 0, and Line as a spreadsheet does.
	Row, Line int
	Column    string
}

// Mean is the model matrix of the first response's mean.
func (f *Frame) Mean() *Matrix { return f.Responses[0].Parts[0].Matrix }

// Subset returns the rows at these positions, which may repeat.
func (f *Frame) Subset(rows []int) *Frame {
	out := *f
	out.Rows, out.Weights, out.Time = table.Pick(f.Rows, rows), table.Pick(f.Weights, rows), table.Pick(f.Time, rows)
	if f.Series != nil {
		out.Series = f.Series.Subset(rows)
	}
	out.Responses = nil
	for _, r := range f.Responses {
		out.Responses = append(out.Responses, r.subset(rows))
	}
	return &out
}

// Design is a formula bound to a table: the fitted rows, and what it takes to treat new rows alike.
type Design struct {
	Frame
	// ResponseName is the first response as the formula spells it.
	ResponseName string
	// Terms are the labels of the terms. Those that are not the first mean's start with their parameter: "sigma ~ x".
	Terms []string
	// Predictors are the table's columns that the terms use, other than group terms and offsets.
	Predictors []string
	// Lags is the p of ar(p), or 0.
	Lags int
	// Rescor is the argument of set_rescor(), or nil.
	Rescor *bool

	formula      *Formula
	fitted       *table.Table
	learned      map[string]any
	models       []responseModel
	time, series *expr
}

// responseModel is an equation with its right sides expanded.
type responseModel struct {
	*equation
	parts []*partTerms
}

func (d *Design) parts() (all []*partTerms) {
	for _, model := range d.models {
		all = append(all, model.parts...)
	}
	return all
}

// Bind builds the design of a table. As in R's lm, incomplete rows are dropped
// and then unused levels.
func (f *Formula) Bind(t *table.Table) (d *Design, err error) {
	defer catch(&err)
	ev := &evaluator{data: t, fitted: t, learned: map[string]any{}, values: map[string]value{}, released: f.released}
	design := &Design{formula: f, fitted: t, learned: ev.learned, Rescor: f.rescor}
	design.expand(ev)
	design.Frame = *design.frame(ev)
	design.ResponseName = design.Responses[0].Name
	return design, nil
}

// columnsOf lists the table's columns that some expressions use. Any of those may be nil.
func (d *Design) columnsOf(expressions ...*expr) (names []string) {
	for _, e := range expressions {
		if e != nil {
			names = e.names(names)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return d.fitted.Column(name) == nil })
}

// left lists the expressions before the "~".
func (q *equation) left() []*expr {
	all := []*expr{q.response}
	for _, addition := range q.additions {
		all = append(all, addition)
	}
	return all
}

// Table returns the columns of the bound table that the formula mentions. Binding
// the formula to them gives the same design.
func (d *Design) Table() *table.Table {
	var mentioned []*expr
	for _, model := range d.models {
		mentioned = append(mentioned, model.left()...)
		for _, p := range model.parts {
			mentioned = slices.Concat(mentioned, p.terms.variables, p.predictors())
		}
	}
	used := d.columnsOf(mentioned...)
	columns := slices.DeleteFunc(slices.Clone(d.fitted.Columns), func(c *table.Column) bool { return !slices.Contains(used, c.Name) })
	return &table.Table{Columns: columns, Rows: d.fitted.Rows, Blank: d.fitted.Blank, Notes: d.fitted.Notes}
}

// Inputs lists the table's columns that new rows need, and those among them that name groups or series.
func (d *Design) Inputs() (needed, grouping []string) {
	var predictors, slopes, others []*expr
	factors := []*expr{d.series}
	for _, model := range d.models {
		_, trials := model.responseParts()
		others = slices.Concat(others, []*expr{trials, d.time}, model.limits())
		for _, p := range model.parts {
			predictors = slices.Concat(predictors, p.predictors(), p.terms.offsets)
			for _, g := range p.groups {
				slopes, factors = append(slopes, g.effects.used()...), append(factors, g.factors...)
			}
		}
	}
	return d.columnsOf(slices.Concat(predictors, slopes, others, factors)...), d.columnsOf(factors...)
}

// PredictorsOf is [Design.Predictors] for one response, by its position.
func (d *Design) PredictorsOf(response int) []string {
	var predictors []*expr
	for _, p := range d.models[response].parts {
		predictors = append(predictors, p.predictors()...)
	}
	return d.columnsOf(predictors...)
}

// LeftColumns lists the table's columns that stand before a "~".
func (d *Design) LeftColumns() []string {
	var left []*expr
	for _, q := range d.formula.equations {
		left = append(left, q.left()...)
	}
	return d.columnsOf(left...)
}

// Uses lists the other responses, by position, whose columns a response's formulas read.
func (d *Design) Uses(response int) (others []int) {
	var terms []*expr
	for _, p := range d.models[response].parts {
		terms = slices.Concat(terms, p.terms.variables, p.predictors())
	}
	used := d.columnsOf(terms...)
	for i, model := range d.models {
		values, _ := model.responseParts()
		if i != response && slices.ContainsFunc(d.columnsOf(values), func(name string) bool { return slices.Contains(used, name) }) {
			others = append(others, i)
		}
	}
	return others
}

// TableRows counts the rows of the bound table as a spreadsheet shows them, with the blank ones among them.
func (d *Design) TableRows() int { return d.fitted.Rows + len(d.fitted.Blank) }

// Rebind builds the design of the same formula for another table, taking nothing from this one.
func (d *Design) Rebind(t *table.Table) (*Design, error) { return d.formula.Bind(t) }

// Apply builds the frame of new rows with the levels, centres, knots and
// polynomials of the fitted ones. It drops rows that lack a predictor.
func (d *Design) Apply(t *table.Table) (frame *Frame, err error) {
	defer catch(&err)
	return d.frame(d.evaluator(t)), nil
}

func (d *Design) evaluator(t *table.Table) *evaluator {
	fresh := *t
	return &evaluator{data: &fresh, fitted: d.fitted, learned: d.learned, values: map[string]value{}, released: d.formula.released}
}

// Text is the formula as it was written.
func (d *Design) Text() string { return d.formula.text }

// Bound is the whole table that the formula was bound to.
func (d *Design) Bound() *table.Table { return d.fitted }

// Select returns the rows of a table in which a condition such as "age >= 18" holds, as R's
// subset() does, with a note that says so. Rows keep the numbers by which messages know them.
func Select(t *table.Table, condition string) (selected *table.Table, err error) {
	defer catch(&err)
	list, err := parseList("subset", condition)
	if err != nil {
		return nil, err
	}
	e := list[0]
	if len(list) > 1 {
		refuse(list[1], "join conditions with & or |")
	}
	ev := &evaluator{data: t, fitted: t, learned: map[string]any{}}
	v := ev.vector(e)
	holds := v.columns[0]
	if v.constant || holds.Kind != table.Logical {
		panic(source.Errorf(e.span, "%s is not true or false for each row", e).WithHint(`write a condition on columns, such as age >= 18 & site != "pilot"`))
	}
	var rows []int
	for row, x := range holds.Numbers {
		if x == 1 {
			rows = append(rows, row)
		}
	}
	if rows == nil {
		refuse(e, "%s holds in no row", e)
	}
	note := fmt.Sprintf("The subset %s keeps %d of %d rows.", e, len(rows), t.Rows)
	if unknown := t.Rows - len(observed(holds.Numbers)); unknown > 0 {
		note += fmt.Sprintf(" In %d of the others a missing value leaves it unknown.", unknown)
	}
	selected = t.Subset(rows)
	selected.Notes = append(slices.Clone(t.Notes), note)
	return selected, nil
}
