// Package question evaluates a Stan expression at each draw of a posterior.
//
// The expression is parsed on its own, and its tree is grafted into a program
// whose parameters are the variables that it mentions. None of the user's text
// is ever pasted into that program, and every error points into what was typed.
package question

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/lower"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// MaxLength is the most bytes in an expression.
const MaxLength = 4 << 10

// Expression is a checked expression.
type Expression struct {
	// Inputs are the variables that it reads.
	Inputs []draws.Variable
	// Condition marks a comparison or a logical operation, which is 0 or 1.
	Condition bool
	// Integer marks an expression whose values are whole numbers.
	Integer bool
	// Labels name the elements of a vector, if they follow from those of its variables and are not just 1, 2, 3 and so on.
	Labels []string

	file     *source.File
	scope    *Scope
	operands []operand
	result   types.Type
	// coordinates holds the place of each input among the program's parameters.
	coordinates []int
}

// Compile checks an expression against the names in scope.
func Compile(ctx context.Context, text string, scope *Scope) (*Expression, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the question is empty: type an expression such as beta[1] > 0")
	}
	if len(text) > MaxLength {
		return nil, fmt.Errorf("the question has %d bytes, and the limit is %d: save parts of it under names", len(text), MaxLength)
	}
	e := &Expression{file: &source.File{Name: "question", Text: text}, scope: scope}
	tree, err := e.parse()
	if err == nil {
		e.operands, err = scope.operands(tree)
	}
	if err != nil {
		return nil, err
	}
	model, tree, err := e.graft(ctx, "print(0);", func(s syntax.Stmt) *syntax.Expr { return &s.(*syntax.Print).Args[0] })
	if err != nil {
		return nil, err
	}
	e.result, e.Condition = tree.Info().Type, isCondition(tree)
	e.Integer = e.result.Kind == types.Int
	if !plain(e.result.Kind) {
		return nil, source.Errorf(tree.Info().Span, "the answer must be made of real or whole numbers, but this is %s", e.result)
	}
	e.Labels = unlessCounting(labelsOf(tree, e.operands))
	if err := slips(tree).Err(); err != nil {
		return nil, err
	}
	return e, e.locateInputs(ctx, model)
}

func (e *Expression) parse() (syntax.Expr, error) {
	tree, err := syntax.ParseExpr(e.file, e.scope.nameLength)
	if first, ok := errors.AsType[*source.Error](err); ok {
		switch first.Text() {
		case "=":
			first.Hint = "write == to compare"
		case "and":
			first.Hint = `write && for "and"`
		case "|", "or":
			first.Hint = `write || for "or"`
		case "`", ":", ".", "_":
			first.Hint = "a name with signs in it goes between two backticks, as in `x:z`"
		}
	}
	return tree, err
}

// graft compiles a program that declares the operands and generates one
// statement, in which the expression takes the given place.
func (e *Expression) graft(ctx context.Context, statement string, place func(syntax.Stmt) *syntax.Expr) (*lower.Model, syntax.Expr, error) {
	tree, err := e.parse() // afresh, since checking changes a tree
	if err != nil {
		return nil, nil, err
	}
	return e.graftTree(ctx, "", tree, statement, place)
}

// graftTree is graft for a changed expression, which may call the given block of functions.
func (e *Expression) graftTree(ctx context.Context, functions string, tree syntax.Expr, statement string, place func(syntax.Stmt) *syntax.Expr) (*lower.Model, syntax.Expr, error) {
	declarations, names := map[syntax.BlockKind]string{}, map[syntax.BlockKind][]string{}
	set := data.Set{}
	for _, o := range e.operands {
		block := syntax.Parameters
		if o.variables == nil {
			block, set[o.name] = syntax.Data, o.Value
		}
		declarations[block] += sized(o.declared, o.Dims) + " operand;"
		names[block] = append(names[block], o.name)
	}
	text := functions + fmt.Sprintf("data {%s} parameters {%s} generated quantities {%s}", declarations[syntax.Data], declarations[syntax.Parameters], statement)
	program, err := syntax.Parse(&source.File{Name: "question", Text: text}, nil)
	if err != nil {
		return nil, nil, err
	}
	names[syntax.GeneratedQuantities] = []string{"the answer"} // which no operand can be called without backticks
	for block, names := range names {
		for i, d := range program.Variables(block) {
			d.Symbol.Name, d.Span, d.Type.Span = names[i], tree.Info().Span, tree.Info().Span
		}
	}
	graft := place(program.Blocks[syntax.GeneratedQuantities][0])
	*graft = tree
	compiled, err := lower.CompileTree(program)
	if err != nil {
		return nil, nil, err
	}
	model, err := compiled.Bind(ctx, set, lower.Options{})
	return model, *graft, err
}

