package regress

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stan/data"
)

const maxCoefficients = 2000

// linear is the term that a model matrix makes: an intercept, coefficients and an offset.
type linear struct {
	part *part
	// intercept is nil if there is none, or if it is bounded and so counts among the coefficients.
	intercept    *Parameter
	coefficients []*Parameter
	// columns are the places of the coefficients in the fitted model matrix.
	matrix  *formula.Matrix
	columns []int
	rows    int
	// centered means that centers holds the columns' means, and not zeros.
	centered         bool
	centers, spreads []float64
	// factor is that of the fitted columns, less their centers.
	factor triangle
	// level is a typical value of the predictor, and unit a large change in it.
	level, unit float64
	// hasLevel means that the columns can make a constant, as an intercept or all the levels of a factor do.
	hasLevel  bool
	joint     joint
	horseshoe *horseshoe
}

func (m *Model) addLinear(p *part) error {
	l, err := m.newLinear(p.in(m.Fitted).Matrix, m.Fitted.Len())
	if err != nil {
		return err
	}
	l.part, l.unit, l.joint.name = p, 1, strings.TrimSuffix("linear predictor of "+p.title(), " of ")
	p.linear, p.terms, m.components = l, append(p.terms, l), append(m.components, l)
	responseUnit := 1.0
	if p.role == meanRole && p.response.additive() {
		w := p.working(m.Fitted, nil)
		responseUnit = weightedSpread(w.y, w.weights)
	}
	declare := func(class Class, name, column string) *Parameter {
		c := m.declare(class, name, "", column, sharedPrior())
		c.linear = l
		switch p.role {
		case familyRole:
			c.Class, c.set = OtherCoefficient, p.name+"_coefficients"
		case curveRole:
			c.Class, c.set = OtherCoefficient, p.name
		}
		return c
	}
	if l.matrix.Intercept && (p.role != meanRole || !p.response.Ordinal()) {
		l.intercept = declare(Intercept, p.prefix+formula.InterceptName, "Intercept"+p.suffix)
		l.intercept.isIntercept, l.intercept.Prior.centered = true, len(l.columns) > 0
	}
	for _, column := range l.columns {
		c := declare(Coefficient, m.coefficientName(p.response, p.prefix+l.matrix.Names[column]), "")
		c.Standardize, l.coefficients = weightedSpread(l.matrix.Columns[column], m.Fitted.weights)/responseUnit, append(l.coefficients, c)
	}
	return nil
}

// newLinear chooses the columns of a model matrix that get coefficients.
func (m *Model) newLinear(matrix *formula.Matrix, rows int) (*linear, error) {
	l := &linear{matrix: matrix, rows: rows, centered: matrix.Intercept}
	if len(matrix.Names) > maxCoefficients {
		return nil, fmt.Errorf("the formula has %d coefficients, and the limit is %d; a factor with many levels is better as a group term, (1 | g)", len(matrix.Names), maxCoefficients)
	}
	l.columns = positions(len(matrix.Names))
	if matrix.Intercept {
		l.columns = l.columns[1:]
	}
	l.measure()
	floors := make([]float64, len(l.columns))
	for j, column := range l.factor {
		// The first is lm's tolerance; the second is what centring leaves of a constant.
		floors[j] = max(1e-7*norm(column), 1e-13*math.Abs(l.centers[j])*math.Sqrt(float64(rows)))
		if !special.IsFinite(floors[j]) {
			return nil, fmt.Errorf("the values of %s are too large to work with; rescale them", matrix.Names[l.columns[j]])
		}
	}
	kept := l.factor.independent(floors)
	if len(matrix.Names) > rows {
		// Here the surplus columns are no accident, and the priors tell them apart.
		kept = slices.DeleteFunc(positions(len(floors)), func(j int) bool { return norm(l.factor[j]) <= floors[j] })
		m.note("There are more coefficients (%d) than rows (%d), so the priors settle much of the answer.", len(matrix.Names), rows)
	}
	if len(kept) < len(l.columns) {
		kept = table.Pick(l.columns, kept)
		aliased := table.Pick(matrix.Names, slices.DeleteFunc(l.columns, func(j int) bool { return slices.Contains(kept, j) }))
		if !slices.Contains(m.Aliased, aliased[0]) { // the categories of a response share their columns
			m.Aliased = append(m.Aliased, aliased...)
			m.note("Left out as aliased (all zero, or a combination of earlier columns): %s.", table.Quote(aliased))
		}
		l.columns = kept
		l.measure()
	}
	l.hasLevel = l.centered || spansConstant(table.Pick(matrix.Columns, l.columns), rows)
	return l, nil
}

// Aliased names the columns of a design's first model matrix that get no coefficient, and says so in a note.
func Aliased(design *formula.Design) (names []string, note string, err error) {
	m := &Model{}
	_, err = m.newLinear(design.Mean(), len(design.Rows))
	return m.Aliased, strings.Join(m.Notes, " "), err
}

