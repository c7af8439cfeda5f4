package regress

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// width is the scale of a default prior, in units of a large change in its linear predictor.
const width = 2.5

// setDefaults gives a prior to each parameter that the user gave none. They are scaled by the
// response in the seen rows, or in all if that is nil, and by the predictors in all.
func (m *Model) setDefaults(seen []int) error {
	for _, p := range m.parts {
		if p.linear == nil {
			continue
		}
		if err := m.setPartDefaults(p, seen); err != nil {
			return err
		}
	}
	for _, c := range m.components {
		if d, ok := c.(defaulter); ok {
			d.setDefaults(m, seen)
		}
	}
	return nil
}

func (m *Model) setPartDefaults(p *part, seen []int) error {
	l, r := p.linear, p.response
	geometry := l.shapeJoint(sizes(m.Fitted.weights, m.Fitted.Observed[r.index].trials))
	w := p.working(m.Fitted, nil)
	switch {
	case w != nil && len(w.y) == 0 && p.role == meanRole:
		return fmt.Errorf("no value of %s lies between its extremes, so the %s family has no mean to estimate; the bernoulli family suits such a response", r.Name, r.Family.Name)
	case w == nil || len(w.y) == 0:
		m.setIndirectDefaults(p, geometry != nil, seen)
		return nil
	}
	l.level, l.unit = w.typical()
	if !special.IsFinite(l.level) {
		return fmt.Errorf("the %s link needs a response whose mean is above 0", p.link)
	}
	if seen != nil {
		fewer := p.working(m.Fitted, seen)
		if level, unit := fewer.typical(); special.IsFinite(level) {
			w, l.level, l.unit = fewer, level, unit
		}
	}
	between := m.setGroupMeans(p, w)
	if l.intercept == nil && l.centered { // cutpoints take the level
		l.level = 0
	}
	switch level := l.nullLevel(); {
	case geometry == nil:
	case w.unitless():
		// Averaging over the groups flattens a logit by this factor (Zeger, Liang and Albert 1988).
		l.setJoint(level, max(width, signalMargin*w.signal(geometry))*math.Sqrt((1+0.35*between)*w.hidden))
	default:
		l.setJoint(level, width*w.deviation(level)*w.hidden)
	}
	return nil
}

// setIndirectDefaults is for a part such as sigma, which no regression of the response shows.
func (m *Model) setIndirectDefaults(p *part, hasJoint bool, seen []int) {
	l, scale := p.linear, width
	if p.role == familyRole {
		mean := p.response.means[0].working(m.Fitted, seen)
		l.level, scale = -meanOrZero(l.matrix.Offset), p.spec.width*math.Sqrt(mean.hidden)
		if p.spec.level != nil {
			l.level += p.spec.level(mean)
		}
	}
	m.setGroupMeans(p, nil)
	if hasJoint {
		l.setJoint(l.nullLevel(), math.Hypot(scale, l.level-l.nullLevel()))
	}
}

func meanOrZero(x []float64) float64 {
	if len(x) == 0 {
		return 0
	}
	return stat.Mean(x, nil)
}

// shapeJoint measures the columns of a linear predictor and returns their geometry,
// unless none of its terms has the joint prior. The rows' weights may be nil.
func (l *linear) shapeJoint(weights []float64) triangle {
	if !slices.ContainsFunc(l.all(), func(p *Parameter) bool { return p.Prior.joint }) {
		return nil
	}
	geometry := l.geometry(weights)
	if !l.measureJoint(geometry) && weights != nil { // only rows without weight tell some columns apart
		geometry = l.geometry(nil)
		l.measureJoint(geometry)
	}
	return geometry
}

// setGroupMeans chooses the means of the exponential priors for a part's standard deviations, with the effects at their
// baselines. w may be nil. It returns a rough estimate of the variance that the groups add to the linear predictor.
//
// The mean is at least half of a pilot estimate. The prior then pulls no harder than 1/sd², which just
// offsets the skew of the likelihood, however few the groups and however far apart.
func (m *Model) setGroupMeans(p *part, w *working) (between float64) {
	if p.varying == nil {
		return 0
	}
	fit := newPilot(p, m.Fitted, w)
	size, noise, hidden := p.linear.unit, p.linear.unit, 1.0
	if w != nil {
		fit.run()
		hidden = w.hidden
	}
	if w != nil && w.additive {
		size = w.residualSpread()
		noise = size
		if w.se == nil {
			noise = min(cmp.Or(math.Sqrt(fit.dispersion), size), size)
		}
	}
	for t, v := range p.varying {
		for e, column := range fit.terms[t].columns {
			estimate := fit.terms[t].variance[e]
			if w == nil || !special.IsFinite(estimate) {
				estimate = 0
			}
			between += estimate * vec.Dot(column, column) / float64(len(column))
			mean := size / spread(column)
			if e == 0 && v.hasIntercept {
				mean = noise / float64(v.size)
			}
			v.group.means[v.first+e] = max(mean, math.Sqrt(estimate)/2) * math.Sqrt(hidden)
		}
	}
	return between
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
