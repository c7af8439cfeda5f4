package fitcore

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/infer/sampler"
)

// Model is a log density written in Go. Its functions are called from several
// goroutines at once, and must not keep the slices that they are given.
type Model struct {
	// Parameters names the coordinates, each of which ranges over all the reals.
	// Give a positive quantity as its logarithm, and add the Jacobian.
	Parameters []string
	// LogDensity returns the log density at x, up to a constant, and fills
	// gradient. Returning -Inf or NaN rejects the point.
	LogDensity func(x, gradient []float64) float64

	// Generated names the quantities that Generate computes from each kept draw,
	// such as sigma, log_lik[1] or y_rep[1]. Both are optional.
	Generated []string
	Generate  func(x []float64, rng *rand.Rand, values []float64)
}

// SampleModel is [Sample] for a log density written in Go.
func SampleModel(ctx context.Context, m Model, r Request) (*Fit, error) {
	p, err := m.Prepare(r)
	if err != nil {
		return nil, err
	}
	return p.Sample(ctx)
}

// Prepare readies the model to be fitted. The request gives the name and the settings, and
// perhaps initial values, known values, and data for predictive checks.
func (m Model) Prepare(r Request) (*Prepared, error) {
	if len(m.Parameters) == 0 || m.LogDensity == nil || (len(m.Generated) > 0) != (m.Generate != nil) {
		return nil, errors.New("a Model needs Parameters and a LogDensity, and has both or neither of Generated and Generate")
	}
	if err := r.Complete(); err != nil {
		return nil, err
	}
	variables, err := target.NamedVariables(slices.Concat(nutsColumns, m.Parameters, m.Generated))
	if err != nil {
		return nil, err
	}
	t := &target.Target{
		Dim: len(m.Parameters), Settled: len(m.Parameters), Variables: variables[len(nutsColumns):], Output: &target.Output{},
		NewDensity: func(context.Context, bool) sampler.Density { return goModel{Model: m} },
		NewWriter:  func(_ context.Context, rng *rand.Rand) target.Writer { return goModel{m, rng} },
	}
	t.Width = len(t.Variables)
	for i := range t.Variables {
		t.Variables[i].Column = i
		if i >= t.Dim {
			t.Variables[i].Block = Generated
		}
	}
	t.Initialize, err = m.initializer(r.Init)
	if err != nil {
		return nil, err
	}
	details := r.Details()
	details.Origin, details.Title = FromGo, "a log density in Go"
	return newPrepared(r, details, t)
}

func (m Model) initializer(file File) (func(x []float64) error, error) {
	values, err := target.ReadElements(target.File(file))
	if err != nil || len(values) == 0 {
		return nil, err
	}
	given := map[int]float64{}
	for i, name := range m.Parameters {
		if value, ok := values[name]; ok {
			given[i] = value
		}
	}
	if len(given) < len(values) {
		return nil, fmt.Errorf("%d of the initial values are for no parameter of the model", len(values)-len(given))
	}
	return func(x []float64) error {
		for i, value := range given {
			x[i] = value
		}
		return nil
	}, nil
}

// goModel is a Model as the density and the writer of one chain.
type goModel struct {
	Model
	rng *rand.Rand
}

func (m goModel) Dim() int { return len(m.Parameters) }

func (m goModel) Gradient(x, gradient []float64) (float64, error) {
	clear(gradient)
	return m.LogDensity(x, gradient), nil
}

func (m goModel) WriteParameters(x, row []float64) error {
	copy(row, x)
	return nil
}

func (m goModel) Write(x, row []float64) error {
	if n := copy(row, x); m.Generate != nil {
		m.Generate(row[:n:n], m.rng, row[n:])
	}
	return nil
}
