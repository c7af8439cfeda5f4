package check

import (
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
)

var invalid types.Type

// expr checks the expression at place, which it may replace, and returns its type.
func (c *checker) expr(place *syntax.Expr) types.Type {
	if call, ok := (*place).(*syntax.Call); ok {
		*place = c.replaceIfElse(call)
	}
	e := *place
	info := e.Info()
	if info.Type.Kind != types.Invalid {
		return info.Type // a literal, or a node that the tree shares
	}
	c.settle(e, c.typeOf(e))
	if info.Type.Kind == types.Void {
		c.errorf(info.Span, "this function returns no value")
		info.Type = invalid
	}
	return info.Type
}

// settle gives e its type, and the level that follows from its operands.
func (c *checker) settle(e syntax.Expr, t types.Type) {
	info := e.Info()
	info.Type = t
	for _, operand := range syntax.Operands(e) {
		info.Level |= operand.Info().Level
	}
	if !t.IsContinuous() || c.block == syntax.GeneratedQuantities {
		info.Level = 0
	}
}

func (c *checker) typeOf(e syntax.Expr) types.Type {
	switch e := e.(type) {
	case *syntax.String:
		c.errorf(e.Span, "a string can only be an argument of print, reject or fatal_error")
	case *syntax.Ident:
		return c.ident(e)
	case *syntax.Call:
		return c.call(e)
	case *syntax.Logical:
		c.condition(&e.Left)
		c.condition(&e.Right)
		return types.Int.Type()
	case *syntax.Conditional:
		c.condition(&e.Cond)
		return c.join("the two results of ?:", &e.Then, &e.Else)
	case *syntax.Indexed:
		return c.indexed(e)
	case *syntax.TupleSlot:
		return c.tupleSlot(e)
	case *syntax.ArrayLit:
		return c.arrayLit(e)
	case *syntax.RowLit:
		return c.rowLit(e)
	case *syntax.TupleLit:
		if slots, ok := c.exprs(e.Items); ok {
			return types.TupleOf(slots...)
		}
	case *syntax.Target:
		c.require(useTarget, e.Span, "target()")
		e.Level = syntax.Parameter
		return types.Real.Type()
	}
	return invalid
}

// exprs checks each expression, and reports whether all are valid.
func (c *checker) exprs(list []syntax.Expr) ([]types.Type, bool) {
	all, ok := make([]types.Type, len(list)), true
	for i := range list {
		all[i] = c.expr(&list[i])
		ok = ok && all[i].Kind != types.Invalid
	}
	return all, ok
}

func (c *checker) ident(id *syntax.Ident) types.Type {
	id.Symbol = c.visible[id.Name]
	if id.Symbol != nil {
		id.Level = id.Symbol.Level
		return id.Symbol.Type
	}
	e := c.errorf(id.Span, "%q is not declared", id.Name)
	c.suggest(e, id.Name, c.visibleNames)
	if e.Err.Hint == "" {
		e.Err.Hint = c.whyHidden(id.Name)
	}
	return invalid
}

// whyHidden explains a name that means something elsewhere in the program.
func (c *checker) whyHidden(name string) string {
	for block := syntax.Data; block <= syntax.GeneratedQuantities && !c.full(); block++ {
		for _, d := range c.program.Variables(block) {
			switch {
			case d.Symbol.Name != name:
			case c.function != nil:
				return "a function sees only its arguments; pass " + name + " as one"
			case block == syntax.Model && c.block > block:
				return "the model block's variables are local to it; declare " + name + " in transformed parameters"
			default:
				return "it is declared later, in the " + block.String() + " block"
			}
		}
	}
	if c.isFunction(name) {
		return name + " is a function; call it as " + name + "(...)"
	}
	return ""
}

// integer checks an expression that must be an int; what names its role.
func (c *checker) integer(place *syntax.Expr, what string) {
	t := c.expr(place)
	if t.Kind != types.Invalid && !t.Is(types.Int) {
		c.errorf((*place).Info().Span, "%s must be an int, but this is %s", what, t)
	}
}

func (c *checker) condition(place *syntax.Expr) {
	if c.expr(place).Is(types.Real) {
		c.program.NoteOld((*place).Info().Span, "if (x)", "if (x != 0)")
		return
	}
	c.integer(place, "a condition")
}

// convert promotes a checked expression to type to, and reports whether that is possible.
func convert(place *syntax.Expr, to types.Type) bool {
	info := (*place).Info()
	if info.Type.Kind == types.Invalid || to.Kind == types.Invalid {
		return true
	}
	if _, ok := types.Promotions(info.Type, to); !ok {
		return false
	}
	if gainsComplex(info.Type, to) {
		*place = &syntax.Promote{ExprInfo: syntax.ExprInfo{Span: info.Span, Type: to, Level: info.Level}, X: *place}
	}
	return true
}

func gainsComplex(from, to types.Type) bool {
	for i, slot := range from.Slots {
		if gainsComplex(slot, to.Slots[i]) {
			return true
		}
	}
	return to.Kind.IsComplex() && !from.Kind.IsComplex()
}

// join checks expressions and promotes them to their common type.
func (c *checker) join(what string, places ...*syntax.Expr) types.Type {
	common := c.expr(places[0])
	for _, place := range places[1:] {
		t := c.expr(place)
		joined, ok := types.Join(common, t)
		if !ok {
			if common.Kind != types.Invalid && t.Kind != types.Invalid {
				c.errorf((*place).Info().Span, "%s must have one type, but this is %s and what precedes it is %s", what, t, common)
			}
			joined = invalid
		}
		common = joined
	}
	for _, place := range places {
		convert(place, common)
	}
	return common
}

func placesOf(list []syntax.Expr) []*syntax.Expr {
	places := make([]*syntax.Expr, len(list))
	for i := range list {
		places[i] = &list[i]
	}
	return places
}

func (c *checker) arrayLit(e *syntax.ArrayLit) types.Type {
	if len(e.Items) == 0 {
		c.errorf(e.Span, "an array expression needs at least one item").WithHint("rep_array(0.0, 0) is an empty array")
		return invalid
	}
	return c.join("the items of an array", placesOf(e.Items)...).Array(1)
}

func (c *checker) rowLit(e *syntax.RowLit) types.Type {
	if len(e.Items) == 0 {
		return types.RowVector.Type()
	}
	item := c.join("the items in [...]", placesOf(e.Items)...)
	switch {
	case item.Kind == types.Invalid:
	case item.IsScalar():
		return like(item, types.RowVector)
	case item.Depth == 0 && item.Kind.Real() == types.RowVector:
		return like(item, types.Matrix)
	default:
		c.errorf(e.Span, "[...] holds numbers or row vectors, but these are %s", item).WithHint("{...} makes an array of anything")
	}
	return invalid
}

// like returns the real kind k, or its complex form if t is complex.
func like(t types.Type, k types.Kind) types.Type {
	if t.Kind.IsComplex() {
		k = k.Complex()
	}
	return k.Type()
}

func (c *checker) tupleSlot(e *syntax.TupleSlot) types.Type {
	t := c.expr(&e.X)
	switch {
	case t.Kind == types.Invalid:
	case !t.Is(types.Tuple):
		c.errorf(e.Span, "only a tuple has slots, but this is %s", t)
	case e.Slot < 0 || e.Slot >= len(t.Slots):
		c.errorf(e.Span, "%s has no slot %d", t, e.Slot+1)
	default:
		return t.Slots[e.Slot]
	}
	return invalid
}
