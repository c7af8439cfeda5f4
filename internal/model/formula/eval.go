package formula

import (
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/table"
)

// value is the result of an expression: a vector, or a matrix with named columns.
type value struct {
	columns []*table.Column
	// suffixes name the columns of a matrix.
	suffixes []string
	// constant means that the value does not run over the rows.
	constant bool
	// factor marks text that the formula made categories of, and ordered a factor with polynomial contrasts.
	factor, ordered bool
}

func vector(c *table.Column, constant bool) value {
	return value{columns: []*table.Column{c}, constant: constant}
}

func factorValue(c *table.Column) value { return value{columns: []*table.Column{c}, factor: true} }

// measureKind is the kind of a value that is chosen among those of v, or lies between them.
func measureKind(v value) table.Kind {
	if v.columns[0].Kind == table.Date {
		return table.Date
	}
	return table.Number
}

func numbers(x []float64) *table.Column { return &table.Column{Kind: table.Number, Numbers: x} }

func scalar(kind table.Kind, x float64) value {
	return vector(&table.Column{Kind: kind, Numbers: []float64{x}}, true)
}

// matrix names its columns 1, 2 and so on.
func matrix(columns [][]float64) value {
	var v value
	for i, x := range columns {
		v.columns, v.suffixes = append(v.columns, numbers(x)), append(v.suffixes, fmt.Sprint(i+1))
	}
	return v
}

var constants = map[string]value{
	"pi": scalar(table.Number, math.Pi), "Inf": scalar(table.Number, math.Inf(1)), "NA": scalar(table.Logical, math.NaN()),
	"TRUE": scalar(table.Logical, 1), "T": scalar(table.Logical, 1), "FALSE": scalar(table.Logical, 0), "F": scalar(table.Logical, 0),
}

// evaluator computes expressions over a table. It stops at its first error by
// panicking with a *source.Error, which catch turns back into a result.
type evaluator struct {
	data *table.Table
	// fitted is the table that the formula was bound to; it is data at first.
	fitted *table.Table
	// learned holds what calls such as scale and poly took from the fitted rows.
	learned map[string]any
	values  map[string]value
	// released is set for a formula from [ParseReleased].
	released bool
	// warnings are those of the columns that have been used.
	warnings []string
}

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *source.Error:
		*err = cause
	default:
		panic(cause)
	}
}

func refuse(e *expr, format string, args ...any) {
	panic(source.Errorf(e.span, format, args...))
}

func (ev *evaluator) isNew() bool { return ev.data != ev.fitted }

// learn computes something from the fitted rows and recalls it for new ones.
func learn[T any](ev *evaluator, key string, compute func() T) T {
	if known, ok := ev.learned[key]; ok {
		return known.(T)
	}
	result := compute()
	if !ev.isNew() {
		ev.learned[key] = result
	}
	return result
}

func (ev *evaluator) eval(e *expr) value {
	switch e.kind {
	case numberExpr:
		return scalar(table.Number, e.number)
	case stringExpr:
		return vector(&table.Column{Kind: table.Text, Codes: []int32{0}, Levels: []string{e.text}}, true)
	case bracketExpr:
		return ev.eval(e.args[0])
	case nameExpr:
		v := ev.lookUp(e)
		if problem := v.columns[0].Problem; problem != "" {
			err := source.Errorf(e.span, "%s", problem)
			if !ev.isNew() {
				err = err.WithHint("if it is meant as categories, write factor(%s)", e)
			}
			panic(err)
		}
		return v
	case callExpr:
		return ev.call(e)
	}
	return ev.operate(e)
}

func (ev *evaluator) lookUp(e *expr) value {
	fitted := ev.fitted.Column(e.text)
	if fitted == nil {
		if v, ok := constants[e.text]; ok {
			return v
		}
		panic(source.Errorf(e.span, "the table has no column %q", e.text).
			WithHint("its columns are %s", table.Quote(ev.fitted.Names())).Suggest(e.text, ev.fitted.Names()))
	}
	c := ev.data.Column(e.text)
	if c == nil {
		panic(source.Errorf(e.span, "the new rows have no column %q", e.text).WithHint("they have %s", table.Quote(ev.data.Names())))
	}
	if c != fitted {
		c = like(e, c, fitted)
	}
	ev.warn(c)
	return vector(c, false)
}

// like reads a column of new rows as the fitted one was read.
func like(e *expr, c, fitted *table.Column) *table.Column {
	c, err := c.Like(fitted)
	if err != nil {
		refuse(e, "in the new rows, %v", err)
	}
	if fitted.Kind == table.Text {
		return withLevelsFirst(c, fitted.Levels)
	}
	return c
}

