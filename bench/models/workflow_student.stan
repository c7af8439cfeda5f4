// A Student-t regression with pointwise log likelihoods and predictive draws.
data {
  int N;
  int P;
  matrix[N, P] X;
  vector[N] y;
}
parameters {
  real<lower=0> first;
  vector[P - 1] others;
  real<lower=0> sigma;
  real<lower=0> nu;
}
transformed parameters {
  vector[P] beta = append_row(first, others);
}
model {
  beta ~ normal(0, 5);
  sigma ~ cauchy(0, 2.5);
  nu ~ cauchy(7, 5);
  y ~ student_t(nu, X * beta, sigma);
}
generated quantities {
  vector[N] log_lik;
  vector[N] y_rep;
  for (n in 1 : N) {
    log_lik[n] = student_t_lpdf(y[n] | nu, X[n] * beta, sigma);
    y_rep[n] = student_t_rng(nu, X[n] * beta, sigma);
  }
}
