// The posterior of plenty.stan, rewritten by hand.
data {
  int N;
  int J;
  array[N] int g;
  vector[N] y;
}
parameters {
  real mu;
  real<lower=0> tau;
  real<lower=0> sigma;
  vector[J] a;
}
transformed parameters {
  vector[J] z = (a - mu) / tau;
}
model {
  mu ~ normal(0, 5);
  tau ~ normal(0, 2);
  sigma ~ exponential(1);
  a ~ normal(mu, tau);
  y ~ normal(a[g], sigma);
}
