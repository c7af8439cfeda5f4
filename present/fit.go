package present

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/stats/findings"
)

// Extent says how many draws a fit has.
func Extent(fit *fitcore.Fit) string {
	if fit.Settings.Algorithm.Approximate() {
		return fmt.Sprintf("%s by %s", Count(fit.Chains()*fit.Length(), "draw"), fit.Settings.Algorithm)
	}
	return Count(fit.Chains(), "chain") + " of " + Count(fit.Length(), "draw")
}

// VerdictWord is a diagnosis in a word or two.
func VerdictWord(v fitcore.Verdict) string {
	return map[fitcore.Verdict]string{fitcore.VerdictOK: "converged", fitcore.VerdictWarning: "use with care", fitcore.VerdictFailed: "do not trust"}[v]
}

// Settings lists those that a fit has. An imported one may state only some.
func Settings(s fitcore.Settings) (facts []Fact) {
	if s.Algorithm != "" {
		facts = []Fact{{"Algorithm", Text(s.Algorithm)}, {"Seed", Text(fmt.Sprint(s.Seed))}}
	}
	if s.Plain && facts != nil {
		facts[0].Text += ", plain"
	}
	if s.Algorithm.Approximate() {
		return facts
	}
	return append(facts, slices.DeleteFunc([]Fact{
		{"Chains", Int(s.Chains)}, {"Warm-up", Int(s.Warmup)}, {"Draws per chain", Int(s.Draws)}, {"Thinning", Int(s.Thin)},
		{"adapt_delta", Figure(s.AdaptDelta)}, {"Largest tree depth", Int(s.MaxDepth)},
	}, func(f Fact) bool { return f.value == 0 })...)
}

// ess is rounded down, so that one just under the limit does not seem to meet it.
func ess(n fitcore.Number) Cell {
	c := Fixed(math.Floor(float64(n)), 0)
	c.value = float64(n)
	return c
}

// measures has the worst diagnostics as its one row.
func measures(d *fitcore.Diagnosis) Table {
	m := d.Measures
	found := func(kind findings.Kind) bool {
		return slices.ContainsFunc(d.Findings, func(f fitcore.Finding) bool { return f.Kind == kind })
	}
	t := NewTable("", "rhat", "Largest R-hat", "ess_bulk", "Least bulk ESS", "ess_tail", "Least tail ESS",
		"divergences", "Divergences", "treedepth_hits", "At the depth limit", "ebfmi", "Least E-BFMI")
	t.Add(Fixed(m.Rhat, 3).Marked(found(findings.Rhat)),
		ess(m.ESSBulk).Marked(found(findings.ESS) && m.ESSBulk <= m.ESSTail), ess(m.ESSTail).Marked(found(findings.ESS) && m.ESSTail <= m.ESSBulk),
		Fixed(m.Divergences, 0).Marked(m.Divergences > 0), Fixed(m.TreeDepthHits, 0).Marked(found(findings.TreeDepth)), Fixed(m.EBFMI, 2).Marked(found(findings.Energy)))
	return t
}

// Measures lists the worst diagnostics, but for those that the fit's algorithm does not have.
func Measures(d *fitcore.Diagnosis) []Fact {
	return slices.DeleteFunc(measures(d).Facts(), func(f Fact) bool { return f.Text == "" || d.Measures.Variables == 0 })
}

// Run is a fit with its diagnosis.
type Run struct {
	fitcore.Info
	Diagnosis *fitcore.Diagnosis
}

// Runs has a row of measures for each run.
func Runs(runs ...Run) Result {
	r := Keyed("name", "verdict")
	r.Columns = append(r.Columns, measures(runs[0].Diagnosis).Columns...)
	for _, run := range runs {
		r.Add(append([]Cell{Name(run.Name), Text(run.Diagnosis.Verdict)}, measures(run.Diagnosis).Rows[0]...)...)
	}
	return r
}

// BeforeAndAfter sets a rerun beside the fit that it repeats, with the settings that changed.
func BeforeAndAfter(before, after Run) Table {
	t := Labelled("Before and after", "Measure", "Before: "+before.Name, "After: "+after.Name)
	t.Add(Texts("Verdict", VerdictWord(before.Diagnosis.Verdict), VerdictWord(after.Diagnosis.Verdict))...)
	pair := func(was, is []Fact, onlyChanged bool) {
		for _, a := range was {
			for _, b := range is {
				if a.Label == b.Label && (a.Text != b.Text || !onlyChanged) {
					a.kind, b.kind = phrase, phrase // different measures share no decimal point
					t.Add(Text(a.Label), a.Cell, b.Cell)
				}
			}
		}
	}
	pair(Settings(before.Settings), Settings(after.Settings), true)
	pair(Measures(before.Diagnosis), Measures(after.Diagnosis), false)
	t.Add(Texts("Time", Seconds(before.Seconds), Seconds(after.Seconds))...)
	return t
}

// Chains describes the sampler in each of a fit's chains.
func Chains(fit *fitcore.Fit, chains []workflow.ChainSampler) Table {
	t := Labelled("The sampler in each chain", "Chain", "Divergences", "Deepest tree", "Mean leapfrogs", "Mean acceptance", "Step size", "E-BFMI")
	for i, c := range chains {
		t.Add(Int(fit.ChainIDs()[i]+1), Fixed(c.Divergences, 0).Marked(c.Divergences > 0), Fixed(c.DeepestTree, 0), Fixed(c.Leapfrogs, 1),
			Fixed(c.Acceptance, 3), AtScale(c.StepSize, c.StepSize), Fixed(c.EBFMI, 2).Marked(c.EBFMI < findings.EnergyLimit(fit.Mirrored)))
	}
	return t
}

// Rejections counts the proposals at which a program could not be evaluated.
func Rejections(rejections []fitcore.Rejection) Table {
	t := Labelled("Rejected proposals", "Place", "Cause", "In warm-up", "In sampling")
	for _, r := range rejections {
		t.Add(Text(r.Place), Text(r.Cause), Int(r.InWarmup), Int(r.Count-r.InWarmup))
	}
	return t
}

// Remarks returns what a run printed, assumed, warned of and rejected, as lines for a terminal.
func Remarks(d fitcore.Details) (lines []string) {
	const mostPriors = 30
	if d.Output != "" {
		lines = append(lines, strings.TrimSuffix(d.Output, "\n"))
	}
	for i, p := range d.Priors {
		if i == mostPriors && len(d.Priors) > mostPriors+1 {
			lines = append(lines, fmt.Sprintf("prior: and %d more, which `mixwell regression` lists", len(d.Priors)-i))
			break
		}
		lines = append(lines, fmt.Sprintf("prior: %s ~ %s", p.Name, p.Prior))
	}
	lines = append(lines, Result{Warnings: d.Warnings, Notes: d.Notes}.Remarks()...)
	if d.Recentred != nil {
		lines = append(lines, "note: "+Recentring(d))
	}
	for _, r := range d.NotableRejections() {
		what := fmt.Sprintf("%s rejected (%d in warm-up)", Count(r.Count, "proposal"), r.InWarmup)
		if r.Generated {
			what = "the generated quantities of " + Count(r.Count, "draw") + " are NaN"
		}
		if r.Detail != "" {
			r.Cause += "; once: " + r.Detail
		}
		lines = append(lines, strings.TrimPrefix(fmt.Sprintf("%s: %s: %s", r.Place, what, r.Cause), ": "))
	}
	return lines
}
