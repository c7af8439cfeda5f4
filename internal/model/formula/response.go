package formula

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/table"
)

// additionParameters lists what may follow a response, with brms's arguments first. lb and ub are its names for the bounds.
var additionParameters = map[string]string{
	"cens": "x? y2? ; lower? upper? lb? ub?", "trunc": "lower? upper? ; lb? ub?", "weights": "x scale?", "trials": "x",
}

func (f *Formula) addAdditions(e *expr) error {
	if e.isBinary("+") {
		if err := f.addAdditions(e.args[0]); err != nil {
			return err
		}
		return f.addAdditions(e.args[1])
	}
	if _, known := additionParameters[e.text]; !known || e.kind != callExpr || len(e.args) == 0 {
		return source.Errorf(e.span, "%s cannot follow the response", e).
			WithHint("use cens(lower = 0), trunc(upper = 10), weights(w) or trials(n)").Suggest(e.text, slices.Collect(maps.Keys(additionParameters)))
	}
	if f.additions[e.text] != nil {
		return source.Errorf(e.span, "%s() is given twice", e.text)
	}
	f.additions[e.text] = e
	return nil
}

// addition returns an argument of cens(), trunc(), weights() or trials(), or nil. It may go by several names.
func (f *Formula) addition(name string, parameters ...string) (found *expr) {
	if f.additions[name] == nil {
		return nil
	}
	args := match(f.additions[name], additionParameters[name])
	for _, parameter := range parameters {
		if found != nil && args[parameter] != nil {
			refuse(args[parameter], "%s are the same argument; give one of them", strings.Join(parameters, " and "))
		}
		found = cmp.Or(found, args[parameter])
	}
	return found
}

// limits returns the lower and upper bound of cens(), and then of trunc(). Those left out are nil.
func (f *Formula) limits() (limits []*expr) {
	for _, name := range []string{"cens", "trunc"} {
		limits = append(limits, f.addition(name, "lower", "lb"), f.addition(name, "upper", "ub"))
	}
	return limits
}

const censoringHint = "write cens(censored) for a column that is 1 where the true value is larger, or cens(lower = 0, upper = 12) for bounds"

// indicator returns the x of brms's cens(x, y2), or nil.
func (f *Formula) indicator() *expr {
	x, limits := f.addition("cens", "x"), f.limits()
	hasBounds := limits[0] != nil || limits[1] != nil
	if hasBounds && x != nil || x == nil && f.addition("cens", "y2") != nil {
		panic(source.Errorf(f.additions["cens"].span, "cens() takes either an indicator or named bounds").WithHint(censoringHint))
	}
	return x
}

// The codes of a censoring indicator, as in brms.
const (
	LeftCensored int8 = iota - 1
	NotCensored
	RightCensored
	IntervalCensored
)

// censoringWords are in the order of the codes. As in brms, their first letters are enough.
var censoringWords = []string{"left", "none", "right", "interval"}

// censored reads an indicator, and the upper ends of the intervals, in the rows that stay.
func (f *framer) censored(indicator, intervalEnd *expr, response *table.Column) (codes []int8, upper []float64) {
	if !slices.ContainsFunc(indicator.names(nil), func(name string) bool { return f.fitted.Column(name) != nil }) {
		panic(source.Errorf(indicator.span, "the first argument of cens() says which rows are censored, so it must be a column").WithHint(censoringHint))
	}
	c, upper := f.kept(f.variable(indicator).columns[0]), f.keptNumbers(intervalEnd)
	codes = make([]int8, c.Len())
	for i := range codes {
		if c.Missing(i) { // only in new rows
			continue
		}
		code, ok := censoringCode(c, i)
		if !ok {
			panic(source.Errorf(indicator.span, "%s is %s in row %d, but a censoring indicator is 0 or none, 1 or right, -1 or left, or 2 or interval",
				indicator, c.Cell(i), f.line(i)).WithHint(censoringHint))
		}
		codes[i] = code
		switch {
		case code != IntervalCensored || f.isNew():
		case upper == nil:
			panic(source.Errorf(indicator.span, "%s is %s in row %d, which means censored to an interval, but its upper end is not given", indicator, c.Cell(i), f.line(i)).
				WithHint("write cens(%[1]s, upper_end); if 1 means censored and 2 an event, write cens(%[1]s == 1)", indicator))
		case response.Kind == table.Number && !(response.Numbers[i] < upper[i] && upper[i] < math.Inf(1)):
			refuse(intervalEnd, "%s is %v in row %d, but an interval must end at a finite number above the response, %v", intervalEnd, upper[i], f.line(i), response.Numbers[i])
		}
	}
	return codes, upper
}

