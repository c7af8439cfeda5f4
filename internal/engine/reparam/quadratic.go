package reparam

import (
	"slices"
	"sync"

	"github.com/mixwell/mixwell/internal/engine/graph"
)

// Arithmetic notes a term of the log density that is no call of a built-in density.
func (n *Notes) Arithmetic(term graph.Real) {
	if !n.ignores([]graph.Real{term}) {
		n.arithmetic = append(n.arithmetic, term)
	}
}

// findSquares looks in such terms for c·v², which is a normal density of v with the scale 1/√(2|c|).
func (f *finder) findSquares() (priors []prior) {
	if !slices.ContainsFunc(f.candidates, func(c candidate) bool { return c.score == nil }) {
		return nil
	}
	b, seen := f.b, map[graph.Real]bool{}
	// Coefficients are given as functions, so that only those that are needed become nodes.
	var visit func(x graph.Real, coefficient func() graph.Real)
	visit = func(x graph.Real, coefficient func() graph.Real) {
		if x.Known() || seen[x] {
			return
		}
		seen[x] = true
		if v, ok := b.Squared(x); ok {
			b.At(stage(b.SiteOf(x), solving))
			if f.isDeviation(v) {
				scale := b.Inv(b.Sqrt(b.Scale(2, b.Abs(coefficient()))))
				priors = append(priors, prior{law: law{score: normalScore, normal: true, site: b.SiteOf(x)}, variate: v, scale: scale})
			}
			return
		}
		if terms, weights, ok := b.Terms(x); ok {
			for i, term := range terms {
				visit(term, func() graph.Real { return b.Mul(coefficient(), weights[i]) })
			}
			return
		}
		for _, operand := range b.AffineOperands(x) {
			visit(operand, sync.OnceValue(func() graph.Real {
				_, slope := b.Affine(x, operand)
				return b.Mul(coefficient(), slope)
			}))
		}
	}
	for _, term := range f.arithmetic {
		visit(term, func() graph.Real { return graph.One })
	}
	return priors
}

// isDeviation reports whether v is made of an input without a prior. It passes
// over a v in which a number is added, since that is likely an observation's residual.
func (f *finder) isDeviation(v graph.Real) bool {
	path := f.pathToFreeInput(v, deepestVariate)
	for i := 1; i < len(path); i++ {
		offset, _ := f.b.Affine(path[i], path[i-1])
		if offset.Known() && offset != graph.Zero {
			return false
		}
	}
	return path != nil
}
