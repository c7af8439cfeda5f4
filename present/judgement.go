package present

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/stats/findings"
	"github.com/mixwell/mixwell/internal/stats/review"
)

// Judgement is a verdict, such as that on a fit's draws or on its model, with the findings behind it.
type Judgement struct {
	Question         string
	Verdict          fitcore.Verdict
	Headline, Detail string
	Findings         []fitcore.Finding
	Notes            []string
}

// ReviewQuestion is what a review answers.
const ReviewQuestion = "Does the model suit the data?"

// Diagnosis gives the verdict on the draws.
func Diagnosis(d *fitcore.Diagnosis) Judgement {
	return Judgement{"Can I trust this?", d.Verdict, d.Headline, d.Detail, d.Findings, d.Notes}
}

// Review gives the verdict on the model. Without a finding, it says what was looked for.
func Review(r *workflow.Review) Judgement {
	j := Judgement{Question: ReviewQuestion, Verdict: r.Verdict, Headline: r.Headline, Detail: r.Detail, Notes: r.Notes}
	for _, m := range r.Findings {
		j.Findings = append(j.Findings, fitcore.Finding{Kind: m.Kind, Severity: m.Severity, Title: m.Title, Variables: m.Variables, Message: m.Message, Remedy: m.Remedy})
	}
	if j.Findings == nil && len(r.Checked) > 0 {
		sought := lists.Map(r.Checked, func(kind findings.Kind) string { return misfitNames[kind] })
		j.Detail += " It was checked for " + english.OxfordWordSeries(sought, "and") + "."
	}
	return j
}

// Table has a row for each finding, for a script.
func (j Judgement) Table() Table {
	t := Keyed("kind", "severity", "variables", "message", "remedy", "line").Table
	for _, f := range j.Findings {
		t.Add(append(Texts(string(f.Kind), string(f.Severity), strings.Join(f.Variables, " "), f.Message, f.Remedy), Int(f.Line))...)
	}
	return t
}

// Lines lays the judgement out for a terminal. hints holds a last line for some findings, by their position.
func (j Judgement) Lines(hints map[int]string) []string {
	var r Result
	r.Say("%s: %s %s", j.Verdict, j.Headline, j.Detail)
	for i, f := range j.Findings {
		r.Say("\n%d. %s (%s)\n   %s\n   Remedy: %s", i+1, f.Title, f.Kind, f.Message, f.Remedy)
		if f.Line > 0 {
			r.Say("   Line %d: %s", f.Line, f.Code)
		}
		if f.Rewrite != "" {
			r.Say("     %s", strings.ReplaceAll(f.Rewrite, "\n", "\n     "))
		}
		if hints[i] != "" {
			r.Say("   %s", hints[i])
		}
	}
	for _, note := range j.Notes {
		r.Say("\nNote: %s", note)
	}
	return r.Reading
}

// NoRemedy is said where no change helped.
const NoRemedy = "No change that mixwell can make by itself predicts better."

var misfitNames = map[findings.Kind]string{
	review.Tails: "heavy tails", review.Skew: "skew", review.Spread: "a changing spread", review.Shape: "a missed curve",
	review.Dependence: "dependence", review.Groups: "groups left out", review.Dispersion: "overdispersion", review.Zeros: "excess zeros",
	review.Influence: "observations that decide the result", review.Prior: "priors that fight the data",
}

// RemedyGain says what a remedy gained when it was fitted.
func RemedyGain(remedy workflow.Remedy) string {
	if remedy.Repeated {
		return "The same change as above, to " + remedy.Label + ", serves here too."
	}
	text := fmt.Sprintf("It was fitted, and gains %s ± %s in elpd.", Fixed(remedy.ElpdDiff, 1).Shown(), Fixed(remedy.SEDiff, 1).Shown())
	if remedy.Verdict != fitcore.VerdictOK {
		text += " Its draws come with a warning."
	}
	return text
}
