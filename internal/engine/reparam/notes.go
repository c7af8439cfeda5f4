package reparam

import (
	"slices"

	"github.com/mixwell/mixwell/internal/engine/dist"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/linalg"
)

// score returns the derivative of a standardised log density at w.
type score func(b *graph.Builder, w, freedom graph.Real) graph.Real

func normalScore(b *graph.Builder, w, _ graph.Real) graph.Real { return b.Neg(w) }

func studentScore(b *graph.Builder, w, freedom graph.Real) graph.Real {
	return b.Neg(b.Div(b.Mul(b.Shift(freedom, 1), w), b.Add(freedom, b.Square(w))))
}

// scores holds the symmetric location-scale families, by their names in Stan.
// A lognormal is one in the logarithm of its variate.
var scores = map[string]score{
	"normal": normalScore, "std_normal": normalScore, "lognormal": normalScore,
	"student_t": studentScore, "cauchy": studentScore,
	"logistic":           func(b *graph.Builder, w, _ graph.Real) graph.Real { return b.Neg(b.Tanh(b.Scale(0.5, w))) },
	"double_exponential": func(b *graph.Builder, w, _ graph.Real) graph.Real { return b.Neg(b.Sign(w)) },
}

// prior says that (variate - location)/scale has a fixed distribution.
type prior struct {
	variate, location, scale, freedom graph.Real
	score                             score
	site                              graph.Site
}

// view says that the density sees an input as value = offset + slope·input.
type view struct{ value, offset, slope graph.Real }

// Notes collects what a trace shows of its hierarchies. A nil one ignores it.
type Notes struct {
	b      *graph.Builder
	priors []prior
	views  map[int]view // by input
}

// NewNotes returns notes for the trace on b, or nil if b is the interpreter's.
func NewNotes(b *graph.Builder) *Notes {
	if b.Interpreting() {
		return nil
	}
	return &Notes{b: b, views: map[int]view{}}
}

// ignores reports whether a density of these variates can be no effect's prior.
func (n *Notes) ignores(variates []graph.Real) bool {
	return n == nil || n.b.Condition() != graph.One || graph.AllKnown(variates)
}

// Density notes a call of a univariate density, with the arguments of [dist.Family.LogDensity].
func (n *Notes) Density(f *dist.Family, count int, args [][]graph.Real) {
	if n.ignores(args[0]) || scores[f.Name] == nil {
		return
	}
	for i := range count {
		p := prior{variate: dist.At(args[0], i), scale: graph.One, freedom: graph.One, score: scores[f.Name], site: n.b.Site()}
		// The parameters are the last few of these.
		for k, into := range []*graph.Real{&p.freedom, &p.location, &p.scale}[3-len(f.Params):] {
			*into = dist.At(args[1+k], i)
		}
		if f.Support.Min == 0 {
			p.variate = n.b.Log(p.variate)
		}
		n.priors = append(n.priors, p)
	}
}

// MultiNormal notes count vectors with the covariance L·Lᵀ, or a multivariate t if
// freedom is not 0. Given those before it, element k has the scale L[k,k] and the
// location μ[k] + Σ L[k,j]·w[j], where w holds their standardised residuals.
func (n *Notes) MultiNormal(count int, ys, mus [][]graph.Real, factor dist.Factor, freedom graph.Real) {
	n.eachVector(count, ys, mus, factor, func(p prior, y, mu []graph.Real) {
		b, w := n.b, make([]graph.Real, factor.N)
		if freedom != graph.Zero {
			p.freedom, p.score = freedom, studentScore
		}
		for k := range y {
			row := factor.L[k*factor.N:]
			b.At(stage(p.site, conditionalMean))
			p.variate, p.location, p.scale = y[k], b.Add(mu[k], b.Dot(row[:k], w[:k])), row[k]
			n.priors = append(n.priors, p)
			b.At(stage(p.site, residual))
			w[k] = b.Mul(b.Sub(y[k], p.location), b.Inv(p.scale))
		}
	})
}

