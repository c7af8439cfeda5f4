package syntax

import "github.com/mixwell/mixwell/internal/base/source"

// Stmt is one of *Decl, *Assign, *Tilde, *Increment, *CallStmt, *Print, *Block,
// *If, *For, *Foreach, *While, *Break, *Continue and *Return.
type Stmt interface {
	Pos() source.Span
	stmt() *StmtInfo
}

// StmtInfo is what every statement has.
type StmtInfo struct {
	Span source.Span // with its semicolon; of a loop or an if, only the head
}

// Pos returns the statement's span.
func (s *StmtInfo) Pos() source.Span { return s.Span }

func (s *StmtInfo) stmt() *StmtInfo { return s }

// Decl declares one variable. `real a, b;` is two of them.
type Decl struct {
	StmtInfo
	Symbol *Symbol
	Type   *SizedType
	Init   Expr // may be nil
}

// Assign is Target = Value. Target is an *Ident, an *Indexed or *TupleSlot of a
// target, or a *TupleLit of targets to unpack into. Only the outermost *Indexed
// of a target has indices that are not Single.
type Assign struct {
	StmtInfo
	Target, Value Expr
	// Operator is "+" for +=, and so on. The checker rewrites Value as the *Call
	// Target + Value, so an evaluator may ignore it.
	Operator string
}

// Tilde is y ~ family(...), perhaps truncated.
type Tilde struct {
	StmtInfo
	Family     string
	Density    *Call // y is its first argument; checked: resolved to the _lpdf or _lpmf
	Truncation *Truncation
}

// Truncation is T[Lower, Upper]. Each checked call has the distribution's
// arguments after the bound, which is Lower - 1 for a discrete family.
type Truncation struct {
	Lower, Upper Expr  // either may be nil
	AtLower      *Call // checked: the _lcdf at Lower if there is an Upper, else the _lccdf; nil without Lower
	AtUpper      *Call // checked: the _lcdf at Upper; nil without Upper
}

// Increment is target += Value or jacobian += Value. A container adds its sum.
type Increment struct {
	StmtInfo
	Jacobian bool
	Value    Expr
}

// CallStmt calls a void function.
type CallStmt struct {
	StmtInfo
	Call *Call
}

// PrintKind is the name of a statement that formats its arguments.
type PrintKind string

// The statements that format their arguments.
const (
	PrintLine  PrintKind = "print"
	Reject     PrintKind = "reject"
	FatalError PrintKind = "fatal_error"
)

// Print is print(...), reject(...) or fatal_error(...).
type Print struct {
	StmtInfo
	Kind PrintKind
	Args []Expr
}

// Block is statements in braces. A profile is one too, and so is a lone semicolon.
type Block struct {
	StmtInfo
	Stmts []Stmt
}

// If runs Then if Cond is not zero, and otherwise Else, which may be nil.
type If struct {
	StmtInfo
	Cond       Expr
	Then, Else Stmt
}

// For is for (Var in From:To).
type For struct {
	StmtInfo
	Var      *Symbol
	From, To Expr
	Body     Stmt
}

// Foreach is for (Var in Over): an array's items, or the numbers of a vector
// or, row by row, of a matrix.
type Foreach struct {
	StmtInfo
	Var  *Symbol
	Over Expr
	Body Stmt
}

// While repeats Body while Cond is not zero.
type While struct {
	StmtInfo
	Cond Expr
	Body Stmt
}

// Break leaves the innermost loop.
type Break struct{ StmtInfo }

// Continue starts the innermost loop's next round.
type Continue struct{ StmtInfo }

// Return leaves a function. Value is nil in a void one.
type Return struct {
	StmtInfo
	Value Expr
}
