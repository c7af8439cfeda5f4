package regress

import (
	"context"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// rSquaredRows bounds the work of RSquared; more rows would not change its second digit.
const rSquaredRows = 20_000

// RSquared returns, for each draw, the variance of the expected values as a share
// of that plus the variance of the residuals (Gelman, Goodrich, Gabry and Vehtari 2019).
// It is NaN for a response that has no mean: under the categorical and the cox family.
func (p *Posterior) RSquared(ctx context.Context, r *Response) ([]float64, error) {
	if r.Nominal() || r.baseline != nil {
		return slices.Repeat([]float64{math.NaN()}, p.Size), nil
	}
	predictor, y := p.Predictor(ctx, p.Fitted, 0), r.observed(p.Fitted)
	fit, residual := newMoments(p.Size), newMoments(p.Size)
	draws, center := make([]float64, p.Size), meanOrZero(slices.DeleteFunc(slices.Clone(y), math.IsNaN))
	for _, row := range spaced(len(y), rSquaredRows) {
		if math.IsNaN(y[row]) {
			continue
		}
		if err := predictor.expectedOf(r, row, draws); err != nil {
			return nil, err
		}
		vec.Affine(draws, draws, 1, -center)
		fit.add(draws, at(p.Fitted.weights, row, 1))
		vec.Affine(draws, draws, 1, center)
		if err := predictor.residuals(r, row, y[row], draws); err != nil {
			return nil, err
		}
		residual.add(draws, at(p.Fitted.weights, row, 1))
	}
	for s := range draws {
		draws[s] = fit.variance(s) / (fit.variance(s) + residual.variance(s))
	}
	return draws, nil
}

// moments accumulates over rows, for each draw.
type moments struct {
	weight                 float64
	sums, squares, scratch []float64
}

func newMoments(draws int) *moments {
	return &moments{sums: make([]float64, draws), squares: make([]float64, draws), scratch: make([]float64, draws)}
}

func (m *moments) add(x []float64, weight float64) {
	m.weight += weight
	vec.AddScaled(m.sums, m.sums, weight, x)
	vec.Square(m.scratch, x)
	vec.AddScaled(m.squares, m.squares, weight, m.scratch)
}

func (m *moments) variance(draw int) float64 {
	mean := m.sums[draw] / m.weight
	return max(m.squares[draw]/m.weight-mean*mean, 0)
}

// residuals replaces the draws of a row's expected value by those of its residual. Under a censoring
// indicator the response is not always known, so the residuals are those of the model's own draws.
func (p *Predictor) residuals(r *Response, row int, observed float64, expected []float64) error {
	if !r.indicated() {
		vec.Affine(expected, expected, -1, observed)
		return nil
	}
	drawn := make([]float64, len(expected))
	err := p.uncensored(r, row, drawn)
	vec.Sub(expected, drawn, expected)
	return err
}
