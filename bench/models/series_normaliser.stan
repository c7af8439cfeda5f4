// Conway-Maxwell-Poisson counts: a while loop that depends on the parameters.
functions {
  real log_normaliser(real log_rate, real nu) {
    real total = 0;
    real term = 0;
    int k = 0;
    while (k < 500 && (k < 5 || term > total - 25)) {
      k += 1;
      term += log_rate - nu * log(k);
      total = log_sum_exp(total, term);
    }
    return total;
  }
}
data {
  int N;
  int J;
  array[N] int g;
  array[N] int y;
}
parameters {
  vector[J] log_mean;
  real<lower=0> nu;
}
model {
  vector[J] log_z;
  for (j in 1 : J) 
    log_z[j] = log_normaliser(nu * log_mean[j], nu);
  log_mean ~ normal(1, 1);
  nu ~ lognormal(0, 0.5);
  for (n in 1 : N) 
    target += nu * (y[n] * log_mean[g[n]] - lgamma(y[n] + 1)) - log_z[g[n]];
}
