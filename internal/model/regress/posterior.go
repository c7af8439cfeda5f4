package regress

import (
	"fmt"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/mixwell/mixwell/internal/engine/dist"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/formula"
)

// Posterior is a model with draws of its parameters. It is safe for concurrent use.
type Posterior struct {
	*Model
	// Size is the number of draws.
	Size  int
	draws [][]float64
	// derived holds what each deriver computed, and covarianceFactors gives that of each group in every draw.
	derived           map[deriver][][]float64
	covarianceFactors []func() ([]*mat.TriDense, error)

	mu      sync.Mutex
	kernels map[string]*kernel
}

// A deriver is a component that computes, once, arrays over the draws that all rows use.
type deriver interface {
	derive(p *Posterior) [][]float64
}

// Posterior takes draws[i][s], the value of Parameters[i] in draw s.
func (m *Model) Posterior(draws [][]float64) *Posterior {
	p := &Posterior{Model: m, Size: len(draws[0]), draws: draws, derived: map[deriver][][]float64{}, kernels: map[string]*kernel{}}
	for _, c := range m.components {
		if d, ok := c.(deriver); ok {
			p.derived[d] = d.derive(p)
		}
	}
	for _, g := range m.groups {
		p.covarianceFactors = append(p.covarianceFactors, sync.OnceValues(func() (factors []*mat.TriDense, err error) {
			factors = make([]*mat.TriDense, p.Size)
			for s := range factors {
				factors[s], err = g.covarianceFactor(p.values(g.sd, s), p.values(g.correlations, s))
				if err != nil {
					return nil, err
				}
			}
			return factors, nil
		}))
	}
	return p
}

// LogPrior returns, for each draw and up to a constant, the log density of the
// priors that [Model.Priors] lists. That of the group effects is not among them.
func (p *Posterior) LogPrior() ([]float64, error) {
	logPrior := make([]float64, p.Size)
	for s := range logPrior {
		var err error
		logPrior[s], err = p.logPrior(p.values(p.Parameters, s))
		if err != nil {
			return nil, fmt.Errorf("the prior at draw %d: %w", s+1, err)
		}
	}
	return logPrior, nil
}

// logPrior changes values to what their own priors are for.
func (m *Model) logPrior(values []float64) (sum float64, err error) {
	for _, c := range m.components {
		shared, err := c.logPrior(values)
		if err != nil {
			return 0, err
		}
		sum += shared
	}
	err = graph.Evaluate(graph.Env{}, func(b *graph.Builder) {
		for i, parameter := range m.Parameters {
			if prior := parameter.Prior; prior.own() && !prior.flat() && parameter.Class != Effect {
				arguments := singles(graph.Consts(append([]float64{values[i]}, prior.Arguments...)))
				sum += dist.Lookup(prior.Distribution).LogDensity(b, dist.Normalized, 1, arguments...).Float()
			}
		}
	})
	return sum, err
}

func (p *Posterior) of(parameter *Parameter) []float64 { return p.draws[parameter.index] }

// Scaled returns the draws of a parameter times a factor.
func (p *Posterior) Scaled(parameter *Parameter, factor float64) []float64 {
	scaled := make([]float64, p.Size)
	vec.Affine(scaled, p.of(parameter), factor, 0)
	return scaled
}

func (p *Posterior) values(parameters []*Parameter, draw int) []float64 {
	values := make([]float64, len(parameters))
	for i, parameter := range parameters {
		values[i] = p.of(parameter)[draw]
	}
	return values
}

// Thinned returns the posterior with an even sample of n of its draws.
func (p *Posterior) Thinned(n int) *Posterior {
	return p.Posterior(formula.PickRows(p.draws, spaced(p.Size, n)))
}
