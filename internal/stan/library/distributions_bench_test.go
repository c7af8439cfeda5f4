package library_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/stan/data"
)

const regressionHead = `data {
  int N; int K; matrix[N, K] x;
  vector[N] y; vector[N] positive; vector[N] share; array[N] int yes; array[N] int count; array[N] int grade;
}
parameters { real a; vector[K] b; real<lower=0> s; real<lower=0, upper=1> w; ordered[3] c; }
model {
  vector[N] eta = a + x * b;
`

var likelihoods = [][2]string{
	{"logistic", "yes ~ bernoulli_logit(eta);"},
	{"probit", "yes ~ bernoulli(Phi(eta));"},
	{"binomial", "grade ~ binomial_logit(4, eta);"},
	{"poisson", "count ~ poisson_log(eta);"},
	{"negative_binomial", "count ~ neg_binomial_2_log(eta, s);"},
	{"varying_dispersion", "count ~ neg_binomial_2_log(eta, exp(s * x[:, 1]));"},
	{"beta_binomial", "grade ~ beta_binomial(4, s * inv_logit(eta), s * inv_logit(-eta));"},
	{"ordered_logistic", "grade ~ ordered_logistic(eta, c);"},
	{"ordered_probit", "grade ~ ordered_probit(eta, c);"},
	{"categorical", "for (n in 1:N) grade[n] ~ categorical_logit([0, c[1] * eta[n], c[2] * eta[n], c[3] * eta[n]]');"},
	{"student_t", "y ~ student_t(3 + w, eta, s);"},
	{"gamma", "positive ~ gamma(s, s * exp(-eta));"},
	{"weibull", "positive ~ weibull(s, exp(eta));"},
	{"beta", "share ~ beta_proportion(inv_logit(eta), s);"},
	{"censored", "for (n in 1:N) if (yes[n]) y[n] ~ normal(eta[n], s); else target += normal_lccdf(y[n] | eta[n], s);"},
	{"censored_gamma", "target += gamma_lccdf(positive | s, exp(-eta));"},
	{"mixture", "for (n in 1:N) target += log_mix(w, normal_lpdf(y[n] | eta[n], s), normal_lpdf(y[n] | c[1], 1));"},
}

func regressionData(n, k int) data.Set {
	r := rand.New(rand.NewPCG(1, 2))
	fill := func(integer bool, draw func() float64, dims ...int) data.Value {
		size := 1
		for _, d := range dims {
			size *= d
		}
		v := data.Value{Dims: dims, Reals: make([]float64, size), Integer: integer}
		for i := range v.Reals {
			v.Reals[i] = draw()
		}
		return v
	}
	return data.Set{
		"N": {Reals: []float64{float64(n)}, Integer: true}, "K": {Reals: []float64{float64(k)}, Integer: true},
		"x": fill(false, r.NormFloat64, n, k), "y": fill(false, r.NormFloat64, n),
		"positive": fill(false, r.ExpFloat64, n), "share": fill(false, r.Float64, n),
		"yes":   fill(true, func() float64 { return math.Round(r.Float64()) }, n),
		"count": fill(true, func() float64 { return special.RandPoisson(r, 4*r.ExpFloat64()) }, n),
		"grade": fill(true, func() float64 { return float64(1 + r.IntN(4)) }, n),
	}
}

// BenchmarkLikelihood times one gradient of a regression with 2000 rows and 5 predictors.
func BenchmarkLikelihood(b *testing.B) {
	for _, l := range likelihoods {
		b.Run(l[0], func(b *testing.B) {
			model, err := bindProgram(b, regressionHead+l[1]+"}", regressionData(2000, 5))
			if err == nil {
				err = model.Prepare(b.Context())
			}
			if err != nil {
				b.Fatal(err)
			}
			density := model.NewDensity(b.Context(), true)
			x, gradient := make([]float64, model.Dim()), make([]float64, model.Dim())
			for i := range x {
				x[i] = 0.1 + 0.02*float64(i)
			}
			for b.Loop() {
				if _, err := density.Gradient(x, gradient); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
