package regress

import (
	"context"
	"fmt"
	"slices"
	"sync"
)

// Pool computes the arrays of the fitted rows for any number of goroutines.
type Pool struct{ predictors sync.Pool }

// Pool returns a pool whose random draws depend on the seed and the row alone.
func (p *Posterior) Pool(seed uint64) *Pool {
	// Predictors outlive any one caller's context, so Draws watches that instead.
	first := p.Predictor(context.Background(), p.Fitted, seed)
	return &Pool{sync.Pool{New: func() any { return first.Clone(context.Background()) }}}
}

// Draws returns count rows, from first on, of the array LogLikName, ReplicateName or ExpectedName.
// They go into room, if it is large enough.
func (pool *Pool) Draws(ctx context.Context, name string, first, count int, room []float64) ([][]float64, error) {
	p := pool.predictors.Get().(*Predictor)
	defer pool.predictors.Put(p)
	fill := map[string]func(int, []float64) error{LogLikName: p.LogLik, ReplicateName: p.Replicate, ExpectedName: p.Expected}[name]
	if fill == nil || first+count > p.rows.Len() {
		return nil, fmt.Errorf("the model has no %s[%d]", name, first+count)
	}
	rows, all := make([][]float64, count), slices.Grow(room[:0:len(room)], count*p.Size)
	for i := 0; i < count && ctx.Err() == nil; i++ {
		rows[i] = all[i*p.Size : (i+1)*p.Size : (i+1)*p.Size]
		if err := fill(first+i, rows[i]); err != nil {
			return nil, err
		}
	}
	return rows, ctx.Err()
}
