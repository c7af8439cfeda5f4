package regress

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// width is the scale of a default prior, in units of a large change in its linear predictor.
const width = 2.5

// setDefaults gives a prior to each parameter that the user gave none. They are scaled by the
// response in the seen rows, or in all if that is nil, and by the predictors in all.
func (m *Model) setDefaults(seen []int) {
	mean, sigma := m.shapeJoint(m.mean, m.Fitted.mean), m.shapeJoint(m.sigma, m.Fitted.sigma)
	turned := m.withBaselines(m.Fitted)
	r := m.Fitted
	if seen != nil {
		r, turned = r.Subset(seen), turned.Subset(seen)
	}
	if level, unit := m.typicalPredictor(r); special.IsFinite(level) {
		m.mean.level, m.mean.unit = level, unit
	}
	between := m.setGroupDefaults(turned)
	if mean != nil {
		level, scale := m.mean.nullLevel(), 0.0
		if m.unitless() {
			// Averaging over the groups flattens a logit by this factor (Zeger, Liang and Albert 1988).
			scale = max(width, signalMargin*m.signal(r, mean)) * math.Sqrt((1+0.35*between)*r.hidden())
		} else {
			scale = width * m.deviation(r, level) * r.hidden()
		}
		m.mean.setJoint(level, scale)
	}
	if m.sigma != nil {
		m.sigma.level = math.Log(m.residualSpread(r)) - meanOrZero(r.sigma.offset)
	}
	if sigma != nil {
		level := m.sigma.nullLevel()
		m.sigma.setJoint(level, math.Hypot(width*math.Sqrt(r.hidden()), m.sigma.level-level))
	}
	if m.scale != nil && !m.scale.Prior.Given {
		m.scale.Prior = m.scalePrior(r)
	}
	for _, p := range m.cutpoints {
		if !p.Prior.Given { // a cutpoint of a rare category lies far from the middle
			scale := 2 * max(m.mean.joint.scale, width)
			p.Prior = newPrior("student_t", 3, roundTo(stat.Mean(zerosIfNil(r.mean.offset, r.Len()), r.weights), scale), scale)
		}
	}
}

// shapeJoint measures the columns of a linear predictor and returns their geometry,
// unless none of its terms has the joint prior. l may be nil.
func (m *Model) shapeJoint(l *linear, p predictors) triangle {
	if l == nil || !slices.ContainsFunc(append(slices.Clip(l.coefficients), l.intercept), func(p *Parameter) bool { return p != nil && p.Prior.joint }) {
		return nil
	}
	weights := m.Fitted.sizes()
	geometry := l.geometry(p.columns, weights, m.Fitted.Len())
	if !l.measureJoint(geometry) && weights != nil { // only rows without weight tell some columns apart
		geometry = l.geometry(p.columns, nil, m.Fitted.Len())
		l.measureJoint(geometry)
	}
	return geometry
}

func (l *linear) setJoint(level, scale float64) {
	j := &l.joint
	if !j.given {
		j.level, j.scale = roundTo(level, scale), short(scale)
	}
	if j.axes == nil || len(j.free) == 1 && j.terms[j.free[0]] == l.intercept {
		l.separate()
	} else {
		j.statement = j.describe()
	}
}

// nullLevel is the linear predictor, less its offset, of a fit in which no predictor has an effect.
func (l *linear) nullLevel() float64 {
	if l.hasLevel {
		return l.level
	}
	return 0
}

// unitless reports whether the link takes away the units of the response.
func (m *Model) unitless() bool {
	return m.Link != "identity" && m.Link != "inverse" && m.Link != "sqrt"
}

// additive reports whether the response, or its log, is the linear predictor plus noise.
func (m *Model) additive() bool { return m.Family.hasSigma() && m.Link == "identity" }

// sizes are the rows' weights times their trials, or nil if they have neither.
func (r *Rows) sizes() []float64 {
	if r.weights == nil && r.trials == nil {
		return nil
	}
	sizes := make([]float64, r.Len())
	for i := range sizes {
		sizes[i] = at(r.weights, i, 1) * at(r.trials, i, 1)
	}
	if vec.Sum(sizes) == 0 {
		return nil
	}
	return sizes
}

func zerosIfNil(x []float64, n int) []float64 {
	if x == nil {
		return make([]float64, n)
	}
	return x
}

// typicalPredictor returns a typical value of the linear predictor, less its offset, and a large change in it.
func (m *Model) typicalPredictor(r *Rows) (level, unit float64) {
	if m.Family == ordinal {
		return 0, 1
	}
	mean := r.typicalMean(m.modelled(r), m.Discrete())
	linked := links[m.Link].apply(mean)
	level = linked - r.typicalOffset(m.Link == "log")
	switch {
	case m.additive():
		return level, m.deviation(r, level)
	case m.unitless():
		return level, 1
	}
	return level, math.Abs(linked) / 4 // the predictor must keep its sign
}

