package reparam_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/engine/reparam"
	"github.com/mixwell/mixwell/internal/infer/sampler"
	"github.com/mixwell/mixwell/internal/stan/lower"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func bind(t *testing.T, text string) *lower.Model {
	t.Helper()
	program, err := lower.Compile(&source.File{Name: "test.stan", Text: text}, nil)
	check(t, err)
	m, err := program.Bind(t.Context(), nil, lower.Options{})
	check(t, err)
	return m
}

func randomPoint(dim int, rng *rand.Rand) []float64 {
	x := make([]float64, dim)
	for i := range x {
		x[i] = rng.NormFloat64() / 2
	}
	return x
}

// Each program also has mu and tau, and a function for a prior of its own.
var spellings = []struct {
	name, parameters, model string
	elements                int
}{
	{"vector", "vector[4] x;", "x ~ normal(mu, tau);", 4},
	{"loop over an array", "array[4] real x;", "for (j in 1:4) target += normal_lpdf(x[j] | mu, sqrt(tau));", 4},
	{"matrix", "matrix[2, 3] x;", "to_vector(x) ~ cauchy(0, inv_sqrt(tau));", 6},
	{"student", "vector[3] x; real<lower=1> nu;", "x ~ student_t(nu, mu, tau);", 3},
	{"logistic and Laplace", "vector[2] x; vector[2] y;", "y ~ logistic(x, tau); x ~ double_exponential(mu, tau);", 4},
	{"lognormal", "vector<lower=0>[3] x;", "x ~ lognormal(mu, tau);", 3},
	{"in a function", "vector[3] x;", "x ~ own(mu, tau);", 3},
	{"scales of scales", "vector[3] x; vector[3] h;", "x ~ normal(0, exp(h)); h ~ normal(mu, tau);", 6},
	{"random walk", "vector[30] x;", "x[1] ~ normal(0, 2); x[2:30] ~ normal(x[1:29], tau);", 30},
	{"backward walk", "vector[5] x;", "for (t in 1:4) x[t] ~ normal(mu * x[t + 1], tau);", 5},
	{"heavy-tailed walk", "vector[6] x;", "x[2:6] ~ student_t(3, x[1:5], tau);", 5},
	{"curved autoregression", "vector[6] x;", "x[2:6] ~ normal(tanh(x[1:5]), tau);", 5},
	{"walk that sets its own scale", "vector[6] x;", "x[2:6] ~ normal(x[1:5], tau * exp(x[1:5]));", 5},
	{"trend", "vector[6] x; vector[6] y;", "x[2:6] ~ normal(x[1:5] + y[1:5], tau); y[2:6] ~ normal(mu + y[1:5], 2 * tau);", 12},
	{"walk with a walking scale", "vector[6] x; vector[6] h;", "x[2:6] ~ normal(x[1:5], exp(h[2:6])); h[2:6] ~ normal(h[1:5], tau);", 12},
	{"neighbours", "vector[5] x;", "x[{1, 2, 3, 4, 5, 1}] ~ normal(x[{2, 3, 4, 5, 1, 3}], tau); sum(x) ~ normal(0, 1);", 5},
	{"neighbours summing to zero", "sum_to_zero_vector[50] x;", "target += -0.5 * dot_self(x[2:50] - x[1:49]) / square(tau);", 49},
	{"second differences", "vector[6] x;", "x[3:6] - 2 * x[2:5] + x[1:4] ~ normal(0, tau);", 6},
	{"standardised", "vector[3] x;", "(x - mu) / tau ~ std_normal(); target += -3 * log(tau);", 3},
	{"spelt out", "vector[3] x;", "target += -0.5 * dot_self([1, 2, 3]' - x); target += -0.5 * sum(square((x - mu) / tau)) - 3 * log(tau);", 3},
	{"spelt out with a precision", "vector[4] x;", "for (t in 2:4) target += log(tau) / 2 - tau * (x[t] - x[t - 1])^2 / 2;", 4},
	{"a regression's residuals", "vector[2] x;", "x ~ normal_id_glm([[1], [2]], 0, [mu]', tau);", 2},
	{"summing to zero", "sum_to_zero_vector[4] x;", "x ~ normal(0, tau);", 3},
	{"ring", "vector[3] x;", "x ~ normal(0.5 * x[{2, 3, 1}], tau);", 2},
	{"covariance", "array[3] vector[2] x; cov_matrix[2] S;", "x ~ multi_normal([mu, 0]', S);", 6},
	{"precision", "vector[3] x; cov_matrix[3] S;", "x ~ multi_normal_prec([mu, 0, 1]', S);", 3},
	{"multivariate t", "vector[3] x; cov_matrix[3] S;", "x ~ multi_student_t(4, [mu, 0, 1]', S);", 3},
	{"process", "vector[14] x;", "x ~ multi_normal(rep_vector(mu, 14), add_diag(gp_exp_quad_cov(linspaced_array(14, 0, 9), 1.0, tau), 0.1));", 14},
	{"non-centred", "vector[3] x;", "x ~ normal(1, 2); {1, 2, 3} ~ poisson_log(mu + tau * x);", 3},
	{"offset and multiplier", "vector<offset=mu, multiplier=tau>[3] x;", "x ~ normal(mu, tau); {1, 2, 3} ~ poisson_log(x);", 3},
	{"two non-centred terms", "vector[3] x; vector[3] y;", "x ~ std_normal(); y ~ std_normal(); {1, 2, 3} ~ poisson_log(tau * (x + mu * y));", 6},
	{"non-centred under centred", "vector[3] x; vector[3] y;", "y ~ std_normal(); x ~ normal(tau * y, tau);", 6},
	{"triangular product", "matrix[2, 3] x; cholesky_factor_corr[2] L;",
		"to_vector(x) ~ std_normal(); {1, 2, 3, 4, 5, 6} ~ poisson_log(to_vector(diag_pre_multiply([tau, 2]', L) * x));", 6},
	{"transposed product", "matrix[3, 2] x; cholesky_factor_cov[2] L;", "to_vector(x) ~ std_normal(); 1 ~ poisson_log(to_vector(x * L'));", 6},
	{"unknown noise", "vector[3] x; real<lower=0> s;", "x ~ normal(mu, tau); [1, 2, 3] ~ normal(x, s);", 3},
	{"vectors with unknown noise", "array[2] vector[2] x; cov_matrix[2] S;", "x ~ multi_normal([mu, 0]', S); [1, 2] ~ student_t(3, x[1] + x[2], tau);", 4},
	{"noise that is an effect", "vector[3] x;", "x ~ normal(mu, tau); [1, 2, 3] ~ normal(x, exp(x[2]));", 3},
	{"nested terms", "vector[4] x; vector[2] y;", "x ~ normal(0, tau); y ~ normal(0, 2 * tau); {1, 2, 3, 4} ~ poisson_log(mu + x + y[{1, 1, 2, 2}]);", 6},
	{"fixed scale", "vector[3] x;", "x ~ normal(mu, 2);", 0},
	{"its own scale", "real x;", "x ~ normal(mu, exp(x));", 0},
	{"mixture", "real x;", "target += log_mix(0.5, normal_lpdf(x | 0, tau), normal_lpdf(x | 1, 2 * tau));", 0},
	{"in a branch", "real x;", "if (mu > 0) x ~ normal(0, tau);", 0},
	{"positive", "vector<lower=0>[3] x;", "x ~ normal(mu, tau) T[0, ];", 3},
	{"half-normal", "vector<lower=0>[3] x;", "x ~ normal(0, tau);", 0},
	{"two bounds", "vector<lower=0, upper=1>[3] x;", "x ~ normal(mu, tau);", 0},
}

