package formula

import (
	"cmp"
	"slices"

	"github.com/mixwell/mixwell/internal/model/table"
)

// Simulated is one response for the fitted rows.
type Simulated struct {
	Values *table.Column
	// Censored and CensoredUpper are the arguments of cens(x, y2), if the formula has those or Surv().
	Censored, CensoredUpper []float64
}

// replacement is a part of a formula's left side, and the column that takes its place.
type replacement struct {
	part   *expr
	column table.Column
	// isResponse means that other formulas read the new values, if they use the column.
	isResponse bool
}

func (q *equation) replacements(s Simulated, trials []float64) []replacement {
	response, survival := replacement{q.response, *s.Values, true}, q.survival()
	beside := func(part *expr, x []float64) replacement { return replacement{part: part, column: *numbers(x)} }
	others := []replacement{beside(q.indicator(), s.Censored), beside(q.addition("cens", "y2"), s.CensoredUpper)}
	switch {
	case q.response.isCall("cbind"):
		failures := slices.Clone(trials)
		for i, successes := range s.Values.Numbers {
			failures[i] -= successes
		}
		response.part, others = q.response.args[0], append(others, beside(q.response.args[1], failures))
	case survival.stop != nil:
		events := mapNumbers(s.Censored, func(code float64) float64 { return truth(code == 0) })
		response.part, others = survival.stop, append(others, beside(survival.event, events))
	case s.Values.Kind == table.Text && q.response.kind == callExpr && q.response.args[0].kind == nameExpr:
		response.part = q.response.args[0] // the call, such as factor, goes on to order the labels
	}
	return slices.DeleteFunc(append([]replacement{response}, others...), func(r replacement) bool { return r.part == nil })
}

// namesBeside lists the names that the formula uses outside the replaced parts.
func (f *Formula) namesBeside(replaced []replacement) (needed []string) {
	var walk func(e *expr)
	walk = func(e *expr) {
		switch {
		case slices.ContainsFunc(replaced, func(r replacement) bool { return r.part == e }):
		case e.kind == nameExpr:
			needed = append(needed, e.text)
		default:
			for _, arg := range e.args {
				walk(arg)
			}
		}
	}
	for _, q := range f.equations {
		for _, e := range q.left() {
			walk(e)
		}
		for _, s := range q.sides {
			walk(s.terms)
		}
	}
	return needed
}

// WithResponses returns the fitted rows with other responses, and the formula that reads them. A computed
// response such as log(y) becomes a column of that name, since its values need not come from any y.
// cases means that the rows repeat as often as their weights say, so that each now has the weight 1.
func (d *Design) WithResponses(responses []Simulated, cases bool) (t *table.Table, text string) {
	var replaced []replacement
	for i, model := range d.models {
		replaced = append(replaced, model.replacements(responses[i], d.Responses[i].Trials)...)
		if weights := model.addition("weights", "x"); cases && weights != nil {
			replaced = append(replaced, replacement{part: weights, column: *numbers(slices.Repeat([]float64{1}, len(d.Rows)))})
		}
	}
	needed := d.formula.namesBeside(replaced)
	t, text = d.fitted.Subset(d.Rows), d.Text()
	var columns []*table.Column
	for i := range replaced {
		part, c := replaced[i].part, &replaced[i].column
		c.Name = part.plain()
		if !replaced[i].isResponse && slices.Contains(needed, c.Name) {
			c.Name += "_simulated"
		}
		if !slices.ContainsFunc(columns, func(other *table.Column) bool { return other.Name == c.Name }) {
			columns = append(columns, c)
		}
		t.Columns = slices.DeleteFunc(t.Columns, func(old *table.Column) bool {
			return old.Name == c.Name || slices.Contains(part.names(nil), old.Name) && !slices.Contains(needed, old.Name)
		})
	}
	t.Columns = append(columns, t.Columns...)
	slices.SortFunc(replaced, func(a, b replacement) int { return cmp.Compare(b.part.span.Start, a.part.span.Start) })
	for _, r := range slices.CompactFunc(replaced, func(a, b replacement) bool { return a.part == b.part }) { // mvbind() shares its additions
		text = text[:r.part.span.Start] + QuoteName(r.column.Name) + text[r.part.span.End:]
	}
	return t, text
}

// Refill returns the frame of the fitted rows after the columns of some responses, by position, have
// changed. It is for simulating a response from others that it [Design.Uses].
func (d *Design) Refill(responses map[int]*table.Column) (frame *Frame, err error) {
	defer catch(&err)
	t := d.Table().Subset(d.Rows)
	for i, values := range responses {
		response, _ := d.models[i].responseParts()
		if response.kind != nameExpr {
			refuse(response, "%s is computed from a column that another formula uses, so the two cannot be simulated together; add it to the table as a column", response)
		}
		column := *values
		column.Name = response.text
		t.Columns[slices.Index(t.Names(), response.text)] = &column
	}
	frame = d.frame(d.evaluator(t))
	if len(frame.Dropped) > 0 {
		refuse(d.models[0].response, "a simulated response leaves a predictor without a value")
	}
	frame.Rows = d.Rows
	return frame, nil
}
