package regress

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// part is one parameter of a response's family or curve: a fixed number, one that is estimated, or a linear predictor.
type part struct {
	response *Response
	// name is as a formula has it, and spec is nil for a mean or for a parameter of the curve.
	name string
	spec *familyParameter
	role role
	link string
	// prefix begins the names of its coefficients. stanName is its own name in the program, and suffix ends those of its terms.
	prefix, stanName, suffix string

	fixed    *float64
	constant *Parameter

	// source is its place among the parts of the response's design.
	source  int
	linear  *linear
	terms   []term
	varying []*varying
	smooths []*smooth
	// curve is the code of a non-linear mean, which has no terms.
	curve string
}

type role int

const (
	meanRole role = iota
	familyRole
	curveRole
)

// term is a summand of a linear predictor.
type term interface {
	// summand is its code: for row n if it has [n], and otherwise a vector or a number. It may be empty.
	summand() string
	// add adds its value in one row, for every draw.
	add(sum *weightedSum, p *Predictor, r *Rows, row int) error
}

// in returns the part's columns in some rows.
func (p *part) in(r *Rows) *formula.Part { return r.frame.Responses[p.response.index].Parts[p.source] }

// variable is the program's vector for a part that has a formula.
func (p *part) variable() string { return strings.TrimPrefix(p.link+"_"+p.stanName, identity+"_") }

func (p *part) binding() binding {
	switch {
	case p.fixed != nil:
		return plain(realLiteral(*p.fixed))
	case p.constant != nil:
		return plain(p.constant.Column)
	}
	return binding{p.variable() + rowIndex, p.link}
}

// title names the part in a sentence.
func (p *part) title() string { return strings.TrimSuffix(p.prefix, "_") }

func (r *Response) part(name string) *part {
	for _, p := range r.ownParts {
		if p.name == name || p.spec != nil && p.spec == r.Family.parameter(name) {
			return p
		}
	}
	return nil
}

// addPartsOf gives a response its parts, and binds its family's templates to them.
func (m *Model) addPartsOf(r *Response) error {
	m.bindFields(r)
	if err := m.listParts(r); err != nil {
		return err
	}
	for _, p := range r.ownParts {
		r.scope[p.name] = p.binding()
		if p.role != familyRole {
			if err := m.addTerms(p); err != nil {
				return err
			}
		}
	}
	if err := m.addCurve(r); err != nil {
		return err
	}
	if r.Family.setup != nil {
		if err := r.Family.setup(m, r); err != nil {
			return err
		}
	}
	for _, p := range r.ownParts {
		if p.role != familyRole {
			continue
		}
		switch {
		case p.source > 0:
			if err := m.addTerms(p); err != nil {
				return err
			}
		case p.fixed == nil:
			m.addConstant(p)
		}
		r.scope[p.spec.name], r.scope[p.spec.alias] = p.binding(), p.binding()
	}
	switch se := r.scope["se"].code; {
	case r.design.KeepsSigma:
		r.scope["sigma"] = plain(r.scope.expand("hypot({sigma}, " + se + ")"))
	case r.design.StandardErrors != nil:
		r.scope["sigma"] = plain(se)
	}
	m.parts = append(m.parts, r.ownParts...)
	m.library = append(m.library, r.truncatedDraws()...)
	return nil
}

// listParts matches the formulas and fixed values of a response with the parameters of its family and curve.
func (m *Model) listParts(r *Response) error {
	design, means := r.design, []string{formula.Mean}
	if r.Family.means != nil {
		means = r.Family.means(r)
	}
	for place, source := range design.Parts {
		if curve := design.Parts[0].Curve; curve != nil && strings.Contains(curve.Code, fmt.Sprintf("{%d}", place)) {
			if r.Family.parameter(source.Name) != nil {
				return fmt.Errorf("%s is a parameter of the %s family, so give that of the curve another name", source.Name, r.Family.Name)
			}
			name := m.names.alone(source.Name) + r.suffix
			prefix := strings.TrimPrefix(r.label+"_"+source.Name+"_", "_")
			r.ownParts = append(r.ownParts, &part{name: source.Name, role: curveRole, link: identity, prefix: prefix, stanName: name, suffix: "_" + name, source: place})
		}
	}
	for _, name := range means {
		p := &part{name: name, link: r.Link, prefix: strings.TrimPrefix(r.label+"_", "_"), stanName: name + r.suffix, suffix: r.suffix}
		if r.Family.means != nil {
			p.prefix, p.stanName = r.named(name)+"_", m.names.alone(name)+r.suffix
			p.suffix = "_" + p.stanName
		}
		r.ownParts, r.means = append(r.ownParts, p), append(r.means, p)
	}
	for _, spec := range r.Family.parameters {
		if spec != sigma || design.StandardErrors == nil || design.KeepsSigma {
			r.ownParts = append(r.ownParts, &part{name: spec.name, spec: spec, role: familyRole, link: spec.link})
		}
	}
	if err := r.assignFormulas(); err != nil {
		return err
	}
	for _, p := range r.ownParts {
		p.response = r
		if p.role == familyRole {
			p.prefix, p.stanName, p.suffix = r.named(p.name)+"_", p.name+r.suffix, "_"+p.name+r.suffix
		}
	}
	return nil
}