// The log Jacobian is checked against the determinant of the map's finite differences.
func TestEverySpellingIsFoundAndTransformedExactly(t *testing.T) {
	for _, tc := range spellings {
		t.Run(tc.name, func(t *testing.T) {
			m := bind(t, `functions { real own_lpdf(vector x, real m, real s) { return normal_lpdf(x | m, s); } }
				parameters { real mu; real<lower=0> tau; `+tc.parameters+` } model { mu ~ normal(0, 1); tau ~ normal(0, 1); `+tc.model+` }`)
			density, rng := m.NewDensity(t.Context(), true), rand.New(rand.NewPCG(1, 2))
			learner, err := density.NewLearner()
			check(t, err)
			if learner == nil && tc.elements == 0 {
				return
			}
			if learner == nil {
				t.Fatal("no hierarchy was found")
			}
			for _, form := range reparam.Forms {
				c, err := learner.Random(form, rng)
				check(t, err)
				if got := len(c.Changes()); got != tc.elements {
					t.Errorf("%d elements were found, want %d", got, tc.elements)
				}
				checkExact(t, density, c, rng)
			}
		})
	}
}

func checkExact(t *testing.T, density *lower.Density, c *reparam.Coordinates, rng *rand.Rand) {
	t.Helper()
	dim := c.Dim()
	z, x, back, gradient := randomPoint(dim, rng), make([]float64, dim), make([]float64, dim), make([]float64, dim)
	logJacobian, err := c.Position(z, x)
	check(t, err)
	central := &fd.JacobianSettings{Formula: fd.Central}
	jacobian := mat.NewDense(dim, dim, nil)
	fd.Jacobian(jacobian, func(x, z []float64) { _, _ = c.Position(z, x) }, z, central)
	if want, _ := mat.LogDet(jacobian); !(math.Abs(logJacobian-want) < 1e-6) {
		t.Errorf("the log Jacobian is %g, want %g", logJacobian, want)
	}
	check(t, c.Locate(x, back))
	if !floats.EqualApprox(back, z, 1e-9) {
		t.Errorf("%v came back as %v", z, back)
	}
	written, err := density.Gradient(x, gradient)
	check(t, err)
	lp, err := c.Gradient(z, gradient)
	check(t, err)
	if !(math.Abs(lp-logJacobian-written) < 1e-9) {
		t.Errorf("the log density is %g, want %g", lp-logJacobian, written)
	}
	want := fd.Gradient(nil, func(z []float64) float64 {
		lp, _ := c.Gradient(z, back)
		return lp
	}, z, &fd.Settings{Formula: fd.Central})
	if !floats.EqualApprox(gradient, want, 1e-5) {
		t.Errorf("the gradient is %v, want %v", gradient, want)
	}
}

