package fitcore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/base/turns"
	"github.com/mixwell/mixwell/internal/engine/reparam"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/infer/sampler"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

const (
	// mostInTurn bounds the chains that take turns, since each holds memory. Taking
	// turns, they advance together, so that R-hat can be watched live.
	mostInTurn = 8
	// A running chain shows its draws after firstShowing, and then each time its
	// age has grown by a showingShare-th, so that a long run has few small tiles.
	firstShowing = 400 * time.Millisecond
	showingShare = 25
)

var nutsColumns = []string{draws.LogDensity, draws.AcceptStat, draws.StepSize, draws.TreeDepth, draws.Leapfrogs, draws.Divergent, draws.Energy}

// sample runs the chains of NUTS or, without parameters, of generated quantities.
func sample(ctx context.Context, t *target.Target, settings Settings, rec Recorder) error {
	leading := nutsColumns
	if t.Dim == 0 {
		leading, settings.Algorithm, settings.Warmup = nil, FixedParameters, 0
	}
	layout, err := contents.DeclareTarget(ctx, t, rec, leading)
	if err != nil {
		return err
	}
	begun := ChainProgress{Total: settings.Warmup + settings.Draws, Warmup: settings.Warmup > 0}
	rec.Update(func(d *Details, p *Progress) {
		d.Settings, d.Mirrored = settings, !settings.Plain && t.Dim >= sampler.FewestMirrored
		for range settings.Chains {
			p.Chains = append(p.Chains, begun)
		}
	})
	surveyor := newSurveyor(t, settings)
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(max(turns.Cores(ctx), mostInTurn))
	all := make([]*chain, settings.Chains)
	for id := range all {
		c := &chain{target: t, layout: layout, settings: settings, rec: rec, surveyor: surveyor, id: id, progress: begun}
		all[id] = c
		group.Go(parallel.Guarded(func() error { return turns.Run(running, c.run) }))
	}
	if err := group.Wait(); err != nil || t.Dim == 0 {
		return err
	}
	i := slices.IndexFunc(all, func(c *chain) bool { return c.changes != nil })
	if i >= 0 {
		rec.Update(func(d *Details, _ *Progress) { d.Recentred = t.Describe(all[i].changes) })
	}
	return turns.Run(ctx, func(ctx context.Context) error {
		var chains []ChainProgress
		rec.Update(func(_ *Details, p *Progress) { chains = slices.Clone(p.Chains) })
		found := surveyor.finish(ctx, chains, func(ctx context.Context) sampler.Density { return t.NewDensity(ctx, true) })
		rec.Update(func(d *Details, _ *Progress) { d.Survey = found })
		return ctx.Err()
	})
}

// chain is one chain while it runs.
type chain struct {
	target   *target.Target
	layout   *target.Layout
	settings Settings
	rec      Recorder
	surveyor *surveyor
	id       int

	rows             *target.RowMaker
	sampling, warmup Appender
	rejections       rejections
	progress         ChainProgress
	changes          []reparam.Change

	claim                *turns.Claim
	started, turn, shown time.Time
	// waited is how long the claim had waited by the last report.
	waited time.Duration
}

func (c *chain) run(ctx context.Context) error {
	c.claim, c.started = turns.Of(ctx), time.Now()
	c.waited = c.claim.Waited()
	c.turn, c.shown = c.started, c.started
	c.rows = c.layout.NewRowMaker(ctx, c.settings.Seed, c.id, c.rejections.addGenerated)
	c.sampling = c.rec.Appender(false, c.id, c.layout.Width())
	c.warmup = c.rec.Appender(true, c.id, c.layout.WarmupWidth)
	err := c.iterate(ctx)
	c.report(time.Now())
	// What a stopped chain had drawn is kept too: it shows why it was stopped.
	return cmp.Or(err, c.flush(context.WithoutCancel(ctx)))
}

const leftModeNote = "The posterior has several modes. During warm-up a chain was moved from one that holds a negligible share of it to a far higher one."

