package findings

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

const (
	shortestChain = 12 // that has an ESS
	// falseAlarms is the share of healthy fits in which some R-hat may be flagged.
	falseAlarms = 0.005
)

func (v measured) ess() float64 {
	if math.IsNaN(v.ESSTail) {
		return v.ESSBulk
	}
	return min(v.ESSBulk, v.ESSTail)
}

func (x *examination) checkMixing() {
	if x.chains == 1 {
		x.note("There is one chain, so R-hat compares only its two halves. Run four to find out whether other starts end elsewhere.")
	}
	if x.length < shortestChain {
		x.add(Finding{
			Kind: ESS, Severity: Failed, Title: "Too few draws to judge",
			Message: fmt.Sprintf("With %s in a chain, the effective sample size cannot be estimated.", counted(x.length, "draw")),
			Remedy:  "Keep 1000 draws per chain.", Rerun: x.thousandDraws(),
		})
		return
	}
	if len(x.checked) == 0 {
		x.checkFrozen()
		return
	}
	scarce := x.scarce()
	for _, v := range scarce {
		x.troubled[v.Name] = true
	}
	disagreeing := x.disagreeing()
	for _, v := range disagreeing {
		x.troubled[v.Name] = true
	}
	if !x.checkRunaways() {
		x.checkChains(disagreeing)
	}
	x.reportRhat(disagreeing)
	x.reportESS(scarce)
}

// checkCount stands in for checkMixing where each draw is an effective one.
func (x *examination) checkCount() {
	total := x.chains * x.length
	if total < ESSPerChain && len(x.checked) > 0 {
		x.add(Finding{
			Kind: ESS, Severity: Warning, Title: "Too few draws",
			Message: fmt.Sprintf("The draws are independent, but with %s means and intervals are imprecise.", counted(total, "draw")),
			Remedy:  "Keep 1000 draws per chain.", Rerun: x.thousandDraws(),
		})
	}
}

// thousandDraws asks for as many iterations as leave 1000 draws after thinning.
func (x *examination) thousandDraws() *Rerun {
	return &Rerun{Draws: 1000 * max(x.iterations()/max(x.length, 1), 1)}
}

// scarce returns the variables with too low an ESS, lowest first.
//
// An ESS is itself an estimate, and the lowest of thousands falls well short of
// its true value. So a few are excused if they lie no further below the typical
// one than chance puts the lowest of so many.
func (x *examination) scarce() []measured {
	known := slices.DeleteFunc(slices.Clone(x.checked), func(v measured) bool { return math.IsNaN(v.ess()) })
	slices.SortStableFunc(known, func(a, b measured) int { return cmp.Compare(a.ess(), b.ess()) })
	low, _ := slices.BinarySearchFunc(known, float64(ESSPerChain*x.chains), func(v measured, limit float64) int {
		return cmp.Compare(v.ess(), limit)
	})
	if low == 0 {
		return nil
	}
	byChance := known[len(known)/2].ess() / (1 + 0.5*math.Log(float64(len(known))))
	if 50*low <= len(known) && known[0].ess() >= max(byChance, float64(ESSPerChain*x.chains)/2) {
		x.note("The ESS is under %d per chain for %d of %d variables, which chance explains among so many.", ESSPerChain, low, len(known))
		return nil
	}
	return logDensityLast(known[:low])
}

// disagreeing returns the variables whose R-hat is above the limit, highest
// first, except where the ESS is sound and chance explains the excess.
func (x *examination) disagreeing() []measured {
	var high []measured
	excused := 0
	for _, v := range x.checked {
		switch {
		case !(v.Rhat > RhatLimit):
		case x.troubled[v.Name] || x.beyondChance(v):
			high = append(high, v)
		default:
			excused++
		}
	}
	if excused > 0 && len(high) == 0 {
		x.note("R-hat is above %v for %d of %d variables, but by no more than chance explains at their ESS.", RhatLimit, excused, len(x.checked))
	}
	slices.SortStableFunc(high, func(a, b measured) int { return cmp.Compare(b.Rhat, a.Rhat) })
	return logDensityLast(high)
}

