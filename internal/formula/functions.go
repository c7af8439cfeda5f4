package formula

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/diag"
	"github.com/mixwell/mixwell/internal/source"
	"github.com/mixwell/mixwell/internal/table"
)

// function is something that a formula can call.
type function struct {
	// parameters are separated by spaces. Those that end in "?" are optional;
	// "..." takes any number of arguments, which apply reads from the call.
	parameters string
	apply      func(ev *evaluator, call *expr, args arguments) value
}

var functions map[string]function

func init() {
	identity := function{"x", func(ev *evaluator, _ *expr, args arguments) value { return ev.eval(args["x"]) }}
	factor := function{"x levels? labels? ordered?", (*evaluator).factor}
	functions = map[string]function{
		"I": identity, "offset": identity,
		"sqrt": elementwise(math.Sqrt), "exp": elementwise(math.Exp), "expm1": elementwise(math.Expm1), "abs": elementwise(math.Abs),
		"log2": elementwise(math.Log2), "log10": elementwise(math.Log10), "log1p": elementwise(math.Log1p),
		"sin": elementwise(math.Sin), "cos": elementwise(math.Cos), "tan": elementwise(math.Tan),
		"asin": elementwise(math.Asin), "acos": elementwise(math.Acos), "atan": elementwise(math.Atan),
		"sinh": elementwise(math.Sinh), "cosh": elementwise(math.Cosh), "tanh": elementwise(math.Tanh),
		"asinh": elementwise(math.Asinh), "atanh": elementwise(math.Atanh),
		"floor": elementwise(math.Floor), "ceiling": elementwise(math.Ceil),
		"sign":   elementwise(func(x float64) float64 { return math.Copysign(asLogical(x), x) }),
		"qlogis": elementwise(func(p float64) float64 { return math.Log(p / (1 - p)) }),
		"plogis": elementwise(func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }),
		"log":    {"x base?", (*evaluator).log},
		"round":  {"x digits?", (*evaluator).round},
		"pmin":   pairwise(math.Min), "pmax": pairwise(math.Max),
		"mean":     statistic(func(x []float64) float64 { return stat.Mean(x, nil) }),
		"sd":       statistic(func(x []float64) float64 { return stat.StdDev(x, nil) }),
		"var":      statistic(func(x []float64) float64 { return stat.Variance(x, nil) }),
		"median":   statistic(func(x []float64) float64 { return quantiles(x, []float64{0.5})[0] }),
		"IQR":      statistic(func(x []float64) float64 { q := quantiles(x, []float64{0.25, 0.75}); return q[1] - q[0] }),
		"min":      statistic(floats.Min),
		"max":      statistic(floats.Max),
		"sum":      statistic(floats.Sum),
		"quantile": {"x probs? na.rm?", (*evaluator).quantile},
		"c":        {"...", (*evaluator).concatenate},
		"cbind":    {"...", (*evaluator).bindColumns},
		"ifelse":   {"test yes no", (*evaluator).ifElse},
		"is.na":    {"x", (*evaluator).isMissing},
		"factor":   factor, "as.factor": factor, "ordered": factor, "as.ordered": factor, "as.character": factor,
		"as.numeric": {"x", (*evaluator).asNumeric}, "as.integer": {"x", (*evaluator).asNumeric},
		"as.Date":     {"x", (*evaluator).asDate},
		"relevel":     {"x ref", (*evaluator).relevel},
		"interaction": {"...", (*evaluator).interaction},
		"cut":         {"x breaks labels? include.lowest? right?", (*evaluator).cut},
		"scale":       {"x center? scale?", (*evaluator).scale},
		"poly":        {"x degree? raw?", (*evaluator).poly},
		"ns":          {"x df? knots? intercept? Boundary.knots?", (*evaluator).naturalSpline},
		"bs":          {"x df? knots? degree? intercept? Boundary.knots?", (*evaluator).basisSpline},
	}
}

// Functions lists the functions that a formula can call.
func Functions() []string {
	return slices.Concat(slices.Sorted(maps.Keys(functions)), []string{"ar"}, slices.Sorted(maps.Keys(additionParameters)))
}

func (ev *evaluator) call(e *expr) value {
	f, ok := functions[e.function()]
	if !ok && slices.Contains(Functions(), e.text) {
		panic(source.Errorf(e.span, "%s() cannot stand here", e.text).WithHint("write y | cens(lower = 0) + weights(w) ~ x, or y ~ x + ar(1)"))
	}
	if !ok {
		panic(source.Errorf(e.span, "formulas have no function %q", e.text).
			WithHint("the functions are %s", strings.Join(Functions(), ", ")).Suggest(e.text, Functions()))
	}
	if f.parameters != "..." {
		return f.apply(ev, e, match(e, f.parameters))
	}
	if len(e.args) == 0 {
		refuse(e, "%s needs arguments", e)
	}
	return f.apply(ev, e, nil)
}

func (ev *evaluator) apply(e *expr, f func(float64) float64) value {
	v := ev.numeric(e)
	return vector(numbers(mapNumbers(v.columns[0].Numbers, f)), v.constant)
}

