package dist

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/mixwell/mixwell/internal/base/turns"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/special"
)

var allTerms = graph.Const(math.Inf(1))

// Hypergeometric returns the sum of the generalised hypergeometric series.
func Hypergeometric(b *graph.Builder, upper, lower []graph.Real, z graph.Real) graph.Real {
	sum, logScale := callSeries(b, upper, lower, z, allTerms)
	return b.Mul(sum, b.Exp(logScale))
}

// GaussHypergeometric returns 2F1(p, q; c; z) for z ≤ 1.
func GaussHypergeometric(b *graph.Builder, p, q, c, z graph.Real) graph.Real {
	sum := func(q, z graph.Real) graph.Real { return Hypergeometric(b, []graph.Real{p, q}, []graph.Real{c}, z) }
	slack := b.Sub(c, b.Add(p, q))
	smallest := b.Min(b.Min(slack, c), b.Min(b.Add(slack, p), b.Add(slack, q)))
	return b.If(b.Less(z, graph.Const(-0.5)), func() graph.Real { // Pfaff's transformation, DLMF 15.8.1
		return b.Mul(b.Exp(b.Mul(b.Neg(p), b.Log1m(z))), sum(b.Sub(c, q), b.Div(z, b.Shift(z, -1))))
	}, func() graph.Real {
		return b.If(b.And(b.Equal(z, graph.One), b.Less(graph.Zero, smallest)), func() graph.Real { // Gauss's sum, DLMF 15.4.20
			return b.Exp(b.Sub(b.Apply(LogRising, b.Add(slack, q), p), b.Apply(LogRising, slack, p)))
		}, func() graph.Real { return sum(q, z) })
	})
}

// logSeries returns the log of a hypergeometric series at 1, up to the term of power last.
func logSeries(b *graph.Builder, upper, lower []graph.Real, last graph.Real) graph.Real {
	sum, logScale := callSeries(b, upper, lower, graph.One, last)
	return b.Add(b.Log(sum), logScale)
}

func callSeries(b *graph.Builder, upper, lower []graph.Real, z, last graph.Real) (sum, logScale graph.Real) {
	create := func(env graph.Env) graph.Routine {
		return series{cmp.Or(env.Context, context.Background()), make([]float64, len(upper)+len(lower)+1)}
	}
	out := b.Call("hypergeometric", 2, create, upper, lower, []graph.Real{z}, []graph.Real{last})
	return out[0], out[1]
}

// series is the routine of special.Hypergeometric.
type series struct {
	ctx    context.Context
	slopes []float64
}

var errSeries = errors.New("the hypergeometric series does not converge, or its terms cancel to rounding error")

func (s series) stopped() bool { return turns.Yield(s.ctx) != nil }

func (s series) Forward(in [][]float64, out []float64) error {
	out[0], out[1] = special.Hypergeometric(in[0], in[1], in[2][0], in[3][0], s.slopes, s.stopped)
	if math.IsNaN(out[0]) {
		return cmp.Or(s.ctx.Err(), errSeries)
	}
	return nil
}

func (s series) Backward(in [][]float64, _, outAdjoint []float64, inAdjoint [][]float64) {
	slopes := s.slopes
	for k, adjoint := range inAdjoint[:3] {
		for i := range adjoint {
			adjoint[i] += outAdjoint[0] * slopes[i]
		}
		slopes = slopes[len(in[k]):]
	}
}
