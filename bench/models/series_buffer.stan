// A count regression whose normalising series is kept in a buffer and cut where it converges.
functions {
  real log_normaliser(real log_rate, real nu) {
    int most = 10000;
    vector[most] terms;
    int k = 2;
    terms[1] = 0;
    terms[2] = log_rate;
    while (k < most && (terms[k] >= terms[k - 1] || terms[k] > -20)) {
      k += 1;
      terms[k] = (k - 1) * log_rate - nu * lgamma(k);
    }
    return log_sum_exp(terms[1 : k]);
  }
}
data {
  int N;
  vector[N] x;
  array[N] int y;
}
parameters {
  real a;
  real b;
  real<lower=0> nu;
}
model {
  a ~ normal(0, 1);
  b ~ normal(0, 1);
  nu ~ lognormal(0, 0.5);
  for (n in 1 : N) {
    real log_rate = nu * (a + b * x[n]);
    target += y[n] * log_rate - nu * lgamma(y[n] + 1) - log_normaliser(log_rate, nu);
  }
}
