package formula

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/model/table"
)

var arithmetic = map[string]func(x, y float64) float64{
	"+":   func(x, y float64) float64 { return x + y },
	"-":   func(x, y float64) float64 { return x - y },
	"*":   func(x, y float64) float64 { return x * y },
	"/":   func(x, y float64) float64 { return x / y },
	"^":   math.Pow,
	"%%":  modulo,
	"%/%": func(x, y float64) float64 { return math.Round((x - modulo(x, y)) / y) },
}

// modulo takes the sign of y, as in R.
func modulo(x, y float64) float64 {
	r := math.Mod(x, y)
	if r != 0 && (r < 0) != (y < 0) {
		return r + y
	}
	return r
}

var comparisons = map[string]func(x, y float64) bool{
	"==": func(x, y float64) bool { return x == y },
	"!=": func(x, y float64) bool { return x != y },
	"<":  func(x, y float64) bool { return x < y },
	">":  func(x, y float64) bool { return x > y },
	"<=": func(x, y float64) bool { return x <= y },
	">=": func(x, y float64) bool { return x >= y },
}

func (ev *evaluator) operate(e *expr) value {
	if len(e.args) == 1 {
		kind, f := table.Number, func(x float64) float64 { return arithmetic[e.text](0, x) }
		if e.text == "!" {
			kind, f = table.Logical, func(x float64) float64 { return 1 - asLogical(x) }
		}
		v := ev.numeric(e.args[0])
		return vector(&table.Column{Kind: kind, Numbers: mapNumbers(v.columns[0].Numbers, f)}, v.constant)
	}
	left, right := e.args[0], e.args[1]
	if f, ok := arithmetic[e.text]; ok {
		a, b := ev.numeric(left), ev.numeric(right)
		return zip(e, arithmeticKind(e.text, a, b), a, b, f)
	}
	switch e.text {
	case "~":
		refuse(e, "a formula cannot stand here")
	case ":":
		return ev.sequence(e)
	case "%in%":
		return ev.isAmong(left, right)
	case "&", "&&", "|", "||":
		// One side can settle the answer although the other is missing.
		decisive := truth(e.text[0] == '|')
		return zip(e, table.Logical, ev.numeric(left), ev.numeric(right), func(x, y float64) float64 {
			x, y = asLogical(x), asLogical(y)
			if x == decisive || y == decisive {
				return decisive
			}
			return math.Max(x, y)
		})
	}
	return ev.compare(e)
}

func asLogical(x float64) float64 {
	if math.IsNaN(x) {
		return x
	}
	return truth(x != 0)
}

// isAmong is x %in% set, which is never missing.
func (ev *evaluator) isAmong(x, set *expr) value {
	v, wanted := ev.vector(x), ev.constant(set)
	c := v.columns[0]
	ev.requireExact(set, wanted)
	switch {
	case c.Kind == table.Date:
		c, wanted = numbers(c.Numbers), numbers(asDates(set, wanted).Numbers)
	case c.Kind != table.Text && wanted.Kind != table.Text && !ev.released:
		c, wanted = numbers(c.Numbers), numbers(wanted.Numbers)
	default:
		c = c.AsText()
		wanted = textColumn(ev.levelsMeant(c, set))
	}
	known, takesMissing := c.AsText().WithLevels(cells(wanted)), hasMissing(ev.constant(set)) && !ev.released
	found := make([]float64, known.Len())
	for i := range found {
		found[i] = truth(!known.Missing(i) || takesMissing && c.Missing(i))
	}
	return vector(&table.Column{Kind: table.Logical, Numbers: found}, v.constant)
}

func hasMissing(c *table.Column) bool {
	return slices.Contains(c.Codes, -1) || slices.ContainsFunc(c.Numbers, math.IsNaN)
}

// requireExact refuses to match on numbers that are too long to be told from their neighbours, such as ids.
func (ev *evaluator) requireExact(e *expr, c *table.Column) {
	if !ev.released && slices.ContainsFunc(c.Numbers, func(x float64) bool { return math.Abs(x) >= 1e15 && !math.IsInf(x, 0) }) {
		refuse(e, "a number of 16 digits or more cannot be matched exactly; put it in quotes")
	}
}

func (ev *evaluator) compare(e *expr) value {
	left, right := e.args[0], e.args[1]
	a, b := ev.vector(left), ev.vector(right)
	x, y, forEquality := a.columns[0], b.columns[0], e.text == "==" || e.text == "!="
	if forEquality && a.constant && !b.constant {
		left, right, a, b, x, y = right, left, b, a, y, x
	}
	if forEquality && b.constant {
		ev.requireExact(right, y)
	}
	switch {
	case x.Kind == table.Date || y.Kind == table.Date:
		x, y = asDates(left, x), asDates(right, y)
	case x.Kind != table.Text && y.Kind != table.Text:
	case !forEquality:
		requireNumeric(left, a)
		requireNumeric(right, b)
	default:
		x, y = x.AsText(), y.AsText()
		if b.constant && !hasMissing(y) {
			y = textColumn(ev.levelsMeant(x, right))
		}
		x, y = numbers(x.Positions(1)), numbers(withLevelsFirst(y, x.Levels).Positions(1))
	}
	a, b = vector(x, a.constant), vector(y, b.constant)
	holds := comparisons[e.text]
	return zip(e, table.Logical, a, b, func(x, y float64) float64 {
		if math.IsNaN(x) || math.IsNaN(y) {
			return math.NaN()
		}
		return truth(holds(x, y))
	})
}

func (ev *evaluator) sequence(e *expr) value {
	const longest = 10_000
	from, to := ev.number(e.args[0], 0), ev.number(e.args[1], 0)
	steps := math.Abs(to - from)
	if math.IsNaN(steps) || steps >= longest {
		refuse(e, "%s has more than %d values", e, longest)
	}
	x := make([]float64, int(steps)+1)
	for i := range x {
		x[i] = from + math.Copysign(float64(i), to-from)
	}
	return vector(numbers(x), true)
}

// observed returns the values that are not missing.
func observed(x []float64) []float64 { return slices.DeleteFunc(slices.Clone(x), math.IsNaN) }
