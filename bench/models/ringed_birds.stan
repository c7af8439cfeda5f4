// Capture and recapture: survival varies by year and body mass, and detection by sex and effort.
functions {
  int first_seen(array[] int history) {
    for (t in 1 : size(history))
      if (history[t])
        return t;
    return 0;
  }
  int last_seen(array[] int history) {
    return size(history) + 1 - first_seen(reverse(history));
  }
}
data {
  int<lower=1> M;
  int<lower=2> T;
  array[M, T] int<lower=0, upper=1> seen;
  array[M] int<lower=1, upper=2> sex;
  vector[M] mass;
  vector[T] effort;
}
transformed data {
  array[M] int first;
  array[M] int last;
  for (i in 1 : M) {
    first[i] = first_seen(seen[i]);
    last[i] = last_seen(seen[i]);
  }
}
parameters {
  real survival;
  real b_mass;
  real<lower=0> sd_year;
  vector[T - 1] year_raw;
  vector[2] detection;
  real b_effort;
}
transformed parameters {
  vector[T - 1] year = survival + sd_year * year_raw;
}
model {
  matrix[2, T] p;
  for (s in 1 : 2)
    p[s] = inv_logit(detection[s] + b_effort * effort');
  survival ~ normal(0, 1.5);
  b_mass ~ normal(0, 1);
  sd_year ~ normal(0, 0.5);
  year_raw ~ std_normal();
  detection ~ normal(0, 1.5);
  b_effort ~ normal(0, 1);
  for (i in 1 : M) {
    vector[T - 1] phi = inv_logit(year + b_mass * mass[i]);
    real never_again = 1;
    for (t in (first[i] + 1) : last[i]) {
      target += log(phi[t - 1]);
      seen[i, t] ~ bernoulli(p[sex[i], t]);
    }
    for (back in 1 : (T - last[i])) {
      int t = T - back;
      never_again = 1 - phi[t] + phi[t] * (1 - p[sex[i], t + 1]) * never_again;
    }
    target += log(never_again);
  }
}
