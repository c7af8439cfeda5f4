package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/fit/parts"
	"github.com/mixwell/mixwell/internal/stats/checks"
	"github.com/mixwell/mixwell/internal/stats/loo"
)

// Limits on cross-validation.
const (
	DefaultFolds   = 10
	DefaultHorizon = 20
	MaxRefits      = 2000
	// usualFutureRefits is how many refits leave-future-out makes at most, unless
	// it is told its step.
	usualFutureRefits = 50
)

const (
	crossValidationEntry = "cross-validation"
	exactLooEntry        = "exact-loo"
)

// CrossValidationOptions choose the rows that each refit leaves out.
type CrossValidationOptions struct {
	// Folds is how many parts the rows are dealt into; 0 is DefaultFolds.
	Folds int
	// Group names a variable of the data whose rows stay together.
	Group string
	// Future predicts each row from earlier rows alone. The first refit sees Start
	// rows (0 is half), and each later one Step more.
	Future      bool
	Start, Step int
	// Horizon is how many rows the first of those refits also forecasts; 0 is
	// DefaultHorizon, and 1 leaves the forecast out.
	Horizon int
	// Rows names a Stan program's data variables that run over the observations. All
	// that share their size follow; by default, those that the model predicts.
	Rows  []string
	Level float64 // of the predictive intervals; 0 is 0.95
	Seed  uint64
}

// CrossValidation is how well refits predict the rows that they did not see.
type CrossValidation struct {
	// Method says in words which rows were left out.
	Method string `json:"method"`
	Future bool   `json:"future"`
	Refits int    `json:"refits"`
	// Troubled counts the refits with divergences or an R-hat above 1.05.
	Troubled int `json:"troubled"`
	// RowVariables lists the data of a Stan program from which rows were taken.
	RowVariables []string       `json:"row_variables,omitempty"`
	Seed         uint64         `json:"seed"`
	Elpd         fitcore.Number `json:"elpd"`
	SEElpd       fitcore.Number `json:"se_elpd"`
	// Coverage is nil for a program without predictions.
	Coverage *Coverage `json:"coverage,omitempty"`
	Rows     []HeldRow `json:"rows"`
	// Forecast holds what the first fit of leave-future-out expects of the next rows,
	// having seen none of them. They have no Elpd.
	Forecast []HeldRow `json:"forecast,omitempty"`
}

// HeldRow is the prediction of one row by the refit that did not see it.
type HeldRow struct {
	Row  int            `json:"row"`  // from 1
	Fold int            `json:"fold"` // from 1
	Elpd fitcore.Number `json:"elpd"`
	// The rest is set where the cross-validation has a Coverage. Lower and Upper are
	// at its level.
	Observed fitcore.Number `json:"observed"`
	Lower    fitcore.Number `json:"lower"`
	Q25      fitcore.Number `json:"q25"`
	Median   fitcore.Number `json:"median"`
	Q75      fitcore.Number `json:"q75"`
	Upper    fitcore.Number `json:"upper"`
	Mass     fitcore.Number `json:"mass"`
	PIT      fitcore.Number `json:"pit"`
	// Troubled tells that the refit had divergences or an R-hat above 1.05.
	Troubled bool `json:"troubled,omitempty"`
}

type foldsInput struct {
	Request fitcore.Request
	Options CrossValidationOptions
	Folds   []checks.Fold
}

var foldsTask = parts.Define("folds", prepareFolds)

func prepareFolds(ctx context.Context, in foldsInput) (func(context.Context, int) (checks.Prediction, error), error) {
	s, err := newSubject(ctx, in.Request)
	if err != nil {
		return nil, err
	}
	folding, err := s.folding(in.Options)
	return func(ctx context.Context, n int) (checks.Prediction, error) {
		return folding.Run(ctx, in.Folds[n], checks.Stream(in.Options.Seed, n+1))
	}, err
}

// folding is how a model is refitted on some of its rows.
type folding struct {
	checks.Refitter
	rows int
	// variables are a program's data that run over the rows.
	variables []string
	pair      Pair // zero if the model makes no predictions
}

func (o CrossValidationOptions) refitting(s fitcore.Settings) checks.Refitting {
	const mostChains, mostDraws = 4, 1000
	s.Draws = min(s.Draws, mostDraws)
	return checks.Refitting{Config: samplerConfig(s), Chains: min(s.Chains, mostChains), Levels: []float64{cmp.Or(o.Level, UsualLevel), 0.5}}
}

