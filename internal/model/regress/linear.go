package regress

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/model/table"
)

const maxCoefficients = 2000

// linear is one linear predictor: of the mean, or of log(sigma).
type linear struct {
	// suffix ends its names in the program.
	suffix string
	// intercept is nil if there is none, or if it is bounded and so counts among the coefficients.
	intercept    *Parameter
	coefficients []*Parameter
	// columns are the places of the coefficients in the model matrix.
	columns []int
	// centered means that centers holds the columns' means, and not zeros.
	centered         bool
	centers, spreads []float64
	// factor is that of the fitted columns, less their centers.
	factor triangle
	// level is a typical value of the predictor, and unit a large change in it.
	level, unit float64
	// hasLevel means that the columns can make a constant, as an intercept or all the levels of a factor do.
	hasLevel bool
	joint    joint
}

// newLinear chooses the columns of a model matrix that get coefficients.
func (m *Model) newLinear(matrix *formula.Matrix, suffix string) (*linear, error) {
	l := &linear{suffix: suffix, centered: matrix.Intercept}
	if len(matrix.Names) > maxCoefficients {
		return nil, fmt.Errorf("the formula has %d coefficients, and the limit is %d; a factor with many levels is better as a group term, (1 | g)", len(matrix.Names), maxCoefficients)
	}
	l.columns = positions(len(matrix.Names))
	if matrix.Intercept {
		l.columns = l.columns[1:]
	}
	l.measure(matrix)
	rows := float64(m.Fitted.Len())
	floors := make([]float64, len(l.columns))
	for j, column := range l.factor {
		// The first is lm's tolerance; the second is what centring leaves of a constant.
		if floors[j] = max(1e-7*norm(column), 1e-13*math.Abs(l.centers[j])*math.Sqrt(rows)); !special.IsFinite(floors[j]) {
			return nil, fmt.Errorf("the values of %s are too large to work with; rescale them", matrix.Names[l.columns[j]])
		}
	}
	kept := l.factor.independent(floors)
	if len(matrix.Names) > m.Fitted.Len() {
		// Here the surplus columns are no accident, and the priors tell them apart.
		kept = slices.DeleteFunc(positions(len(floors)), func(j int) bool { return norm(l.factor[j]) <= floors[j] })
		m.note("There are more coefficients (%d) than rows (%d), so the priors settle much of the answer.", len(matrix.Names), m.Fitted.Len())
	}
	if len(kept) < len(l.columns) {
		kept = table.Pick(l.columns, kept)
		aliased := table.Pick(matrix.Names, slices.DeleteFunc(l.columns, func(j int) bool { return slices.Contains(kept, j) }))
		m.Aliased = append(m.Aliased, aliased...)
		m.note("Left out as aliased (all zero, or a combination of earlier columns): %s.", table.Quote(aliased))
		l.columns = kept
		l.measure(matrix)
	}
	l.hasLevel = l.centered || spansConstant(table.Pick(matrix.Columns, l.columns), m.Fitted.Len())
	return l, nil
}

func spansConstant(columns [][]float64, rows int) bool {
	k := len(columns)
	r := factorColumns(append(columns[:k:k], slices.Repeat([]float64{1}, rows)), make([]float64, k+1))
	return math.Abs(r[k][k]) < 1e-7*math.Sqrt(float64(rows))
}

// Aliased names the columns of a design's model matrix that get no coefficient, and says so in a note.
func Aliased(design *formula.Design) (names []string, note string, err error) {
	m := &Model{Fitted: &Rows{Source: design.Rows}}
	_, err = m.newLinear(design.Mean, "")
	return m.Aliased, strings.Join(m.Notes, " "), err
}

func (l *linear) measure(matrix *formula.Matrix) {
	columns := table.Pick(matrix.Columns, l.columns)
	l.centers, l.spreads = make([]float64, len(columns)), make([]float64, len(columns))
	for j, column := range columns {
		if l.spreads[j] = spread(column); l.centered {
			l.centers[j] = stat.Mean(column, nil)
		}
	}
	l.factor = factorColumns(columns, l.centers)
}

// spread is the standard deviation, or for a constant its size, or else 1.
func spread(x []float64) float64 {
	if slices.Min(x) < slices.Max(x) {
		return stat.StdDev(x, nil)
	}
	return cmp.Or(math.Abs(x[0]), 1)
}

// uncenter makes a bounded intercept an ordinary coefficient, since centring would move its bounds.
func (l *linear) uncenter(matrix *formula.Matrix) {
	if l.intercept == nil || !l.intercept.Prior.bounded() || l.intercept.Prior.centered {
		return
	}
	l.coefficients, l.columns = slices.Insert(l.coefficients, 0, l.intercept), slices.Insert(l.columns, 0, 0)
	l.intercept, l.centered = nil, false
	l.measure(matrix)
}

// take sets p to the columns of matrix that have coefficients. l may be nil.
func (l *linear) take(p *predictors, matrix *formula.Matrix) {
	if l != nil {
		*p = predictors{table.Pick(matrix.Columns, l.columns), matrix.Offset}
	}
}

// free lists the coefficients that have no bounds.
func (l *linear) free() []int {
	return slices.DeleteFunc(positions(len(l.coefficients)), func(j int) bool { return l.coefficients[j].Prior.bounded() })
}

// step is how far one unit of a sampled coordinate moves the predictor. Random
// starts then spread widely, but not so far that a link overflows.
func (l *linear) step() float64 { return l.unit / (2 * math.Sqrt(float64(len(l.coefficients)+1))) }

// basis returns the directions, by column, along which the free
// coefficients are sampled. They undo the correlation between the columns, with
// a small ridge wherever a prior of its own keeps the posterior from following it fully.
func (l *linear) basis(rows int) (directions [][]float64) {
	free, k := l.free(), len(l.coefficients)
	r, ridge := factorColumns(table.Pick(l.factor, free), make([]float64, len(free))), newTriangle(len(free))
	regular := r.regular(len(r))
	for i, j := range free {
		if ridge[i][i] = l.spreads[j] / width; l.coefficients[j].Prior.flat() || l.coefficients[j].Prior.joint && regular {
			ridge[i][i] *= 1e-8
		}
	}
	r.absorb(ridge)
	for i := range free {
		unit, direction := make([]float64, i+1), make([]float64, k)
		unit[i] = l.step() * math.Sqrt(float64(rows))
		for place, x := range r.solve(unit) {
			direction[free[place]] = x
		}
		directions = append(directions, direction)
	}
	return directions
}

// start returns coefficients that bring a predictor without an intercept near its typical value.
func (l *linear) start(directions, columns [][]float64) []float64 {
	start, sums := make([]float64, len(columns)), make([]float64, len(columns))
	for j, column := range columns {
		sums[j] = vec.Sum(column)
	}
	squaredLength := l.step() * l.step() * float64(len(columns[0]))
	for _, direction := range directions {
		vec.AddScaled(start, start, l.level*vec.Dot(direction, sums)/squaredLength, direction)
	}
	return start
}
