package regress

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// Class is the role of a parameter. A prior may name a class.
type Class string

// The classes of parameter.
const (
	Intercept        Class = formula.InterceptName
	Coefficient      Class = "coefficients"
	SigmaCoefficient Class = "sigma_coefficients"
	Scale            Class = "scale" // sigma, phi or shape
	Tail             Class = "nu"
	Cutpoint         Class = "cutpoints"
	Autoregression   Class = "ar"
	Spread           Class = "sd"
	Correlation      Class = "cor"
	Effect           Class = "r"
)

// The arrays that a fit computes on demand, named as in the program's generated quantities.
const (
	LogLikName    = "log_lik"
	ReplicateName = "y_rep"
	ExpectedName  = "y_expected"
)

// Parameter is one reported number of a model.
type Parameter struct {
	// Name is distinct among a model's parameters; Base is the name without its indices.
	Name, Base string
	// Column is its name in the Stan program.
	Column string
	Class  Class
	Prior  Prior
	// Standardize is the factor that puts a coefficient on the standardised scale:
	// per standard deviation of its column, and in standard deviations of a response that has units.
	Standardize float64

	index        int
	lower, upper float64
	isIntercept  bool
	// shared names the prior that it has jointly with its neighbours, if it has none of its own.
	shared string
}

// Bounds are the limits of the parameter's values.
func (p *Parameter) Bounds() (lower, upper float64) {
	if p.Class == Effect || p.Class == Correlation || p.Prior.centered {
		return p.lower, p.upper
	}
	if p.Class == Autoregression { // its prior is for a partial autocorrelation
		return math.Inf(-1), math.Inf(1)
	}
	return p.Prior.Lower, p.Prior.Upper
}

func (m *Model) declare(class Class, base, indices, column string, prior Prior) *Parameter {
	p := &Parameter{Name: base + indices, Base: base, Column: column, Class: class, Prior: prior, index: len(m.Parameters), lower: math.Inf(-1), upper: math.Inf(1)}
	for n := 1; m.taken[p.Name]; n++ {
		if p.Name = fmt.Sprint(base, indices, ".", n); indices == "" {
			p.Base = p.Name
		}
	}
	m.taken[p.Name] = true
	m.Parameters = append(m.Parameters, p)
	return p
}

func (m *Model) declareWithin(lower, upper float64, class Class, base, indices, column string, prior Prior) *Parameter {
	p := m.declare(class, base, indices, column, prior.within(lower, upper))
	p.lower, p.upper = lower, upper
	return p
}

// coefficientName puts backticks round a column's name if the model or the sampler has a use for it.
func (m *Model) coefficientName(name string) string {
	reserved := []string{m.Family.scale, LogLikName, ReplicateName, ExpectedName}
	if m.Family == student {
		reserved = append(reserved, "nu")
	}
	if m.Family == ordinal {
		reserved = append(reserved, "cutpoint")
	}
	if m.Design.Lags > 0 {
		reserved = append(reserved, "ar")
	}
	for _, g := range m.Design.Groups {
		reserved = append(reserved, "sd_"+g.Factor.Name, "cor_"+g.Factor.Name, "r_"+g.Factor.Name)
	}
	if slices.Contains(reserved, name) || strings.HasSuffix(name, "__") {
		return "`" + name + "`"
	}
	return name
}

// declareParameters lists the parameters. The default priors that depend on the data are left to setDefaults.
func (m *Model) declareParameters() {
	m.taken = map[string]bool{}
	responseUnit := 1.0
	if m.additive() {
		responseUnit = m.Fitted.spread(m.modelled(m.Fitted))
	}
	m.declareLinear(m.mean, m.Design.Mean, "", responseUnit)
	for c := 1; m.Family == ordinal && c < len(m.Categories); c++ {
		p := m.declare(Cutpoint, "cutpoint", "["+m.Categories[c-1]+"|"+m.Categories[c]+"]", draws.Element("cutpoints", c), Prior{})
		p.shared, m.cutpoints = string(Cutpoint), append(m.cutpoints, p)
	}
	if m.sigma != nil {
		m.declareLinear(m.sigma, m.Design.Sigma, "sigma_", 1)
	} else if m.Family.scale != "" {
		m.scale = m.declareWithin(0, math.Inf(1), Scale, m.Family.scale, "", m.Family.scale, Prior{})
	}
	if m.Family == student {
		m.nu = m.declareWithin(1, math.Inf(1), Tail, "nu", "", "nu", newPrior("gamma", 2, 0.1))
	}
	for lag := 1; lag <= m.Design.Lags; lag++ {
		m.ar = append(m.ar, m.declareWithin(-1, 1, Autoregression, "ar", fmt.Sprintf("[%d]", lag), draws.Element("ar", lag), newPrior("uniform", -1, 1)))
	}
	m.declareGroups()
}

