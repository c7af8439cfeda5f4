// A regression with Laplace priors of unknown scale.
data {
  int N;
  int K;
  matrix[N, K] X;
  vector[N] y;
}
parameters {
  real<lower=0> tau;
  real<lower=0> sigma;
  vector[K] beta;
}
model {
  tau ~ normal(0, 1);
  sigma ~ exponential(1);
  beta ~ double_exponential(0, tau);
  y ~ normal(X * beta, sigma);
}
