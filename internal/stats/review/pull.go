package review

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// Some rows, or a prior, may pull the posterior away from where the other data would have it.
// Both are a term of the log density, and taking a little of a term away moves the posterior mean
// of θ by their covariance (Giordano, Broderick and Jordan, 2018).

const (
	// A row sways the fit from this variance of its log-likelihood on, about a Cook's distance of 0.75 for a line.
	leastSway = 1.5
	// From this Pareto k on, a row may hold a parameter all by itself. For a normal, k is the leverage.
	leveredK = 0.5
	// leastShift is how many posterior sds such rows must move a parameter.
	leastShift = 0.8
	// To tilt the fit of all the others, rows must cost grossMisfit in log-likelihood, or lie farOut sds along a predictor.
	grossMisfit, farOut = 15, 5
	// A prior that has its way supplies this share of a parameter's precision.
	dominantShare = 0.85
)

// suspect is a finding that may need more evidence. A term that has its way entirely hardly varies
// over the draws, and shows only in a trend that it leaves in the residuals.
type suspect struct {
	Finding
	// possible means that it would explain such a trend, and trend is the gain from one that there is.
	possible, certain bool
	trend             draws.Number
}

// checkInfluence also sets the suspected rows aside.
func (r *reviewer) checkInfluence() (s suspect) {
	n := len(r.predictions)
	sways := make([]float64, n)
	for i, p := range r.predictions {
		sways[i] = p.sway
	}
	var rows, decisive []int
	if r.LogLik != nil && n > 0 {
		r.checked(Influence)
		// In a right model a row's sway is about its leverage times a χ² with one degree of freedom, whose median is 0.45.
		far := mathext.NormalQuantile(r.level / float64(2*n))
		limit := max(leastSway, far*far*slices.Sorted(slices.Values(sways))[n/2]/0.45)
		for i, p := range r.predictions {
			if p.sway > limit {
				decisive = append(decisive, i)
			}
			if p.sway > limit || p.paretoK > leveredK && limit == leastSway {
				rows = append(rows, i)
			}
		}
	}
	if len(rows) > max(3, n/40) { // then the whole model is off
		rows = nil
	}
	for i := range n {
		if !slices.Contains(rows, i) {
			r.kept = append(r.kept, i)
		}
	}
	if rows == nil || len(r.Parameters) == 0 {
		return s
	}
	if decisive != nil {
		rows = decisive
	}
	slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(sways[b], sways[a]) })
	total, usual := make([]float64, len(r.LogLik[0])), 0.0
	for _, i := range r.kept {
		usual += stat.Mean(r.LogLik[i], nil) / float64(len(r.kept))
	}
	for _, i := range rows {
		vec.Add(total, total, r.LogLik[i])
		s.Rows = append(s.Rows, r.Rows[i])
		// Left out, a row's log-likelihood is lower by about half its sway.
		s.Weight += draws.Number(max(usual-stat.Mean(r.LogLik[i], nil), 0) + sways[i]/2)
	}
	moved, shift := r.Parameters[0], 0.0
	for _, p := range r.Parameters {
		own := math.Abs(stat.Covariance(standardized(p.Draws), total, nil))
		if own > shift {
			moved, shift = p, own
		}
	}
	s.possible = s.Weight > grossMisfit || slices.ContainsFunc(rows, r.liesFarOut)
	s.certain = decisive != nil && shift > leastShift
	s.Kind, s.Variables, s.Evidence = Influence, []string{moved.Name}, r.swayEvidence(sways)
	s.Title = english.PluralWord(len(rows), "One observation decides", "A few observations decide") + " the result"
	s.Message = fmt.Sprintf("Leaving out %s would move %s by %.1f posterior standard deviations or more.", rowsNamed(s.Rows), moved.Name, shift)
	if shift <= leastShift {
		s.Message = fmt.Sprintf("The fit follows %s and misses the other %d rows. Most of what it says of %s rests on so little.", rowsNamed(s.Rows), len(r.kept), moved.Name)
	}
	if len(rows) == 1 && r.Observed != nil {
		s.Message += fmt.Sprintf(" Its %s is %s.", r.Response, rounded(r.Observed[rows[0]]))
	}
	s.Remedy = "Check " + rowsNamed(s.Rows) + " for errors. If there is none, let such rows vary more, by heavier tails or by predictors for the spread, or report the result both ways."
	return s
}

// reportInfluence weighs the rows against what was found without them.
func (r *reviewer) reportInfluence(s suspect) {
	// Data that scatter more widely than the model, anywhere, are bound to put a few observations far out.
	if !s.certain || s.trend == 0 && r.found(Tails, Skew, Spread, Dispersion) {
		return
	}
	// And any other misfit is at its worst in the outermost rows.
	if len(r.report.Findings) > 0 {
		heaviest := slices.MaxFunc(r.report.Findings, func(a, b Finding) int { return cmp.Compare(a.Weight, b.Weight) })
		s.Weight = min(s.Weight, heaviest.Weight/2)
		if heaviest.Kind == Shape && (r.bent || heaviest.Weight > symptomShare*s.trend) { // they pull as the ends of a curve do
			s.trend = 0
		}
	}
	s.Weight += s.trend
	r.add(s.Finding)
}

