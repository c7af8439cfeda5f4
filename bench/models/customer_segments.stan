// A mixture of Poisson regressions whose weights depend on a covariate.
data {
  int<lower=1> N;
  int<lower=2> K;
  vector[N] discount;
  vector[N] tenure;
  array[N] int<lower=0> orders;
  vector[K + 1] band; // each segment's rate lies between two of these
}
parameters {
  vector<lower=log(band[1 : K]), upper=log(band[2 : ])>[K] log_rate;
  vector[K] response;
  vector[K - 1] share;
  vector[K - 1] share_slope;
}
model {
  response ~ normal(0, 0.3);
  share ~ normal(0, 1);
  share_slope ~ normal(0, 1);
  for (n in 1 : N) {
    vector[K] lp = log_softmax(append_row(0, share + share_slope * tenure[n]));
    for (k in 1 : K)
      lp[k] += poisson_log_lpmf(orders[n] | log_rate[k] + response[k] * discount[n]);
    target += log_sum_exp(lp);
  }
}
