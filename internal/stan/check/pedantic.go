package check

import (
	"cmp"
	"slices"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
)

// positiveArguments gives, for common families, the arguments that must be
// positive, counting the outcome as 0.
var positiveArguments = map[string][]int{
	"beta": {1, 2}, "beta_binomial": {2, 3}, "beta_proportion": {2}, "cauchy": {2}, "chi_square": {0, 1},
	"double_exponential": {2}, "exp_mod_normal": {2, 3}, "exponential": {0, 1}, "frechet": {0, 1, 2},
	"gamma": {0, 1, 2}, "gumbel": {2}, "inv_chi_square": {0, 1}, "inv_gamma": {0, 1, 2}, "lkj_corr": {1},
	"lkj_corr_cholesky": {1}, "logistic": {2}, "loglogistic": {0, 1, 2}, "lognormal": {0, 2},
	"neg_binomial": {1, 2}, "neg_binomial_2": {1, 2}, "neg_binomial_2_log": {2}, "neg_binomial_2_log_glm": {4},
	"normal": {2}, "normal_id_glm": {4}, "pareto": {0, 1, 2}, "poisson": {1}, "rayleigh": {0, 1},
	"scaled_inv_chi_square": {0, 1, 2}, "skew_normal": {2}, "student_t": {1, 3}, "von_mises": {2}, "weibull": {0, 1, 2},
}

// linearFunctions are linear in all their arguments at once.
var linearFunctions = []string{
	"add", "subtract", "minus", "plus", "transpose", "sum", "mean", "cumulative_sum", "head", "tail", "segment",
	"block", "col", "row", "sub_col", "sub_row", "diagonal", "reverse", "append_row", "append_col", "append_array",
	"to_vector", "to_row_vector", "to_matrix", "to_array_1d", "to_array_2d", "rep_vector", "rep_row_vector", "rep_matrix", "rep_array",
}

// linter looks for what is legal but probably not meant.
type linter struct {
	warnings source.Errors
	// sources holds the variables from which each variable is computed.
	sources map[*syntax.Symbol][]*syntax.Symbol
	// used and distributed are the variables that reach the log density, and
	// those that reach it in a way that can act as their prior.
	used, distributed []*syntax.Symbol
	adjusts           bool // the program adds terms of its own, which may be Jacobians
	transformed       []*syntax.Tilde
}

// pedantic returns the warnings about a program that has no errors.
func pedantic(p *syntax.Program) source.Errors {
	l := &linter{sources: map[*syntax.Symbol][]*syntax.Symbol{}}
	for _, f := range p.Functions {
		syntax.WalkExprs(f.Body.Stmts, l.operator)
	}
	for _, stmts := range p.Blocks {
		syntax.WalkExprs(stmts, l.operator)
	}
	density := slices.Concat(p.Blocks[syntax.Parameters : syntax.Model+1]...)
	syntax.WalkStmts(density, l.stmt)
	syntax.WalkExprs(density, l.call)
	used, distributed := l.withSources(slices.Concat(l.used, l.distributed)), l.withSources(l.distributed)
	for _, d := range p.Variables(syntax.Parameters) {
		s := d.Symbol
		switch {
		case d.Type.IsBounded() || distributed[s]:
		case !used[s]:
			l.warn(s.Span, "the parameter %q is not used in the model, so its posterior is improper", s.Name).
				WithHint("give it a prior, or remove it")
		default:
			l.warn(s.Span, "the parameter %q has no prior, so it gets a flat one", s.Name).
				WithHint("a weakly informative prior, such as %s ~ normal(0, 10) on a suitable scale, is safer", s.Name)
		}
	}
	for _, s := range l.transformed {
		if !l.adjusts {
			l.warn(s.Density.Args[0].Info().Span, "this is a non-linear function of parameters, and ~ adds no Jacobian for it").
				WithHint("put the distribution on the parameter itself, or add the log absolute derivative to target")
		}
	}
	slices.SortStableFunc(l.warnings, func(a, b *source.Error) int { return cmp.Compare(a.Start, b.Start) })
	return l.warnings
}

func (l *linter) warn(span source.Span, format string, args ...any) source.Reported {
	return collect(&l.warnings, source.Errorf(span, format, args...))
}

func (l *linter) operator(e syntax.Expr) {
	call, ok := e.(*syntax.Call)
	switch {
	case !ok:
	case call.Operator == "^" && call.Args[0].Info().Type.Is(types.Matrix):
		l.warn(call.Span, "^ raises each element of a matrix").WithHint("write .^ if this is meant, or else use matrix_power")
	case call.Operator == "/" && call.Type.Is(types.Int):
		l.warn(call.Span, "dividing an int by an int drops the remainder").
			WithHint("multiply by 1.0 first for a real result, or write %%/%% if this is meant")
	}
}

