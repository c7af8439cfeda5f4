package derive_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/derive"
	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stan/lower"
)

// The derived programs are judged by running them at mu = 0.5 and sigma = 2.
var (
	y     = []float64{1, 2, 6}
	point = []float64{0.5, math.Ln2}
)

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func analyze(model, generated string) (*source.File, *flow.Model) {
	file := &source.File{Name: "m.stan", Text: "data { int N; vector[N] y; }\nparameters { real mu; real<lower=0> sigma; }\nmodel {\n" +
		model + "\n}\ngenerated quantities { " + generated + " }\n"}
	return file, flow.Analyze(must(lower.Compile(file, nil)).Tree)
}

func bind(t *testing.T, file *source.File, more data.Set) *lower.Model {
	set := data.Set{"N": data.Int(len(y)), "y": {Dims: []int{len(y)}, Reals: y}}
	for name, v := range more {
		set[name] = v
	}
	return must(must(lower.Compile(file, nil)).Bind(t.Context(), set, lower.Options{}))
}

// logDensity leaves out the Jacobian of sigma's bound.
func logDensity(t *testing.T, file *source.File, more data.Set) float64 {
	return must(bind(t, file, more).NewDensity(t.Context(), false).Gradient(point, make([]float64, 2)))
}

// generate returns n values of the last element of a generated quantity.
func generate(t *testing.T, file *source.File, name string, n int) (values []float64) {
	m := bind(t, file, nil)
	w, row := m.NewWriter(t.Context(), rand.New(rand.NewPCG(1, 2))), make([]float64, len(m.Columns()))
	for range n {
		if err := w.Write(point, row); err != nil {
			t.Fatal(err)
		}
		elements := m.Values(row)[name].Reals
		values = append(values, elements[len(elements)-1])
	}
	return values
}

func checkMoments(t *testing.T, file *source.File, name string, mean, sd float64) {
	t.Helper()
	const n = 2000
	gotMean, gotSD := stat.MeanStdDev(generate(t, file, name, n), nil)
	if !floats.EqualApprox([]float64{(gotMean - mean) / sd, gotSD / sd}, []float64{0, 1}, 4/math.Sqrt(n)) { // four standard errors or more
		t.Errorf("%s has mean %.3f and sd %.3f, want %.3f and %.3f, in\n%s", name, gotMean, gotSD, mean, sd, file.Text)
	}
}

func TestEverySpellingOfALikelihoodIsScoredAndDrawnAlike(t *testing.T) {
	for _, likelihood := range []string{
		"y ~ normal(mu, sigma);",
		"target += normal_lupdf(y | rep_vector(mu, N), sigma);",
		"for (n in 1:N) { real m = mu; y[n] ~ normal(m, sigma); }",
		"y[1] ~ cauchy(0, sigma); y[2:N] ~ normal(mu, sigma);",
		"for (n in 1:N) if (n < N) y[n] ~ cauchy(0, sigma); else y[n] ~ normal(mu, sigma);",
	} {
		file, m := analyze("mu ~ normal(0, 9); "+likelihood, "")
		lines := append(must(derive.LogLikelihood(m, "log_lik")), must(derive.Replicates(m, "_rep"))...)
		edited := must(derive.WithGenerated(file, m, lines))
		got, want := generate(t, edited, "log_lik", 1)[0], distuv.Normal{Mu: 0.5, Sigma: 2}.LogProb(6)
		if math.Abs(got-want) > 1e-13 {
			t.Errorf("%s: the last log_lik is %v, want %v", likelihood, got, want)
		}
		checkMoments(t, edited, "y_rep", 0.5, 2)
		checkMoments(t, must(derive.Data(file, m)).File, derive.Drawn("y"), 0.5, 2)
	}
}

func TestParametersAreDrawnWithinTheirBoundsAndInOrder(t *testing.T) {
	f := must(derive.Parameters(analyze("mu ~ normal(3, sigma); sigma ~ std_normal(); y ~ normal(mu, 1);", "")))
	if !slices.EqualFunc(f.Stages, [][]string{{"sigma"}, {"mu"}}, slices.Equal) {
		t.Errorf("the stages are %v", f.Stages)
	}
	checkMoments(t, f.File, derive.Drawn("mu"), 3, 2)
	checkMoments(t, f.File, derive.Drawn("sigma"), math.Sqrt(2/math.Pi), math.Sqrt(1-2/math.Pi))
}

