package checks

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mixwell/mixwell/internal/budget"
	"github.com/mixwell/mixwell/internal/sampler"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/derive"
)

// priorSettings are for a prior that cannot be drawn forwards. Priors have
// heavier tails than posteriors, so the steps are small.
var priorSettings = sampler.Config{Warmup: 300, Draws: 300, AdaptDelta: 0.95}

// Prior draws parameters from a model's prior: exactly, through its ~ statements,
// where each is a density of a parameter itself, and otherwise by MCMC.
type Prior struct {
	given data.Set
	// start is NaN in the coordinates that are to be drawn.
	start []float64

	forward *Model
	stages  [][]string
	alone   *Model // the model without its likelihood, if there is no forward
}

// NewPrior prepares draws in which the given parameters keep their values. It
// refuses a prior that is improper in the others.
func NewPrior(ctx context.Context, m *Model, given data.Set) (*Prior, error) {
	p, program := &Prior{given: given}, m.Program
	var err error
	if p.start, err = m.Point(given); err != nil || !slices.ContainsFunc(p.start, math.IsNaN) {
		return p, err
	}
	if err := derive.Improper(program.Flow, given.Names()); err != nil {
		return nil, err
	}
	if p.tryForward(ctx, m) == nil {
		return p, nil
	}
	p.forward = nil
	if p.alone, err = m.keeping(ctx, derive.IsPrior); err == nil {
		err = p.checkSampling(ctx)
	}
	return p, err
}

// tryForward makes one draw, which finds elements with no prior or with two.
func (p *Prior) tryForward(ctx context.Context, m *Model) error {
	forward, err := derive.Parameters(m.Program.File, m.Program.Flow)
	if err != nil {
		return err
	}
	program, err := m.Program.derived(forward.File, nil)
	if err != nil {
		return err
	}
	if p.forward, err = program.Bind(ctx, m.Data); err != nil {
		return err
	}
	p.stages = forward.Stages
	_, err = p.drawForward(ctx, Stream(0, 0))
	return err
}

// checkSampling refuses a prior on which a few chains do not agree.
func (p *Prior) checkSampling(ctx context.Context) error {
	const chains, hint = 4, "It may be improper: give every parameter a proper prior, and non-centre hierarchical ones"
	all, divergences := make([]chain, chains), 0
	for c := range all {
		var err error
		if all[c], err = runChain(ctx, p.density(ctx), priorSettings, Stream(0, c)); err != nil {
			return errors.Join(ctx.Err(), fmt.Errorf("the prior cannot be sampled: %w\n%s", err, hint))
		}
		divergences += all[c].divergences
	}
	if rhat, _ := mixing(all...); rhat > 1.15 || 20*divergences > chains*priorSettings.Draws {
		return fmt.Errorf("the prior cannot be sampled: R-hat reaches %.2f, with %d divergences. %s", rhat, divergences, hint)
	}
	return nil
}

// Exact reports whether the draws are independent and owe nothing to MCMC.
func (p *Prior) Exact() bool { return p.alone == nil }

// Draw returns n points on the unconstrained scale.
func (p *Prior) Draw(ctx context.Context, n int, rng *rand.Rand) ([][]float64, error) {
	if p.Exact() {
		if err := budget.Reserve(8 * n * len(p.start)); err != nil {
			return nil, err
		}
		points := make([][]float64, n)
		for i := range points {
			var err error
			if points[i], err = p.drawForward(ctx, rng); err != nil {
				return nil, err
			}
		}
		return points, nil
	}
	// The first draws follow too closely on adaptation, so some are passed over.
	const thin, settling = 3, 30
	config, density := priorSettings, p.density(ctx)
	config.Thin, config.Draws = thin, thin*(settling+n)
	c, err := runChain(ctx, density, config, rng)
	if err != nil {
		return nil, fmt.Errorf("sample the prior: %w", err)
	}
	points := c.points[settling:]
	for i, free := range points {
		points[i] = slices.Clone(density.expand(free))
	}
	return points, nil
}

func (p *Prior) drawForward(ctx context.Context, rng *rand.Rand) ([]float64, error) {
	x := slices.Clone(p.start)
	for i, v := range x {
		if math.IsNaN(v) {
			x[i] = anywhere // until its stage comes
		}
	}
	for _, stage := range p.stages {
		row, err := p.forward.Row(ctx, x, rng)
		if err != nil {
			return nil, fmt.Errorf("draw from the prior: %w", err)
		}
		values := data.Set{}
		for _, name := range stage {
			if _, given := p.given[name]; given {
				continue
			}
			if values[name], err = drawn(p.forward, row, name); err != nil {
				return nil, err
			}
		}
		if err := p.forward.Initialize(values, x); err != nil {
			return nil, fmt.Errorf("draw from the prior: %w", err)
		}
	}
	return x, nil
}

// drawn reads a variable's draws from the row of a [derive.Forward] program.
func drawn(forward *Model, row []float64, name string) (data.Value, error) {
	value := forward.Value(row, derive.Drawn(name))
	if int(forward.elements(row, derive.Count(name))[0]) > len(value.Reals) {
		return value, fmt.Errorf("the model gives some elements of %s more than one distribution", name)
	}
	if slices.ContainsFunc(value.Reals, math.IsNaN) {
		return value, fmt.Errorf("the model gives some elements of %s no distribution", name)
	}
	return value, nil
}

func (p *Prior) density(ctx context.Context) *conditional {
	c := &conditional{whole: p.alone.NewDensity(ctx, true), x: slices.Clone(p.start), gradient: make([]float64, len(p.start))}
	for i, v := range p.start {
		if math.IsNaN(v) {
			c.free = append(c.free, i)
		}
	}
	return c
}

// conditional is a density in some of another's coordinates.
type conditional struct {
	whole       sampler.Density
	free        []int
	x, gradient []float64
}

func (c *conditional) Dim() int { return len(c.free) }

func (c *conditional) expand(free []float64) []float64 {
	for i, at := range c.free {
		c.x[at] = free[i]
	}
	return c.x
}

func (c *conditional) Gradient(free, gradient []float64) (float64, error) {
	logDensity, err := c.whole.Gradient(c.expand(free), c.gradient)
	for i, at := range c.free {
		gradient[i] = c.gradient[at]
	}
	return logDensity, err
}