func (c *chain) iterate(ctx context.Context) error {
	s := c.settings
	if c.target.Dim == 0 {
		for i := range s.Draws {
			if err := c.observe(ctx, &sampler.Transition{Iteration: i}); err != nil {
				return err
			}
		}
		return nil
	}
	rng := target.NewRand(s.Seed, c.id, target.SamplerStream)
	density := c.target.NewDensity(ctx, true)
	start, err := start(ctx, c.target, density, rng)
	if err != nil {
		return err
	}
	c.rejections.warmup = s.Warmup > 0
	config := s.samplerConfig()
	config.Scout = c.target.Initialize == nil
	config.Rejected = func(err error) { c.rejections.add(err, false) }
	result, err := sampler.Run(ctx, density, start, rng, config, func(t *sampler.Transition) error { return c.observe(ctx, t) })
	c.progress.Gradients, c.changes = result.Gradients, result.Changes
	if result.LeftLocalMode {
		c.rec.Update(func(d *Details, _ *Progress) {
			if !slices.Contains(d.Notes, leftModeNote) {
				d.Notes = append(d.Notes, leftModeNote)
			}
		})
	}
	return err
}

// start finds a point where the density is finite, or explains why there is none.
func start(ctx context.Context, t *target.Target, density sampler.Density, rng *rand.Rand) ([]float64, error) {
	x, err := sampler.Start(ctx, density, rng, t.Initialize)
	failed, ok := errors.AsType[*sampler.StartError](err)
	if !ok {
		return x, err
	}
	cause := failed.Cause
	if t.Explain != nil {
		cause = cmp.Or(t.Explain(ctx, failed.Position), cause)
	}
	if failed.Tries == 1 {
		return nil, fmt.Errorf("the fit cannot start from the initial values:\n%w\nChange them, or leave them out", cause)
	}
	return nil, fmt.Errorf("the fit cannot start: the log density or its gradient is not finite at any of %d random points. At the last:\n%w\n"+
		"Declare the bounds that the parameters need, check the data, or give initial values (--init)", failed.Tries, cause)
}

func (c *chain) observe(ctx context.Context, t *sampler.Transition) error {
	c.surveyor.observe(c.id, t)
	step, out, fill := t.Iteration, c.warmup, c.rows.Warmup
	if !t.Warmup {
		step, out, fill = step-c.settings.Warmup, c.sampling, c.rows.Draw
	}
	if step%c.settings.Thin == 0 {
		row, err := fill(t.Position)
		if err != nil {
			return err
		}
		divergent := 0
		if t.Divergent {
			divergent = 1
		}
		copy(row[:len(c.layout.Leading)], []float64{t.LogDensity, t.AcceptStat, t.StepSize, float64(t.TreeDepth), float64(t.Leapfrogs), float64(divergent), t.Energy})
		if err := out.Append(ctx, row); err != nil {
			return err
		}
		if !t.Warmup {
			c.progress.Divergences += divergent
		}
	}
	c.progress.Iteration, c.progress.StepSize = t.Iteration+1, Number(t.StepSize)
	if c.progress.Iteration == c.settings.Warmup {
		c.report(time.Now())
		c.progress.Warmup, c.rejections.warmup = false, false
		if err := c.warmup.Flush(ctx); err != nil { // which frees its memory for the draws
			return err
		}
	}
	if time.Since(c.turn) < turns.TimeSlice {
		return nil
	}
	return c.endTurn(ctx)
}

func (c *chain) endTurn(ctx context.Context) error {
	now := time.Now()
	c.report(now)
	if now.Sub(c.shown) > max(firstShowing, now.Sub(c.started)/showingShare) {
		if err := c.flush(ctx); err != nil {
			return err
		}
		c.shown = now
	}
	err := c.claim.Pass(ctx)
	c.turn, c.waited = time.Now(), c.claim.Waited()
	return err
}

// report books the time since the last report, and publishes the chain's state.
func (c *chain) report(now time.Time) {
	spent := &c.progress.SamplingSeconds
	if c.progress.Warmup {
		spent = &c.progress.WarmupSeconds
	}
	waited := c.claim.Waited()
	*spent += (now.Sub(c.turn) - (waited - c.waited)).Seconds()
	c.turn, c.waited = now, waited
	c.rec.Update(func(d *Details, p *Progress) {
		p.Chains[c.id], d.Rejections, d.Output = c.progress, c.rejections.moveTo(d.Rejections), c.target.Output.String()
	})
}

func (c *chain) flush(ctx context.Context) error {
	return errors.Join(c.warmup.Flush(ctx), c.sampling.Flush(ctx))
}
