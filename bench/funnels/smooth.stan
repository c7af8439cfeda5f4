// A second-order random walk.
data {
  int T;
  vector[T] y;
}
parameters {
  real<lower=0> tau;
  real<lower=0> sigma;
  vector[T] x;
}
model {
  x[1 : 2] ~ normal(0, 2);
  for (t in 3 : T)
    x[t] ~ normal(2 * x[t - 1] - x[t - 2], tau);
  tau ~ normal(0, 0.1);
  sigma ~ normal(0, 1);
  y ~ normal(x, sigma);
}
