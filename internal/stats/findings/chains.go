package findings

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// mostInspected bounds how many of the worst variables have their chains looked
// at one by one.
const mostInspected = 100

// fewInspected is how many variables are looked at although their R-hat is sound.
const fewInspected = 10

// symptom collects the variables that misbehave in one way, with an account of
// the worst.
type symptom struct {
	variables []string
	account   string
}

func (s *symptom) note(name, account string) bool {
	if account != "" {
		s.variables, s.account = append(s.variables, name), cmp.Or(s.account, account)
	}
	return account != ""
}

func (s *symptom) message() string {
	if len(s.variables) == 1 {
		return s.account
	}
	return s.account + " The same goes for " + listed(s.variables[1:]) + "."
}

// runaway reports whether a parameter's chains end further apart than any model
// is likely to mean, as they do where the posterior is flat.
// A scale may also roam up to the largest number, and then its chains can agree.
func (x *examination) runaway(v measured) bool {
	const implausibleSD = 1e8
	apart := x.troubled[v.Name] && v.Rhat >= 1.1 && v.SD >= max(implausibleSD, math.Abs(v.Mean)/2)
	roaming := v.Q2_5 > 0 && v.Q97_5 > 1e100*max(v.Q2_5, 1)
	return v.Block == draws.Parameter && (apart || roaming)
}

func (x *examination) checkRunaways() bool {
	runaways := slices.DeleteFunc(slices.Clone(x.checked), func(v measured) bool { return !x.runaway(v) })
	if len(runaways) == 0 {
		return false
	}
	slices.SortStableFunc(runaways, func(a, b measured) int { return cmp.Compare(b.SD, a.SD) })
	worst := runaways[0]
	f := Finding{
		Kind: Improper, Severity: Failed, Title: "The posterior looks improper", Variables: names(runaways), Plot: plotOf("trace", names(runaways)),
		Message: fmt.Sprintf("Nothing holds %s in place: %s wanders from %.2g to %.2g.", listed(names(runaways)), worst.Name, worst.Q2_5, worst.Q97_5),
		Remedy:  "Give each a proper prior, and check that it enters the likelihood in a way that no other parameter can undo.",
	}
	x.pointAtDeclaration(&f, worst.Base)
	x.add(f)
	return true
}

// checkChains looks for the reason why chains disagree.
func (x *examination) checkChains(disagreeing []measured) {
	var stuck, modes, drift symptom
	for _, v := range disagreeing[:min(len(disagreeing), mostInspected)] {
		chains := x.draws(v.Variable)
		if chains == nil || stuck.note(v.Name, stuckAccount(v, chains)) || modes.note(v.Name, modesAccount(v, chains)) {
			continue
		}
		drift.note(v.Name, driftAccount(v, chains))
	}
	// A chain that sticks near the middle of the posterior hardly raises R-hat. It sticks in every variable, so a few tell.
	for _, v := range x.checked[:min(len(x.checked), fewInspected)] {
		if !slices.Contains(stuck.variables, v.Name) {
			stuck.note(v.Name, loneRunAccount(x.draws(v.Variable), v))
		}
	}
	if stuck.variables != nil {
		x.addStuck(stuck.variables, stuck.message())
	}
	// The other chains stand apart from a stuck one in any case.
	if modes.variables != nil && stuck.variables == nil {
		x.add(Finding{
			Kind: Modes, Severity: Failed, Title: "The chains sit in separate modes", Variables: modes.variables,
			Message: modes.message() + " Each chain mixes where it is, but none crosses over, so the modes' shares are unknown.",
			Remedy:  mirroredModes,
			Plot:    plotOf("trace", modes.variables),
		})
	}
	if drift.variables != nil {
		x.add(Finding{
			Kind: Drift, Severity: Failed, Title: "A chain is still drifting", Variables: drift.variables, Message: drift.message(),
			Remedy: "Run a longer warm-up. If the drift goes on, the posterior may be improper: give these variables proper priors.",
			Plot:   plotOf("trace", drift.variables), Rerun: &Rerun{Warmup: max(3*x.Settings.Warmup, 1000)},
		})
	}
}

func (x *examination) addStuck(variables []string, message string) {
	x.add(Finding{
		Kind: Stuck, Severity: Failed, Title: "A chain is stuck", Variables: variables, Message: message,
		Remedy: "Take smaller steps with a higher adapt_delta and a longer warm-up. If a chain sticks again, " +
			"reparameterise the model where it does, or rule that region out with a firmer prior.",
		Plot: plotOf("trace", variables), Rerun: &Rerun{AdaptDelta: x.higherAdaptDelta(), Warmup: max(2*x.Settings.Warmup, 1000)},
	})
}

// checkFrozen is for a run in which nothing varies. That is as it should be only
// if no Hamiltonian sampler was at work.
func (x *examination) checkFrozen() {
	parameters := slices.DeleteFunc(slices.Clone(x.Variables), func(v draws.Variable) bool { return v.Block != draws.Parameter })
	steps := x.column(draws.Leapfrogs)
	if len(parameters) > 0 && len(steps) > 0 && slices.Max(steps[0]) > 0 {
		x.addStuck(draws.Names(parameters), "No parameter ever moves from where it started.")
	}
}

