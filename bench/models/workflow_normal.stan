// A normal regression with pointwise log likelihoods and predictive draws.
data {
  int N;
  int P;
  matrix[N, P] X;
  vector[N] y;
}
parameters {
  vector[P] beta;
  real<lower=0> sigma;
}
model {
  beta ~ normal(0, 5);
  sigma ~ cauchy(0, 2.5);
  y ~ normal(X * beta, sigma);
}
generated quantities {
  vector[N] log_lik;
  vector[N] y_rep;
  for (n in 1 : N) {
    log_lik[n] = normal_lpdf(y[n] | X[n] * beta, sigma);
    y_rep[n] = normal_rng(X[n] * beta, sigma);
  }
}
