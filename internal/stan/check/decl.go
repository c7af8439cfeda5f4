package check

import (
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
)

func (c *checker) decl(d *syntax.Decl) {
	c.sizedType(d.Type)
	continuousOnly := c.depth == 0 && (c.block == syntax.Parameters || c.block == syntax.TransformedParameters)
	if continuousOnly && d.Type.Type.Contains(func(k types.Kind) bool { return k == types.Int }) {
		c.errorf(d.Type.Span, "the %s block cannot hold integers", c.block).
			WithHint("sum a discrete unknown out of the model, for example with log_sum_exp; keep other ints in local variables or in transformed data")
	}
	c.declare(d.Symbol, c.variableLevel()) // first: the initial value may ask for the variable's own size
	if d.Init != nil {
		c.expr(&d.Init)
		c.store(d.Span, &d.Init, d.Type.Type)
	}
}

func (c *checker) sizedType(t *syntax.SizedType) {
	for _, size := range append(placesOf(t.ArrayDims), placesOf(t.Sizes)...) {
		c.integer(size, "a size")
		if c.depth == 0 && c.block >= syntax.Parameters {
			syntax.WalkExpr(*size, c.fixedByData)
		}
	}
	constrained := t.Constraint != syntax.Unconstrained
	for _, bound := range []*syntax.Expr{&t.Lower, &t.Upper, &t.Offset, &t.Multiplier} {
		if *bound != nil {
			c.bound(bound, t.Type)
			constrained = true
		}
	}
	if t.Type.Kind == types.Int && (t.Offset != nil || t.Multiplier != nil) {
		c.errorf(t.Span, "an int cannot have an offset or a multiplier")
	}
	if constrained && t.Type.Kind.IsComplex() {
		c.errorf(t.Span, "complex numbers cannot have bounds, an offset or a multiplier")
	}
	if constrained && c.depth > 0 {
		c.errorf(t.Span, "a local variable cannot have constraints").
			WithHint("declare it as a plain %s, or at the top of a block other than model", t.Type.Kind)
	}
	for _, slot := range t.Slots {
		c.sizedType(slot)
	}
}

// fixedByData reports a part of an output variable's size that may differ between draws.
func (c *checker) fixedByData(e syntax.Expr) {
	varies := false
	switch e := e.(type) {
	case *syntax.Ident:
		varies = e.Symbol != nil && e.Symbol.Block >= syntax.Parameters
	case *syntax.Call:
		varies = hasSuffix(e.Name, "_rng")
	}
	if varies {
		c.errorf(e.Info().Span, "sizes at the top of the %s block must be fixed by the data", c.block).
			WithHint("compute the size in transformed data")
	}
}

// bound checks a bound, offset or multiplier: a scalar, or one value for each of the variable's.
func (c *checker) bound(place *syntax.Expr, declared types.Type) {
	t, scalar := c.expr(place), types.Real.Type()
	if declared.Kind == types.Int {
		scalar = types.Int.Type()
	}
	if !convert(place, scalar) && !convert(place, declared) && !convert(place, declared.Base()) {
		c.errorf((*place).Info().Span, "a bound of %s cannot be %s", declared, t)
	}
}