// A normal likelihood is one observation already, so any points reveal it exactly,
// in whichever coordinates they are seen.
func TestNormalDataAreLearnedExactly(t *testing.T) {
	const data, covariance = "[1, -2, 0.5] ~ normal(x, [0.5, 1, 4]);", "add_diag(rep_matrix(tau, 3, 3), tau)"
	for _, tc := range []struct {
		model             string
		precisions, pulls []float64
	}{
		{"x ~ normal(mu, tau);", []float64{4, 1, 1.0 / 16}, []float64{4, -2, 1.0 / 32}},
		{"x ~ student_t(3, mu, tau);", []float64{4, 1, 1.0 / 16}, []float64{4, -2, 1.0 / 32}},
		{"x ~ logistic(mu, tau);", []float64{4, 1, 1.0 / 16}, []float64{4, -2, 1.0 / 32}},
		{"x ~ double_exponential(mu, tau);", []float64{4, 1, 1.0 / 16}, []float64{4, -2, 1.0 / 32}},
		{"x ~ multi_student_t(5, rep_vector(mu, 3), " + covariance + ");", []float64{4, 1, 1.0 / 16, 0, 0, 0}, []float64{4, -2, 1.0 / 32}},
		{"x ~ multi_normal(rep_vector(mu, 3), " + covariance + "); 1 ~ normal(x[1] + 2 * x[3], 1);", []float64{5, 1, 4 + 1.0/16, 0, 2, 0}, []float64{5, -2, 2 + 1.0/32}},
	} {
		m := bind(t, "parameters { real mu; real<lower=0> tau; vector[3] x; } model {"+tc.model+data+"}")
		written, rng := m.NewDensity(t.Context(), true), rand.New(rand.NewPCG(1, 2))
		learner, err := written.NewLearner()
		check(t, err)
		learn := func(c *reparam.Coordinates, density sampler.Density) {
			gradient := make([]float64, m.Dim())
			for range 20 {
				x, z := randomPoint(m.Dim(), rng), make([]float64, m.Dim())
				x[1] *= 4
				check(t, c.Locate(x, z))
				_, err := density.Gradient(z, gradient)
				check(t, err)
				check(t, learner.Observe(c, z, gradient))
			}
			fitted, err := learner.Refit(c)
			check(t, err)
			d, pulls := fitted.Observations()
			if !floats.EqualApprox(d, tc.precisions, 1e-7) || !floats.EqualApprox(pulls, tc.pulls, 1e-7) {
				t.Errorf("%s gives the precisions %v and the pulls %v", tc.model, d, pulls)
			}
		}
		learn(learner.Written, written)
		for _, form := range reparam.Forms {
			c, err := learner.Random(form, rng)
			check(t, err)
			learn(c, c)
		}
	}
}

