package flow

import (
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// scoresData judges a density by its variate, and any other term by all that it
// reads. Scalars and indices among the data are taken for settings of the prior,
// and so is a matrix that only turns parameters into the variate.
func (m *Model) scoresData(t Term) bool {
	exprs, least := t.Exprs(), asFactor
	if t.Density != nil {
		exprs, least = t.Density.Args[:1], asValue
		if len(m.Parameters(exprs...)) == 0 {
			return true
		}
	}
	for input, how := range m.inputsOf(exprs) {
		if m.observed[input] != 0 && how != asFactor || IsData(input) && how >= least && !input.Type.IsScalar() {
			return true
		}
	}
	return false
}

// censors reports whether the term takes a tail probability of a distribution
// that is not one of the priors, as a censored or truncated likelihood does.
func (m *Model) censors(t Term) bool {
	sameText := func(a, b syntax.Expr) bool { return a.Info().Span.Text() == b.Info().Span.Text() }
	return slices.ContainsFunc(m.tails(t), func(tail *syntax.Call) bool {
		return !slices.ContainsFunc(m.Terms, func(prior Term) bool {
			return !prior.Likelihood && prior.Density != nil && slices.EqualFunc(prior.Density.Args[1:], tail.Args[1:], sameText)
		})
	})
}

// tails returns the term's calls of distribution functions that depend on parameters.
func (m *Model) tails(t Term) (calls []*syntax.Call) {
	visitCalls(t.Stmt, func(call *syntax.Call) {
		if strings.HasSuffix(call.Name, "cdf") && len(m.Parameters(call)) > 0 {
			calls = append(calls, call)
		}
	})
	return calls
}

// IsTopPrior reports whether the term is a prior that the modeller chose freely.
// The distribution of group effects given their scale is structure instead, and
// so is that of standard effects which are then multiplied by their scale.
func (m *Model) IsTopPrior(t Term) bool {
	switch {
	case t.Likelihood || len(m.Parameters(t.Exprs()...)) == 0:
		return false
	case t.Density == nil:
		return len(m.tails(t)) == 0 // else it normalises the distribution of group effects
	}
	args, v := t.Density.Args, t.Variable()
	standard := t.Family() == "std_normal" || t.Family() == "normal" && args[1].Info().Span.Text() == "0" && args[2].Info().Span.Text() == "1"
	return len(m.Parameters(args[1:]...)) == 0 && (!standard || !IsParameter(v) || v.Type.IsScalar() || v.Decl.Type.Lower != nil || !m.isScaled(v))
}

// isScaled reports whether the parameter is multiplied by another somewhere.
func (m *Model) isScaled(parameter *syntax.Symbol) (found bool) {
	m.VisitCalls(func(call *syntax.Call) {
		if isProduct(call) {
			for i, factor := range call.Args {
				found = found || slices.Equal(m.Parameters(factor), []*syntax.Symbol{parameter}) && len(m.Parameters(call.Args[1-i])) > 0
			}
		}
	})
	return found
}

// Censors reports whether the likelihood has tail probabilities among its terms.
func (m *Model) Censors() bool {
	return slices.ContainsFunc(m.Terms, func(t Term) bool { return t.Density == nil && m.censors(t) })
}
