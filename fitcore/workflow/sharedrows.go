package workflow

import (
	"context"
	"slices"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/contents"
)

// OnSharedRows is for formula fits to one table that dropped different rows. For each fit it
// returns the formula that uses only the rows that they all have, or nil if the fit does so already.
// The result is nil for any other fits.
func OnSharedRows(ctx context.Context, fits ...*fitcore.Fit) (formulas []*fitcore.Formula, rows int, err error) {
	var columns []string
	uses, counts := map[int]int{}, make([]int, len(fits))
	for i, f := range fits {
		if f.Formula == nil || f.DataHash != fits[0].DataHash || f.Formula.Sheet != fits[0].Formula.Sheet || f.Formula.Subset != fits[0].Formula.Subset {
			return nil, 0, nil
		}
		m, err := contents.Of(f).Regression(ctx)
		if err != nil {
			return nil, 0, err
		}
		for _, row := range slices.Compact(slices.Clone(m.Design.Rows)) {
			uses[m.Design.Bound().Line(row)]++
			counts[i]++
		}
		columns = append(columns, f.Formula.Complete...)
		for _, drop := range m.Design.Dropped {
			if m.Design.Bound().Column(drop.Column) != nil && !slices.Contains(columns, drop.Column) {
				columns = append(columns, drop.Column)
			}
		}
	}
	for _, count := range uses {
		if count == len(fits) {
			rows++
		}
	}
	if rows == 0 || rows == len(uses) {
		return nil, 0, nil
	}
	slices.Sort(columns)
	columns = slices.Compact(columns)
	formulas = make([]*fitcore.Formula, len(fits))
	for i, f := range fits {
		if counts[i] > rows {
			formulas[i] = new(*f.Formula)
			formulas[i].Complete = columns
		}
	}
	return formulas, rows, nil
}