// With normal data the new coordinates are standard normal, whatever the scales.
func TestNormalHierarchiesBecomeStandard(t *testing.T) {
	for _, prior := range []string{
		"x ~ normal(0, tau);",
		"x[1] ~ normal(1, 2); x[2:6] ~ normal(0.1 + x[1:5] / (1 + tau), tau);",
		"x[3:6] - 2 * x[2:5] + x[1:4] ~ normal(0, tau);",
		"target += -0.5 * dot_self(x[{1, 2, 3, 4, 5, 6, 1}] - x[{2, 3, 4, 5, 6, 1, 4}]) / square(tau);",
		"x ~ multi_normal(zeros_vector(6), add_diag(rep_matrix(1, 6, 6), tau));",
	} {
		m := bind(t, "parameters { real<lower=0> tau, sigma; vector[6] x; } model {"+prior+"[1, 0.5, 0, 1, -1, 0] ~ normal(x[{1, 1, 1, 2, 4, 6}], sigma); }")
		written, rng, gradient := m.NewDensity(t.Context(), true), rand.New(rand.NewPCG(1, 2)), make([]float64, m.Dim())
		learner, err := written.NewLearner()
		check(t, err)
		for range 100 {
			x := randomPoint(m.Dim(), rng)
			x[0] *= 4
			_, err := written.Gradient(x, gradient)
			check(t, err)
			check(t, learner.Observe(learner.Written, x, gradient))
		}
		c, err := learner.Refit(learner.Written)
		check(t, err)
		if c.AsWritten() {
			t.Fatalf("%s was left as it is written", prior)
		}
		z := randomPoint(m.Dim(), rng)
		_, err = c.Gradient(z, gradient)
		check(t, err)
		floats.Scale(-1, gradient)
		if !floats.EqualApprox(gradient[2:], z[2:], 1e-5) {
			t.Errorf("%s: the slope down at %v is %v", prior, z[2:], gradient[2:])
		}
	}
}

// tau's exact posterior comes from integrating the effects out: y[j] ~ normal(0, √(se[j]² + tau²)).
func TestCentredSchoolsHaveTheExactTail(t *testing.T) {
	m := bind(t, `parameters { real<lower=0> tau; vector[4] x; }
		model { tau ~ normal(0, 10); x ~ normal(0, tau); [20, 1, -10, 3] ~ normal(x, [15, 0.5, 16, 11]); }`)
	y, se := []float64{20, 1, -10, 3}, []float64{15, 0.5, 16, 11}
	mass := func(upTo float64) float64 {
		return quad.Fixed(func(tau float64) float64 {
			p := distuv.Normal{Sigma: 10}.Prob(tau)
			for j := range y {
				p *= distuv.Normal{Sigma: math.Hypot(se[j], tau)}.Prob(y[j])
			}
			return p
		}, 0, upTo, 200, nil, 0)
	}
	for without, right := range map[sampler.Devices]bool{0: true, sampler.Recentring: false} {
		var taus []float64
		config := sampler.Config{Warmup: 1000, Draws: 20000, Without: without}
		_, err := sampler.Run(t.Context(), m.NewDensity(t.Context(), true), make([]float64, m.Dim()), rand.New(rand.NewPCG(1, 1)), config, func(tr *sampler.Transition) error {
			if !tr.Warmup {
				taus = append(taus, math.Exp(tr.Position[0]))
			}
			return nil
		})
		check(t, err)
		slices.Sort(taus)
		worst := 0.0 // in standard errors, were a quarter of the draws effective
		for _, p := range []float64{0.005, 0.025, 0.25, 0.5, 0.75, 0.975} {
			worst = max(worst, math.Abs(mass(taus[int(p*20000)])/mass(80)-p)/math.Sqrt(p*(1-p)/5000))
		}
		if (worst < 3.5) != right {
			t.Errorf("without the devices %b, a quantile of tau is %.1f standard errors out", without, worst)
		}
	}
}

