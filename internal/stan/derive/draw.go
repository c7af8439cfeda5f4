package derive

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
)

// mostTries is how often a draw outside its bounds is repeated.
const mostTries = 100_000

// constraintOf gives the constrained type whose values a family draws.
var constraintOf = map[string]syntax.Constraint{
	"dirichlet": syntax.Simplex, "lkj_corr": syntax.CorrMatrix, "lkj_corr_cholesky": syntax.CholeskyCorr,
	"wishart": syntax.CovMatrix, "inv_wishart": syntax.CovMatrix,
	"wishart_cholesky": syntax.CholeskyCov, "inv_wishart_cholesky": syntax.CholeskyCov,
}

// sharedVector gives the position of the argument that is one vector for each
// observation of a family, or one for them all.
var sharedVector = map[string]int{"categorical": 0, "categorical_logit": 0, "ordered_logistic": 1, "ordered_probit": 1}

// argument is an argument of a distribution, as text.
type argument struct {
	text string
	types.Type
}

func argumentsOf(t flow.Term) []argument {
	return lists.Map(t.Density.Args[1:], func(arg syntax.Expr) argument { return argument{text(arg), arg.Info().Type} })
}

// isJoint reports whether a term's density is of a whole vector or matrix, as a user's may be.
func isJoint(t flow.Term) bool {
	return t.Density.User != nil || constraintOf[t.Family()] != "" || strings.Contains(t.Family(), "multi")
}

func truncation(t flow.Term) []syntax.Expr {
	if tilde, ok := t.Stmt.(*syntax.Tilde); ok && tilde.Truncation != nil {
		return slices.DeleteFunc([]syntax.Expr{tilde.Truncation.Lower, tilde.Truncation.Upper}, func(e syntax.Expr) bool { return e == nil })
	}
	return nil
}

// draw writes the statements that replace a density. Their locals end in an
// underscore, to keep clear of the program's names.
func draw(t flow.Term, v variate) (string, error) {
	family, whole, root := t.Family(), v.part.Info().Span, syntax.Root(v.part).Span
	present := argument{text(v.part), v.part.Info().Type}
	target := whole.File.Text[whole.Start:root.Start] + Drawn(v.symbol.Name) + whole.File.Text[root.End:whole.End]
	args, limits := argumentsOf(t), limitsOf(t)

	var body string
	joint := isJoint(t)
	switch {
	case joint && (limits != nil || flow.Unflattened(t.Density.Args[0]) != t.Density.Args[0]):
		return "", source.Errorf(t.Stmt.Pos(), "%s cannot be drawn within bounds or into another shape", family)
	case joint:
		body = drawJointly(t, target, present, args)
	default:
		family, args = plainFamily(family, args)
		var ok bool
		body, ok = drawElements(family, target, present, args, limits)
		if !ok {
			return "", source.Errorf(t.Stmt.Pos(), "the sizes in this statement do not give each element one distribution")
		}
	}
	if v.inverse != "" {
		body += " " + target + " = " + fmt.Sprintf(v.inverse, target) + ";"
	}
	return fmt.Sprintf("{ %s %s += %s; }", body, Count(v.symbol.Name), sizeOf(present)), nil
}

func sizeOf(a argument) string {
	if a.IsScalar() {
		return "1"
	}
	return "num_elements(" + a.text + ")"
}

// limitsOf returns comparisons that a draw must pass, such as ">= (0)": those of
// a truncation, and a parameter's declared bounds.
func limitsOf(t flow.Term) (limits []string) {
	add := func(lower, upper syntax.Expr) {
		if lower != nil {
			limits = append(limits, ">= ("+text(lower)+")")
		}
		if upper != nil {
			limits = append(limits, "<= ("+text(upper)+")")
		}
	}
	if tilde, ok := t.Stmt.(*syntax.Tilde); ok && tilde.Truncation != nil {
		add(tilde.Truncation.Lower, tilde.Truncation.Upper)
	}
	v := t.Variable()
	if flow.IsParameter(v) {
		add(v.Decl.Type.Lower, v.Decl.Type.Upper)
	}
	return limits
}

