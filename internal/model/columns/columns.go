// Package columns fills the data block of a Stan program from a table.
package columns

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
)

// Fill returns the data that t holds for the declared variables, and notes on what was inferred.
//
// A vector or array is the column of its name. A matrix X, or an array of two
// dimensions, is the columns X1, X2, ... (or X.1, X_1, X[1]). A single number is a
// column that holds one value throughout. An int with no column is inferred if
// it is a size of something filled, or the upper bound of an index from 1.
// The error is a source.Errors.
func Fill(decls []*syntax.Decl, t *table.Table) (data.Set, []string, error) {
	f := &filler{table: t, set: data.Set{}, notes: slices.Clone(t.Notes), inferred: map[string]inference{}}
	var absent []*syntax.Decl
	for _, d := range decls {
		columns := f.columnsOf(d)
		if columns == nil {
			absent = append(absent, d)
		} else if err := f.fill(d, columns); err != nil {
			f.errs = append(f.errs, err)
		}
	}
	unusable := len(f.errs) > 0
	for _, d := range absent {
		name := d.Symbol.Name
		if guess, ok := f.inferred[name]; ok && !guess.contested {
			f.set[name] = data.Int(guess.value)
			f.notes = append(f.notes, fmt.Sprintf("%s is %d, %s", name, guess.value, guess.reason))
		} else if !unusable || !d.Type.Type.Is(types.Int) { // a size may be unknown only because of another error
			f.errs = append(f.errs, f.notInTable(d))
		}
	}
	return f.set, f.notes, f.errs.Err()
}

type filler struct {
	table    *table.Table
	set      data.Set
	notes    []string
	errs     source.Errors
	inferred map[string]inference
}

type inference struct {
	value     int
	reason    string
	isSize    bool // which outranks the largest value of an index
	contested bool
}

func (f *filler) notInTable(d *syntax.Decl) *source.Error {
	name := d.Symbol.Name
	e := source.Errorf(d.Symbol.Span, "the table has no column for %s", name)
	switch {
	case f.inferred[name].contested:
		return e.WithHint("the columns suggest different values for it; add a column %s that holds its value in every row", name)
	case d.Type.Type.Rank() == 0:
		e = e.WithHint("add a column %s that holds its value in every row, or give the data as JSON", name)
	case d.Type.Type.Rank() == 2:
		e = e.WithHint("it has %s; name the columns %s1, %[2]s2 and so on, or give the data as JSON", table.Quote(f.table.Names()), name)
	default:
		e = e.WithHint("it has %s", table.Quote(f.table.Names()))
	}
	return e.Suggest(name, f.table.Names())
}

// columnsOf returns the columns that hold d, or nil.
func (f *filler) columnsOf(d *syntax.Decl) []*table.Column {
	t, name := d.Type.Type, d.Symbol.Name
	if !t.IsNumeric() || t.Kind.IsComplex() || t.Rank() > 2 {
		return nil
	}
	column := f.table.Column(name)
	if column != nil {
		return []*table.Column{column}
	}
	if t.Rank() < 2 {
		return nil
	}
	numbered := regexp.MustCompile(`^` + regexp.QuoteMeta(name) + `[._\[]?(\d+)\]?$`)
	number := func(c *table.Column) int {
		n, _ := strconv.Atoi(numbered.FindStringSubmatch(c.Name)[1]) // too large a number fails the check of the numbering
		return n
	}
	var columns []*table.Column
	for _, c := range f.table.Columns {
		if numbered.MatchString(c.Name) {
			columns = append(columns, c)
		}
	}
	slices.SortStableFunc(columns, func(a, b *table.Column) int { return cmp.Compare(number(a), number(b)) })
	for i, c := range columns {
		if number(c) != i+1 {
			f.errs = append(f.errs, source.Errorf(d.Symbol.Span,
				"the columns of %s must be numbered 1, 2, 3 and so on, but %q is in place %d", name, c.Name, i+1))
			break
		}
	}
	return columns
}

