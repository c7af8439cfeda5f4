package estimate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/model/table"
)

// unknown refuses a name, with the nearest one that is known, or else with all of those.
func unknown(owner, noun, name string, known []string) error {
	if near, ok := source.Nearest(name, known); ok {
		return fmt.Errorf("%s has no %s %.60q: did you mean %q?", owner, noun, name, near)
	}
	return fmt.Errorf("%s has no %s %.60q: it has %s", owner, noun, name, cmp.Or(table.Quote(known), "none"))
}

// code is a number that orders a column's cells, and is NaN for a missing one.
func code(c *table.Column, row int) float64 {
	switch {
	case c.Kind != table.Text:
		return c.Numbers[row]
	case c.Codes[row] < 0:
		return math.NaN()
	}
	return float64(c.Codes[row])
}

// Value is one value of a column.
type Value struct {
	column *table.Column
	code   float64
}

// repeated makes a column that has the value in each of n rows.
func (v Value) repeated(n int) *table.Column {
	c := &table.Column{Name: v.column.Name, Kind: v.column.Kind}
	if c.Kind == table.Text {
		c.Levels, c.Codes = v.column.Levels[int(v.code):][:1], make([]int32, n)
	} else {
		c.Numbers = slices.Repeat([]float64{v.code}, n)
	}
	return c
}

// Column names the column that the value is of.
func (v Value) Column() string { return v.column.Name }

// String spells the value as the table does.
func (v Value) String() string { return v.repeated(1).Cell(0) }

// Input is a column that the model reads, in the fitted rows.
type Input struct {
	*table.Column
	// Sorted holds the codes of the fitted rows, and Distinct each of them once.
	Sorted, Distinct []float64
	// OnlySeen reports whether the formula refuses values between those that occur, as factor() does.
	OnlySeen func() bool
	// ordered is what [Model.levels] returns.
	ordered func() ([]Value, bool)
}

// Input returns a column that the model reads.
func (m *Model) Input(name string) (*Input, error) {
	if !slices.Contains(m.Inputs, name) {
		if m.Table.Column(name) != nil {
			return nil, fmt.Errorf("no prediction depends on %q, so changing it changes nothing: the model reads %s", name, cmp.Or(table.Quote(m.Inputs), "no column"))
		}
		return nil, unknown("the model", "predictor", name, m.Inputs)
	}
	if known, ok := m.known.Load(name); ok {
		return known.(*Input), nil
	}
	in := &Input{Column: m.Table.Column(name)}
	for _, row := range m.Rows {
		if !in.Missing(row) {
			in.Sorted = append(in.Sorted, code(in.Column, row))
		}
	}
	if len(in.Sorted) == 0 {
		return nil, fmt.Errorf("%q has no value in any fitted row", name)
	}
	slices.Sort(in.Sorted)
	in.Distinct = slices.Compact(slices.Clone(in.Sorted))
	in.OnlySeen = sync.OnceValue(func() bool { return m.takesOnlySeen(in) })
	in.ordered = sync.OnceValues(func() ([]Value, bool) { return m.levels(in) })
	m.known.Store(name, in)
	return in, nil
}

// At returns the value that has a code.
func (in *Input) At(code float64) Value { return Value{in.Column, code} }

// Quantile returns the fitted value at or above a share of the rows.
func (in *Input) Quantile(p float64) Value {
	return in.At(stat.Quantile(p, stat.Empirical, in.Sorted, nil))
}

// About is [Input.Quantile], but short enough for a label.
func (in *Input) About(p float64) Value { return in.shortened(in.Quantile(p)) }

// shortened rounds a number of many digits to under a hundredth of the column's standard deviation.
func (in *Input) shortened(v Value) Value {
	const longest = 8
	if in.Kind != table.Number || len(v.String()) <= longest || len(in.Distinct) <= 2 || in.OnlySeen() {
		return v
	}
	rounded := significant(v.code, 3+int(math.Ceil(math.Log10(math.Abs(v.code)/spread(in.Sorted)))))
	if in.outside(rounded, rounded) != "" {
		return v
	}
	return in.At(rounded)
}

func significant(x float64, digits int) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', max(digits, 1), 64), 64)
	return x
}