func (l *linter) stmt(s syntax.Stmt) {
	switch s := s.(type) {
	case *syntax.Decl:
		exprs, _ := syntax.Parts(s)
		l.sources[s.Symbol] = reads(exprs...)
	case *syntax.Assign:
		for _, target := range reads(s.Target) {
			l.sources[target] = append(l.sources[target], reads(s.Value)...)
		}
	case *syntax.Foreach:
		l.sources[s.Var] = reads(s.Over)
	case *syntax.If:
		l.used = append(l.used, reads(s.Cond)...)
	case *syntax.Tilde:
		exprs, _ := syntax.Parts(s)
		l.used = append(l.used, reads(exprs...)...)
		l.distributed = append(l.distributed, reads(s.Density.Args[0])...)
		if !isLinear(s.Density.Args[0]) {
			l.transformed = append(l.transformed, s)
		}
	case *syntax.Increment:
		l.used = append(l.used, reads(s.Value)...)
		if call, ok := s.Value.(*syntax.Call); !ok || !hasSuffix(call.Name, conditionalSuffixes...) {
			l.adjusts = true
			l.ownTerm(s.Value)
		}
	}
}

// ownTerm takes whatever a hand-written term reads, outside any density, to have a prior there.
func (l *linter) ownTerm(e syntax.Expr) {
	switch e := e.(type) {
	case *syntax.Ident:
		l.distributed = append(l.distributed, e.Symbol)
	case *syntax.Call:
		if hasSuffix(e.Name, conditionalSuffixes...) {
			return
		}
	}
	for _, operand := range syntax.Operands(e) {
		l.ownTerm(operand)
	}
}

func (l *linter) call(e syntax.Expr) {
	call, ok := e.(*syntax.Call)
	switch {
	case !ok:
	case hasSuffix(call.Name, "_lp", "_jacobian"):
		l.distributed, l.adjusts = append(l.distributed, reads(call)...), true
	case hasSuffix(call.Name, "_lpdf", "_lpmf"):
		l.distributed = append(l.distributed, reads(call.Args[0])...)
		for _, i := range positiveArguments[call.Name[:len(call.Name)-len("_lpdf")]] {
			if call.Builtin != nil && i < len(call.Args) {
				l.mustBePositive(call.Args[i], call.Name)
			}
		}
	}
}

func (l *linter) mustBePositive(arg syntax.Expr, density string) {
	id := syntax.Root(arg)
	if id == nil || id.Symbol.Block != syntax.Parameters {
		return
	}
	t := id.Symbol.Decl.Type
	if t.Lower == nil && t.Constraint == syntax.Unconstrained && t.Slots == nil {
		l.warn(id.Symbol.Span, "%s needs %q to be positive, but it has no lower bound", density, id.Name).
			WithHint("declare it with <lower=0>")
	}
}

// withSources returns the variables and all those from which they are computed.
func (l *linter) withSources(variables []*syntax.Symbol) map[*syntax.Symbol]bool {
	reached := map[*syntax.Symbol]bool{}
	for queue := slices.Clone(variables); len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		if !reached[s] {
			reached[s] = true
			queue = append(queue, l.sources[s]...)
		}
	}
	return reached
}

// reads returns the variables in exprs that count as parameters.
func reads(exprs ...syntax.Expr) []*syntax.Symbol {
	var symbols []*syntax.Symbol
	for _, e := range exprs {
		syntax.WalkExpr(e, func(e syntax.Expr) {
			if id, ok := e.(*syntax.Ident); ok && id.Level != 0 {
				symbols = append(symbols, id.Symbol)
			}
		})
	}
	return symbols
}

func isLinear(e syntax.Expr) bool {
	if e.Info().Level == 0 {
		return true
	}
	if call, ok := e.(*syntax.Call); ok {
		isData := func(i int) bool { return i < len(call.Args) && call.Args[i].Info().Level == 0 }
		switch call.Name {
		case "multiply", "elt_multiply":
			ok = isData(0) || isData(1)
		case "divide", "elt_divide":
			ok = isData(1)
		default:
			ok = slices.Contains(linearFunctions, call.Name)
		}
		if !ok {
			return false
		}
	}
	return !slices.ContainsFunc(syntax.Operands(e), func(operand syntax.Expr) bool { return !isLinear(operand) })
}
