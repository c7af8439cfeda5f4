package regress

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/model/table"
)

// Response is one response of a model, with its family.
type Response struct {
	// Name is as the formula spells it.
	Name   string
	Family *Family
	Link   string
	// Categories are those of an ordinal or categorical response, or of a yes/no one that is not 0 and 1.
	Categories []string

	index  int
	design *formula.Response
	// label is its name inside those of parameters, and suffix ends its names in the program. Both are empty if it is the only one.
	label, suffix string
	// ownParts has its means, the family's other parameters and those of its curve.
	ownParts, means []*part
	// scope binds the placeholders of the family's templates.
	scope scope
	// onLogScale means that the mean is that of the log of the response.
	onLogScale bool
	// delayed means that the lower bound of truncation is when a row came under observation, which predictions ignore.
	delayed bool
	// jacobian is added to the log density, and decode turns a draw into a value of the response,
	// if the scope puts the response on another scale.
	jacobian, decode string
	imputation       *imputation
	baseline         *baselineHazard
}

// Discrete reports whether the response takes whole values.
func (r *Response) Discrete() bool { return r.Family.values.discrete }

// Ordinal reports whether the response is ordered categories.
func (r *Response) Ordinal() bool { return r.Family.values.categories == orderedCategories }

// Lifetime reports whether the response can be a time to an event, whose survival can be asked for.
func (r *Response) Lifetime() bool { return r.Family.lifetime || r.design.Survival }

// ParameterNames lists the parameters of the family and of the curve, which a [Query] can name.
func (r *Response) ParameterNames() (names []string) {
	for _, p := range r.ownParts {
		names = append(names, p.name)
	}
	return names
}

// named adds the response's label to the name of a parameter, as in sigma_y.
func (r *Response) named(parameter string) string {
	if r.label == "" {
		return parameter
	}
	return parameter + "_" + r.label
}

// stanName is the response's name in the program.
func (r *Response) stanName() string {
	if r.index == 0 {
		return "y"
	}
	return "y" + r.suffix
}

// indicated reports whether the formula marks the censored rows, as in cens(x), instead of giving bounds.
func (r *Response) indicated() bool { return r.design.Censored != nil }

// step is the gap between neighbouring values of the response.
func (r *Response) step() float64 { return indicator(r.Discrete()) }

// kind is Stan's type for a value.
func (s *support) kind() string {
	if s.discrete {
		return "int"
	}
	return "real"
}

func (s *support) densitySuffix() string {
	if s.discrete {
		return "lpmf"
	}
	return "lpdf"
}

func newResponses(names []string, taken namer) (responses []*Response) {
	for i, name := range names {
		r := &Response{Name: name, index: i, scope: scope{}}
		if len(names) > 1 {
			r.label, r.suffix = formula.BareName(name), "_"+taken.suffix(name)
		}
		responses = append(responses, r)
	}
	return responses
}

// ResponseVariables lists the responses of a formula, and beside them the variables that hold them in its program's data.
func ResponseVariables(text string) (names, variables []string) {
	f, err := formula.Parse(text)
	if err != nil {
		return nil, nil
	}
	names = f.ResponseNames()
	return names, lists.Map(newResponses(names, namer{}), (*Response).stanName)
}

func (m *Model) readResponses(options Options) error {
	m.Responses = newResponses(lists.Map(m.Design.Responses, func(d *formula.Response) string { return d.Name }), m.names)
	for i, r := range m.Responses {
		r.design = m.Design.Responses[i]
		if err := r.chooseFamily(options); err != nil {
			return err
		}
		m.library = append(m.library, r.Family.functions...)
	}
	m.Response = m.Responses[0]
	rows, err := m.rowsOf(m.Design.Bound(), &m.Design.Frame, 0)
	if err != nil {
		return err
	}
	for _, r := range m.Responses {
		if err := r.readValues(m, rows); err != nil {
			return err
		}
	}
	m.Fitted = rows
	return nil
}

