package plots

import (
	"context"
	"fmt"
	"slices"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/model/table"
)

func hasPredictions(ctx context.Context, fit *fitcore.Fit) bool {
	pairs, err := workflow.Pairs(ctx, fit)
	return err == nil && len(pairs) > 0
}

// usualObservations returns the data that the fit predicts under a usual name, or nil.
func usualObservations(ctx context.Context, fit *fitcore.Fit) []float64 {
	pairs, err := workflow.Pairs(ctx, fit)
	if err != nil || len(pairs) == 0 {
		return nil
	}
	set, _ := contents.Of(fit).Data(ctx) // Pairs has read it
	return set[pairs[0].Observed].Reals
}

func predictsYesNo(ctx context.Context, fit *fitcore.Fit) bool {
	observed := usualObservations(ctx, fit)
	return len(observed) > 0 && yesNo(observed)
}

func predictsCounts(ctx context.Context, fit *fitcore.Fit) bool {
	observed := usualObservations(ctx, fit)
	if len(observed) == 0 || yesNo(observed) || !sample(observed).whole() || slices.Min(observed) < 0 {
		return false
	}
	// Rounded measurements are whole too, but their predictions are not.
	p, err := workflow.PredictionsOf(ctx, fit, workflow.Pair{})
	if err != nil {
		return false
	}
	chains, err := fit.Draws(ctx, p.Variables[0].Name)
	return err == nil && sample(chains[0]).whole()
}

func (v *view) pair() workflow.Pair {
	return workflow.Pair{Observed: v.Observed, Predicted: v.Predicted}
}

// groups splits the known observations by the option group, and returns one page of the parts.
func (v *view) groups(p *workflow.Predictions) ([]*check, error) {
	n := len(p.Values)
	if v.Group == "" {
		return []*check{{rows: p.Known(lists.Indices(n)), among: n}}, nil
	}
	covariate, err := workflow.CovariateOf(v.ctx, v.fit, v.Group, n)
	if err != nil {
		return nil, err
	}
	var checks []*check
	for _, rows := range bins(covariate.Values, n) {
		rows = p.Known(rows)
		if len(rows) > 0 {
			checks = append(checks, &check{group: covariate.Label(covariate.Values[rows[0]]), rows: rows, among: n})
		}
	}
	return pageOf(v.sheet, checks, facetPages.usual, "group"), nil
}

// observe returns the observations, by group, and how many replicates of them to make if so many are wanted.
func (v *view) observe(wanted int) (checks []*check, predictions *workflow.Predictions, replicates int, err error) {
	const fewestReplicates = 10
	predictions, err = workflow.PredictionsOf(v.ctx, v.fit, v.pair())
	if err != nil {
		return nil, nil, 0, err
	}
	v.observedLabel = v.Label(workflow.ObservedName(v.fit, predictions.Observed))
	checks, err = v.groups(predictions)
	for _, c := range checks {
		c.observed = table.Pick(predictions.Values, c.rows)
		if !vec.AllFinite(c.observed) {
			return nil, nil, 0, fmt.Errorf("%s has values that are not finite, so it cannot be checked", predictions.Observed)
		}
	}
	mostValues := min(1<<23, 20_000*wanted) // fewer curves of many values look the same
	return checks, predictions, min(wanted, v.fit.Length()*v.fit.Chains(), max(mostValues/len(predictions.Values), fewestReplicates)), err
}

// loadChecks returns the observations, by group, each with up to the given
// number of replicates, taken evenly from the draws.
func (v *view) loadChecks(wanted int) ([]*check, error) {
	checks, predictions, replicates, err := v.observe(wanted)
	for i := 0; err == nil && i < len(checks); i++ {
		checks[i].replicates, err = workflow.Replicates(v.ctx, v.fit, predictions, checks[i].rows, replicates)
	}
	return checks, err
}

// checks draws a panel for the observations, or for each group of them.
func (v *view) checks(replicates int, draw func(*chart.Panel, *check) error) error {
	checks, err := v.loadChecks(replicates)
	for i := 0; err == nil && i < len(checks); i++ {
		err = draw(v.panel(chart.Panel{Title: checks[i].group}), checks[i])
	}
	return err
}

// along returns the horizontal position of a check's observations: their values
// of the option x, or else the fallback, which has the given label.
func (v *view) along(p *chart.Panel, c *check, fallback []float64, label string) ([]float64, error) {
	if v.X == "" {
		v.fig.XLabel = label
		return fallback, nil
	}
	covariate, err := workflow.CovariateOf(v.ctx, v.fit, v.X, c.among)
	if err != nil {
		return nil, err
	}
	v.fig.XLabel = v.Label(v.X)
	p.X.Categories, p.X.Integer, p.X.Date = covariate.Levels, sample(covariate.Values).whole(), covariate.Date
	return table.Pick(covariate.Values, c.rows), nil
}
