package review

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// mostInteracting bounds the predictors whose pairs are probed.
const mostInteracting = 8

func (r *reviewer) predictors() []Column {
	return slices.DeleteFunc(slices.Clone(r.columns), func(c Column) bool { return !c.Predictor })
}

// checkTrend regresses the residuals on a constant and the predictors. The likelihood alone
// would leave no such trend, so something has pulled the fit away: a few rows, or a prior.
// If neither has, the model lacks a term, and that finding is returned.
func (r *reviewer) checkTrend(suspects ...*suspect) (lacking *Finding) {
	var features [][]float64
	for _, c := range r.predictors() {
		features = append(features, c.line()...)
	}
	trend, n := newSpan(nil, features), len(r.kept)
	measure := func(e *residuals) signal {
		explained, unexplained, variance := trend.explain(e.centred)
		// Where outliers have widened the model, its own variance is the measure of how far off it may be.
		variance = max(variance, 1)
		return fTest(n, len(trend.basis)+1, explained+float64(n)*e.mean*e.mean, max(unexplained, float64(n)/100), variance)
	}
	s := measure(r.residuals)
	if !r.Endogenous && r.counts(s, r.level, measure) {
		lacking = r.blameTrend(s, suspects)
	}
	r.rates = r.refitRates(features)
	variance := r.residuals.variance()
	r.residuals = newResiduals(trend.rest(r.residuals.centred))
	if r.Endogenous {
		floats.Scale(math.Sqrt(variance/r.residuals.variance()), r.residuals.centred)
	}
	if r.rates != nil {
		r.residuals = r.residualsOf(r.rates)
	}
	return lacking
}

// reportTrend credits a trend to the curve that leaves it, if one has been found.
func (r *reviewer) reportTrend(trend *Finding) {
	i := slices.IndexFunc(r.report.Findings, func(f Finding) bool { return f.Kind == Shape })
	switch {
	case trend == nil:
	case i >= 0 && (r.bent || r.report.Findings[i].Weight > symptomShare*trend.Weight):
		r.report.Findings[i].Weight += trend.Weight
	case i >= 0:
		r.report.Findings[i] = *trend
	default:
		r.add(*trend)
	}
}

func (r *reviewer) blameTrend(s signal, suspects []*suspect) *Finding {
	for _, suspect := range suspects {
		if suspect.possible {
			suspect.certain, suspect.trend = true, draws.Number(s.gain)
			return nil
		}
	}
	along, most := r.fittedColumn(), 0.0
	for _, c := range r.predictors() {
		gain := newSpan(nil, c.line()).test(r.residuals.centred).gain
		if gain > most {
			along, most = c, gain
		}
	}
	f := r.describeCurve(along, "The model misses a trend along ")
	f.Kind, f.Weight = Shape, draws.Number(s.gain)
	f.Remedy = "Check how " + along.title() + " enters the model: a term may be missing, or the link may not suit."
	return &f
}

// curveProbes look for a curve along each predictor and the prediction, and a changing spread along any column.
func (r *reviewer) curveProbes() (probes []probe) {
	for _, c := range append(slices.Clone(r.columns), r.fittedColumn()) {
		line := c.line()
		// Residuals that follow an unused column, such as a later outcome, are largest at its ends without any change of spread.
		if !c.Predictor && c.Name != "" && c.Levels == nil && newSpan(nil, line).test(r.residuals.centred).p < r.level {
			continue
		}
		spreads := []span{newSpan(nil, line)}
		var curves []span
		if c.Levels == nil {
			waves := c.waves(10)
			spreads = append(spreads, newSpan(nil, waves[:3]))
			if c.Predictor || c.Name == "" {
				curves = []span{newSpan(line, [][]float64{product(line[0], line[0])}), newSpan(line, waves[:4]), newSpan(line, waves)}
			}
		}
		// The prediction follows the predictors, and one of those makes the better remedy.
		discount := 0.0
		if c.Name == "" {
			discount = 0.2
		}
		for _, s := range curves {
			probes = append(probes, probe{
				kind:     Shape,
				features: s.basis, discount: discount,
				measure:  func(e *residuals) signal { return s.test(e.centred) },
				mend:     func(e *residuals) []float64 { return s.rest(e.centred) },
				describe: func(*residuals) Finding { return r.describeCurve(c, "The model misses a curve along ") },
			})
		}
		for _, s := range spreads {
			// The size of a whole number's residual depends on its mean under any model.
			if !r.discrete && s.basis != nil {
				probes = append(probes, probe{
					kind: Spread, discount: discount,
					measure:  func(e *residuals) signal { return s.test(e.sizeScores()) },
					mend:     func(e *residuals) []float64 { return evenOut(e.centred, s) },
					describe: func(*residuals) Finding { return r.describeSpread(c) },
				})
			}
		}
	}
	return probes
}

