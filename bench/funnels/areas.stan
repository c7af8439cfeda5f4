// Counts on a map, with an intrinsic autoregression over neighbours.
data {
  int N;
  int E;
  array[E] int left;
  array[E] int right;
  array[N] int y;
}
parameters {
  real mu;
  real<lower=0> tau;
  sum_to_zero_vector[N] x;
}
model {
  target += -0.5 * dot_self(x[left] - x[right]) / square(tau) - (N - 1) * log(tau);
  mu ~ normal(0, 2);
  tau ~ normal(0, 1);
  y ~ poisson_log(mu + x);
}
