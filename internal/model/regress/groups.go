package regress

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/mixwell/mixwell/internal/engine/dist"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/stan/data"
)

// group is effects that vary between the levels of one factor, and are normal together.
// They come from one term, or from those in several formulas that share an ID.
type group struct {
	// index is its place among the model's groups, and suffix ends its names in the program.
	index            int
	name, id, suffix string
	// columns are those of the table that name the levels.
	columns, levels, effects []string
	members                  []*varying
	correlated               bool
	// baseline is that of findBaseline, and atBaseline means that the priors and the program use it.
	baseline   triangle
	atBaseline bool
	// values run over levels within effects.
	sd, correlations, values []*Parameter
	// means are the prior means of sd at the baseline, and units their sizes in the program.
	means, units []float64
}

// varying is a group term of one part, such as (1 + x | g).
type varying struct {
	group *group
	part  *part
	// place is among the group terms of its part. Its effects are those of the group from first on.
	place, first, size int
	hasIntercept       bool
}

func (v *varying) in(r *Rows) *formula.Group { return &v.part.in(r).Groups[v.place] }

func (m *Model) addGroups() error {
	for _, p := range m.parts {
		for place := 0; p.linear != nil && place < len(p.in(m.Fitted).Groups); place++ {
			if err := m.addVarying(&varying{part: p, place: place}); err != nil {
				return err
			}
		}
	}
	for _, g := range m.groups {
		for _, effect := range g.effects {
			g.sd = append(g.sd, m.declareWithin(0, infinity, Spread, "sd_"+g.name, "["+effect+"]", "", Prior{}))
		}
		if g.correlated {
			g.correlations = m.declareCorrelations("cor_"+g.name, g.effects)
			g.findBaseline(m.Fitted)
		}
		g.means, g.units = make([]float64, len(g.sd)), make([]float64, len(g.sd))
	}
	for _, g := range m.groups {
		for _, effect := range g.effects {
			for _, level := range g.levels {
				g.values = append(g.values, m.declare(Effect, "r_"+g.name, "["+level+","+effect+"]", "", Prior{}))
			}
		}
	}
	return nil
}

func (m *Model) addVarying(v *varying) error {
	source := v.in(m.Fitted)
	for _, g := range m.groups {
		switch {
		case source.ID == "" || g.id != source.ID:
		case g.name == source.Name:
			v.group = g
		case !slices.ContainsFunc(g.columns, func(name string) bool { return slices.Contains(source.Columns, name) }): // a/b makes two
			return fmt.Errorf("the terms marked |%s| are correlated, so they need the same groups, but have %s and %s", g.id, g.name, source.Name)
		}
	}
	if v.group == nil {
		v.group = &group{
			index: len(m.groups), name: source.Name, id: source.ID, suffix: "_" + m.names.suffix(source.Name),
			columns: source.Columns, levels: source.Factor.Levels, correlated: source.Correlated,
		}
		m.groups, m.components = append(m.groups, v.group), append(m.components, v.group)
	}
	g, p := v.group, v.part
	if g.correlated != source.Correlated {
		return fmt.Errorf("of the terms marked |%s|, some are correlated and some are not", g.id)
	}
	v.first, v.size, v.hasIntercept = len(g.effects), len(source.Effects.Names), source.Effects.Intercept
	for _, name := range source.Effects.Names {
		g.effects = append(g.effects, p.prefix+name)
	}
	g.members, p.varying, p.terms = append(g.members, v), append(p.varying, v), append(p.terms, v)
	return nil
}

// declareCorrelations declares those of the pairs (1,2), (1,3), (2,3), (1,4) and so on.
func (m *Model) declareCorrelations(base string, names []string) (correlations []*Parameter) {
	for second := range names {
		for first := range second {
			p := m.declare(Correlation, base, "["+names[first]+","+names[second]+"]", "", newPrior(lkj, 1))
			p.lower, p.upper, p.shared = -1, 1, p.Base
			correlations = append(correlations, p)
		}
	}
	return correlations
}