func (r *Response) chooseFamily(options Options) (err error) {
	d := r.design
	given := d.Family
	if given.Name == "" {
		given, err = options.family()
	}
	if err != nil {
		return err
	}
	if d.Survival && d.Family.Name == "" && options.Family == "" {
		return fmt.Errorf("a response written with Surv() needs a family: %s", familiesThat(func(f *Family) bool { return f.lifetime }))
	}
	r.Family, r.Link, err = findFamily(given)
	if err != nil {
		return err
	}
	if r.Family == binomial && d.Trials == nil {
		r.Family = bernoulli
	}
	f := r.Family
	bounded := d.Censored != nil || d.Censoring.Any() || d.Truncation.Any() || d.Entry != nil
	r.delayed = d.Entry != nil || f.lifetime && !f.canBeBounded()
	switch {
	case strings.HasPrefix(r.Name, "cbind(") && !f.values.hasTrials:
		return fmt.Errorf("cbind(yes, no) counts trials, which needs the binomial or beta_binomial family, not %s; several responses are written mvbind(y, z)", f.Name)
	case d.Trials != nil && !f.values.hasTrials:
		return fmt.Errorf("a response with trials needs the binomial or beta_binomial family, not %s", f.Name)
	case d.Trials == nil && f.values.hasTrials:
		return fmt.Errorf("the %s family needs the number of trials: write %s | trials(n), or cbind(yes, no)", f.Name, r.Name)
	case d.StandardErrors != nil && !f.takesSE:
		return fmt.Errorf("se() needs one of the families %s, not %s", familiesThat(func(f *Family) bool { return f.takesSE }), f.Name)
	case bounded && !f.canBeBounded() && !f.lifetime:
		return fmt.Errorf("the %s family cannot be censored or truncated", f.Name)
	case (d.Censoring.Any() || d.Truncation.Upper != nil) && !f.canBeBounded():
		return fmt.Errorf("the %s family takes Surv() or cens(censored), and no bounds but the time of entry", f.Name)
	case d.Imputed && (f.values.discrete || f.atoms || r.delayed):
		return fmt.Errorf("mi() needs a family whose values are continuous, such as gaussian or lognormal, not %s; without mi(), rows that lack %s are dropped", f.Name, r.Name)
	case d.Imputed && (bounded || d.StandardErrors != nil):
		return errors.New("mi() cannot be combined with cens(), trunc() or se()")
	}
	return nil
}

// readValues gives the fitted rows this response, as the numbers that the family models.
func (r *Response) readValues(m *Model, rows *Rows) (err error) {
	c, values := r.design.Values, r.Family.values
	y := c.Numbers
	switch {
	case r.HasShares() || values.categories == twoCategories && (c.Kind == table.Text || slices.ContainsFunc(y, func(y float64) bool { return !values.valid(y) })):
		y, err = r.readCategories(m)
	case c.Kind == table.Text:
		err = fmt.Errorf("the response %s is text (%s), but the %s family needs %s; for categories, choose the bernoulli, ordinal or categorical family",
			r.Name, table.Quote(c.Levels), r.Family.Name, values.needs)
	}
	if err == nil {
		err = r.observe(rows, y)
	}
	if err != nil {
		return err
	}
	o := rows.Observed[r.index]
	known := o.y
	if r.design.Imputed {
		known = slices.DeleteFunc(slices.Clone(known), math.IsNaN)
	}
	switch {
	case len(known) == 0:
		return fmt.Errorf("%s is missing in every row", r.Name)
	case !values.discrete && o.se == nil && slices.Min(known) == slices.Max(known):
		return fmt.Errorf("%s is %g in every fitted row, so its spread cannot be estimated", r.Name, known[0])
	case !special.IsFinite(spread(known)):
		return fmt.Errorf("the values of %s are too large to work with; rescale them", r.Name)
	}
	m.noteCensoring(r, o)
	return m.refuseRowLabels(r)
}

// refuseRowLabels refuses a factor with a level for each row, which leaves nothing for a family's spread to explain.
func (m *Model) refuseRowLabels(r *Response) error {
	d := m.Design
	for _, name := range d.Predictors {
		c := d.Bound().Column(name)
		if len(r.Family.parameters) > 0 && r.design.StandardErrors == nil && !m.counted && c.Kind == table.Text && len(c.Levels) >= max(len(d.Rows), 3) &&
			slices.Contains(d.Terms, formula.QuoteName(name)) && len(c.Subset(d.Rows).Occurring()) == len(d.Rows) {
			return fmt.Errorf("column %s has a different value in every row, so it would explain everything; leave it out, as in y ~ . - %s, or if it holds dates, write as.Date(%[2]s)", name, formula.QuoteName(name))
		}
	}
	return nil
}

