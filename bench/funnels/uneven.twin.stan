// The posterior of uneven.stan, rewritten by hand.
data {
  int N;
  array[N] int g;
  array[N] int y;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[3] large;
  vector[57] z;
}
transformed parameters {
  vector[60] a = append_row(large, mu + tau * z);
}
model {
  mu ~ normal(0, 2);
  tau ~ normal(0, 1);
  large ~ normal(mu, tau);
  z ~ std_normal();
  y ~ bernoulli_logit(a[g]);
}
