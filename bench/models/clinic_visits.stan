// Yearly visits of many patients, sorted by clinic, with an intercept for each clinic.
data {
  int<lower=1> N;
  int<lower=1> J;
  int<lower=1> K;
  array[J] int<lower=1> patients;
  matrix[N, K] X;
  array[N] int<lower=0> visits;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] clinic;
  vector[K] beta;
}
model {
  int pos = 1;
  mu ~ normal(0, 2);
  tau ~ normal(0, 1);
  clinic ~ normal(mu, tau);
  beta ~ normal(0, 1);
  for (j in 1 : J) {
    segment(visits, pos, patients[j]) ~ poisson_log_glm(block(X, pos, 1, patients[j], K), clinic[j], beta);
    pos += patients[j];
  }
}
generated quantities {
  vector[J] rate_ratio = exp(clinic - mu);
}
