// A random walk that is small beside the noise.
data {
  int T;
  vector[T] y;
}
parameters {
  real<lower=0> drift;
  real<lower=0> sigma;
  vector[T] level;
}
model {
  drift ~ normal(0, 0.5);
  sigma ~ normal(0, 2);
  level[1] ~ normal(0, 2);
  level[2 : T] - level[1 : T - 1] ~ normal(0, drift);
  y ~ normal(level, sigma);
}