// typicalMean averages y over the rows' trials. If discrete, half an event more keeps it clear of 0 and 1.
func (r *Rows) typicalMean(y []float64, discrete bool) float64 {
	sizes, total := r.sizes(), float64(len(y))
	if sizes != nil {
		total = vec.Sum(sizes)
	}
	if discrete {
		return (stat.Mean(y, sizes)*total + 0.5) / (total + 1)
	}
	return stat.Mean(y, sizes)
}

// typicalOffset is the mean offset or, if that is the log of an exposure, the log of the mean exposure.
func (r *Rows) typicalOffset(exposure bool) float64 {
	switch offset := r.mean.offset; {
	case offset == nil:
		return 0
	case exposure:
		highest, exposures := floats.Max(offset), make([]float64, len(offset))
		vec.Affine(exposures, offset, 1, -highest)
		vec.Exp(exposures, exposures)
		return highest + math.Log(stat.Mean(exposures, r.sizes()))
	default:
		return stat.Mean(offset, r.sizes())
	}
}

// deviation is the root mean square distance of the response from the offset plus level, on the scale of a link
// that keeps its units. A predictor that must keep its sign may also have to fall by as much as its own size.
func (m *Model) deviation(r *Rows, level float64) float64 {
	y, apply := m.modelled(r), links[m.Link].apply
	squares, total := 0.0, 0.0
	for i := range y {
		if gap := apply(y[i]) - at(r.mean.offset, i, 0) - level; special.IsFinite(gap) {
			squares += at(r.weights, i, 1) * gap * gap
			total += at(r.weights, i, 1)
		}
	}
	size := math.Sqrt(squares / total)
	if !m.additive() {
		size = max(size, 4*m.mean.unit)
	}
	if !(size > 0) {
		return spread(y)
	}
	return size
}

// hidden is a generous guess at how many times wider the response would be without censoring and truncation.
// A normal variable that is censored in a share 1 − p of the rows keeps at least p of its standard deviation.
// One that is truncated two standard deviations past its mean keeps a third.
func (r *Rows) hidden() float64 {
	all, exact := 1.0, 1.0
	for i := 0; i < r.Len() && r.censoring.Any(); i++ {
		all += at(r.weights, i, 1)
		if r.measured(i) {
			exact += at(r.weights, i, 1)
		}
	}
	if r.truncation.Any() {
		return 3 * all / exact
	}
	return all / exact
}

func (m *Model) scalePrior(r *Rows) Prior {
	switch {
	case m.additive():
		return exponentialPrior(m.deviation(r, m.mean.nullLevel()) * r.hidden())
	case m.Family.hasSigma():
		return exponentialPrior(spread(r.y) * r.hidden())
	}
	// These parameters are precisions, of any order of magnitude from 0.1 to thousands.
	return newPrior("lognormal", 2, 2.5).within(0, math.Inf(1))
}

// residualSpread is the scale of what the columns leave of the response.
func (m *Model) residualSpread(r *Rows) float64 {
	if !m.additive() {
		return spread(m.modelled(r))
	}
	factor := m.factorWithResponse(r)
	last := len(factor) - 1
	if r.Len() <= last+1 { // any response would be fitted exactly
		return m.mean.unit
	}
	// Where the predictors fit perfectly, a prior must still have some width.
	return max(math.Abs(factor[last][last])/math.Sqrt(float64(r.Len()-last)), 1e-6*m.mean.unit)
}

// setGroupDefaults gives each standard deviation an exponential prior, for the effects at their baselines,
// as r has them. It returns a rough estimate of the variance that the groups add to the linear predictor.
//
// The mean is at least half of a pilot estimate. The prior then pulls no harder than 1/sd², which just
// offsets the skew of the likelihood, however few the groups and however far apart.
func (m *Model) setGroupDefaults(r *Rows) (between float64) {
	if m.groups == nil {
		return 0
	}
	pilot := m.fitPilot(r)
	size, noise := m.mean.unit, m.mean.unit
	if m.additive() {
		size = m.residualSpread(r)
		noise = min(cmp.Or(math.Sqrt(pilot.dispersion), size), size)
	}
	for t, g := range m.groups {
		means := make([]float64, len(g.sd))
		for e, column := range r.groups[t].effects {
			estimate := pilot.terms[t].variance[e]
			if !special.IsFinite(estimate) {
				estimate = 0
			}
			between += estimate * vec.Dot(column, column) / float64(len(column))
			means[e] = size / spread(column)
			if e == 0 && g.hasIntercept {
				means[e] = noise / float64(len(g.sd))
			}
			means[e] = max(means[e], math.Sqrt(estimate)/2) * math.Sqrt(r.hidden())
		}
		g.setDefaults(means)
	}
	return between
}
