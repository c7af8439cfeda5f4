// The posterior of autoregression.stan, rewritten by hand.
data {
  int T;
  array[T] int y;
}
parameters {
  real mu;
  real<lower=0, upper=1> phi;
  real<lower=0> sigma;
  vector[T] z;
}
transformed parameters {
  vector[T] h = sigma * z;
  h[1] /= sqrt(1 - phi ^ 2);
  for (t in 2 : T)
    h[t] += phi * h[t - 1];
}
model {
  mu ~ normal(0, 2);
  phi ~ beta(4, 3);
  sigma ~ normal(0, 0.5);
  z ~ std_normal();
  y ~ poisson_log(mu + h);
}
