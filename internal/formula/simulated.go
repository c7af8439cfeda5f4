package formula

import (
	"slices"

	"github.com/mixwell/mixwell/internal/table"
)

// WithResponse returns the fitted rows with another response, and the formula
// that reads it. A computed response such as log(y) becomes a column of that name,
// since its values need not come from any y.
func (d *Design) WithResponse(response *table.Column) (t *table.Table, text string) {
	f := d.formula
	parts, columns := []*expr{f.response}, []table.Column{*response}
	switch {
	case f.response.isCall("cbind"):
		failures := table.Column{Kind: table.Number, Numbers: slices.Clone(d.Trials)}
		for i, successes := range response.Numbers {
			failures.Numbers[i] -= successes
		}
		parts, columns = f.response.args, append(columns, failures)
	case response.Kind == table.Text && f.response.kind == callExpr && f.response.args[0].kind == nameExpr:
		parts = f.response.args[:1] // the call, such as factor, goes on to order the labels
	}

	needed := f.mean.names(nil)
	for _, e := range f.additions {
		needed = e.names(needed)
	}
	if f.sigma != nil {
		needed = f.sigma.names(needed)
	}
	t, text = d.fitted.Subset(d.Rows), d.Text()
	for i, part := range slices.Backward(parts) {
		if columns[i].Name = part.String(); part.kind == nameExpr {
			columns[i].Name = part.text
		}
		text = text[:part.span.Start] + QuoteName(columns[i].Name) + text[part.span.End:]
		t.Columns = slices.DeleteFunc(t.Columns, func(c *table.Column) bool {
			return c.Name == columns[i].Name || slices.Contains(part.names(nil), c.Name) && !slices.Contains(needed, c.Name)
		})
	}
	for i := range columns {
		t.Columns = slices.Insert(t.Columns, i, &columns[i])
	}
	return t, text
}
