package formula

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
)

// Curve is a non-linear mean, as bf(…, nl = TRUE) gives it.
type Curve struct {
	// Code is a Stan expression. In it {1} stands for the response's second part, and {#0} for the first covariate.
	Code string
	// Covariates holds the largest pieces of the expression that use no parameter.
	Covariates *Matrix
}

// curveFunction is how Stan spells a function of a curve's parameters.
type curveFunction struct {
	name  string
	arity int
}

// curveFunctions has Stan's names, which are those that brms takes, and R's.
var curveFunctions = func() map[string]curveFunction {
	all := map[string]curveFunction{
		"plogis": {"inv_logit", 1}, "qlogis": {"logit", 1}, "pnorm": {"Phi", 1}, "qnorm": {"inv_Phi", 1}, "fabs": {"abs", 1},
		"gamma": {"tgamma", 1}, "pmin": {"fmin", 2}, "pmax": {"fmax", 2}, "I": {"", 1},
	}
	const unary = "exp expm1 exp2 log log1p log1m log2 log10 sqrt cbrt square inv abs step sin cos tan asin acos atan sinh cosh tanh asinh " +
		"logit inv_logit inv_cloglog log_inv_logit log1p_exp log1m_exp Phi Phi_approx inv_Phi erf erfc tgamma lgamma"
	for arity, names := range []string{1: unary, 2: "pow fmin fmax fdim hypot atan2 log_sum_exp log_diff_exp"} {
		for name := range strings.FieldsSeq(names) {
			all[name] = curveFunction{name, arity}
		}
	}
	return all
}()

type curveTerm struct {
	*evaluator
	parameters []string
	code       string
	covariates []*expr
}

func newCurve(ev *evaluator, q *equation) *curveTerm {
	c := &curveTerm{evaluator: ev, parameters: []string{""}}
	for _, s := range q.sides[1:] {
		c.parameters = append(c.parameters, s.name)
	}
	e := q.sides[0].terms
	if c.isData(e) {
		panic(source.Errorf(e.span, "this curve has no parameter").WithHint("give each one a formula: bf(y ~ top * x / (half + x), top ~ 1, half ~ 1, nl = TRUE)"))
	}
	for _, name := range e.names(nil) {
		isParameter, isColumn := slices.Contains(c.parameters, name), ev.fitted.Column(name) != nil
		_, isConstant := constants[name]
		if !isParameter && !isColumn && !isConstant {
			panic(source.Errorf(e.span, "%s is neither a column nor a parameter of the curve", name).
				WithHint("if it is a parameter, add %s ~ 1", QuoteName(name)).Suggest(name, slices.Concat(c.parameters[1:], ev.fitted.Names())))
		}
	}
	c.code = c.translate(e)
	return c
}

// isData reports whether e can be computed from the table, as any term can.
func (c *curveTerm) isData(e *expr) bool {
	_, isOrdinary := functions[e.function()]
	_, isStan := curveFunctions[e.function()]
	if e.kind == nameExpr && slices.Contains(c.parameters, e.text) || e.kind == callExpr && isStan && !isOrdinary {
		return false
	}
	return !slices.ContainsFunc(e.args, func(arg *expr) bool { return !c.isData(arg) })
}

func (c *curveTerm) translate(e *expr) string {
	if c.isData(e) {
		return c.covariate(e.withoutBrackets())
	}
	args := make([]string, len(e.args))
	for i, arg := range e.args {
		if arg.label != "" {
			refuse(arg, "in a curve, give the arguments of %s() without names", e.text)
		}
		args[i] = c.translate(arg)
	}
	_, compares := comparisons[e.text]
	switch {
	case e.kind == nameExpr:
		return fmt.Sprintf("{%d}", slices.Index(c.parameters, e.text))
	case e.kind == bracketExpr:
		return "(" + args[0] + ")"
	case e.isCall("ifelse") && len(args) == 3:
		return fmt.Sprintf("((%s) != 0 ? %s : %s)", args[0], args[1], args[2])
	case e.kind == callExpr:
		return c.function(e) + "(" + strings.Join(args, ", ") + ")"
	case len(args) == 1 && e.text != "!":
		return "(" + e.text + args[0] + ")"
	case compares: // in Stan that is an integer, which would not divide as R's do
		return "(" + strings.Join(args, " "+e.text+" ") + " ? 1.0 : 0.0)"
	case !slices.Contains([]string{"+", "-", "*", "/", "^"}, e.text):
		panic(source.Errorf(e.span, "a curve cannot apply %s to its parameters", e.text).WithHint("put group terms in a parameter's own formula: top ~ 1 + (1 | g)"))
	}
	return strings.Join(args, " "+e.text+" ")
}

func (c *curveTerm) function(e *expr) string {
	f, known := curveFunctions[e.function()]
	if !known {
		names := slices.Sorted(maps.Keys(curveFunctions))
		panic(source.Errorf(e.span, "a curve cannot apply %s() to its parameters", e.text).WithHint("it has ifelse, %s", strings.Join(names, ", ")).Suggest(e.text, names))
	}
	if len(e.args) != f.arity {
		refuse(e, "in a curve, %s() takes %d of these arguments", e.text, f.arity)
	}
	return f.name
}

func (c *curveTerm) covariate(e *expr) string {
	if len(e.names(nil)) == 0 {
		x := c.number(e, 0)
		if math.IsInf(x, 0) {
			refuse(e, "%s is not finite", e)
		}
		text := strconv.FormatFloat(x, 'g', -1, 64)
		if !strings.ContainsAny(text, ".e") { // Stan would divide integers as such
			text += ".0"
		}
		if x < 0 {
			return "(" + text + ")"
		}
		return text
	}
	place := slices.IndexFunc(c.covariates, func(other *expr) bool { return other.String() == e.String() })
	if place < 0 {
		place, c.covariates = len(c.covariates), append(c.covariates, e)
	}
	return fmt.Sprintf("{#%d}", place)
}

func (f *framer) curve(c *curveTerm) *Curve {
	covariates := &Matrix{}
	for _, e := range c.covariates {
		covariates.Names, covariates.Columns = append(covariates.Names, e.plain()), append(covariates.Columns, f.keptNumbers(e))
	}
	return &Curve{Code: c.code, Covariates: covariates}
}
