package regress

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/stan/data"
)

// covariates are the columns that a non-linear mean reads.
type covariates struct {
	independent
	mean  *part
	names []string
}

// addCurve makes a non-linear mean an expression in the parts of its parameters.
func (m *Model) addCurve(r *Response) error {
	source := r.design.Parts[0].Curve
	if source == nil {
		return nil
	}
	if r.HasShares() {
		return fmt.Errorf("the %s family takes no curve; write its terms as a sum", r.Family.Name)
	}
	c, bindings := &covariates{mean: r.means[0]}, scope{}
	for j, title := range source.Covariates.Names {
		name := m.names.alone(title)
		c.names, bindings["#"+strconv.Itoa(j)] = append(c.names, name), plain(name+rowIndex)
		m.variables[name] = &variable{kind: "real", ofRows: func(rows *Rows) ([]float64, float64) { return c.mean.in(rows).Curve.Covariates.Columns[j], 0 }}
	}
	for _, p := range r.ownParts {
		if p.role == curveRole {
			bindings[strconv.Itoa(p.source)] = p.binding()
		}
	}
	c.mean.curve = bindings.expand(source.Code)
	m.variables[c.mean.variable()] = &variable{kind: "real", definition: c.mean.curve}
	m.components = append(m.components, c)
	return nil
}

func (c *covariates) write(w *writer) {
	for j, title := range c.mean.in(w.Fitted).Curve.Covariates.Names {
		w.data.add("vector[N] %s;  // %s", c.names[j], comment(title))
	}
}

func (c *covariates) data(set data.Set, r *Rows) {
	for j, column := range c.mean.in(r).Curve.Covariates.Columns {
		set[c.names[j]] = vectorValue(column, false)
	}
}

// placeByPrior takes the level and the unit of a curve's parameter from its prior, since the data do not show it
// directly. Chains then start near the prior's middle, away from the poles that many curves have at a change of sign.
func (l *linear) placeByPrior() error {
	name := l.part.name
	if len(l.all()) == 0 {
		return nil
	}
	if slices.ContainsFunc(l.all(), func(p *Parameter) bool { return p.Prior.joint && !l.joint.given || !p.Prior.proper() }) {
		return fmt.Errorf("%s needs a prior, since the data alone do not say where a curve's parameter lies; add one such as --prior '%[1]s ~ normal(10, 5)', with T[0, ] after it if %[1]s is positive", name)
	}
	first := l.intercept
	if first == nil {
		first = l.coefficients[0]
	}
	middle, scale := l.joint.level, l.joint.scale
	if first.Prior.own() {
		sample := make([]float64, 400)
		err := graph.Evaluate(graph.Env{Rand: rand.New(rand.NewPCG(1, 1))}, func(b *graph.Builder) {
			for i := range sample {
				sample[i] = drawWithin(b, first)
			}
		})
		if err != nil {
			return err
		}
		slices.Sort(sample)
		middle, scale = special.Quantile(sample, 0.5), (special.Quantile(sample, 0.84)-special.Quantile(sample, 0.16))/2
	}
	l.unit = short(cmp.Or(scale, 1))
	l.level = roundTo(middle, 100*l.unit)
	if size := max(l.level, -l.level); size > l.unit/4 && !first.Prior.bounded() {
		l.unit = min(l.unit, size/2)
	}
	return nil
}
