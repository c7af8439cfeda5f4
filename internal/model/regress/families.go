package regress

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/special"
)

// Families lists the families, with the default first.
var Families = []*Family{
	gaussian, student, skewNormal, bernoulli, binomial, betaBinomial, poisson, negbinomial,
	zeroInflated(poisson), zeroInflated(negbinomial), hurdle(poisson), hurdle(negbinomial),
	gamma, lognormal, hurdle(gamma), hurdle(lognormal), weibull, exponential, cox,
	beta, zeroOneInflatedBeta, ordinal, categorical,
}

var infinity = math.Inf(1)

func isCount(y float64) bool { return y >= 0 && y == math.Floor(y) && y <= math.MaxInt32 }

const needsCounts = "whole numbers from 0 up"

var (
	reals       = &support{needs: "numbers", valid: special.IsFinite, least: -infinity, most: infinity}
	amounts     = &support{needs: "numbers above 0", valid: func(y float64) bool { return y > 0 && y < infinity }, most: infinity}
	fromZero    = &support{needs: "numbers from 0 up", valid: func(y float64) bool { return y >= 0 && y < infinity }, most: infinity}
	proportions = &support{needs: "numbers strictly between 0 and 1", valid: func(y float64) bool { return y > 0 && y < 1 }, most: 1}
	counts      = &support{needs: needsCounts, valid: isCount, most: infinity, discrete: true}
	successes   = &support{needs: needsCounts, valid: isCount, most: infinity, discrete: true, hasTrials: true}
	yesOrNo     = &support{needs: "0 and 1, or two categories", valid: func(y float64) bool { return y == 0 || y == 1 }, most: 1, discrete: true, categories: twoCategories}
)

var (
	realLinks   = []string{identity, "log", "inverse"}
	shareLinks  = []string{"logit", "probit", "cloglog"}
	binaryLinks = []string{"logit", "probit", "cloglog", "log", identity}
	countLinks  = []string{"log", identity, "sqrt"}
	amountLinks = []string{"log", "inverse", identity}
)

func always[T any](value T) func(*working) T { return func(*working) T { return value } }

// precision is a parameter that can be of any order of magnitude from 0.1 to thousands.
func precision(name, alias string) *familyParameter {
	return &familyParameter{name: name, alias: alias, link: "log", upper: infinity, prior: always(newPrior("lognormal", 2, 2.5)), level: always(2.0), width: width}
}

var (
	sigma = &familyParameter{
		name: "sigma", link: "log", upper: infinity, prior: (*working).sigmaPrior, width: width,
		level: func(mean *working) float64 { return math.Log(mean.residualSpread()) },
	}
	nu           = &familyParameter{name: "nu", link: "logm1", lower: 1, upper: infinity, prior: always(newPrior("gamma", 2, 0.1)), level: always(2.5), width: 1.5}
	skewness     = &familyParameter{name: "alpha", link: identity, lower: -infinity, upper: infinity, prior: always(newPrior("normal", 0, 4)), width: 4}
	weibullShape = &familyParameter{name: "shape", link: "log", upper: infinity, prior: always(newPrior("lognormal", 0.5, 1.5)), level: always(0.5), width: 1.5}
)

var gaussian = &Family{
	Name: "gaussian", About: "measurements", Links: realLinks, aliases: []string{"normal"}, values: reals, parameters: []*familyParameter{sigma},
	distribution: distribution{"normal", "{mu}, {sigma}"}, edge: "square({sigma})", takesSE: true, correlates: true,
}

var student = &Family{
	Name: "student", About: "measurements with outliers", Links: realLinks, values: reals, parameters: []*familyParameter{sigma, nu},
	distribution: distribution{"student_t", "{nu}, {mu}, {sigma}"}, takesSE: true, correlates: true,
	edge: "({nu} * square({sigma}) + square({at} - {mu})) / ({nu} - 1)",
}

// skewNormal has, as in brms, its mean and standard deviation as parameters.
var skewNormal = &Family{
	Name: "skew_normal", About: "skewed measurements", Links: realLinks, values: reals, parameters: []*familyParameter{sigma, skewness},
	distribution: distribution{"skew_normal", "{mu} - skew_shift({sigma}, {alpha}), hypot({sigma}, skew_shift({sigma}, {alpha})), {alpha}"},
	edge:         "skew_edge({at}, {mu}, {sigma}, {alpha})", takesSE: true,
	functions: []string{`// How far the mean of a skew normal lies from its location, given its standard deviation.
real skew_shift(real sigma, real alpha) {
return sigma * alpha / sqrt(pi() / 2 + (pi() / 2 - 1) * square(alpha));
}`, `real skew_edge(real y, real mu, real sigma, real alpha) {
real shift = skew_shift(sigma, alpha);
real xi = mu - shift;
real omega = hypot(sigma, shift);
real z = hypot(1, alpha) * (y - xi) / omega;
real gap = z < 0 ? Phi(z) - skew_normal_cdf(y | xi, omega, alpha) : exp(skew_normal_lccdf(y | xi, omega, alpha)) - Phi(-z);
return square(omega) - shift * gap / fmax(exp(skew_normal_lpdf(y | xi, omega, alpha)), 1e-300);
}`},
}

var bernoulli = &Family{
	Name: "bernoulli", About: "yes or no", Links: binaryLinks, values: yesOrNo,
	distribution: distribution{"bernoulli", "{mu}"}, onLink: map[string]distribution{"logit": {"bernoulli_logit", "{logit mu}"}},
}

