// Package regress turns a formula's design into a regression model: a readable
// Stan program with its data, the names of its results, and its predictions.
package regress

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/model/table"
)

// Options are the choices that a formula leaves open. Empty ones are the defaults.
type Options struct {
	Family, Link string
	// Priors holds "flat", or statements such as "sigma ~ exponential(1)".
	Priors []string
	// Seen, if not nil, lists the only rows by whose response the default priors are scaled.
	Seen []int
}

// Model is a regression of one table. Its priors and centres are fixed by that
// table, so that its parameters mean the same for any rows. It is immutable.
type Model struct {
	Design *formula.Design
	Family *Family
	Link   string
	// Parameters are what a fit reports, in order.
	Parameters []*Parameter
	Fitted     *Rows
	// Categories are those of an ordinal response, or of a yes/no one that is not 0 and 1.
	Categories []string
	// Aliased are the columns of the model matrix that got no coefficient.
	Aliased []string
	// Notes say what was dropped or assumed, and Warnings what may make the fit unsound.
	Notes, Warnings []string

	mean, sigma   *linear
	scale, nu     *Parameter
	cutpoints, ar []*Parameter
	groups        []*group
	// timeStep is the usual time between neighbouring rows of a series.
	timeStep float64
	taken    map[string]bool
	// counted means that the weights count cases. Other weights are multiplied by weightFactor.
	counted      bool
	weightFactor float64
}

// group is one varying-effects term.
type group struct {
	name    string
	levels  []string
	effects []string
	sd      []*Parameter
	// hasIntercept means that the first effect is the intercept.
	hasIntercept bool
	// baseline is that of findBaseline, and atBaseline means that the priors and the program use it.
	baseline   triangle
	atBaseline bool
	// correlations run over the pairs (1,2), (1,3), (2,3), (1,4) and so on; values over levels within effects.
	correlations, values []*Parameter
}

func (m *Model) note(format string, args ...any) {
	m.Notes = append(m.Notes, fmt.Sprintf(format, args...))
}

// Discrete reports whether the response takes whole values.
func (m *Model) Discrete() bool { return m.Family.discrete() }

// New builds the model of a design, or says why there can be none.
func New(design *formula.Design, options Options) (m *Model, err error) {
	m = &Model{Design: design, Fitted: &Rows{}, Notes: slices.Clone(design.Notes)}
	if m.Family, m.Link, err = findFamily(options.Family, options.Link); err != nil {
		return nil, err
	}
	if m.Family == binomial && design.Trials == nil {
		m.Family = bernoulli
	}
	for _, step := range []func() error{m.readWeights, m.checkParts, m.readRows, m.chooseColumns} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	m.declareParameters()
	if err := m.applyPriors(options.Priors); err != nil {
		return nil, err
	}
	m.settle(m.mean, &m.Fitted.mean, m.Design.Mean)
	m.settle(m.sigma, &m.Fitted.sigma, m.Design.Sigma)
	for t := range m.groups {
		if err := m.settleGroup(t); err != nil {
			return nil, err
		}
	}
	if len(m.Parameters) == 0 {
		return nil, errors.New("the formula leaves nothing to estimate; give it an intercept or a predictor")
	}
	m.setDefaults(options.Seen)
	return m, m.checkProper()
}

