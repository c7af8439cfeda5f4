package formula

import (
	"cmp"
	"slices"

	"github.com/mixwell/mixwell/internal/model/table"
)

// Simulated is a response for the fitted rows.
type Simulated struct {
	Values *table.Column
	// Censored and CensoredUpper are the arguments of cens(x, y2), if the formula has those.
	Censored, CensoredUpper []float64
	// Cases means that the rows repeat as often as their weights say, so that each now has the weight 1.
	Cases bool
}

// replacement is a part of a formula's left side, and the column that takes its place.
type replacement struct {
	part   *expr
	column table.Column
}

// replacements lists the response first.
func (d *Design) replacements(s Simulated) []replacement {
	f := d.formula
	numbers := func(x []float64) table.Column { return table.Column{Kind: table.Number, Numbers: x} }
	all := []replacement{{f.response, *s.Values}}
	switch {
	case f.response.isCall("cbind"):
		failures := slices.Clone(d.Trials)
		for i, successes := range s.Values.Numbers {
			failures[i] -= successes
		}
		all = []replacement{{f.response.args[0], *s.Values}, {f.response.args[1], numbers(failures)}}
	case s.Values.Kind == table.Text && f.response.kind == callExpr && f.response.args[0].kind == nameExpr:
		all[0].part = f.response.args[0] // the call, such as factor, goes on to order the labels
	}
	if s.Censored != nil {
		all = append(all, replacement{f.indicator(), numbers(s.Censored)}, replacement{f.addition("cens", "y2"), numbers(s.CensoredUpper)})
	}
	if s.Cases {
		all = append(all, replacement{f.addition("weights", "x"), numbers(slices.Repeat([]float64{1}, len(d.Rows)))})
	}
	return slices.DeleteFunc(all, func(r replacement) bool { return r.part == nil })
}

// namesBeside lists the names that the formula uses outside the replaced parts.
func (f *Formula) namesBeside(replaced []replacement) []string {
	needed := f.mean.names(nil)
	for _, addition := range f.additions {
		for _, arg := range addition.args {
			if !slices.ContainsFunc(replaced, func(r replacement) bool { return r.part == arg }) {
				needed = arg.names(needed)
			}
		}
	}
	if f.sigma != nil {
		needed = f.sigma.names(needed)
	}
	return needed
}

// WithResponse returns the fitted rows with another response, and the formula
// that reads it. A computed response such as log(y) becomes a column of that name,
// since its values need not come from any y.
func (d *Design) WithResponse(s Simulated) (t *table.Table, text string) {
	replaced := d.replacements(s)
	needed := d.formula.namesBeside(replaced)
	t, text = d.fitted.Subset(d.Rows), d.Text()
	var columns []*table.Column
	for i := range replaced {
		part, c := replaced[i].part, &replaced[i].column
		c.Name = part.String()
		if part.kind == nameExpr {
			c.Name = part.text
		}
		if i > 0 && slices.Contains(needed, c.Name) {
			c.Name += "_simulated"
		}
		columns = append(columns, c)
		t.Columns = slices.DeleteFunc(t.Columns, func(old *table.Column) bool {
			return old.Name == c.Name || slices.Contains(part.names(nil), old.Name) && !slices.Contains(needed, old.Name)
		})
	}
	t.Columns = append(columns, t.Columns...)
	for _, r := range slices.SortedFunc(slices.Values(replaced), func(a, b replacement) int { return cmp.Compare(b.part.span.Start, a.part.span.Start) }) {
		text = text[:r.part.span.Start] + QuoteName(r.column.Name) + text[r.part.span.End:]
	}
	return t, text
}
