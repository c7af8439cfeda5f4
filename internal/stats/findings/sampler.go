package findings

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

const (
	// From this share on, divergences fail a fit and deep trees are a finding.
	notableShare = 0.01
	// Stan's defaults, assumed of runs that do not record theirs.
	defaultAdaptDelta, defaultMaxDepth = 0.8, 10
	shortestWarmup                     = 100
	// mostSeparated bounds the variables that are tested against the divergences.
	mostSeparated = 2000
)

// higherAdaptDelta returns the next target to try, or 0 if none is left.
func (x *examination) higherAdaptDelta() float64 {
	for _, next := range []float64{0.95, 0.99, 0.999} {
		if next > cmp.Or(x.Settings.AdaptDelta, defaultAdaptDelta)+0.005 {
			return next
		}
	}
	return 0
}

// tally counts the draws that pass a test and all draws, and lists the chains of the former.
func tally(chains [][]float64, test func(float64) bool) (count, total int, where []int) {
	for c, chain := range chains {
		before := count
		for _, v := range chain {
			if test(v) {
				count++
			}
		}
		total += len(chain)
		if count > before {
			where = append(where, c)
		}
	}
	return count, total, where
}

func (x *examination) checkDivergences() {
	divergent := x.column(draws.Divergent)
	count, total, where := tally(divergent, func(v float64) bool { return v > 0 })
	if total > 0 {
		x.report.Measures.Divergences = draws.Number(count)
	}
	if count == 0 {
		return
	}
	share := float64(count) / float64(total)
	f := Finding{
		Kind: Divergences, Severity: Warning, Title: counted(count, "divergent transition"), Plot: Plot{Kind: "parallel"},
		Message: fmt.Sprintf("%d of %d transitions (%s) diverged, in %s. The sampler could not follow part of the posterior, so estimates may be biased.",
			count, total, percent(share), chainsNamed(where)),
		Remedy: "Smaller steps have not helped: reparameterise the model, or give firmer priors where the divergences gather.",
	}
	if share >= notableShare {
		f.Severity = Failed
	}
	delta := x.higherAdaptDelta()
	if delta > 0 {
		f.Rerun = &Rerun{AdaptDelta: delta}
		f.Remedy = fmt.Sprintf("Take smaller steps, with adapt_delta %v. If divergences remain, reparameterise the model.", delta)
	}
	if s := x.Settings; s.Draws > 0 && s.Warmup < shortestWarmup {
		f.Rerun = &Rerun{Warmup: 1000}
		f.Remedy = fmt.Sprintf("Run 1000 iterations of warm-up: %d are too few to tune the sampler.", s.Warmup)
	}
	separators := x.separators(divergent)
	if len(separators) > 0 {
		for _, s := range separators {
			f.Variables = append(f.Variables, s.Name)
		}
		f.Message += " " + separators[0].account()
		f.Plot = x.scatterOf(separators[0].measured, f.Variables[1:])
	}
	if x.blameMissingBound(&f) {
		x.add(f)
		return
	}
	scale := x.blameFunnel(&f, f.Variables)
	if scale == nil && len(separators) > 0 && separators[0].isSmallScale() {
		scale = &separators[0].measured
	}
	if scale != nil && x.troubled[scale.Name] && cmp.Or(x.Settings.Warmup, shortestWarmup) >= shortestWarmup {
		x.failFunnel(&f, scale.Name)
	}
	x.add(f)
}

// failFunnel marks divergences or a slow energy that go with poor mixing of a scale. The chains then
// stick at the mouth of the funnel's neck, at any step size, and leave out the tail within it.
func (x *examination) failFunnel(f *Finding, scale string) {
	x.funnel, f.Severity = true, Failed
	f.Message += fmt.Sprintf(" Since %s also mixes poorly, its tail is biased, and so are the estimates that depend on it.", scale)
	if f.Line == 0 {
		f.Remedy = fmt.Sprintf("Reparameterise the model, so that no parameter's range shrinks with %s, or give it a prior that keeps away from 0. Smaller steps will not do.", scale)
	}
	if f.Rerun != nil && !f.Rerun.Recentre {
		f.Rerun = nil
	}
}

// separator is a variable whose divergent draws lie to one side.
type separator struct {
	measured
	// meanRank is that of the divergent draws, as a share of all draws; middle is
	// their median, and below the share of all draws under it.
	meanRank, middle, below float64
}

// isSmallScale reports whether the divergences gather where a positive parameter, which spans a wide range, is near 0.
func (s separator) isSmallScale() bool { return s.meanRank < 0.5 && s.Q2_5 > 0 && s.Q97_5 > 5*s.Q2_5 }

func (s separator) account() string {
	side, beyond, share := "low", "below", s.below
	if s.meanRank > 0.5 {
		side, beyond, share = "high", "above", 1-s.below
	}
	return fmt.Sprintf("They gather where %s is %s: half of them lie %s %.3g, against %.0f%% of all draws.", s.Name, side, beyond, s.middle, 100*share)
}

