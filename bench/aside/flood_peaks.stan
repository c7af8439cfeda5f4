// Yearly peak flows at river gauges: generalised extreme values with a common shape and trend.
functions {
  real gev_lpdf(real y, real mu, real sigma, real xi) {
    real z = (y - mu) / sigma;
    if (abs(xi) < 1e-8)
      return -log(sigma) - z - exp(-z);
    if (1 + xi * z <= 0)
      return negative_infinity();
    return -log(sigma) - (1 + 1 / xi) * log1p(xi * z) - pow(1 + xi * z, -1 / xi);
  }
}
data {
  int<lower=1> N;
  int<lower=1> G;
  array[N] int<lower=1, upper=G> gauge;
  vector[N] decade;
  vector<lower=0>[N] peak;
}
parameters {
  vector[G] log_location;
  vector[G] log_spread;
  real<lower=0, upper=0.5> xi;
  real trend;
  real m_location;
  real<lower=0> s_location;
  real m_spread;
}
model {
  xi ~ normal(0.1, 0.2);
  trend ~ normal(0, 0.05);
  m_location ~ normal(0, 2);
  s_location ~ normal(0, 1);
  m_spread ~ normal(-1, 1);
  log_location ~ normal(m_location, s_location);
  log_spread ~ normal(log_location + m_spread, 0.25);
  for (i in 1 : N)
    peak[i] ~ gev(exp(log_location[gauge[i]] + trend * decade[i]), exp(log_spread[gauge[i]]), xi);
}
generated quantities {
  vector[G] century_flood = exp(log_location) + exp(log_spread) / xi * (pow(-log(0.99), -xi) - 1);
}
