// Package dist defines probability distributions in terms of graph operations.
//
// Each univariate family is one [Family] value that describes a single
// element; broadcasting, domain checks and the dropping of constants are done
// here for all of them. Parameterisations, and the summands that an
// unnormalised density leaves out, are those of Stan 2.39.
package dist

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
)

// Param is one parameter of a family.
type Param struct {
	Name   string
	Domain graph.Domain
}

// Family is a univariate distribution.
type Family struct {
	Name     string
	Discrete bool
	Params   []Param
	// IntegerParams says how many of Params, from the first, are integers.
	IntegerParams int
	// Support holds every possible value, whatever the parameters.
	Support graph.Domain
	// variate is what the density accepts, if that is not Support. Outside it
	// the density is an error; elsewhere outside the support it is zero.
	variate graph.Domain
	// relate checks what the parameters must satisfy together.
	relate func(b *graph.Builder, name string, p []graph.Real)
	// density adds the summands of the log density at y.
	density func(b *graph.Builder, s *Summands, y graph.Real, p []graph.Real)
	// tail returns log P(Y ≤ y), or log P(Y > y) if upper.
	tail func(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real
	// tailInside marks a tail whose formula has no value at the ends of the support.
	tailInside bool
	// draw receives the parameters in order.
	draw   func(r *rand.Rand, x, y, z float64) float64
	drawOp graph.Op
}

// Families lists every univariate family.
var Families = slices.Concat(unbounded, positive, bounded, binaryAndBounded, counts, []*Family{wiener})

func init() {
	for _, f := range Families {
		if f.variate.Text == "" {
			f.variate = f.Support
		}
		if f.HasRand() {
			f.drawOp = graph.Define(graph.Definition{Name: f.Name + "_rng", Draw: f.draw})
		}
	}
}

// Lookup returns the family with the given Stan name, or nil.
func Lookup(name string) *Family {
	i := slices.IndexFunc(Families, func(f *Family) bool { return f.Name == name })
	if i >= 0 {
		return Families[i]
	}
	return nil
}

// HasTails reports whether the family has a distribution function.
func (f *Family) HasTails() bool { return f.tail != nil }

// HasRand reports whether the family can be drawn from.
func (f *Family) HasRand() bool { return f.draw != nil }

// LogDensity returns the sum of the log densities of n elements. Each of args,
// the variate and then the parameters, has n values or a single one. Summands
// that involve none of the arguments in keep are left out.
func (f *Family) LogDensity(b *graph.Builder, keep Args, n int, args ...[]graph.Real) graph.Real {
	s := NewSummands(b, keep)
	f.AddLogDensity(s, n, args...)
	return s.Total()
}

// AddLogDensity adds the summands of [Family.LogDensity] to s.
func (f *Family) AddLogDensity(s *Summands, n int, args ...[]graph.Real) {
	CheckAll(s.b, args[0], f.variate, f.Name, "variate")
	s.parameters = f.each(s.b, n, args[1:], s.parameters, func(i int, p []graph.Real) { f.density(s.b, s, At(args[0], i), p) })
}

// LogTail returns the sum over n elements of log P(Y ≤ y), or of log P(Y > y)
// if upper. Its args are those of [Family.LogDensity].
func (f *Family) LogTail(b *graph.Builder, upper bool, n int, args ...[]graph.Real) graph.Real {
	if !f.Discrete {
		CheckAll(b, args[0], f.Support, f.Name, "variate")
	}
	terms := make([]graph.Real, n)
	f.each(b, n, args[1:], nil, func(i int, p []graph.Real) { terms[i] = f.tailAt(b, At(args[0], i), p, upper) })
	return b.Sum(terms)
}

// tailAt settles the ends of the support, where the formulas have no derivative.
func (f *Family) tailAt(b *graph.Builder, y graph.Real, p []graph.Real, upper bool) graph.Real {
	switch {
	case f.Discrete:
		return b.If(b.Less(y, graph.Const(f.Support.Min)),
			func() graph.Real { return logIndicator(upper) },
			func() graph.Real { return f.tail(b, y, p, upper) })
	case y.Float() <= f.Support.Min:
		return logIndicator(upper)
	case y.Float() >= f.Support.Max:
		return logIndicator(!upper)
	case f.tailInside:
		top := b.LessEqual(graph.Const(f.Support.Max), y)
		return b.If(b.Or(top, b.LessEqual(y, graph.Const(f.Support.Min))),
			func() graph.Real { return b.Select(top, logIndicator(!upper), logIndicator(upper)) },
			func() graph.Real { return f.tail(b, y, p, upper) })
	}
	return f.tail(b, y, p, upper)
}

var integers = graph.Domain{Min: math.MinInt32, Max: math.MaxInt32, Text: "within the range of an integer"}

// Rand returns n independent draws. Each of params has n values or a single one.
func (f *Family) Rand(b *graph.Builder, n int, params ...[]graph.Real) []graph.Real {
	draws := make([]graph.Real, n)
	f.each(b, n, params, nil, func(i int, p []graph.Real) { draws[i] = b.Apply(f.drawOp, p...) })
	if f.Discrete && f.Support.Max > integers.Max && !b.WideIntegers {
		CheckAll(b, draws, integers, f.Name+"_rng", "the draw")
	}
	return draws
}

// each checks the parameters and visits those of each element, in a buffer that it returns.
func (f *Family) each(b *graph.Builder, n int, params [][]graph.Real, buffer []graph.Real, visit func(i int, p []graph.Real)) []graph.Real {
	for k, values := range params {
		CheckAll(b, values, f.Params[k].Domain, f.Name, f.Params[k].Name)
	}
	p := append(buffer[:0], make([]graph.Real, len(params))...)
	for i := range n {
		for k, values := range params {
			p[k] = At(values, i)
		}
		if f.relate != nil {
			f.relate(b, f.Name, p)
		}
		visit(i, p)
	}
	return p
}

// At returns xs[i], or the only element of xs, which stands for all.
func At[T any](xs []T, i int) T {
	if len(xs) == 1 {
		return xs[0]
	}
	return xs[i]
}

// CheckAll fails the evaluation unless all of xs are in the domain.
func CheckAll(b *graph.Builder, xs []graph.Real, d graph.Domain, function, subject string) {
	for _, x := range xs {
		b.Check(x, d, function, subject)
	}
}

var logZero = graph.Const(math.Inf(-1))

func logIndicator(yes bool) graph.Real {
	if yes {
		return graph.Zero
	}
	return logZero
}

// complementIf turns a log probability into that of the opposite event.
func complementIf(b *graph.Builder, yes bool, logP graph.Real) graph.Real {
	if yes {
		return b.Log1mExp(logP)
	}
	return logP
}

func negateIf(b *graph.Builder, yes bool, x graph.Real) graph.Real {
	if yes {
		return b.Neg(x)
	}
	return x
}
