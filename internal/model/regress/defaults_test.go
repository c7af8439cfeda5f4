package regress

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/table"
)

// generated has a response for every family, which follows x, arm and the offset o.
func generated(seed uint64) *table.Table {
	rng := rand.New(rand.NewPCG(seed, 7))
	strength, groups := math.Exp(rng.NormFloat64()/2), make([]float64, 8)
	for g := range groups {
		groups[g] = rng.NormFloat64() / 2
	}
	var text strings.Builder
	text.WriteString("y,amount,share,count,yes,grade,x,z,o,arm,g,w,censored\n")
	for i := range 50 + rng.IntN(50) {
		x, o := rng.NormFloat64(), rng.Float64()/2
		eta := strength*x + float64(i%3)/2 + o + groups[i%8]
		y := eta + rng.NormFloat64()
		fmt.Fprintf(&text, "%g,%g,%g,%d,%d,%d,%g,%g,%g,%c,g%d,%d,%d\n", y, math.Exp(y/2), 1/(1+math.Exp(-y/2)), int(min(math.Exp(y/2), 8)),
			int(min(max(y, 0), 1)), int(min(max(y, -1), 2)), x, rng.NormFloat64(), o, 'a'+i%3, i%8, 1+rng.IntN(3), rng.IntN(4)/3)
	}
	return csv(text.String())
}

// priorOfRows returns the prior mean of a linear predictor in each row, and then the sd of its difference from the first row.
func priorOfRows(t *testing.T, m *Model, l *linear) []float64 {
	t.Helper()
	j, n := &l.joint, m.Fitted.Len()
	along := func(axis int) []float64 {
		values, next, eta := make([]float64, len(j.terms)+1), 0, make([]float64, n)
		j.draw(j.axes, values, func() float64 {
			if next++; next-1 == axis {
				return 1
			}
			return 0
		})
		b := values[:len(l.coefficients)]
		vec.Combine(eta, l.matrix.Offset, values[len(b)]-vec.Dot(b, l.centers), table.Pick(l.matrix.Columns, l.columns), b)
		if first := slices.IndexFunc(m.Parameters, func(p *Parameter) bool { return p.Class == Cutpoint }); first >= 0 {
			vec.Affine(eta, eta, 1, -m.Parameters[first].Prior.Arguments[1])
		}
		return eta
	}
	mean, sd := along(-1), make([]float64, n)
	for axis := range j.free {
		moved := along(axis)
		vec.Sub(moved, moved, mean)
		for i := range sd {
			sd[i] = math.Hypot(sd[i], moved[i]-moved[0]*float64(min(i, 1)))
		}
	}
	return append(mean, sd...)
}

// impliedPrior is all that the priors say about the fitted values.
func impliedPrior(t *testing.T, m *Model) []float64 {
	t.Helper()
	var all []float64
	for _, p := range m.parts {
		if p.linear != nil {
			all = append(all, priorOfRows(t, m, p.linear)...)
		} else {
			all = append(all, p.constant.Prior.Arguments...)
		}
		for _, s := range p.smooths {
			for _, z := range p.in(m.Fitted).Smooths[s.place].Columns[0] {
				all = append(all, math.Abs(z)*s.sds.Prior.Arguments[2])
			}
		}
	}
	for _, g := range m.groups {
		for e, column := range g.effectColumns(m.Fitted, g.atBaseline) {
			for _, z := range column {
				all = append(all, math.Abs(z)/g.sd[e].Prior.Arguments[0])
			}
		}
	}
	return all
}

