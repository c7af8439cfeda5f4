package check

import (
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
)

// MaxOverloads is how many of a user's functions may share a name.
const MaxOverloads = 200

// declareFunctions makes every function visible to every other, and drops forward declarations.
func (c *checker) declareFunctions() {
	var defined, forward []*syntax.Function
	for _, f := range c.program.Functions {
		if f.Body == nil {
			forward = append(forward, f)
			continue
		}
		earlier := c.definition(f)
		switch {
		case c.full():
		case earlier != nil:
			c.errorf(f.Span, "%s%s is already defined, on line %d", f.Name, types.List(f.Signature.Params), earlier.Span.Line())
		case len(c.functions[f.Name]) == MaxOverloads:
			c.errorf(f.Span, "%s has more than %d overloads, which is the limit", f.Name, MaxOverloads)
		default:
			c.functions[f.Name] = append(c.functions[f.Name], f)
		}
		defined = append(defined, f)
	}
	for _, f := range forward {
		if !c.full() && c.definition(f) == nil {
			c.errorf(f.Span, "%s is declared but never defined", f.Name).WithHint("write its body in Stan; external C++ cannot be used")
			c.functions[f.Name] = append(c.functions[f.Name], f)
		}
	}
	c.program.Functions = defined
}

// definition finds the function with the name and the parameter types of f.
func (c *checker) definition(f *syntax.Function) *syntax.Function {
	for _, other := range c.functions[f.Name] {
		if slices.EqualFunc(f.Params, other.Params, func(a, b *syntax.Symbol) bool { return a.Type.Equal(b.Type) }) {
			return other
		}
	}
	return nil
}

func (c *checker) checkFunction(f *syntax.Function) {
	c.frame = newFrame(f)
	c.checkDensityForm(f)
	c.scoped(func() {
		for i, param := range f.Params {
			level := syntax.ArgumentLevel(i)
			if f.Signature.Params[i].Data {
				level = 0
			}
			c.declare(param, level)
			c.locals |= param.Level
		}
		c.stmts(f.Body.Stmts)
	})
	f.FrameSize = c.slots
	if f.Signature.Result.Kind != types.Void && !returns(f.Body) {
		c.errorf(f.Span, "%s can reach its end without returning a value", f.Name).WithHint("end every branch with return or reject")
	}
}

func (c *checker) checkDensityForm(f *syntax.Function) {
	if normalized, ok := normalizedName(f.Name); ok {
		c.errorf(f.Span, "%s cannot be defined", f.Name).WithHint("define %s, and both names can be called", normalized)
	}
	if !hasSuffix(f.Name, "_lpdf", "_lpmf") {
		return
	}
	family := f.Name[:len(f.Name)-len("_lpdf")]
	switch {
	case !f.Signature.Result.Is(types.Real):
		c.errorf(f.Span, "a log density must return real")
	case len(f.Params) == 0:
		c.errorf(f.Span, "a log density needs an outcome as its first argument")
	case f.Name == family+"_lpdf" && !f.Params[0].Type.IsContinuous():
		c.errorf(f.Params[0].Span, "the outcome of an _lpdf function cannot be an integer").WithHint("name it %s_lpmf", family)
	case f.Name == family+"_lpmf" && f.Params[0].Type.IsContinuous():
		c.errorf(f.Params[0].Span, "the outcome of an _lpmf function must be an integer").WithHint("name it %s_lpdf", family)
	}
}

// returns reports whether s ends in a return. As in Stan, a loop whose body does counts.
func returns(s syntax.Stmt) bool {
	switch s := s.(type) {
	case *syntax.Return:
		return true
	case *syntax.Print:
		return s.Kind != syntax.PrintLine
	case *syntax.If:
		return s.Else != nil && returns(s.Then) && returns(s.Else)
	case *syntax.While:
		if always, ok := s.Cond.(*syntax.Number); ok && always.Value != 0 {
			return true
		}
	}
	_, inner := syntax.Parts(s)
	return slices.ContainsFunc(inner, returns)
}

// A privilege is something that only some blocks and functions may do.
type privilege struct {
	blocks   []syntax.BlockKind
	suffixes []string
	where    string
}

var (
	drawRandom = privilege{
		[]syntax.BlockKind{syntax.TransformedData, syntax.GeneratedQuantities}, []string{"_rng"},
		"transformed data, generated quantities and functions whose names end in _rng",
	}
	addToTarget = privilege{
		[]syntax.BlockKind{syntax.Model}, []string{"_lp"},
		"the model block and functions whose names end in _lp",
	}
	useTarget = privilege{
		[]syntax.BlockKind{syntax.TransformedParameters, syntax.Model}, []string{"_lp"},
		"transformed parameters, the model block and functions whose names end in _lp",
	}
	addToJacobian = privilege{
		[]syntax.BlockKind{syntax.TransformedParameters}, []string{"_jacobian"},
		"transformed parameters and functions whose names end in _jacobian",
	}
	dropConstants = privilege{
		[]syntax.BlockKind{syntax.Model}, []string{"_lpdf", "_lpmf", "_lp"},
		"the model block and functions whose names end in _lpdf, _lpmf or _lp",
	}
)

func (c *checker) require(p privilege, span source.Span, what string) {
	if !slices.Contains(p.blocks, c.block) && (c.function == nil || !hasSuffix(c.function.Name, p.suffixes...)) {
		c.errorf(span, "%s can be used only in %s", what, p.where)
	}
}

// requireCallable enforces what a function's suffix says about where it may be called.
func (c *checker) requireCallable(call *syntax.Call) {
	switch {
	case hasSuffix(call.Name, "_rng"):
		c.require(drawRandom, call.NameSpan, call.Name)
	case hasSuffix(call.Name, "_lp"):
		c.require(useTarget, call.NameSpan, call.Name)
	case hasSuffix(call.Name, "_jacobian") && (call.User == nil || touchesJacobian(call.User)):
		c.require(addToJacobian, call.NameSpan, call.Name)
	}
}

// touchesJacobian is false for functions that merely have the suffix, which meant nothing before Stan 2.36.
func touchesJacobian(f *syntax.Function) (found bool) {
	if f.Body == nil {
		return false
	}
	syntax.WalkStmts(f.Body.Stmts, func(s syntax.Stmt) {
		increment, ok := s.(*syntax.Increment)
		found = found || (ok && increment.Jacobian)
	})
	syntax.WalkExprs(f.Body.Stmts, func(e syntax.Expr) {
		call, ok := e.(*syntax.Call)
		found = found || (ok && hasSuffix(call.Name, "_jacobian"))
	})
	return found
}

func hasSuffix(name string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// normalizedName turns a name that ends in _lupdf or _lupmf into the one that is defined.
func normalizedName(name string) (string, bool) {
	if !hasSuffix(name, "_lupdf", "_lupmf") {
		return name, false
	}
	u := len(name) - len("updf")
	return name[:u] + name[u+1:], true
}
