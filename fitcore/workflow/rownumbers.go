package workflow

import (
	"context"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/fit/contents"
)

// RowNumbers returns the number that each of a fit's n observations has in the user's
// data: for a formula, that of its row in a spreadsheet, and otherwise its index from 1.
func RowNumbers(ctx context.Context, f *fitcore.Fit, n int) ([]int, error) {
	numbers := contents.Of(f).LogLikNumbers()
	if f.Formula != nil {
		m, err := contents.Of(f).Regression(ctx)
		if err != nil {
			return nil, err
		}
		numbers = lists.Map(m.Design.Rows, m.Design.Bound().Line)
	}
	if len(numbers) == n {
		return numbers, nil
	}
	numbers = make([]int, n)
	for i := range numbers {
		numbers[i] = i + 1
	}
	return numbers, nil
}
