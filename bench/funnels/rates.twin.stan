// The posterior of rates.stan, rewritten by hand.
data {
  int J;
  array[J] int y;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] z;
}
transformed parameters {
  vector[J] rate = exp(mu + tau * z);
}
model {
  mu ~ normal(0, 2);
  tau ~ normal(0, 1);
  z ~ std_normal();
  y ~ poisson(rate);
}
