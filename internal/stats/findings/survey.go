package findings

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/stats/draws"
)

const (
	// From graveShare of the posterior on, peaks that the chains miss fail a fit.
	graveShare = 0.1
	// mostSets bounds the sets of unidentified parameters that get a finding each.
	mostSets = 4

	mirroredModes = "If the modes mirror each other (swapped labels, flipped signs), rule out all but one with an ordered type or a bound. " +
		"Otherwise use priors that exclude the implausible ones."
)

// Survey is what a look at the log density around a run's draws has found.
type Survey struct {
	// Flat holds sets of parameters that can change together and leave the likelihood as it is.
	Flat   [][]string `json:"flat,omitempty"`
	Missed *Missed    `json:"missed,omitempty"`
}

// Missed tells of Count peaks that no chain visits, which hold Share of the posterior.
type Missed struct {
	Count int     `json:"count"`
	Share float64 `json:"share"`
	// At holds the parameters at the heaviest.
	At map[string]draws.Number `json:"at"`
}

// checkMissed reports the peaks that no chain visits, unless the chains already sit in several.
func (x *examination) checkMissed() {
	missed := x.Survey.Missed
	if missed == nil || x.found(Modes, Stuck, Improper) {
		return
	}
	distance := func(v measured) float64 {
		if value, ok := missed.At[v.Name]; ok {
			return math.Abs(float64(value)-v.Median) / (v.Q97_5 - v.Q2_5)
		}
		return 0
	}
	apart := slices.DeleteFunc(slices.Clone(x.checked), func(v measured) bool { return !(distance(v) > 0) })
	slices.SortStableFunc(apart, func(a, b measured) int { return cmp.Compare(distance(b), distance(a)) })
	near := slices.IndexFunc(apart, func(v measured) bool { return distance(v) < 0.75 })
	if near >= 0 {
		apart = apart[:max(near, 1)]
	}
	f := Finding{
		Kind: Modes, Severity: Warning, Title: "The chains miss a mode", Variables: names(apart), Plot: plotOf("trace", names(apart)),
		Message: fmt.Sprintf("The posterior has %s that no chain visits, with about %.0f%% of its mass.", counted(missed.Count, "peak"), 100*missed.Share),
		Remedy:  mirroredModes + " To see a mode, fit again with initial values there.",
	}
	if len(apart) > 0 {
		v := apart[0]
		f.Message += fmt.Sprintf(" At the heaviest %s is %.3g, while 95%% of its draws lie between %.3g and %.3g.", v.Name, float64(missed.At[v.Name]), v.Q2_5, v.Q97_5)
	}
	if missed.Share >= graveShare {
		f.Severity = Failed
	}
	x.add(f)
}

// checkFlat reports each set of parameters that the likelihood cannot tell apart.
func (x *examination) checkFlat() {
	sets := x.Survey.Flat
	for i, set := range sets[:min(len(sets), mostSets)] {
		f := flatFinding(set)
		if i == mostSets-1 && len(sets) > mostSets {
			f.Variables = slices.Concat(sets[i:]...)
			f.Message += " The same goes for " + counted(len(sets)-mostSets, "more set") + " of parameters."
		}
		x.addUnidentified(f)
	}
}

func flatFinding(set []string) Finding {
	return Finding{
		Title: "The data cannot tell " + listed(set) + " apart", Variables: set,
		Message: "The likelihood stays the same when " + listed(set) + " change together, so the data determine only a combination of them.",
		Remedy:  "Fix or drop one of them, or make the combination a parameter. For a group of effects, use sum_to_zero_vector. Or report only the combination.",
	}
}

// addUnidentified completes a finding that has its title, variables, message and remedy.
func (x *examination) addUnidentified(f Finding) {
	f.Kind, f.Severity, f.Plot = Unidentified, Warning, Plot{Kind: "pairs", Variables: f.Variables[:min(len(f.Variables), 3)]}
	f.Message += " What the fit says of " + listed(f.Variables) + " one by one comes from their priors, or from chance if they have none."
	if slices.ContainsFunc(x.checked, func(v measured) bool { return v.Rhat > RhatHopeless && slices.Contains(f.Variables, v.Name) }) {
		f.Severity = Failed
	}
	x.add(f)
}