func (f *filler) fill(d *syntax.Decl, columns []*table.Column) *source.Error {
	rows, name := f.table.Rows, d.Symbol.Name
	v := data.Value{Dims: []int{rows, len(columns)}[:d.Type.Type.Rank()], Integer: d.Type.Type.Kind == types.Int}
	v.Reals = make([]float64, rows*len(columns))
	for j, column := range columns {
		numbers, err := f.numbers(d, column)
		if err != nil {
			return err
		}
		for i, x := range numbers {
			v.Reals[i*len(columns)+j] = x
		}
	}
	if len(v.Dims) == 0 {
		v.Reals = slices.Compact(v.Reals)
		if len(v.Reals) != 1 {
			return source.Errorf(d.Symbol.Span, "%s is a single number, but its column does not hold one value throughout", name).
				WithHint("declare it as a vector or an array")
		}
	}
	f.set[name] = v
	for dim, size := range slices.Concat(d.Type.ArrayDims, d.Type.Sizes) {
		f.infer(size, inference{v.Dims[dim], [...]string{"the number of rows", "the number of columns of " + name}[dim], true, false})
	}
	if v.Integer && len(v.Dims) > 0 && rows > 0 && isLiteral(d.Type.Lower, 1) {
		f.infer(d.Type.Upper, inference{value: int(slices.Max(v.Reals)), reason: "the largest value of " + name})
	}
	return nil
}

// infer records a guess at e, if e is a variable.
func (f *filler) infer(e syntax.Expr, guess inference) {
	id, ok := e.(*syntax.Ident)
	if !ok {
		return
	}
	switch earlier, known := f.inferred[id.Name]; {
	case !known, !earlier.isSize && (guess.isSize || guess.value > earlier.value):
		f.inferred[id.Name] = guess
	case guess.isSize && guess.value != earlier.value:
		earlier.contested = true
		f.inferred[id.Name] = earlier
	}
}

func isLiteral(e syntax.Expr, x float64) bool {
	n, ok := e.(*syntax.Number)
	return ok && n.Value == x
}

// numbers returns the values of c. Text becomes codes from 1, or 0 and 1 if those are the bounds of d.
func (f *filler) numbers(d *syntax.Decl, c *table.Column) ([]float64, *source.Error) {
	if c.Problem != "" {
		return nil, source.Errorf(d.Symbol.Span, "%s", c.Problem).
			WithHint("only a formula takes column types; for a program, write plain numbers, and dates as 2024-01-31")
	}
	if c.Warning != "" {
		f.notes = append(f.notes, c.Warning)
	}
	for row := range c.Len() {
		if c.Missing(row) {
			return nil, source.Errorf(d.Symbol.Span, "the column %q has no value in row %d", c.Name, c.Line(row)).
				WithHint("Stan data has no missing values; leave out those rows, or model the values as parameters")
		}
	}
	if c.Kind == table.Date && d.Type.Type.Kind == types.Int && isLiteral(d.Type.Lower, 1) { // an index
		c = c.AsText()
	}
	if c.Kind == table.Date {
		f.notes = append(f.notes, fmt.Sprintf("%s counts days from 1970-01-01: %s is %s", c.Name, c.Cell(0), table.FormatNumber(c.Numbers[0])))
	}
	if c.Kind != table.Text {
		return c.Numbers, nil
	}
	first := 1.0
	if isLiteral(d.Type.Lower, 0) && isLiteral(d.Type.Upper, 1) {
		first = 0
	}
	if !d.Type.Type.Equal(types.Int.Type().Array(1)) {
		return nil, source.Errorf(d.Symbol.Span, "%s is %s, but the column %q holds text", d.Symbol.Name, d.Type.Type, c.Name).
			WithHint("an array of int receives the categories' codes")
	}
	codes := lists.Map(c.Codes, func(code int32) float64 { return first + float64(code) })
	f.notes = append(f.notes, describeCodes(c, first))
	return codes, nil
}

func describeCodes(c *table.Column, first float64) string {
	const shown = 12
	var codes []string
	for i, level := range c.Levels[:min(shown, len(c.Levels))] {
		codes = append(codes, fmt.Sprintf("%g for %q", first+float64(i), level))
	}
	if len(c.Levels) > shown {
		codes = append(codes, "and so on in order")
	}
	return c.Name + " is " + strings.Join(codes, ", ")
}
