package regress

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/table"
)

// joint is the default prior of a linear predictor's coefficients, Zellner's g-prior.
// With η the predictor less its offset, the log density is
//
//	−½ · (the mean over the rows of (η − level)²) / scale².
//
// It sees the coefficients only through η, so any two model matrices with the same
// column space give η the same prior, whatever their origins, units and contrasts.
// Coefficients with priors of their own keep those, and the rest get this one given them.
type joint struct {
	// name is what a statement calls it, and given means that the user chose level and scale.
	name         string
	given        bool
	level, scale float64
	// terms are the coefficients and then the intercept, if any. vectors holds their columns, and
	// constant a column of ones, in a basis in which a squared length is a mean square over the rows.
	terms    []*Parameter
	vectors  [][]float64
	constant []float64
	// axes are those of the terms that have this prior, or nil if none has.
	*axes
	statement Statement
}

// axes states a joint prior as independent normal ones: matrix · terms ~ normal(level · shares, scale).
type axes struct {
	// free lists the terms that it is for. Their columns of the matrix make a triangle.
	free   []int
	matrix [][]float64
	shares []float64
}

// sharedPrior marks a parameter whose prior is the joint one.
func sharedPrior() Prior {
	p := newPrior("normal")
	p.joint = true
	return p
}

// geometry factors the fitted columns, less their centers, and then a column of ones.
// The rows' weights, which may be nil, are scaled to sum to 1.
func (l *linear) geometry(weights []float64) triangle {
	columns, rows := table.Pick(l.matrix.Columns, l.columns), l.rows
	k, total := len(columns), float64(rows)
	r := newTriangle(k + 1)
	if weights != nil {
		total = vec.Sum(weights)
	}
	if l.centered && weights == nil { // the ones are at right angles to the rest
		for j, column := range l.factor {
			copy(r[j], column)
		}
		r[k][k] = math.Sqrt(total)
	} else {
		r = factorWeighted(append(columns[:k:k], slices.Repeat([]float64{1}, rows)), append(l.centers[:k:k], 0), weights)
	}
	for _, column := range r {
		vec.Affine(column, column, 1/math.Sqrt(total), 0)
	}
	return r
}

// measureJoint finds the axes of the joint prior, and reports false if its columns are not independent.
func (l *linear) measureJoint(geometry triangle) bool {
	j, k := &l.joint, len(l.coefficients)
	j.terms, j.vectors, j.constant = slices.Clone(l.coefficients), slices.Clone(geometry[:k]), geometry[k]
	if l.intercept != nil {
		j.terms, j.vectors = append(j.terms, l.intercept), append(j.vectors, j.constant)
	}
	if l.intercept != nil && !l.priorIsCentered() {
		j.vectors = l.uncentered()
	}
	j.axes = j.findAxes(j.vectors, func(p *Parameter) bool { return p.Prior.joint })
	return j.axes != nil
}

// priorIsCentered reports whether the intercept's prior holds with the predictors at their means, as a flat one does anywhere.
func (l *linear) priorIsCentered() bool {
	return l.intercept.Prior.centered || !l.intercept.Prior.proper()
}

// uncentered returns the joint prior's vectors for an intercept with the predictors at 0.
func (l *linear) uncentered() [][]float64 {
	vectors := slices.Clone(l.joint.vectors)
	for c, center := range l.centers {
		vectors[c] = make([]float64, len(l.joint.constant))
		vec.AddScaled(vectors[c], l.joint.vectors[c], center, l.joint.constant)
	}
	return vectors
}

// findAxes conditions on the terms that are not free, which leaves the part of η − level that
// lies in the span of the free columns. It returns nil if those are not independent.
func (j *joint) findAxes(vectors [][]float64, isFree func(*Parameter) bool) *axes {
	var free, fixed []int
	for t, p := range j.terms {
		if isFree(p) {
			free = append(free, t)
		} else {
			fixed = append(fixed, t)
		}
	}
	order := slices.Concat(free, fixed)
	r := factorColumns(append(table.Pick(vectors, order), j.constant), make([]float64, len(order)+1))
	if !r.regular(len(free)) {
		return nil
	}
	a := &axes{free: free, matrix: make([][]float64, len(order)), shares: r[len(order)][:len(free)]}
	for place, t := range order {
		a.matrix[t] = r[place][:len(free)]
	}
	return a
}

// center is the mean of the prior along each axis.
func (j *joint) center(a *axes) []float64 {
	center := make([]float64, len(a.shares))
	vec.Affine(center, a.shares, j.level, 0)
	return center
}

// logDensity takes the values of the terms, and drops the constant.
func (j *joint) logDensity(values []float64) float64 {
	gaps := make([]float64, len(j.free))
	vec.Combine(gaps, negated(j.center(j.axes)), 0, j.matrix, values)
	return -vec.Dot(gaps, gaps) / (2 * j.scale * j.scale)
}

// draw fills in the values of the free terms from those of the others.
func (j *joint) draw(a *axes, values []float64, normal func() float64) {
	target := j.center(a)
	for i, t := range a.free {
		target[i] += j.scale * normal()
		values[t] = 0
	}
	vec.Combine(target, target, 0, a.matrix, negated(values))
	for i, x := range triangle(table.Pick(a.matrix, a.free)).solve(target) {
		values[a.free[i]] = x
	}
}

// separate gives the terms independent priors in place of the joint one. That is the same
// for an intercept alone, and all that there is for columns that are not independent.
// Those share the variance, so that it does not grow with their number.
func (l *linear) separate() {
	j := &l.joint
	j.axes = nil
	scale := j.scale / math.Sqrt(float64(len(l.coefficients)))
	if !l.centered { // the coefficients must also reach the level
		scale = math.Hypot(j.scale, j.level)
	}
	for c, p := range l.coefficients {
		if p.Prior.joint {
			p.Prior = normalPrior(0, scale/l.spreads[c])
			p.Prior.Given = j.given
		}
	}
	if p := l.intercept; p != nil && p.Prior.joint {
		p.Prior = normalPrior(j.level, j.scale)
		p.Prior.centered, p.Prior.Given = len(l.coefficients) > 0, j.given
	}
}

// describe states the prior for the user.
func (j *joint) describe() Statement {
	var names []string
	for _, p := range slices.SortedFunc(slices.Values(table.Pick(j.terms, j.free)), func(a, b *Parameter) int { return cmp.Compare(a.index, b.index) }) {
		names = append(names, p.Name)
	}
	remark := "jointly for " + table.Quote(names) + ": the scale is that of the predictor's average, and of the effect of one standard deviation of each uncorrelated combination of the columns"
	return Statement{Name: j.name, Prior: newPrior("normal", j.level, j.scale).String(), Default: !j.given, Remark: remark}
}

// drawJoint draws the terms that have the joint prior, given the others and those that are fixed.
func (l *linear) drawJoint(d *priorDraw) {
	j := &l.joint
	if j.axes == nil {
		return
	}
	a, vectors := j.axes, j.vectors
	if l.intercept != nil && l.priorIsCentered() && d.isKnown(l.intercept) {
		vectors = l.uncentered()
	}
	if slices.ContainsFunc(j.terms, d.isKnown) {
		a = j.findAxes(vectors, func(p *Parameter) bool { return p.Prior.joint && !d.isKnown(p) })
	}
	if a == nil {
		d.b.Abort(errors.New("with the intercept fixed, the predictors are too far from 0 to draw their coefficients; give those values too"))
	}
	values := d.get(j.terms)
	j.draw(a, values, d.rng.NormFloat64)
	d.set(j.terms, values)
}