func TestDerivedDensities(t *testing.T) {
	check := func(name string, file *source.File, more data.Set, want float64) {
		got := logDensity(t, file, more)
		if math.Abs(got-want) > 1e-13 {
			t.Errorf("%s: the log density is %v, want %v, in\n%s", name, got, want, file.Text)
		}
	}
	file, m := analyze("mu ~ normal(mean(y), 1);\ny ~ normal(mu,\nsigma);\nsigma ~ exponential(1);", "")
	prior := must(derive.Keeping(file, m, derive.IsPrior))
	check("Keeping", prior, nil, -2.5*2.5/2-2)
	if strings.Split(prior.Text, "\n")[6] != "sigma ~ exponential(1);" {
		t.Errorf("a statement changed its line in\n%s", prior.Text)
	}

	whole := logDensity(t, file, nil)
	check("Pinned", must(derive.Pinned(file, m)), data.Set{derive.Original("y"): {Dims: []int{3}, Reals: []float64{0, 0, 1.5}}}, whole+2.5*2.5/2)
	seen := data.Set{derive.SeenCount: data.Int(2), derive.SeenRows: {Dims: []int{2}, Reals: []float64{1, 2}, Integer: true}}
	check("Frozen", must(derive.Frozen(file, m, "N")), seen, whole+2.5*2.5/2-0.5)

	for prior, want := range map[string]float64{
		"log(sigma) ~ std_normal();":                           -math.Ln2*math.Ln2/2 - math.Ln2,
		"log(sigma) ~ std_normal(); target += 7 * log(sigma);": -math.Ln2*math.Ln2/2 - math.Ln2,
		"real v = sigma^2; 1 / v ~ exponential(1);":            -0.25 - 3*math.Ln2, // the slope is 2/σ³, less the constant
	} {
		stated, _, err := derive.Stated(analyze(prior, ""))
		check(prior, must(stated, err), nil, want)
	}
}

func TestVariatesAreReadFromTheLogLikelihood(t *testing.T) {
	file, m := analyze("y ~ normal(mu, sigma);", "vector[N] ll; for (n in 1:N) ll[n] = normal_lpdf(2 * y[n] | mu, sigma);")
	variates, discrete := derive.Variates(file, m, "ll")
	if variates == nil || discrete || generate(t, variates, "ll", 1)[0] != 12 {
		t.Errorf("got %v (discrete: %t), want a program that gives 2y", variates, discrete)
	}
}

func TestWhatCannotBeDerivedIsRefused(t *testing.T) {
	const priors = "mu ~ std_normal(); sigma ~ std_normal(); "
	for model, want := range map[string]string{
		"mu ~ std_normal(); y ~ normal(mu, sigma);":                                  "sigma has a flat prior",
		"mu ~ normal(mean(y), 1); sigma ~ std_normal(); y ~ normal(mu, sigma);":      "depends on the observations y",
		"mu ~ normal(0, sigma); sigma ~ lognormal(mu, 1); y ~ normal(mu, sigma);":    "depends on itself",
		"mu ~ std_normal(); sigma ~ normal(mu, 1); y ~ normal(mu, sigma);":           "cut off a share",
		priors + "for (n in 1:N) if (y[n] > 1) y[n] ~ normal(mu, sigma);":            "whether this statement runs",
		priors + "y ~ normal(mu, sigma * sd(y));":                                    "statistic of all the observations",
		priors + "log(y) ~ normal(mu, sigma);":                                       "one term for each observation",
		priors + "y ~ normal(mu, sigma); target += -dot_self(y - mu) / (2 * sigma);": "not of the form data ~ distribution",
	} {
		file, m := analyze(model, "")
		_, drawParameters := derive.Parameters(file, m)
		_, drawData := derive.Data(file, m)
		_, score := derive.LogLikelihood(m, "log_lik")
		err := errors.Join(derive.Improper(m, nil), derive.PriorReadsData(m), drawParameters, drawData, score)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", model, err, want)
		}
	}
}
