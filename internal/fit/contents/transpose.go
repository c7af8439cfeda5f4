package contents

import (
	"context"
	"slices"

	"github.com/mixwell/mixwell/internal/stats/draws"
)

// RowsOf passes visit each draw of one chain of the variables, in a row that is reused.
//
// Some may be computed on demand, a column at a time. So strips of columns are
// transposed and set aside, in a file if they are many, and then read across.
func (f *Fit) RowsOf(ctx context.Context, variables []draws.Variable, chain int, visit func(row []float64) error) error {
	length := f.Lengths()[chain]
	width := min(max(mostHeld/length, 1), len(variables))
	strips, strip := &memoryChain{width: width * length, spills: true}, make([]float64, width*length)
	for some := range slices.Chunk(variables, width) {
		err := f.ScanUncut(ctx, some, func(i int, chains [][]float64) error {
			for draw, x := range chains[chain] {
				strip[draw*width+i] = x
			}
			return nil
		})
		if err == nil {
			err = strips.Append(ctx, strip)
		}
		if err != nil {
			return err
		}
	}
	across := strips.length * width // the last strip is padded
	height := min(max(batchValues/across, 1), length)
	rows := make([]float64, height*across)
	for first := 0; first < length; first += height {
		count := min(height, length-first)
		for s := range strips.length {
			part, err := strips.part(s, first*width, strip[:count*width])
			if err != nil {
				return err
			}
			for draw := range count {
				copy(rows[draw*across+s*width:], part[draw*width:][:width])
			}
		}
		for draw := range count {
			if err := visit(rows[draw*across:][:len(variables)]); err != nil {
				return err
			}
		}
	}
	return nil
}
