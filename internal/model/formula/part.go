package formula

import (
	"slices"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/table"
)

// Part is the right side of the formula for one parameter of a response.
type Part struct {
	// Name is [Mean], or as the formula gives it.
	Name string
	// Matrix ends with the columns of the smooths that are not penalised.
	Matrix  *Matrix
	Groups  []Group
	Smooths []Smooth
	// Curve is set for a non-linear mean, which then has no terms.
	Curve *Curve
}

// Matrix is a model matrix, stored by column. Its columns may be shared with the table.
type Matrix struct {
	Names   []string
	Columns [][]float64
	// Intercept means that the first column is the intercept.
	Intercept bool
	// Offset is nil unless the formula has one.
	Offset []float64
	// Latent lists the columns that come from mo() or mi().
	Latent []Latent
}

// PickRows returns the rows of some columns at these positions.
func PickRows(columns [][]float64, rows []int) (out [][]float64) {
	for _, column := range columns {
		out = append(out, table.Pick(column, rows))
	}
	return out
}

func (m Matrix) subset(rows []int) *Matrix {
	m.Columns, m.Offset, m.Latent = PickRows(m.Columns, rows), table.Pick(m.Offset, rows), slices.Clone(m.Latent)
	for i, l := range m.Latent {
		m.Latent[i].Factors, m.Latent[i].Multiplier = slices.Clone(l.Factors), table.Pick(l.Multiplier, rows)
		for j, factor := range l.Factors {
			m.Latent[i].Factors[j].Values = table.Pick(factor.Values, rows)
		}
	}
	return &m
}

func (p Part) subset(rows []int) *Part {
	p.Matrix, p.Groups, p.Smooths = p.Matrix.subset(rows), slices.Clone(p.Groups), slices.Clone(p.Smooths)
	for i, g := range p.Groups {
		p.Groups[i].Effects = g.Effects.subset(rows)
		if g.Factor != nil {
			p.Groups[i].Factor = g.Factor.Subset(rows)
		}
	}
	for i, s := range p.Smooths {
		p.Smooths[i].Columns = PickRows(s.Columns, rows)
	}
	if p.Curve != nil {
		p.Curve = &Curve{Code: p.Curve.Code, Covariates: p.Curve.Covariates.subset(rows)}
	}
	return &p
}

// partTerms is the expansion of one side.
type partTerms struct {
	name    string
	terms   *termSet
	groups  []groupTerm
	smooths []smoothTerm
	curve   *curveTerm
}

// predictors lists the expressions that the part reads, but for offsets and group terms.
func (p *partTerms) predictors() []*expr {
	all := p.terms.used()
	for _, s := range p.smooths {
		all = append(all, s.inputs()...)
	}
	if p.curve != nil {
		all = append(all, p.curve.covariates...)
	}
	return all
}

// expand works out the terms of every side of the formula.
func (d *Design) expand(ev *evaluator) {
	var predictors []*expr
	taken := d.LeftColumns()
	dot := slices.DeleteFunc(d.fitted.Names(), func(name string) bool { return slices.Contains(taken, name) })
	for _, q := range d.formula.equations {
		model := responseModel{equation: q}
		for _, s := range q.sides {
			p, labels := d.expandSide(ev, q, s, dot)
			model.parts, predictors = append(model.parts, p), append(predictors, p.predictors()...)
			for _, label := range labels {
				d.Terms = append(d.Terms, d.heading(q, s)+label)
			}
		}
		d.models = append(d.models, model)
	}
	d.Predictors = d.columnsOf(predictors...)
}

// heading says which parameter a term belongs to, unless it is the mean of the only response.
func (d *Design) heading(q *equation, s side) string {
	several := len(d.formula.equations) > 1
	switch {
	case s.name != Mean && several:
		return s.name + " of " + q.response.String() + " ~ "
	case s.name != Mean:
		return s.name + " ~ "
	case several:
		return q.response.String() + " ~ "
	}
	return ""
}

func (d *Design) expandSide(ev *evaluator, q *equation, s side, dot []string) (p *partTerms, labels []string) {
	if q.nonlinear && s.name == Mean {
		return &partTerms{name: s.name, terms: &termSet{}, curve: newCurve(ev, q)}, []string{s.terms.String()}
	}
	for _, other := range q.sides[1:] {
		if s.name == Mean && slices.Contains(s.terms.names(nil), other.name) && d.fitted.Column(other.name) == nil {
			panic(source.Errorf(s.terms.span, "%s has a formula, and is no column", other.name).WithHint("for a curve in such parameters, add nl = TRUE to bf()"))
		}
	}
	p = &partTerms{name: s.name, terms: mustExpand(s.terms, dot)}
	response, _ := q.responseParts()
	for _, e := range p.terms.used() {
		if s.name == Mean && e.String() == response.String() || e.isCall("mi") && len(e.args) > 0 && e.args[0].String() == response.String() {
			refuse(e, "%s is the response, so it cannot also be a predictor", response)
		}
	}
	for _, t := range p.terms.terms {
		labels = append(labels, p.terms.label(t))
	}
	for _, e := range p.terms.specials {
		switch {
		case isGroupTerm(e):
			labels = append(labels, p.addGroups(e, e != s.terms)...)
			continue
		case e.isCall("s"):
			p.smooths = append(p.smooths, newSmooth(ev, e))
		case s.name != Mean || len(d.formula.equations) > 1:
			refuse(e, "ar() belongs in the formula for the mean, in a model with one response")
		default:
			d.addAutoregression(ev, e)
		}
		labels = append(labels, e.String())
	}
	return p, labels
}

func mustExpand(e *expr, dot []string) *termSet {
	s, err := expandTerms(e, dot)
	if err != nil {
		panic(err)
	}
	return s
}

// used lists the variables that some term has.
func (s *termSet) used() []*expr {
	return table.Pick(s.variables, term(nil).union(slices.Concat(s.terms...)))
}

// addAutoregression reads ar(p, time, gr), or brms's order ar(time, gr, p).
func (d *Design) addAutoregression(ev *evaluator, e *expr) {
	const maxLags = 50
	if d.Lags > 0 {
		refuse(e, "a formula can have only one ar() term")
	}
	parameters := "time? gr? p?"
	if len(e.args) > 0 && e.args[0].kind == numberExpr {
		parameters = "p? time? gr?"
	}
	args := match(e, parameters)
	d.Lags, d.time, d.series = ev.count(args["p"], 1, maxLags), args["time"], args["gr"]
}

// requirePart drops the rows that lack what a part reads.
func (f *framer) requirePart(p *partTerms) {
	f.requireTerms(p.terms)
	for _, s := range p.smooths {
		f.requireFinite(s.inputs()...)
	}
	if p.curve != nil {
		f.requireFinite(p.curve.covariates...)
	}
	for _, g := range p.groups {
		f.requireTerms(g.effects)
	}
	for _, g := range p.groups {
		for _, e := range g.factors {
			if f.available(e) {
				f.require(e, vector(f.categories(e), false))
			}
		}
	}
}

func (f *framer) part(p *partTerms) *Part {
	out := &Part{Name: p.name, Matrix: f.matrix(p.terms)}
	for _, s := range p.smooths {
		f.addSmooth(out, s)
	}
	for _, g := range p.groups {
		out.Groups = append(out.Groups, f.group(g, out.Groups))
	}
	if p.curve != nil {
		out.Curve = f.curve(p.curve)
	}
	return out
}
