// Varying intercepts and slopes, correlated and not centred.
data {
  int N;
  int J;
  array[N] int g;
  vector[N] x;
  vector[N] y;
}
parameters {
  vector[2] beta;
  vector<lower=0>[2] tau;
  cholesky_factor_corr[2] L;
  matrix[2, J] z;
  real<lower=0> sigma;
}
model {
  matrix[J, 2] u = (diag_pre_multiply(tau, L) * z)';
  vector[N] mu;
  for (n in 1 : N) 
    mu[n] = beta[1] + u[g[n], 1] + (beta[2] + u[g[n], 2]) * x[n];
  beta ~ normal(0, 5);
  tau ~ normal(0, 2);
  L ~ lkj_corr_cholesky(2);
  sigma ~ exponential(1);
  to_vector(z) ~ std_normal();
  y ~ normal(mu, sigma);
}
