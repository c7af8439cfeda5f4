package regress

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stan/lower"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func csv(text string) *table.Table { return must(table.Read("t", []byte(text))) }

// sample has a response for every family.
func sample(rows int) *table.Table {
	rng := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	text.WriteString("y,amount,share,count,yes,grade,x,w,g,h,t,some\n")
	for i := range rows {
		x := rng.NormFloat64()
		fmt.Fprintf(&text, "%g,%g,%g,%d,%d,%d,%g,%d,g%d,h%d,%d,%s\n", 1+x+rng.NormFloat64(), 0.2+3*rng.Float64(), 0.1+0.8*rng.Float64(),
			1+rng.IntN(6), rng.IntN(2), 10*(1+i%4), 5+x, 1+rng.IntN(3), i%5, i%3, i+i/20, []string{"1.5", "2.25", "0.5", "4", "NA"}[i*i%7%5])
	}
	return csv(text.String())
}

// build reads "formula @ family @ link @ prior @ prior…".
func build(t *table.Table, spec string) (*Model, error) {
	parts := strings.Split(spec, " @ ")
	parts = append(parts, make([]string, max(3-len(parts), 0))...)
	design, err := must(formula.Parse(parts[0])).Bind(t)
	if err != nil {
		return nil, err
	}
	return New(design, Options{Family: parts[1], Link: parts[2], Priors: parts[3:]})
}

var specs = []string{
	"y ~ 1", "y ~ 0 + g + offset(x)", "y | weights(w) ~ x * h @ student", "amount ~ x @ gaussian @ log",
	"y ~ x + w @ gaussian @ identity @ x ~ exponential(2) @ Intercept ~ normal(0, 9) T[, 3] @ sigma ~ uniform(0.5, 4)",
	"y | cens(lower = 0, upper = 2) ~ x", "y | cens(upper = x - 3) + trunc(-4) + weights(w) ~ x; sigma ~ h @ student", "y | trunc(-4, 5) ~ x; sigma ~ 0 + x",
	"y ~ x + ar(1)", "amount ~ x + ar(3, time = t) + (1 | g) @ lognormal", "y ~ ar(2, gr = h) @ student",
	"y ~ x + (x + w | g) + (1 | h)", "yes ~ (x || g) @ bernoulli", "yes ~ x + (1 | g/h) @ bernoulli @ probit", "yes ~ x @ bernoulli @ cloglog",
	"cbind(count, 8 - count) | trunc(1) ~ x @ binomial", "count | cens(lower = 2, upper = 5) ~ x + offset(log(w)) @ poisson", "count ~ x @ poisson @ sqrt",
	"count | trunc(1, 7) ~ x + (1 | g) @ negbinomial", "count ~ x @ negbinomial @ identity", "amount | cens(upper = 2) ~ x @ gamma", "amount ~ 0 + h @ gamma @ inverse",
	"amount | trunc(upper = 4) + cens(lower = 0.5) ~ x @ lognormal", "share | cens(lower = 0.2, upper = 0.7) ~ x @ beta",
	"y | cens(yes - (t > 30)) + weights(w, scale = TRUE) ~ x", "count | cens(2 * yes, count + 2) + trunc(1) ~ x @ poisson", "amount | cens(count %% 4 - 1, amount + 1) ~ x @ gamma",
	"grade ~ x + (1 | g) @ ordinal", "grade ~ 1 @ ordinal @ probit",
	"bf(y ~ x + (x | p | g), sigma ~ h + (1 | p | g), nu ~ x) @ student", "bf(y ~ x, nu = 4) @ student", "y | trunc(-4, 5) + cens(upper = 3) ~ x; alpha ~ x @ skew_normal",
	"Surv(amount, yes) ~ x; shape ~ h @ weibull", "amount | trunc(0.1, 4) ~ x @ weibull", "Surv(amount / 2, amount, yes) ~ x @ weibull", "amount | cens(upper = 2) ~ x @ exponential",
	"Surv(amount / 2, amount, yes + 1) ~ x + (1 | g) @ cox", "amount | cens(count %% 4 - 1, amount + 1) ~ x @ cox", "Surv(amount / 2, amount, yes) ~ x @ gamma",
	"I(count - 1) ~ x; zi ~ x @ zero_inflated_poisson", "I(count - 1) | cens(upper = 4) ~ x; phi ~ x @ zero_inflated_negbinomial", "I(count - 1) ~ x @ hurdle_poisson",
	"I(count - 1) | trunc(upper = 7) ~ x; hu ~ (1 | g) @ hurdle_negbinomial", "I(amount * yes) ~ x @ hurdle_lognormal", "I(amount * yes) | cens(upper = 2) ~ x @ hurdle_gamma",
	"count | trials(8) + cens(upper = 5) ~ x @ beta_binomial", "ifelse(count > 4, yes, share) ~ x; zoi ~ x @ zero_one_inflated_beta", "yes ~ x @ bernoulli @ log",
	"count | trials(9) ~ h @ binomial @ identity",
	"grade ~ x + (1 | p | g); mu20 ~ h @ categorical", "y | se(amount) ~ (1 | g)", "y | se(amount, sigma = TRUE) ~ x @ student",
	"y ~ s(x, by = h, k = 5) + h + s(x, amount, k = 8); sigma ~ s(t)", "y ~ mo(count) * h + mo(ordered(grade)) + mo(yes)",
	"y ~ mo(count) * mo(w) + (x + mo(count) | g)", "y ~ mo(count, id = 'a') * x + (0 + mo(count, id = 'a') | h)", "bf(y ~ mi(some) * mo(count) + (mi(some) || g)) + bf(some | mi() ~ x)",
	"bf(amount ~ top * x / (half + x) + 1/2, top ~ h + (1 | g), half ~ 1, nl = TRUE) @  @  @ top ~ normal(2, 1) @ half ~ lognormal(1, 1)",
	"bf(y ~ x) + bf(x ~ w, sigma ~ h)", "mvbind(y, amount) ~ x @ student", "bf(y ~ x + (1 | p | g)) + bf(count ~ (1 | p | g), family = poisson) + (bf(grade ~ x) + cumulative('probit'))",
	"bf(y ~ mi(some) * h) + bf(some | mi() ~ x, family = lognormal)", "mvbind(y, some) | mi() ~ x; set_rescor(TRUE)",
	"y ~ x + w + amount @  @  @ coefficients ~ horseshoe(3, par_ratio = 0.5) @ w ~ normal(0, 1)",
}

