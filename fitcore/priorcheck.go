package fitcore

import (
	"context"
	"fmt"
	"slices"

	"github.com/mixwell/mixwell/internal/diag"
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

func contraction(priorSD, sd Number) Number { return 1 - (sd/priorSD)*(sd/priorSD) }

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
	before, err := prior.SummaryOf(ctx, variables)
	if err != nil {
		return nil, err
	}
	var shared []Variable
	before.Variables = slices.DeleteFunc(before.Variables, func(b VariableSummary) bool {
		v, ok := f.Variable(b.Name)
		if ok {
			shared = append(shared, v)
		}
		return !ok
	})
	check := &PriorCheck{Predictive: prior.describePredictions(ctx)}
	if len(shared) == 0 {
		return check, nil
	}
	after, err := f.SummaryOf(ctx, shared)
	if err != nil {
		return nil, err
	}
	for i, b := range before.Variables {
		a := after.Variables[i]
		check.Variables = append(check.Variables, PriorAndPosterior{b.Name, b.Q2_5, b.Median, b.Q97_5, a.Q2_5, a.Median, a.Q97_5, contraction(b.SD, a.SD)})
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
