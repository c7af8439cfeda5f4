package dist

import (
	"fmt"
	"math/rand/v2"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/linalg"
	"github.com/mixwell/mixwell/internal/engine/special"
)

// draw returns one draw of a family whose parameters are known to be valid.
func draw(b *graph.Builder, f *Family, p ...graph.Real) graph.Real { return b.Apply(f.drawOp, p...) }

// ofCategory returns f(y-1) for a category y from 1 to n, which may be a random draw.
func ofCategory(b *graph.Builder, name string, y graph.Real, n int, f func(k int) graph.Real) graph.Real {
	v := y.Float()
	if v >= 1 && v <= float64(n) {
		return f(int(v) - 1)
	}
	b.Check(y, graph.Domain{Min: 1, Max: float64(n), Text: fmt.Sprintf("between 1 and %d", n)}, name, "the category")
	result := graph.NaN
	for k := range n {
		result = b.Select(b.Equal(y, graph.Int(k+1)), f(k), result)
	}
	return result
}

// Shares is a way to give the probabilities of categories.
type Shares bool

// The ways.
const (
	Simplex Shares = false // as they are
	Logits  Shares = true  // as logs, up to a constant
)

func (kind Shares) check(b *graph.Builder, name string, p []graph.Real) {
	if kind == Logits {
		CheckAll(b, p, graph.Finite, name, "each log odds")
	} else {
		linalg.CheckSimplex(b, p, name)
	}
}

// logs checks p and returns the log probability of each category on demand.
func (kind Shares) logs(b *graph.Builder, name string, p []graph.Real) func(k int) graph.Real {
	kind.check(b, name, p)
	if kind == Simplex {
		return func(k int) graph.Real { return b.Log(p[k]) }
	}
	if len(p) == 2 { // a sum of these takes few logarithms
		return func(k int) graph.Real { return b.Neg(b.Log1pExp(b.Sub(p[1-k], p[k]))) }
	}
	total := b.LogSumExpAll(p)
	return func(k int) graph.Real { return b.Sub(p[k], total) }
}

// weights checks p and returns numbers in proportion to the probabilities.
func (kind Shares) weights(b *graph.Builder, name string, p []graph.Real) []graph.Real {
	kind.check(b, name, p)
	if len(p) == 0 {
		b.Fail("%s: there must be at least one category", name)
	}
	if kind == Logits {
		_, p = b.ShiftedExp(p)
	}
	return p
}

// AddCategorical adds the log probabilities of the categories ys.
func (s *Summands) AddCategorical(name string, kind Shares, ys, p []graph.Real) {
	logs := kind.logs(s.b, name, p)
	for _, y := range ys {
		s.Add(Any, 1, ofCategory(s.b, name, y, len(p), logs))
	}
}

// RandCategorical draws a category.
func RandCategorical(b *graph.Builder, name string, kind Shares, p []graph.Real) graph.Real {
	ends := make([]graph.Real, len(p))
	total := graph.Zero
	for k, weight := range kind.weights(b, name, p) {
		total = b.Add(total, weight)
		ends[k] = total
	}
	return interval(b, draw(b, uniform, graph.Zero, total), ends[:len(p)-1])
}

// interval returns 1 plus the number of cuts that x has reached.
func interval(b *graph.Builder, x graph.Real, cuts []graph.Real) graph.Real {
	reached := make([]graph.Real, len(cuts), len(cuts)+1)
	for k, cut := range cuts {
		reached[k] = b.LessEqual(cut, x)
	}
	return b.Sum(append(reached, graph.One))
}

// Ordinal cuts a latent variable into ordered categories.
type Ordinal struct {
	latent *Family
	// between returns the log probability that the latent variable about eta falls between two cuts.
	between func(b *graph.Builder, eta, low, high graph.Real) graph.Real
}

// The ordinal distributions.
var (
	OrderedLogistic = Ordinal{logistic, func(b *graph.Builder, eta, low, high graph.Real) graph.Real {
		return b.Sub(b.Log1mExp(b.Sub(low, high)), b.Add(b.Log1pExp(b.Sub(eta, high)), b.Log1pExp(b.Sub(low, eta))))
	}}
	OrderedProbit = Ordinal{normal, func(b *graph.Builder, eta, low, high graph.Real) graph.Real {
		// Of the interval and its mirror image, the lower one has the more digits.
		from, to := b.Sub(low, eta), b.Sub(high, eta)
		return b.LogDiffExp(b.LogPhi(b.Min(to, b.Neg(from))), b.LogPhi(b.Min(from, b.Neg(to))))
	}}
)

func checkCuts(b *graph.Builder, name string, cuts []graph.Real) {
	if len(cuts) == 0 {
		b.Fail("%s: there must be at least one cut point", name)
	}
	b.Check(cuts[0], graph.Finite, name, "the first cut point")
	for k, cut := range cuts[1:] {
		b.Check(b.Sub(cut, cuts[k]), graph.PositiveFinite, name, "the step from one cut point to the next")
	}
}

