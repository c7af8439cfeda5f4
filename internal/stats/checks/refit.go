package checks

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/infer/sampler"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/derive"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/findings"
)

// mostPredictions bounds the predictive draws that one fold keeps, over all its rows.
const mostPredictions = 1 << 22

// Refitter fits a model without some rows, and predicts them.
type Refitter interface {
	Run(ctx context.Context, fold Fold, rng *rand.Rand) (Prediction, error)
}

// Refitting is how every refit is made.
type Refitting struct {
	Config sampler.Config
	Chains int
	// Levels are those of the predictive intervals.
	Levels []float64
}

// ProgramRefitter is the [Refitter] of a Stan program.
type ProgramRefitter struct {
	Refitting
	Model  *Model
	Layout *RowLayout
	// LogLik names the pointwise log-likelihood. Predicted, if not empty, names
	// the predictions of the data variable ObservedName, whose values are Observed.
	LogLik, Predicted, ObservedName string
	Observed                        []float64
}

// Prediction is what one refit says of the rows that it did not see.
type Prediction struct {
	Rows []int // from 0
	Elpd []float64
	// Intervals holds a slice for each level, or nothing.
	Intervals [][]Interval
	// Troubled tells of divergences, or of an R-hat above [findings.RhatHopeless].
	Troubled bool
	// Forecast is that of [Fold.Ahead], without Elpd, or nil.
	Forecast *Prediction
}

// fit returns the draws of all chains, and whether they are troubled.
func (r Refitting) fit(ctx context.Context, newDensity func(context.Context) sampler.Density, rng *rand.Rand) (points [][]float64, troubled bool, err error) {
	chains := make([]chain, r.Chains)
	for c := range chains {
		chains[c], err = runChain(ctx, newDensity(ctx), r.Config, rng)
		if err == nil && chains[c].divergences > 0 && r.Config.AdaptDelta < cautious {
			r.Config.AdaptDelta = cautious // for the later chains too
			chains[c], err = runChain(ctx, newDensity(ctx), r.Config, rng)
		}
		if err != nil {
			return nil, false, err
		}
		points, troubled = append(points, chains[c].points...), troubled || chains[c].divergences > 0
	}
	rhat, _ := mixing(chains...)
	return points, troubled || rhat > findings.RhatHopeless, nil
}

func (m *Model) posterior(ctx context.Context) sampler.Density { return m.NewDensity(ctx, true) }

// addIntervals sets one row's observation against its predictive draws.
func (r Refitting) addIntervals(p *Prediction, w *diag.Workspace, row int, observed float64, draws []float64) error {
	sample, ok := NewSample(w, draws)
	if !ok {
		return fmt.Errorf("the prediction of row %d is NaN, so it has no interval", row+1)
	}
	if p.Intervals == nil {
		p.Intervals = make([][]Interval, len(r.Levels))
	}
	for l, level := range r.Levels {
		p.Intervals[l] = append(p.Intervals[l], sample.Predict(observed, level, row))
	}
	return nil
}

// Run does one fold.
func (r *ProgramRefitter) Run(ctx context.Context, fold Fold, rng *rand.Rand) (p Prediction, err error) {
	n := r.Layout.Len(r.Model.Data)
	train, known := fold.Train(n), lists.Indices(n)
	if fold.Past {
		known = known[:slices.Max(slices.Concat(fold.Test, fold.Ahead))+1]
	}
	fitted, err := r.Model.Program.Bind(ctx, r.Layout.Pick(r.Model.Data, train))
	if err != nil {
		return p, fmt.Errorf("with %d of the %d rows: %w", len(train), n, err)
	}
	whole, err := r.bindKnown(ctx, known, train)
	if err != nil {
		return p, fmt.Errorf("with %d of the %d rows: %w", len(known), n, err)
	}
	density, seen := fitted.posterior, lists.Indices(fitted.Dim())
	if fitted.Dim() != whole.Dim() {
		partly, err := newPartlyObserved(ctx, whole, fitted, train)
		if err != nil {
			return p, fmt.Errorf("the parameters of the rows that are left out cannot be drawn from their prior: %w", err)
		}
		density, seen = partly.newDensity, partly.seen
	}
	// An autoregression has no term for its first few rows.
	missing := len(known) - whole.places[r.LogLik].Size
	if missing < 0 || missing > 0 && (!fold.Past || missing >= len(train)) {
		return p, fmt.Errorf("%s has %d values for %d rows", r.LogLik, len(known)-missing, len(known))
	}

	points, troubled, err := r.fit(ctx, density, rng)
	if err != nil {
		return p, err
	}
	p.Rows, p.Troubled = fold.Test, troubled
	if err := r.checkSameModel(ctx, fitted, whole, table.Pick(points[0], seen), points[0], train[missing:], missing, fold.Past); err != nil {
		return p, err
	}
	err = r.predict(ctx, &p, whole, points, fold.Test, missing, rng)
	if err == nil && whole.Program != r.Model.Program {
		err = r.restoreScale(ctx, &p, whole, len(known))
	}
	if err == nil && fold.Ahead != nil && r.Predicted != "" {
		p.Forecast, err = r.forecast(ctx, whole, points, fold.Ahead, rng)
	}
	return p, err
}

