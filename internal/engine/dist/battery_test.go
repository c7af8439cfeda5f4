package dist

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/mixwell/mixwell/internal/engine/graph"
)

// settings holds parameters for every family, chosen to reach each branch of its formulas and its generator.
var settings = map[string][][]float64{
	"normal":                  {{0.4, 1.3}},
	"std_normal":              {{}},
	"student_t":               {{3.5, 0.4, 1.3}, {0.8, -2, 0.5}, {400, 0, 1}},
	"cauchy":                  {{0.4, 1.3}},
	"double_exponential":      {{0.4, 1.3}},
	"skew_double_exponential": {{0.4, 1.3, 0.3}},
	"logistic":                {{0.4, 1.3}},
	"gumbel":                  {{0.4, 1.3}},
	"skew_normal":             {{0.4, 1.3, 4}, {0, 1, -0.5}},
	"exp_mod_normal":          {{0.4, 1.3, 0.6}},
	"lognormal":               {{0.4, 1.3}},
	"exponential":             {{1.3}},
	"gamma":                   {{2.4, 1.3}, {0.5, 2}, {300, 7}},
	"inv_gamma":               {{2.4, 1.3}},
	"chi_square":              {{3.3}},
	"inv_chi_square":          {{3.3}},
	"scaled_inv_chi_square":   {{3.3, 1.4}},
	"weibull":                 {{2.4, 1.3}, {0.7, 3}},
	"frechet":                 {{2.4, 1.3}},
	"rayleigh":                {{1.3}},
	"loglogistic":             {{1.3, 2.4}},
	"pareto":                  {{0.6, 2.4}},
	"pareto_type_2":           {{-0.4, 1.3, 2.4}},
	"uniform":                 {{0.4, 3.3}},
	"beta":                    {{2.4, 1.3}, {0.6, 0.8}, {200, 90}},
	"beta_proportion":         {{0.4, 5.3}},
	"von_mises":               {{0, 1.3}, {0.4, 80}, {-2.5, 0.7}},
	"wiener":                  {{1.6, 0.2, 0.4, 0.7}, {1.2, 0.1, 0.7, -1, 1.5}, {1.1, 0.2, 0.6, 0.7, 0.5, 0.2, 0.4}},
	"bernoulli":               {{0.3}},
	"bernoulli_logit":         {{0.4}},
	"binomial":                {{11, 0.3}, {300, 0.8}},
	"binomial_logit":          {{11, 0.3}},
	"beta_binomial":           {{11, 2.4, 1.3}, {150, 0.6, 1}},
	"hypergeometric":          {{6, 5, 9}, {200, 300, 150}},
	"discrete_range":          {{-1, 8}},
	"poisson":                 {{2.4}, {10.5}, {200}},
	"poisson_log":             {{0.4}},
	"neg_binomial":            {{2.4, 0.3}},
	"neg_binomial_2":          {{2.4, 1.3}, {30, 5000}},
	"neg_binomial_2_log":      {{0.4, 1.3}},
	"beta_neg_binomial":       {{2.4, 3.3, 1.7}},
	"yule_simon":              {{2.4}},
}

// function is a log density or a log tail of a variate and parameters.
type function func(b *graph.Builder, args [][]graph.Real) graph.Real

func density(f *Family) function {
	return func(b *graph.Builder, args [][]graph.Real) graph.Real { return f.LogDensity(b, Normalized, 1, args...) }
}

func tail(f *Family, upper bool) function {
	return func(b *graph.Builder, args [][]graph.Real) graph.Real { return f.LogTail(b, upper, 1, args...) }
}

func columns(xs []graph.Real) [][]graph.Real { return slices.Collect(slices.Chunk(xs, 1)) }

func try(t *testing.T, f function, x ...float64) (result float64, err error) {
	err = graph.Evaluate(graph.Env{Context: t.Context()}, func(b *graph.Builder) { result = f(b, columns(graph.Consts(x))).Float() })
	return result, err
}

func evaluate(t *testing.T, f function, y float64, p []float64) float64 {
	t.Helper()
	result, err := try(t, f, append([]float64{y}, p...)...)
	if err != nil {
		t.Fatalf("at %g: %v", y, err)
	}
	return result
}

// run compiles trace and returns what n evaluations at in give.
func run(t *testing.T, passes graph.Passes, in []float64, outputs, n int, trace graph.Trace) [][]float64 {
	t.Helper()
	program, err := graph.Compile(t.Context(), len(in), passes, trace)
	if err != nil {
		t.Fatal(err)
	}
	machine := program.NewMachine(graph.Env{Context: t.Context(), Rand: rand.New(rand.NewPCG(1, 2))})
	rows := make([][]float64, n)
	for i := range rows {
		rows[i] = make([]float64, outputs)
		if err := machine.Run(in, rows[i]); err != nil {
			t.Fatal(err)
		}
	}
	return rows
}

// subject is one family at one setting.
type subject struct {
	*Family
	p []float64
}

