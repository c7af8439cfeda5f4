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

	"github.com/mixwell/mixwell/internal/base/budget"
	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/base/turns"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/infer/approx"
	"github.com/mixwell/mixwell/internal/infer/sampler"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/stats/loo"
)

// approximation is a run of an algorithm other than NUTS. Settings.Chains is its
// number of starts, and it yields one series of as many draws as NUTS would keep.
type approximation struct {
	target   *target.Target
	settings Settings
	rec      Recorder
}

func approximate(ctx context.Context, t *target.Target, settings Settings, rec Recorder) error {
	a, started := approximation{t, settings, rec}, time.Now()
	leading, total := []string{draws.LogDensity, "lp_approx__"}, settings.Chains*settings.kept(settings.Draws)
	if settings.Algorithm == Optimize {
		leading, total = leading[:1], 1
	}
	layout, err := contents.DeclareTarget(ctx, t, rec, leading)
	if err != nil {
		return err
	}
	rec.Update(func(d *Details, p *Progress) {
		d.Settings.Warmup, p.Chains = 0, []ChainProgress{{Total: total}}
	})
	release, err := budget.Hold(a.memory(total, turns.Cores(ctx)))
	if err != nil {
		return fmt.Errorf("%d draws of %d parameters cannot be made: %w", total, t.Dim, err)
	}
	defer release()
	sample, err := a.run(ctx, total)
	if err != nil {
		return err
	}
	if !sample.Converged {
		a.note("The optimiser stopped where the gradient is not zero. The density may be unbounded, as when a group scale can fall to 0, or peak at a kink or an edge; prefer --algorithm nuts.")
	}
	if limit := loo.KThreshold(total); sample.ParetoK > limit && settings.Algorithm != Optimize {
		a.note(fmt.Sprintf("The approximation is unreliable: its Pareto k is %.2f, above %.2g. Use --algorithm nuts.", sample.ParetoK, limit))
	}
	var rejected rejections
	rows, out := layout.NewRowMaker(ctx, settings.Seed, 0, rejected.addGenerated), rec.Appender(false, 0, layout.Width())
	for _, d := range sample.Draws {
		row, err := rows.Draw(d.Position)
		if err != nil {
			return err
		}
		copy(row[:len(leading)], []float64{d.LogP, d.LogQ})
		if err := cmp.Or(ctx.Err(), out.Append(ctx, row)); err != nil {
			return err
		}
	}
	rec.Update(func(d *Details, p *Progress) {
		p.Chains[0].Iteration, p.Chains[0].SamplingSeconds = total, time.Since(started).Seconds()
		d.Rejections = rejected.moveTo(d.Rejections)
		if settings.Algorithm != Optimize {
			d.ParetoK = new(Number(sample.ParetoK))
		}
	})
	return out.Flush(ctx)
}

// memory returns about how many bytes the run takes. Its draws all stay in memory.
func (a approximation) memory(total, cores int) int {
	const perOptimiser, perDraw = 400, 16 // vectors, and numbers besides the position
	dim, starts := a.target.Dim, a.settings.Chains
	vectors := total + starts + perOptimiser*min(starts, cores)
	switch a.settings.Algorithm {
	case Pathfinder:
		vectors += (starts - 1) * total
	case Laplace:
		vectors += 3 * min(dim, approx.MaxLaplaceDim)
	}
	return 8 * vectors * (dim + perDraw)
}

func (a approximation) run(ctx context.Context, total int) (approx.Sample, error) {
	// The stream after the starts' own serves what follows them.
	rng := target.NewRand(a.settings.Seed, a.settings.Chains, target.SamplerStream)
	switch a.settings.Algorithm {
	case Pathfinder:
		paths, err := fromStarts(ctx, a, a.settings.Chains, func(d sampler.Density, x []float64, rng *rand.Rand) ([]approx.Draw, error) {
			return approx.Path(ctx, d, x, rng, total)
		})
		if err != nil {
			return approx.Sample{}, err
		}
		return approx.Pool(paths, rng, total), nil
	case ADVI:
		samples, err := fromStarts(ctx, a, 1, func(d sampler.Density, x []float64, rng *rand.Rand) (approx.Sample, error) {
			return approx.ADVI(ctx, d, x, rng, total)
		})
		if err != nil {
			return approx.Sample{}, err
		}
		return samples[0], nil
	}
	mode, err := a.bestMode(ctx)
	if err == nil && a.settings.Algorithm == Laplace {
		return approx.Laplace(ctx, a.target.NewDensity(ctx, true), mode.Position, rng, total)
	}
	return approx.Sample{Draws: []approx.Draw{{Position: mode.Position, LogP: mode.LogDensity}}, Converged: mode.Converged}, err
}

// bestMode returns the highest peak found or, if there is none, the highest point.
func (a approximation) bestMode(ctx context.Context) (approx.Mode, error) {
	modes, err := fromStarts(ctx, a, a.settings.Chains, func(d sampler.Density, x []float64, _ *rand.Rand) (approx.Mode, error) {
		return approx.Optimize(ctx, d, x)
	})
	if err != nil {
		return approx.Mode{}, err
	}
	slices.SortStableFunc(modes, func(m, n approx.Mode) int { return cmp.Compare(n.LogDensity, m.LogDensity) })
	peaks := slices.DeleteFunc(slices.Clone(modes), func(m approx.Mode) bool { return !m.Converged })
	if len(peaks) == 0 {
		return modes[0], nil
	}
	if high, low := modes[0].LogDensity, peaks[len(peaks)-1].LogDensity; high-low > 0.01 {
		a.note(fmt.Sprintf("The starts ended at different log densities, from %.6g to %.6g; the highest true peak, at %.6g, is used.", low, high, peaks[0].LogDensity))
	}
	return peaks[0], nil
}

func (a approximation) note(text string) {
	a.rec.Update(func(d *Details, _ *Progress) { d.Notes = append(d.Notes, text) })
}

// fromStarts runs work from several random starts, in parallel. Starts from which
// the approximation leaves the support are dropped, unless all do.
func fromStarts[T any](ctx context.Context, a approximation, starts int, work func(sampler.Density, []float64, *rand.Rand) (T, error)) ([]T, error) {
	results, errs := make([]T, starts), make([]error, starts)
	var group errgroup.Group
	group.SetLimit(turns.Cores(ctx))
	for i := range starts {
		run := func(ctx context.Context) error {
			// As in Stan, a point estimate is the mode on the parameters' own scale.
			density, rng := a.target.NewDensity(ctx, a.settings.Algorithm != Optimize), target.NewRand(a.settings.Seed, i, target.SamplerStream)
			x, err := start(ctx, a.target, density, rng)
			if err == nil {
				results[i], err = work(density, x, rng)
			}
			if errors.Is(err, approx.ErrOutside) {
				errs[i], err = err, nil
			}
			return err
		}
		group.Go(parallel.Guarded(func() error { return turns.Run(ctx, run) }))
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var kept []T
	for i, result := range results {
		if errs[i] == nil {
			kept = append(kept, result)
		}
	}
	if len(kept) == 0 {
		return nil, errs[0]
	}
	if len(kept) < starts {
		a.note(fmt.Sprintf("%d of %d paths were dropped, because the model rejects most of their draws.", starts-len(kept), starts))
	}
	return kept, nil
}
