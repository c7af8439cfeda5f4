// Many group means, with pointwise log likelihoods and predictive draws.
data {
  int N;
  int J;
  array[N] int<lower=1, upper=J> g;
  vector[N] x;
  vector[N] y;
}
parameters {
  real beta;
  vector[J] a;
  real<lower=0> sigma;
}
model {
  beta ~ normal(0, 5);
  a ~ normal(0, 1);
  sigma ~ exponential(1);
  y ~ normal(a[g] + beta * x, sigma);
}
generated quantities {
  vector[N] log_lik;
  array[N] real y_rep = normal_rng(a[g] + beta * x, sigma);
  for (n in 1 : N) {
    log_lik[n] = normal_lpdf(y[n] | a[g[n]] + beta * x[n], sigma);
  }
}
