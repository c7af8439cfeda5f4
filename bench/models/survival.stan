// Weibull survival with right censoring, through a helper function.
functions {
  real follow_up_lpdf(real time, int died, real shape, real scale) {
    if (died) 
      return weibull_lpdf(time | shape, scale);
    return weibull_lccdf(time | shape, scale);
  }
}
data {
  int N;
  int K;
  matrix[N, K] X;
  vector[N] time;
  array[N] int died;
}
parameters {
  real alpha;
  vector[K] beta;
  real<lower=0> shape;
}
model {
  alpha ~ normal(0, 3);
  beta ~ normal(0, 1);
  shape ~ gamma(2, 1);
  for (n in 1 : N) 
    time[n] ~ follow_up(died[n], shape, exp(alpha + X[n] * beta));
}