func bind(t *testing.T, m *Model, program string) *lower.Model {
	t.Helper()
	compiled, err := lower.Compile(&source.File{Name: "formula.stan", Text: program}, nil)
	if err != nil {
		t.Fatalf("%v\n%s", err, program)
	}
	return must(compiled.Bind(t.Context(), m.Data(m.Fitted), lower.Options{}))
}

// evaluate returns the program's values at x, by name.
func evaluate(t *testing.T, model *lower.Model, x []float64) map[string]float64 {
	t.Helper()
	row, values := make([]float64, len(model.Columns())), map[string]float64{}
	if err := model.NewWriter(t.Context(), rand.New(rand.NewPCG(3, 4))).Write(x, row); err != nil {
		t.Fatal(err)
	}
	for i, name := range model.Columns() {
		values[name] = row[i]
	}
	return values
}

// repeated is a posterior that has one point, many times over.
func repeated(t *testing.T, m *Model, values map[string]float64, times int) *Posterior {
	t.Helper()
	var draws [][]float64
	for _, p := range m.Parameters {
		x, ok := values[p.Column]
		if !ok {
			t.Fatalf("the program has no %s for %s", p.Column, p.Name)
		}
		draws = append(draws, slices.Repeat([]float64{x}, times))
	}
	return m.Posterior(draws)
}

func somePoint(size int) []float64 {
	x := make([]float64, size)
	for i := range x {
		x[i] = 0.4 * math.Sin(float64(3*i+1))
	}
	return x
}

