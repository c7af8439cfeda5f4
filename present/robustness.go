package present

import (
	"fmt"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
)

// Robustness has one number under each choice.
func Robustness(robustness *workflow.Robustness) Result {
	r := Result{
		Table: NewTable("Robustness of "+robustness.Number, "choice", "Choice", "mean", "Mean", "sd", "", "q2.5", "2.5%", "q97.5", "97.5%",
			"verdict", "Draws", "change", "What changes"),
		Verdict: robustness.Verdict, Headline: robustness.Headline, Notes: robustness.Notes,
		Help: fmt.Sprintf("A choice changes the conclusion if the estimate leaves the first 95%% interval, or if the interval clearly moves onto or off %v.", robustness.Against),
	}
	scale := robustness.Rows[0].SD
	for _, row := range robustness.Rows {
		lower, upper := AtScale(row.Q2_5, scale), AtScale(row.Q97_5, scale)
		if robustness.Probability {
			lower, upper, r.Help = Text(""), Text(""), "The mean is the probability that the condition holds."
		}
		r.Add(Text(row.Choice), AtScale(row.Mean, scale).Marked(row.Change != "" && row.Counts()), AtScale(row.SD, scale), lower, upper,
			Text(string(row.Verdict)).Marked(row.Verdict != fitcore.VerdictOK), Text(row.Change).Marked(row.Counts()))
	}
	return r
}
