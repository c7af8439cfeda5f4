package regress

import (
	"context"
	"fmt"
	"slices"
	"sync"
)

// Array is one that has a value for each fitted row, which a [Pool] computes.
type Array struct {
	Name    string
	Integer bool
	// Fill sets out to its draws in one row of a predictor.
	Fill func(p *Predictor, row int, out []float64) error
}

// Arrays lists log_lik, and each response's replicates and expected values: y_rep and y_expected for the first.
func (m *Model) Arrays() []Array {
	arrays := []Array{{LogLikName, false, (*Predictor).LogLik}}
	for _, r := range m.Responses {
		if m.Counts() == nil { // one replicate cannot stand for a row's many cases
			arrays = append(arrays, Array{r.replicateName(), r.Discrete(), func(p *Predictor, row int, out []float64) error { return p.replicateOf(r, row, out) }})
		}
		arrays = append(arrays, Array{r.stanName() + "_expected", false, func(p *Predictor, row int, out []float64) error { return p.expectedOf(r, row, out) }})
	}
	return arrays
}

// Pool computes the arrays of the fitted rows for any number of goroutines.
type Pool struct {
	arrays     []Array
	predictors sync.Pool
}

// Pool returns a pool whose random draws depend on the seed and the row alone.
func (p *Posterior) Pool(seed uint64) *Pool {
	// Predictors outlive any one caller's context, so Draws watches that instead.
	first := p.Predictor(context.Background(), p.Fitted, seed)
	return &Pool{p.Arrays(), sync.Pool{New: func() any { return first.Clone(context.Background()) }}}
}

// Draws returns count rows, from first on, of one of [Model.Arrays]. They go into room, if it is large enough.
func (pool *Pool) Draws(ctx context.Context, name string, first, count int, room []float64) ([][]float64, error) {
	p := pool.predictors.Get().(*Predictor)
	defer pool.predictors.Put(p)
	place := slices.IndexFunc(pool.arrays, func(a Array) bool { return a.Name == name })
	if place < 0 || first+count > p.rows.Len() {
		return nil, fmt.Errorf("the model has no %s[%d]", name, first+count)
	}
	rows, all := make([][]float64, count), slices.Grow(room[:0:len(room)], count*p.Size)
	for i := 0; i < count && ctx.Err() == nil; i++ {
		rows[i] = all[i*p.Size : (i+1)*p.Size : (i+1)*p.Size]
		if err := pool.arrays[place].Fill(p, first+i, rows[i]); err != nil {
			return nil, err
		}
	}
	return rows, ctx.Err()
}
