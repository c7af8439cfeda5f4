package fitcore

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/source"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/table"
)

// IsTable reports whether a file's name is that of a table.
func IsTable(name string) bool {
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
	return slices.Contains([]string{".csv", ".tsv", ".xlsx", ".parquet"}, extension)
}

// tableFiller fills a program's data from a table.
type tableFiller struct {
	name  string
	table *table.Table
	set   data.Set
	notes []string
	// sizes and bounds are what the filled variables imply for the scalars that
	// are their sizes and upper bounds.
	sizes, bounds map[string][]int
}

// tableData fills the declared variables from the columns with their names. A
// matrix X takes the columns X1, X2, … (or X.1, X_1, X[1]). A scalar takes a
// constant column, or else is the size or the number of groups that it stands
// for in the other declarations. With no declarations, each numeric column is a
// variable.
func tableData(file File, declared []*syntax.Decl) (data.Set, []string, error) {
	t, err := table.Read(file.Name, file.Content)
	if err != nil {
		return nil, nil, err
	}
	f := &tableFiller{file.Name, t, data.Set{}, slices.Clip(t.Notes), map[string][]int{}, map[string][]int{}}
	for _, c := range t.Columns {
		if declared == nil && c.Kind != table.Text && c.Problem == "" {
			f.set[c.Name] = realsValue(c.Numbers, t.Rows)
		}
	}
	var problems source.Errors
	for _, scalars := range []bool{false, true} {
		for _, d := range declared {
			fill := f.fillArray
			if scalars {
				fill = f.fillScalar
			}
			if (len(sizesOf(d)) == 0) == scalars {
				if problem := fill(d); problem != nil {
					problems = append(problems, problem)
				}
			}
		}
		if len(problems) > 0 {
			break
		}
	}
	return f.set, f.notes, problems.Err()
}

func sizesOf(d *syntax.Decl) []syntax.Expr { return slices.Concat(d.Type.ArrayDims, d.Type.Sizes) }

func realsValue(reals []float64, dims ...int) data.Value {
	whole := !slices.ContainsFunc(reals, func(x float64) bool { return x != math.Trunc(x) || math.IsInf(x, 0) })
	return data.Value{Dims: dims, Reals: reals, Integer: whole}
}

func (f *tableFiller) fillArray(d *syntax.Decl) *source.Error {
	name, sizes := d.Symbol.Name, sizesOf(d)
	var columns []*table.Column
	switch len(sizes) {
	case 1:
		if c := f.table.Column(name); c != nil {
			columns = append(columns, c)
		}
	case 2:
		columns = f.numberedColumns(name)
	default:
		return source.Errorf(d.Symbol.Span, "%s has %d dimensions, so a table cannot fill it", name, len(sizes)).WithHint("give the data as Stan JSON")
	}
	if len(columns) == 0 && len(sizes) == 2 {
		return source.Errorf(d.Symbol.Span, "%s has no columns for %s", f.name, name).WithHint("name them %[1]s1, %[1]s2 and so on", name)
	}
	if len(columns) == 0 {
		return source.Errorf(d.Symbol.Span, "%s has no column %q", f.name, name).
			WithHint("it has %s", table.Quote(f.table.Names())).Suggest(name, f.table.Names())
	}
	reals := make([]float64, f.table.Rows*len(columns))
	for k, c := range columns {
		numbers, problem := f.numbers(d, c)
		if problem != nil {
			return problem
		}
		for row, x := range numbers {
			reals[row*len(columns)+k] = x
		}
	}
	value := realsValue(reals, []int{f.table.Rows, len(columns)}[:len(sizes)]...)
	f.set[name] = value
	for i, size := range sizes {
		imply(f.sizes, size, value.Dims[i])
	}
	if d.Type.Type.Kind == types.Int && value.Integer && len(reals) > 0 {
		imply(f.bounds, d.Type.Upper, int(slices.Max(reals)))
	}
	return nil
}

func imply(implied map[string][]int, expr syntax.Expr, n int) {
	if id, ok := expr.(*syntax.Ident); ok && !slices.Contains(implied[id.Name], n) {
		implied[id.Name] = append(implied[id.Name], n)
	}
}

func (f *tableFiller) numberedColumns(name string) (columns []*table.Column) {
	for _, form := range []string{"%s[%d]", "%s.%d", "%s_%d", "%s%d"} {
		for k := 1; f.table.Column(fmt.Sprintf(form, name, k)) != nil; k++ {
			columns = append(columns, f.table.Column(fmt.Sprintf(form, name, k)))
		}
		if len(columns) > 0 {
			break
		}
	}
	return columns
}

// numbers returns a column's values. Text becomes the numbers of its levels,
// where the declaration is that of a group index.
func (f *tableFiller) numbers(d *syntax.Decl, c *table.Column) ([]float64, *source.Error) {
	if c.Problem != "" {
		return nil, source.Errorf(d.Symbol.Span, "%s: %s", f.name, c.Problem)
	}
	for row := range c.Len() {
		if c.Missing(row) {
			return nil, source.Errorf(d.Symbol.Span, "%s has no value of %s in row %d", f.name, c.Name, row+1).
				WithHint("fill it in or remove the row, since Stan data cannot be missing")
		}
	}
	if c.Warning != "" {
		f.notes = append(f.notes, c.Warning)
	}
	if c.Kind != table.Text {
		return c.Numbers, nil
	}
	if _, indexed := d.Type.Upper.(*syntax.Ident); d.Type.Type.Kind != types.Int || !indexed {
		return nil, source.Errorf(d.Symbol.Span, "column %s of %s holds text, such as %q", c.Name, f.name, c.Levels[0]).
			WithHint("write it as numbers, or declare it as a group index: array[N] int<lower=1, upper=J> %s", c.Name)
	}
	f.notes = append(f.notes, fmt.Sprintf("The %d values of %s are numbered from 1 in this order: %s.", len(c.Levels), c.Name, table.Quote(c.Levels)))
	numbers := make([]float64, len(c.Codes))
	for row, code := range c.Codes {
		numbers[row] = float64(code + 1)
	}
	return numbers, nil
}

func (f *tableFiller) fillScalar(d *syntax.Decl) *source.Error {
	name := d.Symbol.Name
	c, sizes, bounds := f.table.Column(name), f.sizes[name], f.bounds[name]
	switch {
	case len(sizes) == 1:
		f.set[name] = data.Int(sizes[0])
	case len(sizes) > 1:
		return source.Errorf(d.Symbol.Span, "by the shape of %s, %s would be both %d and %d", f.name, name, sizes[0], sizes[1])
	case c != nil:
		numbers, problem := f.numbers(d, c)
		if problem != nil {
			return problem
		}
		if len(slices.Compact(slices.Clone(numbers))) != 1 {
			return source.Errorf(d.Symbol.Span, "%s is a single number, but its column in %s varies", name, f.name)
		}
		f.set[name] = realsValue(numbers[:1])
	case len(bounds) > 0:
		f.set[name] = data.Int(slices.Max(bounds))
		f.notes = append(f.notes, fmt.Sprintf("%s is taken to be %d, the largest value that it bounds.", name, slices.Max(bounds)))
	default:
		return source.Errorf(d.Symbol.Span, "%s does not say what %s is", f.name, name).
			WithHint("add a column %s with the same value in every row, or give the data as Stan JSON", name)
	}
	return nil
}