func censoringCode(c *table.Column, row int) (code int8, ok bool) {
	for i, word := range censoringWords {
		code = int8(i) + LeftCensored
		if c.Kind == table.Text && strings.HasPrefix(word, c.Cell(row)) || c.Cell(row) == table.FormatNumber(float64(code)) ||
			c.Kind == table.Logical && c.Numbers[row] == float64(code) {
			return code, true
		}
	}
	return 0, false
}

func (f *framer) bounds(lower, upper *expr) Bounds {
	b := Bounds{f.keptNumbers(lower), f.keptNumbers(upper)}
	for i := range min(len(b.Lower), len(b.Upper)) {
		if b.Lower[i] >= b.Upper[i] {
			refuse(lower, "the lower bound, %g, is not below the upper one, %g (row %d)", b.Lower[i], b.Upper[i], f.line(i))
		}
	}
	return b
}

// responseParts returns the expressions of the response and of its trials. For
// cbind(yes, n - yes) the trials are n, which new rows can have without yes.
func (f *Formula) responseParts() (response, trials *expr) {
	trials = f.addition("trials", "x")
	if !f.response.isCall("cbind") {
		return f.response, trials
	}
	if len(f.response.args) != 2 || trials != nil {
		refuse(f.response, "a response of counts is written cbind(yes, no) or yes | trials(n)")
	}
	yes, no := f.response.args[0], f.response.args[1].withoutBrackets()
	if no.isBinary("-") && no.args[1].String() == yes.String() {
		return yes, no.args[0]
	}
	bracket := func(e *expr) *expr { return &expr{kind: bracketExpr, args: []*expr{e}, span: e.span} }
	return yes, &expr{kind: operatorExpr, text: "+", args: []*expr{bracket(yes), bracket(no)}, span: f.response.span}
}

// ResponseOrigin returns the single numeric column that the response is computed
// from, in the fitted rows, and the log of the response's absolute slope in it.
// That is the Jacobian which makes fits to y and to log(y) comparable.
func (d *Design) ResponseOrigin() (origin *table.Column, logSlope []float64, ok bool) {
	response, _ := d.formula.responseParts()
	inputs := (&framer{evaluator: d.evaluator(d.fitted)}).inputs(response)
	if len(inputs) != 1 || inputs[0].Kind != table.Number || d.Response.Kind != table.Number {
		return nil, nil, false
	}
	origin, logSlope = inputs[0].Subset(d.Rows), make([]float64, len(d.Rows))
	if response.kind == nameExpr {
		return origin, logSlope, true
	}
	shifted := func(direction float64) (x, y []float64) {
		x = mapNumbers(origin.Numbers, func(v float64) float64 { return v + direction*1e-6*cmp.Or(math.Abs(v), 1) })
		moved := &table.Table{Rows: len(x), Columns: []*table.Column{{Name: origin.Name, Kind: table.Number, Numbers: x}}}
		return x, d.evaluator(moved).perRow(response)
	}
	x0, y0 := shifted(-1)
	x1, y1 := shifted(1)
	for i := range logSlope {
		if logSlope[i] = math.Log(math.Abs((y1[i] - y0[i]) / (x1[i] - x0[i]))); math.IsNaN(logSlope[i]) || math.IsInf(logSlope[i], 0) {
			return nil, nil, false
		}
	}
	return origin, logSlope, true
}
