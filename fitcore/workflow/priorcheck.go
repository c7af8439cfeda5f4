package workflow

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/stats/diag"
)

// Prior returns a fit in memory that has the same variables and data, but draws
// from the prior. Its predictions are the prior predictive ones.
func Prior(ctx context.Context, f *fitcore.Fit) (*fitcore.Fit, error) {
	const chains, usual, fewest, mostValues = 4, 500, 50, 1 << 23
	return contents.Memo(contents.Of(f).Whole(), "prior", func() (*fitcore.Fit, error) {
		if len(contents.Of(f).Questions()) > 0 {
			plain, err := Prior(ctx, contents.With(f, contents.Of(f).Layer(0)))
			if err != nil {
				return nil, err
			}
			return contents.With(plain, contents.Of(plain).WithQuestionsOf(contents.Of(f))), nil
		}
		s, err := subjectOf(ctx, f)
		if err != nil {
			return nil, err
		}
		drawn, err := s.priorFit(ctx, chains, max(min(usual, mostValues/chains/max(len(contents.Of(f).Stored()), 1)), fewest))
		if err == nil {
			drawn.Name, contents.Of(drawn).Name, drawn.PriorOnly = f.Name, f.Name, true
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
	Name        string         `json:"name"`
	PriorQ2_5   fitcore.Number `json:"prior_q2.5"`
	PriorMedian fitcore.Number `json:"prior_median"`
	PriorQ97_5  fitcore.Number `json:"prior_q97.5"`
	Q2_5        fitcore.Number `json:"q2.5"`
	Median      fitcore.Number `json:"median"`
	Q97_5       fitcore.Number `json:"q97.5"`
	// Contraction is as in [Recovered].
	Contraction fitcore.Number `json:"contraction"`
}

// contractionOf measures spread by the interquartile range, which even a Cauchy prior has.
// For normals it is 1 less the ratio of the variances.
func contractionOf(before, after diag.Summary) fitcore.Number {
	if before.Q75 == before.Q25 {
		return fitcore.Number(math.NaN())
	}
	ratio := (after.Q75 - after.Q25) / (before.Q75 - before.Q25)
	return fitcore.Number(1 - ratio*ratio)
}

// beforeAndAfter summarises those of the variables that the fit and its prior both have.
func beforeAndAfter(ctx context.Context, f *fitcore.Fit, prior *fitcore.Fit, variables []fitcore.Variable) (names []string, before, after []diag.Summary, err error) {
	var drawn, fitted []fitcore.Variable
	for _, v := range variables {
		inPrior, known := prior.Variable(v.Name)
		if own, ok := f.Variable(v.Name); ok && known {
			names, drawn, fitted = append(names, v.Name), append(drawn, inPrior), append(fitted, own)
		}
	}
	before, err = contents.Of(prior).Statistics(ctx, drawn)
	if err != nil {
		return nil, nil, nil, err
	}
	after, err = contents.Of(f).Statistics(ctx, fitted)
	return names, before, after, err
}

// contractions returns that of each variable, or NaN if the prior lacks it.
func contractions(ctx context.Context, f *fitcore.Fit, prior *fitcore.Fit, variables []fitcore.Variable) ([]fitcore.Number, error) {
	names, before, after, err := beforeAndAfter(ctx, f, prior, variables)
	if err != nil {
		return nil, err
	}
	all, next := slices.Repeat([]fitcore.Number{fitcore.Number(math.NaN())}, len(variables)), 0
	for i, v := range variables {
		if next < len(names) && names[next] == v.Name {
			all[i] = contractionOf(before[next], after[next])
			next++
		}
	}
	return all, nil
}

// CheckPrior describes the prior of the variables that the patterns select.
func CheckPrior(ctx context.Context, f *fitcore.Fit, patterns ...string) (*PriorCheck, error) {
	prior, err := Prior(ctx, f)
	if err != nil {
		return nil, err
	}
	variables, err := prior.Select(patterns...)
	if err != nil {
		return nil, err
	}
	names, before, after, err := beforeAndAfter(ctx, f, prior, variables)
	if err != nil {
		return nil, err
	}
	check := &PriorCheck{make([]PriorAndPosterior, len(names)), describePredictions(ctx, prior)}
	for i, name := range names {
		b, a := before[i], after[i]
		check.Variables[i] = PriorAndPosterior{
			name, fitcore.Number(b.Q2_5), fitcore.Number(b.Median), fitcore.Number(b.Q97_5), fitcore.Number(a.Q2_5), fitcore.Number(a.Median), fitcore.Number(a.Q97_5), contractionOf(b, a),
		}
	}
	return check, nil
}

// describePredictions sets the range of a prior's predictions beside that of the data.
func describePredictions(ctx context.Context, f *fitcore.Fit) string {
	coverage, err := CoverageOf(ctx, f, Pair{}, UsualLevel)
	if err != nil {
		return ""
	}
	typical := func(end func(Interval) float64) float64 {
		values := lists.Map(coverage.Intervals, end)
		slices.Sort(values)
		return special.Quantile(values, 0.5)
	}
	lower, upper := typical(func(i Interval) float64 { return i.Lower }), typical(func(i Interval) float64 { return i.Upper })
	observed := lists.Map(coverage.Intervals, func(i Interval) float64 { return i.Observed })
	return fmt.Sprintf("Before any data, the model expects a typical %s between %.3g and %.3g (95%%). The data run from %.3g to %.3g.",
		ObservedName(f, coverage.Observed), lower, upper, slices.Min(observed), slices.Max(observed))
}

// PriorStatements lists the statements of a fit's Stan program that make its prior. It
// is empty for a program that cannot be read, or that leaves every prior flat.
func PriorStatements(ctx context.Context, f *fitcore.Fit) []string {
	model := contents.Of(f).Analysis(ctx)
	if model == nil {
		return nil
	}
	var statements []string
	for _, term := range model.Terms {
		if !term.Likelihood {
			statements = append(statements, strings.Join(strings.Fields(term.Stmt.Pos().Text()), " "))
		}
	}
	return slices.Compact(statements)
}
