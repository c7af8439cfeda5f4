// A regression whose errors may have heavy tails.
functions {
  // Makes one data set from known values.
  vector outcomes_rng(matrix X, vector beta, real nu, real sigma) {
    vector[rows(X)] y;
    for (n in 1:rows(X)) {
      y[n] = student_t_rng(nu, X[n] * beta, sigma);
    }
    return y;
  }
}
data {
  int<lower=1> N;
  int<lower=1> K;
  matrix[N, K] X;
  vector[N] y;
}
parameters {
  vector[K] beta;
  real<lower=0> sigma;
  real<lower=1> nu; // small means heavy tails; above 30 is close to normal
}
model {
  beta ~ normal(0, 5);
  sigma ~ exponential(0.2);
  nu ~ gamma(2, 0.1);
  y ~ student_t(nu, X * beta, sigma);
}
generated quantities {
  vector[N] log_lik; // for cross-validation
  vector[N] y_rep;   // for predictive checks
  for (n in 1:N) {
    log_lik[n] = student_t_lpdf(y[n] | nu, X[n] * beta, sigma);
    y_rep[n] = student_t_rng(nu, X[n] * beta, sigma);
  }
}
