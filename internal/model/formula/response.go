package formula

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/table"
)

// Response is one response of a frame, with all that its formulas say of it.
type Response struct {
	// Name is the response as the formula spells it; for Surv(), its time.
	Name string
	// Family is empty unless bf() gave it.
	Family Family
	// Values is nil for new rows that lack its columns. It may have missing values in new rows, or if
	// Imputed, which stands for mi(). For cbind(yes, no) it holds yes.
	Values  *table.Column
	Imputed bool
	// Ordered means that the order of a text response's levels is known, and not just the alphabet's.
	Ordered bool
	// Survival means that it is written with Surv().
	Survival bool
	// Trials, StandardErrors and Entry, the start of Surv(), are nil unless the formula has them and the table has their columns.
	Trials, StandardErrors, Entry []float64
	// KeepsSigma is the argument sigma of se().
	KeepsSigma            bool
	Censoring, Truncation Bounds
	// Censored holds the indicator of cens(x) or Surv(), as [NotCensored] or its like. It is nil if there is none, or if
	// new rows lack its columns. CensoredUpper holds y2, which is finite in the rows that are [IntervalCensored].
	Censored      []int8
	CensoredUpper []float64
	// Parts has the mean first.
	Parts []*Part
	// Fixed holds the parameters that bf() sets to a number.
	Fixed map[string]float64
}

// Bounds hold a limit for each row. A side without limits is nil.
type Bounds struct{ Lower, Upper []float64 }

// Any reports whether either side is limited.
func (b Bounds) Any() bool { return b.Lower != nil || b.Upper != nil }

// Subset returns the bounds of the rows at these positions.
func (b Bounds) Subset(rows []int) Bounds {
	return Bounds{table.Pick(b.Lower, rows), table.Pick(b.Upper, rows)}
}

func (r Response) subset(rows []int) *Response {
	for _, values := range []*[]float64{&r.Trials, &r.StandardErrors, &r.Entry, &r.CensoredUpper} {
		*values = table.Pick(*values, rows)
	}
	if r.Values != nil {
		r.Values = r.Values.Subset(rows)
	}
	r.Censoring, r.Truncation, r.Censored = r.Censoring.Subset(rows), r.Truncation.Subset(rows), table.Pick(r.Censored, rows)
	r.Parts = slices.Clone(r.Parts)
	for i, p := range r.Parts {
		r.Parts[i] = p.subset(rows)
	}
	return &r
}

// additionParameters lists what may follow a response, with brms's arguments first. lb and ub are its names for the bounds.
var additionParameters = map[string]string{
	"cens": "x? y2? ; lower? upper? lb? ub?", "trunc": "lower? upper? ; lb? ub?", "weights": "x scale?", "trials": "x",
	"se": "x sigma?", "mi": "sdy!",
}

func (q *equation) add(e *expr) {
	name := strings.TrimPrefix(e.function(), "resp_")
	_, known := additionParameters[name]
	if !known || e.kind != callExpr || len(e.args) == 0 && name != "mi" {
		refuseForeign(e)
		panic(source.Errorf(e.span, "%s cannot follow the response", e).
			WithHint("use cens(censored), trunc(upper = 10), weights(w), trials(n), se(s) or mi()").Suggest(e.text, slices.Collect(maps.Keys(additionParameters))))
	}
	if name == "mi" && len(e.args) > 0 {
		panic(source.Errorf(e.span, "mi() with a measurement error is not available").WithHint("for a response with known errors, write y | se(s, sigma = TRUE)"))
	}
	if q.additions[name] != nil {
		refuse(e, "%s() is given twice", name)
	}
	q.additions[name] = e
}

// addition returns an argument of cens(), trunc() or their like, or nil. It may go by several names.
func (q *equation) addition(name string, parameters ...string) (found *expr) {
	if q.additions[name] == nil {
		return nil
	}
	args := match(q.additions[name], additionParameters[name])
	for _, parameter := range parameters {
		if found != nil && args[parameter] != nil {
			refuse(args[parameter], "%s are the same argument; give one of them", strings.Join(parameters, " and "))
		}
		found = cmp.Or(found, args[parameter])
	}
	return found
}

// weights returns an argument of weights(), which belong to the row and so to all its responses.
func (f *Formula) weights(parameter string) *expr {
	first := f.equations[0]
	for _, q := range f.equations[1:] {
		a, b := first.additions["weights"], q.additions["weights"]
		if (a == nil) != (b == nil) || a != nil && a.String() != b.String() {
			refuse(cmp.Or(b, a), "weights belong to whole rows, so every response must have the same weights()")
		}
	}
	return first.addition("weights", parameter)
}

