// Daily deaths as a penalised B-spline of temperature, with weekday effects.
functions {
  vector b_spline(vector x, vector knots, int i, int order) {
    vector[rows(x)] b;
    if (order == 1) {
      for (n in 1 : rows(x))
        b[n] = knots[i] <= x[n] && x[n] < knots[i + 1];
      return b;
    }
    return (x - knots[i]) / (knots[i + order - 1] - knots[i]) .* b_spline(x, knots, i, order - 1)
           + (knots[i + order] - x) / (knots[i + order] - knots[i + 1]) .* b_spline(x, knots, i + 1, order - 1);
  }
}
data {
  int<lower=1> N;
  int<lower=4> M;
  vector[N] temperature;
  array[N] int<lower=1, upper=7> weekday;
  array[N] int<lower=0> deaths;
}
transformed data {
  real width = (max(temperature) - min(temperature)) / (M - 3);
  vector[M + 4] knots = linspaced_vector(M + 4, min(temperature) - 3 * width, max(temperature) + 3 * width);
  matrix[N, M] B;
  for (m in 1 : M)
    B[ : , m] = b_spline(temperature, knots, m, 4);
}
parameters {
  vector[M] a;
  real<lower=0> tau;
  sum_to_zero_vector[7] day_effect;
  real<lower=0> inv_sqrt_phi;
}
transformed parameters {
  real phi = inv_square(inv_sqrt_phi);
}
model {
  a[1] ~ normal(3, 2);
  a[2 : M] ~ normal(a[1 : (M - 1)], tau);
  tau ~ normal(0, 0.5);
  day_effect ~ normal(0, 0.2);
  inv_sqrt_phi ~ normal(0, 1);
  deaths ~ neg_binomial_2_log(B * a + day_effect[weekday], phi);
}
generated quantities {
  array[N] int deaths_rep = neg_binomial_2_log_rng(B * a + day_effect[weekday], phi);
}