func foldingOf(ctx context.Context, f *fitcore.Fit, options CrossValidationOptions) (*folding, error) {
	s, err := subjectOf(ctx, f)
	if err != nil {
		return nil, err
	}
	return s.folding(options)
}

// CrossValidate fits the model again without some rows at a time, and scores its
// predictions of them. The result is kept with the fit. progress may be nil.
func CrossValidate(ctx context.Context, f *fitcore.Fit, options CrossValidationOptions, progress func(done, total int)) (*CrossValidation, error) {
	options.Level = cmp.Or(options.Level, UsualLevel)
	if err := checkLevel(options.Level); err != nil {
		return nil, err
	}
	folding, err := foldingOf(ctx, f, options)
	if err != nil {
		return nil, err
	}
	result := &CrossValidation{Future: options.Future, RowVariables: folding.variables, Seed: options.Seed}
	var folds []checks.Fold
	folds, result.Method, err = foldsOf(ctx, f, folding.rows, options)
	if err != nil {
		return nil, err
	}
	if err = refit(ctx, f, options, folds, result, progress); err != nil {
		return nil, err
	}
	elpd := lists.Map(result.Rows, func(row HeldRow) float64 { return float64(row.Elpd) })
	total := loo.Total(elpd)
	result.Refits, result.Elpd, result.SEElpd = len(folds), fitcore.Number(total.Value), fitcore.Number(total.SE)
	if folding.pair != (Pair{}) {
		result.Coverage = heldCoverage(folding.pair, options.Level, result.Rows)
	}
	return result, contents.Of(f).Attach(ctx, crossValidationEntry, result)
}

// foldsOf also describes them.
func foldsOf(ctx context.Context, f *fitcore.Fit, n int, o CrossValidationOptions) (folds []checks.Fold, method string, err error) {
	if o.Future {
		if o.Group != "" || o.Folds != 0 {
			return nil, "", errors.New("leave-future-out goes by the order of the rows: it takes neither folds nor groups")
		}
		start := cmp.Or(o.Start, n/2)
		step := cmp.Or(o.Step, max((n-start+usualFutureRefits-1)/usualFutureRefits, 1))
		folds, err = checks.FutureFolds(n, start, step, cmp.Or(o.Horizon, DefaultHorizon))
		return folds, fmt.Sprintf("leave-future-out from row %d, refitted every %s", start+1, english.Plural(step, "row", "")), err
	}
	if o.Start != 0 || o.Step != 0 || o.Horizon != 0 {
		return nil, "", errors.New("a start, a step and a horizon belong to leave-future-out (--future)")
	}
	groups, by := make([]float64, n), ""
	for row := range groups {
		groups[row] = float64(row)
	}
	if o.Group != "" {
		covariate, err := CovariateOf(ctx, f, o.Group, n)
		if err != nil {
			return nil, "", err
		}
		groups, by = covariate.Values, ", by "+o.Group
	}
	k := cmp.Or(o.Folds, min(DefaultFolds, len(slices.Compact(slices.Sorted(slices.Values(groups))))))
	folds, err = checks.KFolds(groups, k, checks.Stream(o.Seed, 0))
	return folds, fmt.Sprintf("%d-fold%s", k, by), err
}

// refit fills in the result's rows, its forecast, and how many refits had trouble.
func refit(ctx context.Context, f *fitcore.Fit, options CrossValidationOptions, folds []checks.Fold, result *CrossValidation, progress func(done, total int)) error {
	if len(folds) > MaxRefits {
		return fmt.Errorf("that takes %d refits, and the limit is %d: leave out more rows at a time", len(folds), MaxRefits)
	}
	r, err := ModelOf(ctx, f)
	if err != nil {
		return err
	}
	predictions, err := foldsTask.Run(contents.Of(f).Keeper.Lend(ctx), foldsInput{r, options, folds}, len(folds), progress)
	if err != nil {
		return err
	}
	for n, p := range predictions {
		result.Rows = append(result.Rows, heldRows(&p, n+1)...)
		if p.Troubled {
			result.Troubled++
		}
		if p.Forecast != nil {
			result.Forecast = heldRows(p.Forecast, n+1)
		}
	}
	slices.SortFunc(result.Rows, func(a, b HeldRow) int { return a.Row - b.Row })
	return nil
}

