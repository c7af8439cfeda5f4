package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/fit/parts"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/stats/loo"
)

const (
	robustnessEntry = "robustness"
	// keptRobustness is for how many numbers a fit keeps the result.
	keptRobustness = 8
	// An interval that comes to hold the reference, or ceases to, counts if its nearer end moves by
	// this share of the first interval's width. That is about half a posterior sd, and well over Monte Carlo error.
	notableMove = 0.125
	// A probability counts as changed from this difference on.
	notableProbability = 0.15
)

// RobustnessOptions name one number of a fit.
type RobustnessOptions struct {
	// Expression is a variable, a saved question or estimate, or a Stan expression of them.
	Expression string
	// Estimand, which must give one row, stands in place of an Expression.
	Estimand *Estimand
	// Against is the value that means no effect: by default 0, and 1 for an estimated ratio.
	Against *float64
}

// Robustness follows one number across refits under other reasonable choices.
type Robustness struct {
	// Number names it, and Against is the value that means no effect.
	Number  string         `json:"number"`
	Against fitcore.Number `json:"against"`
	// Probability means that the number is a condition, so that only its means matter.
	Probability bool `json:"probability,omitempty"`
	// Verdict is "ok" if the conclusion holds in every refit that can be trusted, and else "warning".
	Verdict  fitcore.Verdict `json:"verdict"`
	Headline string          `json:"headline"`
	// Rows begins with the fit itself.
	Rows  []RobustnessRow `json:"rows"`
	Notes []string        `json:"notes,omitempty"`
}

// RobustnessRow is the number under one choice.
type RobustnessRow struct {
	// Kind is "fit", "prior", "family", "term", "group" or "rows".
	Kind   string         `json:"kind"`
	Choice string         `json:"choice"`
	Mean   fitcore.Number `json:"mean"`
	SD     fitcore.Number `json:"sd"`
	Median fitcore.Number `json:"median"`
	Q2_5   fitcore.Number `json:"q2.5"`
	Q97_5  fitcore.Number `json:"q97.5"`
	// Verdict is that of the refit's own draws.
	Verdict fitcore.Verdict `json:"verdict"`
	// Change says how the conclusion differs from the fit's. It is empty if it does not.
	Change string `json:"change"`
	// Implausible marks a family that changes the conclusion but predicts clearly worse.
	Implausible bool `json:"implausible,omitempty"`
}

// Counts reports whether the row bears on the verdict.
func (r RobustnessRow) Counts() bool { return r.Verdict != fitcore.VerdictFailed && !r.Implausible }

// followed is a number in terms that any refit can evaluate.
type followed struct {
	// Questions are those that the Expression needs, in the order of their definition.
	Questions  []Question
	Expression string
}

// answer defines the questions that the fit lacks, and evaluates the number.
func (n followed) answer(ctx context.Context, f *fitcore.Fit) (*Answer, error) {
	for _, q := range n.Questions {
		if f.Has(q.Name) {
			continue
		}
		asked, err := contents.Of(f).Define(ctx, q)
		if err != nil {
			return nil, err
		}
		f = contents.With(f, asked)
	}
	answer, err := Ask(ctx, f, n.Expression)
	if err == nil && len(answer.Variables) != 1 {
		err = fmt.Errorf("%s has %d values, but robustness follows one number: name one of them", n.Expression, len(answer.Variables))
	}
	return answer, err
}

func (n followed) row(ctx context.Context, f *fitcore.Fit) (RobustnessRow, *Answer, error) {
	answer, err := n.answer(ctx, f)
	if err != nil {
		return RobustnessRow{}, nil, err
	}
	s := answer.Variables[0]
	if math.IsNaN(float64(s.Mean)) {
		return RobustnessRow{}, nil, fmt.Errorf("%s has no value at some of the draws", n.Expression)
	}
	diagnosis, err := f.Diagnose(ctx)
	if err != nil {
		return RobustnessRow{}, nil, err
	}
	return RobustnessRow{Mean: s.Mean, SD: s.SD, Median: s.Median, Q2_5: s.Q2_5, Q97_5: s.Q97_5, Verdict: diagnosis.Verdict}, answer, nil
}

