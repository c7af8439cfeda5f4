package target

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/engine/reparam"
	"github.com/mixwell/mixwell/internal/infer/sampler"
	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/stan/lower"
	"github.com/mixwell/mixwell/internal/stats/checks"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// Array is a one-dimensional generated quantity that is computed on demand.
type Array struct {
	Name    string `json:"name"`
	Length  int    `json:"length"`
	Integer bool   `json:"integer,omitempty"`
}

// AppendElements lists the elements from first up to end, counted from 0, of an array that begins at column.
func (a Array) AppendElements(list []draws.Variable, column, first, end int) []draws.Variable {
	list, v := slices.Grow(list, end-first), draws.NewVariable(a.Name, draws.Generated)
	for n := first; n < end; n++ {
		v.Name, v.Integer, v.Column = draws.Element(a.Name, n+1), a.Integer, column+n
		list = append(list, v)
	}
	return list
}

// Guard runs work, as [parallel.Guarded] does.
func Guard[T any](work func() (T, error)) (result T, err error) {
	err = parallel.Guarded(func() (err error) {
		result, err = work()
		return err
	})()
	return result, err
}

// Target is a model that is ready to be fitted.
type Target struct {
	Dim int
	// Variables are the fit's. Each one's Column is its place in a writer's row,
	// which has width values; the first settled of them depend on no random number.
	Variables      []draws.Variable
	Width, Settled int
	OnDemand       []Array

	NewDensity func(ctx context.Context, jacobian bool) sampler.Density
	NewWriter  func(ctx context.Context, rng *rand.Rand) Writer
	// initialize, if not nil, overwrites the coordinates that have initial values.
	Initialize func(x []float64) error
	// explain, if not nil, says why the density is not finite at x.
	Explain func(ctx context.Context, x []float64) error

	// Describe, if not nil, names the coordinates that a chain has changed.
	Describe func([]reparam.Change) []lower.Recentred

	// Model is nil unless the user wrote a Stan program.
	Model *checks.Model

	Generated       string // the Stan program of a formula
	Priors          []regress.Statement
	Predictors      []string
	AdaptDelta      float64 // replaces the default target acceptance if it is higher
	Notes, Warnings []string
	Output          *Output
}

// Writer turns a point on the unconstrained scale into a row of values.
type Writer interface {
	Write(x, row []float64) error
	// WriteParameters leaves out the generated quantities.
	WriteParameters(x, row []float64) error
}