// bindKnown returns the model of the known rows, with its statistics of the data
// taken from those in train.
func (r *ProgramRefitter) bindKnown(ctx context.Context, known, train []int) (*Model, error) {
	program, set := r.Model.Program, r.Layout.Pick(r.Model.Data, known)
	// Statistics in an included file cannot be rewritten; checkSameModel judges those.
	file, _ := derive.Frozen(program.File, program.Flow, r.Layout.Size)
	if file != nil {
		var err error
		program, err = program.derived(file)
		if err != nil {
			return nil, err
		}
		rows := data.Vector(lists.Map(train, func(row int) float64 { return float64(row + 1) }))
		set[derive.SeenCount], set[derive.SeenRows] = data.Int(len(train)), rows
	}
	return program.Bind(ctx, set)
}

// restoreScale applies the Jacobian where the observations are standardised by
// the seen rows, so that every fold scores on the scale of the full fit.
func (r *ProgramRefitter) restoreScale(ctx context.Context, p *Prediction, whole *Model, known int) error {
	full, _ := r.Model.Variates(ctx, r.LogLik)
	own, _ := whole.Variates(ctx, r.LogLik)
	if len(own) > len(full) || SameValues(full[:len(own)], own) {
		return nil
	}
	_, logJacobian := LogJacobian(full[:len(own)], own)
	if logJacobian == nil {
		return fmt.Errorf("what %s is a density of changes with the rows that are left out: transform the observations beforehand", r.LogLik)
	}
	for i, row := range p.Rows {
		p.Elpd[i] += logJacobian[row-known+len(own)]
	}
	return nil
}

// checkSameModel makes sure that adding the held-out rows leaves the likelihood
// of the others as it was. Otherwise the parameters have changed their meaning, or
// the fit has been told something of those rows.
func (r *ProgramRefitter) checkSameModel(ctx context.Context, fitted, whole *Model, seen, x []float64, train []int, missing int, past bool) error {
	before, err := fitted.Row(ctx, seen, Stream(0, 0))
	if err != nil {
		return err
	}
	after, err := whole.Row(ctx, x, Stream(0, 0))
	if err != nil {
		return err
	}
	before, after = fitted.elements(before, r.LogLik), whole.elements(after, r.LogLik)
	for i, row := range train {
		if len(before) == len(train) && scalar.EqualWithinAbsOrRel(before[i], after[row-missing], 1e-7, 1e-7) {
			continue
		}
		if past {
			return fmt.Errorf("the log-likelihood of row %d depends on later rows, so the model would see the future. "+
				"Compute what it takes from all rows beforehand, and pass that as data", row+1)
		}
		return fmt.Errorf("the log-likelihood of row %d depends on other rows, so rows cannot be left out freely. "+
			"For a time series leave out the future instead; compute anything else that takes all rows beforehand, and pass it as data", row+1)
	}
	return nil
}

func (r *ProgramRefitter) predict(ctx context.Context, p *Prediction, whole *Model, points [][]float64, test []int, missing int, rng *rand.Rand) error {
	p.Elpd = make([]float64, len(test))
	vec.Fill(p.Elpd, math.Inf(-1))
	predictions, every := make([][]float64, len(test)), min(1+len(points)*len(test)/mostPredictions, 1+len(points)/200)
	writer, row := whole.NewWriter(ctx, rng), make([]float64, whole.width)
	logLik, predicted := whole.elements(row, r.LogLik), whole.elements(row, r.Predicted)
	for d, x := range points {
		if err := writer.Write(x, row); err != nil {
			return err
		}
		for i, at := range test {
			p.Elpd[i] = special.LogSumExp(p.Elpd[i], logLik[at-missing]-math.Log(float64(len(points))))
			if r.Predicted != "" && d%every == 0 {
				predictions[i] = append(predictions[i], predicted[at])
			}
		}
	}
	if r.Predicted == "" {
		return nil
	}
	var w diag.Workspace
	for i, at := range test {
		if err := r.addIntervals(p, &w, at, r.Observed[at], predictions[i]); err != nil {
			return err
		}
	}
	return nil
}
