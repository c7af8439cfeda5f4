// A latent Gaussian process.
data {
  int N;
  array[N] real x;
  array[N] int y;
}
parameters {
  real a;
  real<lower=0> alpha;
  real<lower=0> rho;
  vector[N] f;
}
model {
  a ~ normal(0, 2);
  alpha ~ normal(0, 1);
  rho ~ lognormal(0.7, 0.4);
  f ~ multi_normal(zeros_vector(N), add_diag(gp_exp_quad_cov(x, alpha, rho), 1e-4 * alpha ^ 2));
  y ~ poisson_log(a + f);
}
