package workflow

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/stats/estimate"
)

// Estimand says what [Estimate] computes. The zero value is the expected response, averaged over
// the fitted rows. The fields are the flags of mixwell estimate, which docs/estimates.md describes:
//
//	Contrast, Values, Pairs, Scale   set a column to several values, and compare
//	Slope                            the derivative along a column
//	By, Between                      split the rows, and compare the groups of one column
//	Set                              "COLUMN=VALUE" for every row
//	Newdata, File, Sheet, Weights    other rows, as the content and name of a file, and their weights
//	Groups                           "fitted", "none" or "new"
//	Survival, MedianSurvival, RestrictedMean, Parameter, Response   another quantity
//	Level, Above, Rope               the interval, and the probabilities to report
type Estimand = estimate.Spec

// Scale is how an [Estimand] compares: "difference", "ratio" or "odds-ratio".
type Scale = estimate.Scale

// GroupChoice is which group effects the rows of an [Estimand] have: "fitted", "none" or "new".
type GroupChoice = estimate.Groups

// Estimates is the answer to an [Estimand].
type Estimates struct {
	// Name is that of the variable that Fit has for the answer.
	Name string `json:"name"`
	// Definition says in a sentence what was estimated, and Quantity in a few words.
	Definition string `json:"definition"`
	Quantity   string `json:"quantity"`
	// Scale is that of the comparison, and empty for plain averages.
	Scale Scale `json:"scale,omitempty"`
	// Estimand is what was asked, with the Level and Above that were used.
	Estimand Estimand      `json:"estimand"`
	Rows     []EstimateRow `json:"rows"`
	// Warnings limit the answer, as when it extrapolates, and Notes say what was assumed.
	Warnings []string     `json:"warnings,omitempty"`
	Notes    []string     `json:"notes,omitempty"`
	Fit      *fitcore.Fit `json:"-"`
}

// EstimateRow is one estimated quantity. A label that does not apply to it is empty.
type EstimateRow struct {
	// By and Set give the value of each such column.
	By  map[string]string `json:"by,omitempty"`
	Set map[string]string `json:"set,omitempty"`
	// Contrast and Between say what is compared, as in "yes - no" or "yes / no".
	Contrast string   `json:"contrast,omitempty"`
	Between  string   `json:"between,omitempty"`
	Category string   `json:"category,omitempty"`
	Time     *float64 `json:"time,omitempty"`
	fitcore.VariableSummary
	// Lower and Upper bound the central interval of the estimand's Level.
	Lower fitcore.Number `json:"lower"`
	Upper fitcore.Number `json:"upper"`
	// Above is the probability of exceeding the estimand's Above, and InRope that of lying in its Rope.
	Above  *fitcore.Number `json:"p_above,omitempty"`
	InRope *fitcore.Number `json:"p_rope,omitempty"`
	// Draws has one chain after another. It is shared, and must not be changed.
	Draws []float64 `json:"-"`
}

// Estimate computes, for each draw of a formula fit, the expected response over some rows,
// with some columns set, averaged, and compared. It uses every chain, and keeps nothing.
func Estimate(ctx context.Context, f *fitcore.Fit, e Estimand) (*Estimates, error) {
	f = f.Whole()
	q := contents.Question{Name: freeName(f, contents.UnsavedEstimate), Estimate: &e}
	asked, err := contents.Of(f).Define(ctx, q)
	if err != nil {
		return nil, err
	}
	return SavedEstimate(ctx, contents.With(f, asked), q.Name)
}

// SaveEstimate is [Estimate], but keeps the answer as a variable, as [SaveQuestion] does. An
// answer of several rows is an array whose indices are their labels. [RemoveQuestion] forgets it.
func SaveEstimate(ctx context.Context, f *fitcore.Fit, name string, e Estimand) (*Estimates, error) {
	saved, err := contents.Of(f).SaveQuestion(ctx, contents.Question{Name: name, Estimate: &e})
	if err != nil {
		return nil, err
	}
	return SavedEstimate(ctx, contents.With(f, saved), name)
}

