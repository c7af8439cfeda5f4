package dist

import "github.com/mixwell/mixwell/internal/engine/graph"

// Args is a set of a density's arguments: bit 0 is the variate, bit k its k-th parameter.
type Args uint16

// The arguments by position, and the sets with a special meaning.
const (
	Variate Args = 1 << iota
	First
	Second
	Third
	Fourth

	// Constant tags a summand that only the normalised density has.
	Constant Args = 1 << 15
	// Any tags a summand that is dropped only with the whole density.
	Any = ^Args(0)
	// Normalized, as the set to keep, drops nothing.
	Normalized = Any
)

// Summands collects the terms of a log density. Each is tagged with the
// arguments it involves, and counts only if one of them is to be kept.
//
// The tags follow Stan even where it keeps a term that it could drop, so that
// unnormalised densities agree with CmdStan's.
type Summands struct {
	b               *graph.Builder
	keep            Args
	weights, values []graph.Real
	constant        float64
	parameters      []graph.Real // of the element under way
}

// NewSummands returns an empty sum.
func NewSummands(b *graph.Builder, keep Args) *Summands { return &Summands{b: b, keep: keep} }

// Reset makes s an empty sum that reuses its memory, and returns it.
func (s *Summands) Reset(b *graph.Builder, keep Args) *Summands {
	*s = Summands{b: b, keep: keep, weights: s.weights[:0], values: s.values[:0], parameters: s.parameters}
	return s
}

// Keeps reports whether a summand with this tag counts.
func (s *Summands) Keeps(tag Args) bool { return s.keep&tag != 0 }

// Add adds weight·x.
func (s *Summands) Add(tag Args, weight float64, x graph.Real) {
	s.AddProduct(tag, graph.Const(weight), x)
}

// AddProduct adds weight·x. A known weight of 0 adds nothing, even if x is infinite.
func (s *Summands) AddProduct(tag Args, weight, x graph.Real) {
	switch {
	case !s.Keeps(tag) || weight.Float() == 0:
	case weight.Known() && x.Known():
		s.constant += weight.Float() * x.Float()
	default:
		s.weights, s.values = append(graph.Doubled(s.weights, 1), weight), append(graph.Doubled(s.values, 1), x)
	}
}

// AddCount adds count·logP, which is 0 for a count of 0 even if that was drawn at random.
func (s *Summands) AddCount(tag Args, count, logP graph.Real) {
	if !count.Known() {
		logP = s.b.Select(count, logP, graph.Zero)
	}
	s.AddProduct(tag, count, logP)
}

// within makes the density zero unless inside. It returns y there and the
// stand-in elsewhere, so that the other summands are never NaN.
func (s *Summands) within(inside, y, standIn graph.Real) graph.Real {
	s.Add(Any, 1, s.b.Select(inside, graph.Zero, logZero))
	return s.b.Select(inside, y, standIn)
}

// Total returns the sum.
func (s *Summands) Total() graph.Real {
	n := len(s.values)
	s.weights, s.values = append(s.weights, graph.One), append(s.values, graph.Const(s.constant))
	total := s.b.Dot(s.weights, s.values)
	s.weights, s.values = s.weights[:n], s.values[:n]
	return total
}
