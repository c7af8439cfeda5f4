// More predictors than rows, under a regularised horseshoe prior.
data {
  int<lower=1> N;
  int<lower=1> P;
  matrix[N, P] X;
  vector[N] y;
  real<lower=0> expected_signals;
}
transformed data {
  matrix[N, P] Z;
  for (p in 1 : P)
    Z[ : , p] = (X[ : , p] - mean(X[ : , p])) / sd(X[ : , p]);
  real tau0 = expected_signals / (P - expected_signals) / sqrt(N);
}
parameters {
  real intercept;
  real<lower=0> sigma;
  vector[P] z;
  vector<lower=0>[P] lambda;
  real<lower=0> tau;
  real<lower=0> slab;
}
transformed parameters {
  vector[P] beta;
  {
    vector[P] shrunk = slab * square(lambda) ./ (slab + square(tau * lambda));
    beta = tau * sqrt(shrunk) .* z;
  }
}
model {
  intercept ~ normal(0, 5);
  sigma ~ lognormal(0, 0.5);
  z ~ std_normal();
  lambda ~ student_t(3, 0, 1);
  tau ~ student_t(3, 0, tau0 * sigma);
  slab ~ inv_gamma(4, 4);
  y ~ normal(intercept + Z * beta, sigma);
}
