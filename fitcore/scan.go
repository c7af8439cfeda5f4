package fitcore

import (
	"context"
	"runtime"
	"sync"

	"github.com/mixwell/mixwell/internal/base/parallel"
)

// batchValues is about how many values the goroutines of a bulk read take at
// once between them: enough to amortise the visit to each tile, and few enough
// to stay in cache.
const batchValues = 1 << 19

// batchSize returns how many of n variables to read at once.
func (f *Fit) batchSize(n int) int {
	return max(min(batchValues/(f.totalDraws()+1), n)/runtime.GOMAXPROCS(0), 1)
}

// Each passes the draws of each variable to visit, which is called from several
// goroutines at once. It reads in batches, so its memory does not grow with the
// number of variables. The draws are those of [Fit.Draws].
func (f *Fit) Each(ctx context.Context, variables []Variable, visit func(i int, chains [][]float64) error) error {
	return f.inBatches(ctx, variables, false, func(i int, chains [][]float64) error { return visit(i, f.cut(chains)) })
}

// scan is [Fit.Each] in memory that is reused once visit returns.
func (f *Fit) scan(ctx context.Context, variables []Variable, visit func(i int, chains [][]float64) error) error {
	return f.scanUncut(ctx, variables, func(i int, chains [][]float64) error { return visit(i, f.cut(chains)) })
}

// scanUncut is scan with every draw of every chain.
func (f *Fit) scanUncut(ctx context.Context, variables []Variable, visit func(i int, chains [][]float64) error) error {
	return f.inBatches(ctx, variables, true, visit)
}

// inBatches returns, of several errors, that of the first variable.
func (f *Fit) inBatches(ctx context.Context, variables []Variable, reuse bool, visit func(i int, chains [][]float64) error) error {
	size := f.batchSize(len(variables))
	newRoom := func() []float64 {
		if reuse {
			return f.roomFor(size)
		}
		return nil
	}
	return parallel.EachWith((len(variables)+size-1)/size, newRoom, func(room []float64, batch int) error {
		first := batch * size
		columns, err := f.read(ctx, variables[first:min(first+size, len(variables))], room)
		for i := 0; i < len(columns) && err == nil; i++ {
			err = visit(first+i, columns[i])
		}
		return err
	})
}

// roomFor returns memory in which [Fit.read] can put so many variables.
func (f *Fit) roomFor(variables int) []float64 {
	return make([]float64, variables*f.Whole().totalDraws())
}

// Reader returns a function that gives the draws of variables[i], for code that
// asks for them one at a time, in roughly rising order and perhaps from several
// goroutines. It reads ahead in batches. The draws must not be changed.
func (f *Fit) Reader(ctx context.Context, variables []Variable) func(i int) ([][]float64, error) {
	size, kept := f.batchSize(len(variables)), 2*runtime.GOMAXPROCS(0)
	var mu sync.Mutex
	batches := map[int]func() ([][][]float64, error){}
	var order []int
	return func(i int) ([][]float64, error) {
		first := i - i%size
		mu.Lock()
		batch := batches[first]
		if batch == nil {
			batch = sync.OnceValues(func() ([][][]float64, error) {
				return f.DrawsOf(ctx, variables[first:min(first+size, len(variables))])
			})
			batches[first], order = batch, append(order, first)
			if len(order) > kept {
				delete(batches, order[0])
				order = order[1:]
			}
		}
		mu.Unlock()
		columns, err := batch()
		if err != nil {
			return nil, err
		}
		return columns[i-first], nil
	}
}
