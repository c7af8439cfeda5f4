package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
)

const (
	shownCandidates = 8 // signatures in a hint
	mostFunctions   = 2 // among a builtin's arguments; it bounds the search among their overloads
)

var conditionalSuffixes = []string{"_lpdf", "_lpmf", "_cdf", "_lcdf", "_lccdf"}

func (c *checker) isFunction(name string) bool {
	return len(c.functions[name]) > 0 || len(c.library.Overloads(name)) > 0
}

func (c *checker) functionNames() []string {
	return slices.AppendSeq(slices.Clone(c.library.Names()), maps.Keys(c.functions))
}

func (c *checker) call(call *syntax.Call) types.Type {
	valid := c.arguments(call)
	if call.Operator != "" {
		if !valid {
			return invalid
		}
		return c.operator(call)
	}
	written := call.Name
	call.Name, call.Unnormalized = normalizedName(call.Name)
	if call.Unnormalized {
		c.require(dropConstants, call.NameSpan, written)
	}
	if valid {
		c.modernize(call)
	}
	_, old := c.todaysName(call.Name)
	if !old && !c.isFunction(call.Name) {
		c.unknownFunction(call, written)
		return invalid
	}
	if !valid {
		return invalid
	}
	conditional := hasSuffix(call.Name, conditionalSuffixes...)
	switch {
	case call.Bar && !conditional && !hasSuffix(written, "_log"):
		c.errorf(call.Span, "| is for densities and distribution functions, which %s is not", written).WithHint("use a comma")
	case conditional && !call.Bar && len(call.Args) > 1 && written == call.Name:
		c.program.NoteOld(call.NameSpan, written+"(y, ...)", written+"(y | ...)")
	}
	return c.resolve(call)
}

func (c *checker) unknownFunction(call *syntax.Call, written string) {
	e := c.errorf(call.NameSpan, "there is no function %q", written)
	if density, ok := c.densityOf(written); ok {
		e.WithHint("%s is a distribution: write y ~ %[1]s(...), %s(y | ...) or %[1]s_rng(...)", written, density)
	} else if c.visible[written] != nil {
		e.WithHint("%s is a variable; index it with [ ], or multiply it with *", written)
	} else {
		c.suggest(e, call.Name, c.functionNames)
	}
}

// arguments checks a call's arguments, among which a builtin may be given a user's function.
func (c *checker) arguments(call *syntax.Call) (valid bool) {
	functions := 0
	for i, arg := range call.Args {
		id, ok := arg.(*syntax.Ident)
		if !ok || c.visible[id.Name] != nil || call.Operator != "" {
			continue
		}
		name, unnormalized := normalizedName(id.Name)
		if len(c.functions[name]) == 0 || functions == mostFunctions {
			continue
		}
		functions++
		if unnormalized {
			c.require(dropConstants, id.Span, id.Name)
		}
		if hasSuffix(name, "_rng", "_lp") || (hasSuffix(name, "_jacobian") && slices.ContainsFunc(c.functions[name], touchesJacobian)) {
			c.errorf(id.Span, "a function whose name ends in _rng, _lp or _jacobian cannot be an argument")
		}
		ref := &syntax.FunctionRef{ExprInfo: id.ExprInfo, Unnormalized: unnormalized}
		refer(ref, c.functions[name][0])
		call.Args[i] = ref
	}
	_, valid = c.exprs(call.Args)
	return valid
}

func refer(ref *syntax.FunctionRef, f *syntax.Function) {
	ref.Function, ref.Type = f, types.Type{Kind: types.Function, Func: &f.Signature}
}

func argumentTypes(call *syntax.Call) []types.Type {
	return lists.Map(call.Args, func(arg syntax.Expr) types.Type { return arg.Info().Type })
}

// operator resolves an operator whose operands are checked.
func (c *checker) operator(call *syntax.Call) types.Type {
	args := argumentTypes(call)
	if call.Operator == "/" && args[1].Kind.Rank() == 2 && !args[0].IsScalar() {
		call.Name = "mdivide_right"
	}
	match, ok := types.Resolve(c.library.Overloads(call.Name), args)
	hint := operatorHint(call.Operator, args)
	if call.Operator == "%/%" {
		ok, hint = ok && match.Result.Is(types.Int), "it divides ints; use / for reals"
	}
	if !ok {
		c.errorf(call.Span, "%s cannot be applied to %s", call.Operator, types.List(args)).WithHint("%s", hint)
		return invalid
	}
	call.Builtin = match.Overload
	return c.pass(call, match.Signature)
}