func (l *linear) measure() {
	columns := table.Pick(l.matrix.Columns, l.columns)
	l.centers, l.spreads = make([]float64, len(columns)), make([]float64, len(columns))
	for j, column := range columns {
		l.spreads[j] = spread(column)
		if l.centered {
			l.centers[j] = stat.Mean(column, nil)
		}
	}
	l.factor = factorColumns(columns, l.centers)
}

// weightedSpread is [spread] with each row counted by its weight, unless weights is nil.
func weightedSpread(x, weights []float64) float64 {
	if weights != nil {
		if sd := stat.StdDev(x, weights); sd > 0 {
			return sd
		}
	}
	return spread(x)
}

// settle makes a bounded intercept an ordinary coefficient, since centring would move its bounds.
func (l *linear) settle(m *Model) error {
	if p := l.part; p.role == curveRole {
		if err := l.placeByPrior(); err != nil {
			return err
		}
	}
	if l.intercept != nil && l.intercept.Prior.bounded() && !l.intercept.Prior.centered {
		l.coefficients, l.columns = slices.Insert(l.coefficients, 0, l.intercept), slices.Insert(l.columns, 0, 0)
		l.intercept, l.centered = nil, false
		l.measure()
	}
	for j, c := range l.coefficients {
		c.Column = element("b"+l.part.suffix, j)
	}
	return m.addHorseshoe(l)
}

// all lists the coefficients and then the intercept, if any.
func (l *linear) all() []*Parameter {
	if l.intercept == nil {
		return l.coefficients
	}
	return append(slices.Clip(l.coefficients), l.intercept)
}

// shift is the coefficients' part of the predictor at the columns' centers, given the values of all parameters.
func (l *linear) shift(values []float64) float64 {
	return vec.Dot(valuesOf(l.coefficients, values), l.centers)
}

// free lists the coefficients that are sampled together: those without bounds or a horseshoe.
func (l *linear) free() []int {
	return slices.DeleteFunc(positions(len(l.coefficients)), func(j int) bool {
		return l.coefficients[j].Prior.bounded() || l.coefficients[j].Prior.Distribution == horseshoeName
	})
}

// interceptName is the intercept that the program samples.
func (l *linear) interceptName() string {
	if len(l.coefficients) > 0 {
		return l.intercept.Column + "_centered"
	}
	return l.intercept.Column
}

// interceptOfPrior is the intercept that its prior is for.
func (l *linear) interceptOfPrior() string {
	if l.priorIsCentered() {
		return l.interceptName()
	}
	return l.intercept.Column
}

func (l *linear) summand() string {
	var terms []string
	switch s := l.part.suffix; {
	case l.intercept != nil && len(l.coefficients) > 0:
		terms = []string{l.interceptName(), "X" + s + "_centered * b" + s}
	case l.intercept != nil:
		terms = []string{l.interceptName()}
	case len(l.coefficients) > 0:
		terms = []string{"X" + s + " * b" + s}
	}
	if l.matrix.Offset != nil {
		terms = append(terms, "known"+l.part.suffix)
	}
	return strings.Join(terms, " + ")
}

func (l *linear) add(sum *weightedSum, p *Predictor, r *Rows, row int) error {
	matrix := l.part.in(r).Matrix
	if l.intercept != nil {
		sum.add(p.of(l.intercept), 1)
	}
	for j, c := range l.coefficients {
		sum.add(p.of(c), matrix.Columns[l.columns[j]][row])
	}
	sum.constant += at(matrix.Offset, row, 0)
	return nil
}

func (l *linear) write(w *writer) {
	at := w.with(l.part.suffix)
	if l.matrix.Offset != nil && !w.summarized {
		at.add(&w.data, "vector[N] known#;  // the offset")
	}
	if l.intercept != nil {
		l.writeIntercept(w)
	}
	if len(l.coefficients) == 0 {
		return
	}
	at.add(&w.data, "int<lower=1> K#;  // coefficients: %s", comment(listed(table.Pick(l.matrix.Names, l.columns))))
	if !w.summarized {
		at.add(&w.data, "matrix[N, K#] X#;")
	}
	if l.centered {
		at.add(&w.data, "row_vector[K#] X#_means;")
	}
	l.writeCoefficients(w)
	if l.intercept != nil {
		at.add(&w.transformed, "real Intercept# = Intercept#_centered - X#_means * b#;")
	}
	if l.intercept != nil && !w.summarized {
		at.add(&w.transformedData, "matrix[N, K#] X#_centered = X# - rep_matrix(X#_means, N);")
	}
	l.writeJoint(w)
}

