package regress

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/special"
)

// Family is a kind of response.
type Family struct {
	Name string
	// About says which responses it suits.
	About string
	// Links has the default first.
	Links []string

	// distribution is Stan's name for it. direct names the form, if any, that takes
	// the linear predictor of the default link in place of the mean.
	distribution, direct string
	// scale names the parameter that sets the spread, if there is one.
	scale string
	// stan gives the distribution's arguments as Stan code, and arguments computes the same.
	stan      string
	arguments func(b *graph.Builder, p point) []graph.Real
	// valid reports whether y can be observed, and needs says what is.
	valid func(y float64) bool
	needs string
	// variance is that of one trial, up to a factor for families with a scale.
	variance func(mean float64) float64
	// sizeBiased gives the arguments of the distribution proportional to y·p(y),
	// which is of the same family; for counts, after subtracting 1.
	sizeBiased func(b *graph.Builder, args []graph.Real) []graph.Real
}

// point holds the parameters of one row in one draw.
type point struct {
	eta, mean, scale, nu, trials graph.Real
	cutpoints                    []graph.Real
}

func meanAndScale(_ *graph.Builder, p point) []graph.Real { return []graph.Real{p.mean, p.scale} }
func meanAlone(_ *graph.Builder, p point) []graph.Real    { return []graph.Real{p.mean} }

func shiftFirst(by float64) func(*graph.Builder, []graph.Real) []graph.Real {
	return func(b *graph.Builder, args []graph.Real) []graph.Real {
		return append([]graph.Real{b.Shift(args[0], by)}, args[1:]...)
	}
}

func isPositive(y float64) bool { return y > 0 }
func isCount(y float64) bool    { return y >= 0 && y == math.Floor(y) && y <= math.MaxInt32 }

func constantVariance(float64) float64   { return 1 }
func binaryVariance(p float64) float64   { return p * (1 - p) }
func countVariance(mean float64) float64 { return mean }

const needsCounts = "whole numbers from 0 up"

var (
	realLinks   = []string{"identity", "log", "inverse"}
	binaryLinks = []string{"logit", "probit", "cloglog"}
	countLinks  = []string{"log", "identity", "sqrt"}
)

var (
	gaussian = &Family{
		Name: "gaussian", About: "measurements", Links: realLinks, distribution: "normal", scale: "sigma",
		stan: "{mean}, {scale}", arguments: meanAndScale, valid: special.IsFinite, needs: "numbers", variance: constantVariance,
	}
	student = &Family{
		Name: "student", About: "measurements with outliers", Links: realLinks, distribution: "student_t", scale: "sigma",
		stan:      "nu, {mean}, {scale}",
		arguments: func(_ *graph.Builder, p point) []graph.Real { return []graph.Real{p.nu, p.mean, p.scale} },
		valid:     special.IsFinite, needs: "numbers", variance: constantVariance,
	}
	bernoulli = &Family{
		Name: "bernoulli", About: "yes or no", Links: binaryLinks, distribution: "bernoulli", direct: "bernoulli_logit",
		stan: "{mean}", arguments: meanAlone,
		valid: func(y float64) bool { return y == 0 || y == 1 }, needs: "0 and 1, or two categories", variance: binaryVariance,
	}
	binomial = &Family{
		Name: "binomial", About: "successes out of trials, as cbind(yes, no)", Links: binaryLinks, distribution: "binomial", direct: "binomial_logit",
		stan:      "{trials}, {mean}",
		arguments: func(_ *graph.Builder, p point) []graph.Real { return []graph.Real{p.trials, p.mean} },
		valid:     isCount, needs: needsCounts, variance: binaryVariance, sizeBiased: shiftFirst(-1),
	}
	poisson = &Family{
		Name: "poisson", About: "counts", Links: countLinks, distribution: "poisson", direct: "poisson_log",
		stan: "{mean}", arguments: meanAlone, valid: isCount, needs: needsCounts, variance: countVariance, sizeBiased: shiftFirst(0),
	}
	negbinomial = &Family{
		Name: "negbinomial", About: "overdispersed counts", Links: countLinks, distribution: "neg_binomial_2", direct: "neg_binomial_2_log", scale: "phi",
		stan: "{mean}, {scale}", arguments: meanAndScale, valid: isCount, needs: needsCounts, variance: countVariance,
		sizeBiased: func(b *graph.Builder, args []graph.Real) []graph.Real {
			return []graph.Real{b.Add(args[0], b.Div(args[0], args[1])), b.Shift(args[1], 1)}
		},
	}
	gamma = &Family{
		Name: "gamma", About: "positive amounts", Links: []string{"log", "inverse", "identity"}, distribution: "gamma", scale: "shape",
		stan:      "{scale}, {scale} ./ {mean}",
		arguments: func(b *graph.Builder, p point) []graph.Real { return []graph.Real{p.scale, b.Div(p.scale, p.mean)} },
		valid:     isPositive, needs: "numbers above 0", variance: func(mean float64) float64 { return mean * mean }, sizeBiased: shiftFirst(1),
	}
	lognormal = &Family{
		Name: "lognormal", About: "positive amounts, normal on the log scale", Links: []string{"identity"}, distribution: "lognormal", scale: "sigma",
		stan: "{mean}, {scale}", arguments: meanAndScale, valid: isPositive, needs: "numbers above 0", variance: constantVariance,
		sizeBiased: func(b *graph.Builder, args []graph.Real) []graph.Real {
			return []graph.Real{b.Add(args[0], b.Square(args[1])), args[1]}
		},
	}
	beta = &Family{
		Name: "beta", About: "proportions", Links: binaryLinks, distribution: "beta", scale: "phi",
		stan: "{mean} * {scale}, (1 - {mean}) * {scale}",
		arguments: func(b *graph.Builder, p point) []graph.Real {
			return []graph.Real{b.Mul(p.mean, p.scale), b.Mul(b.Sub(graph.One, p.mean), p.scale)}
		},
		valid: func(y float64) bool { return y > 0 && y < 1 }, needs: "numbers strictly between 0 and 1", variance: binaryVariance, sizeBiased: shiftFirst(1),
	}
	ordinal = &Family{
		Name: "ordinal", About: "ordered categories", Links: []string{"logit", "probit"},
		stan: "{mean}, cutpoints", valid: isCount, needs: "categories", variance: constantVariance,
	}
)

// Families lists the families, with the default first.
var Families = []*Family{gaussian, student, bernoulli, binomial, poisson, negbinomial, gamma, lognormal, beta, ordinal}

// findFamily returns a family and the name of its link. Empty names are the defaults.
func findFamily(name, linkName string) (*Family, string, error) {
	var names []string
	for _, f := range Families {
		if names = append(names, f.Name); !strings.EqualFold(f.Name, cmp.Or(name, gaussian.Name)) {
			continue
		}
		if linkName = cmp.Or(linkName, f.Links[0]); !slices.Contains(f.Links, linkName) {
			return nil, "", fmt.Errorf("the %s family has no link %q; choose from %s", f.Name, linkName, strings.Join(f.Links, ", "))
		}
		return f, linkName, nil
	}
	return nil, "", source.Errorf(source.Span{}, "there is no family %q", name).WithHint("choose from %s", strings.Join(names, ", ")).Suggest(name, names)
}

func (f *Family) discrete() bool {
	return slices.Contains([]*Family{bernoulli, binomial, poisson, negbinomial, ordinal}, f)
}

// hasSigma reports whether the family is a location and a scale, perhaps of log(y).
func (f *Family) hasSigma() bool { return f.scale == "sigma" }
