package regress

import "slices"

// Bounded reports whether predictions are censored or truncated. Those of a response that an indicator censors are not.
func (m *Model) Bounded(r *Response) bool { return r.bounded(m.Fitted.Observed[r.index]) }

// observed is the first fitted response on the scale of Predictor.Expected.
func (m *Model) observed() []float64 {
	if !m.HasShares() {
		return m.Fitted.Response()
	}
	y, values := slices.Clone(m.Fitted.Response()), m.CategoryValues()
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
