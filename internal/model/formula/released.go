package formula

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/internal/model/table"
)

// ParseReleased reads the formula of a fit in stored format 1, which must go on giving the model that was fitted.
// There the unnamed arguments of cens() were bounds, weights multiplied rows, and some functions differed from R's.
func ParseReleased(text string) (f *Formula, err error) {
	defer catch(&err)
	f, err = Parse(text)
	if err != nil {
		return nil, err
	}
	f.released = true
	additions := f.equations[0].additions
	for _, name := range []string{"cens", "trunc"} {
		if call := additions[name]; call != nil {
			for parameter, arg := range match(call, "lower? upper? lb? ub?") {
				arg.label = parameter
			}
		}
	}
	if call := additions["weights"]; call != nil {
		call.args = append(call.args, &expr{kind: numberExpr, label: "scale", span: call.span})
	}
	return f, nil
}

// releasedFunctions holds the functions whose meaning in stored format 1 differs from today's.
var releasedFunctions map[string]function

func init() {
	factor := function{"x levels? labels? ordered?", (*evaluator).factor}
	ofFirst := func(compute func(*evaluator, arguments) *table.Column) function {
		return function{"x na.rm?", func(ev *evaluator, call *expr, args arguments) value {
			return statistic("", compute).apply(ev, call, arguments{"x": args["x"]})
		}}
	}
	reduced := func(f func([]float64) float64) function {
		return ofFirst(func(ev *evaluator, args arguments) *table.Column { return numbers([]float64{f(ev.present(args["x"]))}) })
	}
	ofAll := func(f function) function {
		return function{"", func(ev *evaluator, call *expr, _ arguments) value { return f.apply(ev, call, arguments{dots: call}) }}
	}
	codes := function{"x", func(ev *evaluator, call *expr, args arguments) value {
		if c := ev.vector(args["x"]).columns[0]; c.Kind == table.Text && !args["x"].isCall("as.character") {
			return vector(numbers(c.Positions(1)), false)
		}
		return ev.asNumeric(call, args)
	}}
	releasedFunctions = map[string]function{
		"pmin": ofAll(pairwise(math.Min)), "pmax": ofAll(pairwise(math.Max)),
		"min": reduced(floats.Min), "max": reduced(floats.Max), "sum": reduced(floats.Sum),
		"mean": ofFirst((*evaluator).mean), "median": ofFirst((*evaluator).median), "IQR": ofFirst((*evaluator).interquartileRange),
		"sd": ofFirst((*evaluator).standardDeviation), "var": ofFirst((*evaluator).variance),
		"factor": factor, "as.factor": factor, "ordered": factor, "as.ordered": factor,
		"as.numeric": codes, "as.integer": codes,
		"interaction": {"", func(ev *evaluator, call *expr, _ arguments) value {
			factors := slices.DeleteFunc(slices.Clone(call.args), func(arg *expr) bool { return arg.label == "drop" })
			return ev.interaction(call, arguments{dots: {args: factors}})
		}},
		"poly":    {"x degree? raw?", (*evaluator).poly},
		"log10":   elementwise(math.Log10),
		"log":     {"x base?", func(ev *evaluator, _ *expr, args arguments) value { return ev.logByRatio(args) }},
		"as.Date": {"x", (*evaluator).releasedDate},
	}
}

// releasedDate gives plain day numbers, and ignores a time of day with its offset.
func (ev *evaluator) releasedDate(_ *expr, args arguments) value {
	v := ev.vector(args["x"])
	c := v.columns[0]
	if c.Kind != table.Text {
		return v
	}
	days := &table.Column{Kind: table.Text, Codes: c.Codes}
	for _, level := range c.Levels {
		day, _, _ := strings.Cut(strings.Replace(level, "T", " ", 1), " ")
		days.Levels = append(days.Levels, day)
	}
	return vector(numbers(constantDates(args["x"], days, string(table.YearFirst)).Numbers), v.constant)
}
