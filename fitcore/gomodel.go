package fitcore

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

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

// FitModel is [Workspace.Fit] for a log density written in Go. The request
// gives the name and the settings, and perhaps initial values, known values,
// and data for predictive checks.
func (ws *Workspace) FitModel(ctx context.Context, m Model, r Request, progress func(Progress)) (*Fit, error) {
	t, err := m.target(&r)
	if err != nil {
		return nil, err
	}
	if r.Name, err = ws.chooseName(ctx, r, "model"); err != nil {
		return nil, err
	}
	return ws.fitTarget(ctx, r, r.details(FromGo, "a log density in Go"), t, progress)
}

// SampleModel is [Workspace.FitModel] without a workspace: the draws stay in memory.
func SampleModel(ctx context.Context, m Model, r Request) (*Fit, error) {
	t, err := m.target(&r)
	if err != nil {
		return nil, err
	}
	return t.sampleInMemory(ctx, r, r.details(FromGo, "a log density in Go"))
}

// target completes the request, and readies the model for it.
func (m Model) target(r *Request) (*target, error) {
	if len(m.Parameters) == 0 || m.LogDensity == nil || (len(m.Generated) > 0) != (m.Generate != nil) {
		return nil, errors.New("a Model needs Parameters and a LogDensity, and has both or neither of Generated and Generate")
	}
	if err := r.complete(); err != nil {
		return nil, err
	}
	variables, err := importedVariables(slices.Concat(nutsColumns, m.Parameters, m.Generated))
	if err != nil {
		return nil, err
	}
	t := &target{
		dim: len(m.Parameters), settled: len(m.Parameters), variables: variables[len(nutsColumns):], output: &cappedOutput{},
		newDensity: func(context.Context, bool, cores) sampler.Density { return goModel{Model: m} },
		newWriter:  func(_ context.Context, rng *rand.Rand) writer { return goModel{m, rng} },
	}
	t.width = len(t.variables)
	for i := range t.variables {
		if t.variables[i].Column = i; i >= t.dim {
			t.variables[i].Block = Generated
		}
	}
	t.initialize, err = m.initializer(r.Init)
	return t, err
}

func (m Model) initializer(file File) (func(x []float64) error, error) {
	values, err := ReadTruth(file)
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