func forEachSetting(t *testing.T, test func(t *testing.T, s subject)) {
	for _, f := range Families {
		if len(settings[f.Name]) == 0 {
			t.Errorf("%s has no settings", f.Name)
		}
		for _, p := range settings[f.Name] {
			t.Run(fmt.Sprint(f.Name, p), func(t *testing.T) { test(t, subject{f, p}) })
		}
	}
}

// sample returns n sorted draws.
func (s subject) sample(t *testing.T, n int) []float64 {
	draws := run(t, graph.AllPasses, s.p, n, 1, func(b *graph.Builder, p []graph.Real) []graph.Real { return s.Rand(b, n, columns(p)...) })[0]
	if s.Family == vonMises {
		for i, y := range draws {
			draws[i] = math.Remainder(y, 2*math.Pi)
		}
	}
	slices.Sort(draws)
	return draws
}

// points returns increasing values that span the bulk of the distribution.
func (s subject) points(t *testing.T) []float64 {
	if !s.HasRand() {
		return []float64{0.45, 0.59, 0.61, 1.1, 2.5}
	}
	draws := s.sample(t, 200)
	return slices.Compact([]float64{draws[4], draws[40], draws[80], draws[130], draws[170], draws[195]})
}

// mass returns the probability of (from, to] by the density.
func (s subject) mass(t *testing.T, from, to float64) float64 {
	at := func(y float64) float64 { return math.Exp(evaluate(t, density(s.Family), y, s.p)) }
	if s.Discrete {
		sum := 0.0
		for y := from + 1; y <= to; y++ {
			sum += at(y)
		}
		return sum
	}
	kink := s.p
	if strings.HasSuffix(s.Name, "double_exponential") && from < kink[0] && kink[0] < to {
		return s.mass(t, from, kink[0]) + s.mass(t, kink[0], to)
	}
	return quad.Fixed(at, from, to, 100, quad.Legendre{}, 0)
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	forEachSetting(t, func(t *testing.T, s subject) {
		functions := map[string]function{"density": density(s.Family)}
		if s.HasTails() {
			functions["lower tail"], functions["upper tail"] = tail(s.Family, false), tail(s.Family, true)
		}
		points := s.points(t)
		if !s.HasRand() {
			points = []float64{0.45, 2.5}
		}
		for name, f := range functions {
			for _, y := range points {
				s.checkGradient(t, name, f, append([]float64{y}, s.p...))
			}
		}
	})
}

func (s subject) checkGradient(t *testing.T, name string, f function, x []float64) {
	integers := 0
	if s.Discrete {
		integers = 1 + s.IntegerParams
	}
	value := evaluate(t, f, x[0], x[1:])
	if math.IsInf(value, -1) {
		return
	}
	want := []float64{value}
	for i := integers; i < len(x); i++ {
		h := 1e-5 * math.Abs(x[i])
		if h == 0 {
			h = 1e-6
		}
		up, down := slices.Clone(x), slices.Clone(x)
		up[i], down[i] = x[i]+h, x[i]-h
		want = append(want, (evaluate(t, f, up[0], up[1:])-evaluate(t, f, down[0], down[1:]))/(2*h))
	}
	for _, passes := range []graph.Passes{0, graph.AllPasses} {
		got := run(t, passes, x[integers:], len(want), 1, func(b *graph.Builder, in []graph.Real) []graph.Real {
			y, gradient := b.Gradient(f(b, columns(slices.Concat(graph.Consts(x[:integers]), in))), in)
			return append([]graph.Real{y}, gradient...)
		})[0]
		for i := range got {
			if !scalar.EqualWithinAbsOrRel(got[i], want[i], 2e-6, 2e-6) { // the differences' own error
				t.Errorf("%s at %g, passes %b: value and gradient %v, want %v", name, x[0], passes, got, want)
				break
			}
		}
	}
}

func TestTailsAccumulateTheDensity(t *testing.T) {
	forEachSetting(t, func(t *testing.T, s subject) {
		if !s.HasTails() {
			return
		}
		points := s.points(t)
		for i, to := range points[1:] {
			from := points[i]
			want := s.mass(t, from, to)
			for upper, sign := range map[bool]float64{false: 1, true: -1} {
				f := tail(s.Family, upper)
				got := sign * (math.Exp(evaluate(t, f, to, s.p)) - math.Exp(evaluate(t, f, from, s.p)))
				if !(math.Abs(got-want) < 1e-7) { // the quadrature's error next to a pole
					t.Errorf("from %g to %g, the tail (upper: %v) changes by %.12g, but the density gives %.12g", from, to, upper, got, want)
				}
			}
			total := math.Exp(evaluate(t, tail(s.Family, false), to, s.p)) + math.Exp(evaluate(t, tail(s.Family, true), to, s.p))
			if s.Family != wiener && !(math.Abs(total-1) < 1e-12) {
				t.Errorf("the tails at %g add up to %.15g", to, total)
			}
		}
	})
}

