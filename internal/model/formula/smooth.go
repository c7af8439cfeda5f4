package formula

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/table"
)

// Smooth is the penalised part of s(). Independent coefficients with one standard deviation give
// its columns the thin-plate penalty, and a curve whose root mean square is that standard deviation.
type Smooth struct {
	// Name is brms's, such as stimes or sTimeDietd1, and Label is mgcv's: s(Time):Dietd1.
	Name, Label string
	Columns     [][]float64
}

type smoothTerm struct {
	source    *expr
	arguments []*expr
	by        *expr
	// size is mgcv's k.
	size int
}

func newSmooth(ev *evaluator, e *expr) smoothTerm {
	args := match(e, "... k? fx! bs? m! by? xt! id! sp! pc!")
	s := smoothTerm{source: e, arguments: args[dots].args, by: args["by"]}
	switch basis := ev.text(args["bs"], "tp"); {
	case basis == "re":
		panic(source.Errorf(e.span, `the basis "re" is not available here`).WithHint("write (1 | %s)", s.arguments[0]))
	case basis != "tp":
		panic(source.Errorf(e.span, "the basis %q is not available here", basis).
			WithHint("leave out bs for the thin-plate basis; for a cycle, add sin(2 * pi * x / period) + cos(2 * pi * x / period)"))
	case len(s.arguments) > 2:
		panic(source.Errorf(e.span, "s() takes one or two columns").WithHint("name its options, as in s(x, k = 5)"))
	}
	s.size = []int{10, 30}[len(s.arguments)-1]
	if ev.number(args["k"], -1) != -1 { // mgcv's way to ask for the default
		s.size = ev.count(args["k"], 0, maxKnots)
	}
	if least := len(s.arguments) + 2; s.size < least {
		refuse(args["k"], "k must be at least %d here", least)
	}
	return s
}

func (s smoothTerm) inputs() []*expr {
	if s.by == nil {
		return s.arguments
	}
	return append(slices.Clip(s.arguments), s.by)
}

// addSmooth gives a part one smooth, or one for each level of by. As in mgcv, those share one basis, which
// sums to 0 over all rows; an ordered factor has none for its first level; and a number multiplies an uncentred one.
func (f *framer) addSmooth(p *Part, s smoothTerm) {
	var x [][]float64
	name, label := "s", ""
	for _, e := range s.arguments {
		if f.variable(e).constant {
			refuse(e, "%s is no column; name the options of s(), as in s(x, k = 5)", e)
		}
		x, name, label = append(x, f.keptNumbers(e)), name+termName(e), label+","+e.String()
	}
	label = "s(" + label[1:] + ")"
	f.reserve(s.source, s.size, s.size)
	basis := learn(f.evaluator, fmt.Sprint(label, s.size), func() *thinPlate { return f.fitSmooth(s, x) })
	lines, curves := basis.at(x)
	multipliers := &Matrix{Names: []string{""}, Columns: [][]float64{nil}}
	switch {
	case s.by == nil:
	case isMeasured(f.variable(s.by)):
		multipliers = f.code(s.by, true)
		lines = append(lines, slices.Repeat([]float64{1}, len(f.rows)))
	default:
		multipliers = f.code(s.by, true)
		if f.variable(s.by).ordered {
			multipliers = &Matrix{Names: multipliers.Names[1:], Columns: multipliers.Columns[1:]}
		}
	}
	for j, multiplier := range multipliers.Columns {
		by, level := "", multipliers.Names[j]
		if multiplier != nil {
			by = ":" + level
			f.reserve(s.source, len(p.Matrix.Names), s.size)
		}
		for k, line := range scaleRows(lines, multiplier) {
			p.Matrix.Names, p.Matrix.Columns = append(p.Matrix.Names, fmt.Sprint(name, by, "_", k+1)), append(p.Matrix.Columns, line)
		}
		if slices.ContainsFunc(p.Smooths, func(other Smooth) bool { return other.Label == label+by }) {
			refuse(s.source, "%s is in the formula twice", label+by)
		}
		p.Smooths = append(p.Smooths, Smooth{Name: name + BareName(level) + "_1", Label: label + by, Columns: scaleRows(curves, multiplier)})
	}
}

// scaleRows multiplies each row by a number, unless multiplier is nil.
func scaleRows(columns [][]float64, multiplier []float64) (out [][]float64) {
	if multiplier == nil {
		return columns
	}
	for _, column := range columns {
		out = append(out, floats.MulTo(make([]float64, len(column)), column, multiplier))
	}
	return out
}

func (f *framer) fitSmooth(s smoothTerm, x [][]float64) *thinPlate {
	const unlike = 5 // standard deviations that differ by this factor
	points := distinctPoints(x)
	if len(points) < s.size {
		err := source.Errorf(s.source.span, "%s has %d basis functions, but only %d distinct values", s.source, s.size, len(points))
		if len(points) < len(x)+2 {
			panic(err.WithHint("with so few, write factor(%s)", s.arguments[0]))
		}
		panic(err.WithHint("add k = %d, or less", len(points)))
	}
	basis := newThinPlate(points, x, s.size)
	if basis == nil {
		refuse(s.source, "the values of %s lie too nearly on a line, or in a few clumps, for %d basis functions; lower k or transform them", s.source, s.size)
	}
	if ratio := stat.StdDev(x[0], nil) / stat.StdDev(x[len(x)-1], nil); max(ratio, 1/ratio) > unlike {
		f.warn(&table.Column{Warning: fmt.Sprintf("smooth %s measures both columns in one unit, but their spreads differ %.0f-fold, so it hardly bends along one; "+
			"if the units differ, write s(scale(%s), scale(%s))", s.source, max(ratio, 1/ratio), s.arguments[0], s.arguments[1])})
	}
	return basis
}
