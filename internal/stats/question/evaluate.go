package question

import (
	"cmp"
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/mixwell/mixwell/internal/base/budget"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// Dims returns the sizes of the expression's value, at the first draw where it has one.
func (e *Expression) Dims(ctx context.Context, d Draws) (dims []int, err error) {
	rank := e.result.Depth
	if e.result.Kind.Rank() > 0 {
		rank += 2 // Stan's dims takes a vector for a matrix with one column or one row
	}
	if rank == 0 {
		return nil, nil
	}
	model, _, err := e.graft(ctx, fmt.Sprintf("array[%d] int sizes = dims(0);", rank),
		func(s syntax.Stmt) *syntax.Expr { return &s.(*syntax.Decl).Init.(*syntax.Call).Args[0] })
	var rejected error
	for chain := 0; chain < len(d.Lengths) && err == nil && dims == nil; chain++ {
		err = e.visit(ctx, model, d, chain, func(_ int, sizes []float64, rejection error) bool {
			rejected = rejection
			if rejection == nil {
				dims = lists.Map(sizes, func(size float64) int { return int(size) })
			}
			return dims == nil
		})
	}
	if dims != nil && e.result.Kind.Rank() == 1 {
		dims = append(dims[:rank-2], dims[rank-2]*dims[rank-1])
	}
	return dims, cmp.Or(err, rejected)
}

// Result is an expression's value at each draw.
type Result struct {
	// Values is by element (the first index running fastest), chain and draw.
	Values [][][]float64
	// Rejected counts the draws at which a function refused its arguments, and
	// which are NaN. Cause says why, for the first of them.
	Rejected int
	Cause    error
}

// Evaluate computes the expression, whose sizes are dims. It fails if every draw is rejected.
func (e *Expression) Evaluate(ctx context.Context, d Draws, dims []int) (*Result, error) {
	if len(dims) != e.result.Depth+e.result.Kind.Rank() {
		return nil, fmt.Errorf("%s cannot have the sizes %v", e.result, dims)
	}
	model, _, err := e.graft(ctx, sized(e.result, dims)+" answer = 0;", initialValue)
	if err != nil {
		return nil, err
	}
	variables := model.Variables()
	elements, total := variables[len(variables)-1].Size, 0
	for _, length := range d.Lengths {
		total += length
	}
	if err := budget.Reserve(8 * elements * total); err != nil {
		return nil, fmt.Errorf("the answer has %d values at each of %d draws: %w", elements, total, err)
	}
	result := &Result{Values: make([][][]float64, elements)}
	for i := range result.Values {
		result.Values[i] = lists.Map(d.Lengths, func(length int) []float64 { return make([]float64, length) })
	}
	byChain := make([]Result, len(d.Lengths))
	group, ctx := errgroup.WithContext(ctx)
	for chain := range byChain {
		group.Go(func() (err error) {
			defer func() {
				value := recover()
				if value != nil { // no caller can catch it on this goroutine
					err = fmt.Errorf("mixwell has a bug; please report this with the question: %v", value)
				}
			}()
			return e.visit(ctx, model, d, chain, func(draw int, values []float64, rejection error) bool {
				for i, x := range values {
					result.Values[i][chain][draw] = x
				}
				r := &byChain[chain]
				if rejection != nil {
					r.Rejected, r.Cause = r.Rejected+1, cmp.Or(r.Cause, rejection)
				}
				return true
			})
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, r := range byChain {
		result.Rejected, result.Cause = result.Rejected+r.Rejected, cmp.Or(result.Cause, r.Cause)
	}
	if result.Rejected == total && total > 0 {
		return nil, result.Cause
	}
	return result, nil
}
