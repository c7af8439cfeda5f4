// Package transform maps unconstrained numbers onto Stan's constrained types
// and back, with the transforms and the order of Stan 2.39.
package transform

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/graph"
)

// Scalar is the constraint of one number: bounds, or an offset and a multiplier.
type Scalar struct{ Lower, Upper, Offset, Multiplier graph.Real }

// Free is the Scalar that constrains nothing.
var Free = Scalar{Lower: graph.Const(math.Inf(-1)), Upper: graph.Const(math.Inf(1)), Multiplier: graph.One}

// Constrain returns the value that u stands for and the log Jacobian.
func (s Scalar) Constrain(b *graph.Builder, u graph.Real) (x, logJacobian graph.Real) {
	if b.MayChooseInfinity(s.Lower) || b.MayChooseInfinity(s.Upper) {
		b.Interpret() // an infinite bound is no bound, and calls for another transform
	}
	below, above := s.Lower != Free.Lower, s.Upper != Free.Upper
	switch {
	case below && above:
		width := b.Sub(s.Upper, s.Lower)
		b.Check(width, graph.Positive, "", "the upper bound minus the lower bound")
		return b.Add(s.Lower, b.Mul(width, b.InvLogit(u))), b.Add(b.Log(width), b.Sub(u, b.Scale(2, b.Log1pExp(u))))
	case below:
		return b.Add(s.Lower, b.Exp(u)), u
	case above:
		return b.Sub(s.Upper, b.Exp(u)), u
	}
	b.Check(s.Offset, graph.Finite, "", "the offset")
	b.Check(s.Multiplier, graph.PositiveFinite, "", "the multiplier")
	return b.Add(s.Offset, b.Mul(s.Multiplier, u)), b.Log(s.Multiplier)
}

// Unconstrain is the inverse of Constrain.
func (s Scalar) Unconstrain(b *graph.Builder, x graph.Real) graph.Real {
	below, above := s.Lower != Free.Lower, s.Upper != Free.Upper
	switch {
	case below && above:
		return b.Log(b.Div(b.Sub(x, s.Lower), b.Sub(s.Upper, x)))
	case below:
		return b.Log(b.Sub(x, s.Lower))
	case above:
		return b.Log(b.Sub(s.Upper, x))
	}
	return b.Div(b.Sub(x, s.Offset), s.Multiplier)
}
