package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/infer/sampler"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stats/checks"
)

// inMemory makes a fit of the draws that a check makes for itself.
func inMemory(ctx context.Context, r fitcore.Request, record func(contents.Sink) error) (*fitcore.Fit, error) {
	source := sourceOf(r)
	memory, err := contents.NewMemory(r, source, true)
	if err == nil {
		err = parallel.Guarded(func() error { return record(memory) })()
	}
	if err != nil {
		return nil, err
	}
	info := fitcore.Info{Name: r.Name, Status: fitcore.Done, Created: time.Now(), Details: r.Details()}
	info.Settings.Algorithm = fitcore.NUTS // whatever made the fit, these are draws
	c, err := memory.Open(ctx, contents.About{Name: r.Name, Seed: r.Settings.Seed, Formula: source.Formula})
	return contents.With(&fitcore.Fit{Info: info}, c), err
}

func sourceOf(r fitcore.Request) *target.Source {
	return &target.Source{
		Program: target.File(r.Program), Includes: r.Includes, Formula: (*target.Formula)(r.Formula), Data: target.File(r.Data),
		ReleasedData: r.ReleasedData, Init: target.File(r.Init), Truth: target.File(r.Truth), Seed: r.Settings.Seed,
	}
}

func samplerConfig(s fitcore.Settings) sampler.Config {
	return sampler.Config{Warmup: s.Warmup, Draws: s.Draws, AdaptDelta: cmp.Or(s.AdaptDelta, fitcore.UsualAdaptDelta), MaxDepth: s.MaxDepth, Plain: s.Plain}
}

// ErrNoModel is matched by the error of a check that must run the model of a fit
// that has none.
var ErrNoModel = errors.New("the fit has no model to run")

// subject is a model that the checks can run again: a Stan program, or a formula.
type subject interface {
	// simulate fills in the data, the truth and the method. What is not known is
	// drawn from the prior.
	simulate(ctx context.Context, known Truth, rng *rand.Rand, result *Simulated) error
	// typicalValues picks from the medians of a fit those that simulate can take.
	typicalValues(medians Truth) data.Set
	// priorFit returns a fit in memory with so many draws from the prior.
	priorFit(ctx context.Context, chains, length int) (*fitcore.Fit, error)
	// factors splits the log density of each of a fit's draws.
	factors(ctx context.Context, f *fitcore.Fit) (factors, error)
	// calibrator also names the quantities that it ranks.
	calibrator(ctx context.Context, options CalibrationOptions) (*checks.Calibrator, []string, error)
	folding(options CrossValidationOptions) (*folding, error)
	// heldOut sets a fit's predictions for new data against those data.
	heldOut(ctx context.Context, f *fitcore.Fit, newData fitcore.File, pair Pair, level float64) (*Coverage, error)
	// response returns what the log-likelihood is a density of.
	response(ctx context.Context) response
}

func newSubject(ctx context.Context, r fitcore.Request) (subject, error) {
	if err := r.Complete(); err != nil {
		return nil, err
	}
	if r.Formula == nil {
		return newProgramSubject(ctx, r)
	}
	m, err := sourceOf(r).Regression()
	if err != nil {
		return nil, err
	}
	return newFormulaSubject(r, m), nil
}

func dataFile(name string, set data.Set) (fitcore.File, error) {
	content, err := set.MarshalJSON()
	return fitcore.File{Name: name, Content: content}, err
}

// ModelOf returns the request that the checks which run the fit's model start from.
func ModelOf(ctx context.Context, f *fitcore.Fit) (fitcore.Request, error) {
	r, err := f.Request(ctx)
	fitted := contents.Of(f)
	r.Formula, r.ReleasedData = (*fitcore.Formula)(fitted.Restate((*target.Formula)(r.Formula))), r.ReleasedData || fitted.Released
	if err == nil && r.Formula == nil && !r.Program.Given() {
		err = fmt.Errorf("%w: %q was made elsewhere; import it with its program and data", ErrNoModel, f.Name)
	}
	if r.Settings.Check() != nil { // an import may state only some
		r.Settings = fitcore.DefaultSettings()
		r.Settings.Seed = 1
	}
	return r, err
}

func subjectOf(ctx context.Context, f *fitcore.Fit) (subject, error) {
	return contents.Memo(contents.Of(f).Whole(), "subject", func() (subject, error) {
		r, err := ModelOf(ctx, f)
		if err != nil {
			return nil, err
		}
		if f.Formula == nil {
			return newSubject(ctx, r)
		}
		m, err := contents.Of(f).Regression(ctx) // which spares a second copy of the table
		if err != nil {
			return nil, err
		}
		return newFormulaSubject(r, m), nil
	})
}

// kept returns what Attach attached, or nil.
func kept[T any](ctx context.Context, f *fitcore.Fit, name string) (result *T, err error) {
	_, err = contents.Of(f).Attachment(ctx, name, &result)
	return result, err
}
