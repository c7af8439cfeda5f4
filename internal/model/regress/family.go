package regress

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/formula"
)

// Family is a kind of response. Its distribution is Stan code alone, as templates for a [scope].
type Family struct {
	Name string
	// About says which responses it suits.
	About string
	// Links has the default first.
	Links []string

	// aliases are other names for it, such as brms's.
	aliases []string
	values  *support
	// parameters are those besides the mean.
	parameters []*familyParameter

	distribution distribution
	// onLink has, by the link of the mean, a form of the distribution that takes the linear predictor. It
	// serves for the density, and for everything if there is no other.
	onLink map[string]distribution
	// functions define what the templates use and Stan lacks.
	functions []string
	// mean is the expected value, if that is not {mu}.
	mean string
	// A bounded response has a mean over part of its range. That needs sizeBiased, the distribution proportional
	// to y·p(y) (for counts, of y − 1), or else edge, for which (y − mean)·p(y) is the slope of −edge·p(y) at {at}.
	sizeBiased distribution
	edge       string
	// positiveDraw is the body of a function that draws a count other than 0.
	positiveDraw string
	// drawAbove draws a value beyond {truncate_lower}, if there is a quick way.
	drawAbove string

	// takesSE means that se() can give or add to sigma, and correlates that residuals can be correlated.
	takesSE, correlates bool
	// lifetime means that the response can be a time to an event.
	lifetime bool
	// atoms means that a continuous response has values of positive probability.
	atoms bool
	// working describes the mean for the default priors; nil stands for [meanWorking].
	working func(p *part, o *Observed) *working
	// means names the parts that share the response's own formula, if they are not mu alone.
	means func(r *Response) []string
	// setup adds what the family has besides parameters that can take a formula.
	setup func(m *Model, r *Response) error
}

// support is the set of values that a family models.
type support struct {
	// needs completes "the family needs".
	needs       string
	valid       func(y float64) bool
	least, most float64
	discrete    bool
	// hasTrials means that it counts successes.
	hasTrials bool
	// categories is the kind of category that the values stand for, if any.
	categories categoryKind
}

type categoryKind int

const (
	notCategories categoryKind = iota
	twoCategories
	orderedCategories
	namedCategories
)

// familyParameter is a parameter of a family, which is one number unless it has a formula.
type familyParameter struct {
	name, alias string
	// link is that of its formula.
	link         string
	lower, upper float64
	// prior is its default as one number, given the working model of the mean.
	prior func(mean *working) Prior
	// A formula's default prior is scaled by working, if the data show the parameter
	// directly. Otherwise it has the given width, about level or else 0.
	working func(p *part, o *Observed) *working
	level   func(mean *working) float64
	width   float64
}

func (f *Family) parameter(name string) *familyParameter {
	for _, p := range f.parameters {
		if name == p.name || name == p.alias {
			return p
		}
	}
	return nil
}

// canBeBounded reports whether its responses can be censored or truncated.
func (f *Family) canBeBounded() bool { return f.edge != "" || f.sizeBiased.name != "" }

// familiesThat lists the names of the families that pass a test.
func familiesThat(test func(*Family) bool) string {
	var names []string
	for _, f := range Families {
		if test(f) {
			names = append(names, f.Name)
		}
	}
	return strings.Join(names, ", ")
}

// foreignFamilies are those of brms and R that are not here, each with the nearest one that is.
var foreignFamilies = map[string]string{
	"acat cratio sratio hurdle_cumulative":                                               "cumulative",
	"asym_laplace zero_inflated_asym_laplace exgaussian gen_extreme_value":               "skew_normal",
	"com_poisson discrete_weibull geometric quasipoisson negative.binomial negbinomial2": "negbinomial",
	"dirichlet dirichlet2 dirichlet_multinomial logistic_normal multinomial":             "categorical",
	"frechet shifted_lognormal wiener loglogistic":                                       "lognormal",
	"inverse.gaussian":         "gamma",
	"von_mises":                "gaussian",
	"xbeta zero_inflated_beta": "zero_one_inflated_beta",
	"zero_inflated_binomial zero_inflated_beta_binomial quasibinomial": "beta_binomial",
}

// family reads the options' family, which may be written as R does, with its link.
func (o Options) family() (given formula.Family, err error) {
	given = formula.Family{Name: cmp.Or(o.Family, gaussian.Name), Options: map[string]string{}}
	if strings.Contains(o.Family, "(") {
		given, err = formula.ParseFamily(o.Family)
	}
	switch implied := given.Options["link"]; {
	case err != nil || o.Link == "":
	case implied != "" && implied != o.Link:
		err = fmt.Errorf("%s has the %s link, but the link %s is given too", o.Family, implied, o.Link)
	default:
		given.Options["link"] = o.Link
	}
	return given, err
}

// checkOptions takes the other arguments of brms's families where they say what holds here anyway.
func (f *Family) checkOptions(options map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		parameter, isLink := strings.CutPrefix(name, "link_")
		switch p, given := f.parameter(parameter), options[name]; {
		case name == "link" && !slices.Contains(f.Links, given):
			return fmt.Errorf("the %s family has no link %q; choose from %s", f.Name, given, strings.Join(f.Links, ", "))
		case name == "link", f == ordinal && (name == "threshold" && given == "flexible" || name == "link_disc"):
		case name == "refcat":
			return fmt.Errorf("refcat is not available here; write the response as relevel(factor(y), ref = %q)", given)
		case !isLink || p == nil:
			return fmt.Errorf("%s = %q is not available for the %s family; leave it out, and edit the fit as Stan", name, given, f.Name)
		case given != p.link:
			return fmt.Errorf("%s = %q is not available here; a formula for %s has the %s link", name, given, parameter, p.link)
		}
	}
	return nil
}

// findFamily returns a family and the name of its link.
func findFamily(given formula.Family) (*Family, string, error) {
	name := given.Name
	isNamed := func(candidate string) bool { return strings.EqualFold(candidate, name) }
	var names []string
	for _, f := range Families {
		names = append(names, f.Name)
		if isNamed(f.Name) || slices.ContainsFunc(f.aliases, isNamed) {
			return f, cmp.Or(given.Options["link"], f.Links[0]), f.checkOptions(given.Options)
		}
	}
	for foreign, nearest := range foreignFamilies {
		if slices.Contains(strings.Fields(foreign), name) {
			return nil, "", source.Errorf(source.Span{}, "the family %s is not available here", name).WithHint("the nearest is %s, whose fit can be edited as Stan", nearest)
		}
	}
	return nil, "", source.Errorf(source.Span{}, "there is no family %q", name).WithHint("choose from %s", strings.Join(names, ", ")).Suggest(name, names)
}