// newFollowed also returns the name of the number.
func newFollowed(ctx context.Context, f *fitcore.Fit, options RobustnessOptions) (n followed, name string, err error) {
	name = strings.TrimSpace(options.Expression)
	n.Expression = name
	switch {
	case (name == "") == (options.Estimand == nil):
		return n, "", errors.New("name the number to follow, in one way: as a variable, a saved estimate or an expression, or else by what to estimate")
	case options.Estimand != nil:
		estimates, err := Estimate(ctx, f, *options.Estimand)
		if err != nil {
			return n, "", err
		}
		if len(estimates.Rows) != 1 {
			return n, "", fmt.Errorf("that estimate has %d rows, but robustness follows one number: ask for one, or save the estimate and name one of its rows", len(estimates.Rows))
		}
		f, n.Expression, name = estimates.Fit, estimates.Rows[0].Name, estimates.shortName()
	}
	if _, ok := f.Variable(n.Expression); ok {
		n.Expression = contents.Of(f).Spell(n.Expression)
	}
	for _, q := range slices.Backward(Questions(f)) {
		if !mentions(n.text(), q.Name) {
			continue
		}
		if q.Estimate != nil { // a refit has no attachment with its rows
			spec, err := contents.Of(f).SpecOf(ctx, q)
			if err != nil {
				return n, "", err
			}
			q.Estimate = &spec
		}
		n.Questions = slices.Insert(n.Questions, 0, q)
	}
	return n, name, nil
}

// shortName tells an estimate of one row from others of the same fit.
func (e *Estimates) shortName() string {
	asked, row := e.Estimand, e.Rows[0]
	name := "the average"
	switch {
	case asked.Slope != "":
		name = "the average slope of " + asked.Slope
	case e.Scale != "":
		name = fmt.Sprintf("the %s by %s (%s)", strings.ReplaceAll(string(e.Scale), "-", " "), cmp.Or(asked.Contrast, asked.Between), cmp.Or(row.Contrast, row.Between))
	}
	if len(asked.Set) > 0 {
		name += " at " + strings.Join(asked.Set, ", ")
	}
	return name
}

// text has every variable that the number reads.
func (n followed) text() string {
	text := n.Expression
	for _, q := range n.Questions {
		if q.Estimate == nil {
			text += "\n" + q.Expression
		} else {
			text += "\n" + q.Estimate.Parameter
		}
	}
	return text
}

// null is 1 for an estimated ratio, or an element of one, and otherwise 0.
func (n followed) null() float64 {
	for _, q := range n.Questions {
		base, _ := draws.Split(strings.Trim(n.Expression, "`"))
		if base == q.Name && q.Estimate != nil && q.Estimate.Scale.IsRatio() {
			return 1
		}
	}
	return 0
}

// columns returns those that the number's estimates set, vary or split by.
func (n followed) columns() (columns []string) {
	for _, q := range n.Questions {
		e := q.Estimate
		if e != nil {
			columns = append(append(columns, e.Contrast, e.Slope, e.Between), e.By...)
			for _, setting := range e.Set {
				column, _, _ := strings.Cut(setting, "=")
				columns = append(columns, strings.TrimSpace(column))
			}
		}
	}
	return slices.DeleteFunc(columns, func(column string) bool { return column == "" })
}

// refits is the input of the task that fits the variations.
type refits struct {
	Request    fitcore.Request
	Number     followed
	Variations []variation
	// Own has the row of the fit itself.
	Own Robustness
}

// refitted is a row, or the Problem that kept a variation from giving one.
type refitted struct {
	Row     RobustnessRow
	Problem string
	// Elpd is pointwise, and only that of a family which changes the conclusion.
	Elpd []fitcore.Number
}