// That includes the draws of warm-up at which the coordinates change.
func TestEveryDrawIsInTheProgramsTerms(t *testing.T) {
	m := bind(t, "parameters { real v; vector[5] x; } model { v ~ normal(0, 3); x ~ normal(0, exp(v / 2)); x[1] ~ normal(1, 1); }")
	written, gradient := m.NewDensity(t.Context(), true), make([]float64, m.Dim())
	_, err := sampler.Run(t.Context(), m.NewDensity(t.Context(), true), make([]float64, m.Dim()), rand.New(rand.NewPCG(1, 1)),
		sampler.Config{Warmup: 300, Draws: 10}, func(tr *sampler.Transition) error {
			lp, err := written.Gradient(tr.Position, gradient)
			if !(math.Abs(lp-tr.LogDensity) < 1e-8) {
				t.Errorf("iteration %d reports the log density %g where it is %g", tr.Iteration, tr.LogDensity, lp)
			}
			return err
		})
	check(t, err)
}

// The scale of a long, straight series is so small that its precision is singular to rounding.
func TestAStiffSeriesFarFromZeroDoesNotDiverge(t *testing.T) {
	m := bind(t, `transformed data { vector[200] y = 1e4 + linspaced_vector(200, 0, 2) + sin(square(linspaced_vector(200, 1, 200))); }
		parameters { real<lower=0> tau; vector[200] x; }
		model { tau ~ normal(0, 0.1); x[3:200] ~ normal(2 * x[2:199] - x[1:198], tau); y ~ normal(x, 1); }`)
	least := math.Inf(1)
	_, err := sampler.Run(t.Context(), m.NewDensity(t.Context(), true), make([]float64, m.Dim()), rand.New(rand.NewPCG(1, 1)),
		sampler.Config{Warmup: 1000, Draws: 4000}, func(tr *sampler.Transition) error {
			if !tr.Warmup && tr.Divergent {
				t.Errorf("iteration %d diverged", tr.Iteration)
			}
			if !tr.Warmup {
				least = min(least, math.Exp(tr.Position[0]))
			}
			return nil
		})
	check(t, err)
	if least > 1e-5 {
		t.Errorf("the least scale is %g", least)
	}
}

// Only what gains by it is transformed, and each element as its own data suit.
func TestWarmupChoosesEachForm(t *testing.T) {
	const centred, nonCentred = "x ~ normal(0, tau); y ~ normal(x, se);", "x ~ std_normal(); y ~ normal(tau * x, se);"
	for _, tc := range []struct {
		model, se string
		shares    []int // of the first and last element: 0 for non-centred, 1 for centred
	}{
		{centred, "rep_vector(10, 20)", []int{0, 0}},
		{centred, "rep_vector(0.01, 20)", nil},
		{centred, "append_row(0.001, rep_vector(10, 19))", []int{1, 0}},
		{nonCentred, "rep_vector(10, 20)", nil},
		{nonCentred, "rep_vector(0.01, 20)", []int{1, 1}},
	} {
		m := bind(t, "transformed data { vector[20] y = linspaced_vector(20, -2, 2), se = "+tc.se+`; }
			parameters { real<lower=0> tau; vector[20] x; } model { tau ~ normal(0, 1); `+tc.model+" }")
		r, err := sampler.Run(t.Context(), m.NewDensity(t.Context(), true), make([]float64, m.Dim()), rand.New(rand.NewPCG(1, 1)),
			sampler.Config{Warmup: 500}, func(*sampler.Transition) error { return nil })
		check(t, err)
		var shares []int
		if r.Changes != nil {
			shares = []int{int(math.Round(r.Changes[0].Share)), int(math.Round(r.Changes[19].Share))}
		}
		if !slices.Equal(shares, tc.shares) {
			t.Errorf("%s with se = %s: the shares are %v, want %v", tc.model, tc.se, shares, tc.shares)
		}
	}
}
