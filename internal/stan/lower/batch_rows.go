package lower

import (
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

// nodesPerRow is a guess, for the size of a batch.
const nodesPerRow = 8

// rowsExpression gives the rows from first to last of a sequence, or all of anything else.
type rowsExpression func(r *run, first, last int) value.Value

// rowwise compiles expressions whose rows depend only on the same rows of some data.
type rowwise struct {
	*Program
	data     []int // their slots
	possible bool
}

func (p *Program) batchedDensity(s syntax.Stmt, density *syntax.Call) statement {
	whole := p.statement(s)
	read, independent := onlyAddsToTarget(s, p.Tree.FrameSize)
	family := strings.TrimSuffix(strings.TrimSuffix(density.Name, "_lpdf"), "_lpmf")
	if !independent || density.User != nil || family == density.Name || dist.Lookup(family) == nil {
		return whole
	}
	w := &rowwise{Program: p, possible: true}
	terms := w.call(density, w.rows)
	if !w.possible || w.data == nil {
		return whole
	}
	l := &batches{s, read, p.site(s.Pos()), func(r *run, first, last int) { r.addTarget(terms(r, first, last).Real()) }}
	return func(r *run) bool {
		rows := r.variables[w.data[0]].Dims()[0]
		differs := func(slot int) bool { return r.variables[slot].Dims()[0] != rows }
		return !slices.ContainsFunc(w.data, differs) && l.runBatches(r, 1, rows, batchNodes/nodesPerRow) || whole(r)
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
	x := w.expression(e)
	return func(r *run, _, _ int) value.Value { return x(r) }
}

func (w *rowwise) rowsOfData(e syntax.Expr) rowsExpression {
	v := symbolOf(e)
	if v == nil || !isData(v) {
		w.possible = false
		return nil
	}
	w.data = append(w.data, v.Slot)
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