// The program and the predictor add up the terms apart, and the expected
// values and the draws come by different routes. All must agree.
func TestProgramAndPredictorAgree(t *testing.T) {
	const draws = 3000
	data := sample(45)
	for _, spec := range specs {
		t.Run(spec, func(t *testing.T) {
			m := must(build(data, spec))
			model := bind(t, m, m.ProgramWithPredictions())
			values := evaluate(t, model, somePoint(model.Dim()))
			p, out := repeated(t, m, values, draws).Predictor(t.Context(), m.Fitted, 1), make([]float64, draws)
			run := func(f func(int, []float64) error, row int) []float64 {
				if err := f(row, out); err != nil {
					t.Fatal(err)
				}
				return out
			}
			for row := range m.Fitted.Len() {
				if got, want := run(p.LogLik, row)[0], values[fmt.Sprintf("log_lik[%d]", row+1)]; !scalar.EqualWithinAbsOrRel(got, want, 1e-8, 1e-8) {
					t.Errorf("log_lik[%d] is %v, and %v in the program", row+1, got, want)
				}
			}
			for row := range 4 {
				if m.delayed { // the expected value ignores the time of entry, and under cox it ends with the follow-up
					p = p.Predictor(t.Context(), must(m.NewRows(data)), 1)
				}
				expected := run(p.Expected, row)[0]
				draw := p.Replicate
				if m.indicated() {
					draw = func(row int, out []float64) error { return p.uncensored(m.Response, row, out) }
				}
				for s, y := range run(draw, row) {
					out[s] = min(y, m.Horizon())
				}
				mean, sd := stat.MeanStdDev(out, nil)
				if m.HasShares() {
					mean, sd = 10*mean, 10*sd
				}
				if !(math.Abs(mean-expected) <= 4.5*sd/math.Sqrt(draws)+1e-3) {
					t.Errorf("row %d has the expected value %v, but its draws average %v", row+1, expected, mean)
				}
			}
			prior := must(m.DrawPrior(rand.New(rand.NewPCG(5, 6))))
			if slices.ContainsFunc(prior, math.IsNaN) {
				t.Errorf("the prior draw is %v", prior)
			}
		})
	}
}

func TestDrawsFarInATruncatedTail(t *testing.T) {
	const draws = 2000
	for spec, values := range map[string]map[string]float64{
		"y | trunc(-4) ~ 1":                      {"Intercept": -30, "sigma": 1},
		"y | trunc(-4, 5) ~ 1":                   {"Intercept": 300, "sigma": 20},
		"count | trunc(1) ~ 1 @ poisson":         {"Intercept": -3},
		"count | trunc(upper = 6) ~ 1 @ poisson": {"Intercept": 4},
		"amount | trunc(upper = 4) ~ 1 @ gamma":  {"Intercept": 6, "shape": 3},
	} {
		m := must(build(sample(20), spec))
		p, out := repeated(t, m, values, draws).Predictor(t.Context(), m.Fitted.Subset([]int{0}), 1), make([]float64, draws)
		expected := predicted(t, p.Posterior, p.rows)[0].Mean
		if err := p.Replicate(0, out); err != nil {
			t.Fatal(err)
		}
		if mean, sd := stat.MeanStdDev(out, nil); !(math.Abs(mean-expected) < 4.5*sd/math.Sqrt(draws)) {
			t.Errorf("%s: the draws average %v, want %v", spec, mean, expected)
		}
	}
}

// normalLogLik is the density of the response under a mean and a covariance.
func normalLogLik(y, mean []float64, covariance func(i, j int) float64) float64 {
	matrix := mat.NewSymDense(len(y), nil)
	for i := range y {
		for j := range i + 1 {
			matrix.SetSym(i, j, covariance(i, j))
		}
	}
	normal, _ := distmv.NewNormal(mean, matrix, nil)
	return normal.LogProb(y)
}

