package formula

import (
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/table"
)

// function is something that a formula can call.
type function struct {
	// signature is as [match] takes it, or empty if the arguments may have any names.
	signature string
	apply     func(ev *evaluator, call *expr, args arguments) value
}

var functions map[string]function

func init() {
	identity := func(parameter string) function {
		return function{parameter, func(ev *evaluator, _ *expr, args arguments) value { return ev.eval(args[parameter]) }}
	}
	functions = map[string]function{
		"I": identity("x"), "offset": identity("object"),
		"sqrt": elementwise(math.Sqrt), "exp": elementwise(math.Exp), "expm1": elementwise(math.Expm1), "abs": elementwise(math.Abs),
		"log2": elementwise(math.Log2), "log10": elementwise(log10), "log1p": elementwise(math.Log1p),
		"sin": elementwise(math.Sin), "cos": elementwise(math.Cos), "tan": elementwise(math.Tan),
		"asin": elementwise(math.Asin), "acos": elementwise(math.Acos), "atan": elementwise(math.Atan),
		"sinh": elementwise(math.Sinh), "cosh": elementwise(math.Cosh), "tanh": elementwise(math.Tanh),
		"asinh": elementwise(math.Asinh), "atanh": elementwise(math.Atanh),
		"floor": elementwise(math.Floor), "ceiling": elementwise(math.Ceil),
		"sign":     elementwise(func(x float64) float64 { return math.Copysign(asLogical(x), x) }),
		"qlogis":   elementwiseIn("p", func(p float64) float64 { return math.Log(p / (1 - p)) }),
		"plogis":   elementwiseIn("q", func(q float64) float64 { return 1 / (1 + math.Exp(-q)) }),
		"log":      {"x base?", (*evaluator).log},
		"round":    {"x digits?", (*evaluator).round},
		"pmin":     pairwise(math.Min),
		"pmax":     pairwise(math.Max),
		"min":      reduction(floats.Min),
		"max":      reduction(floats.Max),
		"sum":      reduction(floats.Sum),
		"mean":     statistic("x trim? na.rm?", (*evaluator).mean),
		"median":   statistic("x na.rm?", (*evaluator).median),
		"quantile": statistic("x probs? na.rm? names? type?", (*evaluator).quantile),
		"sd":       statistic("x na.rm?", (*evaluator).standardDeviation),
		"var":      statistic("x y? na.rm? use!", (*evaluator).variance),
		"IQR":      statistic("x na.rm? type?", (*evaluator).interquartileRange),
		"c":        {"", (*evaluator).concatenate},
		"cbind":    {"", (*evaluator).bindColumns},
		"ifelse":   {"test yes no", (*evaluator).ifElse},
		"is.na":    {"x", (*evaluator).isMissing},

		"factor":       {"x levels? labels? exclude? ordered? nmax!", (*evaluator).factor},
		"ordered":      {"x levels? labels? exclude? nmax!", (*evaluator).factor},
		"as.factor":    {"x", (*evaluator).factor},
		"as.ordered":   {"x", (*evaluator).factor},
		"as.character": {"x", (*evaluator).asCharacter},
		"as.numeric":   {"x", (*evaluator).asNumeric},
		"as.integer":   {"x", (*evaluator).asNumeric},
		"as.Date":      {"x format? tryFormats! optional! origin? tz!", (*evaluator).asDate},
		"relevel":      {"x ref", (*evaluator).relevel},
		"interaction":  {"... drop? sep? lex.order?", (*evaluator).interaction},
		"cut":          {"x breaks labels? include.lowest? right? dig.lab? ordered_result?", (*evaluator).cut},
		"scale":        {"x center? scale?", (*evaluator).scale},
		"poly":         {"x degree? ; coefs! raw? simple!", (*evaluator).poly},
		"ns":           {"x df? knots? intercept? Boundary.knots?", (*evaluator).naturalSpline},
		"bs":           {"x df? knots? degree? intercept? Boundary.knots?", (*evaluator).basisSpline},
	}
}

