package regress

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/formula"
)

// Correlated effects make the same model from any origin of their columns, but a prior for
// the spread of intercepts in the year 0 means nothing. So the default priors are for the
// effects at a baseline: on columns that are uncorrelated, and count from where the data begin.

// findBaseline returns the unit triangle T for which the columns Z·T are at their baseline. Effects r on
// those are T·r on Z. It returns nil if Z is there already, or if its columns are not independent.
func findBaseline(z *formula.Matrix) triangle {
	const farthest = 2 // standard deviations below the mean, so that one outlier does not set the baseline
	size, first := len(z.Columns), 0
	centers, change := make([]float64, size), newTriangle(size)
	if z.Intercept {
		first, change[0][0] = 1, 1
		for e, column := range z.Columns {
			centers[e] = meanOrZero(column)
		}
	}
	r := factorColumns(z.Columns[first:], centers[first:])
	if !r.regular(len(r)) {
		return nil
	}
	moved, column := false, make([]float64, len(z.Columns[0]))
	for e := first; e < size; e++ {
		unit := make([]float64, e-first+1)
		unit[e-first] = r[e-first][e-first]
		copy(change[e][first:], r.solve(unit))
		change[e][0] -= vec.Dot(change[e], centers)
		vec.Combine(column, nil, 0, z.Columns, change[e])
		if z.Intercept && !twoValued(z.Columns[e]) { // a category has no lowest value, and stays centred
			change[e][0] += min(-slices.Min(column), farthest*spread(column))
		}
		for earlier := range e {
			if math.Abs(change[e][earlier])*norm(z.Columns[earlier]) < 1e-10*norm(column) {
				change[e][earlier] = 0
			}
			moved = moved || change[e][earlier] != 0
		}
	}
	if !moved {
		return nil
	}
	return change
}

func twoValued(x []float64) bool {
	least, most := slices.Min(x), slices.Max(x)
	return !slices.ContainsFunc(x, func(v float64) bool { return v != least && v != most })
}

// hasBaseline reports whether the term's parameter p differs between the origin and the baseline.
func (g *group) hasBaseline(p *Parameter) bool {
	e := slices.Index(g.sd, p)
	return g.baseline != nil && (e < 0 || slices.ContainsFunc(g.baseline[e+1:], func(column []float64) bool { return column[e] != 0 }))
}

// findBaseline puts the baselines of the group's terms side by side.
func (g *group) findBaseline(r *Rows) {
	all, moved := newTriangle(len(g.effects)), false
	for _, v := range g.members {
		own := findBaseline(v.in(r).Effects)
		moved = moved || own != nil
		for e := range v.size {
			all[v.first+e][v.first+e] = 1
			copy(all[v.first+e][v.first:], at(own, e, nil))
		}
	}
	if moved {
		g.baseline = all
	}
}

// settle samples the group at its baseline, unless the user gave it a prior at the origin.
func (g *group) settle(m *Model) error {
	var atOrigin, atBaseline *Parameter
	for _, p := range slices.Concat(g.sd, g.correlations) {
		switch {
		case !g.hasBaseline(p):
			p.Prior.centered = false
		case p.Prior.Given && p.Prior.centered:
			atBaseline = p
		case p.Prior.Given:
			atOrigin = p
		}
	}
	if atOrigin != nil && atBaseline != nil {
		return fmt.Errorf("the prior of %s is%s and that of %s is not; give both in the same way", atBaseline.Name, baselineSuffix, atOrigin.Name)
	}
	g.atBaseline = g.baseline != nil && atOrigin == nil
	if g.atBaseline {
		g.nameColumns(g.suffix + reportedSuffix)
		return nil
	}
	g.nameColumns(g.suffix)
	for _, v := range g.members {
		for e, column := range v.in(m.Fitted).Effects.Columns {
			if e > 0 && v.hasIntercept && math.Abs(meanOrZero(column)) > 5*spread(column) {
				m.note("The intercepts of %s are at %s = 0, far from the data, which suits neither their prior nor the sampler. Centre it: scale(%[2]s, scale = FALSE).",
					g.name, v.in(m.Fitted).Effects.Names[e])
			}
		}
	}
	return nil
}

// reportedSuffix ends the program's names for a term's effects at the origin, where it samples them at the baseline.
const reportedSuffix = "_at_0"

func (g *group) setDefaults(m *Model, _ []int) {
	columns := g.effectColumns(m.Fitted, g.atBaseline)
	for _, v := range g.members {
		for e := v.first; e < v.first+v.size; e++ {
			g.units[e] = v.part.linear.unit / spread(columns[e]) / 2
		}
	}
	for e, p := range g.sd {
		mean := g.means[e]
		for later := e + 1; later < len(g.means) && g.baseline != nil && !g.atBaseline; later++ {
			mean = math.Hypot(mean, g.baseline[later][e]*g.means[later])
		}
		if !p.Prior.Given {
			p.Prior = exponentialPrior(mean)
		}
	}
	for _, p := range slices.Concat(g.sd, g.correlations) {
		p.Prior.centered = g.atBaseline && g.hasBaseline(p)
		if p.Prior.centered {
			p.remark = g.describeBaseline()
		}
	}
}

func (g *group) describeBaseline() string {
	if v := g.members[0]; v.hasIntercept && v.size == 2 && len(g.effects) == 2 {
		return fmt.Sprintf("with the intercepts at %s = %.6g", g.effects[1], -g.baseline[1][0])
	}
	return "for the term's columns made uncorrelated, with numbers counted from near their lowest values"
}

// effectColumns returns the columns of the effects in some rows, at the baseline if there is one and it is asked for.
func (g *group) effectColumns(r *Rows, atBaseline bool) (columns [][]float64) {
	for _, v := range g.members {
		columns = append(columns, v.in(r).Effects.Columns...)
	}
	if !atBaseline || g.baseline == nil {
		return columns
	}
	moved := make([][]float64, len(columns))
	for e, weights := range g.baseline {
		moved[e] = make([]float64, r.Len())
		vec.Combine(moved[e], nil, 0, columns, weights)
	}
	return moved
}

// changeBasis returns the standard deviations and correlations of effects to which a linear map has been applied.
func (g *group) changeBasis(sd, correlations []float64, apply func([]float64) []float64) (newSD, newCorrelations []float64, err error) {
	factor, err := g.covarianceFactor(sd, correlations)
	if err != nil {
		return nil, nil, err
	}
	moved := mat.NewDense(len(sd), len(sd), nil)
	for j := range sd {
		moved.SetCol(j, apply(mat.Col(nil, j, factor)))
	}
	for second := range sd {
		newSD = append(newSD, norm(moved.RawRowView(second)))
		for first := range second {
			newCorrelations = append(newCorrelations, vec.Dot(moved.RawRowView(first), moved.RawRowView(second))/(newSD[first]*newSD[second]))
		}
	}
	return newSD, newCorrelations, nil
}
