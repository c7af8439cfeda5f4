data {
  int N;
  vector[N] y;
}
parameters {
  real unused; // warning: not used in the model
  real flat; // warning: has no prior
  real sigma; // warning: needs "sigma" to be positive
  real<lower=0> rate;
  real<lower=0, upper=1> share;
  real raw;
}
transformed parameters {
  real mu = 2 * raw;
}
model {
  target += normal_lpdf(mu | 0, 1);
  sigma / 2 + 1 ~ normal(0, 1);
  target += normal_lpdf(to_vector(to_matrix(y) ^ 2) | 0, 1); // warning: matrix_power
  log(rate) ~ normal(0, 1); // warning: adds no Jacobian
  log(y) ~ normal(flat * share + N / 2, sigma); // warning: drops the remainder
}
---
parameters {
  real<lower=0> rate;
  real by_hand;
}
model {
  log(rate) ~ normal(0, 1);
  target += -log(rate) - square(by_hand);
}
