// The posterior of slopes.stan, rewritten by hand.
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
  matrix[2, J] z;
}
transformed parameters {
  matrix[J, 2] b = (rep_matrix(mu, J) + diag_pre_multiply(tau, L) * z)';
}
model {
  mu ~ normal(0, 3);
  tau ~ normal(0, 1);
  L ~ lkj_corr_cholesky(2);
  sigma ~ normal(0, 2);
  to_vector(z) ~ std_normal();
  for (n in 1 : N)
    y[n] ~ normal(b[g[n], 1] + b[g[n], 2] * x[n], sigma);
}