// StandardUnit names what a standardised coefficient is a change in.
func (m *Model) StandardUnit() string {
	switch name := m.Design.ResponseName; {
	case m.Family == lognormal:
		return "log(" + name + "), in standard deviations,"
	case m.additive():
		return name + ", in standard deviations,"
	case m.Link == "identity":
		return name
	}
	return "the linear predictor (" + m.Link + " scale)"
}

func (m *Model) declareLinear(l *linear, matrix *formula.Matrix, prefix string, responseUnit float64) {
	interceptClass, class := Intercept, Coefficient
	if l == m.sigma {
		interceptClass, class = SigmaCoefficient, SigmaCoefficient
	}
	if matrix.Intercept && m.Family != ordinal {
		prior := sharedPrior()
		prior.centered = len(l.columns) > 0
		l.intercept = m.declare(interceptClass, prefix+formula.InterceptName, "", "Intercept"+l.suffix, prior)
		l.intercept.isIntercept = true
	}
	for _, column := range l.columns {
		p := m.declare(class, m.coefficientName(prefix+matrix.Names[column]), "", "", sharedPrior())
		p.Standardize, l.coefficients = m.Fitted.spread(matrix.Columns[column])/responseUnit, append(l.coefficients, p)
	}
}

// declareGroups leaves the parameters' columns to settleGroup.
func (m *Model) declareGroups() {
	for _, term := range m.Design.Groups {
		g := &group{name: term.Factor.Name, levels: term.Factor.Levels, effects: term.Effects.Names, hasIntercept: term.Effects.Intercept}
		m.groups = append(m.groups, g)
		if term.Correlated {
			g.baseline = findBaseline(term.Effects)
		}
		for _, effect := range g.effects {
			g.sd = append(g.sd, m.declareWithin(0, math.Inf(1), Spread, "sd_"+g.name, "["+effect+"]", "", Prior{}))
		}
		for second := 1; term.Correlated && second < len(g.effects); second++ {
			for first := range second {
				p := m.declare(Correlation, "cor_"+g.name, "["+g.effects[first]+","+g.effects[second]+"]", "", newPrior(lkj, 1))
				p.lower, p.upper, p.shared = -1, 1, p.Base
				g.correlations = append(g.correlations, p)
			}
		}
	}
	for _, g := range m.groups {
		for _, effect := range g.effects {
			for _, level := range g.levels {
				g.values = append(g.values, m.declare(Effect, "r_"+g.name, "["+level+","+effect+"]", "", Prior{}))
			}
		}
	}
}

// spread is the standard deviation of a column over the rows, each counted by its weight.
func (r *Rows) spread(column []float64) float64 {
	if r.weights != nil {
		if sd := stat.StdDev(column, r.weights); sd > 0 {
			return sd
		}
	}
	return spread(column)
}

// factorWithResponse factors [1 X y], with X centred and y less its offset and typical
// level. The ones are there only if the model has an intercept apart from its coefficients.
func (m *Model) factorWithResponse(r *Rows) triangle {
	y := m.modelled(r)
	if r.mean.offset != nil {
		y = slices.Clone(y)
		vec.Sub(y, y, r.mean.offset)
	}
	columns, centers := slices.Concat(r.mean.columns, [][]float64{y}), append(slices.Clip(m.mean.centers), 0)
	if m.mean.centered {
		centers[len(centers)-1] = m.mean.level
		columns, centers = slices.Insert(columns, 0, slices.Repeat([]float64{1}, len(y))), slices.Insert(centers, 0, 0)
	}
	return factorColumns(columns, centers)
}