// plainFamily rewrites a family that has no _rng function of its own, or none
// that takes one observation at a time.
func plainFamily(family string, args []argument) (string, []argument) {
	if plain, ok := strings.CutSuffix(family, "_glm"); ok && !strings.HasPrefix(family, "categorical") {
		at := 0
		if plain == "binomial_logit" {
			at = 1
		}
		predictor := argument{fmt.Sprintf("(%s) * (%s)", args[at].text, args[at+1].text), types.Real.Type()}
		used := 2
		if plain != "ordered_logistic" {
			predictor.text, used = fmt.Sprintf("(%s) + (%s) * (%s)", args[at+1].text, args[at].text, args[at+2].text), 3
		}
		if args[at].Is(types.Matrix) || used == 3 && !args[at+1].IsScalar() {
			predictor.Type = types.Vector.Type()
		}
		family, args = strings.TrimSuffix(plain, "_id"), slices.Replace(args, at, at+used, predictor)
	}
	if family == "binomial_logit" {
		family, args[1].text, args[1].Kind = "binomial", "inv_logit("+args[1].text+")", max(args[1].Kind, types.Real)
	}
	return family, args
}

// drawElements draws each element of a variate by itself.
func drawElements(family, target string, present argument, args []argument, limits []string) (string, bool) {
	var code strings.Builder
	fmt.Fprintf(&code, "int n_ = %s; array[n_] %s d_; ", sizeOf(present), scalarOf(present))
	each := make([]string, len(args))
	for i, arg := range args {
		at, shares := sharedVector[family]
		shares = shares && at == i
		switch {
		case arg.IsScalar() || shares && arg.Depth == 0:
			each[i] = arg.text
		case present.IsScalar():
			return "", false
		case shares:
			each[i] = "(" + arg.text + ")[i_]"
		default:
			fmt.Fprintf(&code, "array[n_] %s a%d_ = to_array_1d(%s); ", scalarOf(arg), i, arg.text)
			each[i] = fmt.Sprintf("a%d_[i_]", i)
		}
	}
	once := fmt.Sprintf("d_[i_] = %s_rng(%s);", family, strings.Join(each, ", "))
	if limits != nil {
		inside := "d_[i_] " + strings.Join(limits, " && d_[i_] ")
		once = fmt.Sprintf(`int tries_ = 0; %[1]s while (!(%[2]s)) { tries_ += 1; if (tries_ > %[3]d) reject("%[4]s has next to no mass within the bounds"); %[1]s }`,
			once, inside, mostTries, family)
	}
	shaped, ok := reshaped(present)
	fmt.Fprintf(&code, "for (i_ in 1:n_) { %s } %s = %s;", once, target, shaped)
	return code.String(), ok
}

func scalarOf(a argument) string {
	if a.Kind == types.Int {
		return "int"
	}
	return "real"
}

// reshaped gives the array d_ the shape of a.
func reshaped(a argument) (string, bool) {
	switch {
	case a.IsScalar():
		return "d_[1]", true
	case a.Is(types.Vector), a.Is(types.RowVector):
		return "to_" + a.Kind.String() + "(d_)", true
	case a.Is(types.Matrix):
		return fmt.Sprintf("to_matrix(d_, rows(%[1]s), cols(%[1]s))", a.text), true
	}
	return "d_", a.Rank() == 1
}

// drawJointly draws a whole vector or matrix, or each of an array of them.
func drawJointly(t flow.Term, target string, present argument, args []argument) string {
	family := t.Family()
	builtin := t.Density.User == nil
	repeated := builtin && present.Depth > 0 && present.Kind != types.Int
	var each []string
	if builtin && strings.HasPrefix(family, "lkj") {
		each = append(each, "rows("+present.text+")")
	}
	for _, arg := range args {
		if repeated && arg.Depth > 0 {
			arg.text = "(" + arg.text + ")[i_]"
		}
		each = append(each, arg.text)
	}
	if builtin && strings.Contains(family, "multinomial") {
		each = append(each, "sum("+present.text+")")
	}
	call := fmt.Sprintf("%s_rng(%s)", family, strings.Join(each, ", "))
	if builtin && present.Kind == types.RowVector {
		call = "to_row_vector(" + call + ")"
	}
	if repeated {
		return fmt.Sprintf("for (i_ in 1:size(%s)) %s[i_] = %s;", present.text, target, call)
	}
	return target + " = " + call + ";"
}

// drawUniform draws a parameter that has two bounds and no density.
func drawUniform(v *syntax.Symbol) string {
	bounds := []argument{{text(v.Decl.Type.Lower), types.Real.Type()}, {text(v.Decl.Type.Upper), types.Real.Type()}}
	if code, ok := drawElements("uniform", Drawn(v.Name), argument{v.Name, v.Type}, bounds, nil); ok {
		return "{ " + code + " } "
	}
	return "" // its draws stay NaN
}
