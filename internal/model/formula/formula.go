// Package formula turns the model formulas of R and brms, with a table, into model
// matrices, column for column as R does, for the fitted rows and for new ones.
package formula

import (
	"cmp"
	"slices"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/table"
)

// Formula is a parsed model: "y | additions ~ terms; sigma ~ terms", or brms's "bf(…) + bf(…)".
type Formula struct {
	text      string
	equations []*equation
	// rescor is the argument of set_rescor(), or nil.
	rescor   *bool
	released bool
}

// equation is all that a formula says of one response.
type equation struct {
	response *expr
	name     string
	// additions are the calls after the response's bar, such as cens(lower = 0).
	additions map[string]*expr
	// sides has the right side of the mean first, and then those of other parameters.
	sides []side
	fixed map[string]float64
	// nonlinear means that the mean is an expression in parameters, and not a sum of terms.
	nonlinear bool
	family    Family
}

// side is the right side of the formula for one parameter.
type side struct {
	name  string
	terms *expr
}

// Mean is the name of the parameter that a response's own formula is for.
const Mean = "mu"

const maxResponses = 20

// Parse reads a formula. Its errors are of type *source.Error.
func Parse(text string) (f *Formula, err error) {
	defer catch(&err)
	list, err := parseList("formula", text)
	if err != nil {
		return nil, err
	}
	parsed := &Formula{text: text}
	var last []*equation
	for _, e := range list {
		last = parsed.add(e, last)
	}
	return parsed, nil
}

// add takes an item, or several that "+" joins, and returns the responses that it is about. last are those of what came before it.
func (f *Formula) add(e *expr, last []*equation) []*equation {
	e = e.withoutBrackets()
	switch {
	case e.isBinary("+"):
		last = f.add(e.args[0], last)
		known := len(f.equations)
		f.add(e.args[1], last)
		return slices.Concat(last, f.equations[known:])
	case e.isBinary("~") && last == nil:
		return f.addResponses(e)
	case e.isBinary("~"):
		addSides(last, e)
	case e.isCall("bf") || e.isCall("brmsformula"):
		if len(e.args) == 0 || !e.args[0].isBinary("~") {
			refuse(e, "%s() starts with the formula of its response, as in bf(y ~ x)", e.text)
		}
		last = f.addResponses(e.args[0])
		addOptions(last, e.args[1:])
	case e.isCall("mvbf") || e.isCall("mvbrmsformula"):
		last = nil
		for _, arg := range e.args {
			if arg.label == "rescor" {
				f.rescor = new(constantEvaluator().flag(arg, true))
			} else {
				last = append(last, f.add(arg, nil)...)
			}
		}
	case last == nil:
		panic(needsTilde(e))
	case e.isCall("set_rescor"):
		f.rescor = new(constantEvaluator().flag(match(e, "rescor?")["rescor"], true))
	case e.isCall("lf") && len(last) > 1:
		panic(source.Errorf(e.span, "lf() follows several responses").WithHint("put its formulas in the bf() of their response, as in bf(y ~ x, sigma ~ z)"))
	case e.isCall("lf"):
		addOptions(last, e.args)
	case e.kind == callExpr || e.kind == nameExpr:
		setFamily(last, e)
	default:
		panic(needsTilde(e))
	}
	return last
}

// addResponses reads "y | additions ~ terms", where y may be mvbind(y, z).
func (f *Formula) addResponses(e *expr) (added []*equation) {
	left := e.args[0]
	var additions []*expr
	for left.isBinary("|") {
		additions = append(left.args[1].summands(), additions...)
		left = left.args[0]
	}
	responses := []*expr{left}
	if left.isCall("mvbind") {
		responses = match(left, dots)[dots].args
	}
	for _, response := range responses {
		if slices.ContainsFunc(f.equations, func(q *equation) bool { return q.response.String() == response.String() }) {
			refuse(response, "%s is the response of two formulas", response)
		}
		if len(f.equations) == maxResponses {
			refuse(response, "a model can have up to %d responses", maxResponses)
		}
		q := &equation{response: response, additions: map[string]*expr{}, sides: []side{{Mean, e.args[1]}}, fixed: map[string]float64{}}
		for _, addition := range additions {
			q.add(addition)
		}
		q.name = cmp.Or(q.survival().stop, response).plain()
		f.equations, added = append(f.equations, q), append(added, q)
	}
	return added
}

// addOptions reads the later arguments of bf().
func addOptions(equations []*equation, args []*expr) {
	for _, arg := range args {
		switch {
		case arg.isBinary("~") && arg.label == "":
			addSides(equations, arg)
		case arg.label == "family":
			setFamily(equations, arg)
		case arg.label == "center" && !constantEvaluator().flag(arg, true): // a prior for the intercept is not centred unless it says so
			continue
		case arg.label == "" || slices.Contains([]string{"flist", "autocor", "loop", "center", "cmc", "sparse", "decomp", "unused", "resp", "dpar"}, arg.label):
			panic(source.Errorf(arg.span, "bf() has no place for this argument").WithHint("it takes formulas such as sigma ~ x, fixed values such as nu = 4, nl and family"))
		}
		for _, q := range equations {
			switch arg.label {
			case "", "family":
			case "nl":
				q.nonlinear = constantEvaluator().flag(arg, false)
			default:
				q.requireNew(arg.label, arg)
				q.fixed[arg.label] = constantEvaluator().number(arg, 0)
			}
		}
	}
}

// addSides reads "sigma ~ terms", or "a + b ~ terms" for several parameters.
func addSides(equations []*equation, e *expr) {
	for _, name := range e.args[0].summands() {
		if name.kind != nameExpr {
			panic(source.Errorf(name.span, "a formula after the first is for a parameter, such as sigma").WithHint("for several responses, write bf(y ~ x) + bf(z ~ x)"))
		}
		for _, q := range equations {
			q.requireNew(name.text, name)
			q.sides = append(q.sides, side{name.text, e.args[1]})
		}
	}
}

func (q *equation) requireNew(parameter string, at *expr) {
	_, isFixed := q.fixed[parameter]
	if isFixed || slices.ContainsFunc(q.sides, func(s side) bool { return s.name == parameter }) {
		refuse(at, "%s is given twice", parameter)
	}
}

// constantEvaluator evaluates expressions that use no table.
func constantEvaluator() *evaluator {
	empty := &table.Table{}
	return &evaluator{data: empty, fitted: empty, learned: map[string]any{}}
}

// Numbers evaluates a list of constants such as "0, log(2) / 3".
func Numbers(text string) (values []float64, err error) {
	defer catch(&err)
	list, err := parseList("list", "c("+text+")")
	if err != nil {
		return nil, err
	}
	return constantEvaluator().list(list[0]), nil
}

// Arguments evaluates the constants in a call such as "horseshoe(1, par_ratio = 0.1)", by the names of
// its parameters. Those are given in R's order, each with "?" after it if it is optional.
func Arguments(call, parameters string) (values map[string]float64, err error) {
	defer catch(&err)
	list, err := parseList("call", call)
	if err != nil {
		return nil, err
	}
	if len(list) > 1 || list[0].kind != callExpr {
		refuse(list[len(list)-1], "write one name, with its arguments in brackets")
	}
	values = map[string]float64{}
	for name, arg := range match(list[0], parameters) {
		values[name] = constantEvaluator().number(arg, 0)
	}
	return values, nil
}
