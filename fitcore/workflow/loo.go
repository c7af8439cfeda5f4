package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/checks"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/stats/loo"
)

// LogLik is the variable that holds each observation's log-likelihood.
const LogLik = "log_lik"

// ErrNoLogLik is matched by the error of cross-validating a fit without [LogLik].
var ErrNoLogLik = errors.New("the fit has no log_lik")

// Loo estimates how well a fit predicts new observations, by Pareto-smoothed
// importance sampling and by WAIC.
type Loo struct {
	ElpdLoo    fitcore.Number `json:"elpd_loo"`
	SEElpdLoo  fitcore.Number `json:"se_elpd_loo"`
	PLoo       fitcore.Number `json:"p_loo"`
	SEPLoo     fitcore.Number `json:"se_p_loo"`
	Looic      fitcore.Number `json:"looic"`
	SELooic    fitcore.Number `json:"se_looic"`
	ElpdWaic   fitcore.Number `json:"elpd_waic"`
	SEElpdWaic fitcore.Number `json:"se_elpd_waic"`
	PWaic      fitcore.Number `json:"p_waic"`
	SEPWaic    fitcore.Number `json:"se_p_waic"`
	Draws      int            `json:"draws"`
	// Unreliable lists the observations, from 1, whose Pareto k is above KThreshold.
	KThreshold fitcore.Number `json:"k_threshold"`
	Unreliable []int          `json:"unreliable"`
	// Refitted lists the observations whose estimate comes from [RefitLoo].
	Refitted []int `json:"refitted,omitempty"`
	// Troubled counts those whose refit had divergences or an R-hat above 1.05.
	Troubled  int       `json:"troubled_refits,omitempty"`
	Pointwise Pointwise `json:"pointwise"`
}

// Pointwise holds one value for each observation.
type Pointwise struct {
	ElpdLoo []fitcore.Number `json:"elpd_loo"`
	PLoo    []fitcore.Number `json:"p_loo"`
	ParetoK []fitcore.Number `json:"pareto_k"`
	// Counts is set if each value is that of one of several equal cases, and says how many.
	Counts []float64 `json:"counts,omitempty"`
}

// LogLikelihood returns the elements of [LogLik].
func LogLikelihood(f *fitcore.Fit) ([]fitcore.Variable, error) {
	if err := contents.Of(f).NeedSpread(); err != nil {
		return nil, err
	}
	if !f.Has(LogLik) {
		return nil, noLogLik(strconv.Quote(f.Name))
	}
	return f.Select(LogLik)
}

func noLogLik(where string) error {
	return fmt.Errorf("%w: add it to the generated quantities of %s, as in log_lik[n] = normal_lpdf(y[n] | mu[n], sigma)", ErrNoLogLik, where)
}

// LooOf cross-validates the fit from its [LogLik].
func LooOf(ctx context.Context, f *fitcore.Fit) (*Loo, error) {
	approximate, err := approximateLoo(ctx, f)
	if err != nil || len(approximate.Unreliable) == 0 {
		return approximate, err
	}
	exact, err := kept[[]HeldRow](ctx, f, exactLooEntry)
	if exact == nil {
		return approximate, err
	}
	return approximate.withExact(*exact), err
}

func approximateLoo(ctx context.Context, f *fitcore.Fit) (*Loo, error) {
	return contents.Cached(ctx, f, "loo", func() (*Loo, error) {
		variables, err := LogLikelihood(f)
		if err != nil {
			return nil, err
		}
		distinct, places, counts, err := equalCases(ctx, f, len(variables))
		if err != nil {
			return nil, err
		}
		variables = table.Pick(variables, distinct)
		result, err := loo.Compute(len(variables), func(visit func(int, [][]float64) error) error { return contents.Of(f).Scan(ctx, variables, visit) })
		if bad, ok := errors.AsType[*loo.NonFiniteError](err); ok {
			return nil, fmt.Errorf("%s of %q: %w", variables[bad.Observation].Name, f.Name, err)
		}
		if err != nil {
			return nil, err
		}
		for _, column := range []*[]float64{&result.ElpdLoo, &result.PLoo, &result.ElpdWaic, &result.PWaic, &result.ParetoK} {
			*column = table.Pick(*column, places)
		}
		return newLoo(result, counts), nil
	})
}

