package formula

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/table"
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
		return zip(e, table.Number, ev.numeric(left), ev.numeric(right), f)
	}
	switch e.text {
	case ":":
		return ev.sequence(e)
	case "%in%":
		v := ev.vector(left)
		known := v.columns[0].AsText().WithLevels(ev.labels(right))
		found := make([]float64, known.Len())
		for i := range found {
			found[i] = truth(!known.Missing(i))
		}
		return vector(&table.Column{Kind: table.Logical, Numbers: found}, v.constant)
	case "&", "&&", "|", "||":
		// One side can settle the answer although the other is missing.
		decisive := truth(e.text[0] == '|')
		return zip(e, table.Logical, ev.numeric(left), ev.numeric(right), func(x, y float64) float64 {
			if x, y = asLogical(x), asLogical(y); x == decisive || y == decisive {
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

func (ev *evaluator) compare(e *expr) value {
	a, b := ev.vector(e.args[0]), ev.vector(e.args[1])
	if a.columns[0].Kind == table.Text || b.columns[0].Kind == table.Text {
		if e.text != "==" && e.text != "!=" {
			requireNumeric(e.args[0], a)
			requireNumeric(e.args[1], b)
		}
		x := a.columns[0].AsText()
		y := withLevelsFirst(b.columns[0].AsText(), x.Levels)
		a, b = vector(numbers(x.Positions(1)), a.constant), vector(numbers(y.Positions(1)), b.constant)
	}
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
