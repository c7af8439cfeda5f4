// Package syntax parses Stan programs, old and new, into one tree in today's
// forms. Fields marked "checked" are filled in by package check, after which
// the tree is read-only and may be shared between goroutines.
package syntax

import (
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/types"
)

// BlockKind names one of a program's blocks.
type BlockKind int

// The blocks, in the order in which a program holds them.
const (
	Functions BlockKind = iota
	Data
	TransformedData
	Parameters
	TransformedParameters
	Model
	GeneratedQuantities
)

var blockNames = [...]string{
	"functions", "data", "transformed data", "parameters", "transformed parameters", "model", "generated quantities",
}

// String returns the block's name as a program spells it.
func (b BlockKind) String() string { return blockNames[b] }

// Program is a whole Stan program.
type Program struct {
	Functions []*Function // checked: definitions only, without forward declarations
	// Blocks holds each block's statements, by BlockKind. The *Decl among them
	// are the block's variables (locals, in Model).
	Blocks [len(blockNames)][]Stmt
	// Spans covers each block from its name to its closing brace, and Bodies what
	// is between the braces. Both are zero for a block that is absent.
	Spans, Bodies [len(blockNames)]source.Span
	// OldSyntax is each use of syntax that Stan has since removed: the old form
	// as Message and today's as Hint.
	OldSyntax []*source.Error
	FrameSize int           // checked: the slots of the one frame that all blocks share
	Warnings  source.Errors // checked: includes one note if OldSyntax is not empty
}

// Variables returns the declarations at the top level of a block.
func (p *Program) Variables(block BlockKind) []*Decl {
	var decls []*Decl
	for _, s := range p.Blocks[block] {
		if d, ok := s.(*Decl); ok {
			decls = append(decls, d)
		}
	}
	return decls
}

// NoteOld records a use of a form that Stan has since removed.
func (p *Program) NoteOld(span source.Span, form, today string) {
	p.OldSyntax = append(p.OldSyntax, &source.Error{Span: span, Message: form, Hint: today})
}

// Function is a user's function.
type Function struct {
	Span      source.Span // of the name
	Name      string
	Signature types.Signature
	Params    []*Symbol // in the first slots of the frame, in order
	Body      *Block    // nil in a forward declaration
	FrameSize int       // checked
}

// Symbol is a variable, a function's parameter or a loop's variable.
type Symbol struct {
	Span  source.Span // of the name
	Name  string
	Type  types.Type
	Decl  *Decl     // nil for a function's parameter or a loop's variable
	Block BlockKind // checked
	Local bool      // checked: not at the top level of a block other than Model
	Slot  int       // checked: its place in its frame; never shared with another symbol
	Level Level     // checked
}

// Level says what an expression depends on, judged by types alone as Stan's
// compiler does: a real local of the model block counts as a parameter, no
// integer does, and nothing does in the generated quantities. It decides which
// terms `~` and _lupdf drop.
//
// Zero is data. Inside a function the answer depends on the call, so a Level is
// a set: the function's arguments that matter, and Parameter. An expression
// counts as a parameter if its Level shares a bit with that of the running
// frame, which is Parameter in the blocks and FrameLevel in a function.
type Level uint64

// Parameter is the Level of what counts as a parameter in any frame.
const Parameter Level = 1 << 63

// ArgumentLevel is the Level of a function's argument i, counted from 0.
func ArgumentLevel(i int) Level { return 1 << min(i, 62) }

// Levels returns the Level of each of args.
func Levels(args []Expr) (levels []Level) {
	for _, arg := range args {
		levels = append(levels, arg.Info().Level)
	}
	return levels
}

// FrameLevel returns the Level of the frame of a function that is called with
// arguments of those levels from a frame whose Level is caller.
func FrameLevel(caller Level, args []Level) Level {
	level := Parameter
	for i, arg := range args {
		if arg&caller != 0 {
			level |= ArgumentLevel(i)
		}
	}
	return level
}

// SizedType is the type of a declaration, with its sizes and constraints.
type SizedType struct {
	Span       source.Span
	Type       types.Type
	ArrayDims  []Expr // Type.Depth of them
	Sizes      []Expr // Type.Kind.Rank() of them: cov_matrix[K] has K twice
	Constraint Constraint
	// The bounds and the affine transform are nil where absent. Each is a scalar
	// or has the declared type.
	Lower, Upper, Offset, Multiplier Expr
	Slots                            []*SizedType // of a tuple
}

// Constraint is the name of a constrained vector or matrix type, or empty.
type Constraint string

// The constrained types.
const (
	Unconstrained    Constraint = ""
	Ordered          Constraint = "ordered"
	PositiveOrdered  Constraint = "positive_ordered"
	Simplex          Constraint = "simplex"
	UnitVector       Constraint = "unit_vector"
	SumToZeroVector  Constraint = "sum_to_zero_vector"
	SumToZeroMatrix  Constraint = "sum_to_zero_matrix"
	CholeskyCorr     Constraint = "cholesky_factor_corr"
	CholeskyCov      Constraint = "cholesky_factor_cov"
	CorrMatrix       Constraint = "corr_matrix"
	CovMatrix        Constraint = "cov_matrix"
	ColumnStochastic Constraint = "column_stochastic_matrix"
	RowStochastic    Constraint = "row_stochastic_matrix"
)
