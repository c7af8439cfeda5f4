package fitcore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/mixwell/mixwell/internal/infer/sampler"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stats/checks"
)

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
	priorFit(ctx context.Context, chains, length int) (*Fit, error)
	// factors splits the log density of each of a fit's draws.
	factors(ctx context.Context, f *Fit) (factors, error)
	// calibrator also names the quantities that it ranks.
	calibrator(ctx context.Context, options CalibrationOptions) (*checks.Calibrator, []string, error)
	folding(options CrossValidationOptions) (*folding, error)
	// heldOut sets a fit's predictions for new data against those data.
	heldOut(ctx context.Context, f *Fit, newData File, pair Pair, level float64) (*Coverage, error)
	// response returns what the log-likelihood is a density of.
	response(ctx context.Context) response
}

func newSubject(ctx context.Context, r Request) (subject, error) {
	if err := r.complete(); err != nil {
		return nil, err
	}
	if r.Formula != nil {
		return newFormulaSubject(r)
	}
	return newProgramSubject(ctx, r)
}

func bases(variables []Variable) []string {
	names := make([]string, len(variables))
	for i, v := range variables {
		names[i] = v.Base
	}
	return slices.Compact(names)
}

func dataFile(name string, set data.Set) (File, error) {
	content, err := set.MarshalJSON()
	return File{name, content}, err
}

// Model returns the request that the checks which run the fit's model start from.
func (f *Fit) Model(ctx context.Context) (Request, error) {
	r, err := f.fittedRequest(ctx)
	if err == nil && r.Formula == nil && !r.Program.Given() {
		err = fmt.Errorf("%w: %q was made elsewhere; import it with its program and data", ErrNoModel, f.Name)
	}
	if r.Settings.Check() != nil { // an import may state only some
		r.Settings = DefaultSettings()
		r.Settings.Seed = 1
	}
	return r, err
}

func (f *Fit) subject(ctx context.Context) (subject, error) {
	return Memo(f.Whole(), "subject", func() (subject, error) {
		r, err := f.Model(ctx)
		if err != nil {
			return nil, err
		}
		return newSubject(ctx, r)
	})
}

func (s Settings) samplerConfig() sampler.Config {
	return sampler.Config{Warmup: s.Warmup, Draws: s.Draws, AdaptDelta: cmp.Or(s.AdaptDelta, UsualAdaptDelta), MaxDepth: s.MaxDepth, Plain: s.Plain}
}

// keep attaches a result to a fit that is in a workspace.
func (f *Fit) keep(ctx context.Context, name string, result any) error {
	if f.ws == nil {
		return nil
	}
	return f.Attach(ctx, name, result)
}

// kept returns what [Fit.keep] attached, or nil.
func kept[T any](ctx context.Context, f *Fit, name string) (result *T, err error) {
	_, err = f.Attachment(ctx, name, &result)
	return result, err
}
