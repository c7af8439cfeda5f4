package regress

import (
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/table"
)

const properRemedy = "use the default priors, or give proper ones with --prior"

// checkProper refuses models whose posterior has no finite mass.
func (m *Model) checkProper() error {
	flat, columns := m.standardColumns(func(p *Parameter) bool { return !p.Prior.proper() })
	r := m.Fitted
	flatScale := m.scale != nil && !m.scale.Prior.proper()
	informative, needed := 0, len(flat)
	for i := range r.y {
		switch {
		case !r.measured(i):
		case m.counted:
			informative += int(min(at(r.weights, i, 1), maxCoefficients+2))
		case at(r.weights, i, 1) > 0:
			informative++
		}
	}
	if flatScale {
		needed += 2
	}
	if informative < needed && (flatScale || r.Len() < needed) {
		return fmt.Errorf("with flat priors the posterior is improper: %d coefficients need at least %d fully observed rows, and there are %d; %s",
			len(flat), needed, informative, properRemedy)
	}
	if err := m.checkResiduals(); err != nil {
		return err
	}
	if r.truncation.Any() && len(flat) > 0 {
		m.Warnings = append(m.Warnings, "With trunc() and flat priors the posterior can be improper: a distribution centred far beyond the bound may fit too. "+
			"Trust the fit only if the chains agree; proper priors remove the doubt.")
	}
	if m.sigma != nil && slices.ContainsFunc(m.Parameters, func(p *Parameter) bool { return p.Class == SigmaCoefficient && !p.Prior.proper() }) {
		m.Warnings = append(m.Warnings, "With flat priors in the formula for sigma, the posterior is improper if the mean can fit some of the rows exactly.")
	}
	if runaway := m.separation(flat, columns); runaway != nil {
		return fmt.Errorf("with flat priors the posterior is improper: the data have separation, so the likelihood keeps rising or stays level as %s grow without limit; %s",
			table.Quote(runaway), properRemedy)
	}
	return nil
}

// checkResiduals refuses an exact fit, at which the density of sigma has no finite mass near 0.
func (m *Model) checkResiduals() error {
	r := m.Fitted
	if m.scale == nil || !m.additive() || m.scale.Prior.Lower > 0 || r.Len() <= len(r.mean.columns)+1 {
		return nil
	}
	factor := m.factorWithResponse(r)
	last := factor[len(factor)-1]
	if math.Abs(last[len(last)-1]) <= 1e-13*norm(last) {
		return fmt.Errorf("the predictors give %s exactly, so the posterior of sigma is improper; leave out the predictors that were computed from it", m.Design.ResponseName)
	}
	return nil
}

// separated reports whether the likelihood leaves some coefficients to their default prior. A large table is not searched.
func (m *Model) separated() bool {
	const mostColumns, mostCells = 40, 200_000
	if k := len(m.mean.coefficients) + 1; k > mostColumns || k*m.Fitted.Len() > mostCells {
		return false
	}
	return m.separation(m.standardColumns(func(p *Parameter) bool { return p.Prior.joint })) != nil
}

// standardColumns returns the chosen coefficients and, if the data can have separation, their columns.
func (m *Model) standardColumns(chosen func(*Parameter) bool) (flat []*Parameter, columns [][]float64) {
	l := m.mean
	centered := l.centered && (l.intercept == nil || l.priorIsCentered())
	if l.intercept != nil && chosen(l.intercept) {
		flat, columns = append(flat, l.intercept), append(columns, nil)
	}
	for j, p := range l.coefficients {
		if chosen(p) {
			flat, columns = append(flat, p), append(columns, m.Fitted.mean.columns[j])
		}
	}
	if !m.canSeparate() {
		return flat, nil
	}
	for i, p := range flat {
		column := slices.Repeat([]float64{1}, m.Fitted.Len())
		if j := slices.Index(l.coefficients, p); j >= 0 {
			if copy(column, columns[i]); centered {
				vec.Affine(column, column, 1, -l.centers[j])
			}
			vec.Affine(column, column, 1/l.spreads[j], 0)
		}
		columns[i] = column
	}
	return flat, columns
}

func (m *Model) canSeparate() bool {
	return m.Discrete() && m.Link != "identity" && m.Link != "sqrt" || m.Fitted.censoring.Any() || m.Family.hasSigma() && m.Link == "log"
}

