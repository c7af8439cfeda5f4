// GARCH(1, 1).
data {
  int T;
  vector[T] r;
}
parameters {
  real mu;
  real<lower=0> omega;
  real<lower=0, upper=1> alpha;
  real<lower=0, upper=1 - alpha> beta;
}
model {
  vector[T] sigma;
  sigma[1] = 1;
  for (t in 2 : T) 
    sigma[t] = sqrt(omega + alpha * square(r[t - 1] - mu) + beta * square(sigma[t - 1]));
  mu ~ normal(0, 1);
  omega ~ normal(0, 1);
  r ~ normal(mu, sigma);
}
