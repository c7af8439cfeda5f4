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
}

// Table has the columns y, x, z, w, arm, t, site (20 groups), batch (8 groups that never matter), n (12) and id.
func (s Scenario) Table(rows int, seed uint64) []byte {
	const sites, rho = 20, 0.5
	rng := rand.New(rand.NewPCG(seed, 0x5eed))
	var effects [sites][2]float64
	for i := range effects {
		effects[i] = [2]float64{rng.NormFloat64(), rng.NormFloat64()}
	}
	text, r := []byte("y,x,z,w,arm,t,site,batch,n,id\n"), row{Rand: rng, drift: rng.NormFloat64()}
	for r.t = 1; r.t <= rows; r.t++ {
		site := rng.IntN(sites)
		r.x, r.z, r.w, r.arm = r.normal(), r.normal(), math.Exp(r.normal()), float64(rng.IntN(2))
		r.site, r.slope, r.drift = effects[site][0], effects[site][1], rho*r.drift+math.Sqrt(1-rho*rho)*r.normal()
		y := s.response(&r)
		text = fmt.Appendf(text, "%.7g,%.5g,%.5g,%.5g,%c,%d,s%d,b%d,12,p%d\n", y, r.x, r.z, r.w, 'a'+int(r.arm), r.t, site, rng.IntN(8), r.t)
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
	{"Student-t", "", plain, "student", nil, func(r *row) float64 { return r.line() + r.student(3) }},
	{"lognormal", "", plain, "lognormal", nil, func(r *row) float64 { return math.Exp(r.line() + r.normal()) }},
	{"gamma", "", plain, "gamma", nil, func(r *row) float64 { return math.Exp(r.line()) * r.gamma(2) }},
	{"Poisson", "", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(r.line())) }},
	{"Poisson, rare", "", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(r.line() - 3)) }},
	{"negative binomial", "", plain, "negbinomial", nil, func(r *row) float64 { return r.poisson(math.Exp(r.line()) * r.gamma(1)) }},
	{"Bernoulli", "", plain, "bernoulli", nil, func(r *row) float64 { return r.binomial(1, 3*r.line()-4) }},
	{"Bernoulli, groups", "", grouped, "bernoulli", nil, func(r *row) float64 { return r.binomial(1, r.line()-1+r.site) }},
	{"binomial", "", trials, "binomial", nil, func(r *row) float64 { return r.binomial(12, r.line()-1) }},

	{"t errors, ν = 3", "tails", plain, "gaussian", nil, func(r *row) float64 { return r.line() + r.student(3) }},
	{"t errors, ν = 4", "tails", plain, "gaussian", nil, func(r *row) float64 { return r.line() + r.student(4) }},
	{"t errors, ν = 1.5", "tails", plain, "gaussian", nil, func(r *row) float64 { return r.line() + r.student(1.5) }},
	{"one error in 20 five times as wide", "tails", plain, "gaussian", nil, func(r *row) float64 { return r.line() + (1+r.unless(0.95, 4))*r.normal() }},
	{"gamma errors, shape 4", "skew", plain, "gaussian", nil, func(r *row) float64 { return r.line() + 2*r.gamma(4) }},
	{"lognormal errors", "skew", plain, "gaussian", nil, func(r *row) float64 { return r.line() - math.Exp(r.normal()) }},
	{"sd = exp(0.3 x)", "spread", plain, "gaussian", nil, func(r *row) float64 { return r.line() + math.Exp(0.3*r.x)*r.normal() }},
	{"sd = exp(x)", "spread", plain, "gaussian", nil, func(r *row) float64 { return r.line() + math.Exp(r.x)*r.normal() }},
	{"sd doubled in one arm", "spread", plain + " + arm", "gaussian", nil, func(r *row) float64 { return r.line() + (1+r.arm)*r.normal() }},
	{"0.3 x²", "shape", plain, "gaussian", nil, func(r *row) float64 { return r.line() + 0.3*r.x*r.x + r.normal() }},
	{"2 x²", "shape", plain, "gaussian", nil, func(r *row) float64 { return r.line() + 2*r.x*r.x + r.normal() }},
	{"sin 3x", "shape", plain, "gaussian", nil, func(r *row) float64 { return r.line() + math.Sin(3*r.x) + r.normal() }},
	{"log w", "shape", "y ~ w", "gaussian", nil, func(r *row) float64 { return math.Log(r.w) + r.normal() }},
	{"0.4 x z", "shape", plain, "gaussian", nil, func(r *row) float64 { return r.line() + 0.4*r.x*r.z + r.normal() }},
	{"Poisson, −0.3 x²", "shape", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(1 + r.line() - 0.3*r.x*r.x)) }},
	{"Poisson, 0.3 x²", "shape", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(r.line() + 0.3*r.x*r.x)) }},
	{"Bernoulli, 0.8 x²", "shape", plain, "bernoulli", nil, func(r *row) float64 { return r.binomial(1, r.line()-2+0.8*r.x*r.x) }},
	{"AR(1) errors, ρ = 0.5", "dependence", plain, "gaussian", nil, func(r *row) float64 { return r.line() + r.drift }},
	{"the same beside a trend", "dependence", "y ~ t", "gaussian", nil, func(r *row) float64 { return float64(r.t)/100 + r.drift }},
	{"Poisson, AR(1) log rate", "dependence", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(1 + r.line() + 0.5*r.drift)) }},
	{"sites with sd 0.5", "groups", plain, "gaussian", nil, func(r *row) float64 { return r.line() + 0.5*r.site + r.normal() }},
	{"slopes by site with sd 0.5", "groups", grouped, "gaussian", nil, func(r *row) float64 { return r.line() + r.site + 0.5*r.slope*r.x + r.normal() }},
	{"Poisson, sites with sd 0.7", "groups", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(1 + r.line() + 0.7*r.site)) }},
	{"Bernoulli, sites with sd 1.2", "groups", plain, "bernoulli", nil, func(r *row) float64 { return r.binomial(1, r.line()-1+1.2*r.site) }},
	{"negative binomial, φ = 4", "dispersion", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(r.line()) * r.gamma(4)) }},
	{"negative binomial, φ = 0.5", "dispersion", plain, "poisson", nil, func(r *row) float64 { return r.poisson(math.Exp(1+r.line()) * r.gamma(0.5)) }},
	{"binomial, noisy logit", "dispersion", trials, "binomial", nil, func(r *row) float64 { return r.binomial(12, r.line()-1+0.7*r.normal()) }},
	{"Poisson, 15% zeros", "zeros", plain, "poisson", nil, func(r *row) float64 { return r.unless(0.15, r.poisson(math.Exp(r.line()))) }},
	{"Poisson, 40% zeros", "zeros", plain, "poisson", nil, func(r *row) float64 { return r.unless(0.4, r.poisson(math.Exp(1+r.line()))) }},
	{"negative binomial, 25% zeros", "zeros", plain, "negbinomial", nil, func(r *row) float64 { return r.unless(0.25, r.poisson(math.Exp(1+r.line())*r.gamma(4))) }},
	{"one row at x = 8, 8 sd off", "influence", plain, "gaussian", nil, func(r *row) float64 { return r.stray(1, 8, -3, r.line()+r.normal()) }},
	{"three rows at x = 10", "influence", plain, "gaussian", nil, func(r *row) float64 { return r.stray(3, 10, -10, r.line()+r.normal()) }},
	{"one x mistyped as 1000", "influence", plain, "gaussian", nil, func(r *row) float64 { return r.stray(1, 1000, 1, r.line()+r.normal()) }},
	{"one y mistyped as 100", "influence", plain, "gaussian", nil, func(r *row) float64 { return r.stray(1, 0, 100, r.line()+r.normal()) }},
	{"Poisson, one row at x = 8", "influence", plain, "poisson", nil, func(r *row) float64 { return r.stray(1, 8, 0, r.poisson(math.Exp(r.line()))) }},
	{"x ~ normal(0, 0.1)", "prior", plain, "gaussian", []string{"x ~ normal(0, 0.1)"}, func(r *row) float64 { return r.line() + r.normal() }},
	{"x ~ normal(0, 0.001)", "prior", plain, "gaussian", []string{"x ~ normal(0, 0.001)"}, func(r *row) float64 { return r.line() + r.normal() }},
	{"x ~ normal(-3, 0.5)", "prior", plain, "gaussian", []string{"x ~ normal(-3, 0.5)"}, func(r *row) float64 { return r.line() + r.normal() }},
	{"sigma ~ normal(0, 0.1)", "prior", plain, "gaussian", []string{"sigma ~ normal(0, 0.1)"}, func(r *row) float64 { return r.line() + 2*r.normal() }},
	{"Poisson, x ~ normal(0, 0.02)", "prior", plain, "poisson", []string{"x ~ normal(0, 0.02)"}, func(r *row) float64 { return r.poisson(math.Exp(r.line())) }},
}
