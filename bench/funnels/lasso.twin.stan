// The posterior of lasso.stan, rewritten by hand.
data {
  int N;
  int K;
  matrix[N, K] X;
  vector[N] y;
}
parameters {
  real<lower=0> tau;
  real<lower=0> sigma;
  vector[K] z;
}
transformed parameters {
  vector[K] beta = tau * z;
}
model {
  tau ~ normal(0, 1);
  sigma ~ exponential(1);
  z ~ double_exponential(0, 1);
  y ~ normal(X * beta, sigma);
}
