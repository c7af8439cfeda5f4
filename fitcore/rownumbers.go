package fitcore

import "context"

// RowNumbers returns the number, from 1, that each of a fit's n observations has
// in the user's data. They skip the rows that a formula dropped.
func (f *Fit) RowNumbers(ctx context.Context, n int) ([]int, error) {
	var kept []int
	if f.Formula != nil {
		m, err := f.regression(ctx)
		if err != nil {
			return nil, err
		}
		kept = m.Design.Rows
	}
	numbers := make([]int, n)
	for i := range numbers {
		if numbers[i] = i + 1; len(kept) == n {
			numbers[i] = kept[i] + 1
		}
	}
	return numbers, nil
}
