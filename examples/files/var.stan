// K series, each depending on the last value of them all.
data {
  int<lower=1> K;
  int<lower=2> T;
  array[T] vector[K] y;
}
parameters {
  vector[K] alpha;
  matrix[K, K] A; // A[i, j] is the pull of series j on the next value of series i
  vector<lower=0>[K] sigma;
  cholesky_factor_corr[K] L;
}
model {
  array[T - 1] vector[K] expected;
  for (t in 1:(T - 1)) {
    expected[t] = alpha + A * y[t];
  }
  alpha ~ normal(0, 2);
  to_vector(A) ~ normal(0, 0.5);
  sigma ~ exponential(1);
  L ~ lkj_corr_cholesky(2);
  y[2:T] ~ multi_normal_cholesky(expected, diag_pre_multiply(sigma, L));
}
generated quantities {
  vector[T - 1] log_lik;
  for (t in 2:T) {
    log_lik[t - 1] = multi_normal_cholesky_lpdf(y[t] | alpha + A * y[t - 1], diag_pre_multiply(sigma, L));
  }
  matrix[K, K] Omega = multiply_lower_tri_self_transpose(L);
  // How a unit shock to the first series spreads over the next eight steps.
  array[8] vector[K] response;
  response[1] = A[:, 1];
  for (h in 2:8) {
    response[h] = A * response[h - 1];
  }
}