func heldRows(p *checks.Prediction, fold int) []HeldRow {
	nan, rows := fitcore.Number(math.NaN()), make([]HeldRow, len(p.Rows))
	for i, at := range p.Rows {
		rows[i] = HeldRow{at + 1, fold, nan, nan, nan, nan, nan, nan, nan, nan, nan, p.Troubled}
		if len(p.Intervals) > 0 {
			outer, inner := p.Intervals[0][i], p.Intervals[1][i]
			rows[i] = HeldRow{at + 1, fold, nan, fitcore.Number(outer.Observed), fitcore.Number(outer.Lower), fitcore.Number(inner.Lower),
				fitcore.Number(outer.Median), fitcore.Number(inner.Upper), fitcore.Number(outer.Upper), fitcore.Number(outer.Mass), fitcore.Number(outer.PIT), p.Troubled}
		}
		if p.Elpd != nil {
			rows[i].Elpd = fitcore.Number(p.Elpd[i])
		}
	}
	return rows
}

func heldCoverage(pair Pair, level float64, held []HeldRow) *Coverage {
	intervals, rows := make([]Interval, len(held)), make([]int, len(held))
	for i, h := range held {
		rows[i], intervals[i] = h.Row-1, Interval{
			Observed: float64(h.Observed), Lower: float64(h.Lower), Median: float64(h.Median), Upper: float64(h.Upper),
			Mass: float64(h.Mass), PIT: float64(h.PIT),
		}
	}
	return newCoverage(pair, HeldOut, level, intervals, rows)
}

// LastCrossValidation returns the result of the last [CrossValidate], or nil.
func LastCrossValidation(ctx context.Context, f *fitcore.Fit) (*CrossValidation, error) {
	cv, err := kept[CrossValidation](ctx, f, crossValidationEntry)
	if cv == nil || cv.Coverage == nil {
		return cv, err
	}
	p, err := PredictionsOf(ctx, f, cv.Coverage.Pair)
	if err != nil {
		return nil, err
	}
	if len(cv.Rows) == 0 || slices.ContainsFunc(slices.Concat(cv.Rows, cv.Forecast), func(h HeldRow) bool { return h.Row < 1 || h.Row > len(p.Values) || !(h.Mass >= 0) }) {
		return nil, fmt.Errorf("the cross-validation kept with %q is damaged: run it again", f.Name)
	}
	cv.Coverage = heldCoverage(cv.Coverage.Pair, float64(cv.Coverage.Level), cv.Rows)
	return cv, nil
}

func foldCoverage(ctx context.Context, f *fitcore.Fit, pair Pair, level float64) (*Coverage, error) {
	cv, err := LastCrossValidation(ctx, f)
	switch {
	case err != nil:
		return nil, err
	case cv == nil:
		return nil, fmt.Errorf("no rows of %q have been held out: cross-validate it first, or give new data (--newdata)", f.Name)
	case cv.Coverage == nil:
		return nil, fmt.Errorf("%w: simulate y as y_rep in generated quantities", ErrNoPredictions)
	case cmp.Or(pair.Observed, cv.Coverage.Observed) != cv.Coverage.Observed || cmp.Or(pair.Predicted, cv.Coverage.Predicted) != cv.Coverage.Predicted:
		return nil, fmt.Errorf("the refits of %q predicted only %s, by %s", f.Name, cv.Coverage.Observed, cv.Coverage.Predicted)
	case float64(cv.Coverage.Level) != level:
		return nil, fmt.Errorf("%q was cross-validated with intervals of level %v: cross-validate it again for %v", f.Name, cv.Coverage.Level, level)
	}
	return cv.Coverage, nil
}

// HeldOutCoverage is the coverage of new data, which must have the observations too.
func HeldOutCoverage(ctx context.Context, f *fitcore.Fit, newData fitcore.File, pair Pair, level float64) (*Coverage, error) {
	s, err := subjectOf(ctx, f)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(contents.Of(f).NeedSpread(), checkLevel(level)); err != nil {
		return nil, err
	}
	return s.heldOut(ctx, f, newData, pair, level)
}