// AddOrdinal adds the log probabilities of n categories. Each of ys, etas and cuts has n entries or one.
func (s *Summands) AddOrdinal(name string, o Ordinal, n int, ys, etas []graph.Real, cuts [][]graph.Real) {
	b := s.b
	CheckAll(b, etas, graph.Finite, name, "location")
	for _, c := range cuts {
		checkCuts(b, name, c)
	}
	for i := range n {
		eta, c := At(etas, i), At(cuts, i)
		s.Add(Any, 1, ofCategory(b, name, At(ys, i), len(c)+1, func(k int) graph.Real {
			switch k {
			case 0:
				return o.latent.tail(b, c[0], []graph.Real{eta, graph.One}, false)
			case len(c):
				return o.latent.tail(b, c[k-1], []graph.Real{eta, graph.One}, true)
			}
			return o.between(b, eta, c[k-1], c[k])
		}))
	}
}

// Rand draws a category.
func (o Ordinal) Rand(b *graph.Builder, name string, eta graph.Real, cuts []graph.Real) graph.Real {
	b.Check(eta, graph.Finite, name, "location")
	checkCuts(b, name, cuts)
	return interval(b, draw(b, o.latent, eta, graph.One), cuts)
}

// addOrderings checks counts and adds their multinomial coefficient.
func (s *Summands) addOrderings(name string, counts []graph.Real) {
	CheckAll(s.b, counts, graph.NonNegative, name, "each count")
	s.Add(Constant, 1, logFactorial(s.b, s.b.Sum(counts)))
	for _, count := range counts {
		addFactorial(s.b, s, Constant, count)
	}
}

// AddMultinomial adds the log probability of counts, which has the length of p.
func (s *Summands) AddMultinomial(name string, kind Shares, counts, p []graph.Real) {
	logs := kind.logs(s.b, name, p)
	s.addOrderings(name, counts)
	for k, count := range counts {
		s.AddCount(Any, count, logs(k))
	}
}

// RandMultinomial spreads n trials over the categories.
func RandMultinomial(b *graph.Builder, name string, kind Shares, p []graph.Real, n graph.Real) []graph.Real {
	b.Check(n, graph.NonNegative, name, "number of trials")
	weights := kind.weights(b, name, p)
	upTo, counts := make([]graph.Real, len(p)), make([]graph.Real, len(p))
	total := graph.Zero
	for k, weight := range weights {
		total = b.Add(total, weight)
		upTo[k] = total
	}
	for k := len(p) - 1; k > 0; k-- {
		counts[k] = draw(b, binomial, n, b.Select(upTo[k], b.Div(weights[k], upTo[k]), graph.Zero))
		n = b.Sub(n, counts[k])
	}
	counts[0] = n
	return counts
}

// AddDirichlet adds the log density of the simplex theta, which has the length of alpha.
func (s *Summands) AddDirichlet(name string, theta, alpha []graph.Real) {
	b := s.b
	CheckAll(b, alpha, graph.Positive, name, "each concentration")
	linalg.CheckSimplex(b, theta, name)
	s.Add(First, 1, b.Lgamma(b.Sum(alpha)))
	for k, a := range alpha {
		s.Add(First, -1, b.Lgamma(a))
		s.AddProduct(Any, b.Shift(a, -1), b.Log(theta[k]))
	}
}

var drawLogGamma = graph.Define(graph.Definition{
	Name: "log_gamma_rng",
	Draw: func(r *rand.Rand, shape, _, _ float64) float64 { return special.RandLogGamma(r, shape) },
})

// RandDirichlet draws a simplex.
func RandDirichlet(b *graph.Builder, name string, alpha []graph.Real) []graph.Real {
	CheckAll(b, alpha, graph.PositiveFinite, name, "each concentration")
	logits := lists.Map(alpha, func(a graph.Real) graph.Real { return b.Apply(drawLogGamma, a) })
	theta := Logits.weights(b, name, logits)
	total := b.Sum(theta)
	for k, weight := range theta {
		theta[k] = b.Div(weight, total)
	}
	return theta
}

// AddDirichletMultinomial adds the log probability of counts, which has the length of alpha.
func (s *Summands) AddDirichletMultinomial(name string, counts, alpha []graph.Real) {
	b := s.b
	CheckAll(b, alpha, graph.PositiveFinite, name, "each concentration")
	s.addOrderings(name, counts)
	total := b.Sum(counts)
	s.Add(Any, -1, b.Apply(LogRising, b.Sum(alpha), total))
	// Stan drops less than the whole coefficient: it keeps the factorials of one less than each count.
	keepFactorial := func(sign float64, count graph.Real) {
		if !s.Keeps(Constant) {
			s.Add(Any, sign, b.Lgamma(b.Max(count, graph.One)))
		}
	}
	keepFactorial(1, total)
	for k, count := range counts {
		s.Add(Any, 1, b.Apply(LogRising, alpha[k], count))
		keepFactorial(-1, count)
	}
}
