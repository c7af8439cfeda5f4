// Lognormal delays known only to the day, and seen only if they ended before the data was drawn.
functions {
  real delay_lpmf(int days, real mu, real sigma, real window) {
    real within_day = lognormal_lcdf(days + 1 | mu, sigma);
    if (days > 0)
      within_day = log_diff_exp(within_day, lognormal_lcdf(days | mu, sigma));
    return within_day - lognormal_lcdf(window | mu, sigma);
  }
}
data {
  int<lower=1> N;
  int<lower=1> R;
  array[N] int<lower=0> days;
  vector<lower=1>[N] window;
  vector[N] age;
  array[N] int<lower=1, upper=R> region;
}
transformed data {
  vector[N] age_std = (age - mean(age)) / sd(age);
}
parameters {
  vector[R] log_median;
  real b_age;
  real<lower=0> sigma;
}
model {
  log_median ~ normal(1.5, 0.7);
  b_age ~ normal(0, 0.5);
  sigma ~ normal(0.5, 0.5);
  for (i in 1 : N)
    days[i] ~ delay(log_median[region[i]] + b_age * age_std[i], sigma, window[i]);
}
generated quantities {
  vector[R] mean_delay = exp(log_median + square(sigma) / 2);
  vector[N] log_lik;
  for (i in 1 : N)
    log_lik[i] = delay_lpmf(days[i] | log_median[region[i]] + b_age * age_std[i], sigma, window[i]);
}