// Functions lists the functions that a formula can call.
func Functions() []string {
	return slices.Concat(slices.Sorted(maps.Keys(functions)), []string{"ar", "s", "mo", "bf", "mvbind", "Surv", "set_rescor"}, slices.Sorted(maps.Keys(additionParameters)))
}

func (ev *evaluator) call(e *expr) value {
	f, ok := functions[e.function()]
	if earlier, differs := releasedFunctions[e.function()]; differs && ev.released {
		f = earlier
	}
	if !ok && slices.Contains(Functions(), e.text) {
		panic(source.Errorf(e.span, "%s() cannot stand here", e.text).WithHint("write y | cens(lower = 0) + weights(w) ~ x, or add it as a term of its own: y ~ x + s(z) + mo(k) + ar(1)"))
	}
	if !ok {
		refuseForeign(e)
		panic(source.Errorf(e.span, "formulas have no function %q", e.text).
			WithHint("the functions are %s", strings.Join(Functions(), ", ")).Suggest(e.text, Functions()))
	}
	if f.signature != "" {
		return f.apply(ev, e, match(e, f.signature))
	}
	if len(e.args) == 0 {
		refuse(e, "%s needs arguments", e)
	}
	for _, arg := range e.args {
		if slices.Contains([]string{"recursive", "use.names", "deparse.level"}, arg.label) { // R's options, which would pass for values
			refuse(arg, "%s() has no place for this argument", e.text)
		}
	}
	return f.apply(ev, e, nil)
}

func (ev *evaluator) apply(e *expr, f func(float64) float64) value {
	v := ev.numeric(e)
	return vector(numbers(mapNumbers(v.columns[0].Numbers, f)), v.constant)
}

func elementwise(f func(float64) float64) function { return elementwiseIn("x", f) }

func elementwiseIn(parameter string, f func(float64) float64) function {
	return function{parameter, func(ev *evaluator, _ *expr, args arguments) value { return ev.apply(args[parameter], f) }}
}

func pairwise(f func(x, y float64) float64) function {
	return function{"... na.rm?", func(ev *evaluator, call *expr, args arguments) value {
		skipsMissing, operands := ev.flag(args["na.rm"], false), args[dots].args
		result := ev.numeric(operands[0])
		for _, arg := range operands[1:] {
			result = zip(call, measureKind(result), result, ev.numeric(arg), func(x, y float64) float64 {
				switch {
				case !math.IsNaN(x) && !math.IsNaN(y):
					return f(x, y)
				case !skipsMissing:
					return math.NaN()
				case math.IsNaN(x):
					return y
				}
				return x
			})
		}
		return result
	}}
}