// responseParts returns the expressions of the response and of its trials. For
// cbind(yes, n - yes) the trials are n, which new rows can have without yes.
func (q *equation) responseParts() (response, trials *expr) {
	trials = q.addition("trials", "x")
	if q.response.isCall("Surv") {
		return q.survival().stop, trials
	}
	if !q.response.isCall("cbind") {
		return q.response, trials
	}
	if len(q.response.args) != 2 || trials != nil {
		refuse(q.response, "a response of counts is written cbind(yes, no) or yes | trials(n); several responses are mvbind(y, z)")
	}
	yes, no := q.response.args[0], q.response.args[1].withoutBrackets()
	if no.isBinary("-") && no.args[1].String() == yes.String() {
		return yes, no.args[0]
	}
	bracket := func(e *expr) *expr { return &expr{kind: bracketExpr, args: []*expr{e}, span: e.span} }
	return yes, &expr{kind: operatorExpr, text: "+", args: []*expr{bracket(yes), bracket(no)}, span: q.response.span}
}

// ResponseNames lists each [Response.Name].
func (f *Formula) ResponseNames() []string {
	return lists.Map(f.equations, func(q *equation) string { return q.name })
}

// requireResponse drops the fitted rows that lack the response or what describes it.
func (f *framer) requireResponse(q *equation) {
	response, trials := q.responseParts()
	if !f.isNew() {
		v := f.variable(response)
		switch {
		case v.constant || len(v.columns) > 1:
			refuse(response, "the response must be one column of the table, or computed from columns")
		case v.columns[0].Kind == table.Date:
			panic(source.Errorf(response.span, "the response %s is a date", response).WithHint(`model the days since some start, as in I(%s - as.Date("2024-01-01"))`, response))
		case q.additions["mi"] != nil:
			f.checks = append(f.checks, response)
		default:
			f.requireFinite(response)
		}
		s := q.survival()
		f.requireFinite(q.indicator(), s.start, s.event, q.addition("se", "x"))
	}
	f.requireFinite(f.ifAvailable(trials))
	for _, limit := range q.limits() {
		if limit != nil {
			f.require(limit, f.variable(limit))
		}
	}
}

func (f *framer) response(q *equation) *Response {
	values, trials := q.responseParts()
	s, limits := q.survival(), q.limits()
	r := &Response{
		Name: q.name, Family: q.family, Imputed: q.additions["mi"] != nil, Survival: s.stop != nil,
		Trials: f.keptNumbers(f.ifAvailable(trials)), StandardErrors: f.keptNumbers(f.ifAvailable(q.addition("se", "x"))),
		KeepsSigma: f.flag(q.addition("se", "sigma"), false), Fixed: q.fixed,
		Censoring: f.bounds(limits[0], limits[1]), Truncation: f.bounds(limits[2], limits[3]),
	}
	if f.available(values) {
		r.Values = f.kept(f.variable(values).columns[0])
		r.Ordered = f.released || r.Values.Kind != table.Text || hasKnownOrder(r.Values)
	}
	if f.available(q.indicator()) {
		r.Censored, r.CensoredUpper = f.censored(q.indicator(), f.ifAvailable(q.addition("cens", "y2")), r.Values)
	}
	if f.available(s.event) {
		r.Censored = f.events(s)
	}
	r.Entry = f.entry(s, r.Values)
	return r
}

// ResponseOrigin returns the single numeric column that the response is computed
// from, in the fitted rows, and the log of the response's absolute slope in it.
// That is the Jacobian which makes fits to y and to log(y) comparable.
func (d *Design) ResponseOrigin() (origin *table.Column, logSlope []float64, ok bool) {
	response, _ := d.models[0].responseParts()
	inputs := (&framer{evaluator: d.evaluator(d.fitted)}).inputs(response)
	if len(inputs) != 1 || inputs[0].Kind != table.Number || d.Responses[0].Values.Kind != table.Number || len(d.models) > 1 {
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
		logSlope[i] = math.Log(math.Abs((y1[i] - y0[i]) / (x1[i] - x0[i])))
		if math.IsNaN(logSlope[i]) || math.IsInf(logSlope[i], 0) {
			return nil, nil, false
		}
	}
	return origin, logSlope, true
}
