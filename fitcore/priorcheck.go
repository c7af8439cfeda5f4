package fitcore

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/stats/diag"
)

// Prior returns a fit in memory that has the same variables and data, but draws
// from the prior. Its predictions are the prior predictive ones.
func (f *Fit) Prior(ctx context.Context) (*Fit, error) {
	const chains, usual, fewest, mostValues = 4, 500, 50, 1 << 23
	return Memo(f.Whole(), "prior", func() (*Fit, error) {
		if len(f.questions) > 0 {
			plain, err := f.layer(0).Prior(ctx)
			if err != nil {
				return nil, err
			}
			return &Fit{plain.Info, plain.ws, plain.withAll(f.questions)}, nil
		}
		s, err := f.subject(ctx)
		if err != nil {
			return nil, err
		}
		drawn, err := s.priorFit(ctx, chains, max(min(usual, mostValues/chains/max(len(f.Stored()), 1)), fewest))
		if err == nil {
			drawn.Name, drawn.PriorOnly = f.Name, true
			drawn.Settings.Algorithm = NUTS // whatever found the posterior, the prior has draws
		}
		return drawn, err
	})
}

// PriorCheck sets the prior against the posterior, and its predictions against the data.
type PriorCheck struct {
	Variables []PriorAndPosterior `json:"variables"`
	// Predictive says where the prior expects the data, if the model predicts any.
	Predictive string `json:"predictive,omitempty"`
}

// PriorAndPosterior is one variable's median and 95% interval, before and after the data.
type PriorAndPosterior struct {
	Name        string `json:"name"`
	PriorQ2_5   Number `json:"prior_q2.5"`
	PriorMedian Number `json:"prior_median"`
	PriorQ97_5  Number `json:"prior_q97.5"`
	Q2_5        Number `json:"q2.5"`
	Median      Number `json:"median"`
	Q97_5       Number `json:"q97.5"`
	// Contraction is as in [Recovered].
	Contraction Number `json:"contraction"`
}

// contractionOf measures spread by the interquartile range, which even a Cauchy prior has.
// For normals it is 1 less the ratio of the variances.
func contractionOf(before, after diag.Summary) Number {
	if before.Q75 == before.Q25 {
		return Number(math.NaN())
	}
	ratio := (after.Q75 - after.Q25) / (before.Q75 - before.Q25)
	return Number(1 - ratio*ratio)
}

// beforeAndAfter summarises those of the variables that the fit and its prior both have.
func (f *Fit) beforeAndAfter(ctx context.Context, prior *Fit, variables []Variable) (names []string, before, after []diag.Summary, err error) {
	var drawn, fitted []Variable
	for _, v := range variables {
		inPrior, known := prior.Variable(v.Name)
		if own, ok := f.Variable(v.Name); ok && known {
			names, drawn, fitted = append(names, v.Name), append(drawn, inPrior), append(fitted, own)
		}
	}
	if before, err = prior.Statistics(ctx, drawn); err != nil {
		return nil, nil, nil, err
	}
	after, err = f.Statistics(ctx, fitted)
	return names, before, after, err
}

// contractions returns that of each variable, or NaN if the prior lacks it.
func (f *Fit) contractions(ctx context.Context, prior *Fit, variables []Variable) ([]Number, error) {
	names, before, after, err := f.beforeAndAfter(ctx, prior, variables)
	if err != nil {
		return nil, err
	}
	all, next := slices.Repeat([]Number{Number(math.NaN())}, len(variables)), 0
	for i, v := range variables {
		if next < len(names) && names[next] == v.Name {
			all[i] = contractionOf(before[next], after[next])
			next++
		}
	}
	return all, nil
}

// CheckPrior describes the prior of the variables that the patterns select.
func (f *Fit) CheckPrior(ctx context.Context, patterns ...string) (*PriorCheck, error) {
	prior, err := f.Prior(ctx)
	if err != nil {
		return nil, err
	}
	variables, err := prior.Select(patterns...)
	if err != nil {
		return nil, err
	}
	names, before, after, err := f.beforeAndAfter(ctx, prior, variables)
	if err != nil {
		return nil, err
	}
	check := &PriorCheck{make([]PriorAndPosterior, len(names)), prior.describePredictions(ctx)}
	for i, name := range names {
		b, a := before[i], after[i]
		check.Variables[i] = PriorAndPosterior{
			name, Number(b.Q2_5), Number(b.Median), Number(b.Q97_5), Number(a.Q2_5), Number(a.Median), Number(a.Q97_5), contractionOf(b, a),
		}
	}
	return check, nil
}

// describePredictions sets the range of a prior's predictions beside that of the data.
func (f *Fit) describePredictions(ctx context.Context) string {
	coverage, err := f.Coverage(ctx, Pair{}, 0.95)
	if err != nil {
		return ""
	}
	var observed, lower, upper []float64
	for _, i := range coverage.Intervals {
		observed, lower, upper = append(observed, i.Observed), append(lower, i.Lower), append(upper, i.Upper)
	}
	typical := func(values []float64) float64 { return diag.Quantile(slices.Sorted(slices.Values(values)), 0.5) }
	return fmt.Sprintf("Before any data, the model expects a typical %s between %.3g and %.3g (95%%). The data run from %.3g to %.3g.",
		f.ObservedName(coverage.Observed), typical(lower), typical(upper), slices.Min(observed), slices.Max(observed))
}
