package fitcore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/base/turns"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/fit/target"
)

// Sample fits a request's model. The draws stay in memory.
func Sample(ctx context.Context, r Request) (*Fit, error) {
	p, err := Prepare(ctx, r)
	if err != nil {
		return nil, err
	}
	return p.Sample(ctx)
}

// Prepared is a model whose request has been checked and whose data have been read, ready to be fitted once.
type Prepared struct {
	// Request has its defaults filled in, and Details is what is known before the run.
	Request Request
	Details Details

	target *target.Target
}

// Prepare reads a request's data, translates its formula if it has one, and compiles its program.
func Prepare(ctx context.Context, r Request) (*Prepared, error) {
	if err := r.Complete(); err != nil {
		return nil, err
	}
	t, err := r.source().Prepare(ctx)
	if err != nil {
		return nil, err
	}
	return newPrepared(r, r.Details(), t)
}

// newPrepared refuses a fit over [MaxValues]. A draw of warm-up counts with all its
// parameters, whether or not they are kept.
func newPrepared(r Request, details Details, t *target.Target) (*Prepared, error) {
	p := &Prepared{r, details, t}
	sampling, warmup := p.drawsKept()
	values := sampling*len(t.Variables) + warmup*lists.Count(t.Variables, target.IsSampled)
	if values > MaxValues {
		return nil, fmt.Errorf("%d variables would make %d values, warm-up included, and the limit is %d: ask for fewer draws or less warm-up, thin them, or declare fewer variables",
			len(t.Variables), values, MaxValues)
	}
	return p, nil
}

// drawsKept returns how many draws of each phase the fit keeps, in all its chains.
func (p *Prepared) drawsKept() (sampling, warmup int) {
	s := p.Request.Settings
	sampling = s.Chains * s.kept(s.Draws)
	switch {
	case p.target.Dim == 0:
		return sampling, 0
	case s.Algorithm == Optimize:
		return 1, 0
	case s.Algorithm.Approximate():
		return sampling, 0
	}
	return sampling, s.Chains * s.kept(s.Warmup)
}

// Size returns how many numbers the fit will hold, of eight bytes each.
func (p *Prepared) Size() int {
	sampling, warmup := p.drawsKept()
	leading, variables := len(nutsColumns), p.target.Variables
	if p.target.Dim == 0 || p.Request.Settings.Algorithm.Approximate() {
		leading = 0
	}
	return sampling*(leading+len(variables)) + warmup*(leading+len(target.WarmupVariables(variables)))
}

// Sample fits the model. The draws stay in memory.
func (p *Prepared) Sample(ctx context.Context) (*Fit, error) { return p.Watch(ctx, 0, nil) }

// Watch is [Prepared.Sample], and meanwhile passes the fit with its draws so far to show: after
// each pause, or after three times as long as show took if that is more. show may be nil.
func (p *Prepared) Watch(ctx context.Context, pause time.Duration, show func(*Fit)) (*Fit, error) {
	r := p.Request
	memory, err := contents.NewMemory(r, r.source(), false)
	if err != nil {
		return nil, err
	}
	rec := &memoryRecorder{Memory: memory, info: Info{Name: r.Name, Created: time.Now(), Details: p.Details}}
	ended := make(chan error, 1)
	var next <-chan time.Time
	if show == nil {
		ended <- p.Record(ctx, rec)
	} else {
		next = time.After(pause)
		go func() { ended <- p.Record(ctx, rec) }()
	}
	for {
		select {
		case err := <-ended:
			if err != nil {
				return nil, err
			}
			return rec.open(ctx, Done)
		case <-next:
		}
		started := time.Now()
		running, err := rec.open(ctx, Running)
		if err == nil { // otherwise the finished fit has the same error
			show(running)
		}
		next = time.After(max(pause, 3*time.Since(started)))
	}
}

// Recorder receives a fit while it runs, from several goroutines. A workspace has one that stores it.
type Recorder interface {
	// Put keeps a named part of the fit other than its draws, such as its list of variables.
	Put(ctx context.Context, name string, content []byte) error
	// Appender returns where the draws of one phase of a chain go, each of so many numbers.
	Appender(warmup bool, chain, width int) Appender
	// Update lets change alter what is known of the fit, one call at a time.
	Update(change func(*Details, *Progress))
}

// Appender takes the draws of one phase of one chain. It must not keep a row.
type Appender = interface {
	Append(ctx context.Context, row []float64) error
	Flush(ctx context.Context) error
}

type memoryRecorder struct {
	*contents.Memory
	mu   sync.Mutex
	info Info
}

// open returns the fit with the draws that it has so far.
func (r *memoryRecorder) open(ctx context.Context, status Status) (*Fit, error) {
	r.mu.Lock()
	info := r.info
	info.Progress.Chains = slices.Clone(info.Progress.Chains)
	r.mu.Unlock()
	info.Status, info.Seconds = status, time.Since(info.Created).Seconds()
	s := info.Settings
	c, err := r.Open(ctx, contents.About{
		Name: info.Name, Seed: s.Seed, Formula: (*target.Formula)(info.Formula), Priors: info.Priors,
		Running: status.Active(), Approximate: s.Algorithm.Approximate(), Optimized: s.Algorithm == Optimize,
	})
	return contents.With(&Fit{Info: info}, c), err
}

func (r *memoryRecorder) Update(change func(*Details, *Progress)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.info.Details, &r.info.Progress)
}

// Record fits the model, and passes all that it finds to rec.
func (p *Prepared) Record(ctx context.Context, rec Recorder) error {
	t, settings := p.target, p.Request.Settings
	settings.AdaptDelta = cmp.Or(settings.AdaptDelta, t.AdaptDelta, UsualAdaptDelta)
	rec.Update(func(d *Details, _ *Progress) {
		d.Kernels, d.Notes, d.Warnings = vec.Kernels(), slices.Clip(t.Notes), t.Warnings
		d.Priors, d.Predictors, d.Settings.AdaptDelta = t.Priors, t.Predictors, settings.AdaptDelta
	})
	defer rec.Update(func(d *Details, _ *Progress) { d.Output = t.Output.String() })
	if t.Dim == 0 && len(t.Variables) == 0 {
		return errors.New("the program has no parameters and no generated quantities, so there is nothing to draw")
	}
	run := sample
	if t.Dim > 0 && settings.Algorithm.Approximate() {
		run = approximate
	}
	return parallel.Guarded(func() error { return run(turns.WithPool(ctx, settings.Cores), t, settings, rec) })()
}
