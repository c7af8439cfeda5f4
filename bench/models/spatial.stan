// Disease mapping with an intrinsic autoregression over neighbours.
data {
  int N;
  int E;
  array[E] int left;
  array[E] int right;
  vector[N] expected;
  array[N] int y;
}
parameters {
  real level;
  real<lower=0> scale;
  sum_to_zero_vector[N] field;
}
model {
  level ~ normal(0, 1);
  scale ~ normal(0, 1);
  target += -0.5 * dot_self(field[left] - field[right]);
  y ~ poisson_log(log(expected) + level + scale * field);
}