var robustnessTask = parts.Define("robustness", func(_ context.Context, in refits) (func(context.Context, int) (refitted, error), error) {
	return func(ctx context.Context, part int) (result refitted, err error) {
		result, err = in.refit(ctx, in.Variations[part])
		if err != nil {
			result.Problem, _, _ = strings.Cut(err.Error(), "\n")
		}
		return result, ctx.Err()
	}, nil
})

func (in *refits) refit(ctx context.Context, v variation) (result refitted, err error) {
	r, err := v.request(in.Request)
	if err != nil {
		return result, err
	}
	fit, err := fitcore.Sample(ctx, r)
	if err != nil {
		return result, err
	}
	row, _, err := in.Number.row(ctx, fit)
	row.Kind, row.Choice, row.Change = v.Kind, v.Label, in.Own.change(row)
	if err == nil && v.Kind == "family" && row.Change != "" {
		result.Elpd = pointwiseElpd(ctx, fit)
	}
	result.Row = row
	return result, err
}

// pointwiseElpd is nil if the fit cannot be cross-validated.
func pointwiseElpd(ctx context.Context, f *fitcore.Fit) []fitcore.Number {
	l, err := LooOf(ctx, f)
	if err != nil {
		return nil
	}
	return l.Pointwise.ElpdLoo
}

// predictsWorse reports whether a refit's elpd is clearly under the fit's, as a comparison would say.
func predictsWorse(ctx context.Context, elpd []fitcore.Number, f *fitcore.Fit) bool {
	own, differences := draws.Floats(pointwiseElpd(ctx, f)), draws.Floats(elpd)
	if len(own) != len(differences) {
		return false
	}
	floats.Sub(differences, own)
	total := loo.Total(differences)
	return -total.Value > max(TieElpd, 2*total.SE)
}

// CheckRobustness refits a model under wider and narrower priors, other families, without each term that
// only adjusts the number, and without the groups and rows that move it most. It says whether the
// conclusion holds, and keeps the result with the fit. progress may be nil.
func CheckRobustness(ctx context.Context, f *fitcore.Fit, options RobustnessOptions, progress func(done, total int)) (*Robustness, error) {
	f = f.Whole()
	if err := contents.Of(f).NeedSpread(); err != nil {
		return nil, err
	}
	r, err := ModelOf(ctx, f)
	if err != nil {
		return nil, err
	}
	number, name, err := newFollowed(ctx, f, options)
	if err != nil {
		return nil, err
	}
	own, answer, err := number.row(ctx, f)
	if err != nil {
		return nil, err
	}
	own.Kind, own.Choice = "fit", "As fitted"
	result := &Robustness{Number: name, Probability: answer.Condition, Rows: []RobustnessRow{own}}
	result.Against = fitcore.Number(*cmp.Or(options.Against, new(number.null())))
	variations, err := variationsOf(ctx, f, r, number, answer)
	if err != nil {
		return nil, err
	}
	r.Name, r.Truth = "the refit", fitcore.File{}
	all, err := robustnessTask.Run(ctx, refits{r, number, variations, *result}, len(variations), progress)
	if err != nil {
		return nil, err
	}
	for i, one := range all {
		if one.Problem != "" {
			result.Notes = append(result.Notes, fmt.Sprintf("%s the model could not be fitted: %s", variations[i].Label, one.Problem))
			continue
		}
		if one.Elpd != nil && predictsWorse(ctx, one.Elpd, f) {
			one.Row.Implausible = true
			result.Notes = append(result.Notes, one.Row.Choice+" the model predicts clearly worse, so that refit did not count.")
		}
		result.Rows = append(result.Rows, one.Row)
	}
	if len(result.Rows) == 1 {
		return nil, errors.Join(errors.New("the model offers no other choice that could be fitted"), errors.New(strings.Join(result.Notes, "\n")))
	}
	result.conclude()
	return result, result.keep(ctx, f)
}

