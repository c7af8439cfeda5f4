package present

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/stats/findings"
	"github.com/mixwell/mixwell/internal/stats/review"
)

// Review gives the verdict on a model, with a sentence for each finding.
func Review(found *workflow.Review) Result {
	r := Result{Verdict: found.Verdict, Headline: found.Headline, Notes: found.Notes, Help: ReviewScope(found)}
	for _, f := range found.Findings {
		r.Say("%s. %s %s", f.Title, f.Message, f.Remedy)
	}
	if len(found.Findings) == 0 {
		r.Say("%s %s", found.Detail, r.Help)
	}
	return r
}

var misfitNames = []struct {
	kind findings.Kind
	name string
}{
	{review.Tails, "heavy tails"}, {review.Skew, "skew"}, {review.Spread, "a changing spread"}, {review.Shape, "a missed curve"},
	{review.Dependence, "dependence"}, {review.Groups, "groups left out"}, {review.Dispersion, "overdispersion"}, {review.Zeros, "excess zeros"},
	{review.Influence, "observations that decide the result"}, {review.Prior, "priors that fight the data"},
}

// ReviewScope says what a review looked for.
func ReviewScope(found *workflow.Review) string {
	var names []string
	for _, misfit := range misfitNames {
		if slices.Contains(found.Checked, misfit.kind) {
			names = append(names, misfit.name)
		}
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