func operatorHint(operator string, args []types.Type) string {
	last := args[len(args)-1]
	switch {
	case strings.ContainsAny(operator, "<>=") && (!args[0].IsScalar() || !last.IsScalar()):
		return "compare one number at a time, such as x[1] or max(x)"
	case args[0].Depth > 0 || last.Depth > 0:
		return "arrays have no arithmetic; convert with to_vector, or use a loop"
	case (operator == "*" || operator == "/") && last.Kind.Rank() == 1 && args[0].Equal(last):
		return "use ." + operator + " to work element by element"
	case args[0].Kind.Rank() > 0 && last.Kind.Rank() == 1:
		return "a ' turns a vector into a row vector, and back"
	case operator == "%":
		return "use fmod for reals"
	}
	return ""
}

// resolve picks the overload of call.Name for checked arguments. A user's
// function wins a tie, since old programs define what later became builtins.
func (c *checker) resolve(call *syntax.Call) types.Type {
	builtin, found := c.matchBuiltin(call, 0)
	user, promotions := c.matchUser(call)
	var signature types.Signature
	switch {
	case user != nil && (!found || promotions <= builtin.Promotions):
		call.User, signature = user, user.Signature
	case found:
		call.Builtin, signature = builtin.Overload, builtin.Signature
	default:
		c.mismatch(call)
		return invalid
	}
	c.requireCallable(call)
	return c.pass(call, signature)
}

// matchBuiltin also settles which overload each function among the arguments from index `from` on means.
func (c *checker) matchBuiltin(call *syntax.Call, from int) (best types.Match, found bool) {
	for i := from; i < len(call.Args); i++ {
		ref, ok := call.Args[i].(*syntax.FunctionRef)
		if !ok {
			continue
		}
		chosen := ref.Function
		for _, f := range c.functions[chosen.Name] {
			refer(ref, f)
			if m, ok := c.matchBuiltin(call, i+1); ok && (!found || m.Promotions < best.Promotions) {
				best, found, chosen = m, true, f
			}
		}
		refer(ref, chosen)
		return c.matchBuiltin(call, i+1)
	}
	return types.Resolve(c.library.Overloads(call.Name), argumentTypes(call))
}

func (c *checker) matchUser(call *syntax.Call) (best *syntax.Function, fewest int) {
	var rival *syntax.Function
	for _, f := range c.functions[call.Name] {
		n, ok := f.Signature.Accepts(argumentTypes(call))
		switch {
		case ok && (best == nil || n < fewest):
			best, fewest, rival = f, n, nil
		case ok && n == fewest:
			rival = f
		}
	}
	if rival != nil {
		c.errorf(call.Span, "this call fits both %s%s and %[1]s%[3]s", call.Name, types.List(best.Signature.Params), types.List(rival.Signature.Params)).
			WithHint("give the arguments the exact types of one of them")
	}
	return best, fewest
}

// pass promotes the arguments to the parameters of s and returns its result.
func (c *checker) pass(call *syntax.Call, s types.Signature) types.Type {
	for i, param := range s.Params {
		convert(&call.Args[i], param.Type)
		info := call.Args[i].Info()
		if param.Data && info.Level != 0 {
			c.errorf(info.Span, "argument %d of %s must be data, but this may depend on parameters", i+1, call.Name).
				WithHint("compute it in transformed data; inside a function, mark the arguments it comes from as `data`")
		}
	}
	return s.Result
}

func (c *checker) mismatch(call *syntax.Call) {
	candidates := lists.Map(c.functions[call.Name], func(f *syntax.Function) string { return f.Signature.String() })
	for _, o := range c.library.Overloads(call.Name) {
		candidates = append(candidates, o.Signature)
	}
	distance := func(signature string) int {
		d := strings.Count(signature, ", ") + 1 - len(call.Args)
		return d * d
	}
	slices.SortStableFunc(candidates, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	hint := "it takes"
	for _, signature := range candidates[:min(len(candidates), shownCandidates)] {
		hint += "\n  " + call.Name + signature
	}
	if len(candidates) > shownCandidates {
		hint += "\n  and other forms"
	}
	c.errorf(call.Span, "%s cannot be called with %s", call.Name, types.List(argumentTypes(call))).WithHint("%s", hint)
}
