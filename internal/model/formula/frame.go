package formula

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/model/table"
)

// framer builds one frame. It first looks at every variable, to learn which
// rows are complete, and then takes those rows.
type framer struct {
	*evaluator
	// lacking names, for each row that is to be dropped, a column that is missing there.
	lacking map[int]string
	// checks are the variables that must be finite in the rows that stay.
	checks []*expr
	rows   []int
	// cells counts the entries of the model matrices so far.
	cells float64
	// imputed gives the place of each response that has mi(), by its spelling.
	imputed map[string]int
}

// variable evaluates e once, for all rows.
func (f *framer) variable(e *expr) value {
	name := e.String()
	v, ok := f.values[name]
	if !ok {
		v = f.eval(e)
		if v.constant {
			v = vector(numbers(f.perRow(e)), true)
		}
		f.values[name] = v
	}
	return v
}

// inputs are the table's columns that e uses.
func (f *framer) inputs(e *expr) []*table.Column {
	var columns []*table.Column
	for _, name := range e.names(nil) {
		if c := f.data.Column(name); c != nil {
			columns = append(columns, c)
		}
	}
	return columns
}

// available reports whether the table has the columns of e. In the fitted table they are required.
func (f *framer) available(e *expr) bool {
	return e != nil && !slices.ContainsFunc(e.names(nil), func(name string) bool {
		return f.fitted.Column(name) != nil && f.data.Column(name) == nil
	})
}

// ifAvailable returns e, or nil if new rows lack its columns.
func (f *framer) ifAvailable(e *expr) *expr {
	if f.available(e) {
		return e
	}
	return nil
}

// require drops the rows in which e is missing. A NaN that arithmetic made is not missing: it is refused later.
func (f *framer) require(e *expr, v value) {
	inputs, saysNA := f.inputs(e), slices.Contains(e.names(nil), "NA")
	for _, c := range v.columns {
		for row := range f.data.Rows {
			if !c.Missing(row) || f.lacking[row] != "" {
				continue
			}
			if at := slices.IndexFunc(inputs, func(input *table.Column) bool { return input.Missing(row) }); at >= 0 {
				f.lacking[row] = inputs[at].Name
			} else if c.Kind == table.Text || saysNA || e.isCall("cut") {
				f.lacking[row] = e.String()
			}
		}
	}
}

func (f *framer) requireFinite(expressions ...*expr) {
	for _, e := range expressions {
		if e != nil {
			f.require(e, f.variable(e))
			f.checks = append(f.checks, e)
		}
	}
}

func (f *framer) requireTerms(s *termSet) {
	used := s.used()
	for _, e := range s.variables {
		switch {
		case e.isCall("mo"):
			f.requireFinite(monotonicArguments(e)["x"])
		case e.isCall("mi"): // its missing values are estimated
		case slices.Contains(used, e) || slices.Contains(s.offsets, e):
			f.requireFinite(e)
		case isSpecial(e) || f.isNew():
		case e.kind == nameExpr: // as in R, a column that "-" removes still drops its incomplete rows
			f.require(e, f.lookUp(e))
		default:
			f.require(e, f.variable(e))
		}
	}
}

func (f *framer) check(e *expr) {
	_, mayLack := f.imputed[e.String()]
	for _, c := range f.variable(e).columns {
		if c.Kind == table.Text {
			continue
		}
		for _, row := range f.rows {
			x := c.Numbers[row]
			if special.IsFinite(x) || mayLack && slices.ContainsFunc(f.inputs(e), func(input *table.Column) bool { return input.Missing(row) }) {
				continue
			}
			where := ""
			for _, input := range f.inputs(e) {
				where += fmt.Sprintf(", where %s is %s", input.Name, input.Spelling(row))
			}
			if e.kind == nameExpr {
				where = ""
			}
			panic(source.Errorf(e.span, "%s is %v in row %d%s", e, x, f.data.Line(row), where).
				WithHint("a model needs finite numbers; correct the row, or use a transformation that suits every value"))
		}
	}
}

// line is the number by which messages know the i-th row that stays.
func (f *framer) line(i int) int { return f.data.Line(f.rows[i]) }

// kept returns the rows of c that stay, without copying if that is all of them.
func (f *framer) kept(c *table.Column) *table.Column {
	if len(f.rows) == f.data.Rows {
		return c
	}
	return c.Subset(f.rows)
}

func (f *framer) keptNumbers(e *expr) []float64 {
	if e == nil {
		return nil
	}
	v := f.variable(e)
	requireNumeric(e, v)
	if len(v.columns) > 1 {
		refuse(e, "%s must be a single column", e)
	}
	return f.kept(v.columns[0]).Numbers
}

// withFittedLevels keeps the levels that occur in the fitted rows. It also returns their number.
func (f *framer) withFittedLevels(name string, c *table.Column) (*table.Column, int) {
	fitted := learn(f.evaluator, "fitted levels of "+name, c.Occurring)
	out := withLevelsFirst(c.WithLevels(c.Occurring()), fitted)
	out.Name = name
	return out, len(fitted)
}

func (d *Design) frame(ev *evaluator) *Frame {
	f := &framer{evaluator: ev, lacking: map[int]string{}, imputed: d.formula.imputed()}
	for _, model := range d.models {
		f.requireResponse(model.equation)
	}
	weights := f.ifAvailable(d.formula.weights("x"))
	if !f.isNew() {
		f.requireFinite(weights)
	}
	f.requireFinite(d.time)
	for _, p := range d.parts() {
		f.requirePart(p)
	}
	if d.series != nil {
		f.require(d.series, vector(f.categories(d.series), false))
	}

	frame := &Frame{}
	frame.Rows, frame.Dropped = f.selectRows(d.models[0].response)
	if scale := d.formula.weights("scale"); scale != nil {
		frame.ScaleWeights = new(f.flag(scale, false))
	}
	frame.Weights, frame.Time = f.keptNumbers(weights), f.keptNumbers(d.time)
	for _, model := range d.models {
		response := f.response(model.equation)
		for _, p := range model.parts {
			response.Parts = append(response.Parts, f.part(p))
		}
		frame.Responses = append(frame.Responses, response)
	}
	if d.series != nil {
		frame.Series, _ = f.withFittedLevels(d.series.String(), f.kept(f.categories(d.series)))
	}
	frame.Notes = f.notes(frame)
	return frame
}

func (f *framer) selectRows(response *expr) (rows []int, dropped []Drop) {
	f.rows = make([]int, 0, f.data.Rows-len(f.lacking))
	for row := range f.data.Rows {
		if column, lacks := f.lacking[row]; lacks {
			dropped = append(dropped, Drop{Row: row, Line: f.data.Line(row), Column: column})
		} else {
			f.rows = append(f.rows, row)
		}
	}
	if len(f.rows) == 0 {
		panic(source.Errorf(response.span, "no row is complete").WithHint("%s", strings.Join(DescribeDrops(dropped), " ")))
	}
	for _, e := range f.checks {
		f.check(e)
	}
	return f.rows, dropped
}
