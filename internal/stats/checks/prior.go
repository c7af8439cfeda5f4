package checks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mixwell/mixwell/internal/infer/sampler"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/derive"
	"github.com/mixwell/mixwell/internal/stan/lower"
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
	p.start, err = m.Point(given)
	if err != nil || !slices.ContainsFunc(p.start, math.IsNaN) {
		return p, err
	}
	if err := derive.Improper(program.Flow, given.Names()); err != nil {
		return nil, err
	}
	if p.tryForward(ctx, m) == nil {
		return p, nil
	}
	p.forward = nil
	p.alone, err = m.keeping(ctx, derive.IsPrior)
	if err == nil {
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
	p.forward, err = m.variant(ctx, forward.File)
	if err != nil {
		return err
	}
	p.stages = forward.Stages
	return p.eachForward(ctx, 1, Stream(0, 0), func([]float64) error { return nil })
}

// checkSampling refuses a prior on which a few chains do not agree.
func (p *Prior) checkSampling(ctx context.Context) error {
	const chains, hint = 4, "It may be improper: give every parameter a proper prior, and non-centre hierarchical ones"
	all, divergences := make([]chain, chains), 0
	for c := range all {
		density := p.density(ctx)
		watched := watchedOf(density.Dim())
		err := sample(ctx, density, priorSettings, Stream(0, c), func(t *sampler.Transition) error {
			all[c].add(table.Pick(t.Position, watched), t)
			return nil
		})
		if err != nil {
			return errors.Join(ctx.Err(), fmt.Errorf("the prior cannot be sampled: %w\n%s", err, hint))
		}
		divergences += all[c].divergences
	}
	rhat, _ := mixing(all...)
	if rhat > 1.15 || 20*divergences > chains*priorSettings.Draws {
		return fmt.Errorf("the prior cannot be sampled: R-hat reaches %.2f, with %d divergences. %s", rhat, divergences, hint)
	}
	return nil
}

// watchedOf returns which of so many coordinates are checked for mixing: of a wide
// model, the two ends, where its scalars are declared, and an even share of the rest.
func watchedOf(dim int) (watched []int) {
	const each = 200
	for i := range dim {
		if i < each || i >= dim-each || i%(dim/each) == 0 {
			watched = append(watched, i)
		}
	}
	return watched
}

// Exact reports whether the draws are independent and owe nothing to MCMC.
func (p *Prior) Exact() bool { return p.alone == nil }

// Draw returns one point on the unconstrained scale.
func (p *Prior) Draw(ctx context.Context, rng *rand.Rand) (point []float64, err error) {
	err = p.Each(ctx, 1, rng, func(x []float64) error {
		point = slices.Clone(x)
		return nil
	})
	return point, err
}

// Each passes n points to visit, in memory that it reuses.
func (p *Prior) Each(ctx context.Context, n int, rng *rand.Rand, visit func(x []float64) error) error {
	if p.Exact() {
		return p.eachForward(ctx, n, rng, visit)
	}
	// The first draws follow too closely on adaptation, so some are passed over.
	const thin, settling = 3, 30
	config, density := priorSettings, p.density(ctx)
	config.Thin, config.Draws = thin, thin*(settling+n)
	err := sample(ctx, density, config, rng, func(t *sampler.Transition) error {
		if t.Iteration < config.Warmup+thin*settling {
			return nil
		}
		return visit(density.expand(t.Position))
	})
	if err != nil {
		return fmt.Errorf("sample the prior: %w", err)
	}
	return nil
}

func (p *Prior) eachForward(ctx context.Context, n int, rng *rand.Rand, visit func(x []float64) error) error {
	var writer *lower.Writer
	var row []float64
	if p.forward != nil { // else every parameter is given
		writer, row = p.forward.NewWriter(ctx, rng), make([]float64, p.forward.width)
	}
	x := make([]float64, len(p.start))
	for range n {
		if err := p.drawForward(writer, row, x); err != nil {
			return fmt.Errorf("draw from the prior: %w", err)
		}
		if err := cmp.Or(ctx.Err(), visit(x)); err != nil {
			return err
		}
	}
	return nil
}

// drawForward fills x, stage by stage. The writer and the row are the forward program's.
func (p *Prior) drawForward(writer *lower.Writer, row, x []float64) (err error) {
	for i, v := range p.start {
		x[i] = v
		if math.IsNaN(v) {
			x[i] = anywhere // until its stage comes
		}
	}
	for _, stage := range p.stages {
		if err := writer.Write(x, row); err != nil {
			return err
		}
		values := data.Set{}
		for _, name := range stage {
			if _, given := p.given[name]; given {
				continue
			}
			values[name], err = drawn(p.forward, row, name)
			if err != nil {
				return err
			}
		}
		if err := p.forward.Initialize(values, x); err != nil {
			return err
		}
	}
	return nil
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