var binomial = &Family{
	Name: "binomial", About: "successes out of trials, as cbind(yes, no)", Links: binaryLinks, values: successes,
	distribution: distribution{"binomial", "{trials}, {mu}"}, onLink: map[string]distribution{"logit": {"binomial_logit", "{trials}, {logit mu}"}},
	mean: "{trials} * {mu}", sizeBiased: distribution{"binomial", "max({trials} - 1, 0), {mu}"},
}

var betaBinomial = &Family{
	Name: "beta_binomial", About: "overdispersed successes out of trials", Links: shareLinks, values: successes, parameters: []*familyParameter{precision("phi", "")},
	distribution: distribution{"beta_binomial", "{trials}, {mu} * {phi}, (1 - {mu}) * {phi}"},
	mean:         "{trials} * {mu}", sizeBiased: distribution{"beta_binomial", "max({trials} - 1, 0), {mu} * {phi} + 1, (1 - {mu}) * {phi}"},
}

// A count other than 0 is a first event, at a time in (0, 1), and then the events of the time that is left.

var poisson = &Family{
	Name: "poisson", About: "counts", Links: countLinks, values: counts,
	distribution: distribution{"poisson", "{mu}"}, onLink: map[string]distribution{"log": {"poisson_log", "{log mu}"}},
	sizeBiased: distribution{"poisson", "{mu}"},
	positiveDraw: `real used = -log1p(uniform_rng(0, 1) * expm1(-{mu}));
return 1 + poisson_rng(fmax({mu} - used, 1e-300));`,
}

var negbinomial = &Family{
	Name: "negbinomial", About: "overdispersed counts", Links: countLinks, aliases: []string{"neg_binomial_2"}, values: counts,
	parameters:   []*familyParameter{precision("phi", "shape")},
	distribution: distribution{"neg_binomial_2", "{mu}, {phi}"}, onLink: map[string]distribution{"log": {"neg_binomial_2_log", "{log mu}, {phi}"}},
	sizeBiased: distribution{"neg_binomial_2", "{mu} + {mu} / {phi}, {phi} + 1"},
	positiveDraw: `real rate = {phi} / {mu};
real first = rate * expm1(-log1p(uniform_rng(0, 1) * expm1(-{phi} * log1p(1 / rate))) / {phi});
return 1 + neg_binomial_rng({phi} + 1, (rate + first) / fmax(1 - first, 1e-12));`,
}

var gamma = &Family{
	Name: "gamma", About: "positive amounts", Links: amountLinks, values: amounts, parameters: []*familyParameter{precision("shape", "")},
	distribution: distribution{"gamma", "{shape}, {shape} / {mu}"}, sizeBiased: distribution{"gamma", "{shape} + 1, {shape} / {mu}"}, lifetime: true,
}

var lognormal = &Family{
	Name: "lognormal", About: "positive amounts, normal on the log scale", Links: []string{identity}, values: amounts, parameters: []*familyParameter{sigma},
	distribution: distribution{"lognormal", "{mu}, {sigma}"}, mean: "exp({mu} + 0.5 * square({sigma}))",
	sizeBiased: distribution{"lognormal", "{mu} + square({sigma}), {sigma}"}, lifetime: true,
	drawAbove: "exp({mu} - {sigma} * std_normal_log_qf(lognormal_lccdf({truncate_lower} | {mu}, {sigma}) - exponential_rng(1)))",
	setup: func(_ *Model, r *Response) error {
		r.onLogScale = true
		return nil
	},
}

// weibullScale gives the Weibull distribution the mean mu, as in brms.
const weibullScale = "exp({log mu} - lgamma(1 + 1 / {shape}))"

var weibull = &Family{
	Name: "weibull", About: "times to an event, with a rising or falling hazard", Links: amountLinks, values: amounts, parameters: []*familyParameter{weibullShape},
	distribution: distribution{"weibull", "{shape}, " + weibullScale}, sizeBiased: distribution{"biased_weibull", "{shape}, " + weibullScale}, lifetime: true,
	drawAbove: weibullScale + " * pow(pow({truncate_lower} / " + weibullScale + ", {shape}) + exponential_rng(1), 1 / {shape})",
	functions: []string{`real biased_weibull_lcdf(real y, real shape, real scale) {
return gamma_lcdf(pow(y / scale, shape) | 1 + 1 / shape, 1);
}`, `real biased_weibull_lccdf(real y, real shape, real scale) {
return gamma_lccdf(pow(y / scale, shape) | 1 + 1 / shape, 1);
}`},
}

var exponential = &Family{
	Name: "exponential", About: "times to an event, with a constant hazard", Links: amountLinks, values: fromZero,
	distribution: distribution{"exponential", "exp(-{log mu})"}, sizeBiased: distribution{"gamma", "2, 1 / {mu}"}, lifetime: true,
	drawAbove: "{truncate_lower} + {mu} * exponential_rng(1)",
}

var beta = &Family{
	Name: "beta", About: "proportions", Links: shareLinks, values: proportions, parameters: []*familyParameter{precision("phi", "")},
	distribution: distribution{"beta", "{mu} * {phi}, (1 - {mu}) * {phi}"}, sizeBiased: distribution{"beta", "{mu} * {phi} + 1, (1 - {mu}) * {phi}"},
}