// stuckAccount tells of a chain that holds one value for a quarter of its
// length, or moves a thousandth as far as another.
func stuckAccount(v measured, chains [][]float64) string {
	moves, whole := make([]float64, len(chains)), true
	for c, chain := range chains {
		moves[c] = stat.StdDev(chain, nil)
		whole = whole && !slices.ContainsFunc(chain, func(x float64) bool { return x != math.Trunc(x) })
	}
	if v.Integer || whole && !math.IsInf(v.Rhat, 1) {
		return "" // counts may well repeat
	}
	typical := slices.Sorted(slices.Values(moves))[len(moves)/2]
	for c, chain := range chains {
		account, _ := runAccount(v, c, chain)
		if account != "" {
			return account
		}
		if moves[c] < typical/1000 && !mixes(chain) {
			return fmt.Sprintf("In chain %d, %s barely moves from %.4g.", c+1, v.Name, chain[0])
		}
	}
	return ""
}

// runAccount tells of a value that chain c holds for a quarter of its length.
func runAccount(v measured, c int, chain []float64) (account string, value float64) {
	start, length := longestRun(chain)
	if 4*length < len(chain) || length < shortestChain {
		return "", 0
	}
	return fmt.Sprintf("In chain %d, %s stays at %.4g for %d draws in a row, from draw %d.", c+1, v.Name, chain[start], length, start+1), chain[start]
}

// loneRunAccount tells of such a value if it is no whole number and no other
// chain has it, so that it is not a point mass of the posterior.
func loneRunAccount(chains [][]float64, v measured) string {
	for c, chain := range chains {
		account, value := runAccount(v, c, chain)
		others := slices.Delete(slices.Clone(chains), c, c+1)
		if account != "" && value != math.Trunc(value) && !slices.ContainsFunc(others, func(other []float64) bool { return slices.Contains(other, value) }) {
			return account
		}
	}
	return ""
}

// spreadAccount tells of a chain that mixes, but twice or half as widely as any other.
func spreadAccount(v measured, chains [][]float64) string {
	widths := make([]float64, len(chains))
	for c := range chains {
		sorted := diag.Sorted(chains[c : c+1])
		widths[c] = special.Quantile(sorted, 0.9) - special.Quantile(sorted, 0.1)
	}
	for c, width := range widths {
		others := slices.Delete(slices.Clone(widths), c, c+1)
		if len(others) > 0 && slices.Min(widths) > 0 && (width > 2*slices.Max(others) || 2*width < slices.Min(others)) && mixes(chains[c]) {
			return fmt.Sprintf("In chain %d, %s spreads %.2g times as widely as in the others.", c+1, v.Name, width/stat.Mean(others, nil))
		}
	}
	return ""
}

func longestRun(chain []float64) (start, length int) {
	from := 0
	for i, v := range chain {
		if v != chain[from] {
			from = i
		}
		if i+1-from > length {
			start, length = from, i+1-from
		}
	}
	return start, length
}

// mixes reports whether a chain, taken alone, looks stationary.
func mixes(chain []float64) bool { return diag.Summarize([][]float64{chain}).Rhat < RhatHopeless }

// modesAccount tells of chains that each mix, in ranges that do not overlap.
func modesAccount(v measured, chains [][]float64) string {
	type cluster struct {
		low, centre, high float64
		chains            []int
	}
	var ranges []cluster
	for c, chain := range chains {
		sorted := diag.Sorted(chains[c : c+1])
		if mixes(chain) {
			ranges = append(ranges, cluster{special.Quantile(sorted, 0.05), special.Quantile(sorted, 0.5), special.Quantile(sorted, 0.95), []int{c}})
		}
	}
	slices.SortFunc(ranges, func(a, b cluster) int { return cmp.Compare(a.low, b.low) })
	var clusters []cluster
	for _, r := range ranges {
		last := len(clusters) - 1
		if last >= 0 && r.low <= clusters[last].high {
			clusters[last].high, clusters[last].chains = max(clusters[last].high, r.high), append(clusters[last].chains, r.chains...)
		} else {
			clusters = append(clusters, r)
		}
	}
	// Among chains that crawl, one or two may happen to stand still.
	if len(clusters) < 2 || 4*len(ranges) < 3*len(chains) {
		return ""
	}
	places := make([]string, len(clusters))
	for i, c := range clusters {
		slices.Sort(c.chains)
		places[i] = fmt.Sprintf("near %.3g in %s", c.centre, chainsNamed(c.chains))
	}
	return fmt.Sprintf("%s is %s.", v.Name, strings.Join(places, ", and "))
}

// driftAccount tells of a chain whose ranks follow the iteration more closely
// than slow mixing alone tends to make them.
func driftAccount(v measured, chains [][]float64) string {
	if v.Rhat <= RhatHopeless {
		return ""
	}
	for c, chain := range chains {
		iterations := make([]float64, len(chain))
		for i := range iterations {
			iterations[i] = float64(i)
		}
		fifth := len(chain) / 5
		if fifth >= shortestChain && math.Abs(stat.Correlation(iterations, diag.Ranks(chains[c : c+1])[0], nil)) > 0.6 {
			return fmt.Sprintf("In chain %d, %s moves from about %.3g at the start to about %.3g at the end.",
				c+1, v.Name, stat.Mean(chain[:fifth], nil), stat.Mean(chain[len(chain)-fifth:], nil))
		}
	}
	return ""
}
