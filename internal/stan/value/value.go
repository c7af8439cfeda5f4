// Package value holds what Stan expressions evaluate to: shapes over
// [graph.Real], each of which is a number or a node of the graph.
package value

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/graph"
)

// Value is a scalar, a rectangular container or a tuple. It does not know its
// Stan type: an int is a whole real, a vector, a row vector and an array of
// reals are alike, and a complex number is a last dimension of size 2.
//
// Values share memory freely, so only a variable's own storage is ever written to.
type Value struct {
	scalar graph.Real
	array  *array
}

type array struct {
	dims  []int
	reals []graph.Real
	items []Value
}

// Scalar returns x as a Value.
func Scalar(x graph.Real) Value { return Value{scalar: x} }

// Int returns the known integer n.
func Int(n int) Value { return Value{scalar: graph.Int(n)} }

// New returns a container over reals, in row-major order: the last index runs
// fastest, in matrices too. With no dims it returns the one scalar.
func New(reals []graph.Real, dims ...int) Value {
	if len(dims) == 0 {
		return Value{scalar: reals[0]}
	}
	return Value{array: &array{dims: dims, reals: reals}}
}

// Vector returns the one-dimensional container over reals.
func Vector(reals []graph.Real) Value { return New(reals, len(reals)) }

// Tuple returns a tuple. An array of tuples is held as a tuple of arrays: dims
// are the array's, and the dimensions of each item begin with them.
func Tuple(items []Value, dims ...int) Value { return Value{array: &array{dims: dims, items: items}} }

// IsScalar reports whether v is an int or a real.
func (v Value) IsScalar() bool { return v.array == nil }

// Real returns the scalar v.
func (v Value) Real() graph.Real { return v.scalar }

// Dims returns the size of each dimension; none for a scalar.
func (v Value) Dims() []int {
	if v.array == nil {
		return nil
	}
	return v.array.dims
}

// Reals returns the elements of a container, or a scalar as one element.
func (v Value) Reals() []graph.Real {
	if v.array == nil {
		return []graph.Real{v.scalar}
	}
	return v.array.reals
}

// Len returns the number of elements; 1 for a scalar.
func (v Value) Len() int {
	if v.array == nil {
		return 1
	}
	return len(v.array.reals)
}

// At returns element i in row-major order, from 0. A scalar is every element.
func (v Value) At(i int) graph.Real {
	if v.array == nil {
		return v.scalar
	}
	return v.array.reals[i]
}

// Items returns the slots of a tuple, and nil for anything else.
func (v Value) Items() []Value {
	if v.array == nil {
		return nil
	}
	return v.array.items
}

// Index returns a view of entry i, from 0, of the first dimension.
func (v Value) Index(i int) Value {
	a := v.array
	if a.items != nil {
		return Tuple(lists.Map(a.items, func(item Value) Value { return item.Index(i) }), a.dims[1:]...)
	}
	size := len(a.reals) / a.dims[0]
	return New(a.reals[i*size:(i+1)*size:(i+1)*size], a.dims[1:]...)
}

// Map returns a value of the same shape with f applied to every element.
func (v Value) Map(f func(graph.Real) graph.Real) Value {
	if v.array == nil {
		return Value{scalar: f(v.scalar)}
	}
	return v.MapLeaves(func(leaf Value) Value {
		reals := make([]graph.Real, leaf.Len())
		for i := range reals {
			reals[i] = f(leaf.At(i))
		}
		return New(reals, leaf.Dims()...)
	})
}

// MapLeaves applies f to v or, if v is a tuple, to each slot at any depth. f
// must keep the dimensions that belong to an array of tuples.
func (v Value) MapLeaves(f func(Value) Value) Value {
	if v.Items() == nil {
		return f(v)
	}
	return Tuple(lists.Map(v.array.items, func(item Value) Value { return item.MapLeaves(f) }), v.array.dims...)
}

// Clone returns a copy that shares no elements with v.
func (v Value) Clone() Value {
	if v.array == nil {
		return v
	}
	return v.MapLeaves(func(leaf Value) Value { return New(slices.Clone(leaf.Reals()), leaf.Dims()...) })
}

// SameShape reports whether v and w have the same dimensions throughout.
func SameShape(v, w Value) bool {
	return slices.Equal(v.Dims(), w.Dims()) && slices.EqualFunc(v.Items(), w.Items(), SameShape)
}

// Stack returns the values, of which there is at least one and which have the
// same shape, along a new first dimension.
func Stack(parts []Value) Value {
	dims := append([]int{len(parts)}, parts[0].Dims()...)
	slots := parts[0].Items()
	if slots != nil {
		items, column := make([]Value, len(slots)), make([]Value, len(parts))
		for k := range items {
			for i, part := range parts {
				column[i] = part.Items()[k]
			}
			items[k] = Stack(column)
		}
		return Tuple(items, dims...)
	}
	reals := make([]graph.Real, 0, len(parts)*parts[0].Len())
	for _, part := range parts {
		reals = append(reals, part.Reals()...)
	}
	return New(reals, dims...)
}

// Unknowns lists the elements of values that are nodes. with returns copies of
// values in which those are replaced, in order: the way into a nested program.
func Unknowns(values []Value) (nodes []graph.Real, with func(replacements []graph.Real) []Value) {
	own := make([]Value, len(values))
	for i, v := range values {
		own[i] = v.Map(func(x graph.Real) graph.Real {
			if !x.Known() {
				nodes = append(nodes, x)
			}
			return x
		})
	}
	return nodes, func(replacements []graph.Real) []Value {
		out := make([]Value, len(own))
		for i, v := range own {
			out[i] = v.Map(func(x graph.Real) graph.Real {
				if !x.Known() {
					x, replacements = replacements[0], replacements[1:]
				}
				return x
			})
		}
		return out
	}
}

// Size returns the product of dims.
func Size(dims []int) int {
	size := 1
	for _, d := range dims {
		size *= d
	}
	return size
}

// FormatDims writes dims as in "3 × 2", or "a single value" if there are none.
func FormatDims(dims []int) string {
	if len(dims) == 0 {
		return "a single value"
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(dims), "[]"), " ", " × ")
}
