// Lognormal rates of rare events.
data {
  int J;
  array[J] int y;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector<lower=0>[J] rate;
}
model {
  mu ~ normal(0, 2);
  tau ~ normal(0, 1);
  rate ~ lognormal(mu, tau);
  y ~ poisson(rate);
}
