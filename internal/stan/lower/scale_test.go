package lower_test

import (
	"fmt"
	"testing"
)

// BenchmarkScale shows how preparation and the gradient grow with the data, for
// a loop that no algebra can shorten.
func BenchmarkScale(b *testing.B) {
	for _, rows := range []int{1e3, 1e4, 1e5, 1e6} {
		program := fmt.Sprintf(`transformed data {
  int N = %d; array[N] int g = discrete_range_rng(rep_array(1, N), 50);
  array[N] real x = normal_rng(zeros_vector(N), 1); array[N] int y = bernoulli_logit_rng(x);
}
parameters { vector[50] a; real b; real<lower=0> tau; }
model { a ~ normal(0, tau); for (n in 1:N) y[n] ~ bernoulli_logit(a[g[n]] + b * x[n]); }`, rows)
		b.Run(fmt.Sprint("prepare/", rows), func(b *testing.B) {
			for b.Loop() {
				bind(b, program, "", 0).NewDensity(b.Context(), true)
			}
		})
		b.Run(fmt.Sprint("gradient/", rows), func(b *testing.B) {
			d := bind(b, program, "", 0).NewDensity(b.Context(), true)
			x, gradient := make([]float64, d.Dim()), make([]float64, d.Dim())
			b.ReportAllocs()
			for b.Loop() {
				if _, err := d.Gradient(x, gradient); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
