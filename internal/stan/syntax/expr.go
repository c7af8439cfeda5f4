package syntax

import (
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/types"
)

// Expr is one of *Number, *String, *Ident, *FunctionRef, *Call, *Logical,
// *Conditional, *Indexed, *TupleSlot, *ArrayLit, *RowLit, *TupleLit, *Target and *Promote.
type Expr interface{ Info() *ExprInfo }

// ExprInfo is what every expression has.
type ExprInfo struct {
	Span  source.Span
	Type  types.Type // checked
	Level Level      // checked
}

// Info returns e, and makes whatever embeds it an Expr.
func (e *ExprInfo) Info() *ExprInfo { return e }

// Number is a literal int or real, or, if its Type is complex, Value times i.
type Number struct {
	ExprInfo
	Value float64
}

// String is a literal argument of print, reject or fatal_error.
type String struct {
	ExprInfo
	Value string
}

// Ident is the use of a variable.
type Ident struct {
	ExprInfo
	Name   string
	Symbol *Symbol // checked
}

// FunctionRef is a user's function passed to a builtin. The checker makes it from an *Ident.
type FunctionRef struct {
	ExprInfo
	Function     *Function
	Unnormalized bool // named with _lupdf or _lupmf
}

// Call applies a function or an operator. Operators are the builtins add,
// subtract, multiply, divide (also %/%), mdivide_right (/ by a matrix),
// mdivide_left, modulus, elt_multiply, elt_divide, pow (^ and .^), minus, plus,
// transpose, logical_negation and logical_eq, _neq, _lt, _lte, _gt and _gte.
type Call struct {
	ExprInfo
	Name     string // checked: today's name, with _lpdf or _lpmf for _lupdf or _lupmf
	NameSpan source.Span
	Operator string // as written; empty for a call by name
	Args     []Expr
	Bar      bool // a | follows the first argument

	Builtin *types.Overload // checked: either this or User is set
	User    *Function
	// Unnormalized (checked) marks `~`, _lupdf and _lupmf. Inside a user's density
	// function it takes effect only if that function was itself so called.
	Unnormalized bool
}

// Logical is && or ||, which evaluate Right only if they must.
type Logical struct {
	ExprInfo
	And         bool
	Left, Right Expr
}

// Conditional is Cond ? Then : Else.
type Conditional struct {
	ExprInfo
	Cond, Then, Else Expr
}

// Indexed is X[Indices]. The checker joins x[i][j] into x[i, j] where i is single.
type Indexed struct {
	ExprInfo
	X       Expr
	Indices []Index
}

// IndexKind tells the forms of an index apart.
type IndexKind int

// The forms of an index.
const (
	Single IndexKind = iota // At is an int
	Multi                   // At is an array of ints (checked; the parser says Single)
	Range                   // From:To, where either or both may be nil
)

// Index selects along one dimension.
type Index struct {
	Kind         IndexKind
	At, From, To Expr
}

// TupleSlot is X.1, X.2 and so on.
type TupleSlot struct {
	ExprInfo
	X    Expr
	Slot int // counted from 0
}

// ArrayLit is {a, b}.
type ArrayLit struct {
	ExprInfo
	Items []Expr
}

// RowLit is [a, b]: a row vector of scalars, or a matrix of row vectors. It may be empty.
type RowLit struct {
	ExprInfo
	Items []Expr
}

// TupleLit is (a, b).
type TupleLit struct {
	ExprInfo
	Items []Expr
}

// Target is target(), the log density so far.
type Target struct{ ExprInfo }

// Promote makes X complex where Type is: all of it, or some slots of a tuple.
// The checker inserts it. An int becomes a real without any node.
type Promote struct {
	ExprInfo
	X Expr
}
