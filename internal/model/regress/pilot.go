package regress

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// pilot is a rough penalised least-squares fit of a multilevel model. It says how
// much each row tells about its groups, which steers how the program samples the
// group effects. Only its variances reach the posterior, as the scales of default priors.
type pilot struct {
	m    *Model
	rows *Rows
	y    []float64
	// eta is the linear predictor. The likelihood of a row is about normal in it,
	// with mean eta + residual and precision weight.
	eta, residual, weight []float64
	// dispersion multiplies the family's variance; for negbinomial it is 1/phi.
	dispersion float64
	terms      []pilotTerm
}

type pilotTerm struct {
	// variance is by effect, and share each row's part of eta.
	variance, share []float64
	// freedom is the effective number of parameters.
	freedom float64
}

// guide is what the program needs for one group term.
type guide struct{ target, weight []float64 }

// groupOrder has terms with few groups first, so that nested ones come after their parents.
func (m *Model) groupOrder() []int {
	order := positions(len(m.groups))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(len(m.groups[a].levels), len(m.groups[b].levels)) })
	return order
}

// scalesWithSigma reports whether the rows' precision is exactly their weight over sigma².
func (m *Model) scalesWithSigma() bool { return m.Family.hasSigma() && m.scale != nil }

func (m *Model) guides(r *Rows) []guide { return m.fitPilot(r).finish() }

func (m *Model) fitPilot(r *Rows) *pilot {
	const fixedSweeps, sweeps = 5, 25
	n := r.Len()
	level, _ := m.typicalPredictor(r)
	switch {
	case m.Family == ordinal:
		level = -r.typicalOffset(false)
	case !m.mean.hasLevel && (m.additive() || m.unitless()):
		level = 0
	}
	p := &pilot{m: m, rows: r, y: m.modelled(r), eta: make([]float64, n), residual: make([]float64, n), weight: make([]float64, n), dispersion: 1}
	vec.Combine(p.eta, r.mean.offset, level, nil, nil)
	for _, g := range r.groups {
		term := pilotTerm{share: make([]float64, n)}
		for _, column := range g.effects {
			term.variance = append(term.variance, math.Pow(m.mean.unit/spread(column), 2))
		}
		p.terms = append(p.terms, term)
	}
	directions := m.mean.basis(m.Fitted.Len())
	for sweep := range sweeps {
		p.linearize()
		p.updateFixed(directions)
		for _, t := range m.groupOrder() {
			if sweep >= fixedSweeps {
				p.updateGroups(t)
			}
		}
	}
	p.linearize()
	return p
}

// linearize sets the residuals and weights at the current eta.
func (p *pilot) linearize() {
	m, n := p.m, p.rows.Len()
	if m.Family == ordinal {
		p.linearizeOrdinal()
		return
	}
	means, step := make([]float64, n), 1e-6*m.mean.unit
	pearson, excess, squares := 0.0, 0.0, 0.0
	_ = graph.Evaluate(graph.Env{}, func(b *graph.Builder) { // links check nothing, so this cannot fail
		inverse := links[m.Link].inverse
		for i, eta := range p.eta {
			means[i] = inverse(b, graph.Const(eta)).Float()
			slope := 1.0
			if m.Link != "identity" {
				slope = (inverse(b, graph.Const(eta+step)).Float() - means[i]) / step
			}
			gap, size := p.y[i]-means[i], at(p.rows.weights, i, 1)*at(p.rows.trials, i, 1)
			p.residual[i], p.weight[i] = gap/slope, size*slope*slope/m.Family.variance(means[i])
			if !special.IsFinite(p.residual[i]) || !special.IsFinite(p.weight[i]) || p.weight[i] < 0 {
				p.residual[i], p.weight[i] = 0, 0
				continue
			}
			pearson, excess, squares = pearson+gap*gap/m.Family.variance(means[i]), excess+gap*gap, squares+means[i]*means[i]
		}
	})
	freedom := float64(n - len(p.rows.mean.columns) - 1)
	for _, term := range p.terms {
		freedom -= term.freedom
	}
	freedom = max(freedom, 1)
	switch {
	case m.Family == negbinomial:
		p.dispersion = max(excess*float64(n)/freedom-vec.Sum(means), 0) / squares
		for i := range p.weight {
			p.weight[i] /= 1 + p.dispersion*means[i]
		}
	case m.Family.scale != "":
		p.dispersion = pearson / freedom
		vec.Affine(p.weight, p.weight, 1/p.dispersion, 0)
	}
}

// linearizeOrdinal treats the middle of each category's share of the rows as a noisy view of the latent variable.
func (p *pilot) linearizeOrdinal() {
	below := make([]float64, len(p.m.Categories)+1)
	for _, y := range p.y {
		below[int(y)] += 1 / float64(len(p.y))
	}
	information := 1.0
	for c := 1; c < len(below); c++ {
		information -= below[c] * below[c] * below[c]
		below[c] += below[c-1]
	}
	if p.m.Link == "logit" {
		information /= 3
	}
	for i, y := range p.y {
		p.residual[i] = links[p.m.Link].apply((below[int(y)-1]+below[int(y)])/2) - p.eta[i]
		p.weight[i] = information * at(p.rows.weights, i, 1)
	}
}

