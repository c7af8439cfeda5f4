package check

import (
	"slices"

	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
)

func (c *checker) indexed(e *syntax.Indexed) types.Type {
	t, valid := c.expr(&e.X), true
	for i := range e.Indices {
		valid = c.index(&e.Indices[i]) && valid
	}
	if t.Kind == types.Invalid || !valid {
		return invalid
	}
	if len(e.Indices) > t.Rank() {
		c.errorf(e.Span, "too many indices: %s takes at most %d, but has %d here", t, t.Rank(), len(e.Indices))
		return invalid
	}
	result := indexedType(t, e.Indices)
	if inner, ok := e.X.(*syntax.Indexed); ok && allSingle(inner.Indices) {
		e.X, e.Indices = inner.X, slices.Concat(inner.Indices, e.Indices)
	}
	return result
}

func (c *checker) index(index *syntax.Index) (valid bool) {
	for _, end := range []*syntax.Expr{&index.From, &index.To} {
		if *end != nil {
			c.integer(end, "the end of a range")
		}
	}
	if index.At == nil {
		return true
	}
	t := c.expr(&index.At)
	switch {
	case t.Kind == types.Invalid:
		return false
	case t.Kind != types.Int || t.Depth > 1:
		c.errorf(index.At.Info().Span, "an index must be an int or an array[] int, but this is %s", t)
		return false
	case t.Depth == 1:
		index.Kind = syntax.Multi
	}
	return true
}

func allSingle(indices []syntax.Index) bool {
	return !slices.ContainsFunc(indices, func(index syntax.Index) bool { return index.Kind != syntax.Single })
}

// indexedType is t without the dimensions that have a single index.
func indexedType(t types.Type, indices []syntax.Index) types.Type {
	drops := func(dim int) bool { return dim < len(indices) && indices[dim].Kind == syntax.Single }
	depth := 0
	for dim := range t.Depth {
		if !drops(dim) {
			depth++
		}
	}
	base := t.Base()
	row, column := drops(t.Depth), drops(t.Depth+1)
	switch {
	case row && (column || t.Kind.Rank() == 1):
		base = like(t, types.Real)
	case row:
		base = like(t, types.RowVector)
	case column:
		base = like(t, types.Vector)
	}
	return base.Array(depth)
}