// Typical returns the first category, or the fitted number that is nearest to the
// mean. Unlike the mean, that suits any term of a formula.
func (in *Input) Typical() Value {
	if !in.onScale() {
		return in.At(in.Distinct[0])
	}
	mean := stat.Mean(in.Sorted, nil)
	return in.shortened(in.At(slices.MinFunc(in.Distinct, func(a, b float64) int { return cmp.Compare(math.Abs(a-mean), math.Abs(b-mean)) })))
}

// Spelling writes a value as the file had it, if it did.
func (m *Model) Spelling(v Value) string {
	at := slices.IndexFunc(m.Rows, func(row int) bool { return code(v.column, row) == v.code })
	if at < 0 {
		return v.String()
	}
	return v.column.Spelling(m.Rows[at])
}

// onScale reports whether the column has values between those that occur.
func (in *Input) onScale() bool { return in.Kind == table.Number || in.Kind == table.Date }

// Values lists each value that occurs, in the formula's order. It is shared, and must not be changed.
func (in *Input) Values() []Value {
	values, _ := in.ordered()
	return values
}

// Levels spells the [Input.Values].
func (in *Input) Levels() []string { return spelt(in.Values()) }

// Discrete reports whether a column acts as categories: it is text, names groups, has two values, or the formula refuses others.
func (m *Model) Discrete(in *Input) bool {
	return !in.onScale() || len(in.Distinct) <= 2 || in.OnlySeen()
}

func (m *Model) takesOnlySeen(in *Input) bool {
	if m.OnlyGroups(in.Name) || len(in.Distinct) < 2 {
		return m.OnlyGroups(in.Name)
	}
	between := in.At(in.Distinct[0] + (in.Distinct[1]-in.Distinct[0])/math.Pi)
	return !m.accepts(overwritten(m.Table, m.Inputs, m.Rows[:1], []Value{between}))
}

// value reads a typed value of a column. A number may also be "mean" or "median".
func (m *Model) value(in *Input, typed string) (Value, error) {
	typed = strings.TrimSpace(typed)
	x, ok := math.NaN(), false
	switch {
	case in.Kind == table.Text:
		x = float64(in.Level(typed))
	case in.Kind == table.Number && typed == "mean":
		x, ok = stat.Mean(in.Sorted, nil), true
	case in.Kind == table.Number && typed == "median":
		x, ok = special.Quantile(in.Sorted, 0.5), true
	case in.Kind == table.Number:
		x, ok = table.ParseNumber(typed)
	default:
		c, err := table.Single(in.Name, typed, in.Kind == table.Date).Like(in.Column)
		if err == nil && c.Kind == in.Kind {
			x, ok = c.Numbers[0], true
		}
	}
	_, seen := slices.BinarySearch(in.Distinct, x)
	switch {
	case seen:
	case !in.onScale() || in.OnlySeen():
		return Value{}, unknown("the fitted "+in.Name, "level", typed, in.Levels())
	case !ok || !special.IsFinite(x):
		return Value{}, fmt.Errorf("%s is a %s such as %s, and %.60q is not one", in.Name, in.Kind, in.Typical(), typed)
	}
	return in.At(x), nil
}

// outside says that values lie beyond those that were fitted, or returns "".
func (in *Input) outside(lo, hi float64) string {
	least, most := in.Distinct[0], in.Distinct[len(in.Distinct)-1]
	if !in.onScale() || lo >= least && hi <= most {
		return ""
	}
	beyond := hi
	if hi <= most {
		beyond = lo
	}
	const digits = 6
	short := func(x float64) float64 { return significant(x, max(digits, 1+int(math.Log10(max(math.Abs(x), 1))))) }
	if in.Kind == table.Number && (short(beyond) < short(least) || short(beyond) > short(most)) { // unless that would hide the gap
		beyond, least, most = short(beyond), short(least), short(most)
	}
	return fmt.Sprintf("%s = %s lies outside the fitted rows, in which it runs from %s to %s. The answer extrapolates the model.", in.Name, in.At(beyond), in.At(least), in.At(most))
}

// overwritten returns some rows of the named columns that a table has, with the values set in every row.
func overwritten(t *table.Table, names []string, rows []int, values []Value) *table.Table {
	out := &table.Table{Rows: len(rows)}
	for _, name := range names {
		set := slices.ContainsFunc(values, func(v Value) bool { return v.Column() == name })
		if t.Column(name) != nil && !set {
			out.Columns = append(out.Columns, t.Column(name).Subset(rows))
		}
	}
	for _, v := range values {
		out.Columns = append(out.Columns, v.repeated(len(rows)))
	}
	return out
}