// move adds change to eta, keeping each step short enough for a curved link.
func (p *pilot) move(change []float64) {
	if limit := p.m.mean.unit; !p.m.additive() {
		for i, x := range change {
			change[i] = min(max(x, -limit), limit)
		}
	}
	vec.Add(p.eta, p.eta, change)
	vec.Sub(p.residual, p.residual, change)
}

// updateFixed takes one preconditioned step in the intercept and one in the coefficients.
func (p *pilot) updateFixed(directions [][]float64) {
	columns, centers := p.rows.mean.columns, p.m.mean.centers
	pull, change := make([]float64, len(p.eta)), make([]float64, len(p.eta))
	advance := func() {
		vec.Mul(pull, p.weight, change)
		if length := vec.Dot(pull, p.residual) / vec.Dot(pull, change); special.IsFinite(length) {
			vec.Affine(change, change, length, 0)
			p.move(change)
		}
	}
	if vec.Fill(change, 1); p.m.mean.centered {
		advance()
	}
	vec.Mul(pull, p.weight, p.residual)
	slopes, step, total := make([]float64, len(columns)), make([]float64, len(columns)), vec.Sum(pull)
	for j, column := range columns {
		slopes[j] = vec.Dot(column, pull) - centers[j]*total
	}
	for _, direction := range directions {
		vec.AddScaled(step, step, vec.Dot(direction, slopes), direction)
	}
	vec.Combine(change, nil, -vec.Dot(step, centers), columns, step)
	advance()
}

// updateGroups solves for one term's effects and takes an EM step in their variances.
func (p *pilot) updateGroups(t int) {
	g, term := p.rows.groups[t], &p.terms[t]
	size, count := len(g.effects), len(p.m.groups[t].levels)
	information, values := make([]float64, count*size*size), make([]float64, count*size)
	for i, level := range g.index {
		for a, za := range g.effects {
			at := int(level)*size + a
			values[at] += za[i] * p.weight[i] * (p.residual[i] + term.share[i])
			for b, zb := range g.effects {
				information[at*size+b] += za[i] * p.weight[i] * zb[i]
			}
		}
	}
	variance := make([]float64, size)
	term.freedom = 0
	var factor mat.Cholesky
	var covariance mat.SymDense
	for level := range count {
		precision, evidence := mat.NewSymDense(size, information[level*size*size:][:size*size]), values[level*size:][:size]
		for a, v := range term.variance {
			precision.SetSym(a, a, precision.At(a, a)+1/v)
		}
		if !factor.Factorize(precision) || factor.InverseTo(&covariance) != nil {
			return
		}
		var effects mat.VecDense
		effects.MulVec(&covariance, mat.NewVecDense(size, evidence))
		for a := range size {
			evidence[a] = effects.AtVec(a)
			variance[a] += (evidence[a]*evidence[a] + covariance.At(a, a)) / float64(count)
			term.freedom += 1 - covariance.At(a, a)/term.variance[a]
		}
	}
	change := negated(term.share)
	for a, z := range g.effects {
		for i, level := range g.index {
			change[i] += z[i] * values[int(level)*size+a]
		}
	}
	p.move(change)
	vec.Add(term.share, term.share, change)
	term.variance = variance
}

// finish gives each term the target that it and the terms before it should
// explain. Later terms that are nested in it are averaged over, which lowers its
// weights; other later terms are held at their estimates.
func (p *pilot) finish() []guide {
	guides, order := make([]guide, len(p.terms)), p.m.groupOrder()
	for position, t := range order {
		g := guide{make([]float64, len(p.eta)), slices.Clone(p.weight)}
		vec.Add(g.target, p.eta, p.residual)
		for _, later := range slices.Backward(order[position+1:]) {
			if inner := p.rows.groups[later]; nested(inner, p.rows.groups[t]) {
				p.dilute(g.weight, inner, p.terms[later].variance)
			} else {
				vec.Sub(g.target, g.target, p.terms[later].share)
			}
		}
		if p.m.scalesWithSigma() {
			vec.Affine(g.weight, g.weight, p.dispersion, 0)
		}
		for i := range g.weight {
			if !special.IsFinite(g.weight[i]) || !special.IsFinite(g.target[i]) { // a row without weight leaves its group non-centred
				g.weight[i], g.target[i] = 0, 0
			}
		}
		guides[t] = g
	}
	return guides
}

func nested(inner, outer groupRows) bool {
	parents := make([]int32, len(inner.levels))
	for i, level := range inner.index {
		if parents[level] != 0 && parents[level] != outer.index[i]+1 {
			return false
		}
		parents[level] = outer.index[i] + 1
	}
	return len(inner.levels) > len(outer.levels)
}

// dilute lowers the weights of rows for the noise that their inner group adds to all of them.
func (p *pilot) dilute(weight []float64, inner groupRows, variance []float64) {
	noise := make([]float64, len(inner.levels))
	for a, z := range inner.effects {
		for i, level := range inner.index {
			noise[level] += weight[i] * z[i] * z[i] * variance[a]
		}
	}
	for i, level := range inner.index {
		weight[i] /= 1 + noise[level]
	}
}