func nameCorrelations(correlations []*Parameter, matrix string) {
	first, second := 0, 1
	for _, p := range correlations {
		p.Column = element(matrix, first, second)
		first++
		if first == second {
			first, second = 0, second+1
		}
	}
}

// single reports whether the group has one effect, so that the program needs no vectors of them.
func (g *group) single() bool { return len(g.effects) == 1 }

// ones reports whether its only effect is an intercept, so that the program needs no column for it.
func (g *group) ones() bool { return g.single() && g.members[0].hasIntercept }

func (g *group) nameColumns(suffix string) {
	nameCorrelations(g.correlations, "Omega"+suffix)
	for e, p := range g.sd {
		p.Column = element("sd"+suffix, e)
		for j := range g.levels {
			g.values[e*len(g.levels)+j].Column = element("r"+suffix, j, e)
			if g.single() {
				p.Column, g.values[j].Column = "sd"+suffix, element("r"+suffix, j)
			}
		}
	}
}

func (v *varying) summand() string {
	code := "Z#[n] * r#[group#[n]]"
	switch {
	case v.group.ones():
		code = "r#[group#[n]]"
	case v.size < len(v.group.effects):
		code = fmt.Sprintf("Z#[n, %d:%d] * r#[group#[n], %[1]d:%[2]d]", v.first+1, v.first+v.size)
	}
	return strings.ReplaceAll(code, "#", v.group.suffix)
}

// effectCode is the code for one of its effects in row n, on the formula's own columns.
func (v *varying) effectCode(e int) string {
	g := v.group
	variable, _, _ := strings.Cut(g.values[0].Column, "[")
	if g.single() {
		return fmt.Sprintf("%s[group%s[n]]", variable, g.suffix)
	}
	return fmt.Sprintf("%s[group%s[n], %d]", variable, g.suffix, v.first+e+1)
}

// effectDraws returns those of one of its effects in a row, or nil if the row gets none.
func (v *varying) effectDraws(p *Predictor, r *Rows, row, e int) ([]float64, error) {
	g, factor := v.group, v.in(r).Factor
	if p.without[g.index] || factor == nil && !p.freshGroups {
		return nil, nil
	}
	level, name := len(g.levels), ""
	if factor != nil {
		level, name = int(factor.Codes[row]), factor.Cell(row)
	}
	if level < len(g.levels) && !p.freshGroups {
		return p.of(g.values[(v.first+e)*len(g.levels)+level]), nil
	}
	effects, err := p.newGroup(g, name)
	return effects[v.first+e], err
}

func (v *varying) add(sum *weightedSum, p *Predictor, r *Rows, row int) error {
	for e, column := range v.in(r).Effects.Columns {
		effect, err := v.effectDraws(p, r, row, e)
		if effect == nil || err != nil {
			return err
		}
		sum.add(effect, column[row])
	}
	return nil
}

// drawLevel draws the effects of a group that was not fitted, as effects[e][s].
// They depend on its name alone, so that its rows share them.
func (g *group) drawLevel(p *Posterior, level string, seed uint64) ([][]float64, error) {
	hash := fnv.New64a()
	fmt.Fprint(hash, g.index, ":", level)
	rng, effects := rand.New(rand.NewPCG(seed, hash.Sum64())), make([][]float64, len(g.effects))
	factors, err := p.covarianceFactors[g.index]()
	for _, factor := range factors {
		for e, x := range drawEffects(factor, rng) {
			effects[e] = append(effects[e], x)
		}
	}
	return effects, err
}

// originCode reports a term that is sampled at its baseline.
const originCode = `vector[M#] sd#%[1]s;
matrix[M#, M#] Omega#%[1]s;
array[J#] vector[M#] r#%[1]s;
{
matrix[M#, M#] covariance = tcrossprod(to_origin# * diag_pre_multiply(sd#, L#));
sd#%[1]s = sqrt(diagonal(covariance));
Omega#%[1]s = quad_form_diag(covariance, inv(sd#%[1]s));
for (j in 1:J#) {
r#%[1]s[j] = to_origin# * r#[j];
}
}`

