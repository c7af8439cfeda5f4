package library_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
)

func readContainerFile(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", "containers", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// testdata/distributions/record.py recorded these cases too.
func TestContainerFunctionsMatchCmdStan(t *testing.T) {
	const tolerance = 1e-9 // CmdStan printed 13 digits, and the matrices' condition numbers reach 1e3
	for _, name := range []string{"shapes.txt", "matrices.txt", "complex.txt"} {
		compareRecorded(t, name, tolerance)
	}
}

func compareRecorded(t *testing.T, name string, tolerance float64) {
	t.Helper()
	functions := readContainerFile(t, "functions.stan")
	for _, line := range strings.Split(strings.TrimSpace(readContainerFile(t, name)), "\n")[1:] {
		expression, answer, _ := strings.Cut(line, " => ")
		got, err := evaluateCase(t, functions, expression)
		if err != nil || !floats.EqualApprox(got, parseNumbers(t, strings.Fields(answer)...), tolerance) {
			t.Errorf("%s\ngot %.13g, %v", line, got, err)
		}
	}
}

// Here CmdStan has no derivative, or its factors differ by an arbitrary phase.
func TestContainerGradientsMatchFiniteDifferences(t *testing.T) {
	const at, step = 0.3, 1e-6 // the central difference is then right to about 1e-9 of the value
	functions := readContainerFile(t, "functions.stan")
	for _, expression := range []string{
		"fold(complex_schur_decompose_t(cmat(X, 4, 4)) .* conj(complex_schur_decompose_t(cmat(X, 4, 4))))",
		"fold(abs(complex_schur_decompose_u(mat(X, 4, 4))))",
		"fold(eigenvalues_sym(hermitian(X, 4))) + fold(abs(eigenvectors_sym(hermitian(X, 3))))",
		"fold(singular_values(cmat(X, 4, 3))) + fold(svd_U(cmat(X, 4, 2)) * adjoint(svd_V(cmat(X, 4, 2))))",
		"fold(qr_thin_Q(mat(X, 2, 4))) + fold(qr_thin_R(mat(X, 2, 4)))",
		"quantile(vec(X, 7), 0.3)",
		"quantile({1.0, 2, 8}, X)",
		"hmm_marginal(mat(X, 4, 7), moves(X, 4), softmax(vec(X, 4))) + hmm_marginal(mat(X, 2, 1), moves(X, 2), softmax(vec(X, 2)))",
		"hmm_marginal(mat(X, 2, 2), moves(0.2, 2), [1, 0]') + hmm_marginal(mat(0.2, 3, 4), moves(X, 3), [0, 0.5, 0.5]')",
		"poisson_lccdf(0 | X) + neg_binomial_2_lcdf(0 | X, 2 * X) + binomial_lccdf(0 | 5, X) + gamma_lcdf(X | 1, 2)",
		"fold(hmm_hidden_state_prob(mat(X, 3, 5), moves(X, 3), softmax(vec(X, 3))))",
		"fold(corr_matrix_unconstrain(quad_form_diag(spd(X, 3), inv_sqrt(diagonal(spd(X, 3))))))",
		"laplace_marginal(heavy, (3 * vec(0.5, 4), X + 0.5), 1, spd, (X, 4))",
		"laplace_marginal_tol(paired, (vec(X, 3), X + 0.6), 2, spd, (X, 6), generate_laplace_options(rep_vector(0.1, 6)))",
		"laplace_marginal_bernoulli_logit_lpmf({1, 0, 1, 1} | {1, 2, 2, 3}, vec(X, 3), 1, spd, (X, 3))",
		"laplace_marginal_poisson_log_lpmf({900, 0, 14} | {1, 2, 3}, vec(X, 3), 1, spd, (X, 3))",
		"log_mix(X, -1, negative_infinity())",
		// Past the sizes at which routines take over, and at which they halve their work. These matrices change fast with x.
		"fold(cholesky_decompose(spd(X / 9, 21)) * vec(X / 9, 21)) + fold(cholesky_decompose(spd(0.2, 9)) * vec(X / 9, 9))",
		"fold(mdivide_left_spd(spd(X / 9, 19), mat(X / 9, 19, 5))) + fold(mdivide_left_spd(spd(X / 9, 19), vec(0.2, 19)))",
		"fold(mdivide_left_tri_low(spd(0.2, 12), mat(X / 9, 12, 3))) + fold(mdivide_left_tri_low(spd(X / 9, 6), mat(0.2, 6, 9)))",
		"fold(inverse(spd(X / 9, 18) + mat(X / 9, 18, 18) / 9)) + log_determinant(spd(X / 9, 18) + mat(X / 9, 18, 18) / 9)",
		"fold(mat(X / 9, 11, 13) * mat(X / 9, 13, 7)) + fold(rvec(X / 9, 13) * mat(X / 9, 13, 7)) + fold(mat(X / 9, 30, 20) * mat(0.2, 20, 9))",
		"fold(matrix_exp(mat(X / 9, 9, 9)))",
	} {
		evaluate := func(x string) []float64 {
			got, err := evaluateCase(t, functions, strings.ReplaceAll(expression, "X", x))
			if err != nil {
				t.Fatalf("%s: %v", expression, err)
			}
			return got
		}
		got := floats.Sum(evaluate(fmt.Sprint("@", at))[1:])
		want := (evaluate(fmt.Sprint(at + step))[0] - evaluate(fmt.Sprint(at - step))[0]) / (2 * step)
		if !scalar.EqualWithinAbsOrRel(got, want, 1e-6, 1e-6) {
			t.Errorf("%s: derivative %.9g, finite difference %.9g", expression, got, want)
		}
	}
}

// Each expression is 0, also on the degenerate matrices that stall naive algorithms.
func TestContainerIdentities(t *testing.T) {
	functions := readContainerFile(t, "functions.stan")
	var expressions []string
	for _, a := range []string{"cmat(0.3, 6, 6)", "[[0, 1, 0], [0, 0, 1], [1, 0, 0]]", "[[2, 1], [0, 2]]", "rep_matrix(0, 3, 3)", "identity_matrix(0)"} {
		for _, identity := range []string{
			"complex_schur_decompose_u(A) * complex_schur_decompose_t(A) * adjoint(complex_schur_decompose_u(A)) - A",
			"A * eigenvectors(A) - diag_post_multiply(eigenvectors(A), eigenvalues(A))",
			"inv_fft2(fft2(A)) - A",
		} {
			expressions = append(expressions, strings.ReplaceAll(identity, "A", a))
		}
	}
	for _, a := range []string{"mat(0.3, 70, 40)", "mat(0.3, 2, 5)", "[[0, 1, 2], [0, 2, 4], [0, 3, 6]]", "rep_matrix(0, 2, 0)"} {
		for _, identity := range []string{
			"qr_Q(A) * qr_R(A) - A",
			"crossprod(qr_Q(A)) - identity_matrix(rows(A))",
			"diag_post_multiply(svd_U(A), singular_values(A)) * svd_V(A)' - A",
			"A * generalized_inverse(A) * A - A",
		} {
			expressions = append(expressions, strings.ReplaceAll(identity, "A", a))
		}
	}
	for _, expression := range append(expressions,
		"[log_mix(0, @5, -900) + 900]",
		"sum_to_zero_unconstrain(sum_to_zero_constrain(mat(0.3, 2, 3))) - mat(0.3, 2, 3)",
		"stochastic_column_unconstrain(stochastic_column_constrain(mat(0.3, 2, 3))) - mat(0.3, 2, 3)",
		"cholesky_factor_cov_unconstrain(cholesky_factor_cov_constrain(vec(0.3, 5), 3, 2)) - vec(0.3, 5)",
		"lower_upper_bound_unconstrain(lower_upper_bound_constrain(vec(0.3, 3), -1, 2), -1, 2) - vec(0.3, 3)",
		"reverse(append_array(rep_array((1, [2, 3]), 2), head({(4, [5, 6]), (7, [8, 9])}, 1)))[1].2 - [5, 6]",
	) {
		if got, err := evaluateCase(t, functions, "sum(abs("+expression+"))"); err != nil || !(got[0] < 1e-10) {
			t.Errorf("%s: got %v, %v", expression, got, err)
		}
	}
}

func TestManyVectorsAboutOneLocationMatchTheirSum(t *testing.T) {
	functions := readContainerFile(t, "functions.stan")
	for _, density := range []string{"multi_normal", "multi_normal_prec"} {
		for _, vector := range []string{"1e6 + vec(%d, 3)", "[1e6, 1e6 + %d, 1e6]'"} {
			var vectors, terms []string
			call := density + "_lpdf(%s | 1e6 + vec(@0.3, 3), spd(@0.4, 3))"
			for i := range 8 {
				vectors = append(vectors, fmt.Sprintf(vector, i))
				terms = append(terms, fmt.Sprintf(call, vectors[i]))
			}
			got, err := evaluateCase(t, functions, fmt.Sprintf(call, "{"+strings.Join(vectors, ", ")+"}"))
			want, _ := evaluateCase(t, functions, strings.Join(terms, " + "))
			for len(want) > 3 { // each term has two parameters of its own
				floats.Add(want[1:3], want[len(want)-2:])
				want = want[:len(want)-2]
			}
			if err != nil || !floats.EqualApprox(got, want, 1e-9) { // the sum with 1e6 leaves ten digits
				t.Errorf("%s of %s: got %v, %v; want %v", density, vector, got, err, want)
			}
		}
	}
}

func TestLaplaceApproximation(t *testing.T) {
	const tolerance = 1e-6 // the higher derivatives are differences, and CmdStan stops its search at about 1e-8
	functions := readContainerFile(t, "functions.stan")
	cases := map[string]string{
		// With a normal likelihood the approximation is exact.
		"laplace_marginal(paired, (vec(@0.3, 3), @0.7), 2, odd, (@0.4, ))": "multi_normal_lpdf(vec(@0.3, 3) | zeros_vector(3), " +
			"square(@0.7) * identity_matrix(3) + spd(@0.4, 3))",
		"laplace_marginal_neg_binomial_2_log_lpmf({7, 0, 2} | {3, 1, 2}, @2.5, rep_vector(@0.3, 3), 1, spd, (@0.4, 3))": "" +
			"laplace_marginal(counts, ({0, 2, 7}, @2.5, @0.3), 3, spd, (@0.4, 3))",
	}
	for expression, same := range cases {
		got, err := evaluateCase(t, functions, expression)
		want, _ := evaluateCase(t, functions, same)
		if err != nil || !floats.EqualApprox(got, want, tolerance) {
			t.Errorf("%s\ngot %v, %v\nwant %v", expression, got, err, want)
		}
	}
	compareRecorded(t, "laplace.txt", tolerance)
}

func TestJacobianFunctionsMatchDeclaredConstraints(t *testing.T) {
	const model = " model { target += sum(x .* linspaced_vector(size(x), 1, 2)); }"
	for declared, call := range map[string]string{
		"simplex[4]":                   "vector[4] x = simplex_jacobian(u)",
		"positive_ordered[3]":          "vector[3] x = positive_ordered_jacobian(u)",
		"vector<lower=-1, upper=3>[3]": "vector[3] x = lower_upper_bound_jacobian(u, -1, rep_vector(3, 3))",
	} {
		var results [2][4]float64
		for i, text := range []string{
			"parameters { " + declared + " x; }",
			"parameters { vector[3] u; } transformed parameters { " + call + "; }",
		} {
			bound, err := bindProgram(t, text+model, nil)
			if err != nil {
				t.Fatal(err)
			}
			if results[i][0], err = bound.NewDensity(t.Context(), true).Gradient([]float64{0.3, -1.2, 0.8}, results[i][1:]); err != nil {
				t.Fatal(err)
			}
		}
		if !floats.EqualApprox(results[0][:], results[1][:], 1e-13) {
			t.Errorf("%s gives %v, but %s gives %v", declared, results[0], call, results[1])
		}
	}
}

func TestLatentStatesFollowTheirPosterior(t *testing.T) {
	const states, steps, draws = 3, 4, 20000
	model, err := bindProgram(t, readContainerFile(t, "functions.stan")+`generated quantities {
		array[4] int path = hmm_latent_rng(2 * mat(0.3, 3, 4), moves(0.4, 3), softmax(vec(0.5, 3)));
		matrix[3, 4] p = hmm_hidden_state_prob(2 * mat(0.3, 3, 4), moves(0.4, 3), softmax(vec(0.5, 3)));
	}`, nil)
	if err != nil {
		t.Fatal(err)
	}
	writer, row := model.NewWriter(t.Context(), rand.New(rand.NewPCG(1, 2))), make([]float64, steps+states*steps)
	shares := make([]float64, states*steps)
	for range draws {
		if err := writer.Write(nil, row); err != nil {
			t.Fatal(err)
		}
		for step, state := range row[:steps] {
			shares[step*states+int(state)-1] += 1.0 / draws
		}
	}
	gap := floats.Distance(shares, row[steps:], math.Inf(1))
	if gap > 4*0.5/math.Sqrt(draws) { // four standard errors
		t.Errorf("shares %.3f, probabilities %.3f", shares, row[steps:])
	}
}

func TestContainerFunctionsExplainBadArguments(t *testing.T) {
	functions := readContainerFile(t, "functions.stan")
	for expression, want := range map[string]string{
		"head(vec(1, 3), 4)":                                  "head: the range 1:4 is outside 1:3",
		"tail(vec(1, 3), -1)":                                 "a length must be at least 0",
		"row(mat(1, 2, 2), 3)":                                "the index 3 is outside 1:2",
		"block(mat(1, 2, 2), 0, 1, 2, 2)":                     "outside 1:2",
		"append_row(mat(1, 2, 2), rvec(1, 3))":                "the numbers of columns must match, but are 2 and 3",
		"append_array({[1]}, {[1, 2]})":                       "sizes must match",
		"to_matrix(vec(1, 5), 2, 3)":                          "5 values do not fill a 2 × 3 matrix",
		"rep_matrix(0, 100000, 100000)":                       "past the limit",
		"tcrossprod(rep_matrix(0, 100000, 1))":                "past the limit",
		"hypergeometric_pFq([0.5]', [0.7]', -40)":             "cancel to rounding error",
		"choose(80, 40)":                                      "within the range of an int",
		"rep_vector(0, -1)":                                   "at least 0",
		"one_hot_vector(2, 3)":                                "outside 1:2",
		"linspaced_vector(2, 1, 0)":                           "the upper end must be at least",
		"mean(zeros_vector(0))":                               "must not be empty",
		"max(zeros_int_array(0))":                             "must not be empty",
		"sort_asc([@1, not_a_number()])":                      "must be a number",
		"quantile({1.0}, 1.5)":                                "between 0 and 1",
		"inverse(mat(@1, 2, 3))":                              "must be square",
		"cholesky_decompose(mat(@1, 2, 2))":                   "must be symmetric",
		"inverse_spd(-spd(@1, 2))":                            "positive definite",
		"singular_values(mat(@1, 2, 2) / 0)":                  "must be finite",
		"abs(eigenvalues(mat(@1, 2, 2) / 0))":                 "must be finite",
		"abs(cvec(1, 2) + cvec(1, 3))":                        "sizes must match",
		"gp_exp_quad_cov({1.0}, 1, @-1)":                      "the length scale must be positive",
		"csr_to_dense_matrix(1, 1, [1]', {2}, {1, 2})":        "the index 2 is outside 1:1",
		"hmm_marginal(mat(1, 2, 3), spd(@1, 2), [0.5, 0.5]')": "the sum of a simplex",
		"corr_matrix_constrain(vec(1, 2), 3)":                 "are 2 and 3",
		"lower_bound_unconstrain(@1, 2)":                      "within the bounds",
	} {
		if _, err := evaluateCase(t, functions, expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", expression, err, want)
		}
	}
}
