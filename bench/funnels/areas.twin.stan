// The posterior of areas.stan, rewritten by hand.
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
  sum_to_zero_vector[N] z;
}
transformed parameters {
  vector[N] x = tau * z;
}
model {
  target += -0.5 * dot_self(z[left] - z[right]);
  mu ~ normal(0, 2);
  tau ~ normal(0, 1);
  y ~ poisson_log(mu + x);
}