func (r *reviewer) liesFarOut(row int) bool {
	return slices.ContainsFunc(r.Columns, func(c Column) bool {
		mean, sd := stat.MeanStdDev(table.Pick(c.Values, r.kept), nil)
		return c.Predictor && c.Levels == nil && math.Abs(c.Values[row]-mean) > farOut*sd
	})
}

func rowsNamed(rows []int) string {
	const most = 5
	var names []string
	for _, row := range rows[:min(len(rows), most)] {
		names = append(names, strconv.Itoa(row))
	}
	if len(rows) > most {
		names = append(names, strconv.Itoa(len(rows)-most)+" more")
	}
	return english.PluralWord(len(rows), "row", "") + " " + english.WordSeries(names, "and")
}

// swayEvidence shows the rows with the most sway.
func (r *reviewer) swayEvidence(sways []float64) *Evidence {
	const shown = 200
	e, order := &Evidence{XLabel: "Row", YLabel: "Pull, in posterior sds"}, sortedBy(sways)
	for _, i := range slices.Sorted(slices.Values(order[max(len(order)-shown, 0):])) {
		e.X, e.Observed = append(e.X, float64(r.Rows[i])), append(e.Observed, math.Sqrt(sways[i]))
	}
	return e
}

// checkPrior asks for each parameter whether the prior and the rest of the posterior are further apart than
// their spreads allow (Box, 1980). Regressed on the standardised draws u, the log prior is g·u − w·u²/2,
// where w is the prior's share of the precision. For normals their distance is then g / √(w(1 − w)) sds.
func (r *reviewer) checkPrior() (s suspect) {
	if r.LogPrior == nil || len(r.Parameters) == 0 {
		return s
	}
	r.checked(Prior)
	limit := -mathext.NormalQuantile(r.level / float64(2*len(r.Parameters)))
	var conflict, dominant priorPull
	for _, p := range r.Parameters {
		pull := pullOn(p, r.LogPrior)
		// Correlated parameters share the distance, but the one with the prior is pulled the most.
		if pull.distance > limit && math.Abs(pull.shift) > math.Abs(conflict.shift) {
			conflict = pull
		}
		// A scale, or the ν of a t, tilts nothing.
		if pull.share > max(dominant.share, dominantShare) && !p.Bounded {
			dominant = pull
		}
	}
	s.certain = conflict.name != ""
	s.possible = s.certain || dominant.name != ""
	name := cmp.Or(conflict.name, dominant.name)
	s.Finding = Finding{
		Kind: Prior, Title: "The prior of " + name + " fights the data", Variables: []string{name}, Weight: draws.Number(conflict.distance * conflict.distance / 2),
		Message: fmt.Sprintf("The prior supplies %.0f%% of what the fit knows of %s, and holds it where the predictions miss the data.", 100*min(dominant.share, 1), name),
		Remedy:  "Check the prior's location and scale against the units of the data, and widen it.",
	}
	if s.certain {
		side := "higher"
		if conflict.shift > 0 {
			side = "lower"
		}
		s.Message = fmt.Sprintf("The data would have %s %s than the prior allows. The two lie %.1f standard deviations apart, and the prior moves the estimate by %.1f posterior standard deviations or more.",
			name, side, conflict.distance, math.Abs(conflict.shift))
	}
	return s
}

// priorPull is what the prior does to one parameter: g, w and the distance of [reviewer.checkPrior].
type priorPull struct {
	name                   string
	shift, share, distance float64
}

func pullOn(p Parameter, logPrior []float64) priorPull {
	u := standardized(p.Draws)
	squares := product(u, u)
	_, skewness := stat.LinearRegression(u, squares, nil, false)
	vec.AddScaled(squares, squares, -skewness, u)
	bend := stat.Variance(squares, nil) // 2 for a normal
	if !(bend > 0) {
		return priorPull{}
	}
	g, c := stat.Covariance(u, logPrior, nil), stat.Covariance(squares, logPrior, nil)/bend
	// The other priors are noise here. The 2 allows for autocorrelation.
	se := math.Sqrt(2 * max(stat.Variance(logPrior, nil)-g*g-c*c*bend, 0) / float64(len(u)))
	// An exponential prior that no data touch has g = 1 and w = 0, so only a normal posterior's w is believed near 0.
	least := 0.015
	if p.Bounded || math.Abs(skewness) > 0.5 || bend > 3 {
		least = 0.2
	}
	w := min(max(-2*c, least), 0.95)
	w += min(max(0.5-w, -se), se)
	return priorPull{p.Name, g, -2*c - 2*se, max(math.Abs(g)-3*se, 0) / math.Sqrt(w*(1-w))}
}
