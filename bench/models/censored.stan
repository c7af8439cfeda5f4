// Tobit regression, with a branch on the data.
data {
  int N;
  int K;
  matrix[N, K] X;
  vector[N] y;
}
parameters {
  real alpha;
  vector[K] beta;
  real<lower=0> sigma;
}
model {
  alpha ~ normal(0, 5);
  beta ~ normal(0, 5);
  sigma ~ exponential(0.5);
  for (n in 1 : N) {
    real mu = alpha + dot_product(X[n], beta);
    if (y[n] <= 0) 
      target += normal_lcdf(0 | mu, sigma);
    else 
      y[n] ~ normal(mu, sigma);
  }
}
