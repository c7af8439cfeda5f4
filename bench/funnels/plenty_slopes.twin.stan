// The posterior of plenty_slopes.stan, rewritten by hand.
data {
  int N;
  int J;
  array[N] int g;
  vector[N] x;
  vector[N] y;
}
parameters {
  vector[2] mu;
  vector<lower=0>[2] tau;
  cholesky_factor_corr[2] L;
  real<lower=0> sigma;
  array[J] vector[2] b;
}
transformed parameters {
  matrix[2, J] z;
  for (j in 1 : J)
    z[ : , j] = mdivide_left_tri_low(diag_pre_multiply(tau, L), b[j] - mu);
}
model {
  mu ~ normal(0, 3);
  tau ~ normal(0, 2);
  L ~ lkj_corr_cholesky(2);
  sigma ~ normal(0, 2);
  b ~ multi_normal_cholesky(mu, diag_pre_multiply(tau, L));
  for (n in 1 : N)
    y[n] ~ normal(b[g[n], 1] + b[g[n], 2] * x[n], sigma);
}
