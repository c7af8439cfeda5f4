// Package scenarios simulates tables on which a formula is right, or wrong in one known way.
// The review's tests and its benchmark share them.
package scenarios

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// None is what a right model's review should name.
const None = "none"

// Scenario is a way to make the response y, and the model that is fitted to it.
type Scenario struct {
	Name, misfit    string
	Formula, Family string
	Priors          []string
	response        func(r *row) float64
}

// Want is the kind of finding that should come first.
func (s Scenario) Want() string { return cmp.Or(s.misfit, None) }

// row has a table's columns, and the hidden values that a response may use.
type row struct {
	*rand.Rand
	t int
	// x and z are standard normal, and w lognormal. arm is 0 or 1.
	x, z, w, arm float64
	// site and slope are standard normal effects of the row's site, and drift a standard AR(1) series with ρ = 0.5.
	site, slope, drift float64
	// walk is the last value of [row.series].
	walk float64
	// group is the row's site, and effects has the site and the slope of each.
	group   int
	effects [sites][2]float64
}

const sites = 20

// Table has the columns y, x, z, w, arm, t, site (20 groups), batch (8 groups that never matter), n (12) and id.
func (s Scenario) Table(rows int, seed uint64) []byte {
	const rho = 0.5
	rng := rand.New(rand.NewPCG(seed, 0x5eed))
	var effects [sites][2]float64
	for i := range effects {
		effects[i] = [2]float64{rng.NormFloat64(), rng.NormFloat64()}
	}
	text, r := []byte("y,x,z,w,arm,t,site,batch,n,id\n"), row{Rand: rng, drift: rng.NormFloat64(), effects: effects}
	for r.t = 1; r.t <= rows; r.t++ {
		r.group = rng.IntN(sites)
		r.x, r.z, r.w, r.arm = r.normal(), r.normal(), math.Exp(r.normal()), float64(rng.IntN(2))
		r.site, r.slope, r.drift = effects[r.group][0], effects[r.group][1], rho*r.drift+math.Sqrt(1-rho*rho)*r.normal()
		y := s.response(&r)
		text = fmt.Appendf(text, "%.7g,%.5g,%.5g,%.5g,%c,%d,s%d,b%d,12,p%d\n", y, r.x, r.z, r.w, 'a'+int(r.arm), r.t, r.group, rng.IntN(8), r.t)
	}
	return text
}

func (r *row) normal() float64 { return r.NormFloat64() }
func (r *row) line() float64   { return 1 + 0.5*r.x - 0.3*r.z }

func (r *row) student(nu float64) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: nu, Src: r}.Rand()
}

// gamma has mean 1.
func (r *row) gamma(shape float64) float64 {
	return distuv.Gamma{Alpha: shape, Beta: shape, Src: r}.Rand()
}

func (r *row) poisson(mean float64) float64 { return distuv.Poisson{Lambda: mean, Src: r}.Rand() }

func (r *row) binomial(trials, logit float64) float64 {
	return distuv.Binomial{N: trials, P: 1 / (1 + math.Exp(-logit)), Src: r}.Rand()
}

// unless returns 0 with the probability p.
func (r *row) unless(p, y float64) float64 {
	if r.Float64() < p {
		return 0
	}
	return y
}

// inOrder puts each 20 neighbours in one site, and returns its effect.
func (r *row) inOrder() float64 {
	r.group = (r.t - 1) / 20 % sites
	return r.effects[r.group][0]
}

// series is the next value of an AR(1) series with steps of some sd.
func (r *row) series(rho, sd float64) float64 {
	r.walk = rho*r.walk + sd*r.normal()
	return r.walk
}

// echoed returns an error that w shares.
func (r *row) echoed() float64 {
	e := r.normal()
	r.w = r.line() + e + r.normal()/2
	return e
}

// even makes x uniform from 0 to 4.
func (r *row) even() float64 {
	r.x = 4 * r.Float64()
	return r.x
}