func (r *reviewer) describeCurve(c Column, title string) Finding {
	b := c.bins()
	evidence := r.evidence(b.axes("Mean residual"), func(e *residuals) []float64 {
		means := b.means(e.centred)
		floats.AddConst(e.mean, means)
		return means
	})
	means, sd := evidence.Observed, r.residuals.unit()
	high, low := floats.MaxIdx(means), floats.MinIdx(means)
	f := Finding{
		Title: title + c.title(), Variables: c.names(), Evidence: evidence,
		Message: fmt.Sprintf("On average %s departs from its prediction by %+.1f standard deviations %s, and by %+.1f %s.",
			r.Response, means[high]/sd, b.where(high), means[low]/sd, b.where(low)),
		Remedy: "Let the effect of " + c.Name + " bend, with a smooth, a square or a logarithm.",
	}
	if c.Name == "" {
		f.Remedy = "Try another link or family, or an interaction of the strongest predictors."
	}
	return f
}

// sizeScores returns Fligner and Killeen's (1976) scores: the half-normal quantile of each residual's
// rank in distance from the median. They are centred, and the same however heavy the tails are.
func (e *residuals) sizeScores() []float64 {
	if e.sizes == nil {
		n := len(e.centred)
		e.sizes = make([]float64, n)
		vec.Affine(e.sizes, e.centred, 1, -e.ascending()[n/2])
		vec.Abs(e.sizes, e.sizes)
		scores := normalScores(2 * n)[n:]
		for rank, i := range sortedBy(e.sizes) {
			e.sizes[i] = scores[rank]
		}
		floats.AddConst(-stat.Mean(scores, nil), e.sizes)
	}
	return e.sizes
}

// evenOut divides residuals by a scale whose log lies in the span, fitted to their sizes by Fisher scoring.
func evenOut(residuals []float64, s span) []float64 {
	even, excess := slices.Clone(residuals), make([]float64, len(residuals))
	for range 6 {
		vec.Abs(excess, even)
		vec.Affine(excess, excess, float64(len(excess))/vec.Sum(excess), -1)
		for i, rest := range s.rest(excess) {
			even[i] *= math.Exp(-min(max(excess[i]-rest, -1), 1))
		}
	}
	return even
}

func (r *reviewer) describeSpread(c Column) Finding {
	b := c.bins()
	evidence := r.evidence(b.axes("Spread of the residuals"), func(e *residuals) []float64 {
		spreads := b.means(product(e.centred, e.centred))
		vec.Sqrt(spreads, spreads)
		return spreads
	})
	spreads := evidence.Observed
	widest, narrowest := floats.MaxIdx(spreads), floats.MinIdx(spreads)
	f := Finding{
		Title: "The spread changes with " + c.title(), Variables: c.names(), Evidence: evidence,
		Message: fmt.Sprintf("Beside what the model expects, %s scatters %.1f times as widely %s as %s.", r.Response, spreads[widest]/spreads[narrowest], b.where(widest), b.where(narrowest)),
		Remedy:  "Let the scale depend on " + c.Name + ".",
	}
	if c.Name == "" {
		f.Remedy = "Use a family whose spread follows its mean, such as the lognormal or the gamma, or give the scale predictors of its own."
	}
	return f
}

// interactionProbes look for a slope that changes with another predictor.
func (r *reviewer) interactionProbes() (probes []probe) {
	predictors := r.predictors()
	predictors = predictors[:min(len(predictors), mostInteracting)]
	for i, a := range predictors {
		for _, b := range predictors[:i] {
			a := a
			if len(a.line()) != 1 || a.Levels != nil && b.Levels == nil {
				a, b = b, a
			}
			slope, others := a.line(), b.line()
			if len(slope) != 1 || others == nil {
				continue
			}
			products := lists.Map(others, func(other []float64) []float64 { return product(slope[0], other) })
			s := newSpan(append(others, slope[0]), products)
			probes = append(probes, probe{
				kind:     Shape,
				features: s.basis,
				measure:  func(e *residuals) signal { return s.test(e.centred) },
				mend:     func(e *residuals) []float64 { return s.rest(e.centred) },
				describe: func(*residuals) Finding { return r.describeInteraction(a, b) },
			})
		}
	}
	return probes
}

func (r *reviewer) describeInteraction(a, along Column) Finding {
	b, x := along.bins(), standardized(a.Values)
	evidence := r.evidence(b.axes("Slope of the residuals on "+a.Name), func(e *residuals) []float64 {
		slopes := make([]float64, len(b.rows))
		for bin, rows := range b.rows {
			within := table.Pick(x, rows)
			if slices.Min(within) < slices.Max(within) {
				_, slopes[bin] = stat.LinearRegression(within, table.Pick(e.centred, rows), nil, false)
			}
		}
		return slopes
	})
	slopes, sd := evidence.Observed, r.residuals.unit()
	high, low := floats.MaxIdx(slopes), floats.MinIdx(slopes)
	return Finding{
		Title: "The effect of " + a.Name + " changes with " + b.Name, Variables: []string{a.Name, b.Name}, Evidence: evidence,
		Message: fmt.Sprintf("The standardised slope of the residuals on %s is %+.2f %s, and %+.2f %s.",
			a.Name, slopes[high]/sd, b.where(high), slopes[low]/sd, b.where(low)),
		Remedy: "Add the interaction of " + a.Name + " and " + b.Name + ".",
	}
}
