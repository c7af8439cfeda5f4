package regress

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/model/table"
)

// pilot is a rough penalised least-squares fit of a working model with its group terms: a linear, Poisson or
// logistic one, whatever the link. Its variances keep the default priors from pulling together groups that lie far apart.
type pilot struct {
	*working
	// target is the response of that fit, and eta its linear predictor. The likelihood of
	// a row is about normal in eta, with mean eta + residual and precision weight.
	target, eta, residual, weight []float64
	// dispersion multiplies the variance.
	dispersion float64
	terms      []pilotTerm
}

type pilotTerm struct {
	// columns are those of the effects, at their baseline, and index gives each row's group.
	columns [][]float64
	index   []int32
	levels  int
	// variance is by effect, and share each row's part of eta.
	variance, share []float64
	// freedom is the effective number of parameters.
	freedom float64
}

// newPilot takes the columns of a part's group terms. Without a working model, it cannot be run.
func newPilot(p *part, r *Rows, w *working) *pilot {
	fit := &pilot{working: w, dispersion: 1}
	for _, v := range p.varying {
		term := pilotTerm{columns: v.group.effectColumns(r, true)[v.first:][:v.size], index: v.in(r).Factor.Codes, levels: len(v.group.levels)}
		if w != nil && w.rows != nil {
			term.columns, term.index = formula.PickRows(term.columns, w.rows), table.Pick(term.index, w.rows)
		}
		term.share = make([]float64, len(term.index))
		for _, column := range term.columns {
			term.variance = append(term.variance, math.Pow(p.linear.unit/spread(column), 2))
		}
		fit.terms = append(fit.terms, term)
	}
	return fit
}

func (p *pilot) run() {
	const fixedSweeps, sweeps = 5, 25
	n, level := len(p.y), p.linear.nullLevel()
	p.target, p.eta, p.residual, p.weight = make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	for i, y := range p.y {
		p.target[i] = links[p.link].apply(y)
	}
	if p.unitless() {
		p.target, level = p.canonical()
	}
	vec.Combine(p.eta, p.offset, level, nil, nil)
	directions := p.linear.basis(p.linear.rows)
	for sweep := range sweeps {
		p.linearize()
		p.updateFixed(directions)
		for t := 0; t < len(p.terms) && sweep >= fixedSweeps; t++ {
			p.updateGroups(&p.terms[t])
		}
	}
	p.linearize()
}

// linearize sets the residuals and weights at the current eta.
func (p *pilot) linearize() {
	pearson := 0.0
	for i, eta := range p.eta {
		mean, slope, variance := eta, 1.0, 1.0
		switch {
		case p.link == "log":
			mean = math.Exp(eta)
			slope, variance = mean, mean
			if !p.discrete {
				variance *= mean
			}
		case p.unitless():
			mean = special.InvLogit(eta)
			slope, variance = mean*(1-mean), mean*(1-mean)
		case p.se != nil:
			variance = p.se[i] * p.se[i]
		}
		gap := p.target[i] - mean
		p.residual[i], p.weight[i] = gap/slope, at(p.weights, i, 1)*at(p.trials, i, 1)*slope*slope/variance
		if !special.IsFinite(p.residual[i]) || !special.IsFinite(p.weight[i]) {
			p.residual[i], p.weight[i] = 0, 0
			continue
		}
		pearson += at(p.trials, i, 1) * gap * gap / variance
	}
	freedom := float64(len(p.y) - len(p.columns) - 1)
	for _, term := range p.terms {
		freedom -= term.freedom
	}
	if (p.dispersed || !p.unitless()) && p.se == nil {
		p.dispersion = pearson / max(freedom, 1)
		vec.Affine(p.weight, p.weight, 1/p.dispersion, 0)
	}
}

// move adds change to eta, keeping each step short enough for a curved link.
func (p *pilot) move(change []float64) {
	if limit := p.linear.unit; p.unitless() {
		for i, x := range change {
			change[i] = min(max(x, -limit), limit)
		}
	}
	vec.Add(p.eta, p.eta, change)
	vec.Sub(p.residual, p.residual, change)
}

// updateFixed takes one preconditioned step in the intercept and one in the coefficients.
func (p *pilot) updateFixed(directions [][]float64) {
	columns, centers := p.columns, p.linear.centers
	pull, change := make([]float64, len(p.eta)), make([]float64, len(p.eta))
	advance := func() {
		vec.Mul(pull, p.weight, change)
		if length := vec.Dot(pull, p.residual) / vec.Dot(pull, change); special.IsFinite(length) {
			vec.Affine(change, change, length, 0)
			p.move(change)
		}
	}
	if p.linear.centered {
		vec.Fill(change, 1)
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
func (p *pilot) updateGroups(term *pilotTerm) {
	size, count := len(term.columns), term.levels
	information, values := make([]float64, count*size*size), make([]float64, count*size)
	for i, level := range term.index {
		for a, za := range term.columns {
			at := int(level)*size + a
			values[at] += za[i] * p.weight[i] * (p.residual[i] + term.share[i])
			for b, zb := range term.columns {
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
	for a, z := range term.columns {
		for i, level := range term.index {
			change[i] += z[i] * values[int(level)*size+a]
		}
	}
	p.move(change)
	vec.Add(term.share, term.share, change)
	term.variance = variance
}
