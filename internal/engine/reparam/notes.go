package reparam

import (
	"errors"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/engine/dist"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/linalg"
)

// score returns the gradient of a standardised log density at w.
type score func(b *graph.Builder, w []graph.Real, freedom graph.Real) []graph.Real

func elementwise(f func(b *graph.Builder, w graph.Real) graph.Real) score {
	return func(b *graph.Builder, w []graph.Real, _ graph.Real) []graph.Real {
		return tabulate(len(w), func(i int) graph.Real { return b.Neg(f(b, w[i])) })
	}
}

var normalScore = elementwise(func(_ *graph.Builder, w graph.Real) graph.Real { return w })

func studentScore(b *graph.Builder, w []graph.Real, freedom graph.Real) []graph.Real {
	factor := b.Neg(b.Div(b.Shift(freedom, float64(len(w))), b.Add(freedom, b.Dot(w, w))))
	return tabulate(len(w), func(i int) graph.Real { return b.Mul(factor, w[i]) })
}

// scores holds the symmetric location-scale families, by their names in Stan.
// A lognormal is one in the logarithm of its variate.
var scores = map[string]score{
	"normal": normalScore, "std_normal": normalScore, "lognormal": normalScore,
	"student_t": studentScore, "cauchy": studentScore,
	"logistic":           elementwise(func(b *graph.Builder, w graph.Real) graph.Real { return b.Tanh(b.Scale(0.5, w)) }),
	"double_exponential": elementwise((*graph.Builder).Sign),
}

// law is the distribution of a standardised variate, and the statement that gives it.
type law struct {
	score   score
	freedom graph.Real
	site    graph.Site
	normal  bool
}

// prior says that (variate - location)/scale follows a law.
type prior struct {
	law
	variate, location, scale graph.Real
}

// block is a vector of inputs with a triangular factor, which is row-major. Either they
// have a multivariate prior, or the factor multiplies them and gives product.
type block struct {
	law
	inputs                    []int
	location, factor, product []graph.Real
	inverse                   bool // the factor is that of the precision
}

// Notes collects what a trace shows of its hierarchies. A nil one ignores it.
type Notes struct {
	b          *graph.Builder
	priors     []prior
	blocks     []*block
	arithmetic []graph.Real
	data       observations
	rotated    map[graph.Real]graph.Real // see Rotation
}

// NewNotes returns notes for the trace on b, or nil if b is the interpreter's.
func NewNotes(b *graph.Builder) *Notes {
	if b.Interpreting() {
		return nil
	}
	return &Notes{b: b, rotated: map[graph.Real]graph.Real{}}
}

// ignores reports whether a density of these variates can be no effect's prior.
func (n *Notes) ignores(variates []graph.Real) bool {
	return n == nil || n.b.Condition() != graph.One || graph.AllKnown(variates)
}

// Density notes a call of a univariate density, with the arguments of [dist.Family.LogDensity].
func (n *Notes) Density(f *dist.Family, count int, args [][]graph.Real) {
	if n != nil && graph.AllKnown(args[0]) {
		n.data.add(f, args)
	}
	if n.ignores(args[0]) || scores[f.Name] == nil {
		return
	}
	normal := strings.HasSuffix(f.Name, "normal")
	for i := range count {
		p := prior{law: law{score: scores[f.Name], normal: normal, freedom: graph.One, site: n.b.Site()}, variate: dist.At(args[0], i), scale: graph.One}
		// The parameters are the last few of these.
		for k, into := range []*graph.Real{&p.freedom, &p.location, &p.scale}[3-len(f.Params):] {
			*into = dist.At(args[1+k], i)
		}
		if f.Support.Min == 0 {
			p.variate = n.b.Log(p.variate)
		}
		if input, ok := n.rotated[p.variate]; ok {
			p.variate, p.location = input, graph.Zero
		}
		n.priors = append(n.priors, p)
	}
}

// Rotation notes that xs are an isometric image of some inputs, as those that sum to zero
// are. Independent normal priors on xs are then the same priors on the inputs.
func (n *Notes) Rotation(xs, inputs []graph.Real) {
	if n.ignores(inputs) {
		return
	}
	for i, x := range xs {
		n.rotated[x] = graph.Zero // there are fewer inputs
		if i < len(inputs) {
			n.rotated[x] = inputs[i]
		}
	}
}

