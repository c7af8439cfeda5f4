package fitcore

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/infer/sampler"
	"github.com/mixwell/mixwell/internal/stats/checks"
	"github.com/mixwell/mixwell/internal/storage/store"
)

// Fit fits a model in this process and keeps the result. A fault in the request
// is refused before anything is kept. A fit that fails or is cancelled later
// stays in the list with that status, unless it was to replace another, which
// then stays instead. progress, if not nil, is called about ten times a second.
func (ws *Workspace) Fit(ctx context.Context, r Request, progress func(Progress)) (*Fit, error) {
	r, details, err := ws.admit(ctx, r)
	if err != nil {
		return nil, err
	}
	t, err := prepare(ctx, r)
	if err != nil {
		return nil, err
	}
	return ws.fitTarget(ctx, r, details, t, progress)
}

func (ws *Workspace) fitTarget(ctx context.Context, r Request, details Details, t *target, progress func(Progress)) (*Fit, error) {
	if err := ws.checkRoom(t, r.Settings); err != nil {
		return nil, err
	}
	other, err := ws.store.ByName(ctx, r.Name)
	return ws.create(ctx, creation{
		request: r, details: details, progress: progress, hidden: err == nil && other.Status == Done,
		work: func(ctx context.Context, rec *recorder) error {
			return t.run(ctx, r.Settings, newCores(r.Settings.Cores), rec)
		},
	})
}

// complete fills in a request's defaults and checks its settings.
func (r *Request) complete() error {
	if r.Settings == (Settings{}) {
		r.Settings = DefaultSettings()
	}
	return r.Settings.Check()
}

// admit completes a request for a program or formula, and names its fit.
func (ws *Workspace) admit(ctx context.Context, r Request) (Request, Details, error) {
	err := r.complete()
	suggestion := r.Program.Name
	if r.Formula != nil {
		suggestion = r.Data.Name
	}
	if err == nil {
		r.Name, err = ws.chooseName(ctx, r, suggestion)
	}
	return r, r.modelDetails(), err
}

func (r *Request) modelDetails() Details {
	if r.Formula != nil {
		return r.details(FromFormula, r.Formula.Text)
	}
	return r.details(FromProgram, filepath.Base(r.programName()))
}

func (r *Request) programName() string { return cmp.Or(r.Program.Name, "model.stan") }

// target is a model that is ready to be fitted.
type target struct {
	dim int
	// variables are the fit's. Each one's Column is its place in a writer's row,
	// which has width values; the first settled of them depend on no random number.
	variables      []Variable
	width, settled int
	onDemand       []array

	newDensity func(ctx context.Context, jacobian bool, idle cores) sampler.Density
	newWriter  func(ctx context.Context, rng *rand.Rand) writer
	// initialize, if not nil, overwrites the coordinates that have initial values.
	initialize func(x []float64) error
	// explain, if not nil, says why the density is not finite at x.
	explain func(ctx context.Context, x []float64) error

	// model is nil unless the user wrote a Stan program.
	model *checks.Model

	generated       string // the Stan program of a formula
	priors          []Prior
	predictors      []string
	adaptDelta      float64 // replaces the default target acceptance if it is higher
	notes, warnings []string
	output          *cappedOutput
}

// writer turns a point on the unconstrained scale into a row of values.
type writer interface {
	Write(x, row []float64) error
	// WriteParameters leaves out the generated quantities.
	WriteParameters(x, row []float64) error
}

// run explores the posterior and passes all that it finds to rec.
func (t *target) run(ctx context.Context, settings Settings, cores cores, rec *recorder) error {
	settings.AdaptDelta = cmp.Or(settings.AdaptDelta, t.adaptDelta, UsualAdaptDelta)
	rec.update(func(d *Details, _ *Progress) {
		d.Kernels, d.Notes, d.Warnings = vec.Kernels(), slices.Clip(t.notes), t.warnings
		d.Priors, d.Predictors, d.Settings.AdaptDelta = t.priors, t.predictors, settings.AdaptDelta
	})
	defer rec.update(func(d *Details, _ *Progress) { d.Output = t.output.String() })
	if err := t.checkSize(settings); err != nil {
		return err
	}
	if t.generated != "" {
		if err := rec.put(ctx, store.Entry{Kind: store.Output, Name: programEntry, Value: []byte(t.generated)}); err != nil {
			return err
		}
	}
	if t.dim == 0 && len(t.variables) == 0 {
		return errors.New("the program has no parameters and no generated quantities, so there is nothing to draw")
	}
	if t.dim > 0 && settings.Algorithm.Approximate() {
		return t.approximate(ctx, settings, cores, rec)
	}
	return t.sample(ctx, settings, cores, rec)
}
