// Repeated pain ratings in a trial: a cumulative probit with an intercept for each patient.
data {
  int<lower=1> N;
  int<lower=1> P;
  int<lower=3> K;
  array[N] int<lower=1, upper=P> patient;
  vector[N] week;
  vector[N] treated;
  array[N] int<lower=1, upper=K> rating;
}
parameters {
  ordered[K - 1] cut;
  real b_week;
  real b_treated;
  real b_both;
  real<lower=0> tau;
  vector[P] z;
}
model {
  cut ~ normal(0, 3);
  b_week ~ normal(0, 1);
  b_treated ~ normal(0, 1);
  b_both ~ normal(0, 1);
  tau ~ exponential(1);
  z ~ std_normal();
  for (n in 1 : N) {
    real eta = b_week * week[n] + b_treated * treated[n] + b_both * week[n] * treated[n] + tau * z[patient[n]];
    vector[K] p;
    p[1] = Phi(cut[1] - eta);
    for (k in 2 : (K - 1))
      p[k] = Phi(cut[k] - eta) - Phi(cut[k - 1] - eta);
    p[K] = 1 - Phi(cut[K - 1] - eta);
    rating[n] ~ categorical(p);
  }
}
