package library_test

import (
	"fmt"
	"testing"
)

// Each case is transformed data and a term of the log density, in the parameters p.
var containerBenchmarks = []struct{ name, data, term string }{
	{"kernel200", "array[200] real x = linspaced_array(200, 0, 50);", "log_determinant_spd(add_diag(gp_matern32_cov(x, 1 + p[1], 1 + p[2]), 1))"},
	{"markov3x1000", "matrix[3, 1000] y = noise(3, 1000);", "hmm_marginal(y * p[1], [softmax(p[1:3])', softmax(p[4:6])', softmax(p[7:9])'], softmax(p[2:4]))"},
	{"exponential3", "", "sum(matrix_exp(to_matrix(p, 3, 3)))"},
	{"inverse30", "matrix[30, 30] a = noise(30, 30);", "sum(inverse(add_diag(a, p[1])))"},
	{"eigen30", "matrix[30, 30] a = crossprod(noise(30, 30));", "sum(eigenvalues_sym(add_diag(a, p[1])))"},
	{"sort1000", "vector[1000] y = noise(1000, 1)[:, 1];", "sort_asc(sin(y * p[1]))[500]"},
	{"qr100000x20", "matrix[100000, 20] q = qr_thin_Q(noise(100000, 20));", "q[1, 1] * p[1]"},
}

func BenchmarkContainers(b *testing.B) {
	for _, tc := range containerBenchmarks {
		text := fmt.Sprintf(`functions { matrix noise(int m, int n) { return to_matrix(sin(square(linspaced_vector(m * n, 1, m * n))), m, n); } }
			transformed data { %s } parameters { vector[9] p; } model { target += %s; }`, tc.data, tc.term)
		x, gradient := []float64{0.5, 0.1, 0.2, -0.3, 0.4, 0.1, 0, 0.7, -0.2}, make([]float64, 9)
		prepare := func(b *testing.B) func(x, gradient []float64) (float64, error) {
			model, err := bindProgram(b, text, nil)
			if err != nil {
				b.Fatal(err)
			}
			return model.NewDensity(b.Context(), true).Gradient
		}
		b.Run(tc.name+"/prepare", func(b *testing.B) {
			for b.Loop() {
				prepare(b)
			}
		})
		b.Run(tc.name+"/gradient", func(b *testing.B) {
			evaluate := prepare(b)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := evaluate(x, gradient); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
