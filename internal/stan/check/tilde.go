package check

import (
	"strings"

	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
)

// densityOf returns the name of a family's log density.
func (c *checker) densityOf(family string) (string, bool) {
	if c.isFunction(family + "_lpmf") {
		return family + "_lpmf", true
	}
	return c.familyFunction(family, "_lpdf")
}

func (c *checker) familyNames() []string {
	var families []string
	for _, name := range c.functionNames() {
		if hasSuffix(name, "_lpdf", "_lpmf") {
			families = append(families, name[:len(name)-len("_lpdf")])
		}
	}
	return families
}

func (c *checker) tilde(s *syntax.Tilde) {
	c.require(addToTarget, s.Span, "~")
	call := s.Density
	valid := c.arguments(call)
	name, ok := c.densityOf(s.Family)
	if !ok {
		c.unknownFamily(s)
	}
	if !ok || !valid {
		return
	}
	if c.isFunction(s.Family+"_lpdf") && call.Args[0].Info().Type.IsContinuous() {
		name = s.Family + "_lpdf" // a family may have both forms
	}
	if hasSuffix(name, "_log") {
		c.program.NoteOld(call.NameSpan, name, s.Family+"_lpdf")
	}
	call.Name, call.Unnormalized = name, true
	c.settle(call, c.resolve(call))
	switch {
	case call.Type.Kind == types.Invalid:
	case !call.Type.Is(types.Real):
		c.errorf(call.NameSpan, "%s must return real to be used with ~", name)
	case s.Truncation != nil:
		c.truncation(s)
	}
}

func (c *checker) unknownFamily(s *syntax.Tilde) {
	e := c.errorf(s.Density.NameSpan, "there is no distribution %q", s.Family)
	cut := strings.LastIndexByte(s.Family, '_')
	if cut > 0 && hasSuffix(s.Family, "_lpdf", "_lpmf", "_lupdf", "_lupmf", "_rng") {
		e.WithHint("after ~ the name has no suffix: write %s", s.Family[:cut])
		return
	}
	c.suggest(e, s.Family, c.familyNames)
}

func (c *checker) truncation(s *syntax.Tilde) {
	t, density := s.Truncation, s.Density
	discrete := hasSuffix(density.Name, "_lpmf") || (density.User != nil && !density.User.Params[0].Type.IsContinuous())
	if t.Lower != nil && c.truncationBound(&t.Lower, discrete) {
		at := t.Lower
		if discrete { // the bound itself stays possible
			one := &syntax.Number{ExprInfo: syntax.ExprInfo{Span: at.Info().Span, Type: types.Int.Type()}, Value: 1}
			at = syntax.Infix("-", at, one)
			c.expr(&at)
		}
		suffix := "_lccdf"
		if t.Upper != nil {
			suffix = "_lcdf"
		}
		t.AtLower = c.tail(s, suffix, at)
	}
	if t.Upper != nil && c.truncationBound(&t.Upper, discrete) {
		t.AtUpper = c.tail(s, "_lcdf", t.Upper)
	}
}

func (c *checker) truncationBound(place *syntax.Expr, discrete bool) (valid bool) {
	t, want := c.expr(place), types.Real.Type()
	if discrete {
		want = types.Int.Type()
	}
	if !convert(place, want) {
		c.errorf((*place).Info().Span, "a bound of this distribution must be %s, but this is %s", want, t)
		return false
	}
	return t.Kind != types.Invalid
}

// tail returns the call of the family's distribution function at a bound.
func (c *checker) tail(s *syntax.Tilde, suffix string, bound syntax.Expr) *syntax.Call {
	name, ok := c.familyFunction(s.Family, suffix)
	if !ok {
		c.errorf(s.Span, "%s cannot be truncated, because there is no %s", s.Family, name)
		return nil
	}
	call := &syntax.Call{
		ExprInfo: syntax.ExprInfo{Span: s.Span}, Name: name, NameSpan: s.Density.NameSpan,
		Args: append([]syntax.Expr{bound}, s.Density.Args[1:]...), Bar: true,
	}
	c.settle(call, c.resolve(call))
	return call
}
