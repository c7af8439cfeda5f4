package flow

import (
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// scoresData judges a density by its variate, and any other term by all that it
// reads. Scalars and indices among the data are taken for settings of the prior.
func (m *Model) scoresData(t Term) bool {
	exprs := t.Exprs()
	if t.Density != nil {
		exprs = t.Density.Args[:1]
		if len(m.Parameters(exprs...)) == 0 {
			return true
		}
	}
	for input, asValue := range m.inputsOf(exprs) {
		if m.observed[input] || IsData(input) && asValue && !input.Type.IsScalar() {
			return true
		}
	}
	return false
}

// censors reports whether the term takes a tail probability of a distribution
// that is not one of the priors, as a censored or truncated likelihood does.
func (m *Model) censors(t Term) (found bool) {
	sameText := func(a, b syntax.Expr) bool { return a.Info().Span.Text() == b.Info().Span.Text() }
	visitCalls(t.Stmt, func(call *syntax.Call) {
		if !strings.HasSuffix(call.Name, "cdf") || len(m.Parameters(call)) == 0 {
			return
		}
		found = found || !slices.ContainsFunc(m.Terms, func(prior Term) bool {
			return !prior.Likelihood && prior.Density != nil && slices.EqualFunc(prior.Density.Args[1:], call.Args[1:], sameText)
		})
	})
	return found
}

// IsTopPrior reports whether the term is a prior that the modeller chose freely.
// The distribution of group effects given their scale is structure instead, and
// so is that of standard effects which are then multiplied by their scale.
func (m *Model) IsTopPrior(t Term) bool {
	switch {
	case t.Likelihood || len(m.Parameters(t.Exprs()...)) == 0:
		return false
	case t.Density == nil:
		return true
	}
	args, v := t.Density.Args, t.Variable()
	standard := t.Family() == "std_normal" || t.Family() == "normal" && args[1].Info().Span.Text() == "0" && args[2].Info().Span.Text() == "1"
	return len(m.Parameters(args[1:]...)) == 0 && (!standard || !IsParameter(v) || v.Type.IsScalar() || v.Decl.Type.Lower != nil || !m.isScaled(v))
}

// isScaled reports whether the parameter is multiplied by another somewhere.
func (m *Model) isScaled(parameter *syntax.Symbol) (found bool) {
	m.VisitCalls(func(call *syntax.Call) {
		if len(call.Args) == 2 && strings.HasSuffix(call.Name, "multiply") {
			for i, factor := range call.Args {
				found = found || slices.Equal(m.Parameters(factor), []*syntax.Symbol{parameter}) && len(m.Parameters(call.Args[1-i])) > 0
			}
		}
	})
	return found
}