func TestAutoregressionHasTheExactStationaryLikelihood(t *testing.T) {
	const phi1, phi2, sigma = 0.5, 0.3, 1.2
	m := must(build(sample(12), "y ~ ar(2)"))
	posterior := m.Posterior([][]float64{{1}, {sigma}, {phi1}, {phi2}})
	p, total, out := posterior.Predictor(t.Context(), m.Fitted, 1), 0.0, make([]float64, 1)
	for row := range 12 {
		if err := p.LogLik(row, out); err != nil {
			t.Fatal(err)
		}
		total += out[0]
	}
	autocovariance := []float64{sigma * sigma * (1 - phi2) / ((1 + phi2) * ((1-phi2)*(1-phi2) - phi1*phi1))}
	autocovariance = append(autocovariance, autocovariance[0]*phi1/(1-phi2))
	for k := 2; k < 12; k++ {
		autocovariance = append(autocovariance, phi1*autocovariance[k-1]+phi2*autocovariance[k-2])
	}
	y := m.Fitted.Response()
	if want := normalLogLik(y, slices.Repeat([]float64{1}, 12), func(i, j int) float64 { return autocovariance[i-j] }); math.Abs(total-want) > 1e-9 {
		t.Errorf("the log likelihood is %v, want %v", total, want)
	}
	forecast := predicted(t, posterior, must(m.NewRows(csv("other\n1\n2\n"))))
	next := phi1*(y[11]-1) + phi2*(y[10]-1)
	if want := []float64{1 + next, 1 + phi1*next + phi2*(y[11]-1)}; !floats.EqualApprox([]float64{forecast[0].Mean, forecast[1].Mean}, want, 1e-12) {
		t.Errorf("the forecast is %v, want means of %v", forecast, want)
	}
}

func TestEachSeriesIsForecastFromItsOwnEnd(t *testing.T) {
	m := must(build(csv("y,id\n1,a\n5,b\n2,a\n6,b\n4,a\n8,b\n"), "y ~ ar(1, gr = id)"))
	forecast := predicted(t, m.Posterior([][]float64{{0}, {1}, {0.5}}), must(m.NewRows(csv("id\nb\na\nb\nnew\n"))))
	for i, want := range []float64{4, 2, 2, 0} {
		if forecast[i].Mean != want {
			t.Errorf("row %d is forecast as %v, want %v", i+1, forecast[i].Mean, want)
		}
	}
}

func TestManyRowsGiveTheSameDensityThroughTheirFactor(t *testing.T) {
	for _, spec := range []string{"y ~ x + g + offset(w) @  @  @ flat", "y ~ 0 + x + h @  @  @ flat"} {
		m := must(build(sample(30).Subset(spacedWithRepeats(30, 80_000)), spec))
		if !m.summarizes() {
			t.Fatal("the rows were not summarised")
		}
		model := bind(t, m, m.Program())
		x := somePoint(model.Dim())
		p, out := repeated(t, m, evaluate(t, model, x), 1).Predictor(t.Context(), m.Fitted, 1), make([]float64, 1)
		want := 0.0
		for row := range m.Fitted.Len() {
			if err := p.LogLik(row, out); err != nil {
				t.Fatal(err)
			}
			want += out[0] + math.Log(2*math.Pi)/2
		}
		if got := must(model.NewDensity(t.Context(), false).Gradient(x, make([]float64, len(x)))); !scalar.EqualWithinRel(got, want, 1e-10) {
			t.Errorf("%s: the density is %v, want %v", spec, got, want)
		}
	}
}

func spacedWithRepeats(n, count int) []int {
	rows := make([]int, count)
	for i := range rows {
		rows[i] = i % n
	}
	return rows
}

func TestNewGroupsVaryAsTheFittedOnesDo(t *testing.T) {
	m := must(build(sample(30), "y ~ (1 | g)"))
	values := map[string]float64{"Intercept": 1, "sigma": 3, "sd_g": 4}
	for j := range 5 {
		values[fmt.Sprintf("r_g[%d]", j+1)] = float64(j)
	}
	got := predicted(t, repeated(t, m, values, 20_000), must(m.NewRows(csv("g\ng2\nunseen\n"))))
	known, fresh := got[0], got[1]
	if want := []float64{3, 3, 6, 5, 6}; !floats.EqualApprox([]float64{known.Mean, known.ExpectedUpper, known.NewUpper, fresh.ExpectedUpper, fresh.NewUpper}, want, 0.03) {
		t.Errorf("the predictions are %+v", got)
	}
}

