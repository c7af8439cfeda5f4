package question

import (
	"context"
	"errors"
	"slices"

	"github.com/mixwell/mixwell/internal/stan/lower"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

const (
	comparedNaN = "a comparison met NaN"
	// watcher passes on what is about to be compared, and rejects the draw if that is NaN.
	watcher = `functions {
		real compared_(real x) { if (is_nan(x)) reject("` + comparedNaN + `"); return x; }
		complex compared_(complex z) { return z; } }`
)

// comparing are the functions that turn NaN into a plain yes or no.
var comparing = []string{"logical_lt", "logical_lte", "logical_gt", "logical_gte", "logical_eq", "logical_neq", "step", "int_step"}

// watchComparisons has the watcher see each operand of a comparison, and reports whether there is one.
func watchComparisons(tree syntax.Expr) (found bool) {
	syntax.WalkExpr(tree, func(e syntax.Expr) {
		call, ok := e.(*syntax.Call)
		if !ok || !slices.Contains(comparing, call.Name) {
			return
		}
		for i, operand := range call.Args {
			watched := &syntax.Call{Name: "compared_", NameSpan: operand.Info().Span, Args: []syntax.Expr{operand}}
			watched.Span = operand.Info().Span
			call.Args[i] = watched
		}
		found = true
	})
	return found
}

// ComparedNaN counts the draws at which a comparison meets NaN, whether read or computed.
// One that a condition before it rules out, as in x > 0 && log(x) < 1, is not made.
func (e *Expression) ComparedNaN(ctx context.Context, d Draws, dims []int) (count int, err error) {
	tree, err := e.parse()
	if err != nil || !watchComparisons(tree) {
		return 0, err
	}
	model, _, err := e.graftTree(ctx, watcher, tree, sized(e.result, dims)+" answer = 0;", initialValue)
	for chain := 0; chain < len(d.Lengths) && err == nil; chain++ {
		err = e.visit(ctx, model, d, chain, func(_ int, _ []float64, rejection error) bool {
			if r, ok := errors.AsType[*lower.Rejection](rejection); ok && r.Cause == comparedNaN {
				count++
			}
			return true
		})
	}
	return count, err
}
