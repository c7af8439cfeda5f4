// The posterior of process.stan, rewritten by hand.
data {
  int N;
  array[N] real x;
  array[N] int y;
}
parameters {
  real a;
  real<lower=0> alpha;
  real<lower=0> rho;
  vector[N] z;
}
transformed parameters {
  vector[N] f = cholesky_decompose(add_diag(gp_exp_quad_cov(x, alpha, rho), 1e-4 * alpha ^ 2)) * z;
}
model {
  a ~ normal(0, 2);
  alpha ~ normal(0, 1);
  rho ~ lognormal(0.7, 0.4);
  z ~ std_normal();
  y ~ poisson_log(a + f);
}
