package fitcore

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/mixwell/mixwell/internal/draws"
	"github.com/mixwell/mixwell/internal/loo"
)

// LogLik is the variable that holds each observation's log-likelihood.
const LogLik = "log_lik"

// ErrNoLogLik is matched by the error of cross-validating a fit without [LogLik].
var ErrNoLogLik = errors.New("the fit has no log_lik")

// Loo estimates how well a fit predicts new observations, by Pareto-smoothed
// importance sampling and by WAIC.
type Loo struct {
	ElpdLoo    Number `json:"elpd_loo"`
	SEElpdLoo  Number `json:"se_elpd_loo"`
	PLoo       Number `json:"p_loo"`
	SEPLoo     Number `json:"se_p_loo"`
	Looic      Number `json:"looic"`
	SELooic    Number `json:"se_looic"`
	ElpdWaic   Number `json:"elpd_waic"`
	SEElpdWaic Number `json:"se_elpd_waic"`
	PWaic      Number `json:"p_waic"`
	SEPWaic    Number `json:"se_p_waic"`
	Draws      int    `json:"draws"`
	// Unreliable lists the observations, from 1, whose Pareto k is above KThreshold.
	KThreshold Number    `json:"k_threshold"`
	Unreliable []int     `json:"unreliable"`
	Pointwise  Pointwise `json:"pointwise"`
}

// Pointwise holds one value for each observation.
type Pointwise struct {
	ElpdLoo []Number `json:"elpd_loo"`
	PLoo    []Number `json:"p_loo"`
	ParetoK []Number `json:"pareto_k"`
}

// LogLikelihood returns the elements of [LogLik].
func (f *Fit) LogLikelihood() ([]Variable, error) {
	if err := f.NeedDraws(); err != nil {
		return nil, err
	}
	if !f.Has(LogLik) {
		return nil, fmt.Errorf("%w: add it to the generated quantities of %q, as in log_lik[n] = normal_lpdf(y[n] | mu[n], sigma)", ErrNoLogLik, f.Name)
	}
	return f.Select(LogLik)
}

// Loo cross-validates the fit from its [LogLik].
func (f *Fit) Loo(ctx context.Context) (*Loo, error) {
	return Cached(ctx, f, "loo", func() (*Loo, error) {
		variables, err := f.LogLikelihood()
		if err != nil {
			return nil, err
		}
		result, err := loo.Compute(ctx, len(variables), f.Reader(ctx, variables))
		if bad, ok := errors.AsType[*loo.NonFiniteError](err); ok {
			return nil, fmt.Errorf("%s of %q: %w", variables[bad.Observation].Name, f.Name, err)
		}
		if err != nil {
			return nil, err
		}
		return newLoo(result), nil
	})
}

func newLoo(r *loo.Result) *Loo {
	elpd, p, waic, pWaic := loo.Total(r.ElpdLoo), loo.Total(r.PLoo), loo.Total(r.ElpdWaic), loo.Total(r.PWaic)
	result := &Loo{
		ElpdLoo: Number(elpd.Value), SEElpdLoo: Number(elpd.SE), PLoo: Number(p.Value), SEPLoo: Number(p.SE),
		Looic: Number(-2 * elpd.Value), SELooic: Number(2 * elpd.SE),
		ElpdWaic: Number(waic.Value), SEElpdWaic: Number(waic.SE), PWaic: Number(pWaic.Value), SEPWaic: Number(pWaic.SE),
		Draws: r.Draws, KThreshold: Number(loo.KThreshold(r.Draws)), Unreliable: []int{},
		Pointwise: Pointwise{draws.Numbers(r.ElpdLoo), draws.Numbers(r.PLoo), draws.Numbers(r.ParetoK)},
	}
	for _, observation := range r.Unreliable() {
		result.Unreliable = append(result.Unreliable, observation+1)
	}
	return result
}

// Comparison ranks fits by how well they predict, best first.
type Comparison struct {
	Models []Standing `json:"models"`
}

// Standing is one fit's place in a comparison.
type Standing struct {
	Name      string `json:"name"`
	ElpdLoo   Number `json:"elpd_loo"`
	SEElpdLoo Number `json:"se_elpd_loo"`
	// ElpdDiff is ElpdLoo less the best fit's, and SEDiff its standard error.
	ElpdDiff       Number `json:"elpd_diff"`
	SEDiff         Number `json:"se_diff"`
	StackingWeight Number `json:"stacking_weight"`
	PLoo           Number `json:"p_loo"`
	// Unreliable counts the observations whose Pareto k is too high.
	Unreliable int `json:"unreliable"`
}

// Compare ranks fits of the same observations by [Fit.Loo].
func Compare(ctx context.Context, fits ...*Fit) (*Comparison, error) {
	if len(fits) < 2 {
		return nil, errors.New("a comparison needs at least two fits")
	}
	results, elpd := make([]*Loo, len(fits)), make([][]float64, len(fits))
	for i, f := range fits {
		var err error
		if results[i], err = f.Loo(ctx); err != nil {
			return nil, err
		}
		if elpd[i] = draws.Floats(results[i].Pointwise.ElpdLoo); len(elpd[i]) != len(elpd[0]) {
			return nil, fmt.Errorf("%q has %d observations and %q has %d: only fits of the same observations can be compared",
				fits[0].Name, len(elpd[0]), f.Name, len(elpd[i]))
		}
	}
	standings, err := loo.Compare(elpd)
	if err != nil {
		return nil, err
	}
	comparison := &Comparison{}
	for _, s := range standings {
		comparison.Models = append(comparison.Models, Standing{
			Name: fits[s.Model].Name, ElpdLoo: Number(s.Elpd.Value), SEElpdLoo: Number(s.Elpd.SE),
			ElpdDiff: Number(math.Min(s.Difference.Value, 0)), SEDiff: Number(s.Difference.SE), StackingWeight: Number(s.StackingWeight),
			PLoo: results[s.Model].PLoo, Unreliable: len(results[s.Model].Unreliable),
		})
	}
	return comparison, nil
}
