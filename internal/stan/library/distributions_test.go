package library_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/mixwell/mixwell/internal/base/source"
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
	return evaluateCase(t, readDistributionFile(t, "functions.stan"), expression)
}

// evaluateCase is valueAndGradient with another functions block.
func evaluateCase(t *testing.T, functions, expression string) ([]float64, error) {
	t.Helper()
	var x []float64
	expression = markedParameter.ReplaceAllStringFunc(expression, func(marked string) string {
		x = append(x, parseNumbers(t, marked[1:])...)
		return fmt.Sprintf("p[%d]", len(x))
	})
	text := fmt.Sprintf("%sparameters { array[%d] real p; } model { target += %s; }", functions, len(x), expression)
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
// second argument below z = -1, so these answers are from mpmath 1.3.0 or by hand.
var exactCases = []string{
	"sum(binary_log_loss({0, 1}, {@0.5, @0.25})) => 2.07944154168 2 -4",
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

// The draws' distributions are tested in package dist; this checks their
// arguments and shapes, and densities of values that are themselves drawn.
func TestDrawsInGeneratedQuantities(t *testing.T) {
	conditions := []string{
		"size(normal_rng(three(p), 1)) == 3", "abs(normal_rng({0, 50 * p}, 1e-3)[2] - 50) < 1", "abs(std_normal_rng()) < 9",
		"binomial_rng({0, 7}, p)[2] == 7", "poisson_rng(p - 1) == 0", "discrete_range_rng(3, 3) == 3",
		"bernoulli_logit_glm_rng(design(p), [-99, 99, -99]', two(p))[2] == 1",
		"categorical_rng([0, p, 0]') == 2", "categorical_logit_rng([0, 0, 99 * p]') == 3",
		"ordered_logistic_rng(99, three(p)) == 4", "ordered_probit_rng(-99, three(p)) == 1",
		"sum(multinomial_rng(shares(p), 9)) == 9", "sum(multinomial_logit_rng(three(p), 9)) == 9",
		"sum(dirichlet_multinomial_rng(three(p), 9)) == 9", "abs(sum(dirichlet_rng(three(p) / 1e5)) - 1) < 1e-12",
		"multi_normal_rng({three(0), three(99)}, spd(p))[2, 1] > 50", "rows(multi_normal_cholesky_rng(three(0)', chol(p))) == 3",
		"multi_student_t_rng(50, three(99), spd(p))[1] > 50", "size(multi_student_t_cholesky_rng(3, {three(0)}, chol(p))) == 1",
		"lkj_corr_lpdf(lkj_corr_rng(4, p) | 1) < 0", "lkj_corr_cholesky_lpdf(lkj_corr_cholesky_rng(4, p) | 1) < 0",
		"wishart_lpdf(wishart_rng(4, spd(p)) | 4, spd(p)) < 0", "inv_wishart_cholesky_rng(4, chol(p))[1, 2] == 0",
		"wishart_cholesky_rng(4, chol(p))[3, 3] > 0", "determinant(inv_wishart_rng(4, spd(p))) > 0",
		"poisson_lpmf(poisson_rng(p - 1) | p - 1) == 0", "categorical_lpmf(categorical_rng([0, p]') | [0.5, 0.5]') == -log2()",
		"ordered_logistic_lpmf(ordered_logistic_rng(-99, three(p)) | p, three(p)) == -log2()",
		"binomial_lcdf(binomial_rng(3, p) | 3, 0.5) == 0",
	}
	text := fmt.Sprintf("%sparameters { real p; } generated quantities { array[%d] int holds = {%s}; }",
		readDistributionFile(t, "functions.stan"), len(conditions), strings.Join(conditions, ",\n"))
	model, err := bindProgram(t, text, nil)
	if err != nil {
		t.Fatal(err)
	}
	row := make([]float64, 1+len(conditions))
	if err := model.NewWriter(t.Context(), rand.New(rand.NewPCG(1, 2))).Write([]float64{1}, row); err != nil {
		t.Fatal(err)
	}
	for i, condition := range conditions {
		if row[1+i] != 1 {
			t.Errorf("%s does not hold", condition)
		}
	}
}
