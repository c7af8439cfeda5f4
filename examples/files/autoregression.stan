// Each value of a series depends on the P values before it.
data {
  int<lower=1> P;
  int<lower=P + 1> T;
  vector[T] series;
}
transformed data {
  // The first P values have no full past, so they serve as predictors only.
  int N = T - P;
  vector[N] y = series[(P + 1):T];
  matrix[N, P] lagged;
  for (n in 1:N) {
    for (p in 1:P) {
      lagged[n, p] = series[n + P - p];
    }
  }
}
parameters {
  real alpha;
  vector[P] phi;
  real<lower=0> sigma;
}
model {
  alpha ~ normal(0, 2);
  phi ~ normal(0, 1);
  sigma ~ exponential(1);
  y ~ normal(alpha + lagged * phi, sigma);
}
generated quantities {
  vector[N] log_lik;
  for (n in 1:N) {
    log_lik[n] = normal_lpdf(y[n] | alpha + lagged[n] * phi, sigma);
  }
  // The next twelve values, each built on the simulated ones before it.
  vector[12] forecast;
  {
    vector[P + 12] path;
    path[1:P] = series[(T - P + 1):T];
    for (t in (P + 1):(P + 12)) {
      real expected = alpha;
      for (p in 1:P) {
        expected += phi[p] * path[t - p];
      }
      path[t] = normal_rng(expected, sigma);
    }
    forecast = path[(P + 1):(P + 12)];
  }
}
