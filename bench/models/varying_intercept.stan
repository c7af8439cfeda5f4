// A varying-intercept model, written as a loop.
data {
  int N;
  int J;
  array[N] int<lower=1, upper=J> g;
  vector[N] x;
  vector[N] y;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] a;
  real b;
  real<lower=0> sigma;
}
model {
  mu ~ normal(0, 5);
  tau ~ normal(0, 2);
  b ~ normal(0, 5);
  sigma ~ exponential(1);
  for (j in 1 : J) 
    a[j] ~ normal(mu, tau);
  for (n in 1 : N) 
    y[n] ~ normal(a[g[n]] + b * x[n], sigma);
}
