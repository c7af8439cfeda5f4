package present

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
)

// Review gives the verdict on a model, with a sentence for each finding.
func Review(review *workflow.Review) Result {
	r := Result{Verdict: review.Verdict, Headline: review.Headline, Notes: review.Notes, Help: ReviewScope(review)}
	for _, f := range review.Findings {
		r.Say("%s. %s %s", f.Title, f.Message, f.Remedy)
	}
	if len(review.Findings) == 0 {
		r.Say("%s %s", review.Detail, r.Help)
	}
	return r
}

var misfitNames = map[string]string{
	"tails": "heavy tails", "skew": "skew", "spread": "a changing spread", "shape": "a missed curve", "dependence": "dependence",
	"groups": "groups left out", "dispersion": "overdispersion", "zeros": "excess zeros",
	"influence": "observations that decide the result", "prior": "priors that fight the data",
}

// ReviewScope says what a review looked for.
func ReviewScope(review *workflow.Review) string {
	names := make([]string, len(review.Checked))
	for i, kind := range review.Checked {
		names[i] = misfitNames[string(kind)]
	}
	return "It was checked for " + english.OxfordWordSeries(names, "and") + "."
}

// Capitalized begins a label with a capital.
func Capitalized(label string) string { return strings.ToUpper(label[:1]) + label[1:] }

// RemedyGain says what a remedy gained when it was fitted.
func RemedyGain(remedy workflow.Remedy) string {
	text := fmt.Sprintf("It was fitted, and gains %s ± %s in elpd.", Fixed(remedy.ElpdDiff, 1).Shown(), Fixed(remedy.SEDiff, 1).Shown())
	if remedy.Verdict != fitcore.VerdictOK {
		text += " Its draws come with a warning."
	}
	return text
}
