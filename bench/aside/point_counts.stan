// Repeated bird counts: an N-mixture, with each site's abundance summed out.
data {
  int<lower=1> R;
  int<lower=1> T;
  int<lower=1> K;
  array[R, T] int<lower=0> y;
  vector[R] forest;
  matrix[R, T] wind;
}
transformed data {
  array[R] int max_y;
  for (i in 1 : R)
    max_y[i] = max(y[i]);
}
parameters {
  real alpha0;
  real alpha1;
  real beta0;
  real beta1;
}
transformed parameters {
  vector[R] log_lambda = alpha0 + alpha1 * forest;
}
model {
  matrix[R, T] logit_p = beta0 + beta1 * wind;
  alpha0 ~ normal(0, 2);
  alpha1 ~ normal(0, 2);
  beta0 ~ normal(0, 1.5);
  beta1 ~ normal(0, 1.5);
  for (i in 1 : R) {
    vector[K - max_y[i] + 1] lp;
    for (j in 1 : (K - max_y[i] + 1))
      lp[j] = poisson_log_lpmf(max_y[i] + j - 1 | log_lambda[i])
              + binomial_logit_lpmf(y[i] | max_y[i] + j - 1, logit_p[i]);
    target += log_sum_exp(lp);
  }
}
generated quantities {
  int total = sum(poisson_log_rng(log_lambda));
}
