package regress

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/model/formula"
)

// Class is the role of a parameter. A prior may name a class.
type Class string

// The classes of parameter.
const (
	Intercept   Class = formula.InterceptName
	Coefficient Class = "coefficients"
	// OtherCoefficient is an intercept or a coefficient of anything but a mean.
	OtherCoefficient Class = "other_coefficients"
	Scale            Class = "scale" // sigma, phi, zi and their like
	Tail             Class = "nu"
	Cutpoint         Class = "cutpoints"
	Autoregression   Class = "ar"
	Spread           Class = "sd"
	Correlation      Class = "cor"
	Wiggliness       Class = "sds"
	Share            Class = "simplex"
	Shrinkage        Class = "hs"
	// Effect is one of many values whose distribution the model estimates: a group's effect, a weight of a smooth, a missing value.
	Effect Class = "r"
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
	// linear is the term that it is a coefficient of, if any.
	linear      *linear
	isIntercept bool
	// shared names the prior that it has jointly with its neighbours, if it has none of its own.
	// set names it together with its like in place of its class, and alias is another name for it.
	shared, set, alias string
	// remark says what its prior is for, if that is not the reported value.
	remark string
}

// IsCoefficient reports whether it is an intercept or a coefficient of some formula.
func (p *Parameter) IsCoefficient() bool { return p.linear != nil }

// takesPrior reports whether a user can give it a prior.
func (p *Parameter) takesPrior() bool { return p.Class != Effect && p.Class != Shrinkage }

// Bounds are the limits of the parameter's values.
func (p *Parameter) Bounds() (lower, upper float64) {
	if p.Class == Effect || p.Class == Correlation || p.Prior.centered {
		return p.lower, p.upper
	}
	if p.Class == Autoregression { // its prior is for a partial autocorrelation
		return -infinity, infinity
	}
	return p.Prior.Lower, p.Prior.Upper
}

func (m *Model) declare(class Class, base, indices, column string, prior Prior) *Parameter {
	p := &Parameter{Name: base + indices, Base: base, Column: column, Class: class, Prior: prior, index: len(m.Parameters), lower: -infinity, upper: infinity}
	for n := 1; m.taken[p.Name]; n++ {
		p.Name = fmt.Sprint(base, indices, ".", n)
		if indices == "" {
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

// element is the program's name for an element of a variable, given its indices from 0.
func element(variable string, indices ...int) string {
	texts := make([]string, len(indices))
	for i, index := range indices {
		texts[i] = strconv.Itoa(index + 1)
	}
	return variable + "[" + strings.Join(texts, ",") + "]"
}

// coefficientName puts backticks round a column's name if the model or the sampler has a use for it.
func (m *Model) coefficientName(r *Response, name string) string {
	reserved := []string{LogLikName, ReplicateName, ExpectedName}
	for _, p := range r.Family.parameters {
		reserved = append(reserved, p.name)
	}
	if r.Ordinal() {
		reserved = append(reserved, "cutpoint")
	}
	if m.Design.Lags > 0 {
		reserved = append(reserved, "ar")
	}
	for _, g := range r.design.Parts[0].Groups {
		reserved = append(reserved, "sd_"+g.Name, "cor_"+g.Name, "r_"+g.Name)
	}
	if slices.Contains(reserved, name) || strings.HasSuffix(name, "__") {
		return "`" + name + "`"
	}
	return name
}

// valuesOf picks some parameters' values from those of all.
func valuesOf(parameters []*Parameter, all []float64) []float64 {
	values := make([]float64, len(parameters))
	for i, p := range parameters {
		values[i] = all[p.index]
	}
	return values
}

// StandardUnit names what a standardised coefficient is a change in.
func (m *Model) StandardUnit() string {
	switch {
	case len(m.Responses) > 1:
		return "its response's linear predictor, in standard deviations if that has units,"
	case m.additive() && m.onLogScale:
		return "log(" + m.Name + "), in standard deviations,"
	case m.additive():
		return m.Name + ", in standard deviations,"
	case m.Link == identity:
		return m.Name
	}
	return "the linear predictor (" + m.Link + " scale)"
}
