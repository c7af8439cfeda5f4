// A plain regression of y on x, which takes the confounding for an effect.
data {
  int<lower=1> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real effect;
  real y_intercept;
  real<lower=0> y_sd;
}
model {
  effect ~ normal(0, 2);
  y_intercept ~ normal(0, 5);
  y_sd ~ exponential(1);
  y ~ normal(y_intercept + effect * x, y_sd);
}
