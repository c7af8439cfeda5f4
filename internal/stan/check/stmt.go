package check

import (
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
)

func (c *checker) stmts(list []syntax.Stmt) {
	for _, s := range list {
		c.stmt(s)
	}
}

func (c *checker) stmt(s syntax.Stmt) {
	if c.full() {
		return
	}
	switch s := s.(type) {
	case *syntax.Decl:
		c.decl(s)
	case *syntax.Assign:
		c.assign(s)
	case *syntax.Tilde:
		c.tilde(s)
	case *syntax.Increment:
		c.increment(s)
	case *syntax.CallStmt:
		c.callStmt(s)
	case *syntax.Print:
		c.print(s)
	case *syntax.Block:
		c.scoped(func() { c.stmts(s.Stmts) })
	case *syntax.If:
		c.condition(&s.Cond)
		c.stmt(s.Then)
		c.stmt(s.Else)
	case *syntax.For:
		c.integer(&s.From, "the start of a loop")
		c.integer(&s.To, "the end of a loop")
		s.Var.Type = types.Int.Type()
		c.loop(s.Var, 0, s.Body)
	case *syntax.Foreach:
		c.foreach(s)
	case *syntax.While:
		c.condition(&s.Cond)
		c.loop(nil, 0, s.Body)
	case *syntax.Break, *syntax.Continue:
		if c.loops == 0 {
			c.errorf(s.Pos(), "break and continue can be used only inside a loop")
		}
	case *syntax.Return:
		c.returnStmt(s)
	}
}

func (c *checker) loop(variable *syntax.Symbol, level syntax.Level, body syntax.Stmt) {
	c.loops++
	c.scoped(func() {
		if variable != nil {
			c.declare(variable, level)
		}
		c.stmt(body)
	})
	c.loops--
}

func (c *checker) foreach(s *syntax.Foreach) {
	t := c.expr(&s.Over)
	switch {
	case t.Kind == types.Invalid:
	case t.Depth > 0:
		s.Var.Type = t.Array(-1)
	case t.Rank() > 0:
		s.Var.Type = like(t, types.Real)
	default:
		c.errorf(s.Over.Info().Span, "a loop runs over a range, an array, a vector or a matrix, but this is %s", t).
			WithHint("a range is written 1:N")
	}
	c.loop(s.Var, s.Over.Info().Level, s.Body)
}

func (c *checker) increment(s *syntax.Increment) {
	if s.Jacobian {
		c.require(addToJacobian, s.Span, "jacobian +=")
	} else {
		c.require(addToTarget, s.Span, "target +=")
	}
	t := c.expr(&s.Value)
	if t.Kind != types.Invalid && (!t.IsNumeric() || t.Kind.IsComplex()) {
		c.errorf(s.Value.Info().Span, "only reals can be added to the log density, but this is %s", t)
	}
}

func (c *checker) callStmt(s *syntax.CallStmt) {
	c.settle(s.Call, c.call(s.Call))
	t := s.Call.Type
	if t.Kind != types.Invalid && t.Kind != types.Void {
		e := c.errorf(s.Span, "the %s that %s returns is not used", t, s.Call.Name)
		if hasSuffix(s.Call.Name, conditionalSuffixes...) {
			e.WithHint("write target += before it")
		}
	}
}

func (c *checker) print(s *syntax.Print) {
	for i, arg := range s.Args {
		if text, ok := arg.(*syntax.String); ok {
			text.Type = types.String.Type()
		}
		c.expr(&s.Args[i])
	}
}

func (c *checker) returnStmt(s *syntax.Return) {
	if c.function == nil {
		c.errorf(s.Span, "return can be used only inside a function")
		return
	}
	want := c.function.Signature.Result
	if s.Value == nil {
		if want.Kind != types.Void {
			c.errorf(s.Span, "%s must return %s", c.function.Name, want)
		}
		return
	}
	t := c.expr(&s.Value)
	if !convert(&s.Value, want) {
		c.errorf(s.Value.Info().Span, "%s returns %s, but this is %s", c.function.Name, want, t).WithHint("%s", conversionHint(t, want))
	}
}

func (c *checker) assign(s *syntax.Assign) {
	want, got := c.expr(&s.Target), c.expr(&s.Value)
	if want.Kind == types.Invalid {
		return
	}
	c.assignable(s.Target, true)
	if s.Operator != "" && got.Kind != types.Invalid {
		call := syntax.Infix(s.Operator, s.Target, s.Value)
		c.settle(call, c.operator(call))
		s.Value = call
	}
	c.store(s.Span, &s.Value, want)
}

// store promotes a checked value to the type of the place that receives it.
func (c *checker) store(span source.Span, value *syntax.Expr, want types.Type) {
	got := (*value).Info().Type
	if !convert(value, want) {
		c.errorf(span, "%s cannot be assigned to %s", got, want).WithHint("%s", conversionHint(got, want))
	}
}

func conversionHint(got, want types.Type) string {
	switch {
	case got.Is(types.Real) && want.Is(types.Int):
		return "declare the variable real, or convert data with to_int"
	case got.Depth == 0 && want.Depth == 0 && got.Rank() == 1 && want.Rank() == 1:
		return "a ' turns a vector into a row vector, and back"
	case !got.IsNumeric():
	case want.Depth == 0 && want.Rank() > 0 && got.IsScalar():
		return "rep_" + want.Kind.Real().String() + " repeats a number"
	case want.Depth == 0 && want.Rank() > 0:
		return "convert it with to_" + want.Kind.Real().String()
	case want.Depth == 1 && want.Kind == types.Real && got.Rank() > 0:
		return "convert it with to_array_1d"
	}
	return ""
}

// assignable reports a checked target that is not a place this block may change.
func (c *checker) assignable(target syntax.Expr, outermost bool) {
	switch e := target.(type) {
	case *syntax.Ident:
		c.assignableVariable(e)
	case *syntax.TupleSlot:
		c.assignable(e.X, false)
	case *syntax.Indexed:
		if !outermost && !allSingle(e.Indices) {
			c.errorf(e.Span, "on the left of =, a range or an array of indices must be in the last brackets").
				WithHint("write x[a:b, i] for rows a to b of column i")
		}
		c.assignable(e.X, false)
	case *syntax.TupleLit:
		if !outermost {
			c.errorf(e.Span, "a tuple expression cannot be assigned to in part")
		}
		for _, item := range e.Items {
			c.assignable(item, true)
		}
	default:
		c.errorf(target.Info().Span, "only a variable, or a part of one, can be assigned to")
	}
}

func (c *checker) assignableVariable(id *syntax.Ident) {
	s := id.Symbol
	switch {
	case s.Decl == nil:
		c.errorf(id.Span, "%q cannot be changed, because it is a function's argument or a loop's variable", id.Name).
			WithHint("copy it into a local variable")
	case s.Block != c.block:
		e := c.errorf(id.Span, "%q belongs to the %s block and cannot be changed in the %s block", id.Name, s.Block, c.block)
		if s.Block == syntax.Parameters {
			e.WithHint("use ~ to give it a distribution, or declare it in transformed parameters to compute it")
		}
	}
}
