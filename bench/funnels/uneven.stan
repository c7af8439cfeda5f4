// Three large groups and 57 small ones.
data {
  int N;
  array[N] int g;
  array[N] int y;
}
parameters {
  real mu;
  real<lower=0> tau;
  array[60] real a;
}
model {
  mu ~ normal(0, 2);
  tau ~ normal(0, 1);
  for (j in 1 : 60)
    target += normal_lpdf(a[j] | mu, tau);
  y ~ bernoulli_logit(a[g]);
}
