package lower

import (
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/dist"
	"github.com/mixwell/mixwell/internal/stan/library"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// A vectorised density, such as y ~ student_t(nu, a + X * b, s), is a loop over the rows of its data too.

const (
	nodesPerRow = 8 // a guess, for the size of a batch
	// These keep the work linear in the length of the program.
	mostShorthands = 3
	mostLater      = 20 // statements
)

// rowsExpression gives the rows from first to last of a sequence, or all of anything else.
type rowsExpression func(r *run, first, last int) value.Value

// rowwise compiles expressions whose rows depend only on the same rows of some data.
type rowwise struct {
	*Program
	shorthands map[*syntax.Symbol]rowsExpression
	sizes      []expression // which must agree
	possible   bool
}

// univariateDensity returns the call, if s only adds such a density of the library to the target.
func univariateDensity(s syntax.Stmt) *syntax.Call {
	var call *syntax.Call
	if tilde, ok := s.(*syntax.Tilde); ok && tilde.Truncation == nil {
		call = tilde.Density
	} else if increment, ok := s.(*syntax.Increment); ok {
		call, _ = increment.Value.(*syntax.Call)
	}
	if call == nil || call.User != nil {
		return nil
	}
	family := strings.TrimSuffix(strings.TrimSuffix(call.Name, "_lpdf"), "_lpmf")
	if family == call.Name || dist.Lookup(family) == nil {
		return nil
	}
	return call
}

// isShorthand reports whether s gives a name to a vector, as to a linear predictor, that the later statements do not use.
func isShorthand(s syntax.Stmt, later []syntax.Stmt) bool {
	d, ok := s.(*syntax.Decl)
	if !ok || d.Init == nil || !d.Type.Type.Is(types.Vector) {
		return false
	}
	read, onlyReads := onlyAddsToTarget(math.MaxInt, later...)
	return onlyReads && !slices.Contains(read, d.Symbol)
}

// batchedDensity compiles a density with the shorthands before it. whole runs them as they are written.
func (p *Program) batchedDensity(stmts []syntax.Stmt, density *syntax.Call, whole []statement) statement {
	s := stmts[len(stmts)-1]
	read, independent := onlyAddsToTarget(math.MaxInt, stmts...)
	w := &rowwise{Program: p, shorthands: map[*syntax.Symbol]rowsExpression{}, possible: independent}
	for _, shorthand := range stmts[:len(stmts)-1] {
		d := shorthand.(*syntax.Decl)
		w.shorthands[d.Symbol] = nil // its own value may not read it
		w.shorthands[d.Symbol] = w.rows(d.Init)
		size := symbolOf(d.Type.Sizes[0])
		w.sizes = append(w.sizes, p.expression(d.Type.Sizes[0]))
		w.possible = w.possible && slices.Contains(read, d.Symbol) && size != nil && isData(size)
		read = slices.DeleteFunc(read, func(v *syntax.Symbol) bool { return v == d.Symbol })
	}
	terms := w.call(density, w.rows)
	if !w.possible || w.sizes == nil {
		return func(r *run) bool { return runAll(r, whole) }
	}
	l := &batches{s, read, p.site(s.Pos()), func(r *run, first, last int) { r.addTarget(terms(r, first, last).Real()) }}
	return func(r *run) bool {
		rows := r.integer(w.sizes[0])
		differs := func(size expression) bool { return r.integer(size) != rows }
		return !slices.ContainsFunc(w.sizes, differs) && l.runBatches(r, 1, rows, batchNodes/nodesPerRow) || runAll(r, whole)
	}
}

func (w *rowwise) rows(e syntax.Expr) rowsExpression {
	if !isContainer(e) {
		return w.all(e)
	}
	t := e.Info().Type
	call, isCall := e.(*syntax.Call)
	switch {
	case t.Rank() != 1 || t.Kind.IsComplex():
	case w.shorthands[symbolOf(e)] != nil:
		return w.shorthands[symbolOf(e)]
	case !isCall:
		return w.rowsOfData(e)
	case call.User != nil:
	case call.Name == "multiply" && call.Args[0].Info().Type.Is(types.Matrix):
		return w.call(call, func(arg syntax.Expr) rowsExpression {
			if arg == call.Args[0] {
				return w.rowsOfData(arg)
			}
			return w.all(arg)
		})
	case call.Builtin.Impl.(*library.Builtin).Scalar != nil:
		return w.call(call, w.rows)
	}
	w.possible = false
	return nil
}

func (w *rowwise) all(e syntax.Expr) rowsExpression {
	syntax.WalkExpr(e, func(e syntax.Expr) {
		_, isShorthand := w.shorthands[symbolOf(e)]
		w.possible = w.possible && !isShorthand
	})
	x := w.expression(e)
	return func(r *run, _, _ int) value.Value { return x(r) }
}

func (w *rowwise) rowsOfData(e syntax.Expr) rowsExpression {
	v := symbolOf(e)
	if v == nil || !isData(v) {
		w.possible = false
		return nil
	}
	w.sizes = append(w.sizes, func(r *run) value.Value { return value.Int(r.variables[v.Slot].Dims()[0]) })
	return func(r *run, first, last int) value.Value {
		return r.pick(r.variables[v.Slot].Value, []selector{{first: first - 1, count: last - first + 1}})
	}
}

func (w *rowwise) call(e *syntax.Call, compile func(syntax.Expr) rowsExpression) rowsExpression {
	w.descend()
	defer w.ascend()
	apply, args := w.callee(e), lists.Map(e.Args, compile)
	return func(r *run, first, last int) value.Value {
		return apply(r, lists.Map(args, func(arg rowsExpression) value.Value { return arg(r, first, last) }))
	}
}