// MultiNormal notes count vectors with the covariance L·Lᵀ or, if inverse, that precision.
func (n *Notes) MultiNormal(count int, ys, mus [][]graph.Real, factor dist.Factor, inverse bool) {
	n.vectors(count, ys, mus, block{law: law{score: normalScore}, factor: factor.L, inverse: inverse})
}

// MultiStudent notes count vectors with the scale matrix L·Lᵀ.
func (n *Notes) MultiStudent(count int, ys, mus [][]graph.Real, factor dist.Factor, freedom graph.Real) {
	n.vectors(count, ys, mus, block{law: law{score: studentScore, freedom: freedom}, factor: factor.L})
}

func (n *Notes) vectors(count int, ys, mus [][]graph.Real, common block) {
	if n.ignores(common.factor) {
		return
	}
	common.site, common.factor = n.b.Site(), slices.Clone(common.factor)
	for i := range count {
		inputs := n.inputsOf(dist.At(ys, i))
		if inputs != nil {
			one := common
			one.inputs, one.location = inputs, slices.Clone(dist.At(mus, i))
			if one.inverse { // see Hierarchy.on
				slices.Reverse(one.inputs)
				slices.Reverse(one.location)
			}
			n.blocks = append(n.blocks, &one)
		}
	}
}

// inputsOf returns the places of xs among the inputs, or nil unless all are inputs.
func (n *Notes) inputsOf(xs []graph.Real) (inputs []int) {
	for _, x := range xs {
		input, ok := n.b.InputIndex(x)
		if !ok {
			return nil
		}
		inputs = append(inputs, input)
	}
	return inputs
}

// Product notes the product of x (rows × inner) and y (inner × columns). If it is
// L·z or z·Lᵀ for a lower triangle L and inputs z, these may be non-centred vectors.
func (n *Notes) Product(product, x, y []graph.Real, rows, inner, columns int) {
	switch {
	case n.ignores(x) || n.ignores(y):
	case rows == inner && n.inputsOf(y) != nil:
		n.triangular(slices.Clone(x), linalg.Transpose(y, inner, columns), linalg.Transpose(product, inner, columns), inner)
	case columns == inner && n.inputsOf(x) != nil:
		n.triangular(slices.Clone(linalg.Transpose(y, inner, inner)), x, product, inner)
	}
}

// triangular notes that each row of products is l times that row of z, if l is a lower triangle.
func (n *Notes) triangular(l, z, products []graph.Real, size int) {
	for i, x := range l {
		if i%size > i/size && !n.b.IsZero(x) {
			return
		}
	}
	for at := 0; at < len(z); at += size {
		n.blocks = append(n.blocks, &block{inputs: n.inputsOf(z[at:][:size]), factor: l, product: slices.Clone(products[at:][:size])})
	}
}

// The stages in which nodes are made for the effects of one site.
const (
	solving = iota
	composing
	shrinking
	factoring
	pulling
	spreading
	placing
	summing
	stages
)

const firstStage, stagesPerSite = 1 << 30, stages * longestFull * longestFull // see traced.roles

// stage returns a site that no program uses. Stages with sites of their own
// become array operations even where the next one is a recurrence.
func stage(site graph.Site, step int) graph.Site {
	return firstStage + site%(firstStage/stagesPerSite)*stagesPerSite + graph.Site(step)
}

// explain is [Target.Explain], with a failure at a stage put at the statement that it serves.
func (l *Learner) explain(err error) error {
	f, ok := errors.AsType[*graph.Failure](err)
	if ok && f.Site >= firstStage {
		f.Site = (f.Site - firstStage) / stagesPerSite
	}
	return l.target.Explain(err)
}

// times is Mul in which a known 0 absorbs the other factor.
func times(b *graph.Builder, x, y graph.Real) graph.Real {
	if x == graph.Zero || y == graph.Zero {
		return graph.Zero
	}
	return b.Mul(x, y)
}

func tabulate(n int, f func(i int) graph.Real) []graph.Real {
	values := make([]graph.Real, n)
	for i := range values {
		values[i] = f(i)
	}
	return values
}
