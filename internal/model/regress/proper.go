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
	improper := func(p *Parameter) bool { return !p.Prior.proper() }
	for _, p := range m.parts {
		if p.linear == nil {
			continue
		}
		w, hasFlat := p.working(m.Fitted, nil), slices.ContainsFunc(p.linear.all(), improper)
		if w == nil || len(w.y) == 0 {
			if hasFlat {
				m.Warnings = append(m.Warnings, fmt.Sprintf("With flat priors in the formula for %s, the posterior is improper if some rows are fitted best at an extreme of it.", p.name))
			}
			continue
		}
		if err := m.checkEnoughRows(p, w); err != nil {
			return err
		}
		if hasFlat && m.Fitted.Observed[p.response.index].truncation.Any() && !p.response.delayed {
			m.Warnings = append(m.Warnings, "With trunc() and flat priors the posterior can be improper: a distribution centred far beyond the bound may fit too. "+
				"Trust the fit only if the chains agree; proper priors remove the doubt.")
		}
		if runaway := w.separation(improper); runaway != nil {
			return fmt.Errorf("with flat priors the posterior is improper: the data have separation, so the likelihood keeps rising or stays level as %s grow without limit; %s",
				table.Quote(runaway), properRemedy)
		}
	}
	return nil
}

// checkEnoughRows refuses flat priors on more than the rows can settle, and an exact fit, at which the density of sigma has no finite mass near 0.
func (m *Model) checkEnoughRows(p *part, w *working) error {
	var scale *Parameter
	if s := p.response.part(sigma.name); s != nil && p.role == meanRole {
		scale = s.constant
	}
	flat := len(slices.DeleteFunc(slices.Clone(p.linear.all()), func(p *Parameter) bool { return p.Prior.proper() }))
	flatScale := scale != nil && !scale.Prior.proper()
	informative, needed := 0, flat+2*int(indicator(flatScale))
	for i := range w.y {
		switch {
		case !m.Fitted.Observed[p.response.index].measured(at(w.rows, i, i)):
		case m.counted:
			informative += int(min(at(w.weights, i, 1), maxCoefficients+2))
		case at(w.weights, i, 1) > 0:
			informative++
		}
	}
	if informative < needed && (flatScale || len(w.y) < needed) {
		return fmt.Errorf("with flat priors the posterior is improper: %d coefficients need at least %d fully observed rows, and there are %d; %s",
			flat, needed, informative, properRemedy)
	}
	if scale == nil || !w.additive || w.se != nil || scale.Prior.Lower > 0 || len(w.y) <= len(w.columns)+1 {
		return nil
	}
	factor := w.factor()
	last := factor[len(factor)-1]
	if math.Abs(last[len(last)-1]) <= 1e-13*norm(last) {
		return fmt.Errorf("the predictors give %s exactly, so the posterior of sigma is improper; leave out the predictors that were computed from it", p.response.Name)
	}
	return nil
}

// separated reports whether the likelihood leaves some coefficients of a part to their default prior. A large table is not searched.
func (m *Model) separated(p *part) bool {
	const mostColumns, mostCells = 40, 200_000
	if k := len(p.linear.coefficients) + 1; k > mostColumns || k*m.Fitted.Len() > mostCells {
		return false
	}
	w := p.working(m.Fitted, nil)
	return w != nil && w.separation(func(p *Parameter) bool { return p.Prior.joint }) != nil
}

// standardColumns returns the chosen coefficients, and copies of their columns on one scale.
func (w *working) standardColumns(chosen func(*Parameter) bool) (parameters []*Parameter, columns [][]float64) {
	l := w.linear
	centered := l.centered && (l.intercept == nil || l.priorIsCentered())
	if l.intercept != nil && chosen(l.intercept) {
		parameters, columns = append(parameters, l.intercept), append(columns, slices.Repeat([]float64{1}, len(w.y)))
	}
	for j, p := range l.coefficients {
		if chosen(p) {
			column := make([]float64, len(w.y))
			vec.Affine(column, w.columns[j], 1, -l.centers[j]*indicator(centered))
			vec.Affine(column, column, 1/l.spreads[j], 0)
			parameters, columns = append(parameters, p), append(columns, column)
		}
	}
	return parameters, columns
}

// separation names those of the chosen coefficients that can run off together, or returns nil.
//
// Such a direction d has a·d ≥ 0 for every row a (signed by its open side, and
// taken with both signs if it has none). By Stiemke's lemma there is none exactly
// when positive weights make the rows sum to 0. Non-negative least squares
// (Lawson and Hanson 1974) looks for those weights; what it cannot cancel is d.
func (w *working) separation(chosen func(*Parameter) bool) []string {
	if len(w.sides) == 0 {
		return nil
	}
	flat, columns := w.standardColumns(chosen)
	if len(columns) == 0 {
		return nil
	}
	n, sides := len(w.y), slices.Clone(w.sides)
	for i := range sides {
		if at(w.weights, i, 1) == 0 || at(w.trials, i, 1) == 0 {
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