func (r *row) beta(logit, phi float64) float64 {
	mean := 1 / (1 + math.Exp(-logit))
	return min(max(distuv.Beta{Alpha: mean * phi, Beta: (1 - mean) * phi, Src: r}.Rand(), 1e-6), 1-1e-6)
}

// rating cuts a logistic variable into five classes.
func (r *row) rating(mean float64) float64 {
	return min(max(math.Round((mean+math.Log(1/r.Float64()-1))/1.5), -2), 2) + 3
}

// stray moves the first few rows far out along x, and off the line.
func (r *row) stray(rows int, x, y, otherwise float64) float64 {
	if r.t > rows {
		return otherwise
	}
	r.x = x
	return y
}

const (
	plain   = "y ~ x + z"
	grouped = "y ~ x + z + (1 | site)"
	trials  = "y | trials(n) ~ x + z"
)

// All has the right models first.
var All = []Scenario{
	{"normal", "", plain, "gaussian", nil, func(r *row) float64 { return r.line() + r.normal() }},
	{"normal, skewed predictor and factor", "", "y ~ w + arm", "gaussian", nil, func(r *row) float64 { return r.w + r.arm + r.normal() }},
	{"normal, no predictor", "", "y ~ 1", "gaussian", nil, func(r *row) float64 { return r.normal() }},
	{"normal, groups", "", grouped, "gaussian", nil, func(r *row) float64 { return r.line() + r.site + r.normal() }},
	{"normal, modelled spread", "", plain + "; sigma ~ x", "gaussian", nil, func(r *row) float64 { return r.line() + math.Exp(r.x/2)*r.normal() }},
	{"normal, modelled series", "", plain + " + ar(1)", "gaussian", nil, func(r *row) float64 { return r.line() + r.drift }},
	{"normal, censored", "", "y | cens(lower = 0) ~ x + z", "gaussian", nil, func(r *row) float64 { return max(r.line()+2*r.normal(), 0) }},
	{"normal, a later outcome in the table", "", plain, "gaussian", nil, func(r *row) float64 { return r.line() + r.echoed() }},
	{"normal, an instrument", "", "bf(y ~ w) + bf(w ~ x + z)", "gaussian", nil, func(r *row) float64 { return r.echoed() + r.w }},
	{"normal, factors only", "", "y ~ arm + batch", "gaussian", nil, func(r *row) float64 { return r.arm + r.normal() }},
	{"Student-t", "", plain, "student", nil, func(r *row) float64 { return r.line() + r.student(3) }},
	{"lognormal", "", plain, "lognormal", nil, func(r *row) float64 { return math.Exp(r.line() + r.normal()) }},
	{"gamma", "", plain, "gamma", nil, func(r *row) float64 { return math.Exp(r.line()) * r.gamma(2) }},
	{"Poisson", "", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(r.line())) }},
	{"Poisson, rare", "", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(r.line() - 3)) }},
	{"negative binomial", "", plain, "negbinomial", nil, func(r *row) float64 { return r.poisson(math.Exp(r.line()) * r.gamma(1)) }},
	{"Bernoulli", "", plain, "bernoulli", nil, func(r *row) float64 { return r.binomial(1, 3*r.line()-4) }},
	{"Bernoulli, groups", "", grouped, "bernoulli", nil, func(r *row) float64 { return r.binomial(1, r.line()-1+r.site) }},
	{"binomial", "", trials, "binomial", nil, func(r *row) float64 { return r.binomial(12, r.line()-1) }},
	{"normal, uniform x", "", "y ~ x", "gaussian", nil, func(r *row) float64 { return 100 + 20*r.even() + 5*r.normal() }},
	{"normal, rounded", "", plain, "gaussian", nil, func(r *row) float64 { return math.Round(5*r.line() + 3*r.normal()) }},
	{"normal, smooth", "", "y ~ s(x) + z", "gaussian", nil, func(r *row) float64 { return r.line() + math.Sin(2*r.x) + r.normal()/2 }},
	{"normal, varying slopes", "", "y ~ x + z + (x | site)", "gaussian", nil, func(r *row) float64 { return r.line() + r.site + r.slope*r.x + r.normal() }},
	{"normal, informative prior", "", plain, "gaussian", []string{"x ~ normal(0.45, 0.05)"}, func(r *row) float64 { return r.line() + r.normal() }},
	{"Student-t on normal errors", "", plain, "student", nil, func(r *row) float64 { return r.line() + r.normal() }},
	{"Poisson, large counts", "", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(2 + 2*r.line())) }},
	{"Poisson, offset", "", plain + " + offset(log(w))", "poisson", nil, func(r *row) float64 { return r.poisson(r.w * math.Exp(r.line())) }},
	{"Poisson, square", "", plain + " + I(x^2)", "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(r.line() + 0.3*r.x*r.x)) }},
	{"Poisson, groups", "", grouped, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(r.line() + 0.7*r.site)) }},
	{"negative binomial, φ = 0.3", "", plain, "negbinomial", nil, func(r *row) float64 { return r.poisson(math.Exp(2+r.line()) * r.gamma(0.3)) }},
	{"zero-inflated Poisson", "", plain, "zero_inflated_poisson", nil, func(r *row) float64 { return r.unless(0.3, r.poisson(math.Exp(r.line()))) }},
	{"beta", "", plain, "beta", nil, func(r *row) float64 { return r.beta(r.line()-1, 8) }},
	{"ordinal", "", plain, "ordinal", nil, func(r *row) float64 { return r.rating(2*r.line() - 2) }},
	{"gamma, shape 0.5", "", plain, "gamma", nil, func(r *row) float64 { return math.Exp(r.line()) * r.gamma(0.5) }},

	{"t errors, ν = 3", "tails", plain, "gaussian", nil, func(r *row) float64 { return r.line() + r.student(3) }},
	{"t errors, ν = 4", "tails", plain, "gaussian", nil, func(r *row) float64 { return r.line() + r.student(4) }},
	{"t errors, ν = 1.5", "tails", plain, "gaussian", nil, func(r *row) float64 { return r.line() + r.student(1.5) }},
	{"one error in 20 five times as wide", "tails", plain, "gaussian", nil, func(r *row) float64 { return r.line() + (1+r.unless(0.95, 4))*r.normal() }},
	{"Laplace errors", "tails", plain, "gaussian", nil, func(r *row) float64 { return r.line() + r.ExpFloat64() - r.ExpFloat64() }},
	{"Cauchy errors", "tails", plain, "gaussian", nil, func(r *row) float64 { return r.line() + r.student(1) }},
	{"t errors, ν = 2, uniform x", "tails", "y ~ x", "gaussian", nil, func(r *row) float64 { return r.even() + r.student(2) }},
	{"t errors, ν = 3, groups", "tails", grouped, "gaussian", nil, func(r *row) float64 { return r.line() + r.site + r.student(3) }},
	{"one error in 10 ten times as wide", "tails", plain, "gaussian", nil, func(r *row) float64 { return r.line() + (1+r.unless(0.9, 9))*r.normal() }},
	{"lognormal, t errors", "tails", plain, "lognormal", nil, func(r *row) float64 { return math.Exp(r.line() + 0.3*r.student(3)) }},

	{"gamma errors, shape 4", "skew", plain, "gaussian", nil, func(r *row) float64 { return r.line() + 2*r.gamma(4) }},
	{"lognormal errors", "skew", plain, "gaussian", nil, func(r *row) float64 { return r.line() - math.Exp(r.normal()) }},
	{"exponential errors", "skew", "y ~ x", "gaussian", nil, func(r *row) float64 { return r.even() + r.ExpFloat64() }},
	{"lognormal errors, sd 1.5", "skew", plain, "gaussian", nil, func(r *row) float64 { return r.line() + math.Exp(1.5*r.normal()) }},
	{"half-normal errors", "skew", plain, "gaussian", nil, func(r *row) float64 { return r.line() + math.Abs(r.normal()) }},
	{"Student-t, exponential errors", "skew", plain, "student", nil, func(r *row) float64 { return r.line() + r.ExpFloat64() }},
	{"lognormal, gamma errors", "skew", plain, "lognormal", nil, func(r *row) float64 { return math.Exp(r.line()) * r.gamma(1.5) }},
	{"gamma, lognormal errors", "skew", plain, "gamma", nil, func(r *row) float64 { return math.Exp(r.line() + r.normal()) }},

	{"sd = exp(0.3 x)", "spread", plain, "gaussian", nil, func(r *row) float64 { return r.line() + math.Exp(0.3*r.x)*r.normal() }},
	{"sd = exp(x)", "spread", plain, "gaussian", nil, func(r *row) float64 { return r.line() + math.Exp(r.x)*r.normal() }},
	{"sd doubled in one arm", "spread", plain + " + arm", "gaussian", nil, func(r *row) float64 { return r.line() + (1+r.arm)*r.normal() }},
	{"sd = 0.2 + x", "spread", "y ~ x", "gaussian", nil, func(r *row) float64 { x := r.even(); return x + (0.2+x)*r.normal() }},
	{"sd = 0.3 + |x|", "spread", plain, "gaussian", nil, func(r *row) float64 { return r.line() + (0.3+math.Abs(r.x))*r.normal() }},
	{"sd = exp(1.5 x)", "spread", plain, "gaussian", nil, func(r *row) float64 { return r.line() + math.Exp(1.5*r.x)*r.normal() }},
	{"sd = w", "spread", "y ~ w", "gaussian", nil, func(r *row) float64 { return r.w + r.w*r.normal() }},
	{"Student-t, sd = exp(0.5 x)", "spread", plain, "student", nil, func(r *row) float64 { return r.line() + math.Exp(r.x/2)*r.student(4) }},
	{"lognormal, sd = exp(0.4 z)", "spread", plain, "lognormal", nil, func(r *row) float64 { return math.Exp(r.line() + 0.5*math.Exp(0.4*r.z)*r.normal()) }},
	{"gamma, shape = exp(1 + x)", "spread", plain, "gamma", nil, func(r *row) float64 { return math.Exp(r.line()) * r.gamma(math.Exp(1.5+0.7*r.x)) }},
	{"beta, φ = exp(3 + x)", "spread", plain, "beta", nil, func(r *row) float64 { return r.beta(r.line()-1, math.Exp(3+0.7*r.x)) }},

	{"0.3 x²", "shape", plain, "gaussian", nil, func(r *row) float64 { return r.line() + 0.3*r.x*r.x + r.normal() }},
	{"2 x²", "shape", plain, "gaussian", nil, func(r *row) float64 { return r.line() + 2*r.x*r.x + r.normal() }},
	{"sin 3x", "shape", plain, "gaussian", nil, func(r *row) float64 { return r.line() + math.Sin(3*r.x) + r.normal() }},
	{"log w", "shape", "y ~ w", "gaussian", nil, func(r *row) float64 { return math.Log(r.w) + r.normal() }},
	{"0.4 x z", "shape", plain, "gaussian", nil, func(r *row) float64 { return r.line() + 0.4*r.x*r.z + r.normal() }},
	{"Poisson, −0.3 x²", "shape", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(1 + r.line() - 0.3*r.x*r.x)) }},
	{"Poisson, 0.3 x²", "shape", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(r.line() + 0.3*r.x*r.x)) }},
	{"Bernoulli, 0.8 x²", "shape", plain, "bernoulli", nil, func(r *row) float64 { return r.binomial(1, r.line()-2+0.8*r.x*r.x) }},
	{"exp x", "shape", plain, "gaussian", nil, func(r *row) float64 { return r.line() + math.Exp(r.x) + r.normal() }},
	{"exp 1.5x, little noise", "shape", plain, "gaussian", nil, func(r *row) float64 { return r.line() + math.Exp(1.5*r.x) + r.normal()/2 }},
	{"x³", "shape", plain, "gaussian", nil, func(r *row) float64 { return r.line() + r.x*r.x*r.x/2 + r.normal() }},
	{"a hinge", "shape", "y ~ x", "gaussian", nil, func(r *row) float64 { return 2*max(r.even()-2, 0) + r.normal() }},
	{"a step", "shape", plain, "gaussian", nil, func(r *row) float64 { return r.line() + math.Copysign(1, r.x) + r.normal() }},
	{"w²", "shape", "y ~ w", "gaussian", nil, func(r *row) float64 { return r.w*r.w/4 + r.normal() }},
	{"√w", "shape", "y ~ w", "gaussian", nil, func(r *row) float64 { return 4*math.Sqrt(r.w) + r.normal() }},
	{"x arm", "shape", plain + " + arm", "gaussian", nil, func(r *row) float64 { return r.line() + r.x*r.arm + r.normal() }},
	{"a wave in time", "shape", "y ~ t", "gaussian", nil, func(r *row) float64 { return math.Sin(float64(r.t)/60) + r.normal()/2 }},
	{"Student-t, 0.5 x²", "shape", plain, "student", nil, func(r *row) float64 { return r.line() + 0.5*r.x*r.x + r.student(4) }},
	{"lognormal, 0.3 x²", "shape", plain, "lognormal", nil, func(r *row) float64 { return math.Exp(r.line() + 0.3*r.x*r.x + r.normal()/2) }},
	{"gamma, 0.4 x²", "shape", plain, "gamma", nil, func(r *row) float64 { return math.Exp(r.line()+0.4*r.x*r.x) * r.gamma(3) }},
	{"Poisson, 0.15 x²", "shape", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(r.line() + 0.15*r.x*r.x)) }},
	{"Poisson, 0.5 x²", "shape", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(r.line() + 0.5*r.x*r.x)) }},
	{"Poisson, a valley", "shape", "y ~ x", "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(0.5 + 0.6*math.Pow(r.even()-2, 2))) }},
	{"Poisson, log w", "shape", "y ~ w", "poisson", nil, func(r *row) float64 { return r.poisson(3 * r.w) }},
	{"Poisson, sin 2x", "shape", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(r.line() + math.Sin(2*r.x))) }},
	{"Poisson, 0.4 x z", "shape", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(r.line() + 0.4*r.x*r.z)) }},
	{"negative binomial, 0.4 x²", "shape", plain, "negbinomial", nil, func(r *row) float64 { return r.poisson(math.Exp(r.line()+0.4*r.x*r.x) * r.gamma(2)) }},
	{"negative binomial, log w", "shape", "y ~ w", "negbinomial", nil, func(r *row) float64 { return r.poisson(5 * r.w * r.gamma(1)) }},
	{"binomial, 0.3 x²", "shape", trials, "binomial", nil, func(r *row) float64 { return r.binomial(12, r.line()-1-0.3*r.x*r.x) }},
	{"ordinal, 0.7 x²", "shape", plain, "ordinal", nil, func(r *row) float64 { return r.rating(r.line() - 2 + 0.7*r.x*r.x) }},

	{"AR(1) errors, ρ = 0.5", "dependence", plain, "gaussian", nil, func(r *row) float64 { return r.line() + r.drift }},
	{"the same beside a trend", "dependence", "y ~ t", "gaussian", nil, func(r *row) float64 { return float64(r.t)/100 + r.drift }},
	{"Poisson, AR(1) log rate", "dependence", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(1 + r.line() + 0.5*r.drift)) }},
	{"AR(1) errors beside noise", "dependence", plain, "gaussian", nil, func(r *row) float64 { return r.line() + r.drift + 0.7*r.normal() }},
	{"a random walk", "dependence", plain, "gaussian", nil, func(r *row) float64 { return r.line() + r.series(1, 1) }},
	{"a random walk beside a trend", "dependence", "y ~ t", "gaussian", nil, func(r *row) float64 { return r.series(1, 1) }},
	{"AR(1) errors, ρ = 0.9, beside a trend", "dependence", "y ~ t", "gaussian", nil, func(r *row) float64 { return r.series(0.9, 1) }},
	{"AR(1) errors, ρ = −0.4", "dependence", plain, "gaussian", nil, func(r *row) float64 { return r.line() + r.series(-0.4, 1) }},
	{"a season of 12", "dependence", plain, "gaussian", nil, func(r *row) float64 { return r.line() + 1.5*math.Sin(float64(r.t)*math.Pi/6) + r.normal() }},
	{"gamma, AR(1) log mean", "dependence", plain, "gamma", nil, func(r *row) float64 { return math.Exp(r.line()+0.6*r.drift) * r.gamma(8) }},
	{"Poisson, slow AR(1) log rate", "dependence", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(r.line() + r.series(0.85, 0.4))) }},
	{"Bernoulli, slow AR(1) logit", "dependence", plain, "bernoulli", nil, func(r *row) float64 { return r.binomial(1, r.line()-1+r.series(0.9, 1)) }},

	{"sites with sd 0.5", "groups", plain, "gaussian", nil, func(r *row) float64 { return r.line() + 0.5*r.site + r.normal() }},
	{"slopes by site with sd 0.5", "groups", grouped, "gaussian", nil, func(r *row) float64 { return r.line() + r.site + 0.5*r.slope*r.x + r.normal() }},
	{"Poisson, sites with sd 0.7", "groups", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(1 + r.line() + 0.7*r.site)) }},
	{"Bernoulli, sites with sd 1.2", "groups", plain, "bernoulli", nil, func(r *row) float64 { return r.binomial(1, r.line()-1+1.2*r.site) }},
	{"sites with sd 3", "groups", plain, "gaussian", nil, func(r *row) float64 { return r.line() + 3*r.site + r.normal() }},
	{"an arm left out", "groups", plain, "gaussian", nil, func(r *row) float64 { return r.line() + r.arm + r.normal() }},
	{"sites in the order of the rows", "groups", plain, "gaussian", nil, func(r *row) float64 { return r.line() + r.inOrder() + r.normal() }},
	{"Poisson, sites in the order of the rows", "groups", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(r.line() + r.inOrder())) }},
	{"Poisson, sites with sd 1.5", "groups", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(r.line() + 1.5*r.site)) }},
	{"negative binomial, sites with sd 0.7", "groups", plain, "negbinomial", nil, func(r *row) float64 { return r.poisson(math.Exp(r.line()+0.7*r.site) * r.gamma(2)) }},
	{"gamma, sites with sd 0.5", "groups", plain, "gamma", nil, func(r *row) float64 { return math.Exp(r.line()+0.5*r.site) * r.gamma(2) }},
	{"binomial, sites with sd 0.6", "groups", trials, "binomial", nil, func(r *row) float64 { return r.binomial(12, r.line()-1+0.6*r.site) }},

	{"negative binomial, φ = 4", "dispersion", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(r.line()) * r.gamma(4)) }},
	{"negative binomial, φ = 0.5", "dispersion", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(1+r.line()) * r.gamma(0.5)) }},
	{"binomial, noisy logit", "dispersion", trials, "binomial", nil, func(r *row) float64 { return r.binomial(12, r.line()-1+0.7*r.normal()) }},
	{"negative binomial, φ = 10", "dispersion", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(1+r.line()) * r.gamma(10)) }},
	{"negative binomial, φ = 1, low counts", "dispersion", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(r.line()-1) * r.gamma(1)) }},
	{"negative binomial, φ = 1.5, steep", "dispersion", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(2*r.line()) * r.gamma(1.5)) }},
	{"Poisson, lognormal rate", "dispersion", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(r.line() + r.normal())) }},
	{"negative binomial, factors only", "dispersion", "y ~ arm + batch", "poisson", nil, func(r *row) float64 { return r.poisson((20 + 10*r.arm) * r.gamma(2)) }},
	{"beta-binomial, φ = 3", "dispersion", trials, "binomial", nil, func(r *row) float64 { p := r.beta(r.line()-1.5, 3); return r.binomial(12, math.Log(p/(1-p))) }},

	{"Poisson, 15% zeros", "zeros", plain, "poisson", nil, func(r *row) float64 { return r.unless(0.15, r.poisson(math.Exp(r.line()))) }},
	{"Poisson, 40% zeros", "zeros", plain, "poisson", nil, func(r *row) float64 { return r.unless(0.4, r.poisson(math.Exp(1+r.line()))) }},
	{"negative binomial, 25% zeros", "zeros", plain, "negbinomial", nil, func(r *row) float64 { return r.unless(0.25, r.poisson(math.Exp(1+r.line())*r.gamma(4))) }},
	{"Poisson, 5% zeros among large counts", "zeros", plain, "poisson", nil, func(r *row) float64 { return r.unless(0.05, r.poisson(math.Exp(2+r.line()))) }},
	{"Poisson, 35% zeros among low counts", "zeros", plain, "poisson", nil, func(r *row) float64 { return r.unless(0.35, r.poisson(math.Exp(r.line()-0.3))) }},
	{"Poisson, 70% zeros", "zeros", plain, "poisson", nil, func(r *row) float64 { return r.unless(0.7, r.poisson(math.Exp(2*r.line()))) }},
	{"Poisson, zeros that follow x", "zeros", plain, "poisson", nil, func(r *row) float64 { return r.unless(1/(1+math.Exp(1+r.x)), r.poisson(math.Exp(0.5+r.line()))) }},
	{"negative binomial, 40% zeros", "zeros", plain, "negbinomial", nil, func(r *row) float64 { return r.unless(0.4, r.poisson(math.Exp(1.5+r.line())*r.gamma(2))) }},
	{"binomial, 20% zeros", "zeros", trials, "binomial", nil, func(r *row) float64 { return r.unless(0.2, r.binomial(12, r.line()-1)) }},

	{"one row at x = 8, 8 sd off", "influence", plain, "gaussian", nil, func(r *row) float64 { return r.stray(1, 8, -3, r.line()+r.normal()) }},
	{"three rows at x = 10", "influence", plain, "gaussian", nil, func(r *row) float64 { return r.stray(3, 10, -10, r.line()+r.normal()) }},
	{"one x mistyped as 1000", "influence", plain, "gaussian", nil, func(r *row) float64 { return r.stray(1, 1000, 1, r.line()+r.normal()) }},
	{"one y mistyped as 100", "influence", plain, "gaussian", nil, func(r *row) float64 { return r.stray(1, 0, 100, r.line()+r.normal()) }},
	{"Poisson, one row at x = 8", "influence", plain, "poisson", nil, func(r *row) float64 { return r.stray(1, 8, 0, r.poisson(math.Exp(r.line()))) }},
	{"one row at x = 15, 10 sd off", "influence", plain, "gaussian", nil, func(r *row) float64 { return r.stray(1, 15, -2, r.line()+r.normal()) }},
	{"two rows at x = 6, 12 sd off", "influence", plain, "gaussian", nil, func(r *row) float64 { return r.stray(2, 6, 16, r.line()+r.normal()) }},
	{"four rows at x = 8", "influence", plain, "gaussian", nil, func(r *row) float64 { return r.stray(4, 8+r.normal()/3, -8+r.normal(), r.line()+r.normal()) }},
	{"one row at x = 12, uniform x", "influence", "y ~ x", "gaussian", nil, func(r *row) float64 { return r.stray(1, 12, 0, r.even()+r.normal()) }},
	{"one row at x = 4, 20 sd off", "influence", plain, "gaussian", nil, func(r *row) float64 { return r.stray(1, 4, -17, r.line()+r.normal()) }},
	{"Poisson, one count mistyped as 300", "influence", plain, "poisson", nil, func(r *row) float64 { return r.stray(1, 1, 300, r.poisson(math.Exp(r.line()))) }},
	{"Poisson, 500 at x = 5", "influence", plain, "poisson", nil, func(r *row) float64 { return r.stray(1, 5, 500, r.poisson(math.Exp(r.line()))) }},
	{"Bernoulli, one row at x = 30", "influence", plain, "bernoulli", nil, func(r *row) float64 { return r.stray(1, 30, 0, r.binomial(1, 3*r.line()-3)) }},
	{"gamma, one y mistyped as 1000", "influence", plain, "gamma", nil, func(r *row) float64 { return r.stray(1, 0, 1000, math.Exp(r.line())*r.gamma(4)) }},

	{"x ~ normal(0, 0.1)", "prior", plain, "gaussian", []string{"x ~ normal(0, 0.1)"}, func(r *row) float64 { return r.line() + r.normal() }},
	{"x ~ normal(0, 0.001)", "prior", plain, "gaussian", []string{"x ~ normal(0, 0.001)"}, func(r *row) float64 { return r.line() + r.normal() }},
	{"x ~ normal(-3, 0.5)", "prior", plain, "gaussian", []string{"x ~ normal(-3, 0.5)"}, func(r *row) float64 { return r.line() + r.normal() }},
	{"sigma ~ normal(0, 0.1)", "prior", plain, "gaussian", []string{"sigma ~ normal(0, 0.1)"}, func(r *row) float64 { return r.line() + 2*r.normal() }},
	{"Poisson, x ~ normal(0, 0.02)", "prior", plain, "poisson", []string{"x ~ normal(0, 0.02)"}, func(r *row) float64 { return r.poisson(math.Exp(r.line())) }},
	{"x ~ normal(2, 0.2)", "prior", plain, "gaussian", []string{"x ~ normal(2, 0.2)"}, func(r *row) float64 { return r.line() + r.normal() }},
	{"x ~ normal(-5, 0.05)", "prior", plain, "gaussian", []string{"x ~ normal(-5, 0.05)"}, func(r *row) float64 { return r.line() + r.normal() }},
	{"x ~ normal(0, 1) for a slope of 50", "prior", plain, "gaussian", []string{"x ~ normal(0, 1)"}, func(r *row) float64 { return 100 * (r.line() + r.normal()) }},
	{"intercept ~ normal(0, 1) for 100", "prior", plain, "gaussian", []string{"(Intercept) ~ normal(0, 1)"}, func(r *row) float64 { return 100 + r.line() + r.normal() }},
	{"sigma ~ exponential(100)", "prior", plain, "gaussian", []string{"sigma ~ exponential(100)"}, func(r *row) float64 { return r.line() + 5*r.normal() }},
	{"Bernoulli, x ~ normal(0, 0.1)", "prior", plain, "bernoulli", []string{"x ~ normal(0, 0.1)"}, func(r *row) float64 { return r.binomial(1, 3*r.line()-3) }},
	{"Student-t, x ~ normal(0, 0.05)", "prior", plain, "student", []string{"x ~ normal(0, 0.05)"}, func(r *row) float64 { return 2*r.line() + r.student(4) }},
	{"negative binomial, x ~ normal(-1, 0.1)", "prior", plain, "negbinomial", []string{"x ~ normal(-1, 0.1)"}, func(r *row) float64 { return r.poisson(math.Exp(r.line()) * r.gamma(2)) }},
}