func (r *Response) refuseValue(y float64, line int) error {
	hint := ""
	for _, f := range Families {
		if f.atoms && f.values.valid(y) && (f.Name == "hurdle_"+r.Family.Name || f.values.most == r.Family.values.most && f.values.most == 1) {
			hint = "; " + f.Name + " takes that value"
		}
	}
	return fmt.Errorf("the %s family needs %s, but %s is %g in row %d%s", r.Family.Name, r.Family.values.needs, r.Name, y, line, hint)
}

// check refuses values of the response that the model gives no chance.
func (r *Response) check(rows *Rows) error {
	o := rows.Observed[r.index]
	for i, y := range o.y {
		// An indicator gives only the bound that a row has reached.
		hasLower := o.censoring.Lower != nil && (!r.indicated() || o.Side(i) == formula.LeftCensored)
		hasUpper := o.censoring.Upper != nil && (!r.indicated() || o.Side(i) == formula.RightCensored)
		switch {
		case math.IsNaN(y) && r.design.Imputed:
		case !r.Family.values.valid(y):
			return r.refuseValue(y, rows.Line(i))
		case y > at(o.trials, i, y):
			return fmt.Errorf("row %d has %g successes in %g trials", rows.Line(i), y, o.trials[i])
		case clamp(y, o.truncation, i) != y:
			return fmt.Errorf("%s is %g in row %d, outside the bounds of trunc(); if such values were recorded at the bound, use cens()", r.Name, y, rows.Line(i))
		case hasLower && o.censoring.Lower[i] <= at(o.truncation.Lower, i, -infinity), hasUpper && o.censoring.Upper[i] >= at(o.truncation.Upper, i, infinity):
			return fmt.Errorf("in row %d the bounds of cens() do not lie inside those of trunc()", rows.Line(i))
		}
	}
	return nil
}

// field is something that the program is given about a response in each row.
type field struct {
	// key is its placeholder, and name its name in the program.
	key, name string
	values    []float64
	integer   bool
	about     string
}

// fields lists all that rows can have. Those that these lack have no values.
func (r *Response) fields(o *Observed) []field {
	whole := r.Discrete()
	all := []field{
		{"y", r.stanName(), o.y, whole, r.Name},
		{"trials", "", o.trials, true, "the number of trials"},
		{"se", "", o.se, false, "the known standard error"},
		{"censor_lower", "", o.censoring.Lower, whole, "a response at this bound stands for any value up to it"},
		{"censor_upper", "", o.censoring.Upper, whole, "a response at this bound stands for any value from it up"},
		{"interval_lower", "", o.interval.Lower, whole, "a response from here to the upper end stands for any such value"},
		{"interval_upper", "", o.interval.Upper, whole, "below the lower end in the other rows"},
		{"truncate_lower", "", o.truncation.Lower, whole, "smaller values are never recorded"},
		{"truncate_upper", "", o.truncation.Upper, whole, "larger values are never recorded"},
	}
	for i, f := range all {
		all[i].name = cmp.Or(f.name, f.key+r.suffix)
	}
	return all
}

// bindFields lets the templates and the kernels read the fields.
func (m *Model) bindFields(r *Response) {
	for place, f := range r.fields(&Observed{}) {
		kind := "real"
		if f.integer {
			kind = "int"
		}
		// New rows may lack trials, which then count as one, and standard errors, which then count as none.
		fallback := map[string]float64{"trials": 1, "se": 1e-150}[f.key]
		r.scope[f.key] = plain(f.name + rowIndex)
		m.variables[f.name] = &variable{kind: kind, ofRows: func(rows *Rows) ([]float64, float64) {
			return r.fields(rows.Observed[r.index])[place].values, fallback
		}}
	}
	r.scope["time"] = plain(timeName + rowIndex)
	m.variables[timeName] = &variable{kind: "real", ofTime: true}
}

// Suits reports whether the first response has what its family is for, beyond values that it accepts:
// zeros or ones for a family that models them apart, and censored times for a family of times alone.
func (m *Model) Suits() bool {
	f, o := m.Family, m.Fitted.Observed[0]
	has := func(y float64) bool { return slices.Contains(o.y, y) }
	switch {
	case m.design.Survival:
		return f.lifetime
	case f.parameter("zi") != nil || f.parameter("hu") != nil:
		return has(0)
	case f.atoms:
		return has(0) || has(1)
	case f.lifetime && len(f.parameters) == 0:
		return m.indicated()
	}
	return true
}
