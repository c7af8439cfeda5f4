package checks

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/infer/climb"
	"github.com/mixwell/mixwell/internal/infer/sampler"
	"github.com/mixwell/mixwell/internal/infer/survey"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// Unidentified returns the sets of coordinates that can change together and leave the
// likelihood as it is, given the model's density and draws from it. The distribution of
// group effects counts as likelihood for the parameters above them.
func (m *Model) Unidentified(ctx context.Context, posterior climb.Function, points [][]float64) ([][]int, error) {
	inflations, err := survey.Inflations(posterior, points)
	if err != nil || !survey.MayBeFlat(inflations) {
		return nil, err
	}
	free, err := m.freeCoordinates(ctx, points[0])
	if err != nil || !survey.MayBeFlat(table.Pick(inflations, free)) {
		return nil, err
	}
	// The prior is taken off the density at hand, since it is far quicker to prepare than the likelihood.
	analysis := m.Program.Flow
	top, err := m.keeping(ctx, analysis.IsTopPrior)
	if err != nil {
		return nil, err
	}
	prior, priorGrad := sampler.Finite(ctx, top.NewDensity(ctx, true)), make([]float64, m.Dim())
	likelihood := func(x, grad []float64) (float64, error) {
		logPrior, err := prior(x, priorGrad)
		if err != nil || math.IsInf(logPrior, -1) {
			return logPrior, err
		}
		lp, err := posterior(x, grad)
		vec.Sub(grad, grad, priorGrad)
		return lp - logPrior, err
	}
	return survey.Ridges{Likelihood: likelihood, Points: points, Free: free, Twins: twinSlopes(m.Data, analysis)}.Find()
}

// freeCoordinates returns those of the parameters that are not [flow.Model.Latent].
func (m *Model) freeCoordinates(ctx context.Context, x []float64) (free []int, err error) {
	row := make([]float64, m.width)
	if err := m.NewWriter(ctx, nil).WriteParameters(x, row); err != nil {
		return nil, err
	}
	var latent []string
	for symbol, is := range m.Program.Flow.Latent() {
		if is {
			latent = append(latent, symbol.Name)
		}
	}
	known, err := m.Point(m.Values(row, latent...))
	for i, value := range known {
		if math.IsNaN(value) {
			free = append(free, i)
		}
	}
	return free, err
}

// twinSlopes finds the predictors that are one measurement, in two units or rounded twice,
// and returns the slope of each on its twin.
func twinSlopes(set data.Set, analysis *flow.Model) (slopes []float64) {
	const mostColumns, fewestRows, mostRows, alike = 100, 10, 1000, 0.999
	var columns [][]float64
	for _, name := range set.Names() {
		value := set[name]
		observed := slices.ContainsFunc(analysis.Observed(), func(s *syntax.Symbol) bool { return s.Name == name })
		if observed || len(value.Dims) == 0 || value.Dims[0] < fewestRows {
			continue
		}
		width := len(value.Reals) / value.Dims[0]
		for j := 0; j < width && len(columns) < mostColumns; j++ {
			column := make([]float64, min(value.Dims[0], mostRows))
			for row := range column {
				column[row] = value.Reals[row*width+j]
			}
			// An indicator follows its own product with a calendar year as closely.
			if len(slices.Compact(slices.Sorted(slices.Values(column)))) > 2 {
				columns = append(columns, column)
			}
		}
	}
	for i, a := range columns {
		for _, b := range columns[:i] {
			if len(a) == len(b) && math.Abs(stat.Correlation(a, b, nil)) > alike {
				slopes = append(slopes, stat.Covariance(a, b, nil)/stat.Variance(b, nil))
			}
		}
	}
	return slopes
}
