package checks

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/infer/sampler"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stan/derive"
	"github.com/mixwell/mixwell/internal/stan/flow"
)

// partlyObserved is a model with parameters for each row, of which only some rows
// are observed: the prior of all rows, times the likelihood of those. The
// parameters of the others then follow their prior, given what the seen ones tell.
type partlyObserved struct {
	prior, likelihood *Model
	// seen holds the coordinate of prior for each of likelihood.
	seen []int
}

// newPartlyObserved takes the model of all rows, and that of the rows in train.
func newPartlyObserved(ctx context.Context, whole, fitted *Model, train []int) (*partlyObserved, error) {
	model := whole.Program.Flow
	if len(model.Observed()) == 0 {
		return nil, errors.New("no statement has data on the left of ~, so the likelihood cannot be told from the prior")
	}
	shared := slices.DeleteFunc(whole.Program.Parameters(), func(name string) bool { return whole.Size(name) != fitted.Size(name) })
	if err := errors.Join(derive.PriorReadsData(model), derive.Improper(model, shared)); err != nil {
		return nil, err
	}
	p := &partlyObserved{}
	var err error
	p.seen, err = seenCoordinates(ctx, whole, fitted, train)
	if err != nil {
		return nil, err
	}
	p.prior, err = whole.keeping(ctx, derive.IsPrior)
	if err == nil {
		p.likelihood, err = fitted.keeping(ctx, func(t flow.Term) bool { return t.Likelihood })
	}
	return p, err
}

// keeping returns the model with only the terms that pass the test.
func (m *Model) keeping(ctx context.Context, keep func(flow.Term) bool) (*Model, error) {
	file, err := derive.Keeping(m.Program.File, m.Program.Flow, keep)
	if err != nil {
		return nil, err
	}
	return m.variant(ctx, file)
}

// seenCoordinates gives each coordinate of whole a value of its own, takes the
// seen rows of the parameters there, and looks where those values land in fitted.
func seenCoordinates(ctx context.Context, whole, fitted *Model, train []int) ([]int, error) {
	x, scale := make([]float64, whole.Dim()), float64(whole.Dim())
	for i := range x {
		x[i] = float64(i) / scale
	}
	row := make([]float64, whole.width)
	if err := whole.NewWriter(ctx, nil).WriteParameters(x, row); err != nil {
		return nil, err
	}
	values := whole.ParametersOf(row)
	for name, value := range values {
		for dimension, size := range fitted.places[name].Dims {
			if dimension < len(value.Dims) && size != value.Dims[dimension] {
				// Fewer values than rows belong to the last rows, as the steps of a walk do.
				lacking := len(train) - size
				if size == 0 || lacking < 0 || lacking > 0 && train[len(train)-1] != len(train)-1 || train[size-1] >= value.Dims[dimension] {
					return nil, fmt.Errorf("%s does not have one value for each row", name)
				}
				values[name] = pickAlong(values[name], dimension, train[:size])
			}
		}
	}
	landed, err := fitted.Point(values)
	seen := make([]int, len(landed))
	for i, v := range landed {
		seen[i] = int(math.Round(v * scale))
		if !(math.Abs(v*scale-float64(seen[i])) < 1e-4) || seen[i] < 0 || seen[i] >= len(x) {
			err = errors.New("their constraints tie the rows together")
		}
	}
	return seen, err
}

func (p *partlyObserved) newDensity(ctx context.Context) sampler.Density {
	return &partialDensity{p.prior.NewDensity(ctx, true), p.likelihood.NewDensity(ctx, false), p.seen, make([]float64, len(p.seen))}
}

type partialDensity struct {
	sampler.Density
	likelihood sampler.Density
	seen       []int
	gradient   []float64
}

func (d *partialDensity) Gradient(x, gradient []float64) (float64, error) {
	prior, err := d.Density.Gradient(x, gradient)
	if err != nil {
		return prior, err
	}
	likelihood, err := d.likelihood.Gradient(table.Pick(x, d.seen), d.gradient)
	for i, at := range d.seen {
		gradient[at] += d.gradient[i]
	}
	return prior + likelihood, err
}
