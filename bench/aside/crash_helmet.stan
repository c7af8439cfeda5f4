// Acceleration over time: Hilbert space approximations of Gaussian processes for its mean and its log spread.
functions {
  vector sqrt_spectrum(real alpha, real rho, real L, int M) {
    return alpha * sqrt(sqrt(2 * pi()) * rho) * exp(-0.25 * (rho * pi() / 2 / L) ^ 2 * linspaced_vector(M, 1, M) .^ 2);
  }
  matrix basis(vector x, real L, int M) {
    return sin(diag_post_multiply(rep_matrix(pi() / (2 * L) * (x + L), M), linspaced_vector(M, 1, M))) / sqrt(L);
  }
}
data {
  int<lower=1> N;
  int<lower=1> M_f;
  int<lower=1> M_g;
  vector[N] x;
  vector[N] y;
}
transformed data {
  vector[N] xn = (x - mean(x)) / sd(x);
  vector[N] yn = (y - mean(y)) / sd(y);
  real L = 1.5 * max(abs(xn));
  matrix[N, M_f] PHI_f = basis(xn, L, M_f);
  matrix[N, M_g] PHI_g = basis(xn, L, M_g);
}
parameters {
  real intercept_g;
  vector[M_f] beta_f;
  vector[M_g] beta_g;
  real<lower=0> rho_f;
  real<lower=0> rho_g;
  real<lower=0> alpha_f;
  real<lower=0> alpha_g;
}
model {
  vector[N] f = PHI_f * (sqrt_spectrum(alpha_f, rho_f, L, M_f) .* beta_f);
  vector[N] g = intercept_g + PHI_g * (sqrt_spectrum(alpha_g, rho_g, L, M_g) .* beta_g);
  intercept_g ~ normal(0, 1);
  beta_f ~ std_normal();
  beta_g ~ std_normal();
  rho_f ~ inv_gamma(5, 3);
  rho_g ~ inv_gamma(5, 5);
  alpha_f ~ normal(0, 1);
  alpha_g ~ normal(0, 0.5);
  yn ~ normal(f, exp(g));
}
generated quantities {
  vector[N] fitted = mean(y) + sd(y) * PHI_f * (sqrt_spectrum(alpha_f, rho_f, L, M_f) .* beta_f);
}
