// Nothing here is reported.
---
functions {
  real depth(int n);
  real depth(int n) { return n == 0 ? 0 : 1 + depth(n - 1); }
  real twice(real x) { return 2 * x; }
  vector twice(vector x) { return 2 * x; }
  tuple(real, array[] int) split(data array[,] real x) { return (x[1, 1], {size(x), 2}); }
  real wide_lpdf(real y, real mu) { return normal_lupdf(y | mu, 10); }
  real wide_lcdf(real y, real mu) { return normal_lcdf(y | mu, 10); }
  real wide_rng(real mu) { return normal_rng(mu, 10); }
  void prior_lp(real x) { x ~ std_normal(); }
  real positive_jacobian(real x) { jacobian += x; return exp(x); }
  real part_lpdf(array[] real y, int first, int last, real mu) { return normal_lupdf(y | mu, 1); }
  real part_lpdf(array[] real y, int first, int last, vector mu) { return normal_lupdf(y | mu[first:last], 1); }
  vector slope(real t, vector y, real k) { return -k * y; }
  int first_positive(vector v) {
    int i = 1;
    while (1) {
      if (v[i] > 0) return i;
      if (i == size(v)) fatal_error("none in ", v);
      i += 1;
    }
  }
}
data {
  int<lower=0> N, K;
  array[N] real y;
  array[N] int<lower=1, upper=K> g;
  array[2] tuple(real<lower=0>, vector[K]) pairs;
  complex_matrix[2, 2] z;
}
transformed data {
  real a;
  array[2] int b;
  (a, b) = split(rep_array(1, 2, 2));
  complex w = 1 + 2i;
  tuple(complex, real) promoted = (1, 2);
  matrix[2, 2] m = [[1, 2], [3, 4.5]];
  m[1][2] = pairs[1].2[1];
  m[:, 1] .*= m[{2, 1}, 2];
  m *= m;
  complex_row_vector[2] r = [1, w] * z / z;
  for (x in m) a += x;
}
parameters {
  vector<offset=a, multiplier=2>[K] mu;
  real<lower=-1, upper=mu[1] + 3> rho;
  array[2] cholesky_factor_cov[3, 2] L;
  sum_to_zero_matrix[2, 3] effects;
  row_stochastic_matrix[2, 2] moves;
  real free;
}
transformed parameters {
  real<lower=0> sigma = positive_jacobian(free);
}
model {
  prior_lp(sum(effects) + L[1, 1, 1]);
  profile("likelihood") {
    target += reduce_sum(part_lupdf, y, 1, mu[g]);
  }
  {rho, free} ~ std_normal();
  mu[1] ~ wide(0) T[-3, 3];
  g ~ poisson(sigma) T[1, ];
  target += sum(ode_rk45(slope, twice(mu), 0, {1, 2}, rho)[2]);
}
generated quantities {
  real draw = wide_rng(twice(1)), other = depth(N %/% 2);
}
---
functions {
  # before Stan 2.10 // warning: `real[]` is now `array[] real`
  real bump_log(real y, real[] mu) { return normal_log(y, mu[1], 1); }
  real bump_ccdf_log(real y, real[] mu) { return normal_ccdf_log(y, mu[1], 1); }
  real log_jacobian(real x) { return x; }
}
data {
  int N;
  real<lower=0> offset[N], multiplier;
  vector[2] array[N, 2];
  real lower;
  int tuple[2];
}
transformed data {
  real complex[2];
  real jacobian;
  jacobian <- 0;
  jacobian += 1;
  complex[1]<-fabs(lower) + if_else(N<-1, 1, 2);
}
parameters {
  real<lower=lower> x;
}
model {
  if (multiplier) x ~ bump(offset) T[lower, ];
  increment_log_prob(multiply_log(2, x) + binomial_coefficient_log(4, 2) + log_jacobian(get_lp()));
  increment_log_prob(poisson_log(N, 2) + poisson_log_log(N, x) + normal_cdf(x, 0, 1) + sum(cov_exp_quad(offset, 1, 1)));
}
