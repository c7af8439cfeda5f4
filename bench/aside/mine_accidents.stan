// Yearly accidents whose rate changes once, with the year of the change summed out.
data {
  int<lower=1> T;
  array[T] int<lower=0> accidents;
}
parameters {
  real<lower=0> early;
  real<lower=0> late;
}
transformed parameters {
  vector[T] lp;
  {
    vector[T + 1] before;
    vector[T + 1] after;
    before[1] = 0;
    after[1] = 0;
    for (t in 1 : T) {
      before[t + 1] = before[t] + poisson_lpmf(accidents[t] | early);
      after[t + 1] = after[t] + poisson_lpmf(accidents[t] | late);
    }
    lp = -log(T) + after[T + 1] + head(before, T) - head(after, T);
  }
}
model {
  early ~ exponential(0.5);
  late ~ exponential(0.5);
  target += log_sum_exp(lp);
}
generated quantities {
  int change = categorical_logit_rng(lp);
}