// side is 1 if a row's interval lies above the reference, -1 if below, and 0 if it holds it.
func (r *Robustness) side(row RobustnessRow) int {
	return (cmp.Compare(row.Q2_5, r.Against) + cmp.Compare(row.Q97_5, r.Against)) / 2
}

// change says how a refit's conclusion differs from the fit's.
func (r *Robustness) change(row RobustnessRow) string {
	own := r.Rows[0]
	if r.Probability {
		if math.Abs(float64(row.Mean-own.Mean)) > notableProbability {
			return fmt.Sprintf("the probability is %.2f", row.Mean)
		}
		return ""
	}
	was, is := r.side(own), r.side(row)
	moved := row.Q2_5 - own.Q2_5
	if was+is < 0 {
		moved = row.Q97_5 - own.Q97_5
	}
	notable := math.Abs(float64(moved)) > notableMove*float64(own.Q97_5-own.Q2_5)
	switch {
	case was*is < 0:
		return "the direction is reversed"
	case was != 0 && is == 0 && notable:
		return fmt.Sprintf("the interval includes %v", r.Against)
	case was == 0 && is != 0 && notable:
		return fmt.Sprintf("the interval excludes %v", r.Against)
	case row.Median < own.Q2_5 || row.Median > own.Q97_5:
		return "the estimate leaves the first interval"
	}
	return ""
}

func (r *Robustness) conclude() {
	var changed []RobustnessRow
	trusted := 0
	for _, row := range r.Rows[1:] {
		if row.Verdict == fitcore.VerdictFailed {
			r.Notes = append(r.Notes, row.Choice+" the draws failed their diagnostics, so that refit did not count.")
		}
		if !row.Counts() {
			continue
		}
		trusted++
		if row.Change != "" {
			changed = append(changed, row)
		}
	}
	r.Verdict = fitcore.VerdictWarning
	switch {
	case r.Rows[0].Verdict == fitcore.VerdictFailed:
		r.Headline = "The fit itself failed its diagnostics, so it has no conclusion to test."
	case trusted == 0:
		r.Headline = "No refit can be trusted, so nothing can be said."
	case changed == nil:
		r.Verdict, r.Headline = fitcore.VerdictOK, fmt.Sprintf("The conclusion about %s holds under %s.", r.Number, english.Plural(trusted, "other choice", ""))
	default:
		own := r.Rows[0].Mean
		worst := slices.MaxFunc(changed, func(a, b RobustnessRow) int {
			return cmp.Compare(math.Abs(float64(a.Mean-own)), math.Abs(float64(b.Mean-own)))
		})
		r.Headline = fmt.Sprintf("The conclusion about %s changes %s: %s.", r.Number, strings.ToLower(worst.Choice[:1])+worst.Choice[1:], worst.Change)
		if len(changed) > 1 {
			r.Headline += fmt.Sprintf(" It also changes under %d of the other %d choices.", len(changed)-1, trusted-1)
		}
	}
}

func (r *Robustness) keep(ctx context.Context, f *fitcore.Fit) error {
	all, err := KeptRobustness(ctx, f)
	if err != nil {
		return err
	}
	all = slices.Insert(slices.DeleteFunc(all, func(old *Robustness) bool { return old.Number == r.Number }), 0, r)
	return contents.Of(f).Attach(ctx, robustnessEntry, all[:min(len(all), keptRobustness)])
}

// KeptRobustness returns the results of [CheckRobustness] for the last few numbers, the latest first.
func KeptRobustness(ctx context.Context, f *fitcore.Fit) (all []*Robustness, err error) {
	_, err = contents.Of(f).Attachment(ctx, robustnessEntry, &all)
	// They may have come in someone else's bundle.
	return slices.DeleteFunc(all, func(r *Robustness) bool { return r == nil || len(r.Rows) == 0 }), err
}
