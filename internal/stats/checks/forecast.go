package checks

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stats/diag"
)

// mostPaths bounds the futures of a program that reads its own past, each step
// of which runs the program anew.
const mostPaths = 500

// forecast predicts the rows of ahead in turn, each from simulated values of those
// before it. It is nil if the predictions read a second observed variable, whose
// future would not be simulated.
func (r *ProgramRefitter) forecast(ctx context.Context, whole *Model, points [][]float64, ahead []int, rng *rand.Rand) (*Prediction, error) {
	model := whole.Program.Flow
	if slices.ContainsFunc(model.Observed(), func(s *syntax.Symbol) bool { return s.Name != r.ObservedName && model.Reads(r.Predicted, s.Name) }) {
		return nil, nil
	}
	recursive, every := model.Reads(r.Predicted, r.ObservedName), 1
	if recursive {
		every = 1 + (len(points)-1)/mostPaths
	}
	draws := make([][]float64, len(ahead))
	for d := 0; d < len(points); d += every {
		var path []float64
		var err error
		if recursive {
			path, err = r.path(ctx, whole, points[d], ahead, rng)
		} else {
			path, err = whole.Row(ctx, points[d], rng)
			path = whole.elements(path, r.Predicted)
		}
		if err != nil {
			return nil, fmt.Errorf("simulate the forecast: %w\nA horizon of 1 leaves it out", err)
		}
		for i, row := range ahead {
			draws[i] = append(draws[i], path[row])
		}
	}
	var w diag.Workspace
	p := &Prediction{Rows: ahead}
	for i, row := range ahead {
		if err := r.addIntervals(p, &w, row, r.Observed[row], draws[i]); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// path returns the observations with one simulated future in the rows of ahead.
func (r *ProgramRefitter) path(ctx context.Context, whole *Model, x []float64, ahead []int, rng *rand.Rand) ([]float64, error) {
	set, observed := maps.Clone(whole.Data), whole.Data[r.ObservedName]
	path := slices.Clone(observed.Reals)
	for _, at := range ahead {
		path[at] = path[at-1] // any possible value but the real one
	}
	for _, at := range ahead {
		set[r.ObservedName] = data.Value{Dims: observed.Dims, Reals: slices.Clone(path), Integer: observed.Integer}
		m, err := whole.Program.bindOnce(ctx, set)
		if err != nil {
			return nil, err
		}
		row, err := m.Row(ctx, x, rng)
		if err != nil {
			return nil, err
		}
		path[at] = m.elements(row, r.Predicted)[at]
	}
	return path, nil
}
