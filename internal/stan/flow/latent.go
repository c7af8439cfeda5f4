package flow

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// Latent returns the parameters that the likelihood is not meant to tell apart from the
// others: effects that a prior pools or smooths, and the parameters that scale them.
func (m *Model) Latent() map[*syntax.Symbol]bool {
	latent, standard, plain := map[*syntax.Symbol]bool{}, map[*syntax.Symbol]bool{}, map[*syntax.Symbol]bool{}
	mark := func(exprs ...syntax.Expr) {
		for _, parameter := range m.Parameters(exprs...) {
			latent[parameter] = true
		}
	}
	factorises := false
	m.VisitCalls(func(call *syntax.Call) {
		factorises = factorises || call.Name == "cholesky_decompose"
		if !IsDensity(call) {
			return
		}
		v := variableOf(call.Args[0])
		switch {
		case !IsParameter(v):
		case len(m.Parameters(call.Args[1:]...)) > 0:
			// The effects themselves identify their location, which comes before their scale.
			latent[v] = true
			mark(call.Args[len(call.Args)-1])
		case !v.Type.IsScalar() && (call.User != nil || strings.HasPrefix(call.Name, "multi_")):
			latent[v] = true
		default:
			plain[v], standard[v] = true, !v.Type.IsScalar() && v.Decl.Type.Lower == nil && isStandard(call)
		}
	})
	// An array whose prior is not a density of its elements is smoothed, as by its differences.
	for _, t := range m.Terms {
		for _, v := range m.Parameters(t.Exprs()...) {
			latent[v] = latent[v] || !t.Likelihood && !v.Type.IsScalar() && !plain[v]
		}
	}
	// Standard effects are non-centred ones if another parameter or a Cholesky factor scales them.
	m.VisitCalls(func(call *syntax.Call) {
		if !isProduct(call) && (call.User == nil || IsDensity(call)) {
			return
		}
		for i, arg := range call.Args {
			others := slices.Delete(slices.Clone(call.Args), i, i+1)
			for _, v := range m.Parameters(arg) {
				if standard[v] && (factorises || slices.ContainsFunc(m.Parameters(others...), func(other *syntax.Symbol) bool { return other != v })) {
					latent[v] = true
					mark(others...)
				}
			}
		}
	})
	return latent
}

// isStandard reports whether a density is written with a location of 0 and a scale of 1.
func isStandard(density *syntax.Call) bool {
	is := func(e syntax.Expr, want float64) bool {
		value, err := strconv.ParseFloat(e.Info().Span.Text(), 64)
		return err == nil && value == want
	}
	n := len(density.Args)
	return strings.HasPrefix(density.Name, "std_normal_") || n > 2 && is(density.Args[n-2], 0) && is(density.Args[n-1], 1)
}

// iterative are the beginnings of the names of functions that work until they converge.
var iterative = []string{"ode_", "integrate_", "dae", "solve_", "algebra_solver", "laplace_"}

// Iterates reports whether the time that the density takes may depend on the parameters.
func (m *Model) Iterates() (found bool) {
	stmts := slices.Concat(m.Program.Blocks[syntax.TransformedParameters : syntax.Model+1]...)
	for _, function := range m.Program.Functions {
		stmts = append(stmts, function.Body)
	}
	syntax.WalkStmts(stmts, func(s syntax.Stmt) {
		_, loops := s.(*syntax.While)
		found = found || loops
		visitCalls(s, func(call *syntax.Call) {
			found = found || slices.ContainsFunc(iterative, func(prefix string) bool { return strings.HasPrefix(call.Name, prefix) })
		})
	})
	return found
}