func (g *group) write(w *writer) {
	at := w.with(g.suffix)
	at.add(&w.data, "int<lower=1> J#;  // groups of %s\narray[N] int<lower=1, upper=J#> group#;", comment(g.name))
	var sds []string
	for e, p := range g.sd {
		sds = append(sds, w.inUnits(at.name("sd#_"+strconv.Itoa(e+1)), p.Prior, g.units[e]))
	}
	if g.single() {
		if !g.ones() {
			at.add(&w.data, "vector[N] Z#;  // %s", comment(g.effects[0]))
		}
		at.add(&w.transformed, "real sd# = %s;", sds[0])
		at.add(&w.parameters, "vector[J#] r#;")
		w.writePrior(at.name("sd#"), g.sd[0].Prior, "")
		at.add(&w.model, "r# ~ normal(0, sd#);")
		return
	}
	at.add(&w.data, "int<lower=1> M#;  // effects that vary between them: %s\nmatrix[N, M#] Z#;", comment(listed(g.effects)))
	at.add(&w.transformed, "vector[M#] sd# = [%s]';", strings.Join(sds, ", "))
	for e, p := range g.sd {
		w.writePrior(element(at.name("sd#"), e), p.Prior, p.statement().Name)
	}
	if g.correlations == nil {
		at.add(&w.model, "for (m in 1:M#) {\nr#[ : , m] ~ normal(0, sd#[m]);\n}")
	} else {
		at.add(&w.parameters, "cholesky_factor_corr[M#] L#;")
		at.add(&w.transformed, "matrix[M#, M#] Omega# = multiply_lower_tri_self_transpose(L#);  // correlations")
		at.add(&w.model, "L# ~ lkj_corr_cholesky(%s);", literal(g.correlations[0].Prior.Arguments[0]))
		at.add(&w.model, "r# ~ multi_normal_cholesky(rep_vector(0, M#), diag_pre_multiply(sd#, L#));")
	}
	at.add(&w.parameters, "array[J#] vector[M#] r#;")
	if g.atBaseline {
		at.add(&w.data, "// Z# is at a baseline, %s.", comment(g.describeBaseline()))
		at.add(&w.data, "matrix[M#, M#] to_origin#;  // takes its effects to those on the formula's columns")
		at.add(&w.transformed, originCode, reportedSuffix)
	}
}

func (g *group) data(set data.Set, r *Rows) {
	index := make([]float64, r.Len())
	for i, level := range g.members[0].in(r).Factor.Codes {
		index[i] = float64(level + 1)
	}
	set["J"+g.suffix], set["group"+g.suffix] = data.Int(len(g.levels)), vectorValue(index, true)
	switch columns := g.effectColumns(r, g.atBaseline); {
	case g.ones():
	case g.single():
		set["Z"+g.suffix] = vectorValue(columns[0], false)
	default:
		set["M"+g.suffix], set["Z"+g.suffix] = data.Int(len(columns)), matrixValue(r.Len(), columns)
	}
	if g.atBaseline {
		set["to_origin"+g.suffix] = matrixValue(len(g.effects), g.baseline)
	}
}

func (g *group) draw(d *priorDraw) {
	sd, pairs := d.get(g.sd), d.drawCorrelations(g.correlations, len(g.sd))
	for e, p := range g.sd {
		if !d.isKnown(p) || p.Prior.centered {
			sd[e] = drawWithin(d.b, p)
		}
	}
	var err error
	if g.atBaseline {
		sd, pairs, err = g.changeBasis(sd, pairs, g.baseline.times)
		d.check(err)
	}
	d.set(g.sd, sd)
	d.set(g.correlations, pairs)
	factor, err := g.covarianceFactor(d.get(g.sd), d.get(g.correlations))
	d.check(err)
	values := make([]float64, len(g.values))
	for level := range g.levels {
		for e, x := range drawEffects(factor, d.rng) {
			values[e*len(g.levels)+level] = x
		}
	}
	d.set(g.values, values)
}

