package present

import (
	"fmt"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
)

// Robustness has one number under each choice.
func Robustness(robustness *workflow.Robustness) Result {
	mean, median := "", "Median" // as in the figure
	if robustness.Probability {
		mean, median = "Probability", ""
	}
	r := Result{
		Table: NewTable("Robustness of "+robustness.Number, "choice", "Choice", "mean", mean, "sd", "", "median", median, "q2.5", "2.5%", "q97.5", "97.5%",
			"verdict", "Draws", "change", "What changes"),
		Verdict: robustness.Verdict, Headline: robustness.Headline, Notes: robustness.Notes,
		Help: fmt.Sprintf("A choice changes the conclusion if the estimate leaves the first 95%% interval, or if the interval clearly moves onto or off %v.", robustness.Against),
	}
	scale := robustness.Rows[0].SD
	for _, row := range robustness.Rows {
		lower, upper := AtScale(row.Q2_5, scale), AtScale(row.Q97_5, scale)
		if robustness.Probability {
			lower, upper, r.Help = Text(""), Text(""), "The probability is that of the condition."
		}
		changes := row.Change != "" && row.Counts()
		r.Add(Text(row.Choice), AtScale(row.Mean, scale).Marked(changes), AtScale(row.SD, scale), AtScale(row.Median, scale).Marked(changes), lower, upper,
			Text(string(row.Verdict)).Marked(row.Verdict != fitcore.VerdictOK), Text(row.Change).Marked(row.Counts()))
	}
	return r
}
