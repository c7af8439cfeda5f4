package library_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/mixwell/mixwell/internal/source"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/lower"
)

func readDistributionFile(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", "distributions", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func parseNumbers(t *testing.T, fields ...string) []float64 {
	t.Helper()
	numbers := make([]float64, len(fields))
	for i, field := range fields {
		var err error
		if numbers[i], err = strconv.ParseFloat(field, 64); err != nil {
			t.Fatal(err)
		}
	}
	return numbers
}

func bindProgram(t testing.TB, text string, set data.Set) (*lower.Model, error) {
	t.Helper()
	program, err := lower.Compile(&source.File{Name: "case.stan", Text: text}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return program.Bind(t.Context(), set, lower.Options{})
}

var markedParameter = regexp.MustCompile(`@-?[\d.e-]+`)

// valueAndGradient evaluates an expression in which @ marks the parameters.
func valueAndGradient(t *testing.T, expression string) ([]float64, error) {
	t.Helper()
	var x []float64
	expression = markedParameter.ReplaceAllStringFunc(expression, func(marked string) string {
		x = append(x, parseNumbers(t, marked[1:])...)
		return fmt.Sprintf("p[%d]", len(x))
	})
	text := fmt.Sprintf("%sparameters { array[%d] real p; } model { target += %s; }", readDistributionFile(t, "functions.stan"), len(x), expression)
	model, err := bindProgram(t, text, nil)
	if err != nil {
		return nil, err
	}
	result := make([]float64, 1+len(x))
	result[0], err = model.NewDensity(t.Context(), true).Gradient(x, result[1:])
	return result, err
}

// CmdStan approximates the derivatives of these functions: that of
// gamma_lccdf(5.1 | 2.4, 1.3) in the shape is 1.39423 by mpmath, and 1.39577 by
// CmdStan. Packages special and dist hold ours to exact values and finite differences.
var roughDerivatives = regexp.MustCompile(`^(std_)?normal_lcdf|^ordered_probit|^gamma_q|(gamma|chi_square|beta_neg_binomial)_l?c?cdf`)

// CmdStan has trigamma to 9 digits only, and a wrong derivative of 2F1 in its
// second argument below z = -1, so these answers are from mpmath 1.3.0.
var exactCases = []string{
	"trigamma(@1.3) => 1.134253434997 -1.198462514652",
	"hypergeometric_2F1(@1.3, @0.6, @2.2, @-3.5) => 0.5424330132731 -0.2032354132529 -0.528871241777 0.1078337822486 0.05488761900907",
}

// testdata/distributions/record.py describes the cases and records their answers.
func TestDistributionsMatchCmdStan(t *testing.T) {
	// CmdStan printed 13 digits; it integrates Wiener's full form to about 1e-7.
	for name, tolerance := range map[string]float64{"univariate": 1e-10, "multivariate": 1e-10, "special": 1e-10, "wiener": 1e-6} {
		lines := strings.Split(strings.TrimSpace(readDistributionFile(t, name+".txt")), "\n")[1:]
		if name == "special" {
			lines = append(lines, exactCases...)
		}
		for _, line := range lines {
			expression, answer, _ := strings.Cut(line, " => ")
			got, err := valueAndGradient(t, expression)
			if err != nil {
				t.Errorf("%s: %v", expression, err)
				continue
			}
			for i, want := range parseNumbers(t, strings.Fields(answer)...) {
				tolerance := tolerance
				if i > 0 && roughDerivatives.MatchString(expression) {
					tolerance = 2e-3
				}
				if !scalar.EqualWithinAbsOrRel(got[i], want, tolerance, tolerance) {
					t.Errorf("%s\ngot %.13g", line, got)
					break
				}
			}
		}
	}
}

func TestDistributionsExplainBadArguments(t *testing.T) {
	for expression, want := range map[string]string{
		"normal_lpdf(1 | 0, @-2)":                                     "normal: scale must be positive, but is -2",
		"normal_lpdf(three(1) | [@1]', 1)":                            "have 3 and 1 elements",
		"gamma_lcdf(@-1 | 2, 1)":                                      "variate must be at least 0",
		"uniform_lpdf(1 | @2, 1)":                                     "upper bound minus lower bound must be positive",
		"binomial_lpmf(4 | 3, @0.5)":                                  "trials minus successes",
		"wiener_lpdf(0.1 | 1, @0.2, 0.5, 0)":                          "variate minus non-decision time",
		"categorical_lpmf(4 | shares(@1))":                            "between 1 and 3, but is 4",
		"categorical_lpmf(1 | three(@1))":                             "the sum of a simplex must be 1",
		"categorical_logit_lpmf(1 | rep_vector(@1, 0))":               "between 1 and 0",
		"ordered_logistic_lpmf(1 | @0, [2, 1]')":                      "from one cut point to the next",
		"ordered_probit_lpmf({1, 2} | @0, {two(0)})":                  "have 2 and 1 elements",
		"multinomial_lpmf({1, 2} | shares(@1))":                       "sizes must match",
		"dirichlet_lpdf(shares(@1) | two(1))":                         "has 2 elements",
		"multi_normal_lpdf(two(@1) | three(0), spd(1))":               "has 2 elements",
		"multi_normal_lpdf(three(@1) | three(0), chol(1))":            "must be symmetric",
		"multi_normal_lpdf(three(1) | three(0), -spd(@1))":            "positive definite",
		"multi_normal_cholesky_lpdf(three(@1) | three(0), design(1))": "must be square",
		"lkj_corr_lpdf(spd(@1) | 2)":                                  "diagonal of a correlation matrix",
		"lkj_corr_cholesky_lpdf(corr(@1) | 2)":                        "above its diagonal",
		"wishart_lpdf(spd(@1) | 2, spd(1))":                           "degrees of freedom",
		"poisson_log_glm_lpmf({1, 2, 3} | design(1), 0, three(@1))":   "2 predictors, but coefficients for 3",
		"poisson_log_glm_lpmf({1, 2} | design(1), 0, two(@1))":        "have 2 and 3 elements",
		"hypergeometric_2F1(1, 2, 3, @1.5)":                           "does not converge",
		"choose(100, 50)":                                             "range of an int",
	} {
		if _, err := valueAndGradient(t, expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", expression, err, want)
		}
	}
}
