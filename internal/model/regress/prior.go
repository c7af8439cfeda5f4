package regress

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lazy"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/engine/dist"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/model/formula"
)

// Prior is a distribution, cut to bounds.
type Prior struct {
	// Distribution is Stan's name for it, or empty for a flat prior.
	Distribution string
	Arguments    []float64
	Lower, Upper float64
	// Given means that the user chose it.
	Given bool
	// centered means that it is for an intercept with the predictors at their means, or for a group term at its baseline.
	centered bool
	// joint means that it stands for the prior that a linear predictor's coefficients have together.
	joint bool
	// target is the name that a horseshoe was given for.
	target string
}

const lkj = "lkj_corr"

func newPrior(distribution string, arguments ...float64) Prior {
	return Prior{Distribution: distribution, Arguments: arguments, Lower: math.Inf(-1), Upper: math.Inf(1)}
}

func (p Prior) flat() bool    { return p.Distribution == "" }
func (p Prior) bounded() bool { return special.IsFinite(p.Lower) || special.IsFinite(p.Upper) }
func (p Prior) proper() bool {
	return !p.flat() || special.IsFinite(p.Lower) && special.IsFinite(p.Upper)
}

// own reports whether it is a distribution of one parameter alone, or flat.
func (p Prior) own() bool {
	return !p.joint && !slices.Contains([]string{lkj, dirichlet, horseshoeName}, p.Distribution)
}

func (p Prior) within(lower, upper float64) Prior {
	p.Lower, p.Upper = max(p.Lower, lower), min(p.Upper, upper)
	return p
}

// support returns the range of the distribution before any bounds.
func (p Prior) support() (lower, upper float64) {
	lower, upper = math.Inf(-1), math.Inf(1)
	switch family := dist.Lookup(p.Distribution); {
	case family == nil:
	case family.Name == "uniform":
		return p.Arguments[0], p.Arguments[1]
	case family.Name == "von_mises":
		return p.Arguments[0] - math.Pi, p.Arguments[0] + math.Pi
	case strings.HasPrefix(family.Name, "pareto"):
		lower = p.Arguments[0]
	case family.Support.Max <= 1:
		return 0, 1
	case family.Support.Min >= 0:
		lower = 0
	}
	return lower, upper
}

func (p Prior) call() string {
	arguments := make([]string, len(p.Arguments))
	for i, x := range p.Arguments {
		arguments[i] = literal(x)
	}
	return p.Distribution + "(" + strings.Join(arguments, ", ") + ")"
}

// String spells the prior as --prior takes it.
func (p Prior) String() string {
	if p.Distribution == horseshoeName {
		return spellHorseshoe(p.Arguments)
	}
	text := "flat"
	if !p.flat() {
		text = p.call()
	}
	if !p.own() {
		return text
	}
	lower, upper := p.support()
	bound := func(x, natural float64) string {
		if x == natural {
			return ""
		}
		return literal(x)
	}
	if p.Lower > lower || p.Upper < upper {
		text += " T[" + bound(p.Lower, lower) + ", " + bound(p.Upper, upper) + "]"
	}
	return text
}