// openSide is the direction, -1 or 1, in which row i's predictor can run off
// without its likelihood falling, or 0 if there is none.
func (m *Model) openSide(i int) int {
	r := m.Fitted
	switch y := r.y[i]; {
	case r.censoredSide(i) == betweenBounds:
		return 0
	case r.censoredSide(i) != 0:
		return r.censoredSide(i)
	case m.Family == ordinal && y == 1, m.Family != ordinal && (m.Discrete() || m.Link == "log") && y <= 0:
		return -1
	case m.Family == ordinal && int(y) == len(m.Categories), m.Family == bernoulli, m.Family == binomial && y == r.trials[i]:
		return 1
	}
	return 0
}

// separation names coefficients that can run off together, or returns nil.
//
// Such a direction d has a·d ≥ 0 for every row a (signed by its open side, and
// taken with both signs if it has none). By Stiemke's lemma there is none exactly
// when positive weights make the rows sum to 0. Non-negative least squares
// (Lawson and Hanson 1974) looks for those weights; what it cannot cancel is d.
func (m *Model) separation(flat []*Parameter, columns [][]float64) []string {
	if len(columns) == 0 {
		return nil
	}
	n, k := m.Fitted.Len(), len(flat)
	sides := make([]float64, n, n+k)
	for i := range sides {
		if sides[i] = float64(m.openSide(i)); at(m.Fitted.weights, i, 1) == 0 || at(m.Fitted.trials, i, 1) == 0 {
			for _, column := range columns {
				column[i] = 0
			}
		}
	}
	for j, p := range flat { // a bound on a coefficient closes one side as a row does
		if p.Prior.bounded() {
			sides = append(sides, math.Copysign(1, p.Prior.Lower+p.Prior.Upper)) // one of the two is infinite
			for c := range columns {
				columns[c] = append(columns[c], 0)
			}
			columns[j][len(sides)-1] = 1
		}
	}
	direction := uncancelled(columns, sides)
	if norm(direction) < 1e-7*math.Sqrt(float64(n)) {
		return nil
	}
	var names []string
	for j, p := range flat {
		if math.Abs(direction[j]) > 1e-3*norm(direction) {
			names = append(names, p.Name)
		}
	}
	return names
}

// uncancelled returns the shortest sum of the signed rows with weights of at least 1.
func uncancelled(columns [][]float64, sides []float64) []float64 {
	k := len(columns)
	target, along := make([]float64, k), make([]float64, len(sides))
	for j, column := range columns {
		target[j] = -vec.Dot(column, sides)
	}
	var active [][]float64
	var weights []float64
	sum := make([]float64, k)
	for range 20 * (k + 5) {
		vec.Combine(sum, target, 0, active, negated(weights))
		vec.Combine(along, nil, 0, columns, sum)
		best, gain := -1, 1e-9*max(norm(sum), 1)
		for i, x := range along {
			if sides[i] == 0 {
				x = math.Abs(x)
			} else {
				x *= sides[i]
			}
			if x > gain {
				best, gain = i, x
			}
		}
		if best < 0 || len(active) == k {
			break
		}
		row := make([]float64, k)
		for j, column := range columns {
			row[j] = column[best] * math.Copysign(1, along[best])
		}
		active, weights = keepPositive(append(active, row), append(weights, 0), target)
	}
	return sum
}

// keepPositive moves weights towards the least-squares ones, dropping each row whose weight reaches 0.
func keepPositive(active [][]float64, weights, target []float64) ([][]float64, []float64) {
	for {
		best, share, leaving := leastSquares(active, target), 1.0, -1
		for i, w := range best {
			if w < 0 && weights[i]/(weights[i]-w) <= share {
				share, leaving = weights[i]/(weights[i]-w), i
			}
		}
		if leaving < 0 {
			return active, best
		}
		for i := range weights {
			weights[i] += share * (best[i] - weights[i])
		}
		active, weights = slices.Delete(active, leaving, leaving+1), slices.Delete(weights, leaving, leaving+1)
	}
}

func negated(x []float64) []float64 {
	out := make([]float64, len(x))
	vec.Affine(out, x, -1, 0)
	return out
}