func (l *linear) writeIntercept(w *writer) {
	prior, remark := l.intercept.Prior, ""
	if len(l.coefficients) > 0 {
		remark = "  // " + atMeans
	}
	transform := cmp.Or(bounds(prior, 1), fmt.Sprintf("<offset=%s, multiplier=%s>", literal(roundTo(l.level, l.unit)), literal(short(l.unit/2))))
	w.parameters.add("real%s %s;%s", transform, l.interceptName(), remark)
	w.writePrior(l.interceptOfPrior(), prior, "")
}

func (l *linear) writeCoefficients(w *writer) {
	at := w.with(l.part.suffix)
	start, free := "rep_vector(0, K#)", len(l.free())
	if free > 0 {
		size := "K#"
		if free < len(l.coefficients) {
			size = strconv.Itoa(free)
		}
		start = "b#_basis * b#_free"
		if !l.centered {
			at.add(&w.data, "vector[K#] b#_start;")
			start = "b#_start + " + start
		}
		at.add(&w.data, "matrix[K#, "+size+"] b#_basis;  // undoes the scales and correlations of the columns of X#")
		at.add(&w.parameters, "vector["+size+"] b#_free;")
	}
	at.add(&w.transformed, "vector[K#] b# = "+start+";")
	for j, c := range l.coefficients {
		if c.Prior.bounded() {
			w.transformed.add("%s = %s;", c.Column, w.inUnits(at.name("b#_"+strconv.Itoa(j+1)), c.Prior, l.step()/l.spreads[j]))
		}
		w.writePrior(c.Column, c.Prior, c.Name)
	}
	if l.horseshoe != nil {
		l.horseshoe.write(w)
	}
}

func (l *linear) writeJoint(w *writer) {
	j, at := &l.joint, w.with(l.part.suffix)
	if j.axes == nil {
		return
	}
	terms, size := "b#", "K#"
	if l.intercept != nil {
		terms, size = "append_row(b#, "+l.interceptOfPrior()+")", "K# + 1"
	}
	at.add(&w.data, "int<lower=1> A#;  // coefficients that share a prior")
	at.add(&w.data, "matrix[A#, "+size+"] prior#_axes;  // takes them to uncorrelated, standardised columns")
	at.add(&w.data, "vector[A#] prior#_center;  // where the predictor, less any offset, is %s in every row", literal(j.level))
	at.add(&w.model, "// A weak prior that does not depend on the origins, units or contrasts of the columns.")
	at.add(&w.model, "prior#_axes * "+terms+" ~ normal(prior#_center, %s);", literal(j.scale))
}

func (l *linear) data(set data.Set, r *Rows) {
	matrix, s, k := l.part.in(r).Matrix, l.part.suffix, len(l.coefficients)
	if matrix.Offset != nil && !r.summarized {
		set["known"+s] = vectorValue(matrix.Offset, false)
	}
	if k == 0 {
		return
	}
	set["K"+s] = data.Int(k)
	if !r.summarized {
		set["X"+s] = matrixValue(r.Len(), table.Pick(matrix.Columns, l.columns))
	}
	if j := &l.joint; j.axes != nil {
		set["A"+s] = data.Int(len(j.free))
		set["prior"+s+"_axes"], set["prior"+s+"_center"] = matrixValue(len(j.free), j.matrix), vectorValue(j.center(j.axes), false)
	}
	if l.centered {
		set["X"+s+"_means"] = vectorValue(l.centers, false)
	}
	if directions := l.basis(l.rows); directions != nil {
		set["b"+s+"_basis"] = matrixValue(k, directions)
		if !l.centered {
			set["b"+s+"_start"] = vectorValue(l.start(directions, table.Pick(l.matrix.Columns, l.columns)), false)
		}
	}
}

func (l *linear) draw(d *priorDraw) {
	if l.horseshoe != nil {
		l.horseshoe.draw(d)
	}
	l.drawJoint(d)
	if p := l.intercept; p != nil && p.Prior.centered {
		d.set([]*Parameter{p}, []float64{d.values[p.index] - l.shift(d.values)})
	}
}

func (l *linear) logPrior(values []float64) (float64, error) {
	if l.intercept != nil && l.priorIsCentered() {
		values[l.intercept.index] += l.shift(values)
	}
	if l.joint.axes == nil {
		return 0, nil
	}
	return l.joint.logDensity(valuesOf(l.joint.terms, values)), nil
}

func spansConstant(columns [][]float64, rows int) bool {
	k := len(columns)
	r := factorColumns(append(columns[:k:k], slices.Repeat([]float64{1}, rows)), make([]float64, k+1))
	return math.Abs(r[k][k]) < 1e-7*math.Sqrt(float64(rows))
}

// spread is the standard deviation, or for a constant its size, or else 1.
func spread(x []float64) float64 {
	if slices.Min(x) < slices.Max(x) {
		return stat.StdDev(x, nil)
	}
	return cmp.Or(math.Abs(x[0]), 1)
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
		ridge[i][i] = l.spreads[j] / width
		if l.coefficients[j].Prior.flat() || l.coefficients[j].Prior.joint && regular {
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