func TestDrawsFollowTheDistribution(t *testing.T) {
	const n = 40000
	limit := 2.2 / math.Sqrt(n) // Kolmogorov's bound, which a right generator passes 9999 times in 10000
	forEachSetting(t, func(t *testing.T, s subject) {
		if !s.HasRand() {
			return
		}
		draws := s.sample(t, n)
		for i := n / 50; i < n; i += n / 25 {
			y := draws[i]
			var want float64
			if s.HasTails() {
				want = math.Exp(evaluate(t, tail(s.Family, false), y, s.p))
			} else {
				want = s.mass(t, draws[0]-1, y)
			}
			count, _ := slices.BinarySearch(draws, math.Nextafter(y, math.Inf(1)))
			got := float64(count) / n
			if !(math.Abs(got-want) < limit) {
				t.Fatalf("a share of %g of the draws is at most %g, want %g", got, y, want)
			}
		}
	})
}

func TestValuesOutsideADomainAreRefusedByName(t *testing.T) {
	forEachSetting(t, func(t *testing.T, s subject) {
		x := append([]float64{s.points(t)[0]}, s.p...)
		for i, param := range append([]Param{{"variate", s.variate}}, s.Params[:len(s.p)]...) {
			d := param.Domain
			for _, bad := range []float64{math.NaN(), math.Nextafter(d.Min, math.Inf(-1)), math.Nextafter(d.Max, math.Inf(1))} {
				if d.Contains(bad) {
					continue
				}
				_, err := try(t, density(s.Family), slices.Replace(slices.Clone(x), i, i+1, bad)...)
				var failure *graph.Failure
				if !errors.As(err, &failure) || failure.Fatal || !strings.HasPrefix(failure.Cause, s.Name+": "+param.Name) {
					t.Errorf("%s = %g: got %v, want a rejection that names it", param.Name, bad, err)
				}
			}
		}
	})
}

func TestEdgesAndFarTails(t *testing.T) {
	inf := math.Inf(1)
	lower := func(f *Family) function { return tail(f, false) }
	upper := func(f *Family) function { return tail(f, true) }
	// The finite values are closed forms, or from mpmath 1.3.0 at 60 digits.
	for i, c := range []struct {
		f    function
		x    []float64
		want float64
	}{
		{density(lognormal), []float64{0, 0, 1}, -inf},
		{density(invGamma), []float64{-1, 2, 1}, -inf},
		{density(weibull), []float64{-1, 2, 1}, -inf},
		{density(weibull), []float64{0, 1, 1}, 0},
		{density(uniform), []float64{2.1, 0, 2}, -inf},
		{density(uniform), []float64{2, 0, 2}, -math.Ln2},
		{density(pareto), []float64{-1, 1, 2}, -inf},
		{density(beta), []float64{0, 1, 2}, math.Ln2},
		{density(betaBinomial), []float64{4, 3, 1, 1}, -inf},
		{density(bernoulliLogit), []float64{1, inf}, 0},
		{density(bernoulliLogit), []float64{0, 900}, -900},
		{density(poisson), []float64{1, 0}, -inf},
		{density(poissonLog), []float64{0, -inf}, 0},
		{density(negBinomial2), []float64{3, 1, 1e18}, -1 - math.Log(6)},
		{density(studentT), []float64{0, 1e18, 0, 1}, -math.Log(2*math.Pi) / 2},
		{lower(gamma), []float64{0, 2, 1}, -inf},
		{upper(gamma), []float64{inf, 2, 1}, -inf},
		{lower(uniform), []float64{3, 0, 2}, 0},
		{lower(poisson), []float64{-1, 2}, -inf},
		{upper(binomial), []float64{5, 5, 0.5}, -inf},
		{lower(binomial), []float64{2, 5, 0}, 0},
		{upper(gamma), []float64{5000, 2, 1}, math.Log(5001) - 5000},
		{lower(weibull), []float64{1e-200, 3, 1}, -600 * math.Ln10},
		{upper(gumbel), []float64{2000, 0, 1}, -2000},
		{lower(cauchy), []float64{-1e200, 0, 1}, -200*math.Ln10 - math.Log(math.Pi)},
		{upper(binomial), []float64{1999, 2000, 0.1}, -2000 * math.Ln10},
		{upper(betaBinomial), []float64{4999, 5000, 1, 1}, -math.Log(5001)},
		{upper(negBinomial2), []float64{3999, 1, 1}, -4000 * math.Ln2},
		{upper(normal), []float64{50, 0, 1}, -1254.8313611394199},
		{lower(expModNormal), []float64{-45, 0, 1, 2}, -1020.3840184329689},
		{upper(poisson), []float64{400, 2}, -1730.5376525265306},
		{upper(betaNegBinomial), []float64{900, 2.5, 5, 1.5}, -25.80034897706461},
		{upper(betaNegBinomial), []float64{20, 2.5, 60, 1.5}, -38.62915516474164},
		{upper(betaNegBinomial), []float64{200, 30, 60, 25.5}, -51.17693258968436},
		{upper(vonMises), []float64{2, 0.5, 300}, -282.54780416681115},
	} {
		got, err := try(t, c.f, c.x...)
		if err != nil || !scalar.EqualWithinAbsOrRel(got, c.want, 1e-14, 1e-11) {
			t.Errorf("case %d at %v: got %.16g (%v), want %.16g", i, c.x, got, err, c.want)
		}
	}
}
