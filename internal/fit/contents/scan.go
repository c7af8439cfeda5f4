package contents

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/internal/base/lists"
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
	return f.Scan(ctx, variables, func(i int, chains [][]float64) error { return visit(i, lists.Map(chains, slices.Clone)) })
}

// Scan is [Fit.Each] in memory that is reused once visit returns.
func (f *Fit) Scan(ctx context.Context, variables []draws.Variable, visit func(i int, chains [][]float64) error) error {
	return f.ScanUncut(ctx, variables, func(i int, chains [][]float64) error { return visit(i, f.cut(chains)) })
}

// ScanUncut is [Fit.Scan] with every draw of every chain.
func (f *Fit) ScanUncut(ctx context.Context, variables []draws.Variable, visit func(i int, chains [][]float64) error) error {
	return f.inBatches(ctx, variables, nil, func(i int, chains, _ [][]float64) error { return visit(i, chains) })
}

// ScanBeside is [Fit.Scan] that passes the draws of others[i] beside those of variables[i], unless others is nil.
func (f *Fit) ScanBeside(ctx context.Context, variables, others []draws.Variable, visit func(i int, chains, other [][]float64) error) error {
	return f.inBatches(ctx, variables, others, func(i int, chains, other [][]float64) error { return visit(i, f.cut(chains), f.cut(other)) })
}

// inBatches returns, of several errors, that of the first variable.
func (f *Fit) inBatches(ctx context.Context, variables, others []draws.Variable, visit func(i int, chains, other [][]float64) error) error {
	size := f.batchSize(len(variables))
	newRooms := func() [2][]float64 { return [2][]float64{f.roomFor(size), f.roomFor(min(size, len(others)))} }
	return parallel.EachWith((len(variables)+size-1)/size, newRooms, func(rooms [2][]float64, batch int) error {
		first, end := batch*size, min((batch+1)*size, len(variables))
		columns, err := f.read(ctx, variables[first:end], rooms[0])
		beside := make([][][]float64, len(columns))
		if others != nil && err == nil {
			beside, err = f.read(ctx, others[first:end], rooms[1])
		}
		for i := 0; i < len(columns) && err == nil; i++ {
			err = visit(first+i, columns[i], beside[i])
		}
		return err
	})
}

// roomFor returns memory in which [Fit.read] can put so many variables.
func (f *Fit) roomFor(variables int) []float64 {
	return make([]float64, variables*f.Whole().TotalDraws())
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
