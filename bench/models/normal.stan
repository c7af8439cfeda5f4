// workflow_normal without its generated quantities.
data {
  int N;
  int P;
  matrix[N, P] X;
  vector[N] y;
}
parameters {
  vector[P] beta;
  real<lower=0> sigma;
}
model {
  beta ~ normal(0, 5);
  sigma ~ cauchy(0, 2.5);
  y ~ normal(X * beta, sigma);
}
