// The posterior of smooth.stan, rewritten by hand.
data {
  int T;
  vector[T] y;
}
parameters {
  real<lower=0> tau;
  real<lower=0> sigma;
  vector[T] z;
}
transformed parameters {
  vector[T] x = z;
  for (t in 3 : T)
    x[t] = 2 * x[t - 1] - x[t - 2] + tau * z[t];
}
model {
  z[1 : 2] ~ normal(0, 2);
  z[3 : T] ~ std_normal();
  tau ~ normal(0, 0.1);
  sigma ~ normal(0, 1);
  y ~ normal(x, sigma);
}