func (r *Response) assignFormulas() error {
	for place, source := range r.design.Parts[1:] {
		p := r.part(source.Name)
		switch {
		case p == nil:
			return r.refuseParameter(source.Name)
		case p.role != curveRole && p.source > 0:
			return fmt.Errorf("%s and %s are the same parameter; give it one formula", p.name, source.Name)
		}
		p.name, p.source = source.Name, place+1
	}
	for _, name := range slices.Sorted(maps.Keys(r.design.Fixed)) {
		p, x := r.part(name), r.design.Fixed[name]
		switch {
		case p == nil || p.spec == nil || p.source > 0:
			return r.refuseParameter(name)
		case !(x > p.spec.lower && x < p.spec.upper):
			return fmt.Errorf("%s is fixed at %g, but must lie between %g and %g", name, x, p.spec.lower, p.spec.upper)
		}
		p.fixed = &x
	}
	return nil
}

func (r *Response) refuseParameter(name string) error {
	if r.Family.parameter(name) == sigma && r.design.StandardErrors != nil {
		return fmt.Errorf("with se() there is no sigma unless you ask for it: write %s | se(…, sigma = TRUE)", r.Name)
	}
	hint := "a parameter of a curve needs nl = TRUE and a place in the curve, and another response its own bf()"
	if others := familiesThat(func(f *Family) bool { return f.parameter(name) != nil }); others != "" {
		hint = "these families have it: " + others
	}
	return fmt.Errorf("the %s family has no %s, only %s; %s", r.Family.Name, name, strings.Join(r.ParameterNames(), ", "), hint)
}

// addTerms gives a part that has a formula its terms, but for those of groups and of latent columns, which span parts.
func (m *Model) addTerms(p *part) error {
	if err := m.addLinear(p); err != nil {
		return err
	}
	m.addSmooths(p)
	m.variables[p.variable()] = &variable{kind: "real", ofBoth: func(predictor *Predictor, row int, out []float64) error {
		return predictor.linearPredictor(p, predictor.rows, row, out)
	}}
	return nil
}

// writeVariable computes a part that has a formula, for all rows.
func (p *part) writeVariable(b *block) {
	var whole, byRow []string
	for _, t := range p.terms {
		switch code := t.summand(); {
		case strings.Contains(code, rowIndex):
			byRow = append(byRow, code)
		case code != "":
			whole = append(whole, code)
		}
	}
	sum := strings.Join(whole, " + ")
	if l := p.linear; sum == "" || l.intercept != nil && sum == l.interceptName() {
		sum = "rep_vector(" + cmp.Or(sum, "0") + ", N)"
	}
	switch {
	case p.curve != "":
		b.add("vector[N] %s;\nfor (n in 1:N) {\n%[1]s[n] = %s;\n}", p.variable(), p.curve)
	case byRow == nil:
		b.add("vector[N] %s = %s;", p.variable(), sum)
	default:
		b.add("vector[N] %s = %s;\nfor (n in 1:N) {\n%[1]s[n] += %[3]s;\n}", p.variable(), sum, strings.Join(byRow, "\n    + "))
	}
}

// constant is a parameter of a family that has no formula.
type constant struct {
	independent
	*part
}

func (m *Model) addConstant(p *part) {
	r, class := p.response, Scale
	if p.spec == nu {
		class = Tail
	}
	name, column := r.named(p.name), p.stanName
	if p.spec == nu && m.rescor != nil { // the responses have one Student-t distribution together
		if r.index > 0 {
			p.constant = m.Responses[0].part(p.name).constant
			return
		}
		name, column = p.name, p.name
	}
	p.constant = m.declareWithin(p.spec.lower, p.spec.upper, class, name, "", column, Prior{})
	p.constant.set, p.constant.alias = p.name, p.spec.alias
	m.components = append(m.components, constant{part: p})
	m.variables[column] = &variable{kind: "real", ofDraw: func(posterior *Posterior, s int) value.Value { return scalarOf(posterior.of(p.constant)[s]) }}
}

func (c constant) setDefaults(m *Model, seen []int) {
	if p := c.constant; !p.Prior.Given {
		p.Prior = c.spec.prior(c.response.means[0].working(m.Fitted, seen)).within(p.lower, p.upper)
	}
}

func (c constant) write(w *writer) {
	w.parameters.add("real%s %s;", bounds(c.constant.Prior, 1), c.constant.Column)
	w.writePrior(c.constant.Column, c.constant.Prior, "")
}

func (constant) data(data.Set, *Rows) {}
