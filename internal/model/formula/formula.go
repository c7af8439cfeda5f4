// Package formula turns R's model formulas and a table into model matrices,
// column for column as R does, for the fitted rows and for new ones.
package formula

import (
	"slices"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/table"
)

// Formula is a parsed "response | additions ~ terms", optionally followed by "; sigma ~ terms".
type Formula struct {
	response *expr
	// additions are the calls after the response's bar, such as cens(lower = 0).
	additions   map[string]*expr
	mean, sigma *expr
	released    bool
}

// Parse reads a formula. Its errors are of type *source.Error.
func Parse(text string) (*Formula, error) {
	equations, err := parseEquations(text)
	if err != nil {
		return nil, err
	}
	f := &Formula{response: equations[0].left, mean: equations[0].right, additions: map[string]*expr{}}
	for _, extra := range equations[1:] {
		if extra.left.kind != nameExpr || extra.left.text != "sigma" || f.sigma != nil {
			return nil, source.Errorf(extra.left.span, "only one formula for sigma may follow the first").WithHint("write y ~ x; sigma ~ z")
		}
		f.sigma = extra.right
	}
	for f.response.isBinary("|") {
		if err := f.addAdditions(f.response.args[1]); err != nil {
			return nil, err
		}
		f.response = f.response.args[0]
	}
	return f, nil
}

// Frame is a formula's numbers for the complete rows of one table.
type Frame struct {
	// Rows are the table's rows that were kept, counted from 0.
	Rows    []int
	Dropped []Drop
	// Response is nil for new rows that lack its columns, and may have missing values in new rows.
	// For cbind(yes, no) it holds yes.
	Response *table.Column
	// Trials and Weights are nil unless the formula has them and the table has their columns.
	Trials, Weights []float64
	// ScaleWeights is the argument scale of weights(), or nil if it was left out.
	ScaleWeights *bool
	// ResponseOrdered means that the order of a text response's levels is known, and not just the alphabet's.
	ResponseOrdered       bool
	Censoring, Truncation Bounds
	// Censored holds the indicator of cens(x), as one of the codes below. It is nil if there is none, or if new
	// rows lack its columns. CensoredUpper holds y2, which is finite in the rows that are IntervalCensored.
	Censored      []int8
	CensoredUpper []float64
	Mean          *Matrix
	// Sigma is nil unless there is a formula for sigma.
	Sigma  *Matrix
	Groups []Group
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

// Bounds hold a limit for each row. A side without limits is nil.
type Bounds struct{ Lower, Upper []float64 }

// Any reports whether either side is limited.
func (b Bounds) Any() bool { return b.Lower != nil || b.Upper != nil }

// Matrix is a model matrix, stored by column. Its columns may be shared with the table.
type Matrix struct {
	Names   []string
	Columns [][]float64
	// Intercept means that the first column is the intercept.
	Intercept bool
	// Offset is nil unless the formula has one.
	Offset []float64
}

// Group is one varying-effects term, such as (1 + x | g).
type Group struct {
	// Factor has the fitted levels first; new rows may add others after them.
	Factor *table.Column
	// Columns are those of the table that the factor is made of.
	Columns    []string
	Effects    *Matrix
	Correlated bool
}

// Design is a formula bound to a table: the fitted rows, and what it takes to treat new rows alike.
type Design struct {
	Frame
	// ResponseName is the response as the formula spells it.
	ResponseName string
	// Terms are the labels of the mean's terms, and then of its group terms.
	Terms []string
	// Predictors are the table's columns that the terms of the mean use.
	Predictors []string
	// Lags is the p of ar(p), or 0.
	Lags int

	formula      *Formula
	fitted       *table.Table
	learned      map[string]any
	mean, sigma  *termSet
	groups       []groupTerm
	time, series *expr
}

// Table returns the columns of the bound table that the formula mentions. Binding
// the formula to them gives the same design.
func (d *Design) Table() *table.Table {
	used := d.formula.leftNames()
	for _, s := range []*termSet{d.mean, d.sigma} {
		if s != nil {
			for _, v := range s.variables {
				used = v.names(used)
			}
		}
	}
	columns := slices.DeleteFunc(slices.Clone(d.fitted.Columns), func(c *table.Column) bool { return !slices.Contains(used, c.Name) })
	return &table.Table{Columns: columns, Rows: d.fitted.Rows, Blank: d.fitted.Blank, Notes: d.fitted.Notes}
}

// Inputs lists the table's columns that new rows need, and those among them that name groups or series.
func (d *Design) Inputs() (needed, grouping []string) {
	_, trials := d.formula.responseParts()
	parts := append([]*expr{trials, d.time}, d.formula.limits()...)
	sets, factors := []*termSet{d.mean, d.sigma}, []*expr{d.series}
	for _, g := range d.groups {
		sets, factors = append(sets, g.effects), append(factors, g.factors...)
	}
	for _, s := range slices.Backward(sets) {
		if s != nil {
			parts = slices.Concat(s.used(), s.offsets, parts)
		}
	}
	columns := func(expressions []*expr) (names []string) {
		for _, e := range expressions {
			if e != nil {
				names = e.names(names)
			}
		}
		return slices.DeleteFunc(names, func(name string) bool { return d.fitted.Column(name) == nil })
	}
	return columns(append(parts, factors...)), columns(factors)
}

func (f *Formula) leftNames() []string {
	names := f.response.names(nil)
	for _, addition := range f.additions {
		names = addition.names(names)
	}
	return names
}

// Bind builds the design of a table. As in R's lm, incomplete rows are dropped
// and then unused levels.
func (f *Formula) Bind(t *table.Table) (d *Design, err error) {
	defer catch(&err)
	ev := &evaluator{data: t, fitted: t, learned: map[string]any{}, values: map[string]value{}, released: f.released}
	design := &Design{ResponseName: f.response.String(), formula: f, fitted: t, learned: ev.learned}
	if f.response.kind == nameExpr {
		design.ResponseName = f.response.text
	}
	design.expand(ev)
	design.Frame = *design.frame(ev)
	return design, nil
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

// Numbers evaluates a list of constants such as "0, log(2) / 3".
func Numbers(text string) (values []float64, err error) {
	defer catch(&err)
	equations, err := parseEquations("y ~ c(" + text + ")")
	if err != nil {
		return nil, err
	}
	empty := &table.Table{}
	return (&evaluator{data: empty, fitted: empty, learned: map[string]any{}}).list(equations[0].right), nil
}

// Text is the formula as it was written.
func (d *Design) Text() string { return d.formula.mean.span.File.Text }

// Bound is the whole table that the formula was bound to.
func (d *Design) Bound() *table.Table { return d.fitted }