// separators runs a rank-sum test on each parameter and returns the clearest few.
// A run of divergences counts once, since a chain that is caught repeats itself.
func (x *examination) separators(divergent [][]float64) []separator {
	candidates := slices.DeleteFunc(slices.Clone(x.checked), func(v measured) bool { return v.Block == draws.Sampler })
	slices.SortStableFunc(candidates, func(a, b measured) int { return cmp.Compare(a.ess(), b.ess()) })
	candidates = candidates[:min(len(candidates), mostSeparated)]
	var found []separator
	for _, v := range candidates {
		chains := x.draws(v.Variable)
		var ranks []float64
		for c, chain := range diag.Ranks(chains) {
			for i, rank := range chain[:min(len(chain), len(divergent[c]))] {
				if divergent[c][i] > 0 && (i == 0 || divergent[c][i-1] == 0) {
					ranks = append(ranks, rank)
				}
			}
		}
		if ranks == nil {
			continue
		}
		sorted := diag.Sorted(chains)
		total, of := float64(len(sorted)), diag.Summarize([][]float64{ranks})
		s := separator{v, (of.Mean - 0.5) / total, sorted[int(of.Median)-1], of.Median / total}
		critical := -mathext.NormalQuantile(0.025/float64(len(candidates))) / math.Sqrt(12*float64(len(ranks)))
		if math.Abs(s.meanRank-0.5) > max(critical, 0.1) {
			found = append(found, s)
		}
	}
	// A parameter explains more than what is computed from it.
	strength := func(s separator) float64 {
		if s.Block == draws.Parameter {
			return math.Abs(s.meanRank-0.5) + 0.02
		}
		return math.Abs(s.meanRank - 0.5)
	}
	slices.SortStableFunc(found, func(a, b separator) int { return cmp.Compare(strength(b), strength(a)) })
	return found[:min(len(found), mostInProse)]
}

// scatterOf plots a variable against others, or against any other parameter.
func (x *examination) scatterOf(v measured, others []string) Plot {
	if len(others) == 0 {
		i := slices.IndexFunc(x.checked, func(o measured) bool { return o.Main() && o.Name != v.Name })
		if i < 0 {
			return Plot{Kind: "trace", Variables: []string{v.Name}}
		}
		others = []string{x.checked[i].Name}
	}
	plot := Plot{Kind: "pairs", Variables: append([]string{v.Name}, others...)}
	sorted := diag.Sorted(x.draws(v.Variable))
	if len(sorted) > 0 && sorted[0] > 0 && v.Q97_5 > 5*v.Q2_5 {
		plot.Log = []string{v.Name}
	}
	return plot
}

func (x *examination) checkEnergy() {
	var low []int
	measure, limit := &x.report.Measures.EBFMI, EnergyLimit(x.Mirrored)
	for c, energy := range x.column(draws.Energy) {
		fraction := diag.EBFMI(energy)
		*measure = worse(*measure, fraction, math.Min)
		if fraction < limit {
			low = append(low, c)
		}
	}
	if low == nil {
		return
	}
	f := Finding{
		Kind: Energy, Severity: Warning, Title: "The sampler explores energy too slowly", Plot: Plot{Kind: "energy"},
		Variables: x.followersOfEnergy(),
		Message: fmt.Sprintf("E-BFMI is under %v in %s, and as low as %.2f. The chains may never have reached the tails.",
			limit, chainsNamed(low), *measure),
		Remedy: "Reparameterise the model: this comes from a funnel or from heavy tails. Non-centre group effects, and give scales lighter-tailed priors.",
	}
	if f.Variables != nil {
		f.Message += " The energy moves with " + listed(f.Variables) + "."
	}
	scale := x.blameFunnel(&f, f.Variables)
	if scale != nil && scale.ESSBulk < ESSPerChain {
		x.failFunnel(&f, scale.Name)
	}
	x.add(f)
}

// followersOfEnergy returns the slowest parameters whose ranks follow the energy's.
func (x *examination) followersOfEnergy() []string {
	energy := slices.Concat(diag.Ranks(x.column(draws.Energy))...)
	candidates := slices.DeleteFunc(slices.Clone(x.checked), func(v measured) bool { return v.Block != draws.Parameter })
	slices.SortStableFunc(candidates, func(a, b measured) int { return cmp.Compare(a.ESSBulk, b.ESSBulk) })
	var followers []string
	for _, v := range candidates[:min(len(candidates), mostInspected)] {
		ranks := slices.Concat(diag.Ranks(x.draws(v.Variable))...)
		if len(ranks) == len(energy) && len(followers) < mostInProse && math.Abs(stat.Correlation(ranks, energy, nil)) > 0.5 {
			followers = append(followers, v.Name)
		}
	}
	return followers
}

func (x *examination) checkTreeDepth() {
	depths, limit := x.column(draws.TreeDepth), cmp.Or(x.Settings.MaxDepth, defaultMaxDepth)
	if deeper, _, _ := tally(depths, func(d float64) bool { return d > float64(limit) }); deeper > 0 {
		return // the limit was higher than assumed, and is unknown
	}
	count, total, where := tally(depths, func(d float64) bool { return d == float64(limit) })
	if total > 0 {
		x.report.Measures.TreeDepthHits = draws.Number(count)
	}
	if count == 0 {
		return
	}
	share := float64(count) / float64(total)
	account := fmt.Sprintf("%d of %d transitions (%s) reached the maximum tree depth of %d, in %s.", count, total, percent(share), limit, chainsNamed(where))
	if share < notableShare && !x.found(ESS, Rhat) {
		x.note("%s So few cost only time.", account)
		return
	}
	deeper, severity := max(limit+2, defaultMaxDepth), Warning
	if share > 0.5 && slices.ContainsFunc(x.report.Findings, func(f Finding) bool { return f.Kind == Rhat && f.Severity == Failed }) {
		severity = Failed
	}
	x.add(Finding{
		Kind: TreeDepth, Severity: severity, Title: "Trajectories are cut short", Plot: Plot{Kind: "treedepth"},
		Message: account + " That biases nothing, but makes the chains move slowly.",
		Remedy:  fmt.Sprintf("Raise max_depth to %d. Parameters on like scales and centred predictors make long trajectories needless.", deeper),
		Rerun:   &Rerun{MaxDepth: deeper},
	})
}
