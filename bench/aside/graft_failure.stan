// Time to graft failure: a piecewise constant hazard, with a gamma frailty for each hospital.
data {
  int<lower=1> N;
  int<lower=1> H;
  int<lower=1> P;
  int<lower=2> J;
  vector[J + 1] breaks;
  vector<lower=0>[N] years;
  array[N] int<lower=0, upper=1> failed;
  array[N] int<lower=1, upper=H> hospital;
  matrix[N, P] X;
}
transformed data {
  matrix[N, J] at_risk;
  array[N] int last;
  for (i in 1 : N)
    for (j in 1 : J) {
      at_risk[i, j] = fmax(0, fmin(years[i], breaks[j + 1]) - breaks[j]);
      if (years[i] > breaks[j])
        last[i] = j;
    }
}
parameters {
  vector<lower=0>[J] lambda;
  vector[P] beta;
  real<lower=0> kappa;
  vector<lower=0>[H] frailty;
}
model {
  vector[N] lp = X * beta;
  vector[N] cumulative = at_risk * lambda;
  lambda ~ gamma(0.5, 1);
  beta ~ normal(0, 2);
  kappa ~ gamma(2, 0.3);
  frailty ~ gamma(kappa, kappa);
  for (i in 1 : N) {
    if (failed[i] == 1)
      target += log(lambda[last[i]]) + log(frailty[hospital[i]]) + lp[i];
    target += -cumulative[i] * frailty[hospital[i]] * exp(lp[i]);
  }
}
generated quantities {
  vector[P] hazard_ratio = exp(beta);
  real frailty_variance = inv(kappa);
}