// SavedEstimate returns the estimate that has a name.
func SavedEstimate(ctx context.Context, f *fitcore.Fit, name string) (*Estimates, error) {
	f = f.Whole()
	inside := contents.Of(f)
	at, err := contents.FindQuestion(inside.Questions(), name)
	if err != nil {
		return nil, err
	}
	if inside.Questions()[at].Estimate == nil {
		return nil, fmt.Errorf("%s is a saved question, not an estimate", name)
	}
	evaluation, err := inside.Layer(at + 1).Evaluation(ctx)
	if err != nil {
		return nil, err
	}
	result := evaluation.Estimated
	e := &Estimates{
		Name: name, Definition: result.Definition, Quantity: result.Quantity, Scale: result.Scale, Estimand: *evaluation.Estimate,
		Rows: make([]EstimateRow, len(result.Rows)), Warnings: slices.Clone(result.Warnings), Notes: slices.Clone(result.Notes), Fit: f,
	}
	e.Estimand.Level = cmp.Or(e.Estimand.Level, UsualLevel)
	if e.Estimand.Above == nil && e.Scale != "" {
		e.Estimand.Above = new(e.Null())
	}
	diagnosis, err := contents.With(f, inside.Layer(0)).Diagnose(ctx)
	if err != nil {
		return nil, err
	}
	switch diagnosis.Verdict {
	case fitcore.VerdictFailed:
		e.Warnings = append(e.Warnings, "Do not use these estimates: the fit failed its diagnostics (`mixwell diagnose`).")
	case fitcore.VerdictWarning:
		e.Warnings = append(e.Warnings, "The diagnostics of the fit give a warning (`mixwell diagnose`).")
	}
	if !inside.HasSpread() {
		e.Notes = append(e.Notes, "The fit is a single point, so it gives an estimate but no interval.")
	}
	return e, parallel.Each(len(e.Rows), func(i int) error {
		element := name
		if evaluation.Labels != nil {
			element += "[" + evaluation.Labels[i] + "]"
		}
		e.Rows[i] = e.summarize(inside, element, result.Rows[i])
		return ctx.Err()
	})
}

// Null is the value of a comparison that means no difference.
func (e *Estimates) Null() float64 { return e.Scale.Null() }

func (e *Estimates) summarize(f *contents.Fit, name string, r estimate.Row) EstimateRow {
	byColumn := func(values []estimate.Value) map[string]string {
		spelt := map[string]string{}
		for _, v := range values {
			spelt[v.Column()] = v.String()
		}
		return spelt
	}
	row := EstimateRow{
		By: byColumn(r.By), Set: byColumn(r.Set), Contrast: r.Contrast, Between: r.Between, Category: r.Category, Time: r.Time, Draws: r.Draws,
		VariableSummary: e.Fit.Summarize(name, f.ByChain(r.Draws)),
	}
	var sorted []float64 // nil if there is no distribution
	if f.HasSpread() {
		sorted = diag.Sorted([][]float64{r.Draws})
	}
	asked := &e.Estimand
	row.Lower, row.Upper = draws.Number(special.Quantile(sorted, (1-asked.Level)/2)), draws.Number(special.Quantile(sorted, (1+asked.Level)/2))
	share := func(lo, hi float64) *fitcore.Number {
		inside := 0.0
		for _, x := range sorted {
			if x >= lo && x <= hi {
				inside++
			}
		}
		return new(fitcore.Number(inside / float64(len(sorted))))
	}
	if asked.Above != nil {
		row.Above = share(math.Nextafter(*asked.Above, math.Inf(1)), math.Inf(1))
	}
	if len(asked.Rope) == 2 {
		row.InRope = share(asked.Rope[0], asked.Rope[1])
	}
	return row
}
