package regress

import "slices"

// Bounded reports whether predictions are censored or truncated. Those of a response that an indicator censors are not.
func (m *Model) Bounded(r *Response) bool { return r.bounded(m.Fitted.Observed[r.index]) }

// observed is the response on the scale of its expected value.
func (r *Response) observed(rows *Rows) []float64 {
	if !r.HasShares() {
		return rows.Observed[r.index].y
	}
	y, values := slices.Clone(rows.Observed[r.index].y), r.CategoryValues()
	for i, category := range y {
		y[i] = values[int(category)-1]
	}
	return y
}

// spaced returns up to most of the positions below n, evenly spread.
func spaced(n, most int) []int {
	chosen := positions(min(n, most))
	for i := range chosen {
		chosen[i] = i * n / len(chosen)
	}
	return chosen
}
