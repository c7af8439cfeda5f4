// A regression that assumes normal errors.
data {
  int<lower=1> N;
  int<lower=1> K;
  matrix[N, K] X;
  vector[N] y;
}
parameters {
  vector[K] beta;
  real<lower=0> sigma;
}
model {
  beta ~ normal(0, 5);
  sigma ~ exponential(0.2);
  y ~ normal(X * beta, sigma);
}
generated quantities {
  vector[N] log_lik; // for cross-validation
  vector[N] y_rep;   // for predictive checks
  for (n in 1:N) {
    log_lik[n] = normal_lpdf(y[n] | X[n] * beta, sigma);
    y_rep[n] = normal_rng(X[n] * beta, sigma);
  }
}
