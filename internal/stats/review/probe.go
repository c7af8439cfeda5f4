package review

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/stats/findings"
)

// probe looks for one pattern in residuals.
type probe struct {
	kind    findings.Kind
	measure func(*residuals) signal
	// discount is the share of its gain that the probe forgoes, so that a likelier cause comes first.
	discount float64
	// [rates] can take in the features of a curve, and an intercept for each group.
	features   [][]float64
	intercepts *grouping
	// mend returns the residuals without the pattern.
	mend func(*residuals) []float64
	// describe words the pattern in the observed residuals, and adds its evidence.
	describe func(*residuals) Finding
}

// signal is the strength of a pattern.
type signal struct {
	// p is the probability of as strong a one by chance.
	p float64
	// gain is about how much log-likelihood a model would gain by following it.
	gain float64
}

// counts reports whether an observed signal is significant at a level, matters, and exceeds all replicated ones.
func (r *reviewer) counts(s signal, level float64, measure func(*residuals) signal) bool {
	return s.p < level && s.gain >= leastGain*float64(len(r.kept)) &&
		!slices.ContainsFunc(r.replicates, func(e *residuals) bool { return measure(e).p <= s.p })
}

// measured is a probe with its signal in the observed residuals, and the rates that follow its curve if they were fitted.
type measured struct {
	probe
	signal
	rates *rates
}

// measureAll returns the probes by falling gain. The curves that look best are measured by refitting the rates, if there are any.
func (r *reviewer) measureAll(probes []probe) []measured {
	const mostRefitted = 4
	all := lists.Map(probes, func(p probe) measured { return measured{p, p.measure(r.residuals), nil} })
	byGain := func(a, b measured) int { return cmp.Compare(b.gain*(1-b.discount), a.gain*(1-a.discount)) }
	slices.SortStableFunc(all, byGain)
	refitted := 0
	for i, m := range all {
		if r.rates != nil && len(m.features) > 0 && !r.found(Shape) && refitted < mostRefitted {
			refitted++
			all[i].rates = r.rates.with(m.features)
			all[i].signal = all[i].rates.test(r.rates)
		}
	}
	slices.SortStableFunc(all, byGain)
	return all
}

// strongest reports the probe that gains the most among those that count, and returns it.
// The probes of one kind share the level, by Bonferroni's rule.
func (r *reviewer) strongest(probes []probe, level float64) (measured, bool) {
	ofKind := map[findings.Kind]float64{}
	for _, p := range probes {
		r.checked(p.kind)
		ofKind[p.kind]++
	}
	for _, m := range r.measureAll(probes) {
		if !r.found(m.kind) && r.counts(m.signal, level/ofKind[m.kind], m.measure) {
			f := m.describe(r.residuals)
			f.Kind, f.Weight = m.kind, draws.Number(m.gain*(1-m.discount))
			r.add(f)
			return m, true
		}
	}
	return measured{}, false
}

// checkStructure looks for what the columns can tell of the residuals. These probes
// hold whatever the distribution of the residuals is, and so come before it is examined.
func (r *reviewer) checkStructure(ctx context.Context) {
	probes := slices.Concat(r.curveProbes(), r.interactionProbes(), r.groupProbes(), r.dependenceProbes())
	for ctx.Err() == nil {
		m, ok := r.strongest(probes, r.level)
		if !ok {
			return
		}
		switch {
		case m.rates != nil:
			r.rates, r.bent = m.rates, true
		case r.rates != nil && m.intercepts != nil:
			r.rates = r.rates.byGroup(m.intercepts)
		default:
			r.rates, r.residuals = nil, newResiduals(m.mend(r.residuals))
			continue
		}
		r.residuals = r.residualsOf(r.rates)
	}
}

// Evidence is a summary of the data at some positions, beside the range in which
// it lies, at each, for 95% of the model's own replicates.
type Evidence struct {
	XLabel string    `json:"x_label"`
	YLabel string    `json:"y_label"`
	X      []float64 `json:"x"`
	// Labels name the positions, if they are categories. Date means that they are days since 1970.
	Labels   []string  `json:"labels,omitempty"`
	Date     bool      `json:"date,omitempty"`
	Observed []float64 `json:"observed"`
	// Lower and Upper are nil where there is no such range.
	Lower []float64 `json:"lower,omitempty"`
	Upper []float64 `json:"upper,omitempty"`
}

// withRange completes evidence from a summary of the observations and of each replicated data set.
func (e Evidence) withRange(observed []float64, ofReplicate func(s int) []float64) *Evidence {
	e.Observed = observed
	columns := make([][]float64, len(observed))
	for s := range replicated {
		for k, value := range ofReplicate(s) {
			columns[k] = append(columns[k], value)
		}
	}
	for _, column := range columns {
		slices.Sort(column)
		e.Lower, e.Upper = append(e.Lower, special.Quantile(column, 0.025)), append(e.Upper, special.Quantile(column, 0.975))
	}
	return &e
}

func (r *reviewer) evidence(e Evidence, summary func(*residuals) []float64) *Evidence {
	return e.withRange(summary(r.residuals), func(s int) []float64 { return summary(r.replicates[s]) })
}

// above is the probability that a standard normal exceeds z.
func above(z float64) float64 { return math.Erfc(z/math.Sqrt2) / 2 }
