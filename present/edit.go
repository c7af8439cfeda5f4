package present

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/model/regress"
)

// Edited is a brief summary, with the median that each variable had in an earlier fit, if there is one.
func Edited(fit *fitcore.Fit, rows []fitcore.VariableSummary, before *fitcore.Fit, earlier []fitcore.VariableSummary) Result {
	r := Summary(fit, rows, "median,q2.5,q97.5")
	r.Title, r.Help = "Estimates", ""
	if len(earlier) == 0 {
		return r
	}
	medians := Summary(before, earlier, "median")
	r.Table = r.Table.Head(r.Len())
	r.Columns = append(r.Columns, Column{Label: "Before"})
	for i, row := range rows {
		was := Figure(math.NaN())
		at := slices.IndexFunc(earlier, func(v fitcore.VariableSummary) bool { return v.Name == row.Name })
		if at >= 0 {
			was = medians.at(at)[1]
		}
		r.Rows[i] = append(r.Rows[i], was)
	}
	return r
}

// Elpd is a fit's predictive accuracy with its error, marked if that is unreliable.
func Elpd(loo *workflow.Loo) Cell {
	return Join(Fixed(loo.ElpdLoo, 1), " ± ", Fixed(loo.SEElpdLoo, 1)).Marked(len(loo.Unreliable) > 0)
}

// Gain is how much better the named fit predicts than the other one of a comparison, and what to make of that.
func Gain(comparison *workflow.Comparison, name string) (gain Cell, reading string) {
	worse := comparison.Models[1]
	change, direction := worse.ElpdDiff, "worse"
	if worse.Name != name {
		change, direction = -change, "better"
	}
	gain = Join(Fixed(change, 1), " ± ", Fixed(worse.SEDiff, 1))
	if change > 0 {
		gain.Text = "+" + gain.Text
	}
	switch {
	case -worse.ElpdDiff < workflow.TieElpd:
		return gain, "It predicts as well as before."
	case !(-worse.ElpdDiff > 2*worse.SEDiff):
		return gain, fmt.Sprintf("It may predict %s than before, but the change is within two standard errors.", direction)
	}
	return gain, fmt.Sprintf("It predicts %s than before.", direction)
}

// ReviewWord is a review in a word or two: its likeliest misfit, if it has one.
func ReviewWord(review *workflow.Review) string {
	if len(review.Findings) == 0 {
		return "no misfit found"
	}
	return misfitNames[review.Findings[0].Kind]
}

// Family is that of a formula fit, with its link if the user chose one.
func Family(d fitcore.Details) string {
	if d.Formula == nil {
		return ""
	}
	return strings.TrimSuffix(cmp.Or(d.Formula.Family, regress.Families[0].Name)+", "+d.Formula.Link, ", ")
}

// Models describes the fits of a comparison. rows counts the observations of each, or is 0 where that is not known.
func Models(runs []Run, rows []int) Table {
	t := Labelled("The models", "Fit", "Model", "Family", "Rows", "Sampler")
	for i, run := range runs {
		model, count, verdict := run.Title, Figure(math.NaN()), Text(run.Status)
		if run.Formula != nil && len(run.Formula.Priors) > 0 {
			model += "; priors: " + strings.Join(run.Formula.Priors, "; ")
		}
		if rows[i] > 0 {
			count = Int(rows[i])
		}
		if run.Diagnosis != nil {
			verdict = Text(VerdictWord(run.Diagnosis.Verdict)).Marked(run.Diagnosis.Verdict != fitcore.VerdictOK)
		}
		t.Add(Name(run.Name), Text(model), Text(Family(run.Details)), count, verdict)
	}
	return t
}