// log10 is exact at the powers of ten, where Go's is not: floor(log10(1000)) must be 3.
func log10(x float64) float64 {
	y := math.Log10(x)
	if whole := math.Round(y); math.Abs(whole) < 308 && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

func (ev *evaluator) log(_ *expr, args arguments) value {
	switch ev.number(args["base"], math.E) { // as in R, so that the powers of these bases are exact
	case 2:
		return ev.apply(args["x"], math.Log2)
	case 10:
		return ev.apply(args["x"], log10)
	}
	return ev.logByRatio(args)
}

func (ev *evaluator) logByRatio(args arguments) value {
	divisor := math.Log(ev.number(args["base"], math.E))
	return ev.apply(args["x"], func(x float64) float64 { return math.Log(x) / divisor })
}

func (ev *evaluator) round(_ *expr, args arguments) value {
	unit := math.Pow(10, math.Round(ev.number(args["digits"], 0)))
	return ev.apply(args["x"], func(x float64) float64 {
		// R takes the nearer of the two candidates as doubles, and the even one in a tie.
		down, up := math.Floor(x*unit), math.Ceil(x*unit)
		below, above := x-down/unit, up/unit-x
		if below < above || below == above && math.Mod(down, 2) == 0 {
			return down / unit
		}
		return up / unit
	})
}

// concatenate gives text if any part is text. Otherwise the first part sets the type, as in R.
func (ev *evaluator) concatenate(call *expr, _ arguments) value {
	joined := &table.Column{Kind: measureKind(ev.vector(call.args[0]))}
	var labels []string
	var missing []bool
	for _, arg := range call.args {
		c := ev.vector(arg).columns[0]
		labels, joined.Numbers = append(labels, cells(c)...), append(joined.Numbers, c.Numbers...)
		for i := range c.Len() {
			missing = append(missing, c.Missing(i))
		}
		if c.Kind == table.Text {
			joined.Kind = table.Text
		}
	}
	if joined.Kind == table.Text {
		joined = textColumn(labels)
		for i := range missing {
			if missing[i] {
				joined.Codes[i] = -1
			}
		}
	}
	return vector(joined, true)
}

func (ev *evaluator) bindColumns(call *expr, _ arguments) value {
	var v value
	for _, arg := range call.args {
		suffix := arg.label
		if suffix == "" && arg.kind == nameExpr {
			suffix = arg.text
		}
		v.columns, v.suffixes = append(v.columns, numbers(ev.perRow(arg))), append(v.suffixes, suffix)
	}
	return v
}

// perRow evaluates a number for each row from a column or a single constant.
func (ev *evaluator) perRow(e *expr) []float64 {
	v := ev.numeric(e)
	if v.constant {
		return slices.Repeat([]float64{ev.number(e, 0)}, ev.data.Rows)
	}
	return v.columns[0].Numbers
}

func (ev *evaluator) ifElse(call *expr, args arguments) value {
	test, yes, no := ev.numeric(args["test"]), ev.vector(args["yes"]), ev.vector(args["no"])
	n, constant := commonLength(call, test, yes, no)
	chosen, a, b := stretch(test.columns[0], n), stretch(yes.columns[0], n), stretch(no.columns[0], n)
	if a.Kind == table.Text || b.Kind == table.Text {
		a = a.AsText()
		b = withLevelsFirst(b.AsText(), a.Levels)
		out := &table.Column{Kind: table.Text, Levels: b.Levels, Codes: choose(chosen.Numbers, a.Codes, b.Codes, -1)}
		return vector(out.WithLevels(table.SortLevels(out.Levels)), constant)
	}
	out := numbers(choose(chosen.Numbers, a.Numbers, b.Numbers, math.NaN()))
	if a.Kind == b.Kind && a.Kind == table.Logical { // as in R, dates become their day numbers
		out.Kind = a.Kind
	}
	return vector(out, constant)
}

func choose[T any](test []float64, yes, no []T, missing T) []T {
	out := slices.Clone(yes)
	for i, t := range test {
		if math.IsNaN(t) {
			out[i] = missing
		} else if t == 0 {
			out[i] = no[i]
		}
	}
	return out
}

func (ev *evaluator) isMissing(_ *expr, args arguments) value {
	v := ev.vector(args["x"])
	out := make([]float64, v.columns[0].Len())
	for i := range out {
		out[i] = truth(v.columns[0].Missing(i))
	}
	return vector(&table.Column{Kind: table.Logical, Numbers: out}, v.constant)
}

// asNumeric gives the codes of a factor, as in R. A column of the table is no factor, so its text is read as numbers.
func (ev *evaluator) asNumeric(call *expr, args arguments) value {
	x := args["x"]
	v := ev.vector(x)
	c := v.columns[0]
	switch {
	case v.factor:
		known := learn(ev, "codes of "+x.String(), func() int { return len(c.Levels) })
		if row := slices.IndexFunc(c.Codes, func(code int32) bool { return int(code) >= known }); row >= 0 {
			refuse(x, "row %d of the new rows has the level %q, which has no number among the fitted levels", ev.data.Line(row), c.Cell(row))
		}
		c = numbers(c.Positions(1))
	case c.Kind == table.Text:
		text := c
		c = text.AsNumber()
		if !ev.isNew() && len(observed(c.Numbers)) == 0 {
			panic(source.Errorf(x.span, "%s is text (%s), which is not numbers", x, table.Quote(text.Levels)).
				WithHint("to number its levels, give their order: %s(factor(%s, levels = %s))", call.text, x, spellLevels(text.Levels)))
		}
	}
	if call.isCall("as.integer") {
		return vector(numbers(mapNumbers(c.Numbers, math.Trunc)), v.constant)
	}
	return vector(numbers(c.Numbers), v.constant)
}