func (d *priorDraw) drawCorrelations(correlations []*Parameter, size int) (pairs []float64) {
	if correlations == nil {
		return nil
	}
	matrix := graph.Floats(dist.RandLKJ(d.b, lkj, size, graph.Const(correlations[0].Prior.Arguments[0])).Square(d.b))
	for second := range size {
		pairs = append(pairs, matrix[second*size:][:second]...)
	}
	return pairs
}

// logPrior leaves out the density of the effects, which belongs to the model.
func (g *group) logPrior(values []float64) (float64, error) {
	if g.atBaseline {
		sd, correlations, err := g.changeBasis(valuesOf(g.sd, values), valuesOf(g.correlations, values), g.baseline.solve)
		if err != nil {
			return 0, err
		}
		moved := slices.Concat(sd, correlations)
		for i, p := range slices.Concat(g.sd, g.correlations) {
			values[p.index] = moved[i]
		}
	}
	return logLKJ(g.correlations, len(g.sd), values)
}

func logLKJ(correlations []*Parameter, size int, values []float64) (float64, error) {
	if correlations == nil {
		return 0, nil
	}
	factor, err := choleskyFactor(slices.Repeat([]float64{1}, size), valuesOf(correlations, values), usualSlack)
	if err != nil {
		return 0, err
	}
	return 2 * (correlations[0].Prior.Arguments[0] - 1) * math.Log(mat.Det(factor)), nil
}

// usualSlack is added to the diagonal, since rounding must not spoil a correlation near 1.
const usualSlack = 1e-10

func (g *group) covarianceFactor(sd, correlations []float64) (*mat.TriDense, error) {
	if g.atBaseline { // far from the data a correlation is nearer still, and what it lacks of 1 matters
		return choleskyFactor(sd, correlations, 1e-14)
	}
	return choleskyFactor(sd, correlations, usualSlack)
}

// choleskyFactor returns that of a covariance. Without correlations it is diagonal.
func choleskyFactor(sd, correlations []float64, slack float64) (*mat.TriDense, error) {
	matrix := mat.NewSymDense(len(sd), nil)
	for second := range sd {
		matrix.SetSym(second, second, 1+slack)
		for first := 0; first < second && len(correlations) > 0; first++ {
			matrix.SetSym(first, second, correlations[0])
			correlations = correlations[1:]
		}
	}
	var cholesky mat.Cholesky
	if !cholesky.Factorize(matrix) {
		return nil, errors.New("the correlations cannot all hold together")
	}
	var factor mat.TriDense
	cholesky.LTo(&factor)
	for i := range sd {
		for j := range i + 1 {
			factor.SetTri(i, j, sd[i]*factor.At(i, j))
		}
	}
	return &factor, nil
}

func drawEffects(factor *mat.TriDense, rng *rand.Rand) []float64 {
	size, _ := factor.Dims()
	effects := make([]float64, size)
	for j := range size {
		z := rng.NormFloat64()
		for i := j; i < size; i++ {
			effects[i] += factor.At(i, j) * z
		}
	}
	return effects
}

// GroupEffects lists the parameters of one effect of one group term.
type GroupEffects struct {
	Group, Effect string
	Levels        []string
	Parameters    []*Parameter
}

// GroupEffects lists every varying effect.
func (m *Model) GroupEffects() []GroupEffects {
	var all []GroupEffects
	for _, g := range m.groups {
		for e, effect := range g.effects {
			all = append(all, GroupEffects{g.name, effect, g.levels, g.values[e*len(g.levels):][:len(g.levels)]})
		}
	}
	return all
}

// GroupColumns lists the table's columns that name the levels of group terms.
func (m *Model) GroupColumns() (columns []string) {
	for _, g := range m.groups {
		columns = append(columns, g.columns...)
	}
	return columns
}
