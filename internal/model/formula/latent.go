package formula

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/table"
)

// Latent is a column of a model matrix that has mo(x) or mi(x) in it, whose values are partly estimated. The matrix
// has stand-ins for them, so that its coefficient is centred and scaled like any other.
type Latent struct {
	// Column is its place in the matrix, which has the product of Multiplier and each factor's Values.
	Column  int
	Factors []LatentFactor
	// Multiplier holds the rest of an interaction, or is nil.
	Multiplier []float64
}

// LatentFactor is one mo(x) or mi(x).
type LatentFactor struct {
	// Name is brms's, such as moage.
	Name   string
	Values []float64
	// For mo(), Levels names the categories, and Values counts them from 0. Those with the same ID have the same steps.
	Levels []string
	ID     string
	// For mi(), Response is the place of the response that x is, and Values has its mean where it is missing.
	Response int
}

const maxSteps = 100

func isLatent(e *expr) bool { return e.isCall("mo") || e.isCall("mi") }

func monotonicArguments(e *expr) arguments { return match(e, "x id?") }

// BareName spells a name as brms does inside the names of parameters: with its letters and digits alone.
func BareName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, name)
}

// termName drops the brackets and signs of an expression, but keeps a column's name whole.
func termName(e *expr) string {
	if e.kind == nameExpr {
		return e.text
	}
	return BareName(e.String())
}

// imputed gives the place of each response that has mi(), by its spelling.
func (f *Formula) imputed() map[string]int {
	places := map[string]int{}
	for i, q := range f.equations {
		if q.additions["mi"] != nil {
			places[q.response.String()] = i
		}
	}
	return places
}

// inLatentOrder arranges the variables of a term as brms does in a name. It expands the terms that have
// mo() or mi() apart from the rest, so z * mo(x) gives mox:z.
func (s *termSet) inLatentOrder(t term) []int {
	isPlain := func(t term) bool { return !slices.ContainsFunc(table.Pick(s.variables, t), isLatent) }
	if isPlain(t) {
		return t
	}
	order := slices.Concat(slices.DeleteFunc(slices.Clone(s.terms), isPlain)...)
	return slices.SortedFunc(slices.Values(t), func(a, b int) int { return slices.Index(order, a) - slices.Index(order, b) })
}

// latentFactor reads mo(x) or mi(x), and reports whether any of its values are estimated.
func (f *framer) latentFactor(e *expr) (l LatentFactor, estimated bool) {
	if e.isCall("mi") {
		return f.imputation(e), true
	}
	l = f.monotonic(e)
	return l, len(l.Levels) > 2 // one step has no shares
}

// addLatent notes the columns of a term that are about to be appended, if it has latent factors. multipliers may be nil.
func (m *Matrix) addLatent(factors []LatentFactor, multipliers *Matrix) {
	columns := [][]float64{nil}
	if multipliers != nil {
		columns = multipliers.Columns
	}
	for j := 0; j < len(columns) && factors != nil; j++ {
		m.Latent = append(m.Latent, Latent{len(m.Columns) + j, factors, columns[j]})
	}
}

// monotonic takes whole numbers, which are one step apart, or categories in a known order.
func (f *framer) monotonic(e *expr) LatentFactor {
	args := monotonicArguments(e)
	x := args["x"]
	c := f.kept(f.variable(x).columns[0])
	levels := learn(f.evaluator, "steps of "+x.String(), func() []string { return f.steps(x, c) })
	l := LatentFactor{Name: "mo" + termName(x), Levels: levels, ID: f.text(args["id"], "")}
	if c.Kind == table.Text {
		l.Values = c.WithLevels(levels).Positions(0)
	} else {
		lowest, _ := table.ParseNumber(levels[0])
		l.Values = mapNumbers(c.Numbers, func(x float64) float64 { return x - lowest })
	}
	for i, step := range l.Values {
		if step != math.Floor(step) || step < 0 || step >= float64(len(levels)) {
			refuse(e, "%s is %s in row %d, but mo() has only the steps %s", x, c.Cell(i), f.line(i), table.Quote(levels))
		}
	}
	return l
}

func (f *framer) steps(x *expr, c *table.Column) (levels []string) {
	switch {
	case c.Kind != table.Text:
		if i := slices.IndexFunc(c.Numbers, func(x float64) bool { return x != math.Floor(x) }); i >= 0 {
			panic(source.Errorf(x.span, "mo() takes whole numbers or ordered categories, but %s is %g in row %d", x, c.Numbers[i], f.line(i)).
				WithHint("for a step at each value, write mo(ordered(%s))", x))
		}
		lowest, highest := slices.Min(c.Numbers), slices.Max(c.Numbers)
		for step := 0.0; step <= min(highest-lowest, maxSteps+1); step++ {
			levels = append(levels, table.FormatNumber(lowest+step))
		}
	case hasKnownOrder(c):
		levels = c.Occurring()
	default:
		panic(source.Errorf(x.span, "the order of the categories of %s is not known", x).
			WithHint("give it, from the lowest up: mo(factor(%s, levels = %s))", x, spellLevels(c.Occurring())))
	}
	if len(levels) < 2 || len(levels) > maxSteps+1 {
		panic(source.Errorf(x.span, "mo() needs from 1 to %d steps between the lowest and the highest value of %s", maxSteps, x).
			WithHint("for many values, write s(%s)", x))
	}
	return levels
}

func (f *framer) imputation(e *expr) LatentFactor {
	x := match(e, "x idx!")["x"]
	response, modelled := f.imputed[x.String()]
	if !modelled {
		panic(source.Errorf(e.span, "%s needs a model for the missing values of %s", e, x).WithHint("write bf(y ~ %s) + bf(%s | mi() ~ z)", e, x))
	}
	values := f.keptNumbers(x)
	fill := learn(f.evaluator, "mean of "+x.String(), func() float64 { return stat.Mean(f.present(x), nil) })
	return LatentFactor{Name: "mi" + termName(x), Response: response, Values: mapNumbers(values, func(x float64) float64 {
		if math.IsNaN(x) {
			return fill
		}
		return x
	})}
}