// logDensityLast lets a finding speak of a parameter, which is what can be changed.
func logDensityLast(variables []measured) []measured {
	i := slices.IndexFunc(variables, func(v measured) bool { return v.Block == draws.Sampler })
	if i >= 0 {
		return slices.Concat(variables[:i], variables[i+1:], variables[i:i+1])
	}
	return variables
}

func (x *examination) beyondChance(v measured) bool {
	return v.Rhat > 2 || diag.RhatChance(x.draws(v.Variable)) < falseAlarms/float64(len(x.checked))
}

// needsNewModel reports whether a cause is known that more draws would not cure.
func (x *examination) needsNewModel() bool { return x.found(Improper, Modes, Stuck) }

func (x *examination) reportRhat(high []measured) {
	if len(high) == 0 {
		return
	}
	worst, whose := high[0], ""
	if len(high) > 1 {
		whose = " for " + worst.Name
	}
	f := Finding{
		Kind: Rhat, Severity: Warning, Title: "The chains disagree", Variables: names(high), Plot: plotOf("rank", names(high)),
		Message: fmt.Sprintf("R-hat is above %v, by more than chance explains, for %s. It reaches %.3f%s. The chains have not settled on one distribution.",
			RhatLimit, listed(names(high)), worst.Rhat, whose),
		Remedy: "Mend the cause found above; longer chains will not.",
	}
	account := spreadAccount(worst, x.draws(worst.Variable))
	if account != "" {
		f.Message += " " + account
	}
	if worst.Rhat > RhatHopeless && (worst.Rhat > 1.1 || x.beyondChance(worst)) {
		f.Severity = Failed
	}
	if !x.needsNewModel() {
		f.Remedy = "Run longer chains. If R-hat stays high, reparameterise the model or give these variables firmer priors."
		f.Rerun = &Rerun{Warmup: 2 * x.Settings.Warmup, Draws: 2 * x.iterations()}
	}
	x.add(f)
}

func (x *examination) reportESS(low []measured) {
	if len(low) == 0 {
		return
	}
	worst, wanted := low[0], ESSPerChain*x.chains
	part, harm := "bulk", "Means and medians are imprecise."
	if worst.ESSTail < worst.ESSBulk {
		part, harm = "tail", "The ends of intervals are imprecise."
	}
	f := Finding{
		Kind: ESS, Severity: Warning, Title: "Too few effective draws", Variables: names(low), Plot: plotOf("autocorrelation", names(low)),
		Message: fmt.Sprintf("The effective sample size is under %d (%d per chain) for %s; the %s ESS of %s is %.0f. %s",
			wanted, ESSPerChain, listed(names(low)), part, worst.Name, math.Floor(worst.ess()), harm),
		Remedy: "Mend the cause found above; longer chains will not.",
	}
	lowest := min(worst.ess(), low[len(low)-1].ess())
	if lowest < float64(wanted)/10 {
		f.Severity = Failed
	}
	if !x.needsNewModel() {
		// Half as much again as would just do, since a low ESS is a rough estimate.
		factor := min(math.Ceil(1.5*float64(wanted)/lowest), 10)
		f.Rerun = &Rerun{Draws: int(factor) * x.iterations()}
		f.Remedy = fmt.Sprintf("Run %d draws per chain.", f.Rerun.Draws)
		if factor == 10 {
			f.Remedy += " Chains that mix this slowly often need a reparameterised model as well."
		}
	}
	x.add(f)
}

func (x *examination) note(format string, args ...any) {
	x.report.Notes = append(x.report.Notes, fmt.Sprintf(format, args...))
}

// iterations returns the length of a chain before thinning.
func (x *examination) iterations() int { return cmp.Or(x.Settings.Draws, x.length) }