func (m *Model) checkParts() error {
	d := m.Design
	switch {
	case d.Trials != nil && m.Family != binomial:
		return fmt.Errorf("a response with trials needs the binomial family, not %s", m.Family.Name)
	case d.Sigma != nil && !m.Family.hasSigma():
		return fmt.Errorf("the %s family has no sigma; gaussian, student and lognormal do", m.Family.Name)
	case d.Lags > 0 && (!m.Family.hasSigma() || m.Link != "identity"):
		return errors.New("ar() needs the gaussian, student or lognormal family with the identity link")
	case d.Lags > 0 && (d.Censoring.Any() || d.Truncation.Any() || d.Censored != nil):
		return errors.New("ar() cannot be combined with cens() or trunc(), since the errors of such rows are not observed")
	case m.Family == ordinal && !d.Mean.Intercept:
		return errors.New("in an ordinal model the cutpoints are the intercept, so it cannot be removed; take out the 0 or - 1")
	}
	for _, name := range d.Predictors {
		c := d.Bound().Column(name)
		if m.Family.scale != "" && !m.counted && c.Kind == table.Text && len(c.Levels) >= max(len(d.Rows), 3) && slices.Contains(d.Terms, formula.QuoteName(name)) &&
			len(c.Subset(d.Rows).Occurring()) == len(d.Rows) {
			return fmt.Errorf("column %s has a different value in every row, so it would explain everything; leave it out, as in y ~ . - %s, or if it holds dates, write as.Date(%[2]s)", name, formula.QuoteName(name))
		}
	}
	return nil
}

func (m *Model) readRows() error {
	rows, err := m.rowsOf(m.Design.Bound(), &m.Design.Frame, 0)
	if err != nil {
		return err
	}
	y, err := m.codeResponse()
	if err != nil {
		return err
	}
	if m.Fitted, err = m.withResponse(rows, y, m.Design.Censored, m.Design.CensoredUpper); err != nil {
		return err
	}
	if err := m.checkResponse(m.Fitted); err != nil {
		return err
	}
	if y = m.Fitted.y; !m.Discrete() && slices.Min(y) == slices.Max(y) {
		return fmt.Errorf("%s is %g in every fitted row, so its spread cannot be estimated", m.Design.ResponseName, y[0])
	}
	if !special.IsFinite(spread(y)) {
		return fmt.Errorf("the values of %s are too large to work with; rescale them", m.Design.ResponseName)
	}
	m.noteCensoring()
	return m.readTimes()
}

// modelled returns the response on the scale of the mean: per trial, or as its log for lognormal.
func (m *Model) modelled(r *Rows) []float64 {
	if m.Family != lognormal && r.trials == nil {
		return r.y
	}
	out := make([]float64, r.Len())
	for i, y := range r.y {
		if out[i] = y / max(at(r.trials, i, 1), 1); m.Family == lognormal {
			out[i] = math.Log(y)
		}
	}
	return out
}

func (m *Model) chooseColumns() (err error) {
	if m.mean, err = m.newLinear(m.Design.Mean, ""); err != nil {
		return err
	}
	m.mean.take(&m.Fitted.mean, m.Design.Mean)
	m.mean.joint.name = "linear predictor"
	if m.mean.level, m.mean.unit = m.typicalPredictor(m.Fitted); !special.IsFinite(m.mean.level) {
		return fmt.Errorf("the %s link needs a response whose mean is above 0", m.Link)
	}
	if m.Design.Sigma == nil {
		return nil
	}
	if m.sigma, err = m.newLinear(m.Design.Sigma, "_sigma"); err != nil {
		return err
	}
	m.sigma.joint.name, m.sigma.unit = "linear predictor of sigma", 1
	return nil
}

func meanOrZero(x []float64) float64 {
	if len(x) == 0 {
		return 0
	}
	return stat.Mean(x, nil)
}

// settle fixes a linear predictor's columns once the priors are known. l may be nil.
func (m *Model) settle(l *linear, p *predictors, matrix *formula.Matrix) {
	if l == nil {
		return
	}
	l.uncenter(matrix)
	l.take(p, matrix)
	for j, c := range l.coefficients {
		c.Column = fmt.Sprintf("b%s[%d]", l.suffix, j+1)
	}
}

// AdaptDelta is the least target acceptance rate that suits the model. Few
// groups leave their spread with a long tail, and separation leaves a coefficient
// with a wall on one side. Both take smaller steps.
func (m *Model) AdaptDelta() float64 {
	if m.separated() {
		return 0.99
	}
	target := 0.8
	for _, g := range m.groups {
		if target = max(target, 0.95); len(g.levels) < 12*len(g.effects) {
			target = 0.99
		}
	}
	return target
}
