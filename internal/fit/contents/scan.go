package contents

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// batchValues is about how many values the goroutines of a bulk read take at
// once between them: enough to amortise the visit to each tile, and few enough
// to stay in cache.
const batchValues = 1 << 19

// batchSize returns how many of n variables to read at once.
func (f *Fit) batchSize(n int) int {
	return max(min(batchValues/(f.TotalDraws()+1), n)/runtime.GOMAXPROCS(0), 1)
}

// Each is described with the public Fit.
func (f *Fit) Each(ctx context.Context, variables []draws.Variable, visit func(i int, chains [][]float64) error) error {
	return f.inBatches(ctx, variables, false, func(i int, chains [][]float64) error { return visit(i, f.cut(chains)) })
}

// Scan is [Fit.Each] in memory that is reused once visit returns.
func (f *Fit) Scan(ctx context.Context, variables []draws.Variable, visit func(i int, chains [][]float64) error) error {
	return f.ScanUncut(ctx, variables, func(i int, chains [][]float64) error { return visit(i, f.cut(chains)) })
}

// ScanUncut is scan with every draw of every chain.
func (f *Fit) ScanUncut(ctx context.Context, variables []draws.Variable, visit func(i int, chains [][]float64) error) error {
	return f.inBatches(ctx, variables, true, visit)
}

// inBatches returns, of several errors, that of the first variable.
func (f *Fit) inBatches(ctx context.Context, variables []draws.Variable, reuse bool, visit func(i int, chains [][]float64) error) error {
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
	return make([]float64, variables*f.Whole().TotalDraws())
}

// Reader returns a function that gives the draws of variables[i], for code that
// asks for them one at a time, in roughly rising order and perhaps from several
// goroutines. It reads ahead in batches. The draws must not be changed.
func (f *Fit) Reader(ctx context.Context, variables []draws.Variable) func(i int) ([][]float64, error) {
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

// SumOf adds up the elements of an array in each draw.
func (f *Fit) SumOf(ctx context.Context, base string) ([]float64, error) {
	variables, err := f.Select(base)
	if err != nil {
		return nil, err
	}
	size := f.batchSize(len(variables))
	sum, room := make([]float64, f.Chains()*f.Length()), f.roomFor(size)
	for batch := range slices.Chunk(variables, size) {
		columns, err := f.read(ctx, batch, room)
		if err != nil {
			return nil, err
		}
		for _, chains := range columns {
			for c, chain := range f.cut(chains) {
				floats.Add(sum[c*len(chain):][:len(chain)], chain)
			}
		}
	}
	if total := floats.Sum(sum); math.IsNaN(total) || math.IsInf(total, 0) {
		return nil, fmt.Errorf("%s of %q is not finite in every draw", base, f.Name)
	}
	return sum, nil
}
