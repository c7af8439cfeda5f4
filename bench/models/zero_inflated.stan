// Zero-inflated counts with a varying intercept.
data {
  int N;
  int J;
  array[N] int site;
  vector[N] x;
  array[N] int y;
}
parameters {
  real<lower=0, upper=1> absent;
  real a;
  real b;
  real<lower=0> tau;
  vector[J] z;
}
model {
  a ~ normal(0, 2);
  b ~ normal(0, 1);
  tau ~ normal(0, 1);
  z ~ std_normal();
  for (n in 1 : N) {
    real count = poisson_log_lpmf(y[n] | a + b * x[n] + tau * z[site[n]]);
    target += y[n] == 0 ? log_mix(absent, 0, count) : log1m(absent) + count;
  }
}
