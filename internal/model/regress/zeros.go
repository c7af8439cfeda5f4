package regress

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// The families here add a chance of 0, or of 1, to another.

// share is a parameter that is a probability. event, if not nil, says whether a response shows it
// to have happened: 1, 0, or NaN for one that cannot tell.
func share(name string, event func(y float64) float64) *familyParameter {
	p := &familyParameter{name: name, link: "logit", upper: 1, prior: always(newPrior("beta", 1, 1)), width: width}
	if event != nil {
		p.working = func(_ *part, o *Observed) *working { return binaryWorking(o.y, "logit", event) }
	}
	return p
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// mixture is a family under construction, with what its functions need of the base.
type mixture struct {
	*Family
	base *Family
	// inside binds the parameters as the functions receive them, and signature declares them.
	inside    scope
	signature string
}

func newMixture(base *Family, name, about string, extra *familyParameter) mixture {
	f := *base
	f.Name, f.About, f.aliases, f.onLink, f.drawAbove, f.lifetime = name, about, nil, nil, "", false
	f.parameters, f.functions = append(slices.Clone(base.parameters), extra), slices.Clone(base.functions)
	if base == negbinomial { // brms's name comes first in the families that are named as it names them
		f.parameters[0] = precision("shape", "phi")
	}
	mix := mixture{Family: &f, base: base, inside: scope{}}
	var declarations, arguments []string
	take := func(parameter, link string) {
		variable := strings.TrimPrefix(link+"_"+parameter, identity+"_")
		mix.inside[parameter] = binding{variable, link}
		declarations, arguments = append(declarations, "real "+variable), append(arguments, "{"+link+" "+parameter+"}")
	}
	take("mu", base.Links[0])
	for _, p := range base.parameters {
		take(p.name, identity)
	}
	take(extra.name, extra.link)
	f.distribution, mix.signature = distribution{name, strings.Join(arguments, ", ")}, strings.Join(declarations, ", ")
	return mix
}

// baseDensity is the code for the base's log density.
func (mix mixture) baseDensity(y string) string {
	return cmp.Or(mix.base.onLink[mix.Links[0]], mix.base.distribution).at(mix.values.densitySuffix(), y)
}

// define adds the distribution's functions from their bodies. tail is the log of P(Y > y), for y from 0 up.
func (mix mixture) define(density, tail, draw string) {
	name, kind := mix.Name, mix.values.kind()
	for _, definition := range []string{
		fmt.Sprintf("real %s_%s(%s y, %s) {\n%s\n}", name, mix.values.densitySuffix(), kind, mix.signature, density),
		fmt.Sprintf("real %s_lccdf(%s y, %s) {\nreturn y < 0 ? 0 : %s;\n}", name, kind, mix.signature, tail),
		fmt.Sprintf("real %s_lcdf(%s y, %s) {\nreturn log1m_exp(%s);\n}", name, kind, mix.signature, mix.distribution.at("lccdf", "y")),
		fmt.Sprintf("%s %s_rng(%s) {\n%s\n}", kind, name, mix.signature, draw),
	} {
		mix.functions = append(mix.functions, mix.inside.expand(definition))
	}
}

// zeroInflated is 0 with the probability zi, and otherwise a count of the base, which may be 0 too.
func zeroInflated(base *Family) *Family {
	mix := newMixture(base, "zero_inflated_"+base.Name, base.About+" with extra zeros", share("zi", nil))
	mix.mean, mix.aliases = "(1 - {zi}) * {mu}", []string{"zi_" + base.Name}
	mix.define(
		"real counted = "+mix.baseDensity("y")+";\nreturn (y == 0 ? log_sum_exp({logit zi}, counted) : counted) - log1p_exp({logit zi});",
		base.distribution.at("lccdf", "y")+" - log1p_exp({logit zi})",
		"return bernoulli_logit_rng({logit zi}) ? 0 : "+base.distribution.draw()+";")
	return mix.Family
}

// hurdle is 0 with the probability hu, and otherwise a value of the base other than 0.
func hurdle(base *Family) *Family {
	about, _, _ := strings.Cut(base.About, ",")
	mix := newMixture(base, "hurdle_"+base.Name, about+", with zeros from a process of their own", share("hu", func(y float64) float64 { return indicator(y == 0) }))
	mix.mean = "(1 - {hu}) * " + cmp.Or(base.mean, "{mu}")
	mix.working = func(p *part, o *Observed) *working {
		return meanWorking(p, o.where(func(y float64) bool { return y > 0 }))
	}
	passed, draw := " - log1p_exp({logit hu})", "return "+base.distribution.draw()+";"
	if base.values.discrete {
		positive := "log1m_exp(" + mix.baseDensity("0") + ")"
		passed, draw, mix.mean = passed+" - "+positive, base.positiveDraw, mix.mean+" / exp("+positive+")"
	} else {
		mix.values, mix.atoms = fromZero, true
	}
	mix.define(
		"if (y == 0) {\nreturn log_inv_logit({logit hu});\n}\nreturn "+mix.baseDensity("y")+passed+";",
		base.distribution.at("lccdf", "y")+passed,
		"if (bernoulli_logit_rng({logit hu})) {\nreturn 0;\n}\n"+draw)
	return mix.Family
}

// zeroOneInflatedBeta is 0 or 1 with the probability zoi, and then 1 with the probability coi.
var zeroOneInflatedBeta = &Family{
	Name: "zero_one_inflated_beta", About: "proportions, with some at 0 or 1", Links: shareLinks, atoms: true,
	values: &support{needs: "numbers from 0 to 1", valid: func(y float64) bool { return y >= 0 && y <= 1 }, most: 1},
	parameters: []*familyParameter{
		precision("phi", ""),
		share("zoi", func(y float64) float64 { return indicator(!proportions.valid(y)) }),
		share("coi", func(y float64) float64 {
			if proportions.valid(y) {
				return math.NaN()
			}
			return y
		}),
	},
	distribution: distribution{"zero_one_inflated_beta", "{mu}, {phi}, {logit zoi}, {logit coi}"},
	mean:         "{zoi} * {coi} + (1 - {zoi}) * {mu}",
	working:      func(p *part, o *Observed) *working { return meanWorking(p, o.where(proportions.valid)) },
	functions: []string{`real zero_one_inflated_beta_lpdf(real y, real mu, real phi, real logit_zoi, real logit_coi) {
if (y == 0 || y == 1) {
return log_inv_logit(logit_zoi) + log_inv_logit((2 * y - 1) * logit_coi);
}
return beta_lpdf(y | mu * phi, (1 - mu) * phi) - log1p_exp(logit_zoi);
}`, `real zero_one_inflated_beta_rng(real mu, real phi, real logit_zoi, real logit_coi) {
if (bernoulli_logit_rng(logit_zoi)) {
return bernoulli_logit_rng(logit_coi);
}
return beta_rng(mu * phi, (1 - mu) * phi);
}`},
}
