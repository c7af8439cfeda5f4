package formula

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/internal/base/budget"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/table"
)

// InterceptName is the name of the intercept's column.
const InterceptName = "(Intercept)"

// maxColumns bounds the width of a model matrix; table.MaxCells bounds its size.
const maxColumns = 10_000

func (f *framer) matrix(s *termSet) *Matrix {
	m := &Matrix{Intercept: s.intercept}
	if s.intercept {
		m.Names, m.Columns = []string{InterceptName}, [][]float64{slices.Repeat([]float64{1}, len(f.rows))}
	}
	// Without an intercept, the first factor takes its place by keeping every level.
	needsFullFactor := !s.intercept
	for i, t := range s.terms {
		var product, multipliers *Matrix
		var latent []LatentFactor
		hasLatent := slices.ContainsFunc(table.Pick(s.variables, t), isLatent)
		for _, v := range s.inLatentOrder(t) {
			e, estimated := s.variables[v], false
			var coded *Matrix
			if isLatent(e) {
				var l LatentFactor
				l, estimated = f.latentFactor(e)
				coded = &Matrix{Names: []string{l.Name}, Columns: [][]float64{l.Values}}
				if estimated {
					latent = append(latent, l)
				}
			} else {
				takesIntercept := needsFullFactor && !isMeasured(f.variable(e))
				coded, needsFullFactor = f.code(e, takesIntercept || !s.hasMargin(i, v)), needsFullFactor && !takesIntercept
			}
			product = f.multiply(e, product, coded)
			if hasLatent && !estimated {
				multipliers = f.multiply(e, multipliers, coded)
			}
		}
		m.addLatent(latent, multipliers)
		m.Names, m.Columns = append(m.Names, product.Names...), append(m.Columns, product.Columns...)
		f.reserve(s.variables[t[0]], len(m.Names), 0)
	}
	for _, e := range s.offsets {
		if m.Offset == nil {
			m.Offset = make([]float64, len(f.rows))
		}
		floats.Add(m.Offset, f.keptNumbers(e))
	}
	return m
}

// isMeasured reports whether v enters a model as it is, and not as categories. A date is a number of days.
func isMeasured(v value) bool {
	return v.columns[0].Kind == table.Number || v.columns[0].Kind == table.Date
}

// reserve refuses a matrix that is too wide, and charges for columns about to be made.
func (f *framer) reserve(e *expr, width, made int) {
	f.cells += float64(made) * float64(len(f.rows))
	if width > maxColumns || f.cells > table.MaxCells {
		panic(source.Errorf(e.span, "with %s the model matrix passes the limit of %d columns or %d cells", e, maxColumns, table.MaxCells).
			WithHint("leave out columns that only name the rows; a factor with many levels is better as a group term, (1 | g)"))
	}
	if err := budget.Reserve(8 * made * len(f.rows)); err != nil {
		refuse(e, "%v", err)
	}
}

// multiply crosses the columns of a and b, with those of a changing fastest.
func (f *framer) multiply(e *expr, a, b *Matrix) *Matrix {
	if a == nil {
		return b
	}
	width := len(a.Names) * len(b.Names)
	f.reserve(e, width, width)
	out := &Matrix{}
	for j, right := range b.Columns {
		for i, left := range a.Columns {
			out.Names = append(out.Names, a.Names[i]+":"+b.Names[j])
			out.Columns = append(out.Columns, floats.MulTo(make([]float64, len(left)), left, right))
		}
	}
	return out
}

// code returns the columns of one variable: a factor's contrasts or, if full, one column per level.
func (f *framer) code(e *expr, full bool) *Matrix {
	v, name, m := f.variable(e), e.String(), &Matrix{}
	if v.constant {
		refuse(e, "%s is the same in every row, so it cannot be a predictor", e)
	}
	if isMeasured(v) {
		for j, c := range v.columns {
			m.Names = append(m.Names, name)
			if len(v.columns) > 1 {
				m.Names[j] += v.suffixes[j]
			}
			m.Columns = append(m.Columns, f.kept(c).Numbers)
		}
		return m
	}
	c := f.factorOf(e)
	f.reserve(e, len(c.Levels), len(c.Levels))
	suffixes, contrasts := contrastsOf(e, c.Levels, full, v.ordered)
	for j, suffix := range suffixes {
		column := make([]float64, len(c.Codes))
		for row, code := range c.Codes {
			column[row] = contrasts(j, int(code))
		}
		m.Names, m.Columns = append(m.Names, name+suffix), append(m.Columns, column)
	}
	return m
}

// factorOf returns the kept rows of a text or logical variable, with exactly the fitted levels.
func (f *framer) factorOf(e *expr) *table.Column {
	c := f.kept(f.variable(e).columns[0])
	if c.Kind == table.Logical {
		return c.AsText()
	}
	c, fitted := f.withFittedLevels(e.String(), c)
	if fitted < 2 {
		panic(source.Errorf(e.span, "%s has only the level %q in the complete rows, so it has no effect to estimate", e, c.Levels[0]).
			WithHint("leave it out of the formula"))
	}
	if len(c.Levels) > fitted {
		row := f.line(slices.Index(c.Codes, int32(fitted)))
		err := source.Errorf(e.span, "row %d of the new rows has the level %q of %s, which the fitted rows do not have", row, c.Levels[fitted], e)
		if near, ok := source.Nearest(c.Levels[fitted], c.Levels[:fitted]); ok {
			panic(err.WithHint("did you mean %q? The fitted levels are %s", near, table.Quote(c.Levels[:fitted])))
		}
		panic(err.WithHint("the fitted levels are %s", table.Quote(c.Levels[:fitted])))
	}
	return c
}

// contrastsOf returns the suffixes of a factor's columns and each column's value at each level:
// treatment contrasts, or polynomial ones for an ordered factor.
func contrastsOf(e *expr, levels []string, full, ordered bool) ([]string, func(column, level int) float64) {
	if full || !ordered {
		skip := int(truth(!full))
		return levels[skip:], func(column, level int) float64 { return truth(column+skip == level) }
	}
	if len(levels) > maxDegree {
		refuse(e, "an ordered factor can have up to %d levels, and this has %d", maxDegree, len(levels))
	}
	scores := floats.Span(make([]float64, len(levels)), 1, float64(len(levels)))
	columns := orthogonalPolynomials(scores, len(levels)-1).at(scores)
	suffixes := []string{".L", ".Q", ".C"}
	for degree := 4; degree < len(levels); degree++ {
		suffixes = append(suffixes, fmt.Sprint("^", degree))
	}
	return suffixes[:len(columns)], func(column, level int) float64 { return columns[column][level] }
}
