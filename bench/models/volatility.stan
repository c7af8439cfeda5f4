// Stochastic volatility: one latent state for each day.
data {
  int T;
  vector[T] y;
}
parameters {
  real mu;
  real<lower=-1, upper=1> phi;
  real<lower=0> sigma;
  vector[T] shock;
}
model {
  vector[T] h = sigma * shock;
  h[1] = mu + h[1] / sqrt(1 - square(phi));
  for (t in 2 : T) 
    h[t] += mu + phi * (h[t - 1] - mu);
  mu ~ normal(0, 2);
  phi ~ normal(0.8, 0.3);
  sigma ~ normal(0, 1);
  shock ~ std_normal();
  y ~ normal(0, exp(h / 2));
}
