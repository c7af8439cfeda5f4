// Confirmatory factor analysis of nine tests, with the factor scores integrated out.
data {
  int<lower=1> N;
  int<lower=1> P;
  int<lower=1> D;
  array[P] int<lower=1, upper=D> factor_of;
  array[N] vector[P] y;
}
parameters {
  vector[P] nu;
  vector<lower=0>[P] loading;
  vector<lower=0>[P] psi;
  corr_matrix[D] Omega;
}
transformed parameters {
  matrix[P, D] Lambda = rep_matrix(0, P, D);
  for (p in 1 : P)
    Lambda[p, factor_of[p]] = loading[p];
}
model {
  matrix[P, P] Sigma = quad_form_sym(Omega, Lambda') + diag_matrix(square(psi));
  nu ~ normal(0, 10);
  loading ~ normal(0, 2);
  psi ~ student_t(3, 0, 1);
  Omega ~ lkj_corr(2);
  y ~ multi_normal(nu, Sigma);
}
generated quantities {
  vector[P] communality = square(loading) ./ (square(loading) + square(psi));
}