func (ev *evaluator) warn(c *table.Column) {
	if c.Warning != "" && !slices.Contains(ev.warnings, c.Warning) {
		ev.warnings = append(ev.warnings, c.Warning)
	}
}

// unchecked evaluates e for a function that settles how to read it, so that a column's Problem does not matter.
func (ev *evaluator) unchecked(e *expr) value {
	if e.kind == nameExpr {
		return ev.lookUp(e)
	}
	return ev.vector(e)
}

// withLevelsFirst orders c's levels as known has them, with any others after.
func withLevelsFirst(c *table.Column, known []string) *table.Column {
	levels, seen := slices.Clone(known), make(map[string]bool, len(known))
	for _, level := range known {
		seen[level] = true
	}
	for _, level := range c.Levels {
		if !seen[level] {
			levels = append(levels, level)
		}
	}
	return c.WithLevels(levels)
}

// vector evaluates e, which must not be a matrix.
func (ev *evaluator) vector(e *expr) value {
	v := ev.eval(e)
	if len(v.columns) != 1 {
		refuse(e, "%s has %d columns, but only one can be used here", e, len(v.columns))
	}
	return v
}

func (ev *evaluator) numeric(e *expr) value {
	v := ev.vector(e)
	requireNumeric(e, v)
	return v
}

func requireNumeric(e *expr, v value) {
	if c := v.columns[0]; c.Kind == table.Text {
		refuse(e, "%s is text (%s), but numbers are needed here", e, table.Quote(c.Levels))
	}
}

// list evaluates a constant such as c(3, 12).
func (ev *evaluator) list(e *expr) []float64 {
	v := ev.numeric(e)
	if !v.constant || slices.ContainsFunc(v.columns[0].Numbers, math.IsNaN) {
		refuse(e, "%s must be fixed numbers", e)
	}
	return v.columns[0].Numbers
}

// number evaluates a single constant; e is nil for an argument that was left out.
func (ev *evaluator) number(e *expr, fallback float64) float64 {
	if e == nil {
		return fallback
	}
	x := ev.list(e)
	if len(x) != 1 {
		refuse(e, "%s must be a single number", e)
	}
	return x[0]
}

func (ev *evaluator) flag(e *expr, fallback bool) bool {
	return ev.number(e, truth(fallback)) != 0
}

func (ev *evaluator) count(e *expr, fallback, most int) int {
	x := ev.number(e, float64(fallback))
	if e != nil && (x != math.Floor(x) || x < 1 || x > float64(most)) {
		refuse(e, "%s must be a whole number from 1 to %d", e, most)
	}
	return int(x)
}

func (ev *evaluator) constant(e *expr) *table.Column {
	v := ev.vector(e)
	if !v.constant {
		refuse(e, "%s must be fixed values", e)
	}
	return v.columns[0]
}

// labels evaluates a constant such as c("low", "high").
func (ev *evaluator) labels(e *expr) []string { return cells(ev.constant(e)) }

// text evaluates a single string; e is nil for an argument that was left out.
func (ev *evaluator) text(e *expr, fallback string) string {
	if e == nil {
		return fallback
	}
	c := ev.constant(e)
	if c.Kind != table.Text || c.Len() != 1 {
		refuse(e, "%s must be a single text in quotes", e)
	}
	return c.Cell(0)
}

func cells(c *table.Column) []string {
	out := make([]string, c.Len())
	for i := range out {
		out[i] = c.Cell(i)
	}
	return out
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// commonLength returns the length of an element-wise result, to which single values stretch.
func commonLength(e *expr, operands ...value) (n int, constant bool) {
	n, constant = 1, true
	for _, v := range operands {
		n, constant = max(n, v.columns[0].Len()), constant && v.constant
	}
	for _, v := range operands {
		if length := v.columns[0].Len(); length != 1 && (length != n || v.constant != constant) {
			refuse(e, "%s combines %d fixed values with another number of values", e, length)
		}
	}
	return n, constant
}

// stretch returns a column of length n from one of length n or 1.
func stretch(c *table.Column, n int) *table.Column {
	if c.Len() == n {
		return c
	}
	return c.Subset(make([]int, n))
}

func mapNumbers(x []float64, f func(float64) float64) []float64 {
	out := make([]float64, len(x))
	for i, v := range x {
		out[i] = f(v)
	}
	return out
}

func zip(e *expr, kind table.Kind, a, b value, f func(x, y float64) float64) value {
	n, constant := commonLength(e, a, b)
	x, y, out := stretch(a.columns[0], n).Numbers, stretch(b.columns[0], n).Numbers, make([]float64, n)
	for i := range out {
		out[i] = f(x[i], y[i])
	}
	return vector(&table.Column{Kind: kind, Numbers: out}, constant)
}
