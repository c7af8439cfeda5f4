package fitcore

import "context"

// RowNumbers returns the number that each of a fit's n observations has in the user's
// data: for a formula, that of its row in a spreadsheet, and otherwise its index from 1.
func (f *Fit) RowNumbers(ctx context.Context, n int) ([]int, error) {
	numbers := f.logLikNumbers()
	if f.Formula != nil {
		m, err := f.regression(ctx)
		if err != nil {
			return nil, err
		}
		numbers = make([]int, len(m.Design.Rows))
		for i, row := range m.Design.Rows {
			numbers[i] = m.Design.Bound().Line(row)
		}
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
