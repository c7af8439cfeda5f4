// Weights of animals on two diets: a Gompertz curve for each, with correlated parameters.
data {
  int<lower=1> N;
  int<lower=1> A;
  array[N] int<lower=1, upper=A> animal;
  array[A] int<lower=0, upper=1> diet;
  vector[N] week;
  vector<lower=0>[N] weight;
}
parameters {
  vector[3] mu;
  vector[3] b_diet;
  vector<lower=0>[3] tau;
  cholesky_factor_corr[3] L;
  array[A] vector[3] theta; // logs of the adult weight, the rate and the age at inflection
  real<lower=0> sigma;
}
model {
  array[A] vector[3] expected;
  for (a in 1 : A)
    expected[a] = mu + diet[a] * b_diet;
  mu ~ normal([1, -1.2, 1.6], 0.5);
  b_diet ~ normal(0, 0.3);
  tau ~ normal(0, 0.3);
  L ~ lkj_corr_cholesky(2);
  theta ~ multi_normal_cholesky(expected, diag_pre_multiply(tau, L));
  sigma ~ normal(0, 0.2);
  for (n in 1 : N) {
    vector[3] p = exp(theta[animal[n]]);
    weight[n] ~ normal(p[1] * exp(-exp(-p[2] * (week[n] - p[3]))), sigma);
  }
}