func TestDefaultPriorsDoNotDependOnTheSpelling(t *testing.T) {
	const year = "I(2015 + 4 * x)"
	spellings := [][]string{
		{"arm * x", "arm * " + year, "0 + arm + arm:I(x / 1e6)", "relevel(factor(arm), 'c') * I(-x)", "ordered(arm) * scale(x)"},
		{"poly(x, 2)", "x + I(x^2)", year + " + I((2015 + 4 * x)^2)"},
		{"x + z", "x + I(x + z / 1e4)"},
		{"0 + x + z", "0 + I(1000 * x) + I(x - z)"},
		{"arm + offset(o)", "arm + offset(o - 14)", "0 + arm + offset(o + 9)"},
		{"x + (x | g)", year + " + (" + year + " | g)"},
		{"x + (poly(x, 2) | g)", "x + (" + year + " + I((2015 + 4 * x)^2) | g)"},
		{"x + offset(o) + (1 | g)", year + " + offset(o + 30) + (1 | g)"},
		{"s(x, k = 5) + mo(w)", "s(" + year + ", k = 5) + mo(w + 7)"},
		{"x + (I(arm == 'a') | g)", "x + (I(arm != 'a') | g)"},
	}
	const zeros = "I(amount * (1 - censored))"
	responses := map[string][]string{
		"gaussian": {"I(amount + 1)", "amount | cens(censored)", "amount | cens(upper = 2) + trunc(0)", "amount | se(w / 9, sigma = TRUE)"}, "student": {"amount | weights(w)"},
		"skew_normal": {"amount"}, "lognormal": {"amount"}, "gamma": {"amount"}, "hurdle_gamma": {zeros}, "hurdle_lognormal": {zeros},
		"weibull": {"Surv(amount, 1 - censored)"}, "exponential": {"amount"}, "cox": {"Surv(amount, 1 - censored)"},
		"beta": {"share"}, "zero_one_inflated_beta": {"ifelse(censored, yes, share)"}, "bernoulli": {"yes | weights(w / 3, scale = TRUE)"},
		"binomial": {"count | trials(8 + w)"}, "beta_binomial": {"count | trials(8 + w)"}, "ordinal": {"grade"}, "categorical": {"grade"},
	}
	for seed, family := range Families {
		if responses[family.Name] == nil {
			responses[family.Name] = []string{"count"}
		}
		data := generated(uint64(seed))
		same := func(template string, variants []string) {
			var want []float64
			for _, terms := range variants {
				if (family == ordinal || family == cox) && strings.HasPrefix(terms, "0 +") {
					continue
				}
				spec := strings.Replace(template, "#", terms, 1)
				got := impliedPrior(t, must(build(data, spec)))
				if want == nil {
					want = got
				}
				for i := range want { // the priors are rounded to four digits of their scale
					if !scalar.EqualWithinAbsOrRel(got[i], want[i], 0.01, 0.01) {
						t.Errorf("%s: entry %d is %v, and %v with %s", spec, i, got[i], want[i], variants[0])
						break
					}
				}
			}
		}
		for _, response := range responses[family.Name] {
			for _, variants := range spellings {
				for _, link := range family.Links {
					same(fmt.Sprintf("%s ~ # @ %s @ %s", response, family.Name, link), variants)
				}
				for _, p := range family.parameters {
					same(fmt.Sprintf("%s ~ x; %s ~ # @ %s", response, p.name, family.Name), variants)
				}
			}
		}
	}
}

func TestCountedRowsHaveThePriorsOfTheirCases(t *testing.T) {
	counted := generated(1)
	long := counted.Subset(cases(counted.Column("w").Numbers))
	for _, spec := range []string{"y# ~ x + (x | g); sigma ~ z", "yes# ~ arm * x @ bernoulli", "grade# ~ x + offset(o) @ ordinal"} {
		got, want := must(build(counted, strings.Replace(spec, "#", " | weights(w)", 1))), must(build(long, strings.Replace(spec, "#", "", 1)))
		if !slices.Equal(got.Priors(), want.Priors()) {
			t.Errorf("%s: the priors are %v, want %v", spec, got.Priors(), want.Priors())
		}
	}
	trials := must(build(csv("yes,no,x\n1,3,0\n1,0,1\n"), "cbind(yes, no) ~ x @ binomial"))
	single := must(build(csv("yes,x\n1,0\n0,0\n0,0\n0,0\n1,1\n"), "yes ~ x @ bernoulli"))
	got, want := impliedPrior(t, trials), impliedPrior(t, single)
	if got, want = got[len(got)-1:], want[len(want)-1:]; !scalar.EqualWithinRel(got[0], want[0], 1e-9) {
		t.Errorf("the slope's prior sd is %v from trials, and %v from single rows", got, want)
	}
}

var mixedPriors = []string{
	"y ~ x * arm + offset(o)", "y ~ 0 + arm + x; sigma ~ z", "yes ~ I(x + 20) + z @ bernoulli @  @ z ~ cauchy(1, 2)",
	"y | weights(w, scale = TRUE) ~ I(x + 3) + z @  @  @ Intercept ~ normal(1, 2)", "y ~ I(x + 3) + z @  @  @ Intercept ~ normal(1, 2) T[-9, ] @ z ~ exponential(1)",
	"count ~ x + z @ poisson @  @ (Intercept) centered ~ normal(0, 1)", "grade ~ x + arm + offset(o) @ ordinal", "y ~ x @  @  @ linear predictor ~ normal(3, 1) @ flat @ sigma ~ gamma(2, 1)",
	"y ~ x + (I(x + 9) + z | g) @  @  @ cor at baseline ~ lkj(3)", "y ~ x + (I(x + 9) | g) @  @  @ cor ~ lkj(3)",
}