func elementwise(f func(float64) float64) function {
	return function{"x", func(ev *evaluator, _ *expr, args arguments) value { return ev.apply(args["x"], f) }}
}

func pairwise(f func(x, y float64) float64) function {
	return function{"...", func(ev *evaluator, call *expr, _ arguments) value {
		result := ev.numeric(call.args[0])
		for _, arg := range call.args[1:] {
			result = zip(call, table.Number, result, ev.numeric(arg), f)
		}
		return result
	}}
}

// present returns the observed values of e, of which there must be some.
func (ev *evaluator) present(e *expr) []float64 {
	x := observed(ev.numeric(e).columns[0].Numbers)
	if len(x) == 0 {
		refuse(e, "%s has no values", e)
	}
	return x
}

// statistic summarises the fitted rows, without their missing values, also when it is asked about new rows.
func statistic(f func([]float64) float64) function {
	return function{"x na.rm?", func(ev *evaluator, call *expr, args arguments) value {
		return learn(ev, call.String(), func() value { return scalar(table.Number, f(ev.present(args["x"]))) })
	}}
}

func (ev *evaluator) quantile(call *expr, args arguments) value {
	probabilities := []float64{0, 0.25, 0.5, 0.75, 1}
	if args["probs"] != nil {
		probabilities = ev.list(args["probs"])
	}
	if floats.Min(probabilities) < 0 || floats.Max(probabilities) > 1 {
		refuse(args["probs"], "probabilities lie between 0 and 1")
	}
	return learn(ev, call.String(), func() value { return vector(numbers(quantiles(ev.present(args["x"]), probabilities)), true) })
}

// quantiles sorts x and interpolates as R does by default.
func quantiles(x, probabilities []float64) []float64 {
	slices.Sort(x)
	return mapNumbers(probabilities, func(p float64) float64 { return diag.Quantile(x, p) })
}

func (ev *evaluator) log(_ *expr, args arguments) value {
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

func (ev *evaluator) concatenate(call *expr, _ arguments) value {
	joined := numbers(nil)
	var labels []string
	for _, arg := range call.args {
		labels = append(labels, ev.labels(arg)...)
		c := ev.vector(arg).columns[0]
		if joined.Numbers = append(joined.Numbers, c.Numbers...); c.Kind == table.Text {
			joined.Kind = table.Text
		}
	}
	if joined.Kind == table.Text {
		joined = textColumn(labels)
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
	if a.Kind == b.Kind {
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

// asNumeric gives the numbers of a factor's levels, as in R, but reads text from as.character.
func (ev *evaluator) asNumeric(call *expr, args arguments) value {
	v := ev.vector(args["x"])
	c := v.columns[0]
	if c.Kind == table.Text && !args["x"].isCall("as.character") {
		c = numbers(c.Positions(1))
	}
	if c = c.AsNumber(); call.isCall("as.integer") {
		c = numbers(mapNumbers(c.Numbers, math.Trunc))
	}
	return vector(c, v.constant)
}

// asDate counts the days from 1970 to dates written as 2024-01-31. Numbers are day numbers already.
func (ev *evaluator) asDate(_ *expr, args arguments) value {
	const secondsPerDay = 86400
	v := ev.vector(args["x"])
	c := v.columns[0]
	if c.Kind != table.Text {
		return v
	}
	days, plain := c.Positions(0), strings.NewReplacer("/", "-", "T", " ")
	for row := range days {
		if c.Missing(row) {
			continue
		}
		day, _, _ := strings.Cut(plain.Replace(c.Cell(row)), " ") // R too ignores the time of day
		date, err := time.Parse("2006-1-2", day)
		if err != nil {
			refuse(args["x"], "row %d holds %q, which is not a date written as 2024-01-31", row+1, c.Cell(row))
		}
		days[row] = float64(date.Unix() / secondsPerDay)
	}
	return vector(numbers(days), v.constant)
}

func (ev *evaluator) scale(call *expr, args arguments) value {
	moments := learn(ev, call.String(), func() [2]float64 {
		x := ev.present(args["x"])
		center := ev.scaleSetting(args["center"], 0, stat.Mean(x, nil))
		floats.AddConst(-center, x)
		spread := ev.scaleSetting(args["scale"], 1, floats.Norm(x, 2)/math.Sqrt(max(1, float64(len(x)-1))))
		if spread == 0 {
			refuse(args["x"], "%s is constant, so it cannot be scaled", args["x"])
		}
		return [2]float64{center, spread}
	})
	return ev.apply(args["x"], func(x float64) float64 { return (x - moments[0]) / moments[1] })
}

// scaleSetting reads an argument of scale, which is TRUE, FALSE or a number.
func (ev *evaluator) scaleSetting(e *expr, ifFalse, ifTrue float64) float64 {
	switch {
	case e != nil && ev.numeric(e).columns[0].Kind == table.Number:
		return ev.number(e, 0)
	case ev.flag(e, true):
		return ifTrue
	}
	return ifFalse
}