// MultiNormalPrecision is MultiNormal for the precision L·Lᵀ. Given those after it, element k
// has the scale 1/L[k,k] and the location μ[k] - Σ L[j,k]·(y[j] - μ[j])/L[k,k].
func (n *Notes) MultiNormalPrecision(count int, ys, mus [][]graph.Real, factor dist.Factor) {
	n.eachVector(count, ys, mus, factor, func(p prior, y, mu []graph.Real) {
		b, size := n.b, factor.N
		column, residuals := make([]graph.Real, size), make([]graph.Real, size)
		for k := size - 1; k >= 0; k-- {
			for j := k; j < size; j++ {
				column[j] = factor.L[j*size+k]
			}
			b.At(stage(p.site, conditionalMean))
			p.variate, p.scale = y[k], b.Inv(column[k])
			p.location = b.Sub(mu[k], times(b, p.scale, b.Dot(column[k+1:], residuals[k+1:])))
			n.priors = append(n.priors, p)
			b.At(stage(p.site, residual))
			residuals[k] = b.Sub(y[k], mu[k])
		}
	})
}

// eachVector visits the vectors that are inputs throughout, unless the factor is known.
func (n *Notes) eachVector(count int, ys, mus [][]graph.Real, factor dist.Factor, visit func(p prior, y, mu []graph.Real)) {
	if n.ignores(factor.L) {
		return
	}
	site := n.b.Site()
	defer n.b.At(site)
	for i := range count {
		if y := dist.At(ys, i); n.areInputs(y) {
			visit(prior{score: normalScore, site: site}, y, dist.At(mus, i))
		}
	}
}

func (n *Notes) areInputs(xs []graph.Real) bool {
	return !slices.ContainsFunc(xs, func(x graph.Real) bool {
		_, ok := n.b.InputIndex(x)
		return !ok
	})
}

// Product notes the product of x (rows × inner) and y (inner × columns). If it is
// L·z or z·Lᵀ for a lower triangle L and inputs z, these may be non-centred vectors.
func (n *Notes) Product(product, x, y []graph.Real, rows, inner, columns int) {
	if n.ignores(x) || n.ignores(y) {
		return
	}
	switch {
	case rows == inner && n.areInputs(y):
		n.triangular(x, product, y, inner, columns)
	case columns == inner && n.areInputs(x):
		n.triangular(linalg.Transpose(y, inner, inner), linalg.Transpose(product, rows, inner), linalg.Transpose(x, rows, inner), inner, rows)
	}
}

// triangular notes product = l·z, where z has count columns, if l is a lower triangle.
func (n *Notes) triangular(l, product, z []graph.Real, size, count int) {
	b := n.b
	for i, x := range l {
		if i%size > i/size && !b.IsZero(x) {
			return
		}
	}
	defer b.At(b.At(stage(b.Site(), conditionalMean)))
	product = linalg.Transpose(product, size, count)
	for column := range slices.Chunk(linalg.Transpose(z, size, count), size) {
		for k, x := range column {
			input, _ := b.InputIndex(x)
			n.views[input] = view{product[k], b.Dot(l[k*size:][:k], column[:k]), l[k*size+k]}
		}
		product = product[size:]
	}
}

// The stages in which nodes are made for the effects of one site.
const (
	conditionalMean = iota
	residual
	solving
	composing
	shrinking
	pulling
	placing
	summing
	stages
)

// stage returns a site that no program uses. Stages with sites of their own
// become array operations even where the next one is a recurrence.
func stage(site graph.Site, step int) graph.Site {
	const first = 1 << 30
	return first + site%(first/stages)*stages + graph.Site(step)
}

// times is Mul in which a known 0 absorbs the other factor.
func times(b *graph.Builder, x, y graph.Real) graph.Real {
	if x == graph.Zero || y == graph.Zero {
		return graph.Zero
	}
	return b.Mul(x, y)
}
