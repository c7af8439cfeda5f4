package regress

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/table"
)

// Posterior is a model with draws of its parameters. It is safe for concurrent use.
type Posterior struct {
	*Model
	// Size is the number of draws.
	Size  int
	draws [][]float64

	mu      sync.Mutex
	kernels map[kernelKey]*graph.Program
	// lagWeights[order][lag] and inflation[order] run over the draws; see stepDown.
	lagWeights [][][]float64
	inflation  [][]float64
}

// Posterior takes draws[i][s], the value of Parameters[i] in draw s.
func (m *Model) Posterior(draws [][]float64) *Posterior {
	p := &Posterior{Model: m, Size: len(draws[0]), draws: draws, kernels: map[kernelKey]*graph.Program{}}
	if m.ar == nil {
		return p
	}
	p.lagWeights, p.inflation = make([][][]float64, len(m.ar)+1), make([][]float64, len(m.ar)+1)
	for s := range p.Size {
		byOrder, inflation := stepDown(p.values(m.ar, s))
		for order, weights := range byOrder {
			if p.inflation[order] = append(p.inflation[order], inflation[order]); s == 0 {
				p.lagWeights[order] = make([][]float64, order)
			}
			for lag, w := range weights {
				p.lagWeights[order][lag] = append(p.lagWeights[order][lag], w)
			}
		}
	}
	return p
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

// CategoryValues are the numbers that stand for an ordinal response's categories
// in predictions: their own if they are numbers, and otherwise 1, 2 and so on.
func (m *Model) CategoryValues() []float64 {
	values := make([]float64, len(m.Categories))
	for c, category := range m.Categories {
		if values[c] = float64(c + 1); m.Design.Response.Kind == table.Number {
			values[c], _ = table.ParseNumber(category)
		}
	}
	return values
}

// quantity is something that a kernel computes for one row in every draw.
type quantity int

const (
	censoredBelow quantity = iota - 1 // the log likelihood of a row, by its censored side
	logDensity
	censoredAbove
	censoredBetween
	replicate
	expected
	latentMean
)

// The inputs of a kernel that belong to the row. The draws of eta and sigma follow them.
const (
	inputY = iota
	inputTrials
	inputRecordedLow
	inputRecordedHigh
	inputExactLow
	inputExactHigh
	rowInputs
)

type kernelKey struct {
	quantity quantity
	// bounded says which of the four bounds the rows have.
	bounded [4]bool
}

func (p *Posterior) sigmaVaries() bool { return p.sigma != nil || p.ar != nil }

func (p *Posterior) inputCount() int {
	if p.sigmaVaries() {
		return rowInputs + 2*p.Size
	}
	return rowInputs + p.Size
}

// outcome describes draw s of the row whose inputs are given.
func (p *Posterior) outcome(b *graph.Builder, in []graph.Real, bounded [4]bool, s int) outcome {
	o := outcome{Model: p.Model, b: b, point: point{eta: in[rowInputs+s], trials: in[inputTrials], cutpoints: graph.Consts(p.values(p.cutpoints, s))}}
	for i, bound := range []*graph.Real{&o.recorded.low, &o.recorded.high, &o.exact.low, &o.exact.high} {
		if *bound = open; bounded[i] {
			*bound = in[inputRecordedLow+i]
		}
	}
	if p.sigmaVaries() {
		o.point.scale = in[rowInputs+p.Size+s]
	} else if p.scale != nil {
		o.point.scale = graph.Const(p.of(p.scale)[s])
	}
	if p.nu != nil {
		o.point.nu = graph.Const(p.of(p.nu)[s])
	}
	return o
}

func (p *Posterior) kernel(ctx context.Context, key kernelKey) (*graph.Program, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if known := p.kernels[key]; known != nil {
		return known, nil
	}
	program, err := graph.Compile(ctx, p.inputCount(), graph.AllPasses, func(b *graph.Builder, in []graph.Real) []graph.Real {
		out := make([]graph.Real, p.Size)
		for s := range out {
			b.At(1)
			switch o := p.outcome(b, in, key.bounded, s); key.quantity {
			case replicate:
				out[s] = o.draw()
			case expected:
				out[s] = o.expected()
			case latentMean:
				out[s] = o.latentMean()
			default:
				out[s] = o.logLikelihood(in[inputY], int(key.quantity))
			}
		}
		return out
	})
	p.kernels[key] = program
	return program, err
}

// newGroup draws the effects of a group that was not fitted, as effects[e][s].
// They depend on its name alone, so that its rows share them.
func (p *Posterior) newGroup(term int, level string, seed uint64) ([][]float64, error) {
	hash := fnv.New64a()
	fmt.Fprint(hash, term, ":", level)
	rng, g := rand.New(rand.NewPCG(seed, hash.Sum64())), p.groups[term]
	effects := make([][]float64, len(g.effects))
	for s := range p.Size {
		factor, err := g.covarianceFactor(p.values(g.sd, s), p.values(g.correlations, s))
		if err != nil {
			return nil, err
		}
		for e, x := range drawEffects(factor, rng) {
			effects[e] = append(effects[e], x)
		}
	}
	return effects, nil
}

// covarianceFactor returns the Cholesky factor of a term's covariance.
func (g *group) covarianceFactor(sd, correlations []float64) (*mat.TriDense, error) {
	slack := 1e-10    // rounding must not spoil a correlation near 1
	if g.atBaseline { // far from the data it is nearer still, and what it lacks of 1 matters
		slack = 1e-14
	}
	matrix := mat.NewSymDense(len(sd), nil)
	for second := range sd {
		matrix.SetSym(second, second, 1+slack)
		for first := 0; first < second && len(correlations) > 0; first++ {
			matrix.SetSym(first, second, correlations[0])
			correlations = correlations[1:]
		}
	}
	var cholesky mat.Cholesky
	if !cholesky.Factorize(matrix) {
		return nil, errors.New("the correlations of the group effects cannot all hold together")
	}
	var factor mat.TriDense
	cholesky.LTo(&factor)
	for i := range sd {
		for j := range i + 1 {
			factor.SetTri(i, j, sd[i]*factor.At(i, j))
		}
	}
	return &factor, nil
}

func drawEffects(factor *mat.TriDense, rng *rand.Rand) []float64 {
	size, _ := factor.Dims()
	effects := make([]float64, size)
	for j := range size {
		z := rng.NormFloat64()
		for i := j; i < size; i++ {
			effects[i] += factor.At(i, j) * z
		}
	}
	return effects
}