func TestPriorsAndNames(t *testing.T) {
	data := csv("y,sigma,b,lp__,twice,\"a\nb */\"\n1,0,3,1,0,2\n3,1,1,5,2,7\n2,0,4,2,0,1\n6,1,1,8,2,8\n3,0,5,3,0,2\n9,1,9,1,2,8\n4,1,2,6,2,1\n")
	m := must(build(data, "y ~ . @  @  @ b ~ normal(1/2, 1) T[0, ] @ flat @ coefficients ~ cauchy(0, 1) @ `sigma` ~ beta(2, 2)"))
	got := fmt.Sprintln(m.Priors(), m.Aliased)
	want := "[{(Intercept) flat false } {`sigma` beta(2, 2) false } {b normal(0.5, 1) T[0, ] false } {`lp__` cauchy(0, 1) false } {`a\\nb */` cauchy(0, 1) false } {sigma flat T[0, ] false }] [twice]\n"
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
	bind(t, m, m.Program())
	// The mean of y is 4, and its root mean square deviation sqrt(44/7).
	priors := must(build(data, "y ~ b")).Priors()
	got = fmt.Sprintln(priors[0].Name, priors[0].Prior, priors[1].Name, priors[1].Prior)
	if want = "linear predictor normal(4, 6.268) sigma exponential(0.3989)\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestSkippedRatingIsNoted(t *testing.T) {
	for last, want := range map[string]int{"3": 0, "4": 1} {
		if m := must(build(csv("y,x\n1,1\n2,5\n"+last+",2\n"), "y ~ x @ ordinal")); len(m.Notes) != want {
			t.Errorf("with the ratings 1, 2 and %s the notes are %q", last, m.Notes)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	data := csv("y,yes,mixed,n,x,g,t\n1.5,0,0,0,1,a,1\n2,0,1,0,2,a,1\n0,0,0,3,3,b,2\n4,1,1,1,3,b,3\n3,1,0,2,5,c,4\n7,1,1,0,6,c,5\n")
	for spec, want := range map[string]string{
		"y ~ x @ poison":                                `did you mean "poisson"`,
		"y | weights(y) ~ x":                            "scale = TRUE",
		"y | weights(y / 3) ~ x":                        "",
		"y | weights(n - 1) ~ x":                        "weight -1",
		"y | weights(n) ~ ar(1)":                        "",
		"y | weights(t) ~ ar(1)":                        "scale = TRUE",
		"yes | cens(mixed) ~ x @ bernoulli":             "cannot be censored",
		"y ~ x @  @  @ linear predictor ~ cauchy(0, 1)": "takes normal",
		"y ~ (x | g) @  @  @ sd at baseline ~ normal(0, 1) @ cor ~ lkj(2)":     "same way",
		"bf(y ~ x, sigma ~ x, center = FALSE) + student":                       "",
		"y ~ x @ student(link_sigma = 'log', 'identity', link_nu = logm1)":     "",
		"y ~ x @ brmsfamily('gaussian', link_sigma = 'identity')":              "sigma has the log link",
		"n ~ x @ cumulative(threshold = 'equidistant')":                        "is not available for the ordinal family",
		"y ~ x @ mixture(gaussian, gaussian)":                                  "mixture() is not available",
		"bf(y ~ a * exp(x), a ~ 1)":                                            "nl = TRUE",
		"y ~ x @ gaussian @ logit":                                             "no link",
		"y ~ x @ poisson":                                                      "1.5 in row 2",
		"y ~ x @ gamma":                                                        "0 in row 4",
		"g ~ x":                                                                "is text",
		"g ~ x @ bernoulli":                                                    "two categories",
		"n | trials(2) ~ x @ binomial":                                         "3 successes in 2 trials",
		"y | trunc(1) ~ x":                                                     "outside the bounds",
		"y ~ ar(1, time = t)":                                                  "both have the time 1",
		"n ~ x; sigma ~ x @ poisson":                                           "has no sigma",
		"I(2 * x) ~ x":                                                         "exactly",
		"y ~ x @  @  @ z ~ normal(0, 1)":                                       `no parameter or class "z"`,
		"y ~ x @  @  @ x ~ normal(0, -1)":                                      "must be positive",
		"y ~ x @  @  @ x ~ uniform(2, 1)":                                      "uniform",
		"y ~ x @  @  @ x ~ normal(0, 1); } foo":                                "write the distribution",
		"y ~ x @  @  @ sigma ~ uniform(-2, -1)":                                "no room",
		"y ~ x * g + t @  @  @ flat":                                           "improper",
		"yes ~ x @ bernoulli @  @ flat":                                        "separation",
		"n ~ g @ poisson @  @ flat":                                            "separation",
		"y | cens(lower = 2) ~ I(g == 'a') @  @  @ flat @ sigma ~ gamma(2, 1)": "separation",
		"yes ~ x @ bernoulli":                                                  "",
		"mixed ~ x + g @ bernoulli @  @ flat":                                  "separation",
		"mixed ~ x @ bernoulli @  @ flat":                                      "",
		"n ~ x @ poisson @  @ flat":                                            "",
		"yes ~ x @ bernoulli @  @ flat @ x ~ flat T[, 9]":                      "",
		"y ~ x * g + t":                                                        "",
	} {
		if _, err := build(data, spec); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", spec, err, want)
		}
	}
}

func FuzzPrior(f *testing.F) {
	f.Add("x ~ student_t(3, 0, 2.5) T[0, 1e3]")
	f.Add("(Intercept) centered ~ uniform(-1, log(2))")
	design := must(must(formula.Parse("y ~ x + (x | g)")).Bind(sample(20)))
	f.Fuzz(func(t *testing.T, statement string) {
		if m, err := New(design, Options{Priors: []string{statement}}); err == nil {
			if _, err := lower.Compile(&source.File{Text: m.Program()}, nil); err != nil {
				t.Error(err)
			}
		}
	})
}

// prediction has a row's expected value, and the quantiles one standard deviation up of that and of a new observation.
type prediction struct{ Mean, ExpectedUpper, NewUpper float64 }

func predicted(t *testing.T, p *Posterior, rows *Rows) []prediction {
	t.Helper()
	upper := func(draws []float64) float64 {
		return slices.Sorted(slices.Values(draws))[int(0.8413*float64(len(draws)))]
	}
	all := make([]prediction, rows.Len())
	expected := must(p.Evaluator(t.Context(), rows, Query{Seed: 1, InSeries: true}))
	observation := must(p.Evaluator(t.Context(), rows, Query{Of: OfReplicate, Seed: 1, InSeries: true}))
	draws := [][]float64{make([]float64, p.Size), make([]float64, p.Size)}
	for _, row := range rows.TimeOrder() {
		if err := cmp.Or(expected.Row(row, draws[:1]), observation.Row(row, draws[1:])); err != nil {
			t.Fatal(err)
		}
		all[row] = prediction{floats.Sum(draws[0]) / float64(p.Size), upper(draws[0]), upper(draws[1])}
	}
	return all
}

func TestCountsMayPassTheRangeOfAnInteger(t *testing.T) {
	m, out := must(build(sample(10), "count ~ 1 @ poisson")), make([]float64, 1)
	err := m.Posterior([][]float64{{math.Log(1e12)}}).Predictor(t.Context(), m.Fitted, 1).Replicate(0, out)
	if err != nil || math.Abs(out[0]-1e12) > 5e6 {
		t.Errorf("a count with the mean 1e12 is drawn as %v: %v", out[0], err)
	}
}

func TestCoxWarnsOfCoarseTimes(t *testing.T) {
	for time, want := range map[string]int{"amount": 0, "round(amount, 1)": 0, "ceiling(amount)": 1} {
		if m := must(build(sample(200), "Surv("+time+", yes) ~ x @ cox")); len(m.Warnings) != want {
			t.Errorf("%s draws the warnings %q", time, m.Warnings)
		}
	}
}