// roundTo rounds x to the place of the fourth digit of scale, so that the prior shown is the prior used.
func roundTo(x, scale float64) float64 {
	digits := 3 + math.Floor(math.Log10(math.Abs(x))) - math.Floor(math.Log10(scale))
	if x == 0 || digits < 0 {
		return 0
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', int(min(digits, 16)), 64), 64)
	return rounded
}

func short(x float64) float64 { return roundTo(x, math.Abs(x)) }

func normalPrior(location, scale float64) Prior {
	return newPrior("normal", roundTo(location, scale), short(scale))
}

func exponentialPrior(mean float64) Prior {
	return newPrior("exponential", short(1/mean)).within(0, math.Inf(1))
}

var priorPattern = lazy.Regexp(`^\s*(\w+)\s*(?:\((.*?)\))?\s*(?:T\s*\[([^,]*),([^,]*)\])?\s*;?\s*$`)

// parsePrior reads "normal(0, 1)" or "flat", perhaps with bounds: "T[0, ]".
func parsePrior(text string) (Prior, error) {
	parts := priorPattern().FindStringSubmatch(text)
	if parts == nil {
		return Prior{}, errors.New("write the distribution as normal(0, 1), with any bounds after it as T[0, ]")
	}
	p := newPrior(parts[1])
	var values [3][]float64
	for i, part := range parts[2:] {
		if strings.TrimSpace(part) != "" {
			var err error
			values[i], err = formula.Numbers(part)
			if err != nil || i > 0 && len(values[i]) > 1 {
				return p, fmt.Errorf("%q must be numbers", part)
			}
		}
	}
	p.Arguments, p.Given = values[0], true
	if err := p.checkDistribution(); err != nil {
		return p, err
	}
	return p.within(p.support()).within(at(values[1], 0, p.Lower), at(values[2], 0, p.Upper)), nil
}

func (p *Prior) checkDistribution() error {
	switch {
	case slices.ContainsFunc(p.Arguments, func(x float64) bool { return !special.IsFinite(x) }):
		return errors.New("the arguments must be finite")
	case p.Distribution == "flat" && p.Arguments == nil:
		p.Distribution = ""
		return nil
	case p.Distribution == dirichlet:
		if len(p.Arguments) == 0 || slices.Min(p.Arguments) <= 0 {
			return errors.New("dirichlet takes positive numbers: one for all shares, or one for each")
		}
		return nil
	case slices.Contains([]string{"R2D2", "lasso"}, p.Distribution):
		return fmt.Errorf("%s is not available here; the nearest is horseshoe(1)", p.Distribution)
	case p.Distribution == "constant":
		return errors.New("constant is not available here; fix a parameter in the formula, as in bf(y ~ x, nu = 4), or a coefficient with offset()")
	case slices.Contains([]string{"lkj", lkj, lkj + "_cholesky"}, p.Distribution):
		p.Distribution = lkj
		if len(p.Arguments) != 1 || p.Arguments[0] <= 0 {
			return errors.New("lkj_corr takes one positive number")
		}
		return nil
	}
	var names []string
	for _, f := range dist.Families {
		if !f.Discrete && f.HasRand() {
			names = append(names, f.Name)
		}
	}
	if !slices.Contains(names, p.Distribution) {
		return source.Errorf(source.Span{}, "%q is not a continuous distribution of Stan", p.Distribution).
			WithHint("choose from flat, horseshoe, %s", strings.Join(names, ", ")).Suggest(p.Distribution, names)
	}
	family := dist.Lookup(p.Distribution)
	if len(p.Arguments) != len(family.Params) {
		var wanted []string
		for _, parameter := range family.Params {
			wanted = append(wanted, parameter.Name)
		}
		return fmt.Errorf("the arguments are %s(%s)", family.Name, strings.Join(wanted, ", "))
	}
	// A density of no elements skips the checks that relate one argument to another.
	lower, upper := p.support()
	inside := min(max(0.5, lower), upper)
	return graph.Evaluate(graph.Env{}, func(b *graph.Builder) {
		family.LogDensity(b, dist.Normalized, 1, singles(graph.Consts(append([]float64{inside}, p.Arguments...)))...)
	})
}

// singles wraps each value for the functions of package dist, which take arrays.
func singles(values []graph.Real) [][]graph.Real {
	wrapped := make([][]graph.Real, len(values))
	for i := range values {
		wrapped[i] = values[i : i+1]
	}
	return wrapped
}

// applyPriors lets statements replace the defaults: first "flat", then those
// for a class or base name, then those for one parameter.
func (m *Model) applyPriors(statements []string) error {
	rank := map[*Parameter]int{}
	for _, statement := range statements {
		if strings.TrimSpace(statement) == "flat" {
			for _, p := range m.Parameters {
				if rank[p] == 0 && (p.Class == Intercept || p.Class == Coefficient || p.set == sigma.name) {
					p.Prior = Prior{Lower: p.lower, Upper: p.upper, Given: true}
				}
			}
		} else if err := m.applyPrior(statement, rank); err != nil {
			return fmt.Errorf("prior %q: %w", statement, err)
		}
	}
	return nil
}

// These mark a prior for the intercept at the predictors' means, and one for a group term at its baseline.
const (
	centeredSuffix = " centered"
	baselineSuffix = " at baseline"
)

// suffix is how a prior for the parameter is marked as centered, or empty if it cannot be.
func (p *Parameter) suffix() string {
	switch {
	case p.isIntercept:
		return centeredSuffix
	case p.Class == Spread || p.Class == Correlation && p.set == "":
		return baselineSuffix
	}
	return ""
}

// applyJoint sets the level and scale of the joint prior, which then outranks "flat".
func (l *linear) applyJoint(prior Prior, rank map[*Parameter]int) error {
	if prior.Distribution != "normal" || prior.bounded() {
		return errors.New("a linear predictor takes normal(level, scale), without bounds")
	}
	l.joint.level, l.joint.scale, l.joint.given = prior.Arguments[0], prior.Arguments[1], true
	for _, p := range l.all() {
		if rank[p] == 0 {
			p.Prior, rank[p] = sharedPrior(), 1
			p.Prior.centered = p.isIntercept && len(l.coefficients) > 0
		}
	}
	return nil
}

func (m *Model) applyPrior(statement string, rank map[*Parameter]int) error {
	tilde := strings.LastIndexByte(statement, '~')
	if tilde < 0 {
		return errors.New(`write it as NAME ~ DISTRIBUTION, such as "sigma ~ exponential(1)", or as "flat"`)
	}
	name, text := strings.TrimSpace(statement[:tilde]), strings.TrimSpace(statement[tilde+1:])
	prior, err := parsePrior(text)
	if strings.HasPrefix(text, horseshoeName) {
		prior, err = parseHorseshoe(text, m.Fitted.Len())
		prior.target = name
	}
	if err != nil {
		return err
	}
	for _, p := range m.parts {
		if p.linear != nil && name == p.linear.joint.name && !m.taken[name] {
			return p.linear.applyJoint(prior, rank)
		}
	}
	marked := ""
	for _, suffix := range []string{centeredSuffix, baselineSuffix} {
		if strings.HasSuffix(name, suffix) && !m.taken[name] {
			name, marked = strings.TrimSuffix(name, suffix), suffix
		}
	}
	targets, precedence, err := m.priorTargets(name)
	if err != nil {
		return err
	}
	for _, p := range targets {
		if prior.Distribution == horseshoeName && p.isIntercept && len(targets) > 1 {
			continue
		}
		own := prior.within(p.lower, p.upper)
		own.centered = marked != ""
		switch {
		case (p.Class == Correlation) != (prior.Distribution == lkj) || p.Class == Correlation && prior.bounded():
			return errors.New("correlations, and nothing else, take lkj_corr(eta), without bounds")
		case (p.Class == Share) != (prior.Distribution == dirichlet) || p.Class == Share && prior.bounded():
			return errors.New("the shares of mo() and of a baseline hazard, and nothing else, take dirichlet(1), without bounds")
		case prior.Distribution == horseshoeName && (!p.IsCoefficient() || p.isIntercept):
			return errors.New("the horseshoe is for coefficients, as in coefficients ~ horseshoe(1)")
		case p.Class == Cutpoint && (own.bounded() || own.flat()):
			return errors.New("cutpoints take a proper distribution without bounds, such as normal(0, 5)")
		case !own.proper() && !p.IsCoefficient() && p.set != sigma.name:
			return fmt.Errorf("a flat prior on %s can leave the posterior improper; give it two bounds, or choose a wide distribution", p.Name)
		case own.Lower >= own.Upper:
			return fmt.Errorf("it leaves no room for %s, which lies between %g and %g", p.Name, p.lower, p.upper)
		case marked != "" && marked != p.suffix():
			return errors.New("only an intercept can be centered, and only the sd and cor of a group term at baseline")
		}
		if precedence >= rank[p] {
			p.Prior, rank[p] = own, precedence
		}
	}
	return nil
}

// priorTargets finds the parameters that a name stands for, and how specific the name is.
func (m *Model) priorTargets(name string) (targets []*Parameter, precedence int, err error) {
	exact := slices.IndexFunc(m.Parameters, func(p *Parameter) bool { return p.Name == name && p.shared == "" && p.takesPrior() })
	if exact >= 0 && name != string(Cutpoint) {
		return m.Parameters[exact : exact+1], 3, nil
	}
	compact := func(s string) string { return strings.Join(strings.Fields(s), "") }
	synonyms := map[string]string{"intercept": formula.InterceptName, "b": string(Coefficient), "cutpoint": string(Cutpoint)}
	if prefix, ok := strings.CutSuffix(name, "Intercept"); ok {
		synonyms[name] = prefix + formula.InterceptName
	}
	var known []string
	for _, wanted := range []string{name, formula.QuoteName(name), synonyms[name]} {
		for level, label := range []func(*Parameter) string{
			func(p *Parameter) string { return cmp.Or(p.shared, p.Name) },
			func(p *Parameter) string { return p.Base },
			func(p *Parameter) string { return cmp.Or(p.set, string(p.Class)) },
			func(p *Parameter) string { return cmp.Or(p.alias, p.Base) },
		} {
			for _, p := range m.Parameters {
				if !p.takesPrior() {
					continue
				}
				known = append(known, label(p))
				if wanted != "" && compact(label(p)) == compact(wanted) {
					targets = append(targets, p)
				}
			}
			if targets != nil {
				return targets, max(3-level, 1), nil
			}
		}
	}
	slices.Sort(known)
	known = slices.Compact(known)
	return nil, 0, source.Errorf(source.Span{}, "the model has no parameter or class %q", name).
		WithHint("it has %.600s", strings.Join(known, ", ")).Suggest(name, known)
}

// Statement is a prior as it is shown to the user.
type Statement struct {
	Name  string `json:"name"`
	Prior string `json:"prior"`
	// Default means that the user did not choose it.
	Default bool   `json:"default"`
	Remark  string `json:"remark,omitempty"`
}

// Priors lists every prior of the model, each as it could be given.
func (m *Model) Priors() []Statement {
	var all []Statement
	for _, p := range m.Parameters {
		if !p.takesPrior() {
			continue
		}
		s := p.statement()
		if !slices.ContainsFunc(all, func(other Statement) bool { return other.Name == s.Name }) {
			all = append(all, s)
		}
	}
	return all
}

const atMeans = "with the predictors at their means"

func (p *Parameter) statement() Statement {
	if p.Prior.joint {
		return p.linear.joint.statement
	}
	s := Statement{Name: cmp.Or(p.Prior.target, p.shared, p.Name), Prior: p.Prior.String(), Default: !p.Prior.Given, Remark: p.remark}
	if p.Prior.centered {
		s.Name += p.suffix()
	}
	if p.Prior.centered && p.isIntercept {
		s.Remark = atMeans
	}
	return s
}
