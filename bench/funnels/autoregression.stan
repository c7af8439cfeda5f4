// Counts about a latent autoregression.
data {
  int T;
  array[T] int y;
}
parameters {
  real mu;
  real<lower=0, upper=1> phi;
  real<lower=0> sigma;
  vector[T] h;
}
model {
  mu ~ normal(0, 2);
  phi ~ beta(4, 3);
  sigma ~ normal(0, 0.5);
  h[1] ~ normal(0, sigma / sqrt(1 - phi ^ 2));
  for (t in 2 : T)
    h[t] ~ normal(phi * h[t - 1], sigma);
  y ~ poisson_log(mu + h);
}