// The sampler, the sensitivity check and the simulations each have their own account of the prior.
func TestEveryUseHasTheSamePrior(t *testing.T) {
	for _, spec := range mixedPriors {
		m := must(build(generated(2), spec))
		model := bind(t, m, m.ProgramWithPredictions())
		gap := func(x []float64) float64 {
			values := evaluate(t, model, x)
			p := repeated(t, m, values, 1)
			lp := must(model.NewDensity(t.Context(), false).Gradient(x, make([]float64, len(x)))) - must(p.LogPrior())[0]
			for row := range m.Fitted.Len() {
				lp -= values[fmt.Sprintf("log_lik[%d]", row+1)]
			}
			for _, g := range m.groups {
				var covariance mat.SymDense
				covariance.SymOuterK(1, must(g.covarianceFactor(p.values(g.sd, 0), p.values(g.correlations, 0))))
				normal, _ := distmv.NewNormal(make([]float64, len(g.sd)), &covariance, nil)
				for level := range g.levels {
					effects := make([]float64, len(g.sd))
					for e := range effects {
						effects[e] = p.of(g.values[e*len(g.levels)+level])[0]
					}
					lp -= normal.LogProb(effects)
				}
				if g.correlations != nil { // the program's density is that of the Cholesky factor
					for i := 2; i < len(g.sd); i++ {
						lp -= float64(len(g.sd)-i) * math.Log(values[fmt.Sprintf("L_g[%d,%d]", i, i)])
					}
				}
			}
			return lp
		}
		if a, b := gap(somePoint(model.Dim())), gap(negated(somePoint(model.Dim()))); math.Abs(a-b) > 1e-6 {
			t.Errorf("%s: the program's prior differs from LogPrior by %v at one point and %v at another", spec, a, b)
		}

		// In draws from a normal prior, -2 times its log density is chi-squared. Those of a baseline's sd are exponential.
		const draws = 2000
		rng, squares, spreads := rand.New(rand.NewPCG(1, 2)), make([]float64, draws), make([]float64, draws)
		for s := range draws {
			values := must(m.DrawPrior(rng))
			must(m.logPrior(values))
			squares[s], spreads[s] = -2*m.means[0].linear.joint.logDensity(valuesOf(m.means[0].linear.joint.terms, values)), 1
			for _, g := range m.groups {
				spreads[s] = values[g.sd[0].index] * g.sd[0].Prior.Arguments[0]
			}
		}
		if got, want := stat.Mean(squares, nil), float64(len(m.means[0].linear.joint.free)); math.Abs(got-want) > 4*math.Sqrt(2*want/draws) {
			t.Errorf("%s: the squared distances of the draws average %v, want %v", spec, got, want)
		}
		if got := stat.Mean(spreads, nil); math.Abs(got-1) > 4/math.Sqrt(draws) {
			t.Errorf("%s: the draws of the first sd average %v times its prior mean", spec, got)
		}
	}
}

func TestPrintedPriorsCanBeGivenBack(t *testing.T) {
	awkward := csv("y,kind\n1,a b\n2,ab\n4,not centered\n3,a\n2,a b\n5,ab\n9,not centered\n1,a\n")
	for data, specs := range map[*table.Table][]string{
		sample(45): specs, generated(3): mixedPriors, generated(3).Subset(positions(5)): {"y ~ arm * x * z"},
		awkward: {"y ~ kind @  @  @ kinda b ~ normal(0, 1) @ kindab ~ normal(0, 2) @ kindnot centered ~ normal(0, 3)"},
	} {
		for _, spec := range specs {
			m := must(build(data, spec))
			options := Options{Family: m.Family.Name, Link: m.Link}
			for _, p := range m.Priors() {
				options.Priors = append(options.Priors, p.Name+" ~ "+p.Prior)
			}
			again := must(New(m.Design, options))
			if m.counted { // its design has the cases already
				again.counted = true
			}
			if again.Program() != m.Program() || slices.ContainsFunc(again.Priors(), func(p Statement) bool { return p.Default }) {
				t.Errorf("%s has the priors %v, and then %v", spec, m.Priors(), again.Priors())
			}
		}
	}
}

func TestKnownValuesShiftTheOtherDraws(t *testing.T) {
	m, rng := must(build(generated(4), "y ~ I(x + 2000)")), rand.New(rand.NewPCG(1, 2))
	for _, known := range []map[string]float64{{"I(x + 2000)": 3}, {"(Intercept)": -6000}} {
		values := must(m.CompleteDraw(known, rng))
		if middle := values[0] + values[1]*m.means[0].linear.centers[0]; math.Abs(middle) > 5*m.means[0].linear.joint.scale {
			t.Errorf("with %v the average of the linear predictor is %v", known, middle)
		}
	}
}

func TestGroupSpreadIsMeasuredInTheNoiseOrTheGroups(t *testing.T) {
	// Twelve groups lie a gap apart, each with two rows that differ by 2. So the noise
	// has the variance 2, and the groups' means 13 gap².
	for gap, want := range map[float64]float64{0.6: math.Sqrt2, 100: math.Sqrt(13e4) / 2} {
		var text strings.Builder
		for i := range 24 {
			fmt.Fprintf(&text, "%g,g%d\n", float64(i/2)*gap+float64(i%2*2), i/2)
		}
		m := must(build(csv("y,g\n"+text.String()), "y ~ (1 | g)"))
		if got := 1 / m.groups[0].sd[0].Prior.Arguments[0]; math.Abs(got/want-1) > 0.1 { // the pilot fit is rough
			t.Errorf("with the gap %v the prior's mean is %v, want %v", gap, got, want)
		}
	}
}