func initialValue(s syntax.Stmt) *syntax.Expr { return &s.(*syntax.Decl).Init }

// ReadsData reports whether the expression names an array of the data.
func (e *Expression) ReadsData() bool {
	return slices.ContainsFunc(e.operands, func(o operand) bool { return o.variables == nil && len(o.Dims) > 0 })
}

// sized spells a type with its sizes.
func sized(t types.Type, dims []int) string {
	sizes := func(dims []int) string { return draws.Element("", dims...) }
	element := t.Kind.String() + sizes(dims[t.Depth:])
	if t.Depth == 0 {
		return element
	}
	return "array" + sizes(dims[:t.Depth]) + " " + element
}

// locateInputs learns where the engine wants each input, by having it arrange a point that counts from 0.
func (e *Expression) locateInputs(ctx context.Context, model *lower.Model) error {
	point, row := make([]float64, model.Dim()), make([]float64, model.Dim())
	for i := range point {
		point[i] = float64(i)
	}
	if err := model.NewWriter(ctx, nil).WriteParameters(point, row); err != nil {
		return err
	}
	arranged := model.Values(row)
	for _, o := range e.operands {
		for i, v := range o.variables {
			e.Inputs, e.coordinates = append(e.Inputs, v), append(e.coordinates, int(arranged[o.name].Reals[i]))
		}
	}
	return nil
}

func isComparison(e syntax.Expr) bool {
	call, ok := e.(*syntax.Call)
	return ok && slices.Contains([]string{"<", "<=", ">", ">="}, call.Operator)
}

func isCondition(e syntax.Expr) bool {
	if call, ok := e.(*syntax.Call); ok {
		return call.Type.Is(types.Int) && (strings.HasPrefix(call.Name, "logical_") || call.Name == "is_nan" || call.Name == "is_inf")
	}
	_, ok := e.(*syntax.Logical)
	return ok
}

// slips finds what is valid Stan but would answer another question than the one meant.
func slips(tree syntax.Expr) (errs source.Errors) {
	syntax.WalkExpr(tree, func(e syntax.Expr) {
		call, ok := e.(*syntax.Call)
		switch {
		case ok && call.Operator == "/" && call.Type.Is(types.Int):
			errs = append(errs, source.Errorf(call.Span, "Stan would round this division of two ints down").
				WithHint("make one a real, as in 1.0 / 3, or write %%/%% to round"))
		case isComparison(e) && isComparison(call.Args[0]) && !parenthesised(call.Args[0].(*syntax.Call)):
			errs = append(errs, source.Errorf(call.Span, "comparisons cannot be chained").WithHint("write a < b && b < c"))
		}
	})
	return errs
}

// parenthesised relies on an operator's NameSpan leaving out the brackets around it.
func parenthesised(call *syntax.Call) bool { return call.Span != call.NameSpan }

// Draws are the values of [Expression.Inputs].
type Draws struct {
	Values  [][][]float64 // by input, chain and draw
	Lengths []int         // of each chain
	// Seed, with the chain's number, starts the random numbers of _rng functions.
	Seed uint64
}

// visit passes the model's generated values at each draw of a chain to use, until that returns false.
func (e *Expression) visit(ctx context.Context, model *lower.Model, d Draws, chain int, use func(draw int, values []float64, rejection error) bool) error {
	writer := model.NewWriter(ctx, rand.New(rand.NewPCG(d.Seed, uint64(chain))))
	variables := model.Variables()
	point, row := make([]float64, model.Dim()), make([]float64, model.Dim()+variables[len(variables)-1].Size)
	for draw := range d.Lengths[chain] {
		for i, coordinate := range e.coordinates {
			point[coordinate] = d.Values[i][chain][draw]
		}
		err := writer.Write(point, row)
		_, rejected := errors.AsType[*lower.Rejection](err)
		if err != nil && !rejected {
			return err
		}
		if ctx.Err() != nil || !use(draw, row[len(point):], err) {
			break
		}
	}
	return ctx.Err()
}