// equalCases finds, among n observations, the first case of each row that a formula's weights count, and
// for each observation the place of its row among those. counts is set if the rows were not repeated.
func equalCases(ctx context.Context, f *fitcore.Fit, n int) (distinct, places []int, counts loo.Counts, err error) {
	rows := lists.Indices(n)
	if contents.Of(f).Computes(LogLik) {
		m, err := contents.Of(f).Regression(ctx)
		if err != nil {
			return nil, nil, nil, err
		}
		rows, counts = m.Fitted.Source, m.Counts()
	}
	for i, row := range rows {
		if i == 0 || row != rows[i-1] {
			distinct = append(distinct, i)
		}
		places = append(places, len(distinct)-1)
	}
	return distinct, places, counts, nil
}

func newLoo(r *loo.Result, counts loo.Counts) *Loo {
	waic, pWaic := counts.Total(r.ElpdWaic), counts.Total(r.PWaic)
	result := &Loo{
		ElpdWaic: fitcore.Number(waic.Value), SEElpdWaic: fitcore.Number(waic.SE), PWaic: fitcore.Number(pWaic.Value), SEPWaic: fitcore.Number(pWaic.SE),
		Draws: r.Draws, KThreshold: fitcore.Number(loo.KThreshold(r.Draws)), Unreliable: []int{},
		Pointwise: Pointwise{ParetoK: draws.Numbers(r.ParetoK), Counts: counts},
	}
	result.setPointwise(r.ElpdLoo, r.PLoo)
	for _, observation := range r.Unreliable() {
		result.Unreliable = append(result.Unreliable, observation+1)
	}
	return result
}

// setPointwise sets the leave-one-out estimates and their sums.
func (l *Loo) setPointwise(elpdLoo, pLoo []float64) {
	counts := loo.Counts(l.Pointwise.Counts)
	elpd, p := counts.Total(elpdLoo), counts.Total(pLoo)
	l.ElpdLoo, l.SEElpdLoo, l.PLoo, l.SEPLoo = fitcore.Number(elpd.Value), fitcore.Number(elpd.SE), fitcore.Number(p.Value), fitcore.Number(p.SE)
	l.Looic, l.SELooic = -2*l.ElpdLoo, 2*l.SEElpdLoo
	l.Pointwise.ElpdLoo, l.Pointwise.PLoo = draws.Numbers(elpdLoo), draws.Numbers(pLoo)
}

// RefitLoo replaces the estimates of [LooOf] that are unreliable by exact ones,
// fitting the model again without each such row. Loo gives them from then on.
func RefitLoo(ctx context.Context, f *fitcore.Fit, options CrossValidationOptions, progress func(done, total int)) (*Loo, error) {
	approximate, err := approximateLoo(ctx, f)
	if err != nil || len(approximate.Unreliable) == 0 {
		return approximate, err
	}
	folding, err := foldingOf(ctx, f, options)
	if err != nil {
		return nil, err
	}
	n := len(approximate.Pointwise.ElpdLoo)
	if n != folding.rows {
		return nil, fmt.Errorf("%s has %d values for %d rows", LogLik, n, folding.rows)
	}
	folds := lists.Map(approximate.Unreliable, func(row int) checks.Fold { return checks.Fold{Test: []int{row - 1}} })
	var exact CrossValidation
	if err := refit(ctx, f, options, folds, &exact, progress); err != nil {
		return nil, err
	}
	return approximate.withExact(exact.Rows), contents.Of(f).Attach(ctx, exactLooEntry, exact.Rows)
}

// withExact returns a copy in which these rows are exact.
func (l Loo) withExact(rows []HeldRow) *Loo {
	elpd, p := draws.Floats(l.Pointwise.ElpdLoo), draws.Floats(l.Pointwise.PLoo)
	for _, h := range rows {
		if slices.Contains(l.Unreliable, h.Row) {
			i := h.Row - 1
			elpd[i], p[i], l.Refitted = float64(h.Elpd), p[i]+elpd[i]-float64(h.Elpd), append(l.Refitted, h.Row)
			if h.Troubled {
				l.Troubled++
			}
		}
	}
	l.Unreliable = slices.DeleteFunc(slices.Clone(l.Unreliable), func(row int) bool { return slices.Contains(l.Refitted, row) })
	l.setPointwise(elpd, p)
	return &l
}
