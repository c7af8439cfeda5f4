package review

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// mostSlopes bounds the predictors, and the groupings, that are probed for slopes that vary.
const mostSlopes = 4

// grouping is a column that may name groups.
type grouping struct {
	Column
	of    []int
	count int
}

// groupings returns the columns of labels or whole numbers in which values recur.
func (r *reviewer) groupings() (all []grouping) {
	for _, c := range r.columns {
		if !c.isWhole() {
			continue
		}
		of, count := c.groups()
		if 4*count <= 3*len(of) {
			all = append(all, grouping{c, of, count})
		}
	}
	return all
}

// groupProbes look for an intercept that varies with any grouping, and a slope that varies with one of the model's.
func (r *reviewer) groupProbes() (probes []probe) {
	modelled := 0
	for _, g := range r.groupings() {
		intercepts := r.groupProbe(newEffects(g, nil), Column{})
		intercepts.intercepts = &g
		probes = append(probes, intercepts)
		if !g.Grouping || modelled == mostSlopes {
			continue
		}
		modelled++
		numeric := slices.DeleteFunc(r.predictors(), func(c Column) bool { return len(c.line()) != 1 || c.Name == g.Name })
		for _, c := range numeric[:min(len(numeric), mostSlopes)] {
			probes = append(probes, r.groupProbe(newEffects(g, standardized(c.Values)), c))
		}
	}
	return probes
}

// effects are one coefficient for each group.
type effects struct {
	grouping
	// x is what they multiply, scaled to length 1 in each group, and size each group's length² before that.
	x, size []float64
}

// newEffects makes intercepts or, if x is given, slopes about each group's mean of it.
func newEffects(g grouping, x []float64) effects {
	f := effects{g, slices.Repeat([]float64{1}, len(g.of)), nil}
	if x != nil {
		sums, counts := f.scores(x), f.scores(f.x)
		for i, group := range g.of {
			f.x[i] = x[i] - sums[group]/counts[group]
		}
	}
	f.size = f.scores(f.x)
	for i, group := range g.of {
		f.x[i] /= math.Sqrt(f.size[group])
		if f.size[group] < 1e-12 {
			f.x[i] = 0
		}
	}
	return f
}

// scores returns each group's sum of x·e. For residuals they are standard normal if groups do not matter.
func (f effects) scores(e []float64) []float64 {
	scores := make([]float64, f.count)
	for i, group := range f.of {
		scores[group] += f.x[i] * e[i]
	}
	return scores
}

// measure sums tᵢ·tⱼ, for t = x·e, over the pairs i ≠ j within each group. Unlike the F statistic that has
// mean 0 whatever each row's variance is. It is scaled by its own estimate of its variance, or by that
// for equal variances if it is higher, and referred to a χ² with as many degrees of freedom.
func (f effects) measure(e *residuals) signal {
	type sums struct{ t2, rest2, rest4, x4 float64 }
	groups, scores := make([]sums, f.count), f.scores(e.centred)
	for i, group := range f.of {
		t, x2 := f.x[i]*e.centred[i], f.x[i]*f.x[i]
		rest2 := (t - x2*scores[group]) * (t - x2*scores[group]) / max(1-x2, 0.1) // of t without the group's effect
		s := &groups[group]
		s.t2, s.rest2, s.rest4, s.x4 = s.t2+t*t, s.rest2+rest2, s.rest4+rest2*rest2, s.x4+x2*x2
	}
	var pairs, own, equal, df float64
	for group, s := range groups {
		if s.x4 > 0 && s.x4 < 1-1e-9 {
			pairs, own, equal, df = pairs+scores[group]*scores[group]-s.t2, own+s.rest2*s.rest2-s.rest4, equal+1-s.x4, df+1
		}
	}
	variance := e.variance()
	// Centring the residuals has taken one degree of freedom, and as much from the pairs.
	df--
	if df < 1 || !(variance > 0) {
		return signal{p: 1}
	}
	chi2 := df + (pairs+variance)*math.Sqrt((df+1)/max(own, equal*variance*variance))
	_, gain := f.share(e)
	return signal{mathext.GammaIncRegComp(df/2, max(chi2, 0)/2), gain}
}

// share fits the effects as normal by maximum likelihood, over a grid of their variance beside the
// rest's. It returns the share of the residuals' variance that they take, and the log-likelihood gained.
func (f effects) share(e *residuals) (share, gain float64) {
	scores, n := f.scores(e.centred), float64(len(f.of))
	total := n * e.variance()
	for ratio := 0.005; ratio < 200; ratio *= 1.6 {
		explained, logDet := 0.0, 0.0
		for group, score := range scores {
			signal := ratio * f.size[group]
			explained, logDet = explained+score*score*signal/(1+signal), logDet+math.Log1p(signal)
		}
		better := -(n*math.Log1p(-explained/total)+logDet)/2 - 1
		if better > gain {
			share, gain = explained/total, better
		}
	}
	return share, gain
}

func (r *reviewer) groupProbe(f effects, slope Column) probe {
	mend := func(e *residuals) []float64 {
		rest, scores := slices.Clone(e.centred), f.scores(e.centred)
		for i, group := range f.of {
			// Each row keeps its variance, even in a small group.
			leverage := f.x[i] * f.x[i]
			if leverage < 0.99 {
				rest[i] = (rest[i] - f.x[i]*scores[group]) / math.Sqrt(1-leverage)
			}
		}
		return rest
	}
	return probe{kind: Groups, measure: f.measure, mend: mend, describe: func(e *residuals) Finding {
		share, _ := f.share(e)
		found := Finding{
			Title: "Rows with the same " + f.Name + " are alike", Variables: []string{f.Name}, Evidence: r.groupEvidence(f, "Mean residual"),
			Message: fmt.Sprintf("The %d groups of %s account for %.0f%% of the variance that the model leaves in %s.", f.count, f.Name, 100*share, r.Response),
			Remedy:  "Give each " + f.Name + " an intercept of its own.",
		}
		if slope.Name != "" {
			found.Title, found.Variables = "The effect of "+slope.Name+" varies by "+f.Name, []string{slope.Name, f.Name}
			found.Message = fmt.Sprintf("A slope on %s for each of the %d groups of %s accounts for %.0f%% of the variance that the model leaves in %s.",
				slope.Name, f.count, f.Name, 100*share, r.Response)
			found.Remedy, found.Evidence = "Give each "+f.Name+" a slope of its own.", r.groupEvidence(f, "Residual slope")
		}
		return found
	}}
}

func (r *reviewer) groupEvidence(f effects, what string) *Evidence {
	const mostShown = 40
	axes, shown := Evidence{XLabel: "Groups of " + f.Name + ", from the lowest to the highest", YLabel: what + " ÷ its error"}, min(f.count, mostShown)
	for k := range shown {
		axes.X = append(axes.X, float64(1+k*(f.count-1)/(shown-1)))
	}
	return r.evidence(axes, func(e *residuals) []float64 {
		scores, picked := slices.Sorted(slices.Values(f.scores(e.centred))), make([]float64, shown)
		for k, rank := range axes.X {
			picked[k] = scores[int(rank)-1]
		}
		vec.Affine(picked, picked, 1/math.Sqrt(max(e.variance(), 1e-12)), 0)
		return picked
	})
}
