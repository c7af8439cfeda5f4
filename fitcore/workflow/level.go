package workflow

import (
	"context"
	"math"
	"sync"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/stats/diag"
)

// UsualLevel is the probability of an interval for which no other is asked.
const UsualLevel = 0.95

// SetLevel gives each row of a fit's summary its central interval of this probability. At the
// [UsualLevel], which the rows have already, it does nothing.
func SetLevel(ctx context.Context, f *fitcore.Fit, rows []fitcore.VariableSummary, level float64) error {
	if err := checkLevel(level); err != nil || level == UsualLevel {
		return err
	}
	variables := make([]fitcore.Variable, len(rows))
	for i, row := range rows {
		variables[i], _ = f.Variable(row.Name)
	}
	workspaces := sync.Pool{New: func() any { return new(diag.Workspace) }}
	return contents.Of(f).ScanUncut(ctx, variables, func(i int, chains [][]float64) error {
		interval := fitcore.Interval{Level: fitcore.Number(level), Lower: rows[i].Q2_5, Upper: rows[i].Q97_5}
		// Where the usual interval is undefined, as for an optimum, so is any other.
		if !math.IsNaN(float64(interval.Lower)) {
			w := workspaces.Get().(*diag.Workspace)
			defer workspaces.Put(w)
			sorted := w.Sorted(chains)
			interval.Lower, interval.Upper = fitcore.Number(special.Quantile(sorted, (1-level)/2)), fitcore.Number(special.Quantile(sorted, (1+level)/2))
		}
		rows[i].Interval = &interval
		return nil
	})
}
