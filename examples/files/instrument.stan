// The effect of x on y when something unseen moves both. The instrument z
// moves x, and reaches y in no other way.
data {
  int<lower=1> N;
  vector[N] z;
  vector[N] x;
  vector[N] y;
}
parameters {
  real effect;
  real strength;
  real x_intercept;
  real y_intercept;
  real<lower=0> x_sd;
  real<lower=0> y_sd;
  real<lower=-1, upper=1> rho; // correlation of the two errors: the confounding
}
model {
  vector[N] x_error = x - x_intercept - strength * z;
  effect ~ normal(0, 2);
  strength ~ normal(0, 2);
  x_intercept ~ normal(0, 5);
  y_intercept ~ normal(0, 5);
  x_sd ~ exponential(1);
  y_sd ~ exponential(1);
  rho ~ uniform(-1, 1);
  // A bivariate normal, written as x and then y given x.
  x ~ normal(x_intercept + strength * z, x_sd);
  y ~ normal(y_intercept + effect * x + rho * y_sd / x_sd * x_error,
             y_sd * sqrt(1 - square(rho)));
}
