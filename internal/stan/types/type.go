// Package types describes Stan's types without their sizes, the signatures of
// functions, and how a call picks one of a function's overloads.
package types

import (
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lists"
)

// Kind is what a type is once its array dimensions are taken off.
type Kind uint8

// The kinds. Invalid marks an expression whose error is already reported.
const (
	Invalid Kind = iota
	Int
	Real
	Complex
	Vector
	RowVector
	Matrix
	ComplexVector
	ComplexRowVector
	ComplexMatrix
	Tuple
	Void
	Function
	String // only in print, reject and fatal_error
)

var kindNames = [...]string{
	"invalid", "int", "real", "complex", "vector", "row_vector", "matrix",
	"complex_vector", "complex_row_vector", "complex_matrix", "tuple", "void", "function", "string",
}

// KindNamed returns the numeric kind that Stan spells name.
func KindNamed(name string) (Kind, bool) {
	k := slices.Index(kindNames[:], name)
	if k < int(Int) || k > int(ComplexMatrix) {
		return Invalid, false
	}
	return Kind(k), true
}

// String returns the kind as Stan spells it.
func (k Kind) String() string { return kindNames[k] }

// Type returns the type of kind k that is not an array.
func (k Kind) Type() Type { return Type{Kind: k} }

// Rank is 1 for vectors and row vectors, 2 for matrices and otherwise 0.
func (k Kind) Rank() int {
	switch k.Real() {
	case Vector, RowVector:
		return 1
	case Matrix:
		return 2
	default:
		return 0
	}
}

// IsComplex reports whether k holds complex numbers.
func (k Kind) IsComplex() bool { return k.Real() != k }

// Real returns the real kind shaped like the complex kind k; any other kind is unchanged.
func (k Kind) Real() Kind {
	switch k {
	case Complex:
		return Real
	case ComplexVector, ComplexRowVector, ComplexMatrix:
		return k - ComplexVector + Vector
	default:
		return k
	}
}

// Complex returns the complex kind shaped like k, if there is one, and else k.
func (k Kind) Complex() Kind {
	switch k {
	case Int, Real:
		return Complex
	case Vector, RowVector, Matrix:
		return k - Vector + ComplexVector
	default:
		return k
	}
}

// Type is a Stan type without sizes or constraints.
type Type struct {
	Kind  Kind
	Depth int        // array dimensions
	Slots []Type     // of a Tuple
	Func  *Signature // of a Function
}

// TupleOf returns the tuple with these slots.
func TupleOf(slots ...Type) Type { return Type{Kind: Tuple, Slots: slots} }

// Array returns t with depth more array dimensions, or fewer if depth is negative.
func (t Type) Array(depth int) Type {
	t.Depth += depth
	return t
}

// Base returns t without its array dimensions.
func (t Type) Base() Type { return t.Array(-t.Depth) }

// Is reports whether t is of kind k and not an array.
func (t Type) Is(k Kind) bool { return t.Kind == k && t.Depth == 0 }

// IsScalar reports whether t is int, real or complex.
func (t Type) IsScalar() bool { return t.Is(Int) || t.Is(Real) || t.Is(Complex) }

// IsNumeric reports whether t is a scalar, vector or matrix, or an array of them.
func (t Type) IsNumeric() bool { return t.Kind >= Int && t.Kind <= ComplexMatrix }

// Rank is how many single indices reach a scalar or a tuple.
func (t Type) Rank() int { return t.Depth + t.Kind.Rank() }

// Contains reports whether t, or a slot of it at any depth, is of a kind that passes test.
func (t Type) Contains(test func(Kind) bool) bool {
	if t.Kind == Tuple {
		return slices.ContainsFunc(t.Slots, func(slot Type) bool { return slot.Contains(test) })
	}
	return test(t.Kind)
}

// IsContinuous reports whether t holds any real or complex number.
func (t Type) IsContinuous() bool {
	return t.Contains(func(k Kind) bool { return k >= Real && k <= ComplexMatrix })
}

// Equal reports whether t and u are the same type.
func (t Type) Equal(u Type) bool {
	return t.Kind == u.Kind && t.Depth == u.Depth && t.Func == u.Func && slices.EqualFunc(t.Slots, u.Slots, Type.Equal)
}

// String returns the type as Stan spells it in a function's arguments.
func (t Type) String() string {
	name := t.Kind.String()
	switch {
	case t.Kind == Tuple:
		name += List(t.Slots)
	case t.Func != nil:
		name = t.Func.String()
	}
	if t.Depth > 0 {
		return "array[" + strings.Repeat(",", t.Depth-1) + "] " + name
	}
	return name
}

// List returns items in parentheses, as in "(int, vector)".
func List[T interface{ String() string }](items []T) string {
	return "(" + strings.Join(lists.Map(items, T.String), ", ") + ")"
}

// Promotions counts the steps along int → real → complex that turn a value of
// type from into one of type to. It is false if none do.
func Promotions(from, to Type) (int, bool) {
	switch {
	case from.Depth != to.Depth || len(from.Slots) != len(to.Slots):
		return 0, false
	case from.Kind == Tuple:
		total := 0
		for i, slot := range from.Slots {
			n, ok := Promotions(slot, to.Slots[i])
			if !ok {
				return 0, false
			}
			total += n
		}
		return total, true
	case from.Kind == to.Kind:
		return 0, true
	case from.Kind == Int && to.Kind == Complex:
		return 2, true
	}
	return 1, from.Kind.Complex() == to.Kind || (from.Kind == Int && to.Kind == Real)
}

// Join returns the least type to which both t and u promote.
func Join(t, u Type) (Type, bool) {
	if t.Kind == Tuple && t.Depth == u.Depth && len(t.Slots) == len(u.Slots) {
		slots := make([]Type, len(t.Slots))
		for i := range slots {
			var ok bool
			slots[i], ok = Join(t.Slots[i], u.Slots[i])
			if !ok {
				return Type{}, false
			}
		}
		return TupleOf(slots...).Array(t.Depth), true
	}
	if _, ok := Promotions(t, u); ok {
		return u, true
	}
	_, ok := Promotions(u, t)
	return t, ok
}

// Param is one parameter of a function.
type Param struct {
	Type Type
	Data bool // the argument must not depend on the model's parameters
}

// String returns the parameter's type, with its qualifier.
func (p Param) String() string {
	if p.Data {
		return "data " + p.Type.String()
	}
	return p.Type.String()
}

// Signature is what a function takes and returns.
type Signature struct {
	Params []Param
	Result Type
}

// String returns the signature as in "(array[] real, int) => vector".
func (s *Signature) String() string { return List(s.Params) + " => " + s.Result.String() }
